/*
 * Restores a saved state, with its checksum put right, in a stream of each session of state.ini.
 * One that takes it is fed and reordered, and what it saves must restore to the same.
 */
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

#define MOST_SESSIONS 8
#define MOST_PORTS 8

static weft_session *sessions[MOST_SESSIONS + 1];

static void open_sessions(void)
{
    weft_options *options = NULL;
    REQUIRE(weft_options_open("state.ini", &options) == WEFT_OK);
    const char *name = NULL;
    for (size_t i = 0; (name = weft_options_section(options, "session", i)) != NULL; i++) {
        REQUIRE(i < MOST_SESSIONS && weft_options_select(options, "session", name) == WEFT_OK);
        fuzz_confine(options);
        REQUIRE(weft_session_open(NULL, options, &sessions[i]) == WEFT_OK);
    }
    weft_options_free(options);
}

/* The last eight bytes are the FNV-1a hash of the others. */
static void repair_checksum(uint8_t *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;
    if (size >= sizeof hash) {
        for (size_t i = 0; i < size - sizeof hash; i++) {
            hash = (hash ^ bytes[i]) * 0x100000001b3;
        }
        memcpy(bytes + size - sizeof hash, &hash, sizeof hash);
    }
}

static void save_and_restore(weft_stream *stream)
{
    void *saved[2] = {0};
    size_t sizes[2] = {0};
    REQUIRE(weft_stream_save(stream, &saved[0], &sizes[0]) == WEFT_OK);
    REQUIRE(weft_stream_restore(stream, saved[0], sizes[0]) == WEFT_OK);
    REQUIRE(weft_stream_save(stream, &saved[1], &sizes[1]) == WEFT_OK);
    REQUIRE(sizes[0] == sizes[1] && memcmp(saved[0], saved[1], sizes[0]) == 0);
    free(saved[0]);
    free(saved[1]);
}

/* With zeros, and 1 for each free dimension. */
static void feed(const weft_session *session, weft_stream *stream)
{
    const weft_signature *signature = weft_session_signature(session);
    weft_value *inputs[MOST_PORTS] = {0};
    weft_value *outputs[MOST_PORTS] = {0};
    const weft_port *port = signature->inputs[0];
    int64_t dims[WEFT_MAX_RANK] = {0};
    for (int32_t axis = 0; axis < port->rank; axis++) {
        dims[axis] = port->dims[axis] < 0 ? 1 : port->dims[axis];
    }
    REQUIRE(weft_value_create(port->type, (size_t)port->rank, dims, NULL, &inputs[0]) == WEFT_OK);
    (void)fuzz_succeeded(
        weft_stream_feed(stream, inputs, signature->input_count, outputs, signature->output_count));
    for (size_t i = 0; i < MOST_PORTS; i++) {
        weft_value_release(inputs[i]);
        weft_value_release(outputs[i]);
    }
}

static void restore(weft_session *session, const uint8_t *bytes, size_t size)
{
    weft_stream *stream = NULL;
    REQUIRE(weft_stream_open(session, &stream) == WEFT_OK);
    if (fuzz_succeeded(weft_stream_restore(stream, bytes, size))) {
        size_t places[2];
        save_and_restore(stream);
        feed(session, stream);
        (void)fuzz_succeeded(weft_stream_reorder(stream, (size_t[]){0, 0}, 2, places));
        (void)fuzz_succeeded(weft_stream_forget(stream, 1));
        (void)fuzz_succeeded(weft_stream_reorder(stream, (size_t[]){1}, 1, NULL));
        feed(session, stream);
    }
    weft_stream_free(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (sessions[0] == NULL) {
        open_sessions();
    }
    uint8_t *repaired = fuzz_copy(bytes, size);
    repair_checksum(repaired, size);
    for (size_t i = 0; sessions[i] != NULL; i++) {
        restore(sessions[i], repaired, size);
    }
    free(repaired);
    return 0;
}
