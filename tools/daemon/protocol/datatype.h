/* The protocol's names for element types. */
#ifndef TOOLS_DAEMON_PROTOCOL_DATATYPE_H
#define TOOLS_DAEMON_PROTOCOL_DATATYPE_H

#include <weft/weft.h>

/* Such as "FP32", or NULL if the protocol lacks the type. */
const char *datatype_name(weft_type type);

weft_status datatype_from(const char *name, weft_type *type);

#endif
