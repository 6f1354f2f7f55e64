/* Resize: the shape of its result, and where in the input each of its positions lies. */
#ifndef PROVIDERS_COMMON_RESIZE_H
#define PROVIDERS_COMMON_RESIZE_H

#include "providers/common/shape.h"

/* Each lists its attribute's choices, the default first. */
typedef enum resize_mode {
    RESIZE_NEAREST,
    RESIZE_LINEAR,
    RESIZE_CUBIC
} resize_mode;

typedef enum resize_mapping {
    HALF_PIXEL,
    HALF_PIXEL_SYMMETRIC,
    PYTORCH_HALF_PIXEL,
    ALIGN_CORNERS,
    ASYMMETRIC,
    TF_HALF_PIXEL,
    CROP_AND_RESIZE
} resize_mapping;

typedef enum resize_rounding {
    PREFER_FLOOR,
    PREFER_CEIL,
    ALWAYS_FLOOR,
    ALWAYS_CEIL,
    AS_IN_OPSET_10 /* down where the axis grows, and up where it shrinks */
} resize_rounding;

typedef enum resize_aspect {
    STRETCH,
    NOT_LARGER,
    NOT_SMALLER
} resize_aspect;

typedef struct resize_attributes {
    resize_mode mode;
    resize_mapping mapping;
    resize_rounding rounding;
    resize_aspect aspect;
    bool antialiases;
    bool excludes_outside;
    float cubic_a;
    float extrapolation;
    size_t axis_count; /* 0 for all */
    int64_t axes[WEFT_MAX_RANK];
} resize_attributes;

typedef struct resize_axis {
    int64_t input_size;
    int64_t output_size;
    double scale;
    double start; /* of the crop, from 0 to 1 */
    double end;
} resize_axis;

/* Its state is the attributes. */
weft_status prepare_resize(weft_setup *setup);

/* Fills one for each axis of input 0. */
weft_status place_resize(const weft_call *call, resize_axis *axes);

/* The place in the input of a position in the output. */
double resize_source(const resize_attributes *attributes, const resize_axis *axis,
                     int64_t position);

/* How many elements an axis's positions are each made of. */
size_t resize_taps(const resize_attributes *attributes, const resize_axis *axis);

/* Which those are for one position, and their weights. */
void find_resize_taps(const resize_attributes *attributes, const resize_axis *axis,
                      int64_t position, ptrdiff_t *indices, double *weights);

/* Keys's cubic, which is 0 from a distance of 2 on. */
double cubic_weight(double distance, double a);

#endif
