#include "decoder/text/pre_tokenizer.h"

#include "decoder/status.h"
#include "decoder/text/byte_level.h"

/* ---- Cutting ---- */

typedef struct cutting_run {
    const pre_tokenizer *cutter;
    word_fn *take;
    void *user;
    size_t room; /* for all that the steps respell, since each word may become many */
    text_buffer respelt[MOST_TEXT_STEPS];
} cutting_run;

/* A split on its way through one text. The word from `start` to `end` may still grow. */
typedef struct splitting {
    cutting_run *run;
    size_t index;
    weft_string text;
    bool is_first;
    size_t start;
    size_t end;
    bool has_word;
    bool ends_with_match;
} splitting;

static weft_status run_step(cutting_run *run, size_t index, weft_string text, bool is_first);

static weft_status end_word(const splitting *split)
{
    return run_step(split->run, split->index + 1,
                    string_part(split->text, split->start, split->end),
                    split->is_first && split->start == 0);
}

static bool parts_join(split_behavior behavior, bool first_is_match, bool second_is_match)
{
    switch (behavior) {
    case SPLIT_WITH_PREVIOUS:
        return !first_is_match && second_is_match;
    case SPLIT_WITH_NEXT:
        return first_is_match && !second_is_match;
    case SPLIT_CONTIGUOUS:
        return first_is_match == second_is_match;
    default:
        return false;
    }
}

static weft_status take_part(void *user, size_t start, size_t end, bool is_match)
{
    splitting *split = user;
    const cutting_step *step = &split->run->cutter->steps[split->index];
    is_match = is_match != step->is_inverted;
    if (!split->has_word || !parts_join(step->behavior, split->ends_with_match, is_match)) {
        TRY(end_word(split));
        split->start = is_match && step->behavior == SPLIT_REMOVED ? end : start;
    }
    split->end = end;
    split->has_word = true;
    split->ends_with_match = is_match;
    return WEFT_OK;
}

static void mark_spaces(const cutting_step *step, weft_string text, bool is_first,
                        text_buffer *marked)
{
    bool prepends = step->scheme == PREPEND_ALWAYS || (step->scheme == PREPEND_FIRST && is_first);
    if (prepends && text.bytes[0] != ' ' && !string_starts(text, step->mark)) {
        buffer_add(marked, step->mark);
    }
    buffer_add_replaced(marked, text, string_of(" "), step->mark);
}

static weft_status run_step(cutting_run *run, size_t index, weft_string text, bool is_first)
{
    if (text.length == 0) {
        return WEFT_OK;
    }
    if (index == run->cutter->count) {
        return run->take(run->user, text);
    }
    const cutting_step *step = &run->cutter->steps[index];
    if (step->kind == CUT_SPLIT) {
        splitting split = {.run = run, .index = index, .text = text, .is_first = is_first};
        TRY(pattern_cut(&step->pattern, text, take_part, &split));
        return end_word(&split);
    }
    text_buffer *respelt = &run->respelt[index];
    buffer_empty(respelt);
    respelt->most = run->room;
    if (step->kind == CUT_MARK) {
        mark_spaces(step, text, is_first, respelt);
    } else {
        byte_level_spell(text, respelt);
    }
    TRY(respelt->length < run->room ? buffer_check(respelt) : fail_too_long());
    run->room -= respelt->length;
    return run_step(run, index + 1, buffer_text(respelt), is_first);
}

weft_status pre_tokenizer_cut(const pre_tokenizer *cutter, weft_string text, bool is_first,
                              word_fn *take, void *user)
{
    cutting_run run = {
        .cutter = cutter, .take = take, .user = user, .room = longest_from(text.length)};
    weft_status status = run_step(&run, 0, text, is_first);
    for (size_t i = 0; i < cutter->count; i++) {
        status = buffer_close(&run.respelt[i], status);
    }
    return status;
}

/* ---- Reading ---- */

#define GPT2_WORDS                                                                                 \
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"
#define PUNCTUATION "[\\p{P}!-/:-@\\[-`{-~]"
#define WORD_CHARACTERS "\\w\\x{200C}\\x{200D}"

static weft_status add_step(pre_tokenizer *cutter, cutting_step step)
{
    TRY(component_check_room(cutter->count));
    cutter->steps[cutter->count++] = step;
    return WEFT_OK;
}

static cutting_step *last_step(pre_tokenizer *cutter)
{
    return &cutter->steps[cutter->count - 1];
}

static weft_status add_split(pre_tokenizer *cutter, const char *expression, split_behavior behavior)
{
    TRY(add_step(cutter, (cutting_step){CUT_SPLIT, .behavior = behavior}));
    return pattern_compile(&last_step(cutter)->pattern, string_of(expression));
}

