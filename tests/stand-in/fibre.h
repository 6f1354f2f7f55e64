/* Stacks for the threads of a kernel that wait for each other. They last as long as the process. */
#ifndef STAND_IN_FIBRE_H
#define STAND_IN_FIBRE_H

#include <stddef.h>

typedef struct fibre {
    void *resume[5];    /* for __builtin_longjmp() */
    void (*body)(void); /* until it has started */
    const void *stack;
    size_t stack_size;
    struct fibre *next_idle;
} fibre;

/* The first switch to it calls `body`, which must not return. Aborts if there is no memory. */
fibre *fibre_create(void (*body)(void));

/* Returns when something switches back to `from`. A zeroed fibre stands for the caller's stack. */
void fibre_switch(fibre *from, fibre *to);

#endif
