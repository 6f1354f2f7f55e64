/*
 * How a run is divided among threads. Directions and shares of the rows are independent. Slices of
 * the units have to meet after each product, and read each other's results, but each keeps only its
 * own weights in its cache.
 */
#include "providers/common/shape.h"
#include "providers/cpu-blas/recurrent/workspace.h"

enum {
    CACHED_WEIGHTS = 96 * 1024, /* an R of up to this many stays in a core's own cache */
    WORTH_A_MEETING = 160000    /* multiplications for each slice between two meetings */
};

void divide_work(workspace *work)
{
    const recurrent_layer *layer = work->layer;
    const simd_table *simd = layer->multiplier.simd;
    const size_t sums = layer->form.cell->gates * work->units;
    const double cost = product_cost(work->batch, sums, work->hidden_size) * (double)work->frames +
                        product_cost(work->batch * work->frames, sums, work->features);
    const size_t directions = layer->form.directions;
    work->threads = threads_for_cost(work->call, cost * (double)directions);
    work->shares = 1;
    if (work->threads < 2 * directions) {
        work->threads = at_most(work->threads, directions);
        return;
    }

    /* Each share reads all the weights. If they come from far, that takes many rows to pay. */
    const size_t least_rows = sums * work->hidden_size <= CACHED_WEIGHTS ? 1 : 2 * simd->tile_rows;
    const size_t each = work->threads / directions;
    for (size_t shares = 2; shares <= at_most(each, work->batch / least_rows); shares++) {
        /* A few shares must not leave threads over that slices could have used. */
        work->shares = least_rows == 1 || each % shares == 0 ? shares : work->shares;
    }
    const double stages = (double)(work->frames * layer->form.cell->stage_count);
    const double worthy = cost / stages / (double)work->shares / WORTH_A_MEETING;
    size_t slices = at_most(each / work->shares, work->units / simd->panel_width);
    if (worthy < (double)slices) {
        slices = worthy < 1.0 ? 1 : (size_t)worthy;
    }
    work->threads = directions * work->shares * slices;
}
