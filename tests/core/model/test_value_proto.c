/* TensorProtos written out byte by byte, which also reach the checks on the wire format. */
#include "tests/core/expect.h"

#define DIM(size) "\x08" size
#define TYPE(number) "\x10" number
#define NAME "\x42"
#define RAW_DATA "\x4a"

/* The bytes of a string literal, which may hold NULs. */
#define BYTES(literal) literal, sizeof(literal) - 1

static void a_value_survives_the_round_trip(void **state)
{
    (void)state;
    static const char proto[] = DIM("\x02") TYPE("\x05") NAME "\x01v" RAW_DATA "\x04\x01\0\xfe\xff";
    weft_value *value = NULL;
    expect_ok(weft_value_from_proto(BYTES(proto), NULL, &value));
    expect(weft_value_type(value) == WEFT_INT16 && weft_value_rank(value) == 1);
    assert_memory_equal(weft_value_data(value), ((int16_t[]){1, -2}), 4);

    void *bytes = NULL;
    size_t size = 0;
    expect_ok(weft_value_to_proto(value, &(weft_port){.name = "v"}, &bytes, &size));
    expect(size == sizeof proto - 1 && memcmp(bytes, proto, size) == 0);
    free(bytes);
    weft_value_release(value);
}

static void a_bool_is_0_or_1_whatever_was_stored(void **state)
{
    (void)state;
    weft_value *raw = NULL;
    weft_value *listed = NULL;
    expect_ok(
        weft_value_from_proto(BYTES(DIM("\x02") TYPE("\x09") RAW_DATA "\x02\0\xff"), NULL, &raw));
    expect_ok(
        weft_value_from_proto(BYTES(DIM("\x02") TYPE("\x09") "\x28\0\x28\x80\x02"), NULL, &listed));
    assert_memory_equal(weft_value_data(raw), "\0\1", 2);
    assert_memory_equal(weft_value_data(listed), "\0\1", 2);
    weft_value_release(raw);
    weft_value_release(listed);
}

static void stray_high_bits_do_not_reach_a_packed_neighbour(void **state)
{
    (void)state;
    static const char proto[] = DIM("\x03") TYPE("\x16") RAW_DATA "\x02\x1f\x08";
    weft_value *value = NULL;
    expect_ok(weft_value_create(WEFT_INT4, 1, (int64_t[]){3}, (int8_t[]){-1, 1, -8}, &value));
    void *bytes = NULL;
    size_t size = 0;
    expect_ok(weft_value_to_proto(value, NULL, &bytes, &size));
    expect(size == sizeof proto - 1 && memcmp(bytes, proto, size) == 0);
    free(bytes);
    weft_value_release(value);
}

static void only_an_optional_port_takes_an_absent_value(void **state)
{
    (void)state;
    void *bytes = NULL;
    size_t size = 0;
    expect_error(weft_value_to_proto(NULL, &(weft_port){.is_sequence = 1}, &bytes, &size),
                 WEFT_ERROR_ARGUMENT, "is NULL");
    expect_ok(weft_value_to_proto(NULL, &(weft_port){.is_optional = 1}, &bytes, &size));
    expect(size == 2 && memcmp(bytes, "\x10\0", size) == 0);
    free(bytes);
}

static void malformed_bytes_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
        const char *message;
    } cases[] = {
        {BYTES(""), "no element type"},
        {BYTES(TYPE("\x01") RAW_DATA "\x04\0\0"), "truncated: it ends after 6 bytes"},
        {BYTES(TYPE("\x01") RAW_DATA "\x02\0\0"), "takes 4 bytes, but its raw_data has 2"},
        {BYTES(DIM("\x03") TYPE("\x07") "\x38\x01"), "takes 3 numbers, but its int64_data has 1"},
        {BYTES(DIM("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01") TYPE("\x01")), "negative"},
        {BYTES(DIM("\xff\xff\xff\xff\xff\xff\xff\xff\x7f") TYPE("\x01")), "too large"},
        {BYTES(DIM("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")), "never ends"},
        {BYTES(NAME "\x03x\0y"), "\"name\" at byte 0 holds a NUL"},
        {BYTES("\x1a\0\x1a\0"), "\"segment\" at byte 2 occurs twice"},
        {BYTES("\x1a\x02\x08\x80" TYPE("\x01")), "runs past the end of its message"},
        {BYTES("\x15\0\0\0\0"), "\"data_type\" at byte 0 has the wrong encoding"},
        {BYTES("\xa3\x06"), "unknown encoding"},
        {BYTES("\0\0"), "impossible number"},
        {BYTES(TYPE("\x01") "\x22\x03\0\0\0"), "a list of numbers is malformed"},
        {BYTES(TYPE("\x01") "\x6a\x0d\x0a\x08location\x12\x01x\x70\x01"), "opened by its path"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        weft_value *value = NULL;
        expect_error(weft_value_from_proto(cases[i].bytes, cases[i].size, NULL, &value),
                     WEFT_ERROR_ARGUMENT, cases[i].message);
        assert_null(value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_survives_the_round_trip),
        cmocka_unit_test(a_bool_is_0_or_1_whatever_was_stored),
        cmocka_unit_test(stray_high_bits_do_not_reach_a_packed_neighbour),
        cmocka_unit_test(only_an_optional_port_takes_an_absent_value),
        cmocka_unit_test(malformed_bytes_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
