/* Values that have a row for each hypothesis. */
#ifndef DECODER_STEP_ROWS_H
#define DECODER_STEP_ROWS_H

#include <weft/weft.h>

/* Checks that `value` has `rows` entries along `axis`. */
weft_status rows_check(const weft_value *value, size_t axis, size_t rows);

/*
 * A value whose i-th row along `axis` is row picks[i] of `value`. The caller has checked the
 * axis and the picks, and releases the result.
 */
weft_status rows_gather(weft_value *value, size_t axis, const size_t *picks, size_t count,
                        weft_value **gathered);

/* Checks that `value` is int32 or int64, as integer_at() needs. */
weft_status integers_check(const weft_value *value);
int64_t integer_at(const weft_value *value, size_t index);

#endif
