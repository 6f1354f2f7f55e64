#include "decoder/text/detokenizer.h"

#include <stdlib.h>

#include "decoder/status.h"
#include "decoder/text/byte_level.h"
#include "decoder/text/unicode.h"

/* One step at work on one run. */
typedef struct step_at_work {
    const decoding_step *step;
    decoding_stage *stage;
    detokenizer_run *run;
    size_t index;
} step_at_work;

static void feed(detokenizer_run *run, size_t index, weft_string piece);

/* Gives what the step has made to the next one, as one piece. */
static void pass_on(const step_at_work *work)
{
    feed(work->run, work->index + 1, buffer_text(&work->stage->made));
    buffer_empty(&work->stage->made);
}

static void pass_on_held(const step_at_work *work)
{
    buffer_add(&work->stage->made, buffer_text(&work->stage->held));
    buffer_empty(&work->stage->held);
    pass_on(work);
}

static void hold(const step_at_work *work, weft_string piece)
{
    buffer_add(&work->stage->held, piece);
}

/* ---- Bytes ---- */

/* How many bytes at the start of `bytes` could begin one character, which would take `*needed`. */
static size_t plausible_length(weft_string bytes, size_t *needed)
{
    uint8_t lead = (uint8_t)bytes.bytes[0];
    *needed = (size_t)1 + (lead >= 0xC2) + (lead >= 0xE0) + (lead >= 0xF0);
    if (lead >= 0x80 && (lead < 0xC2 || lead > 0xF4)) {
        return 0;
    }
    /* The second byte rules out long forms, surrogates and what lies beyond U+10FFFF. */
    uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    size_t length = 1;
    while (length < *needed && length < bytes.length && (uint8_t)bytes.bytes[length] >= least &&
           (uint8_t)bytes.bytes[length] <= most) {
        least = 0x80;
        most = 0xBF;
        length++;
    }
    return length;
}

/* Each longest stretch that began like a character, and is none, becomes one U+FFFD. */
static void take_bytes(const step_at_work *work, weft_string token)
{
    byte_level_read(token, &work->stage->held);
    weft_string rest = buffer_text(&work->stage->held);
    while (rest.length > 0) {
        size_t needed = 0;
        size_t length = plausible_length(rest, &needed);
        if (length == needed) {
            buffer_add(&work->stage->made, string_part(rest, 0, length));
        } else if (length == rest.length) {
            break;
        } else {
            buffer_add_character(&work->stage->made, UNICODE_REPLACEMENT);
        }
        rest = string_from(rest, length > 0 ? length : 1);
    }
    buffer_drop(&work->stage->held, work->stage->held.length - rest.length);
    pass_on(work);
}

static void finish_bytes(const step_at_work *work)
{
    if (work->stage->held.length > 0) {
        buffer_add_character(&work->stage->made, UNICODE_REPLACEMENT);
        pass_on(work);
    }
}

/* One wrong byte spoils its whole run, so none of a run is certain before its end. */
static void end_byte_run(const step_at_work *work)
{
    weft_string bytes = buffer_text(&work->stage->held);
    if (bytes.length > 0 && unicode_check(bytes) == WEFT_OK) {
        pass_on_held(work);
        return;
    }
    for (size_t i = 0; i < bytes.length; i++) {
        buffer_add_character(&work->stage->made, UNICODE_REPLACEMENT);
        pass_on(work);
    }
    buffer_empty(&work->stage->held);
}

static void take_byte_fallback(const step_at_work *work, weft_string token)
{
    int value = byte_token_read(token);
    if (value >= 0) {
        char byte = (char)value;
        hold(work, (weft_string){&byte, 1});
        return;
    }
    end_byte_run(work);
    feed(work->run, work->index + 1, token);
}

/* ---- Spaces ---- */

static void take_join(const step_at_work *work, weft_string token)
{
    buffer_add(&work->stage->made, string_of(work->stage->pieces_seen > 0 ? " " : ""));
    buffer_add(&work->stage->made, token);
    pass_on(work);
}

