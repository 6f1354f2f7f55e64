/* weft verify */
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/closeness.h"
#include "tools/cli/job.h"
#include "tools/cli/value_file.h"

/* The tolerances of ONNX's own test runner. */
#define DEFAULT_RTOL 1e-3
#define DEFAULT_ATOL 1e-7
#define DEFAULT_BFLOAT16_RTOL 0x1p-6

typedef struct verifier {
    const weft_options *options;
    tolerance usual;
    tolerance bfloat16;
} verifier;

static weft_status join(char path[PATH_MAX], const char *folder, const char *name)
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX) {
        return weft_fail(WEFT_ERROR_IO, "the path of %s is too long", name);
    }
    return WEFT_OK;
}

static weft_status read_numbered(const char *set, const char *kind, size_t number,
                                 const weft_port *port, weft_value **value)
{
    char name[64];
    char path[PATH_MAX];
    (void)snprintf(name, sizeof name, "%s_%zu.pb", kind, number);
    TRY(join(path, set, name));
    return read_value_file(path, port, value);
}

static bool is_named(const struct dirent *entry, const char *prefix, const char *suffix)
{
    if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0) {
        return false;
    }
    const char *number = entry->d_name + strlen(prefix);
    size_t digits = strspn(number, "0123456789");
    return digits > 0 && strcmp(number + digits, suffix) == 0;
}

static int is_data_set(const struct dirent *entry)
{
    return strncmp(entry->d_name, "test_data_set", strlen("test_data_set")) == 0;
}

static weft_status count_files(const char *set, size_t *inputs, size_t *outputs)
{
    DIR *folder = opendir(set);
    if (folder == NULL) {
        return fail_errno(set, "open");
    }
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        *inputs += is_named(entry, "input_", ".pb");
        *outputs += is_named(entry, "output_", ".pb");
    }
    closedir(folder);
    return WEFT_OK;
}

static bool may_be_left_out(const weft_port *input)
{
    return input->has_default || input->is_optional;
}

/* The files go to the inputs in order. Those that need none get one only if there are enough. */
static weft_status read_inputs(const char *set, size_t files, job *work)
{
    const weft_signature *signature = work->signature;
    size_t required = 0;
    for (size_t i = 0; i < signature->input_count; i++) {
        required += !may_be_left_out(signature->inputs[i]);
    }
    if (files < required || files > signature->input_count) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it has %zu input files, and the model takes %zu",
                         files, required);
    }
    size_t spare = files - required;
    size_t number = 0;
    for (size_t i = 0; i < signature->input_count; i++) {
        bool optional = may_be_left_out(signature->inputs[i]);
        if (!optional || spare > 0) {
            spare -= optional;
            TRY(read_numbered(set, "input", number++, signature->inputs[i], &work->inputs[i]));
        }
    }
    return WEFT_OK;
}

static weft_status check_output(const verifier *checker, const char *set, size_t index,
                                const job *work)
{
    weft_value *expected = NULL;
    TRY(read_numbered(set, "output", index, work->signature->outputs[index], &expected));
    bool is_bfloat16 = expected != NULL && weft_value_type(expected) == WEFT_BFLOAT16;
    weft_status status = check_close(work->outputs[index], expected,
                                     is_bfloat16 ? checker->bfloat16 : checker->usual);
    weft_value_release(expected);
    if (status != WEFT_OK) {
        return weft_fail(status, "output \"%s\": %s", work->signature->outputs[index]->name,
                         weft_last_error());
    }
    return WEFT_OK;
}

static weft_status check_data_set(const verifier *checker, const char *folder, const char *name,
                                  job *work)
{
    char set[PATH_MAX];
    size_t inputs = 0;
    size_t outputs = 0;
    TRY(join(set, folder, name));
    TRY(count_files(set, &inputs, &outputs));
    if (outputs == 0 || outputs != work->signature->output_count) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it has %zu output files, and the model gives %zu",
                         outputs, work->signature->output_count);
    }
    job_clear(work);
    TRY(read_inputs(set, inputs, work));
    TRY(job_execute(work));
    for (size_t i = 0; i < outputs; i++) {
        TRY(check_output(checker, set, i, work));
    }
    return WEFT_OK;
}

