/*
 * A pair always agrees in type and shape. Beyond that it is found by the first of three rules that
 * applies: the names are alike (h_in, h_out), they are alike but for their ends (h0, hn), or the
 * shapes are the very same and something speaks of recurrence.
 */
#include "tools/cli/likely_states.h"

#include <stdlib.h>
#include <string.h>

#include "tools/cli/name_words.h"

/* Words that tell the two ends of a state apart. */
static const char *const end_words[] = {
    "cur",    "current", "final", "i",       "in",   "init",     "initial", "input",
    "inputs", "last",    "n",     "new",     "next", "o",        "old",     "out",
    "output", "outputs", "past",  "present", "prev", "previous", "updated", NULL,
};
static const char *const cache_words[] = {"past", "present", NULL};
static const char *const cache_fillers[] = {"key", "values", NULL};

/* Those of ONNX's own Y_h, and of PyTorch's hx and hy, which are also written h_x and h_y. */
static const char *const loose_words[] = {"x", "y", NULL};

static const char *const state_words[] = {
    "c",  "cache", "caches", "cell", "context", "cx",     "h",  "hidden",
    "hx", "mem",   "memory", "past", "state",   "states", NULL,
};

/* What passes through a model, and is often named at both ends. */
static const char *const signal_words[] = {
    "audio",   "data", "features", "ids",    "image",  "len", "length",
    "lengths", "lens", "mask",     "signal", "tokens", "x",   NULL,
};

static const char *const recurrent_operators[] = {
    "DynamicQuantizeLSTM", "GRU", "LSTM", "Loop", "RNN", "Scan", NULL};

typedef struct pairing {
    const weft_signature *signature;
    const weft_port **feeders; /* by input */
    bool *is_taken;            /* by output */
    bool is_recurrent;
} pairing;

typedef bool pair_rule(const pairing *pairs, const weft_port *input, const weft_port *output);

/* ---- Names ---- */

static bool is_number(word found)
{
    return *found.text >= '0' && *found.text <= '9';
}

/* Passes the "key_values" of "past_key_values.0.key", which "present.0.key" lacks. */
static void skip_cache_fillers(word *at)
{
    word first = *at;
    word second = *at;
    if (next_word(&first) && next_word(&second) && next_word(&second) &&
        word_among(first, cache_fillers) && word_among(second, cache_fillers)) {
        *at = second;
    }
}

/* As next_word(), over those that say which state is meant. */
static bool next_stem(word *at, bool is_loose)
{
    while (next_word(at)) {
        if (word_among(*at, cache_words)) {
            skip_cache_fillers(at);
        } else if (!word_among(*at, end_words) &&
                   !(is_loose && (is_number(*at) || word_among(*at, loose_words)))) {
            return true;
        }
    }
    return false;
}

/* Loosely, "hn", "hx" and "hy" are all "h". */
static size_t stem_length(word found, bool is_loose)
{
    bool has_ending = found.length == 2 && strchr("nxyNXY", found.text[1]) != NULL;
    return is_loose && has_ending ? 1 : found.length;
}

static bool same_stems(const char *first, const char *second, bool is_loose)
{
    word left = {first, 0};
    word right = {second, 0};
    bool has_letters = false;
    while (next_stem(&left, is_loose)) {
        size_t length = stem_length(left, is_loose);
        if (!next_stem(&right, is_loose) || length != stem_length(right, is_loose) ||
            strncasecmp(left.text, right.text, length) != 0) {
            return false;
        }
        has_letters = has_letters || !is_number(left);
    }
    return has_letters && !next_stem(&right, is_loose);
}

/* Whether the `state` key can hold the name. */
static bool can_be_written(const char *name)
{
    for (const char *at = name; *at != '\0'; at += character_size(at)) {
        if ((unsigned char)*at <= ' ' || strchr(",\x7F", *at) != NULL || character_size(at) == 0) {
            return false;
        }
    }
    return *name != '\0' && strchr(";#\"'", *name) == NULL && strstr(name, "->") == NULL;
}

/* ---- Rules ---- */

/* Whether the shapes agree without the output's axis `skipped`, which may be past its last. */
static bool shapes_agree(const weft_port *input, const weft_port *output, int32_t skipped)
{
    bool fits = true;
    for (int32_t axis = 0; fits && axis < input->rank; axis++) {
        const int64_t size = output->dims[axis + (axis >= skipped)];
        fits = input->dims[axis] == size || input->dims[axis] < 0 || size < 0;
    }
    return fits;
}

