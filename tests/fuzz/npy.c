/* Reads a .npy file. What it gives must come back the same from a file that we write. */
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tools/cli/npy.h"

static void read_again(const weft_value *value, const char *bytes, size_t size)
{
    weft_type type = weft_value_type(value);
    size_t rank = weft_value_rank(value);
    weft_value *again = NULL;
    REQUIRE(npy_read(bytes, size, type, &again) == WEFT_OK);
    REQUIRE(weft_value_type(again) == type && weft_value_rank(again) == rank);
    REQUIRE(memcmp(weft_value_dims(again), weft_value_dims(value), rank * sizeof(int64_t)) == 0);
    size_t compared = type != WEFT_STRING ? weft_value_count(value) * weft_type_size(type) : 0;
    REQUIRE(compared == 0 || memcmp(weft_value_data(again), weft_value_data(value), compared) == 0);
    weft_value_release(again);
}

static void write_and_read(const weft_value *value)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    REQUIRE(stream != NULL);
    weft_type type = weft_value_type(value);
    bool is_written = fuzz_succeeded(npy_write(value, stream));
    REQUIRE(fclose(stream) == 0);
    REQUIRE(is_written || type == WEFT_STRING); /* bytes need not be UTF-8 */
    if (is_written) {
        read_again(value, bytes, size);
    }
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const weft_type wanted[] = {WEFT_UNDEFINED, WEFT_FLOAT16, WEFT_BFLOAT16};
    for (size_t i = 0; npy_has_magic(bytes, size) && i < sizeof wanted / sizeof wanted[0]; i++) {
        weft_value *value = NULL;
        if (fuzz_succeeded(npy_read(bytes, size, wanted[i], &value))) {
            write_and_read(value);
            weft_value_release(value);
        }
    }
    return 0;
}
