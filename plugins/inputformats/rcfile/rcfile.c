/* rcfile.c - the RCFile input format. The file holds no types, so its cells are parsed by --schema.
 */
#include "base/bounds.h"
#include "base/scoped.h"
#include "common/csv/hive_text.h"
#include "lazy_binary.h"
#include "row_group.h"

#include <stdio.h>

#define SERDE "mrjob.input.rcfile.serde"

enum { NAME_SIZE = 32 };

typedef struct scanner {
    row_group group;
    const mr_split *split;
    const mr_schema *columns;
    bool is_text;
    hive_text text;
    const time_zone *zone;
    bool checks_rows;

    uint64_t row; /* the batch's first, in its row group */
    size_t count;
    mr_arena memory;
    mr_value *checked; /* when rows are checked: each column's values in turn */
    bool is_bad[MR_MAX_BATCH_ROWS];
} scanner;

/* NULL, or the problem. */
static const char *parse(mr_task *task, scanner *self, const mr_schema *schema, mr_value *cell)
{
    if (self->is_text)
        return hive_text_parse(task, &self->text, schema, cell, &self->memory);
    return lazy_binary_parse(schema, self->zone, cell, &self->memory)
               ? NULL
               : "its bytes are not of that type; check --schema and, if Hive wrote the file "
                 "with its ColumnarSerDe, give -D " SERDE "=text";
}

static bool read_values(mr_task *task, scanner *self, size_t column, mr_selection rows,
                        mr_value *values)
{
    if (!row_group_cells(&self->group, column, self->row, self->count, values))
        return false;
    const mr_schema *schema = self->columns->children[column];
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = mr_selected(rows, i);
        const char *problem = self->is_bad[row] ? NULL : parse(task, self, schema, &values[row]);
        if (MR_LIKELY(!problem))
            continue;
        if (!mr_bad_record(task, self->split, self->group.offset, mr_null(),
                           "row %zu of the row group, column \"%.100s\" of type %.200s: %s",
                           (size_t)self->row + row + 1, self->columns->names[column], schema->text,
                           problem))
            return false;
        self->is_bad[row] = true;
    }
    return true;
}

/* Parses every column, and closes the gaps that bad rows leave. */
static bool check_rows(mr_task *task, scanner *self, size_t *kept)
{
    size_t count = self->count;
    size_t total = count * self->columns->count;
    mr_value *values = (mr_value *)mr_arena_take(&self->memory, total * sizeof *values);
    self->checked = values;
    for (size_t i = 0; i < self->columns->count; i++)
        if (!read_values(task, self, i, (mr_selection){NULL, count}, values + i * count))
            return false;
    *kept = 0;
    for (size_t row = 0; row < count; row++) {
        for (size_t start = 0; start < total; start += count)
            values[start + *kept] = values[start + row];
        *kept += !self->is_bad[row];
        self->is_bad[row] = false;
    }
    return true;
}

static bool next_rows(mr_task *task, void *state, mr_rows *rows)
{
    scanner *self = state;
    row_group *group = &self->group;
    while (!rows->count) {
        for (self->row += self->count; self->row == group->rows; self->row = 0) {
            if (!row_group_next(group))
                return false;
            if (!group->offset) {
                self->row = self->count = 0;
                return true;
            }
        }
        mr_arena_clear(&self->memory);
        rows->count = self->count = size_min(group->rows - self->row, rows->capacity);
        if (self->checks_rows && !check_rows(task, self, &rows->count))
            return false;
    }
    for (size_t i = 0; i < rows->count; i++)
        rows->offsets[i] = group->offset;
    rows->consumed = size_min(group->offset - self->split->start, self->split->length);
    return true;
}

