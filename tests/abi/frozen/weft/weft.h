/*
 * Weft: run ONNX models.
 *
 * A function that can fail returns a weft_status, leaves its message in weft_last_error() and
 * sets its out-pointer to NULL. Every free and release function accepts NULL. Structs that Weft
 * hands out are read-only, begin with their size and only grow at the end; weft_string and
 * WEFT_MAX_RANK never change. Later versions add values to enums, so give a switch a default.
 */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* weft.h and provider.h each stand alone, so both hold this block. */
#ifndef WEFT_BASIC_TYPES
#define WEFT_BASIC_TYPES

#define WEFT_MAX_RANK 12

#if defined(__GNUC__)
#define WEFT_EXPORT __attribute__((visibility("default")))
#define WEFT_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define WEFT_EXPORT
#define WEFT_PRINTF(text, first)
#endif

typedef enum weft_status {
    WEFT_OK = 0,
    WEFT_ERROR_ARGUMENT = 1,    /* a wrong call, or input that the model cannot take */
    WEFT_ERROR_MODEL = 2,       /* a damaged or inconsistent model */
    WEFT_ERROR_UNSUPPORTED = 3, /* valid, but nothing here runs it */
    WEFT_ERROR_CONFIG = 4,
    WEFT_ERROR_PROVIDER = 5, /* a provider is missing, unusable or broke the ABI's rules */
    WEFT_ERROR_IO = 6,
    WEFT_ERROR_MEMORY = 7,
    WEFT_ERROR_CANCELLED = 8,
    WEFT_ERROR_DEADLINE = 9
} weft_status;

/*
 * Element types, numbered as in ONNX. A bool is one byte, 0 or 1. An element of fewer than 8 bits
 * has a byte to itself: it lies in the low bits, and the others are zero.
 */
typedef enum weft_type {
    WEFT_UNDEFINED = 0,
    WEFT_FLOAT32 = 1,
    WEFT_UINT8 = 2,
    WEFT_INT8 = 3,
    WEFT_UINT16 = 4,
    WEFT_INT16 = 5,
    WEFT_INT32 = 6,
    WEFT_INT64 = 7,
    WEFT_STRING = 8,
    WEFT_BOOL = 9,
    WEFT_FLOAT16 = 10,
    WEFT_FLOAT64 = 11,
    WEFT_UINT32 = 12,
    WEFT_UINT64 = 13,
    WEFT_COMPLEX64 = 14,
    WEFT_COMPLEX128 = 15,
    WEFT_BFLOAT16 = 16,
    WEFT_FLOAT8_E4M3FN = 17,
    WEFT_FLOAT8_E4M3FNUZ = 18,
    WEFT_FLOAT8_E5M2 = 19,
    WEFT_FLOAT8_E5M2FNUZ = 20,
    WEFT_UINT4 = 21,
    WEFT_INT4 = 22,
    WEFT_FLOAT4_E2M1 = 23,
    WEFT_FLOAT8_E8M0 = 24,
    WEFT_UINT2 = 25,
    WEFT_INT2 = 26
} weft_type;

/* An element of type WEFT_STRING. The bytes need not end with a NUL, and may hold some. */
typedef struct weft_string {
    const char *bytes;
    size_t length;
} weft_string;

/* How a float32 becomes a float16 or a bfloat16. NaN stays NaN either way. */
typedef enum weft_rounding {
    WEFT_ROUND_NEAREST_EVEN = 0,
    WEFT_ROUND_TRUNCATE = 1 /* toward zero */
} weft_rounding;

typedef enum weft_log_level {
    WEFT_LOG_WARNING = 1,
    WEFT_LOG_INFO = 2,
    WEFT_LOG_DEBUG = 3
} weft_log_level;

#endif /* WEFT_BASIC_TYPES */

/* ---- Errors and logging ---- */

/* The library's version, such as "0.1.0". */
WEFT_EXPORT const char *weft_version(void);

/* The message of this thread's last failure. Valid until the thread's next call into Weft. */
WEFT_EXPORT const char *weft_last_error(void);

/*
 * Sets this thread's message and returns `status`, for code that is layered on Weft. To add
 * context, pass weft_last_error() as an argument.
 */
WEFT_EXPORT weft_status weft_fail(weft_status status, const char *format, ...) WEFT_PRINTF(2, 3);

