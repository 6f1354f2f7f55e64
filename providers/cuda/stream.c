/* Copies and faults. Host memory travels through the staging buffer, which each wait empties. */
#include "providers/cuda/stream.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cuda/run_stream.h"

#define STAGING_ALIGNMENT ((size_t)64)

/* ---- Waiting ---- */

static weft_status fail_with_format(const char *node, const char *format, ...)
{
    char text[256];
    va_list values;
    va_start(values, format);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    (void)vsnprintf(text, sizeof text, format, values);
#pragma GCC diagnostic pop
    va_end(values);
    return host->fail(WEFT_ERROR_ARGUMENT, "%s: %s", node, text);
}

weft_status stream_wait(cuda_stream *stream)
{
    run_stream *whole = (run_stream *)stream;
    size_t download_count = whole->download_count;
    whole->download_count = 0; /* after a failure, their destinations may go */
    TRY(check_cuda(cudaStreamSynchronize(stream->queue), "finish the work on the device"));

    fault_record fault = whole->pinned->fault;
    bool is_known = fault.site <= whole->site_count;
    whole->pinned->fault.site = 0;
    whole->site_count = 0;
    whole->staged_bytes = 0;
    if (!is_known) {
        return host->fail(WEFT_ERROR_PROVIDER, "cuda: a kernel used a fault site after a wait");
    }
    if (fault.site != 0) {
        const fault_meaning *meaning = &whole->sites[fault.site - 1];
        return fail_with_format(meaning->node, meaning->format, fault.values[0], fault.values[1],
                                fault.values[2], fault.values[3]);
    }
    for (size_t i = 0; i < download_count; i++) {
        const download *done = &whole->downloads[i];
        memcpy(done->to, done->staged, done->bytes);
    }
    return WEFT_OK;
}

weft_status stream_fault_site(cuda_stream *stream, const char *format, fault_site *site)
{
    run_stream *whole = (run_stream *)stream;
    if (whole->site_count == MOST_FAULT_SITES) {
        TRY(stream_wait(stream));
    }
    whole->sites[whole->site_count++] = (fault_meaning){whole->node, format};
    *site = (fault_site){&whole->pinned->fault, whole->site_count};
    return WEFT_OK;
}

/* ---- Copies ---- */

/* Room for up to STAGING_BYTES, which is the caller's until the next wait. */
static weft_status take_staging(run_stream *whole, size_t bytes, void **staged)
{
    if (bytes > STAGING_BYTES - whole->staged_bytes) {
        TRY(stream_wait(&whole->stream));
    }
    *staged = whole->pinned->staging + whole->staged_bytes;
    whole->staged_bytes += (bytes + STAGING_ALIGNMENT - 1) / STAGING_ALIGNMENT * STAGING_ALIGNMENT;
    return WEFT_OK;
}

weft_status stream_upload(cuda_stream *stream, void *to, const void *from, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += STAGING_BYTES) {
        size_t part = at_most(bytes - done, STAGING_BYTES);
        void *staged = NULL;
        TRY(take_staging((run_stream *)stream, part, &staged));
        memcpy(staged, (const char *)from + done, part);
        TRY(check_cuda(
            cudaMemcpyAsync((char *)to + done, staged, part, cudaMemcpyHostToDevice, stream->queue),
            "copy to the device"));
    }
    return WEFT_OK;
}

static weft_status download_part(run_stream *whole, void *to, const void *from, size_t bytes)
{
    if (whole->download_count == MOST_DOWNLOADS) {
        TRY(stream_wait(&whole->stream));
    }
    void *staged = NULL;
    TRY(take_staging(whole, bytes, &staged));
    TRY(check_cuda(
        cudaMemcpyAsync(staged, from, bytes, cudaMemcpyDeviceToHost, whole->stream.queue),
        "copy from the device"));
    whole->downloads[whole->download_count++] = (download){to, staged, bytes};
    return WEFT_OK;
}

weft_status stream_start_download(cuda_stream *stream, void *to, const void *from, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += STAGING_BYTES) {
        TRY(download_part((run_stream *)stream, (char *)to + done, (const char *)from + done,
                          at_most(bytes - done, STAGING_BYTES)));
    }
    return WEFT_OK;
}

weft_status stream_download(cuda_stream *stream, void *to, const void *from, size_t bytes)
{
    TRY(stream_start_download(stream, to, from, bytes));
    return stream_wait(stream);
}

weft_status stream_copy(cuda_stream *stream, void *to, const void *from, size_t bytes)
{
    if (bytes == 0 || to == from) {
        return WEFT_OK;
    }
    return check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream->queue),
                      "copy within the device");
}

weft_status stream_zero(cuda_stream *stream, void *to, size_t bytes)
{
    if (bytes == 0) {
        return WEFT_OK;
    }
    return check_cuda(cudaMemsetAsync(to, 0, bytes, stream->queue), "clear device memory");
}
