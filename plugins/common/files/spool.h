/*
 * spool.h - holds bytes that a writer will copy to its file in another order.
 *
 * What does not fit in memory goes to the task's scratch folder, so the size of a stripe or row
 * group need not depend on the memory.
 */
#ifndef COMMON_SPOOL_H
#define COMMON_SPOOL_H

#include <mr.h>

typedef struct spool {
    mr_task *task;
    size_t memory;
    int descriptor;   /* of a file with no name, or -1 */
    uint64_t spilled; /* how many of the first bytes are in it */
    mr_buffer bytes;  /* the rest */
} spool;

static inline spool spool_open(mr_task *task, size_t memory)
{
    return (spool){.task = task, .memory = memory, .descriptor = -1};
}

static inline uint64_t spool_size(const spool *self)
{
    return self->spilled + self->bytes.size;
}

static inline void spool_clear(spool *self)
{
    self->spilled = self->bytes.size = 0;
}

bool spool_append(spool *self, const char *data, size_t size);
/* Appends some of the bytes to a file. */
bool spool_copy(spool *self, uint64_t offset, uint64_t size, mr_file *out);
void spool_close(spool *self);

#endif
