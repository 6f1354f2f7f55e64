#include "tools/cli/check/notation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/check/samples.h"
#include "tools/cli/job.h"
#include "tools/cli/numbers.h"

#define IR_VERSION 10
#define USUAL_OPSET 18
#define MOST_NUMBERS 32
#define WORD_SIZE 64

typedef struct parser {
    const char *at;
    made_case *made;
    message graph;
    message node;
    size_t node_count;
    size_t tensor_count;
    long opset;
    unsigned seed;
} parser;

typedef struct number_list {
    size_t count;
    double items[MOST_NUMBERS];
} number_list;

/* ---- Words and numbers ---- */

static bool take(parser *state, const char *token)
{
    state->at += strspn(state->at, " ");
    bool found = strncmp(state->at, token, strlen(token)) == 0;
    state->at += found ? strlen(token) : 0;
    return found;
}

static weft_status expect(parser *state, const char *token)
{
    return take(state, token) ? WEFT_OK
                              : weft_fail(WEFT_ERROR_ARGUMENT, "the case lacks \"%s\" at \"%s\"",
                                          token, state->at);
}

static void read_word(parser *state, char word[WORD_SIZE])
{
    size_t length = 0;
    take(state, "");
    while (length + 1 < WORD_SIZE &&
           (isalnum((unsigned char)*state->at) || *state->at == '_' || *state->at == '.')) {
        word[length++] = *state->at++;
    }
    word[length] = '\0';
}

static double read_number(parser *state)
{
    char *end = NULL;
    double number = strtod(state->at, &end);
    bool took_dot_of_range = end > state->at && end[-1] == '.';
    state->at = end - took_dot_of_range;
    return number;
}

static void read_numbers_with_commas(parser *state, number_list *list)
{
    list->count = 0;
    bool more = *state->at != ']' && *state->at != '}';
    for (; more && list->count < MOST_NUMBERS; more = take(state, ",")) {
        list->items[list->count++] = read_number(state);
    }
}

/* WEFT_UNDEFINED if the word names none. */
static weft_type type_called(const char *word)
{
    weft_type type = WEFT_INT2;
    while (type != WEFT_UNDEFINED && strcmp(weft_type_name(type), word) != 0) {
        type--;
    }
    return type;
}

/* ---- Tensors ---- */

static weft_status read_elements(parser *state, weft_value *tensor)
{
    if (!take(state, "{")) {
        double most = floats_in(weft_value_type(tensor)) > 0 ? 2 : 7;
        fill_at_random(tensor, -most, most, &state->seed);
        return WEFT_OK;
    }
    number_list numbers = {0};
    read_numbers_with_commas(state, &numbers);
    if (take(state, "..")) {
        fill_at_random(tensor, numbers.items[0], read_number(state), &state->seed);
    } else {
        fill_with_numbers(tensor, numbers.items, numbers.count);
    }
    return expect(state, "}");
}

/* After its type. The caller releases the tensor, also after a failure. */
static weft_status read_tensor(parser *state, weft_type type, weft_value **tensor)
{
    number_list sizes;
    int64_t dims[MOST_NUMBERS] = {0};
    TRY(expect(state, "["));
    read_numbers_with_commas(state, &sizes);
    TRY(expect(state, "]"));
    for (size_t i = 0; i < sizes.count; i++) {
        dims[i] = (int64_t)sizes.items[i];
    }
    TRY(weft_value_create(type, sizes.count, dims, NULL, tensor));
    return read_elements(state, *tensor);
}

static weft_status read_list(parser *state, weft_value **tensor)
{
    number_list numbers;
    read_numbers_with_commas(state, &numbers);
    TRY(weft_value_create(WEFT_INT64, 1, &(int64_t){(int64_t)numbers.count}, NULL, tensor));
    fill_with_numbers(*tensor, numbers.items, numbers.count);
    return expect(state, "}");
}

static weft_status add_input(parser *state, weft_value *tensor, bool is_constant)
{
    char name[WORD_SIZE];
    (void)snprintf(name, sizeof name, "x%zu", state->tensor_count++);
    put_text(&state->node, NODE_INPUT, name);
    if (is_constant) {
        put_tensor(&state->graph, GRAPH_INITIALIZER, name, tensor);
        return WEFT_OK;
    }
    if (state->made->input_count == MOST_CASE_INPUTS) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the case has too many inputs");
    }
    put_port(&state->graph, GRAPH_INPUT, name, weft_value_type(tensor));
    state->made->inputs[state->made->input_count++] = weft_value_retain(tensor);
    return WEFT_OK;
}

/* ---- Attributes ---- */

/* Writes one item, and returns the kind of the attribute that it belongs in. */
static attribute_kind read_item(parser *state, bool in_list, message *attribute)
{
    const char *start = state->at;
    if (take(state, "'")) {
        attribute_kind kind = in_list ? KIND_STRINGS : KIND_STRING;
        size_t length = strcspn(state->at, "'");
        put_bytes(attribute, kind + 1, state->at, length);
        state->at += length;
        take(state, "'");
        return kind;
    }
    double number = read_number(state);
    if (memchr(start, '.', (size_t)(state->at - start)) != NULL) {
        attribute_kind kind = in_list ? KIND_FLOATS : KIND_FLOAT;
        put_float(attribute, kind + 1, (float)number);
        return kind;
    }
    attribute_kind kind = in_list ? KIND_INTS : KIND_INT;
    put_integer(attribute, kind + 1, (int64_t)number);
    return kind;
}

