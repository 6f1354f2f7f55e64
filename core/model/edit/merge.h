/* The parts of weft_model_merge_decoders(). */
#ifndef CORE_MODEL_EDIT_MERGE_H
#define CORE_MODEL_EDIT_MERGE_H

#include "core/model/edit/names.h"

enum {
    NO_CACHE,
    WITH_CACHE,
    HALF_COUNT
};

typedef struct merger {
    weft_model *model; /* the result, whose tree is trees[NO_CACHE] */
    const char *labels[HALF_COUNT];
    Onnx__ModelProto *trees[HALF_COUNT]; /* copies, to be taken apart */
    Onnx__GraphProto *branches[HALF_COUNT];
    Onnx__GraphProto *outer;
    Onnx__NodeProto *choice; /* the If */
    name_map names;          /* open while the outputs are merged, to invent names */
    char *flag;
    bool strict;
} merger;

/* Adds to the result the second model's opsets, functions and metadata. */
weft_status merge_headers(merger *job);

/* Gives the outer graph the branches' inputs, with their defaults, and adds the flag. */
weft_status merge_inputs(merger *job);

/* Leaves the branches no inputs, and the same outputs as the If and the outer graph. */
weft_status merge_outputs(merger *job);

/* Gives a node an attribute with no value yet. NULL if out of memory. */
Onnx__AttributeProto *merge_add_attribute(merger *job, Onnx__NodeProto *node, char *name,
                                          Onnx__AttributeProto__AttributeType type);

#endif
