/*
 * table_building.c - builds a table in passes over its records.
 *
 * The tasks that wait for a shared table leave their cores idle, so threads share each pass. Each
 * owns a range of the numbers, and with it their bits, slots and records. So they need no locks,
 * and the table is the same however many there are. Only the first pass of a hashed table is
 * shared.
 */
#include "query/runtime/table_building.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "query/runtime/broadcasts.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_PRIVATE_BYTES = 1 << 20, /* each task builds a smaller table itself */
    MAX_THREADS = 8,
    BLOCKS_PER_THREAD = 4,
    MAX_READS_PER_BLOCK = 3, /* on average; a thread skips blocks with none of its numbers */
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
    const sql_records *blocks;
    size_t count;
    size_t numbers;
    sql_table_use use;
    size_t max_threads; /* 0 is as 1 */
} source;

typedef struct block_facts {
    int64_t minima[SQL_MAX_NUMBER_KEYS];
    int64_t maxima[SQL_MAX_NUMBER_KEYS];
    size_t count;
    size_t longest;
} block_facts;

/* One thread's part in a pass. */
typedef struct share share;
typedef void block_fn(share *self, size_t block);
struct share {
    const source *from;
    block_facts *facts; /* of each block */
    table_header *table;
    block_fn *visit;
    size_t index;
    size_t count; /* of shares */
    uint64_t low; /* it owns the identities from here to `width` above */
    uint64_t width;
    uint64_t repeats;
    pthread_t thread;
    bool has_thread;
};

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

static void count_records(share *self, size_t block)
{
    if (block * self->count / self->from->count != self->index)
        return;
    block_facts facts = {0};
    for (size_t i = 0; i < size_max(self->table->number_count, 1); i++) {
        const size_t place = place_of_number(self->table, i);
        int64_t min = INT64_MAX;
        int64_t max = INT64_MIN;
        size_t longest = 0;
        size_t count = 0;
        sql_records records = self->from->blocks[block];
        for (const char *record; (record = sql_next_record(&records)); count++) {
            int64_t number = number_in(record, place);
            min = number < min ? number : min;
            max = number > max ? number : max;
            longest = size_max(longest, sql_record_size(record));
        }
        facts.minima[i] = min;
        facts.maxima[i] = max;
        facts.longest = longest;
        facts.count = count;
    }
    self->facts[block] = facts;
}

