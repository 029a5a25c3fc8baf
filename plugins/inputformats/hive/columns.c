/*
 * columns.c - the input format `hive-columns`: Parquet, ORC, Avro or RCFile as a Hive table.
 *
 * It hands the file to its own format, and converts the values whose types differ from the table's
 * as Hive does: after ALTER TABLE, and because Hive keeps its timestamps as instants.
 */
#include "common/csv/hive_text.h"
#include "common/schemas/kinds.h"
#include "common/time/hybrid_calendar.h"
#include "common/time/time_zone.h"

#define FORMAT "mrjob.input.hive.format"

/* How times were stored. */
typedef struct times {
    mr_description facts; /* must be first */
    mr_task *task;
    const time_zone *zone; /* of the writer's clock; NULL for UTC */
    bool is_hybrid;
} times;

typedef struct scanner {
    times stored;
    const mr_input_format *format;
    void *inner;
    mr_scan without_conditions; /* for `inner`, if it must not test the stored values */
    const mr_split *split;
    hive_rules rules;
    const mr_schema *in_file;
    const mr_schema *given;
    const mr_rows *rows;
    mr_arena memory;
    mr_buffer text;
} scanner;

static const mr_input_format *format_of(mr_task *task, const mr_split *split)
{
    const char *name = mr_split_property(task, split, FORMAT);
    const mr_input_format *format =
        name ? mr_plugin_find(task, MR_PLUGIN_INPUT_FORMAT, name) : NULL;
    if (format && format->open_scan && strcmp(format->name, "hive-columns") != 0)
        return format;
    mr_fail(task, FORMAT " must be parquet, orc, avro or rcfile");
    return NULL;
}

static void note_fact(mr_description *description, const char *name, const char *value)
{
    times *self = (times *)description;
    if (strcmp(name, "metadata writer.time.zone") == 0)
        self->zone = time_zone_named(self->task, mr_string(value));
    else if (strcmp(name, "metadata writer.proleptic") == 0)
        self->is_hybrid = strcmp(value, "true") != 0;
}

static bool read_times(mr_task *task, scanner *self)
{
    times *stored = &self->stored;
    const char *zone = mr_split_property(task, self->split, "mrjob.input.time.zone");
    *stored = (times){{.add_fact = note_fact, .shows_facts = true},
                      task,
                      zone ? time_zone_named(task, mr_string(zone)) : NULL,
                      strcmp(self->format->name, "avro") == 0};
    mr_split whole = *self->split;
    whole.start = 0;
    whole.length = whole.file_size;
    return !mr_failed(task) &&
           (!stored->is_hybrid || self->format->describe(task, &whole, &stored->facts));
}

/* NOLINTNEXTLINE(misc-no-recursion): a schema's depth is limited */
static bool has_times(const mr_schema *schema)
{
    for (size_t i = 0; i < schema->count; i++)
        if (has_times(schema->children[i]))
            return true;
    return is_time_schema(schema);
}

static mr_value convert_time(const times *stored, mr_schema_id to, mr_value time)
{
    if (time.tag == MR_TAG_DATE) {
        int64_t days = stored->is_hybrid ? days_from_hybrid(time.integer) : time.integer;
        return to == MR_SCHEMA_TIMESTAMP ? mr_timestamp(days * SECONDS_IN_DAY, 0)
                                         : mr_date((int32_t)days);
    }
    int64_t seconds = stored->is_hybrid ? seconds_from_hybrid(time.integer) : time.integer;
    if (to == MR_SCHEMA_INSTANT)
        return mr_instant(seconds, time.size);
    if (time.tag == MR_TAG_INSTANT && stored->zone)
        seconds += time_zone_period(stored->zone, seconds).offset;
    time = mr_timestamp(seconds, time.size);
    return to == MR_SCHEMA_DATE ? mr_date_of(time) : time;
}

