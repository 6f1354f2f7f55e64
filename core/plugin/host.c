#include "core/plugin/host.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/half.h"
#include "core/graph/place.h"
#include "core/runtime/execute.h"
#include "core/runtime/prepare.h"
#include "core/runtime/trial.h"

/* ---- At any time ---- */

const char *host_reason(const char *format, ...)
{
    static _Thread_local char reason[256];
    char text[sizeof reason]; /* an argument may be the last reason */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return memcpy(reason, text, sizeof reason);
}

static void *allocate(size_t count, size_t size)
{
    size_t bytes = 0;
    void *memory = memory_aligned(__builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
    return memory != NULL ? memset(memory, 0, bytes) : NULL;
}

/* ---- Nodes ---- */

static const char *node_name(const weft_node *node)
{
    return node->name;
}

static const char *node_domain(const weft_node *node)
{
    return node->domain;
}

static const char *node_op(const weft_node *node)
{
    return node->op;
}

static int32_t node_opset(const weft_node *node)
{
    return node->opset;
}

static size_t input_count(const weft_node *node)
{
    return node->input_count;
}

static size_t output_count(const weft_node *node)
{
    return node->output_count;
}

static const value *node_output(const weft_node *node, size_t index)
{
    return index < node->output_count ? node->outputs[index] : NULL;
}

static weft_type type_of(const value *item)
{
    return item != NULL ? item->type : WEFT_UNDEFINED;
}

static weft_type input_type(const weft_node *node, size_t index)
{
    return type_of(node_input(node, index));
}

static weft_type output_type(const weft_node *node, size_t index)
{
    return type_of(node_output(node, index));
}

static const char *output_name(const weft_node *node, size_t index)
{
    const value *output = node_output(node, index);
    return output != NULL ? output->name : "";
}

static weft_node *partition_node(const weft_node *partition, size_t index)
{
    const placement *where = partition->placement;
    return where != NULL && index < where->member_count ? where->members[index] : NULL;
}

/* A partition reads a copy or a dense form of what its nodes read, and that has the same id. */
static int64_t id_of(const value *item)
{
    while (item != NULL && item->original != NULL) {
        item = item->original;
    }
    return item != NULL ? (int64_t)item->id : -1;
}

static int64_t input_id(const weft_node *node, size_t index)
{
    return id_of(node_input(node, index));
}

static int64_t output_id(const weft_node *node, size_t index)
{
    return id_of(node_output(node, index));
}

/* ---- Attributes ---- */

static const char *attribute_name(const weft_node *node, size_t index)
{
    return index < node->attribute_count ? node->attributes[index].name : NULL;
}

static float attribute_float(const weft_node *node, const char *name, float fallback)
{
    const attribute *found = node_attribute(node, name, ATTRIBUTE_FLOAT);
    return found != NULL ? found->floats[0] : fallback;
}

static const char *attribute_string(const weft_node *node, const char *name, const char *fallback)
{
    const attribute *found = node_attribute(node, name, ATTRIBUTE_STRING);
    return found != NULL ? found->strings[0] : fallback;
}

static const attribute *find_list(const weft_node *node, const char *name, attribute_kind kind,
                                  size_t *count)
{
    static const attribute absent = {0};
    const attribute *found = node_attribute(node, name, kind);
    found = found != NULL ? found : &absent;
    *count = found->count;
    return found;
}

static const int64_t *attribute_ints(const weft_node *node, const char *name, size_t *count)
{
    return find_list(node, name, ATTRIBUTE_INTS, count)->ints;
}

static const float *attribute_floats(const weft_node *node, const char *name, size_t *count)
{
    return find_list(node, name, ATTRIBUTE_FLOATS, count)->floats;
}

static const char *const *attribute_strings(const weft_node *node, const char *name, size_t *count)
{
    return find_list(node, name, ATTRIBUTE_STRINGS, count)->strings;
}

static const weft_tensor *attribute_tensor(const weft_node *node, const char *name)
{
    const attribute *found = node_attribute(node, name, ATTRIBUTE_TENSOR);
    return found != NULL ? &found->tensor->tensor : NULL;
}

/* ---- Constants ---- */

static constant *input_weights(const weft_node *node, size_t index)
{
    const value *input = node_input(node, index);
    return input != NULL ? input->weights : NULL;
}

static const weft_tensor *constant_shape(const weft_node *node, size_t index)
{
    const constant *weights = input_weights(node, index);
    return weights != NULL ? &weights->tensor : NULL;
}

static weft_status constant_data(weft_node *node, size_t index, const void **data)
{
    *data = NULL;
    constant *weights = input_weights(node, index);
    if (weights == NULL) {
        return weft_fail(WEFT_ERROR_PROVIDER, "input %zu is not a constant", index);
    }
    TRY(constant_load(weights));
    *data = weights->tensor.data;
    return WEFT_OK;
}

static weft_status check_preparing(const weft_node *node, const char *function)
{
    if (node->setup == NULL) {
        return weft_fail(WEFT_ERROR_PROVIDER, "%s() was called outside prepare", function);
    }
    return WEFT_OK;
}

static void *node_memory(weft_node *node, size_t count, size_t size)
{
    if (check_preparing(node, __func__) != WEFT_OK) {
        return NULL;
    }
    void *memory = allocate(count, size);
    return memory != NULL && plan_on_free(node->setup->steps, free, memory) == WEFT_OK ? memory
                                                                                       : NULL;
}

static weft_status shared_pack(weft_node *node, const char *layout, uint32_t inputs, size_t bytes,
                               weft_pack_fn *pack, void *user, const void **packed)
{
    *packed = NULL;
    TRY(check_preparing(node, __func__));
    provider *owner = node->setup->owner;
    digest key = owner->identity;
    digest_add(&key, layout, strlen(layout));
    digest_add(&key, &bytes, sizeof bytes);
    for (size_t i = 0; i < node->input_count; i++) {
        if (!input_in_set(inputs, i)) {
            continue;
        }
        if (node->inputs[i] != NULL && node->inputs[i]->weights == NULL) {
            return weft_fail(WEFT_ERROR_PROVIDER, "input %zu is not a constant", i);
        }
        digest part =
            node->inputs[i] != NULL ? constant_digest(node->inputs[i]->weights) : (digest){0};
        digest_add(&key, &part, sizeof part);
    }
    void *shared = NULL;
    TRY(plan_share(node->setup->steps, key, memory_of(owner), bytes, pack, user, &shared));
    *packed = shared;
    return WEFT_OK;
}

static void drop_constant(weft_node *node, size_t index)
{
    if (node->setup != NULL && node->setup->node == node && input_weights(node, index) != NULL) {
        node->setup->dropped[index] = true;
    }
}

/* Folding is done in full precision. */
static weft_type storage_type(const weft_node *node, size_t index)
{
    const constant *weights = input_weights(node, index);
    weft_type type = input_type(node, index);
    if (weights == NULL || !is_float32_or_half(type) || node->setup == NULL ||
        !node->setup->lasting) {
        return type;
    }
    const weft_type asked = node->setup->owner->weights;
    const weft_type half = type == WEFT_FLOAT32 ? weights->exact_in : type;
    return asked == WEFT_INT8 || half == WEFT_UNDEFINED ? asked : half;
}

/* ---- Runs ---- */

static weft_status allocate_output(weft_call *call, size_t index)
{
    if (call->context->trial != NULL) {
        return trial_allocate_output(call->context->trial, index);
    }
    const step *self = call->context->calling;
    if (self == NULL || index >= self->output_count || self->outputs[index].index == NO_SLOT ||
        target_slot(call->context, &self->outputs[index])->memory != NULL) {
        return weft_fail(WEFT_ERROR_PROVIDER, "output %zu is not waiting for memory", index);
    }
    return allocate_target(call->context, &self->outputs[index]);
}

static void *run_memory(const weft_call *call, size_t count, size_t size)
{
    weft_context *context = call->context;
    size_t bytes = size == 0 || count <= SIZE_MAX / size ? count * size : SIZE_MAX;
    return arena_charge(&context->spaces[0], bytes) == WEFT_OK
               ? region_new(&context->of_run, count, size)
               : NULL;
}

static int cancelled(const weft_call *call)
{
    return should_stop(&call->context->stop);
}

static void parallel_for(const weft_call *call, size_t count, weft_task_fn *task, void *user)
{
    threads_for(call->threads, count, task, user);
}

static void team(const weft_call *call, size_t most, weft_team_fn *body, void *user)
{
    threads_team(most < call->threads ? most : call->threads, &call->context->barrier, body, user);
}

static void barrier(const weft_call *call)
{
    threads_meet(&call->context->barrier);
}

/* ---- The table ---- */

static weft_host host = {
    .size = sizeof host,
    .abi_level = WEFT_ABI_LEVEL,
    .fail = weft_fail,
    .reason = host_reason,
    .log = log_message,
    .allocate = allocate,
    .free = free,
    .type_name = weft_type_name,
    .type_size = weft_type_size,
    .add_kernel = registry_add_kernel,
    .add_extension = registry_add_extension,
    .option = settings_option,
    .node_name = node_name,
    .node_domain = node_domain,
    .node_op = node_op,
    .node_opset = node_opset,
    .input_count = input_count,
    .output_count = output_count,
    .input_type = input_type,
    .output_type = output_type,
    .output_name = output_name,
    .attribute_name = attribute_name,
    .attribute_int = node_int,
    .attribute_float = attribute_float,
    .attribute_string = attribute_string,
    .attribute_ints = attribute_ints,
    .attribute_floats = attribute_floats,
    .attribute_strings = attribute_strings,
    .attribute_tensor = attribute_tensor,
    .constant = constant_shape,
    .constant_data = constant_data,
    .node_memory = node_memory,
    .shared_pack = shared_pack,
    .drop_constant = drop_constant,
    .partition_node = partition_node,
    .input_id = input_id,
    .output_id = output_id,
    .allocate_output = allocate_output,
    .run_memory = run_memory,
    .cancelled = cancelled,
    .parallel_for = parallel_for,
    .team = team,
    .barrier = barrier,
    .convert = weft_convert,
    .storage_type = storage_type,
};

static void complete_table(void)
{
    add_wrapping_calls(&host);
    host.cpu_features = cpu_features();
}

const weft_host *host_table(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, complete_table);
    return &host;
}
