/* NonMaxSuppression: for each class, the best boxes that overlap no better one too much. */
#include <math.h>
#include <stdlib.h>

#include "providers/cpu-blas/spatial/spatial.h"

enum {
    IN_BOXES,
    IN_SCORES,
    IN_MOST,
    IN_OVERLAP,
    IN_THRESHOLD
};

typedef struct scored_box {
    float score;
    float low[2];
    float high[2];
    size_t index;
} scored_box;

static weft_status prepare_suppression(weft_setup *setup)
{
    return keep_attribute(setup, "center_point_box", 0);
}

static double limit_or(const weft_tensor *limit, double fallback)
{
    return limit != NULL && limit->count > 0 ? real_at(limit, 0) : fallback;
}

static size_t most_kept(const weft_call *call)
{
    const weft_tensor *most = call->inputs[IN_MOST];
    const int64_t asked = most != NULL && most->count > 0 ? integer_at(most, 0) : 0;
    return asked > 0 ? at_most((size_t)asked, (size_t)call->inputs[IN_BOXES]->dims[1]) : 0;
}

static weft_status reshape_suppression(weft_call *call)
{
    const weft_tensor *boxes = call->inputs[IN_BOXES];
    const weft_tensor *scores = call->inputs[IN_SCORES];
    if (boxes->rank != 3 || scores->rank != 3 || boxes->dims[2] != 4 ||
        boxes->dims[0] != scores->dims[0] || boxes->dims[1] != scores->dims[2]) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the boxes are %s and the scores %s, but they must be [batch,boxes,4] "
                          "and [batch,classes,boxes]",
                          shown(boxes).text, shown(scores).text);
    }
    call->outputs[0]->rank = WEFT_UNKNOWN_RANK;
    TRY(add_scratch(call, count_between(scores, 0, 2) * most_kept(call), sizeof(size_t)));
    return add_scratch(call, scores->count > 0 ? (size_t)boxes->dims[1] : 0, sizeof(scored_box));
}

static scored_box read_box(const weft_call *call, size_t batch, size_t index, float score)
{
    const weft_tensor *boxes = call->inputs[IN_BOXES];
    scored_box box = {score, .index = index};
    for (size_t axis = 0; axis < 2; axis++) {
        const size_t at = (batch * (size_t)boxes->dims[1] + index) * 4 + axis;
        const float first = (float)real_at(boxes, at);
        const float second = (float)real_at(boxes, at + 2);
        const bool is_centred = kept_attribute(call) != 0;
        box.low[axis] = is_centred ? first - second / 2 : fminf(first, second);
        box.high[axis] = is_centred ? first + second / 2 : fmaxf(first, second);
    }
    return box;
}

static int best_first(const void *left, const void *right)
{
    const scored_box *a = left;
    const scored_box *b = right;
    if (a->score != b->score) {
        return a->score > b->score ? -1 : 1;
    }
    return a->index < b->index ? -1 : 1;
}

static float area(const scored_box *box)
{
    return (box->high[0] - box->low[0]) * (box->high[1] - box->low[1]);
}

static bool overlap_exceeds(const scored_box *a, const scored_box *b, float limit)
{
    float shared = 1;
    for (size_t axis = 0; axis < 2; axis++) {
        const float low = a->low[axis] > b->low[axis] ? a->low[axis] : b->low[axis];
        const float high = a->high[axis] < b->high[axis] ? a->high[axis] : b->high[axis];
        shared *= high > low ? high - low : 0;
    }
    return shared > 0 && shared / (area(a) + area(b) - shared) > limit;
}

/* Moves those that are kept to the front, and counts them. `list` is a class of one image. */
static size_t choose_boxes(const weft_call *call, size_t list, scored_box *boxes)
{
    const weft_tensor *scores = call->inputs[IN_SCORES];
    const double threshold = limit_or(call->inputs[IN_THRESHOLD], -INFINITY);
    const float overlap = (float)limit_or(call->inputs[IN_OVERLAP], 0);
    size_t count = 0;
    for (size_t i = 0; i < (size_t)scores->dims[2]; i++) {
        const double score = real_at(scores, list * (size_t)scores->dims[2] + i);
        if (score > threshold) {
            boxes[count++] = read_box(call, list / (size_t)scores->dims[1], i, (float)score);
        }
    }
    qsort(boxes, count, sizeof *boxes, best_first);
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < most_kept(call); i++) {
        size_t rival = 0;
        while (rival < kept && !overlap_exceeds(&boxes[rival], &boxes[i], overlap)) {
            rival++;
        }
        if (rival == kept) {
            boxes[kept++] = boxes[i];
        }
    }
    return kept;
}

static weft_status run_suppression(weft_call *call)
{
    const weft_tensor *scores = call->inputs[IN_SCORES];
    const size_t lists = most_kept(call) > 0 ? count_between(scores, 0, 2) : 0;
    size_t *chosen = call->scratch; /* as places among the scores */
    size_t count = 0;
    for (size_t list = 0; list < lists; list++) {
        scored_box *boxes = (scored_box *)(chosen + lists * most_kept(call));
        const size_t kept = choose_boxes(call, list, boxes);
        for (size_t i = 0; i < kept; i++) {
            chosen[count++] = list * (size_t)scores->dims[2] + boxes[i].index;
        }
    }
    weft_tensor *out = call->outputs[0];
    copy_shape(out, &(weft_tensor){.rank = 2, .dims = {(int64_t)count, 3}});
    TRY(host->allocate_output(call, 0));
    for (size_t i = 0; i < out->count; i++) {
        ((int64_t *)out->data)[i] =
            (int64_t)chosen[i / 3] / scores->strides[i % 3] % scores->dims[i % 3];
    }
    return WEFT_OK;
}

weft_status register_suppression(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "NonMaxSuppression",
        ARITY(2, 5, 1),
        WIDE_SIGNATURE("FFiF>l"),
        .shape_inputs = WEFT_INPUT(IN_MOST),
        .prepare = prepare_suppression,
        .reshape = reshape_suppression,
        .run = run_suppression,
    };
    return add_kernels(registry, &kernel, 1);
}
