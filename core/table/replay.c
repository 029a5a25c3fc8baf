#include "table/replay.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "base/write_fully.h"
#include "context/region.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAP_SIZE = 64 << 20, MAX_PASSES = 3, SLACK = 32 };

typedef struct replay_batch {
    uint64_t first; /* its first row's number */
    size_t count;
    size_t split;
    /* Once it is saved: where each row starts and the last ends, as uint64_t, and then the rows. */
    const char *saved;
} replay_batch;

static replay_batch *batch_at(const replay *self, size_t index)
{
    return (replay_batch *)(void *)self->batches.data + index;
}

static size_t batch_count(const replay *self)
{
    return self->batches.size / sizeof(replay_batch);
}

static void *keep(replay *self, const void *data, size_t size)
{
    return size ? memcpy(mr_arena_take(&self->memory, size), data, size) : NULL;
}

void replay_add_split(replay *self, const mr_split *split)
{
    mr_split copy = *split;
    copy.path = keep(self, split->path, strlen(split->path) + 1);
    copy.detail = keep(self, split->detail, split->detail_size);
    copy.hosts = NULL;
    copy.file = NULL;
    mr_buffer_append(&self->splits, &copy, sizeof copy);
}

uint64_t replay_add_rows(replay *self, size_t count)
{
    const replay_batch batch = {self->rows, count,
                                .split = self->splits.size / sizeof(mr_split) - 1};
    mr_buffer_append(&self->batches, &batch, sizeof batch);
    self->rows += count;
    return batch.first;
}

static bool create_file(mr_task *task, replay *self)
{
    const char *folder = task->info.work_dir ? task->info.work_dir : P_tmpdir;
    SCOPED_FREE char *path = mr_format("%s/rows-XXXXXX", folder);
    if (!mr_path_make_folder(task, folder, MR_SCRATCH))
        return false;
    self->fd = mkostemp(path, O_CLOEXEC);
    return self->fd > 0 && unlink(path) == 0;
}

/* Returns where the bytes can be read from now on, or NULL. */
static const char *save_bytes(mr_task *task, replay *self, const mr_buffer *bytes)
{
    if ((self->fd <= 0 && !create_file(task, self)) ||
        !write_fully(self->fd, bytes->data, bytes->size))
        return NULL;
    uint64_t start = self->saved;
    self->saved += bytes->size;
    region last = {0};
    if (self->maps.size)
        memcpy(&last, self->maps.data + self->maps.size - sizeof last, sizeof last);
    if (self->saved > self->map_start + last.size) {
        self->map_start = start - start % (uint64_t)getpagesize();
        last.size = size_max(MAP_SIZE, self->saved - self->map_start);
        last.data = mmap(NULL, last.size, PROT_READ, MAP_SHARED, self->fd, (off_t)self->map_start);
        if (last.data == MAP_FAILED)
            return NULL;
        mr_buffer_append(&self->maps, &last, sizeof last);
    }
    return last.data + (start - self->map_start);
}

static bool save_batch(mr_task *task, replay *self, scan *from, replay_batch *batch)
{
    if (!row_builder_load(&self->builder, from))
        return false;
    mr_buffer bytes = {0};
    mr_buffer_reserve(&bytes, (batch->count + 1) * sizeof(uint64_t));
    bytes.size = (batch->count + 1) * sizeof(uint64_t);
    for (size_t i = 0; i <= batch->count; i++) {
        memcpy(bytes.data + i * sizeof(uint64_t), &(uint64_t){bytes.size}, sizeof(uint64_t));
        mr_arena_clear(&self->builder.memory);
        const mr_value row = i < batch->count ? row_builder_make(&self->builder, self->of->schema,
                                                                 mr_selected(from->passed, i))
                                              : mr_bytes((char[SLACK]){0}, 0);
        mr_buffer_append(&bytes, row.data, row.size);
    }
    mr_buffer_append(&bytes, (char[SLACK]){0}, SLACK);
    batch->saved = save_bytes(task, self, &bytes);
    mr_buffer_free(&bytes);
    return batch->saved ||
           mr_fail(task, "cannot save the rows that the job kept: %s", strerror(errno));
}

static void close_scan(replay *self)
{
    scan_close(self->again);
    mr_file_close(self->split.file);
    self->again = NULL;
    self->split.file = NULL;
}

/* Opens the split that holds a batch. */
static bool rewind_to(mr_task *task, replay *self, size_t index)
{
    const size_t split = batch_at(self, index)->split;
    close_scan(self);
    while (index && batch_at(self, index - 1)->split == split)
        index--;
    self->next_batch = index;
    self->split = ((const mr_split *)(const void *)self->splits.data)[split];
    if (!self->of->format->owns_inputs &&
        !(self->split.file = mr_file_open(task, self->split.path)))
        return false;
    self->again = scan_open(task, self->of, &self->split);
    return self->again != NULL;
}

static bool scan_again(mr_task *task, replay *self, size_t index)
{
    bool is_ahead = self->again && self->next_batch <= index &&
                    batch_at(self, self->next_batch - 1)->split == batch_at(self, index)->split;
    if (!is_ahead && !rewind_to(task, self, index))
        return false;
    while (self->next_batch <= index) {
        replay_batch *batch = batch_at(self, self->next_batch++);
        if (!scan_next(self->again, SIZE_MAX) || self->again->passed.count != batch->count)
            return mr_fail(task, "%s gave other rows when it was read again", self->split.path);
        bool saves_all = ++self->reread > MAX_PASSES * batch_count(self);
        if (!batch->saved && (saves_all || self->next_batch > index) &&
            !save_batch(task, self, self->again, batch))
            return false;
        mr_progress(task);
    }
    return true;
}

mr_value replay_row(mr_task *task, replay *self, scan *current, uint64_t number)
{
    if (!task_ok(task) || number >= self->rows) {
        mr_fail(task, "a copied row is not from this map's input; to store or send a row's bytes, "
                      "first convert it to mr_input_schema(task)->type");
        return mr_null();
    }
    size_t index = 0;
    for (size_t end = batch_count(self); end - index > 1;) {
        size_t middle = index + (end - index) / 2;
        *(batch_at(self, middle)->first <= number ? &index : &end) = middle;
    }
    replay_batch *batch = batch_at(self, index);
    if (!batch->saved && current && index + 1 == batch_count(self))
        save_batch(task, self, current, batch);
    else if (!batch->saved)
        scan_again(task, self, index);
    if (!batch->saved)
        return mr_null();
    uint64_t bounds[2];
    memcpy(bounds, batch->saved + (number - batch->first) * sizeof *bounds, sizeof bounds);
    return mr_slice(self->of->schema->type->tag, batch->saved + bounds[0], bounds[1] - bounds[0]);
}

void replay_free(replay *self)
{
    close_scan(self);
    for (size_t i = 0; i < self->maps.size / sizeof(region); i++)
        region_unmap((region *)(void *)self->maps.data + i);
    if (self->fd > 0)
        close(self->fd);
    row_builder_free(&self->builder);
    mr_buffer_free(&self->splits);
    mr_buffer_free(&self->batches);
    mr_buffer_free(&self->maps);
    mr_arena_free(&self->memory);
}
