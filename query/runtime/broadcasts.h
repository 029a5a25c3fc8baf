/* broadcasts.h - all the blocks of a broadcast at once, so that threads can read them. */
#ifndef SQL_BROADCASTS_H
#define SQL_BROADCASTS_H

#include "query/runtime/blocks.h"

/* Starts zeroed. */
typedef struct sql_broadcast {
    mr_buffer blocks;   /* of sql_records, in order */
    mr_buffer mappings; /* of sql_region */
    mr_arena copies;    /* the blocks, if their files could not be mapped */
} sql_broadcast;

/* `path` is a file or a folder. Whether it has so few files and bytes that each task may read it.
 */
bool sql_broadcast_is_small(const char *path, size_t max_size);
/* A failure is recorded on the task. */
void sql_broadcast_open(sql_broadcast *self, const char *path);
void sql_broadcast_close(sql_broadcast *self);

#endif
