/* snappy.c - Snappy as raw blocks, in Hadoop's framing, and in Avro's: a block and a CRC-32. */
#include "blocks.h"
#include "common/writables/writable.h"
#include "unpack.h"

#include <libdeflate.h>
#include <snappy-c.h>

enum { HADOOP_CHUNK_SIZE = 218422, CRC_SIZE = 4 };

static void pack(const char *data, size_t size, mr_buffer *out)
{
    size_t packed = snappy_max_compressed_length(size);
    snappy_compress(data, size, mr_buffer_reserve(out, packed), &packed);
    out->size += packed;
}

static const chunk_format format = {"snappy", HADOOP_CHUNK_SIZE, pack, snappy_plain_bound,
                                    unpack_snappy};

static void *create(mr_task *task)
{
    snappy_state *self = mr_alloc(sizeof *self);
    self->chunks.format = &format;
    return self;
}

static bool compress_avro(mr_task *task, void *state, const char *data, size_t size, mr_buffer *out)
{
    pack(data, size, out);
    store_be32(mr_buffer_reserve(out, CRC_SIZE), libdeflate_crc32(0, data, size));
    out->size += CRC_SIZE;
    return true;
}

static bool decompress_avro(mr_task *task, void *state, const char *data, size_t size, size_t limit,
                            mr_buffer *out)
{
    if (size <= CRC_SIZE)
        return fail_cut_short(task, "snappy");
    size -= CRC_SIZE;
    size_t plain = snappy_plain_bound(data, size);
    if (plain > limit)
        return fail_over_limit(task, limit);
    char *room = mr_buffer_reserve(out, plain);
    if (unpack_snappy(data, size, room, plain) < 0)
        return fail_damaged(task, "snappy", "a block does not decode");
    if (libdeflate_crc32(0, room, plain) != load_be32(data + size))
        return fail_damaged(task, "snappy", "wrong checksum");
    out->size += plain;
    return true;
}

MR_CODEC(.name = "snappy",
         .aliases = ".snappy SnappyCodec org.apache.hadoop.io.compress.SnappyCodec",
         .summary = "Snappy in Hadoop's framing", .extension = ".snappy",
         .java_class = "org.apache.hadoop.io.compress.SnappyCodec", .create = create,
         .destroy = chunks_destroy, .compress = chunks_compress, .decompress = chunks_decompress,
         .decode = chunks_decode, .block_size = (size_t)4 * HADOOP_CHUNK_SIZE,
         .next_block = snappy_next_block, .skip_block = snappy_skip_block,
         .ignores_split_size = true);

MR_CODEC(.name = "avro-snappy", .summary = "a raw Snappy block and a CRC-32, inside Avro files",
         .create = create, .destroy = chunks_destroy, .compress = compress_avro,
         .decompress = decompress_avro);

MR_CODEC(.name = "raw-snappy", .summary = "a raw Snappy block, inside Parquet and ORC files",
         .create = create, .destroy = chunks_destroy, .compress = raw_block_compress,
         .decompress = raw_block_decompress);
