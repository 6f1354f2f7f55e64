#include "providers/cuda/recurrent/any_float.cuh"

extern "C" {
#include "providers/cuda/recurrent/move_kernels.h"
}

namespace
{

__host__ __device__ size_t count_of(const tensor_move &move)
{
    return move.sizes[0] * move.sizes[1] * move.sizes[2];
}

/* The grid has a row for each move. */
template <typename Real> __global__ void move_elements(const __grid_constant__ move_list list)
{
    const tensor_move &move = list.moves[blockIdx.y];
    for (size_t i = first_item(); i < count_of(move); i += item_step()) {
        int64_t to = 0;
        int64_t from = 0;
        size_t rest = i;
        for (int axis = MOVE_AXES - 1; axis >= 0; axis--) {
            const int64_t index = (int64_t)(rest % move.sizes[axis]);
            rest /= move.sizes[axis];
            to += index * move.to.strides[axis];
            from += index * move.from.strides[axis];
        }
        const Real value =
            move.from.data != nullptr ? load_float<Real>(move.from.data, move.from.type, from) : 0;
        store_float(move.to.data, move.to.type, to, value);
    }
}

} // namespace

weft_status make_moves(cuda_stream *stream, weft_type arithmetic, const move_list *list)
{
    size_t most = 0;
    for (size_t i = 0; i < list->count; i++) {
        most = count_of(list->moves[i]) > most ? count_of(list->moves[i]) : most;
    }
    if (most == 0) {
        return WEFT_OK;
    }
    const dim3 blocks(blocks_for(stream, (most + BLOCK_SIZE - 1) / BLOCK_SIZE),
                      (unsigned int)list->count);
    return launch(stream, arithmetic == WEFT_FLOAT64 ? move_elements<double> : move_elements<float>,
                  {blocks, BLOCK_SIZE}, *list);
}
