#include "tools/cli/npy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/npy_strings.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_SIZE (sizeof MAGIC - 1)
#define DATA_ALIGNMENT 64
#define NUMBER_SIZE sizeof "9223372036854775807, "
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

static const struct {
    const char *code;
    weft_type type;
} types
    [] =
        {
            {"f2", WEFT_FLOAT16},   {"f4", WEFT_FLOAT32},
            {"f8", WEFT_FLOAT64},   {"i1", WEFT_INT8},
            {"i2", WEFT_INT16},     {"i4", WEFT_INT32},
            {"i8", WEFT_INT64},     {"u1", WEFT_UINT8},
            {"u2", WEFT_UINT16},    {"u4", WEFT_UINT32},
            {"u8", WEFT_UINT64},    {"b1", WEFT_BOOL},
            {"c8", WEFT_COMPLEX64}, {"c16", WEFT_COMPLEX128},
            {"V2", WEFT_BFLOAT16}, /* as numpy.save writes an array of ml_dtypes.bfloat16 */
};

typedef struct layout {
    weft_type type;
    size_t item_size; /* in the file */
    npy_text text;    /* for strings */
    bool swapped;
    bool fortran_order;
    size_t rank;
    int64_t dims[WEFT_MAX_RANK];
} layout;

bool npy_has_magic(const void *bytes, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(bytes, MAGIC, MAGIC_SIZE) == 0;
}

/* ---- The header: a Python dict with three keys ---- */

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

static weft_status damaged(const char *key)
{
    return weft_fail(WEFT_ERROR_ARGUMENT, "the .npy header has no valid '%s'", key);
}

/* What follows "'key':", or "" if the header has no such key. */
static const char *find_field(const char *header, const char *key)
{
    for (const char *at = strstr(header, key); at != NULL; at = strstr(at + 1, key)) {
        const char *close = at + strlen(key);
        bool quoted = at > header && (*close == '\'' || *close == '"') && at[-1] == *close;
        if (quoted && *skip_spaces(close + 1) == ':') {
            return skip_spaces(skip_spaces(close + 1) + 1);
        }
    }
    return "";
}

/* A code such as U12. */
static weft_status parse_string_type(const char *code, size_t length, layout *array)
{
    size_t digits = strspn(code + 1, "0123456789");
    size_t width = digits == length - 1 && digits <= 9 ? strtoul(code + 1, NULL, 10) : 0;
    array->type = WEFT_STRING;
    array->text = (npy_text){width, *code == 'U', array->swapped};
    array->item_size = npy_text_size(array->text);
    return width > 0 ? WEFT_OK : damaged("descr");
}

static weft_status parse_type(const char *at, layout *array)
{
    if (*at == '[') {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "the array holds records, not plain numbers");
    }
    if (*at != '\'' && *at != '"') {
        return damaged("descr");
    }
    at++;
    array->swapped = (*at == '<' || *at == '>') && *at != NATIVE_ORDER;
    at += strspn(at, "<>|=") > 0;
    size_t length = strcspn(at, "'\"");
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (strlen(types[i].code) == length && memcmp(types[i].code, at, length) == 0) {
            array->type = types[i].type;
            array->item_size = weft_type_size(array->type);
            return WEFT_OK;
        }
    }
    if (*at == 'U' || *at == 'S') {
        return parse_string_type(at, length, array);
    }
    if (*at == 'O') {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "the array holds pickled Python objects; save a rectangular array of "
                         "numbers, or of strings after astype(str)");
    }
    return weft_fail(WEFT_ERROR_UNSUPPORTED,
                     "NumPy type '%.*s' is not a type that Weft reads; give the 8-bit floats "
                     "and narrower types in a .pb file",
                     length < 16 ? (int)length : 16, at);
}

static weft_status parse_shape(const char *at, layout *array)
{
    if (*at != '(') {
        return damaged("shape");
    }
    for (at = skip_spaces(at + 1); *at != ')'; at = skip_spaces(at + (*at == ','))) {
        size_t digits = strspn(at, "0123456789");
        if (digits == 0 || digits > 18) {
            return damaged("shape");
        }
        if (array->rank == WEFT_MAX_RANK) {
            return weft_fail(WEFT_ERROR_UNSUPPORTED, "the array has over %d axes", WEFT_MAX_RANK);
        }
        array->dims[array->rank++] = strtoll(at, NULL, 10);
        at = skip_spaces(at + digits + (at[digits] == 'L')); /* as Python 2 wrote them */
        if (*at != ',' && *at != ')') {
            return damaged("shape");
        }
    }
    return WEFT_OK;
}

