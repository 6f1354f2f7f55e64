#include "decoder/speech/ctc_search.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "decoder/search/ranking.h"
#include "decoder/status.h"
#include "decoder/text/buffer.h"

#define NONE SIZE_MAX

/* A node of the tree of all prefixes that have been in the beam. No prefix has two nodes. */
typedef struct prefix {
    ctc_label label; /* its last; the root has the blank */
    size_t length;
    size_t parent;
    size_t first_child;
    size_t next_sibling;
    size_t rank; /* in the beam, or NONE */
} prefix;

/* A prefix in the beam, with the log-probabilities of its alignments so far. */
typedef struct beam_entry {
    size_t node;
    double after_blank; /* of those that end in a blank */
    double after_label;
    double total;
} beam_entry;

struct ctc_search {
    size_t blank;
    prefix *nodes;
    size_t node_count;
    size_t node_capacity;
    size_t count;
    beam_entry *beam;
    beam_entry *unchanged; /* what a frame makes of each entry if it adds no label */
    ranking best;          /* of rank * classes + class, where the blank stands for "unchanged" */
};

typedef struct ctc_frame {
    const float *logits;
    size_t classes;
    double normalizer;
    double time;
} ctc_frame;

static double log_probability(const ctc_frame *frame, size_t id)
{
    return frame->logits[id] - frame->normalizer;
}

static double log_add(double a, double b)
{
    double larger = fmax(a, b);
    return larger == -INFINITY ? larger : larger + log1p(exp(fmin(a, b) - larger));
}

static size_t last_id(const ctc_search *search, const beam_entry *entry)
{
    return (size_t)search->nodes[entry->node].label.id;
}

static size_t find_child(const ctc_search *search, size_t node, size_t id)
{
    size_t child = search->nodes[node].first_child;
    while (child != NONE && (size_t)search->nodes[child].label.id != id) {
        child = search->nodes[child].next_sibling;
    }
    return child;
}

/* Finds or makes the node of a prefix that enters the beam. There must be room for one. */
static size_t enter_child(ctc_search *search, size_t node, size_t id, double time)
{
    size_t child = find_child(search, node, id);
    if (child == NONE) {
        prefix *parent = &search->nodes[node];
        child = search->node_count++;
        search->nodes[child] = (prefix){
            .length = parent->length + 1,
            .parent = node,
            .first_child = NONE,
            .next_sibling = parent->first_child,
            .rank = NONE,
        };
        parent->first_child = child;
    }
    search->nodes[child].label = (ctc_label){(int64_t)id, time};
    return child;
}

/* Makes room for the nodes that one frame can add. */
static weft_status reserve_nodes(ctc_search *search)
{
    size_t wanted = search->node_count + search->best.capacity;
    bool grew = array_reserve(&search->nodes, &search->node_capacity, wanted, sizeof(prefix));
    return grew ? WEFT_OK : out_of_memory();
}

/* With one beam an entry stands for one alignment, so it ends in either a blank or its label. */
static void follow_best(ctc_search *search, const ctc_frame *frame)
{
    size_t best = 0;
    for (size_t id = 1; id < frame->classes; id++) {
        best = frame->logits[id] > frame->logits[best] ? id : best;
    }
    beam_entry *entry = search->beam;
    bool repeats = best == last_id(search, entry) && entry->after_label > -INFINITY;
    if (best != search->blank && !repeats) {
        entry->node = enter_child(search, entry->node, best, frame->time);
    }
    entry->total += log_probability(frame, best);
    entry->after_label = best == search->blank ? -INFINITY : entry->total;
}

/* The same label again counts as a new one only after a blank. */
static double score_of_adding(const ctc_search *search, const beam_entry *entry,
                              const ctc_frame *frame, size_t id)
{
    double before = id == last_id(search, entry) ? entry->after_blank : entry->total;
    return before + log_probability(frame, id);
}

/* A prefix lives on through a blank or a repeat, and is reached anew from a parent in the beam. */
static beam_entry carry_over(ctc_search *search, const beam_entry *entry, const ctc_frame *frame)
{
    prefix *node = &search->nodes[entry->node];
    const size_t id = last_id(search, entry);
    beam_entry carried = {
        .node = entry->node,
        .after_blank = entry->total + log_probability(frame, search->blank),
        .after_label = entry->after_label + log_probability(frame, id),
    };
    size_t parent_rank = node->parent != NONE ? search->nodes[node->parent].rank : NONE;
    if (parent_rank != NONE) {
        double anew = score_of_adding(search, &search->beam[parent_rank], frame, id);
        if (anew > log_add(carried.after_blank, carried.after_label)) {
            node->label.time = frame->time;
        }
        carried.after_label = log_add(carried.after_label, anew);
    }
    carried.total = log_add(carried.after_blank, carried.after_label);
    return carried;
}

