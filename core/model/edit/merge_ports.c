/* Merging two models' inputs and outputs. */
#include <string.h>

#include "core/model/edit/elements.h"
#include "core/model/edit/fields.h"
#include "core/model/edit/merge.h"

typedef Onnx__TensorShapeProto__Dimension dimension;

static Onnx__ValueInfoProto *find_port(Onnx__ValueInfoProto *const *ports, size_t count,
                                       const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(text_or_empty(ports[i]->name), text_or_empty(name)) == 0) {
            return ports[i];
        }
    }
    return NULL;
}

static Onnx__ValueInfoProto *find_input(const Onnx__GraphProto *graph, const char *name)
{
    return find_port(graph->input, graph->n_input, name);
}

static Onnx__ValueInfoProto *find_output(const Onnx__GraphProto *graph, const char *name)
{
    return find_port(graph->output, graph->n_output, name);
}

/* ---- Types ---- */

static bool is_fixed(const dimension *dim)
{
    return dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
           dim->dim_value >= 0;
}

static void fix_size(dimension *dim, int64_t size)
{
    dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
    dim->dim_value = size;
}

/* Of two names the cached model's is kept: "past + new" also holds when there is no past. */
static void widen_shape(Onnx__TensorShapeProto *shape, const Onnx__TensorShapeProto *cached)
{
    for (size_t axis = 0; axis < shape->n_dim; axis++) {
        dimension *dim = shape->dim[axis];
        const dimension *other = cached->dim[axis];
        if (other->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM) {
            dim->value_case = other->value_case;
            dim->dim_param = other->dim_param;
        } else if (is_fixed(dim) && !(is_fixed(other) && other->dim_value == dim->dim_value)) {
            dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE__NOT_SET;
        }
    }
}

static weft_status widen_tensor(const merger *job, Onnx__TypeProto__Tensor *type,
                                const Onnx__TypeProto__Tensor *cached, bool is_input)
{
    if (type->elem_type != cached->elem_type) {
        return weft_fail(WEFT_ERROR_MODEL, "it is %s in %s, but %s in %s",
                         weft_type_name((weft_type)type->elem_type), job->labels[NO_CACHE],
                         weft_type_name((weft_type)cached->elem_type), job->labels[WITH_CACHE]);
    }
    if (type->shape == NULL || cached->shape == NULL) {
        type->shape = NULL;
    } else if (type->shape->n_dim == cached->shape->n_dim) {
        widen_shape(type->shape, cached->shape);
    } else if (is_input) {
        return weft_fail(WEFT_ERROR_MODEL, "it has rank %zu in %s, but %zu in %s",
                         type->shape->n_dim, job->labels[NO_CACHE], cached->shape->n_dim,
                         job->labels[WITH_CACHE]);
    }
    return WEFT_OK;
}

/* Makes the first model's type of a port cover the cached model's too. */
static weft_status widen_type(const merger *job, Onnx__TypeProto *type,
                              const Onnx__TypeProto *cached, bool is_input)
{
    if (type == NULL || cached == NULL) {
        return WEFT_OK;
    }
    if (type->value_case != cached->value_case) {
        return weft_fail(WEFT_ERROR_MODEL, "it is another kind of value in %s than in %s",
                         job->labels[NO_CACHE], job->labels[WITH_CACHE]);
    }
    switch (type->value_case) {
    case ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE:
        return widen_tensor(job, type->tensor_type, cached->tensor_type, is_input);
    case ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE:
        return widen_type(job, type->sequence_type->elem_type, cached->sequence_type->elem_type,
                          is_input);
    case ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE:
        return widen_type(job, type->optional_type->elem_type, cached->optional_type->elem_type,
                          is_input);
    default:
        return WEFT_OK;
    }
}

/* ---- Inputs ---- */

/* The position of the initializer called `name`, or their number. */
static size_t find_initializer(const Onnx__GraphProto *graph, const char *name)
{
    size_t at = 0;
    while (at < graph->n_initializer &&
           strcmp(text_or_empty(graph->initializer[at]->name), text_or_empty(name)) != 0) {
        at++;
    }
    return at;
}

static weft_status move_default(merger *job, Onnx__GraphProto *branch, size_t at)
{
    Onnx__TensorProto *tensor = branch->initializer[at];
    branch->n_initializer--;
    memmove(&branch->initializer[at], &branch->initializer[at + 1],
            (branch->n_initializer - at) * sizeof tensor);

    size_t known = find_initializer(job->outer, tensor->name);
    if (known == job->outer->n_initializer) {
        return APPEND(job->model, job->outer, initializer, tensor);
    }
    bool equal = false;
    TRY(elements_equal(job->model, job->outer->initializer[known], tensor, &equal));
    return equal ? WEFT_OK
                 : weft_fail(WEFT_ERROR_MODEL, "it has another default in %s than in %s",
                             job->labels[NO_CACHE], job->labels[WITH_CACHE]);
}

