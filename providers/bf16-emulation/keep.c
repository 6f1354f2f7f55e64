/* The lists of what stays in float32. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "providers/bf16-emulation/emulation.h"

typedef bool match_fn(const char *item, size_t length, const char *name);

static bool list_holds(const char *list, match_fn *matches, const char *name)
{
    for (const char *item = list; *item != '\0';) {
        item += strspn(item, ", \t");
        const char *end = item + strcspn(item, ",");
        size_t length = (size_t)(end - item);
        while (length > 0 && isblank((unsigned char)item[length - 1])) {
            length--;
        }
        if (length > 0 && matches(item, length, name)) {
            return true;
        }
        item = end;
    }
    return false;
}

static bool is_operator(const char *item, size_t length, const char *op)
{
    return strncasecmp(item, op, length) == 0 && op[length] == '\0';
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

bool is_kept(const emulation *options, const weft_node *node)
{
    return list_holds(options->keep_ops, is_operator, host->node_op(node)) ||
           list_holds(options->keep_nodes, is_name, host->node_name(node)) ||
           list_holds(options->keep_nodes, is_name, host->output_name(node, 0));
}
