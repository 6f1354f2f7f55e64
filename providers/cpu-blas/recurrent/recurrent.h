/*
 * What ONNX's recurrent operators share. operators.c registers them, layer.c prepares a
 * node, parameters.c packs weights, and driver.c runs the sequences.
 *
 * Hidden units are padded to whole panels of the matrix product. In weights and sums the gates of a
 * stage are interleaved, a panel of each in turn, so that any run of units has contiguous weights
 * and can be finished while its sums are in the cache. One stage follows another.
 */
#ifndef CPU_BLAS_RECURRENT_H
#define CPU_BLAS_RECURRENT_H

#include "providers/common/recurrent.h"
#include "providers/cpu-blas/linear/product.h"
#include "providers/cpu-blas/recurrent/gate_function.h"

/* The inputs that are packed. */
typedef enum parameter {
    PARAMETER_W,
    PARAMETER_R,
    PARAMETER_B,
    PARAMETER_PEEPHOLES,
    PARAMETER_COUNT
} parameter;

/* A kernel's state. */
typedef struct recurrent_layer {
    recurrent_form form;
    const recurrent_cell *cell;
    multiplier multiplier; /* its type is that of all arithmetic */
    size_t directions;
    bool reverses; /* the only direction does */
    bool batch_first;
    bool input_forget;
    float clip;          /* 0 for none */
    int64_t hidden_size; /* 0 if the node does not say */
    gate_function functions[2 * MOST_GATE_FUNCTIONS];
    const void *packed[PARAMETER_COUNT]; /* those that are constant */
} recurrent_layer;

weft_status prepare_recurrent(weft_setup *setup);
weft_status reshape_recurrent(weft_call *call);
weft_status run_recurrent(weft_call *call);

/* The bytes of scratch that run_recurrent() needs, or SIZE_MAX if that overflows. */
size_t recurrent_scratch_size(const weft_call *call);

/* During `prepare`: packs the constant parameters. */
weft_status share_parameters(recurrent_layer *layer, weft_node *node);

/*
 * During a call: the bytes that a parameter takes if the call has to pack it, else 0. SIZE_MAX if
 * that overflows.
 */
size_t parameter_scratch_size(const weft_call *call, parameter which);

/* The packed parameter, which is made in `scratch` unless it is constant. NULL if it is absent. */
const void *packed_parameter(const weft_call *call, parameter which, void *scratch);

/* Only for the driver's products: of dense rows and whole packed panels, from a bias or zeros. */
multiplier double_multiplier(const simd_table *simd);

/* What the vector kernels do for float32. */
void finish_double_cells(const cell_step *step, size_t panel_width);

#endif
