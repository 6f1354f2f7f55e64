/*
 * A tied embedding is exported twice: once for the Gather of the inputs, and once, mostly
 * transposed, for the product that gives the logits. The Gather can read the product's copy.
 */
#include <string.h>

#include "core/base/half.h"
#include "core/graph/fusions.h"
#include "core/graph/fusions/facts.h"
#include "core/graph/uses.h"

/* Smaller tables are not worth a slower Gather. */
#define LEAST_TABLE_BYTES ((size_t)1 << 20)

enum {
    TABLE = 1,
    INDICES
};

enum {
    BAND = 512, /* rows of the table that are compared together */
    STRIP = 8,  /* and columns: few enough runs of addresses for the processor to follow */
    RESIDENT_ROWS = 8 * BAND
};

static bool is_large_table(const value *candidate)
{
    return is_matrix(candidate) && is_float32_or_half(candidate->type) &&
           tensor_bytes(&candidate->weights->tensor) >= LEAST_TABLE_BYTES;
}

static inline bool band_is_transposed(const constant *embedding, const constant *other,
                                      size_t first, size_t size)
{
    const size_t rows = (size_t)embedding->tensor.dims[0];
    const size_t columns = (size_t)embedding->tensor.dims[1];
    const size_t end = rows - first < BAND ? rows : first + BAND;
    const char *by_row = constant_elements(embedding);
    const char *by_column = constant_elements(other);
    bool differs = false;
    for (size_t strip = 0; strip < columns; strip += STRIP) {
        const size_t width = columns - strip < STRIP ? columns - strip : STRIP;
        for (size_t row = first; row < end; row++) {
#pragma GCC unroll 8
            for (size_t column = strip; column < strip + width; column++) {
                differs |= memcmp(by_row + (row * columns + column) * size,
                                  by_column + (column * rows + row) * size, size) != 0;
            }
        }
    }
    return !differs;
}

/* Drops the mapped pages of both as it goes, to keep the peak low. */
static bool is_transposition(constant *embedding, constant *other)
{
    const int64_t *dims = embedding->tensor.dims;
    if (embedding->transposition != NULL) {
        return embedding->transposition == other;
    }
    bool equal = other->tensor.dims[0] == dims[1] && other->tensor.dims[1] == dims[0];
    for (size_t row = 0; equal && row < (size_t)dims[0]; row += BAND) {
        equal = embedding->tensor.type == WEFT_FLOAT32
                    ? band_is_transposed(embedding, other, row, sizeof(float))
                    : band_is_transposed(embedding, other, row, sizeof(uint16_t));
        if (!equal || (row + BAND) % RESIDENT_ROWS == 0 || row + BAND >= (size_t)dims[0]) {
            constant_unload(embedding);
            constant_unload(other);
        }
    }
    embedding->transposition = equal ? other : NULL;
    return equal;
}

static bool is_copy(constant *embedding, constant *other)
{
    return embedding == other || (tensor_same_shape(&embedding->tensor, &other->tensor) &&
                                  memcmp(constant_elements(embedding), constant_elements(other),
                                         tensor_bytes(&embedding->tensor)) == 0);
}

/* A product in the graph or within it whose columns are the table's rows, or NULL. */
static const weft_node *find_tied_product(const graph *scope, constant *embedding)
{
    const weft_node *found = NULL;
    for (const weft_node *node = scope->last; node != NULL && found == NULL;
         node = node->previous) {
        const value *weights = node_input(node, 1);
        if ((node_is(node, "MatMul") || node_is(node, "Gemm")) && is_large_table(weights) &&
            weights->type == embedding->tensor.type &&
            (node_int(node, "transB", 0) != 0 ? is_copy : is_transposition)(embedding,
                                                                            weights->weights)) {
            return node;
        }
        for (size_t i = 0; i < node->attribute_count && found == NULL; i++) {
            if (node_subgraph(node, i) != NULL) {
                found = find_tied_product(node_subgraph(node, i), embedding);
            }
        }
    }
    return found;
}

static bool describe_tied_gather(const match *found, recipe *fused)
{
    const weft_node *gather = found->nodes[0];
    const graph *top = gather->owner;
    while (top->holder != NULL) {
        top = top->holder->owner;
    }
    if (node_int(gather, "axis", 0) != 0) {
        return false;
    }
    constant *embedding = found->named[TABLE]->weights;
    if (!embedding->tie_is_known) {
        embedding->tied_product = find_tied_product(top, embedding);
        embedding->tie_is_known = true;
    }
    const weft_node *product = embedding->tied_product;
    if (product == NULL || product->inputs[1]->uses == 0) {
        return false;
    }
    *fused = (recipe){WEFT_DOMAIN, "Gather", WEFT_OPSET,
                      .inputs = {product->inputs[1], found->named[INDICES]}};
    recipe_add_int(fused, "transposed", node_int(product, "transB", 0) == 0);
    return true;
}

const fusion embedding_fusions[] = {
    {OP("Gather", SUCH_THAT(TABLE, is_large_table), ANY(INDICES)), describe_tied_gather},
    {NULL, NULL},
};