static void take_metaspace(const step_at_work *work, weft_string token)
{
    weft_string space = work->stage->pieces_seen > 0 ? string_of(" ") : work->step->fresh;
    buffer_add_replaced(&work->stage->made, token, work->step->old, space);
    pass_on(work);
}

static void take_word_piece(const step_at_work *work, weft_string token)
{
    if (work->stage->pieces_seen > 0 && string_starts(token, work->step->old)) {
        feed(work->run, work->index + 1, string_from(token, work->step->old.length));
    } else {
        take_join(work, token);
    }
}

static void end_word(const step_at_work *work, const char *space)
{
    if (work->stage->pieces_seen > 0) {
        buffer_add_replaced(&work->stage->made, buffer_text(&work->stage->held), work->step->old,
                            string_of(space));
        buffer_empty(&work->stage->held);
        pass_on(work);
    }
}

static void take_word_end(const step_at_work *work, weft_string token)
{
    end_word(work, " ");
    hold(work, token);
}

static void finish_word_end(const step_at_work *work)
{
    end_word(work, "");
}

/* ---- Edits ---- */

static void take_replace(const step_at_work *work, weft_string piece)
{
    weft_string old = work->step->old;
    hold(work, piece);
    weft_string text = buffer_text(&work->stage->held);
    size_t at = 0;
    while (at < text.length) {
        weft_string rest = string_from(text, at);
        if (string_starts(rest, old)) {
            buffer_add(&work->stage->made, work->step->fresh);
            at += old.length;
        } else if (work->step->sees_text && string_starts(old, rest)) {
            break;
        } else {
            buffer_add(&work->stage->made, string_part(rest, 0, 1));
            at++;
        }
    }
    buffer_drop(&work->stage->held, at);
    pass_on(work);
}

static void finish_replace(const step_at_work *work)
{
    if (work->step->sees_text) {
        pass_on_held(work);
    }
}

static void take_strip(const step_at_work *work, weft_string piece)
{
    const decoding_step *step = work->step;
    decoding_stage *stage = work->stage;
    if (!step->sees_text) {
        stage->stripped = 0;
        stage->waiting = 0;
    }
    while (piece.length > 0) {
        bool matches = string_starts(piece, step->old);
        size_t length = matches ? step->old.length : 1;
        if (matches && stage->stripped < step->at_start) {
            stage->stripped++;
        } else if (matches && stage->waiting < step->at_end) {
            stage->waiting++;
        } else {
            for (; !matches && stage->waiting > 0; stage->waiting--) {
                buffer_add(&stage->made, step->old);
            }
            stage->stripped = step->at_start;
            buffer_add(&stage->made, string_part(piece, 0, length));
        }
        piece = string_from(piece, length);
    }
    pass_on(work);
}

static void take_lower(const step_at_work *work, weft_string piece)
{
    for (size_t at = 0; at < piece.length;) {
        buffer_add_character(&work->stage->made,
                             unicode_to_case(unicode_next(piece, &at), CASE_LOWER));
    }
    pass_on(work);
}

/* ---- The chain ---- */

static const struct {
    void (*take)(const step_at_work *work, weft_string piece);
    void (*finish)(const step_at_work *work);
    bool takes_text; /* it can work on the parts of one text */
    bool fuses;
} kinds[] = {
    [DECODE_JOIN] = {.take = take_join, .fuses = true},
    [DECODE_BYTES] = {.take = take_bytes, .finish = finish_bytes, .fuses = true},
    [DECODE_BYTE_FALLBACK] = {.take = take_byte_fallback, .finish = end_byte_run},
    [DECODE_METASPACE] = {.take = take_metaspace},
    [DECODE_WORD_PIECE] = {.take = take_word_piece},
    [DECODE_WORD_END] = {.take = take_word_end, .finish = finish_word_end},
    [DECODE_REPLACE] = {.take = take_replace, .finish = finish_replace, .takes_text = true},
    [DECODE_STRIP] = {.take = take_strip, .takes_text = true},
    [DECODE_LOWER] = {.take = take_lower, .takes_text = true},
    [DECODE_GATHER] = {.take = hold, .finish = pass_on_held, .takes_text = true},
};

