/* reader.c - Snappy for the readers of Parquet and ORC. Only packing needs libsnappy, which brings
 * C++'s library with it and slows each short job. */
#include "common/compression/chunks.h"
#include "unpack.h"

static const chunk_format format = {"snappy", 0, NULL, snappy_plain_bound, unpack_snappy};

static void *create(mr_task *task)
{
    return chunks_create(&format);
}

MR_CODEC(.name = "raw-snappy-reader", .summary = "reads raw-snappy, and loads no other library",
         .create = create, .destroy = chunks_destroy, .decompress = raw_block_decompress);
