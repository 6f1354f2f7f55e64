#include "core/config/keys.h"

#include <stdint.h>

#include "core/base/memory.h"

/* What [runtime] gives for these is the default of every session and decoder. */
#define FOR_MODELS (SECTION_RUNTIME | SECTION_SESSION | SECTION_DECODER)

const config_key config_keys[] = {
    {"provider_path", SECTION_RUNTIME, KEY_PATH, .is_list = true,
     .help = "Folders with providers, searched before the installed one."},
    {"model", SECTION_RUNTIME | SECTION_SESSION, KEY_PATH, .help = "The model to load."},
    {"providers", FOR_MODELS, KEY_NAME, .fallback = "cpu-blas", .is_list = true,
     .help = "Each node goes to the first of these that takes it."},
    {"threads", FOR_MODELS, KEY_INTEGER, .fallback = "0", .most = 1024,
     .help = "Threads for a run; 0 means as many as the process is allowed."},
    {"strict", FOR_MODELS, KEY_BOOLEAN, .fallback = "false",
     .help = "A listed provider that cannot be used is an error, not a warning."},
    {"check_shapes", FOR_MODELS, KEY_BOOLEAN, .fallback = "true",
     .help = "Checks inputs against the ranks and sizes that the model declares."},
    {"optimize", FOR_MODELS, KEY_BOOLEAN, .fallback = "true",
     .help = "Simplifies the graph and fuses nodes."},
    {"model", SECTION_DECODER, KEY_PATH, .is_list = true,
     .help = "The step model, or one for each member of an ensemble."},
    {"encoder", SECTION_DECODER, KEY_PATH, .is_list = true,
     .help = "The encoder of each step model, in the same order."},
    {"ensemble_weights", SECTION_DECODER, KEY_REAL, .is_list = true, .most = 1e9,
     .help = "Each step model's share of the average; equal if not given."},
    {"encoder_inputs", SECTION_DECODER, KEY_TEXT, .fallback = "source",
     .help = "The roles of an encoder's inputs, by position."},
    {"encoder_outputs", SECTION_DECODER, KEY_TEXT, .fallback = "memory, state*",
     .help = "The roles of an encoder's outputs."},
    {"step_inputs", SECTION_DECODER, KEY_TEXT, .fallback = "tokens, memory, state*",
     .help = "The roles of a step model's inputs."},
    {"step_outputs", SECTION_DECODER, KEY_TEXT, .fallback = "logits, state*",
     .help = "The roles of a step model's outputs."},
    {"source_vocabulary", SECTION_DECODER, KEY_PATH,
     .help = "Input tokens, one a line. Without it the input is ids."},
    {"target_vocabulary", SECTION_DECODER, KEY_PATH,
     .help = "Output tokens, one a line. Without it the output is ids."},
    {"source_unit", SECTION_DECODER, KEY_CHOICE, .fallback = "word", .choices = "word|character",
     .help = "What the input text is split into."},
    {"target_unit", SECTION_DECODER, KEY_CHOICE, .fallback = "word", .choices = "word|character",
     .help = "Words are joined with spaces, characters without."},
    {"source_case", SECTION_DECODER, KEY_CHOICE, .fallback = "keep", .choices = "keep|lower|upper",
     .help = "Changes the input's letter case before it is looked up."},
    {"source_unknown_id", SECTION_DECODER, KEY_INTEGER, .most = INT32_MAX,
     .help = "Stands for input that the vocabulary lacks, which is otherwise an error."},
    {"source_end_id", SECTION_DECODER, KEY_INTEGER, .most = INT32_MAX,
     .help = "Is appended to each input."},
    {"start_id", SECTION_DECODER, KEY_INTEGER, .most = INT32_MAX,
     .help = "The first step's token; end_id if not given."},
    {"end_id", SECTION_DECODER, KEY_INTEGER, .most = INT32_MAX,
     .help = "The token that ends a hypothesis."},
    {"beams", SECTION_DECODER, KEY_INTEGER, .least = 1, .most = 4096,
     .help = "Hypotheses kept at each step: 5, or as many as a step model that selects has."},
    {"n_best", SECTION_DECODER, KEY_INTEGER, .fallback = "1", .least = 1, .most = 4096,
     .help = "Hypotheses returned for each input."},
    {"max_new_tokens", SECTION_DECODER, KEY_INTEGER, .fallback = "256", .least = 1, .most = 1000000,
     .help = "The most tokens that a hypothesis has, its end token included."},
    {"length_penalty", SECTION_DECODER, KEY_REAL, .fallback = "0", .least = -10, .most = 10,
     .help = "A finished score is divided by its length to this power."},
};

const size_t config_key_count = COUNT_OF(config_keys);
