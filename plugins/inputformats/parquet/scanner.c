#include "scanner.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "nested.h"
#include "skipping.h"
#include "splits.h"

/* These divide a scan's memory. Pages get most of the rest. */
enum { READ_AHEAD_SHARE = 4, BATCH_SHARE = 8 };
enum { DEFAULT_MEMORY = 64 << 20, FIRST_BATCH_ROWS = 32, BYTES_PER_ENTRY = 28 };
/* Less would give a wide table only a few rows for each visit to a column. */
enum { MIN_BATCH_BUDGET = 1 << 20 };
/* The budget cannot hold the smallest batch of any number of leaves. Later ones use the heap. */
enum { BUDGETED_LEAVES = 512 };

typedef struct scanned_column {
    bool is_wanted; /* or has been read */
    leaf_entries space;
} scanned_column;

/* It has room for all the leaves. */
typedef struct chunk_list {
    chunk_reader **items;
    size_t count;
} chunk_list;

typedef struct scanner {
    chunk_context context;
    /* Each is made when first needed. A second set follows, for the fields of structs: a reader
     * only moves forward, and the whole struct may be read too. */
    chunk_reader **leaves;
    scanned_column *columns; /* then one for each field, by its first leaf */
    chunk_list wanted;       /* the leaves of the wanted columns */
    mr_buffer filters;       /* of column_filter */
    assembler nested;
    int64_t *groups_read;
    int64_t *groups_skipped;

    row_position start;
    row_position end;
    uint64_t split_length;
    size_t next_group;
    uint64_t group_row; /* the number in the file of the current group's first row */
    uint64_t split_row; /* and of the split's */
    uint64_t split_rows;
    mr_buffer ranges; /* of row_range: what the split reads of the group */
    size_t range;
    size_t row_size;  /* on average in the group, in the wanted columns */
    chunk_list large; /* the leaves whose strings could overfill a batch */

    int64_t batch_row;
    size_t batch_size;
    size_t max_batch_size;
    size_t batch_budget;
    size_t batch_copied;
    mr_arena batch_memory;
} scanner;

static void want_node(scanner *self, const schema_node *node, scanned_column *column,
                      chunk_reader **leaves)
{
    if (column->is_wanted)
        return;
    column->is_wanted = true;
    if (self->wanted.count >= BUDGETED_LEAVES)
        leaf_entries_open(&column->space, self->context.file.heap);
    for (size_t i = 0; i < node->leaf_count; i++) {
        chunk_reader *chunk = leaves[i] = mr_heap_alloc(self->context.file.heap, sizeof *chunk);
        chunk->context = &self->context;
        chunk->window.bytes = mr_heap_buffer(self->context.file.heap);
        chunk->leaf = &self->context.file.leaves[node->first_leaf + i];
        self->wanted.items[self->wanted.count++] = chunk;
    }
}

static void choose_columns(mr_task *task, scanner *self, const mr_scan *scan)
{
    const schema_node *root = &self->context.file.root;
    bool *is_tested = mr_alloc(root->count + 1);
    for (size_t i = 0; i < scan->condition_count; i++) {
        int column = mr_schema_find(task, root->schema, scan->conditions[i].column);
        if (column >= 0)
            is_tested[column] = true;
    }
    for (size_t i = 0; i < root->count; i++) {
        const schema_node *node = &root->children[i];
        const char *name = root->schema->names[i];
        int in_table = mr_schema_find(task, scan->table, name);
        if (is_tested[i] || (in_table >= 0 && (!scan->wanted || scan->wanted[in_table])))
            want_node(self, node, &self->columns[i], self->leaves + node->first_leaf);
        column_filter tested = {self->leaves[node->first_leaf], NULL};
        if (is_tested[i] && !node->count &&
            (tested.filter = mr_scan_filter(task, scan, name, node->schema)))
            mr_buffer_append(&self->filters, &tested, sizeof tested);
    }
    free(is_tested);
}

static uint64_t row_number(const scanner *self, row_position position)
{
    uint64_t row = (uint64_t)position.row;
    for (size_t i = 0; i < position.group; i++)
        row += (uint64_t)self->context.file.metadata.row_groups.items[i].num_rows;
    return row;
}

