/* record_writer.h - passes records to an output format, as one part file. A failure is recorded on
 * the task. */
#ifndef CORE_RECORD_WRITER_H
#define CORE_RECORD_WRITER_H

#include "shuffle/key_codec.h"
#include "table/column_writer.h"

typedef struct writer {
    mr_task *task;
    const mr_output_format *format;
    mr_output output;
    void *handle;
    bool tried_opening;
    bool is_part; /* it writes the step's main output, as files */
    uint64_t records;
    key_codec types;
    mr_buffer encoded;
    bool batch_failed;  /* the format could not encode one of several records, and none was kept */
    bool takes_columns; /* the format gets all records through write_columns */
    column_writer columns;

    /* Piece N has the records that start from N times piece_size on; see mr/pieces.h. */
    uint64_t piece_size; /* 0 if the writer cuts no pieces */
    uint64_t position;   /* of the next record; in a range worker, among its own */
    uint64_t piece_end;

    /* Set in a range worker, whose records go in chunks to the attempt's writer_take. */
    void (*send_chunk)(void *context, const char *chunk, size_t size);
    void *send_context;
    bool sends_pairs; /* the chunks hold stored pairs, because the format cannot encode there */
} writer;

/* The path of this task's file with the given stem, as in part-r-00003. The caller frees it. */
char *part_path(mr_task *task, const char *stem);

/* Copies `output` and its path. A lazy writer creates nothing before its first record. */
void writer_init(writer *self, mr_task *task, const mr_output_format *format,
                 const mr_output *output, bool lazy);
/* The writer of the step's main output. */
void writer_init_part(writer *self, mr_task *task, const step *of, size_t memory);
emitter writer_emitter(writer *self);
void writer_add(writer *self, mr_value key, mr_value value);
void writer_add_batch(writer *self, const mr_record *records, size_t count);
/* The same, but if the format refuses some record, it writes none and returns false with no
 * failure. Adding them one by one then shows which it is. */
bool writer_try_batch(writer *self, const mr_record *records, size_t count);
/* Whether writer_add_columns can take the rows of this table. */
bool writer_takes_table(const writer *self, const mr_schema *schema);
/* Writes the rows of a scan's batch that passed, without making records of them. */
void writer_add_columns(writer *self, mr_columns *batch);
/* Writes or sends the buffered output. */
void writer_flush(writer *self);
/* Decides whether chunks hold encoded output or stored pairs. Call it before forking range
 * workers. */
void writer_expect_chunks(writer *self);
/* After writer_expect_chunks: the file to which chunks are appended unchanged, or NULL. */
mr_file *writer_plain_file(const writer *self);
/* Writes a chunk that a range worker sent. PAIR_SLACK bytes past it must be readable. */
void writer_take(writer *self, const char *chunk, size_t size);
/* How many of a chunk's bytes hold the records that start less than `distance` into it, by
 * position. Adds their number to *rows, if the format takes columns. */
size_t writer_chunk_head(const writer *self, const char *chunk, size_t size, uint64_t distance,
                         uint64_t *rows);
/* Opens a lazy writer. */
bool writer_open(writer *self);
/* Ends a piece, as the format's `end` does. */
void writer_end_piece(writer *self, mr_buffer *summary);
/* Finishes the file and frees the writer, after a failure too. */
bool writer_close(writer *self);

#endif
