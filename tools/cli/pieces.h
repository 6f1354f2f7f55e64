/* Cutting a host tensor along an axis, and putting such pieces together. */
#ifndef TOOLS_CLI_PIECES_H
#define TOOLS_CLI_PIECES_H

#include "tools/cli/cli.h"

/* The axis of a whole along which its pieces lie. */
typedef struct seam {
    int axis;
    bool is_implied; /* the pieces lack it, and each is one position */
} seam;

/* A copy of `count` positions from `first` on, which the caller releases. */
weft_status cut_piece(const weft_value *whole, seam along, int64_t first, int64_t count,
                      weft_value **piece);

/* Fails unless all of the pieces, of which there is at least one, are tensors of one rank. */
weft_status check_pieces(weft_value *const *pieces, size_t count);

/* Joins pieces that pass that check. */
weft_status join_pieces(weft_value *const *pieces, size_t count, seam along, weft_value **whole);

#endif
