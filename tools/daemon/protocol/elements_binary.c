/* Elements as bytes. Each string has its length before it, in 32 bits. */
#include <stdlib.h>
#include <string.h>

#include "tools/common/status.h"
#include "tools/daemon/protocol/elements.h"

static weft_status split_strings(const char *bytes, size_t size, weft_string *strings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t length = 0;
        memcpy(&length, bytes, size < sizeof length ? size : sizeof length);
        size_t taken = sizeof length + (size_t)length;
        if (taken > size) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "the binary data ends within string %zu", i);
        }
        strings[i] = (weft_string){bytes + sizeof length, length};
        bytes += taken;
        size -= taken;
    }
    if (size > 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%zu bytes are left after the shape's %zu strings",
                         size, count);
    }
    return WEFT_OK;
}

static weft_status strings_from_bytes(const tensor_form *form, const char *bytes, size_t size,
                                      weft_value **tensor)
{
    if (form->count > size / sizeof(uint32_t)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%zu bytes are too few for the shape's %zu strings",
                         size, form->count);
    }
    weft_string *strings = calloc(form->count + 1, sizeof *strings);
    if (strings == NULL) {
        return out_of_memory();
    }
    weft_status status = split_strings(bytes, size, strings, form->count);
    if (status == WEFT_OK) {
        status = weft_value_create(WEFT_STRING, form->rank, form->dims, strings, tensor);
    }
    free(strings);
    return status;
}

weft_status elements_from_bytes(const tensor_form *form, const char *bytes, size_t size,
                                weft_value **tensor)
{
    if (form->type == WEFT_STRING) {
        return strings_from_bytes(form, bytes, size, tensor);
    }
    size_t element_size = weft_type_size(form->type);
    if (size % element_size != 0 || size / element_size != form->count) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "binary_data_size is %zu, but the shape has %zu elements of %zu bytes",
                         size, form->count, element_size);
    }
    TRY(weft_value_create(form->type, form->rank, form->dims, bytes, tensor));
    uint8_t *flags = weft_value_data(*tensor);
    for (size_t i = 0; form->type == WEFT_BOOL && i < form->count; i++) {
        flags[i] = flags[i] != 0;
    }
    return WEFT_OK;
}

size_t elements_byte_size(const weft_value *tensor)
{
    size_t count = weft_value_count(tensor);
    if (weft_value_type(tensor) != WEFT_STRING) {
        return count * weft_type_size(weft_value_type(tensor));
    }
    const weft_string *strings = weft_value_data(tensor);
    size_t size = count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++) {
        size += strings[i].length;
    }
    return size;
}

static void write_bytes(const void *bytes, size_t size, FILE *stream)
{
    if (size > 0) {
        (void)fwrite(bytes, 1, size, stream);
    }
}

void elements_to_bytes(const weft_value *tensor, FILE *stream)
{
    if (weft_value_type(tensor) != WEFT_STRING) {
        write_bytes(weft_value_data(tensor), elements_byte_size(tensor), stream);
        return;
    }
    const weft_string *strings = weft_value_data(tensor);
    for (size_t i = 0; i < weft_value_count(tensor); i++) {
        uint32_t length = (uint32_t)strings[i].length;
        write_bytes(&length, sizeof length, stream);
        write_bytes(strings[i].bytes, length, stream);
    }
}
