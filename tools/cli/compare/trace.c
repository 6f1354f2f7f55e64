#include "tools/cli/compare/trace.h"

#include <stdlib.h>
#include <string.h>

/* Names need not be UTF-8. */
static weft_status put_position(json_t *map, const char *name, size_t position)
{
    json_t *known = json_object_get(map, name);
    int failed = known != NULL
                     ? json_integer_set(known, (json_int_t)position)
                     : json_object_set_new_nocheck(map, name, json_integer((json_int_t)position));
    return failed ? out_of_memory() : WEFT_OK;
}

weft_status trace_open(const char *model, const weft_options *options, trace *steps)
{
    TRY(weft_inspect(model, options, WEFT_STAGE_STORED, &steps->model));
    steps->stored = json_object();
    steps->latest = json_object();
    if (steps->stored == NULL || steps->latest == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; i < steps->model->node_count; i++) {
        const weft_node_info *node = steps->model->nodes[i];
        for (size_t j = 0; j < node->output_count; j++) {
            TRY(put_position(steps->stored, node->outputs[j], i));
        }
    }
    return WEFT_OK;
}

void trace_free(trace *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        traced *value = steps->values[i];
        free(value->name);
        free(value->node);
        free(value->op);
        free(value->provider);
        free((void *)value->sources);
        free(value->places);
        free(value);
    }
    free((void *)steps->values);
    json_decref(steps->stored);
    json_decref(steps->latest);
    weft_report_free(steps->model);
    *steps = (trace){0};
}

traced *trace_find(const trace *steps, const char *name)
{
    const json_t *position = json_object_get(steps->latest, name);
    return position != NULL ? steps->values[json_integer_value(position)] : NULL;
}

bool is_handed_on(const weft_event *event, size_t index)
{
    for (size_t i = 0; i < event->input_count; i++) {
        if (strcmp(event->inputs[i], event->outputs[index]) == 0) {
            return true;
        }
    }
    return false;
}

bool is_among(const char *op, const char *ops)
{
    size_t length = strlen(op);
    for (const char *at = ops; (at = strchr(at, ' ')) != NULL; at++) {
        if (strncmp(at + 1, op, length) == 0 && at[1 + length] == ' ') {
            return true;
        }
    }
    return false;
}

void *with_room(void *items, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? reallocarray(items, count > 0 ? 2 * count : 1, size) : items;
}

static const weft_node_info *stored_node(const trace *steps, const char *output)
{
    const json_t *position = json_object_get(steps->stored, output);
    return position != NULL ? steps->model->nodes[json_integer_value(position)] : NULL;
}

/* A half-precision node may run as a float32 kernel and a Cast, which then makes its output. */
static weft_status describe(const trace *steps, const weft_event *event, size_t index,
                            traced *value)
{
    const weft_node_info *stored = stored_node(steps, event->outputs[index]);
    const char *op = stored != NULL && strcmp(event->op, "Cast") == 0 ? stored->op : event->op;
    *value = (traced){
        .name = strdup(event->outputs[index]),
        .node = strdup(event->name),
        .op = strdup(op),
        .provider = strdup(event->provider),
        .depth = event->depth,
        .is_shown = stored != NULL && !is_handed_on(event, index),
        .step = (uintptr_t)event->outputs,
        .namesake = value,
        .source_count = event->input_count,
        .sources = calloc(event->input_count + 1, sizeof(traced *)),
    };
    bool complete = value->name != NULL && value->node != NULL && value->op != NULL &&
                    value->provider != NULL && value->sources != NULL;
    return complete ? WEFT_OK : out_of_memory();
}

static weft_status add_value(trace *steps, const weft_event *event, size_t index, traced **made)
{
    traced **values = with_room((void *)steps->values, steps->count, sizeof(traced *));
    *made = values != NULL ? calloc(1, sizeof **made) : NULL;
    steps->values = values != NULL ? values : steps->values;
    if (*made == NULL) {
        return weft_fail(WEFT_ERROR_MEMORY, "out of memory");
    }
    steps->values[steps->count++] = *made;
    TRY(describe(steps, event, index, *made));
    (*made)->position = steps->count - 1;
    traced *other = trace_find(steps, (*made)->name);
    if (other != NULL) {
        (*made)->namesake = other->namesake;
        other->namesake = *made;
    }
    return WEFT_OK;
}

static traced *find_own(const trace *steps, const weft_event *event, size_t index)
{
    traced *first = trace_find(steps, event->outputs[index]);
    traced *value = first;
    while (value != NULL && value->step != (uintptr_t)event->outputs) {
        value = value->namesake != first ? value->namesake : NULL;
    }
    return value;
}

/* Of all that a body returns, only one result goes to each output of its node. */
static bool feeds(const weft_event *event, size_t input, size_t output)
{
    size_t count = event->output_count;
    if (strcmp(event->op, "If") == 0) {
        return input == 0 || (input - 1) % count == output;
    }
    if (is_among(event->op, " Loop Scan ")) {
        size_t first_result = event->input_count - count;
        return input < first_result || input - first_result == output;
    }
    return true;
}

weft_status trace_note(trace *steps, const weft_event *event, size_t index, traced **made)
{
    *made = find_own(steps, event, index);
    TRY(*made == NULL ? add_value(steps, event, index, made) : WEFT_OK);
    traced *value = *made;
    for (size_t i = 0; i < event->input_count; i++) {
        traced *source = feeds(event, i, index) ? trace_find(steps, event->inputs[i]) : NULL;
        value->sources[i] = source != value ? source : NULL;
        if (source != NULL) {
            source->is_read = true;
        }
    }
    value->runs++;
    value->moment = ++steps->moments;
    return put_position(steps->latest, value->name, value->position);
}

/* A node that changes nothing does not run, so its output goes by the name of its input. */
static traced *find_by_alias(const trace *steps, const char *name)
{
    for (size_t i = 0; i < steps->model->node_count && trace_find(steps, name) == NULL; i++) {
        const weft_node_info *node = stored_node(steps, name);
        if (node == NULL || node->input_count == 0 ||
            !is_among(node->op, " Identity Cast Dropout ")) {
            break;
        }
        name = node->inputs[0];
    }
    return trace_find(steps, name);
}

/* An output that has lost its name in another way, as in a settled If, is one that nothing reads.
 */
void trace_mark_outputs(trace *steps)
{
    bool is_one_missing = false;
    for (size_t i = 0; steps->count > 0 && i < steps->model->signature->output_count; i++) {
        traced *output = find_by_alias(steps, steps->model->signature->outputs[i]->name);
        is_one_missing |= output == NULL;
        if (output != NULL) {
            output->is_output = true;
        }
    }
    for (size_t i = 0; is_one_missing && i < steps->count; i++) {
        steps->values[i]->is_output |= !steps->values[i]->is_read && steps->values[i]->depth == 0;
    }
}
