/*
 * For each line that it reads, prints what this machine can do just then on so many threads:
 * floating-point operations a second in float32, and bytes a second read from memory. It shares no
 * code with Weft's kernels.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    MOST_THREADS = 256,
    TRIALS = 3,
    SUMS = 12, /* independent ones, enough to keep every multiplier busy */
    STEPS = 10000000,
    LINE_BYTES = 64,
    CACHES = 3,         /* to prefetch into: none, the first level or the second */
    WAYS = 12 * CACHES, /* to read: in 1 to 12 runs, with each of those */
    LEAD_BYTES = 2048,
    STAGGER_BYTES = 67 * LINE_BYTES
};

#define MEMORY_BYTES ((size_t)1 << 30)

typedef struct reading {
    size_t streams;
    size_t cache;
} reading;

typedef struct share {
    const char *memory; /* NULL to multiply */
    size_t bytes;
    reading way;
    double done;
} share;

/* Each gives how many operations it did. The empty statement keeps them from being left out. */
#define MULTIPLIER(name, bytes, constraint)                                                        \
    static double name(void)                                                                       \
    {                                                                                              \
        typedef float lanes __attribute__((vector_size(bytes)));                                   \
        lanes sums[SUMS] = {{0}};                                                                  \
        lanes factor = {0};                                                                        \
        for (int step = 0; step < STEPS; step++) {                                                 \
            _Pragma("GCC unroll 12") for (int i = 0; i < SUMS; i++)                                \
            {                                                                                      \
                __asm__ volatile("" : constraint(factor));                                         \
                sums[i] += factor * factor;                                                        \
                __asm__ volatile("" : constraint(sums[i]));                                        \
            }                                                                                      \
        }                                                                                          \
        return 2.0 * STEPS * SUMS * (bytes) / sizeof(float);                                       \
    }

#if defined(__x86_64__)
__attribute__((target("avx512f"))) MULTIPLIER(multiply_avx512, 64, "+v");
__attribute__((target("avx2,fma"))) MULTIPLIER(multiply_avx2, 32, "+x");
MULTIPLIER(multiply_plain, 16, "+x");

static double multiply(void)
{
    if (__builtin_cpu_supports("avx512f")) {
        return multiply_avx512();
    }
    return __builtin_cpu_supports("fma") ? multiply_avx2() : multiply_plain();
}
#elif defined(__aarch64__)
MULTIPLIER(multiply, 16, "+w");
#else
MULTIPLIER(multiply, 16, "+m");
#endif

/* Memory delivers several distant runs of addresses faster than one, if they differ in banks. */
static double read_lines(const share *part)
{
    const size_t streams = part->way.streams;
    const size_t length = part->bytes / streams - STAGGER_BYTES;
    for (size_t at = 0; at < length; at += LINE_BYTES) {
        for (size_t stream = 0; stream < streams; stream++) {
            const char *line = part->memory + stream * length + at;
            if (part->way.cache == 1) {
                __builtin_prefetch(line + LEAD_BYTES, 0, 3);
            } else if (part->way.cache == 2) {
                __builtin_prefetch(line + LEAD_BYTES, 0, 2);
            }
            (void)*(const volatile char *)line;
        }
    }
    return (double)(streams * length);
}

static void *work(void *argument)
{
    share *part = argument;
    part->done = part->memory != NULL ? read_lines(part) : multiply();
    return NULL;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double rate(size_t count, const char *memory, reading way)
{
    pthread_t threads[MOST_THREADS];
    share parts[MOST_THREADS];
    const double start = now();
    for (size_t i = 0; i < count; i++) {
        const size_t bytes = MEMORY_BYTES / count;
        parts[i] = (share){memory != NULL ? memory + i * bytes : NULL, bytes, way, 0};
        if (pthread_create(&threads[i], NULL, work, &parts[i]) != 0) {
            perror("limits: a thread does not start");
            exit(1);
        }
    }
    double done = 0;
    for (size_t i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        done += parts[i].done;
    }
    return done / (now() - start);
}

static reading best_reading(size_t threads, const char *memory)
{
    double totals[WAYS] = {0};
    size_t best = 0;
    for (size_t trial = 0; trial < (size_t)TRIALS * WAYS; trial++) {
        const size_t way = trial % WAYS;
        totals[way] += rate(threads, memory, (reading){1 + way / CACHES, way % CACHES});
    }
    for (size_t way = 0; way < WAYS; way++) {
        best = totals[way] > totals[best] ? way : best;
    }
    return (reading){1 + best / CACHES, best % CACHES};
}

int main(int count, char **arguments)
{
    const size_t threads = count == 2 ? strtoul(arguments[1], NULL, 10) : 0;
    char *memory =
        mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (threads < 1 || threads > MOST_THREADS || memory == MAP_FAILED) {
        (void)fprintf(stderr, "Usage: limits THREADS; it needs 1 GB of memory\n");
        return 2;
    }
    (void)madvise(memory, MEMORY_BYTES, MADV_HUGEPAGE);
    memset(memory, 1, MEMORY_BYTES);
    const reading way = best_reading(threads, memory);
    for (int next = getchar(); next != EOF; next = getchar()) {
        const double flops = rate(threads, NULL, way);
        printf("%.0f %.0f\n", flops, rate(threads, memory, way));
        (void)fflush(stdout);
    }
    return 0;
}
