#include "decoder/speech/given_features.h"

#include <inttypes.h>
#include <math.h>

weft_status features_check(const weft_value *features)
{
    const size_t rank = weft_value_rank(features);
    const int64_t *dims = weft_value_dims(features);
    if (weft_value_type(features) != WEFT_FLOAT32 || rank < 2 || rank > 3) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "the features are %s of rank %zu, but must be float32 [frames, width]",
                         weft_type_name(weft_value_type(features)), rank);
    }
    if (weft_value_memory(features) != NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the features must be in the host's memory");
    }
    if (weft_value_count(features) == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the features are empty");
    }
    if (rank == 3 && dims[0] != 1 && dims[1] != 1) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "the features are a batch of %" PRId64 ", but a request takes one input",
                         dims[0]);
    }
    const float *data = weft_value_data(features);
    const size_t width = (size_t)dims[rank - 1];
    for (size_t i = 0, count = weft_value_count(features); i < count; i++) {
        if (!isfinite(data[i])) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "the features hold %s in row %zu, column %zu",
                             isnan(data[i]) ? "NaN" : "infinity", i / width, i % width);
        }
    }
    return WEFT_OK;
}

weft_status features_view(const weft_value *features, size_t rank, size_t batch_axis,
                          weft_value **view)
{
    const int64_t width = weft_value_dims(features)[weft_value_rank(features) - 1];
    int64_t dims[] = {1, 1, 1};
    dims[rank == 3 && batch_axis == 0 ? 1 : 0] = (int64_t)weft_value_count(features) / width;
    dims[rank - 1] = width;
    return weft_value_wrap(NULL, WEFT_FLOAT32, rank, dims, weft_value_data(features), NULL, NULL,
                           view);
}
