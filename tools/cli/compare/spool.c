#include "tools/cli/compare/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct heading {
    int64_t type;
    size_t rank;
    int64_t dims[WEFT_MAX_RANK];
} heading;

static weft_status fail(const spool *store)
{
    return weft_fail(WEFT_ERROR_IO,
                     "%s: cannot keep the nodes' values there: %s; TMPDIR names another folder",
                     store->folder, strerror(errno));
}

weft_status spool_open(spool *store)
{
    const char *folder = getenv("TMPDIR");
    store->folder = folder != NULL && *folder != '\0' ? folder : "/tmp";
    char *path = NULL;
    if (asprintf(&path, "%s/weft-XXXXXX", store->folder) < 0) {
        return out_of_memory();
    }
    int descriptor = mkstemp(path);
    store->file = descriptor >= 0 ? fdopen(descriptor, "w+b") : NULL;
    weft_status status = store->file != NULL ? WEFT_OK : fail(store);
    if (descriptor >= 0) {
        (void)unlink(path);
    }
    if (descriptor >= 0 && store->file == NULL) {
        (void)close(descriptor);
    }
    free(path);
    return status;
}

void spool_close(spool *store)
{
    if (store->file != NULL) {
        (void)fclose(store->file);
    }
    *store = (spool){0};
}

static size_t bytes_of(const weft_value *tensor)
{
    return weft_value_count(tensor) * weft_type_size(weft_value_type(tensor));
}

weft_status spool_write(spool *store, const weft_value *tensor, off_t *place)
{
    heading head = {weft_value_type(tensor), weft_value_rank(tensor), {0}};
    memcpy(head.dims, weft_value_dims(tensor), head.rank * sizeof *head.dims);
    size_t bytes = bytes_of(tensor);
    if (fwrite(&head, sizeof head, 1, store->file) != 1 ||
        fwrite(weft_value_data(tensor), 1, bytes, store->file) != bytes) {
        return fail(store);
    }
    *place = store->size;
    store->size += (off_t)(sizeof head + bytes);
    return WEFT_OK;
}

weft_status spool_read(spool *store, off_t place, weft_value **tensor)
{
    heading head;
    *tensor = NULL;
    if (fseeko(store->file, place, SEEK_SET) != 0 ||
        fread(&head, sizeof head, 1, store->file) != 1) {
        return fail(store);
    }
    TRY(weft_value_create((weft_type)head.type, head.rank, head.dims, NULL, tensor));
    if (fread(weft_value_data(*tensor), 1, bytes_of(*tensor), store->file) != bytes_of(*tensor)) {
        weft_value_release(*tensor);
        *tensor = NULL;
        return fail(store);
    }
    return WEFT_OK;
}
