/* Work without the GIL, which Ctrl-C, a deadline or another thread may stop. */
#ifndef PYTHON_WATCH_H
#define PYTHON_WATCH_H

#include "native.h"

/* One call into the library. It lives on the caller's stack. */
typedef struct watch {
    struct run_control *control; /* the base of RunOptions; may be NULL */
    struct watch *next;          /* of those with the same control */
    weft_run *run;               /* NULL if it is not a session that works */
    PyThreadState *thread;
    double last_look;   /* for signals */
    weft_status reason; /* why watch_poll() stopped the work */
} watch;

/*
 * Releases the GIL, unless it fails. `control` is None or a RunOptions that the caller keeps alive.
 * Reset `run` before its next use, since a late cancellation stays pending.
 */
bool watch_begin(watch *watching, PyObject *control, weft_run *run);

/* A weft_poll_fn for the watch. It is called without the GIL, and is cheap to call often. */
int watch_poll(void *user);

/* Takes the GIL back, and raises what the work ended with. */
bool watch_end(watch *watching, weft_status status);

#endif
