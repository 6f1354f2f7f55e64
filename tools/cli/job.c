#include "tools/cli/job.h"

#include <stdlib.h>
#include <string.h>

#include "tools/cli/value_file.h"
#include "tools/common/memory_stream.h"

weft_status job_open(const char *model, const weft_options *options, job *work)
{
    TRY(weft_session_open(model, options, &work->session));
    work->signature = weft_session_signature(work->session);
    work->inputs = calloc(work->signature->input_count + 1, sizeof(weft_value *));
    work->outputs = calloc(work->signature->output_count + 1, sizeof(weft_value *));
    if (work->inputs == NULL || work->outputs == NULL) {
        return out_of_memory();
    }
    return weft_run_create(work->session, &work->run);
}

/* Both sides of NAME=FILE may have an = in them, so the model's names decide where to cut. */
static const char *find_separator(const weft_signature *signature, const char *feed)
{
    const char *separator = strchr(feed, '=');
    for (size_t i = 0; i < signature->input_count; i++) {
        const char *name = signature->inputs[i]->name;
        size_t length = strlen(name);
        if (strncmp(feed, name, length) == 0 && feed[length] == '=' && feed + length > separator) {
            separator = feed + length;
        }
    }
    return separator;
}

static weft_status read_feed(cli_arguments *arguments, const char *feed, job *work)
{
    const char *separator = find_separator(work->signature, feed);
    char *name = strndup(feed, (size_t)(separator - feed));
    size_t index = 0;
    weft_status status =
        name != NULL ? weft_session_find_input(work->session, name, &index) : out_of_memory();
    free(name);
    TRY(status);
    if (work->inputs[index] != NULL) {
        return cli_misuse(arguments, "input \"%s\" is given twice",
                          work->signature->inputs[index]->name);
    }
    return read_value_file(separator + 1, work->signature->inputs[index], &work->inputs[index]);
}

static weft_status check_feeds(cli_arguments *arguments)
{
    const char *feed = NULL;
    for (size_t i = 0; (feed = cli_each(arguments, "input", i)) != NULL; i++) {
        if (strchr(feed, '=') == NULL) {
            return cli_misuse(arguments, "--input is \"%s\", but must be NAME=FILE", feed);
        }
    }
    return WEFT_OK;
}

weft_status job_read_inputs(cli_arguments *arguments, job *work)
{
    TRY(check_feeds(arguments));
    for (size_t i = 0; cli_each(arguments, "input", i) != NULL; i++) {
        TRY(read_feed(arguments, cli_each(arguments, "input", i), work));
    }
    return WEFT_OK;
}

/* A quoted item of a list may hold anything but its own quote. */
static void print_item(FILE *list, const char *item)
{
    char quote = strchr(item, '"') != NULL ? '\'' : '"';
    (void)fprintf(list, "%c%s%c,", quote, item, quote);
}

/* Each --inner-value follows what the key lists already. */
static weft_status add_inner_values(const cli_arguments *arguments, weft_options *options)
{
    if (cli_value(arguments, "inner-value") == NULL) {
        return WEFT_OK;
    }
    char *text = NULL;
    size_t size = 0;
    FILE *list = memory_stream_open(&text, &size);
    if (list == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; weft_options_text(options, "inner_values", i) != NULL; i++) {
        print_item(list, weft_options_text(options, "inner_values", i));
    }
    for (size_t i = 0; cli_each(arguments, "inner-value", i) != NULL; i++) {
        print_item(list, cli_each(arguments, "inner-value", i));
    }
    weft_status status = fclose(list) == 0 && text != NULL
                             ? weft_options_set(options, "inner_values", text)
                             : out_of_memory();
    free(text);
    return with_context(status, "--inner-value");
}

weft_status job_open_with_inputs(cli_arguments *arguments, job *work)
{
    TRY(check_feeds(arguments));
    weft_options *options = NULL;
    TRY(cli_open_options(arguments, &options));
    weft_status status = add_inner_values(arguments, options);
    if (status == WEFT_OK) {
        status = job_open(cli_model(arguments), options, work);
    }
    weft_options_free(options);
    return status == WEFT_OK ? job_read_inputs(arguments, work) : status;
}

void release_values(weft_value **values, size_t count)
{
    for (size_t i = 0; values != NULL && i < count; i++) {
        weft_value_release(values[i]);
        values[i] = NULL;
    }
}

weft_status job_execute(job *work)
{
    release_values(work->outputs, work->signature->output_count);
    for (size_t i = 0; i < work->signature->input_count; i++) {
        TRY(weft_run_bind_input(work->run, i, work->inputs[i]));
    }
    TRY(weft_run_execute(work->run));
    for (size_t i = 0; i < work->signature->output_count; i++) {
        work->outputs[i] = weft_value_retain(weft_run_output(work->run, i));
    }
    return WEFT_OK;
}

void job_clear(job *work)
{
    if (work->signature != NULL) {
        release_values(work->inputs, work->signature->input_count);
        release_values(work->outputs, work->signature->output_count);
    }
}

void job_close(job *work)
{
    job_clear(work);
    free((void *)work->inputs);
    free((void *)work->outputs);
    weft_stream_free(work->stream);
    weft_run_free(work->run);
    weft_session_free(work->session);
    *work = (job){0};
}
