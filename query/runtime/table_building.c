#include "query/runtime/table_building.h"

#include "base/bounds.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_PRIVATE_BYTES = 1 << 20, /* each task builds a smaller table itself */
    MAX_PRIVATE_FILES = 4,
    MAX_CACHED_BYTES = 1 << 20,
    SPARE_BITS = 2 << 20,
    BITS_PER_RECORD = 64,
    MAX_EXACT_BITS_PER_RECORD = 256,
    RECORDS_AT_ONCE = 64,
    POPULATE_WRITE = 23 /* for madvise; older headers lack it */
};

/* A table's memory is this, the numbers' bits, the ranks, a zero slot, the slots and the records.
 */
typedef struct table_header {
    sql_table view; /* without its pointers */
    size_t number_count;
    int64_t maxima[SQL_MAX_NUMBER_KEYS];
    size_t bits_starts[SQL_MAX_NUMBER_KEYS];
    size_t ranks_start; /* these two are 0 if there are none */
    size_t slots_start;
    size_t records_start;
    uint64_t count;
    uint64_t bytes;
    size_t longest;   /* record */
    uint64_t repeats; /* of the first number */
} table_header;

/* Where the records are. */
typedef struct source {
    const char *folder; /* or NULL */
    sql_records records;
    size_t numbers;
    sql_table_use use;
} source;

typedef void block_fn(table_header *table, sql_records records);

static void *part_at(const table_header *table, size_t start)
{
    return start ? (char *)table + start : NULL;
}

static sql_table view_of(const table_header *table)
{
    sql_table view = table->view;
    view.ranks = part_at(table, table->ranks_start);
    view.slots = part_at(table, table->slots_start);
    view.records = part_at(table, table->records_start);
    for (size_t i = 0; i < table->number_count; i++)
        view.numbers[i].bits = part_at(table, table->bits_starts[i]);
    return view;
}

/* `before` is how many values lead up to it, itself included; 0 for the one in the header. */
static inline int64_t number_in(const char *record, size_t before)
{
    int64_t number = (int64_t)sql_record_hash(record);
    for (record += SQL_HEADER; before; before--)
        number = sql_take_narrow(&record, MR_LONG).integer;
    return number;
}

static size_t place_of_number(const table_header *table, size_t index)
{
    return table->view.is_by_number || !table->number_count ? 0 : index + 1;
}

static void count_records(table_header *table, sql_records all)
{
    table->bytes += (size_t)(all.end - all.next);
    for (size_t i = 0; i < size_max(table->number_count, 1); i++) {
        const size_t place = place_of_number(table, i);
        int64_t min = table->view.numbers[i].min;
        int64_t max = table->maxima[i];
        size_t longest = table->longest;
        size_t count = 0;
        sql_records records = all;
        for (const char *record; (record = sql_next_record(&records)); count++) {
            int64_t number = number_in(record, place);
            min = number < min ? number : min;
            max = number > max ? number : max;
            longest = size_max(longest, sql_record_size(record));
        }
        table->view.numbers[i].min = min;
        table->maxima[i] = max;
        table->longest = longest;
        table->count += i ? 0 : count;
    }
}

/* Gives the size of the table so far. */
static size_t plan_numbers(table_header *table, sql_table_use use)
{
    size_t size = sizeof *table;
    const uint64_t affordable = sql_memory * 2;
    uint64_t most = table->count * BITS_PER_RECORD;
    if (use == SQL_ONLY_FILTERS)
        most = size_min(most, affordable);
    most += SPARE_BITS;
    /* Bits that stand for one number each save the hashing, and so may be more. */
    uint64_t most_exact = most;
    if (table->view.is_by_number)
        most_exact = size_max(most, size_min(table->count * MAX_EXACT_BITS_PER_RECORD, affordable));
    for (size_t i = 0; i < table->number_count; i++) {
        sql_numbers *numbers = &table->view.numbers[i];
        numbers->min = table->count ? numbers->min : 0;
        numbers->span = table->count ? (uint64_t)table->maxima[i] - (uint64_t)numbers->min : 0;
        numbers->mask = UINT64_MAX >> (numbers->span < most_exact ? 0 : __builtin_clzll(most / 2));
        table->bits_starts[i] = size;
        size += size_min(numbers->span, numbers->mask) / 64 * 8 + 16;
    }
    return size;
}

