#include "tools/cli/job.h"

#include <stdlib.h>
#include <string.h>

#include "tools/cli/npy.h"

/* ---- Tensor files ---- */

/* To the end and not by size, since the file may be a pipe. The caller frees `*bytes`. */
static weft_status read_stream(FILE *stream, const char *path, char **bytes, size_t *size)
{
    for (size_t capacity = (size_t)1 << 16; !feof(stream); capacity *= 2) {
        char *larger = capacity > *size ? realloc(*bytes, capacity) : NULL;
        if (larger == NULL) {
            return cli_context(cli_out_of_memory(), path);
        }
        *bytes = larger;
        *size += fread(larger + *size, 1, capacity - *size, stream);
        if (ferror(stream)) {
            return cli_fail_errno(path, "read");
        }
    }
    return WEFT_OK;
}

static weft_status decode_tensor(const char *path, const char *bytes, size_t size,
                                 weft_value **value)
{
    if (size == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the file is empty");
    }
    if (npy_has_magic(bytes, size)) {
        return npy_read(bytes, size, value);
    }
    if (size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "this is a zip archive, as .npz and .pt files are; "
                                              "write the array with numpy.save");
    }
    const char *extension = strrchr(path, '.');
    if (extension != NULL && strcasecmp(extension, ".npy") == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the file does not start as a .npy file does");
    }
    weft_status status = weft_value_from_proto(bytes, size, value);
    bool named_pb = extension != NULL && strcasecmp(extension, ".pb") == 0;
    return named_pb ? status : cli_context(status, "not a .npy file, and as a .pb file");
}

weft_status read_tensor_file(const char *path, weft_value **value)
{
    FILE *stream = fopen(path, "rbe");
    if (stream == NULL) {
        return cli_fail_errno(path, "open");
    }
    char *bytes = NULL;
    size_t size = 0;
    weft_status status = read_stream(stream, path, &bytes, &size);
    (void)fclose(stream);
    if (status == WEFT_OK) {
        status = cli_context(decode_tensor(path, bytes, size, value), path);
    }
    free(bytes);
    return status;
}

/* ---- Jobs ---- */

weft_status job_open(const char *model, const weft_options *options, job *work)
{
    TRY(weft_session_open(model, options, &work->session));
    work->signature = weft_session_signature(work->session);
    work->inputs = calloc(work->signature->input_count + 1, sizeof(weft_value *));
    work->outputs = calloc(work->signature->output_count + 1, sizeof(weft_value *));
    if (work->inputs == NULL || work->outputs == NULL) {
        return cli_out_of_memory();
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
        name != NULL ? weft_session_find_input(work->session, name, &index) : cli_out_of_memory();
    free(name);
    TRY(status);
    if (work->inputs[index] != NULL) {
        return cli_misuse(arguments, "input \"%s\" is given twice",
                          work->signature->inputs[index]->name);
    }
    return read_tensor_file(separator + 1, &work->inputs[index]);
}

weft_status job_open_with_inputs(cli_arguments *arguments, job *work)
{
    const char *feed = NULL;
    for (size_t i = 0; (feed = cli_each(arguments, "input", i)) != NULL; i++) {
        if (strchr(feed, '=') == NULL) {
            return cli_misuse(arguments, "--input is \"%s\", but must be NAME=FILE", feed);
        }
    }
    weft_options *options = NULL;
    TRY(cli_open_options(arguments, &options));
    weft_status status = job_open(cli_model(arguments), options, work);
    weft_options_free(options);
    for (size_t i = 0; status == WEFT_OK && (feed = cli_each(arguments, "input", i)) != NULL; i++) {
        status = read_feed(arguments, feed, work);
    }
    return status;
}

static void release_all(weft_value **values, size_t count)
{
    for (size_t i = 0; values != NULL && i < count; i++) {
        weft_value_release(values[i]);
        values[i] = NULL;
    }
}

weft_status job_execute(job *work)
{
    release_all(work->outputs, work->signature->output_count);
    return weft_run_execute(work->run, work->inputs, work->signature->input_count, work->outputs,
                            work->signature->output_count);
}

void job_clear(job *work)
{
    if (work->signature != NULL) {
        release_all(work->inputs, work->signature->input_count);
        release_all(work->outputs, work->signature->output_count);
    }
}

void job_close(job *work)
{
    job_clear(work);
    free((void *)work->inputs);
    free((void *)work->outputs);
    weft_run_free(work->run);
    weft_session_free(work->session);
    *work = (job){0};
}
