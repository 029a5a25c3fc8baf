/*
 * block_codec.h - compresses the blocks of a columnar file, which states their sizes itself.
 *
 * The work is done by codec plugins, so a job loads only the library that its files need.
 */
#ifndef COMMON_BLOCK_CODEC_H
#define COMMON_BLOCK_CODEC_H

#include <mr.h>

typedef enum block_format {
    BLOCK_NONE,
    BLOCK_SNAPPY,
    BLOCK_SNAPPY_READER, /* quicker to load, but cannot compress */
    BLOCK_ZSTD,
    BLOCK_GZIP,
    BLOCK_ZLIB,
    BLOCK_DEFLATE, /* with no header or checksum */
    BLOCK_BROTLI,
    BLOCK_LZ4,
    BLOCK_HADOOP_LZ4, /* in the framing of chunks.h */
    BLOCK_LZO,
    BLOCK_HADOOP_LZO,
    BLOCK_FORMAT_COUNT
} block_format;

/* This many bytes after a decompressed block may be read. */
enum { BLOCK_PADDING = 64 };

/* For one thread. All zeros is a valid codec of BLOCK_NONE, which copies. */
typedef struct block_codec {
    const mr_codec *plugin;
    void *state;
    size_t limit;
} block_codec;

/* The plugin of a format other than BLOCK_NONE, as base/compressor.h takes it. NULL on failure. */
const mr_codec *block_codec_plugin(mr_task *task, block_format format);

/* Call it on the main thread. */
bool block_codec_open(mr_task *task, block_format format, block_codec *codec);
/* Leaves the codec zeroed. */
void block_codec_close(block_codec *codec);

bool block_compress(mr_task *task, block_codec *codec, const char *data, size_t size,
                    mr_buffer *out);
/* Decompresses straight to the end of `out`. More than `max_size` bytes mean damage. It reserves
 * that many first, so check a size that a file declares. */
bool block_decompress(mr_task *task, block_codec *codec, const char *data, size_t size,
                      size_t max_size, mr_buffer *out);

#endif
