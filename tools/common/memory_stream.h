/* A stream that writes to memory, and that tells when there was too little. */
#ifndef TOOLS_COMMON_MEMORY_STREAM_H
#define TOOLS_COMMON_MEMORY_STREAM_H

#include <stdio.h>

/*
 * As open_memstream(), whose streams drop what they cannot hold and report no error. After
 * fclose(), `*bytes` is all that was written and a NUL, or else NULL. The caller frees it.
 * ftell() works, and fseek() does not.
 */
FILE *memory_stream_open(char **bytes, size_t *size);

#endif
