/*
 * pieces.h - lets many processes write one reducer's part. mr.h does not include it.
 *
 * The engine cuts the part's records into pieces, at places that depend only on the records. It may
 * then open more writers in other processes, each for some of the pieces. What those write to their
 * files goes into the part's file, in order. The bytes must be the same either way.
 */
#ifndef MR_PIECES_H
#define MR_PIECES_H

#include "output.h"

typedef struct mr_piece_calls {
    /* The size of a piece, or 0 for no pieces. It counts the bytes from `encode` or, for
     * write_columns, each record's data and 16 more. */
    uint64_t (*size)(mr_task *task, const mr_output *output);
    /* The writer's file, which must be the first that `open` creates. */
    mr_file *(*file)(void *writer);
    /* Ends a piece, which may be empty, so that later bytes do not depend on it. What `open` wrote
     * is a piece too. Given a `summary`, it also writes all that it holds, and moves to `summary`
     * what the end of the file must say of the piece. A piece cannot know its offset in the file.
     */
    bool (*end)(mr_task *task, void *writer, mr_buffer *summary);
    /* Gives the part's own writer the next piece's summary, unless that is empty. The file's size
     * then includes that piece, and no later one. */
    void (*add)(void *writer, const char *summary, size_t size);

    /* The rest is optional. */

    /* Tells another writer that it starts a piece, and how many rows come before that. */
    void (*start)(void *writer, uint64_t rows);
    /* Whether the writer must see more of the part's first records, from which it decides something
     * for the whole file. Each of the other writers gets them, and what it writes is dropped. The
     * end of the first piece must settle it. */
    bool (*is_unsettled)(void *writer);
    /* For bytes from `encode`: the offset of the first record that starts at `at` or later, or of
     * their end. Without it, `append` must accept bytes that are cut anywhere. */
    size_t (*record_start)(const char *data, size_t at);
    uint64_t reserved[4];
} mr_piece_calls;

#endif