static bool find_positions(mr_task *task, scanner *self, const mr_split *split)
{
    const parquet_file *file = &self->context.file;
    const column_filter *filters = (const column_filter *)self->filters.data;
    const bool balances = mr_property_bool(task, BALANCE_PROPERTY, false) && !split->aside &&
                          split->length < mr_file_size(split->file);
    SCOPED_FREE bool *is_skipped = mr_alloc(file->metadata.row_groups.count + 1);
    for (size_t i = 0; balances && i < self->filters.size / sizeof *filters; i++)
        if (!find_skipped_groups(&filters[i], is_skipped))
            return false;
    self->start = position_of_offset(file, split, is_skipped, split->start);
    self->end = position_of_offset(file, split, is_skipped, split->start + split->length);
    return true;
}

void *scanner_open(mr_task *task, const mr_split *split, const mr_scan *scan,
                   const mr_schema **columns)
{
    size_t memory = scan->memory ? scan->memory : DEFAULT_MEMORY;
    scanner *self = mr_alloc(sizeof *self);
    parquet_file *file = &self->context.file;
    if (!parquet_open(task, split->file, memory / READ_AHEAD_SHARE, file)) {
        scanner_close(self);
        return NULL;
    }
    size_t read_ahead = file->ranges.remote ? memory / READ_AHEAD_SHARE : 0;
    self->context.window.bytes = mr_heap_buffer(file->heap);
    self->context.group_memory = mr_heap_arena(file->heap);
    self->context.store = (page_store){.task = task,
                                       .room = memory / 4 * 3 - read_ahead,
                                       .heap = file->heap,
                                       .overflow = mr_heap_buffer(file->heap)};
    self->context.pages_read = mr_counter(task, COUNTER_GROUP, "PAGES_READ");
    self->groups_read = mr_counter(task, COUNTER_GROUP, "ROW_GROUPS_READ");
    self->groups_skipped = mr_counter(task, COUNTER_GROUP, "ROW_GROUPS_SKIPPED");
    self->leaves = mr_alloc((2 * file->leaf_count + 1) * sizeof(chunk_reader *));
    self->wanted.items = mr_alloc((2 * file->leaf_count + 1) * sizeof(chunk_reader *));
    self->large.items = mr_alloc((2 * file->leaf_count + 1) * sizeof(chunk_reader *));
    self->columns = mr_alloc((file->root.count + file->leaf_count + 1) * sizeof *self->columns);
    choose_columns(task, self, scan);

    if (!find_positions(task, self, split)) {
        scanner_close(self);
        return NULL;
    }
    self->split_length = split->length;
    self->next_group = self->start.group;
    self->split_row = row_number(self, self->start);
    self->split_rows = row_number(self, self->end) - self->split_row;
    self->group_row = self->split_row - (uint64_t)self->start.row;
    self->batch_budget = size_max(memory / BATCH_SHARE, MIN_BATCH_BUDGET);
    self->max_batch_size = FIRST_BATCH_ROWS;
    *columns = file->root.schema;
    return self;
}

void scanner_close(void *state)
{
    scanner *self = state;
    for (size_t i = 0; i < self->wanted.count; i++) {
        chunk_close(self->wanted.items[i]);
        mr_heap_free(self->wanted.items[i]);
    }
    const parquet_file *file = &self->context.file;
    for (size_t i = 0; self->columns && i < file->root.count + file->leaf_count; i++)
        leaf_entries_free(&self->columns[i].space);
    free(self->leaves);
    free(self->columns);
    free(self->wanted.items);
    mr_buffer_free(&self->filters);
    mr_buffer_free(&self->ranges);
    free(self->large.items);
    mr_arena_free(&self->batch_memory);
    assembler_free(&self->nested);
    chunk_context_close(&self->context);
    free(self);
}

