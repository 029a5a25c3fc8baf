/* blocks.h - finds the blocks of Hadoop's framing by their lengths, so that a file can be split. */
#ifndef SNAPPY_BLOCKS_H
#define SNAPPY_BLOCKS_H

#include "common/compression/chunks.h"

typedef struct snappy_state {
    chunk_reader chunks;
    uint32_t block_left; /* plain bytes in the later chunks of the block at *bit */
} snappy_state;

/* As mr_codec's. A block may have 2 GB, so this gives each of its chunks as a stream, and the same
 * state must go on to the block's end. */
bool snappy_next_block(mr_task *task, void *state, mr_file *file, uint64_t *bit, mr_buffer *out);
/* Passes whole blocks, so a split starts with one. */
bool snappy_skip_block(mr_task *task, void *state, mr_file *file, uint64_t *bit, uint64_t *size);

#endif
