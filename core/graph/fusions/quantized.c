/* Products and Gathers that use a quantised model's integers as they are. */
#include "core/graph/fusions/quantized.h"

#include "core/graph/fusions.h"
#include "core/graph/fusions/facts.h"

enum {
    X = 1,
    CODED_X, /* X where DequantizeLinear makes it */
    X_SCALE,
    WEIGHTS,
    TURNED, /* the weights, transposed */
    WEIGHT_SCALE,
    SUMS,
    PRODUCT,
    BIAS,
    INDICES
};

/* The inputs of weft.QuantizedMatMul. */
enum {
    A_INPUT,
    B_INPUT,
    BIAS_INPUT,
    A_SCALE_INPUT,
    A_ZERO_INPUT,
    B_SCALE_INPUT,
    B_ZERO_INPUT
};

#define NBITS_BIAS_INPUT 5

static bool is_absent_or_constant(const value *input)
{
    return input == NULL || input->weights != NULL;
}

static bool is_absent_or_single(const value *input)
{
    return input == NULL || is_single(input);
}

static bool is_byte_code(weft_type type)
{
    return type == WEFT_INT8 || type == WEFT_UINT8;
}

/* The DequantizeLinear that makes a value in the type of its scale, or NULL. */
static const weft_node *dequantizer_of(const value *candidate)
{
    const weft_node *node = candidate->producer;
    const bool fits = node != NULL && node_is(node, "DequantizeLinear") && node->input_count <= 3 &&
                      node_input(node, 0) != NULL && node_input(node, 1) != NULL &&
                      node->inputs[1]->type == candidate->type;
    return fits ? node : NULL;
}

bool is_coded_matrix(const value *candidate)
{
    const weft_node *node = candidate != NULL ? dequantizer_of(candidate) : NULL;
    if (node == NULL || !is_matrix(node->inputs[0]) || node->inputs[1]->weights == NULL ||
        !is_absent_or_constant(node_input(node, 2))) {
        return false;
    }
    const weft_type type = node->inputs[0]->type;
    return is_byte_code(type) || type == WEFT_INT4 || type == WEFT_UINT4 || type == WEFT_INT2 ||
           type == WEFT_UINT2;
}

bool is_per_tensor(const weft_node *node)
{
    return (node_is(node, "QuantizeLinear") || node_is(node, "DequantizeLinear")) &&
           is_single(node_input(node, 1)) && is_absent_or_single(node_input(node, 2));
}

static bool is_nbits(const weft_node *node)
{
    return node_has_operator(node, MICROSOFT_DOMAIN ".MatMulNBits") ||
           node_has_operator(node, WEFT_DOMAIN ".MatMulNBits");
}

bool is_quantized_product(const weft_node *node)
{
    if (node_input(node, 0) == NULL) {
        return false;
    }
    return is_nbits(node) ||
           (node_has_operator(node, WEFT_DOMAIN ".QuantizedMatMul") && node->fused != NULL);
}

/* ---- MatMulInteger, as dynamic quantisation writes it ---- */

static bool is_column_parameter(const value *candidate)
{
    return candidate->weights != NULL && candidate->weights->tensor.rank <= 1;
}

static bool describe_integer_product(const match *found, recipe *fused)
{
    const weft_node *sums = found->named[SUMS]->producer;
    *fused = (recipe){WEFT_DOMAIN, "QuantizedMatMul", WEFT_OPSET,
                      .inputs = {
                          [A_INPUT] = found->named[X],
                          [B_INPUT] = found->named[WEIGHTS],
                          [A_SCALE_INPUT] = found->named[X_SCALE],
                          [A_ZERO_INPUT] = node_input(sums, 2),
                          [B_SCALE_INPUT] = found->named[WEIGHT_SCALE],
                          [B_ZERO_INPUT] = node_input(sums, 3),
                      }};
    return found->nodes[found->node_count - 1]->outputs[0]->type == WEFT_FLOAT32 &&
           sums->input_count <= 4 && is_absent_or_single(node_input(sums, 2));
}

static const term integer_sums = {
    SUMS, "MatMulInteger", {ANY(X), SUCH_THAT(WEIGHTS, is_matrix)}, .more_inputs = true};
static const term x_scale = {X_SCALE, .accepts = is_single};
static const term weight_scale = {WEIGHT_SCALE, .accepts = is_column_parameter};
static const term float_sums = {.op = "Cast", .inputs = {&integer_sums}};
static const term both_scales = {
    .op = "Mul", .inputs = {&x_scale, &weight_scale}, .role = TERM_SHARED};
static const term sums_by_x_scale = {.op = "Mul", .inputs = {&float_sums, &x_scale}};
static const term sums_by_weight_scale = {.op = "Mul", .inputs = {&float_sums, &weight_scale}};

/* ---- DequantizeLinear before a product ---- */

static bool is_coded_input(const value *candidate)
{
    const weft_node *node = dequantizer_of(candidate);
    return node != NULL && is_byte_code(node->inputs[0]->type) && is_per_tensor(node);
}

static bool is_transposition(const value *candidate)
{
    const attribute *order = candidate->producer != NULL
                                 ? node_attribute(candidate->producer, "perm", ATTRIBUTE_INTS)
                                 : NULL;
    return order == NULL || (order->count == 2 && order->ints[0] == 1 && order->ints[1] == 0);
}

