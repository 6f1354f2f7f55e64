/*
 * Many processors take a hundred times longer over a denormal number, and a decaying recurrent
 * state or a softmax's tail is full of them. The mode belongs to a thread, so each task sets it.
 */
#ifndef CPU_BLAS_SIMD_DENORMALS_H
#define CPU_BLAS_SIMD_DENORMALS_H

#include <stdint.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

typedef uint64_t float_mode;

static inline void denormals_restore(float_mode mode)
{
#if defined(__x86_64__)
    _mm_setcsr((unsigned)mode);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
#else
    (void)mode;
#endif
}

/* Makes this thread read and write denormals as zero. Returns the mode to restore. */
static inline float_mode denormals_flush(void)
{
    float_mode mode = 0;
#if defined(__x86_64__)
    mode = _mm_getcsr();
    denormals_restore(mode | 0x8040U); /* FTZ and DAZ */
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    denormals_restore(mode | 0x1000000U); /* FZ */
#endif
    return mode;
}

#endif
