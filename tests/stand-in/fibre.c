/* swapcontext() makes a system call, so ucontext only starts a fibre. Switches are plain jumps. */
#include "tests/stand-in/fibre.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#define START_SWITCH __sanitizer_start_switch_fiber
#define FINISH_SWITCH __sanitizer_finish_switch_fiber
#else
#define START_SWITCH(saved, stack, size) ((void)(saved))
#define FINISH_SWITCH(saved, stack, size) ((void)(saved))
#endif

#define STACK_BYTES ((size_t)256 << 10)
#define GUARD_BYTES ((size_t)64 << 10)

/* ASan must not take a switch for a longjmp() that abandons frames. */
#define UNCHECKED __attribute__((noinline, no_sanitize_address))

/* Of the switch in progress. */
static fibre *leaving;
static fibre *entering;

fibre *fibre_create(void (*body)(void))
{
    char *memory = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    fibre *fresh = calloc(1, sizeof *fresh);
    if (memory == MAP_FAILED || fresh == NULL || mprotect(memory, GUARD_BYTES, PROT_NONE) != 0) {
        abort();
    }
    /* Tops at different offsets keep the fibres out of each other's cache lines. */
    static size_t created;
    fresh->body = body;
    fresh->stack = memory + GUARD_BYTES;
    fresh->stack_size = STACK_BYTES - created++ % 64 * 320;
    return fresh;
}

UNCHECKED static void begin(void)
{
    FINISH_SWITCH(NULL, &leaving->stack, &leaving->stack_size);
    void (*body)(void) = entering->body;
    entering->body = NULL;
    body();
}

UNCHECKED static void enter(void)
{
    if (entering->body == NULL) {
        __builtin_longjmp(entering->resume, 1);
    }
    static ucontext_t start;
    getcontext(&start);
    start.uc_stack = (stack_t){.ss_sp = (void *)entering->stack, .ss_size = entering->stack_size};
    makecontext(&start, begin, 0);
    setcontext(&start);
}

UNCHECKED void fibre_switch(fibre *from, fibre *to)
{
    void *saved = NULL;
    leaving = from;
    entering = to;
    START_SWITCH(&saved, to->stack, to->stack_size);
    if (__builtin_setjmp(from->resume) == 0) {
        enter();
    }
    FINISH_SWITCH(saved, &leaving->stack, &leaving->stack_size);
}
