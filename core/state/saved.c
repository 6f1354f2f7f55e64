/*
 * Saved state. Numbers are 64 bits and little-endian, and a field is its length and its bytes:
 *
 *   "WEFTSTAT", the version, the number of states,
 *   for each state the fields of its input's name and of an ONNX TensorProto (empty if not
 * started), and the FNV-1a hash of all that.
 */
#include "core/state/stream.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"

#define MAGIC "WEFTSTAT"
#define NUMBER_BYTES sizeof(uint64_t)
#define FORMAT_VERSION 1

static uint64_t checksum(const unsigned char *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    }
    return hash;
}

/* ---- Saving ---- */

typedef struct writer {
    unsigned char *bytes;
    size_t size;
    size_t capacity;
} writer;

static weft_status put_bytes(writer *out, const void *bytes, size_t size)
{
    if (size > 0) {
        TRY(memory_reserve(&out->bytes, &out->capacity, out->size + size, 1));
        memcpy(out->bytes + out->size, bytes, size);
        out->size += size;
    }
    return WEFT_OK;
}

static weft_status put_number(writer *out, uint64_t number)
{
    return put_bytes(out, &(uint64_t){htole64(number)}, NUMBER_BYTES);
}

static weft_status put_field(writer *out, const void *bytes, size_t size)
{
    TRY(put_number(out, size));
    return put_bytes(out, bytes, size);
}

static weft_status put_state(writer *out, const weft_stream *stream, size_t input)
{
    const char *name = stream->session->signature.inputs[input]->name;
    TRY(put_field(out, name, strlen(name)));
    weft_value *held = NULL;
    TRY(weft_stream_get(stream, input, &held));
    void *proto = NULL;
    size_t size = 0;
    weft_status status = held != NULL ? weft_value_to_proto(held, NULL, &proto, &size) : WEFT_OK;
    if (status == WEFT_OK) {
        status = put_field(out, proto, size);
    }
    free(proto);
    weft_value_release(held);
    return status;
}

static weft_status put_stream(writer *out, const weft_stream *stream)
{
    const state_layout *layout = &stream->session->states;
    TRY(put_bytes(out, MAGIC, strlen(MAGIC)));
    TRY(put_number(out, FORMAT_VERSION));
    TRY(put_number(out, layout->count));
    for (size_t i = 0; i < layout->count; i++) {
        TRY(put_state(out, stream, layout->links[i].ports.input));
    }
    return put_number(out, checksum(out->bytes, out->size));
}

weft_status weft_stream_save(const weft_stream *stream, void **bytes, size_t *size)
{
    writer out = {0};
    weft_status status = put_stream(&out, stream);
    if (status != WEFT_OK) {
        free(out.bytes);
        out = (writer){0};
    }
    *bytes = out.bytes;
    *size = out.size;
    return status;
}

/* ---- Restoring ---- */

typedef struct span {
    const unsigned char *bytes;
    size_t size;
} span;

static weft_status damaged(void)
{
    return weft_fail(WEFT_ERROR_ARGUMENT, "it is damaged or cut short");
}

static weft_status take_bytes(span *in, uint64_t size, span *taken)
{
    if (size > in->size) {
        return damaged();
    }
    *taken = (span){in->bytes, size};
    *in = (span){in->bytes + size, in->size - size};
    return WEFT_OK;
}

static weft_status take_number(span *in, uint64_t *number)
{
    span taken = {0};
    TRY(take_bytes(in, NUMBER_BYTES, &taken));
    memcpy(number, taken.bytes, NUMBER_BYTES);
    *number = le64toh(*number);
    return WEFT_OK;
}

static weft_status take_field(span *in, span *field)
{
    uint64_t size = 0;
    TRY(take_number(in, &size));
    return take_bytes(in, size, field);
}

/* Leaves what lies between the version and the hash. */
static weft_status check_frame(span *in)
{
    span whole = *in;
    span magic = {0};
    if (take_bytes(in, strlen(MAGIC), &magic) != WEFT_OK ||
        memcmp(magic.bytes, MAGIC, magic.size) != 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it does not begin as one that Weft saved");
    }
    uint64_t version = 0;
    TRY(take_number(in, &version));
    if (version != FORMAT_VERSION) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "it has version %" PRIu64 ", but this Weft reads version %d", version,
                         FORMAT_VERSION);
    }
    span rest = *in;
    uint64_t hash = 0;
    TRY(take_bytes(&rest, rest.size - NUMBER_BYTES, in));
    TRY(take_number(&rest, &hash));
    return hash == checksum(whole.bytes, whole.size - NUMBER_BYTES) ? WEFT_OK : damaged();
}

/* The states may have been saved in another order. */
static weft_status find_tensor(span states, const char *wanted, span *proto)
{
    while (states.size > 0) {
        span name = {0};
        TRY(take_field(&states, &name));
        TRY(take_field(&states, proto));
        if (name.size == strlen(wanted) && memcmp(name.bytes, wanted, name.size) == 0) {
            return WEFT_OK;
        }
    }
    return weft_fail(WEFT_ERROR_ARGUMENT, "it holds no state \"%s\"", wanted);
}

static weft_status restore_state(weft_stream *stream, span states, size_t input)
{
    span proto = {0};
    TRY(find_tensor(states, stream->session->signature.inputs[input]->name, &proto));
    if (proto.size == 0) {
        return WEFT_OK;
    }
    weft_value *saved = NULL;
    TRY(weft_value_from_proto(proto.bytes, proto.size, NULL, &saved));
    weft_status status = weft_stream_set(stream, input, saved);
    weft_value_release(saved);
    return status;
}

static weft_status restore_states(weft_stream *stream, span in)
{
    const state_layout *layout = &stream->session->states;
    TRY(check_frame(&in));
    uint64_t count = 0;
    TRY(take_number(&in, &count));
    if (count != layout->count) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it holds %" PRIu64 " states, but %s has %zu", count,
                         stream->session->source, layout->count);
    }
    for (size_t i = 0; i < layout->count; i++) {
        TRY(restore_state(stream, in, layout->links[i].ports.input));
    }
    return WEFT_OK;
}

weft_status weft_stream_restore(weft_stream *stream, const void *bytes, size_t size)
{
    weft_stream *fresh = NULL;
    TRY(weft_stream_open(stream->session, &fresh));
    weft_status status = restore_states(fresh, (span){bytes, bytes != NULL ? size : 0});
    for (size_t i = 0; status == WEFT_OK && i < stream->session->states.count; i++) {
        state_swap(&stream->states[i], &fresh->states[i]);
        value_hold(&stream->sources, NULL);
    }
    weft_stream_free(fresh);
    return error_context(status, "saved state");
}
