/* caching.onnx through a stream, beside plain arrays that are copied whole at each reordering. */
#include "tests/core/state/floats.h"

#include "tests/plugins/fake_device.h"

#define MOST_ROWS 7
#define MOST_POSITIONS 80
#define POSITION_BYTES (sizeof(float) * 2 * 2)

enum {
    X,
    PAST,
    MEMORY
};

/* All four elements of a position are derived from one number, which no other position has,
 * or are all zero. */
typedef struct row {
    float positions[MOST_POSITIONS];
    float memory;
} row;

typedef struct beams {
    weft_session *session;
    weft_stream *stream;
    size_t count;
    size_t length;
    row rows[MOST_ROWS];
    float next_number;
    bool is_joinable; /* `memory` is then no fixed state, but an input */
} beams;

static void set_memory(beams *all, float first)
{
    float elements[MOST_ROWS][2] = {0};
    for (size_t i = 0; i < all->count; i++) {
        elements[i][0] = all->rows[i].memory = first + (float)i;
    }
    weft_value *memory = matrix((int64_t)all->count, 2, elements[0]);
    expect_ok(weft_stream_set(all->stream, MEMORY, memory));
    weft_value_release(memory);
}

static void open_beams(beams *all, const char *providers, size_t count)
{
    *all = (beams){.count = count};
    expect_ok(open_with_state("caching", providers, "present -> past append=2, memory fixed",
                              &all->session));
    expect_ok(weft_stream_open(all->session, &all->stream));
    set_memory(all, 100);
}

static beams open_joinable(weft_session *session, size_t count, float first_number)
{
    beams all = {session, .count = count, .next_number = first_number, .is_joinable = true};
    expect_ok(weft_stream_open(session, &all.stream));
    return all;
}

static void close_beams(beams *all)
{
    weft_stream_free(all->stream);
    weft_session_free(all->session);
}

/* Positions from `first` on, as the model lays them out. */
static weft_value *lay_out(const beams *all, size_t first)
{
    weft_value *made = NULL;
    int64_t dims[] = {(int64_t)all->count, 2, (int64_t)(all->length - first), 2};
    expect_ok(weft_value_create(WEFT_FLOAT32, 4, dims, NULL, &made));
    float *next = weft_value_data(made);
    for (size_t i = 0; i < all->count * 2; i++) {
        for (size_t position = first; position < all->length; position++) {
            const float number = all->rows[i / 2].positions[position];
            *next++ = number == 0 ? 0 : number + (float)(i % 2) / 2;
            *next++ = number == 0 ? 0 : -number;
        }
    }
    return made;
}

static void append(beams *all, size_t positions)
{
    for (size_t i = 0; i < all->count * positions; i++) {
        all->rows[i / positions].positions[all->length + i % positions] = ++all->next_number;
    }
    all->length += positions;
    weft_value *inputs[3] = {lay_out(all, all->length - positions)};
    inputs[MEMORY] =
        all->is_joinable ? matrix((int64_t)all->count, 2, (float[2 * MOST_ROWS]){0}) : NULL;
    weft_value *outputs[3];
    expect_ok(weft_stream_feed(all->stream, inputs, 3, outputs, 3));
    weft_value_release(inputs[X]);
    weft_value_release(inputs[MEMORY]);
    assert_float_equal(*(float *)weft_value_data(outputs[1]),
                       -all->rows[0].positions[all->length - 1], 0);
    weft_value_release(outputs[1]);
    float seen[MOST_ROWS][2] = {0};
    for (size_t i = 0; i < all->count; i++) {
        seen[i][0] = -all->rows[i].memory;
    }
    expect_matrix(outputs[2], (int64_t)all->count, 2, seen[0]);
}

/* Returns how many positions differ between a place's old row and its new one. */
static size_t reorder(beams *all, const size_t *parents, size_t count, size_t *places)
{
    expect_ok(weft_stream_reorder(all->stream, parents, count, places));
    beams old = *all;
    size_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        size_t place = places != NULL ? places[i] : i;
        all->rows[place] = old.rows[parents[i]];
        for (size_t position = 0; position < all->length; position++) {
            differing += place >= old.count || all->rows[place].positions[position] !=
                                                   old.rows[place].positions[position];
        }
    }
    all->count = count;
    return differing;
}

