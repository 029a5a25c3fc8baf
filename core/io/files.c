/* files.c - open files: reading, and buffered writing with checksums. */
#include "io/files.h"

#include "base/bounds.h"
#include "context/task_thread.h"
#include "io/crc_file.h"
#include "io/dependencies.h"
#include "io/disks.h"
#include "io/filesystems.h"
#include "io/paths.h"

enum {
    BUFFER_SIZE = 256 << 10,
    UNBUFFERED_SIZE = 64 << 10,
    BULK_FROM = 4 << 20,
    LARGE_SIZE = 8 << 20
};

struct mr_file {
    mr_task *task;
    const mr_filesystem *system;
    void *handle;
    char *path;
    uint64_t size;
    uint64_t identity; /* of a local file that is a dependency; otherwise 0 */
    crc_file *sums;    /* Hadoop's checksums of a file being read, or NULL */
    bool writing;
    bool broken; /* some of what was written is missing */
    bool has_checksum;
    uint32_t sum;
    bool may_redirect;
    uint64_t flushed_size; /* bytes that have left the buffer */
    mr_file *redirected;   /* from task->on_large; gets the remaining writes */
    mr_buffer buffer;
    bool shared;
    async_writer *bulk;
    uint64_t bulk_offset;
};

static const mr_file *bulk_memory_owner;

static file_diversion *next_diversion;

static bool may_defer_syncs;
static bool defers_syncs;

static mr_file *wrap(mr_task *task, const mr_filesystem *system, void *handle, const char *path)
{
    if (!system_outcome(task, system, handle != NULL))
        return NULL;
    mr_file *file = mr_alloc(sizeof *file);
    *file = (mr_file){
        .task = task, .system = system, .handle = handle, .path = mr_copy(path, strlen(path))};
    return file;
}

static mr_file *open_with_info(mr_task *task, const char *path, mr_file_info *info)
{
    const mr_filesystem *system = path_system(task, path);
    mr_file *file =
        system ? wrap(task, system, UNRECORDED(system->open(task, path, info)), path) : NULL;
    if (file)
        file->size = info->size;
    return file;
}

