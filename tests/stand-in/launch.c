/* Checks a launch against the hardware's limits, and runs its blocks when their turn comes. */
#include <link.h>
#include <stdalign.h>
#include <string.h>

#include "tests/stand-in/block.h"
#include "tests/stand-in/stand_in.h"

#define MOST_ARGUMENT_BYTES 4096
#define MOST_SHARED_BYTES ((size_t)48 << 10)
#define GUARD_BYTES 256

typedef struct launch {
    stand_in_grid grid;
    alignas(max_align_t) unsigned char arguments[MOST_ARGUMENT_BYTES];
} launch;

stand_in_position stand_in_running;

/* What kernel.cuh declares as `extern __shared__`. */
STAND_IN_API alignas(
    16) _Thread_local unsigned char dynamic_shared_memory[MOST_SHARED_BYTES + GUARD_BYTES];

/* A module's __shared__ variables are its thread-local storage, and it has no other. */
static int poison_static_shared(struct dl_phdr_info *module, size_t size, void *kernel)
{
    (void)size;
    bool has_kernel = false;
    size_t bytes = 0;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t offset = (uintptr_t)kernel - module->dlpi_addr - segment->p_vaddr;
        has_kernel |= segment->p_type == PT_LOAD && offset < segment->p_memsz;
        bytes = segment->p_type == PT_TLS ? segment->p_memsz : bytes;
    }
    if (has_kernel && module->dlpi_tls_data != NULL) {
        stand_in_poison(module->dlpi_tls_data, bytes);
    }
    return has_kernel;
}

static void run_guarded_block(const launch *job, bool backwards)
{
    unsigned char guard[GUARD_BYTES];
    size_t bytes = job->grid.shared_bytes;
    stand_in_poison(dynamic_shared_memory, bytes + GUARD_BYTES);
    memcpy(guard, dynamic_shared_memory + bytes, GUARD_BYTES);
    run_block(&job->grid, job->arguments, backwards);
    if (memcmp(guard, dynamic_shared_memory + bytes, GUARD_BYTES) != 0) {
        stand_in_misuse("a kernel wrote past its %zu bytes of dynamic shared memory", bytes);
    }
}

static void run_grid(const void *arguments)
{
    /* Nothing may rely on the order of blocks or threads, so it changes, and with no short period.
     */
    static uint64_t grids_run;
    bool backwards = __builtin_parityll(grids_run++) != 0;

    const launch *job = arguments;
    uint3 blocks = job->grid.blocks;
    stand_in_running.blocks = blocks;
    stand_in_running.threads = job->grid.threads;
    dl_iterate_phdr(poison_static_shared, (void *)job->grid.kernel);
    uint64_t count = (uint64_t)blocks.x * blocks.y * blocks.z;
    for (uint64_t done = 0; done < count; done++) {
        uint64_t index = backwards ? count - 1 - done : done;
        stand_in_running.block.x = (unsigned int)(index % blocks.x);
        stand_in_running.block.y = (unsigned int)(index / blocks.x % blocks.y);
        stand_in_running.block.z = (unsigned int)(index / blocks.x / blocks.y);
        run_guarded_block(job, backwards);
    }
}

static bool fits(uint3 size, uint3 most)
{
    return size.x - 1 < most.x && size.y - 1 < most.y && size.z - 1 < most.z;
}

/* A bool or a small int, and then the rest of an old pointer in padding that GCC 12 has missed. */
static bool may_be_padded(uintptr_t word)
{
    return (uint8_t)word <= 1 || (uint32_t)word < 1U << 24;
}

static cudaError_t check_launch(const stand_in_grid *grid, size_t size)
{
    uint3 threads = grid->threads;
    if (!fits(grid->blocks, (uint3){INT32_MAX, UINT16_MAX, UINT16_MAX}) ||
        !fits(threads, (uint3){MOST_THREADS, MOST_THREADS, 64}) ||
        threads.x * threads.y * threads.z > MOST_THREADS ||
        grid->shared_bytes > MOST_SHARED_BYTES) {
        return cudaErrorInvalidConfiguration;
    }
    for (size_t i = 0; i < grid->pointer_count; i++) {
        if (stand_in_is_foreign_pointer(grid->pointers[i])) {
            return stand_in_misuse("argument %zu of a kernel points outside the device", i);
        }
    }
    /* Within a struct, a pointer is only known by its looks, so a well-aligned one may pass. */
    for (size_t i = 0; grid->without_padding != NULL && i < size / sizeof(uintptr_t); i++) {
        uintptr_t word = 0;
        memcpy(&word, (const uintptr_t *)grid->without_padding + i, sizeof word);
        if (!may_be_padded(word) && stand_in_is_foreign_pointer(word)) {
            return stand_in_misuse("word %zu of a kernel's arguments points outside the device", i);
        }
    }
    return stand_in_enter("cudaLaunchKernelEx");
}

cudaError_t stand_in_launch(cudaStream_t stream, const stand_in_grid *grid, const void *arguments,
                            size_t size)
{
    cudaError_t error = check_launch(grid, size);
    if (error != cudaSuccess) {
        return error;
    }
    stand_in_lock();
    stand_in_counted.launches++;
    stand_in_unlock();
    launch job = {.grid = *grid};
    memcpy(job.arguments, arguments, size);
    return stand_in_enqueue(stream, run_grid, &job, offsetof(launch, arguments) + size);
}
