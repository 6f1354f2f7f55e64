#include "core/model/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/table.h"
#include "core/model/identify.h"
#include "core/model/libarchive.h"

#define SUFFIX ".weft"
#define ZIP_MAGIC "PK\x03\x04"
#define FIRST_NAME_OFFSET 30
#define BLOCK_BYTES ((size_t)1 << 20)

/* Checking this much outlasts a tick of the clock, so a later change shows in the file's time. */
#define LEAST_BYTES_REMEMBERED ((size_t)32 << 20)
#define REMEMBERED_MEMBERS 8

/* ---- Paths ---- */

bool bundle_is_at(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        return false;
    }
    const char *suffix = strrchr(path, '.');
    if (suffix != NULL && strcmp(suffix, SUFFIX) == 0) {
        return true;
    }
    char start[FIRST_NAME_OFFSET + sizeof BUNDLE_MANIFEST - 1];
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    ssize_t size = read(file, start, sizeof start);
    close(file);
    return size == sizeof start && memcmp(start, ZIP_MAGIC, strlen(ZIP_MAGIC)) == 0 &&
           memcmp(start + FIRST_NAME_OFFSET, BUNDLE_MANIFEST, strlen(BUNDLE_MANIFEST)) == 0;
}

size_t bundle_in_path(const char *path)
{
    char part[PATH_MAX];
    if ((size_t)snprintf(part, sizeof part, "%s", path) >= sizeof part) {
        return 0;
    }
    for (char *slash = strrchr(part, '/'); slash != NULL; slash = strrchr(part, '/')) {
        *slash = '\0';
        if (access(part, F_OK) == 0) {
            return bundle_is_at(part) ? strlen(part) : 0;
        }
    }
    return 0;
}

bool path_stays_within(const char *path)
{
    for (const char *step = path; *step != '\0'; step += *step == '/') {
        size_t length = strcspn(step, "/");
        if (length == 2 && memcmp(step, "..", 2) == 0) {
            return false;
        }
        step += length;
    }
    return path[0] != '/';
}

/* libarchive would convert other characters by the locale, and take a backslash for a slash. */
static bool is_plain(char character)
{
    return character >= ' ' && character <= '~' && character != '%' && character != '\\';
}

char *bundle_member_name(const char *path, region *memory)
{
    char *name = region_new(memory, strlen(path) + 1, strlen("%00"));
    for (char *end = name; name != NULL && *path != '\0'; path += *path == '/') {
        const char *next = path + strcspn(path, "/");
        if (next == path + 1 && *path == '.') {
            path = next;
        }
        if (path < next && end > name) {
            *end++ = '/';
        }
        for (; path < next; path++) {
            end += sprintf(end, is_plain(*path) ? "%c" : "%%%02X", (unsigned char)*path);
        }
    }
    return name;
}

/* ---- Members ---- */

typedef struct bundle_reader {
    const mapping *file;
    struct archive *archive;
    region memory;
    table names;
    char *manifest; /* what follows its version */
} bundle_reader;

static weft_status fail_in_archive(const bundle_reader *reader, const char *what)
{
    if (libarchive.archive_errno(reader->archive) == ENOMEM) {
        return weft_fail(WEFT_ERROR_MEMORY, "out of memory");
    }
    const char *reason = libarchive.archive_error_string(reader->archive);
    int length = reason != NULL ? (int)strcspn(reason, "\n") : 0;
    return weft_fail(WEFT_ERROR_MODEL, "%s: %.*s", what, length, reason != NULL ? reason : "");
}

/* Where the member whose header was just read lies. */
static weft_status locate(const bundle_reader *reader, struct archive_entry *entry,
                          byte_span *content)
{
    uint64_t start = (uint64_t)libarchive.archive_filter_bytes(reader->archive, 0);
    uint64_t size = (uint64_t)libarchive.archive_entry_size(entry);
    if (libarchive.archive_entry_filetype(entry) != AE_IFREG ||
        libarchive.archive_entry_is_encrypted(entry) ||
        strstr(libarchive.archive_format_name(reader->archive), "uncompressed") == NULL) {
        return weft_fail(WEFT_ERROR_MODEL, "it is not a plain file, stored as `zip -0` does it");
    }
    if (start > reader->file->whole.size || size > reader->file->whole.size - start) {
        return weft_fail(WEFT_ERROR_MODEL, "it is damaged: it would end after the bundle");
    }
    *content = (byte_span){reader->file->whole.bytes + start, (size_t)size};
    return WEFT_OK;
}

/* libarchive sums what it is asked for. It copies nothing, since the archive is in memory. */
static weft_status verify(const bundle_reader *reader, byte_span content)
{
    size_t total = 0;
    for (;;) {
        const void *block = NULL;
        size_t size = 0;
        la_int64_t offset = 0;
        int result = libarchive.archive_read_data_block(reader->archive, &block, &size, &offset);
        if (result == ARCHIVE_EOF && total == content.size) {
            return WEFT_OK;
        }
        if (result != ARCHIVE_OK || size > content.size - total) {
            return fail_in_archive(reader, "it is damaged");
        }
        mapping_drop_pages(content.bytes + total, size);
        total += size;
    }
}

