/*
 * flow_choose(). Facts spread along the reads until nothing changes, since a loop leads backwards.
 * Each fact only ever rises, so that comes to an end.
 */
#include "core/model/edit/convert/flow.h"

/* Each returns whether it has changed anything. */
typedef bool spread_fn(const float_flow *flow, const flow_read *read);

static void spread(const float_flow *flow, spread_fn *step)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < flow->read_count; i++) {
            changed |= step(flow, &flow->reads[i]);
        }
        for (size_t i = flow->read_count; i-- > 0;) {
            changed |= step(flow, &flow->reads[i]);
        }
    }
}

static flow_value *value_of(const flow_read *read)
{
    return read->source->note;
}

static bool raise_origin(port_group *group, origin least)
{
    const bool rises = group->origin < least;
    group->origin = rises ? least : group->origin;
    return rises;
}

static bool raise_demand(port_group *group, demand least)
{
    const bool rises = group->demand < least;
    group->demand = rises ? least : group->demand;
    return rises;
}

static bool is_exact(const port_group *group)
{
    return group->exactness == ALWAYS_EXACT;
}

static bool make_exact(port_group *group)
{
    const bool rises = !is_exact(group);
    group->exactness = ALWAYS_EXACT;
    return rises;
}

/* ---- What the model is ---- */

static bool spread_type(const float_flow *flow, const flow_read *read)
{
    (void)flow;
    port_group *maker = value_of(read)->maker;
    if ((maker->was == WEFT_UNDEFINED) == (read->reader->was == WEFT_UNDEFINED)) {
        return false;
    }
    maker->was = maker->was != WEFT_UNDEFINED ? maker->was : read->reader->was;
    read->reader->was = maker->was;
    return true;
}

static bool share_flag(bool *a, bool *b)
{
    const bool differ = *a != *b;
    *a = *a || *b;
    *b = *a;
    return differ;
}

static bool spread_containers(const float_flow *flow, const flow_read *read)
{
    (void)flow;
    flow_value *value = value_of(read);
    bool changed = false;
    if (value->maker->kind == GROUP_PASSING) {
        changed |= share_flag(&value->is_container, &value->maker->passes_containers);
    }
    if (read->reader->kind == GROUP_PASSING) {
        changed |= share_flag(&value->is_container, &read->reader->passes_containers);
    }
    return changed;
}

static bool is_rounded_to_integers(const port_group *group)
{
    return group->was != WEFT_UNDEFINED && group->was != WEFT_BOOL && group->was != WEFT_FLOAT64 &&
           !is_float32_or_half(group->was);
}

static bool spread_origin(const float_flow *flow, const flow_read *read)
{
    (void)flow;
    port_group *reader = read->reader;
    bool changed = raise_origin(reader, value_of(read)->maker->origin);
    if (reader->feeds != NULL) {
        bool counts = is_rounded_to_integers(reader->feeds) && reader->origin > FROM_INTEGERS;
        changed |= raise_origin(reader->feeds, counts ? FROM_INTEGERS : reader->origin);
    }
    return changed;
}

/* ---- What has to be exact ---- */

static bool must_be_exact(const port_group *group)
{
    const bool counts = group->origin == FROM_SIZES || group->origin == FROM_INTEGERS;
    return (group->origin == FROM_SIZES && group->kind != GROUP_OUTPUT) ||
           (counts && group->exactness == EXACT_ON_COUNTS) ||
           (group->feeds != NULL && is_rounded_to_integers(group->feeds));
}

/* It goes back no further than to weights, which are rounded anyway. */
static bool spread_exactness(const float_flow *flow, const flow_read *read)
{
    (void)flow;
    port_group *reader = read->reader;
    port_group *maker = value_of(read)->maker;
    bool changed = reader->feeds != NULL && is_exact(reader->feeds) && make_exact(reader);
    if (is_exact(reader) && maker->origin <= FROM_INPUTS && maker->kind != GROUP_CONSTANT &&
        maker->kind != GROUP_INPUT) {
        changed |= make_exact(maker);
    }
    return changed;
}

/* ---- Types ---- */

/* ONNX has no operators on sequences or optionals of bfloat16. */
static bool spread_demand(const float_flow *flow, const flow_read *read)
{
    port_group *maker = value_of(read)->maker;
    if (!value_of(read)->is_container) {
        return false;
    }
    bool changed = flow->target == WEFT_BFLOAT16 && raise_demand(maker, LACKS_TARGET);
    changed |= raise_demand(maker, read->reader->demand);
    changed |= raise_demand(read->reader, maker->demand);
    return changed;
}

static void tally_read(const flow_read *read)
{
    flow_value *value = value_of(read);
    const demand asked = read->reader->demand;
    value->least_read = !value->has_reader || asked < value->least_read ? asked : value->least_read;
    value->most_read = asked > value->most_read ? asked : value->most_read;
    value->has_inexact_reader |= !is_exact(read->reader);
    value->has_reader = true;
}

/* A constant, a cast and an input can be of any type, and so suit their readers. */
static void suit_readers(const flow_value *value)
{
    port_group *maker = value->maker;
    if (maker->kind == GROUP_CONSTANT && value->most_read >= NEEDS_FLOAT32) {
        raise_demand(maker, value->most_read);
    } else if (maker->kind == GROUP_CAST) {
        raise_demand(maker, value->least_read);
    } else if (maker->kind == GROUP_INPUT && value->has_reader && !value->has_inexact_reader) {
        raise_demand(maker, NEEDS_FLOAT32);
    }
}

void flow_choose(float_flow *flow)
{
    spread(flow, spread_type);
    spread(flow, spread_containers);
    spread(flow, spread_origin);
    for (port_group *group = flow->groups; group != NULL; group = group->next) {
        group->exactness = must_be_exact(group) ? ALWAYS_EXACT : group->exactness;
    }
    spread(flow, spread_exactness);
    for (port_group *group = flow->groups; group != NULL; group = group->next) {
        if (is_exact(group) || (group->origin == FROM_QUANTIZED && group->kind != GROUP_OUTPUT)) {
            raise_demand(group, NEEDS_FLOAT32);
        }
    }
    for (size_t i = 0; i < flow->read_count; i++) {
        const port_group *maker = value_of(&flow->reads[i])->maker;
        port_group *reader = flow->reads[i].reader;
        if (reader->kind == GROUP_OUTPUT && is_exact(maker) && maker->origin <= FROM_INPUTS) {
            raise_demand(reader, NEEDS_FLOAT32);
        }
    }
    spread(flow, spread_demand);
    for (size_t i = 0; i < flow->read_count; i++) {
        tally_read(&flow->reads[i]);
    }
    for (const symbol *each = flow->names.symbols; each != NULL; each = each->next) {
        const flow_value *value = each->note;
        if (!value->is_container) {
            suit_readers(value);
        }
    }
}
