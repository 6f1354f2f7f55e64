/*
 * `starve_tokenizers TEXT FILE...` takes a text to ids and back while allocations fail. Each
 * tokenizer must give what it gives when none does.
 */
#include <stdio.h>

#include "decoder/text/tokenizer.h"
#include "tests/core/allocations.h"

typedef struct round_trip {
    int64_t *ids;
    size_t count;
    char *text;
} round_trip;

static round_trip go_round(const char *path, const char *text)
{
    text_tokenizer *tokenizer = NULL;
    round_trip trip = {0};
    expect_recovery(tokenizer_open(&(tokenizer_source){.path = path}, &tokenizer));
    expect_recovery(tokenizer_encode(tokenizer, text, WITH_SPECIAL, &trip.ids, &trip.count));
    expect_recovery(tokenizer_decode(tokenizer, trip.ids, trip.count, WITHOUT_SPECIAL, &trip.text));
    tokenizer_free(tokenizer);
    return trip;
}

static void any_allocation_may_fail(void **state)
{
    char **arguments = *state;
    for (char **path = arguments + 2; *path != NULL; path++) {
        expect(puts(*path) >= 0 && fflush(stdout) == 0);
        round_trip usual = go_round(*path, arguments[1]);
        while (fail_next_allocation(EACH_NEW_CALLER)) {
            round_trip found = go_round(*path, arguments[1]);
            assert_int_equal(found.count, usual.count);
            assert_memory_equal(found.ids, usual.ids, usual.count * sizeof *usual.ids);
            assert_string_equal(found.text, usual.text);
            free(found.ids);
            free(found.text);
        }
        free(usual.ids);
        free(usual.text);
    }
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(any_allocation_may_fail, arguments),
    };
    return count < 3 || cmocka_run_group_tests(tests, NULL, NULL);
}
