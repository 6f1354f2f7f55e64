#include "tests/core/expect.h"

#include <pthread.h>

#include "core/plugin/pack_cache.h"

#define BYTES 100

static const digest key = {1, 2};

static weft_status count_packs(void *user, void *packed)
{
    memset(packed, ++*(int *)user, BYTES);
    return WEFT_OK;
}

static weft_status refuse(void *user, void *packed)
{
    (void)user;
    (void)packed;
    return weft_fail(WEFT_ERROR_MODEL, "bad weights");
}

static int first_byte(const packed_weights *entry)
{
    return *(const uint8_t *)pack_cache_data(entry);
}

static void a_key_is_packed_once_while_anyone_holds_it(void **state)
{
    (void)state;
    int packs = 0;
    packed_weights *first = NULL;
    packed_weights *second = NULL;
    packed_weights *other = NULL;
    expect_ok(pack_cache_acquire(key, NULL, BYTES, count_packs, &packs, &first));
    expect_ok(pack_cache_acquire((digest){1, 3}, NULL, BYTES, count_packs, &packs, &other));
    expect_ok(pack_cache_acquire(key, NULL, BYTES, count_packs, &packs, &second));
    assert_ptr_equal(pack_cache_data(first), pack_cache_data(second));
    assert_int_equal((uintptr_t)pack_cache_data(first) % 64, 0);

    pack_cache_release(first);
    assert_int_equal(first_byte(second), 1);
    pack_cache_release(second);
    assert_int_equal(first_byte(other), 2);
    expect_ok(pack_cache_acquire(key, NULL, BYTES, count_packs, &packs, &first));
    assert_int_equal(first_byte(first), 3);
    pack_cache_release(first);
    pack_cache_release(other);
}

static void a_failed_pack_leaves_nothing_behind(void **state)
{
    (void)state;
    int packs = 0;
    packed_weights *entry = NULL;
    expect_error(pack_cache_acquire(key, NULL, BYTES, refuse, NULL, &entry), WEFT_ERROR_MODEL,
                 "bad weights");
    assert_null(entry);
    expect_ok(pack_cache_acquire(key, NULL, BYTES, count_packs, &packs, &entry));
    assert_int_equal(packs, 1);
    pack_cache_release(entry);
}

/* Returns only when both sessions are packing. */
static weft_status pack_together(void *barrier, void *packed)
{
    memset(packed, 7, BYTES);
    pthread_barrier_wait(barrier);
    return WEFT_OK;
}

static void *acquire_together(void *barrier)
{
    packed_weights *entry = NULL;
    pack_cache_acquire(key, NULL, BYTES, pack_together, barrier, &entry);
    return entry;
}

static void two_who_pack_at_once_end_up_with_one_copy(void **state)
{
    (void)state;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread;
    expect(pthread_create(&thread, NULL, acquire_together, &barrier) == 0);
    packed_weights *mine = acquire_together(&barrier);
    void *theirs = NULL;
    pthread_join(thread, &theirs);
    pthread_barrier_destroy(&barrier);

    expect(mine != NULL && mine == theirs);
    pack_cache_release(theirs);
    assert_int_equal(first_byte(mine), 7);
    pack_cache_release(mine);
}

/* The instance counts the device's blocks. */
static weft_status allocate_on_device(void *instance, size_t bytes, void **memory)
{
    ++*(int *)instance;
    *memory = malloc(bytes);
    return WEFT_OK;
}

static void free_on_device(void *instance, void *memory)
{
    --*(int *)instance;
    free(memory);
}

static void device_weights_hold_their_provider(void **state)
{
    (void)state;
    int blocks = 0;
    int packs = 0;
    const plugin module = {.device = {.allocate = allocate_on_device, .free = free_on_device}};
    provider device = {.module = &module, .instance = &blocks, .references = 1};
    packed_weights *entry = NULL;
    expect_ok(pack_cache_acquire(key, &device, BYTES, count_packs, &packs, &entry));
    expect(blocks == 1 && device.references == 2);
    pack_cache_release(entry);
    expect(blocks == 0 && device.references == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_is_packed_once_while_anyone_holds_it),
        cmocka_unit_test(a_failed_pack_leaves_nothing_behind),
        cmocka_unit_test(two_who_pack_at_once_end_up_with_one_copy),
        cmocka_unit_test(device_weights_hold_their_provider),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