static weft_status parse_header(const char *header, layout *array)
{
    TRY(parse_type(find_field(header, "descr"), array));
    const char *order = find_field(header, "fortran_order");
    array->fortran_order = strncmp(order, "True", strlen("True")) == 0;
    if (!array->fortran_order && strncmp(order, "False", strlen("False")) != 0) {
        return damaged("fortran_order");
    }
    return parse_shape(find_field(header, "shape"), array);
}

/* Sets `*end` to the offset of the elements. */
static weft_status read_header(const uint8_t *bytes, size_t size, layout *array, size_t *end)
{
    unsigned version = size > MAGIC_SIZE ? bytes[MAGIC_SIZE] : 1;
    if (version < 1 || version > 3) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "the .npy version is %u; 1 to 3 are known",
                         version);
    }
    size_t length_at = MAGIC_SIZE + 2;
    size_t start = length_at + (version == 1 ? 2 : 4);
    size_t length = 0;
    for (size_t at = start; at > length_at && size >= start; at--) {
        length = length << 8 | bytes[at - 1];
    }
    if (size < start || length > size - start) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the file is truncated within its .npy header");
    }
    char *header = strndup((const char *)bytes + start, length);
    weft_status status = header != NULL ? parse_header(header, array) : out_of_memory();
    free(header);
    *end = start + length;
    return status;
}

/* ---- The elements ---- */

static weft_status check_size(const layout *array, size_t found)
{
    /* Exact for any size that a file can have, and cannot overflow. */
    double needed = (double)array->item_size;
    for (size_t axis = 0; axis < array->rank; axis++) {
        needed *= (double)array->dims[axis];
    }
    if (needed == (double)found) {
        return WEFT_OK;
    }
    return weft_fail(WEFT_ERROR_ARGUMENT, "%s: its shape takes %.0f bytes, and it has %zu",
                     needed > (double)found ? "the file is truncated"
                                            : "the file holds more than one array",
                     needed, found);
}

static void copy_from_fortran(const layout *array, const uint8_t *from, size_t count, uint8_t *to)
{
    size_t size = array->item_size;
    for (size_t position = 0; position < count; position++) {
        size_t rest = position;
        size_t source = 0;
        for (size_t axis = array->rank; axis-- > 0;) {
            size_t length = (size_t)array->dims[axis];
            source = source * length + rest % length;
            rest /= length;
        }
        memcpy(to + position * size, from + source * size, size);
    }
}

static void swap_bytes(weft_value *value)
{
    weft_type type = weft_value_type(value);
    size_t width =
        weft_type_size(type) / (type == WEFT_COMPLEX64 || type == WEFT_COMPLEX128 ? 2 : 1);
    uint8_t *data = weft_value_data(value);
    for (size_t at = 0; at < weft_value_count(value) * weft_type_size(type); at += width) {
        for (size_t low = at, high = at + width - 1; low < high; low++, high--) {
            uint8_t kept = data[low];
            data[low] = data[high];
            data[high] = kept;
        }
    }
}

static weft_status read_strings(const layout *array, const uint8_t *elements, size_t size,
                                weft_value **value)
{
    /* One block: the strings, and then the text that they point to. */
    size_t count = size / array->item_size;
    weft_string *strings = calloc(count + size / sizeof *strings + 1, sizeof *strings);
    if (strings == NULL) {
        return out_of_memory();
    }
    uint8_t *text = (uint8_t *)(strings + count);
    if (array->fortran_order) {
        copy_from_fortran(array, elements, count, text);
    } else {
        memcpy(text, elements, size);
    }
    weft_status status = npy_strings_decode(array->text, text, count, strings);
    if (status == WEFT_OK) {
        status = weft_value_create(WEFT_STRING, array->rank, array->dims, strings, value);
    }
    free(strings);
    return status;
}

