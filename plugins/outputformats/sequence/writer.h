/*
 * writer.h - writes one SequenceFile.
 *
 * Each record is first encoded as a frame: the form that it has in an uncompressed file. The frames
 * between two sync marks form a block. Block boundaries depend only on the data, and blocks are
 * compressed on several threads.
 */
#ifndef SEQUENCE_WRITER_H
#define SEQUENCE_WRITER_H

#include "common/sequence/marked_file.h"
#include "common/sequence/sequence_column.h"

#include <mr/pieces.h>

#define METADATA_PREFIX "mrjob.sequence.metadata."
#define COMPRESSION_TYPE "mapreduce.output.fileoutputformat.compress.type"
#define BLOCK_SIZE_PROPERTY "io.seqfile.compress.blocksize"

/* clang-format off */
#define WRITER_PROPERTIES                                                                          \
    {COMPRESSION_TYPE, "RECORD; BLOCK with --compress",                                            \
     "What a SequenceFile compresses: NONE, each RECORD's value, or each BLOCK of records."},      \
    {BLOCK_SIZE_PROPERTY, "1000000; 32K in a MapFile",                                             \
     "The bytes of keys and values in a compressed block."},                                       \
    {METADATA_PREFIX "NAME", "", "An entry for the metadata in a SequenceFile's header."}
/* clang-format on */

/* Called with the stored key and the offset of a record at which a reader can start. */
typedef bool sequence_index_fn(mr_task *task, void *context, mr_value key, uint64_t offset);

/* Starts zeroed. The owner fills in the header and the columns, and may set the index fields
 * and a default block size. */
typedef struct sequence_writer {
    marked_file out; /* must be first, for its piece calls */
    sequence_header header;
    sequence_column columns[2];
    sequence_index_fn *index;
    void *index_context;
    uint64_t index_interval; /* the fewest records between two calls */
    size_t block_size;

    const mr_codec *codec;
    uint64_t records;
    uint64_t next_indexed;
} sequence_writer;

/* Sets the columns for the output's types. */
void writer_set_types(mr_task *task, sequence_writer *writer, const mr_output *output);
void writer_set_codec(sequence_writer *writer, const mr_codec *codec, sequence_compression type);
/* Sets the compression and the metadata from the job's properties. */
bool writer_configure(mr_task *task, sequence_writer *writer, const mr_output *output);
/* Takes only the cores and the memory from `output`. */
bool writer_start(mr_task *task, sequence_writer *writer, const char *path,
                  const mr_output *output);

/* An output format's pieces, encode and append. */
extern const mr_piece_calls writer_pieces;
uint64_t writer_piece_size(mr_task *task, const mr_output *output);
size_t frame_start(const char *data, size_t at);
bool writer_encode(mr_task *task, void *state, const mr_record *records, size_t count,
                   mr_buffer *out);
bool writer_append(mr_task *task, void *state, const char *data, size_t size);
/* Finishes the file, if one was started and the task has not failed. Frees the writer's
 * contents. */
bool writer_finish(mr_task *task, sequence_writer *writer);

/* The stored key of the frame at `frame`, and where the next frame begins. */
static inline mr_value frame_key(const char *frame)
{
    return mr_bytes(frame + SEQUENCE_FRAME_SIZE, load_be32(frame + 4));
}

static inline const char *frame_end(const char *frame)
{
    return frame + SEQUENCE_FRAME_SIZE + load_be32(frame);
}

#endif
