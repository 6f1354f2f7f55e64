#include "core/runtime/builtin.h"

#include <string.h>

#include "core/graph/place.h"
#include "core/runtime/control.h"
#include "core/runtime/frames.h"
#include "core/runtime/remembered.h"
#include "core/runtime/sequences.h"
#include "core/runtime/transfer.h"
#include "core/runtime/views.h"
#include "core/state/nodes.h"

static const char *supports_no_input(const weft_node *node)
{
    return node->input_count > 0 ? "it takes no input" : NULL;
}

static const builtin builtins[] = {
    {"Shape", BUILTIN_SHAPE, 1, 1, 1, .run = run_shape,
     .numbers = {{"start", 0}, {"end", INT64_MAX}}},
    {"Size", BUILTIN_SHAPE, 1, 1, 1, .run = run_size},
    {"Reshape", BUILTIN_RESHAPE, 2, 2, 1, .run = run_reshape, .numbers = {{"allowzero", 0}}},
    {"Flatten", BUILTIN_RESHAPE, 1, 1, 1, .run = run_flatten, .numbers = {{"axis", 1}}},
    {"Identity", BUILTIN_RELABEL, 1, 1, 1, .run = run_identity, .takes = TAKES_ANYTHING},
    {"Squeeze", BUILTIN_RELABEL, 1, 2, 1, .run = run_squeeze, .lists = {[1] = "axes"}},
    {"Unsqueeze", BUILTIN_RELABEL, 1, 2, 1, .run = run_unsqueeze, .lists = {[1] = "axes"}},
    {"Transpose", BUILTIN_STRIDE, 1, 2, 1, .run = run_transpose, .lists = {[1] = "perm"}},
    {"Expand", BUILTIN_STRIDE, 2, 2, 1, .run = run_expand},
    {"Slice", BUILTIN_STRIDE, 1, 5, 1, .run = run_slice, .lists = {NULL, "starts", "ends", "axes"}},
    {"Split", BUILTIN_STRIDE, 1, 2, 0, .run = run_split, .lists = {[1] = "split"},
     .numbers = {{"axis", 0}, {"num_outputs", 0}}},
    {"Append", BUILTIN_APPEND, 2, 2, 1, .run = run_append, .is_own = true,
     .numbers = {[APPEND_AXIS] = {"axis", 0}, [APPEND_STATE] = {"state", -1}}},
    {"SourceRows", BUILTIN_STRIDE, 2, 2, 1, .run = run_source_rows, .is_own = true,
     .numbers = {{"axis", 0}}},
    {"SequenceEmpty", BUILTIN_CONTAINER, 0, 0, 1, .run = run_sequence_construct,
     .supports = supports_no_input},
    {"SequenceConstruct", BUILTIN_CONTAINER, 1, 0, 1, .run = run_sequence_construct,
     .item_inputs = WEFT_ALL_INPUTS},
    {"SequenceInsert", BUILTIN_CONTAINER, 2, 3, 1, run_sequence_insert, .takes = TAKES_SEQUENCE,
     .item_inputs = WEFT_INPUT(1)},
    {"SequenceErase", BUILTIN_CONTAINER, 1, 2, 1, run_sequence_erase, .takes = TAKES_SEQUENCE},
    {"SequenceAt", BUILTIN_CONTAINER, 2, 2, 1, run_sequence_at, .takes = TAKES_SEQUENCE},
    {"SequenceLength", BUILTIN_CONTAINER, 1, 1, 1, run_sequence_length, .takes = TAKES_SEQUENCE,
     .only_counts = true},
    {"SplitToSequence", BUILTIN_CONTAINER, 1, 2, 1, .run = run_split_to_sequence,
     .item_inputs = WEFT_INPUT(0), .numbers = {{"axis", 0}, {"keepdims", 1}}},
    {"ConcatFromSequence", BUILTIN_CONTAINER, 1, 1, 1, run_concat_from_sequence, TAKES_SEQUENCE,
     .numbers = {{"axis", 0}, {"new_axis", 0}}},
    {"Optional", BUILTIN_CONTAINER, 0, 1, 1, run_optional, .takes = TAKES_ANYTHING},
    {"OptionalHasElement", BUILTIN_CONTAINER, 0, 1, 1, run_optional_has_element,
     .takes = TAKES_ANYTHING, .only_counts = true},
    {"OptionalGetElement", BUILTIN_CONTAINER, 1, 1, 1, run_optional_get_element,
     .takes = TAKES_ANYTHING},
    {"If", BUILTIN_IF, 1, 1, 0, .run = run_if, .bodies = {"then_branch", "else_branch"}},
    {"Loop", BUILTIN_LOOP, 0, UINT32_MAX, 0, .run = run_loop, .bodies = {"body"}},
    {"Scan", BUILTIN_LOOP, 0, UINT32_MAX, 0, .run = run_loop, .bodies = {"body"}, .is_own = true},
    {"Frame", BUILTIN_STRIDE, 2, 2, 1, run_frame, .numbers = FRAME_NUMBERS, .is_own = true},
    {"FirstFrames", BUILTIN_STRIDE, 2, 2, 1, run_first_frames, .is_own = true},
    {"PadFrames", BUILTIN_CONTAINER, 2, 2, 1, run_pad_frames, .is_own = true},
    {"ScanLength", BUILTIN_SHAPE, 1, 2, 1, run_scan_length, .numbers = FRAME_NUMBERS,
     .is_own = true},
    {"ScanOutput", BUILTIN_STRIDE, 1, 1, 1, run_scan_output, .numbers = FRAME_NUMBERS,
     .is_own = true},
};

const builtin builtin_dense = {"Dense", BUILTIN_TRANSFER, 1, 1, 1, .run = run_dense};
const builtin builtin_copy = {"Copy", BUILTIN_TRANSFER, 1, 1, 1, .run = run_copy};
const builtin builtin_remembered = {"", BUILTIN_TRANSFER, .run = run_remembered};

const builtin *builtin_find(const weft_node *node)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (strcmp(node->op, builtins[i].op) == 0 &&
            strcmp(node->domain, builtins[i].is_own ? WEFT_DOMAIN : "") == 0) {
            return &builtins[i];
        }
    }
    return NULL;
}

const char *builtin_operator(size_t index)
{
    static const char *const rewritten[] = {"Constant", "Scan", "SequenceMap"};
    if (index < COUNT_OF(rewritten)) {
        return rewritten[index];
    }
    index -= COUNT_OF(rewritten);
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (!builtins[i].is_own && index-- == 0) {
            return builtins[i].op;
        }
    }
    return NULL;
}

bool builtin_leaves_in_place(const builtin *row, size_t input)
{
    if (row->kind == BUILTIN_LOOP) {
        return input >= LOOP_CARRIED_INPUT;
    }
    if (row->kind == BUILTIN_APPEND || input_in_set(row->item_inputs, input)) {
        return true;
    }
    return input == 0 && (row->kind == BUILTIN_SHAPE || builtin_is_view(row) ||
                          row->takes == TAKES_SEQUENCE || row->takes == TAKES_ANYTHING);
}

graph *builtin_body(const builtin *row, const weft_node *node, size_t index)
{
    if (row == NULL || index >= BUILTIN_BODIES || row->bodies[index] == NULL) {
        return NULL;
    }
    const attribute *found = node_attribute(node, row->bodies[index], ATTRIBUTE_GRAPH);
    return found != NULL ? found->body : NULL;
}
