/* stream.h - one stream's bytes, decompressed a chunk at a time and only when they are needed. */
#ifndef ORC_STREAM_H
#define ORC_STREAM_H

#include "base/varint.h"
#include "file.h"

/* Starts zeroed, and keeps its memory from one stream_start to the next. */
typedef struct orc_stream {
    orc_file *file;
    const char *at; /* the unread part of `bytes` */
    size_t available;
    uint64_t skipped; /* bytes still to be passed over; while any are, none is available */
    uint64_t start;
    uint64_t end;
    uint64_t next;   /* where the next chunk lies in the file */
    uint64_t chunk;  /* and the last one, if it is still in `bytes`; otherwise 0 */
    size_t chunk_at; /* where it starts in them */
    mr_buffer bytes;
    range_window window;
} orc_stream;

void stream_start(orc_stream *in, orc_file *file, orc_extent extent);
void stream_free(orc_stream *in);
/* Moves to a row group, given its chunk's offset and, with a codec, the offset within the chunk. */
void stream_seek(orc_stream *in, const uint64_t *position);
void stream_skip(orc_stream *in, uint64_t size);
/* Appends the next chunk to `bytes`. */
bool stream_append_chunk(orc_stream *in);
__attribute__((cold)) bool stream_damaged(const orc_stream *in, const char *cause);

bool stream_fill(orc_stream *in, size_t size);
bool stream_long_varint(orc_stream *in, mr_uint128 *number);

/* Returns the next bytes, valid until the next call, or NULL on failure. BLOCK_PADDING more may be
 * read. */
static inline const char *stream_take(orc_stream *in, size_t size)
{
    if (MR_UNLIKELY(in->available < size) && !stream_fill(in, size))
        return NULL;
    in->available -= size;
    in->at += size;
    return in->at - size;
}

/* Reads a varint of up to 128 bits. */
MR_INLINE bool stream_varint(orc_stream *in, mr_uint128 *number)
{
    uint64_t small;
    const char *next = varint_read(in->at, in->at + in->available, &small);
    if (MR_UNLIKELY(!next))
        return stream_long_varint(in, number);
    in->available -= (size_t)(next - in->at);
    in->at = next;
    *number = small;
    return true;
}

#endif
