#include "tests/core/expect.h"

static void count_release(void *user)
{
    ++*(int *)user;
}

static void a_wrapped_value_is_the_callers_memory_until_its_last_reference_goes(void **state)
{
    (void)state;
    int16_t elements[3] = {1, 2, 3};
    int releases = 0;
    weft_value *wrapped = NULL;
    weft_value *sequence = NULL;
    expect_ok(weft_value_wrap(NULL, WEFT_INT16, 1, (int64_t[]){3}, elements, count_release,
                              &releases, &wrapped));
    assert_ptr_equal(weft_value_data(wrapped), elements);
    expect_ok(
        weft_value_create_sequence(WEFT_INT16, (weft_value *[]){wrapped, wrapped}, 2, &sequence));
    weft_value_release(wrapped);
    assert_int_equal(releases, 0);
    weft_value_release(sequence);
    assert_int_equal(releases, 1);

    expect_error(weft_value_wrap(NULL, WEFT_INT16, 0, NULL, (char *)elements + 1, count_release,
                                 &releases, &wrapped),
                 WEFT_ERROR_ARGUMENT, "not aligned for int16");
    expect_error(weft_value_wrap(NULL, WEFT_INT16, 0, NULL, NULL, NULL, NULL, &wrapped),
                 WEFT_ERROR_ARGUMENT, "the address is null");
    assert_int_equal(releases, 1);
}

static void an_update_shows_through_a_view_and_not_through_a_clone(void **state)
{
    (void)state;
    double elements[2] = {1, 2};
    weft_value *view = NULL;
    weft_value *clone = NULL;
    weft_value *other = NULL;
    expect_ok(weft_value_wrap(NULL, WEFT_FLOAT64, 1, (int64_t[]){2}, elements, NULL, NULL, &view));
    expect_ok(weft_value_clone(view, NULL, &clone));
    expect_ok(weft_value_create(WEFT_FLOAT64, 1, (int64_t[]){2}, (double[]){3, 4}, &other));
    expect_ok(weft_value_update(view, other));
    expect(elements[0] == 3 && elements[1] == 4);
    assert_memory_equal(weft_value_data(clone), ((double[]){1, 2}), sizeof elements);
    weft_value_release(other);

    expect_ok(weft_value_create(WEFT_FLOAT64, 2, (int64_t[]){2, 1}, NULL, &other));
    expect_error(weft_value_update(view, other), WEFT_ERROR_ARGUMENT,
                 "float64 [2] cannot be updated from float64 [2,1]");
    weft_value_release(other);
    weft_value_release(clone);
    weft_value_release(view);
}

static void every_type_makes_scalars_and_empty_tensors(void **state)
{
    (void)state;
    for (weft_type type = WEFT_FLOAT32; type <= WEFT_INT2; type++) {
        weft_value *made = NULL;
        weft_value *clone = NULL;
        expect_ok(weft_value_create(type, 0, NULL, NULL, &made));
        expect_ok(weft_value_clone(made, NULL, &clone));
        expect(weft_value_count(clone) == 1 && weft_value_type(clone) == type);
        weft_value_release(made);
        weft_value_release(clone);

        expect_ok(weft_value_wrap(NULL, type, 2, (int64_t[]){3, 0}, NULL, NULL, NULL, &made));
        expect_ok(weft_value_clone(made, NULL, &clone));
        expect(weft_value_count(clone) == 0 && weft_value_dims(clone)[0] == 3);
        weft_value_release(made);
        weft_value_release(clone);
    }
}

static void a_cloned_sequence_of_strings_shares_nothing(void **state)
{
    (void)state;
    char letters[] = "weft";
    weft_string word = {letters, 4};
    weft_value *item = NULL;
    weft_value *sequence = NULL;
    weft_value *clone = NULL;
    expect_ok(weft_value_wrap(NULL, WEFT_STRING, 0, NULL, &word, NULL, NULL, &item));
    expect_error(weft_value_create_sequence(WEFT_INT8, &item, 1, &sequence), WEFT_ERROR_ARGUMENT,
                 "item 0");
    expect_ok(weft_value_create_sequence(WEFT_STRING, &item, 1, &sequence));
    expect_ok(weft_value_clone(sequence, NULL, &clone));
    weft_value_release(item);
    weft_value_release(sequence);
    letters[0] = 'l';
    const weft_string *kept = weft_value_data(weft_value_items(clone)[0]);
    assert_memory_equal(kept->bytes, "weft", 4);
    weft_value_release(clone);
}

static void a_value_is_resized_within_what_it_was_made_with(void **state)
{
    (void)state;
    int32_t elements[6] = {1, 2, 3, 4, 5, 6};
    weft_value *value = NULL;
    expect_ok(weft_value_create(WEFT_INT32, 1, (int64_t[]){6}, elements, &value));
    expect_ok(weft_value_resize(value, 0, NULL));
    assert_int_equal(weft_value_count(value), 1);
    expect_ok(weft_value_resize(value, 2, (int64_t[]){2, 3}));
    expect_error(weft_value_resize(value, 1, (int64_t[]){7}), WEFT_ERROR_ARGUMENT, "cannot hold 7");
    assert_int_equal(weft_value_dims(value)[1], 3);
    assert_memory_equal(weft_value_data(value), elements, sizeof elements);

    expect_error(weft_value_resize(weft_value_retain(value), 0, NULL), WEFT_ERROR_ARGUMENT,
                 "holds");
    weft_value_release(value);
    weft_value_release(value);
    expect_ok(weft_value_wrap(NULL, WEFT_INT32, 1, (int64_t[]){6}, elements, NULL, NULL, &value));
    expect_error(weft_value_resize(value, 0, NULL), WEFT_ERROR_ARGUMENT, "weft_value_create");
    weft_value_release(value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrapped_value_is_the_callers_memory_until_its_last_reference_goes),
        cmocka_unit_test(an_update_shows_through_a_view_and_not_through_a_clone),
        cmocka_unit_test(a_value_is_resized_within_what_it_was_made_with),
        cmocka_unit_test(every_type_makes_scalars_and_empty_tensors),
        cmocka_unit_test(a_cloned_sequence_of_strings_shares_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
