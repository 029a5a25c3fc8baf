/* heap.h - what mr_resize and arenas need to keep a block in its mr_heap. */
#ifndef CORE_HEAP_H
#define CORE_HEAP_H

#include <mr/heap.h>

/* NULL for ordinary memory. */
mr_heap *heap_of(const void *memory);
/* As mr_resize. `memory` is NULL, or a block of this heap. */
void *heap_resize(mr_heap *heap, void *memory, size_t size);

#endif
