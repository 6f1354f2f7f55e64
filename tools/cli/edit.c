/* weft edit */
#include <stdlib.h>
#include <string.h>

#include <weft/decoder.h>
#include <weft/edit.h>

#include "tools/cli/decode.h"

#define MOST_MODELS 2

typedef struct edit_job {
    cli_arguments *arguments;
    weft_model *models[MOST_MODELS]; /* the result takes the place of the first */
    int64_t least_bytes;
    size_t count;
} edit_job;

typedef struct edit_verb {
    const char *name;
    size_t model_count;   /* 0 for a decoder, which the verb opens and saves itself */
    const char *flags[3]; /* those that it takes, besides --output */
    const char *counted;  /* what the job's count is of, or NULL */
    weft_status (*apply)(edit_job *job);
} edit_verb;

static weft_status dedupe(edit_job *job)
{
    return weft_model_dedupe(job->models[0], &job->count);
}

static weft_status slices_int32(edit_job *job)
{
    return weft_model_slices_int32(job->models[0], &job->count);
}

static weft_status embed(edit_job *job)
{
    return weft_model_embed(job->models[0], &job->count);
}

static weft_status externalize(edit_job *job)
{
    return weft_model_externalize(job->models[0], cli_value(job->arguments, "data"),
                                  (size_t)job->least_bytes, &job->count);
}

static weft_status merge_decoders(edit_job *job)
{
    uint32_t options = cli_value(job->arguments, "strict") != NULL ? WEFT_MERGE_STRICT : 0;
    weft_model *merged = NULL;
    TRY(weft_model_merge_decoders(job->models[0], job->models[1], cli_value(job->arguments, "flag"),
                                  options, &merged));
    weft_model_free(job->models[0]);
    job->models[0] = merged;
    return cli_value(job->arguments, "data") != NULL ? externalize(job) : WEFT_OK;
}

static weft_status read_target(cli_arguments *arguments, weft_type *type)
{
    static const struct {
        const char *name;
        weft_type type;
    } targets[] = {{"bf16", WEFT_BFLOAT16}, {"f16", WEFT_FLOAT16}, {"f32", WEFT_FLOAT32}};
    const char *name = cli_value(arguments, "to");
    if (name == NULL) {
        return cli_misuse(arguments, "give the type, as --to bf16, f16 or f32");
    }
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        *type = targets[i].type;
        if (strcmp(name, targets[i].name) == 0 || strcmp(name, weft_type_name(*type)) == 0) {
            return WEFT_OK;
        }
    }
    return cli_misuse(arguments, "--to is \"%s\", but must be bf16, f16 or f32", name);
}

static weft_status convert(edit_job *job)
{
    cli_arguments *arguments = job->arguments;
    weft_type type = WEFT_UNDEFINED;
    TRY(read_target(arguments, &type));
    size_t kept = 0;
    while (cli_each(arguments, "keep", kept) != NULL) {
        kept++;
    }
    const char **keep = calloc(kept + 1, sizeof *keep);
    if (keep == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; i < kept; i++) {
        keep[i] = cli_each(arguments, "keep", i);
    }
    uint32_t options = cli_value(arguments, "keep-io") != NULL ? WEFT_CONVERT_KEEP_IO : 0;
    weft_status status = weft_model_convert(job->models[0], type, options, keep, &job->count);
    free((void *)keep);
    return status;
}

static weft_status bundle(edit_job *job)
{
    cli_arguments *arguments = job->arguments;
    const char *model = cli_operand(arguments, 1);
    if ((model == NULL) == (cli_value(arguments, "decoder") == NULL) ||
        cli_operand(arguments, 2) != NULL) {
        return cli_misuse(arguments, "bundle takes one MODEL, or --decoder NAME");
    }
    weft_options *options = NULL;
    weft_status status = cli_decoder_options(arguments, model, &options);
    if (status == WEFT_OK) {
        status = weft_decoder_bundle(options, cli_value(arguments, "output"));
    }
    weft_options_free(options);
    return status;
}

static const edit_verb verbs[] = {
    {"dedupe", 1, {NULL}, "duplicate initializers removed", dedupe},
    {"merge-decoders", 2, {"flag", "strict", "data"}, NULL, merge_decoders},
    {"slices-int32", 1, {NULL}, "Slice nodes narrowed", slices_int32},
    {"convert", 1, {"to", "keep-io", "keep"}, "tensors converted", convert},
    {"externalize", 1, {"data", "least-bytes"}, "tensors in the data file", externalize},
    {"embed", 1, {NULL}, "tensors embedded", embed},
    {"bundle", 0, {"decoder"}, NULL, bundle},
    {0},
};

