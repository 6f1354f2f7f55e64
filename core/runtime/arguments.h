/* Checks what a caller passes against what the model declares. */
#ifndef CORE_RUNTIME_ARGUMENTS_H
#define CORE_RUNTIME_ARGUMENTS_H

#include <stdbool.h>

#include <weft/provider.h>
#include <weft/weft.h>

/* `kind` is "input" or "output". */
weft_status find_port(const weft_port *const *ports, size_t count, const char *kind,
                      const char *name, size_t *index);

weft_status check_input(const weft_port *port, bool check_shapes, const weft_tensor *given);

/* Dimensions that share a name are not compared: in merged decoders they differ. */
weft_status check_inputs(const weft_signature *signature, bool check_shapes,
                         weft_value *const *inputs);

/* Callers go by the port to tell whether a result may be a sequence or NULL. */
weft_status check_output(const weft_port *port, const weft_value *result);

#endif
