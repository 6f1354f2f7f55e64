/* What the integer products and convolutions share: their inputs, packing and requantising. */
#ifndef CPU_BLAS_QUANTIZED_OPERANDS_H
#define CPU_BLAS_QUANTIZED_OPERANDS_H

#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/linear/quantized.h"

/* The first three are in the order of a plain product's inputs. */
typedef enum input_role {
    ROLE_A,
    ROLE_B,
    ROLE_BIAS,
    ROLE_A_SCALE,
    ROLE_A_ZERO,
    ROLE_B_SCALE,
    ROLE_B_ZERO,
    ROLE_Y_SCALE,
    ROLE_Y_ZERO,
    ROLE_COUNT
} input_role;

/* Such a kernel's `data` is the role of each of its inputs. */
#define ROLES(...)                                                                                 \
    .data = (const input_role[]){__VA_ARGS__},                                                     \
    .max_inputs = sizeof((const input_role[]){__VA_ARGS__}) / sizeof(input_role), .max_outputs = 1

#define QLINEAR_ROLES                                                                              \
    ROLE_A, ROLE_A_SCALE, ROLE_A_ZERO, ROLE_B, ROLE_B_SCALE, ROLE_B_ZERO, ROLE_Y_SCALE, ROLE_Y_ZERO

/* NULL for a role that no input has. */
typedef struct operands {
    const weft_tensor *of[ROLE_COUNT];
} operands;

operands operands_of(const weft_call *call);

/* A copy of the call with its inputs in the order of their roles, for the plain shape rules. */
weft_call plain_call(const weft_call *call, const operands *given);

/* The input that has a role; one that the node leaves out if none has. */
size_t input_with(const weft_setup *setup, input_role role);

/* Check that A has 8 bits and B too, that A is float32, or that the other inputs suit theirs. */
const char *supports_integer_operands(const weft_setup *setup);
const char *supports_float_operand(const weft_setup *setup);
const char *check_operand_types(const weft_setup *setup);

/* Fails unless a parameter is absent, a single value or a vector of `count`. */
weft_status check_parameter(const operands *given, input_role role, int64_t count);
const char *role_name(input_role role);

/* Makes a state that begins with a product_state, as prepare_product() does. */
weft_status prepare_integer_product(weft_setup *setup, size_t size);

/* Matrices that are stored side by side or, if transposed, one after another. */
typedef struct code_layout {
    size_t count;
    size_t depth;
    size_t columns;
    bool transposed;    /* the codes, and any blocks' scales, are stored with depth last */
    size_t block_depth; /* 0 if there is a scale for each column, or one for all */
    bool is_scaled;     /* or else the product gives the integer sums */
} code_layout;

/* B's codes, scales and zero points, whose sizes must have been checked against the layout. */
quantized_matrix view_codes(const operands *given, const code_layout *layout);

/* The multiplier for codes that are only known during a run. */
multiplier late_multiplier(const simd_table *simd, size_t depth);

/* The bytes of all the packed matrices. Fails if they are too many. */
weft_status packed_bytes(const multiplier *by, const code_layout *layout, size_t *bytes);

void pack_codes(const multiplier *by, void *packed, quantized_matrix b, const code_layout *layout);

/* Gives B's inputs, without their data, if they are all constant and B is not empty. */
bool find_constant_codes(const weft_setup *setup, bool is_scaled, operands *found);

/* Packs and drops those, and sets the state's multiplier and `packed`. */
weft_status share_codes(weft_setup *setup, const code_layout *layout);

/* Writes the codes of int32 sums whose scale is a_scale * b_scales[i * b_step]. */
void requantize(const simd_table *simd, const operands *given, uint8_t *codes, const int32_t *sums,
                size_t count, float a_scale, const float *b_scales, size_t b_step);

#endif
