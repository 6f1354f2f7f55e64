#include "core/model/identify.h"

#include <string.h>

#include "core/base/memory.h"

static const struct {
    size_t offset;
    const char *magic;
    const char *description;
} formats[] = {
    {0, "version https://git-lfs", "a Git LFS pointer (`git lfs pull` fetches the real file)"},
    {0, "/annex/objects/", "a git-annex pointer (`git annex get` fetches the real file)"},
    {30, "weft-bundle", "a bundle, which `weft decode` opens"},
    {0, "PK\x03\x04", "a zip archive or a PyTorch checkpoint (unpack it, or export it to ONNX)"},
    {0, "\x80\x02", "a Python pickle, such as an old PyTorch checkpoint"},
    {0, "\x80\x03", "a Python pickle"},
    {0, "\x80\x04", "a Python pickle"},
    {0, "\x80\x05", "a Python pickle"},
    {0, "\x1f\x8b", "a gzip archive (unpack it first)"},
    {257, "ustar", "a tar archive (unpack it first)"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "GGUF", "a GGUF file"},
    {4, "ORTM", "a model in ONNX Runtime's own .ort format"},
    {4, "TFL3", "a TensorFlow Lite model"},
    {8, "{\"", "a safetensors file, which has weights but no graph"},
};

/* The first character past a byte order mark and white space, or 0. */
static int first_character(byte_span content)
{
    static const char leading[] = "\xef\xbb\xbf \t\r\n";
    for (size_t i = 0; i < content.size; i++) {
        if (memchr(leading, content.bytes[i], sizeof leading - 1) == NULL) {
            return content.bytes[i];
        }
    }
    return 0;
}

const char *identify_content(byte_span content)
{
    if (content.size == 0) {
        return "an empty file";
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t length = strlen(formats[i].magic);
        if (content.size >= formats[i].offset + length &&
            memcmp(content.bytes + formats[i].offset, formats[i].magic, length) == 0) {
            return formats[i].description;
        }
    }
    switch (first_character(content)) {
    case '<':
        return "an HTML or XML page (a download may have saved the page in place of the file)";
    case '{':
        return "JSON text";
    default:
        return NULL;
    }
}