typedef void weft_log_fn(void *user, weft_log_level level, const char *message);

/*
 * Sends messages up to `level` to `callback`, which any thread may call. The default, and what
 * NULL restores, writes to standard error. Process-wide: set it before other threads use Weft.
 */
WEFT_EXPORT void weft_set_log(weft_log_level level, weft_log_fn *callback, void *user);

/* ---- Options ---- */

/*
 * The settings for one session or decoder. A key takes its value from the first of:
 * weft_options_set(), the selected section, what is stored with a decoder's `model`, the file's
 * [runtime] or [provider] section, the same in the installed weft.ini, and its default. One thread
 * may change an object, or many may read it.
 */
typedef struct weft_options weft_options;

/*
 * Reads the installed weft.ini, and over it `path`, or $WEFT_CONFIG if `path` is NULL. `path` may
 * be a bundle. The caller frees the options.
 */
WEFT_EXPORT weft_status weft_options_open(const char *path, weft_options **options);
WEFT_EXPORT void weft_options_free(weft_options *options);

/* The keys in force, without the files' other sections. The caller frees the copy. */
WEFT_EXPORT weft_status weft_options_copy(const weft_options *options, weft_options **copy);

/*
 * The name of the index-th section of a kind ("session", "decoder"), or NULL past the last. Those
 * of the installed weft.ini are listed only if no other file was read. It lives as the options do.
 */
WEFT_EXPORT const char *weft_options_section(const weft_options *options, const char *kind,
                                             size_t index);

/* Makes [kind name] the section in force. A NULL name stands for an empty one of that kind. */
WEFT_EXPORT weft_status weft_options_select(weft_options *options, const char *kind,
                                            const char *name);

/* Overrides a key, such as "threads", or a provider's, such as "cpu-blas.isa". Copies both. */
WEFT_EXPORT weft_status weft_options_set(weft_options *options, const char *key, const char *value);

/* Changes a key's default, so that a value from a file or from weft_options_set() still wins. */
WEFT_EXPORT weft_status weft_options_set_default(weft_options *options, const char *key,
                                                 const char *value);

/*
 * The index-th item of a key's value, or NULL past the last; a key that is no list has one item.
 * Paths come resolved against their file. Valid until `options` is changed or freed.
 */
WEFT_EXPORT const char *weft_options_text(const weft_options *options, const char *key,
                                          size_t index);

/* The same item of a numeric or boolean key, whatever the locale. 0 past the last. */
WEFT_EXPORT double weft_options_number(const weft_options *options, const char *key, size_t index);

/*
 * Reads a whole file, and puts a NUL after it. Like a model's path, `path` may lead into a bundle
 * as into a folder. The caller frees `*bytes` with free(). If `bytes` is NULL, this only fails
 * where there is no such file.
 */
WEFT_EXPORT weft_status weft_file_read(const char *path, char **bytes, size_t *size);

/* ---- Devices ---- */

/* The memory of a provider that has its own. Wherever one is passed, NULL means the host's. */
typedef struct weft_memory weft_memory;

/*
 * Opens the named provider with `options`, which may be NULL. A session on the same device uses
 * values in this memory where they lie. The caller releases it; values keep it open.
 */
WEFT_EXPORT weft_status weft_memory_open(const char *name, const weft_options *options,
                                         weft_memory **memory);
WEFT_EXPORT void weft_memory_release(weft_memory *memory);

/* The provider's name, which lives as long as the process; NULL for the host. */
WEFT_EXPORT const char *weft_memory_provider(const weft_memory *memory);

/* Which of the provider's devices it is, counted from 0; 0 for the host. */
WEFT_EXPORT int32_t weft_memory_device(const weft_memory *memory);

/* Waits for all work on the device. Weft waits for its own, so this is for another library's. */
WEFT_EXPORT weft_status weft_memory_synchronize(weft_memory *memory);

/* ---- Values ---- */

/*
 * A dense, row-major tensor, or a sequence of them, with a reference count. Any thread may retain
 * or release one. The caller releases each that these functions make.
 */
typedef struct weft_value weft_value;

/* "float32", "int64" and so on. */
WEFT_EXPORT const char *weft_type_name(weft_type type);

/* Bytes an element, or 0 for a number that is no type. */
WEFT_EXPORT size_t weft_type_size(weft_type type);

