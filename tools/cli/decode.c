/* weft decode: from its flags to a job. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/decode.h"
#include "tools/cli/decode_job.h"

#define USUAL_BATCH_SIZE 16

static bool has_flag(const cli_arguments *arguments, const char *flag)
{
    return cli_value(arguments, flag) != NULL;
}

/* "audio" or "features", or NULL if the inputs are texts. */
static const char *recording_flag(const cli_arguments *arguments)
{
    if (has_flag(arguments, "audio")) {
        return "audio";
    }
    return has_flag(arguments, "features") ? "features" : NULL;
}

static size_t count_uses(const cli_arguments *arguments, const char *flag)
{
    size_t count = 0;
    while (flag != NULL && cli_each(arguments, flag, count) != NULL) {
        count++;
    }
    return count;
}

static weft_status check_pairs(cli_arguments *arguments)
{
    static const char *const clashes[][2] = {
        {"audio", "features"},    {"audio", "input-ids"}, {"features", "input-ids"},
        {"prefix", "prefix-ids"}, {"json", "format"},
    };
    for (size_t i = 0; i < sizeof clashes / sizeof *clashes; i++) {
        if (has_flag(arguments, clashes[i][0]) && has_flag(arguments, clashes[i][1])) {
            return cli_misuse(arguments, "give --%s or --%s, not both", clashes[i][0],
                              clashes[i][1]);
        }
    }
    return WEFT_OK;
}

static weft_status read_inputs(cli_arguments *arguments, decode_job *job)
{
    const char *flag = recording_flag(arguments);
    while (cli_operand(arguments, job->total) != NULL) {
        job->total++;
    }
    if (job->total > 0 && count_uses(arguments, flag) > 1) {
        return cli_misuse(arguments, "give --%s once before all recordings, or before each", flag);
    }
    job->total += count_uses(arguments, flag);
    job->takes_ids = has_flag(arguments, "input-ids");
    job->takes_features = has_flag(arguments, "features");
    return WEFT_OK;
}

static weft_status read_format(cli_arguments *arguments, decode_job *job)
{
    const char *name = cli_value(arguments, "format");
    if (name == NULL) {
        name = has_flag(arguments, "json") || has_flag(arguments, "attention") ? "json" : "text";
    }
    job->format = result_format_named(name);
    job->folder = cli_value(arguments, "output-dir");
    if (job->format == NULL) {
        return cli_misuse(arguments, "--format is \"%s\", but must be text, json, srt or vtt",
                          name);
    }
    if (has_flag(arguments, "attention") && job->format != result_format_named("json")) {
        return cli_misuse(arguments, "--attention is written only as JSON");
    }
    if (recording_flag(arguments) == NULL && (job->format->is_subtitles || job->folder != NULL)) {
        return cli_misuse(arguments, "%s for recordings; give --audio FILE",
                          job->folder != NULL ? "--output-dir is" : "subtitles are");
    }
    if (job->format->is_subtitles && job->total > 1 && job->folder == NULL) {
        return cli_misuse(arguments, "each recording's subtitles need a file; give --output-dir");
    }
    return WEFT_OK;
}

static weft_status read_ids(cli_arguments *arguments, const char *flag, const int64_t **ids,
                            size_t *count)
{
    if (has_flag(arguments, flag) && parse_ids(cli_value(arguments, flag), ids, count) != WEFT_OK) {
        return cli_misuse(arguments, "--%s: %s", flag, weft_last_error());
    }
    return WEFT_OK;
}

static weft_status read_flags(cli_arguments *arguments, decode_job *job)
{
    TRY(check_pairs(arguments));
    TRY(read_inputs(arguments, job));
    TRY(read_format(arguments, job));
    weft_request *common = &job->common;
    common->size = sizeof *common;
    common->want_attention = has_flag(arguments, "attention");
    common->prefix = cli_value(arguments, "prefix");
    TRY(read_ids(arguments, "prefix-ids", &common->prefix_ids, &common->prefix_count));
    return read_ids(arguments, "shortlist", &common->shortlist, &common->shortlist_count);
}

weft_status cli_decoder_options(cli_arguments *arguments, const char *model, weft_options **options)
{
    if (model == NULL) {
        TRY(weft_options_open(cli_value(arguments, "config"), options));
        TRY(weft_options_select(*options, "decoder", cli_value(arguments, "decoder")));
    } else if (has_flag(arguments, "config")) {
        return cli_misuse(arguments,
                          "with --config, choose a section by --decoder NAME; MODEL (\"%s\") "
                          "would bring a configuration of its own",
                          model);
    } else {
        TRY(weft_decoder_read_options(model, options));
    }
    return cli_apply_options(arguments, *options);
}

static void choose_style(const cli_arguments *arguments, const weft_options *options,
                         decode_job *job)
{
    shown_result *shown = &job->shown;
    bool on_terminal = job->folder == NULL && isatty(STDOUT_FILENO);
    shown->as_ids = has_flag(arguments, "output-ids");
    shown->lists_many = weft_options_number(options, "n_best", 0) > 1;
    if (on_terminal) {
        shown->style = TEXT_ON_TERMINAL;
    } else if (shown->lists_many || (job->total != 1 && job->folder == NULL)) {
        shown->style = TEXT_ON_ONE_LINE;
    }
    job->may_stream = on_terminal && job->format == result_format_named("text") && !shown->as_ids &&
                      !shown->lists_many;
}

