/* Cutting a host tensor along an axis, and putting such pieces together. */
#ifndef TOOLS_CLI_PIECES_H
#define TOOLS_CLI_PIECES_H

#include "tools/cli/cli.h"

/* In place of an axis. */
enum {
    NO_AXIS = -1
};

/* A copy of `count` positions from `first` on, which the caller releases. */
weft_status cut_piece(const weft_value *whole, int axis, int64_t first, int64_t count,
                      weft_value **piece);

/* Fails unless all of the pieces, of which there is at least one, are tensors of one rank. */
weft_status check_pieces(weft_value *const *pieces, size_t count);

/* Joins pieces that pass that check. With NO_AXIS they are stacked along a new first axis. */
weft_status join_pieces(weft_value *const *pieces, size_t count, int axis, weft_value **whole);

#endif
