#include "tools/cli/check/cases.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/memory_stream.h"

#define FORMS_OF_LATER_TYPES 2
#define NAME_SIZE 64

/* Copies the next name of a list, and moves past it. False at the end. */
static bool next_name(const char **list, char name[NAME_SIZE])
{
    int length = (int)strcspn(*list, " ");
    (void)snprintf(name, NAME_SIZE, "%.*s", length, *list);
    *list += length + ((*list)[length] == ' ');
    return length > 0;
}

static void fill_in(FILE *text, const char *form, const char *op, const char *type)
{
    while (*form != '\0') {
        int length = 1;
        while (isalnum((unsigned char)form[0]) && isalnum((unsigned char)form[length])) {
            length++;
        }
        if (length == 2 && strncmp(form, "OP", 2) == 0) {
            (void)fputs(op, text);
        } else if (length == 1 && form[0] == 'T') {
            (void)fputs(type, text);
        } else {
            (void)fprintf(text, "%.*s", length, form);
        }
        form += length;
    }
}

static weft_status visit_form(const char *form, const char *op, const char *type, case_fn *visit,
                              void *user)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = memory_stream_open(&text, &size);
    if (stream == NULL) {
        return out_of_memory();
    }
    fill_in(stream, form, op, type);
    weft_status status =
        fclose(stream) == 0 && text != NULL ? visit(user, op, text) : out_of_memory();
    free(text);
    return status;
}

static weft_status visit_operator(const case_row *row, const char *op, case_fn *visit, void *user)
{
    size_t form_count = sizeof row->forms / sizeof *row->forms;
    char type[NAME_SIZE];
    for (const char *types = row->types; next_name(&types, type);) {
        for (size_t i = 0; i < form_count && row->forms[i] != NULL; i++) {
            TRY(visit_form(row->forms[i], op, type, visit, user));
        }
        form_count = FORMS_OF_LATER_TYPES;
    }
    return WEFT_OK;
}

weft_status each_case(case_fn *visit, void *user)
{
    for (const case_row *row = case_table; row->ops != NULL; row++) {
        char op[NAME_SIZE];
        for (const char *ops = row->ops; next_name(&ops, op);) {
            TRY(visit_operator(row, op, visit, user));
        }
    }
    return WEFT_OK;
}
