#include "decoder/contract/roles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "decoder/contract/names.h"
#include "decoder/status.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define MOST_REPEATS 100000

/* ROLE[@AXIS][*[COUNT]] */
typedef struct role_item {
    port_role role;
    size_t row_axis;
    size_t repeats;
    bool takes_rest;
} role_item;

static bool at_list_end(const char *cursor)
{
    return *cursor == '\0' || *cursor == '|';
}

/* Moves past blanks, and past `symbol` if it is next. */
static bool accept_symbol(const char **cursor, char symbol)
{
    *cursor += strspn(*cursor, BLANKS);
    if (**cursor != symbol) {
        return false;
    }
    *cursor += 1 + strspn(*cursor + 1, BLANKS);
    return true;
}

/* A number too large for the type comes back as its largest value. */
static bool accept_number(const char **cursor, size_t *number)
{
    size_t length = strspn(*cursor, DIGITS);
    if (length > 0) {
        *number = strtoul(*cursor, NULL, 10);
        *cursor += length;
    }
    return length > 0;
}

static weft_status read_role(const char **cursor, port_role *role)
{
    const char *name = *cursor + strspn(*cursor, BLANKS);
    size_t length = strcspn(name, BLANKS "@*,|");
    char known[320] = "";
    for (*role = 0; *role < ROLE_COUNT; (*role)++) {
        const char *candidate = role_name(*role);
        if (strlen(candidate) == length && strncasecmp(name, candidate, length) == 0) {
            *cursor = name + length;
            return WEFT_OK;
        }
        size_t used = strlen(known);
        (void)snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", candidate);
    }
    return weft_fail(WEFT_ERROR_CONFIG, "unknown role \"%.*s\"; the roles are %s", (int)length,
                     name, known);
}

static weft_status read_item(const char **cursor, contract_side side, role_item *item)
{
    *item = (role_item){.repeats = 1};
    TRY(read_role(cursor, &item->role));
    const char *name = role_name(item->role);
    if (accept_symbol(cursor, '@')) {
        if (!side_is_input(side)) {
            return weft_fail(WEFT_ERROR_CONFIG,
                             "%s has a row axis, which belongs in step_inputs instead", name);
        }
        if (!accept_number(cursor, &item->row_axis) || item->row_axis >= WEFT_MAX_RANK) {
            return weft_fail(WEFT_ERROR_CONFIG, "\"%s@\" needs an axis from 0 to %d", name,
                             WEFT_MAX_RANK - 1);
        }
    }
    if (accept_symbol(cursor, '*')) {
        item->takes_rest = !accept_number(cursor, &item->repeats);
        if (item->repeats > MOST_REPEATS) {
            return weft_fail(WEFT_ERROR_CONFIG, "%s is repeated over %d times", name, MOST_REPEATS);
        }
    }
    if (!accept_symbol(cursor, ',') && !at_list_end(*cursor)) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "expected a comma before \"%s\"; an item is ROLE[@AXIS][*[COUNT]]",
                         *cursor);
    }
    return WEFT_OK;
}

static weft_status find_list(const char *text, size_t member, size_t member_count,
                             const char **list)
{
    size_t count = 1;
    *list = text;
    for (const char *bar = strchr(text, '|'); bar != NULL; bar = strchr(bar + 1, '|')) {
        if (count++ == member) {
            *list = bar + 1;
        }
    }
    if (count != 1 && count != member_count) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "found %zu lists; give one, or one for each of the %zu step models", count,
                         member_count);
    }
    return WEFT_OK;
}

static weft_status fail_count(const binding_list *ports, size_t roles, bool has_rest)
{
    char names[512] = "";
    size_t count = 0;
    for (size_t i = 0; i < ports->count; i++) {
        const weft_port *port = ports->items[i].port;
        if (!port->has_default) {
            size_t used = strlen(names);
            (void)snprintf(names + used, sizeof names - used, "%s%s", count ? ", " : "",
                           port->name);
            count++;
        }
    }
    return weft_fail(WEFT_ERROR_CONFIG, "found %s%zu roles, but the model has %zu: %s",
                     has_rest ? "at least " : "", roles, count, names);
}

/* Checks the list, and finds how many ports are left for the item without a count. */
static weft_status measure_rest(const char *cursor, contract_side side, const binding_list *ports,
                                size_t *rest)
{
    size_t counted = 0;
    bool has_rest = false;
    while (!at_list_end(cursor)) {
        role_item item;
        TRY(read_item(&cursor, side, &item));
        if (item.takes_rest && has_rest) {
            return weft_fail(WEFT_ERROR_CONFIG, "only one role can have \"*\" without a count");
        }
        has_rest = has_rest || item.takes_rest;
        counted += item.takes_rest ? 0 : item.repeats;
    }
    size_t wanted = 0;
    for (size_t i = 0; i < ports->count; i++) {
        wanted += !ports->items[i].port->has_default;
    }
    if (counted > wanted || (counted < wanted && !has_rest)) {
        return fail_count(ports, counted, has_rest);
    }
    *rest = wanted - counted;
    return WEFT_OK;
}

static weft_status assign_list(binding_list *ports, contract_side side, const char *cursor)
{
    size_t rest = 0;
    TRY(measure_rest(cursor, side, ports, &rest));
    binding *next = ports->items;
    size_t given[ROLE_COUNT] = {0};
    while (!at_list_end(cursor)) {
        role_item item;
        TRY(read_item(&cursor, side, &item));
        for (size_t left = item.takes_rest ? rest : item.repeats; left > 0; next++) {
            if (!next->port->has_default) {
                next->role = item.role;
                next->row_axis = item.row_axis;
                next->number = given[item.role]++;
                left--;
            }
        }
    }
    return WEFT_OK;
}

static bool asks_for_names(const char *list)
{
    list += strspn(list, BLANKS);
    if (strncasecmp(list, ROLES_BY_NAME, strlen(ROLES_BY_NAME)) != 0) {
        return false;
    }
    list += strlen(ROLES_BY_NAME);
    return at_list_end(list + strspn(list, BLANKS));
}

weft_status roles_assign(step_contract *contract, contract_side side, const char *text,
                         size_t member, size_t member_count)
{
    const char *list = NULL;
    TRY(failing_in(side_name(side), find_list(text, member, member_count, &list)));
    if (asks_for_names(list)) {
        return names_assign(contract, side);
    }
    return failing_in(side_name(side), assign_list(&contract->sides[side], side, list));
}
