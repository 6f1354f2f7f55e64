#include "providers/common/ops/single_value.h"

#include <math.h>

static double floating_value(const weft_tensor *tensor)
{
    if (tensor->type == WEFT_FLOAT64) {
        return *(const double *)tensor->data;
    }
    if (tensor->type == WEFT_FLOAT32) {
        return *(const float *)tensor->data;
    }
    float value = 0;
    host->convert(&value, WEFT_FLOAT32, tensor->data, tensor->type, 1, WEFT_ROUND_NEAREST_EVEN);
    return value;
}

static int64_t integer_value(const weft_tensor *tensor)
{
    switch (tensor->type) {
    case WEFT_INT8:
        return *(const int8_t *)tensor->data;
    case WEFT_UINT8:
        return *(const uint8_t *)tensor->data;
    case WEFT_INT16:
        return *(const int16_t *)tensor->data;
    case WEFT_UINT16:
        return *(const uint16_t *)tensor->data;
    case WEFT_UINT32:
        return *(const uint32_t *)tensor->data;
    default:
        return integer_at(tensor, 0);
    }
}

double real_value(const weft_tensor *tensor)
{
    return is_floating(tensor->type) ? floating_value(tensor) : (double)integer_value(tensor);
}

int64_t whole_value(const weft_tensor *tensor)
{
    if (!is_floating(tensor->type)) {
        return integer_value(tensor);
    }
    const double value = floating_value(tensor);
    if (fabs(value) >= 0x1p63) {
        return value > 0 ? INT64_MAX : INT64_MIN;
    }
    return isnan(value) ? 0 : (int64_t)value;
}
