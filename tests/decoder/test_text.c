#include <stdio.h>
#include <unistd.h>

#include "decoder/text/tokenizer.h"
#include "tests/core/expect.h"

static weft_status open_bytes(tokenizer_source source, const char *bytes, size_t size,
                              text_tokenizer **tokenizer)
{
    char path[] = "vocabulary-XXXXXX";
    int file = mkstemp(path);
    expect(file >= 0 && write(file, bytes, size) == (ssize_t)size && close(file) == 0);
    source.path = path;
    weft_status status = tokenizer_open(&source, tokenizer);
    expect(unlink(path) == 0);
    return status;
}

static text_tokenizer *tokenizer_of(tokenizer_source source, const char *text)
{
    text_tokenizer *tokenizer = NULL;
    expect_ok(open_bytes(source, text, strlen(text), &tokenizer));
    return tokenizer;
}

/* `ids` is in decimal, as a tokenizer without a vocabulary writes it. */
static void expect_ids(const text_tokenizer *tokenizer, const char *text, const char *ids)
{
    text_tokenizer *decimal = NULL;
    int64_t *found = NULL;
    size_t count = 0;
    char *written = NULL;
    expect_ok(tokenizer_open(&(tokenizer_source){0}, &decimal));
    expect_ok(tokenizer_encode(tokenizer, text, WITH_SPECIAL, &found, &count));
    expect_ok(tokenizer_decode(decimal, found, count, WITH_SPECIAL, &written));
    assert_string_equal(written, ids);
    free(written);
    free(found);
    tokenizer_free(decimal);
}

static void every_way_of_saving_gives_the_same_ids(void **state)
{
    (void)state;
    const char *files[] = {"x\ny\nz\n", "x\ny\nz", "\xEF\xBB\xBFx\r\ny\r\nz\r\n", "x\ry\rz\r",
                           "x \n\ty\nz\n\n\n"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        text_tokenizer *tokenizer = tokenizer_of((tokenizer_source){0}, files[i]);
        expect_ids(tokenizer, " z  x\ty\r\n", "2 0 1");
        expect_error(tokenizer_check(tokenizer, 3), WEFT_ERROR_ARGUMENT, "has 3 tokens");
        tokenizer_free(tokenizer);
    }
}

static void expect_refused(const char *bytes, size_t size, const char *message)
{
    text_tokenizer *tokenizer = NULL;
    expect_error(open_bytes((tokenizer_source){0}, bytes, size, &tokenizer), WEFT_ERROR_CONFIG,
                 message);
}

static void a_doubtful_file_is_refused(void **state)
{
    (void)state;
    expect_refused("", 0, "empty");
    expect_refused("x\n\ny\n", 5, "line 2 is blank");
    expect_refused("x\ny 17\n", 7, "line 2: \"y 17\"");
    expect_refused("x\n\xE9\n", 4, "not UTF-8");
    expect_refused("\xFF\xFEx\0", 4, "save it as UTF-8");
    expect_refused("x\ny\nx\n", 6, "\"x\" is on lines 1 and 3");
    tokenizer_free(tokenizer_of((tokenizer_source){.may_repeat = true}, "x\ny\nx\n"));
    text_tokenizer *tokenizer = NULL;
    expect_error(tokenizer_open(&(tokenizer_source){.path = "."}, &tokenizer), WEFT_ERROR_IO,
                 "directory");
}

static void characters_are_whole_and_change_case(void **state)
{
    (void)state;
    const struct {
        letter_case input_case;
        const char *text;
        const char *ids;
    } cases[] = {{CASE_KEEP, " éÉ \t語 ", "1 3 2 4"},
                 {CASE_LOWER, "éÉ", "1 1"},
                 {CASE_UPPER, "éxÉ", "3 0 3"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        tokenizer_source source = {
            .by_character = true, .input_case = cases[i].input_case, .has_unknown_id = true};
        text_tokenizer *tokenizer = tokenizer_of(source, "?\né\n \nÉ\n語\n");
        expect_ids(tokenizer, cases[i].text, cases[i].ids);

        char *text = NULL;
        expect_ok(tokenizer_decode(tokenizer, (int64_t[]){1, 2, 4}, 3, WITH_SPECIAL, &text));
        assert_string_equal(text, "é 語");
        free(text);
        tokenizer_free(tokenizer);
    }
}

static void without_a_vocabulary_text_is_ids(void **state)
{
    (void)state;
    text_tokenizer *tokenizer = NULL;
    expect_ok(tokenizer_open(&(tokenizer_source){.by_character = true}, &tokenizer));
    expect_ids(tokenizer, " 12 007\t3", "12 7 3");
    const char *wrong[] = {"-1", "1.5", "1,2", "word", "99999999999999999999"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        int64_t *ids = NULL;
        size_t count = 0;
        expect_error(tokenizer_encode(tokenizer, wrong[i], WITH_SPECIAL, &ids, &count),
                     WEFT_ERROR_ARGUMENT, "is not a token id");
    }
    tokenizer_free(tokenizer);
}

static void the_first_difference_between_vocabularies_is_named(void **state)
{
    (void)state;
    text_tokenizer *first = tokenizer_of((tokenizer_source){0}, "x\ny\nz\n");
    text_tokenizer *same = tokenizer_of((tokenizer_source){0}, "x\r\ny\r\nz");
    text_tokenizer *other = tokenizer_of((tokenizer_source){0}, "x\nz\ny\n");
    text_tokenizer *shorter = tokenizer_of((tokenizer_source){0}, "x\ny\n");
    expect(tokenizer_size(first) == 3 && tokenizer_find(first, "z") == 2);
    expect(tokenizer_find(first, "w") == -1 && tokenizer_token(first, 3) == NULL);
    expect_ok(tokenizer_check_same(first, same));
    expect_error(tokenizer_check_same(first, other), WEFT_ERROR_CONFIG, "id 1 is \"y\"");
    expect_error(tokenizer_check_same(first, shorter), WEFT_ERROR_CONFIG, "has 3 tokens");
    tokenizer_free(first);
    tokenizer_free(same);
    tokenizer_free(other);
    tokenizer_free(shorter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_ids),
        cmocka_unit_test(a_doubtful_file_is_refused),
        cmocka_unit_test(characters_are_whole_and_change_case),
        cmocka_unit_test(without_a_vocabulary_text_is_ids),
        cmocka_unit_test(the_first_difference_between_vocabularies_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
