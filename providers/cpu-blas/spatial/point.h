/* A point between the elements of a dense plane: those around it, and their weights. */
#ifndef CPU_BLAS_SPATIAL_POINT_H
#define CPU_BLAS_SPATIAL_POINT_H

#include <math.h>

#include "providers/common/types.h"

enum {
    POINT_AXES = 3,
    AXIS_TAPS = 4,
    POINT_TAPS = AXIS_TAPS * AXIS_TAPS * AXIS_TAPS
};

/* The indices are whole numbers, but may be far outside the plane, or NaN. */
typedef struct axis_taps {
    size_t count;
    double indices[AXIS_TAPS];
    double weights[AXIS_TAPS];
} axis_taps;

typedef struct plane_point {
    size_t count;
    size_t offsets[POINT_TAPS];
    double weights[POINT_TAPS];
} plane_point;

static inline axis_taps linear_taps(double place)
{
    const double low = floor(place);
    return (axis_taps){2, {low, low + 1}, {low + 1 - place, place - low}};
}

/* A point in a plane with no axes yet. */
static inline void point_start(plane_point *point)
{
    point->count = 1;
    point->offsets[0] = 0;
    point->weights[0] = 1;
}

/* Adds an inner axis, without the taps that lie outside it. */
static inline void point_add_axis(plane_point *point, axis_taps taps, int64_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < taps.count; i++) {
        if (taps.indices[i] >= 0 && taps.indices[i] < (double)size) {
            taps.indices[kept] = taps.indices[i];
            taps.weights[kept++] = taps.weights[i];
        }
    }
    for (size_t outer = point->count; outer-- > 0;) {
        const size_t offset = point->offsets[outer] * (size_t)size;
        const double weight = point->weights[outer];
        for (size_t i = 0; i < kept; i++) {
            point->offsets[outer * kept + i] = offset + (size_t)taps.indices[i];
            point->weights[outer * kept + i] = weight * taps.weights[i];
        }
    }
    point->count *= kept;
}

/* In the plane that begins at element `first`. */
static inline double point_value(const plane_point *point, const weft_tensor *image, size_t first)
{
    double sum = 0;
    for (size_t i = 0; i < point->count; i++) {
        sum += point->weights[i] * real_at(image, first + point->offsets[i]);
    }
    return sum;
}

#endif