static weft_status move_input(merger *job, int half, Onnx__ValueInfoProto *input)
{
    Onnx__GraphProto *branch = job->branches[half];
    for (size_t i = 0; i < branch->n_sparse_initializer; i++) {
        const Onnx__TensorProto *values = branch->sparse_initializer[i]->values;
        if (values != NULL && find_port(&input, 1, values->name) != NULL) {
            return weft_fail(WEFT_ERROR_UNSUPPORTED, "its default in %s is sparse",
                             job->labels[half]);
        }
    }
    size_t initializer = find_initializer(branch, input->name);
    if (initializer < branch->n_initializer) {
        if (job->trees[half]->ir_version < FIRST_IR_WITH_DEFAULTS) {
            return WEFT_OK;
        }
        TRY(move_default(job, branch, initializer));
    }
    Onnx__ValueInfoProto *known = find_input(job->outer, input->name);
    return known != NULL ? widen_type(job, known->type, input->type, true)
                         : APPEND(job->model, job->outer, input, input);
}

static weft_status add_flag(merger *job)
{
    weft_model *model = job->model;
    if (find_input(job->outer, job->flag) != NULL ||
        find_output(job->branches[NO_CACHE], job->flag) != NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "the models already have an input or output called \"%s\"; if they are "
                         "not merged already, give the flag another name",
                         job->flag);
    }
    Onnx__ValueInfoProto *flag = model_new_message(model, &onnx__value_info_proto__descriptor);
    Onnx__TypeProto *type = model_new_message(model, &onnx__type_proto__descriptor);
    Onnx__TypeProto__Tensor *tensor =
        model_new_message(model, &onnx__type_proto__tensor__descriptor);
    Onnx__TensorShapeProto *shape = model_new_message(model, &onnx__tensor_shape_proto__descriptor);
    dimension *dim = model_new_message(model, &onnx__tensor_shape_proto__dimension__descriptor);
    if (flag == NULL || type == NULL || tensor == NULL || shape == NULL || dim == NULL) {
        return OUT_OF_MEMORY;
    }
    flag->name = job->flag;
    flag->type = type;
    type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    type->tensor_type = tensor;
    tensor->has_elem_type = true;
    tensor->elem_type = WEFT_BOOL;
    tensor->shape = shape;
    fix_size(dim, 1);
    TRY(APPEND(model, shape, dim, dim));
    return APPEND(model, job->outer, input, flag);
}

weft_status merge_inputs(merger *job)
{
    size_t first_count = 0;
    for (int half = 0; half < HALF_COUNT; half++) {
        const Onnx__GraphProto *branch = job->branches[half];
        first_count = job->outer->n_input;
        for (size_t i = 0; i < branch->n_input; i++) {
            TRY(error_context(move_input(job, half, branch->input[i]), "input \"%s\"",
                              text_or_empty(branch->input[i]->name)));
        }
    }
    if (job->outer->n_input == first_count && job->branches[WITH_CACHE]->n_input < first_count) {
        log_message(WEFT_LOG_WARNING,
                    "%s has only some of the inputs of %s; the model without a cache goes first",
                    job->labels[WITH_CACHE], job->labels[NO_CACHE]);
    }
    return add_flag(job);
}

/* ---- Outputs ---- */

/* Fixes a free shape at no elements: 0 on the first free axis, or else the first, and 1 on others.
 */
static void make_empty(Onnx__TensorShapeProto *shape)
{
    bool has_zero = false;
    for (size_t axis = 0; axis < shape->n_dim; axis++) {
        if (!is_fixed(shape->dim[axis])) {
            fix_size(shape->dim[axis], has_zero ? 1 : 0);
            has_zero = true;
        }
    }
    if (!has_zero) {
        fix_size(shape->dim[0], 0);
    }
}

/* Gives the cached branch an empty constant for an output that it lacks. */
static weft_status add_empty_output(merger *job, Onnx__ValueInfoProto *output)
{
    weft_model *model = job->model;
    const Onnx__TypeProto *type = output->type;
    if (type == NULL || type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE ||
        type->tensor_type->shape == NULL || type->tensor_type->shape->n_dim == 0) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "%s lacks it, and only a tensor with a declared axis can be left empty",
                         job->labels[WITH_CACHE]);
    }
    Onnx__TensorShapeProto *shape = type->tensor_type->shape;
    make_empty(shape);
    int64_t *dims = region_new(&model->stored.memory, shape->n_dim, sizeof *dims);
    for (size_t axis = 0; dims != NULL && axis < shape->n_dim; axis++) {
        dims[axis] = shape->dim[axis]->dim_value;
    }
    Onnx__TensorProto *empty =
        model_new_tensor(model, type->tensor_type->elem_type, shape->n_dim, dims);
    Onnx__NodeProto *node = model_new_message(model, &onnx__node_proto__descriptor);
    TRY(APPEND(model, job->branches[WITH_CACHE], node, node));
    Onnx__AttributeProto *value =
        merge_add_attribute(job, node, "value", ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR);
    if (empty == NULL || value == NULL) {
        return OUT_OF_MEMORY;
    }
    output->name = names_invent(&job->names, output->name);
    node->op_type = "Constant";
    value->t = empty;
    return APPEND(model, node, output, output->name);
}

