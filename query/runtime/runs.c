#include "query/runtime/runs.h"

#include "base/bounds.h"
#include "base/radix.h"

enum {
    PADDING = 16, /* keys are read in words */
    ROWS_AHEAD = 40,
    MIN_REGION = 128 << 10,
    MERGE_WAYS = 32,
    FILE_BLOCK_SIZE = 32 << 10,
    MAX_MEMORY = 1 << 30,
    ROWS_PER_SAMPLE = 256,
    MIN_RANGED_ROWS = 128 << 10,
    MAX_RANGED_ROW_BYTES = 64 /* on average; longer rows cost more to move than to miss */
};

typedef struct sorted_file {
    sql_spill spill;
    int merges; /* that its rows have been through */
    sql_records block;
    uint64_t lead; /* of the block's next row */
} sorted_file;

/* A prefix is first the row's lead, and then each 8 bytes of the key while rows tie. */
static sort_entry *entries_of(const sql_runs *self)
{
    return (sort_entry *)(void *)self->entries.data;
}

static void make_room(sql_region *region, size_t size)
{
    if (MR_UNLIKELY(size > region->size))
        sql_region_grow(region, size_max(2 * size, MIN_REGION));
}

/* 8 bytes of the key, with zeros past its end. */
static inline uint64_t word_of(sql_keyed parts, size_t depth)
{
    size_t left = parts.key_size - depth;
    return __builtin_bswap64(sql_load(parts.key + depth, 8)) &
           (left < 8 ? ~(UINT64_MAX >> 8 * left) : UINT64_MAX);
}

/* What orders rows first: the partition's hash, or without partitions the start of the key. */
MR_INLINE uint64_t lead_of(const char *row)
{
    sql_keyed parts = sql_keyed_at(row);
    return parts.partition_size ? sql_hash_bytes(0, mr_bytes(parts.key, parts.partition_size))
                                : word_of(parts, 0);
}

size_t sql_runs_memory(const sql_runs *self)
{
    return self->size + 2 * self->count * sizeof(sort_entry);
}

void sql_add_rows(sql_runs *self, const char *rows, size_t size)
{
    make_room(&self->rows, self->size + size + PADDING);
    char *copy = memcpy(self->rows.data + self->size, rows, size);
    size_t count = self->count;
    for (size_t at = 0; at < size; at += sql_keyed_size(rows + at))
        if (MR_UNLIKELY(++count % ROWS_PER_SAMPLE == 0))
            mr_buffer_append(&self->samples, &(sort_entry){.prefix = lead_of(copy + at)},
                             sizeof(sort_entry));
    self->count = count;
    self->size += size;
}

/* Sets the prefixes to 8 bytes of the keys. Returns whether they vary. */
static inline bool load_words(const sql_runs *self, sort_entry *entries, size_t count, size_t depth)
{
    const sort_entry *last = entries_of(self) + self->sorted_count - 1;
    uint64_t varying = 0;
    for (sort_entry *each = entries; each < entries + count; each++) {
        __builtin_prefetch(self->rows.data +
                           (last - each > ROWS_AHEAD ? each + ROWS_AHEAD : last)->offset);
        each->prefix = word_of(sql_keyed_at(self->rows.data + each->offset), depth);
        varying |= each->prefix ^ entries->prefix;
    }
    return varying;
}

/* Sorts each run of equal prefixes by the keys' bytes from `depth` on. No key starts with another,
 * so the keys of a run end together. An entry's tag is the size of its key. */
/* NOLINTNEXTLINE(misc-no-recursion): each level needs one more row, and longer keys. */
static void sort_ties(const sql_runs *self, sort_entry *entries, size_t count, size_t depth)
{
    for (size_t start = 0, size; start < count; start += size) {
        sort_entry *run = entries + start;
        for (size = 1; start + size < count && run[size].prefix == run->prefix;)
            size++;
        if (size == 1)
            continue;
        size_t at = depth;
        while (at < run->tag && !load_words(self, run, size, at))
            at += 8;
        if (at >= run->tag)
            continue;
        radix_sort(run, entries_of(self) + self->sorted_count, size);
        sort_ties(self, run, size, at + 8);
    }
}

/* Sorts the next `count` rows. */
static void sort_range(sql_runs *self, size_t count)
{
    if (!count)
        return;
    sql_region_grow(&self->entries, size_max(2 * count * sizeof(sort_entry), MIN_REGION));
    sort_entry *entries = entries_of(self);
    size_t at = self->sorted_size;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        const char *row = self->rows.data + at;
        const size_t key_size = sql_keyed_at(row).key_size;
        entries[i] = (sort_entry){lead_of(row), (uint32_t)at, (uint32_t)key_size};
        longest = size_max(longest, key_size);
        at += sql_keyed_size(row);
    }
    self->sorted_size = at;
    self->sorted_count = count;
    self->next = 0;
    radix_sort(entries, entries + count, count);
    const size_t depth = sql_keyed_at(self->rows.data).partition_size ? 0 : 8;
    if (longest > depth)
        sort_ties(self, entries, count, depth);
}

