/* codec.h - compression. A codec may be entered by many threads, each with a state of its own. */
#ifndef MR_CODEC_H
#define MR_CODEC_H

#include "buffer.h"
#include "file.h"
#include "plugin.h"

/* The input and output buffers for one call to decode. The codec advances `in` and `out`. */
typedef struct mr_flow {
    const char *in;
    const char *in_end;
    char *out;
    char *out_end;
    bool last; /* no input follows in_end */
    bool done; /* set by the codec once the last input is decoded whole */
} mr_flow;

/* Its aliases hold its extension and its Hadoop class, so that either finds it. */
typedef struct mr_codec {
    MR_PLUGIN_FIELDS;
    const char *extension;  /* with the dot */
    const char *java_class; /* NULL if Hadoop has none */
    /* Creates a reusable state, which the caller destroys. Call it on the main thread. One state
     * serves either any mix of compress and decompress calls, or the decoding of one input. */
    void *(*create)(mr_task *task);
    void (*destroy)(void *state);
    /* Appends one complete stream. NULL for a codec that only reads. */
    bool (*compress)(mr_task *task, void *state, const char *data, size_t size, mr_buffer *out);
    /* Decompresses complete streams and appends the result. Fails if that exceeds `limit`. */
    bool (*decompress)(mr_task *task, void *state, const char *data, size_t size, size_t limit,
                       mr_buffer *out);
    /* Decodes concatenated streams until the input is used up or the output is full. Input that
     * ends inside a stream fails the task. NULL for a codec that cannot be a file of its own. */
    bool (*decode)(mr_task *task, void *state, mr_flow *flow);

    /* Optional. Uncompressed bytes for each stream of a large file. Default: 1 MiB. */
    size_t block_size;
    /* Optional, and makes files splittable. Appends the block at *bit as a complete stream, or
     * nothing at the end of the file, and advances *bit. *bit is 0 or a value from an earlier call.
     */
    bool (*next_block)(mr_task *task, void *state, mr_file *file, uint64_t *bit, mr_buffer *out);
    /* An optional pair, for a format whose other readers stop after the first of several
     * concatenated streams. compress_part appends a piece of a stream, on any thread. join_part
     * then sees the pieces' uncompressed bytes in order, with one state, and appends what goes
     * before each piece. Given NULL `data`, it appends the stream's trailer. */
    bool (*compress_part)(mr_task *task, void *state, const char *data, size_t size,
                          mr_buffer *out);
    void (*join_part)(void *state, const char *data, size_t size, mr_buffer *out);

    /* Optional, if blocks state their plain size: as next_block, but only gives that size, which is
     * 0 at the end. Splits are then found without decoding. */
    bool (*skip_block)(mr_task *task, void *state, mr_file *file, uint64_t *bit, uint64_t *size);
    bool has_index_files; /* NAME.index beside a file NAME is another tool's index, and no input */

    /* An optional pair, with which several processes join the pieces of one stream. take_joined
     * returns what the trailer needs to know of the pieces that a state has joined, under 4 GiB in
     * all, and forgets them. add_joined counts them as joined by another state. */
    uint64_t (*take_joined)(void *state);
    void (*add_joined)(void *state, uint64_t taken);

    /* Hadoop cannot split such a file, so a script may count on getting a small one whole. */
    bool ignores_split_size;
} mr_codec;

#define MR_CODEC(...) MR_DECLARE(MR_PLUGIN_CODEC, mr_codec, __VA_ARGS__)

#endif