static weft_status check_case(const verifier *checker, const char *folder)
{
    char model[PATH_MAX];
    TRY(join(model, folder, "model.onnx"));
    struct dirent **sets = NULL;
    int count = scandir(folder, &sets, is_data_set, versionsort);
    if (count < 0) {
        return fail_errno(folder, "open the folder");
    }
    job work = {0};
    weft_status status =
        count > 0
            ? job_open(model, checker->options, &work)
            : weft_fail(WEFT_ERROR_ARGUMENT, "there is no test_data_set_N folder to check against");
    for (int i = 0; i < count; i++) {
        if (status == WEFT_OK) {
            const char *name = sets[i]->d_name;
            status = with_context(check_data_set(checker, folder, name, &work), name);
        }
        free(sets[i]);
    }
    free((void *)sets);
    job_close(&work);
    return status;
}

static weft_status check_cases(const cli_arguments *arguments, const verifier *checker)
{
    size_t total = 0;
    size_t passed = 0;
    size_t unsupported = 0;
    for (const char *folder = NULL; (folder = cli_operand(arguments, total)) != NULL; total++) {
        weft_status status = check_case(checker, folder);
        passed += status == WEFT_OK;
        unsupported += status == WEFT_ERROR_UNSUPPORTED;
        const char *failure = status == WEFT_ERROR_UNSUPPORTED ? "unsupported" : "fail";
        printf("%s ", status == WEFT_OK ? "pass" : failure);
        print_text(stdout, folder);
        if (status != WEFT_OK) {
            printf(": ");
            print_lines(stdout, weft_last_error(), " ");
        }
        putchar('\n');
        TRY(cli_flush());
    }
    printf("%zu passed, %zu failed, %zu unsupported\n", passed, total - passed - unsupported,
           unsupported);
    if (passed < total) {
        return weft_fail(WEFT_ERROR_MODEL, "%zu of %zu cases did not pass", total - passed, total);
    }
    return WEFT_OK;
}

static weft_status verify(cli_arguments *arguments)
{
    if (cli_operand(arguments, 0) == NULL) {
        return cli_misuse(arguments, "give at least one CASE_DIR");
    }
    verifier checker = {.usual = {DEFAULT_RTOL, DEFAULT_ATOL}};
    TRY(cli_real(arguments, "rtol", &checker.usual.relative));
    TRY(cli_real(arguments, "atol", &checker.usual.absolute));
    checker.bfloat16 = (tolerance){DEFAULT_BFLOAT16_RTOL, checker.usual.absolute};
    TRY(cli_real(arguments, "rtol", &checker.bfloat16.relative));

    weft_options *options = NULL;
    TRY(cli_open_options(arguments, &options));
    checker.options = options;
    weft_status status = check_cases(arguments, &checker);
    weft_options_free(options);
    return status;
}

static const cli_flag flags[] = {
    {"rtol", "X", "relative tolerance (default: 1e-3; 2^-6 for bfloat16)", NULL},
    {"atol", "X", "absolute tolerance (default: 1e-7)", NULL},
    {0},
};

const cli_command cli_verify_command = {
    .name = "verify",
    .usage = "CASE_DIR... [OPTIONS]",
    .summary = "check models against stored inputs and outputs",
    .description = "Runs folders in ONNX's backend-test layout: model.onnx, and test_data_set_N\n"
                   "folders of input_N.pb and output_N.pb. Types, shapes, integers and strings\n"
                   "must be equal. A float may differ by atol + rtol * |expected|, and NaN equals\n"
                   "NaN. Sequences are compared item by item.\n"
                   "Prints pass, fail or unsupported for each case, and fails unless all pass.\n",
    .scope = CLI_MODELS,
    .takes_operands = true,
    .flags = flags,
    .run = verify,
};
