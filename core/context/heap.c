/* heap.c - cuts blocks from extents of memory, and then of a scratch file. A block's size is a
 * power of two, and a freed one serves the next of that size. */
#include "context/heap.h"

#include "base/bounds.h"
#include "context/task.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* SLACK lets a power of two and some padding fit the block of that power. */
enum { MIN_ORDER = 6, MAX_ORDER = 46, SLACK = 80, EXTENT_UNIT = 256 << 10 };

typedef struct header {
    struct header *next_free;
    size_t size; /* that was asked for */
} header;

typedef struct extent {
    struct extent *next;
    char *data;
    size_t size;
    size_t used;
    bool is_mapped;
} extent;

struct mr_heap {
    mr_heap *next;
    mr_task *task;
    size_t room;  /* what is left of its memory */
    size_t total; /* of the extents */
    extent *extents;
    int file; /* or -1 */
    off_t file_size;
    header *freed[MAX_ORDER + 1];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static mr_heap *heaps;
static atomic_size_t heap_count;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* Job code may fork while a writer's thread holds the lock. */
__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(take_lock, release_lock, release_lock);
}

mr_heap *mr_heap_open(mr_task *task, size_t memory, size_t enough)
{
    if (memory >= enough || !task->info.work_dir)
        return NULL;
    mr_heap *self = mr_alloc(sizeof *self);
    take_lock();
    *self = (mr_heap){heaps, task, memory, .file = -1};
    heaps = self;
    heap_count++;
    release_lock();
    return self;
}

void mr_heap_close(mr_heap *heap)
{
    if (!heap)
        return;
    take_lock();
    mr_heap **link = &heaps;
    while (*link != heap)
        link = &(*link)->next;
    *link = heap->next;
    heap_count--;
    release_lock();
    for (extent *each = heap->extents, *next; each; each = next) {
        next = each->next;
        if (each->is_mapped)
            munmap(each->data, each->size);
        else
            free(each->data);
        free(each);
    }
    if (heap->file >= 0)
        close(heap->file);
    free(heap);
}

mr_heap *heap_of(const void *memory)
{
    if (!memory || !heap_count)
        return NULL;
    mr_heap *found = NULL;
    take_lock();
    for (mr_heap *heap = heaps; heap && !found; heap = heap->next)
        for (const extent *each = heap->extents; each; each = each->next)
            found = (uintptr_t)memory - (uintptr_t)each->data < each->size ? heap : found;
    release_lock();
    return found;
}

/* It is made beside the attempt's folder, which may not exist yet. */
static bool open_file(mr_heap *self)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s-heap-XXXXXX", self->task->info.work_dir);
    self->file = mkostemp(path, O_CLOEXEC);
    return self->file >= 0 && unlink(path) == 0;
}

/* The disk's space is claimed first, since a store to a page that has none raises SIGBUS. */
static char *map_more(mr_heap *self, size_t size)
{
    if (self->file < 0 && !open_file(self))
        return NULL;
    do
        errno = posix_fallocate(self->file, self->file_size, (off_t)size);
    while (errno == EINTR);
    if (errno)
        return NULL;
    char *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, self->file, self->file_size);
    self->file_size += (off_t)size;
    return data == MAP_FAILED ? NULL : data;
}

/* Extents grow with the heap, so that they are few. Returns NULL with errno set. */
static extent *add_extent(mr_heap *self, size_t least)
{
    size_t size = (size_max(least, self->total / 2) / EXTENT_UNIT + 1) * EXTENT_UNIT;
    const bool is_mapped = least > self->room;
    if (!is_mapped) {
        size = size_min(size, self->room);
        self->room -= size;
    }
    extent *added = malloc(sizeof *added);
    char *data = !added ? NULL : is_mapped ? map_more(self, size) : malloc(size);
    if (!data) {
        free(added);
        return NULL;
    }
    *added = (extent){.data = data, .size = size, .is_mapped = is_mapped};
    self->total += size;
    return added;
}

static unsigned order_of(size_t size)
{
    const size_t least = (size_t)1 << MIN_ORDER;
    return size <= least + SLACK ? MIN_ORDER : 64 - (unsigned)__builtin_clzll(size - SLACK - 1);
}

static header *take_block(mr_heap *self, unsigned order)
{
    header *block = self->freed[order];
    if (block) {
        self->freed[order] = block->next_free;
        return block;
    }
    const size_t size = sizeof *block + ((size_t)1 << order) + SLACK;
    extent **link = &self->extents;
    while (*link && (*link)->size - (*link)->used < size)
        link = &(*link)->next;
    if (!*link && !(*link = add_extent(self, size)))
        return NULL;
    block = (header *)(void *)((*link)->data + (*link)->used);
    (*link)->used += size;
    return block;
}

static void release_block(mr_heap *self, header *block)
{
    take_lock();
    block->next_free = self->freed[order_of(block->size)];
    self->freed[order_of(block->size)] = block;
    release_lock();
}

void *heap_resize(mr_heap *heap, void *memory, size_t size)
{
    if (!heap)
        return mr_resize(memory, size, 1);
    const unsigned order = order_of(size);
    header *old = memory ? (header *)memory - 1 : NULL;
    if (old && order_of(old->size) == order) {
        old->size = size;
        return memory;
    }
    take_lock();
    errno = ENOMEM;
    header *block = order <= MAX_ORDER ? take_block(heap, order) : NULL;
    release_lock();
    if (!block)
        task_fatal("a table needs more than --memory allows, and a scratch file of %zu more bytes "
                   "beside %s failed: %s",
                   size, heap->task->info.work_dir, strerror(errno));
    block->size = size;
    if (old) {
        memcpy(block + 1, memory, size_min(size, old->size));
        release_block(heap, old);
    }
    return block + 1;
}

void *mr_heap_alloc(mr_heap *heap, size_t size)
{
    return heap ? memset(heap_resize(heap, NULL, size), 0, size) : mr_alloc(size);
}

void mr_heap_free(void *memory)
{
    mr_heap *heap = heap_of(memory);
    if (heap)
        release_block(heap, (header *)memory - 1);
    else
        free(memory);
}
