/*
 * Saving. All is written under hidden names before anything is renamed. A model and its data file
 * cannot be replaced in one step, so when both exist a stand-in bridges the gap: the new model, but
 * pointing at a hidden name of the new data.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/model/edit/data_file.h"
#include "core/model/edit/staged_file.h"

typedef struct saver {
    weft_model *model;
    region memory;
    const char *path;
    bool exists;
    struct stat old; /* of what is at `path`, if that exists */
    data_layout layout;
    staged_file tree;
    staged_file data;
    staged_file stand_in;
    staged_file stand_in_data;
} saver;

static bool is_file(const mapping *mapped, const struct stat *file)
{
    return mapped->device == file->st_dev && mapped->inode == file->st_ino;
}

/* Whether the file that a model came from is still there, and will be after this save. */
static bool stays_on_disk(const saver *job, const weft_model *model)
{
    struct stat now;
    return model->file != NULL && stat(model->label, &now) == 0 && is_file(model->file, &now) &&
           !(job->exists && is_file(model->file, &job->old));
}

/* The source of `model` that stays on the disk and needs `file`; or NULL. */
static const weft_model *reader_of(const saver *job, const weft_model *model,
                                   const struct stat *file)
{
    if (model == NULL) {
        return NULL;
    }
    for (const mapping *each = model->stored.mappings; each != NULL; each = each->next) {
        if (is_file(each, file) && stays_on_disk(job, model)) {
            return model;
        }
    }
    const weft_model *first = reader_of(job, model->halves[0], file);
    return first != NULL ? first : reader_of(job, model->halves[1], file);
}

static weft_status check_replaceable(const saver *job, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0) {
        return errno == ENOENT ? WEFT_OK : fail_on_file(path, "create");
    }
    if (!S_ISREG(file.st_mode)) {
        return weft_fail(WEFT_ERROR_IO, "%s: this is %s, but a regular file is to be written", path,
                         S_ISDIR(file.st_mode) ? "a directory" : "a pipe or a device");
    }
    const weft_model *reader = reader_of(job, job->model, &file);
    if (reader != NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "%s: replacing this file would destroy %s, which needs it; choose another "
                         "name",
                         path, reader->label);
    }
    return WEFT_OK;
}

static weft_status write_tree(saver *job, staged_file *file)
{
    const ProtobufCMessage *tree = &job->model->stored.tree->base;
    size_t size = 0;
    TRY(error_context(encode_check_size(tree, false, &size), "%s", job->path));
    if (file->stream == NULL) {
        TRY(staged_create(file, job->path, &job->memory));
    }
    byte_sink sink = {.model = job->model, .stream = file->stream};
    encode_message(&sink, tree);
    return staged_close(file, sink.error);
}

static weft_status write_data(saver *job, staged_file *file, const char *path)
{
    TRY(staged_create(file, path, &job->memory));
    byte_sink sink = {.model = job->model, .stream = file->stream};
    data_layout_write(&job->layout, &sink);
    return staged_close(file, sink.error);
}

/* A pipe or a device has nothing to lose, and cannot be renamed over. */
static weft_status save_to_stream(saver *job)
{
    job->tree = (staged_file){.path = job->path, .stream = fopen(job->path, "wbe")};
    if (job->tree.stream == NULL) {
        return fail_on_file(job->path, "open");
    }
    return write_tree(job, &job->tree);
}

/*
 * With no data file to stay beside, this writes through a link. A link to the model's own source is
 * replaced instead: in a cache of shared files, others lead there too.
 */
static weft_status save_alone(saver *job)
{
    if (job->exists && !S_ISREG(job->old.st_mode) && !S_ISDIR(job->old.st_mode)) {
        return save_to_stream(job);
    }
    TRY(check_replaceable(job, job->path));
    struct stat link;
    const mapping *source = job->model->file;
    bool in_place = job->exists && source != NULL && is_file(source, &job->old);
    if (job->exists && !in_place && lstat(job->path, &link) == 0 && S_ISLNK(link.st_mode)) {
        char *target = realpath(job->path, NULL);
        if (target == NULL) {
            return fail_on_file(job->path, "follow the link");
        }
        job->path = region_text(&job->memory, target);
        free(target);
    }
    TRY(job->path != NULL ? write_tree(job, &job->tree) : OUT_OF_MEMORY);
    return staged_commit(&job->tree);
}

static weft_status replace_both(saver *job)
{
    if (!staged_link(&job->stand_in_data, &job->data, &job->memory)) {
        TRY(write_data(job, &job->stand_in_data, job->data.path));
    }
    TRY(data_layout_locate(&job->layout, base_name(job->stand_in_data.hidden)));
    TRY(write_tree(job, &job->stand_in));

    TRY(staged_commit(&job->stand_in));
    weft_status status = staged_commit(&job->data);
    if (status == WEFT_OK) {
        status = staged_commit(&job->tree);
    }
    if (status != WEFT_OK) {
        const char *needed = job->stand_in_data.hidden;
        job->stand_in_data.hidden = NULL;
        return weft_fail(status, "%s; the new model is whole, but has its data in %s",
                         weft_last_error(), needed);
    }
    return WEFT_OK;
}

static const char *data_path_of(saver *job)
{
    const char *name = job->model->data_name;
    if (name == NULL) {
        return region_format(&job->memory, "%s.data", job->path);
    }
    int folder = (int)(base_name(job->path) - job->path);
    return region_format(&job->memory, "%.*s%s", folder, job->path, name);
}

static weft_status save_with_data(saver *job)
{
    const char *data_path = data_path_of(job);
    if (data_path == NULL) {
        return OUT_OF_MEMORY;
    }
    if (strcmp(data_path, job->path) == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "%s: the model and its data file cannot have the same name", job->path);
    }
    TRY(check_replaceable(job, job->path));
    TRY(check_replaceable(job, data_path));
    TRY(data_layout_locate(&job->layout, base_name(data_path)));
    TRY(write_tree(job, &job->tree));
    TRY(write_data(job, &job->data, data_path));

    bool had_data = access(data_path, F_OK) == 0;
    if (job->exists && had_data) {
        return replace_both(job);
    }
    TRY(staged_commit(&job->data));
    weft_status status = staged_commit(&job->tree);
    if (status != WEFT_OK && !had_data) {
        (void)unlink(data_path);
    }
    return status;
}

weft_status weft_model_save(weft_model *model, const char *path)
{
    if (path == NULL || path[0] == '\0') {
        return weft_fail(WEFT_ERROR_ARGUMENT, "no path was given to save the model to");
    }
    saver job = {.model = model, .path = path};
    job.exists = stat(path, &job.old) == 0;
    weft_status status = data_layout_plan(&job.layout, model);
    if (status == WEFT_OK) {
        status = job.layout.count > 0 ? save_with_data(&job) : save_alone(&job);
    }
    staged_discard(&job.tree);
    staged_discard(&job.data);
    staged_discard(&job.stand_in);
    staged_discard(&job.stand_in_data);
    data_layout_free(&job.layout);
    region_free(&job.memory);
    return status;
}

weft_status weft_model_save_bytes(weft_model *model, void **bytes, size_t *size)
{
    *bytes = NULL;
    *size = 0;
    return encode_to_memory(model, &model->stored.tree->base, bytes, size);
}
