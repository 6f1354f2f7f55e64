#include "tests/core/allocations.h"
#include "tools/common/memory_stream.h"

#define NUMBERS ((size_t)9000)

static void the_text_is_whole_or_absent(void **state)
{
    (void)state;
    while (fail_next_allocation(EACH_ALLOCATION)) {
        char *text = NULL;
        size_t size = 0;
        FILE *stream = memory_stream_open(&text, &size);
        for (size_t i = 0; stream != NULL && i < NUMBERS; i++) {
            (void)fprintf(stream, "%04zu,", i);
        }
        expect(stream == NULL || fclose(stream) == 0 || text == NULL);
        expect(text != NULL || allocation_has_failed());
        expect(text == NULL || (size == 5 * NUMBERS && strcmp(text + size - 5, "8999,") == 0));
        free(text);
    }
}

static void the_position_is_the_length_so_far(void **state)
{
    (void)state;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = memory_stream_open(&text, &size);
    assert_non_null(stream);
    for (size_t i = 0; i < NUMBERS; i++) {
        assert_int_equal(ftell(stream), 5 * i);
        (void)fprintf(stream, "%04zu,", i);
    }
    assert_int_equal(fclose(stream), 0);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_text_is_whole_or_absent),
        cmocka_unit_test(the_position_is_the_length_so_far),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
