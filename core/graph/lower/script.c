#include "core/graph/lower/script.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/graph/build.h"
#include "core/graph/fusions/facts.h"
#include "core/graph/match.h"

#define MOST_ITEMS 12 /* of a list, or of a node's inputs or outputs */
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

typedef struct script {
    lowering *to;
    const char *next;
    va_list arguments;
    graph *nodes; /* where they go */
    graph *scope; /* and where they will be in the end */
} script;

/* What a term comes to. Numbers become constants only if they are operands. */
typedef struct term_value {
    enum {
        TERM_VALUE,
        TERM_INTEGERS,
        TERM_REAL
    } kind;
    bool is_list;
    value *item;
    size_t count;
    int64_t integers[MOST_ITEMS];
    double real;
} term_value;

static weft_status read_term(script *self, term_value *found);

/* ---- Names ---- */

static size_t find_name(const lowering *to, weft_string name)
{
    size_t i = 0;
    while (i < to->name_count && (to->names[i].name.length != name.length ||
                                  memcmp(to->names[i].name.bytes, name.bytes, name.length) != 0)) {
        i++;
    }
    return i;
}

value *named(const lowering *to, weft_string name)
{
    size_t index = find_name(to, name);
    return index < to->name_count ? to->names[index].item : NULL;
}

void give_name(lowering *to, weft_string name, value *item)
{
    size_t index = find_name(to, name);
    if (index == SCRIPT_NAMES) {
        to->status = weft_fail(WEFT_ERROR_UNSUPPORTED, "its lowering has too many names");
        return;
    }
    to->name_count += index == to->name_count;
    to->names[index] = (struct named_value){name, item};
}

/* ---- Text ---- */

static bool accept(script *self, const char *text)
{
    self->next += strspn(self->next, " ");
    bool found = strncmp(self->next, text, strlen(text)) == 0;
    self->next += found ? strlen(text) : 0;
    return found;
}

static weft_status expect(script *self, bool is_found)
{
    return is_found ? WEFT_OK
                    : weft_fail(WEFT_ERROR_UNSUPPORTED, "its lowering is faulty at \"%.40s\"",
                                self->next);
}

static weft_string read_word(script *self)
{
    if (accept(self, "%s")) {
        /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): emit() starts it */
        const char *given = va_arg(self->arguments, const char *);
        return (weft_string){given, strlen(given)};
    }
    weft_string word = {self->next, strspn(self->next, LETTERS DIGITS)};
    self->next += word.length;
    return word;
}

static bool word_is(weft_string word, const char *text)
{
    return word.length == strlen(text) && memcmp(word.bytes, text, word.length) == 0;
}

static char *keep_word(script *self, weft_string word)
{
    return region_format(&self->to->owner->memory, "%.*s", (int)word.length, word.bytes);
}

static void read_number(script *self, term_value *found)
{
    char *end = NULL;
    const bool is_negative = *self->next == '-';
    *found = (term_value){TERM_INTEGERS, .count = 1, .integers = {strtoll(self->next, &end, 10)}};
    if (*end == '.') {
        found->kind = TERM_REAL;
        found->real = (double)found->integers[0];
        for (double unit = is_negative ? -1 : 1; *++end != '\0' && strchr(DIGITS, *end) != NULL;) {
            unit /= 10;
            found->real += unit * (*end - '0');
        }
    }
    self->next = end;
}

/* The node's own attribute of the name that comes next, or NULL. */
static const attribute *read_own_attribute(script *self)
{
    const weft_string name = read_word(self);
    const weft_node *node = self->to->node;
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (word_is(name, node->attributes[i].name)) {
            return &node->attributes[i];
        }
    }
    return NULL;
}

/* ---- Nodes and constants ---- */

