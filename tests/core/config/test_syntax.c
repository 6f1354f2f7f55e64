/* INI files as people write them: each reads as the clean one, or is refused with the cause. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "tests/core/config/ini_file.h"

static void spellings_of_one_file_agree(void **state)
{
    (void)state;
    static const char *const spellings[] = {
        "[session a]\nmodel = m é.onnx\nproviders = x, y\nthreads = 3\nstrict = true\n",
        "[session a]\r\nmodel = m é.onnx\r\nproviders = x, y\r\nthreads = 3\r\nstrict = true\r\n",
        "[session a]\rmodel = m é.onnx\rproviders = x, y\rthreads = 3\rstrict = true",
        "\xEF\xBB\xBF[session a]\nmodel=m é.onnx\nproviders=x,y\nthreads=3\nstrict=1",
        "[SESSION a]\nModel = m é.onnx\nPROVIDERS = x, y\nThreads = +3\nStrict = Yes\n",
        "  [ session\t\"a\" ]  \n  model = m é.onnx \n\tproviders = x , y,\n    threads:3\n "
        "strict=on",
        "[session a] ; c\nmodel = m é.onnx ; c\nproviders = x, y # c, d\nthreads = 3\t;\nstrict = "
        "1",
        "# c\n; c\n[session a]\n\nmodel = \"m é.onnx\" ; c\nproviders = 'x', \"y\"\nthreads = "
        "\"3\"\nstrict='true'",
        "[session a]\nmodel = 'm é.onnx'\nproviders = \"x, y\"\nthreads\xC2\xA0=\xC2\xA0 "
        "3\xC2\xA0\nstrict=1",
        "[session a]\nmodel = m é.onnx\nthreads = 3\n[runtime]\nstrict = 1\n[session a]\nproviders "
        "= x, y\nthreads = 3",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        weft_options *options = options_from(spellings[i]);
        assert_string_equal(weft_options_text(options, "model", 0), in_scratch("conf/m é.onnx"));
        assert_string_equal(weft_options_text(options, "providers", 0), "x");
        assert_string_equal(weft_options_text(options, "providers", 1), "y");
        assert_null(weft_options_text(options, "providers", 2));
        assert_true(weft_options_number(options, "threads", 0) == 3);
        assert_true(weft_options_number(options, "strict", 0) == 1);
        weft_options_free(options);
    }
}

static void mistakes_are_named_with_their_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\n[session vad]\nprovider = x\n",
         "conf/weft.ini:3: unknown key \"provider\" in [session vad]; did you mean \"providers\"?"},
        {"[runtime]\r\n\r\nnum_threads = 2",
         ":3: unknown key \"num_threads\" in [runtime]; did you mean \"threads\"?"},
        {"[decoder d]\nbaems = 2", "did you mean \"beams\"?"},
        {"[runtime]\n[sesion a]\n",
         ":2: unknown kind of section \"sesion\"; did you mean \"session\"?"},
        {"[session]\n", ":1: [session] needs a name"},
        {"[runtime a]\n", ":1: [runtime] takes no name"},
        {"[session a\n", ":1: the section's title has no closing ]"},
        {"[session a] threads = 1\n", ":1: \"threads = 1\" follows the section's title"},
        {"threads = 1\n", ":1: key \"threads\" comes before any section"},
        {"[session a]\nbeams = 2\n",
         ":2: key \"beams\" cannot stand in [session a]; it belongs in [decoder NAME]"},
        {"[session a]\nprovider_path = /x\n", "it belongs in [runtime]"},
        {"[runtime]\nlisten = :80\n", "it belongs in [server]"},
        {"[server]\nstate = a -> b\n", "it belongs in [session NAME]"},
        {"[server a]\n", "[server] takes no name"},
        {"[runtime]\nthreads = 1\nTHREADS = 2\n",
         ":3: key \"THREADS\" in [runtime] has another value at conf/weft.ini:2"},
        {"[runtime]\nproviders = x,\n  y\nbad = 1\n", ":3: expected \"key = value\" on one line"},
        {"[runtime]\nbad = 1\nthreads\n", ":2: unknown key \"bad\""},
        {"[runtime]\nthreads =\n", ":2: threads has no value"},
        {"[runtime]\nproviders = ; none\n", ":2: providers has no value"},
        {"[runtime]\nthreads = two\n", "threads is \"two\", but must be a whole number"},
        {"[runtime]\nthreads = 1.000\n", "must be a whole number"},
        {"[runtime]\nthreads = 1025\n", "threads is 1025, but must be from 0 to 1024"},
        {"[runtime]\nthreads = -1\n", "must be from 0 to 1024"},
        {"[runtime]\nstrict = maybe\n", "must be true or false"},
        {"[decoder a]\nlength_penalty = 0,5\n", "is \"0,5\", but must be a number, such as 0.5"},
        {"[decoder a]\nlength_penalty = nan\n", "must be from -10 to 10"},
        {"[decoder a]\nsource_unit = char\n", "must be one of word|character"},
        {"[runtime]\nmodel = \"a\n", "the quote in \"a is not closed"},
        {"[runtime]\nmodel = \"a\" b\n", "text follows the closing quote"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        weft_options *options = NULL;
        assert_int_equal(open_texts(NULL, cases[i][0], &options), WEFT_ERROR_CONFIG);
        assert_null(options);
        assert_message_has(cases[i][1]);
    }
}

static void utf16_is_refused_by_name(void **state)
{
    (void)state;
    static const char bytes[] = "\xFF\xFE[\0r\0u\0n\0";
    write_file("conf/weft.ini", bytes, sizeof bytes - 1);
    weft_options *options = NULL;
    assert_int_equal(options_open_over("none", "conf/weft.ini", &options), WEFT_ERROR_CONFIG);
    assert_message_has("UTF-16");
}

static void lines_of_any_length_stay_whole(void **state)
{
    (void)state;
    char word[3001] = "";
    char text[4 * sizeof word];
    for (size_t length = 1; length < sizeof word; length += length < 260 ? 1 : 2740) {
        memset(word, 'w', length);
        (void)snprintf(text, sizeof text, "; %s = 1\n[session %s]\nmodel = /%s\n", word, word,
                       word);
        weft_options *options = options_from(text);
        assert_int_equal(weft_options_select(options, "session", word), WEFT_OK);
        assert_string_equal(weft_options_text(options, "model", 0) + 1, word);
        weft_options_free(options);

        (void)snprintf(text, sizeof text, "; %s\n[runtime]\nmodel = /%s\nbad = 1\n", word, word);
        assert_int_equal(open_texts(NULL, text, &options), WEFT_ERROR_CONFIG);
        assert_message_has("weft.ini:4:");
    }
}

static void paths_keep_their_punctuation(void **state)
{
    (void)state;
    assert_int_equal(setenv("HOME", "/home/someone", 1), 0);
    weft_options *options =
        options_from("[runtime]\nprovider_path = \"/a, b ; c\", /d#1;2, ~/e, .\n"
                     "model = /it's,a=b:c.onnx\n");
    assert_string_equal(weft_options_text(options, "provider_path", 0), "/a, b ; c");
    assert_string_equal(weft_options_text(options, "provider_path", 1), "/d#1;2");
    assert_string_equal(weft_options_text(options, "provider_path", 2), "/home/someone/e");
    assert_string_equal(weft_options_text(options, "provider_path", 3), in_scratch("conf/."));
    assert_string_equal(weft_options_text(options, "model", 0), "/it's,a=b:c.onnx");
    weft_options_free(options);
}

static void a_long_path_keeps_its_spaces_and_accents(void **state)
{
    (void)state;
    char path[1024] = "";
    for (char *end = path; end < path + 900;) {
        end = stpcpy(end, "/Mes modèles  (été) à Åre");
    }
    char text[2 * sizeof path + 128];
    (void)snprintf(text, sizeof text,
                   "\xEF\xBB\xBF[Session a]\r\n  Model = %s ; é\r\n"
                   "[runtime]\r\n\tprovider_path = \"%s\"\r\n",
                   path, path);
    weft_options *options = options_from(text);
    assert_string_equal(weft_options_text(options, "model", 0), path);
    assert_string_equal(weft_options_text(options, "provider_path", 0), path);
    weft_options_free(options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_file_agree),
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(utf16_is_refused_by_name),
        cmocka_unit_test(lines_of_any_length_stay_whole),
        cmocka_unit_test(paths_keep_their_punctuation),
        cmocka_unit_test(a_long_path_keeps_its_spaces_and_accents),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
