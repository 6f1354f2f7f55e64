/* Makes a graph read its appended and fixed states where a stream keeps them. */
#include "core/graph/compile.h"

#include "core/base/error.h"
#include "core/graph/build.h"
#include "core/graph/uses.h"
#include "core/runtime/builtin.h"

/* ---- Appended states ---- */

static bool appends(const weft_node *node, const value *past, int32_t axis, int32_t rank)
{
    if (node == NULL || !node_is(node, "Concat") || node->input_count != 2 ||
        node->inputs[0] != past || node->inputs[1] == NULL || node->inputs[1]->type != past->type) {
        return false;
    }
    int64_t given = node_int(node, "axis", INT64_MIN);
    return given == axis || (rank > 0 && given == axis - rank);
}

/* Turns the Concat that makes a state's next value, in any branch, into an Append. */
static weft_status mark_append(compiler *job, size_t index, const graph *scope, size_t output)
{
    const value *present = scope->outputs[output];
    if (present->owner != scope) {
        return WEFT_OK; /* it would also run at steps that keep another value */
    }
    weft_node *node = present->producer;
    ptrdiff_t position = if_output_index(present);
    for (size_t i = 0; position >= 0 && i < 2; i++) {
        TRY(mark_append(job, index, if_branch(node, i), (size_t)position));
    }
    model *owner = job->source;
    const state_link *link = &job->states.links[index];
    size_t input = link->ports.input;
    if (!appends(node, owner->top->inputs[input], link->append_axis,
                 owner->signature.inputs[input]->rank)) {
        return WEFT_OK;
    }
    node->fused = node->op;
    node->domain = WEFT_DOMAIN;
    node->op = "Append";
    node->opset = WEFT_OPSET;
    node->attribute_count = 0;
    TRY(build_int_attribute(owner, node, "axis", link->append_axis));
    return build_int_attribute(owner, node, "state", (int64_t)index);
}

/* ---- Fixed states ---- */

typedef struct spreader {
    model *owner;
    value *stored;
    value *rows;
    int32_t axis;
    value *spread; /* the stored rows as the readers expect them; NULL until one needs it */
    bool is_read;
} spreader;

static void note_read(void *user, value **read)
{
    spreader *self = user;
    self->is_read |= *read == self->stored;
}

static void read_spread(void *user, value **read)
{
    spreader *self = user;
    if (*read == self->stored) {
        redirect_read(read, self->spread);
    }
}

static weft_status need_spread(spreader *self, graph *scope, weft_node *reader)
{
    if (self->spread != NULL) {
        return WEFT_OK;
    }
    node_recipe recipe = {"SourceRows",
                          {self->stored, self->rows},
                          .is_own = true,
                          .number_name = "axis",
                          .number = self->axis};
    return add_node((builder){self->owner, scope, reader}, &recipe, &self->spread);
}

static weft_status spread_in_graph(spreader self, graph *scope, ptrdiff_t own_output);

/* Each branch makes its own, so that one that is not taken costs nothing. */
static weft_status spread_in_branches(const spreader *self, weft_node *node, const value *own)
{
    bool is_own = own != NULL && own->producer == node && own->uses == 1;
    TRY(spread_in_graph(*self, if_branch(node, 0), is_own ? if_output_index(own) : -1));
    return spread_in_graph(*self, if_branch(node, 1), is_own ? if_output_index(own) : -1);
}

/* The state's own output is dropped after the first step, so it may return the stored rows. */
static weft_status spread_in_graph(spreader self, graph *scope, ptrdiff_t own_output)
{
    const value *own = own_output >= 0 ? scope->outputs[own_output] : NULL;
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        if (node_is(node, "If") && node->inputs[0] != self.stored) {
            TRY(spread_in_branches(&self, node, own));
            continue;
        }
        self.is_read = false;
        node_visit_reads(node, note_read, &self);
        if (self.is_read) {
            TRY(need_spread(&self, scope, node));
            node_visit_reads(node, read_spread, &self);
        }
    }
    for (size_t i = 0; i < scope->output_count; i++) {
        if (scope->outputs[i] == self.stored && (ptrdiff_t)i != own_output) {
            TRY(need_spread(&self, scope, NULL));
            read_spread(&self, &scope->outputs[i]);
        }
    }
    return WEFT_OK;
}

weft_status add_state_nodes(compiler *job)
{
    model *owner = job->source;
    value *rows = NULL;
    for (size_t i = 0; i < job->states.count; i++) {
        const state_link *link = &job->states.links[i];
        value *input = owner->top->inputs[link->ports.input];
        int32_t row_axis = job->states.inputs[link->ports.input].row_axis;
        if (link->kind == STATE_APPENDED) {
            input->strided = true;
            TRY(mark_append(job, i, owner->top, (size_t)link->ports.output));
        } else if (link->kind == STATE_FIXED && row_axis != NO_AXIS) {
            TRY(rows == NULL ? build_list_input(owner, "source rows", &rows) : WEFT_OK);
            TRY(spread_in_graph((spreader){owner, input, rows, .axis = row_axis}, owner->top,
                                link->ports.output));
        }
    }
    return WEFT_OK;
}