static const char *convert_scalar(scanner *self, const mr_schema *to, mr_value *value)
{
    mr_task *task = self->stored.task;
    if (mr_is_time(*value) || value->tag == MR_TAG_DATE)
        *value = convert_time(&self->stored, to->id, *value);
    if (value->tag == to->type->tag)
        return NULL;
    if (value->tag == MR_TEXT || (value->tag == MR_BYTES && to->id == MR_SCHEMA_STRING))
        return hive_cell_parse(task, to, value, &self->memory);
    if (mr_is_integer(*value) && (to->id == MR_SCHEMA_FLOAT || to->id == MR_SCHEMA_DOUBLE))
        *value = to->id == MR_SCHEMA_FLOAT ? mr_float((float)value->integer)
                                           : mr_double((double)value->integer);
    const bool is_number = mr_is_decimal(*value) || mr_is_real(*value);
    const bool needs_text = to->id == MR_SCHEMA_STRING ||
                            (is_number && to->id == MR_SCHEMA_DECIMAL) ||
                            (mr_is_decimal(*value) && to->id <= MR_SCHEMA_DOUBLE);
    if (!needs_text)
        return mr_cast(task, to, value, &self->memory);
    self->text.size = 0;
    hive_text_append_scalar(task, *value, &self->text);
    *value = mr_text(
        memcpy(mr_arena_take(&self->memory, self->text.size), self->text.data, self->text.size),
        self->text.size);
    return hive_cell_parse(task, to, value, &self->memory);
}

/* A struct's fields are matched by name. Those that the table lacks are dropped. */
/* NOLINTNEXTLINE(misc-no-recursion): a schema's depth is limited */
static const char *convert(scanner *self, const mr_schema *from, const mr_schema *to,
                           mr_value *value)
{
    mr_task *task = self->stored.task;
    if (mr_is_null(*value))
        return NULL;
    if (from->id < MR_SCHEMA_ARRAY && to->id < MR_SCHEMA_ARRAY)
        return hive_null_if_lenient(task, self->rules, convert_scalar(self, to, value), value);
    if (from->id != to->id)
        return mr_cast(task, to, value, &self->memory);
    const bool is_struct = to->id == MR_SCHEMA_STRUCT;
    const size_t count = is_struct ? to->count : mr_row_count(from, *value);
    mr_value *parts = (mr_value *)(void *)mr_arena_take(&self->memory, count * sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        long index = is_struct ? mr_schema_find(task, from, to->names[i]) : (long)i;
        parts[i] = index < 0 ? mr_null() : mr_row_part(from, *value, (size_t)index);
        const char *problem = index < 0 ? NULL
                                        : convert(self, from->children[(size_t)index % from->count],
                                                  to->children[i % to->count], &parts[i]);
        if (problem)
            return problem;
    }
    *value = mr_row_make(to, parts, count, &self->memory);
    return NULL;
}

static void close_scan(void *opened)
{
    scanner *self = opened;
    if (self->inner)
        self->format->close_scan(self->inner);
    mr_arena_free(&self->memory);
    mr_buffer_free(&self->text);
    free(self);
}

/* The file's columns, with the table's types. */
static const mr_schema *retype(mr_task *task, scanner *self, const mr_schema *table)
{
    const mr_schema *own = self->in_file;
    const mr_schema **types =
        (const mr_schema **)(void *)mr_arena_take(&self->memory, own->count * sizeof(void *));
    for (size_t i = 0; i < own->count; i++) {
        int index = mr_schema_find(task, table, own->names[i]);
        types[i] = index < 0 ? own->children[i] : table->children[index];
    }
    return mr_schema_struct(task, own->names, types, own->count);
}

/* Whether a condition tests a column whose numbers change on the way to the table's type. They may
 * be rounded or become null, so a row that fails as it is stored may still pass. */
