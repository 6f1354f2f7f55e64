/* Gathers the kernels of one instruction set. */
#include "providers/cpu-blas/simd/tier.h"

void TIER(simd_fill)(simd_table *table)
{
    TIER(simd_fill_attention)(table);
    TIER(simd_fill_byte_gemm)(table);
    TIER(simd_fill_cell)(table);
    TIER(simd_fill_codes)(table);
    TIER(simd_fill_double_gemm)(table);
    TIER(simd_fill_elementwise)(table);
    TIER(simd_fill_gemm)(table);
    TIER(simd_fill_integer_gemm)(table);
    TIER(simd_fill_normalize)(table);
    TIER(simd_fill_quantize)(table);
    TIER(simd_fill_slide)(table);
    TIER(simd_fill_thin_gemm)(table);
    TIER(simd_fill_transpose)(table);
    TIER(simd_fill_winograd)(table);
}
