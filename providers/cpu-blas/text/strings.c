/* StringConcat and StringSplit. */
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/text/text.h"

/* ---- StringConcat ---- */

static weft_status reshape_string_concat(weft_call *call)
{
    TRY(reshape_broadcast(call));
    size_t size = sizeof(weft_string);
    for (int32_t axis = 0; axis < call->outputs[0]->rank; axis++) {
        TRY(request_scratch(call, (size_t)call->outputs[0]->dims[axis], size));
        size = call->scratch_size;
    }
    return request_scratch(call, 1, size);
}

static weft_status run_string_concat(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    weft_tensor seconds = *out;
    seconds.data = call->scratch;
    copy_tensor(call, out, call->inputs[0]);
    copy_tensor(call, &seconds, call->inputs[1]);
    for (size_t i = 0; i < out->count; i++) {
        const weft_string first = string_at(out, i);
        const weft_string second = string_at(&seconds, i);
        char *joined = host->run_memory(call, first.length + second.length, 1);
        if (joined == NULL) {
            return WEFT_ERROR_MEMORY;
        }
        memcpy(mempcpy(joined, first.bytes, first.length), second.bytes, second.length);
        ((weft_string *)out->data)[i] = (weft_string){joined, first.length + second.length};
    }
    return WEFT_OK;
}

/* ---- StringSplit ---- */

typedef struct splitter {
    weft_string delimiter; /* empty for runs of white space */
    size_t most_splits;
} splitter;

static weft_status prepare_string_split(weft_setup *setup)
{
    const int64_t most = host->attribute_int(setup->node, "maxsplit", -1);
    splitter state = {string_of(host->attribute_string(setup->node, "delimiter", "")),
                      most < 0 ? SIZE_MAX : (size_t)most};
    TRY(keep_string(setup->node, &state.delimiter));
    return keep_state(setup, &state, sizeof state);
}

static weft_status reshape_string_split(weft_call *call)
{
    if (call->outputs[1] != NULL) {
        copy_shape(call->outputs[1], call->inputs[0]);
    }
    return check_result_rank((size_t)call->inputs[0]->rank + 1);
}

/* The first byte from `at` on that is white space, or that is not. */
static const char *find_space(const char *at, const char *end, bool is_space)
{
    while (at < end && (*at == ' ' || (*at >= '\t' && *at <= '\r')) != is_space) {
        at++;
    }
    return at;
}

/* Counts the pieces, and writes them unless `pieces` is NULL. An empty string has none. */
static size_t split(const splitter *by, weft_string text, weft_string *pieces)
{
    const weft_string delimiter = by->delimiter;
    const char *end = text.bytes + text.length;
    const char *at = text.length > 0 ? text.bytes : NULL;
    size_t count = 0;
    for (; at != NULL; count++) {
        const char *stop = NULL;
        if (delimiter.length > 0) {
            stop = memmem(at, (size_t)(end - at), delimiter.bytes, delimiter.length);
        } else if ((at = find_space(at, end, false)) < end) {
            stop = find_space(at, end, true);
        } else {
            break;
        }
        stop = count < by->most_splits ? stop : NULL;
        if (pieces != NULL) {
            pieces[count] = (weft_string){at, (size_t)((stop != NULL ? stop : end) - at)};
        }
        at = stop != NULL ? stop + delimiter.length : NULL;
    }
    return count;
}

static weft_status run_string_split(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    weft_tensor *out = call->outputs[0];
    size_t widest = 0;
    for (size_t i = 0; i < in->count; i++) {
        const size_t count = split(call->state, string_at(in, i), NULL);
        widest = count > widest ? count : widest;
        if (call->outputs[1] != NULL) {
            ((int64_t *)call->outputs[1]->data)[i] = (int64_t)count;
        }
    }
    if (out == NULL) {
        return WEFT_OK;
    }
    copy_shape(out, in);
    out->dims[out->rank++] = (int64_t)widest;
    TRY(host->allocate_output(call, 0));
    for (size_t i = 0; i < in->count; i++) {
        weft_string *pieces = (weft_string *)out->data + i * widest;
        for (size_t used = split(call->state, string_at(in, i), pieces); used < widest; used++) {
            pieces[used] = string_of("");
        }
    }
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {.op = "StringConcat",
     ARITY(2, 2, 1),
     SIGNATURE("s>s"),
     .strided_inputs = WEFT_ALL_INPUTS,
     .reshape = reshape_string_concat,
     .run = run_string_concat},
    {.op = "StringSplit",
     ARITY(1, 1, 2),
     SIGNATURE("s>sl"),
     .prepare = prepare_string_split,
     .reshape = reshape_string_split,
     .run = run_string_split},
};

weft_status register_strings(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
