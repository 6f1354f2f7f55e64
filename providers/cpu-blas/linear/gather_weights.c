/*
 * Gathers that read packed weights: the core's own, which shares the copy that a product has
 * packed, and the plain one on a table that is to be kept in fewer bytes.
 */
#include "providers/common/products.h"
#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/ops/indexing.h"

/* Smaller tables save little, and are often read whole or hold something other than embeddings. */
enum {
    LEAST_NARROW_TABLE = 65536
};

/* The mildest number that masks hold, negated. No embedding comes near it. */
#define MASK_MAGNITUDE 1e4F

typedef struct gather_state {
    product_state product;
    bool transposes; /* the stored matrix, before it gathers */
    int64_t axis;    /* the one that then holds the product's columns */
} gather_state;

static weft_status prepare_tied(weft_setup *setup)
{
    TRY(prepare_product(setup, sizeof(gather_state)));
    gather_state *state = setup->state;
    state->axis = host->attribute_int(setup->node, "axis", 0);
    state->transposes = host->attribute_int(setup->node, "transposed", 0) != 0;
    return pack_constant_matrix(setup, 0, (state->axis == 0) != state->transposes);
}

static const char *supports_table(const weft_setup *setup)
{
    const weft_tensor *table = host->constant(setup->node, 0);
    int64_t axis = host->attribute_int(setup->node, "axis", 0);
    if (table == NULL || table->rank != 2 || table->count < LEAST_NARROW_TABLE ||
        table->type != WEFT_FLOAT32 || (axis != 0 && axis != -2)) {
        return "it does not take rows of a large constant float32 matrix";
    }
    return check_types(setup, "Ai>A");
}

/* A mask's scale would swallow the small numbers beside it, and an infinite one makes them NaN. */
static weft_status find_mask(const weft_setup *setup, bool *is_mask)
{
    const cpu_instance *cpu = setup->instance;
    const void *elements = NULL;
    simd_range range = {0, 0};
    TRY(host->constant_data(setup->node, 0, &elements));
    cpu->simd->widen_range(&range, elements, host->constant(setup->node, 0)->count);
    *is_mask = range.least <= -MASK_MAGNITUDE || range.most >= MASK_MAGNITUDE;
    return WEFT_OK;
}

/* A table that stays float32 is not packed. */
static weft_status prepare_table(weft_setup *setup)
{
    const cpu_instance *cpu = setup->instance;
    const int64_t *dims = host->constant(setup->node, 0)->dims;
    gather_state state = {.product.multiplier = tiled_multiplier(cpu->simd)};
    narrow_multiplier(&state.product.multiplier, setup->node, 0, (size_t)dims[1], (size_t)dims[0]);
    TRY(keep_state(setup, &state, sizeof(state)));
    if (state.product.multiplier.format.type == WEFT_UNDEFINED) {
        return WEFT_OK;
    }
    bool is_mask = false;
    TRY(find_mask(setup, &is_mask));
    return is_mask ? WEFT_OK : pack_constant_matrix(setup, 0, true);
}

static weft_tensor gathered_shape(const weft_call *call)
{
    const bool transposes = ((const gather_state *)call->state)->transposes;
    const int64_t *dims = call->inputs[0]->dims;
    return (weft_tensor){.rank = 2, .dims = {dims[transposes], dims[!transposes]}};
}

static weft_status reshape_tied(weft_call *call)
{
    const gather_state *state = call->state;
    const weft_tensor whole = gathered_shape(call);
    return picked_shape(&(index_rule){INDEX_SLICES, state->axis}, &whole, call->inputs[1],
                        call->outputs[0]);
}

static weft_status run_gather(weft_call *call)
{
    const gather_state *state = call->state;
    const multiplier *packer = &state->product.multiplier;
    const weft_tensor *indices = call->inputs[1];
    const int64_t columns = gathered_shape(call).dims[state->axis];
    const size_t depth = (size_t)gathered_shape(call).dims[1 - state->axis];
    void *data = call->outputs[0]->data;
    const matrix out = state->axis == 0 ? transposed(dense_matrix(data, WEFT_FLOAT32, depth))
                                        : dense_matrix(data, WEFT_FLOAT32, indices->count);
    for (size_t i = 0; i < indices->count; i++) {
        int64_t index = integer_at(indices, i);
        if (index < -columns || index >= columns) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "indices[%zu] is %" PRId64 ", but the axis has size %" PRId64, i,
                              index, columns);
        }
        unpack_column(packer, matrix_from(out, 0, i), state->product.packed, depth,
                      (size_t)(index < 0 ? index + columns : index));
    }
    return WEFT_OK;
}

static weft_status run_table(weft_call *call)
{
    const gather_state *state = call->state;
    return state->product.packed != NULL ? run_gather(call)
                                         : gather_by_rule(call, &(index_rule){INDEX_SLICES, 0});
}

#define GATHER                                                                                     \
    .op = "Gather", .required_inputs = 2, .max_inputs = 2, .max_outputs = 1, .reshape = reshape_tied

weft_status register_gather_weights(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {GATHER, .domain = "weft", .last_opset = 1, .supports = supports_tied_gather,
         .prepare = prepare_tied, .run = run_gather},
        {GATHER, .supports = supports_table, .prepare = prepare_table, .run = run_table},
    };
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
