/*
 * Weft: edit ONNX models.
 *
 * A model is opened, edited in memory and saved. Whatever an edit does not touch survives, also
 * fields, operators and types that Weft does not know. Errors are reported as in weft.h. An edit
 * that fails leaves the model as it was, unless memory ran out: then it can only be freed.
 */
#ifndef WEFT_EDIT_H
#define WEFT_EDIT_H

#include <weft/weft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A model as it is stored. One thread uses it at a time. */
typedef struct weft_model weft_model;

/* ---- Opening and saving ---- */

/*
 * Maps the file and its external data, and copies no weights. Until the model is freed those files
 * may be replaced or removed, as weft_model_save() does it, but not written to.
 */
WEFT_EXPORT weft_status weft_model_open(const char *path, weft_model **model);

/* The same for a model in memory, which is copied and has no external data. */
WEFT_EXPORT weft_status weft_model_open_bytes(const void *bytes, size_t size, weft_model **model);

WEFT_EXPORT void weft_model_free(weft_model *model);

/*
 * Writes the model to `path`, which may be the file that it came from. External tensors go to one
 * file beside it, named `path` + ".data" unless weft_model_externalize() chose a name. At every
 * moment, and after any failure, `path` holds the whole old model or the whole new one.
 */
WEFT_EXPORT weft_status weft_model_save(weft_model *model, const char *path);

/* Serialises the model with every tensor in it. The caller frees `*bytes` with free(). */
WEFT_EXPORT weft_status weft_model_save_bytes(weft_model *model, void **bytes, size_t *size);

/* ---- Edits. Each `count` says how much was changed, and may be NULL. ---- */

/* Makes initializers that are equal in type, shape and bytes one. Counts those removed. */
WEFT_EXPORT weft_status weft_model_dedupe(weft_model *model, size_t *count);

/* For weft_model_merge_decoders(): refuse models whose outputs differ. */
#define WEFT_MERGE_STRICT 1u

/*
 * Makes a model that is one If on a last, bool [1] input called `flag`, or "use_cache_branch" if
 * that is NULL: true runs `with_cache`, and false `no_cache`. Equal weights are kept once. The two
 * are not changed, and may be freed before `*merged`. `options` is 0 or WEFT_MERGE_STRICT.
 */
WEFT_EXPORT weft_status weft_model_merge_decoders(weft_model *no_cache, weft_model *with_cache,
                                                  const char *flag, uint32_t options,
                                                  weft_model **merged);

/* Clamps and narrows the indices of each Slice that has only constant int64 ones. Counts nodes. */
WEFT_EXPORT weft_status weft_model_slices_int32(weft_model *model, size_t *count);

/* For weft_model_convert(): the model's inputs and outputs keep their types. */
#define WEFT_CONVERT_KEEP_IO 1u

/*
 * Makes the model compute in `type`, which like the types that it replaces is float32, float16 or
 * bfloat16. float32 remains where ONNX or exact arithmetic on sizes needs it, and in the nodes that
 * `keep` names by operator, name or first output; that list ends with NULL, or is NULL. Counts the
 * tensors converted, which are held in memory, and logs a warning if any had numbers out of range.
 */
WEFT_EXPORT weft_status weft_model_convert(weft_model *model, weft_type type, uint32_t options,
                                           const char *const *keep, size_t *count);

/* The usual `least_bytes` of weft_model_externalize(). */
#define WEFT_EXTERNAL_BYTES 1024

/*
 * Makes just the tensors of `least_bytes` or more external, those in attributes too, and counts
 * them. `file_name` is the data file's, with no folder, or NULL for the default.
 */
WEFT_EXPORT weft_status weft_model_externalize(weft_model *model, const char *file_name,
                                               size_t least_bytes, size_t *count);

/* Moves external tensors into the model, and counts them. Saving fails if it is then over 2 GB. */
WEFT_EXPORT weft_status weft_model_embed(weft_model *model, size_t *count);

/* ---- Who writes and who reads each value ---- */

/* The nodes that name a value, as positions in the map's `nodes`, in rising order and each once. */
typedef struct weft_graph_links {
    size_t size;
    const char *name;
    size_t producer_count; /* 0 for an input or initializer; several if subgraphs reuse the name */
    const size_t *producers;
    size_t consumer_count;
    const size_t *consumers;
} weft_graph_links;

typedef struct weft_graph_map {
    size_t size;
    size_t node_count; /* in stored order, each subgraph right after its node; none is placed */
    const weft_node_info *const *nodes;
    size_t value_count; /* each name that a node reads or writes, in the order of first mention */
    const weft_graph_links *const *values;
} weft_graph_map;

/* Maps the graph and its subgraphs as they are now. The caller frees the map, at any time. */
WEFT_EXPORT weft_status weft_model_map_graph(weft_model *model, weft_graph_map **map);
WEFT_EXPORT void weft_graph_map_free(weft_graph_map *map);

#ifdef __cplusplus
}
#endif

#endif /* WEFT_EDIT_H */