/* Moves the rows into ranges of their leads, each of which is then sorted within the CPU's cache.
 */
static void make_ranges(sql_runs *self)
{
    const size_t sampled = self->samples.size / sizeof(sort_entry);
    sort_entry *spare = (sort_entry *)(void *)mr_buffer_reserve(&self->samples, self->samples.size);
    sort_entry *samples = spare - sampled;
    radix_sort(samples, spare, sampled);
    uint64_t firsts[SQL_RANGES];
    for (size_t i = 0; i < SQL_RANGES; i++)
        firsts[i] = samples[i * sampled / SQL_RANGES].prefix;

    make_room(&self->entries, self->count);
    uint8_t *ranges = (uint8_t *)self->entries.data;
    size_t places[SQL_RANGES] = {0};
    memset(self->range_counts, 0, sizeof self->range_counts);
    const char *row = self->rows.data;
    for (size_t i = 0, count = self->count; i < count; i++) {
        const uint64_t lead = lead_of(row);
        const size_t size = sql_keyed_size(row);
        size_t range = 0;
#pragma GCC unroll 8
        for (size_t step = SQL_RANGES / 2; step; step /= 2)
            range += step & (0 - (size_t)(lead >= firsts[range + step]));
        ranges[i] = (uint8_t)range;
        places[range] += size;
        self->range_counts[range]++;
        row += size;
    }
    for (size_t i = SQL_RANGES, end = self->size; i--;)
        places[i] = end -= places[i];

    sql_region moved = {0};
    sql_region_grow(&moved, self->size + PADDING);
    row = self->rows.data;
    for (size_t i = 0, count = self->count; i < count; i++) {
        const size_t size = sql_keyed_size(row);
        __builtin_prefetch((void *)((uintptr_t)moved.data + places[ranges[i]] + 128), 1);
        sql_copy(moved.data + places[ranges[i]], row, size);
        places[ranges[i]] += size;
        row += size;
    }
    sql_region_free(&self->rows);
    self->rows = moved;
    self->range = 0;
}

void sql_sort_rows(sql_runs *self)
{
    self->row = NULL;
    self->sorted_size = self->sorted_count = self->next = 0;
    if (self->count >= MIN_RANGED_ROWS && self->size <= self->count * MAX_RANGED_ROW_BYTES)
        make_ranges(self);
    else
        sort_range(self, self->count);
}

/* Of equal rows, the older file's comes first. */
static bool comes_first(const sorted_file *a, const sorted_file *b)
{
    if (a->lead != b->lead)
        return a->lead < b->lead;
    sql_keyed left = sql_keyed_at(a->block.next);
    sql_keyed right = sql_keyed_at(b->block.next);
    int order = memcmp(left.key, right.key, size_min(left.key_size, right.key_size));
    return order ? order < 0 : a < b;
}

