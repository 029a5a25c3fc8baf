/* arena.c - the blocks behind an mr_arena. */
#include "base/bounds.h"
#include "context/heap.h"

enum { MIN_BLOCK = 4096, MAX_GROWN_BLOCK = 1 << 20, SLACK = 16 };

typedef struct mr_arena_block {
    struct mr_arena_block *previous;
    size_t size;
    char bytes[];
} block;

static char *add_block(mr_arena *arena, mr_heap *heap, size_t size)
{
    size_t grown = arena->blocks ? size_min(2 * arena->blocks->size, MAX_GROWN_BLOCK) : 0;
    size_t capacity = size_max(size_max(grown, MIN_BLOCK), size + 8);
    block *added = heap_resize(heap, NULL, sizeof *added + capacity + SLACK);
    added->previous = arena->blocks;
    added->size = capacity;
    *arena = (mr_arena){added->bytes + size, added->bytes + capacity, added};
    return added->bytes;
}

char *mr_arena_grow(mr_arena *arena, size_t size)
{
    return add_block(arena, heap_of(arena->blocks), size);
}

mr_arena mr_heap_arena(mr_heap *heap)
{
    mr_arena arena = {0};
    if (heap)
        add_block(&arena, heap, 0);
    return arena;
}

void mr_arena_clear(mr_arena *arena)
{
    block *last = arena->blocks;
    if (!last)
        return;
    if (last->previous) {
        /* One block of the whole size lets the next round of the same work allocate nothing. */
        size_t total = 0;
        for (const block *each = last; each; each = each->previous)
            total += each->size;
        mr_heap *heap = heap_of(last);
        mr_arena_free(arena);
        add_block(arena, heap, total);
    }
    arena->next = arena->blocks->bytes;
}

void mr_arena_free(mr_arena *arena)
{
    block *each = arena->blocks;
    arena->next = arena->end = NULL;
    arena->blocks = NULL;
    for (block *previous; each; each = previous) {
        previous = each->previous;
        mr_heap_free(each);
    }
}
