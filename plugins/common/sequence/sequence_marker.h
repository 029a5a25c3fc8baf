/*
 * sequence_marker.h - derives a sync marker from a file's contents, so that no record contains it.
 *
 * A reader finds the start of a split by searching for the marker, which Hadoop picks at random.
 * Ours must be the same on every run, so it is a hash of the header and the first block. A file
 * could still be stored as a value in another file that has the same header and first block. The
 * writer therefore searches its output for the marker. If it finds one, the finished file is
 * rewritten with the hash of the whole file as its marker.
 */
#ifndef COMMON_SEQUENCE_MARKER_H
#define COMMON_SEQUENCE_MARKER_H

#include "common/sequence/sequence_header.h"

/* Makes the sync mark of a file that starts with this header and this block. */
void sequence_marker_derive(const mr_buffer *header, const mr_buffer *block,
                            char sync[SEQUENCE_SYNC_SIZE]);
/* Whether the marker of this sync mark occurs in a block. */
bool sequence_marker_occurs(const char sync[SEQUENCE_SYNC_SIZE], const mr_buffer *block);
/* A marker_copy_fn for SequenceFiles. The new marker is the hash of the whole file. No offset
 * changes. */
bool sequence_marker_copy(mr_task *task, mr_file *from, mr_file *to, const mr_buffer *header);

/* Copies a file with a new marker. `header` is the file's, without its marker. */
typedef bool marker_copy_fn(mr_task *task, mr_file *from, mr_file *to, const mr_buffer *header);

#endif