static bool tests_narrowed_number(mr_task *task, const mr_scan *scan, const mr_schema *in_file)
{
    for (size_t i = 0; i < scan->condition_count; i++) {
        const int stored = mr_schema_find(task, in_file, scan->conditions[i].column);
        const int declared = mr_schema_find(task, scan->table, scan->conditions[i].column);
        if (stored < 0 || declared < 0)
            continue;
        const mr_schema *from = in_file->children[stored];
        const mr_schema *to = scan->table->children[declared];
        if (is_number_schema(from) && mr_schema_merge(task, from, to) != to)
            return true;
    }
    return false;
}

/* The file's types are known only once it is open, so in that rare case it is opened twice. */
static bool open_inner(mr_task *task, scanner *self, const mr_scan *scan)
{
    self->inner = self->format->open_scan(task, self->split, scan, &self->in_file);
    if (self->inner && tests_narrowed_number(task, scan, self->in_file)) {
        self->format->close_scan(self->inner);
        self->without_conditions = *scan;
        self->without_conditions.condition_count = 0;
        self->inner =
            self->format->open_scan(task, self->split, &self->without_conditions, &self->in_file);
    }
    return self->inner != NULL;
}

static void *open_scan(mr_task *task, const mr_split *split, const mr_scan *scan,
                       const mr_schema **columns)
{
    scanner *self = mr_alloc(sizeof *self);
    self->split = split;
    self->rules = hive_rules_of(task, split);
    if ((self->format = format_of(task, split)) && read_times(task, self) &&
        open_inner(task, self, scan) && (*columns = self->given = retype(task, self, scan->table)))
        return self;
    close_scan(self);
    return NULL;
}

static bool next_rows(mr_task *task, void *opened, mr_rows *rows)
{
    scanner *self = opened;
    self->rows = rows;
    mr_arena_clear(&self->memory);
    return self->format->next_rows(task, self->inner, rows);
}

static bool read_column(mr_task *task, void *opened, size_t column, mr_selection rows,
                        mr_vector *vector)
{
    scanner *self = opened;
    const mr_schema *from = self->in_file->children[column];
    const mr_schema *to = self->given->children[column];
    if (!self->format->read_column(task, self->inner, column, rows, vector))
        return false;
    if (from == to && !(self->stored.is_hybrid && has_times(to)))
        return true;
    mr_value *values =
        (mr_value *)(void *)mr_arena_take(&self->memory, self->rows->count * sizeof *values);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = mr_selected(rows, i);
        values[row] = vector->values ? vector->values[row] : vector->dictionary[vector->codes[row]];
        const char *problem = convert(self, from, to, &values[row]);
        if (problem)
            return mr_fail(task, "column \"%.100s\" is stored as %.200s: %s",
                           self->given->names[column], from->text, problem);
    }
    *vector = (mr_vector){.values = values};
    return true;
}

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    const mr_input_format *format = format_of(task, whole);
    /* As part of a table, the file would be handed back to this format. */
    mr_split alone = *whole;
    alone.table = NULL;
    return format && format->describe(task, &alone, description);
}

static bool split(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    const mr_input_format *format = format_of(task, whole);
    if (format && !format->split)
        mr_split_evenly(whole, splits);
    return format && (!format->split || format->split(task, whole, splits));
}

static const mr_schema *table_schema(mr_task *task, const mr_split *whole)
{
    const mr_input_format *format = format_of(task, whole);
    return format ? format->table_schema(task, whole) : NULL;
}

static int64_t row_count(mr_task *task, const mr_split *whole)
{
    const mr_input_format *format = format_of(task, whole);
    return format && format->row_count ? format->row_count(task, whole) : -1;
}

static const mr_property_doc properties[] = {
    {FORMAT, "none", "The files' own format: parquet, orc, avro or rcfile."}, {0}};

MR_INPUT_FORMAT(.name = "hive-columns",
                .summary = "Parquet, ORC, Avro or RCFile, converted to --schema as by Hive",
                .properties = properties, .describe = describe, .split = split,
                .table_schema = table_schema, .open_scan = open_scan, .next_rows = next_rows,
                .read_column = read_column, .close_scan = close_scan, .row_count = row_count);
