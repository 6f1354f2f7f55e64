/* A model in memory: graphs in single-assignment form, with every name resolved. */
#ifndef CORE_MODEL_MODEL_H
#define CORE_MODEL_MODEL_H

#include "core/base/memory.h"
#include "core/model/constant.h"

typedef struct graph graph;
typedef struct model model;

/* One of the slots that a loop keeps from trip to trip; see core/graph/invariants.c. */
typedef struct kept_place {
    weft_node *loop; /* NULL for none */
    size_t index;
} kept_place;

typedef struct value {
    const char *name;
    size_t id;        /* unique in the model, and below its `value_count` */
    weft_type type;   /* as declared, or WEFT_UNDEFINED, until types are inferred */
    bool is_sequence; /* likewise; `type` is then that of the items */
    bool is_optional;
    bool is_declared_vector; /* an input that is declared with rank 1 */
    graph *owner;            /* the graph that defines it; subgraphs read it directly */
    weft_node *producer;     /* NULL for an input or a constant */
    constant *weights;       /* set if it is a constant */
    constant *fallback;      /* the default of a top-level input that also has an initializer */

    /* For the passes. */
    struct value *replacement; /* what readers should read in its place */
    size_t uses;               /* by nodes and as a graph's output, at any depth */
    int32_t checked_rank;      /* of a top-level input, if each run checks it; else 0 or less */
    size_t shape_uses;         /* those of them that need only its shape; counted after fusion */
    size_t level;              /* the depth of the innermost loop whose trips can change it */
    bool stays_present;        /* a carried optional that is never absent */

    /* For placement. */
    struct provider *device;    /* whose memory holds it; NULL for the host's */
    struct value *next_form;    /* the same elements, made dense or copied to another memory */
    struct value *original;     /* the value of which it is such a form */
    struct value *wide_form;    /* of a half-precision one: its last Cast to float32 */
    bool strided;               /* it may be a view that is not dense */
    bool shape_like;            /* computed from shapes and small integer constants alone */
    struct provider *wanted_on; /* the one device that reads it, unless `wanted_on_host` */
    bool wanted_on_host;
    bool from_data;            /* it follows from floating inputs or weights; see steering.c */
    bool steers;               /* it does not, and a shape or a condition follows from it */
    struct provider *items_on; /* where a sequence's tensors are likely to lie */

    /* For planning. */
    size_t result;          /* 1 + the top output that its memory may end up as, or 0 */
    weft_node *last_reader; /* in `owner`; NULL if it lives to the end of that graph */
    kept_place kept;        /* if it lives on to the end of a loop */
    size_t slot;
} value;

static inline bool is_plain_tensor(const value *item)
{
    return !item->is_sequence && !item->is_optional;
}

typedef enum attribute_kind {
    ATTRIBUTE_OTHER, /* one that Weft does not read, such as a sparse tensor */
    ATTRIBUTE_INT,
    ATTRIBUTE_FLOAT,
    ATTRIBUTE_STRING,
    ATTRIBUTE_INTS,
    ATTRIBUTE_FLOATS,
    ATTRIBUTE_STRINGS,
    ATTRIBUTE_TENSOR,
    ATTRIBUTE_GRAPH,
    ATTRIBUTE_TYPE
} attribute_kind;

/* A single int, float or string is held as a list of one. */
typedef struct attribute {
    const char *name;
    attribute_kind kind;
    size_t count;
    union {
        const int64_t *ints;
        const float *floats;
        const char *const *strings;
        constant *tensor; /* loaded */
        graph *body;
        const weft_port *type; /* with no name */
    };
    unsigned asked_as; /* a bit for each kind that it has been looked up as */
    bool must_be_read; /* a wrapper has added it */
} attribute;

struct weft_node {
    const char *name;   /* may be "" */
    const char *domain; /* "" for the default one */
    const char *op;
    int32_t opset;
    size_t input_count; /* without trailing inputs and outputs that are left out */
    value **inputs;     /* NULL where one is left out */
    size_t output_count;
    value **outputs;
    size_t attribute_count;
    attribute *attributes;
    graph *function; /* the body of the function that it calls, with a port for each value given */
    graph *owner;
    weft_node *previous;
    weft_node *next;

    /* From the passes onwards. */
    const char *part_of;         /* the operator that it helps to replace, or NULL */
    const char *refusal;         /* why the core has not replaced it by others, or NULL */
    const char *fused;           /* the operators that it replaces, or NULL */
    size_t position;             /* in its graph, while chains are formed */
    bool is_remembered;          /* see core/runtime/remembered.h */
    struct placement *placement; /* see core/graph/place.h */
    struct preparation *setup;   /* while its kernel is prepared; see core/runtime/prepare.h */

    /* For running invariant work once. */
    size_t level;      /* as of its outputs */
    kept_place once;   /* what says that it has run */
    size_t kept_count; /* of a loop: its slots */
    size_t first_kept;
};

struct graph {
    weft_node *holder; /* the node whose attribute it is; NULL for the top graph */
    size_t input_count;
    value **inputs;
    size_t output_count;
    value **outputs;                  /* may be inputs, constants or an outer graph's values */
    const weft_port *const *declared; /* the outputs as declared, whose shapes are only hints */
    weft_node *first;                 /* the nodes, in an order in which they can run */
    weft_node *last;
};

struct model {
    region memory;      /* holds the model's graphs, nodes, values, strings and signature */
    const char *source; /* for messages: the path as given, or "model in memory" */
    graph *top;
    weft_signature signature;
    size_t value_count;
    constant *constants;
    struct mapping *mappings;
};

/* Errors do not name the file: the caller adds that. */
weft_status model_load_file(const char *path, model **loaded);

/* `bytes` must outlive the model. */
weft_status model_load_memory(const void *bytes, size_t size, model **loaded);

/* Also frees the constants' elements and unmaps the files. */
void model_free(model *owner);

/* These allocate in the model, and return NULL when memory runs out. Strings are not copied. */
value *value_new(model *owner, graph *scope, const char *name, weft_type type);
constant *constant_new(model *owner);
weft_node *node_new(model *owner, const char *domain, const char *op, int32_t opset,
                    size_t input_count, size_t output_count);

/* A node like `like`, in no graph and with no place, that has lists of its own. */
weft_node *node_clone(model *owner, const weft_node *like);

/* A constant value of `type` whose elements are made from those of another when they are needed. */
value *value_derive(model *owner, const value *from, weft_type type);

/* Puts a node before `position`, or last if that is NULL, and makes it its outputs' producer. */
void graph_insert(graph *scope, weft_node *position, weft_node *node);
void graph_remove(weft_node *node);

/* Moves a graph's nodes to before `position`. Returns the first, or the node after `position`. */
weft_node *graph_inline(graph *inner, weft_node *position);

/* Whether it is this operator of the default domain. */
bool node_is(const weft_node *node, const char *op);

/* NULL if the node leaves it out. */
value *node_input(const weft_node *node, size_t index);

/* NULL if it is absent or of another kind. */
const attribute *node_attribute(const weft_node *node, const char *name, attribute_kind kind);
int64_t node_int(const weft_node *node, const char *name, int64_t fallback);

/* Fails if an attribute has only been looked up as another kind, and so was passed over. */
weft_status node_check_attributes(const weft_node *node);

/* Its name, or else that of its first output. */
const char *node_title(const weft_node *node);

/* `node "title" (Op)` for messages. */
typedef struct node_text {
    char text[256];
} node_text;

node_text node_label(const weft_node *node);

/* A deep copy in `memory`. */
weft_status signature_copy(region *memory, const weft_signature *from, weft_signature *to);

#endif
