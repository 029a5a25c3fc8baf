/*
 * file_writers.h - processes that write a reducer's partitions or named outputs side by side.
 *
 * Each takes ranges of the files' names, and writes those files whole, as the attempt would.
 */
#ifndef CORE_FILE_WRITERS_H
#define CORE_FILE_WRITERS_H

#include "output/file_buffers.h"

/* With fewer cores, the attempt and its threads for compression keep up. */
enum { MIN_FILE_WRITERS = 8 };

/* Writes every file and empties the buffers, unless this process has threads. */
void file_writers_run(file_buffers *buffers, size_t memory);

#endif
