/* Gives a target the files that its arguments name. Where libFuzzer is linked, its main() wins. */
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        char *bytes = NULL;
        size_t size = 0;
        REQUIRE(weft_file_read(arguments[i], &bytes, &size) == WEFT_OK);
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
        free(bytes);
    }
    return 0;
}