static void expect_cache(const beams *all, const weft_stream *stream)
{
    weft_value *found = state_of(stream, PAST);
    weft_value *wanted = lay_out(all, 0);
    assert_memory_equal(weft_value_dims(found), weft_value_dims(wanted), 4 * sizeof(int64_t));
    assert_memory_equal(weft_value_data(found), weft_value_data(wanted),
                        weft_value_count(wanted) * sizeof(float));
    weft_value_release(found);
    weft_value_release(wanted);
}

static size_t random_below(unsigned *seed, size_t limit)
{
    return (size_t)rand_r(seed) / 16 % limit;
}

static size_t random_parents(unsigned *seed, const beams *all, size_t count, size_t *parents)
{
    for (size_t i = 0; i < count; i++) {
        parents[i] = random_below(seed, all->count);
    }
    return count;
}

static void search_at_random(const char *providers, unsigned seed)
{
    beams all;
    open_beams(&all, providers, 1 + seed % 3);
    weft_stream_reserve(all.stream, seed % MOST_ROWS, seed % 2 * 30);
    append(&all, 1 + seed % 5);
    while (all.length + 2 <= MOST_POSITIONS) {
        size_t parents[MOST_ROWS];
        size_t places[MOST_ROWS];
        size_t count = random_parents(&seed, &all, 1 + random_below(&seed, MOST_ROWS), parents);
        reorder(&all, parents, count, random_below(&seed, 4) > 0 ? places : NULL);
        expect_cache(&all, all.stream);
        if (random_below(&seed, 20) == 0) {
            set_memory(&all, (float)all.length);
        }
        if (random_below(&seed, 5) > 0) {
            append(&all, 1 + random_below(&seed, 2));
        }
    }
    close_beams(&all);
}

static void any_reordering_gives_what_whole_copies_give(void **state)
{
    fake_device_counters *count = *state;
    for (unsigned seed = 0; seed < 40; seed++) {
        search_at_random(seed % 4 < 2 ? "cpu-blas" : "fake-device, cpu-blas", seed);
    }
    assert_int_equal(count->live_allocations, 0);
}

static void a_step_copies_one_position_and_a_reordering_only_diverged_tails(void **state)
{
    const atomic_size_t *copied = &((fake_device_counters *)*state)->bytes[WEFT_WITHIN_DEVICE];
    beams all;
    open_beams(&all, "fake-device, cpu-blas", 1);
    weft_stream_reserve(all.stream, 5, MOST_POSITIONS);
    append(&all, 20);
    size_t parents[5] = {0};
    size_t places[5];
    reorder(&all, parents, 5, places);

    unsigned seed = 1;
    size_t total = 0;
    while (all.length < MOST_POSITIONS) {
        size_t before = *copied;
        append(&all, 1);

        /* The device's Neg takes no strides, so it is given `memory` row by row. */
        assert_int_equal(*copied - before, 5 * (POSITION_BYTES + 2 * sizeof(float)));
        before = *copied;
        size_t differing = reorder(&all, parents, random_parents(&seed, &all, 5, parents), places);
        assert_int_equal(*copied - before, differing * POSITION_BYTES);
        total += differing;
    }
    assert_in_range(total, 60, 60 * 5 * 20 / 4);
    expect_cache(&all, all.stream);
    close_beams(&all);
}

static void a_surviving_row_stays_and_a_new_one_replaces_its_nearest_kin(void **state)
{
    (void)state;
    beams all;
    open_beams(&all, "cpu-blas", 2);
    append(&all, 3);
    size_t places[4];
    reorder(&all, (size_t[]){0, 0, 1, 1}, 4, places);
    assert_memory_equal(places, ((size_t[]){0, 2, 1, 3}), sizeof places);
    append(&all, 1);
    assert_int_equal(reorder(&all, (size_t[]){3, 3, 2, 2}, 4, places), 2);
    assert_memory_equal(places, ((size_t[]){3, 1, 2, 0}), sizeof places);
    close_beams(&all);
}