static void sift_down(sql_runs *self, size_t at)
{
    sorted_file **heap = (sorted_file **)(void *)self->heap.data;
    size_t count = self->heap.size / sizeof(sorted_file *);
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_first(heap[child + 1], heap[child]);
        if (comes_first(heap[at], heap[child]))
            break;
        sorted_file *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static bool has_row(sorted_file *file)
{
    if (file->block.next == file->block.end) {
        mr_value block;
        if (!sql_spill_next(&file->spill, &block))
            return false;
        file->block = (sql_records){block.data, block.data + block.size};
    }
    file->lead = lead_of(file->block.next);
    return true;
}

static const char *next_merged(sql_runs *self)
{
    sorted_file **heap = (sorted_file **)(void *)self->heap.data;
    sorted_file *first = *heap;
    size_t size = sql_keyed_size(first->block.next);
    char *row = mr_buffer_reserve(&self->given[self->turn ^= 1], size + PADDING);
    memcpy(row, first->block.next, size);
    first->block.next += size;
    if (!has_row(first))
        *heap = heap[(self->heap.size -= sizeof(sorted_file *)) / sizeof(sorted_file *)];
    sift_down(self, 0);
    return row;
}

static inline const char *next_row(sql_runs *self)
{
    while (MR_UNLIKELY(self->next == self->sorted_count)) {
        if (self->sorted_size == self->size)
            return self->heap.size ? next_merged(self) : NULL;
        sort_range(self, self->range_counts[self->range++]);
    }
    const sort_entry *entries = entries_of(self);
    __builtin_prefetch(self->rows.data +
                       entries[size_min(self->next + ROWS_AHEAD, self->sorted_count - 1)].offset);
    return self->rows.data + entries[self->next++].offset;
}

/* How many bytes two keys start with alike, or more if they are equal. */
static inline size_t shared_size(sql_keyed a, sql_keyed b)
{
    size_t at = 0;
    for (; at < a.key_size; at += 8) {
        uint64_t difference = sql_load(a.key + at, 8) ^ sql_load(b.key + at, 8);
        if (difference)
            return at + (size_t)__builtin_ctzll(difference) / 8;
    }
    return at;
}

const char *sql_next_sorted(sql_runs *self)
{
    for (const char *row; (row = next_row(self));) {
        sql_keyed parts = sql_keyed_at(row);
        size_t shared = self->row ? shared_size(parts, sql_keyed_at(self->row)) : 0;
        bool is_first = !self->row || shared < parts.partition_size;
        self->row = row;
        self->is_peer = !is_first && shared >= parts.key_size;
        self->number = is_first ? 1 : self->number + 1;
        if (self->ranking == SQL_ROW_NUMBER || !self->is_peer)
            self->rank =
                self->ranking == SQL_DENSE_RANK && !is_first ? self->rank + 1 : self->number;
        if (self->rank <= self->limit)
            return row;
    }
    return NULL;
}

static sorted_file *file_at(const sql_runs *self, size_t index)
{
    return (sorted_file *)(void *)self->files.data + index;
}

static size_t file_count(const sql_runs *self)
{
    return self->files.size / sizeof(sorted_file);
}

static void close_files(sql_runs *self, size_t first)
{
    for (size_t i = first; i < file_count(self); i++)
        sql_spill_close(&file_at(self, i)->spill);
    self->files.size = first * sizeof(sorted_file);
    self->heap.size = 0;
}

static void start_merge(sql_runs *self, size_t first)
{
    self->row = NULL;
    for (size_t i = first; i < file_count(self); i++)
        if (has_row(file_at(self, i)))
            mr_buffer_append(&self->heap, (sorted_file *[]){file_at(self, i)},
                             sizeof(sorted_file *));
    for (size_t i = self->heap.size / sizeof(sorted_file *); i--;)
        sift_down(self, i);
}

static void drop_rows(sql_runs *self)
{
    self->size = self->count = self->samples.size = 0;
    self->sorted_size = self->sorted_count = self->next = 0;
}

/* Writes the rows that are being read to a file, which replaces the files from `first` on. */
static void write_file(sql_runs *self, size_t first, int merges)
{
    sorted_file file = {.merges = merges};
    mr_buffer *block = &file.spill.block;
    for (const char *row; !mr_failed(sql_task) && (row = sql_next_sorted(self));) {
        mr_buffer_append(block, row, sql_keyed_size(row));
        if (block->size >= FILE_BLOCK_SIZE) {
            sql_spill_block(&file.spill, mr_bytes(block->data, block->size));
            block->size = 0;
            mr_progress(sql_task);
        }
    }
    sql_spill_rewind(&file.spill);
    close_files(self, first);
    mr_buffer_append(&self->files, &file, sizeof file);
    drop_rows(self);
}

static void spill(sql_runs *self)
{
    sql_sort_rows(self);
    write_file(self, file_count(self), 0);
    for (int merges = 0; file_count(self) >= MERGE_WAYS; merges++) {
        size_t first = file_count(self) - MERGE_WAYS;
        if (file_at(self, first)->merges != merges)
            break;
        start_merge(self, first);
        write_file(self, first, merges + 1);
    }
}

void sql_gather_rows(sql_runs *self, const char *rows, size_t size)
{
    if (MR_UNLIKELY(sql_runs_memory(self) > size_min(sql_memory / 2, MAX_MEMORY)))
        spill(self);
    sql_add_rows(self, rows, size);
}

void sql_sort_gathered(sql_runs *self)
{
    if (!self->files.size) {
        sql_sort_rows(self);
        return;
    }
    spill(self);
    start_merge(self, 0);
}

void sql_runs_clear(sql_runs *self)
{
    close_files(self, 0);
    drop_rows(self);
}

void sql_runs_free(sql_runs *self)
{
    sql_runs_clear(self);
    sql_region_free(&self->rows);
    sql_region_free(&self->entries);
    mr_buffer_free(&self->samples);
    mr_buffer_free(&self->files);
    mr_buffer_free(&self->heap);
    mr_buffer_free(&self->given[0]);
    mr_buffer_free(&self->given[1]);
}
