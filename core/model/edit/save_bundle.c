/* Writing a bundle. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include <weft/private.h>

#include "core/model/bundle.h"
#include "core/model/edit/bundle_plan.h"
#include "core/model/edit/editable.h"
#include "core/model/edit/staged_file.h"
#include "core/model/libarchive.h"

/* All members have this time, noon on 1 January 2000, so that equal input gives equal bytes. */
#define MEMBER_TIME 946728000

static bool write_member(struct archive *archive, const char *name, byte_span content,
                         bool is_mapped)
{
    struct archive_entry *entry = libarchive.archive_entry_new();
    if (entry == NULL) {
        return false;
    }
    libarchive.archive_entry_set_pathname(entry, name);
    libarchive.archive_entry_set_mode(entry, AE_IFREG | 0644);
    libarchive.archive_entry_set_size(entry, (la_int64_t)content.size);
    libarchive.archive_entry_set_mtime(entry, MEMBER_TIME, 0);
    bool written = libarchive.archive_write_header(archive, entry) == ARCHIVE_OK;
    libarchive.archive_entry_free(entry);
    for (size_t offset = 0; written && offset < content.size;) {
        byte_span piece = piece_at(content, offset);
        written = libarchive.archive_write_data(archive, piece.bytes, piece.size) ==
                  (la_ssize_t)piece.size;
        if (is_mapped) {
            mapping_drop_pages(piece.bytes, piece.size);
        }
        offset += piece.size;
    }
    return written;
}

static const char *make_manifest(bundle_plan *plan)
{
    size_t size = sizeof "1\n" BUNDLE_CONFIG "\n" + 8;
    for (const bundle_member *member = plan->first; member != NULL; member = member->next) {
        size += strlen(member->name) + 1;
    }
    char *text = region_new(&plan->memory, size, 1);
    if (text == NULL) {
        return NULL;
    }
    char *end = text + sprintf(text, "%d\n" BUNDLE_CONFIG "\n", BUNDLE_VERSION);
    for (const bundle_member *member = plan->first; member != NULL; member = member->next) {
        end += sprintf(end, "%s\n", member->name);
    }
    return text;
}

static bool write_archive(struct archive *archive, const bundle_plan *plan, const char *manifest,
                          int descriptor)
{
    byte_span list = {(const uint8_t *)manifest, strlen(manifest)};
    byte_span config = {(const uint8_t *)plan->config, plan->config_size};
    bool written = libarchive.archive_write_set_format_zip(archive) == ARCHIVE_OK &&
                   libarchive.archive_write_zip_set_compression_store(archive) == ARCHIVE_OK &&
                   libarchive.archive_write_set_bytes_per_block(archive, 0) == ARCHIVE_OK &&
                   libarchive.archive_write_open_fd(archive, descriptor) == ARCHIVE_OK &&
                   write_member(archive, BUNDLE_MANIFEST, list, false) &&
                   write_member(archive, BUNDLE_CONFIG, config, false);
    for (const bundle_member *member = plan->first; member != NULL; member = member->next) {
        written = written && write_member(archive, member->name, member->file->content, true);
    }
    return written && libarchive.archive_write_close(archive) == ARCHIVE_OK;
}

static weft_status check_is_no_source(const bundle_plan *plan, const char *path)
{
    struct stat old;
    if (stat(path, &old) != 0 || bundle_is_at(path)) {
        return WEFT_OK;
    }
    if (!S_ISREG(old.st_mode)) {
        return weft_fail(WEFT_ERROR_IO, "%s: a bundle is a regular file, and this is not", path);
    }
    for (const bundle_member *member = plan->first; member != NULL; member = member->next) {
        if (member->file->device == old.st_dev && member->file->inode == old.st_ino) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "%s: the bundle would replace one of its sources",
                             path);
        }
    }
    return WEFT_OK;
}

static weft_status write_file(bundle_plan *plan, const char *path, staged_file *file)
{
    TRY(check_is_no_source(plan, path));
    TRY(staged_create(file, path, &plan->memory));
    const char *manifest = make_manifest(plan);
    struct archive *archive = manifest != NULL ? libarchive.archive_write_new() : NULL;
    if (archive == NULL) {
        return weft_fail(WEFT_ERROR_MEMORY, "out of memory");
    }
    int error = 0;
    if (!write_archive(archive, plan, manifest, fileno(file->stream))) {
        error = libarchive.archive_errno(archive) > 0 ? libarchive.archive_errno(archive) : EIO;
    }
    libarchive.archive_write_free(archive);
    TRY(staged_close(file, error));
    return staged_commit(file);
}

weft_status weft_bundle_save(const weft_options *options, const char *const *companions,
                             const char *path)
{
    if (options == NULL || companions == NULL || path == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_bundle_save: an argument is NULL");
    }
    TRY(libarchive_load());
    bundle_plan plan = {0};
    staged_file file = {0};
    weft_status status = bundle_plan_make(options, companions, &plan);
    if (status == WEFT_OK) {
        status = write_file(&plan, path, &file);
    }
    staged_discard(&file);
    bundle_plan_clear(&plan);
    return status;
}
