/* The reference page and the installed file say what the table of keys says. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/config/keys.h"
#include "tests/core/config/ini_file.h"

#define LINE_SIZE 1024

static char *read_source(const char *name)
{
    const char *source = getenv("WEFT_SOURCE_DIR");
    assert_non_null(source);
    char path[4 * LINE_SIZE];
    (void)snprintf(path, sizeof path, "%s/%s", source, name);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char *text = NULL;
    size_t capacity = 0;
    assert_true(getdelim(&text, &capacity, '\0', file) > 0);
    assert_int_equal(fclose(file), 0);
    return text;
}

/* The key's row in the reference page. The caller frees it. */
static char *reference_row(const config_key *key)
{
    static const char *const type_names[] = {
        [KEY_TEXT] = "text",   [KEY_NAME] = "name",       [KEY_PATH] = "path",
        [KEY_CHOICE] = "",     [KEY_BOOLEAN] = "boolean", [KEY_INTEGER] = "integer",
        [KEY_REAL] = "number",
    };
    char *row = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&row, &size);
    assert_non_null(stream);
    (void)fprintf(stream, "| `%s` | %s%s", key->name, type_names[key->type],
                  key->is_list ? " list" : "");
    for (const char *at = key->choices; at != NULL && *at != '\0'; at++) {
        (void)fputs(*at == '|' ? ", " : (char[]){*at, '\0'}, stream);
    }
    if (key->type == KEY_INTEGER || key->type == KEY_REAL) {
        (void)fprintf(stream, ", %.16g to %.16g", key->least, key->most);
    }
    (void)fprintf(stream, " | %s%s%s| %s |\n", key->fallback != NULL ? "`" : "",
                  key->fallback != NULL ? key->fallback : "", key->fallback != NULL ? "` " : "",
                  key->help);
    assert_int_equal(fclose(stream), 0);
    return row;
}

static void the_reference_page_has_each_key_and_no_other(void **state)
{
    (void)state;
    char *page = read_source("docs/configuration.md");
    const char *keys = strstr(page, "\n## Keys\n");
    assert_non_null(keys);
    size_t missing = 0;
    for (size_t i = 0; i < config_key_count; i++) {
        char *row = reference_row(&config_keys[i]);
        if (strstr(keys, row) == NULL) {
            print_error("docs/configuration.md lacks: %s", row);
            missing++;
        }
        free(row);
    }
    size_t rows = 0;
    for (const char *at = keys; (at = strstr(at + 1, "\n| `")) != NULL;) {
        rows++;
    }
    free(page);
    assert_int_equal(missing, 0);
    assert_int_equal(rows, config_key_count);
}

static void an_installed_file_shows_each_key_with_its_default(void **state)
{
    (void)state;
    char *library = read_source("etc/weft.ini");
    char *daemon = read_source("etc/weftd.ini");
    for (const config_key *key = config_keys; key < config_keys + config_key_count; key++) {
        char line[LINE_SIZE];
        (void)snprintf(line, sizeof line, "; %s\n;%s = %s%s", key->help, key->name,
                       key->fallback != NULL ? key->fallback : "",
                       key->fallback != NULL ? "\n" : "");
        if (strstr(library, line) == NULL && strstr(daemon, line) == NULL) {
            fail_msg("etc/weft.ini and etc/weftd.ini lack:\n%s", line);
        }
    }
    free(library);
    free(daemon);
}

static void read_as_it_is_and_uncommented(const char *name)
{
    char *text = read_source(name);
    weft_options *options = options_from(text);
    assert_null(weft_options_section(options, "session", 0));
    weft_options_free(options);

    for (char *at = text; (at = strstr(at, "\n;")) != NULL; at++) {
        at[1] = at[2] == ' ' || at[2] == '\n' ? ';' : ' ';
    }
    options = options_from(text);
    assert_non_null(weft_options_section(options, "session", 0));
    weft_options_free(options);
    free(text);
}

static void the_installed_files_read_as_they_are_and_uncommented(void **state)
{
    (void)state;
    read_as_it_is_and_uncommented("etc/weft.ini");
    read_as_it_is_and_uncommented("etc/weftd.ini");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_page_has_each_key_and_no_other),
        cmocka_unit_test(an_installed_file_shows_each_key_with_its_default),
        cmocka_unit_test(the_installed_files_read_as_they_are_and_uncommented),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
