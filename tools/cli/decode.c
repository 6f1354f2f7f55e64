/* weft decode: beam search on each operand, or on each line of standard input. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <weft/decoder.h>

#include "tools/cli/cli.h"

typedef struct decode_job {
    weft_decoder *decoder;
    bool as_json;
    bool with_attention;
    bool lists_many;
} decode_job;

static json_t *attention_json(const weft_hypothesis *hypothesis)
{
    json_t *rows = json_array();
    const float *weight = hypothesis->attention;
    for (size_t token = 0; token < hypothesis->token_count; token++) {
        json_t *row = json_array();
        for (size_t i = 0; i < hypothesis->attention_width; i++, weight++) {
            cli_json_append(&row, isfinite(*weight) ? json_real(*weight) : json_null());
        }
        cli_json_append(&rows, row);
    }
    return rows;
}

static json_t *hypothesis_json(const weft_hypothesis *hypothesis)
{
    json_t *tokens = json_array();
    for (size_t i = 0; i < hypothesis->token_count; i++) {
        cli_json_append(&tokens, json_integer(hypothesis->tokens[i]));
    }
    json_t *object = json_pack("{s:s, s:o, s:f}", "text", hypothesis->text, "tokens", tokens,
                               "score", hypothesis->score);
    if (hypothesis->attention != NULL &&
        json_object_set_new(object, "attention", attention_json(hypothesis)) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

static weft_status print_result(const decode_job *job, const weft_result *result, size_t number)
{
    if (job->as_json) {
        json_t *hypotheses = json_array();
        for (size_t i = 0; i < result->hypothesis_count; i++) {
            cli_json_append(&hypotheses, hypothesis_json(result->hypotheses[i]));
        }
        return cli_print_json(json_pack("{s:o}", "hypotheses", hypotheses));
    }
    if (!job->lists_many) {
        puts(result->hypothesis_count > 0 ? result->hypotheses[0]->text : "");
        return WEFT_OK;
    }
    for (size_t i = 0; i < result->hypothesis_count; i++) {
        printf("%zu\t%.4f\t%s\n", number, result->hypotheses[i]->score,
               result->hypotheses[i]->text);
    }
    return WEFT_OK;
}

/* Flushes each result, so that a program at the other end of a pipe can wait for it. */
static weft_status decode_one(const decode_job *job, const char *text, const char *kind,
                              size_t number)
{
    weft_request request = {
        .size = sizeof request,
        .text = text,
        .want_attention = job->with_attention,
    };
    weft_result *result = NULL;
    weft_status status = weft_decoder_run(job->decoder, &request, &result);
    if (status != WEFT_OK) {
        return weft_fail(status, "%s %zu: %s", kind, number, weft_last_error());
    }
    status = print_result(job, result, number);
    weft_result_free(result);
    return status == WEFT_OK ? cli_flush() : status;
}

static weft_status decode_lines(const decode_job *job)
{
    if (isatty(STDIN_FILENO)) {
        (void)fputs("weft: reading one input a line; end with Ctrl-D\n", stderr);
    }
    char *line = NULL;
    size_t capacity = 0;
    weft_status status = WEFT_OK;
    for (size_t number = 1; status == WEFT_OK; number++) {
        ssize_t length = getline(&line, &capacity, stdin);
        if (length < 0) {
            break;
        }
        if (strlen(line) != (size_t)length) {
            status = weft_fail(WEFT_ERROR_ARGUMENT,
                               "line %zu has a zero byte; the input must be UTF-8 text", number);
        } else {
            status = decode_one(job, line, "line", number);
        }
    }
    if (status == WEFT_OK && !feof(stdin)) {
        status = cli_fail_errno("standard input", "read");
    }
    free(line);
    return status;
}

static weft_status decode_all(const decode_job *job, const cli_arguments *arguments)
{
    if (cli_operand(arguments, 0) == NULL) {
        return decode_lines(job);
    }
    for (size_t i = 0; cli_operand(arguments, i) != NULL; i++) {
        TRY(decode_one(job, cli_operand(arguments, i), "input", i + 1));
    }
    return WEFT_OK;
}

/* The caller frees `*options`, also after a failure. */
static weft_status read_options(cli_arguments *arguments, weft_options **options)
{
    if (cli_model(arguments) == NULL) {
        return cli_open_options(arguments, options);
    }
    if (cli_value(arguments, "config") != NULL) {
        return cli_misuse(arguments,
                          "with --config, choose a section by --decoder NAME; MODEL (\"%s\") "
                          "would bring a configuration of its own",
                          cli_model(arguments));
    }
    TRY(weft_decoder_read_options(cli_model(arguments), options));
    return cli_apply_options(arguments, *options);
}

static weft_status decode(cli_arguments *arguments)
{
    decode_job job = {.with_attention = cli_value(arguments, "attention") != NULL};
    job.as_json = job.with_attention || cli_value(arguments, "json") != NULL;

    weft_options *options = NULL;
    weft_status status = read_options(arguments, &options);
    if (status == WEFT_OK) {
        job.lists_many = weft_options_number(options, "n_best", 0) > 1;
        status = weft_decoder_open(options, &job.decoder);
    }
    weft_options_free(options);
    if (status == WEFT_OK) {
        status = decode_all(&job, arguments);
    }
    weft_decoder_free(job.decoder);
    return status;
}

static const cli_flag flags[] = {
    {"beams", "N", "hypotheses kept at each step; 1 is greedy", "beams"},
    {"max-new-tokens", "N", "end a hypothesis after this many tokens", "max_new_tokens"},
    {"n-best", "N", "print this many hypotheses for each input", "n_best"},
    {"length-penalty", "P", "divide scores by length to this power", "length_penalty"},
    {"json", NULL, "print a line of JSON for each input", NULL},
    {"attention", NULL, "as --json, with each token's attention weights", NULL},
    {0},
};

const cli_command cli_decode_command = {
    .name = "decode",
    .usage = "MODEL [TEXT...] [--beams N] [--max-new-tokens N] [--json]",
    .summary = "turn text into text by beam search",
    .description = "Decodes each TEXT, or each line of standard input, and prints a line for it.\n"
                   "MODEL is an INI file with one [decoder] section, or a folder with such a\n"
                   "weft.ini. With --n-best, a line is the input's number, a score and the text.\n"
                   "\n"
                   "Example: weft decode examples/g2p hello world\n",
    .scope = CLI_DECODER,
    .takes_operands = true,
    .flags = flags,
    .run = decode,
};
