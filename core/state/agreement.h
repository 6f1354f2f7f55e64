/* Whether a stream's part of a batch is what it would have got alone. */
#ifndef CORE_STATE_AGREEMENT_H
#define CORE_STATE_AGREEMENT_H

#include "core/runtime/value.h"

/*
 * For dense tensors of one type and shape, in any memory. A device's products round differently
 * for each size of batch, so floats may differ by a small share of the largest. Mixed rows do not.
 */
weft_status agree_on_device(const weft_value *alone, const weft_value *part, bool *agree);

#endif
