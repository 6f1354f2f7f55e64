/* weft run */
#include <stdlib.h>
#include <string.h>

#include "tools/cli/job.h"
#include "tools/cli/npy.h"
#include "tools/cli/staged_files.h"
#include "tools/cli/streaming.h"

typedef struct named_value {
    const weft_port *port;
    const weft_value *value; /* NULL if it is absent */
} named_value;

typedef struct destination {
    const char *folder;
    const char *format;
    file_writer *writer; /* of a named_value */
} destination;

static weft_status write_npy(const void *content, FILE *stream)
{
    const named_value *output = content;
    return npy_write(output->value, stream);
}

static weft_status write_pb(const void *content, FILE *stream)
{
    const named_value *output = content;
    void *bytes = NULL;
    size_t size = 0;
    TRY(weft_value_to_proto(output->value, output->port, &bytes, &size));
    (void)fwrite(bytes, 1, size, stream);
    free(bytes);
    return WEFT_OK;
}

static weft_status stage_output(const job *work, size_t index, const destination *to,
                                staged_files *files)
{
    char *path = NULL;
    if (asprintf(&path, "%s/output_%zu.%s", to->folder, index, to->format) < 0) {
        return out_of_memory();
    }
    const named_value output = {work->signature->outputs[index], work->outputs[index]};
    weft_status status = staged_files_add(files, path, to->writer, &output);
    free(path);
    return status;
}

static weft_status list_outputs(const job *work, const destination *to)
{
    for (size_t i = 0; i < work->signature->output_count; i++) {
        printf("output_%zu.%s  ", i, to->format);
        print_text(stdout, work->signature->outputs[i]->name);
        printf("  ");
        cli_print_value(stdout, work->outputs[i]);
        putchar('\n');
    }
    return cli_flush();
}

static weft_status compute(cli_arguments *arguments, job *work)
{
    int64_t chunk = 0;
    TRY(cli_integer(arguments, "chunk", 1, INT32_MAX, &chunk));
    TRY(job_open_with_inputs(arguments, work));
    bool streams = chunk > 0 || weft_session_state(work->session, 0) != NULL ||
                   cli_value(arguments, "load-state") != NULL ||
                   cli_value(arguments, "save-state") != NULL;
    return streams ? job_stream(arguments, work, chunk) : job_execute(work);
}

static weft_status run_job(cli_arguments *arguments, const destination *to, job *work)
{
    TRY(compute(arguments, work));
    TRY(make_folders(to->folder));
    staged_files files = {0};
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < work->signature->output_count; i++) {
        status = stage_output(work, i, to, &files);
    }
    const char *saved = cli_value(arguments, "save-state");
    if (status == WEFT_OK && saved != NULL) {
        status = staged_files_add(&files, saved, write_saved_state, work->stream);
    }
    TRY(staged_files_finish(&files, status));
    return list_outputs(work, to);
}

static weft_status run(cli_arguments *arguments)
{
    destination to = {cli_value(arguments, "output-dir"), cli_value(arguments, "format"), write_pb};
    if (to.folder == NULL || *to.folder == '\0') {
        return cli_misuse(arguments, "give a folder for the outputs with --output-dir DIR");
    }
    if (to.format == NULL || strcmp(to.format, "npy") == 0) {
        to = (destination){to.folder, "npy", write_npy};
    } else if (strcmp(to.format, "pb") != 0) {
        return cli_misuse(arguments, "--format is \"%s\", but must be npy or pb", to.format);
    }
    if (cli_value(arguments, "time-axis") != NULL && cli_value(arguments, "chunk") == NULL) {
        return cli_misuse(arguments, "--time-axis needs --chunk N");
    }
    const char *saved = cli_value(arguments, "save-state");
    if (saved != NULL && *saved == '\0') {
        return cli_misuse(arguments, "--save-state needs the name of a file");
    }
    job work = {0};
    weft_status status = run_job(arguments, &to, &work);
    job_close(&work);
    return status;
}

static const cli_flag flags[] = {
    JOB_INPUT_FLAG,
    {"output-dir", "DIR", "where the outputs go; it is made if need be", NULL},
    {"format", "npy|pb", "format of the outputs (default: npy)", NULL},
    {"inner-value", "NAME", "also return this inner value, after the outputs; may be repeated",
     NULL},
    {"chunk", "N", "stream the inputs, N steps of time at once, and join the outputs", NULL},
    {"time-axis", "NAME=AXIS",
     "the time axis of an input or output, or \"none\", if the model does not show it; may be "
     "repeated",
     NULL},
    {"load-state", "FILE", "start the stream from a saved state", NULL},
    {"save-state", "FILE", "save the stream's state at the end", NULL},
    {0},
};

const cli_command cli_run_command = {
    .name = "run",
    .usage = "MODEL --input NAME=FILE... --output-dir DIR [OPTIONS]",
    .summary = "run a model on tensors from files",
    .description =
        "Runs the model once, writes DIR/output_<position>.<format> for each output, and\n"
        "prints their names, types and shapes. A failed run leaves no output files.\n"
        "\"weft inspect MODEL\" lists the inputs. With --chunk, the states that the\n"
        "\"state\" key names are carried from each chunk to the next.\n\n"
        "  weft run vad.onnx --input input=audio.npy --input sr=sr.npy --output-dir out\n"
        "  weft run gru.onnx --set 'state=hn -> h0' --chunk 8 --input x=x.npy \\\n"
        "      --output-dir out\n",
    .scope = CLI_SESSION,
    .flags = flags,
    .run = run,
};