static void offer_additions(ctc_search *search, size_t rank, const ctc_frame *frame)
{
    const beam_entry *entry = &search->beam[rank];
    double threshold = ranking_threshold(&search->best);
    for (size_t id = 0; id < frame->classes; id++) {
        double score = score_of_adding(search, entry, frame, id);
        if (score <= threshold || id == search->blank) {
            continue;
        }
        /* A child that is in the beam has counted this already. */
        size_t child = find_child(search, entry->node, id);
        if (child == NONE || search->nodes[child].rank == NONE) {
            ranking_offer(&search->best, score, rank * frame->classes + id);
            threshold = ranking_threshold(&search->best);
        }
    }
}

static void advance_beam(ctc_search *search, const ctc_frame *frame)
{
    search->best.count = 0;
    for (size_t rank = 0; rank < search->count; rank++) {
        search->unchanged[rank] = carry_over(search, &search->beam[rank], frame);
        ranking_offer(&search->best, search->unchanged[rank].total,
                      rank * frame->classes + search->blank);
    }
    for (size_t rank = 0; rank < search->count; rank++) {
        offer_additions(search, rank, frame);
    }
    for (size_t rank = 0; rank < search->count; rank++) {
        search->nodes[search->beam[rank].node].rank = NONE;
    }
    for (size_t i = 0; i < search->best.count; i++) {
        const ranked chosen = search->best.items[i];
        const size_t id = chosen.index % frame->classes;
        beam_entry entry = search->unchanged[chosen.index / frame->classes];
        if (id != search->blank) {
            size_t child = enter_child(search, entry.node, id, frame->time);
            entry = (beam_entry){child, -INFINITY, chosen.score, chosen.score};
        }
        search->beam[i] = entry;
        search->nodes[entry.node].rank = i;
    }
    search->count = search->best.count;
}

weft_status ctc_search_open(size_t beams, size_t blank, ctc_search **search)
{
    ctc_search *opened = calloc(1, sizeof *opened);
    *search = opened;
    if (opened == NULL) {
        return out_of_memory();
    }
    opened->blank = blank;
    opened->beam = calloc(beams, sizeof *opened->beam);
    opened->unchanged = calloc(beams, sizeof *opened->unchanged);
    opened->best = (ranking){.capacity = beams, .items = calloc(beams, sizeof(ranked))};
    if (opened->beam == NULL || opened->unchanged == NULL || opened->best.items == NULL) {
        return out_of_memory();
    }
    TRY(reserve_nodes(opened));
    opened->nodes[opened->node_count++] = (prefix){
        .label.id = (int64_t)blank,
        .parent = NONE,
        .first_child = NONE,
        .next_sibling = NONE,
    };
    opened->beam[opened->count++] = (beam_entry){.after_label = -INFINITY};
    return WEFT_OK;
}

void ctc_search_free(ctc_search *search)
{
    if (search != NULL) {
        free(search->nodes);
        free(search->beam);
        free(search->unchanged);
        free(search->best.items);
        free(search);
    }
}

weft_status ctc_search_advance(ctc_search *search, const float *logits, size_t classes, double time)
{
    const ctc_frame frame = {logits, classes, log_sum_exp(logits, classes), time};
    if (!isfinite(frame.normalizer)) {
        return weft_fail(WEFT_ERROR_MODEL, "the logits of a frame are not finite");
    }
    TRY(reserve_nodes(search));
    if (search->best.capacity == 1) {
        follow_best(search, &frame);
    } else {
        advance_beam(search, &frame);
    }
    return WEFT_OK;
}

size_t ctc_search_count(const ctc_search *search)
{
    return search->count;
}

double ctc_search_score(const ctc_search *search, size_t rank)
{
    return search->beam[rank].total;
}

size_t ctc_search_length(const ctc_search *search, size_t rank)
{
    return search->nodes[search->beam[rank].node].length;
}

void ctc_search_trace(const ctc_search *search, size_t rank, size_t first, ctc_label *labels)
{
    /* A prefix that came back into the beam can be dated later than its children. */
    double latest = INFINITY;
    const prefix *node = &search->nodes[search->beam[rank].node];
    for (; node->length > first; node = &search->nodes[node->parent]) {
        latest = fmin(latest, node->label.time);
        labels[node->length - 1 - first] = (ctc_label){node->label.id, latest};
    }
}

size_t ctc_search_settled(const ctc_search *search)
{
    const prefix *shared = &search->nodes[search->beam[0].node];
    for (size_t rank = 1; rank < search->count; rank++) {
        const prefix *other = &search->nodes[search->beam[rank].node];
        while (other != shared) {
            const prefix **longer = other->length > shared->length ? &other : &shared;
            *longer = &search->nodes[(*longer)->parent];
        }
    }
    return shared->length;
}
