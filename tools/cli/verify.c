/* weft verify */
#include "tools/cli/closeness.h"
#include "tools/cli/data_sets.h"

/* The tolerances of ONNX's own test runner. */
#define DEFAULT_RTOL 1e-3
#define DEFAULT_ATOL 1e-7
#define DEFAULT_BFLOAT16_RTOL 0x1p-6

typedef struct verifier {
    const weft_options *options;
    tolerance usual;
    tolerance bfloat16;
} verifier;

static weft_status check_output(const verifier *checker, const char *set, size_t index,
                                const job *work)
{
    weft_value *expected = NULL;
    TRY(read_stored_output(set, work, index, &expected));
    bool is_bfloat16 = expected != NULL && weft_value_type(expected) == WEFT_BFLOAT16;
    weft_status status =
        check_output_close(work->signature->outputs[index], work->outputs[index], expected,
                           is_bfloat16 ? checker->bfloat16 : checker->usual);
    weft_value_release(expected);
    return status;
}

static weft_status check_data_set(void *checker, const char *set, job *work)
{
    TRY(job_execute(work));
    for (size_t i = 0; i < work->signature->output_count; i++) {
        TRY(check_output(checker, set, i, work));
    }
    return WEFT_OK;
}

static weft_status check_cases(const cli_arguments *arguments, verifier *checker)
{
    size_t total = 0;
    size_t passed = 0;
    size_t unsupported = 0;
    for (const char *folder = NULL; (folder = cli_operand(arguments, total)) != NULL; total++) {
        weft_status status = each_data_set(folder, checker->options, check_data_set, checker);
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
