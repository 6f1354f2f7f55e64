/* Loads and plans a model. Folding runs the kernels of whatever nodes have constant inputs. */
#include "tests/fuzz/fuzz.h"

/* The file's size picks one of these, so most changes to a model also try another. */
static const char *const settings[][2] = {
    {"optimize", "true"}, {"optimize", "true"}, {"optimize", "true"}, {"optimize", "false"},
    {"fuse", "false"},    {"weights", "int8"},  {"weights", "bf16"},
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *const *setting = settings[size % (sizeof settings / sizeof settings[0])];
    weft_options *options = NULL;
    REQUIRE(weft_options_open(NULL, &options) == WEFT_OK);
    fuzz_confine(options);
    REQUIRE(weft_options_set(options, setting[0], setting[1]) == WEFT_OK);

    weft_session *session = NULL;
    bool is_open = fuzz_succeeded(weft_session_open_bytes(bytes, size, options, &session));
    REQUIRE(is_open == (session != NULL));
    weft_session_free(session);
    weft_options_free(options);
    return 0;
}