/* A tensor on the host with a copy of `data`, strings' bytes included, or zeros if that is NULL. */
WEFT_EXPORT weft_status weft_value_create(weft_type type, size_t rank, const int64_t *dims,
                                          const void *data, weft_value **value);

typedef void weft_release_fn(void *user);

/*
 * A tensor over the caller's elements, with no copy. They must be aligned for their type, and last
 * until `release` is called: once, by whichever thread drops the last reference, and not if this
 * fails. It may be NULL. Weft writes to them only if the value is updated or bound as an output.
 */
WEFT_EXPORT weft_status weft_value_wrap(weft_memory *memory, weft_type type, size_t rank,
                                        const int64_t *dims, void *data, weft_release_fn *release,
                                        void *user, weft_value **value);

/* A sequence that retains `items`: tensors on the host, all of `type`. */
WEFT_EXPORT weft_status weft_value_create_sequence(weft_type type, weft_value *const *items,
                                                   size_t count, weft_value **value);

/* A copy in `memory` that shares nothing with the original. Strings and sequences need NULL. */
WEFT_EXPORT weft_status weft_value_clone(const weft_value *value, weft_memory *memory,
                                         weft_value **clone);

/* Overwrites a tensor with another of its type and shape, in any memory. Not for strings. */
WEFT_EXPORT weft_status weft_value_update(weft_value *value, const weft_value *from);

/*
 * Gives a tensor of numbers from weft_value_create() other dims, with no more elements than it was
 * made with. No element moves. Nobody else may hold the value.
 */
WEFT_EXPORT weft_status weft_value_resize(weft_value *value, size_t rank, const int64_t *dims);

WEFT_EXPORT weft_value *weft_value_retain(weft_value *value);
WEFT_EXPORT void weft_value_release(weft_value *value);

/*
 * What these return lives as long as the value. Do not write to one that a run is reading. A
 * sequence has its items' type, their number as its count, rank 0 and no data.
 */
WEFT_EXPORT weft_type weft_value_type(const weft_value *value);
WEFT_EXPORT size_t weft_value_rank(const weft_value *value);
WEFT_EXPORT const int64_t *weft_value_dims(const weft_value *value);
WEFT_EXPORT size_t weft_value_count(const weft_value *value);
WEFT_EXPORT void *weft_value_data(const weft_value *value);
WEFT_EXPORT weft_memory *weft_value_memory(const weft_value *value);

/* A sequence's items, or NULL for a tensor. */
WEFT_EXPORT weft_value *const *weft_value_items(const weft_value *value);

/*
 * Converts `count` elements in host memory between any two of float32, float16 and bfloat16, and
 * fails only for other types. The buffers need no alignment, and must not overlap.
 */
WEFT_EXPORT weft_status weft_convert(void *to, weft_type to_type, const void *from,
                                     weft_type from_type, size_t count, weft_rounding rounding);

/* ---- Sessions ---- */

/* An input or output as the model declares it. In a session, an output has its real type. */
typedef struct weft_port {
    size_t size;
    const char *name;
    weft_type type;
    int32_t has_default;          /* an input that may be left out */
    int32_t is_sequence;          /* of tensors, which the type and shape describe */
    int32_t is_optional;          /* it may be absent, and its value is then NULL */
    int32_t rank;                 /* -1 if the model does not say */
    const int64_t *dims;          /* -1 where the size is free */
    const char *const *dim_names; /* NULL where the dimension has no name */
} weft_port;

/*
 * Reads a serialised ONNX TensorProto or, if `port` calls for one, a SequenceProto or an
 * OptionalProto. `port` may be NULL or the caller's own: only its type, is_sequence and
 * is_optional are read. The caller releases the value, which is NULL if it is absent.
 */
WEFT_EXPORT weft_status weft_value_from_proto(const void *bytes, size_t size, const weft_port *port,
                                              weft_value **value);

/*
 * The reverse, for a value on the host. `port` may be NULL; it gives the name, and whether to make
 * an OptionalProto. The caller frees `*bytes` with free().
 */
WEFT_EXPORT weft_status weft_value_to_proto(const weft_value *value, const weft_port *port,
                                            void **bytes, size_t *size);

