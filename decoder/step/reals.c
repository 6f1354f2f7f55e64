#include "decoder/step/reals.h"

#include "decoder/status.h"

static weft_status convert(const weft_value *value, weft_type type, weft_value **copy)
{
    TRY(weft_value_create(type, weft_value_rank(value), weft_value_dims(value), NULL, copy));
    return weft_convert(weft_value_data(*copy), type, weft_value_data(value),
                        weft_value_type(value), weft_value_count(value), WEFT_ROUND_NEAREST_EVEN);
}

weft_status reals_convert(weft_value **value, weft_type type)
{
    weft_value *given = *value;
    if (given == NULL || weft_value_type(given) == type || !is_real(weft_value_type(given))) {
        return WEFT_OK;
    }
    if (weft_value_memory(given) != NULL) {
        TRY(weft_value_clone(*value, NULL, &given));
        weft_value_release(*value);
    }
    *value = NULL;
    weft_status status = convert(given, type, value);
    weft_value_release(given);
    return status;
}