/* The caller frees `*options`, also after a failure. */
static weft_status open_decoder(cli_arguments *arguments, decode_job *job, weft_options **options)
{
    TRY(cli_decoder_options(arguments, cli_model(arguments), options));
    if (job->format->is_subtitles) {
        TRY(weft_options_set(*options, "timestamps", "true"));
    }
    choose_style(arguments, *options, job);
    size_t batch_size = (size_t)weft_options_number(*options, "batch_size", 0);
    job->batch_size = batch_size > 0 ? batch_size : USUAL_BATCH_SIZE;
    return weft_decoder_open(*options, &job->decoder);
}

static weft_status decode_inputs(const cli_arguments *arguments, decode_job *job)
{
    const char *flag = recording_flag(arguments);
    if (flag == NULL) {
        return decode_texts(job, arguments);
    }
    const char **paths = calloc(job->total + 1, sizeof *paths);
    if (paths == NULL) {
        return out_of_memory();
    }
    size_t flagged = count_uses(arguments, flag);
    for (size_t i = 0; i < job->total; i++) {
        paths[i] = i < flagged ? cli_each(arguments, flag, i) : cli_operand(arguments, i - flagged);
    }
    weft_status status = decode_recordings(job, paths);
    free(paths);
    return status;
}

static weft_status decode(cli_arguments *arguments)
{
    decode_job job = {0};
    weft_options *options = NULL;
    weft_status status = read_flags(arguments, &job);
    if (status == WEFT_OK) {
        status = open_decoder(arguments, &job, &options);
    }
    weft_options_free(options);
    if (status == WEFT_OK) {
        status = decode_inputs(arguments, &job);
    }
    weft_decoder_free(job.decoder);
    free((void *)job.common.prefix_ids);
    free((void *)job.common.shortlist);
    return status;
}

static const cli_flag flags[] = {
    {"beams", "N", "hypotheses kept at each step; 1 is greedy", "beams"},
    {"n-best", "N", "print this many hypotheses for each input", "n_best"},
    {"max-new-tokens", "N", "end a hypothesis after this many tokens", "max_new_tokens"},
    {"min-new-tokens", "N", "end none before this many", "min_new_tokens"},
    {"length-penalty", "P", "divide scores by length to this power", "length_penalty"},
    {"early-stopping", "WHEN", "true, false or never", "early_stopping"},
    {"repetition-penalty", "P", "above 1, makes tokens less likely to come again",
     "repetition_penalty"},
    {"no-repeat-ngram-size", "N", "let no N tokens in a row come twice", "no_repeat_ngram_size"},
    {"sample", NULL, "draw tokens at random; the next three imply it", "sample"},
    {"temperature", "T", "below 1 is more certain, and above 1 more varied", "temperature"},
    {"top-k", "N", "draw from the N likeliest tokens", "top_k"},
    {"top-p", "P", "draw from the likeliest tokens that add up to P", "top_p"},
    {"seed", "N", "the same seed draws the same tokens", "seed"},
    {"prefix", "TEXT", "begin each output with this", NULL},
    {"prefix-ids", "IDS", "the same as token ids", NULL},
    {"shortlist", "IDS", "generate only these token ids", NULL},
    {"input-ids", NULL, "each input is token ids, with blanks or commas between", NULL},
    {"output-ids", NULL, "print token ids in place of text", NULL},
    {"audio", "FILE...", "decode recordings in place of text", NULL},
    {"features", "FILE...", "the same for an encoder's input, as .npy [frames, width]", NULL},
    {"language", "CODE", "of the recordings, such as en (default: detected)", "language"},
    {"task", "TASK", "transcribe, or translate into English", "task"},
    {"timestamps", NULL, "find the times of segments, which JSON shows", "timestamps"},
    {"format", "FORMAT", "text (default), json, srt or vtt", NULL},
    {"json", NULL, "the same as --format json: a line for each input", NULL},
    {"attention", NULL, "as --json, with each token's attention weights", NULL},
    {"output-dir", "DIR", "write a file for each recording, named after it", NULL},
    {0},
};

const cli_command cli_decode_command = {
    .name = "decode",
    .usage = "MODEL [TEXT...] [--audio FILE...] [OPTIONS]",
    .summary = "turn text or speech into text",
    .description =
        "Decodes each TEXT, each line of standard input or each recording, and prints a\n"
        "line for it. MODEL is the folder of a Hugging Face export, a bundle, an INI file\n"
        "with one [decoder] section, or a folder with such a weft.ini. Where no flag is\n"
        "given, the model's own settings count.\n\n"
        "  weft decode ./t5-small \"translate English to German: Good morning\"\n"
        "  weft decode ./whisper-tiny --audio talk.flac --format srt >talk.srt\n",
    .scope = CLI_DECODER,
    .takes_operands = true,
    .flags = flags,
    .run = decode,
};
