/* What is certain of a value's shape when the model loads. False only means that it is not. */
#ifndef CORE_GRAPH_FUSIONS_FACTS_H
#define CORE_GRAPH_FUSIONS_FACTS_H

#include "core/graph/compile.h"

/* Constants of rank 1 and 2. */
bool is_vector(const value *candidate);
bool is_matrix(const value *candidate);

/* The size of such a constant's last axis. */
int64_t last_size(const value *constant_value);

/* Whether it has the shape [] or [1]. */
bool is_single(const value *candidate);

/* Whether it is that and a float32 or half constant, and if so its element. */
bool single_constant(const value *candidate, float *element);

/* Whether its rank is at least `count`. */
bool has_axes(const value *candidate, int32_t count);

/* Whether its rank is at most `count`. */
bool has_at_most_axes(const value *candidate, int32_t count);

/* Lets has_axes() rely on the declared ranks of the model's inputs, if each run checks them. */
void note_checked_ranks(const compiler *job);

#endif
