#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

/* In place of the C library's: with the same keys for the hash tables, a seed repeats a run. */
ssize_t getrandom(void *buffer, size_t length, unsigned flags)
{
    (void)flags;
    unsigned state = 1;
    for (size_t i = 0; i < length; i++) {
        ((uint8_t *)buffer)[i] = (uint8_t)rand_r(&state);
    }
    return (ssize_t)length;
}

void fuzz_broken(const char *file, int line, const char *promise)
{
    (void)fprintf(stderr, "%s:%d: not so: %s\nlast error: %s\n", file, line, promise,
                  weft_last_error());
    abort();
}

bool fuzz_succeeded(weft_status status)
{
    REQUIRE(status == WEFT_OK || weft_last_error()[0] != '\0');
    (void)weft_fail(WEFT_OK, "%s", "");
    return status == WEFT_OK;
}

uint8_t *fuzz_copy(const uint8_t *bytes, size_t size)
{
    uint8_t *copy = malloc(size > 0 ? size : 1);
    REQUIRE(copy != NULL);
    return memcpy(copy, bytes, size);
}

void fuzz_write(const char *path, const void *bytes, size_t size)
{
    /* A file system may flush a file that is truncated and written again. */
    (void)remove(path);
    FILE *file = fopen(path, "wbe");
    REQUIRE(file != NULL);
    REQUIRE(fwrite(bytes, 1, size, file) == size);
    REQUIRE(fclose(file) == 0);
}

static void ignore(void *user, weft_log_level level, const char *message)
{
    (void)user;
    (void)level;
    (void)message;
}

void fuzz_confine(weft_options *options)
{
    weft_set_log(WEFT_LOG_WARNING, ignore, NULL);
    REQUIRE(weft_options_set(options, "provider_path", "providers") == WEFT_OK);
    REQUIRE(weft_options_set(options, "providers", "cpu-blas") == WEFT_OK);
    REQUIRE(weft_options_set(options, "threads", "1") == WEFT_OK);
    REQUIRE(weft_options_set(options, "max_run_bytes", "67108864") == WEFT_OK);
}

fuzz_part fuzz_take(fuzz_part *rest, const char *divider)
{
    const uint8_t *found = memmem(rest->bytes, rest->size, divider, strlen(divider));
    fuzz_part taken = {rest->bytes, found != NULL ? (size_t)(found - rest->bytes) : rest->size};
    size_t used = taken.size + (found != NULL ? strlen(divider) : 0);
    *rest = (fuzz_part){rest->bytes + used, rest->size - used};
    return taken;
}

char *fuzz_take_text(fuzz_part *rest, const char *divider)
{
    fuzz_part taken = fuzz_take(rest, divider);
    char *text = strndup((const char *)taken.bytes, taken.size);
    REQUIRE(text != NULL);
    return text;
}
