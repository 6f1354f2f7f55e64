#include "tools/cli/check/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/numbers.h"

#define STEPS_IN_ONE 64

static void *element_at(const weft_value *tensor, size_t index)
{
    return (char *)weft_value_data(tensor) + index * weft_type_size(weft_value_type(tensor));
}

static void set_integer(void *element, weft_type type, int64_t number)
{
    switch (weft_type_size(type)) {
    case 1:
        *(uint8_t *)element = (uint8_t)number & (type == WEFT_INT4 ? 0x0F : 0xFF);
        break;
    case 2:
        *(uint16_t *)element = (uint16_t)number;
        break;
    case 4:
        *(uint32_t *)element = (uint32_t)number;
        break;
    default:
        *(int64_t *)element = number;
    }
}

static void set_number(weft_value *tensor, size_t index, double number)
{
    weft_type type = weft_value_type(tensor);
    void *element = element_at(tensor, index);
    if (type == WEFT_FLOAT64) {
        *(double *)element = number;
    } else if (is_convertible(type)) {
        (void)weft_convert(element, type, &(float){(float)number}, WEFT_FLOAT32, 1,
                           WEFT_ROUND_NEAREST_EVEN);
    } else {
        set_integer(element, type, (int64_t)number);
    }
}

void fill_with_numbers(weft_value *tensor, const double *numbers, size_t count)
{
    for (size_t i = 0; count > 0 && i < weft_value_count(tensor); i++) {
        set_number(tensor, i, numbers[i % count]);
    }
}

static double draw_float(double low, double high, double share)
{
    float number = (float)(round((low + share * (high - low)) * STEPS_IN_ONE) / STEPS_IN_ONE);
    uint16_t narrow = 0;
    (void)weft_convert(&narrow, WEFT_BFLOAT16, &number, WEFT_FLOAT32, 1, WEFT_ROUND_TRUNCATE);
    (void)weft_convert(&number, WEFT_FLOAT32, &narrow, WEFT_BFLOAT16, 1, WEFT_ROUND_TRUNCATE);
    return number;
}

static double draw_integer(weft_type type, double low, double high, double share)
{
    if (type == WEFT_BOOL) {
        return share < 0.5;
    }
    low = weft_type_name(type)[0] == 'u' ? fmax(ceil(low), 0) : ceil(low);
    return low + floor(share * (floor(high) - low + 1));
}

void fill_at_random(weft_value *tensor, double low, double high, unsigned *seed)
{
    static const char *const words[] = {"warp", "", "Weft and warp", "naïve", "the", "a b  c"};
    const size_t word_count = sizeof words / sizeof *words;
    weft_type type = weft_value_type(tensor);
    for (size_t i = 0; i < weft_value_count(tensor); i++) {
        double share = rand_r(seed) / (RAND_MAX + 1.0);
        if (type == WEFT_STRING) {
            const char *word = words[(size_t)(share * word_count)];
            *(weft_string *)element_at(tensor, i) = (weft_string){word, strlen(word)};
        } else if (floats_in(type) > 0) {
            set_number(tensor, i, draw_float(low, high, share));
        } else {
            set_number(tensor, i, draw_integer(type, low, high, share));
        }
    }
}

weft_status reverse_elements(const weft_value *tensor, weft_value **reversed)
{
    TRY(weft_value_clone(tensor, NULL, reversed));
    size_t count = weft_value_count(tensor);
    for (size_t i = 0; i < count; i++) {
        memcpy(element_at(*reversed, i), element_at(tensor, count - 1 - i),
               weft_type_size(weft_value_type(tensor)));
    }
    return WEFT_OK;
}