static weft_status read_array(const void *bytes, size_t size, weft_value **value)
{
    layout array = {0};
    size_t start = 0;
    TRY(read_header(bytes, size, &array, &start));
    TRY(check_size(&array, size - start));
    const uint8_t *elements = (const uint8_t *)bytes + start;
    if (array.type == WEFT_STRING) {
        return read_strings(&array, elements, size - start, value);
    }
    TRY(weft_value_create(array.type, array.rank, array.dims, elements, value));
    if (array.fortran_order) {
        copy_from_fortran(&array, elements, weft_value_count(*value), weft_value_data(*value));
    }
    if (array.swapped) {
        swap_bytes(*value);
    }
    uint8_t *truths = weft_value_data(*value);
    for (size_t i = 0; array.type == WEFT_BOOL && i < weft_value_count(*value); i++) {
        truths[i] = truths[i] != 0;
    }
    return WEFT_OK;
}

static weft_status convert_value(const weft_value *value, weft_type type, weft_value **converted)
{
    TRY(weft_value_create(type, weft_value_rank(value), weft_value_dims(value), NULL, converted));
    return weft_convert(weft_value_data(*converted), type, weft_value_data(value),
                        weft_value_type(value), weft_value_count(value), WEFT_ROUND_NEAREST_EVEN);
}

weft_status npy_read(const void *bytes, size_t size, weft_type wanted, weft_value **value)
{
    TRY(read_array(bytes, size, value));
    weft_value *stored = *value;
    if (weft_value_type(stored) != WEFT_FLOAT32 ||
        (wanted != WEFT_FLOAT16 && wanted != WEFT_BFLOAT16)) {
        return WEFT_OK;
    }
    weft_status status = convert_value(stored, wanted, value);
    weft_value_release(stored);
    return status;
}

static weft_status cannot_hold(const char *what)
{
    return weft_fail(WEFT_ERROR_UNSUPPORTED, "a .npy file cannot hold %s; use --format pb", what);
}

static void write_header(const weft_value *value, const char *code, FILE *stream)
{
    char header[DATA_ALIGNMENT + (1 + WEFT_MAX_RANK) * NUMBER_SIZE];
    int length =
        snprintf(header, sizeof header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                 weft_type_size(weft_value_type(value)) == 1 ? '|' : NATIVE_ORDER, code);
    for (size_t axis = 0; axis < weft_value_rank(value); axis++) {
        length += snprintf(header + length, sizeof header - (size_t)length, "%" PRId64 ", ",
                           weft_value_dims(value)[axis]);
    }
    int preamble = MAGIC_SIZE + 4;
    int used = preamble + length + (int)strlen(")}\n");
    int padded = (used + DATA_ALIGNMENT - 1) / DATA_ALIGNMENT * DATA_ALIGNMENT - preamble;
    (void)fprintf(stream, "%s%c%c%c%c%s%-*s\n", MAGIC, 1, 0, padded & 0xFF, padded >> 8, header,
                  padded - length - 1, ")}");
}

static weft_status write_strings(const weft_value *value, FILE *stream)
{
    size_t width = npy_strings_width(value);
    if (width == 0) {
        return cannot_hold("strings that are not UTF-8 or end with a NUL");
    }
    char code[NUMBER_SIZE];
    (void)snprintf(code, sizeof code, "U%zu", width);
    write_header(value, code, stream);
    npy_strings_write(value, width, stream);
    return WEFT_OK;
}

/* NumPy has no bfloat16 of its own, and would load one as opaque bytes. */
static weft_status write_widened(const weft_value *value, FILE *stream)
{
    weft_value *wide = NULL;
    weft_status status = convert_value(value, WEFT_FLOAT32, &wide);
    if (status == WEFT_OK) {
        status = npy_write(wide, stream);
    }
    weft_value_release(wide);
    return status;
}

weft_status npy_write(const weft_value *value, FILE *stream)
{
    if (value == NULL || weft_value_items(value) != NULL) {
        return cannot_hold(value == NULL ? "an absent value" : "a sequence");
    }
    weft_type type = weft_value_type(value);
    if (type == WEFT_STRING) {
        return write_strings(value, stream);
    }
    if (type == WEFT_BFLOAT16) {
        return write_widened(value, stream);
    }
    const char *code = NULL;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        code = types[i].type == type ? types[i].code : code;
    }
    if (code == NULL) {
        return cannot_hold(weft_type_name(type));
    }
    write_header(value, code, stream);
    if (weft_value_count(value) > 0) {
        (void)fwrite(weft_value_data(value), weft_type_size(type), weft_value_count(value), stream);
    }
    return WEFT_OK;
}
