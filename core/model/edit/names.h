/* What each name in a model means, so that a value can be renamed, replaced or moved outwards. */
#ifndef CORE_MODEL_EDIT_NAMES_H
#define CORE_MODEL_EDIT_NAMES_H

#include "core/model/edit/editable.h"

/* A graph, or a function's body. */
typedef struct graph_scope {
    Onnx__GraphProto *graph;       /* for a function, a stand-in with its nodes and declarations */
    Onnx__FunctionProto *function; /* or NULL */
    struct graph_scope *parent;
    size_t depth;
    size_t stored_nodes; /* those after them have been added */
    struct graph_scope *next;
} graph_scope;

/* A place in the tree that holds a symbol's name. */
typedef struct mention {
    char **slot;
    struct symbol *meaning;
    bool declares;              /* it goes when the symbol does */
    Onnx__ValueInfoProto *hint; /* the entry of value_info that it is in, or NULL */
    struct mention *next;
} mention;

/* One definition of a name. */
typedef struct symbol {
    char *name;
    graph_scope *home;
    Onnx__TensorProto *initializer; /* these three may be NULL */
    Onnx__NodeProto *producer;
    Onnx__ValueInfoProto *input;
    bool is_pinned; /* an output, or named by something other than nodes: it has to stay as it is */
    size_t reads;   /* by nodes */
    mention *mentions;
    struct symbol *hidden;   /* what the name means outside its home */
    struct symbol *namesake; /* the previous definition of the name, anywhere */
    struct symbol *next;
    void *note; /* the edit's own */
} symbol;

typedef struct name_map {
    weft_model *model;
    region memory;
    symbol *symbols; /* in stored order, each graph's before those of its subgraphs */
    symbol **end;
    graph_scope *scopes;
    table visible;     /* name to symbol, while the map is being built */
    table definitions; /* name to its last definition */
    table slots;       /* the address of a name in the tree, to its mention */
    size_t last_suffix;
} name_map;

/* Close the map also after a failure. A name that nothing defines is left alone. */
weft_status names_open(name_map *names, weft_model *model);

/* Takes out of the tree what has been dropped, and frees the map. */
void names_close(name_map *names);

/* The meaning of the name at `slot`, or NULL. */
symbol *names_meaning(const name_map *names, char **slot);

/* The last definition of a name, from which `namesake` leads to the others; or NULL. */
symbol *names_defined(const name_map *names, const char *name);

/* A name like `base` that nothing has. NULL if out of memory. */
char *names_invent(name_map *names, const char *base);

/* Whether a caller or a holding node can give the symbol another value than its initializer. */
bool symbol_is_fed(const name_map *names, const symbol *named);

/* The initializer, or the tensor of the Constant node that makes the symbol; or NULL. */
Onnx__TensorProto *symbol_tensor(const symbol *named);

/* Gives the symbol a name that nothing else has. */
weft_status symbol_rename(name_map *names, symbol *named);

/* Drops a constant, and has its readers read `other`. */
void symbol_replace(symbol *named, const symbol *other);

/* Makes a constant an initializer of `target`, where its name must mean nothing else. */
weft_status symbol_hoist(name_map *names, symbol *named, graph_scope *target);

#endif
