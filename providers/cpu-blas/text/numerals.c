/* Cast and CastLike between strings and numbers. They are written as in C, in every locale. */
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "providers/common/ops/cast.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/text/text.h"

enum {
    NUMERAL_BYTES = 32
};

static const char *supports_numerals(const weft_setup *setup)
{
    if (host->input_type(setup->node, 0) == WEFT_STRING) {
        return check_types(setup, "sa>r");
    }
    return host->output_type(setup->node, 0) == WEFT_STRING ? check_types(setup, "ra>s")
                                                            : supports_cast(setup);
}

/* With six digits, or as many more as it takes to read back as the same number. */
static void write_real(char *text, double number, weft_type type)
{
    if (!isfinite(number)) {
        (void)snprintf(text, NUMERAL_BYTES, isnan(number) ? "NaN" : number < 0 ? "-INF" : "INF");
        return;
    }
    for (int digits = 6; digits <= 17; digits++) {
        (void)snprintf(text, NUMERAL_BYTES, "%.*g", digits, number);
        if ((type == WEFT_FLOAT64 ? strtod(text, NULL) : strtof(text, NULL)) == number) {
            return;
        }
    }
}

static weft_status write_numeral(const weft_call *call, size_t index)
{
    const strip from = strip_from(strip_of(call->inputs[0]), index);
    char *text = host->run_memory(call, NUMERAL_BYTES, 1);
    if (text == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    if (is_floating(from.type)) {
        write_real(text, load_scalar(WEFT_FLOAT64, from.data, from.type).float64, from.type);
    } else {
        (void)snprintf(text, NUMERAL_BYTES, from.type == WEFT_UINT64 ? "%" PRIu64 : "%" PRId64,
                       load_scalar(WEFT_INT64, from.data, from.type).uint64);
    }
    ((weft_string *)call->outputs[0]->data)[index] = string_of(text);
    return WEFT_OK;
}

/* Whether nothing but white space follows a number that was read from `text` up to `end`. */
static bool is_all_read(const char *text, size_t length, const char *end)
{
    return end > text && end + strspn(end, " \t\r\n") == text + length;
}

/* Integers are read as such first, since a float64 would round the large ones. */
static weft_status read_numeral(const weft_call *call, size_t index)
{
    const strip to = strip_from(strip_of(call->outputs[0]), index);
    const weft_string given = string_at(call->inputs[0], index);
    char *text = host->run_memory(call, given.length + 1, 1);
    if (text == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    memcpy(text, given.bytes, given.length);
    char *end = NULL;
    errno = 0;
    scalar number = {.uint64 = to.type == WEFT_UINT64 ? strtoull(text, &end, 10)
                                                      : (uint64_t)strtoll(text, &end, 10)};
    weft_type type = WEFT_INT64;
    if (is_floating(to.type) || errno != 0 || !is_all_read(text, given.length, end)) {
        number.float64 = strtod(text, &end);
        type = WEFT_FLOAT64;
    }
    if (!is_all_read(text, given.length, end)) {
        return host->fail(WEFT_ERROR_ARGUMENT, "element %zu is \"%.60s\", which is not a number",
                          index, text);
    }
    convert_elements(to, (strip){&number, type, 1}, 1);
    return WEFT_OK;
}

static weft_status run_numerals(weft_call *call)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (plain == NULL) {
        return host->fail(WEFT_ERROR_MEMORY, "out of memory");
    }
    const locale_t before = uselocale(plain);
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < call->outputs[0]->count; i++) {
        status = (call->inputs[0]->type == WEFT_STRING ? read_numeral : write_numeral)(call, i);
    }
    uselocale(before);
    freelocale(plain);
    return status;
}

/* They come after those of ops/cast.c, and so get only what those decline. */
static const weft_kernel kernels[] = {
    {.op = "Cast",
     .first_opset = 6,
     ARITY(1, 1, 1),
     .supports = supports_numerals,
     .run = run_numerals},
    {.op = "CastLike", ARITY(2, 2, 1), .supports = supports_numerals, .run = run_numerals},
};

weft_status register_numerals(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
