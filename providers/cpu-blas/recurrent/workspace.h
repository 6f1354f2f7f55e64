/* The working memory of one run of a recurrent operator, and what goes in and out of it. */
#ifndef CPU_BLAS_RECURRENT_WORKSPACE_H
#define CPU_BLAS_RECURRENT_WORKSPACE_H

#include "providers/cpu-blas/recurrent/recurrent.h"

typedef struct direction_memory {
    bool reverses;
    matrix weights[WEIGHT_COUNT][MOST_STAGES]; /* W and R, packed */
    matrix
        biases[WEIGHT_COUNT]; /* of each; these and the peepholes have no data if they are absent */
    matrix peepholes;
    matrix hidden[2]; /* the state between frames t - 1 and t is in hidden[t % 2] */
    matrix memory;
    matrix staged;     /* what a first stage leaves for the second to multiply */
    matrix input_sums; /* for each running row of each frame of a chunk */
    matrix state_sums; /* for each row */
} direction_memory;

/*
 * The sequences are ranked by length and dealt in turn to the shares, each of which has its own
 * rows of every matrix. The rows of a share that have a frame t are therefore its first few.
 */
typedef struct workspace {
    const weft_call *call;
    const recurrent_layer *layer;
    multiplier by_weights[WEIGHT_COUNT];
    size_t frames;
    size_t batch;
    size_t features;
    size_t hidden_size;
    size_t units; /* the hidden size with its padding */
    size_t threads;
    size_t shares;
    size_t share_rows; /* the most that one has */
    size_t chunk_rows; /* how many rows of X a share multiplies by W at once */
    size_t longest;
    size_t *sequence;               /* for each rank, its place in the batch */
    size_t *running;                /* for each frame, how many sequences have it */
    void *packing[PARAMETER_COUNT]; /* for those that are not constant */
    direction_memory directions[2];
    matrix inputs;        /* `chunk_rows` for each thread */
    char *products;       /* the multipliers' scratch, for each thread */
    size_t product_bytes; /* of one thread */
} workspace;

/* Sets `threads` and `shares` from the sizes. */
void divide_work(workspace *work);

/* Lays the workspace out in the call's scratch, and fills it from the inputs. */
weft_status open_workspace(workspace *work, const weft_call *call);

/* Writes the final states, and the zeros in Y past each sequence's end. */
void close_workspace(const workspace *work);

/* One frame of X, and of one direction of Y, with a row for each place in the batch. */
matrix input_frame(const workspace *work, size_t frame);
matrix output_frame(const workspace *work, size_t frame, size_t direction);

#endif
