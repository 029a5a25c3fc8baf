/*
 * partition_writer.h - the output of a step with --partition-by, as a format that wraps the step's.
 *
 * It takes the partition columns out of each record, and the rest waits in file_buffers.h. A format
 * that can encode does so at once, and so on every range worker. At the end each partition gets one
 * file.
 */
#ifndef CORE_PARTITION_WRITER_H
#define CORE_PARTITION_WRITER_H

#include "output/file_buffers.h"
#include "output/record_writer.h"

/* As writer_init_part. */
void writer_init_partitioned(writer *self, mr_task *task, const step *of, size_t memory);

/* For such a writer. */
file_buffers *partition_writer_buffers(const writer *self);
/* Spills all that it has been given. */
void partition_writer_spill(writer *self);

#endif
