/* `weft decode` on recordings, one after another. */
#include <stdlib.h>
#include <string.h>

#include "tools/cli/decode_job.h"
#include "tools/cli/value_file.h"

/* A file's name without its folder and its extension. */
static weft_string stem_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash != NULL ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return (weft_string){name, dot != NULL && dot != name ? (size_t)(dot - name) : strlen(name)};
}

static weft_status prepare_folder(const decode_job *job, const char *const *paths)
{
    for (size_t i = 0; i < job->total; i++) {
        weft_string stem = stem_of(paths[i]);
        for (size_t earlier = 0; earlier < i; earlier++) {
            weft_string other = stem_of(paths[earlier]);
            if (stem.length == other.length && memcmp(stem.bytes, other.bytes, stem.length) == 0) {
                return weft_fail(WEFT_ERROR_ARGUMENT, "%s and %s would both be written to %.*s.%s",
                                 paths[earlier], paths[i], (int)stem.length, stem.bytes,
                                 job->format->extension);
            }
        }
    }
    return make_folders(job->folder);
}

static weft_status decode_recording(decode_job *job, const char *path, size_t number,
                                    const char *file)
{
    weft_request request = job->common;
    weft_value *features = NULL;
    if (job->takes_features) {
        TRY(read_value_file(path, &(weft_port){.size = sizeof(weft_port)}, &features));
    }
    request.features = features;
    request.audio_path = job->takes_features ? NULL : path;
    status_line_show(&job->status, job->unit, number, job->total, 0);
    weft_status status = decode_alone(job, request, number, file);
    weft_value_release(features);
    bool is_named = status == WEFT_OK || strstr(weft_last_error(), path) != NULL;
    return is_named ? status : with_context(status, path);
}

weft_status decode_recordings(decode_job *job, const char *const *paths)
{
    job->unit = "recording";
    if (job->folder != NULL) {
        TRY(prepare_folder(job, paths));
    }
    for (size_t i = 0; i < job->total; i++) {
        weft_string stem = stem_of(paths[i]);
        char *file = NULL;
        if (job->folder != NULL && asprintf(&file, "%s/%.*s.%s", job->folder, (int)stem.length,
                                            stem.bytes, job->format->extension) < 0) {
            return out_of_memory();
        }
        weft_status status = decode_recording(job, paths[i], i + 1, file);
        free(file);
        TRY(status);
    }
    return WEFT_OK;
}
