/* What the passes know of quantised graphs. */
#ifndef CORE_GRAPH_FUSIONS_QUANTIZED_H
#define CORE_GRAPH_FUSIONS_QUANTIZED_H

#include "core/model/model.h"

/* Whether a DequantizeLinear makes it from a constant matrix of integers of 8 bits or fewer. */
bool is_coded_matrix(const value *candidate);

/* Whether a QuantizeLinear or DequantizeLinear has one scale and zero point for all elements. */
bool is_per_tensor(const weft_node *node);

/* Whether it multiplies each row of input 0, on its own, by a matrix of integer weights. */
bool is_quantized_product(const weft_node *node);

#endif