static bool read_column(mr_task *task, void *state, size_t column, mr_selection rows,
                        mr_vector *vector)
{
    scanner *self = state;
    if (self->checks_rows) {
        *vector = (mr_vector){.values = self->checked + column * self->count};
        return true;
    }
    mr_value *values = (mr_value *)mr_arena_take(&self->memory, self->count * sizeof *values);
    *vector = (mr_vector){.values = values};
    return read_values(task, self, column, rows, values);
}

static void close_scan(void *state)
{
    scanner *self = state;
    row_group_close(&self->group);
    mr_arena_free(&self->memory);
    free(self);
}

/* Columns go by position. Those that the table lacks get Hive's names, so the engine reports them.
 */
static const mr_schema *name_columns(mr_task *task, scanner *self, const mr_schema *table)
{
    size_t count = self->group.column_count;
    const char **names = (const char **)mr_arena_take(&self->memory, count * sizeof(void *));
    const mr_schema **types =
        (const mr_schema **)mr_arena_take(&self->memory, count * sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        char *name = mr_arena_take(&self->memory, NAME_SIZE);
        snprintf(name, NAME_SIZE, "_col%zu", i);
        names[i] = i < table->count ? table->names[i] : name;
        types[i] = i < table->count ? table->children[i] : mr_schema_simple(task, MR_SCHEMA_STRING);
    }
    return mr_schema_struct(task, names, types, count);
}

static bool read_settings(mr_task *task, scanner *self)
{
    const char *serde = mr_split_property(task, self->split, SERDE);
    self->is_text = serde && strcmp(serde, "text") == 0;
    if (serde && !self->is_text && strcmp(serde, "binary") != 0)
        return mr_fail(task, SERDE " must be binary or text, not '%s'", serde);
    self->text = hive_text_settings(task, self->split);
    const char *zone = mr_split_property(task, self->split, "mrjob.input.time.zone");
    self->zone = zone ? time_zone_named(task, mr_string(zone)) : NULL;
    return !mr_failed(task);
}

static void *open_scan(mr_task *task, const mr_split *split, const mr_scan *scan,
                       const mr_schema **columns)
{
    scanner *self = mr_alloc(sizeof *self);
    self->split = split;
    self->checks_rows = scan->checks_rows;
    if (read_settings(task, self) && row_group_open(task, split->file, &self->group) &&
        sequence_reader_take_split(&self->group.reader, split->start,
                                   split->start + split->length) &&
        (*columns = self->columns = name_columns(task, self, scan->table)))
        return self;
    close_scan(self);
    return NULL;
}

static const mr_schema *table_schema(mr_task *task, const mr_split *whole)
{
    SCOPED(row_group_close) row_group group = {0};
    if (row_group_open(task, whole->file, &group))
        mr_fail(task, "it is an RCFile, which holds no types; give its %zu columns with --schema",
                group.column_count);
    return NULL;
}

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    SCOPED(row_group_close) row_group group = {0};
    if (!whole->file_size || !description->shows_facts)
        return true;
    if (!row_group_open(task, whole->file, &group))
        return false;
    description->add_fact(description, "codec",
                          group.reader.codec ? group.reader.codec->name : "none");
    return true;
}

/* With this, the engine's messages give a row's place as an offset, and not as a number. */
static uint64_t no_line(mr_task *task, const mr_split *split, uint64_t offset)
{
    return 0;
}

static const mr_property_doc properties[] = {
    {SERDE, "binary", "binary for Hive's LazyBinaryColumnarSerDe, or text for its ColumnarSerDe."},
    {"mrjob.input.time.zone", "none",
     "The time zone in which Hive 2 or earlier wrote binary timestamps."},
    {0}};

MR_INPUT_FORMAT(.name = "rcfile",
                .aliases = "RCFileInputFormat org.apache.hadoop.hive.ql.io.RCFileInputFormat",
                .summary = "Hive's RCFiles, by the columns of --schema", .properties = properties,
                .describe = describe, .line_at = no_line, .table_schema = table_schema,
                .open_scan = open_scan, .next_rows = next_rows, .read_column = read_column,
                .close_scan = close_scan);
