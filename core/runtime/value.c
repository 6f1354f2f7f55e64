#include "core/runtime/value.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/runtime/transfer.h"
#include "core/runtime/value_pool.h"

/* On the host, a value's own elements follow it in the same allocation. */
#define HEADER_BYTES                                                                               \
    ((sizeof(weft_value) + MEMORY_ALIGNMENT - 1) / MEMORY_ALIGNMENT * MEMORY_ALIGNMENT)

/* ---- Making and freeing ---- */

static weft_status start_value(void *memory, provider *device, weft_value **made)
{
    *made = memory;
    if (memory == NULL) {
        return OUT_OF_MEMORY;
    }
    **made = (weft_value){.references = 1, .tensor.size = sizeof(weft_tensor)};
    (*made)->device = device != NULL ? provider_retain(device) : NULL;
    return WEFT_OK;
}

weft_status value_allocate(provider *device, size_t bytes, weft_value **made)
{
    TRY(start_value(memory_aligned(HEADER_BYTES + (device == NULL ? bytes : 0)), device, made));
    void **data = &(*made)->tensor.data;
    if (device == NULL) {
        *data = (char *)*made + HEADER_BYTES;
        return WEFT_OK;
    }
    weft_status status =
        device->module->device.allocate(device->instance, bytes > 0 ? bytes : 1, data);
    if (status != WEFT_OK) {
        value_destroy(*made);
        *made = NULL;
        return status;
    }
    (*made)->owns_device_memory = true;
    return WEFT_OK;
}

void value_destroy(weft_value *unused)
{
    weft_value *const *items = weft_value_items(unused);
    for (size_t i = 0; items != NULL && i < unused->tensor.count; i++) {
        weft_value_release(items[i]);
    }
    if (unused->owns_device_memory) {
        unused->device->module->device.free(unused->device->instance, unused->tensor.data);
    }
    if (unused->release != NULL) {
        unused->release(unused->release_user);
    }
    provider_release(unused->device);
    free(unused);
}

void value_describe(weft_value *result, const weft_tensor *shape)
{
    void *data = result->tensor.data;
    tensor_assign(&result->tensor, shape);
    result->tensor.data = data;
}

weft_value *weft_value_retain(weft_value *value)
{
    if (value != NULL) {
        atomic_fetch_add_explicit(&value->references, 1, memory_order_relaxed);
    }
    return value;
}

void weft_value_release(weft_value *value)
{
    if (value == NULL ||
        atomic_fetch_sub_explicit(&value->references, 1, memory_order_acq_rel) > 1) {
        return;
    }
    if (value->pool != NULL) {
        value_pool_return(value);
    } else {
        value_destroy(value);
    }
}

/* ---- Tensors ---- */

static weft_status given_shape(weft_tensor *shape, weft_type type, size_t rank, const int64_t *dims)
{
    if (rank > 0 && dims == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a value of rank %zu needs dims", rank);
    }
    return tensor_init(shape, type, rank, dims);
}

static weft_status check_memory(const provider *device, const weft_tensor *tensor)
{
    if (device != NULL && (tensor->type == WEFT_STRING || tensor->rank == RANK_SEQUENCE)) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "strings and sequences cannot lie on a device");
    }
    return WEFT_OK;
}

weft_status weft_value_create(weft_type type, size_t rank, const int64_t *dims, const void *data,
                              weft_value **value)
{
    *value = NULL;
    weft_tensor given;
    TRY(given_shape(&given, type, rank, dims));
    given.data = (void *)data;
    size_t bytes = 0;
    TRY(tensor_stored_bytes(&given, &bytes));
    TRY(value_allocate(NULL, bytes, value));
    value_describe(*value, &given);
    if (data == NULL) {
        memset((*value)->tensor.data, 0, bytes);
    } else {
        tensor_store(&given, (*value)->tensor.data);
    }
    (*value)->most_count = type != WEFT_STRING ? given.count : 0;
    return WEFT_OK;
}

weft_status weft_value_resize(weft_value *value, size_t rank, const int64_t *dims)
{
    if (value == NULL || value->most_count == 0 || value->references != 1) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "only a tensor of numbers from weft_value_create() "
                                              "that nobody else holds can be resized");
    }
    weft_tensor given;
    TRY(given_shape(&given, value->tensor.type, rank, dims));
    if (given.count > value->most_count) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a value made with %zu elements cannot hold %zu",
                         value->most_count, given.count);
    }
    value_describe(value, &given);
    return WEFT_OK;
}

/* A device moves a complex number as one word. */
static size_t alignment_of(weft_type type, bool on_device)
{
    bool pair = type == WEFT_COMPLEX64 || type == WEFT_COMPLEX128 || type == WEFT_STRING;
    return weft_type_size(type) / (pair && !on_device ? 2 : 1);
}