/* Tells the range reader of the pages that hold the rows to be read. */
static void expect_pages(scanner *self, const chunk_reader *chunk)
{
    range_reader *reader = &self->context.file.ranges;
    const parquet_page_location *pages = chunk->index.page_locations.items;
    size_t count = chunk->index.page_locations.count;
    uint64_t start = chunk_start(chunk->chunk.meta_data);
    uint64_t end = count ? (uint64_t)pages[0].offset : chunk->end;
    if (count && chunk->has_dictionary)
        start = end;
    const row_range *rows = (const row_range *)self->ranges.data;
    const row_range *rows_end = rows + self->ranges.size / sizeof *rows;
    for (size_t page = 0; page < count; page++) {
        while (rows < rows_end && rows->end <= pages[page].first_row_index)
            rows++;
        if (rows == rows_end || chunk_page_end(chunk, page) <= rows->start)
            continue;
        if ((uint64_t)pages[page].offset != end) {
            range_reader_expect(reader, start, end - start);
            start = (uint64_t)pages[page].offset;
        }
        end = (uint64_t)pages[page].offset + (uint64_t)pages[page].compressed_page_size;
    }
    range_reader_expect(reader, start, end - start);
}

static bool open_chunk(scanner *self, chunk_reader *chunk)
{
    const row_range *first = (const row_range *)self->ranges.data;
    bool is_whole = first->start == 0 && first->end == self->context.group->num_rows;
    /* Even then a condition passes over pages, and only the index shows a repeated leaf's rows. */
    bool needs_index = !is_whole || (self->filters.size && chunk->leaf->max_repetition);
    return (chunk_open(chunk) && (!needs_index || chunk_load_index(chunk))) ||
           fail_in_leaf(&self->context.file, chunk->leaf);
}

static bool open_wanted_chunks(scanner *self)
{
    uint64_t rows = (uint64_t)self->context.group->num_rows;
    self->row_size = self->large.count = 0;
    for (size_t i = 0; i < self->wanted.count; i++) {
        chunk_reader *each = self->wanted.items[i];
        const leaf_column *leaf = each->leaf;
        if (!open_chunk(self, each))
            return false;
        const parquet_column_metadata *chunk = each->chunk.meta_data;
        uint64_t size = (uint64_t)chunk->total_uncompressed_size;
        self->row_size +=
            size_min(size / rows, UINT32_MAX) +
            size_min((uint64_t)chunk->num_values / rows, UINT32_MAX) * BYTES_PER_ENTRY;
        if (leaf->type.as == AS_BYTES && !leaf->max_repetition && size > self->batch_budget &&
            !self->context.file.ranges.remote)
            self->large.items[self->large.count++] = each;
    }
    range_reader_clear(&self->context.file.ranges);
    for (size_t i = 0; i < self->wanted.count; i++)
        expect_pages(self, self->wanted.items[i]);
    return true;
}

static bool start_group(scanner *self)
{
    chunk_context *context = &self->context;
    size_t number = self->next_group++;
    if (context->group)
        self->group_row += (uint64_t)context->group->num_rows;
    context->group = &context->file.metadata.row_groups.items[number];
    row_range rows = {number == self->start.group ? self->start.row : 0,
                      number == self->end.group ? self->end.row : context->group->num_rows};
    self->ranges.size = self->range = 0;
    if (rows.start >= rows.end)
        return true;
    mr_arena_clear(&context->group_memory);
    range_reader_clear(&context->file.ranges);
    mr_buffer_append(&self->ranges, &rows, sizeof rows);
    if (!skip_rows((const column_filter *)self->filters.data,
                   self->filters.size / sizeof(column_filter), &self->ranges))
        return false;
    /* Several splits may share a row group, and the first counts it. */
    *(self->ranges.size ? self->groups_read : self->groups_skipped) += rows.start == 0;
    mr_progress(context->file.task);
    if (!self->ranges.size)
        return true;
    /* Without any column to read, nothing else would check the number of rows. */
    parquet_column_chunk first;
    if (!self->wanted.count && context->file.leaf_count)
        return parquet_chunk(&context->file, context->group, 0, &context->group_memory, &first);
    return open_wanted_chunks(self);
}

/* Keeps a batch within its budget: by the footer's sizes, by what the last batch took, and by
 * ending with the page of a large column of strings. */
