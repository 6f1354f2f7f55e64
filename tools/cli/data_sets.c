#include "tools/cli/data_sets.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/value_file.h"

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

static weft_status visit_data_set(const char *folder, const char *name, job *work,
                                  data_set_fn *visit, void *user)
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
    return visit(user, set, work);
}

weft_status each_data_set(const char *folder, const weft_options *options, data_set_fn *visit,
                          void *user)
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
            ? job_open(model, options, &work)
            : weft_fail(WEFT_ERROR_ARGUMENT, "there is no test_data_set_N folder to check against");
    for (int i = 0; i < count; i++) {
        if (status == WEFT_OK) {
            const char *name = sets[i]->d_name;
            status = with_context(visit_data_set(folder, name, &work, visit, user), name);
        }
        free(sets[i]);
    }
    free((void *)sets);
    job_close(&work);
    return status;
}

weft_status read_stored_output(const char *set, const job *work, size_t index, weft_value **value)
{
    return read_numbered(set, "output", index, work->signature->outputs[index], value);
}
