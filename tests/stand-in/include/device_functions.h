/* The intrinsics that kernels use. cuda_runtime.h includes it. */
#ifndef STAND_IN_DEVICE_FUNCTIONS_H
#define STAND_IN_DEVICE_FUNCTIONS_H

#include <math.h>
#include <string.h>

template <typename To, typename From> To same_bits(From value)
{
    To result = {};
    memcpy(&result, &value, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return result;
}

/* ---- Blocks and warps ---- */

#define __syncthreads() ((void)stand_in_barrier(__LINE__, false))
#define __syncthreads_count(vote) ((int)stand_in_barrier(__LINE__, (vote) != 0))
#define __syncthreads_or(vote) ((int)(stand_in_barrier(__LINE__, (vote) != 0) > 0))
#define __syncthreads_and(vote) ((int)(stand_in_barrier(__LINE__, (vote) == 0) == 0))

inline void __syncwarp(unsigned int mask = 0xffffffffU)
{
    stand_in_ballot(mask, false);
}

inline unsigned int __ballot_sync(unsigned int mask, int vote)
{
    return stand_in_ballot(mask, vote != 0);
}

inline int __any_sync(unsigned int mask, int vote)
{
    return stand_in_ballot(mask, vote != 0) != 0 ? 1 : 0;
}

inline int __all_sync(unsigned int mask, int vote)
{
    return stand_in_ballot(mask, vote == 0) == 0 ? 1 : 0;
}

/* `source` counts within the caller's `width` lanes. One outside them gives the caller's value. */
template <typename T> T shuffle_within(unsigned int mask, T value, int source, int width)
{
    static_assert(sizeof(T) <= 8 && !__is_class(T), "only numbers are shuffled");
    unsigned int lane = stand_in_running.lane;
    unsigned int from = source >= 0 && source < width ? lane / width * width + source : lane;
    return same_bits<T>(stand_in_shuffle(mask, same_bits<uint64_t>(value), from));
}

template <typename T> T __shfl_sync(unsigned int mask, T value, int source, int width = 32)
{
    return shuffle_within(mask, value, source & (width - 1), width);
}

template <typename T> T __shfl_xor_sync(unsigned int mask, T value, int bits, int width = 32)
{
    return shuffle_within(mask, value, (int)(stand_in_running.lane % width) ^ bits, width);
}

template <typename T> T __shfl_up_sync(unsigned int mask, T value, unsigned int by, int width = 32)
{
    return shuffle_within(mask, value, (int)(stand_in_running.lane % width - by), width);
}

template <typename T>
T __shfl_down_sync(unsigned int mask, T value, unsigned int by, int width = 32)
{
    return shuffle_within(mask, value, (int)(stand_in_running.lane % width + by), width);
}

/* ---- Atomics. No other thread runs between two barriers. ---- */

template <typename T> struct as_given {
    using type = T;
};

template <typename T> T atomicExch(T *address, typename as_given<T>::type value)
{
    T old = *address;
    *address = value;
    return old;
}

template <typename T>
T atomicCAS(T *address, typename as_given<T>::type expected, typename as_given<T>::type value)
{
    return atomicExch(address, *address == expected ? value : *address);
}

template <typename T> T atomicAdd(T *address, typename as_given<T>::type value)
{
    return atomicExch(address, *address + value);
}

template <typename T> T atomicOr(T *address, typename as_given<T>::type value)
{
    return atomicExch(address, *address | value);
}

template <typename T> T atomicMin(T *address, typename as_given<T>::type value)
{
    return atomicExch(address, value < *address ? value : *address);
}

template <typename T> T atomicMax(T *address, typename as_given<T>::type value)
{
    return atomicExch(address, value > *address ? value : *address);
}

/* ---- Bits and numbers ---- */

inline int __popc(unsigned int bits)
{
    return __builtin_popcount(bits);
}

inline int __clz(int bits)
{
    return bits == 0 ? 32 : __builtin_clz((unsigned int)bits);
}

inline int __ffs(int bits)
{
    return __builtin_ffs(bits);
}

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b)
{
    return (unsigned long long)((unsigned __int128)a * b >> 64);
}

inline unsigned int __float_as_uint(float value)
{
    return same_bits<unsigned int>(value);
}

inline float __uint_as_float(unsigned int bits)
{
    return same_bits<float>(bits);
}

inline long long __double_as_longlong(double value)
{
    return same_bits<long long>(value);
}

inline double __longlong_as_double(long long bits)
{
    return same_bits<double>(bits);
}

inline float rsqrtf(float value)
{
    return 1.0F / sqrtf(value);
}

inline double rsqrt(double value)
{
    return 1.0 / sqrt(value);
}

#endif
