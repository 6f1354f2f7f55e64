#include "core/state/agreement.h"

#include <math.h>
#include <string.h>

#include "core/base/error.h"

/* It allows for inner values in TF32 or a half type, whatever the output's own type. */
#define TOLERATED_SHARE (1.0 / 64)

static bool is_floating(weft_type type)
{
    return type == WEFT_FLOAT32 || type == WEFT_FLOAT64 || type == WEFT_FLOAT16 ||
           type == WEFT_BFLOAT16;
}

static double real_at(const weft_tensor *tensor, size_t index)
{
    const char *element = (const char *)tensor->data + index * tensor_item_size(tensor);
    if (tensor->type == WEFT_FLOAT64) {
        return *(const double *)(const void *)element;
    }
    float real = 0;
    (void)weft_convert(&real, WEFT_FLOAT32, element, tensor->type, 1, WEFT_ROUND_NEAREST_EVEN);
    return real;
}

static bool are_close(const weft_tensor *a, const weft_tensor *b)
{
    double largest = 0;
    double furthest = 0;
    for (size_t i = 0; i < a->count; i++) {
        double first = real_at(a, i);
        double second = real_at(b, i);
        if (isfinite(first) && isfinite(second)) {
            largest = fmax(largest, fabs(first));
            furthest = fmax(furthest, fabs(first - second));
        } else if (first != second && !(isnan(first) && isnan(second))) {
            return false;
        }
    }
    return furthest <= TOLERATED_SHARE * largest;
}

weft_status agree_on_device(const weft_value *alone, const weft_value *part, bool *agree)
{
    weft_value *a = NULL;
    weft_value *b = NULL;
    weft_status status = weft_value_clone(alone, NULL, &a);
    if (status == WEFT_OK) {
        status = weft_value_clone(part, NULL, &b);
    }
    if (status == WEFT_OK) {
        *agree = memcmp(a->tensor.data, b->tensor.data, tensor_bytes(&a->tensor)) == 0 ||
                 (is_floating(a->tensor.type) && are_close(&a->tensor, &b->tensor));
    }
    weft_value_release(a);
    weft_value_release(b);
    return status;
}