static const cli_flag flags[] = {
    {"output", "OUT", "the file to write, which may be the input; also -o OUT", NULL},
    {"flag", "NAME", "merge-decoders: the input that picks the cache (default: use_cache_branch)",
     NULL},
    {"strict", NULL, "merge-decoders: refuse models whose outputs differ", NULL},
    {"data", "NAME",
     "externalize: the data file's name (default: OUT.data); merge-decoders: also externalize",
     NULL},
    {"least-bytes", "N", "externalize: the smallest tensor to move (default: 1024)", NULL},
    {"to", "TYPE", "convert: bf16, f16 or f32", NULL},
    {"keep-io", NULL, "convert: leave the types of the inputs and outputs as they are", NULL},
    {"keep", "NAME", "convert: an operator or a node to keep in float32; may be repeated", NULL},
    {"decoder", "NAME", "bundle: use [decoder NAME] in place of MODEL", NULL},
    {0},
};

static bool takes_flag(const edit_verb *verb, const char *flag)
{
    for (size_t i = 0; i < sizeof verb->flags / sizeof *verb->flags; i++) {
        if (verb->flags[i] != NULL && strcmp(verb->flags[i], flag) == 0) {
            return true;
        }
    }
    return strcmp(flag, "output") == 0;
}

static weft_status check_usage(cli_arguments *arguments, const edit_verb *verb)
{
    if (verb->model_count > 0 && (cli_operand(arguments, verb->model_count) == NULL ||
                                  cli_operand(arguments, verb->model_count + 1) != NULL)) {
        return cli_misuse(arguments, "%s takes %s", verb->name,
                          verb->model_count == 1 ? "one MODEL"
                                                 : "two models, the one without a cache first");
    }
    for (const cli_flag *flag = flags; flag->name != NULL; flag++) {
        if (cli_value(arguments, flag->name) != NULL && !takes_flag(verb, flag->name)) {
            return cli_misuse(arguments, "%s takes no --%s", verb->name, flag->name);
        }
    }
    if (cli_value(arguments, "output") == NULL) {
        return cli_misuse(arguments, "give the file to write, as -o OUT");
    }
    return WEFT_OK;
}

static weft_status run_verb(edit_job *job, const edit_verb *verb)
{
    cli_arguments *arguments = job->arguments;
    TRY(check_usage(arguments, verb));
    TRY(cli_integer(arguments, "least-bytes", 0, INT64_MAX, &job->least_bytes));
    for (size_t i = 0; i < verb->model_count; i++) {
        TRY(weft_model_open(cli_operand(arguments, i + 1), &job->models[i]));
    }
    TRY(verb->apply(job));
    if (verb->model_count > 0) {
        TRY(weft_model_save(job->models[0], cli_value(arguments, "output")));
    }
    if (verb->counted != NULL) {
        (void)fprintf(stderr, "weft: %s: %zu\n", verb->counted, job->count);
    }
    return WEFT_OK;
}

static weft_status edit(cli_arguments *arguments)
{
    const char *name = cli_operand(arguments, 0);
    if (name == NULL) {
        return cli_misuse(arguments, "give a VERB, such as dedupe");
    }
    const edit_verb *verb = verbs;
    while (verb->name != NULL && strcmp(verb->name, name) != 0) {
        verb++;
    }
    if (verb->name == NULL) {
        return cli_misuse(arguments, "unknown verb \"%s\"", name);
    }
    edit_job job = {.arguments = arguments, .least_bytes = WEFT_EXTERNAL_BYTES};
    weft_status status = run_verb(&job, verb);
    for (size_t i = 0; i < MOST_MODELS; i++) {
        weft_model_free(job.models[i]);
    }
    return status;
}

const cli_command cli_edit_command = {
    .name = "edit",
    .usage = "VERB MODEL... -o OUT [OPTIONS]",
    .summary = "clean up or convert a model, merge two decoders, or bundle a decoder",
    .description =
        "Writes an edited model. What the edit does not touch survives, and a failure\n"
        "leaves OUT as it was.\n\nVerbs:\n"
        "  dedupe MODEL          keep one of each set of equal initializers\n"
        "  merge-decoders A B    join a decoder without a cache (A) and one with (B)\n"
        "  slices-int32 MODEL    narrow the constant indices of Slice nodes to int32\n"
        "  convert MODEL         make it compute in bfloat16, float16 or float32\n"
        "  externalize MODEL     move large tensors to one data file beside OUT\n"
        "  embed MODEL           move external tensors into the model\n"
        "  bundle MODEL          save what \"weft decode MODEL\" reads as one file\n\n"
        "  weft edit merge-decoders decoder.onnx decoder_with_past.onnx -o merged.onnx\n",
    .scope = CLI_CONFIG,
    .takes_operands = true,
    .flags = flags,
    .run = edit,
};