static bool could_feed(const pairing *pairs, const weft_port *input, const weft_port *output)
{
    if (input->type != output->type || input->type == WEFT_STRING || input->is_sequence ||
        output->is_sequence) {
        return false;
    }
    if (input->rank < 0 || output->rank < 0) {
        return true;
    }
    if (input->rank == output->rank) {
        return shapes_agree(input, output, input->rank);
    }
    /* PyTorch's dynamo exporter declares an LSTM's final states with an axis that they lack. */
    return pairs->is_recurrent && input->rank == 3 && output->rank == 4 && output->dims[1] == 1 &&
           shapes_agree(input, output, 1);
}

/* Whether the input looks like what a stream is fed, and not like what it keeps. */
static bool is_signal(const pairing *pairs, const weft_port *input)
{
    bool has_time = false;
    for (int32_t axis = 0; axis < input->rank; axis++) {
        has_time = has_time || names_time(input->dim_names[axis]);
    }
    const bool is_first = input == pairs->signature->inputs[0];
    if (has_word(input->name, state_words)) {
        return is_first && (has_time || pairs->signature->input_count == 1);
    }
    return is_first || has_time || has_word(input->name, signal_words);
}

static bool alike_names(const pairing *pairs, const weft_port *input, const weft_port *output)
{
    return !is_signal(pairs, input) && same_stems(input->name, output->name, false);
}

static bool similar_names(const pairing *pairs, const weft_port *input, const weft_port *output)
{
    return !is_signal(pairs, input) && same_stems(input->name, output->name, true);
}

static bool same_shapes(const pairing *pairs, const weft_port *input, const weft_port *output)
{
    if (is_signal(pairs, input) || input->has_default || input->rank != output->rank ||
        !(pairs->is_recurrent || has_word(input->name, state_words))) {
        return false;
    }
    bool is_telling = false;
    for (int32_t axis = 0; axis < input->rank; axis++) {
        if (input->dims[axis] != output->dims[axis]) {
            return false;
        }
        is_telling = is_telling || input->dims[axis] > 1;
    }
    return is_telling;
}

/* ---- Pairing ---- */

static bool is_open_pair(const pairing *pairs, pair_rule *rule, size_t from, size_t to)
{
    const weft_port *output = pairs->signature->outputs[from];
    const weft_port *input = pairs->signature->inputs[to];
    return pairs->feeders[to] == NULL && !pairs->is_taken[from] &&
           could_feed(pairs, input, output) && rule(pairs, input, output) &&
           can_be_written(input->name) && can_be_written(output->name);
}

/* Where several fit, they pair off in order, but only if the inputs and outputs are as many. */
static void pair_input(pairing *pairs, pair_rule *rule, size_t input)
{
    size_t first = 0;
    size_t outputs = 0;
    for (size_t i = pairs->signature->output_count; i-- > 0;) {
        if (is_open_pair(pairs, rule, i, input)) {
            first = i;
            outputs++;
        }
    }
    size_t inputs = 0;
    for (size_t i = 0; outputs > 0 && i < pairs->signature->input_count; i++) {
        inputs += is_open_pair(pairs, rule, first, i);
    }
    if (outputs > 0 && inputs == outputs) {
        pairs->feeders[input] = pairs->signature->outputs[first];
        pairs->is_taken[first] = true;
    }
}

static bool is_recurrent(const weft_report *report)
{
    for (size_t i = 0; i < report->node_count; i++) {
        if (has_word(report->nodes[i]->op, recurrent_operators)) {
            return true;
        }
    }
    return false;
}

weft_status find_likely_states(const weft_report *report, const weft_port ***feeders)
{
    static pair_rule *const rules[] = {alike_names, similar_names, same_shapes};
    const weft_signature *signature = report->signature;
    pairing pairs = {
        .signature = signature,
        .feeders = calloc(signature->input_count + 1, sizeof(weft_port *)),
        .is_taken = calloc(signature->output_count + 1, sizeof(bool)),
        .is_recurrent = is_recurrent(report),
    };
    bool has_room = pairs.feeders != NULL && pairs.is_taken != NULL;
    for (size_t rule = 0; has_room && rule < sizeof rules / sizeof *rules; rule++) {
        for (size_t input = 0; input < signature->input_count; input++) {
            pair_input(&pairs, rules[rule], input);
        }
    }
    free(pairs.is_taken);
    *feeders = pairs.feeders;
    return has_room ? WEFT_OK : out_of_memory();
}
