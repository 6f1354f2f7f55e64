/* Moves elements of any type between layouts. */
#ifndef CUDA_OPS_COPY_H
#define CUDA_OPS_COPY_H

#include "providers/cuda/ops/layout.h"

/* Copies `from` into `to`, which has its shape. Either may have any strides; `count` is not read.
 */
weft_status copy_view(cuda_stream *stream, const weft_tensor *to, const weft_tensor *from);

/* Sets `count` neighbouring elements of `size` bytes to `value`, which is in host memory. */
weft_status launch_fill(cuda_stream *stream, void *to, size_t count, const void *value,
                        size_t size);

enum {
    COPY_PARTS = 4,  /* of one launch */
    WIDEST_MOVE = 16 /* bytes */
};

/* It may move several elements as one. */
typedef struct copy_part {
    operand to;
    operand from;
    size_t count;
    size_t size;
} copy_part;

typedef struct copy_job {
    unsigned int count;
    copy_part parts[COPY_PARTS];
} copy_job;

weft_status launch_copies(cuda_stream *stream, const copy_job *job);

/* Matrices whose rows are contiguous in the target, and whose columns are in the source. */
typedef struct transpose_job {
    copy_part matrices; /* where each begins, and their number; elements have at most 8 bytes */
    size_t rows;
    size_t columns;
    int64_t to_row_step;
    int64_t from_column_step;
} transpose_job;

weft_status launch_transpose(cuda_stream *stream, const transpose_job *job);

typedef struct where_job {
    operand condition;
    operand choices[2]; /* for true and for false */
    void *out;
    size_t size;
} where_job;

weft_status launch_where(cuda_stream *stream, size_t count, const where_job *job);

#endif
