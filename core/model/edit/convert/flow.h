/*
 * How floating-point values flow through a model, and which type each is to have.
 *
 * Ports that ONNX requires to have one type form a group. Every value comes out of one group and
 * is read by others. Each group gets a type, and a value is cast for the readers that got another.
 */
#ifndef CORE_MODEL_EDIT_CONVERT_FLOW_H
#define CORE_MODEL_EDIT_CONVERT_FLOW_H

#include "core/base/half.h"
#include "core/model/edit/convert/rules.h"
#include "core/model/edit/names.h"

/* Each overrides those before it. */
typedef enum demand {
    TAKES_TARGET,
    LACKS_TARGET, /* float32, though constants may be stored in the target type */
    NEEDS_FLOAT32,
    NEEDS_ORIGINAL
} demand;

typedef enum group_kind {
    GROUP_PLAIN,
    GROUP_PASSING,  /* hands values on as they are, so also sequences and optionals */
    GROUP_ANY_TYPE, /* reads whichever type it is given */
    GROUP_CAST,     /* can give any type at no cost */
    GROUP_CONSTANT,
    GROUP_INPUT, /* these two are the model's */
    GROUP_OUTPUT
} group_kind;

typedef struct port_group {
    group_kind kind;
    weft_type was; /* undefined while it is not known */
    origin origin;
    demand demand;
    exactness exactness; /* rises to ALWAYS_EXACT if what is computed from it has to be exact */
    bool passes_containers;
    struct port_group *feeds; /* another group of the node, computed from this one; or NULL */
    Onnx__NodeProto *typed;   /* the node whose `attribute` states the group's type, or NULL */
    const char *attribute;
    struct port_group *next;
} port_group;

/* The note on a symbol. */
typedef struct flow_value {
    port_group *maker;
    bool is_container;         /* it cannot be cast, so its readers have the maker's type */
    Onnx__TensorProto *tensor; /* a constant's elements, or an input's default; or NULL */
    bool is_sparse;
    demand least_read; /* the extremes among its readers */
    demand most_read;
    bool has_reader;
    bool has_inexact_reader;
    Onnx__NodeProto *copies[3]; /* the nodes that give it in float32, float16 and bfloat16 */
} flow_value;

typedef struct flow_read {
    char **slot; /* the name in the tree */
    symbol *source;
    port_group *reader;
    Onnx__ValueInfoProto *output; /* the graph's output that the slot is in, or NULL */
} flow_read;

typedef struct float_flow {
    name_map names;
    weft_type target;
    int64_t opset;
    bool ignores_limits; /* no operator of the opset has bfloat16, so it goes where float16 may */
    bool keeps_ports;
    const char *const *keep; /* operators and nodes, ending with NULL */
    bool *keep_found;
    port_group *groups;
    flow_read *reads; /* in stored order, on the heap */
    size_t read_count;
    size_t read_capacity;
    size_t foreign_nodes; /* whose types Weft does not know */
    const Onnx__NodeProto *first_foreign;
} float_flow;

/* Makes the groups and reads of the model in `names`, and leaves the model as it is. */
weft_status flow_trace(float_flow *flow);

/* Settles each group's `was` and `demand`. */
void flow_choose(float_flow *flow);

/* The type that the group ends up with. */
static inline weft_type group_type(const float_flow *flow, const port_group *group)
{
    if (!is_float32_or_half(group->was) || group->demand == NEEDS_ORIGINAL) {
        return group->was;
    }
    return group->demand == TAKES_TARGET ? flow->target : WEFT_FLOAT32;
}

#endif