static bool is_under(const char *path, const char *folder)
{
    return folder && strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

mr_file *file_open(mr_task *task, const char *path, mr_file_info *info)
{
    *info = (mr_file_info){0};
    mr_file *file = open_with_info(task, path, info);
    if (!file || info->kind != MR_FILE_REGULAR || is_under(path, task->scratch_dir) ||
        crc_file_open(task, path, file->size, file->system, file->handle, &file->sums))
        return file;
    mr_file_close(file);
    return NULL;
}

mr_file *file_open_known(mr_task *task, const char *path, uint64_t size)
{
    return open_with_info(task, path, &(mr_file_info){.kind = MR_FILE_REGULAR, .size = size});
}

mr_file *mr_file_open(mr_task *task, const char *path)
{
    mr_file_info info;
    mr_file *file = file_open(task, path, &info);
    if (file && dependency_add_described(DEPENDS_ON_FILE, path, &info) &&
        !path_root_size(path_local(path)))
        file->identity = info.identity;
    return file;
}

/* If the file was rewritten in place, the reads may have seen both versions, so record both. */
static void record_if_rewritten(const mr_file *file)
{
    mr_file_info now;
    if (file->identity && task_ok(file->task) && mr_path_stat(file->task, file->path, &now) &&
        now.identity >> 32 == file->identity >> 32)
        dependency_add_described(DEPENDS_ON_FILE, file->path, &now);
}

void files_allow_deferred_syncs(mr_task *task)
{
    may_defer_syncs = true;
    files_defer_syncs(task, false);
}

void files_defer_syncs(mr_task *task, bool defers)
{
    defers_syncs = (defers || task->info.reducers > MAX_SEPARATE_SYNCS) && may_defer_syncs &&
                   (defers_syncs || disk_is_local(task->info.output_dir));
}

void files_divert_next(file_diversion *to)
{
    next_diversion = to;
}

static bool write_diverted(mr_task *task, void *handle, const void *data, size_t size)
{
    const file_diversion *to = handle;
    to->take(to->context, data, size);
    return task_ok(task);
}

mr_file *mr_file_create(mr_task *task, const char *path, unsigned flags)
{
    static const mr_filesystem diverted = {.name = "diverted", .write = write_diverted};
    file_diversion *to = next_diversion;
    next_diversion = NULL;
    if (to)
        return wrap(task, &diverted, to, path);
    if (is_under(path, task->scratch_dir))
        flags |= MR_SCRATCH;
    else if (defers_syncs && is_under(path, task->info.output_dir))
        flags |= MR_SYNCED_LATER;
    const mr_filesystem *system = path_system(task, path);
    bool is_final = flags & MR_FINAL;
    flags &= ~(unsigned)MR_FINAL;
    mr_file *file =
        system ? wrap(task, system, UNRECORDED(system->create(task, path, flags)), path) : NULL;
    if (file) {
        file->writing = true;
        file->has_checksum = task->on_written && is_under(path, task->info.output_dir);
        if (flags == MR_REPLACE)
            crc_file_remove(path);
        file->may_redirect = is_final && file->has_checksum && task->on_large;
        task->files_being_written++;
    }
    return file;
}

mr_file *mr_file_append(mr_task *task, const char *path)
{
    const mr_filesystem *system = path_system(task, path);
    if (system && !system->append) {
        mr_fail(task, "cannot append to %s: its file system only writes whole files", path);
        return NULL;
    }
    mr_file *file =
        system ? wrap(task, system, UNRECORDED(system->append(task, path)), path) : NULL;
    if (file) {
        file->writing = true;
        crc_file_remove(path);
        task->files_being_written++;
    }
    return file;
}

mr_file *file_upload(mr_task *task, const char *path, uint64_t size, mr_buffer *id)
{
    const mr_filesystem *system = path_system(task, path);
    mr_file *file =
        system ? wrap(task, system, UNRECORDED(system->upload(task, path, size, id)), path) : NULL;
    mr_buffer_reserve(id, 1)[0] = '\0';
    if (file) {
        file->writing = true;
        task->files_being_written++;
    }
    return file;
}

void mr_file_expect(mr_file *file, uint64_t offset, uint64_t size)
{
    if (file->system->expect)
        file->system->expect(file->handle, offset, size);
}

int64_t mr_file_read(mr_file *file, uint64_t offset, void *data, size_t size)
{
    int64_t count = UNRECORDED(file->system->read(file->task, file->handle, offset, data, size));
    bool ok =
        count >= 0 && (!file->sums || crc_file_check(file->sums, offset, data, (size_t)count));
    return system_outcome(file->task, file->system, ok) ? count : -1;
}

void file_release(mr_file *file, uint64_t offset, uint64_t size)
{
    if (file->system->release)
        file->system->release(file->handle, offset, size);
}

static bool start_sharing(mr_file *file)
{
    const mr_filesystem *system = file->system;
    file->shared =
        !file->may_redirect && system->share && system->write_at && system->share(file->handle);
    return file->shared;
}

bool file_share(mr_file *file)
{
    return !file->flushed_size && file->buffer.size < MR_WRITE_ALIGNMENT && start_sharing(file);
}

async_writer file_async_writer(const mr_file *file, async_writer_address_fn *address, void *context,
                               size_t capacity)
{
    return (async_writer){file->task, file->system, file->handle,
                          address,    context,      .capacity = capacity};
}

/* Counts the first `size` buffered bytes as written. */
static void consume_buffer(mr_file *file, size_t size)
{
    mr_buffer *buffer = &file->buffer;
    file->sum = checksum_extend(file->sum, buffer->data, size);
    file->flushed_size += size;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
}

void file_grant(mr_file *file, file_claim *claim)
{
    mr_buffer *buffer = &file->buffer;
    size_t unwritten = buffer->size;
    mr_buffer_append(buffer, claim->edge, claim->edge_size);
    file->size += claim->body_size + claim->edge_size;
    claim->offset = file->flushed_size;
    claim->edge_size = unwritten;
    memcpy(claim->edge, buffer->data, unwritten);
    if (claim->body_size) {
        consume_buffer(file, unwritten);
        file->sum = checksum_join(file->sum, claim->body_sum, claim->body_size);
        file->flushed_size += claim->body_size;
    }
    consume_buffer(file, buffer->size - file->size % MR_WRITE_ALIGNMENT);
}

static void set_bulk_offset(void *context, async_write *leaving)
{
    mr_file *file = context;
    leaving->offset = file->bulk_offset;
    file->bulk_offset += leaving->size;
}

static void try_bulk(mr_file *file)
{
    if (bulk_memory_owner || file->task->is_short_of_memory || !start_sharing(file))
        return;
    bulk_memory_owner = file;
    file->bulk = mr_alloc(sizeof *file->bulk);
    *file->bulk = file_async_writer(file, set_bulk_offset, file, BULK_WRITE_MEMORY / 2);
    file->bulk_offset = BULK_FROM;
}

static bool send_bulk(async_writer *bulk)
{
    if (!async_writer_wait(bulk))
        return false;
    async_writer_send(bulk);
    return true;
}

static bool finish_bulk(mr_file *file, bool whole)
{
    whole = whole && (!file->bulk->filling.size || send_bulk(file->bulk));
    whole = async_writer_close(file->bulk) && whole;
    free(file->bulk);
    bulk_memory_owner = NULL;
    return whole;
}

static bool write_next(mr_file *file, uint64_t offset, const char *data, size_t size)
{
    const mr_filesystem *system = file->system;
    if (!file->bulk)
        return !size ||
               system_outcome(
                   file->task, system,
                   file->shared ? system->write_at(file->task, file->handle, offset, data, size)
                                : UNRECORDED(system->write(file->task, file->handle, data, size)));
    for (size_t done = 0; (done += async_writer_fill(file->bulk, data + done, size - done)) < size;)
        if (!send_bulk(file->bulk))
            return false;
    return true;
}

/* Only bytes past BULK_FROM bypass the page cache, so that a small file stays cached for its
 * reader. */
static bool write_own(mr_file *file, uint64_t offset, const char *data, size_t size)
{
    if (file->shared || !file->system->share || offset > BULK_FROM || offset + size <= BULK_FROM)
        return write_next(file, offset, data, size);
    size_t head = BULK_FROM - offset;
    if (!write_next(file, offset, data, head))
        return false;
    try_bulk(file);
    return write_next(file, BULK_FROM, data + head, size - head);
}

/* NOLINTBEGIN(misc-no-recursion): a file is redirected at most once */
static bool write_through(mr_file *file, const void *data, size_t size)
{
    if (!size || file->broken)
        return !file->broken;
    if (file->may_redirect && file->flushed_size >= LARGE_SIZE) {
        file->may_redirect = false;
        file->redirected =
            file->task->on_large(file->task, file->path, file->flushed_size, file->sum);
    }
    if (file->has_checksum)
        file->sum = checksum_extend(file->sum, data, size);
    file->broken = !(file->redirected ? mr_file_write(file->redirected, data, size)
                                      : write_own(file, file->flushed_size, data, size));
    file->flushed_size += size;
    return !file->broken;
}

bool file_flush(mr_file *file)
{
    size_t size = file->buffer.size;
    file->buffer.size = 0;
    return write_through(file, file->buffer.data, size);
}

bool mr_file_write(mr_file *file, const void *data, size_t size)
{
    if (!task_check_thread("mr_file_write"))
        return false;
    file->size += size;
    if (size >= UNBUFFERED_SIZE)
        return file_flush(file) && write_through(file, data, size);
    mr_buffer_append(&file->buffer, data, size);
    return file->buffer.size < BUFFER_SIZE || file_flush(file);
}

bool mr_file_close(mr_file *file)
{
    if (!file)
        return true;
    if (!task_check_thread("mr_file_close"))
        return false;
    record_if_rewritten(file);
    bool flushed = file_flush(file);
    if (file->bulk)
        flushed = finish_bulk(file, flushed);
    flushed = file_finish(file->redirected, flushed);
    bool closed = false;
    if (!flushed && file->system->abandon)
        file->system->abandon(file->task, file->handle);
    else
        closed = system_outcome(file->task, file->system,
                                UNRECORDED(file->system->close(file->task, file->handle)));
    if (file->has_checksum && flushed && closed)
        file->task->on_written(file->task, file->path, file->size, file->sum);
    file->task->files_being_written -= file->writing;
    crc_file_close(file->sums);
    mr_buffer_free(&file->buffer);
    free(file->path);
    free(file);
    return flushed && closed;
}

bool file_finish(mr_file *file, bool whole)
{
    if (file && !whole)
        file->broken = true;
    return mr_file_close(file) && whole;
}
/* NOLINTEND(misc-no-recursion) */

void mr_file_abandon(mr_file *file)
{
    file_finish(file, false);
}

bool file_copy_range(mr_file *from, uint64_t offset, uint64_t size, mr_file *to)
{
    char *chunk = mr_resize(NULL, size_min(size, BUFFER_SIZE), 1);
    mr_file_expect(from, offset, size);
    bool ok = true;
    for (uint64_t end = offset + size; ok && offset < end; offset += BUFFER_SIZE) {
        size_t wanted = size_min(end - offset, BUFFER_SIZE);
        ok = (mr_file_read(from, offset, chunk, wanted) == (int64_t)wanted ||
              mr_fail(from->task, "%s is cut short", from->path)) &&
             mr_file_write(to, chunk, wanted);
        mr_progress(from->task);
    }
    free(chunk);
    return ok;
}

const char *mr_file_path(const mr_file *file)
{
    return file->path;
}

uint64_t mr_file_size(const mr_file *file)
{
    return file->size;
}

bool mr_file_load(mr_task *task, const char *path, mr_buffer *out)
{
    mr_file *file = mr_file_open(task, path);
    if (!file)
        return false;
    mr_file_expect(file, 0, file->size);
    /* A pipe, or a file in /proc, reports no size and is read until it ends. */
    const size_t step = file->size ? file->size : UNBUFFERED_SIZE;
    int64_t count;
    uint64_t offset = 0;
    do {
        count = mr_file_read(file, offset, mr_buffer_reserve(out, step), step);
        out->size += count > 0 ? (size_t)count : 0;
        offset += step;
        if (!file->size && count == (int64_t)step && !mr_check_record_size(task, offset))
            count = -1;
    } while (!file->size && count == (int64_t)step);
    out->data[out->size] = '\0';
    return mr_file_close(file) && count >= 0;
}

bool mr_file_save(mr_task *task, const char *path, unsigned flags, const void *data, size_t size)
{
    mr_file *file = mr_file_create(task, path, flags);
    bool written = file && mr_file_write(file, data, size);
    return mr_file_close(file) && written;
}

bool check_files_closed(mr_task *task)
{
    return !task->files_being_written ||
           mr_fail(task, "a file that the job created is still open, so its end would be lost; "
                         "call mr_file_close in a cleanup hook");
}
