#include "page_store.h"

#include "base/scoped.h"
#include "base/write_fully.h"
#include "common/compression/block_codec.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Smaller pages always stay in memory, since a process can have only so many mappings. */
enum { MIN_MAPPED_SIZE = 4 << 10, MAPPING_UNIT = 64 << 10 };

static mr_buffer *emptied(mr_buffer *bytes, size_t capacity)
{
    if (bytes->capacity < capacity) /* It shrinks first, so that the old page is not copied. */
        *bytes = (mr_buffer){mr_resize(mr_resize(bytes->data, 1, 1), 1, capacity), 0, capacity};
    bytes->size = 0;
    return bytes;
}

mr_buffer *slot_begin(page_store *store, page_slot *slot, size_t size)
{
    size_t needed = size + BLOCK_PADDING + 1;
    if (needed <= slot->bytes.capacity)
        return emptied(&slot->bytes, needed);
    store->room += slot->charged;
    slot->charged = 0;
    mr_heap_buffer_free(&slot->bytes);
    size_t capacity = needed + needed / 8;
    if (slot->mapping || (capacity > store->room && size >= MIN_MAPPED_SIZE))
        return emptied(&store->overflow, needed);
    slot->charged = capacity <= store->room ? capacity : 0;
    store->room -= slot->charged;
    if (!slot->charged)
        slot->bytes = mr_heap_buffer(store->heap);
    return emptied(&slot->bytes, capacity);
}

static bool fail_file(const page_store *store)
{
    return mr_fail(store->task,
                   "this table's pages do not fit in memory, and a temporary file for them failed: "
                   "%s; raise --memory, or read fewer columns",
                   strerror(errno));
}

static bool open_file(page_store *store)
{
    const char *folder = mr_info(store->task)->work_dir;
    if (folder && !mr_path_make_folder(store->task, folder, MR_SCRATCH))
        return false;
    if (!folder)
        folder = getenv("TMPDIR");
    SCOPED_FREE char *path = mr_format("%s/parquet-pages-XXXXXX", folder ? folder : "/var/tmp");
    store->file = mkostemp(path, O_CLOEXEC);
    store->has_file = store->file >= 0;
    return (store->has_file && unlink(path) == 0) || fail_file(store);
}

static bool grow_mapping(page_store *store, page_slot *slot, size_t size)
{
    size = (2 * size / MAPPING_UNIT + 1) * MAPPING_UNIT;
    char *mapping = mmap(NULL, size, PROT_READ, MAP_SHARED, store->file, (off_t)store->file_size);
    if (mapping == MAP_FAILED)
        return fail_file(store);
    slot_free(slot);
    *slot = (page_slot){.mapping = mapping, .mapping_size = size, .file_offset = store->file_size};
    store->file_size += size;
    return true;
}

bool slot_commit(page_store *store, page_slot *slot)
{
    mr_buffer *bytes = slot->bytes.data ? &slot->bytes : &store->overflow;
    memset(mr_buffer_reserve(bytes, BLOCK_PADDING), 0, BLOCK_PADDING);
    slot->data = bytes->data;
    if (bytes == &slot->bytes)
        return true;
    size_t size = bytes->size + BLOCK_PADDING;
    if ((!store->has_file && !open_file(store)) ||
        (size > slot->mapping_size && !grow_mapping(store, slot, size)))
        return false;
    slot->data = slot->mapping;
    return (lseek(store->file, (off_t)slot->file_offset, SEEK_SET) >= 0 &&
            write_fully(store->file, bytes->data, size)) ||
           fail_file(store);
}

void slot_evict(const page_slot *slot)
{
    if (slot->mapping)
        madvise(slot->mapping, slot->mapping_size, MADV_DONTNEED);
}

void slot_free(page_slot *slot)
{
    mr_heap_buffer_free(&slot->bytes);
    if (slot->mapping)
        munmap(slot->mapping, slot->mapping_size);
}

void page_store_close(page_store *store)
{
    mr_heap_buffer_free(&store->overflow);
    if (store->has_file)
        close(store->file);
}