static void copies_saves_and_failures_leave_the_cache_whole(void **state)
{
    (void)state;
    beams all;
    open_beams(&all, "cpu-blas", 2);
    append(&all, 3);
    size_t places[3];
    reorder(&all, (size_t[]){1, 0, 1}, 3, places);
    append(&all, 1);

    expect_error(weft_stream_reorder(all.stream, (size_t[]){0, 3}, 2, places), WEFT_ERROR_ARGUMENT,
                 "parents[1] is 3, but \"past\" has 3 rows");
    expect_error(weft_stream_reorder(all.stream, places, 0, NULL), WEFT_ERROR_ARGUMENT, "0 rows");
    weft_value *inputs[3] = {0};
    weft_value *outputs[3];
    expect_ok(weft_value_create(WEFT_FLOAT32, 4, (int64_t[]){2, 2, 1, 2}, NULL, &inputs[X]));
    expect_error(weft_stream_feed(all.stream, inputs, 3, outputs, 3), WEFT_ERROR_ARGUMENT,
                 "[2,2,1,2] cannot be appended to [3,2,4,2]");
    weft_value_release(inputs[X]);

    beams then = all;
    void *bytes = NULL;
    size_t size = 0;
    expect_ok(weft_stream_copy(all.stream, &then.stream));
    expect_ok(weft_stream_save(all.stream, &bytes, &size));
    beams saved = all;
    reorder(&all, (size_t[]){2, 2, 2}, 3, places);
    append(&all, 2);
    expect_cache(&then, then.stream);
    append(&then, 1);
    weft_stream_free(then.stream);

    expect_ok(weft_stream_restore(saved.stream, bytes, size));
    free(bytes);
    append(&saved, 1);
    expect_cache(&saved, saved.stream);
    close_beams(&saved);
}

static void a_plain_run_of_such_a_session_concatenates(void **state)
{
    (void)state;
    beams all;
    open_beams(&all, "cpu-blas", 2);
    append(&all, 2);
    weft_value *inputs[3] = {NULL, state_of(all.stream, PAST), state_of(all.stream, MEMORY)};
    append(&all, 1);
    inputs[X] = lay_out(&all, 2);
    weft_value *outputs[3];
    expect_ok(weft_session_run(all.session, inputs, 3, outputs, 3));
    expect_ok(weft_stream_set(all.stream, PAST, outputs[0]));
    expect_cache(&all, all.stream);
    for (size_t i = 0; i < 3; i++) {
        weft_value_release(inputs[i]);
        weft_value_release(outputs[i]);
    }
    close_beams(&all);
}

/* ---- Joining and forgetting ---- */

static void pad(beams *all, size_t length)
{
    for (size_t i = 0; i < all->count; i++) {
        float *positions = all->rows[i].positions;
        memmove(positions + length - all->length, positions, all->length * sizeof(float));
        memset(positions, 0, (length - all->length) * sizeof(float));
    }
    all->length = length;
}

static void join(beams *all, size_t count, size_t length)
{
    beams other = open_joinable(all->session, count, all->next_number);
    append(&other, length);
    expect_ok(weft_stream_join(all->stream, other.stream));
    expect_cache(&other, other.stream);
    weft_stream_free(other.stream);
    pad(all, length > all->length ? length : all->length);
    pad(&other, all->length);
    memcpy(all->rows + all->count, other.rows, count * sizeof(row));
    all->count += count;
    all->next_number = other.next_number;
}

static void forget(beams *all, size_t count)
{
    expect_ok(weft_stream_forget(all->stream, count));
    all->length -= count;
    for (size_t i = 0; i < all->count; i++) {
        memmove(all->rows[i].positions, all->rows[i].positions + count,
                all->length * sizeof(float));
    }
}

