#include "common/compression/chunks.h"

#include "base/bounds.h"
#include "common/writables/writable.h"

enum { LENGTH_SIZE = 4, HEADER_SIZE = 2 * LENGTH_SIZE };
/* The most that LZ4 takes at once. */
enum { MAX_RAW_SIZE = 0x7e000000 };

bool chunks_compress(mr_task *task, void *state, const char *data, size_t size, mr_buffer *out)
{
    const chunk_format *format = ((const chunk_reader *)state)->format;
    if (size == 0)
        mr_buffer_append(out, "\0\0\0\0", LENGTH_SIZE);
    for (size_t at = 0; at < size; at += format->plain_size) {
        size_t plain = size_min(size - at, format->plain_size);
        size_t header = out->size;
        store_be32(mr_buffer_reserve(out, HEADER_SIZE), (uint32_t)plain);
        out->size += HEADER_SIZE;
        format->pack(data + at, plain, out);
        store_be32(out->data + header + LENGTH_SIZE, (uint32_t)(out->size - header - HEADER_SIZE));
    }
    return true;
}

const char *chunks_gather(chunk_reader *reader, mr_flow *flow, size_t size)
{
    mr_buffer *gathered = &reader->gathered;
    const char *start = flow->in;
    size_t missing = size - gathered->size;
    size_t taken = size_min(missing, flow_input(flow));
    flow->in += taken;
    if (taken == size)
        return start;
    mr_buffer_append(gathered, start, taken);
    if (taken < missing)
        return NULL;
    gathered->size = 0;
    return gathered->data;
}

static bool fail_chunk(mr_task *task, const chunk_reader *reader, const char *cause)
{
    if (reader->any_block)
        return fail_damaged(task, reader->format->name, cause);
    return mr_fail(task,
                   "this is not %s data in Hadoop's framing, or it is damaged (%s); check that the "
                   "file's extension matches its contents",
                   reader->format->name, cause);
}

static bool take_length(mr_task *task, chunk_reader *reader, uint32_t length)
{
    if (reader->plain_left == 0) {
        reader->plain_left = length;
        reader->any_block = reader->any_block || length == 0;
        return length <= INT32_MAX || fail_chunk(task, reader, "a block's length is negative");
    }
    reader->packed_size = length;
    return (length > 0 && length <= CHUNK_LIMIT) ||
           fail_chunk(task, reader, "a chunk's length is 0 or over 64 MiB");
}

static bool take_chunk(mr_task *task, chunk_reader *reader, const char *chunk, mr_flow *flow)
{
    size_t room = reader->format->plain_bound(chunk, reader->packed_size);
    room = size_min(room, size_min(reader->plain_left, CHUNK_LIMIT));
    bool direct = room <= flow_room(flow);
    reader->staged.size = reader->staged_used = 0;
    char *out = direct ? flow->out : mr_buffer_reserve(&reader->staged, room);
    int64_t size = reader->format->unpack(chunk, reader->packed_size, out, room);
    if (size < 0)
        return fail_chunk(task, reader, "a chunk does not decode");
    if (direct)
        flow->out += size;
    else
        reader->staged.size = (size_t)size;
    reader->plain_left -= (uint32_t)size;
    reader->packed_size = 0;
    reader->any_block = true;
    return true;
}

/* Copies staged bytes to the flow's output. Returns whether all of them fitted. */
static bool flush_staged(chunk_reader *reader, mr_flow *flow)
{
    size_t left = reader->staged.size - reader->staged_used;
    size_t size = size_min(left, flow_room(flow));
    if (size)
        memcpy(flow->out, reader->staged.data + reader->staged_used, size);
    flow->out += size;
    reader->staged_used += size;
    return size == left;
}

bool chunks_decode(mr_task *task, void *state, mr_flow *flow)
{
    chunk_reader *reader = state;
    while (flush_staged(reader, flow)) {
        const char *bytes =
            chunks_gather(reader, flow, reader->packed_size ? reader->packed_size : LENGTH_SIZE);
        if (!bytes) {
            flow->done = flow->last;
            bool whole = reader->any_block && !reader->plain_left && !reader->gathered.size;
            return !flow->last || whole || fail_cut_short(task, reader->format->name);
        }
        if (reader->packed_size ? !take_chunk(task, reader, bytes, flow)
                                : !take_length(task, reader, load_be32(bytes)))
            return false;
    }
    return true;
}

/* Fast path: most records are one valid chunk that fits in `out`. Returns false for anything
 * else. */
static bool unpack_single_chunk(const chunk_format *format, const char *data, size_t size,
                                size_t limit, mr_buffer *out)
{
    if (size <= HEADER_SIZE || size > CHUNK_LIMIT ||
        load_be32(data + LENGTH_SIZE) != size - HEADER_SIZE)
        return false;
    uint32_t plain = load_be32(data);
    if (plain == 0 || plain > limit || plain > CHUNK_LIMIT || plain >= out->capacity - out->size ||
        format->unpack(data + HEADER_SIZE, size - HEADER_SIZE, out->data + out->size, plain) !=
            plain)
        return false;
    out->size += plain;
    return true;
}

bool chunks_decompress(mr_task *task, void *state, const char *data, size_t size, size_t limit,
                       mr_buffer *out)
{
    chunk_reader *reader = state;
    if (unpack_single_chunk(reader->format, data, size, limit, out))
        return true;
    reader->any_block = true;
    reader->plain_left = reader->packed_size = 0;
    reader->gathered.size = reader->staged.size = reader->staged_used = 0;
    return decode_whole(task, chunks_decode, reader, data, size, limit, out);
}

bool raw_block_compress(mr_task *task, void *state, const char *data, size_t size, mr_buffer *out)
{
    const chunk_format *format = ((const chunk_reader *)state)->format;
    if (size > MAX_RAW_SIZE)
        return mr_fail(task, "a block of %zu bytes is too large for %s", size, format->name);
    format->pack(data, size, out);
    return true;
}

/* A raw block need not state its size, so this first tries the room that `out` already has. */
bool raw_block_decompress(mr_task *task, void *state, const char *data, size_t size, size_t limit,
                          mr_buffer *out)
{
    const chunk_format *format = ((const chunk_reader *)state)->format;
    size_t bound = size_min(format->plain_bound(data, size), MAX_RAW_SIZE);
    size_t max_size = size_min(bound, limit);
    char *end = mr_buffer_reserve(out, 0);
    size_t room = size_min(max_size, out->capacity - out->size);
    int64_t plain = size && size <= MAX_RAW_SIZE ? format->unpack(data, size, end, room) : -1;
    if (plain < 0 && room < max_size && size <= MAX_RAW_SIZE)
        plain = format->unpack(data, size, mr_buffer_reserve(out, max_size), max_size);
    if (plain < 0)
        return fail_damaged(task, format->name,
                            bound > limit ? "a block does not decode, or expands beyond the limit"
                                          : "a block does not decode");
    out->size += (size_t)plain;
    return true;
}

void *chunks_create(const chunk_format *format)
{
    chunk_reader *reader = mr_alloc(sizeof *reader);
    reader->format = format;
    return reader;
}

void chunks_destroy(void *state)
{
    chunk_reader *reader = state;
    mr_buffer_free(&reader->gathered);
    mr_buffer_free(&reader->staged);
    free(reader);
}