typedef struct weft_signature {
    size_t size;
    size_t input_count;
    const weft_port *const *inputs;
    size_t output_count;
    const weft_port *const *outputs;
    int64_t ir_version;
    int64_t opset;        /* of the default domain */
    const char *producer; /* this and the other strings are "" if the model has none */
    const char *domain;
    const char *description;
    int64_t version;
    const char *graph_name;
    const char *graph_description;
    size_t metadata_count;
    const char *const *metadata_keys;
    const char *const *metadata_values;
} weft_signature;

/* A model that is ready to run. It never changes, so many threads may run it at once. */
typedef struct weft_session weft_session;

/*
 * Loads the model at `path`, or the one that the `model` key names if `path` is NULL. NULL
 * `options` mean those of weft_options_open(NULL). The session keeps neither them nor the file.
 */
WEFT_EXPORT weft_status weft_session_open(const char *path, const weft_options *options,
                                          weft_session **session);

/* The same for a model in memory, which need not outlive the call and has no external data. */
WEFT_EXPORT weft_status weft_session_open_bytes(const void *bytes, size_t size,
                                                const weft_options *options,
                                                weft_session **session);

/*
 * A session of one weft.Select node, which picks a search's next tokens from the logits of
 * `members` models where those lie. Logits whose entry in `types` is not float32 are cast first.
 * docs/core-nodes.md describes its inputs and outputs.
 */
WEFT_EXPORT weft_status weft_session_open_select(size_t members, const weft_type *types,
                                                 const weft_options *options,
                                                 weft_session **session);

/* Free the session's runs first. Values that it returned stay valid. */
WEFT_EXPORT void weft_session_free(weft_session *session);

/* Lives as long as the session. */
WEFT_EXPORT const weft_signature *weft_session_signature(const weft_session *session);

/* The name of the index-th provider in use, in order of priority, or NULL past the last. */
WEFT_EXPORT const char *weft_session_provider(const weft_session *session, size_t index);

/*
 * Where an input is read and an output computed: a value there is not copied. NULL for the host, or
 * past the last. The memory is the session's own, so do not release it.
 */
WEFT_EXPORT weft_memory *weft_session_input_memory(const weft_session *session, size_t index);
WEFT_EXPORT weft_memory *weft_session_output_memory(const weft_session *session, size_t index);

/* The position of the input or output called `name`. The error lists the model's names. */
WEFT_EXPORT weft_status weft_session_find_input(const weft_session *session, const char *name,
                                                size_t *index);
WEFT_EXPORT weft_status weft_session_find_output(const weft_session *session, const char *name,
                                                 size_t *index);

/*
 * Runs the model once. Both arrays follow the signature. NULL is an input's default, or an optional
 * value that is absent. The outputs are on the host, and the caller releases each; on failure they
 * are all NULL.
 */
WEFT_EXPORT weft_status weft_session_run(weft_session *session, weft_value *const *inputs,
                                         size_t input_count, weft_value **outputs,
                                         size_t output_count);

/* Gives back the memory that the session keeps for its next runs. Any thread may call it. */
WEFT_EXPORT void weft_session_trim(weft_session *session);

/* ---- Runs: bound once, executed many times, watched and cancelled ---- */

/* Bindings and working memory for a session. One thread uses it at a time, except as noted. */
typedef struct weft_run weft_run;

/* A node that has just run. Times are CLOCK_MONOTONIC; those of If and Loop span their bodies. */
typedef struct weft_event {
    size_t size;
    const char *name; /* the strings live as long as the session */
    const char *op;
    const char *provider;
    int32_t depth; /* 0 in the top graph */
    int64_t start_ns;
    int64_t end_ns;
    size_t input_count; /* an If or Loop also reads what its bodies return */
    const char *const *inputs;
    size_t output_count; /* an input or output that is left out has the name "" */
    const char *const *outputs;
} weft_event;

typedef void weft_event_fn(void *user, const weft_event *event);

/*
 * During the callback, on the event that it was given: a copy on the host of one of the node's
 * inputs or outputs, which the caller releases. It is NULL for all but tensors of numbers, and
 * where the run has no elements, as of packed weights or an input that an output has overwritten.
 */
WEFT_EXPORT weft_status weft_event_get(const weft_event *event, const char *name,
                                       weft_value **copy);

/*
 * Likewise: overwrites an output with a tensor of its type and shape, for the nodes that follow.
 * It is WEFT_ERROR_UNSUPPORTED for strings, and for views and whatever else shares its memory.
 */
WEFT_EXPORT weft_status weft_event_set(const weft_event *event, const char *name,
                                       const weft_value *given);

