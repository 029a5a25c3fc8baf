#include "output/file_buffers.h"

#include "base/bounds.h"
#include "io/disks.h"
#include "io/files.h"
#include "shuffle/merge_passes.h"

enum {
    /* A file's blocks double in size, so that many small files waste little. */
    MIN_BLOCK_SIZE = 64,
    MAX_BLOCK_SIZE = 8 << 10,
    /* What the table of names takes for each, beside its text. */
    NAME_OVERHEAD = 96,
    MAX_MERGE_MEMORY = 32 << 20,
    RUN_FILES_FOR_EACH_USE = 1 << 20
};

static void start_runs(file_buffers *self, uint32_t number, size_t memory)
{
    /* The rest is for the table of names, the run being written and the overflow. */
    self->limit = memory / 8 * 5;
    self->runs = (run_writer){self->task, run_file_path(&self->files, number), number,
                              self->files.codec, .segments = &self->segments};
}

void file_buffers_init(file_buffers *self, mr_task *task, const step *of, buffers_use use,
                       file_consumer consumer, size_t memory)
{
    *self = (file_buffers){task, consumer, .files = {task, .codec = of->spill_codec}};
    key_codec_of_bytes(&self->order, task);
    start_runs(self, OWN_RUN_FILES + (use + 1) * RUN_FILES_FOR_EACH_USE, memory);
}

void file_buffers_begin_fork(file_buffers *self, size_t fork_number, size_t memory)
{
    region_unmap(&self->memory);
    self->segments.size = 0;
    start_runs(self, self->runs.file_number + RUN_FILES_FOR_EACH_USE / 2 + (uint32_t)fork_number,
               memory);
}

static void *take(file_buffers *self, size_t size)
{
    if (!self->memory.data)
        self->memory = region_map(self->limit + PAIR_SLACK);
    size = (size + 7) & ~(size_t)7;
    self->used += size;
    return self->used <= self->limit ? self->memory.data + self->used - size
                                     : mr_arena_take(&self->overflow, size + PAIR_SLACK);
}

file_buffer *file_buffers_find(file_buffers *self, const char *name, size_t size)
{
    string_entry *entry = string_map_add(&self->names, name, size);
    if (!entry->item) {
        self->used += (size + NAME_OVERHEAD) & ~(size_t)7;
        entry->item = memset(take(self, sizeof(file_buffer)), 0, sizeof(file_buffer));
    }
    return entry->item;
}

static void end_block(file_buffer *file)
{
    if (file->last)
        file->last->size = (size_t)(file->at - file->last->data);
}

void file_buffers_grow(file_buffers *self, file_buffer *file, size_t size)
{
    size_t before = file->last ? (size_t)(file->end - file->last->data) : 0;
    size_t capacity = size_max(size_clamp(2 * before, MIN_BLOCK_SIZE, MAX_BLOCK_SIZE), size);
    file_block *block = take(self, sizeof *block + capacity);
    block->next = NULL;
    end_block(file);
    *(file->last ? &file->last->next : &file->first) = block;
    *file = (file_buffer){block->data, block->data + capacity, file->first, block};
}

static int compare_names(const void *left, const void *right)
{
    const string_entry *a = left;
    const string_entry *b = right;
    return compare_bytes(a->text, a->size, b->text, b->size);
}

/* After this, names can no longer be found. */
static void sort_files(file_buffers *self)
{
    self->min_files = size_max(self->min_files, self->names.count);
    for (size_t i = 0; i < self->names.count; i++)
        end_block(self->names.list[i].item);
    if (self->names.count)
        qsort(self->names.list, self->names.count, sizeof *self->names.list, compare_names);
}

void file_buffers_spill(file_buffers *self)
{
    sort_files(self);
    run_begin(&self->runs, 0, self->used);
    for (size_t i = 0; i < self->names.count && task_ok(self->task); i++) {
        const string_entry *name = &self->names.list[i];
        const file_buffer *file = name->item;
        for (const file_block *block = file->first; block; block = block->next)
            run_add_exactly(&self->runs, &(pair){name->text, block->data, (uint32_t)name->size,
                                                 .value_size = (uint32_t)block->size});
    }
    run_end(&self->runs);
    string_map_free(&self->names, NULL);
    mr_arena_free(&self->overflow);
    self->used = 0;
    mr_progress(self->task);
}

bool file_buffers_spill_all(file_buffers *self, size_t memory)
{
    file_buffers_spill(self);
    region_unmap(&self->memory);
    return run_writer_close(&self->runs) && merge_down(&self->order, &self->files, &self->segments,
                                                       memory, self->runs.file_number + 1);
}

static void write_file(file_buffers *self, mr_value name, size_t memory, int cores)
{
    self->min_files = size_max(self->min_files, ++self->files_read);
    files_defer_syncs(self->task, self->min_files > MAX_SEPARATE_SYNCS);
    self->consumer.write(self->consumer.context, name, memory, cores);
}

void file_buffers_write_range(file_buffers *self, const key_range *names, size_t merge_memory,
                              size_t memory, int cores)
{
    if (!self->walk) {
        self->merging = merge_create(&self->order, &self->files, segment_list(&self->segments),
                                     segment_count(&self->segments), merge_memory);
        self->walk = groups_create(&self->order, BY_EXACT_KEY);
    }
    groups_start(self->walk, merge_start(self->merging, names));
    while (task_ok(self->task) && groups_next(self->walk))
        write_file(self, self->walk->source.key, memory, cores);
}

void file_buffers_write_all(file_buffers *self, size_t memory, int cores)
{
    /* Unless they are small, the blocks make way for the writers of the files. */
    if (self->segments.size || self->used > self->limit / 2) {
        const size_t for_merge = size_min(self->limit / 2, MAX_MERGE_MEMORY);
        if (file_buffers_spill_all(self, for_merge))
            file_buffers_write_range(self, &(key_range){0}, for_merge,
                                     memory + self->limit - for_merge, cores);
        return;
    }
    sort_files(self);
    for (size_t i = 0; i < self->names.count && task_ok(self->task); i++) {
        const string_entry *entry = &self->names.list[i];
        self->next_block = ((const file_buffer *)entry->item)->first;
        write_file(self, mr_text(entry->text, entry->size), memory + self->limit - self->used,
                   cores);
    }
}

bool file_buffers_next_chunk(file_buffers *self, mr_value *chunk)
{
    if (self->walk)
        return mr_next(&self->walk->source.values, chunk);
    const file_block *block = self->next_block;
    if (block) {
        *chunk = mr_text(block->data, block->size);
        self->next_block = block->next;
    }
    return block && task_ok(self->task);
}

void file_buffers_free(file_buffers *self)
{
    if (self->walk) {
        groups_free(self->walk);
        merge_free(self->merging);
    }
    run_files_close(&self->files);
    run_writer_close(&self->runs);
    /* The run need not reach the disk when that is synced. */
    if (self->segments.size)
        mr_path_remove(self->task, self->runs.path);
    files_defer_syncs(self->task, false);
    free((char *)self->runs.path);
    mr_buffer_free(&self->segments);
    string_map_free(&self->names, NULL);
    region_unmap(&self->memory);
    mr_arena_free(&self->overflow);
    key_codec_free(&self->order);
}
