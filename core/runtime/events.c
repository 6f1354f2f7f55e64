#include "core/runtime/events.h"

#include <string.h>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/runtime/execute.h"
#include "core/runtime/transfer.h"

/* ---- While the model loads ---- */

static weft_status copy_names(region *memory, value *const *values, size_t count,
                              const char **names)
{
    for (size_t i = 0; i < count; i++) {
        names[i] = values[i] != NULL ? region_text(memory, values[i]->name) : "";
        if (names[i] == NULL) {
            return OUT_OF_MEMORY;
        }
    }
    return WEFT_OK;
}

weft_status event_describe(region *memory, const weft_node *node, step *made)
{
    size_t count = node->input_count + node->output_count;
    const graph *body = NULL;
    for (size_t i = 0; (body = builtin_body(made->builtin, node, i)) != NULL; i++) {
        count += body->output_count;
    }
    const char **names = region_new(memory, count, sizeof *names);
    if (names == NULL) {
        return OUT_OF_MEMORY;
    }
    weft_event event = {
        .size = sizeof event,
        .name = region_text(memory, node->name),
        .op = region_text(memory, node->op),
        .provider = made->runner,
        .input_count = node->input_count,
        .inputs = names + node->output_count,
        .output_count = node->output_count,
        .outputs = names,
    };
    TRY(copy_names(memory, node->outputs, node->output_count, names));
    names += node->output_count;
    TRY(copy_names(memory, node->inputs, node->input_count, names));
    for (size_t i = 0; (body = builtin_body(made->builtin, node, i)) != NULL; i++) {
        TRY(copy_names(memory, body->outputs, body->output_count, names + event.input_count));
        event.input_count += body->output_count;
    }
    made->event = region_copy(memory, &event, 1, sizeof event);
    return made->event != NULL && event.name != NULL && event.op != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

/* ---- While it runs ---- */

typedef struct full_event {
    weft_event event;
    weft_context *context;
    const step *source;
} full_event;

weft_status event_report(weft_context *context, const step *self, int64_t start_ns)
{
    TRY(transfer_wait(&context->spaces[self->space]));
    full_event full = {*self->event, context, self};
    full.event.depth = context->depth;
    full.event.start_ns = start_ns;
    full.event.end_ns = clock_ns(CLOCK_MONOTONIC);
    context->observer(context->observer_user, &full.event);
    return WEFT_OK;
}

static ptrdiff_t position_of(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; name[0] != '\0' && i < count; i++) {
        if (strcmp(names[i], name) == 0) {
            return (ptrdiff_t)i;
        }
    }
    return -1;
}

static weft_status copy_to_host(const arena *space, const weft_tensor *from, weft_value **copy)
{
    if (from->rank < 0 || from->type == WEFT_STRING || (from->data == NULL && from->count > 0)) {
        return WEFT_OK;
    }
    TRY(weft_value_create(from->type, (size_t)from->rank, from->dims, NULL, copy));
    const arena host = {0};
    weft_status status = transfer_wait(space);
    if (status == WEFT_OK) {
        status = transfer_view(&host, &(*copy)->tensor, space->device, from);
    }
    if (status != WEFT_OK) {
        value_hold(copy, NULL);
    }
    return status;
}

/* Such a step may be given a tensor whose strides do not lead to its elements. */
static bool shows_only_shape(const step *self)
{
    return self->builtin != NULL &&
           (self->builtin->kind == BUILTIN_SHAPE || self->outputs[0].shape_only);
}

/* NULL if the step has written over it, and for If and Loop, which list more than they hold. */
static const slot *intact_input(const full_event *full, size_t index)
{
    const step *self = full->source;
    if (self->bodies[0] != NULL || shows_only_shape(self)) {
        return NULL;
    }
    const slot *input = operand_slot(full->context, &self->inputs[index]);
    bool overwritten = self->in_place != 0 && input->memory != NULL &&
                       input->memory == target_slot(full->context, &self->outputs[0])->memory;
    return overwritten ? NULL : input;
}

weft_status weft_event_get(const weft_event *event, const char *name, weft_value **copy)
{
    const full_event *full = (const full_event *)event;
    weft_context *context = full->context;
    *copy = NULL;
    ptrdiff_t index = position_of(name, event->outputs, event->output_count);
    if (index >= 0) {
        const target *output = &full->source->outputs[index];
        return output->shape_only && full->source->builtin != NULL
                   ? WEFT_OK
                   : copy_to_host(&context->spaces[output->space],
                                  &target_slot(context, output)->tensor, copy);
    }
    index = position_of(name, event->inputs, event->input_count);
    if (index < 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s neither reads nor writes \"%s\"",
                         full->source->label, name);
    }
    const slot *input = intact_input(full, (size_t)index);
    return input == NULL ? WEFT_OK
                         : copy_to_host(&context->spaces[full->source->inputs[index].space],
                                        &input->tensor, copy);
}

weft_status weft_event_set(const weft_event *event, const char *name, const weft_value *given)
{
    const full_event *full = (const full_event *)event;
    const step *self = full->source;
    ptrdiff_t index = position_of(name, event->outputs, event->output_count);
    if (index < 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s has no output \"%s\"", self->label, name);
    }
    const target *output = &self->outputs[index];
    const weft_tensor *to = &target_slot(full->context, output)->tensor;
    const weft_tensor *from = &given->tensor;
    if (self->builtin != NULL || to->type == WEFT_STRING) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "%s: \"%s\" may share memory, so it cannot be set",
                         self->label, name);
    }
    if (from->type != to->type || !tensor_same_shape(from, to)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s: \"%s\" can only be set to a %s %s", self->label,
                         name, weft_type_name(to->type), shape_of(to).text);
    }
    return transfer_in(&full->context->spaces[output->space], to->data, given->device, from->data,
                       tensor_bytes(to));
}
