/*
 * chunks.h - the framing that Hadoop puts around raw Snappy, LZ4 and LZO blocks.
 *
 * A block starts with its uncompressed length in 4 bytes. Chunks follow until they add up to that
 * length; each is a 4-byte compressed length and a raw block. There is no magic number and no
 * checksum.
 */
#ifndef COMMON_CHUNKS_H
#define COMMON_CHUNKS_H

#include "common/compression/flow.h"

/* Hadoop's chunks are 256 KiB unless its buffers were enlarged. */
enum { CHUNK_LIMIT = 64 << 20 };

typedef struct chunk_format {
    const char *name;
    size_t plain_size; /* the most uncompressed bytes that Hadoop's buffers allow in a chunk */
    /* Compresses the data into one raw block and appends it. */
    void (*pack)(const char *data, size_t size, mr_buffer *out);
    /* An upper bound on the uncompressed size of a valid raw block. */
    size_t (*plain_bound)(const char *data, size_t size);
    /* Returns the uncompressed size, or -1 if the block is damaged or does not fit. */
    int64_t (*unpack)(const char *data, size_t size, char *out, size_t room);
} chunk_format;

/* Starts zeroed, except for `format`. */
typedef struct chunk_reader {
    const chunk_format *format;
    bool any_block;
    uint32_t plain_left;  /* uncompressed bytes left in the current block */
    uint32_t packed_size; /* of the next chunk, once its length has been read */
    mr_buffer gathered;   /* a length or a chunk that arrived in pieces */
    mr_buffer staged;     /* decompressed bytes that did not fit in the output */
    size_t staged_used;
} chunk_reader;

/* A codec's `compress`, `decode` and `decompress`, for a state that is or starts with a
 * chunk_reader. */
bool chunks_compress(mr_task *task, void *state, const char *data, size_t size, mr_buffer *out);
bool chunks_decode(mr_task *task, void *state, mr_flow *flow);
bool chunks_decompress(mr_task *task, void *state, const char *data, size_t size, size_t limit,
                       mr_buffer *out);
/* Returns the next `size` bytes, valid until the next call; NULL if the input runs out first. */
const char *chunks_gather(chunk_reader *reader, mr_flow *flow, size_t size);
/* A codec's `compress` and `decompress` for one raw block with no framing, on the same state. */
bool raw_block_compress(mr_task *task, void *state, const char *data, size_t size, mr_buffer *out);
bool raw_block_decompress(mr_task *task, void *state, const char *data, size_t size, size_t limit,
                          mr_buffer *out);

void *chunks_create(const chunk_format *format);
/* Frees a state that is or starts with a chunk_reader. */
void chunks_destroy(void *state);

#endif
