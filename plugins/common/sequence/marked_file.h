/*
 * marked_file.h - a file of blocks between sync markers, as SequenceFile and Avro write it.
 *
 * The header ends with the marker, which depends on the first block (sequence_marker.h). So the
 * header waits for that block.
 */
#ifndef COMMON_MARKED_FILE_H
#define COMMON_MARKED_FILE_H

#include "base/compressor.h"
#include "common/sequence/sequence_marker.h"

/* The owner sets the first three fields. */
typedef struct marked_file {
    mr_file *file;
    compressor *blocks;
    mr_buffer header; /* without its marker */

    char sync[SEQUENCE_SYNC_SIZE];
    bool has_header;
    bool marker_in_data;
} marked_file;

/* Call it before writing each block. It writes the header before the first. */
bool marked_file_begin_block(marked_file *self, const mr_buffer *stored);
/* Writes every block that waits. */
bool marked_file_flush(marked_file *self);
/* Finishes the file, if there is one and the task has not failed, and frees the contents. If the
 * data holds the marker, `copy` gives the file another. */
bool marked_file_close(mr_task *task, marked_file *self, marker_copy_fn *copy);

/* The piece size for blocks of this size. A piece's last block is short, so it has several. */
uint64_t marked_piece_size(uint64_t block_size);

/* mr_piece_calls for a writer that starts with a marked_file. A summary is one byte. */
mr_file *marked_file_of(void *writer);
bool marked_file_end_piece(mr_task *task, void *writer, mr_buffer *summary);
void marked_file_add_piece(void *writer, const char *summary, size_t size);
bool marked_file_lacks_marker(void *writer);

#endif