static void add_facts(table_header *table, sql_records block, const block_facts *facts)
{
    table->bytes += (size_t)(block.end - block.next);
    table->count += facts->count;
    table->longest = size_max(table->longest, facts->longest);
    for (size_t i = 0; i < table->number_count; i++) {
        int64_t *min = &table->view.numbers[i].min;
        *min = facts->minima[i] < *min ? facts->minima[i] : *min;
        table->maxima[i] =
            facts->maxima[i] > table->maxima[i] ? facts->maxima[i] : table->maxima[i];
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

/* Records whose cache misses overlap, as each stage is done for all of them before the next. */
typedef struct record_batch {
    size_t count;
    const char *records[RECORDS_AT_ONCE];
    size_t slots[RECORDS_AT_ONCE];
} record_batch;

/* Whether a block may have records that the share owns. */
static bool concerns(const share *self, size_t block)
{
    const uint64_t min = (uint64_t)self->facts[block].minima[0];
    const uint64_t max = (uint64_t)self->facts[block].maxima[0];
    return min - self->low <= self->width || self->low - min <= max - min;
}

static sql_records records_for(const share *self, size_t block)
{
    return concerns(self, block) ? self->from->blocks[block] : (sql_records){0};
}

static inline bool take_owned(const share *self, sql_records *records, record_batch *batch)
{
    const uint64_t low = self->low;
    const uint64_t width = self->width;
    size_t count = 0;
    for (const char *record; count < RECORDS_AT_ONCE && (record = sql_next_record(records));) {
        batch->records[count] = record;
        count += sql_record_hash(record) - low <= width;
    }
    return (batch->count = count) > 0;
}

static void mark_numbers(share *self, size_t block)
{
    const table_header *table = self->table;
    sql_records records = records_for(self, block);
    for (record_batch batch; take_owned(self, &records, &batch);) {
        for (size_t i = 0; i < table->number_count; i++) {
            const sql_numbers numbers = table->view.numbers[i];
            const size_t place = place_of_number(table, i);
            uint64_t *bits = part_at(table, table->bits_starts[i]);
            size_t repeats = 0;
            for (size_t j = 0, count = batch.count; j < count; j++) {
                const int64_t number = number_in(batch.records[j], place);
                const uint64_t bit = ((uint64_t)number - (uint64_t)numbers.min) & numbers.mask;
                repeats += bits[bit / 64] >> bit % 64 & 1;
                bits[bit / 64] |= (uint64_t)1 << bit % 64;
            }
            self->repeats += i ? 0 : repeats;
        }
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

static inline void find_slots(const sql_table *view, record_batch *batch)
{
    for (size_t i = 0, count = batch->count; i < count; i++) {
        uint64_t identity = sql_record_hash(batch->records[i]);
        size_t slot =
            view->shift ? sql_hash_of(view, identity) >> view->shift : sql_rank_of(view, identity);
        if (view->slots)
            __builtin_prefetch(view->slots + slot, 1);
        batch->slots[i] = slot;
    }
}

static inline size_t size_in_table(const sql_table *view, const char *record)
{
    return view->stride ? view->stride : sql_record_size(record);
}

static void measure_slots(share *self, size_t block)
{
    const table_header *table = self->table;
    sql_records records = records_for(self, block);
    const sql_table view = view_of(table);
    uint64_t *slots = part_at(table, table->slots_start);
    for (record_batch batch; take_owned(self, &records, &batch);) {
        find_slots(&view, &batch);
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

static void place_records(share *self, size_t block)
{
    const table_header *table = self->table;
    sql_records records = records_for(self, block);
    const sql_table view = view_of(table);
    uint64_t *slots = part_at(table, table->slots_start);
    char *all = part_at(table, table->records_start);
    const size_t left_out = view.stride ? SQL_HEADER : 0;
    for (record_batch batch; take_owned(self, &records, &batch);) {
        find_slots(&view, &batch);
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

static void *run_share(void *argument)
{
    share *self = argument;
    for (size_t block = 0; block < self->from->count; block++) {
        self->visit(self, block);
        if (!self->index)
            mr_progress(sql_task);
    }
    return NULL;
}

static void run_pass(share *shares, table_header *table, block_fn *visit)
{
    for (size_t i = 0; i < shares->count; i++) {
        share *each = &shares[i];
        each->table = table;
        each->visit = visit;
        each->has_thread = i && pthread_create(&each->thread, NULL, run_share, each) == 0;
    }
    for (share *each = shares; each < shares + shares->count; each++) {
        if (each->has_thread)
            pthread_join(each->thread, NULL);
        else
            run_share(each);
        table->repeats += each->repeats;
        each->repeats = 0;
    }
}

/* Makes shares that own everything. The first has `from` and `facts`. */
static void make_shares(share *shares, size_t count)
{
    for (size_t i = 0; i < count; i++)
        shares[i] =
            (share){shares->from, shares->facts, .index = i, .count = count, .width = UINT64_MAX};
}

/* Gives each share whole words of the bits. The less ordered the numbers are, the fewer pay. */
static void divide_numbers(share *shares, const sql_numbers *numbers)
{
    const size_t blocks = shares->from->count;
    const uint64_t words = numbers->span / 64 + 1;
    for (size_t count = size_min(shares->count, words); count > 1; count--) {
        size_t reads = 0;
        make_shares(shares, count);
        for (size_t i = 0; i < count; i++) {
            const uint64_t first = words * i / count;
            shares[i].low = (uint64_t)numbers->min + first * 64;
            shares[i].width = (words * (i + 1) / count - first) * 64 - 1;
            for (size_t block = 0; block < blocks; block++)
                reads += concerns(&shares[i], block);
        }
        if (reads <= blocks * MAX_READS_PER_BLOCK)
            return;
    }
    make_shares(shares, 1);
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
    SCOPED_FREE block_facts *facts = mr_resize(NULL, from->count, sizeof *facts);
    share shares[MAX_THREADS] = {{from, .facts = facts}};
    make_shares(shares, size_max(size_min(from->count / BLOCKS_PER_THREAD, from->max_threads), 1));
    table_header counted = {0};
    start_counting(&counted, from->numbers);
    run_pass(shares, &counted, count_records);
    for (size_t i = 0; i < from->count; i++)
        add_facts(&counted, from->blocks[i], &facts[i]);
    const size_t bits_end = plan_numbers(&counted, from->use);
    table_header *table = grow_table(memory, 0, bits_end, bits_end);
    *table = counted;
    bool is_exact = table->view.is_by_number && table->view.numbers[0].mask == UINT64_MAX;
    if (is_exact && table->count <= UINT32_MAX)
        divide_numbers(shares, table->view.numbers);
    else
        make_shares(shares, 1);
    if (counted.number_count)
        run_pass(shares, table, mark_numbers);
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
        run_pass(shares, table, measure_slots);
        sum_slots(table);
    }
    run_pass(shares, table, place_records);
    return is_in_file ? 0 : size;
}

sql_records sql_table_build(sql_table *self, sql_records records, sql_region *memory)
{
    build(&(source){&records, 1, .use = SQL_FINDS_RECORDS}, memory, NULL);
    *self = view_of((const table_header *)(void *)memory->data);
    return (sql_records){self->records, self->records + (records.end - records.next)};
}

void sql_table_of_nothing(sql_table *self, size_t numbers, sql_table_use use)
{
    sql_region memory = {0};
    build(&(source){.numbers = numbers, .use = use}, &memory, NULL);
    *self = view_of((const table_header *)(void *)memory.data);
}

static size_t build_from_files(source from, const char *files, sql_region *memory, const char *path)
{
    sql_broadcast all = {0};
    sql_broadcast_open(&all, files);
    from.blocks = (const sql_records *)(void *)all.blocks.data;
    from.count = all.blocks.size / sizeof(sql_records);
    const size_t size = build(&from, memory, path);
    sql_broadcast_close(&all);
    return size;
}

static bool build_file(mr_task *task, void *context, const char *files, const char *path)
{
    source from = *(const source *)context;
    const int64_t workers = mr_property_long(task, "mrjob.workers", sysconf(_SC_NPROCESSORS_ONLN));
    from.max_threads = size_min((size_t)workers, MAX_THREADS);
    sql_region memory = {0};
    size_t size = build_from_files(from, files, &memory, path);
    if (size && !mr_failed(task))
        mr_file_save(task, path, MR_SCRATCH | MR_REPLACE, memory.data, size);
    sql_region_free(&memory);
    return !mr_failed(task);
}

bool sql_table_open(sql_table *self, const char *alias, size_t numbers, sql_table_use use)
{
    const char *files = mr_cache_path(sql_task, alias);
    source from = {.numbers = numbers, .use = use};
    const void *table = NULL;
    if (files && sql_broadcast_is_small(files, size_min(MAX_PRIVATE_BYTES, sql_memory / 16))) {
        sql_region memory = {0};
        build_from_files(from, files, &memory, NULL);
        table = memory.data;
    } else if (files) {
        SCOPED_FREE char *kind = mr_format("join %zu %d", numbers, use);
        table = mr_cache_derive(sql_task, alias, kind, build_file, &from, &(size_t){0});
    }
    if (table)
        *self = view_of(table);
    return !mr_failed(sql_task);
}
