/*
 * A change to bytes seldom leaves a protobuf message whole. These change one field of a model, at
 * any depth, and put right the lengths of the messages around it.
 */
#include <stdlib.h>
#include <string.h>

#include "proto/onnx.pb-c.h"
#include "tests/fuzz/fuzz.h"

#define MOST_DEPTH 32
#define VARINT_BYTES 10
#define GROWTH_BYTES 32

typedef struct field {
    const ProtobufCFieldDescriptor *known;
    size_t start; /* offsets: of its tag, */
    size_t head;  /* of its length or number, */
    size_t body;  /* and of what its length counts */
    size_t end;
} field;

/* A field, after the messages that hold it. */
typedef struct path {
    size_t depth;
    field steps[MOST_DEPTH];
} path;

typedef struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t room;
} buffer;

/* ---- Choosing a field ---- */

typedef struct chooser {
    const uint8_t *bytes;
    unsigned *seed;
    const ProtobufCFieldDescriptor *like; /* the only kind that will do, or NULL */
    unsigned seen;
    path here;
    path chosen;
} chooser;

static uint64_t take_varint(const uint8_t *bytes, size_t *at, size_t end)
{
    uint64_t number = 0;
    for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
        number |= (uint64_t)(bytes[*at] & 0x7f) << shift;
        if (bytes[(*at)++] < 0x80) {
            break;
        }
    }
    return number;
}

static bool take_field(const uint8_t *bytes, const ProtobufCMessageDescriptor *type, size_t at,
                       size_t end, field *found)
{
    found->start = at;
    uint64_t tag = take_varint(bytes, &at, end);
    found->known = protobuf_c_message_descriptor_get_field(type, (unsigned)(tag >> 3));
    found->head = at;
    uint64_t size = tag % 8 == PROTOBUF_C_WIRE_TYPE_32BIT ? 4 : 8;
    if (tag % 8 == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        size = take_varint(bytes, &at, end);
    } else if (tag % 8 == PROTOBUF_C_WIRE_TYPE_VARINT) {
        size_t after = at;
        take_varint(bytes, &after, end);
        size = after - at;
    }
    found->body = at;
    found->end = at + size;
    return found->known != NULL && size <= end - at;
}

/* The names of values are alike wherever they stand, and so are messages of one type. */
static bool is_like(const ProtobufCFieldDescriptor *one, const ProtobufCFieldDescriptor *other)
{
    bool is_name = strcmp(one->name, "input") == 0 || strcmp(one->name, "output") == 0;
    bool is_message = one->type == PROTOBUF_C_TYPE_MESSAGE;
    bool is_named = strcmp(other->name, "name") == 0 || strcmp(other->name, "output") == 0;
    return one == other || (is_message ? one->descriptor == other->descriptor
                                       : is_name && is_named && one->type == other->type);
}

static void visit(chooser *self, const ProtobufCMessageDescriptor *type, size_t at, size_t end)
{
    field *each = &self->here.steps[self->here.depth++];
    for (; at < end && take_field(self->bytes, type, at, end, each); at = each->end) {
        bool will_do = self->like == NULL || is_like(self->like, each->known);
        if (will_do && (unsigned)rand_r(self->seed) % ++self->seen == 0) {
            self->chosen = self->here;
        }
        if (each->known->type == PROTOBUF_C_TYPE_MESSAGE && self->here.depth < MOST_DEPTH) {
            visit(self, each->known->descriptor, each->body, each->end);
        }
    }
    self->here.depth--;
}

/* Each field is as likely as another. The path is empty if there is none. */
static path choose(const uint8_t *bytes, size_t size, const ProtobufCFieldDescriptor *like,
                   unsigned *seed)
{
    chooser self = {.bytes = bytes, .like = like};
    self.seed = seed;
    visit(&self, &onnx__model_proto__descriptor, 0, size);
    return self.chosen;
}

/* ---- Changing it ---- */

/* Puts bytes from elsewhere in the place of a stretch, or as many of them as there is room for. */
static void splice(buffer *model, size_t start, size_t end, const uint8_t *bytes, size_t size)
{
    size_t kept = model->size - (end - start);
    size = size < model->room - kept ? size : model->room - kept;
    memmove(model->bytes + start + size, model->bytes + end, model->size - end);
    memcpy(model->bytes + start, bytes, size);
    model->size = kept + size;
}

static void splice_varint(buffer *model, size_t start, size_t end, uint64_t number)
{
    uint8_t bytes[VARINT_BYTES];
    size_t size = 0;
    for (; number >= 0x80; number >>= 7) {
        bytes[size++] = (uint8_t)(number | 0x80);
    }
    bytes[size++] = (uint8_t)number;
    splice(model, start, end, bytes, size);
}