/* A scale that changes with depth must do so in blocks, since each block is summed on its own. */
static bool describe_product(const match *found, bool transposed, recipe *fused)
{
    const weft_node *weights = found->named[WEIGHTS]->producer;
    const int64_t block_size = node_int(weights, "block_size", 0);
    const int64_t axis = node_int(weights, "axis", 1);
    const int64_t wanted_axis = (block_size > 0) == transposed;
    *fused = (recipe){WEFT_DOMAIN, "QuantizedMatMul", WEFT_OPSET,
                      .inputs = {
                          [A_INPUT] = found->named[X],
                          [B_INPUT] = weights->inputs[0],
                          [B_SCALE_INPUT] = weights->inputs[1],
                          [B_ZERO_INPUT] = node_input(weights, 2),
                      }};
    if (found->named[CODED_X] != NULL) {
        const weft_node *input = found->named[CODED_X]->producer;
        fused->inputs[A_INPUT] = input->inputs[0];
        fused->inputs[A_SCALE_INPUT] = input->inputs[1];
        fused->inputs[A_ZERO_INPUT] = node_input(input, 2);
    }
    recipe_add_int(fused, "transposed", transposed);
    recipe_add_int(fused, "block_size", block_size);
    return is_per_tensor(weights) || axis == wanted_axis || axis == wanted_axis - 2;
}

static bool describe_matmul(const match *found, recipe *fused)
{
    return describe_product(found, found->named[TURNED] != NULL, fused);
}

static bool is_one(const weft_node *node, const char *name)
{
    const attribute *factor = node_attribute(node, name, ATTRIBUTE_FLOAT);
    return factor == NULL || factor->floats[0] == 1;
}

static int64_t column_count(const value *codes, bool transposed)
{
    return codes->weights->tensor.dims[!transposed];
}

static bool describe_gemm(const match *found, recipe *fused)
{
    const weft_node *gemm = found->nodes[found->node_count - 1];
    const bool transposed = (node_int(gemm, "transB", 0) != 0) != (found->named[TURNED] != NULL);
    value *bias = node_input(gemm, 2);
    if (!describe_product(found, transposed, fused) || node_int(gemm, "transA", 0) != 0 ||
        !is_one(gemm, "alpha")) {
        return false;
    }
    fused->inputs[BIAS_INPUT] = bias;
    return bias == NULL || (is_one(gemm, "beta") && is_vector(bias) &&
                            last_size(bias) == column_count(fused->inputs[B_INPUT], transposed));
}

static bool describe_gather(const match *found, recipe *fused)
{
    const weft_node *source = found->named[WEIGHTS]->producer;
    *fused = (recipe){WEFT_DOMAIN, "QuantizedGather", WEFT_OPSET,
                      .inputs = {source->inputs[0], found->named[INDICES], source->inputs[1],
                                 node_input(source, 2)}};
    recipe_add_int(fused, "gather_axis", node_int(found->nodes[0], "axis", 0));
    recipe_add_int(fused, "quantize_axis", node_int(source, "axis", 1));
    recipe_add_int(fused, "block_size", node_int(source, "block_size", 0));
    return true;
}

/* The nodes that make the weights would have been folded, so they are nobody's work. */
static const term coded_matrix = {WEIGHTS, .accepts = is_coded_matrix};
static const term turned_matrix = {
    TURNED, "Transpose", {&coded_matrix}, .role = TERM_CONTEXT, .accepts = is_transposition};
static const term any_weights = {.forms = {&coded_matrix, &turned_matrix}};
static const term coded_input = {CODED_X, "DequantizeLinear", .more_inputs = true,
                                 .role = TERM_SHARED, .accepts = is_coded_input};
static const term any_input = {X, .forms = {&coded_input, ANY(0)}};

/* ---- A bias ---- */

static size_t bias_input(const weft_node *product)
{
    return is_nbits(product) ? NBITS_BIAS_INPUT : BIAS_INPUT;
}

static bool takes_bias(const value *candidate)
{
    const weft_node *node = candidate->producer;
    return node != NULL && is_quantized_product(node) && is_unfinished_product(node) &&
           node_input(node, bias_input(node)) == NULL;
}

static bool describe_bias(const match *found, recipe *fused)
{
    const weft_node *product = found->named[PRODUCT]->producer;
    recipe_like(fused, product);
    fused->inputs[bias_input(product)] = found->named[BIAS];
    return last_size(found->named[BIAS]) ==
           (is_nbits(product)
                ? node_int(product, "N", -1)
                : column_count(product->inputs[B_INPUT], node_int(product, "transposed", 0) != 0));
}

static const term plain_product = {PRODUCT, ANY_OP, .more_inputs = true, .accepts = takes_bias};

const fusion quantized_fusions[] = {
    {OP("Mul", &float_sums, &both_scales), describe_integer_product},
    {OP("Mul", &sums_by_x_scale, &weight_scale), describe_integer_product},
    {OP("Mul", &sums_by_weight_scale, &x_scale), describe_integer_product},
    {OP("MatMul", &any_input, &any_weights), describe_matmul},
    {&(const term){.op = "Gemm", .inputs = {&any_input, &any_weights}, .more_inputs = true},
     describe_gemm},
    {OP("Gather", &coded_matrix, ANY(INDICES)), describe_gather},
    {OP("Add", &plain_product, SUCH_THAT(BIAS, is_vector)), describe_bias},
    {NULL, NULL},
};
