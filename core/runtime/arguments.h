/* Checks what a caller passes against what the model declares. */
#ifndef CORE_RUNTIME_ARGUMENTS_H
#define CORE_RUNTIME_ARGUMENTS_H

#include <stdbool.h>

#include <weft/weft.h>

weft_status find_input(const weft_signature *signature, const char *name, size_t *index);

/* Dimensions that share a name are not compared: in merged decoders they differ. */
weft_status check_arguments(const weft_signature *signature, bool check_shapes,
                            weft_value *const *inputs, size_t input_count, size_t output_count);

#endif
