/* column_writer.h - passes records, or a scan's batches, to an output format's write_columns. */
#ifndef CORE_COLUMN_WRITER_H
#define CORE_COLUMN_WRITER_H

#include "table/record_columns.h"

/* What a table's writer takes beyond its share: the records that wait here, and a codec's tables.
 */
enum { COLUMN_WRITER_MEMORY = 4 << 20 };

typedef struct column_writer {
    mr_task *task;
    const mr_output_format *format;
    const mr_schema *table; /* the output's; NULL if it has none */
    record_columns pending;
    size_t *sources;    /* for each of the table's columns, which of the records' it is */
    mr_vector *vectors; /* in the table's order */
} column_writer;

/* For a format that has write_columns, sets output->table from the types unless it is set. Fails if
 * the format needs a table and the records do not suit one. */
bool output_set_table(mr_task *task, const mr_output_format *format, mr_output *output);

/* Does output_set_table too. */
void column_writer_init(column_writer *self, mr_task *task, const mr_output_format *format,
                        mr_output *output);
/* `handle` is the format's writer. */
void column_writer_add(column_writer *self, void *handle, const mr_record *records, size_t count);
/* The scan's schema must be that of the output's records. */
void column_writer_add_scanned(column_writer *self, void *handle, mr_columns *batch);
/* Writes the records that are waiting for a batch to fill. */
void column_writer_flush(column_writer *self, void *handle);
/* Writes the last records, unless the task has failed, and frees the writer. */
void column_writer_finish(column_writer *self, void *handle);

#endif
