/* What the parts that turn a document's tree into a model share. */
#ifndef CORE_MODEL_READER_H
#define CORE_MODEL_READER_H

#include "core/model/document.h"
#include "core/model/model.h"

typedef struct opset_import {
    const char *domain;
    int32_t version;
} opset_import;

/* What all the readers of a model share. */
typedef struct whole_reading {
    table functions;     /* key to FunctionProto */
    size_t depth;        /* of the graphs that are being read */
    size_t node_count;   /* so far */
    size_t copied_bytes; /* for the calls of functions, so far */
} whole_reading;

/* Whatever must not outlive the reading is allocated in the document. */
typedef struct model_reader {
    document *stored;
    model *target;
    table opsets;          /* domain to opset_import */
    table names;           /* name to its innermost binding; see scope.h */
    table attribute_users; /* attribute name to the last NodeProto that had one so called */
    whole_reading *whole;

    /* Each call of a function has a reader of its own. */
    const struct model_reader *caller;
    const Onnx__NodeProto *call;
    const Onnx__FunctionProto *function;
    table given;         /* attribute name to the call's AttributeProto, or the default */
    table left_out;      /* the names of the inputs that the call does not give */
    size_t prefix_bytes; /* what the titles of the calls will put before each name */
} model_reader;

void reader_free(model_reader *reader);

/* "" for the default domain, however it is written. */
const char *plain_domain(const char *domain);

weft_status reader_import(model_reader *reader, Onnx__OperatorSetIdProto *const *imports,
                          size_t count);

/* The nodes of a domain that the model does not import have no meaning, so that is an error. */
weft_status reader_find_opset(const model_reader *reader, const char *domain,
                              const opset_import **opset);

/* The top graph, whose `holder` is NULL, also fills the ports of the model's signature. */
weft_status read_graph(model_reader *reader, const Onnx__GraphProto *proto, weft_node *holder,
                       graph **result);

/* Gives `node` its attributes, subgraphs included. */
weft_status read_attributes(model_reader *reader, const Onnx__NodeProto *proto, weft_node *node);

/* Fills `whole->functions`. */
weft_status list_functions(model_reader *reader);

/* If the node calls a function, gives it that function's body. */
weft_status read_function(model_reader *reader, const Onnx__NodeProto *proto, weft_node *node);

/* Within a function, replaces a node by a copy that has the call's attributes and inputs. */
weft_status bind_to_call(model_reader *reader, const Onnx__NodeProto **proto);

/* Within a function, counts bytes that each call has anew, and fails if they are too many. */
weft_status count_copied(model_reader *reader, size_t bytes);

/* The value of a Constant node. */
weft_status read_constant_node(model_reader *reader, const Onnx__NodeProto *proto,
                               constant **weights);

weft_status read_tensor(model_reader *reader, const Onnx__TensorProto *proto, constant **weights);

#endif