/* The cached branch's output that goes with the other's `output`. */
static weft_status cached_output(merger *job, const Onnx__ValueInfoProto *output,
                                 Onnx__ValueInfoProto **cached)
{
    *cached = find_output(job->branches[WITH_CACHE], output->name);
    if (*cached != NULL) {
        return WEFT_OK;
    }
    if (job->strict) {
        return weft_fail(WEFT_ERROR_MODEL, "%s lacks it, and a strict merge needs the same outputs",
                         job->labels[WITH_CACHE]);
    }
    *cached = copy_tree(&job->model->stored.memory, output);
    return *cached != NULL ? add_empty_output(job, *cached) : OUT_OF_MEMORY;
}

/* An output that is an input of both models needs no branch. One name cannot be both otherwise. */
static weft_status pass_through(merger *job, Onnx__ValueInfoProto *output)
{
    for (int half = 0; half < HALF_COUNT; half++) {
        const Onnx__GraphProto *branch = job->branches[half];
        if (find_output(branch, output->name) != NULL && find_input(branch, output->name) == NULL) {
            return weft_fail(WEFT_ERROR_MODEL, "%s computes it, but it is an input of %s",
                             job->labels[half], job->labels[1 - half]);
        }
    }
    const Onnx__ValueInfoProto *input = find_input(job->outer, output->name);
    return APPEND(job->model, job->outer, output, copy_tree(&job->model->stored.memory, input));
}

/* `results` gather the new outputs of the branches. */
static weft_status merge_output(merger *job, Onnx__ValueInfoProto *output,
                                Onnx__GraphProto results[HALF_COUNT])
{
    weft_model *model = job->model;
    Onnx__ValueInfoProto *repeated = find_output(job->outer, output->name);
    if (repeated != NULL) {
        return APPEND(model, job->outer, output, copy_tree(&model->stored.memory, repeated));
    }
    if (find_input(job->outer, output->name) != NULL) {
        return pass_through(job, output);
    }
    Onnx__ValueInfoProto *cached = NULL;
    TRY(cached_output(job, output, &cached));
    Onnx__ValueInfoProto *outer = copy_tree(&model->stored.memory, output);
    TRY(APPEND(model, job->outer, output, outer));
    TRY(widen_type(job, outer->type, cached->type, false));
    TRY(APPEND(model, job->choice, output, output->name));
    TRY(APPEND(model, &results[NO_CACHE], output, output));
    return APPEND(model, &results[WITH_CACHE], output, cached);
}

weft_status merge_outputs(merger *job)
{
    const Onnx__GraphProto *first = job->branches[NO_CACHE];
    const Onnx__GraphProto *second = job->branches[WITH_CACHE];
    for (size_t i = 0; i < second->n_output; i++) {
        if (find_output(first, second->output[i]->name) == NULL) {
            return weft_fail(WEFT_ERROR_MODEL,
                             "output \"%s\": %s has it, but %s lacks it; the model without a cache "
                             "goes first, and must have every output",
                             text_or_empty(second->output[i]->name), job->labels[WITH_CACHE],
                             job->labels[NO_CACHE]);
        }
    }
    Onnx__GraphProto results[HALF_COUNT] = {ONNX__GRAPH_PROTO__INIT, ONNX__GRAPH_PROTO__INIT};
    for (size_t i = 0; i < first->n_output; i++) {
        if (text_or_empty(first->output[i]->name)[0] == '\0') {
            return weft_fail(WEFT_ERROR_MODEL, "an output of %s has no name",
                             job->labels[NO_CACHE]);
        }
        TRY(error_context(merge_output(job, first->output[i], results), "output \"%s\"",
                          first->output[i]->name));
    }
    if (job->choice->n_output == 0) {
        return weft_fail(WEFT_ERROR_MODEL, "%s computes no output", job->labels[NO_CACHE]);
    }
    for (int half = 0; half < HALF_COUNT; half++) {
        job->branches[half]->n_input = 0;
        job->branches[half]->output = results[half].output;
        job->branches[half]->n_output = results[half].n_output;
    }
    return WEFT_OK;
}
