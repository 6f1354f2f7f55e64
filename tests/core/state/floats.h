/* Small float32 matrices, written out. */
#ifndef TESTS_STATE_FLOATS_H
#define TESTS_STATE_FLOATS_H

#include "tests/core/runtime/layers.h"

#define FLOATS(...) ((const float[]){__VA_ARGS__})

static inline weft_value *matrix(int64_t rows, int64_t columns, const float *elements)
{
    weft_value *made = NULL;
    expect_ok(weft_value_create(WEFT_FLOAT32, 2, (int64_t[]){rows, columns}, elements, &made));
    return made;
}

/* Releases the value. */
static inline void expect_matrix(weft_value *found, int64_t rows, int64_t columns,
                                 const float *elements)
{
    expect(found != NULL && weft_value_rank(found) == 2);
    assert_int_equal(weft_value_dims(found)[0], rows);
    assert_int_equal(weft_value_dims(found)[1], columns);
    for (int64_t i = 0; i < rows * columns; i++) {
        assert_float_equal(((const float *)weft_value_data(found))[i], elements[i], 0);
    }
    weft_value_release(found);
}

static inline weft_value *state_of(const weft_stream *stream, size_t input)
{
    weft_value *copy = NULL;
    expect_ok(weft_stream_get(stream, input, &copy));
    return copy;
}

#endif