static weft_status read_behavior(const json_t *component, split_behavior *behavior)
{
    static const char *const names[] = {"Removed", "Isolated", "MergedWithPrevious",
                                        "MergedWithNext", "Contiguous"};
    weft_string name = field_text(component, "behavior", "Isolated");
    for (*behavior = SPLIT_REMOVED; *behavior <= SPLIT_CONTIGUOUS; (*behavior)++) {
        if (string_equal(name, string_of(names[*behavior]))) {
            return WEFT_OK;
        }
    }
    return weft_fail(WEFT_ERROR_UNSUPPORTED, "the behavior \"%s\" is not supported", name.bytes);
}

static weft_status read_split(void *cutter, json_t *component, int variant)
{
    (void)variant;
    cutting_step step = {CUT_SPLIT, .is_inverted = field_flag(component, "invert", false)};
    TRY(read_behavior(component, &step.behavior));
    TRY(add_step(cutter, step));
    return pattern_read(&last_step(cutter)->pattern, component);
}

static weft_status read_delimiter(void *cutter, json_t *component, int behavior)
{
    cutting_step step = {CUT_SPLIT, .behavior = (split_behavior)behavior};
    TRY(field_need_text(component, "delimiter", &step.pattern.literal));
    return add_step(cutter, step);
}

static weft_status read_byte_level(void *cutter, json_t *component, int behavior)
{
    if (field_flag(component, "add_prefix_space", true)) {
        TRY(add_step(cutter, (cutting_step){CUT_MARK, .mark = string_of(" ")}));
    }
    if (field_flag(component, "use_regex", true)) {
        TRY(add_split(cutter, GPT2_WORDS, (split_behavior)behavior));
    }
    return add_step(cutter, (cutting_step){.kind = CUT_RESPELL});
}

static weft_status read_metaspace(void *cutter, json_t *component, int behavior)
{
    cutting_step step = {.kind = CUT_MARK};
    TRY(field_need_text(component, "replacement", &step.mark));
    TRY(field_prepend_scheme(component, &step.scheme));
    TRY(add_step(cutter, step));
    cutting_step split = {CUT_SPLIT, {.literal = step.mark}, .behavior = (split_behavior)behavior};
    return field_flag(component, "split", true) ? add_step(cutter, split) : WEFT_OK;
}

static weft_status read_spaces(void *cutter, json_t *component, int behavior)
{
    (void)component;
    return add_split(cutter, "\\s", (split_behavior)behavior);
}

static weft_status read_words(void *cutter, json_t *component, int behavior)
{
    TRY(read_spaces(cutter, component, SPLIT_REMOVED));
    return add_split(cutter, "[" WORD_CHARACTERS "]+", (split_behavior)behavior);
}

static weft_status read_punctuation(void *cutter, json_t *component, int variant)
{
    (void)variant;
    split_behavior behavior = SPLIT_ISOLATED;
    TRY(read_behavior(component, &behavior));
    return add_split(cutter, PUNCTUATION, behavior);
}

static weft_status read_bert(void *cutter, json_t *component, int behavior)
{
    TRY(read_spaces(cutter, component, SPLIT_REMOVED));
    return add_split(cutter, PUNCTUATION, (split_behavior)behavior);
}

static weft_status read_digits(void *cutter, json_t *component, int behavior)
{
    bool is_single = field_flag(component, "individual_digits", false);
    return add_split(cutter, is_single ? "\\p{N}" : "\\p{N}+", (split_behavior)behavior);
}

weft_status pre_tokenizer_read(pre_tokenizer *cutter, json_t *component)
{
    static const component_type types[] = {
        {"BertPreTokenizer", read_bert, SPLIT_ISOLATED},
        {"ByteLevel", read_byte_level, SPLIT_ISOLATED},
        {"CharDelimiterSplit", read_delimiter, SPLIT_REMOVED},
        {"Digits", read_digits, SPLIT_ISOLATED},
        {"Metaspace", read_metaspace, SPLIT_WITH_NEXT},
        {"Punctuation", read_punctuation, 0},
        {"Split", read_split, 0},
        {"Whitespace", read_words, SPLIT_ISOLATED},
        {"WhitespaceSplit", read_spaces, SPLIT_REMOVED},
        {0},
    };
    return component_read(component, "pretokenizers", types, cutter);
}

void pre_tokenizer_clear(pre_tokenizer *cutter)
{
    for (size_t i = 0; i < cutter->count; i++) {
        pattern_clear(&cutter->steps[i].pattern);
    }
    cutter->count = 0;
}
