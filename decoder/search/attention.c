/* The attention weights that a search keeps for each token. */
#include "decoder/decoder.h"
#include "decoder/search/batch.h"
#include "decoder/status.h"

static weft_status check_width(const weft_value *attention, size_t rows, size_t *width)
{
    size_t count = weft_value_count(attention);
    if (*width == 0) {
        *width = count / rows;
    }
    if (weft_value_type(attention) != WEFT_FLOAT32 || count == 0 || count != rows * *width) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "the attention is %zu of %s, not %zu rows of %zu float32 weights", count,
                         weft_type_name(weft_value_type(attention)), rows, *width);
    }
    return WEFT_OK;
}

weft_status attention_check(const batch_search *search, input_beam *beam, size_t rows)
{
    if (!beam->task->want_attention) {
        return WEFT_OK;
    }
    for (size_t i = 0; i < search->decoder->member_count; i++) {
        const weft_value *attention = member_output(search->runs[i], ROLE_ATTENTION);
        if (attention != NULL) {
            TRY(failing_in(member_about(search->decoder->members[i])->path,
                           check_width(attention, rows, &beam->history.attention_width)));
        }
    }
    if (beam->history.attention_width == 0) {
        return weft_fail(
            WEFT_ERROR_ARGUMENT,
            "attention was asked for, but the model gives none: step_outputs has no such role");
    }
    return WEFT_OK;
}

void attention_record(const batch_search *search, input_beam *beam, size_t row)
{
    const size_t width = beam->history.attention_width;
    if (width == 0) {
        return;
    }
    float *mean = beam->history.attention + (beam->history.count - 1) * width;
    double total = 0;
    for (size_t i = 0; i < search->decoder->member_count; i++) {
        const weft_value *attention = member_output(search->runs[i], ROLE_ATTENTION);
        if (attention == NULL) {
            continue;
        }
        const float *weights = (const float *)weft_value_data(attention) + row * width;
        const double weight = member_about(search->decoder->members[i])->weight;
        total += weight;
        const float share = (float)(weight / total);
        for (size_t column = 0; column < width; column++) {
            mean[column] += share * (weights[column] - mean[column]);
        }
    }
}
