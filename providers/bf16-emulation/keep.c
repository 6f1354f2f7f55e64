/* The lists of what stays in float32. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "providers/bf16-emulation/emulation.h"

/* No operator's name holds one of these, so each of them can only stand between two. */
#define BETWEEN_OPERATORS ",; \t\"'"

static bool lists_operator(const char *list, const char *op)
{
    for (const char *item = list; *item != '\0';) {
        item += strspn(item, BETWEEN_OPERATORS);
        const size_t length = strcspn(item, BETWEEN_OPERATORS);
        if (length > 0 && strncasecmp(item, op, length) == 0 && op[length] == '\0') {
            return true;
        }
        item += length;
    }
    return false;
}

/* %2C and its like stand for the bytes that a list cannot hold, and a last * for any ending. */
static bool is_name(const char *item, size_t length, const char *name)
{
    if (strncmp(item, name, length) == 0 && name[length] == '\0') {
        return true;
    }
    for (size_t i = 0; i < length; i++, name++) {
        int byte = (unsigned char)item[i];
        if (byte == '*' && i + 1 == length) {
            return true;
        }
        if (byte == '%' && i + 2 < length && isxdigit((unsigned char)item[i + 1]) &&
            isxdigit((unsigned char)item[i + 2])) {
            byte = (int)strtol((char[]){item[i + 1], item[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        if (*name == '\0' || (unsigned char)*name != byte) {
            return false;
        }
    }
    return *name == '\0';
}

/* As in any list of the configuration, quotes around an item keep its commas and blanks. */
static const char *next_name(const char **list, size_t *length)
{
    const char *item = *list + strspn(*list, ", \t");
    const char *closing = *item == '"' || *item == '\'' ? strchr(item + 1, *item) : NULL;
    if (closing != NULL) {
        *list = closing + 1;
        *length = (size_t)(closing - item) - 1;
        return item + 1;
    }
    *length = strcspn(item, ",");
    *list = item + *length;
    while (*length > 0 && isblank((unsigned char)item[*length - 1])) {
        --*length;
    }
    return item;
}

static bool lists_name(const char *list, const char *name)
{
    while (*list != '\0') {
        size_t length = 0;
        const char *item = next_name(&list, &length);
        if (length > 0 && is_name(item, length, name)) {
            return true;
        }
    }
    return false;
}

bool is_kept(const emulation *options, const weft_node *node)
{
    return lists_operator(options->keep_ops, host->node_op(node)) ||
           lists_name(options->keep_nodes, host->node_name(node)) ||
           lists_name(options->keep_nodes, host->output_name(node, 0));
}
