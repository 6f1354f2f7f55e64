#include "providers/cpu-blas/text/text.h"

weft_status register_text(weft_registry *registry)
{
    TRY(register_label_encoder(registry));
    TRY(register_ngrams(registry));
    TRY(register_normalizer(registry));
    TRY(register_numerals(registry));
    TRY(register_regex(registry));
    return register_strings(registry);
}
