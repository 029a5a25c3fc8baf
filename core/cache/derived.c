/* derived.c - files that are made from a cached item once on each machine. */
#include "base/bounds.h"
#include "cache/cache.h"
#include "cache/items.h"
#include "cache/lookup_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MIN_PAUSE_US = 500, MAX_PAUSE_US = 50000, WAITED_PER_PAUSE = 16 };
enum { HUGE_PAGE = 2 << 20, POPULATE_READ = 22 /* for madvise */ };

static mr_buffer mappings; /* of region */

/* A file that is filled through a mapping starts as a hole, and the kernel takes long to clear
 * pages for it. So a task that would only wait brings them in, from the end. Returns false if there
 * is no such file yet. */
static bool bring_in_pages(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct stat status = {0};
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    char *data = size ? mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    if (data == MAP_FAILED)
        return false;
    madvise(data, size, MADV_HUGEPAGE);
    for (size_t page = size / HUGE_PAGE; page-- > 1;)
        madvise(data + page * HUGE_PAGE, HUGE_PAGE, POPULATE_READ);
    munmap(data, size);
    return true;
}

/* The lock is released when its holder dies, so the next task then makes the file. */
bool cache_derive_once(mr_task *task, const char *source, const char *path, mr_derive_fn *derive,
                       void *context)
{
    if (access(path, F_OK) == 0)
        return task_ok(task);
    char *unfinished = mr_format("%s.new", path);
    bool has_helped = false;
    size_t waited_us = 0;
    int lock = open(source, O_RDONLY | O_CLOEXEC);
    while (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) != 0) {
        if (lock < 0 || errno != EWOULDBLOCK) {
            mr_fail(task, "cannot lock %s: %s", source, strerror(errno));
            break;
        }
        mr_progress(task);
        has_helped = has_helped || bring_in_pages(unfinished);
        const size_t pause_us =
            size_clamp(waited_us / WAITED_PER_PAUSE, MIN_PAUSE_US, MAX_PAUSE_US);
        usleep((useconds_t)pause_us);
        waited_us += pause_us;
    }
    if (task_ok(task) && access(path, F_OK) != 0 && derive(task, context, source, unfinished))
        mr_path_rename(task, unfinished, path, MR_REPLACE);
    free(unfinished);
    if (lock >= 0)
        close(lock);
    return task_ok(task);
}

const char *mr_cache_derive(mr_task *task, const char *name, const char *kind, mr_derive_fn *derive,
                            void *context, size_t *size)
{
    const char *source = mr_cache_path(task, name);
    char *identity = mr_format("%s\n%s", name, kind);
    char *path =
        mr_format("%s-derived-%016" PRIx64, source ? mr_cache_folder(task) : "",
                  lookup_hash(&(pair){.key = identity, .key_size = (uint32_t)strlen(identity)}));
    region mapped = source && cache_derive_once(task, source, path, derive, context)
                        ? map_local_file(task, path, false)
                        : (region){0};
    free(path);
    free(identity);
    mr_buffer_append(&mappings, &mapped, sizeof mapped);
    *size = mapped.size;
    return mapped.data;
}

void cache_unmap_derived(void)
{
    for (size_t at = 0; at < mappings.size; at += sizeof(region))
        region_unmap((region *)(void *)(mappings.data + at));
    mappings.size = 0;
}
