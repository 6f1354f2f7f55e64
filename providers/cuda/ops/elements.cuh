/*
 * Finds, reads and writes elements. Types are chosen while a kernel runs: all its threads take the
 * same branch, which costs little beside the memory access, and one kernel serves every type.
 */
#ifndef CUDA_OPS_ELEMENTS_CUH
#define CUDA_OPS_ELEMENTS_CUH

#include <cstring>
#include <limits>
#include <type_traits>

#include "providers/cuda/floats.cuh"

extern "C" {
#include "providers/cuda/ops/layout.h"
}

/* A kernel's large argument, which stays in constant memory however it is indexed. */
#define IN_PLACE const __grid_constant__

/* ---- Positions ---- */

/* Makes `number` the quotient, and returns the remainder. */
__device__ inline size_t divide(size_t &number, const divisor &by)
{
    const size_t whole = number;
    number = (whole | by.size) >> 32 == 0 ? __umul64hi(by.inverse, whole + 1) : whole / by.size;
    return whole - number * by.size;
}

__device__ inline int64_t offset_of(const layout &at, size_t position)
{
    int64_t offset = 0;
#pragma unroll 1
    for (int32_t axis = 0; axis < at.rank; axis++) {
        const size_t own = axis + 1 < at.rank ? divide(position, at.axes[axis].by) : position;
        offset += (int64_t)own * at.axes[axis].stride;
    }
    return offset;
}

template <typename T> __host__ __device__ T lesser(T a, T b)
{
    return a < b ? a : b;
}

/* ---- Elements as bits ---- */

struct alignas(16) element_bits {
    uint64_t low;
    uint64_t high;
};

/* `size` is a power of two up to 16, to which `data` is aligned. */
__device__ inline element_bits load_bits(const void *data, int64_t offset, size_t size)
{
    switch (size) {
    case 1:
        return {static_cast<const uint8_t *>(data)[offset], 0};
    case 2:
        return {static_cast<const uint16_t *>(data)[offset], 0};
    case 4:
        return {static_cast<const uint32_t *>(data)[offset], 0};
    case 8:
        return {static_cast<const uint64_t *>(data)[offset], 0};
    default:
        return static_cast<const element_bits *>(data)[offset];
    }
}

__device__ inline void store_bits(void *data, int64_t offset, size_t size, element_bits bits)
{
    switch (size) {
    case 1:
        static_cast<uint8_t *>(data)[offset] = (uint8_t)bits.low;
        break;
    case 2:
        static_cast<uint16_t *>(data)[offset] = (uint16_t)bits.low;
        break;
    case 4:
        static_cast<uint32_t *>(data)[offset] = (uint32_t)bits.low;
        break;
    case 8:
        static_cast<uint64_t *>(data)[offset] = bits.low;
        break;
    default:
        static_cast<element_bits *>(data)[offset] = bits;
        break;
    }
}

template <typename To, typename From> __device__ To bits_as(From value)
{
    static_assert(sizeof(To) == sizeof(From));
    To result;
    memcpy(&result, &value, sizeof result);
    return result;
}

/* ---- Elements as numbers ---- */

template <typename T> constexpr T LOWEST = std::numeric_limits<T>::lowest();
template <typename T> constexpr T HIGHEST = std::numeric_limits<T>::max();

/* How a bool is stored. */
enum class truth : uint8_t {
};

/* Rounds to the odd neighbour, so that rounding further gives what one direct rounding would. */
__device__ inline float to_odd_float(double value)
{
    const float nearest = (float)value;
    if (nearest == value || isnan(value)) {
        return nearest;
    }
    const uint32_t toward_zero =
        bits_as<uint32_t>(nearest) - (uint32_t)(fabsf(nearest) > fabs(value));
    return bits_as<float>(toward_zero | 1);
}

/* As Cast: floats round to nearest even, integers wrap, and a float stops at an integer's limits.
 */
template <typename To, typename From> __device__ To convert(From value)
{
    if constexpr (std::is_same_v<From, truth>) {
        return (To)(value != truth{});
    } else if constexpr (std::is_same_v<To, truth>) {
        return (truth)(value != 0);
    } else if constexpr (!std::is_same_v<To, wide<To>>) {
        return narrow<To>(std::is_same_v<From, float> ? (float)value : to_odd_float((double)value));
    } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
        if (value >= (From)HIGHEST<To>) {
            return HIGHEST<To>;
        }
        if (value <= (From)LOWEST<To>) {
            return LOWEST<To>;
        }
        return isnan(value) ? 0 : (To)value;
    } else {
        return (To)value;
    }
}

/* Calls `body` with `data` as a pointer to elements of a number type or bool. */
template <typename Body> __device__ void with_elements(void *data, weft_type type, Body body)
{
    if (type == WEFT_FLOAT32) {
        return body(static_cast<float *>(data));
    }
    switch (type) {
    case WEFT_FLOAT16:
        return body(static_cast<float16 *>(data));
    case WEFT_BFLOAT16:
        return body(static_cast<bfloat16 *>(data));
    case WEFT_FLOAT64:
        return body(static_cast<double *>(data));
    case WEFT_INT8:
        return body(static_cast<int8_t *>(data));
    case WEFT_INT16:
        return body(static_cast<int16_t *>(data));
    case WEFT_INT32:
        return body(static_cast<int32_t *>(data));
    case WEFT_INT64:
        return body(static_cast<int64_t *>(data));
    case WEFT_UINT8:
        return body(static_cast<uint8_t *>(data));
    case WEFT_UINT16:
        return body(static_cast<uint16_t *>(data));
    case WEFT_UINT32:
        return body(static_cast<uint32_t *>(data));
    case WEFT_UINT64:
        return body(static_cast<uint64_t *>(data));
    default:
        return body(static_cast<truth *>(data));
    }
}

template <typename W> __device__ W load(void *data, weft_type type, int64_t offset)
{
    W value = 0;
    with_elements(data, type, [&](auto *elements) { value = convert<W>(widen(elements[offset])); });
    return value;
}

template <typename T, typename W> __device__ void assign(T &element, W value)
{
    element = convert<T>(value);
}

template <typename W> __device__ void store(void *data, weft_type type, int64_t offset, W value)
{
    with_elements(data, type, [&](auto *elements) { assign(elements[offset], value); });
}

/* An element of an int32 or int64 tensor. */
__device__ inline int64_t load_index(const void *data, weft_type type, int64_t offset)
{
    return type == WEFT_INT32 ? static_cast<const int32_t *>(data)[offset]
                              : static_cast<const int64_t *>(data)[offset];
}

/* What a float would be after a stay in a tensor of `type`. Other numbers are left alone. */
template <typename W> __device__ W as_stored(weft_type type, W value)
{
    if constexpr (std::is_same_v<W, float>) {
        if (type == WEFT_FLOAT16) {
            return widen(narrow<float16>(value));
        }
        if (type == WEFT_BFLOAT16) {
            return widen(narrow<bfloat16>(value));
        }
    }
    return value;
}

/* Calls `body` with a number of a wide type. int64 stands in for bool. */
template <typename Body> weft_status with_wide_type(weft_type type, Body body)
{
    switch (type) {
    case WEFT_FLOAT32:
        return body(float{});
    case WEFT_FLOAT64:
        return body(double{});
    case WEFT_UINT64:
        return body(uint64_t{});
    default:
        return body(int64_t{});
    }
}

#endif