/* The caller frees the run, before its session. */
WEFT_EXPORT weft_status weft_run_create(weft_session *session, weft_run **run);
WEFT_EXPORT void weft_run_free(weft_run *run);

/*
 * Retains a value, in any memory, as an input of all later executions, which read it as it is then.
 * NULL unbinds. Its type and shape are checked when it executes.
 */
WEFT_EXPORT weft_status weft_run_bind_input(weft_run *run, size_t index, weft_value *bound);

/*
 * Retains a tensor, in any memory, that later executions fill with an output of just its shape. It
 * may overlap an input, at the cost of a copy. After a failed execution its elements are undefined.
 */
WEFT_EXPORT weft_status weft_run_bind_output(weft_run *run, size_t index, weft_value *bound);

/* Has later executions make a new value in `memory` for an output. All start so, on the host. */
WEFT_EXPORT weft_status weft_run_place_output(weft_run *run, size_t index, weft_memory *memory);

/* Runs the model on the bound inputs. It returns when the outputs are complete, on a device too. */
WEFT_EXPORT weft_status weft_run_execute(weft_run *run);

/*
 * An output of the last execution, or NULL if that failed or the output is absent. Retain it to
 * keep it past the run's next execution, reset or end.
 */
WEFT_EXPORT weft_value *weft_run_output(const weft_run *run, size_t index);

/* Drops bindings, outputs, deadline and a pending cancellation. Keeps memory and callbacks. */
WEFT_EXPORT void weft_run_reset(weft_run *run);

/* Has `callback` called after each node, on the running thread. NULL stops it. */
WEFT_EXPORT void weft_run_observe(weft_run *run, weft_event_fn *callback, void *user);

/*
 * Ends the execution in progress, or else the next one, with WEFT_ERROR_CANCELLED. Any thread
 * or signal handler may call it.
 */
WEFT_EXPORT void weft_run_cancel(weft_run *run);

/*
 * Ends executions with WEFT_ERROR_DEADLINE from `seconds` after now, until it is set again; a
 * negative number removes it. Any thread may call it.
 */
WEFT_EXPORT void weft_run_set_deadline(weft_run *run, double seconds);

/* Returns other than 0 to cancel. */
typedef int weft_poll_fn(void *user);

/*
 * Has `callback` called on the running thread about every 50 ms of an execution, so never in a
 * short one: for a program that must look for signals itself, such as an interpreter. NULL stops
 * it.
 */
WEFT_EXPORT void weft_run_poll(weft_run *run, weft_poll_fn *callback, void *user);

/* ---- Streams: outputs that feed the inputs of the next step ---- */

/*
 * The states that a session's `state` key names, kept where they were computed. One thread uses a
 * stream at a time. Free it before its session. A call that fails leaves the stream as it was.
 */
typedef struct weft_stream weft_stream;

/* One item of the `state` key. */
typedef struct weft_state {
    size_t size;
    size_t input;     /* positions in the signature */
    ptrdiff_t output; /* -1 for a fixed state that only weft_stream_set() gives */
} weft_state;

/* The index-th state, which lives as long as the session, or NULL past the last. */
WEFT_EXPORT const weft_state *weft_session_state(const weft_session *session, size_t index);

/* The caller frees the stream. */
WEFT_EXPORT weft_status weft_stream_open(weft_session *session, weft_stream **stream);
WEFT_EXPORT void weft_stream_free(weft_stream *stream);

/*
 * As weft_session_run(), but the stream supplies the states' inputs and keeps their outputs: those
 * are NULL in both arrays.
 */
WEFT_EXPORT weft_status weft_stream_feed(weft_stream *stream, weft_value *const *inputs,
                                         size_t input_count, weft_value **outputs,
                                         size_t output_count);

/*
 * Feeds `count` different streams of the run's session, all or none. Those whose inputs agree in
 * shape run as one batch. The arrays hold one stream's inputs or outputs after another's. The run
 * gives its deadline, callbacks and weft_run_place_output(); its bindings are dropped.
 */
WEFT_EXPORT weft_status weft_run_feed(weft_run *run, weft_stream *const *streams, size_t count,
                                      weft_value *const *inputs, weft_value **outputs);

/* Makes it as it was when opened. */
WEFT_EXPORT void weft_stream_reset(weft_stream *stream);

