/*
 * The Weft provider ABI. A provider is a shared object NAME.so that exports weft_provider_entry()
 * and links nothing of Weft: all that it may call is in the weft_host table.
 *
 * Every struct but weft_string begins with its size and only grows at the end. Set `size` to the
 * sizeof that you compiled with and leave unused fields zero. The host copies what it is given, and
 * refuses fields that it does not know unless they are zero, so a provider never compares sizes.
 * Strings and `data` pointers are not copied: they must be static.
 *
 * Later hosts know more element types, so take types by a list of your own. A node of the "weft"
 * domain changes its meaning only with a new opset, so give a kernel for one a `last_opset`.
 *
 * A callback that fails returns what host->fail() returns. The host adds the model and the node.
 */
#ifndef WEFT_PROVIDER_H
#define WEFT_PROVIDER_H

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

/* Rises whenever the host offers more. A host runs providers of its level and all lower ones. */
#define WEFT_ABI_LEVEL 1

typedef struct weft_node weft_node;         /* a node of a graph, while a model loads */
typedef struct weft_registry weft_registry; /* what a provider has registered, during `load` */
typedef struct weft_settings weft_settings; /* a provider's options, during `open` */
typedef struct weft_context weft_context;   /* the host's side of a call */

/* ---- Kernels ---- */

#define WEFT_UNKNOWN_RANK (-1)

/*
 * `data` is the first element, aligned for its type and no more: it may be a caller's memory. A
 * tensor is dense and row-major unless the kernel opted in to strides, and `strides` is right
 * either way. Strides count elements, and may be zero or negative. The bytes of an input's strings
 * last as long as the run, so an output may point to them.
 */
typedef struct weft_tensor {
    size_t size;
    weft_type type;
    int32_t rank;
    void *data;
    size_t count; /* the product of dims; it and the size in bytes fit a ptrdiff_t */
    int64_t dims[WEFT_MAX_RANK];
    int64_t strides[WEFT_MAX_RANK];
} weft_tensor;

/* What a kernel sees of a node while the model loads. Nothing in it outlives the callback. */
typedef struct weft_setup {
    size_t size;
    weft_node *node;
    void *instance;   /* from the provider's `open` */
    const void *data; /* from the weft_kernel */
    void *state;      /* `prepare` sets it; it must not change afterwards */
} weft_setup;

/*
 * One execution of a node. An input or output that the node leaves out is NULL, and both arrays
 * can be read up to the kernel's `max_inputs` and `max_outputs`.
 */
typedef struct weft_call {
    size_t size;
    weft_context *context;
    void *instance;
    const void *data;
    const void *state;
    size_t input_count;
    const weft_tensor *const *inputs;
    size_t output_count;
    weft_tensor *const *outputs;
    size_t threads;      /* the most workers that this call can get, at least 1 */
    size_t scratch_size; /* `reshape` sets it */
    void *scratch;       /* that many bytes, aligned to 64, during `run` */
    void *stream;        /* for a device provider, this run's stream */
} weft_call;

/* Sets of inputs. Those from index 31 on share a bit. */
#define WEFT_INPUT(index) ((uint32_t)1 << ((index) < 31 ? (index) : 31))
#define WEFT_ALL_INPUTS UINT32_MAX

/*
 * How a provider runs one operator. A node goes to the first registered kernel whose key and
 * counts fit and whose `supports` agrees. Only `op` and `run` are required.
 */
