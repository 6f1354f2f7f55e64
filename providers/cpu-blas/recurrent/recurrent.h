/*
 * What the recurrent operators share. operators.c registers them, layer.c prepares a node,
 * parameters.c packs weights, quantized.c adds those that are integers, and driver.c runs the
 * sequences.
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
    PARAMETER_COUNT,
    WEIGHT_COUNT = PARAMETER_B /* those before it are matrices */
} parameter;

/* A kernel's state. */
typedef struct recurrent_layer {
    recurrent_form form;
    multiplier multiplier;               /* its type is that of all arithmetic */
    multiplier by_weights[WEIGHT_COUNT]; /* see parameter_multiplier() */
    const void *packed[PARAMETER_COUNT]; /* those that are constant */
} recurrent_layer;

weft_status prepare_recurrent(weft_setup *setup);
weft_status reshape_recurrent(weft_call *call);
weft_status run_recurrent(weft_call *call);

/* The bytes of scratch that run_recurrent() needs, or SIZE_MAX if that overflows. */
size_t recurrent_scratch_size(const weft_call *call);

/* During `prepare`: packs the constant parameters. */
weft_status share_parameters(recurrent_layer *layer, weft_node *node);

/* What packs and reads a parameter. Those of W and R may keep them in a narrow type. */
multiplier parameter_multiplier(const recurrent_layer *layer, parameter which, size_t depth);

/* A packed parameter is one such matrix for each stage of each direction, packed_size() apart. */
static inline weight_layout gate_layout(size_t gates, size_t hidden_size, size_t depth)
{
    return (weight_layout){1, depth, gates * hidden_size, true, gates};
}

/*
 * During a call: the bytes that a parameter takes if the call has to pack it, else 0. SIZE_MAX if
 * that overflows.
 */
size_t parameter_scratch_size(const weft_call *call, parameter which);

/* The packed parameter, which is made in `scratch` unless it is constant. NULL if it is absent. */
const void *packed_parameter(const weft_call *call, parameter which, void *scratch);

const char *supports_quantized_lstm(const weft_setup *setup);

/* Whether scales or zero points have a shape that goes with integer weights of three axes. */
bool suits_codes(const weft_tensor *factors, const weft_tensor *codes);

/* During `reshape`, once the shapes of W and R are known to be right. */
weft_status check_quantization(const weft_call *call);

/* Only for the driver's products: of dense rows and whole packed panels, from a bias or zeros. */
multiplier double_multiplier(const simd_table *simd);

/* What the vector kernels do for float32. */
void finish_double_cells(const cell_step *step, size_t panel_width);

#endif