/* After a change within the first `depth` fields of a path, when the model had `old_size`. */
static void mend_lengths(buffer *model, const path *to, size_t depth, size_t old_size)
{
    while (depth-- > 0) {
        const field *holder = &to->steps[depth];
        if (holder->body > holder->head) {
            splice_varint(model, holder->head, holder->body,
                          holder->end - holder->body + model->size - old_size);
        }
    }
}

static int64_t odd_number(unsigned *seed)
{
    static const int64_t numbers[] = {-1,        -2,        -13,       64,        255,
                                      65536,     INT32_MAX, INT32_MIN, 1LL << 32, 1LL << 45,
                                      1LL << 62, INT64_MAX, INT64_MIN};
    size_t count = sizeof numbers / sizeof numbers[0];
    size_t pick = (size_t)rand_r(seed) % (4 * count);
    return pick < count ? numbers[pick] : rand_r(seed) % (pick < 2 * count ? 27 : 5);
}

static void change_content(buffer *model, const field *leaf, unsigned *seed)
{
    size_t size = leaf->end - leaf->body;
    bool has_length = leaf->body > leaf->head;
    int64_t number = odd_number(seed);
    if (model->bytes[leaf->start] % 8 == PROTOBUF_C_WIRE_TYPE_VARINT) {
        splice_varint(model, leaf->body, leaf->end, (uint64_t)number);
    } else if (leaf->known->type == PROTOBUF_C_TYPE_BYTES && size >= sizeof number &&
               rand_r(seed) % 4 != 0) {
        size_t element = (size_t)rand_r(seed) % (size / sizeof number);
        memcpy(model->bytes + leaf->body + element * sizeof number, &number, sizeof number);
    } else {
        uint8_t *copy = malloc(size + GROWTH_BYTES);
        REQUIRE(copy != NULL);
        memcpy(copy, model->bytes + leaf->body, size);
        size = LLVMFuzzerMutate(copy, size, has_length || size == 0 ? size + GROWTH_BYTES : size);
        splice(model, leaf->body, leaf->end, copy, size);
        free(copy);
    }
}

/* Gives a field the content of one like it in `donor`, or puts a second with that before it. */
static void borrow(buffer *model, const path *to, const uint8_t *donor, size_t donor_size,
                   unsigned *seed)
{
    const field *leaf = &to->steps[to->depth - 1];
    path from = choose(donor, donor_size, leaf->known, seed);
    if (from.depth == 0) {
        return;
    }
    const field *given = &from.steps[from.depth - 1];
    size_t tag_size = leaf->head - leaf->start;
    size_t size = tag_size + given->end - given->head;
    uint8_t *copy = malloc(size);
    REQUIRE(copy != NULL);
    memcpy(copy, model->bytes + leaf->start, tag_size);
    memcpy(copy + tag_size, donor + given->head, size - tag_size);
    bool adds = leaf->known->label == PROTOBUF_C_LABEL_REPEATED && rand_r(seed) % 2 == 0;
    size_t old_size = model->size;
    splice(model, leaf->start, adds ? leaf->start : leaf->end, copy, size);
    mend_lengths(model, to, to->depth - 1, old_size);
    free(copy);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    buffer model = {bytes, size, room};
    path to = choose(bytes, size, NULL, &seed);
    int dice = rand_r(&seed) % 16;
    if (to.depth == 0 || dice == 0 || size > room) {
        return LLVMFuzzerMutate(bytes, size, room);
    }
    const field *leaf = &to.steps[to.depth - 1];
    if (dice < 3) {
        splice(&model, leaf->start, leaf->end, bytes, 0);
        mend_lengths(&model, &to, to.depth - 1, size);
    } else if (dice < 8 || leaf->known->type == PROTOBUF_C_TYPE_MESSAGE ||
               (leaf->known->type == PROTOBUF_C_TYPE_STRING && dice < 13)) {
        borrow(&model, &to, bytes, size, &seed);
    } else {
        change_content(&model, leaf, &seed);
        mend_lengths(&model, &to, to.depth, size);
    }
    return model.size;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *result, size_t room, unsigned seed)
{
    path to = choose(bytes, size, NULL, &seed);
    if (to.depth == 0 || size > room) {
        return 0;
    }
    buffer model = {memcpy(result, bytes, size), size, room};
    borrow(&model, &to, other, other_size, &seed);
    return model.size;
}
