/*
 * Opens a bundle and decodes a little. An input is either a zip archive, whose checksums are put
 * right, or members to pack in one, each a line with its name and then its content.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <weft/decoder.h>
#include <zlib.h>

#include "tests/fuzz/fuzz.h"

#define PATH "input.weft"
#define MOST_POLLS 16

/* Sizes and offsets in a zip archive's headers and its end. */
enum {
    LOCAL_FLAGS = 6,
    LOCAL_CRC = 14,
    LOCAL_SIZES = 18, /* two of the content, and that of the name */
    LOCAL_NAME_SIZE = 26,
    LOCAL_EXTRA_SIZE = 28,
    LOCAL_SIZE = 30,
    CENTRAL_CRC = 16,
    CENTRAL_CONTENT_SIZE = 20,
    CENTRAL_OFFSET = 42,
    CENTRAL_SIZE = 46,
    END_COUNTS = 8,
    END_DIRECTORY = 12, /* its size and its offset */
    END_SIZE = 22,
    HAS_DESCRIPTOR = 8,
    CRC_SIZE = 4,
};

static size_t number_at(const uint8_t *bytes, size_t size)
{
    size_t number = 0;
    memcpy(&number, bytes, size);
    return number;
}

static void repair_checksum(uint8_t *zip, size_t size, uint8_t *central)
{
    size_t offset = number_at(central + CENTRAL_OFFSET, 4);
    if (offset + LOCAL_SIZE > size) {
        return;
    }
    uint8_t *local = zip + offset;
    size_t start = offset + LOCAL_SIZE + number_at(local + LOCAL_NAME_SIZE, 2) +
                   number_at(local + LOCAL_EXTRA_SIZE, 2);
    size_t end = start + number_at(central + CENTRAL_CONTENT_SIZE, 4);
    if (end + CENTRAL_SIZE <= size) {
        uint32_t crc = (uint32_t)crc32_z(0, zip + start, end - start);
        bool follows = (local[LOCAL_FLAGS] & HAS_DESCRIPTOR) != 0;
        memcpy(central + CENTRAL_CRC, &crc, CRC_SIZE);
        memcpy(follows ? zip + end + strlen("PK\7\10") : local + LOCAL_CRC, &crc, CRC_SIZE);
    }
}

static void write_repaired(const uint8_t *bytes, size_t size)
{
    uint8_t *zip = fuzz_copy(bytes, size);
    uint8_t *next = zip;
    while ((next = memmem(next, (size_t)(zip + size - next), "PK\1\2", 4)) != NULL &&
           zip + size - next >= CENTRAL_SIZE) {
        repair_checksum(zip, size, next);
        next += CENTRAL_SIZE;
    }
    fuzz_write(PATH, zip, size);
    free(zip);
}

static void put_number(uint8_t *bytes, size_t size, size_t number)
{
    memcpy(bytes, &number, size);
}

static void add_member(fuzz_part content, FILE *zip, FILE *directory)
{
    fuzz_part name = fuzz_take(&content, "\n");
    uint8_t local[LOCAL_SIZE] = "PK\3\4";
    uint8_t central[CENTRAL_SIZE] = "PK\1\2";
    put_number(local + LOCAL_SIZES, 4, content.size);
    put_number(local + LOCAL_SIZES + 4, 4, content.size);
    put_number(local + LOCAL_NAME_SIZE, 2, name.size);
    memcpy(central + CENTRAL_CONTENT_SIZE, local + LOCAL_SIZES, LOCAL_SIZE - LOCAL_SIZES);
    put_number(central + CENTRAL_OFFSET, 4, (size_t)ftell(zip));
    (void)fwrite(local, 1, sizeof local, zip);
    (void)fwrite(name.bytes, 1, name.size, zip);
    (void)fwrite(content.bytes, 1, content.size, zip);
    (void)fwrite(central, 1, sizeof central, directory);
    (void)fwrite(name.bytes, 1, name.size, directory);
}

static void write_packed(fuzz_part rest)
{
    char *bytes[2] = {0};
    size_t sizes[2] = {0};
    FILE *zip = open_memstream(&bytes[0], &sizes[0]);
    FILE *directory = open_memstream(&bytes[1], &sizes[1]);
    REQUIRE(zip != NULL && directory != NULL);
    size_t count = 0;
    for (; rest.size > 0; count++) {
        add_member(fuzz_take(&rest, FUZZ_DIVIDER), zip, directory);
    }
    REQUIRE(fclose(directory) == 0);
    uint8_t end[END_SIZE] = "PK\5\6";
    put_number(end + END_COUNTS, 2, count);
    put_number(end + END_COUNTS + 2, 2, count);
    put_number(end + END_DIRECTORY, 4, sizes[1]);
    put_number(end + END_DIRECTORY + 4, 4, (size_t)ftell(zip));
    (void)fwrite(bytes[1], 1, sizes[1], zip);
    (void)fwrite(end, 1, sizeof end, zip);
    REQUIRE(fclose(zip) == 0);
    write_repaired((const uint8_t *)bytes[0], sizes[0]);
    free(bytes[0]);
    free(bytes[1]);
}

static int has_run_enough(void *polls)
{
    return ++*(int *)polls > MOST_POLLS;
}

static void decode(weft_decoder *decoder)
{
    static const float samples[640] = {0.5F, -0.25F};
    int polls = 0;
    weft_request request = {
        .size = sizeof request,
        .beams = 2,
        .n_best = 2,
        .max_new_tokens = 3,
        .poll = has_run_enough,
        .poll_user = &polls,
    };
    if (weft_decoder_takes(decoder) == WEFT_TAKES_TEXT) {
        request.text = "1 2";
    } else {
        request.samples = samples;
        request.sample_count = sizeof samples / sizeof samples[0];
        request.sample_rate = 16000;
    }
    weft_result *result = NULL;
    (void)fuzz_succeeded(weft_decoder_run(decoder, &request, &result));
    weft_result_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size >= 2 && memcmp(bytes, "PK", 2) == 0) {
        write_repaired(bytes, size);
    } else {
        write_packed((fuzz_part){bytes, size});
    }
    weft_options *options = NULL;
    weft_decoder *decoder = NULL;
    if (fuzz_succeeded(weft_decoder_read_options(PATH, &options))) {
        fuzz_confine(options);
        if (fuzz_succeeded(weft_decoder_open(options, &decoder))) {
            decode(decoder);
        }
    }
    weft_decoder_free(decoder);
    weft_options_free(options);
    return 0;
}
