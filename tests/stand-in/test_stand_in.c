/* The provider's tests prove only as much as the stand-in catches. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "tests/stand-in/sample_kernels.h"
#include "tests/stand-in/stand_in.h"

#define COUNT 2048
#define BYTES (COUNT * sizeof(unsigned int))
#define POISON 0x7fff7fffU

static cudaStream_t stream;
static unsigned int *on_device;
static unsigned int *pinned;

static int set_up(void **state)
{
    (void)state;
    return cudaSetDevice(0) != cudaSuccess ||
           cudaStreamCreateWithFlags(&stream, cudaStreamDefault) != cudaSuccess ||
           cudaMalloc((void **)&on_device, BYTES) != cudaSuccess ||
           cudaHostAlloc((void **)&pinned, BYTES, 0) != cudaSuccess;
}

static int tear_down(void **state)
{
    (void)state;
    return cudaStreamDestroy(stream) != cudaSuccess || cudaFree(on_device) != cudaSuccess ||
           cudaFreeHost(pinned) != cudaSuccess || stand_in_take_misuse() != NULL;
}

static void fetch(void)
{
    assert_int_equal(cudaMemcpyAsync(pinned, on_device, BYTES, cudaMemcpyDeviceToHost, stream), 0);
    assert_int_equal(cudaStreamSynchronize(stream), 0);
}

static void run(sample which, unsigned int blocks, unsigned int threads)
{
    size_t shared_bytes = threads * sizeof(unsigned int);
    assert_int_equal(launch_sample(stream, which, blocks, threads, shared_bytes, on_device), 0);
    fetch();
}

static void expect_misuse(cudaError_t error, const char *words)
{
    assert_int_equal(error != cudaSuccess ? error : cudaStreamSynchronize(stream),
                     cudaErrorUnknown);
    const char *text = stand_in_take_misuse();
    assert_true(text != NULL && strstr(text, words) != NULL);
}

static void expect_crash(void (*action)(void))
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        close(STDERR_FILENO);
        (void)signal(SIGSEGV, SIG_DFL);
        (void)signal(SIGILL, SIG_DFL);
        action();
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_not_equal(status, 0);
}

static void threads_meet_in_warps_and_blocks(void **state)
{
    (void)state;
    for (unsigned int threads = 32; threads <= 1024; threads *= 2) {
        run(SAMPLE_BLOCK_SUMS, 2, threads);
        assert_int_equal(pinned[threads - 1], threads * (threads - 1) / 2);
        assert_int_equal(pinned[threads], threads * (3 * threads - 1) / 2);
        run(SAMPLE_MIRROR, 2, threads - 3);
        for (unsigned int i = 0; i < threads - 3; i++) {
            assert_int_equal(pinned[i], threads - 4 - i);
        }
        run(SAMPLE_VOTES, 1, threads);
        assert_int_equal(pinned[threads - 2], 0x2aaaaaaa);
    }
}

static void a_missing_barrier_gives_poison(void **state)
{
    (void)state;
    run(SAMPLE_MIRROR_UNSYNCED, 1, 64);
    assert_true(pinned[0] == POISON || pinned[63] == POISON);
}

static void what_would_hang_or_overrun_is_reported(void **state)
{
    (void)state;
    expect_misuse(launch_sample(stream, SAMPLE_TWO_BARRIERS, 1, 64, 0, on_device), "two barriers");
    expect_misuse(launch_sample(stream, SAMPLE_MISSING_LANE, 1, 32, 0, on_device), "would hang");
    expect_misuse(launch_sample(stream, SAMPLE_MIRROR, 1, 32, 124, on_device), "shared memory");
}

static void launches_keep_to_the_limits(void **state)
{
    (void)state;
    const cudaError_t refused = cudaErrorInvalidConfiguration;
    assert_int_equal(launch_sample(stream, SAMPLE_NUMBERS, 0, 32, 0, on_device), refused);
    assert_int_equal(launch_sample(stream, SAMPLE_NUMBERS, 1, 1025, 0, on_device), refused);
    assert_int_equal(launch_sample(stream, SAMPLE_NUMBERS, 1, 1, 49153, on_device), refused);
}

static void memory_of_the_wrong_side_is_refused(void **state)
{
    (void)state;
    unsigned int on_host[64] = {0};
    for (size_t i = 0; i < 64; i++) { /* whatever the low byte of its address */
        expect_misuse(launch_sample(stream, SAMPLE_NUMBERS, 1, 1, 0, on_host + i),
                      "outside the device");
    }
    expect_misuse(cudaMemcpyAsync(on_device, on_host, 4, cudaMemcpyHostToDevice, stream), "wrong");
    expect_misuse(cudaMemsetAsync(on_device + 1, 0, BYTES, stream), "not within");
    assert_int_equal(cudaSetDevice(1), 0);
    expect_misuse(cudaStreamSynchronize(stream), "current device");
    assert_int_equal(cudaSetDevice(0), 0);
}

static void read_on_the_host(void)
{
    pinned[0] = on_device[0];
}

static void access_misaligned(void)
{
    (void)launch_sample(stream, SAMPLE_MISALIGNED, 1, 1, 0, on_device);
    (void)cudaStreamSynchronize(stream);
}

static void what_hardware_traps_on_crashes(void **state)
{
    (void)state;
    expect_crash(read_on_the_host);
    expect_crash(access_misaligned);
}

static void work_happens_as_late_as_it_may(void **state)
{
    (void)state;
    fetch();
    assert_int_equal(pinned[COUNT - 1], POISON);

    pinned[0] = 1;
    assert_int_equal(cudaMemcpyAsync(on_device, pinned, 4, cudaMemcpyHostToDevice, stream), 0);
    assert_int_equal(cudaMemcpyAsync(pinned + 1, on_device, 4, cudaMemcpyDeviceToHost, stream), 0);
    pinned[0] = 2;
    assert_int_equal(pinned[1], POISON);
    assert_int_equal(cudaStreamSynchronize(stream), 0);
    assert_int_equal(pinned[1], 2);
}

static void only_a_blocking_stream_follows_the_default_one(void **state)
{
    (void)state;
    cudaStream_t aside = NULL;
    assert_int_equal(cudaStreamCreateWithFlags(&aside, cudaStreamNonBlocking), 0);
    assert_int_equal(launch_sample(NULL, SAMPLE_NUMBERS, 3, 50, 0, on_device), 0);
    assert_int_equal(cudaMemcpyAsync(pinned, on_device, BYTES, cudaMemcpyDeviceToHost, aside), 0);
    assert_int_equal(cudaStreamSynchronize(aside), 0);
    assert_int_equal(pinned[149], POISON);
    fetch();
    assert_int_equal(pinned[149], 149);
    assert_int_equal(cudaStreamDestroy(aside), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(threads_meet_in_warps_and_blocks),
        TEST(a_missing_barrier_gives_poison),
        TEST(what_would_hang_or_overrun_is_reported),
        TEST(launches_keep_to_the_limits),
        TEST(memory_of_the_wrong_side_is_refused),
        TEST(what_hardware_traps_on_crashes),
        TEST(work_happens_as_late_as_it_may),
        TEST(only_a_blocking_stream_follows_the_default_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
