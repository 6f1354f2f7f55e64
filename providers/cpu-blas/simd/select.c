/* Chooses among the instruction sets that this build has. */
#include <string.h>

#include <weft/provider.h>

#include "providers/cpu-blas/simd/simd.h"

void simd_fill_portable(simd_table *table);
void simd_fill_avx2(simd_table *table);
void simd_fill_avx512(simd_table *table);
void simd_fill_neon(simd_table *table);

/* From the lowest to the highest. */
static const struct tier {
    const char *name;
    uint32_t features;
    void (*fill)(simd_table *table);
} tiers[] = {
    {"portable", 0, simd_fill_portable},
#if defined(__x86_64__)
    {"avx2", WEFT_CPU_AVX2, simd_fill_avx2},
    {"avx512", WEFT_CPU_AVX512 | WEFT_CPU_AVX512_VNNI, simd_fill_avx512},
#elif defined(__aarch64__)
    {"neon", WEFT_CPU_NEON | WEFT_CPU_NEON_DOT, simd_fill_neon},
#endif
};

void simd_select(simd_table *table, uint32_t features, const char *cap)
{
    for (size_t i = 0; i < sizeof(tiers) / sizeof(tiers[0]); i++) {
        if ((features & tiers[i].features) == tiers[i].features) {
            table->name = tiers[i].name;
            tiers[i].fill(table);
        }
        if (strcmp(tiers[i].name, cap) == 0) {
            break;
        }
    }
}