weft_status weft_value_wrap(weft_memory *memory, weft_type type, size_t rank, const int64_t *dims,
                            void *data, weft_release_fn *release, void *user, weft_value **value)
{
    *value = NULL;
    weft_tensor given;
    TRY(given_shape(&given, type, rank, dims));
    TRY(check_memory(device_of(memory), &given));
    if (given.count > 0 && data == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the address is null, but the shape %s has elements",
                         shape_of(&given).text);
    }
    if (given.count > 0 && (uintptr_t)data % alignment_of(type, device_of(memory) != NULL) != 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the elements at %p are not aligned for %s", data,
                         weft_type_name(type));
    }
    TRY(start_value(memory_new(1, sizeof **value), device_of(memory), value));
    (*value)->tensor = given;

    /* The host's kernels may pass even an empty tensor's pointer to memcpy(). */
    (*value)->tensor.data = given.count > 0 || memory != NULL ? data : *value;
    (*value)->release = release;
    (*value)->release_user = user;
    return WEFT_OK;
}

/* ---- Sequences ---- */

weft_status value_new_sequence(weft_type type, size_t count, weft_value **made)
{
    TRY(value_allocate(NULL, count * sizeof(weft_value *), made));
    (*made)->tensor.type = type;
    (*made)->tensor.rank = RANK_SEQUENCE;
    (*made)->tensor.count = count;
    memset((*made)->tensor.data, 0, count * sizeof(weft_value *));
    return WEFT_OK;
}

weft_status weft_value_create_sequence(weft_type type, weft_value *const *items, size_t count,
                                       weft_value **value)
{
    *value = NULL;
    if (weft_type_size(type) == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a sequence needs the type of its items");
    }
    for (size_t i = 0; i < count; i++) {
        const weft_value *item = items[i];
        if (item == NULL || item->device != NULL || item->tensor.rank < 0 ||
            item->tensor.type != type) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "item %zu is not a %s tensor on the host", i,
                             weft_type_name(type));
        }
    }
    TRY(value_new_sequence(type, count, value));
    weft_value **kept = (*value)->tensor.data;
    for (size_t i = 0; i < count; i++) {
        kept[i] = weft_value_retain(items[i]);
    }
    return WEFT_OK;
}

/* ---- Copies ---- */

static weft_status fill_clone(const weft_value *value, provider *device, weft_value **clone)
{
    const weft_tensor *tensor = &value->tensor;
    TRY(check_memory(device, tensor));
    if (tensor->rank == RANK_SEQUENCE) {
        TRY(value_new_sequence(tensor->type, tensor->count, clone));
        weft_value **items = (*clone)->tensor.data;
        for (size_t i = 0; i < tensor->count; i++) {
            TRY(weft_value_clone(weft_value_items(value)[i], NULL, &items[i]));
        }
        return WEFT_OK;
    }
    if (tensor->type == WEFT_STRING) {
        return weft_value_create(tensor->type, (size_t)tensor->rank, tensor->dims, tensor->data,
                                 clone);
    }
    TRY(value_allocate(device, tensor_bytes(tensor), clone));
    value_describe(*clone, tensor);
    return weft_value_update(*clone, value);
}

weft_status weft_value_clone(const weft_value *value, weft_memory *memory, weft_value **clone)
{
    *clone = NULL;
    weft_status status = fill_clone(value, device_of(memory), clone);
    if (status != WEFT_OK) {
        weft_value_release(*clone);
        *clone = NULL;
    }
    return status;
}

weft_status weft_value_update(weft_value *value, const weft_value *from)
{
    const weft_tensor *old = &value->tensor;
    const weft_tensor *fresh = &from->tensor;
    if (old->rank < 0 || fresh->rank < 0 || old->type == WEFT_STRING) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "strings and sequences cannot be updated in place");
    }
    if (old->type != fresh->type || !tensor_same_shape(old, fresh)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a value of %s %s cannot be updated from %s %s",
                         weft_type_name(old->type), shape_of(old).text, weft_type_name(fresh->type),
                         shape_of(fresh).text);
    }
    return transfer_now(value->device, old->data, from->device, fresh->data, tensor_bytes(old));
}

/* ---- Looking ---- */

weft_type weft_value_type(const weft_value *value)
{
    return value->tensor.type;
}

size_t weft_value_rank(const weft_value *value)
{
    return value->tensor.rank >= 0 ? (size_t)value->tensor.rank : 0;
}

const int64_t *weft_value_dims(const weft_value *value)
{
    return value->tensor.dims;
}

size_t weft_value_count(const weft_value *value)
{
    return value->tensor.count;
}

void *weft_value_data(const weft_value *value)
{
    return value->tensor.rank >= 0 ? value->tensor.data : NULL;
}

weft_memory *weft_value_memory(const weft_value *value)
{
    return (weft_memory *)value->device;
}

weft_value *const *weft_value_items(const weft_value *value)
{
    return value->tensor.rank == RANK_SEQUENCE ? value->tensor.data : NULL;
}