typedef struct weft_kernel {
    size_t size;
    const char *domain; /* NULL or "" for the default one */
    const char *op;
    int32_t first_opset; /* of the model's import for the domain; 0 for no limit */
    int32_t last_opset;

    uint32_t required_inputs; /* this many leading inputs are never NULL */
    uint32_t max_inputs;      /* up to 1024; 0 for any number, none of them NULL */
    uint32_t max_outputs;     /* up to 1024; 0 for any number. Above 1, output 0 may be NULL too */

    uint32_t shape_inputs;    /* those whose data `reshape` reads; always in host memory */
    uint32_t strided_inputs;  /* those that may come with any strides */
    uint32_t in_place_inputs; /* those whose memory output 0 may take, if dense and of its shape */

    const void *data; /* passed to the callbacks, so that a table of kernels can share them */

    /* NULL to take the node, or why not: a static string or one from host->reason(). */
    const char *(*supports)(const weft_setup *setup);

    /* For custom domains: a type for each output. All start as that of input 0. */
    void (*infer_types)(const weft_setup *setup, weft_type *types);

    /* Once for each node: reads attributes and packs weights. */
    weft_status (*prepare)(weft_setup *setup);

    /*
     * Before every run, so keep it cheap: checks shapes, and sets `scratch_size` and each output's
     * rank and dims. An output left at WEFT_UNKNOWN_RANK gets its memory from
     * host->allocate_output() during `run`. Without this callback, output 0 has the shape of input
     * 0.
     */
    weft_status (*reshape)(weft_call *call);

    /* Fills the outputs. Many threads may be in it at once. Skipped if all outputs are empty. */
    weft_status (*run)(weft_call *call);

    /* Frees a `state` that is not NULL, also after a failed `prepare`. */
    void (*destroy)(void *state);
} weft_kernel;

/* ---- Extensions, registered with host->add_extension() ---- */

/*
 * A provider that compiles subgraphs. The host gathers the nodes that it claims into acyclic
 * partitions, each a node for `kernel`, whose `prepare` compiles it. Of the kernel's key and counts
 * nothing is read. A node for which the provider also has a plain kernel goes to that kernel.
 */
#define WEFT_EXTENSION_COMPILER "weft.compiler"
typedef struct weft_compiler {
    size_t size;
    const char *(*claims)(const weft_setup *setup); /* as `supports` */
    const weft_kernel *kernel;
} weft_compiler;

/*
 * A provider that stands before another's kernels. Whatever its operator, a node is offered to the
 * callbacks of `kernel` if a later provider in the list has a kernel for it in host memory: the
 * next kernel. The counts and sets of inputs are the next kernel's. Wrapped nodes are not fused,
 * and a float32 output of the model that no kernel computes passes through a Cast to its own type.
 */
#define WEFT_EXTENSION_WRAPPER "weft.wrapper"
typedef struct weft_wrapper {
    size_t size;
    const weft_kernel *kernel;
} weft_wrapper;

typedef struct weft_next weft_next; /* the next kernel, prepared for a node */

/* Where an input's elements come from, through any views of them. */
typedef enum weft_origin {
    WEFT_FROM_ELSEWHERE = 0,
    WEFT_FROM_CONSTANT = 1,
    WEFT_FROM_THIS_PROVIDER = 2
} weft_origin;

/* Rewrites some of a constant's elements. The result depends on them and the options alone. */
typedef void weft_change_fn(void *instance, void *elements, size_t count);

typedef enum weft_direction {
    WEFT_TO_DEVICE = 0,
    WEFT_TO_HOST = 1,
    WEFT_WITHIN_DEVICE = 2
} weft_direction;

/*
 * A provider with memory of its own. The tensors, scratch and packed weights of its kernels then
 * lie there, and the host inserts the copies. The host offsets device pointers and never reads
 * through them. Work on one stream happens in order, and may finish as late as `synchronize`; a
 * copy has read host memory by the time it returns. Experimental: it may change until it has been
 * proven on real hardware.
 */
#define WEFT_EXTENSION_DEVICE "weft.device.experimental"
typedef struct weft_device {
    size_t size;
    weft_status (*allocate)(void *instance, size_t bytes, void **memory); /* aligned to 64 */
    void (*free)(void *instance, void *memory);
    weft_status (*copy)(void *instance, void *stream, void *to, const void *from, size_t bytes,
                        weft_direction direction);
    weft_status (*create_stream)(void *instance, void **stream);
    void (*destroy_stream)(void *instance, void *stream);
    weft_status (*synchronize)(void *instance, void *stream);

    /* The rest is optional. This copies within the device, between any two views of one shape. */
    weft_status (*copy_view)(void *instance, void *stream, const weft_tensor *to,
                             const weft_tensor *from);

    /* The device's number. Instances with the same one share memory, whatever their options. */
    int32_t (*number)(void *instance);

    /* Waits for all work on the device, that of other libraries too. */
    weft_status (*synchronize_device)(void *instance);
} weft_device;

/* ---- The host ---- */