weft_status detokenizer_add(text_detokenizer *detokenizer, decoding_step step)
{
    if (step.kind == DECODE_FUSE) {
        detokenizer->is_fused = true;
        return WEFT_OK;
    }
    if (detokenizer->is_fused && !kinds[step.kind].takes_text) {
        TRY(detokenizer_add(detokenizer, (decoding_step){.kind = DECODE_GATHER}));
        detokenizer->is_fused = false;
    }
    if (detokenizer->count == MOST_DECODING_STEPS) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "there are more than %d steps",
                         MOST_DECODING_STEPS);
    }
    step.sees_text = detokenizer->is_fused;
    detokenizer->steps[detokenizer->count++] = step;
    detokenizer->is_fused |= kinds[step.kind].fuses;
    return WEFT_OK;
}

weft_status detokenizer_add_clean_up(text_detokenizer *detokenizer, bool as_word_piece)
{
    static const struct {
        const char *old;
        const char *fresh;
        bool only_word_piece;
    } edits[] = {
        {" .", ".", false},     {" ?", "?", false},          {" !", "!", false},
        {" ,", ",", false},     {" ' ", "'", false},         {" n't", "n't", false},
        {" 'm", "'m", false},   {" do not", " don't", true}, {" 's", "'s", false},
        {" 've", "'ve", false}, {" 're", "'re", false},
    };
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        if (as_word_piece || !edits[i].only_word_piece) {
            TRY(detokenizer_add(detokenizer, (decoding_step){.kind = DECODE_REPLACE,
                                                             .old = string_of(edits[i].old),
                                                             .fresh = string_of(edits[i].fresh)}));
        }
    }
    return WEFT_OK;
}

static step_at_work work_at(detokenizer_run *run, size_t index)
{
    return (step_at_work){&run->detokenizer->steps[index], &run->stages[index], run, index};
}

static void feed(detokenizer_run *run, size_t index, weft_string piece)
{
    if (index == run->detokenizer->count) {
        buffer_add_replaced(&run->text, piece, (weft_string){"", 1}, string_of("\xEF\xBF\xBD"));
        return;
    }
    step_at_work work = work_at(run, index);
    work.stage->made.most = longest_from(run->bytes_pushed);
    work.stage->bytes_seen += piece.length;
    if (work.stage->bytes_seen > work.stage->made.most) {
        run->is_too_long = true;
        return;
    }
    kinds[work.step->kind].take(&work, piece);
    work.stage->pieces_seen++;
}

static weft_status check_buffers(const detokenizer_run *run)
{
    for (size_t i = 0; i < run->detokenizer->count; i++) {
        TRY(buffer_check(&run->stages[i].held));
        TRY(buffer_check(&run->stages[i].made));
    }
    return run->is_too_long ? fail_too_long() : buffer_check(&run->text);
}

weft_status detokenizer_push(detokenizer_run *run, weft_string token)
{
    run->bytes_pushed += token.length + 1;
    feed(run, 0, token);
    return check_buffers(run);
}

weft_status detokenizer_finish(detokenizer_run *run)
{
    for (size_t i = 0; i < run->detokenizer->count; i++) {
        step_at_work work = work_at(run, i);
        if (kinds[work.step->kind].finish != NULL) {
            kinds[work.step->kind].finish(&work);
        }
    }
    return check_buffers(run);
}

void detokenizer_run_clear(detokenizer_run *run)
{
    for (size_t i = 0; i < run->detokenizer->count; i++) {
        free(run->stages[i].held.bytes);
        free(run->stages[i].made.bytes);
    }
    free(run->text.bytes);
}
