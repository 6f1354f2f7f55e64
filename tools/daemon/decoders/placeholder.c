#include "tools/daemon/decoders/handlers.h"
#define H(n)                                                                                       \
    weft_status n(exchange *r)                                                                     \
    {                                                                                              \
        return exchange_refuse(r, 501, "to do");                                                   \
    }
H(serve_generate)
H(serve_generate_stream) H(serve_openai_models) H(serve_completions) H(serve_transcriptions)
    H(serve_translations) const model_kind decoder_kind = {.section = "decoder"};
