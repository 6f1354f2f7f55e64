/*
 * Reads an INI file and each key of its sections. A [session] is opened on a model of ours, since
 * some keys are only parsed then. No path in the file is followed.
 */
#include <string.h>

#include "core/config/keys.h"
#include "tests/fuzz/fuzz.h"

#define MOST_SECTIONS 3

static void read_keys(const weft_options *options)
{
    for (size_t i = 0; i < config_key_count; i++) {
        const char *key = config_keys[i].name;
        for (size_t item = 0; weft_options_text(options, key, item) != NULL; item++) {
            (void)weft_options_number(options, key, item);
        }
    }
}

static void open_session(weft_options *options)
{
    weft_session *session = NULL;
    fuzz_confine(options);
    (void)fuzz_succeeded(weft_session_open("caching.onnx", options, &session));
    weft_session_free(session);
}

static void try_sections(weft_options *options, const char *kind)
{
    const char *name = NULL;
    for (size_t i = 0; i < MOST_SECTIONS && (name = weft_options_section(options, kind, i)); i++) {
        weft_options *copy = NULL;
        REQUIRE(weft_options_select(options, kind, name) == WEFT_OK);
        REQUIRE(weft_options_copy(options, &copy) == WEFT_OK);
        read_keys(copy);
        if (strcmp(kind, "session") == 0) {
            open_session(copy);
        }
        weft_options_free(copy);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    weft_options *options = NULL;
    fuzz_write("input.ini", bytes, size);
    if (fuzz_succeeded(weft_options_open("input.ini", &options))) {
        read_keys(options);
        try_sections(options, "session");
        try_sections(options, "decoder");
        weft_options_free(options);
    }
    return 0;
}
