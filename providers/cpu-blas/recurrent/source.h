/* A parameter as the model gives it, on its way to being packed. */
#ifndef CPU_BLAS_RECURRENT_SOURCE_H
#define CPU_BLAS_RECURRENT_SOURCE_H

#include "providers/cpu-blas/linear/quantized.h"
#include "providers/cpu-blas/recurrent/recurrent.h"

/* Only quantised weights have more than the first. */
enum source_part {
    PART_VALUES,
    PART_SCALES,
    PART_ZERO_POINTS,
    SOURCE_PARTS
};

/*
 * A row of matrices, each stored as columns by depth or, if it is quantised, as depth by columns. A
 * vector has a depth of 1.
 */
typedef struct parameter_source {
    const weft_tensor *parts[SOURCE_PARTS]; /* for their types and shapes */
    const void *data[SOURCE_PARTS];
    bool is_quantized;
    size_t matrices; /* one a direction, but B has that of W and then that of R */
    size_t gates;
    size_t hidden_size;
    size_t depth;
    multiplier multiplier; /* that will read it */
} parameter_source;

/* During `prepare`: how to pack the integers whose zero points are that input. */
weft_status choose_code_format(weight_format *format, weft_node *node, size_t zero_points);

/* Packs one direction of quantised weights. */
void pack_quantized_gates(const parameter_source *source, size_t direction, char *packed);

#endif
