/*
 * heap.h - memory for a format whose needs follow from the file, and not from --memory. mr.h does
 * not include it.
 *
 * Once a heap has used its share, further blocks lie in a mapped scratch file, whose pages the
 * kernel can take back. mr_resize, buffers and arenas keep a block in its heap as it grows. A block
 * must never reach free(), nor be changed by a forked process. Safe on any thread.
 */
#ifndef MR_HEAP_H
#define MR_HEAP_H

#include "../mr.h"

typedef struct mr_heap mr_heap;

/* Returns NULL if `memory` is `enough` or more, or outside an attempt. The other calls then give
 * ordinary memory. */
MR_API mr_heap *mr_heap_open(mr_task *task, size_t memory, size_t enough);
/* Its blocks must have been released. Accepts NULL. */
MR_API void mr_heap_close(mr_heap *heap);

/* Zeroed memory. A full disk ends the process, as a lack of memory does. */
MR_API __attribute__((returns_nonnull)) void *mr_heap_alloc(mr_heap *heap, size_t size);
/* Releases a block of any heap, or ordinary memory. Accepts NULL. */
MR_API void mr_heap_free(void *memory);

/* An empty arena. mr_arena_free releases it. */
MR_API mr_arena mr_heap_arena(mr_heap *heap);

/* An empty buffer. Release it with mr_heap_buffer_free. */
static inline mr_buffer mr_heap_buffer(mr_heap *heap)
{
    mr_buffer buffer = {heap ? (char *)mr_heap_alloc(heap, 1) : NULL, 0, heap != NULL};
    return buffer;
}

static inline void mr_heap_buffer_free(mr_buffer *buffer)
{
    mr_heap_free(buffer->data);
    memset(buffer, 0, sizeof *buffer);
}

#endif