static weft_status new_value(script *self, const char *op, weft_type type, value **made)
{
    lowering *to = self->to;
    const char *name =
        region_format(&to->owner->memory, "%s@%s%zu", node_title(to->node), op, to->value_count++);
    *made = name != NULL ? value_new(to->owner, self->scope, name, type) : NULL;
    return *made != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

/* A scalar if `length` is NULL. */
static weft_status new_constant(script *self, weft_type type, const int64_t *length,
                                const void *elements, value **made)
{
    TRY(new_value(self, "Constant", type, made));
    constant *weights = constant_new(self->to->owner);
    (*made)->weights = weights;
    if (weights == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(tensor_init(&weights->tensor, type, length != NULL, length));
    return constant_fill(weights, elements);
}

/* It is in no graph yet, and has room for the most inputs and outputs. */
static weft_status new_node(script *self, const char *op, weft_node **node)
{
    const weft_node *whole = self->to->node;
    *node =
        op != NULL ? node_new(self->to->owner, "", op, SCRIPT_OPSET, MOST_ITEMS, MOST_ITEMS) : NULL;
    if (*node == NULL) {
        return OUT_OF_MEMORY;
    }
    (*node)->input_count = 0;
    (*node)->name = node_title(whole);
    (*node)->part_of = whole->part_of != NULL ? whole->part_of : whole->op;
    return WEFT_OK;
}

static weft_status finish_node(script *self, weft_node *node, size_t output_count)
{
    while (node->input_count > 0 && node->inputs[node->input_count - 1] == NULL) {
        node->input_count--;
    }
    node->output_count = output_count;
    for (size_t i = 0; i < output_count; i++) {
        TRY(new_value(self, node->op, WEFT_UNDEFINED, &node->outputs[i]));
    }
    graph_insert(self->nodes, NULL, node);
    return WEFT_OK;
}

/* Replaces `*operand` by an operator's result on it, and on `second` unless that is NULL. */
static weft_status apply(script *self, const char *op, value **operand, value *second)
{
    weft_node *node = NULL;
    TRY(new_node(self, op, &node));
    node->inputs[node->input_count++] = *operand;
    node->inputs[node->input_count++] = second;
    TRY(finish_node(self, node, 1));
    *operand = node->outputs[0];
    return WEFT_OK;
}

static weft_status real_operand(script *self, double number, value **made)
{
    const weft_type type = self->to->real;
    if (type == WEFT_FLOAT32) {
        return new_constant(self, type, NULL, &(float){(float)number}, made);
    }
    TRY(new_constant(self, WEFT_FLOAT64, NULL, &number, made));
    if (type == WEFT_FLOAT64) {
        return WEFT_OK;
    }
    TRY(apply(self, "Cast", made, NULL));
    return build_int_attribute(self->to->owner, (*made)->producer, "to", type);
}

static weft_status as_operand(script *self, const term_value *found, value **made)
{
    if (found->kind == TERM_INTEGERS) {
        const int64_t length = (int64_t)found->count;
        return new_constant(self, WEFT_INT64, found->is_list ? &length : NULL, found->integers,
                            made);
    }
    *made = found->item;
    return found->kind == TERM_REAL ? real_operand(self, found->real, made) : WEFT_OK;
}

static weft_status read_operand(script *self, value **made)
{
    term_value found = {0};
    TRY(read_term(self, &found));
    return as_operand(self, &found, made);
}

/* ---- Lists ---- */

static weft_status join_scalars(script *self, term_value *items, size_t count, value **list)
{
    weft_node *node = NULL;
    value *front = NULL;
    TRY(new_node(self, "Concat", &node));
    TRY(new_constant(self, WEFT_INT64, &(int64_t){1}, &(int64_t){0}, &front));
    for (; node->input_count < count; node->input_count++) {
        value **piece = &node->inputs[node->input_count];
        term_value *item = &items[node->input_count];
        item->is_list = true;
        TRY(as_operand(self, item, piece));
        TRY(item->kind == TERM_VALUE ? apply(self, "Unsqueeze", piece, front) : WEFT_OK);
    }
    TRY(build_int_attribute(self->to->owner, node, "axis", 0));
    TRY(finish_node(self, node, 1));
    *list = node->outputs[0];
    return WEFT_OK;
}

static weft_status read_list(script *self, term_value *list)
{
    term_value items[MOST_ITEMS] = {0};
    *list = (term_value){TERM_INTEGERS, .is_list = true};
    do {
        TRY(expect(self, list->count < MOST_ITEMS));
        term_value *item = &items[list->count];
        TRY(read_term(self, item));
        list->integers[list->count++] = item->integers[0];
        list->kind = item->kind == TERM_INTEGERS ? list->kind : TERM_VALUE;
    } while (accept(self, ","));
    TRY(expect(self, accept(self, "]")));
    return list->kind == TERM_VALUE ? join_scalars(self, items, list->count, &list->item) : WEFT_OK;
}

static weft_status read_own_list(script *self, value **list)
{
    const attribute *own = read_own_attribute(self);
    own = own != NULL ? node_attribute(self->to->node, own->name, ATTRIBUTE_INTS) : NULL;
    if (own == NULL) {
        return WEFT_OK;
    }
    return new_constant(self, WEFT_INT64, &(int64_t){(int64_t)own->count}, own->ints, list);
}

/* ---- Attributes ---- */

static weft_status read_literal(script *self, attribute *made)
{
    region *memory = &self->to->owner->memory;
    const bool is_quoted = accept(self, "'");
    if (is_quoted || strncmp(self->next, "%s", 2) == 0) {
        const char *text = keep_word(self, read_word(self));
        made->kind = ATTRIBUTE_STRING;
        made->strings = text != NULL ? region_copy(memory, &text, 1, sizeof text) : NULL;
        return made->strings != NULL ? expect(self, !is_quoted || accept(self, "'"))
                                     : OUT_OF_MEMORY;
    }
    term_value found = {0};
    TRY(read_term(self, &found));
    if (found.kind == TERM_REAL) {
        made->kind = ATTRIBUTE_FLOAT;
        made->floats = region_copy(memory, &(float){(float)found.real}, 1, sizeof(float));
        return made->floats != NULL ? WEFT_OK : OUT_OF_MEMORY;
    }
    made->kind = found.is_list ? ATTRIBUTE_INTS : ATTRIBUTE_INT;
    made->count = found.count;
    made->ints = region_copy(memory, found.integers, found.count, sizeof(int64_t));
    return made->ints != NULL ? expect(self, found.kind == TERM_INTEGERS) : OUT_OF_MEMORY;
}

static weft_status read_attribute(script *self, weft_node *node)
{
    const char *name = keep_word(self, read_word(self));
    attribute made = {.count = 1};
    if (name == NULL) {
        return OUT_OF_MEMORY;
    }
    if (accept(self, "=@")) {
        const attribute *own = read_own_attribute(self);
        if (own == NULL) {
            return WEFT_OK;
        }
        made = *own;
    } else {
        TRY(expect(self, accept(self, "=")));
        TRY(read_literal(self, &made));
    }
    made.name = name;
    return build_attribute(self->to->owner, node, made);
}

/* ---- Calls ---- */

static weft_status read_branch(script *self, weft_node *choice, const char *name)
{
    graph *branch = region_new(&self->to->owner->memory, 1, sizeof *branch);
    value **result = region_new(&self->to->owner->memory, 1, sizeof(value *));
    if (branch == NULL || result == NULL) {
        return OUT_OF_MEMORY;
    }
    *branch = (graph){.holder = choice, .output_count = 1, .outputs = result};
    graph *const nodes = self->nodes;
    graph *const scope = self->scope;
    self->nodes = branch;
    self->scope = branch;
    TRY(expect(self, accept(self, ",")));
    TRY(read_operand(self, result));
    self->nodes = nodes;
    self->scope = scope;
    return build_attribute(self->to->owner, choice,
                           (attribute){name, ATTRIBUTE_GRAPH, 1, .body = branch});
}

static weft_status read_if(script *self, value **result)
{
    weft_node *node = NULL;
    TRY(new_node(self, "If", &node));
    node->inputs[node->input_count++] = *result;
    TRY(read_branch(self, node, "then_branch"));
    TRY(read_branch(self, node, "else_branch"));
    TRY(finish_node(self, node, 1));
    *result = node->outputs[0];
    return WEFT_OK;
}

static weft_status test_rank(script *self, const term_value *rank, value **result)
{
    const int32_t count = (int32_t)rank->integers[0];
    const bool is_sure = has_axes(*result, count) && has_at_most_axes(*result, count);
    if (is_sure || has_axes(*result, count + 1) || has_at_most_axes(*result, count - 1)) {
        return new_constant(self, WEFT_BOOL, NULL, &(uint8_t){is_sure}, result);
    }
    value *wanted = NULL;
    TRY(as_operand(self, rank, &wanted));
    TRY(apply(self, "Shape", result, NULL));
    TRY(apply(self, "Size", result, NULL));
    return apply(self, "Equal", result, wanted);
}

static weft_status read_further_form(script *self, weft_string form, value **result)
{
    term_value second = {0};
    value *axis = NULL;
    TRY(read_operand(self, result));
    if (word_is(form, "If")) {
        return read_if(self, result);
    }
    TRY(accept(self, ",") ? read_term(self, &second) : WEFT_OK);
    if (word_is(form, "HasRank")) {
        return test_rank(self, &second, result);
    }
    TRY(as_operand(self, &second, &axis));
    TRY(apply(self, "Shape", result, NULL));
    return apply(self, word_is(form, "Dim") ? "Gather" : "Size", result, axis);
}

static weft_status read_arguments(script *self, weft_node *node)
{
    do {
        self->next += strspn(self->next, " ");
        if (self->next[strspn(self->next, LETTERS)] == '=') {
            TRY(read_attribute(self, node));
        } else {
            TRY(expect(self, node->input_count < MOST_ITEMS));
            TRY(read_operand(self, &node->inputs[node->input_count++]));
        }
    } while (accept(self, ","));
    return WEFT_OK;
}

/* A name, or a call with so many results. */
static weft_status read_results(script *self, size_t count, value **results)
{
    const bool is_foreign = accept(self, "ms.");
    const weft_string word = read_word(self);
    if (!accept(self, "(")) {
        *results = named(self->to, word);
        return expect(self, word.length > 0 && count == 1);
    }
    if (word_is(word, "If") || word_is(word, "Dim") || word_is(word, "Rank") ||
        word_is(word, "HasRank")) {
        TRY(read_further_form(self, word, results));
        return expect(self, accept(self, ")"));
    }
    weft_node *node = NULL;
    TRY(new_node(self, keep_word(self, word), &node));
    if (is_foreign) {
        node->domain = MICROSOFT_DOMAIN;
        node->opset = 1;
    }
    TRY(read_arguments(self, node));
    TRY(finish_node(self, node, count));
    memcpy(results, node->outputs, count * sizeof(value *));
    return expect(self, accept(self, ")"));
}

/* ---- Terms and statements ---- */

static weft_status read_term(script *self, term_value *found)
{
    if (accept(self, "%lld")) {
        found->kind = TERM_INTEGERS;
        /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): emit() starts it */
        found->integers[found->count++] = va_arg(self->arguments, long long);
    } else if (accept(self, "%f")) {
        /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): emit() starts it */
        *found = (term_value){TERM_REAL, .real = va_arg(self->arguments, double)};
    } else if (strspn(self->next, "-" DIGITS) > 0) {
        read_number(self, found);
    } else if (accept(self, "[")) {
        return read_list(self, found);
    } else if (accept(self, "@")) {
        return read_own_list(self, &found->item);
    } else {
        return read_results(self, 1, &found->item);
    }
    return WEFT_OK;
}

