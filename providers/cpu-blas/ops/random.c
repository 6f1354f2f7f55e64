/*
 * RandomUniformLike and RandomNormalLike. A node has one sequence of numbers, SplitMix64's, and
 * each run takes the next part of it. So with a seed, a new session repeats an earlier one's runs.
 */
#include <math.h>
#include <stdatomic.h>
#include <sys/random.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/ops.h"

typedef struct random_state {
    bool is_normal;
    double offset;
    double scale;
    uint64_t seed;
    _Atomic(uint64_t) *drawn;
} random_state;

static uint64_t mixed(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static weft_status prepare_random(weft_setup *setup)
{
    weft_node *node = setup->node;
    random_state state = {.is_normal = *(const bool *)setup->data};
    state.offset = host->attribute_float(node, state.is_normal ? "mean" : "low", 0);
    state.scale = state.is_normal ? host->attribute_float(node, "scale", 1)
                                  : host->attribute_float(node, "high", 1) - state.offset;
    scalar seed = {.float64 = host->attribute_float(node, "seed", NAN)};
    if (isnan(seed.float64) && getentropy(&seed, sizeof seed) != 0) {
        return host->fail(WEFT_ERROR_IO, "the system gives no random seed");
    }
    state.seed = mixed(seed.uint64);
    state.drawn = host->node_memory(node, 1, sizeof *state.drawn);
    return state.drawn != NULL ? keep_state(setup, &state, sizeof state) : WEFT_ERROR_MEMORY;
}

/* Between 0 and 1, and neither of them even when it is rounded to `digits` bits. */
static double uniform(const random_state *state, uint64_t index, int digits)
{
    const uint64_t bits = mixed(state->seed + (index + 1) * 0x9e3779b97f4a7c15U);
    return (double)(bits >> (64 - digits) | 1) / (double)((uint64_t)1 << digits);
}

static weft_status run_random(weft_call *call)
{
    const random_state *state = call->state;
    const weft_tensor *out = call->outputs[0];
    const int digits = out->type == WEFT_FLOAT64 || state->is_normal ? 53
                       : out->type == WEFT_FLOAT32                   ? 24
                       : out->type == WEFT_FLOAT16                   ? 11
                                                                     : 8;
    uint64_t next = atomic_fetch_add(state->drawn, 2 * out->count);
    chunk drawn;
    for (size_t done = 0; done < out->count; done += CHUNK) {
        const size_t count = at_most(out->count - done, CHUNK);
        for (size_t i = 0; i < count; i++, next += 2) {
            double x = uniform(state, next, digits);
            if (state->is_normal) { /* by Box and Muller's method */
                x = sqrt(-2 * log(x)) * cos(2 * M_PI * uniform(state, next + 1, digits));
            }
            drawn.float64[i] = state->offset + state->scale * x;
        }
        convert_elements(strip_from(strip_of(out), done), (strip){&drawn, WEFT_FLOAT64, 1}, count);
    }
    return WEFT_OK;
}

static const char *supports_random(const weft_setup *setup)
{
    return check_types(setup, "a>f");
}

#define RANDOM(name, is_normal)                                                                    \
    .op = (name), ARITY(1, 1, 1), .strided_inputs = WEFT_ALL_INPUTS,                               \
    .data = &(const bool){is_normal}, .supports = supports_random, .prepare = prepare_random,      \
    .run = run_random

static const weft_kernel kernels[] = {
    {RANDOM("RandomNormalLike", true)},
    {RANDOM("RandomUniformLike", false)},
};

weft_status register_random(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
