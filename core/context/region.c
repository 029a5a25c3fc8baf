#include "context/region.h"

#include "base/bounds.h"
#include "context/task.h"

#include <errno.h>
#include <malloc.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, SMALL_END = 128 << 10, MAX_HEAP_BLOCK = 16 << 20 };

static region map(size_t size, int sharing)
{
    char *data =
        mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
        task_fatal("out of memory when mapping %zu bytes (%s); free some or lower --memory", size,
                   strerror(errno));
    return (region){data, size};
}

void region_prefer_huge_pages(char *data, size_t size)
{
    size_t skipped = -(uintptr_t)data % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE)
        madvise(data + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

region region_map(size_t size)
{
    region mapped = map(size, MAP_PRIVATE);
    region_prefer_huge_pages(mapped.data, size);
    return mapped;
}

region region_map_two_ended(size_t size)
{
    region mapped = map(size, MAP_PRIVATE);
    if (size > 2 * (size_t)SMALL_END)
        region_prefer_huge_pages(mapped.data + SMALL_END, size - 2 * (size_t)SMALL_END);
    return mapped;
}

/* A page fault costs as much as clearing 20 pages, and malloc would map each large block anew. So
 * this grows the heap once, and asks for huge pages there. It frees all but some untouched padding,
 * which makes later blocks start SMALL_END before the first huge page. */
void region_prepare_heap(size_t size)
{
    static void *volatile padding;
    if (padding || size < 4 * (size_t)HUGE_PAGE || !mallopt(M_MMAP_MAX, 0))
        return;
    mallopt(M_TRIM_THRESHOLD, (int)size + 2 * HUGE_PAGE);
    char *heap = malloc(size);
    size_t skipped = -((uintptr_t)heap + SMALL_END) % HUGE_PAGE;
    if (heap)
        region_prefer_huge_pages(heap + SMALL_END, size - SMALL_END);
    padding = heap ? realloc(heap, skipped + 1) : NULL;
    mallopt(M_MMAP_THRESHOLD, (int)size_min(size / 4, MAX_HEAP_BLOCK));
    mallopt(M_MMAP_MAX, UINT16_MAX);
}

region region_map_shared(size_t size)
{
    return map(size, MAP_SHARED);
}

void region_unmap(region *self)
{
    if (self->data)
        munmap(self->data, self->size);
    *self = (region){0};
}
