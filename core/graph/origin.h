/* Where the elements of a placed graph's values come from. */
#ifndef CORE_GRAPH_ORIGIN_H
#define CORE_GRAPH_ORIGIN_H

#include "core/plugin/plugin.h"

#include "core/model/model.h"

/* The value of which it is a view, a copy or a dense form, or else itself. */
const value *viewed_value(const value *item);

/* The provider whose kernels compute all of its elements. NULL if that is not certain. */
const provider *computed_by(const value *item);

#endif
