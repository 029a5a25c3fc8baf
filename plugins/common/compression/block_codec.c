#include "common/compression/block_codec.h"

#include "base/bounds.h"
#include "common/compression/flow.h"

const mr_codec *block_codec_plugin(mr_task *task, block_format format)
{
    static const char *const names[BLOCK_FORMAT_COUNT] = {[BLOCK_SNAPPY] = "raw-snappy",
                                                          [BLOCK_ZSTD] = "zstd",
                                                          [BLOCK_GZIP] = "gzip",
                                                          [BLOCK_ZLIB] = "deflate",
                                                          [BLOCK_BROTLI] = "brotli",
                                                          [BLOCK_DEFLATE] = "avro-deflate",
                                                          [BLOCK_LZ4] = "raw-lz4",
                                                          [BLOCK_HADOOP_LZ4] = "lz4",
                                                          [BLOCK_LZO] = "raw-lzo",
                                                          [BLOCK_HADOOP_LZO] = "lzo",
                                                          [BLOCK_SNAPPY_READER] =
                                                              "raw-snappy-reader"};
    return mr_plugin_load(task, MR_PLUGIN_CODEC, names[format]);
}

bool block_codec_open(mr_task *task, block_format format, block_codec *codec)
{
    *codec = (block_codec){0};
    if (format == BLOCK_NONE)
        return true;
    const mr_codec *plugin = block_codec_plugin(task, format);
    void *state = plugin ? plugin->create(task) : NULL;
    if (state)
        *codec = (block_codec){plugin, state, mr_record_limit(task)};
    return state != NULL;
}

void block_codec_close(block_codec *codec)
{
    if (codec->plugin)
        codec->plugin->destroy(codec->state);
    *codec = (block_codec){0};
}

bool block_compress(mr_task *task, block_codec *codec, const char *data, size_t size,
                    mr_buffer *out)
{
    if (codec->plugin)
        return codec->plugin->compress(task, codec->state, data, size, out);
    mr_buffer_append(out, data, size);
    return true;
}

bool block_decompress(mr_task *task, block_codec *codec, const char *data, size_t size,
                      size_t max_size, mr_buffer *out)
{
    size_t start = out->size;
    mr_buffer_reserve(out, max_size + BLOCK_PADDING);
    /* Pass at least the record limit, because the plugin's error tells the user to raise that. */
    if (!codec->plugin)
        mr_buffer_append(out, data, size);
    else if (!codec->plugin->decompress(task, codec->state, data, size,
                                        size_max(max_size, codec->limit), out))
        return false;
    return out->size - start <= max_size ||
           fail_damaged(task, codec->plugin ? codec->plugin->name : "uncompressed",
                        "a block is larger than its file allows");
}
