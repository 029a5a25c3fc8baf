#include "stream.h"

#include "base/bounds.h"

#include <inttypes.h>

/* How much of a file without a codec is taken as one chunk. */
enum { PLAIN_CHUNK_SIZE = 64 << 10 };

void stream_start(orc_stream *in, orc_file *file, orc_extent extent)
{
    if (!in->file) {
        in->bytes = mr_heap_buffer(file->heap);
        in->window.bytes = mr_heap_buffer(file->heap);
    }
    *in = (orc_stream){.file = file,
                       .at = "",
                       .start = extent.offset,
                       .end = extent.offset + extent.size,
                       .next = extent.offset,
                       .bytes = {in->bytes.data, 0, in->bytes.capacity},
                       .window = in->window};
}

void stream_free(orc_stream *in)
{
    mr_heap_buffer_free(&in->bytes);
    mr_heap_buffer_free(&in->window.bytes);
}

bool stream_damaged(const orc_stream *in, const char *cause)
{
    return orc_damaged(in->file, in->chunk ? in->chunk : in->start, cause);
}

void stream_skip(orc_stream *in, uint64_t size)
{
    size_t here = size_min(size, in->available);
    in->at += here;
    in->available -= here;
    in->skipped += size - here;
}

void stream_seek(orc_stream *in, const uint64_t *position)
{
    uint64_t chunk = in->start + size_min(position[0], in->end - in->start);
    uint64_t within = in->file->codec.plugin ? position[1] : 0;
    in->skipped = 0;
    if (chunk && chunk == in->chunk) {
        in->at = in->bytes.data + in->chunk_at;
        in->available = in->bytes.size - in->chunk_at;
    } else {
        in->chunk = 0;
        in->next = chunk;
        in->available = 0;
    }
    stream_skip(in, within);
}

static const char *take_stored(orc_stream *in, size_t size)
{
    if (size > in->end - in->next) {
        stream_damaged(in, "a compressed chunk runs past the end of its stream");
        return NULL;
    }
    in->next += size;
    orc_file *file = in->file;
    range_window *window = file->heap && !file->ranges.remote ? &file->window : &in->window;
    return range_read(&file->ranges, window, in->next - size, size, in->end);
}

bool stream_append_chunk(orc_stream *in)
{
    orc_file *file = in->file;
    in->chunk = in->next;
    in->chunk_at = in->bytes.size;
    size_t size = size_min(in->end - in->next, PLAIN_CHUNK_SIZE);
    bool plain = true;
    if (file->codec.plugin) {
        const char *header = take_stored(in, ORC_CHUNK_HEADER_SIZE);
        if (!header)
            return false;
        size = mr_load_bytes(header, ORC_CHUNK_HEADER_SIZE) / 2;
        plain = *header & 1;
    }
    const char *stored = take_stored(in, size);
    if (!stored)
        return false;
    block_codec *codec = plain ? &(block_codec){0} : &file->codec;
    /* A codec needs room for the largest chunk, which most streams never have. */
    const size_t largest = file->postscript->chunk_size;
    const bool is_direct = plain || in->bytes.capacity - in->bytes.size > largest + BLOCK_PADDING ||
                           (!file->heap && in->end - in->start > largest);
    mr_buffer *out = is_direct ? &in->bytes : &file->chunk;
    file->chunk.size = 0;
    if (!block_decompress(file->task, codec, stored, size, plain ? size : largest, out))
        return mr_fail_context(file->task, "the ORC chunk at offset %" PRIu64, in->chunk);
    mr_buffer_reserve(&in->bytes, file->chunk.size + BLOCK_PADDING);
    mr_buffer_append(&in->bytes, file->chunk.data, file->chunk.size);
    return true;
}

bool stream_fill(orc_stream *in, size_t size)
{
    if (in->available)
        memmove(in->bytes.data, in->at, in->available);
    in->bytes.size = in->available;
    if (!in->file->codec.plugin) {
        in->next += size_min(in->skipped, in->end - in->next);
        in->skipped = 0;
    }
    while (in->skipped > in->bytes.size || in->bytes.size - in->skipped < size) {
        if (in->skipped >= in->bytes.size) {
            in->skipped -= in->bytes.size;
            in->bytes.size = 0;
        }
        if (in->next == in->end)
            return stream_damaged(in, "a stream ends before its last value");
        if (!stream_append_chunk(in))
            return false;
    }
    in->at = in->bytes.data + in->skipped;
    in->available = in->bytes.size - in->skipped;
    in->skipped = 0;
    return true;
}

bool stream_long_varint(orc_stream *in, mr_uint128 *number)
{
    *number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint8_t *byte = (const uint8_t *)stream_take(in, 1);
        if (!byte)
            return false;
        if (shift == 126 && *byte > 3)
            return stream_damaged(in, "a number has more than 128 bits");
        *number |= (mr_uint128)(*byte & 0x7f) << shift;
        if (*byte < 0x80)
            return true;
    }
}
