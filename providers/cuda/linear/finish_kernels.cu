#include "providers/cuda/linear/activation.cuh"

extern "C" {
#include "providers/cuda/linear/finish_kernels.h"
}

namespace
{

template <typename T>
__global__ void finish_sums(size_t count, product_finish finish, T *out, const wide<T> *sums)
{
    const T *addend = static_cast<const T *>(finish.addend);
    for (size_t i = first_item(); i < count; i += item_step()) {
        wide<T> value = finish.alpha * sums[i];
        if (finish.beta != 0) {
            const size_t line = i / finish.columns;
            const size_t column = i - line * finish.columns;
            const size_t row = finish.row_step == 0 ? 0 : line % finish.rows;
            value +=
                finish.beta * widen(addend[row * finish.row_step + column * finish.column_step]);
        }
        out[i] = narrow<T>(activate(finish.activation, value));
    }
}

} // namespace

weft_status finish_product(cuda_stream *stream, const product_finish *finish,
                           const weft_tensor *out, const void *sums)
{
    if (!changes_sums(finish)) {
        return WEFT_OK;
    }
    return with_floating_type(finish->type, [&](auto zero) {
        using T = decltype(zero);
        return launch_items(stream, finish_sums<T>, out->count, *finish,
                            static_cast<T *>(out->data), static_cast<const wide<T> *>(sums));
    });
}
