/* Merging what two models have outside their graphs. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/model/edit/encode.h"
#include "core/model/edit/fields.h"
#include "core/model/edit/merge.h"

static bool same_text(const char *a, const char *b)
{
    return strcmp(text_or_empty(a), text_or_empty(b)) == 0;
}

static bool same_domain(const char *a, const char *b)
{
    return same_text(a, b) || (is_default_domain(a) && is_default_domain(b));
}

static weft_status merge_opset(merger *job, Onnx__OperatorSetIdProto *opset)
{
    Onnx__ModelProto *tree = job->trees[NO_CACHE];
    for (size_t i = 0; i < tree->n_opset_import; i++) {
        const Onnx__OperatorSetIdProto *known = tree->opset_import[i];
        if (!same_domain(known->domain, opset->domain)) {
            continue;
        }
        if (known->version == opset->version) {
            return WEFT_OK;
        }
        return weft_fail(WEFT_ERROR_MODEL,
                         "the opset of %s is %" PRId64 " in %s, but %" PRId64
                         " in %s; export both with the same one",
                         is_default_domain(opset->domain) ? "ai.onnx" : opset->domain,
                         known->version, job->labels[NO_CACHE], opset->version,
                         job->labels[WITH_CACHE]);
    }
    return APPEND(job->model, tree, opset_import, opset);
}

/* ---- Functions ---- */

static Onnx__FunctionProto *find_function(const Onnx__ModelProto *tree,
                                          const Onnx__FunctionProto *like)
{
    for (size_t i = 0; i < tree->n_functions; i++) {
        Onnx__FunctionProto *each = tree->functions[i];
        if (same_text(each->name, like->name) && same_domain(each->domain, like->domain) &&
            same_text(each->overload, like->overload)) {
            return each;
        }
    }
    return NULL;
}

static weft_status same_function(const merger *job, const Onnx__FunctionProto *a,
                                 const Onnx__FunctionProto *b, bool *same)
{
    void *bytes[2] = {NULL, NULL};
    size_t sizes[2] = {0, 0};
    weft_status status = encode_to_memory(job->model, &a->base, &bytes[0], &sizes[0]);
    if (status == WEFT_OK) {
        status = encode_to_memory(job->model, &b->base, &bytes[1], &sizes[1]);
    }
    *same = status == WEFT_OK && sizes[0] == sizes[1] && memcmp(bytes[0], bytes[1], sizes[0]) == 0;
    free(bytes[0]);
    free(bytes[1]);
    return status;
}

typedef struct redirection {
    const Onnx__FunctionProto *from;
    char *name;
} redirection;

static weft_status redirect_call(void *user, void *message)
{
    const redirection *change = user;
    Onnx__NodeProto *node = message;
    if (same_text(node->op_type, change->from->name) &&
        same_domain(node->domain, change->from->domain) &&
        same_text(node->overload, change->from->overload)) {
        node->op_type = change->name;
    }
    return WEFT_OK;
}

/* Renames a function of the second model, and its calls there. */
static weft_status rename_function(merger *job, Onnx__FunctionProto *function)
{
    Onnx__FunctionProto renamed = *function;
    do {
        renamed.name =
            region_format(&job->model->stored.memory, "%s_cached", text_or_empty(renamed.name));
        if (renamed.name == NULL) {
            return OUT_OF_MEMORY;
        }
    } while (find_function(job->trees[NO_CACHE], &renamed) != NULL ||
             find_function(job->trees[WITH_CACHE], &renamed) != NULL);
    redirection change = {function, renamed.name};
    TRY(visit_all(job->trees[WITH_CACHE], &onnx__node_proto__descriptor, redirect_call, &change));
    function->name = renamed.name;
    return WEFT_OK;
}

static weft_status merge_functions(merger *job)
{
    Onnx__ModelProto *first = job->trees[NO_CACHE];
    const Onnx__ModelProto *second = job->trees[WITH_CACHE];

    /* Renaming a function makes those that call it differ in turn. */
    for (bool renamed = true; renamed;) {
        renamed = false;
        for (size_t i = 0; i < second->n_functions; i++) {
            const Onnx__FunctionProto *rival = find_function(first, second->functions[i]);
            bool same = true;
            TRY(rival != NULL ? same_function(job, rival, second->functions[i], &same) : WEFT_OK);
            TRY(same ? WEFT_OK : rename_function(job, second->functions[i]));
            renamed |= !same;
        }
    }
    for (size_t i = 0; i < second->n_functions; i++) {
        if (find_function(first, second->functions[i]) == NULL) {
            TRY(APPEND(job->model, first, functions, second->functions[i]));
        }
    }
    return WEFT_OK;
}

/* ---- The rest, in which the first model has the last word ---- */

static weft_status merge_metadata(merger *job, Onnx__StringStringEntryProto *entry)
{
    Onnx__ModelProto *tree = job->trees[NO_CACHE];
    for (size_t i = 0; i < tree->n_metadata_props; i++) {
        if (same_text(tree->metadata_props[i]->key, entry->key)) {
            return WEFT_OK;
        }
    }
    return APPEND(job->model, tree, metadata_props, entry);
}

static weft_status merge_unknown_fields(merger *job)
{
    ProtobufCMessage *first = &job->trees[NO_CACHE]->base;
    const ProtobufCMessage *second = &job->trees[WITH_CACHE]->base;
    ProtobufCMessageUnknownField *all =
        region_new(&job->model->stored.memory,
                   (size_t)first->n_unknown_fields + second->n_unknown_fields, sizeof *all);
    if (all == NULL) {
        return OUT_OF_MEMORY;
    }
    unsigned count = 0;
    for (; count < first->n_unknown_fields; count++) {
        all[count] = first->unknown_fields[count];
    }
    for (unsigned i = 0; i < second->n_unknown_fields; i++) {
        bool is_new = second->unknown_fields[i].tag <= WIRE_UNCUT_BASE ||
                      second->unknown_fields[i].tag >= WIRE_UNCUT_END;
        for (unsigned j = 0; is_new && j < first->n_unknown_fields; j++) {
            is_new = all[j].tag != second->unknown_fields[i].tag;
        }
        if (is_new) {
            all[count++] = second->unknown_fields[i];
        }
    }
    first->unknown_fields = all;
    first->n_unknown_fields = count;
    return WEFT_OK;
}

weft_status merge_headers(merger *job)
{
    Onnx__ModelProto *first = job->trees[NO_CACHE];
    const Onnx__ModelProto *second = job->trees[WITH_CACHE];
    int64_t newer = first->ir_version > second->ir_version ? first->ir_version : second->ir_version;
    first->has_ir_version = true;
    first->ir_version = newer > FIRST_IR_WITH_DEFAULTS ? newer : FIRST_IR_WITH_DEFAULTS;
    for (size_t i = 0; i < second->n_opset_import; i++) {
        TRY(merge_opset(job, second->opset_import[i]));
    }
    for (size_t i = 0; i < second->n_metadata_props; i++) {
        TRY(merge_metadata(job, second->metadata_props[i]));
    }
    TRY(merge_unknown_fields(job));
    return merge_functions(job);
}
