/*
 * An inference request's JSON without its bulk. jansson would spend 40 bytes on each element of a
 * tensor, and refuses NaN and the integers from 2^63, all of which clients send.
 */
#ifndef TOOLS_DAEMON_PROTOCOL_OUTLINE_H
#define TOOLS_DAEMON_PROTOCOL_OUTLINE_H

#include "tools/daemon/http/exchange.h"

/*
 * Parses the first `size` bytes of the body. Each tensor's "data" becomes the offset of its text in
 * the body, and a numeric "sequence_id" an array that holds its digits as a string.
 */
weft_status parse_outline(exchange *request, size_t size, json_t **outline);

/* Just past the string that opens at `quote`, or `end` if it is not closed before that. */
const char *skip_string(const char *quote, const char *end);

#endif
