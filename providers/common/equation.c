#include "providers/common/equation.h"

#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* ---- The text ---- */

/* False if it is too long or has two ellipses. */
static bool read_term(const char **next, equation_term *term)
{
    for (size_t length = 0;; length++) {
        *next += strspn(*next, " ");
        const bool is_ellipsis = strncmp(*next, "...", 3) == 0;
        if (!is_ellipsis && strspn(*next, LETTERS) == 0) {
            return true;
        }
        if (length + 1 == sizeof term->text || (is_ellipsis && strchr(term->text, '.') != NULL)) {
            return false;
        }
        term->text[length] = **next;
        *next += is_ellipsis ? 3 : 1;
    }
}

static size_t count_uses(const equation_term *terms, size_t count, char letter)
{
    size_t uses = 0;
    for (size_t i = 0; i < count; i++) {
        for (const char *at = terms[i].text; *at != '\0'; at++) {
            uses += *at == letter;
        }
    }
    return uses;
}

/* With no arrow, the output has the ellipsis and then the letters that occur once, sorted. */
static bool imply_output(equation *read)
{
    char text[sizeof "..." LETTERS] = "...";
    size_t length = strlen(text);
    for (const char *letter = LETTERS; *letter != '\0'; letter++) {
        if (count_uses(read->operands, EQUATION_OPERANDS, *letter) == 1) {
            text[length++] = *letter;
        }
    }
    return read_term(&(const char *){text}, &read->output);
}

static bool parse_equation(const char *next, size_t operands, equation *read)
{
    for (size_t i = 0; i < operands; i++) {
        if ((i > 0 && *next++ != ',') || !read_term(&next, &read->operands[i])) {
            return false;
        }
    }
    if (strncmp(next, "->", 2) != 0) {
        return *next == '\0' && imply_output(read);
    }
    next += 2;
    bool is_valid = read_term(&next, &read->output) && *next == '\0';
    for (const char *at = read->output.text; *at != '\0'; at++) {
        is_valid &= count_uses(&read->output, 1, *at) == 1 &&
                    (*at == '.' || count_uses(read->operands, operands, *at) > 0);
    }
    return is_valid;
}

weft_status read_equation(const weft_node *node, equation *read)
{
    const char *text = host->attribute_string(node, "equation", NULL);
    const size_t operands = host->input_count(node);
    if (operands > EQUATION_OPERANDS) {
        return host->fail(WEFT_ERROR_UNSUPPORTED, "it has %zu inputs, but the most is %d", operands,
                          EQUATION_OPERANDS);
    }
    *read = (equation){0};
    if (text == NULL || !parse_equation(text, operands, read)) {
        return host->fail(WEFT_ERROR_MODEL,
                          "the equation \"%s\" is not one for %zu inputs, such as \"ij,jk->ik\"",
                          text != NULL ? text : "", operands);
    }
    return WEFT_OK;
}

/* ---- The labels ---- */

/* An axis goes by its letter, or within an ellipsis by its place from the end: 1, 2 and so on. */
typedef struct label_names {
    char names[EQUATION_LABELS + 1];
} label_names;

static int32_t count_letters(const equation_term *term)
{
    return (int32_t)(strlen(term->text) - count_uses(term, 1, '.'));
}

static weft_status find_labels(label_names *known, const equation_term *term, int32_t rank,
                               int *labels)
{
    int32_t in_ellipsis = rank - count_letters(term);
    const char *next = term->text;
    for (int32_t axis = 0; axis < rank; axis++) {
        next += *next == '.' && in_ellipsis == 0;
        const char name = (char)(*next == '.' ? in_ellipsis-- : *next++);
        labels[axis] = (int)strcspn(known->names, (char[]){name, '\0'});
        if (labels[axis] == EQUATION_LABELS) {
            return host->fail(WEFT_ERROR_UNSUPPORTED, "the equation has more than %d axes",
                              EQUATION_LABELS);
        }
        known->names[labels[axis]] = name;
    }
    return WEFT_OK;
}

static weft_status label_operand(label_names *known, const equation_term *term,
                                 const weft_tensor *in, size_t index, labelling *found)
{
    int labels[WEFT_MAX_RANK];
    TRY(find_labels(known, term, in->rank, labels));
    labelled_view *view = &found->operands[index];
    *view = (labelled_view){.data = in->data};
    for (int32_t axis = 0; axis < in->rank; axis++) {
        size_t *size = &found->sizes[labels[axis]];
        if (in->dims[axis] == 1) {
            continue;
        }
        if (*size != 1 && *size != (size_t)in->dims[axis]) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "input %zu is %s, but an earlier axis with the label of its axis %d "
                              "has the size %zu",
                              index, shown(in).text, axis, *size);
        }
        *size = (size_t)in->dims[axis];
        found->is_empty |= *size == 0;
        view->labels |= (label_set)1 << labels[axis];
        view->strides[labels[axis]] += in->strides[axis];
    }
    return WEFT_OK;
}

static weft_status find_output_rank(const equation *text, const weft_call *call, int32_t *rank)
{
    int32_t widest = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        const equation_term *term = &text->operands[i];
        const int32_t rest = call->inputs[i]->rank - count_letters(term);
        if (rest < 0 || (rest > 0 && count_uses(term, 1, '.') == 0)) {
            return host->fail(WEFT_ERROR_ARGUMENT, "input %zu is %s, but its term has %d letters",
                              i, shown(call->inputs[i]).text, count_letters(term));
        }
        widest = rest > widest ? rest : widest;
    }
    *rank = count_letters(&text->output) + (count_uses(&text->output, 1, '.') > 0 ? widest : 0);
    return check_result_rank((size_t)*rank);
}

weft_status apply_equation(const equation *text, const weft_call *call, labelling *found)
{
    label_names known = {0};
    int labels[WEFT_MAX_RANK];
    TRY(find_output_rank(text, call, &found->shape.rank));
    TRY(find_labels(&known, &text->output, found->shape.rank, labels));
    found->is_empty = false;
    for (size_t i = 0; i < EQUATION_LABELS; i++) {
        found->sizes[i] = 1;
    }
    for (size_t i = 0; i < call->input_count; i++) {
        TRY(label_operand(&known, &text->operands[i], call->inputs[i], i, found));
    }
    found->output = (labelled_view){0};
    size_t stride = 1;
    for (int32_t axis = found->shape.rank - 1; axis >= 0; axis--) {
        found->shape.dims[axis] = (int64_t)found->sizes[axis];
        found->output.labels |= (label_set)(found->sizes[axis] != 1) << axis;
        found->output.strides[axis] = (ptrdiff_t)stride;
        stride *= found->sizes[axis];
    }
    return WEFT_OK;
}