/* A decoder looks at a model before it opens it. One pass over a large one serves both. */
static weft_status verify_once(const bundle_reader *reader, byte_span content)
{
    static _Thread_local digest passed[REMEMBERED_MEMBERS];
    static _Thread_local size_t passed_count;
    if (content.size < LEAST_BYTES_REMEMBERED) {
        return verify(reader, content);
    }
    const mapping *file = reader->file;
    const uint64_t facts[] = {file->device, file->inode, (uint64_t)file->changed.tv_sec,
                              (uint64_t)file->changed.tv_nsec,
                              (uint64_t)(content.bytes - file->whole.bytes)};
    digest member = {0};
    digest_add(&member, facts, sizeof facts);
    for (size_t i = 0; i < REMEMBERED_MEMBERS; i++) {
        if (passed[i].low == member.low && passed[i].high == member.high) {
            return WEFT_OK;
        }
    }
    TRY(verify(reader, content));
    passed[passed_count++ % REMEMBERED_MEMBERS] = member;
    return WEFT_OK;
}

static weft_status read_manifest(bundle_reader *reader, byte_span content)
{
    TRY(verify(reader, content));
    char *text = region_new(&reader->memory, content.size + 1, 1);
    if (text == NULL) {
        return OUT_OF_MEMORY;
    }
    memcpy(text, content.bytes, content.size);
    long version = strtol(text, &reader->manifest, 10);
    if (version > BUNDLE_VERSION) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "the bundle has version %ld, but Weft %s reads none after %d; use a newer "
                         "Weft",
                         version, weft_version(), BUNDLE_VERSION);
    }
    return version >= 1 ? WEFT_OK : weft_fail(WEFT_ERROR_MODEL, "it begins with no version");
}

static weft_status read_member(bundle_reader *reader, struct archive_entry *entry, char *name,
                               byte_span *wanted)
{
    if (!path_stays_within(name)) {
        return weft_fail(WEFT_ERROR_MODEL, "its name leads out of the bundle");
    }
    if (libarchive.archive_entry_filetype(entry) == AE_IFDIR) {
        return WEFT_OK;
    }
    if (table_get(&reader->names, name, strlen(name)) != NULL) {
        return weft_fail(WEFT_ERROR_MODEL, "there are two of this name");
    }
    TRY(table_put(&reader->names, name, strlen(name), name));
    byte_span content = {0};
    TRY(locate(reader, entry, &content));
    if (wanted != NULL) {
        *wanted = content;
    }
    if (strcmp(name, BUNDLE_MANIFEST) == 0) {
        return read_manifest(reader, content);
    }
    return wanted != NULL ? verify_once(reader, content) : WEFT_OK;
}

static weft_status read_members(bundle_reader *reader, const char *wanted, byte_span *content)
{
    struct archive_entry *entry = NULL;
    int result = ARCHIVE_OK;
    while ((result = libarchive.archive_read_next_header(reader->archive, &entry)) == ARCHIVE_OK) {
        const char *stored = libarchive.archive_entry_pathname(entry);
        char *name = region_text(&reader->memory, stored != NULL ? stored : "");
        if (name == NULL) {
            return OUT_OF_MEMORY;
        }
        TRY(error_context(
            read_member(reader, entry, name, strcmp(name, wanted) == 0 ? content : NULL),
            "member \"%s\"", name));
    }
    return result == ARCHIVE_EOF ? WEFT_OK : fail_in_archive(reader, "the bundle is damaged");
}

/* No checksum covers the names, and a decoder would quietly do without some of its files. */
static weft_status check_complete(bundle_reader *reader)
{
    if (reader->manifest == NULL) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "this zip archive is not a bundle, or is damaged: it has "
                         "no member \"" BUNDLE_MANIFEST "\"");
    }
    char *state = NULL;
    for (const char *name = strtok_r(reader->manifest, "\r\n", &state); name != NULL;
         name = strtok_r(NULL, "\r\n", &state)) {
        if (table_get(&reader->names, name, strlen(name)) == NULL) {
            return weft_fail(WEFT_ERROR_MODEL, "the bundle is damaged: \"%s\" is missing", name);
        }
    }
    return WEFT_OK;
}

static weft_status open_archive(bundle_reader *reader)
{
    byte_span whole = reader->file->whole;
    if (whole.size < strlen(ZIP_MAGIC) || memcmp(whole.bytes, ZIP_MAGIC, strlen(ZIP_MAGIC)) != 0) {
        const char *kind = identify_content(whole);
        return weft_fail(WEFT_ERROR_MODEL, "not a bundle: this is %s",
                         kind != NULL ? kind : "no zip archive");
    }
    reader->archive = libarchive.archive_read_new();
    if (reader->archive == NULL ||
        libarchive.archive_read_support_format_zip_seekable(reader->archive) != ARCHIVE_OK) {
        return weft_fail(WEFT_ERROR_MEMORY, "out of memory");
    }
    if (libarchive.archive_read_open_memory2(reader->archive, whole.bytes, whole.size,
                                             BLOCK_BYTES) != ARCHIVE_OK) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "the bundle is cut short or damaged: its %zu bytes do not end with a zip "
                         "archive's directory",
                         whole.size);
    }
    return WEFT_OK;
}

static weft_status find(bundle_reader *reader, const char *path, byte_span *content)
{
    const char *name = bundle_member_name(path, &reader->memory);
    if (name == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(open_archive(reader));
    TRY(read_members(reader, name, content));
    TRY(check_complete(reader));
    if (table_get(&reader->names, name, strlen(name)) == NULL) {
        return weft_fail(WEFT_ERROR_IO, "the bundle has no member \"%s\"", name);
    }
    return WEFT_OK;
}

weft_status bundle_find(const mapping *bundle, const char *path, byte_span *content)
{
    TRY(libarchive_load());
    bundle_reader reader = {.file = bundle};
    weft_status status = find(&reader, path, content);
    libarchive.archive_read_free(reader.archive);
    table_free(&reader.names);
    region_free(&reader.memory);
    return status;
}
