/*
 * compressor.h - compresses a writer's blocks on several threads and returns them in order.
 *
 * The writer fills compressor_block() and submits it wherever its format ends a block. Threads
 * start only once there is a second block. The caller's own thread counts as one of `cores`.
 */
#ifndef BASE_COMPRESSOR_H
#define BASE_COMPRESSOR_H

#include <mr/heap.h>

enum { BLOCK_PARTS = 4 };

/* The compressor owns the buffers, and empties them before it reuses the block. */
typedef struct output_block {
    mr_buffer plain[BLOCK_PARTS]; /* one for each section; most formats use only the first */
    uint64_t records;             /* for the writer's use; starts at 0 */
    mr_buffer packed;
} output_block;

typedef struct compressor_options {
    const mr_codec *codec; /* may be NULL if `pack` needs none */
    int cores;
    size_t memory;     /* the budget for all waiting blocks */
    size_t block_size; /* the usual uncompressed size of a block */
    mr_heap *heap;     /* for the blocks, or NULL */
    void *context;
    /* Fills block->packed. It may run on any thread, and has `codec_state` to itself. If NULL,
     * plain[0] is compressed as one stream. */
    bool (*pack)(mr_task *task, void *context, void *codec_state, output_block *block);
    /* Receives the compressed blocks in order, on the writer's thread, during submit and flush. */
    bool (*emit)(mr_task *task, void *context, const output_block *block);
} compressor_options;

typedef struct compressor compressor;

/* Copies the options. */
compressor *compressor_open(mr_task *task, const compressor_options *options);
/* The block being filled, until the next submit. */
output_block *compressor_block(compressor *blocks);
bool compressor_submit(compressor *blocks);
/* Emits every submitted block. */
bool compressor_flush(compressor *blocks);
/* Drops what was not flushed. Accepts NULL. */
void compressor_close(compressor *blocks);

#endif
