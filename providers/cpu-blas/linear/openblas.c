/*
 * Products by OpenBLAS. It starts threads and maps buffers as it loads, so it is opened only when a
 * model first needs it, and then stays.
 */
#include <cblas.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/product.h"

#define LIBRARY "libopenblas.so.0"

enum {
    COPIED_SIDE = 128,     /* of the blocks in which a matrix with awkward strides is copied */
    LONGEST_SIDE = 1 << 30 /* sizes are ints */
};

static struct {
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *dgemm;
    bool one_caller; /* the build without threads gives wrong results under concurrent calls */
    char problem[512];
} library;

static pthread_once_t loading = PTHREAD_ONCE_INIT;
static pthread_mutex_t calling = PTHREAD_MUTEX_INITIALIZER;

/* OpenBLAS maps a large buffer for each of its threads and each caller, and retries for ever. */
static bool has_address_space(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        return true;
    }
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    size_t megabytes = 64 + 2 * 144 * (size_t)(processors < 1 ? 1 : processors);
    void *trial = mmap(NULL, megabytes << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED) {
        (void)snprintf(library.problem, sizeof(library.problem),
                       "it takes up to %zu MB of address space, more than ulimit -v leaves",
                       megabytes);
        return false;
    }
    munmap(trial, megabytes << 20);
    return true;
}

static void note_loader_error(void)
{
    (void)snprintf(library.problem, sizeof(library.problem), "%s", dlerror());
}

static void *find(void *handle, const char *name)
{
    void *symbol = dlsym(handle, name);
    if (symbol == NULL) {
        note_loader_error();
    }
    return symbol;
}

#define FIND(handle, name) ((__typeof__(name) *)find(handle, #name))

static void load_library(void)
{
    if (!has_address_space()) {
        return;
    }
    void *handle = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
    bool ours = handle == NULL;
    if (ours) {
        handle = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    }
    if (handle == NULL) {
        note_loader_error();
        return;
    }
    library.sgemm = FIND(handle, cblas_sgemm);
    library.dgemm = FIND(handle, cblas_dgemm);
    int (*get_parallel)(void) = FIND(handle, openblas_get_parallel);
    void (*set_threads)(int) = FIND(handle, openblas_set_num_threads);
    char *(*core_name)(void) = FIND(handle, openblas_get_corename);
    if (get_parallel == NULL || set_threads == NULL || core_name == NULL) {
        return;
    }
    library.one_caller = get_parallel() == OPENBLAS_SEQUENTIAL;
    /* Our pool shares the work out. The count is the process's, so an earlier user's stands. */
    if (ours) {
        set_threads(1);
    }
    host->log(WEFT_LOG_INFO, "cpu-blas: OpenBLAS with %s kernels", core_name());
}

/* A matrix as BLAS describes it. */
typedef struct operand {
    const void *data;
    enum CBLAS_TRANSPOSE transpose;
    blasint stride;
} operand;

static bool lines_fit(ptrdiff_t line_stride, ptrdiff_t step, size_t length)
{
    return step == 1 && line_stride >= (ptrdiff_t)length && line_stride <= LONGEST_SIDE;
}

static bool blas_can_read(matrix view, size_t rows, size_t columns)
{
    return lines_fit(view.row_stride, view.column_stride, columns) ||
           lines_fit(view.column_stride, view.row_stride, rows);
}

static operand describe(const multiplier *self, matrix view, size_t rows, size_t columns,
                        void *spare)
{
    if (lines_fit(view.row_stride, view.column_stride, columns)) {
        return (operand){view.data, CblasNoTrans, (blasint)view.row_stride};
    }
    if (lines_fit(view.column_stride, view.row_stride, rows)) {
        return (operand){view.data, CblasTrans, (blasint)view.column_stride};
    }
    copy_matrix(self->simd, dense_matrix(spare, self->type, columns), view, rows, columns);
    return (operand){spare, CblasNoTrans, (blasint)columns};
}

/* Adds a b to `out`. */
static void add_block(const multiplier *self, const product *block, char *scratch)
{
    operand a = describe(self, block->a, block->rows, block->depth, scratch);
    operand b =
        describe(self, block->b, block->depth, block->columns, scratch + self->scratch_size / 2);
    blasint rows = (blasint)block->rows;
    blasint columns = (blasint)block->columns;
    blasint depth = (blasint)block->depth;
    blasint stride = rows == 1 ? columns : (blasint)block->out.row_stride;
    if (library.one_caller) {
        pthread_mutex_lock(&calling);
    }
    if (self->type == WEFT_FLOAT32) {
        library.sgemm(CblasRowMajor, a.transpose, b.transpose, rows, columns, depth, 1.0F, a.data,
                      a.stride, b.data, b.stride, 1.0F, block->out.data, stride);
    } else {
        library.dgemm(CblasRowMajor, a.transpose, b.transpose, rows, columns, depth, 1.0, a.data,
                      a.stride, b.data, b.stride, 1.0, block->out.data, stride);
    }
    if (library.one_caller) {
        pthread_mutex_unlock(&calling);
    }
}

static void compute_openblas(const multiplier *self, const product *job, void *scratch)
{
    bool direct = blas_can_read(job->a, job->rows, job->depth) &&
                  blas_can_read(job->b, job->depth, job->columns);
    const size_t side = direct ? LONGEST_SIDE : COPIED_SIDE;
    const size_t most_rows = job->out.row_stride > LONGEST_SIDE ? 1 : side;

    start_product(self, job);
    for (size_t row = 0; row < job->rows; row += most_rows) {
        for (size_t column = 0; column < job->columns; column += side) {
            for (size_t step = 0; step < job->depth; step += side) {
                const product block = {
                    .rows = at_most(job->rows - row, most_rows),
                    .columns = at_most(job->columns - column, side),
                    .depth = at_most(job->depth - step, side),
                    .a = matrix_from(job->a, row, step),
                    .b = matrix_from(job->b, step, column),
                    .out = matrix_from(job->out, row, column),
                };
                add_block(self, &block, scratch);
            }
        }
    }
    activate_product(job);
}

const char *openblas_multiplier(multiplier *made, const simd_table *simd, weft_type type)
{
    pthread_once(&loading, load_library);
    *made = (multiplier){
        .simd = simd,
        .type = type,
        .scratch_size = 2 * COPIED_SIDE * COPIED_SIDE * element_size(type),
        .compute = compute_openblas,
    };
    return library.problem[0] == '\0' ? NULL : library.problem;
}
