/*
 * What the libFuzzer targets share. Each runs in a folder of its own, in which seeds.py has put
 * the files that it needs. A fault is a report of a sanitizer, a hang or a broken promise.
 */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdbool.h>

#include <weft/weft.h>

/* NOLINTBEGIN(readability-identifier-naming): libFuzzer's names */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
WEFT_EXPORT size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
WEFT_EXPORT size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size,
                                             const uint8_t *other, size_t other_size,
                                             uint8_t *result, size_t room, unsigned seed);
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
/* NOLINTEND(readability-identifier-naming) */

#define REQUIRE(promise) ((promise) ? (void)0 : fuzz_broken(__FILE__, __LINE__, #promise))
_Noreturn void fuzz_broken(const char *file, int line, const char *promise);

/* Whether a call succeeded. One that did not must have left a message. */
bool fuzz_succeeded(weft_status status);

/* An exact copy on the heap, so that the sanitizer sees its end. The caller frees it. */
uint8_t *fuzz_copy(const uint8_t *bytes, size_t size);

void fuzz_write(const char *path, const void *bytes, size_t size);

/* Silences the log, and holds options to one thread of cpu-blas and to little memory. */
void fuzz_confine(weft_options *options);

/* An input of several parts has this between them. */
#define FUZZ_DIVIDER "\n====\n"

typedef struct fuzz_part {
    const uint8_t *bytes;
    size_t size;
} fuzz_part;

/* Takes what comes before `divider` off `rest`, or all of it. */
fuzz_part fuzz_take(fuzz_part *rest, const char *divider);

/* The same as a text, which the caller frees. */
char *fuzz_take_text(fuzz_part *rest, const char *divider);

#endif
