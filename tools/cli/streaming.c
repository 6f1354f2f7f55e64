#include "tools/cli/streaming.h"

#include <stdlib.h>

#include "tools/cli/time_axes.h"
#include "tools/cli/value_file.h"

/* ---- States ---- */

static weft_status load_state(weft_stream *stream, const char *path)
{
    char *bytes = NULL;
    size_t size = 0;
    weft_status status = read_whole_file(path, &bytes, &size);
    if (status == WEFT_OK) {
        status = with_context(weft_stream_restore(stream, bytes, size), path);
    }
    free(bytes);
    return status;
}

weft_status write_saved_state(const void *content, FILE *file)
{
    void *bytes = NULL;
    size_t size = 0;
    TRY(weft_stream_save(content, &bytes, &size));
    (void)fwrite(bytes, 1, size, file);
    free(bytes);
    return WEFT_OK;
}

/* Takes the states' inputs out of the job. */
static weft_status start_states(job *work)
{
    const weft_state *state = NULL;
    for (size_t i = 0; (state = weft_session_state(work->session, i)) != NULL; i++) {
        weft_value **given = &work->inputs[state->input];
        if (*given != NULL) {
            TRY(weft_stream_set(work->stream, state->input, *given));
            weft_value_release(*given);
            *given = NULL;
        }
    }
    return WEFT_OK;
}

static weft_status collect_states(job *work)
{
    const weft_state *state = NULL;
    for (size_t i = 0; (state = weft_session_state(work->session, i)) != NULL; i++) {
        if (state->output >= 0 && work->outputs[state->output] == NULL) {
            TRY(weft_stream_get(work->stream, state->input, &work->outputs[state->output]));
        }
    }
    return WEFT_OK;
}

/* ---- Chunks ---- */

typedef struct chunking {
    timeline plan;
    weft_value **inputs; /* of one chunk */
    weft_value **pieces; /* of every chunk and then the trial, one output's after another's */
} chunking;

static weft_value **pieces_of(const chunking *chunks, size_t output)
{
    return chunks->pieces + output * (chunks->plan.chunk_count + 1);
}

static weft_status cut_inputs(const job *work, const chunking *chunks, int64_t first, int64_t count)
{
    for (size_t i = 0; i < work->signature->input_count; i++) {
        if (chunks->plan.seams[i].axis == NO_AXIS) {
            chunks->inputs[i] = weft_value_retain(work->inputs[i]);
        } else {
            TRY(cut_piece(work->inputs[i], chunks->plan.seams[i], first, count,
                          &chunks->inputs[i]));
        }
    }
    return WEFT_OK;
}

/* Feeds `count` steps from `first` on, and keeps each output as its index-th piece. */
static weft_status feed_steps(job *work, weft_stream *stream, const chunking *chunks, int64_t first,
                              int64_t count, size_t index)
{
    weft_status status = cut_inputs(work, chunks, first, count);
    if (status == WEFT_OK) {
        status = weft_run_feed(work->run, &stream, 1, chunks->inputs, work->outputs);
    }
    release_values(chunks->inputs, work->signature->input_count);
    for (size_t i = 0; status == WEFT_OK && i < work->signature->output_count; i++) {
        pieces_of(chunks, i)[index] = work->outputs[i];
        work->outputs[i] = NULL;
    }
    return status;
}

/*
 * Equal chunks do not show which axes are time, and exporters often declare that badly. A copy of
 * the stream therefore gets one of another length, which the model is free to refuse.
 */
static weft_status feed_trial(job *work, const chunking *chunks)
{
    const timeline *plan = &chunks->plan;
    if (plan->trial == 0 || plan->seams[plan->leader].is_implied) {
        return WEFT_OK;
    }
    weft_stream *copy = NULL;
    TRY(weft_stream_copy(work->stream, &copy));
    (void)feed_steps(work, copy, chunks, 0, plan->trial, plan->chunk_count);
    weft_stream_free(copy);
    return WEFT_OK;
}

static weft_status feed_chunk(job *work, const chunking *chunks, size_t index)
{
    const timeline *plan = &chunks->plan;
    weft_status status = feed_steps(work, work->stream, chunks, (int64_t)index * plan->chunk,
                                    timeline_chunk(plan, index), index);
    if (status != WEFT_OK) {
        return weft_fail(status, "chunk %zu of %zu: %s", index + 1, plan->chunk_count,
                         weft_last_error());
    }
    return WEFT_OK;
}

static weft_status join_output(cli_arguments *arguments, job *work, const chunking *chunks,
                               size_t output)
{
    const size_t count = chunks->plan.chunk_count;
    weft_value *const *pieces = pieces_of(chunks, output);
    bool is_present = false;
    for (size_t i = 0; i < count; i++) {
        is_present = is_present || pieces[i] != NULL;
    }
    if (!is_present) {
        return WEFT_OK;
    }
    seam along = {0};
    weft_status status = check_pieces(pieces, count);
    if (status == WEFT_OK) {
        TRY(find_output_seam(arguments, work, &chunks->plan, output, pieces, &along));
        status = join_pieces(pieces, count, along, &work->outputs[output]);
    }
    if (status != WEFT_OK) {
        return weft_fail(status, "cannot join output \"%s\": %s",
                         work->signature->outputs[output]->name, weft_last_error());
    }
    return WEFT_OK;
}

static weft_status feed_chunks(cli_arguments *arguments, job *work, chunking *chunks)
{
    const weft_signature *signature = work->signature;
    TRY(timeline_plan(arguments, work, &chunks->plan));
    chunks->inputs = calloc(signature->input_count + 1, sizeof(weft_value *));
    chunks->pieces =
        calloc(chunks->plan.chunk_count + 1, (signature->output_count + 1) * sizeof(weft_value *));
    if (chunks->inputs == NULL || chunks->pieces == NULL) {
        return out_of_memory();
    }
    TRY(feed_trial(work, chunks));
    for (size_t i = 0; i < chunks->plan.chunk_count; i++) {
        TRY(feed_chunk(work, chunks, i));
    }
    for (size_t i = 0; i < signature->output_count; i++) {
        TRY(join_output(arguments, work, chunks, i));
    }
    return WEFT_OK;
}

static weft_status feed(cli_arguments *arguments, job *work, int64_t chunk)
{
    if (chunk == 0) {
        return weft_run_feed(work->run, &work->stream, 1, work->inputs, work->outputs);
    }
    chunking chunks = {.plan.chunk = chunk};
    weft_status status = feed_chunks(arguments, work, &chunks);
    release_values(chunks.pieces, (chunks.plan.chunk_count + 1) * work->signature->output_count);
    free((void *)chunks.pieces);
    free((void *)chunks.inputs);
    free(chunks.plan.seams);
    return status;
}

weft_status job_stream(cli_arguments *arguments, job *work, int64_t chunk)
{
    if (weft_session_state(work->session, 0) == NULL) {
        (void)fputs("weft: warning: nothing is carried from one step to the next, since the "
                    "\"state\" key is not set; \"weft inspect\" suggests a value\n",
                    stderr);
    }
    TRY(weft_stream_open(work->session, &work->stream));
    const char *saved = cli_value(arguments, "load-state");
    if (saved != NULL) {
        TRY(load_state(work->stream, saved));
    }
    TRY(start_states(work));
    TRY(feed(arguments, work, chunk));
    return collect_states(work);
}
