#include "query/runtime/sorting.h"

#include "base/bounds.h"

enum {
    FIRST_CAPACITY = 64 << 10,
    CACHED_CAPACITY = 1 << 20,
    MAX_CAPACITY = 1 << 30,
    PASSED_PER_TRIAL = 64,
    BOUNDS = 16 << 10,
    USUAL_ROW_BYTES = 256
};

void sql_sorter_open(sql_sorter *self, sql_writer *out, sql_ranking ranking, int64_t limit)
{
    self->out = out;
    self->kept = (sql_runs){.ranking = ranking, .limit = limit};
    self->capacity = FIRST_CAPACITY;
    self->bytes_to_pass = limit == INT64_MAX ? SIZE_MAX : 0;
    mr_buffer_reserve(&self->own, USUAL_ROW_BYTES);
}

static inline mr_buffer *block_with_room(sql_writer *out, uint64_t hash)
{
    mr_buffer *block = sql_block_for(out, hash);
    if (MR_UNLIKELY(block->size + USUAL_ROW_BYTES > size_min(block->capacity, out->block_size)))
        sql_writer_make_room(out, block, USUAL_ROW_BYTES);
    sql_expect_writes(block);
    return block;
}

void sql_begin_keyed(sql_sorter *self, uint64_t hash)
{
    self->hash = hash;
    self->partition_size = self->own.size = 0;
    self->bound = NULL;
    self->to = self->out && self->bytes_to_pass ? block_with_room(self->out, hash) : &self->own;
    self->start = self->to->size;
    self->to->size += SQL_SHORT_SIZES;
    if (!self->bytes_to_pass && self->bounds && self->bounds[hash % BOUNDS])
        self->bound = self->best.data + self->bounds[hash % BOUNDS] - 1;
}

void sql_add_to_partition(sql_sorter *self, mr_value value)
{
    mr_buffer *to = self->to;
    if (value.tag == MR_TEXT || value.tag == MR_BYTES) {
        char *at = mr_buffer_reserve(to, SQL_PACKED_BYTES + (size_t)value.size);
        to->size += (size_t)(sql_put_bytes(at, value) - at);
    } else {
        sql_append_key(to, value, 0);
    }
    self->partition_size = to->size - self->start - SQL_SHORT_SIZES;
}

bool sql_is_beyond_bound(const sql_sorter *self)
{
    sql_keyed bound = sql_keyed_at(self->bound);
    const char *key = self->own.data + SQL_SHORT_SIZES;
    size_t size = size_min(self->own.size - SQL_SHORT_SIZES, bound.key_size);
    return memcmp(key, bound.key, size) > 0 && bound.partition_size == self->partition_size &&
           sql_same_data(key, bound.key, bound.partition_size);
}

static void emit_row(const char *row)
{
    sql_keyed parts = sql_keyed_at(row);
    sql_emit(mr_bytes(parts.key, parts.key_size),
             mr_bytes(parts.key + parts.key_size, parts.values_size));
}

static uint64_t hash_of_kept(const char *row)
{
    return sql_load(row + sql_keyed_size(row) - 4, 4);
}

static void send_best(sql_sorter *self)
{
    for (size_t at = 0; at < self->best.size; at += sql_keyed_size(self->best.data + at)) {
        const char *row = self->best.data + at;
        if (self->out)
            mr_buffer_append(block_with_room(self->out, hash_of_kept(row)), row,
                             sql_keyed_size(row));
        else
            emit_row(row);
    }
}

/* Moves the first rows from `kept` to `best`, and gives the number of their partitions. */
static size_t find_best(sql_sorter *self)
{
    sql_runs *kept = &self->kept;
    size_t partitions = 0;
    if (self->bounds)
        memset(self->bounds, 0, BOUNDS * sizeof *self->bounds);
    self->best.size = 0;
    sql_sort_rows(kept);
    for (const char *row; (row = sql_next_sorted(kept));) {
        partitions += kept->number == 1;
        int64_t place = kept->ranking == SQL_DENSE_RANK ? kept->rank : kept->number;
        if (self->bounds && place == kept->limit)
            self->bounds[hash_of_kept(row) % BOUNDS] = (uint32_t)self->best.size + 1;
        mr_buffer_append(&self->best, row, sql_keyed_size(row));
    }
    return partitions;
}

/* More room misses the cache, which pays only if the partitions repeat. */
static void keep_best(sql_sorter *self)
{
    sql_runs *kept = &self->kept;
    if (!self->bounds)
        self->bounds = mr_alloc(BOUNDS * sizeof *self->bounds);
    size_t partitions = find_best(self);
    self->first = mr_null();
    if (self->first_tag && *self->bounds) {
        sql_keyed bound = sql_keyed_at(self->best.data + *self->bounds - 1);
        self->first = sql_first_of_key(mr_bytes(bound.key, bound.key_size), self->first_tag,
                                       self->first_order, &self->first_bytes);
    }
    bool saves = self->best.size <= kept->size / 2;
    bool may_grow = 4 * self->capacity <= size_min(sql_memory / 4, MAX_CAPACITY) &&
                    (self->capacity < CACHED_CAPACITY || kept->count >= 4 * partitions);
    sql_runs_clear(kept);
    if (!saves && !may_grow) {
        send_best(self);
        self->bytes_to_pass = PASSED_PER_TRIAL * self->capacity;
        return;
    }
    self->capacity *= saves ? 1 : 4;
    sql_add_rows(kept, self->best.data, self->best.size);
}

void sql_end_keyed(sql_sorter *self, char *end)
{
    char *row = self->to->data + self->start;
    if (!self->bytes_to_pass)
        end = mempcpy(end, &self->hash, 4);
    size_t size = (size_t)(end - row);
    size_t values_size = size - SQL_SHORT_SIZES - self->key_size;
    if (MR_LIKELY(self->key_size < SQL_LONG_LENGTH && values_size < SQL_LONG_LENGTH)) {
        row[0] = (char)self->partition_size;
        row[1] = (char)self->key_size;
        row[2] = (char)values_size;
    } else if (mr_check_record_size(sql_task, size)) {
        const uint32_t sizes[] = {(uint32_t)self->partition_size, (uint32_t)self->key_size,
                                  (uint32_t)values_size};
        memmove(row + SQL_LONG_SIZES, row + SQL_SHORT_SIZES, size - SQL_SHORT_SIZES);
        *row = (char)SQL_LONG_LENGTH;
        memcpy(row + 1, sizes, sizeof sizes);
        size += SQL_LONG_SIZES - SQL_SHORT_SIZES;
    } else {
        self->to->size = self->start;
        return;
    }
    self->to->size = self->start + size;
    if (self->bytes_to_pass) {
        self->bytes_to_pass -= size_min(size, self->bytes_to_pass);
        if (self->window)
            sql_gather_rows(self->window, row, size);
        else if (!self->out)
            emit_row(row);
        return;
    }
    sql_add_rows(&self->kept, row, size);
    if (sql_runs_memory(&self->kept) > self->capacity)
        keep_best(self);
}

void sql_sorter_close(sql_sorter *self)
{
    find_best(self);
    send_best(self);
    sql_runs_free(&self->kept);
    mr_buffer_free(&self->own);
    mr_buffer_free(&self->best);
    mr_buffer_free(&self->first_bytes);
    free(self->bounds);
    *self = (sql_sorter){0};
}

int sql_partition(mr_task *task, mr_value key, mr_value value, int reducers)
{
    return (int)(sql_load(value.data + value.size - 8, 8) % (uint64_t)reducers);
}