static void mark_numbers(table_header *table, sql_records all)
{
    for (size_t i = 0; i < table->number_count; i++) {
        const sql_numbers numbers = table->view.numbers[i];
        const size_t place = place_of_number(table, i);
        uint64_t *bits = part_at(table, table->bits_starts[i]);
        size_t repeats = 0;
        sql_records records = all;
        for (const char *record; (record = sql_next_record(&records));) {
            uint64_t bit =
                ((uint64_t)number_in(record, place) - (uint64_t)numbers.min) & numbers.mask;
            repeats += bits[bit / 64] >> bit % 64 & 1;
            bits[bit / 64] |= (uint64_t)1 << bit % 64;
        }
        table->repeats += i ? 0 : repeats;
    }
}

static void rank_numbers(table_header *table)
{
    const uint64_t *bits = part_at(table, table->bits_starts[0]);
    uint32_t *ranks = part_at(table, table->ranks_start);
    size_t rank = 0;
    for (size_t i = 0, last = table->view.numbers[0].span / 64; i <= last; i++) {
        ranks[i] = (uint32_t)rank;
        rank += sql_count_bits(bits[i]);
    }
}

/* Records whose cache misses overlap, as each stage is done for all of them before the next. */
typedef struct record_batch {
    size_t count;
    const char *records[RECORDS_AT_ONCE];
    size_t slots[RECORDS_AT_ONCE];
} record_batch;

static inline bool next_batch(const sql_table *view, sql_records *records, record_batch *batch)
{
    size_t count = 0;
    for (const char *record; count < RECORDS_AT_ONCE && (record = sql_next_record(records));) {
        uint64_t identity = sql_record_hash(record);
        size_t slot =
            view->shift ? sql_hash_of(view, identity) >> view->shift : sql_rank_of(view, identity);
        if (view->slots)
            __builtin_prefetch(view->slots + slot, 1);
        batch->records[count] = record;
        batch->slots[count++] = slot;
    }
    return (batch->count = count) > 0;
}

static inline size_t size_in_table(const sql_table *view, const char *record)
{
    return view->stride ? view->stride : sql_record_size(record);
}

static void measure_slots(table_header *table, sql_records records)
{
    const sql_table view = view_of(table);
    uint64_t *slots = part_at(table, table->slots_start);
    for (record_batch batch; next_batch(&view, &records, &batch);) {
        for (size_t i = 0; i < batch.count; i++) {
            const char *record = batch.records[i];
            uint64_t *slot = &slots[batch.slots[i]];
            *slot += size_in_table(&view, record) << 16;
            if (view.shift)
                *slot |= sql_filter_bits(sql_hash_of(&view, sql_record_hash(record)));
        }
    }
}

/* Turns each slot's size into the offset at which it starts; placing its records moves that on. */
static void sum_slots(table_header *table)
{
    uint64_t *end = part_at(table, table->records_start);
    uint64_t start = 0;
    for (uint64_t *slot = part_at(table, table->slots_start); slot < end; slot++) {
        uint64_t size = *slot >> 16;
        *slot = start << 16 | (*slot & 0xffff);
        start += size;
    }
}

/* Most records are too short for a call to pay. */
static inline void copy_bytes(char *to, const char *from, size_t size)
{
    if (size > 32 || (size && size < 4)) {
        memcpy(to, from, size);
    } else if (size > 16) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    }
}

