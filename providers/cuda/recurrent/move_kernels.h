/* Brings a layer's states and parameters into the form that its steps read, and back. */
#ifndef CUDA_RECURRENT_MOVE_KERNELS_H
#define CUDA_RECURRENT_MOVE_KERNELS_H

#include "providers/cuda/stream.h"

enum {
    MOST_MOVES = 5,
    MOVE_AXES = 3
};

typedef struct move_end {
    void *data; /* NULL to read zeros */
    weft_type type;
    int64_t strides[MOVE_AXES];
} move_end;

typedef struct tensor_move {
    size_t sizes[MOVE_AXES];
    move_end to;
    move_end from;
} tensor_move;

/* Copies between a floating type and its wide type, all in one launch. */
typedef struct move_list {
    size_t count;
    tensor_move moves[MOST_MOVES];
} move_list;

weft_status make_moves(cuda_stream *stream, weft_type arithmetic, const move_list *list);

#endif
