#include "providers/cpu-blas/quantized/operators.h"

#include <string.h>

bool same_shape(const weft_tensor *a, const weft_tensor *b)
{
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof(int64_t)) == 0;
}

const char *check_float32_input(const weft_node *node)
{
    const weft_type type = host->input_type(node, 0);
    if (type == WEFT_FLOAT32) {
        return NULL;
    }
    return host->reason("input 0 is %s, but must be float32", host->type_name(type));
}

const char *check_zero_point_type(const weft_node *node, size_t zero_point, weft_type codes)
{
    const weft_type type = host->input_type(node, zero_point);
    if (type == WEFT_UNDEFINED || type == codes) {
        return NULL;
    }
    return host->reason("input %zu, a zero point, is %s, but its codes are %s", zero_point,
                        host->type_name(type), host->type_name(codes));
}

weft_status register_quantized(weft_registry *registry)
{
    TRY(register_matmul_nbits(registry));
    TRY(register_quantized_conv(registry));
    TRY(register_quantized_gather(registry));
    TRY(register_quantized_matmul(registry));
    return register_quantize_linear(registry);
}