static void place_records(table_header *table, sql_records records)
{
    const sql_table view = view_of(table);
    uint64_t *slots = part_at(table, table->slots_start);
    char *all = part_at(table, table->records_start);
    const size_t left_out = view.stride ? SQL_HEADER : 0;
    for (record_batch batch; next_batch(&view, &records, &batch);) {
        char *places[RECORDS_AT_ONCE];
        for (size_t i = 0; i < batch.count; i++) {
            size_t size = size_in_table(&view, batch.records[i]);
            places[i] = all + (slots ? slots[batch.slots[i]] >> 16 : batch.slots[i] * size);
            if (slots)
                slots[batch.slots[i]] += size << 16;
            __builtin_prefetch(places[i], 1);
            __builtin_prefetch(places[i] + size - 1, 1);
        }
        for (size_t i = 0; i < batch.count; i++)
            copy_bytes(places[i], batch.records[i] + left_out,
                       sql_record_size(batch.records[i]) - left_out);
    }
}

static void read_blocks(const source *from, table_header *table, block_fn *visit)
{
    if (!from->folder) {
        visit(table, from->records);
        return;
    }
    mr_reader *reader =
        mr_failed(sql_task) ? NULL : mr_reader_open(sql_task, from->folder, "sequence");
    for (mr_record block; mr_reader_next(reader, &block);)
        visit(table, sql_records_of(block.value));
    mr_reader_close(reader);
}

static table_header *grow_table(sql_region *memory, size_t start, size_t zeroed_end, size_t end)
{
    size_t used = memory->size;
    sql_region_grow(memory, end);
    if (start < used)
        memset(memory->data + start, 0, size_min(zeroed_end, used) - start);
    return (table_header *)(void *)memory->data;
}

/* Lays out what follows the bits, which end at `size`. Gives the table's size. */
static size_t plan_records(table_header *table, size_t size, bool is_exact)
{
    sql_table *view = &table->view;
    const uint64_t distinct = table->count - table->repeats;
    uint64_t slot_count;
    if (is_exact && distinct <= UINT32_MAX) {
        const uint64_t span = view->numbers[0].span;
        const size_t stride = size_max(table->longest, SQL_HEADER + 1) - SQL_HEADER;
        view->stride = stride <= table->bytes / size_max(table->count, 1) ? stride : 0;
        slot_count = span < distinct + distinct / 2 ? span + 1 : distinct;
        if (slot_count <= span) {
            table->ranks_start = size;
            size += span / 128 * 8 + 8;
        }
    } else {
        view->shift = __builtin_clzll(table->count | 15);
        slot_count = (UINT64_MAX >> view->shift) + 1;
    }
    if (view->stride && !table->repeats) {
        table->records_start = size;
        return size + slot_count * view->stride;
    }
    table->slots_start = size + 8;
    table->records_start = table->slots_start + slot_count * 8;
    return table->records_start + (view->stride ? table->count * view->stride : table->bytes);
}

static void start_counting(table_header *table, size_t numbers)
{
    table->view.is_by_number = numbers == SQL_NUMBER_IN_HEADER;
    table->number_count = table->view.is_by_number ? 1 : numbers;
    for (size_t i = 0; i < table->number_count; i++) {
        table->view.numbers[i].min = INT64_MAX;
        table->maxima[i] = INT64_MIN;
    }
}

/* Populating the pages reserves their blocks, so that no store can find the disk full. Linux does
 * it since 5.14. */
static bool map_new_file(const char *path, size_t size, sql_region *mapped)
{
    int file = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        return false;
    char *data = ftruncate(file, (off_t)size) == 0
                     ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
    close(file);
    if (data == MAP_FAILED)
        return false;
    *mapped = (sql_region){data, size};
    madvise(data, size, MADV_HUGEPAGE);
    return madvise(data, size, POPULATE_WRITE) == 0;
}

/* Moves the start of a table into a file of its whole size, which saves a copy of the rest. */
static bool move_to_file(sql_region *memory, size_t used, const char *path, size_t size)
{
    sql_region mapped = {0};
    if (!map_new_file(path, size, &mapped)) {
        sql_region_free(&mapped);
        return false;
    }
    memcpy(mapped.data, memory->data, used);
    sql_region_free(memory);
    *memory = mapped;
    return true;
}

