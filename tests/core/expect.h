/* cmocka, and assertions on a weft_status that show the message when they fail. */
#ifndef TESTS_CORE_EXPECT_H
#define TESTS_CORE_EXPECT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include <weft/weft.h>

/* cmocka's assertions leave by longjmp, but do not say so to the static analyser. */
#define expect(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg("%s; the last error is: %s", #condition, weft_last_error());                  \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define expect_ok(call) expect((call) == WEFT_OK)

#define expect_error(call, status, text)                                                           \
    expect((call) == (status) && strstr(weft_last_error(), text) != NULL)

/* Changes to the folder that `make check` names in an environment variable. */
static inline void enter_folder(const char *variable)
{
    const char *folder = getenv(variable);
    expect(folder != NULL && chdir(folder) == 0);
}

#endif
