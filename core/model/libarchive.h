/*
 * libarchive, opened when a bundle first needs it. It brings libxml2, ICU and libstdc++ along.
 * Linked, those would add about 4 ms and 3.6 MB to every process.
 */
#ifndef CORE_MODEL_LIBARCHIVE_H
#define CORE_MODEL_LIBARCHIVE_H

#include <archive.h>
#include <archive_entry.h>

#include <weft/weft.h>

#define LIBARCHIVE_CALLS(CALL)                                                                     \
    CALL(archive_entry_filetype)                                                                   \
    CALL(archive_entry_free)                                                                       \
    CALL(archive_entry_is_encrypted)                                                               \
    CALL(archive_entry_new)                                                                        \
    CALL(archive_entry_pathname)                                                                   \
    CALL(archive_entry_set_mode)                                                                   \
    CALL(archive_entry_set_mtime)                                                                  \
    CALL(archive_entry_set_pathname)                                                               \
    CALL(archive_entry_set_size)                                                                   \
    CALL(archive_entry_size)                                                                       \
    CALL(archive_errno)                                                                            \
    CALL(archive_error_string)                                                                     \
    CALL(archive_filter_bytes)                                                                     \
    CALL(archive_format_name)                                                                      \
    CALL(archive_read_data_block)                                                                  \
    CALL(archive_read_free)                                                                        \
    CALL(archive_read_new)                                                                         \
    CALL(archive_read_next_header)                                                                 \
    CALL(archive_read_open_memory2)                                                                \
    CALL(archive_read_support_format_zip_seekable)                                                 \
    CALL(archive_write_close)                                                                      \
    CALL(archive_write_data)                                                                       \
    CALL(archive_write_free)                                                                       \
    CALL(archive_write_header)                                                                     \
    CALL(archive_write_new)                                                                        \
    CALL(archive_write_open_fd)                                                                    \
    CALL(archive_write_set_bytes_per_block)                                                        \
    CALL(archive_write_set_format_zip)                                                             \
    CALL(archive_write_zip_set_compression_store)

#define LIBARCHIVE_POINTER(name) __typeof__(name) *(name);

/* Filled once libarchive_load() has succeeded. */
extern struct libarchive_calls {
    LIBARCHIVE_CALLS(LIBARCHIVE_POINTER)
} libarchive;

weft_status libarchive_load(void);

#endif
