/* orc.c - the ORC input format: moves through the chosen row groups in batches. */
#include "base/bounds.h"
#include "base/scoped.h"
#include "common/files/format_settings.h"
#include "scanner.h"
#include "statistics.h"

#include <inttypes.h>

#define POSITIONAL_PROPERTY "mrjob.input.orc.positional"

enum { MIN_BATCH_SIZE = 256 << 10, MAX_BATCH_SIZE = 4 << 20, ENOUGH_FOR_DICTIONARIES = 256 << 20 };

/* Brings a column to a row: by the index to its row group, and then by skipping. */
static bool move_field(scanner *self, field *which, uint64_t row)
{
    if (!start_field(self, which))
        return false;
    uint64_t group_rows = stripe_group_rows(&self->file, self->stripe.entry);
    uint64_t start = row - row % group_rows;
    if (which->read_row < start && column_seek(which->column, row / group_rows))
        which->row = which->read_row = start;
    uint64_t count = row - which->row;
    which->row = row;
    return !mr_failed(self->file.task) && column_skip(which->column, count);
}

static bool fail_in_column(const scanner *self, const field *which)
{
    return mr_fail_context(self->file.task, "column %s",
                           self->file.table->names[which - self->fields]);
}

/* Shortens the batch until a column's values fit in memory. */
static bool fit_batch(scanner *self, field *which)
{
    size_t record_limit = mr_record_limit(self->file.task);
    if (!move_field(self, which, self->row))
        return false;
    for (;; self->count = (self->count + 1) / 2) {
        size_t limit = self->count == 1 ? record_limit : size_min(self->batch_size, record_limit);
        uint64_t size = 0;
        if (!column_measure(which->column, self->count, limit, &size))
            return false;
        if (size <= limit)
            return true;
        if (self->count == 1)
            return mr_check_record_size(self->file.task, size) ||
                   mr_fail_context(self->file.task,
                                   "row %" PRIu64 " of the stripe at offset %" PRIu64,
                                   self->row + 1, self->stripe.entry->offset);
    }
}

static bool varies_in_size(const scanner *self, const field *which)
{
    mr_schema_id id = self->file.types[number_of(self, which)].schema->id;
    return id == MR_SCHEMA_STRING || id == MR_SCHEMA_BINARY || id >= MR_SCHEMA_ARRAY;
}

static bool next_rows(mr_task *task, void *state, mr_rows *rows)
{
    scanner *self = state;
    self->row += self->count;
    self->count = 0;
    while (self->row == self->end_row) {
        if (self->next_range < self->ranges.size / sizeof(group_range)) {
            group_range range = ((const group_range *)self->ranges.data)[self->next_range++];
            uint64_t group_rows = stripe_group_rows(&self->file, self->stripe.entry);
            self->row = range.first * group_rows;
            self->end_row = size_min(range.end * group_rows, self->stripe.entry->rows);
        } else if (!self->file.footer || self->next_stripe == self->file.footer->n_stripes) {
            rows->consumed = self->split->length;
            return true;
        } else if (!open_next_stripe(self)) {
            return false;
        }
    }
    mr_arena_clear(&self->batch_memory);
    self->count = size_min(self->end_row - self->row, rows->capacity);
    for (field *at = self->fields; at < self->fields + self->file.table->count; at++)
        if (at->wanted && varies_in_size(self, at) && !fit_batch(self, at))
            return fail_in_column(self, at);
    rows->count = self->count;
    rows->offsets[0] = self->rows_before + self->row;
    rows->counts_up = true;
    const OrcStripeEntry *entry = self->stripe.entry;
    uint64_t reached =
        entry->offset + (uint64_t)((mr_uint128)stripe_size(entry) * self->row / entry->rows);
    uint64_t start = self->split->start;
    rows->consumed = size_clamp(reached, start, start + self->split->length) - start;
    return true;
}

/* The batch was not fitted to a column that the scan did not expect. Later batches will be. */
static bool check_unexpected(scanner *self, field *which, size_t count)
{
    uint64_t limit = (uint64_t)16 * mr_record_limit(self->file.task);
    uint64_t size = 0;
    which->wanted = true;
    return column_measure(which->column, count, limit, &size) &&
           (size <= limit || mr_check_record_size(self->file.task, size));
}

static bool read_column(mr_task *task, void *state, size_t column, mr_selection rows,
                        mr_vector *vector)
{
    scanner *self = state;
    field *which = &self->fields[column];
    orc_column *source = which->column;
    mr_value *values = (mr_value *)mr_arena_take(&self->batch_memory, self->count * sizeof *values);
    *vector = (mr_vector){.values = values};
    if (!rows.count)
        return true;
    size_t first = rows.rows ? rows.rows[0] : 0;
    size_t count = rows.rows ? rows.rows[rows.count - 1] + 1U - first : rows.count;
    if (!move_field(self, which, self->row + first) ||
        (!which->wanted && !check_unexpected(self, which, count)))
        return fail_in_column(self, which);
    size_t code_count = source->has_dictionary ? self->count : 0;
    uint32_t *codes = (uint32_t *)mr_arena_take(&self->batch_memory, code_count * sizeof *codes);
    if (!column_read(source, count, &self->batch_memory, values + first,
                     code_count ? codes + first : NULL))
        return fail_in_column(self, which);
    which->read_row = which->row += count;
    if (source->has_dictionary)
        *vector = (mr_vector){values, codes, source->dictionary, source->dictionary_size + 1,
                              source->dictionary_id};
    return true;
}

