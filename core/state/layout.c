/* Reads the items of the `state` key: OUTPUT -> INPUT [append=2|fixed] [shape=2x1x128] [value=1] */
#include "core/state/layout.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/half.h"
#include "core/config/setting.h"
#include "core/config/text.h"
#include "core/runtime/arguments.h"

typedef struct link_reader {
    const weft_signature *signature;
    state_layout *layout;
    state_link *link;
    const char *value; /* as typed; it can be read once the input's type is known */
} link_reader;

/* ---- Numbers ---- */

static weft_status read_number(state_layout *layout, const config_key *key, const char *text,
                               double *number)
{
    setting parsed = {0};
    TRY(setting_parse(&layout->memory, key, text, NULL, &parsed));
    if (parsed.count != 1) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s needs a number", key->name);
    }
    *number = parsed.items[0].number;
    return WEFT_OK;
}

weft_status layout_number(state_layout *layout, const char *what, const char *text, int64_t most,
                          int64_t *number)
{
    double parsed = 0;
    TRY(read_number(layout, &(config_key){what, .type = KEY_INTEGER, .most = (double)most}, text,
                    &parsed));
    *number = (int64_t)parsed;
    return WEFT_OK;
}

/* The numbers that `value` can give a state of each type. */
static const struct {
    weft_type type;
    key_type kind;
    double least;
    double most;
} value_ranges[] = {
    {WEFT_FLOAT32, KEY_REAL, -FLT_MAX, FLT_MAX},
    {WEFT_FLOAT16, KEY_REAL, -65504, 65504},
    {WEFT_BFLOAT16, KEY_REAL, -0x1.fep127, 0x1.fep127},
    {WEFT_FLOAT64, KEY_REAL, -DBL_MAX, DBL_MAX},
    {WEFT_INT32, KEY_INTEGER, INT32_MIN, INT32_MAX},
    {WEFT_INT64, KEY_INTEGER, -0x1p53, 0x1p53},
    {WEFT_BOOL, KEY_BOOLEAN, 0, 1},
};

static void store_element(weft_type type, double number, void *element)
{
    if (is_float32_or_half(type)) {
        (void)weft_convert(element, type, &(float){(float)number}, WEFT_FLOAT32, 1,
                           WEFT_ROUND_NEAREST_EVEN);
    } else if (type == WEFT_FLOAT64) {
        memcpy(element, &number, sizeof number);
    } else if (type == WEFT_INT32) {
        memcpy(element, &(int32_t){(int32_t)number}, sizeof(int32_t));
    } else if (type == WEFT_INT64) {
        memcpy(element, &(int64_t){(int64_t)number}, sizeof(int64_t));
    } else {
        *(uint8_t *)element = number != 0;
    }
}

static weft_status convert_value(link_reader *reader, weft_type type)
{
    for (size_t i = 0; i < COUNT_OF(value_ranges); i++) {
        if (value_ranges[i].type == type) {
            config_key key = {"value", .type = value_ranges[i].kind, .least = value_ranges[i].least,
                              .most = value_ranges[i].most};
            const char *digits = reader->value + (*reader->value == '-');
            double number = digits > reader->value ? -INFINITY : INFINITY;
            if (key.type != KEY_REAL || !text_matches(digits, strlen(digits), "inf")) {
                TRY(read_number(reader->layout, &key, reader->value, &number));
            }
            store_element(type, number, reader->link->element);
            reader->link->has_value = true;
            return WEFT_OK;
        }
    }
    return weft_fail(WEFT_ERROR_CONFIG, "a %s state takes no value here; set it on the stream",
                     weft_type_name(type));
}

/* ---- The words after the names ---- */

static weft_status read_shape(link_reader *reader, char *text)
{
    state_link *link = reader->link;
    if (link->rank >= 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "it has two shapes");
    }
    link->rank = 0;
    for (char *rest = *text != '\0' ? text_lower(text) : NULL; rest != NULL; link->rank++) {
        TRY(tensor_check_rank((size_t)link->rank + 1));
        TRY(layout_number(reader->layout, "each size in a shape such as 2x1x128",
                          strsep(&rest, "x"), INT32_MAX, &link->dims[link->rank]));
    }
    return WEFT_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static weft_status read_value(link_reader *reader, char *text)
{
    if (reader->value != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "it has two values");
    }
    reader->value = text;
    return WEFT_OK;
}