static weft_status read_type_or_tensor(parser *state, message *attribute, attribute_kind *kind)
{
    char word[WORD_SIZE];
    read_word(state, word);
    *kind = *state->at == '[' ? KIND_TENSOR : KIND_INT;
    if (*kind == KIND_INT) {
        put_integer(attribute, KIND_INT + 1, type_called(word));
        return WEFT_OK;
    }
    weft_value *tensor = NULL;
    weft_status status = read_tensor(state, type_called(word), &tensor);
    if (status == WEFT_OK) {
        put_tensor(attribute, KIND_TENSOR + 1, "", tensor);
    }
    weft_value_release(tensor);
    return status;
}

static weft_status read_attribute(parser *state, const char *name)
{
    message attribute = {0};
    attribute_kind kind = KIND_INT;
    weft_status status = WEFT_OK;
    if (take(state, "[")) {
        do {
            kind = read_item(state, true, &attribute);
        } while (take(state, ","));
        status = expect(state, "]");
    } else if (isalpha((unsigned char)*state->at)) {
        status = read_type_or_tensor(state, &attribute, &kind);
    } else {
        kind = read_item(state, false, &attribute);
    }
    put_text(&attribute, ATTRIBUTE_NAME, name);
    put_integer(&attribute, ATTRIBUTE_KIND, kind);
    put_message(&state->node, NODE_ATTRIBUTE, &attribute);
    return status;
}

/* ---- Nodes ---- */

static const char *output_name(size_t node, size_t index, char name[WORD_SIZE])
{
    (void)snprintf(name, WORD_SIZE, "y%zu.%zu", node, index);
    return name;
}

static weft_status read_argument(parser *state)
{
    char word[WORD_SIZE];
    if (take(state, "_")) {
        put_text(&state->node, NODE_INPUT, "");
        return WEFT_OK;
    }
    if (take(state, "$")) {
        put_text(&state->node, NODE_INPUT, output_name((size_t)read_number(state), 0, word));
        return WEFT_OK;
    }
    bool is_constant = take(state, "const ");
    read_word(state, word);
    if (take(state, "=")) {
        return read_attribute(state, word);
    }
    weft_value *tensor = NULL;
    bool is_list = take(state, "{");
    weft_status status =
        is_list ? read_list(state, &tensor) : read_tensor(state, type_called(word), &tensor);
    if (status == WEFT_OK) {
        status = add_input(state, tensor, is_constant || is_list);
    }
    weft_value_release(tensor);
    return status;
}

static weft_status read_node(parser *state)
{
    char word[WORD_SIZE];
    read_word(state, word);
    if (take(state, "::")) {
        put_text(&state->node, NODE_DOMAIN, word);
        read_word(state, word);
    }
    put_text(&state->node, NODE_OP, word);
    state->opset = take(state, "@") ? (long)read_number(state) : state->opset;
    TRY(expect(state, "("));
    do {
        TRY(read_argument(state));
    } while (take(state, ","));
    TRY(expect(state, ")"));

    size_t outputs = take(state, ":") ? (size_t)read_number(state) : 1;
    for (size_t i = 0; i < outputs; i++) {
        put_text(&state->node, NODE_OUTPUT, output_name(state->node_count, i, word));
        if (*state->at == '\0') {
            put_port(&state->graph, GRAPH_OUTPUT, word, WEFT_UNDEFINED);
        }
    }
    put_message(&state->graph, GRAPH_NODE, &state->node);
    state->node_count++;
    return *state->at == '\0' ? WEFT_OK : expect(state, ";");
}

static void put_opset(message *model, const char *domain, long version)
{
    message opset = {0};
    put_text(&opset, OPSET_DOMAIN, domain);
    put_integer(&opset, OPSET_VERSION, version);
    put_message(model, MODEL_OPSET, &opset);
}

weft_status make_case(const char *text, made_case *made)
{
    *made = (made_case){0};
    parser state = {.at = text, .made = made, .opset = USUAL_OPSET, .seed = 1};
    weft_status status = WEFT_OK;
    while (status == WEFT_OK && *state.at != '\0') {
        status = read_node(&state);
    }
    free(state.node.bytes);
    put_integer(&made->model, MODEL_IR_VERSION, IR_VERSION);
    put_message(&made->model, MODEL_GRAPH, &state.graph);
    put_opset(&made->model, "", state.opset);
    put_opset(&made->model, "ai.onnx.ml", 5);
    put_opset(&made->model, "com.microsoft", 1);
    put_opset(&made->model, "weft", 1);
    return status == WEFT_OK && made->model.failed ? out_of_memory() : status;
}

void free_case(made_case *made)
{
    free(made->model.bytes);
    release_values(made->inputs, made->input_count);
}