/* Gives the table's size; or 0 if it is now in the file at `path`, which may be NULL. */
static size_t build(const source *from, sql_region *memory, const char *path)
{
    table_header counted = {0};
    start_counting(&counted, from->numbers);
    read_blocks(from, &counted, count_records);
    const size_t bits_end = plan_numbers(&counted, from->use);
    table_header *table = grow_table(memory, 0, bits_end, bits_end);
    *table = counted;
    if (counted.number_count)
        read_blocks(from, table, mark_numbers);
    bool is_exact = table->view.is_by_number && table->view.numbers[0].mask == UINT64_MAX;
    table->view.is_set = is_exact && (from->use == SQL_TESTS_NUMBER ||
                                      (from->use == SQL_COUNTS_NUMBER && !table->repeats));
    if (table->view.is_set || from->use == SQL_ONLY_FILTERS)
        return bits_end;

    const size_t size = plan_records(table, bits_end, is_exact);
    table->view.is_large = size - bits_end > MAX_CACHED_BYTES;
    table->view.needs_pass = table->view.is_large || table->view.shift;
    const size_t records_start = table->records_start;
    const bool is_in_file = path && move_to_file(memory, bits_end, path, size);
    table = grow_table(memory, bits_end, is_in_file ? bits_end : records_start, size);
    if (table->ranks_start)
        rank_numbers(table);
    if (table->slots_start) {
        read_blocks(from, table, measure_slots);
        sum_slots(table);
    }
    read_blocks(from, table, place_records);
    return is_in_file ? 0 : size;
}

sql_records sql_table_build(sql_table *self, sql_records records, sql_region *memory)
{
    build(&(source){NULL, records, 0, SQL_FINDS_RECORDS}, memory, NULL);
    *self = view_of((const table_header *)(void *)memory->data);
    return (sql_records){self->records, self->records + (records.end - records.next)};
}

void sql_table_of_nothing(sql_table *self, size_t numbers, sql_table_use use)
{
    sql_region memory = {0};
    const char *none = "";
    build(&(source){NULL, {none, none}, numbers, use}, &memory, NULL);
    *self = view_of((const table_header *)(void *)memory.data);
}

static bool build_file(mr_task *task, void *context, const char *folder, const char *path)
{
    sql_region memory = {0};
    size_t size = build(context, &memory, path);
    if (size && !mr_failed(task))
        mr_file_save(task, path, MR_SCRATCH | MR_REPLACE, memory.data, size);
    sql_region_free(&memory);
    return !mr_failed(task);
}

/* If each of many tasks opened the file of each of many others, that would outweigh their work. */
static bool has_many_files(const char *folder)
{
    DIR *entries = opendir(folder);
    size_t count = 0;
    for (const struct dirent *each; entries && count <= MAX_PRIVATE_FILES && (each = readdir(entries));)
        count += each->d_name[0] != '.';
    if (entries)
        closedir(entries);
    return count > MAX_PRIVATE_FILES;
}

/* Returns false if the records are too many. */
static bool load_if_small(const char *folder, mr_buffer *records)
{
    const size_t most = size_min(MAX_PRIVATE_BYTES, sql_memory / 16);
    mr_reader *reader = mr_reader_open(sql_task, folder, "sequence");
    mr_buffer_reserve(records, 0);
    for (mr_record block; records->size <= most && mr_reader_next(reader, &block);)
        mr_buffer_append(records, block.value.data + 1, block.value.size - 1);
    mr_reader_close(reader);
    return records->size <= most;
}

bool sql_table_open(sql_table *self, const char *alias, size_t numbers, sql_table_use use)
{
    source from = {mr_cache_path(sql_task, alias), {0}, numbers, use};
    mr_buffer records = {0};
    sql_region memory = {0};
    const void *table = NULL;
    if (from.folder && !has_many_files(from.folder) && load_if_small(from.folder, &records)) {
        from = (source){NULL, {records.data, records.data + records.size}, numbers, use};
        build(&from, &memory, NULL);
        table = memory.data;
    } else if (from.folder) {
        char *kind = mr_format("join %zu %d", numbers, use);
        table = mr_cache_derive(sql_task, alias, kind, build_file, &from, &(size_t){0});
        free(kind);
    }
    mr_buffer_free(&records);
    if (table)
        *self = view_of(table);
    return !mr_failed(sql_task);
}
