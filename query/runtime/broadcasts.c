#include "query/runtime/broadcasts.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "common/sequence/sequence_header.h"
#include "common/writables/writable.h"
#include "query/runtime/regions.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* If each of many tasks opened the file of each of many others, that would outweigh their work. */
enum { MAX_SMALL_FILES = 4 };
enum { SLACK = 64, LENGTH_SIZE = 4, USUAL_HEADER_SIZE = 1024 };

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_name[0] != '_';
}

bool sql_broadcast_is_small(const char *path, size_t max_size)
{
    struct stat found;
    DIR *folder = opendir(path);
    if (!folder)
        return stat(path, &found) == 0 && (size_t)found.st_size <= max_size;
    size_t count = 0;
    size_t size = 0;
    for (const struct dirent *each; count <= MAX_SMALL_FILES && (each = readdir(folder));) {
        if (is_visible(each) && fstatat(dirfd(folder), each->d_name, &found, 0) == 0) {
            count++;
            size += (size_t)found.st_size;
        }
    }
    closedir(folder);
    return count <= MAX_SMALL_FILES && size <= max_size;
}

static void add_block(sql_broadcast *self, mr_value block)
{
    const sql_records records = sql_records_of(block);
    mr_buffer_append(&self->blocks, &records, sizeof records);
}

/* Each record of an uncompressed SequenceFile has no key, and a block as a BytesWritable. */
static bool add_frames(sql_broadcast *self, const char *at, const char *end, const char *sync)
{
    while (end - at > SEQUENCE_FRAME_SIZE + LENGTH_SIZE) {
        if (end - at >= SEQUENCE_SYNC_SIZE && memcmp(at, sync, SEQUENCE_SYNC_SIZE) == 0) {
            at += SEQUENCE_SYNC_SIZE;
            continue;
        }
        const char *block = at + SEQUENCE_FRAME_SIZE + LENGTH_SIZE;
        const size_t size = load_be32(block - LENGTH_SIZE);
        if (!size || size > (size_t)(end - block) || load_be32(at) != size + LENGTH_SIZE ||
            load_be32(at + LENGTH_SIZE))
            return false;
        add_block(self, mr_bytes(block, size));
        at = block + size;
    }
    return at == end;
}

/* Gives the file's bytes with slack after them, or NULL. */
static const char *map_with_slack(sql_broadcast *self, const char *path, size_t size)
{
    const sql_region room = {
        mmap(NULL, size + SLACK, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size + SLACK};
    if (room.data == MAP_FAILED)
        return NULL;
    mr_buffer_append(&self->mappings, &room, sizeof room);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    const char *data = mmap(room.data, size, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0);
    close(file);
    return data == MAP_FAILED ? NULL : data;
}

static bool map_file(sql_broadcast *self, const char *path)
{
    struct stat found;
    if (stat(path, &found) != 0 || !S_ISREG(found.st_mode))
        return false;
    const size_t size = (size_t)found.st_size;
    file_window window = {sql_task, mr_file_open(sql_task, path),
                          .limit = size_min(size, USUAL_HEADER_SIZE)};
    sequence_header header = {0};
    const char *data =
        window.file && sequence_header_read(&window, &header) && header.compression == SEQUENCE_NONE
            ? map_with_slack(self, path, size)
            : NULL;
    bool is_mapped = data && add_frames(self, data + header.size, data + size, header.sync);
    sequence_header_free(&header);
    mr_buffer_free(&window.bytes);
    mr_file_close(window.file);
    return is_mapped;
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool map_files(sql_broadcast *self, const char *path)
{
    struct dirent **entries;
    const int count = scandir(path, &entries, is_visible, compare_names);
    if (count < 0)
        return map_file(self, path);
    bool are_mapped = true;
    for (int i = 0; i < count; i++) {
        SCOPED_FREE char *file = mr_format("%s/%s", path, entries[i]->d_name);
        are_mapped = are_mapped && map_file(self, file);
        free(entries[i]);
    }
    free((void *)entries);
    return are_mapped;
}

void sql_broadcast_open(sql_broadcast *self, const char *path)
{
    if (!mr_failed(sql_task) && map_files(self, path))
        return;
    sql_broadcast_close(self);
    mr_reader *reader = mr_failed(sql_task) ? NULL : mr_reader_open(sql_task, path, "sequence");
    for (mr_record each; mr_reader_next(reader, &each);) {
        char *copy = mr_arena_take(&self->copies, each.value.size + (size_t)SLACK);
        add_block(self, mr_bytes(memcpy(copy, each.value.data, each.value.size), each.value.size));
    }
    mr_reader_close(reader);
}

void sql_broadcast_close(sql_broadcast *self)
{
    for (size_t at = 0; at < self->mappings.size; at += sizeof(sql_region))
        sql_region_free((sql_region *)(void *)(self->mappings.data + at));
    mr_buffer_free(&self->mappings);
    mr_buffer_free(&self->blocks);
    mr_arena_free(&self->copies);
    *self = (sql_broadcast){0};
}
