/*
 * What Python cannot reach of weft_convert(): each code path alone, and the floating-point modes.
 * tests/python/test_convert.py checks the values against ml_dtypes and numpy.
 */
#include <fenv.h>

#include "core/base/half.h"
#include "providers/cpu-blas/simd/denormals.h"
#include "tests/core/expect.h"

enum {
    HALVES = 1 << 16,
    ENDINGS = 8,
    FLOATS = HALVES * ENDINGS
};

static const weft_type half_types[] = {WEFT_FLOAT16, WEFT_BFLOAT16};

static uint16_t halves[HALVES];
static uint32_t floats[FLOATS];

/* Every high half of a float32, with low halves on and beside the ties of both types. */
static int fill_inputs(void **state)
{
    (void)state;
    static const uint32_t endings[ENDINGS] = {0, 1, 0x1000, 0x3000, 0x7fff, 0x8000, 0x8001, 0xffff};
    for (uint32_t i = 0; i < FLOATS; i++) {
        halves[i % HALVES] = (uint16_t)i;
        floats[i] = i << 16 | endings[i / HALVES];
    }
    return 0;
}

typedef struct results {
    uint32_t wide[2][HALVES];
    uint16_t narrow[2][2][FLOATS];
} results;

static void convert_all(const half_rows *rows, results *out)
{
    for (size_t t = 0; t < 2; t++) {
        rows->widen((char *)out->wide[t], (char *)halves, half_types[t], HALVES);
        rows->narrow((char *)out->narrow[t][0], half_types[t], (char *)floats, FLOATS, false);
        rows->narrow((char *)out->narrow[t][1], half_types[t], (char *)floats, FLOATS, true);
    }
}

static void both_paths_give_the_same_bits_in_every_mode(void **state)
{
    (void)state;
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    static results expected;
    static results plain;
    static results fastest;
    convert_all(&half_rows_plain, &expected);
    for (size_t i = 0; i < 8; i++) {
        const float_mode usual = denormals_flush();
        if (i % 2 == 0) {
            denormals_restore(usual);
        }
        expect(fesetround(modes[i / 2]) == 0);
        convert_all(&half_rows_plain, &plain);
        convert_all(half_rows_fastest(), &fastest);
        denormals_restore(usual);
        expect(fesetround(FE_TONEAREST) == 0);
        expect(memcmp(&plain, &expected, sizeof expected) == 0);
        expect(memcmp(&fastest, &expected, sizeof expected) == 0);
    }
}

static void check_length(weft_type to_type, weft_type from_type, size_t count)
{
    enum {
        GUARD = 0xa5
    };
    const size_t to_size = weft_type_size(to_type);
    const size_t from_size = weft_type_size(from_type);
    unsigned char *from = malloc(1 + count * from_size);
    unsigned char *to = malloc(2 + count * to_size);
    expect(from != NULL && to != NULL);
    memcpy(from + 1, &floats[5 * HALVES + 0x3f00], count * from_size);
    memset(to, GUARD, 2 + count * to_size);
    expect_ok(weft_convert(to + 1, to_type, from + 1, from_type, count, WEFT_ROUND_NEAREST_EVEN));
    expect(to[0] == GUARD && to[1 + count * to_size] == GUARD);
    for (size_t i = 0; i < count; i++) {
        uint32_t alone = 0;
        expect_ok(weft_convert(&alone, to_type, from + 1 + i * from_size, from_type, 1,
                               WEFT_ROUND_NEAREST_EVEN));
        expect(memcmp(&alone, to + 1 + i * to_size, to_size) == 0);
    }
    free(from);
    free(to);
}

static void any_length_converts_at_any_address(void **state)
{
    (void)state;
    static const weft_type types[] = {WEFT_FLOAT32, WEFT_FLOAT16, WEFT_BFLOAT16};
    static const size_t counts[] = {0, 1, 15, 16, 17, 47, 512, 1041};
    for (size_t pair = 0; pair < 9; pair++) {
        for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
            check_length(types[pair / 3], types[pair % 3], counts[i]);
        }
    }
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    const weft_rounding even = WEFT_ROUND_NEAREST_EVEN;
    double out = 0;
    expect_error(weft_convert(&out, WEFT_FLOAT64, floats, WEFT_FLOAT32, 1, even),
                 WEFT_ERROR_ARGUMENT, "float32 to float64");
    expect_error(weft_convert(&out, WEFT_FLOAT16, floats, WEFT_FLOAT32, 1, (weft_rounding)2),
                 WEFT_ERROR_ARGUMENT, "2 is not a weft_rounding");
    expect_error(weft_convert(&out, WEFT_FLOAT16, NULL, WEFT_FLOAT32, 1, even), WEFT_ERROR_ARGUMENT,
                 "from NULL");
    expect_ok(weft_convert(NULL, WEFT_FLOAT16, NULL, WEFT_FLOAT32, 0, even));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_paths_give_the_same_bits_in_every_mode),
        cmocka_unit_test(any_length_converts_at_any_address),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, fill_inputs, NULL);
}
