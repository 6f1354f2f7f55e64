#include "core/model/constant.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/model/mapping.h"

/* A pass over mapped elements drops their pages after this many bytes, to keep the peak low. */
#define STRETCH ((size_t)4 << 20)

static size_t stretch_at(size_t offset, size_t size)
{
    return size - offset < STRETCH ? size - offset : STRETCH;
}

static void drop_stored(const constant *weights, size_t offset, size_t size)
{
    if (weights->file_backed && weights->stored != NULL) {
        mapping_drop_pages((const char *)weights->stored + offset, size);
    }
}

static weft_tensor with_elements(const constant *weights, const void *elements)
{
    weft_tensor tensor = weights->tensor;
    tensor.data = (void *)elements;
    return tensor;
}

static void copy_elements(const constant *weights, char *to, const char *from)
{
    if (weights->tensor.type == WEFT_STRING) {
        weft_tensor strings = with_elements(weights, from);
        tensor_store(&strings, to);
        return;
    }
    size_t size = tensor_bytes(&weights->tensor);
    for (size_t offset = 0; offset < size; offset += STRETCH) {
        size_t length = stretch_at(offset, size);
        memcpy(to + offset, from + offset, length);
        drop_stored(weights, offset, length);
    }
}

weft_status constant_fill(constant *weights, const void *elements)
{
    weft_tensor given = with_elements(weights, elements);
    size_t size = 0;
    TRY(tensor_stored_bytes(&given, &size));
    weights->string_bytes = size - tensor_bytes(&given);
    weights->heap = memory_on_huge_pages(size);
    if (weights->heap == NULL) {
        return OUT_OF_MEMORY;
    }
    copy_elements(weights, weights->heap, elements);
    return WEFT_OK;
}

static void widen_elements(const constant *half, float *to)
{
    const char *from = constant_elements(half);
    size_t size = tensor_bytes(&half->tensor);
    for (size_t offset = 0; offset < size; offset += STRETCH) {
        size_t length = stretch_at(offset, size);
        weft_convert(to + offset / sizeof(uint16_t), WEFT_FLOAT32, from + offset, half->tensor.type,
                     length / sizeof(uint16_t), WEFT_ROUND_NEAREST_EVEN);
        drop_stored(half, offset, length);
    }
}

void constant_copy(const constant *weights, void *to)
{
    const struct derivation *derived = &weights->derived;
    if (derived->source == NULL || weights->heap != NULL) {
        copy_elements(weights, to, constant_elements(weights));
    } else if (derived->change == NULL) {
        widen_elements(derived->source, to);
    } else {
        constant_copy(derived->source, to);
        derived->change(derived->instance, to, weights->tensor.count);
    }
}

static weft_status load_derived(constant *weights)
{
    void *elements = memory_on_huge_pages(constant_size(weights));
    if (elements == NULL) {
        return OUT_OF_MEMORY;
    }
    constant_copy(weights, elements);
    weights->heap = elements;
    weights->tensor.data = elements;
    return WEFT_OK;
}

weft_status constant_load(constant *weights)
{
    if (weights->tensor.data != NULL) {
        return WEFT_OK;
    }
    if (weights->derived.source != NULL) {
        return load_derived(weights);
    }
    if (constant_elements(weights) == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a constant is read after it has been dropped");
    }
    if (weights->heap == NULL &&
        (uintptr_t)weights->stored % tensor_item_size(&weights->tensor) != 0) {
        TRY(constant_fill(weights, weights->stored));
    }
    weights->tensor.data = (void *)constant_elements(weights);
    return WEFT_OK;
}

static void release_elements(constant *weights)
{
    drop_stored(weights, 0, tensor_bytes(&weights->tensor));
    if (weights->heap != NULL) {
        /* free() may keep the pages, as a hole among the packed weights that nothing else fits. */
        mapping_drop_pages(weights->heap, tensor_bytes(&weights->tensor));
    }
    free(weights->heap);
    weights->heap = NULL;
    weights->tensor.data = NULL;
}

void constant_unload(constant *weights)
{
    if (weights->stored != NULL || weights->derived.source != NULL) {
        release_elements(weights);
    }
}

void constant_discard(constant *weights)
{
    release_elements(weights);
    weights->stored = NULL;
}

static void digest_strings(digest *hash, const constant *weights)
{
    const weft_string *strings = constant_elements(weights);
    for (size_t i = 0; i < weights->tensor.count; i++) {
        digest_add(hash, strings[i].bytes, strings[i].length);
    }
}

static void digest_numbers(digest *hash, const constant *weights)
{
    const char *elements = constant_elements(weights);
    size_t size = tensor_bytes(&weights->tensor);
    for (size_t offset = 0; offset < size; offset += STRETCH) {
        size_t length = stretch_at(offset, size);
        digest_add(hash, elements + offset, length);
        if (weights->tensor.data == NULL) {
            drop_stored(weights, offset, length);
        }
    }
}

digest constant_digest(constant *weights)
{
    if (weights->hashed) {
        return weights->hash;
    }
    const weft_tensor *tensor = &weights->tensor;
    digest hash = {0};
    digest_add(&hash, &tensor->type, sizeof tensor->type);
    digest_add(&hash, tensor->dims, (size_t)tensor->rank * sizeof *tensor->dims);
    if (weights->derived.source != NULL) {
        digest parts[] = {constant_digest(weights->derived.source), weights->derived.identity};
        digest_add(&hash, parts, sizeof parts);
    } else if (tensor->type == WEFT_STRING) {
        digest_strings(&hash, weights);
    } else {
        digest_numbers(&hash, weights);
    }
    weights->hash = hash;
    weights->hashed = true;
    return hash;
}