static weft_status set_kind(state_link *link, state_kind kind)
{
    if (link->kind != STATE_REPLACED) {
        return weft_fail(WEFT_ERROR_CONFIG, "it can have only one of append= and fixed");
    }
    link->kind = kind;
    return WEFT_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static weft_status read_append(link_reader *reader, char *text)
{
    int64_t axis = 0;
    TRY(layout_number(reader->layout, "append", text, WEFT_MAX_RANK - 1, &axis));
    reader->link->append_axis = (int32_t)axis;
    return set_kind(reader->link, STATE_APPENDED);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static weft_status read_fixed(link_reader *reader, char *text)
{
    (void)text;
    return set_kind(reader->link, STATE_FIXED);
}

static const struct {
    const char *start; /* all of a word that takes nothing */
    weft_status (*read)(link_reader *reader, char *rest);
} words[] = {
    {"append=", read_append},
    {"fixed", read_fixed},
    {"shape=", read_shape},
    {"value=", read_value},
};

/* Makes each blank a space, and drops those around an equals sign. */
static void tidy_blanks(char *text)
{
    char *end = text;
    for (const char *next = text; *next != '\0';) {
        size_t blank = text_blank(next);
        while (*next == '=' && end > text && end[-1] == ' ') {
            end--;
        }
        if (blank == 0) {
            *end++ = *next++;
        } else if (end > text && end[-1] != '=') {
            *end++ = ' ';
        }
        next += blank;
    }
    *end = '\0';
}

/* Cuts the words off the end of `text`, and so leaves names that hold blanks whole. */
static weft_status read_words(link_reader *reader, char *text)
{
    char *word = text + strlen(text);
    while (word > text && word[-1] != ' ') {
        word--;
    }
    for (size_t i = 0; word > text && i < COUNT_OF(words); i++) {
        size_t length = strlen(words[i].start);
        bool fits =
            words[i].start[length - 1] == '=' ? strlen(word) >= length : strlen(word) == length;
        bool is_name = word - text > 2 && strncmp(word - 3, "->", 2) == 0;
        if (fits && !is_name && text_matches(word, length, words[i].start)) {
            word[-1] = '\0';
            TRY(words[i].read(reader, word + length));
            return read_words(reader, text_trim(text));
        }
    }
    return WEFT_OK;
}

/* ---- Links ---- */

static weft_status claim_port(const weft_port *port, port_layout *place, const state_link *link)
{
    if (place->state != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" is in another state already", port->name);
    }
    if (port->is_sequence || port->type == WEFT_STRING) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" is not a tensor of numbers", port->name);
    }
    place->state = link;
    return WEFT_OK;
}

static weft_status link_output(link_reader *reader, const char *name, const weft_port *input)
{
    const weft_signature *signature = reader->signature;
    size_t index = 0;
    TRY(find_port(signature->outputs, signature->output_count, "output", name, &index));
    const weft_port *output = signature->outputs[index];
    /* An optional input, such as TorchScript makes of a state, is simply always given. */
    if (output->is_optional) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" is optional, so a step may leave no state",
                         output->name);
    }
    if (output->type != input->type) {
        return weft_fail(WEFT_ERROR_CONFIG, "the output is %s, but the input is %s",
                         weft_type_name(output->type), weft_type_name(input->type));
    }
    reader->link->ports.output = (ptrdiff_t)index;
    return claim_port(output, &reader->layout->outputs[index], reader->link);
}

static weft_status check_start(link_reader *reader, const weft_port *input, bool check_shapes)
{
    const state_link *link = reader->link;
    if (link->rank >= 0) {
        weft_tensor start;
        TRY(tensor_init(&start, input->type, (size_t)link->rank, link->dims));
        TRY(check_input(input, check_shapes, &start));
    }
    return reader->value != NULL ? convert_value(reader, input->type) : WEFT_OK;
}

static weft_status read_link(link_reader *reader, const char *item, bool check_shapes)
{
    char *text = region_text(&reader->layout->memory, item);
    if (text == NULL) {
        return OUT_OF_MEMORY;
    }
    state_link *link = reader->link;
    *link = (state_link){
        .ports = {.size = sizeof link->ports, .output = -1}, .append_axis = NO_AXIS, .rank = -1};
    tidy_blanks(text);
    char *arrow = strstr(text, "->");
    if (arrow != NULL && strstr(arrow + 2, "->") != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "states are separated by commas");
    }
    TRY(read_words(reader, text));
    if (arrow != NULL) {
        *arrow = '\0';
    } else if (link->kind != STATE_FIXED) {
        return weft_fail(WEFT_ERROR_CONFIG, "a state is written as OUTPUT -> INPUT");
    }

    const weft_signature *signature = reader->signature;
    TRY(find_port(signature->inputs, signature->input_count, "input",
                  text_trim(arrow != NULL ? arrow + 2 : text), &link->ports.input));
    const weft_port *input = signature->inputs[link->ports.input];
    TRY(claim_port(input, &reader->layout->inputs[link->ports.input], link));
    TRY(arrow != NULL ? link_output(reader, text_trim(text), input) : WEFT_OK);
    if (input->rank >= 0 && link->append_axis >= input->rank) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" has rank %d", input->name, input->rank);
    }
    return check_start(reader, input, check_shapes);
}

weft_status layout_read(const weft_options *options, const weft_signature *signature,
                        state_layout *layout)
{
    while (weft_options_text(options, "state", layout->count) != NULL) {
        layout->count++;
    }
    layout->links = region_new(&layout->memory, layout->count, sizeof(state_link));
    layout->inputs = region_new(&layout->memory, signature->input_count, sizeof(port_layout));
    layout->outputs = region_new(&layout->memory, signature->output_count, sizeof(port_layout));
    if (layout->links == NULL || layout->inputs == NULL || layout->outputs == NULL) {
        return OUT_OF_MEMORY;
    }
    bool check_shapes = weft_options_number(options, "check_shapes", 0) != 0;
    for (size_t i = 0; i < layout->count; i++) {
        const char *item = weft_options_text(options, "state", i);
        link_reader reader = {signature, layout, &layout->links[i], NULL};
        weft_status status = read_link(&reader, item, check_shapes);
        if (status != WEFT_OK) {
            return error_context(status == OUT_OF_MEMORY ? status : WEFT_ERROR_CONFIG,
                                 "state \"%s\"", item);
        }
    }
    return layout_find_rows(options, signature, layout);
}