static void close_scan(void *state)
{
    scanner *self = state;
    for (size_t i = 0; self->columns && i < self->file.types->end; i++)
        column_free(&self->columns[i]);
    mr_heap_free(self->columns);
    free(self->fields);
    mr_buffer_free(&self->ranges);
    mr_arena_free(&self->batch_memory);
    mr_arena_free(&self->stripe.memory);
    orc_file_close(&self->file);
    free(self);
}

static void plan_fields(scanner *self, const mr_scan *scan, const mr_schema *columns)
{
    orc_file *file = &self->file;
    const size_t streams = (size_t)file->types->end * COLUMN_STREAMS;
    file->heap = mr_heap_open(file->task, scan->memory / 4 * (file->ranges.remote ? 2 : 3),
                              ENOUGH_FOR_DICTIONARIES + 2 * streams * file->postscript->chunk_size);
    self->batch_memory = mr_heap_arena(file->heap);
    self->stripe.memory = mr_heap_arena(file->heap);
    self->columns = mr_heap_alloc(file->heap, file->types->end * sizeof *self->columns);
    self->fields = mr_alloc((columns->count + 1) * sizeof *self->fields);
    size_t wanted = 1;
    for (size_t i = 0; i < columns->count; i++) {
        field *added = &self->fields[i];
        int in_table = mr_schema_find(file->task, scan->table, columns->names[i]);
        added->column = &self->columns[file->columns[i]];
        added->filter = mr_scan_filter(file->task, scan, columns->names[i], columns->children[i]);
        added->wanted =
            added->filter || (in_table >= 0 && (!scan->wanted || scan->wanted[in_table]));
        wanted += added->wanted;
        self->has_filters |= added->filter != NULL;
    }
    self->batch_size = size_clamp(scan->memory / 8 / wanted, MIN_BATCH_SIZE, MAX_BATCH_SIZE);
    if (!file_may_pass(self))
        self->next_stripe = file->footer->n_stripes;
}

/* Hive writes an empty file for a bucket that has no rows. */
static const mr_schema *open_table(mr_task *task, const mr_split *split, size_t memory,
                                   orc_file *file)
{
    if (!split->file_size)
        return mr_schema_struct(task, NULL, NULL, 0);
    return orc_file_open(task, split, memory, file) ? file->table : NULL;
}

static void *open_scan(mr_task *task, const mr_split *split, const mr_scan *scan,
                       const mr_schema **columns)
{
    scanner *self = mr_alloc(sizeof *self);
    self->split = split;
    *columns = open_table(task, split, scan->memory / 2, &self->file);
    bool by_position = format_flag(task, split, POSITIONAL_PROPERTY, false);
    if (*columns && self->file.footer &&
        (*columns = orc_name_columns(&self->file, scan->table, by_position)))
        plan_fields(self, scan, *columns);
    if (!mr_failed(task))
        return self;
    close_scan(self);
    return NULL;
}

static const mr_schema *table_schema(mr_task *task, const mr_split *whole)
{
    SCOPED(orc_file_close) orc_file file = {0};
    return open_table(task, whole, ORC_METADATA_MEMORY, &file);
}

static int64_t row_count(mr_task *task, const mr_split *whole)
{
    SCOPED(orc_file_close) orc_file file = {0};
    if (!open_table(task, whole, ORC_METADATA_MEMORY, &file))
        return -1;
    return !file.footer ? 0 : file.footer->has_rows ? (int64_t)file.footer->rows : -1;
}

static bool statistics(mr_task *task, const mr_split *whole, mr_statistics_fn *add, void *context)
{
    SCOPED(orc_file_close) orc_file file = {0};
    if (!open_table(task, whole, ORC_METADATA_MEMORY, &file))
        return false;
    for (size_t i = 0; file.footer && i < file.table->count; i++) {
        uint32_t number = file.columns[i];
        const OrcStatistics *stored =
            number < file.footer->n_statistics
                ? orc_try_unpack(file.footer->statistics[number], &orc_statistics__descriptor,
                                 &file.memory)
                : NULL;
        if (!stored || !stored->has_values || stored->values > file.footer->rows)
            continue;
        column_bounds bounds = statistics_bounds(&file, &file.types[number], stored, &file.memory);
        add(context, &(mr_part_statistics){file.table->names[i], file.footer->rows,
                                           file.footer->rows - stored->values, .min = bounds.min,
                                           .max = bounds.max});
    }
    return true;
}

static const mr_property_doc properties[] = {
    {POSITIONAL_PROPERTY, "false", "Match a file's columns to --schema in order, and not by name."},
    {"mrjob.input.time.zone", "UTC", "The time zone of a writer that did not record its own."},
    {"orc.proleptic.gregorian.default", "false",
     "A Java writer that did not record its calendar used the Gregorian one before 1582."},
    {0}};

MR_INPUT_FORMAT(.name = "orc",
                .aliases = "OrcInputFormat org.apache.hadoop.hive.ql.io.orc.OrcInputFormat "
                           "org.apache.orc.mapred.OrcInputFormat",
                .summary = "ORC files, by columns", .properties = properties,
                .describe = orc_describe, .table_schema = table_schema, .open_scan = open_scan,
                .next_rows = next_rows, .read_column = read_column, .close_scan = close_scan,
                .row_count = row_count, .statistics = statistics);