static bool choose_batch_size(scanner *self, size_t max_rows)
{
    size_t row_size = size_max(self->row_size, self->batch_copied / size_max(self->batch_size, 1));
    row_size = size_max(row_size, self->wanted.count * BYTES_PER_ENTRY);
    size_t size = size_clamp(self->batch_budget / (row_size + 1), 1, self->max_batch_size);
    self->max_batch_size = size_min(size * 4, MR_MAX_BATCH_ROWS);
    size = size_min(size, max_rows);
    for (size_t i = 0; i < self->large.count; i++) {
        chunk_reader *chunk = self->large.items[i];
        if (!leaf_find_page(chunk, self->batch_row))
            return fail_in_leaf(&self->context.file, chunk->leaf);
        size = size_min(size, (size_t)(chunk->row - self->batch_row) + chunk->left);
    }
    self->batch_size = size;
    self->batch_copied = 0;
    return true;
}

bool scanner_next_rows(mr_task *task, void *state, mr_rows *rows)
{
    scanner *self = state;
    while (self->range == self->ranges.size / sizeof(row_range)) {
        if (self->next_group >= self->end.group + (self->end.row > 0))
            return true;
        if (!start_group(self))
            return false;
    }
    row_range *range = (row_range *)self->ranges.data + self->range;
    self->batch_row = range->start;
    if (!choose_batch_size(self, size_min(rows->capacity, (size_t)(range->end - range->start))))
        return false;
    mr_arena_clear(&self->batch_memory);
    range->start += (int64_t)self->batch_size;
    self->range += range->start == range->end;

    uint64_t first = self->group_row + (uint64_t)self->batch_row;
    size_t count = rows->count = self->batch_size;
    rows->offsets[0] = first;
    rows->counts_up = true;
    rows->consumed = (uint64_t)((mr_uint128)self->split_length * (first + count - self->split_row) /
                                self->split_rows);
    return true;
}

static bool read_node(scanner *self, const schema_node *node, scanned_column *column,
                      chunk_reader **leaves, bool as_items, mr_selection rows, mr_vector *vector)
{
    leaf_entries *space = &column->space;
    if (!column->is_wanted) {
        want_node(self, node, column, leaves);
        for (size_t i = 0; i < node->leaf_count; i++)
            if (!open_chunk(self, leaves[i]))
                return false;
    }
    leaf_entries_reserve(space, self->batch_size);
    leaf_output *out = &space->out;
    out->memory = &self->batch_memory;
    out->copied = 0;
    out->has_only_codes = false;
    if (as_items      ? !nested_read_items(&self->nested, node, *leaves, self->batch_row, rows, out)
        : node->count ? !nested_read(&self->nested, node, leaves, self->batch_row, rows, out)
                      : !leaf_read(*leaves, self->batch_row, rows, out))
        return !node->count && fail_in_leaf(&self->context.file, (*leaves)->leaf);
    self->batch_copied += out->copied;
    *vector = (mr_vector){.values = out->values};
    if (out->has_codes)
        *vector =
            (mr_vector){out->has_only_codes ? NULL : out->values, out->codes, (*leaves)->dictionary,
                        (*leaves)->dictionary_size + 1, (*leaves)->dictionary_id};
    return true;
}

bool scanner_read_column(mr_task *task, void *state, size_t column, mr_selection rows,
                         mr_vector *vector)
{
    scanner *self = state;
    const schema_node *node = &self->context.file.root.children[column];
    return read_node(self, node, &self->columns[column], self->leaves + node->first_leaf, false,
                     rows, vector);
}

bool scanner_read_field(mr_task *task, void *state, size_t column, size_t field, mr_selection rows,
                        mr_vector *vector)
{
    scanner *self = state;
    const parquet_file *file = &self->context.file;
    const schema_node *whole = &file->root.children[column];
    const bool as_items = whole->schema->id == MR_SCHEMA_ARRAY;
    const schema_node *node = as_items ? whole : &whole->children[field];
    return read_node(self, node, &self->columns[file->root.count + node->first_leaf],
                     self->leaves + file->leaf_count + node->first_leaf, as_items, rows, vector);
}
