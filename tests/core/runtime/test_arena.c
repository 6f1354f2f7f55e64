#include "tests/core/expect.h"

#include <string.h>

#include "core/runtime/arena.h"

#define LIVE 40

/* Takes and releases blocks in a fixed, irregular order, and checks that none is overwritten. */
static size_t churn(arena *memory)
{
    block *blocks[LIVE] = {0};
    size_t sizes[LIVE] = {0};
    size_t live = 0;
    size_t peak = 0;
    uint32_t seed = 1;
    for (size_t turn = 0; turn < 3000 + LIVE; turn++) {
        seed = seed * 1664525 + 1013904223;
        size_t i = turn < 3000 ? (seed >> 8) % LIVE : turn - 3000;
        if (blocks[i] != NULL) {
            for (size_t at = 0; at < sizes[i]; at += 31) {
                assert_int_equal(blocks[i]->data[at], i);
            }
            block_release(blocks[i]);
            live -= sizes[i];
        }
        if (turn < 3000) {
            sizes[i] = (seed >> 14) >> (seed >> 4) % 16;
            expect_ok(arena_take(memory, sizes[i], &blocks[i]));
            assert_int_equal((uintptr_t)blocks[i]->data % MEMORY_ALIGNMENT, 0);
            memset(blocks[i]->data, (int)i, sizes[i]);
            live += sizes[i];
            peak = live > peak ? live : peak;
        }
    }
    return peak;
}

static void blocks_never_overlap_and_the_arena_settles_near_its_peak(void **state)
{
    (void)state;
    arena memory = {0};
    size_t peak = 0;
    for (int run = 0; run < 3; run++) {
        peak = churn(&memory);
        arena_settle(&memory);
    }
    assert_int_equal(memory.chunk_count, 1);
    assert_null(memory.gaps->next);
    assert_in_range(memory.total_bytes, peak, 2 * peak);
    arena_free(&memory);
}

static void an_impossible_size_is_an_error(void **state)
{
    (void)state;
    arena memory = {0};
    block *taken = NULL;
    assert_int_equal(arena_take(&memory, SIZE_MAX, &taken), WEFT_ERROR_MEMORY);
    arena_free(&memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_never_overlap_and_the_arena_settles_near_its_peak),
        cmocka_unit_test(an_impossible_size_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
