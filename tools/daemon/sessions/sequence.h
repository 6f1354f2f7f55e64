/* The parameters by which a request names its stream. */
#ifndef TOOLS_DAEMON_SESSIONS_SEQUENCE_H
#define TOOLS_DAEMON_SESSIONS_SEQUENCE_H

#include "tools/daemon/protocol/inference.h"

#define MOST_ID_BYTES 256

typedef struct sequence {
    char id[MOST_ID_BYTES + 3]; /* digits, or text within quotes. Empty if there is no stream */
    bool is_start;
    bool is_end;
} sequence;

weft_status sequence_read(const inference *call, sequence *self);

#endif