/* A stream that goes on from the same point, and that the caller frees. */
WEFT_EXPORT weft_status weft_stream_copy(const weft_stream *stream, weft_stream **copy);

/* Gives the state that feeds an input a copy of a tensor, which may be in any memory. */
WEFT_EXPORT weft_status weft_stream_set(weft_stream *stream, size_t input, const weft_value *given);

/* A copy on the host that the caller releases, or NULL if the state has not been set or fed. */
WEFT_EXPORT weft_status weft_stream_get(const weft_stream *stream, size_t input, weft_value **copy);

/* All states, in a format that later versions read. The caller frees `*bytes` with free(). */
WEFT_EXPORT weft_status weft_stream_save(const weft_stream *stream, void **bytes, size_t *size);

/* Fails if the saved states differ from the session's in name, type or declared shape. */
WEFT_EXPORT weft_status weft_stream_restore(weft_stream *stream, const void *bytes, size_t size);

/*
 * Changes the states' rows, as beam search does: new row i goes on from row `parents[i]`, and lies
 * at `places[i]` from now on. The stream picks the places that need the least copying. With NULL
 * `places` it lies at i.
 */
WEFT_EXPORT weft_status weft_stream_reorder(weft_stream *stream, const size_t *parents,
                                            size_t count, size_t *places);

/*
 * Puts a copy of the rows of `other` after the stream's own. Where their appended states differ in
 * length, the shorter rows get zeros in front. Both must have been fed, and have no fixed state.
 */
WEFT_EXPORT weft_status weft_stream_join(weft_stream *stream, const weft_stream *other);

/* Drops the first `count` positions of each appended state. The others stay where they lie. */
WEFT_EXPORT weft_status weft_stream_forget(weft_stream *stream, size_t count);

/* Says how far appended states will grow, so that they never move. They can still grow further. */
WEFT_EXPORT void weft_stream_reserve(weft_stream *stream, size_t rows, size_t length);

/* ---- Looking at models and providers ---- */

typedef struct weft_node_info {
    size_t size;
    const char *name;
    const char *domain; /* "" for the default one */
    const char *op;
    int32_t opset;
    size_t input_count; /* an input or output that is left out has the name "" */
    const char *const *inputs;
    size_t output_count;
    const char *const *outputs;
    ptrdiff_t parent;     /* position in the report of the node that holds this one, or -1 */
    const char *branch;   /* the parent's attribute that does, such as "body"; else NULL */
    const char *provider; /* who runs it, "core" included; NULL if nobody does, or not placed */
    const char *declined; /* "provider: reason" for each that passed, a line each; or NULL */
    const char *fused;    /* the operators that it replaces, such as "MatMul+Add"; or NULL */
} weft_node_info;

typedef struct weft_report {
    size_t size;
    const weft_signature *signature;
    uint64_t weight_bytes;
    size_t node_count; /* in running order, each subgraph right after its node */
    const weft_node_info *const *nodes;
} weft_report;

typedef enum weft_stage {
    WEFT_STAGE_STORED = 0, /* as in the file; needs no provider */
    WEFT_STAGE_PLACED = 1  /* simplified and given to providers */
} weft_stage;

/*
 * Describes a model, also one with operators that nobody runs. `path` and `options` are as for
 * weft_session_open(). The caller frees the report.
 */
WEFT_EXPORT weft_status weft_inspect(const char *path, const weft_options *options,
                                     weft_stage stage, weft_report **report);
WEFT_EXPORT void weft_report_free(weft_report *report);

typedef struct weft_provider_info {
    size_t size;
    const char *name;
    const char *path;
    const char *description; /* NULL if the file did not load */
    const char *problem;     /* why it cannot be used, or NULL */
    size_t operator_count;
    const char *const *operators; /* sorted; "domain::Op" outside the default domain */
} weft_provider_info;

/* `info` is valid during the call. */
typedef void weft_provider_fn(void *user, const weft_provider_info *info);

/* Loads and probes every provider on the search path, and reports each. `options` may be NULL. */
WEFT_EXPORT weft_status weft_list_providers(const weft_options *options, weft_provider_fn *callback,
                                            void *user);

/* Reports, as "core", the operators that the core runs itself or rewrites as others. */
WEFT_EXPORT weft_status weft_describe_core(weft_provider_fn *callback, void *user);

#ifdef __cplusplus
}
#endif

#endif /* WEFT_WEFT_H */