static void come_and_go_at_random(const char *providers, unsigned seed)
{
    weft_session *session = NULL;
    expect_ok(open_with_state("caching", providers, "present -> past append=2", &session));
    beams all = open_joinable(session, 1 + seed % 3, 0);
    weft_stream_reserve(all.stream, seed % MOST_ROWS, seed % 2 * 30);
    append(&all, 1 + seed % 5);
    for (size_t turn = 0; turn < 150; turn++) {
        const size_t choice = random_below(&seed, 6);
        size_t parents[MOST_ROWS];
        size_t places[MOST_ROWS];
        if (choice == 0 && all.count + 2 <= MOST_ROWS) {
            join(&all, 1 + random_below(&seed, 2), 1 + random_below(&seed, 12));
        } else if (choice == 1 || all.length + 2 > MOST_POSITIONS) {
            forget(&all, random_below(&seed, all.length));
        } else if (choice < 4) {
            size_t count = random_parents(&seed, &all, 1 + random_below(&seed, MOST_ROWS), parents);
            reorder(&all, parents, count, places);
        } else {
            append(&all, 1 + random_below(&seed, 2));
        }
        expect_cache(&all, all.stream);
    }
    close_beams(&all);
}

static void any_joining_and_forgetting_gives_what_whole_copies_give(void **state)
{
    for (unsigned seed = 0; seed < 40; seed++) {
        come_and_go_at_random(seed % 4 < 2 ? "cpu-blas" : "fake-device, cpu-blas", seed);
    }
    assert_int_equal(((fake_device_counters *)*state)->live_allocations, 0);
}

static void joining_copies_only_the_new_rows_and_forgetting_nothing(void **state)
{
    const atomic_size_t *copied = &((fake_device_counters *)*state)->bytes[WEFT_WITHIN_DEVICE];
    weft_session *session = NULL;
    expect_ok(
        open_with_state("caching", "fake-device, cpu-blas", "present -> past append=2", &session));
    beams all = open_joinable(session, 2, 0);
    beams other = open_joinable(session, 1, 100);
    weft_stream_reserve(all.stream, 3, 40);
    append(&all, 20);
    append(&all, 1);
    append(&other, 4);
    const size_t before = *copied;
    expect_ok(weft_stream_join(all.stream, other.stream));
    expect_ok(weft_stream_forget(all.stream, 10));
    assert_int_equal(*copied - before, 4 * POSITION_BYTES);

    expect_error(weft_stream_forget(other.stream, 5), WEFT_ERROR_ARGUMENT,
                 "\"past\" has 4 positions, so it cannot forget 5");
    expect_cache(&other, other.stream);
    weft_stream_free(other.stream);
    close_beams(&all);
}

static void streams_that_cannot_join_stay_as_they_are(void **state)
{
    (void)state;
    beams all;
    beams foreign;
    open_beams(&all, "cpu-blas", 2);
    open_beams(&foreign, "cpu-blas", 2);
    append(&all, 3);
    weft_stream *other = NULL;
    expect_ok(weft_stream_copy(all.stream, &other));
    expect_error(weft_stream_join(all.stream, other), WEFT_ERROR_UNSUPPORTED,
                 "\"memory\": a fixed state cannot be joined");
    weft_stream_reset(other);
    expect_error(weft_stream_join(all.stream, other), WEFT_ERROR_ARGUMENT, "has not been fed");
    expect_error(weft_stream_join(all.stream, all.stream), WEFT_ERROR_ARGUMENT, "another stream");
    expect_error(weft_stream_join(all.stream, foreign.stream), WEFT_ERROR_ARGUMENT, "same session");
    expect_cache(&all, all.stream);
    weft_stream_free(other);
    close_beams(&foreign);
    close_beams(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_reordering_gives_what_whole_copies_give),
        cmocka_unit_test(a_step_copies_one_position_and_a_reordering_only_diverged_tails),
        cmocka_unit_test(a_surviving_row_stays_and_a_new_one_replaces_its_nearest_kin),
        cmocka_unit_test(copies_saves_and_failures_leave_the_cache_whole),
        cmocka_unit_test(a_plain_run_of_such_a_session_concatenates),
        cmocka_unit_test(any_joining_and_forgetting_gives_what_whole_copies_give),
        cmocka_unit_test(joining_copies_only_the_new_rows_and_forgetting_nothing),
        cmocka_unit_test(streams_that_cannot_join_stay_as_they_are),
    };
    return cmocka_run_group_tests(tests, find_device_counters, NULL);
}
