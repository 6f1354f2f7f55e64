#include "providers/common/ops/cast.h"

#include <string.h>

round_mode round_mode_of(const weft_node *node)
{
    const size_t choice = attribute_choice(node, "round_mode", "up|down|nearest");
    return choice != NO_CHOICE ? (round_mode)choice : ROUND_MODES;
}

const char *supports_cast(const weft_setup *setup)
{
    if (strcmp(host->node_op(setup->node), "Cast") == 0 &&
        host->attribute_int(setup->node, "to", WEFT_UNDEFINED) == WEFT_UNDEFINED) {
        return "it needs an integer attribute \"to\" that names a type";
    }
    if (round_mode_of(setup->node) == ROUND_MODES) {
        return host->reason("round_mode is \"%s\", but must be up, down or nearest",
                            host->attribute_string(setup->node, "round_mode", ""));
    }
    bool copies = host->input_type(setup->node, 0) == host->output_type(setup->node, 0);
    return check_types(setup, copies ? "A>A" : "cC>C");
}