/* Each is set only if both the processor and the operating system support it. */
#define WEFT_CPU_AVX2 0x01u   /* with FMA and F16C */
#define WEFT_CPU_AVX512 0x02u /* F, BW, DQ and VL */
#define WEFT_CPU_AVX512_VNNI 0x04u
#define WEFT_CPU_NEON 0x08u
#define WEFT_CPU_NEON_DOT 0x10u

/* `worker` is below call->threads, and no two tasks that run at once share it. */
typedef void weft_task_fn(void *user, size_t index, size_t worker);
typedef void weft_team_fn(void *user, size_t member, size_t members);
typedef weft_status weft_pack_fn(void *user, void *packed);

/* Lives as long as the process. */
typedef struct weft_host {
    size_t size;
    uint32_t abi_level;
    uint32_t cpu_features;

    /* At any time. Call `fail` on the thread that the host called you on. */
    weft_status (*fail)(weft_status status, const char *format, ...) WEFT_PRINTF(2, 3);
    const char *(*reason)(const char *format, ...)WEFT_PRINTF(1, 2); /* lasts until the next */
    void (*log)(weft_log_level level, const char *format, ...) WEFT_PRINTF(2, 3);
    void *(*allocate)(size_t count, size_t size); /* zeroed, aligned to 64; NULL after a `fail` */
    void (*free)(void *memory);
    const char *(*type_name)(weft_type type);
    size_t (*type_size)(weft_type type);

    /* During `load`. */
    weft_status (*add_kernel)(weft_registry *registry, const weft_kernel *kernel);
    weft_status (*add_extension)(weft_registry *registry, const char *name, const void *extension);

    /* During `open`: the value of a declared option, or its default. */
    const char *(*option)(const weft_settings *settings, const char *key);

    /* On a node. What these return is valid until your callback returns. */
    const char *(*node_name)(const weft_node *node);
    const char *(*node_domain)(const weft_node *node);
    const char *(*node_op)(const weft_node *node);
    int32_t (*node_opset)(const weft_node *node);
    size_t (*input_count)(const weft_node *node);
    size_t (*output_count)(const weft_node *node);
    weft_type (*input_type)(const weft_node *node, size_t index); /* WEFT_UNDEFINED if left out */
    weft_type (*output_type)(const weft_node *node, size_t index);
    const char *(*output_name)(const weft_node *node, size_t index); /* "" if left out */

    /*
     * Attributes. One that is absent or of another kind gives `fallback`, or NULL and count 0. The
     * model fails to load if one is asked for, but by the end of `prepare` never as its own kind.
     */
    const char *(*attribute_name)(const weft_node *node, size_t index); /* NULL past the last */
    int64_t (*attribute_int)(const weft_node *node, const char *name, int64_t fallback);
    float (*attribute_float)(const weft_node *node, const char *name, float fallback);
    const char *(*attribute_string)(const weft_node *node, const char *name, const char *fallback);
    const int64_t *(*attribute_ints)(const weft_node *node, const char *name, size_t *count);
    const float *(*attribute_floats)(const weft_node *node, const char *name, size_t *count);
    const char *const *(*attribute_strings)(const weft_node *node, const char *name, size_t *count);
    const weft_tensor *(*attribute_tensor)(const weft_node *node, const char *name);

    /* The type and shape of a constant input, or NULL if it is not one. Do not read `data`. */
    const weft_tensor *(*constant)(const weft_node *node, size_t index);

    /* The elements of a constant input, in host memory. Large ones are costly: ask in `prepare`. */
    weft_status (*constant_data)(weft_node *node, size_t index, const void **data);

    /* During `prepare`: zeroed memory that the host frees with the node. NULL after a `fail`. */
    void *(*node_memory)(weft_node *node, size_t count, size_t size);

    /*
     * During `prepare`: `bytes` bytes made by `pack` from the constant `inputs`, shared with every
     * node of any session that has the same provider, options, `layout` and constants. `pack` is
     * called only if there is no such copy yet, with memory that is not cleared. The host frees it.
     */
    weft_status (*shared_pack)(weft_node *node, const char *layout, uint32_t inputs, size_t bytes,
                               weft_pack_fn *pack, void *user, const void **packed);

    /*
     * During `prepare`: says that the kernel has no more use for a constant's elements. The input
     * then comes with its shape, and `data` may be NULL. Other constants come as any input does.
     */
    void (*drop_constant)(weft_node *node, size_t index);

    /*
     * On a partition or a weft.Chain: its nodes in running order, NULL past the last. Values have
     * ids, the same on the whole and on its nodes; one that is left out has -1.
     */
    weft_node *(*partition_node)(const weft_node *partition, size_t index);
    int64_t (*input_id)(const weft_node *node, size_t index);
    int64_t (*output_id)(const weft_node *node, size_t index);

    /* During `run`: gives memory to a late output, whose rank and dims you have set. */
    weft_status (*allocate_output)(weft_call *call, size_t index);

    /* During `run`: zeroed host memory for new strings, until the run ends. NULL after a `fail`. */
    void *(*run_memory)(const weft_call *call, size_t count, size_t size);

    /* During `run`, from any thread. A long kernel polls it, and returns WEFT_ERROR_CANCELLED. */
    int (*cancelled)(const weft_call *call);

    /* During `run`, not nested: calls `task` for each index below `count`, and waits for all. */
    void (*parallel_for)(const weft_call *call, size_t count, weft_task_fn *task, void *user);

    /*
     * During `run`, not nested: calls `body` once on each member of a team that runs at the same
     * time. The host picks the size, from 1 to `most`. Members meet at `barrier`.
     */
    void (*team)(const weft_call *call, size_t most, weft_team_fn *body, void *user);
    void (*barrier)(const weft_call *call);

    /* At any time: as weft_convert() in weft.h. */
    weft_status (*convert)(void *to, weft_type to_type, const void *from, weft_type from_type,
                           size_t count, weft_rounding rounding);

    /*
     * During `prepare`: the type in which to pack a constant input that holds weights. For float32,
     * float16 and bfloat16 it is int8 if the session's `weights` key asks for that. Otherwise it is
     * the half type that loses nothing, or else the key's type. A kernel may pass this over.
     */
    weft_type (*storage_type)(const weft_node *node, size_t index);

    /* During a wrapper's `prepare`. */
    const weft_kernel *(*next_kernel)(weft_node *node);
    weft_origin (*input_origin)(const weft_node *node, size_t index);

    /*
     * These change the node, for the next kernel and for the wrapper's own calls. `exact_in` is a
     * type that holds the changed elements. prepare_next() then fails unless the next kernel reads
     * the string attribute, whose name and text must be static.
     */
    weft_status (*change_constant)(weft_node *node, size_t index, weft_change_fn *change,
                                   weft_type exact_in);
    weft_status (*add_attribute)(weft_node *node, const char *name, const char *text);
    weft_status (*prepare_next)(weft_node *node, const weft_next **next);

    /*
     * From a wrapper's `reshape` and `run`, with the very call that they were given. The next
     * kernel gets the scratch that follows the wrapper's own, which must be a multiple of 64 bytes.
     * `inputs` is as long as the call's array, and has tensors of the same shapes: the call's, or
     * changed copies of all `size` bytes of them.
     */
    weft_status (*reshape_next)(weft_call *call, const weft_next *next);
    weft_status (*run_next)(weft_call *call, const weft_next *next,
                            const weft_tensor *const *inputs, size_t own_scratch);
} weft_host;

/* ---- The provider ---- */

/* A key of the provider's INI section. */
typedef struct weft_option {
    size_t size;
    const char *key;      /* in lower case */
    const char *fallback; /* the default */
    const char *choices;  /* such as "auto|avx2|portable", or NULL for any text */
    const char *help;
} weft_option;

/* Only `abi_level` and `load` are required. */
typedef struct weft_provider {
    size_t size;
    uint32_t abi_level; /* the WEFT_ABI_LEVEL that it needs */
    const char *description;
    const weft_option *const *options; /* ends with NULL */

    /* Once in a process: keep `host`, and register kernels and extensions. */
    weft_status (*load)(const weft_host *host, weft_registry *registry);

    /* NULL if it can be used on this machine, or why not. */
    const char *(*probe)(void);

    /* For each session. The instance is shared by all of the session's runs. */
    weft_status (*open)(const weft_settings *settings, void **instance);
    void (*close)(void *instance);
} weft_provider;

/* The one symbol that a provider exports. */
WEFT_EXPORT const weft_provider *weft_provider_entry(void);

#ifdef __cplusplus
}
#endif

#endif /* WEFT_PROVIDER_H */
