#include <stdio.h>
#include <unistd.h>

#include "decoder/text/tokenizer.h"
#include "tests/core/expect.h"

static weft_status open_bytes(const char *bytes, size_t size, token_vocabulary **vocabulary)
{
    char path[] = "vocabulary-XXXXXX";
    int file = mkstemp(path);
    expect(file >= 0 && write(file, bytes, size) == (ssize_t)size && close(file) == 0);
    weft_status status = vocabulary_open(path, vocabulary);
    expect(unlink(path) == 0);
    return status;
}

static text_tokenizer tokenizer_of(const char *text)
{
    text_tokenizer tokenizer = {.unknown_id = -1};
    expect_ok(open_bytes(text, strlen(text), &tokenizer.vocabulary));
    expect_ok(vocabulary_index(tokenizer.vocabulary));
    return tokenizer;
}

/* `ids` is in decimal, as a tokenizer without a vocabulary writes it. */
static void expect_ids(const text_tokenizer *tokenizer, const char *text, const char *ids)
{
    int64_t found[64];
    size_t count = 0;
    char *written = NULL;
    expect_ok(tokenizer_encode(tokenizer, text, found, &count));
    expect_ok(tokenizer_decode(&(text_tokenizer){0}, found, count, &written));
    assert_string_equal(written, ids);
    free(written);
}

static void every_way_of_saving_gives_the_same_ids(void **state)
{
    (void)state;
    const char *files[] = {"x\ny\nz\n", "x\ny\nz", "\xEF\xBB\xBFx\r\ny\r\nz\r\n", "x\ry\rz\r",
                           "x \n\ty\nz\n\n\n"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        text_tokenizer tokenizer = tokenizer_of(files[i]);
        expect_ids(&tokenizer, " z  x\ty\r\n", "2 0 1");
        expect_error(tokenizer_check(&tokenizer, 3), WEFT_ERROR_ARGUMENT, "has 3 tokens");
        vocabulary_free(tokenizer.vocabulary);
    }
}

static void a_doubtful_file_is_refused(void **state)
{
    (void)state;
    token_vocabulary *vocabulary = NULL;
    expect_error(open_bytes("", 0, &vocabulary), WEFT_ERROR_CONFIG, "empty");
    expect_error(open_bytes("x\n\ny\n", 5, &vocabulary), WEFT_ERROR_CONFIG, "line 2 is blank");
    expect_error(open_bytes("x\ny 17\n", 7, &vocabulary), WEFT_ERROR_CONFIG, "line 2: \"y 17\"");
    expect_error(open_bytes("x\n\xE9\n", 4, &vocabulary), WEFT_ERROR_CONFIG, "not UTF-8");
    expect_error(open_bytes("\xFF\xFEx\0", 4, &vocabulary), WEFT_ERROR_CONFIG, "save it as UTF-8");
    expect_error(vocabulary_open(".", &vocabulary), WEFT_ERROR_IO, "directory");
    expect_ok(open_bytes("x\ny\nx\n", 6, &vocabulary));
    expect_error(vocabulary_index(vocabulary), WEFT_ERROR_CONFIG, "\"x\" is on lines");
    vocabulary_free(vocabulary);
}

static void characters_are_whole_and_change_case(void **state)
{
    (void)state;
    text_tokenizer tokenizer = tokenizer_of("?\né\n \nÉ\n語\n");
    tokenizer.by_character = true;
    expect_ids(&tokenizer, " éÉ \t語 ", "1 3 2 4");
    tokenizer.input_case = CASE_LOWER;
    expect_ids(&tokenizer, "éÉ", "1 1");
    tokenizer.input_case = CASE_UPPER;
    tokenizer.unknown_id = 0;
    expect_ids(&tokenizer, "éxÉ", "3 0 3");

    char *text = NULL;
    expect_ok(tokenizer_decode(&tokenizer, (int64_t[]){1, 2, 4}, 3, &text));
    assert_string_equal(text, "é 語");
    free(text);
    vocabulary_free(tokenizer.vocabulary);
}

static void without_a_vocabulary_text_is_ids(void **state)
{
    (void)state;
    text_tokenizer tokenizer = {.by_character = true, .unknown_id = -1};
    expect_ids(&tokenizer, " 12 007\t3", "12 7 3");
    const char *wrong[] = {"-1", "1.5", "1,2", "word", "99999999999999999999"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        int64_t ids[32];
        size_t count = 0;
        expect_error(tokenizer_encode(&tokenizer, wrong[i], ids, &count), WEFT_ERROR_ARGUMENT,
                     "is not a token id");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_ids),
        cmocka_unit_test(a_doubtful_file_is_refused),
        cmocka_unit_test(characters_are_whole_and_change_case),
        cmocka_unit_test(without_a_vocabulary_text_is_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