static weft_status read_statement(script *self)
{
    weft_string names[MOST_ITEMS];
    value *results[MOST_ITEMS] = {NULL};
    size_t count = 0;
    do {
        names[count++] = read_word(self);
    } while (count < MOST_ITEMS && accept(self, ","));
    TRY(expect(self, accept(self, "=")));
    TRY(count == 1 ? read_operand(self, results) : read_results(self, count, results));
    for (size_t i = 0; i < count; i++) {
        give_name(self->to, names[i], results[i]);
    }
    return self->to->status;
}

void emit(lowering *to, const char *text, ...)
{
    script self = {.to = to, .next = text, .nodes = &to->made, .scope = to->node->owner};
    va_start(self.arguments, text);
    for (bool goes_on = to->refusal == NULL; goes_on && to->status == WEFT_OK;) {
        to->status = read_statement(&self);
        goes_on = accept(&self, ";");
        if (!goes_on && to->status == WEFT_OK) {
            to->status = expect(&self, *self.next == '\0');
        }
    }
    va_end(self.arguments);
}

void refuse(lowering *to, const char *format, ...)
{
    if (to->refusal != NULL || to->status != WEFT_OK) {
        return;
    }
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    to->refusal = region_text(&to->owner->memory, text);
    to->status = to->refusal != NULL ? WEFT_OK : OUT_OF_MEMORY;
}
