/* weft_model_embed() */
#include "core/model/edit/elements.h"
#include "core/model/edit/fields.h"

static weft_status embed_tensor(void *moved, void *tensor)
{
    if (is_external(tensor)) {
        tensor_embed(tensor);
        ++*(size_t *)moved;
    }
    return WEFT_OK;
}

weft_status weft_model_embed(weft_model *model, size_t *count)
{
    size_t moved = 0;
    weft_status status =
        visit_all(model->stored.tree, &onnx__tensor_proto__descriptor, embed_tensor, &moved);
    report_count(count, moved);
    return status;
}
