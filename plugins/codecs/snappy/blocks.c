#include "blocks.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "base/varint.h"
#include "common/writables/writable.h"

#include <inttypes.h>

/* INSIDE_BLOCK is added to a position between two chunks of a block. */
enum { LENGTH_SIZE = 4, HEADER_SIZE = 2 * LENGTH_SIZE, MAX_VARINT_SIZE = 5, INSIDE_BLOCK = 1 };

static bool read_more(mr_task *task, mr_file *file, uint64_t *offset, size_t size, mr_buffer *out)
{
    if (mr_file_read(file, *offset, mr_buffer_reserve(out, size), size) != (int64_t)size)
        return fail_cut_short(task, "snappy");
    *offset += size;
    out->size += size;
    return true;
}

static bool fail_framing(mr_task *task, uint64_t offset)
{
    fail_damaged(task, "snappy", "a chunk does not fit its block");
    return mr_fail_context(task, "offset %" PRIu64, offset);
}

/* Appends the next chunk as a block of its own, or only its start. Appends nothing at the end. */
static bool read_chunk(mr_task *task, snappy_state *self, mr_file *file, uint64_t *bit, bool whole,
                       mr_buffer *out)
{
    const size_t start = out->size;
    uint64_t offset = *bit / 8;
    if (*bit % 8 != INSIDE_BLOCK)
        self->block_left = 0;
    for (; !self->block_left; out->size = start) {
        if (offset && offset == mr_file_size(file))
            return true;
        if (!read_more(task, file, &offset, LENGTH_SIZE, out))
            return false;
        self->block_left = load_be32(out->data + start);
    }
    mr_buffer_append(out, "size", LENGTH_SIZE);
    if (!read_more(task, file, &offset, LENGTH_SIZE, out))
        return false;
    const size_t packed = load_be32(out->data + start + LENGTH_SIZE);
    const uint64_t end = offset + packed;
    if (self->block_left > INT32_MAX || packed > CHUNK_LIMIT)
        return fail_framing(task, *bit / 8);
    if (end > mr_file_size(file))
        return fail_cut_short(task, "snappy");
    if (!read_more(task, file, &offset, whole ? packed : size_min(packed, MAX_VARINT_SIZE), out))
        return false;
    uint64_t plain;
    if (!varint_read(out->data + start + HEADER_SIZE, out->data + out->size, &plain) ||
        plain > self->block_left || (!plain && packed > 1))
        return fail_framing(task, *bit / 8);
    store_be32(out->data + start, (uint32_t)plain);
    if (!plain) /* An empty block has no chunk. */
        out->size = start + LENGTH_SIZE;
    self->block_left -= (uint32_t)plain;
    *bit = end * 8 + (self->block_left ? INSIDE_BLOCK : 0);
    return true;
}

bool snappy_next_block(mr_task *task, void *state, mr_file *file, uint64_t *bit, mr_buffer *out)
{
    return read_chunk(task, state, file, bit, true, out);
}

/* On a store, read through the block: that is faster than a new request for each header. */
bool snappy_skip_block(mr_task *task, void *state, mr_file *file, uint64_t *bit, uint64_t *size)
{
    SCOPED(mr_buffer_free) mr_buffer chunk = {0};
    *size = 0;
    do {
        chunk.size = 0;
        if (!read_chunk(task, state, file, bit, strstr(mr_file_path(file), "://"), &chunk))
            return false;
        *size += chunk.size ? load_be32(chunk.data) : 0;
    } while (*bit % 8 == INSIDE_BLOCK);
    return true;
}
