/* The entry point of cpu-blas: its options, and the choice of kernels for a session. */
#include <string.h>

#include "providers/cpu-blas/cpu_blas.h"

typedef struct session {
    cpu_instance instance; /* first, so that both have one address */
    simd_table simd;
} session;

static weft_status load(const weft_host *given, weft_registry *registry)
{
    host = given;
    TRY(register_attention(registry));
    TRY(register_linear(registry));
    TRY(register_quantized(registry));
    TRY(register_recurrent(registry));
    TRY(register_signal(registry));
    TRY(register_spatial(registry));
    TRY(register_ops(registry));
    return register_text(registry);
}

static weft_status open_session(const weft_settings *settings, void **instance)
{
    session *opened = host->allocate(1, sizeof(*opened));
    if (opened == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    const char *cap = host->option(settings, "isa");
    simd_select(&opened->simd, host->cpu_features, cap);
    opened->instance.simd = &opened->simd;

    /* OpenBLAS beats the portable product, but would not keep to a cap that asks for it. */
    bool untuned = strcmp(opened->simd.name, "portable") == 0 && strcmp(cap, "portable") != 0;
    bool asked = strcmp(host->option(settings, "gemm"), "openblas") == 0;
    opened->instance.prefers_openblas = asked || untuned;

    host->log(WEFT_LOG_INFO, "cpu-blas: %s kernels%s", opened->simd.name,
              opened->instance.prefers_openblas ? ", with products by OpenBLAS" : "");
    *instance = &opened->instance;
    return WEFT_OK;
}

static void close_session(void *instance)
{
    host->free(instance);
}

static const weft_option isa_option = {
    .size = sizeof(weft_option),
    .key = "isa",
    .fallback = "auto",
    .choices = "auto|avx512|avx2|neon|portable",
    .help = "the highest instruction set to use",
};

static const weft_option gemm_option = {
    .size = sizeof(weft_option),
    .key = "gemm",
    .fallback = "auto",
    .choices = "auto|openblas",
    .help = "who multiplies float32 matrices: the tuned kernels where there are any, or OpenBLAS",
};

const weft_provider *weft_provider_entry(void)
{
    static const weft_option *const options[] = {&isa_option, &gemm_option, NULL};
    static const weft_provider provider = {
        .size = sizeof(weft_provider),
        .abi_level = WEFT_ABI_LEVEL,
        .description = "CPU kernels on packed weights, and OpenBLAS",
        .options = options,
        .load = load,
        .open = open_session,
        .close = close_session,
    };
    return &provider;
}
