/*
 * A row function applies one expression to contiguous elements of one type. Casts, elementwise
 * operators, reductions and scatters are all built from them.
 */
#ifndef CPU_BLAS_OPS_ROW_H
#define CPU_BLAS_OPS_ROW_H

#include "providers/cpu-blas/cpu_blas.h"

enum {
    ROW_INPUTS = 3
};

typedef struct row_args {
    void *out; /* may be an input */
    const void *in[ROW_INPUTS];
    size_t count;
    const simd_table *simd;
    float alpha; /* the operator's attributes */
    float beta;
    bool repeats[ROW_INPUTS]; /* the input is one element; only for rows that say they take that */
} row_args;

typedef void row_fn(const row_args *row);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */

#define ROW_ATTRIBUTES                                                                             \
    __attribute__((unused)) const float alpha = row->alpha;                                        \
    __attribute__((unused)) const float beta = row->beta

/* Defines a row function from an expression in x, alpha and beta. */
#define UNARY_ROW(name, result, operand, expression)                                               \
    static void name(const row_args *row)                                                          \
    {                                                                                              \
        ROW_ATTRIBUTES;                                                                            \
        const operand *xs = row->in[0];                                                            \
        result *out = row->out;                                                                    \
        for (size_t i = 0, count = row->count; i < count; i++) {                                   \
            const operand x = xs[i];                                                               \
            out[i] = (result)(expression);                                                         \
        }                                                                                          \
    }

/* Defines a row function from an expression in x, y, alpha and beta. */
#define BINARY_ROW(name, result, operand, expression)                                              \
    static void name(const row_args *row)                                                          \
    {                                                                                              \
        ROW_ATTRIBUTES;                                                                            \
        const operand *xs = row->in[0];                                                            \
        const operand *ys = row->in[1];                                                            \
        result *out = row->out;                                                                    \
        for (size_t i = 0, count = row->count; i < count; i++) {                                   \
            const operand x = xs[i];                                                               \
            const operand y = ys[i];                                                               \
            out[i] = (result)(expression);                                                         \
        }                                                                                          \
    }

/* Defines a row function from an expression in x, of type `first`, and y and z, of type `rest`. */
#define TERNARY_ROW(name, first, rest, expression)                                                 \
    static void name(const row_args *row)                                                          \
    {                                                                                              \
        const first *xs = row->in[0];                                                              \
        const rest *ys = row->in[1];                                                               \
        const rest *zs = row->in[2];                                                               \
        rest *out = row->out;                                                                      \
        for (size_t i = 0, count = row->count; i < count; i++) {                                   \
            const first x = xs[i];                                                                 \
            const rest y = ys[i];                                                                  \
            const rest z = zs[i];                                                                  \
            out[i] = (expression);                                                                 \
        }                                                                                          \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* Define float32 row functions that call a vector kernel. The binary ones take repeats. */
#define SIMD_UNARY_ROW(name, kernel)                                                               \
    static void name(const row_args *row)                                                          \
    {                                                                                              \
        row->simd->unary[kernel](row->out, row->in[0], row->count);                                \
    }

#define SIMD_BINARY_ROW(name, kernel)                                                              \
    static void name(const row_args *row)                                                          \
    {                                                                                              \
        row->simd->binary[kernel](row->out, row->in[0], !row->repeats[0], row->in[1],              \
                                  !row->repeats[1], row->count);                                   \
    }

/* One operation, with a row function for each wide type that it is defined on. */
typedef struct formula_rows {
    row_fn *float32;
    row_fn *float64;
    row_fn *int64;
    row_fn *uint64;
    row_fn *boolean;
    bool float32_repeats; /* the float32 row takes repeats */
    bool costly;          /* worth threads at a smaller size than an addition is */
} formula_rows;

/* Defines a formula for both floating-point types from one expression, with <tgmath.h>. */
#define FLOATING_FORMULA(name, is_costly, expression)                                              \
    UNARY_ROW(name##_float32, float, float, expression)                                            \
    UNARY_ROW(name##_float64, double, double, expression)                                          \
    static const formula_rows name = {                                                             \
        .float32 = name##_float32, .float64 = name##_float64, .costly = (is_costly)}

/* NULL if the formula is not defined on `type`. */
static inline row_fn *formula_row(const formula_rows *formula, weft_type type)
{
    switch (type) {
    case WEFT_FLOAT32:
        return formula->float32;
    case WEFT_FLOAT64:
        return formula->float64;
    case WEFT_INT64:
        return formula->int64;
    case WEFT_UINT64:
        return formula->uint64;
    case WEFT_BOOL:
        return formula->boolean;
    default:
        return NULL;
    }
}

/* Those that other operators are built from. */
extern const formula_rows formula_add, formula_sub, formula_mul, formula_div, formula_min,
    formula_max;
extern const formula_rows formula_abs, formula_square, formula_sqrt, formula_exp, formula_log;

static inline const simd_table *simd_of(const void *instance)
{
    return ((const cpu_instance *)instance)->simd;
}

#endif
