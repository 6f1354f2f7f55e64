/* Reading a value from a file of either format. */
#ifndef TOOLS_CLI_VALUE_FILE_H
#define TOOLS_CLI_VALUE_FILE_H

#include "tools/cli/cli.h"

/* It may be a pipe. Start with NULL and 0, and free `*bytes`, also on failure. */
weft_status read_whole_file(const char *path, char **bytes, size_t *size);

/* Reads a .npy file, or the ONNX message that `port` calls for. An absent value is NULL. */
weft_status read_value_file(const char *path, const weft_port *port, weft_value **value);

#endif
