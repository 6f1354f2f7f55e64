/* Runs the threads of one block. */
#ifndef STAND_IN_BLOCK_H
#define STAND_IN_BLOCK_H

#include <grid.h>

#define MOST_THREADS 1024

/* The caller has set all of `stand_in_running` but the thread and the lane. */
void run_block(const stand_in_grid *grid, const void *arguments, bool backwards);

#endif
