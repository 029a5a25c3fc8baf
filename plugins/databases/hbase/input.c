/* input.c - an HBase table as an input, with a split for each region, and as an index. */
#include "cells.h"
#include "messages.h"
#include "scanner.h"

#include "base/bounds.h"
#include "base/hex.h"
#include "base/scoped.h"
#include "common/writables/sort_key.h"

#define SCAN_PROPERTY(name) "hbase.mapreduce.scan." name
#define BAD_CELL "the row \"%.*s\", %s"

enum { MAX_BATCH_CELLS = 64 << 10, CACHED_ROWS = 2000, MAX_SHOWN_KEY = 100 };

typedef struct reader {
    gateway server;
    const mr_split *split;
    column_mapping mapping;
    scanner rows;
    size_t capacity;
    uint64_t count;
    mr_value *row;
    mr_value *cells;    /* `capacity` for each column */
    mr_value *row_keys; /* of the batch, for messages */
    bool checks_rows;   /* otherwise a cell is parsed only if its column is read */
    mr_arena memory;
} reader;

static void free_families(string_map *names)
{
    string_map_free(names, NULL);
}

static bool list_families(const gateway *server, string_map *families)
{
    return gateway_families(server, families) &&
           (families->count || gateway_fail_missing(server, "check its name and namespace"));
}

static const mr_schema *table_schema(mr_task *task, const mr_split *whole)
{
    SCOPED(gateway_close) gateway server;
    SCOPED(free_families) string_map families = {0};
    if (!gateway_open(&server, task, whole->path) || !list_families(&server, &families))
        return NULL;
    if (mr_split_property(task, whole, MAPPING_PROPERTY)) {
        mr_fail(task, MAPPING_PROPERTY " needs the columns; give them with --schema");
        return NULL;
    }
    SCOPED_FREE const char **names = mr_alloc((families.count + 1) * sizeof *names);
    SCOPED_FREE const mr_schema **types = mr_alloc((families.count + 1) * sizeof(void *));
    names[0] = "key";
    types[0] = mr_schema_simple(task, MR_SCHEMA_STRING);
    for (size_t i = 0; i < families.count; i++) {
        names[i + 1] = families.list[i].text;
        types[i + 1] = mr_schema_map(task, types[0], types[0]);
        if (mr_names_match(mr_string(names[i + 1]), mr_string("key")))
            names[0] = ":key";
    }
    return mr_schema_struct(task, names, types, families.count + 1);
}

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    description->as_json = true;
    return true;
}

static int compare_keys(const void *a, const void *b)
{
    return compare_bytes(*(const mr_value *)a, *(const mr_value *)b);
}

/* Only the regions' first keys are used, so the splits cover the table while a region divides. */
static bool split(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    SCOPED(gateway_close) gateway server;
    SCOPED(free_families) string_map families = {0};
    SCOPED(http_end) http_call call = {.action = "list the regions of"};
    if (!gateway_open(&server, task, whole->path) || !list_families(&server, &families) ||
        !gateway_call(&server, "regions", &call))
        return false;
    SCOPED(mr_buffer_free) mr_buffer starts = {0};
    mr_value key = mr_bytes("", 0);
    mr_buffer_append(&starts, &key, sizeof key);
    for (mr_value rest = bytes_of(&call.reply), each;
         message_next(task, &rest, TABLE_REGION, &each);)
        if ((key = message_field(task, each, REGION_START)).size)
            mr_buffer_append(&starts, &key, sizeof key);
    mr_value *keys = (mr_value *)(void *)starts.data;
    const size_t count = starts.size / sizeof key;
    qsort(keys, count, sizeof key, compare_keys);
    SCOPED(mr_buffer_free) mr_buffer range = {0};
    for (size_t i = 0; i < count; i++, range.size = 0) {
        message_add(&range, SCANNER_START_ROW, keys[i]);
        if (i + 1 < count)
            message_add(&range, SCANNER_STOP_ROW, keys[i + 1]);
        mr_split piece = *whole;
        piece.detail = range.data;
        piece.detail_size = range.size;
        piece.alone = true;
        splits->add(splits, &piece);
    }
    return !mr_failed(task);
}

static void close_reader(void *opened)
{
    reader *self = opened;
    scanner_close(&self->rows);
    mapping_free(&self->mapping);
    gateway_close(&self->server);
    mr_arena_free(&self->memory);
    free(self->row);
    free(self->cells);
    free(self->row_keys);
    free(self);
}

/* Asks for no single cell of a family that is wanted whole, or HBase would return only that
 * cell. */
static void ask_for_columns(reader *self)
{
    const column_mapping *mapping = &self->mapping;
    for (const cell_address *each = mapping->addresses;
         each < mapping->addresses + mapping->table->count; each++) {
        if (each->kind == IN_KEY)
            continue;
        const mr_value family = family_of(each);
        if (each->kind == IN_FAMILY)
            message_add(&self->rows.request, SCANNER_COLUMN, family);
        else if (!string_map_find(&mapping->numbers, family.data, family.size + 1))
            message_add(&self->rows.request, SCANNER_COLUMN, mr_string(each->column));
    }
}

static reader *open_reader(mr_task *task, const mr_split *piece, const mr_schema *table)
{
    if (!table)
        return NULL;
    reader *self = mr_alloc(sizeof *self);
    SCOPED(free_families) string_map families = {0};
    self->rows.server = &self->server;
    self->row = mr_alloc((table->count + 1) * sizeof *self->row);
    if (!gateway_open(&self->server, task, piece->path) ||
        !mapping_make(&self->mapping, task, table, piece) ||
        !list_families(&self->server, &families) ||
        !mapping_check(&self->mapping, &self->server, &families)) {
        close_reader(self);
        return NULL;
    }
    ask_for_columns(self);
    return self;
}

/* A key as HBase's own tools take it, with \x00 for any byte. */
static bool key_setting(const reader *self, const char *name, mr_buffer *key)
{
    const char *at = mr_split_property(self->server.task, self->split, name);
    for (key->size = 0; at && *at; at++) {
        const bool is_code =
            at[0] == '\\' && at[1] == 'x' && hex_digit(at[2]) >= 0 && hex_digit(at[3]) >= 0;
        mr_buffer_push(key, (char)(is_code ? hex_digit(at[2]) * 16 + hex_digit(at[3]) : *at));
        at += is_code ? 3 : 0;
    }
    return key->size > 0;
}

static int64_t time_setting(const reader *self, const char *name, int64_t fallback)
{
    const char *text = mr_split_property(self->server.task, self->split, name);
    int64_t time = fallback;
    if (text && (!mr_parse_long(mr_string(text), &time) || time < 0))
        mr_fail(self->server.task, "%s must be milliseconds since 1970", name);
    return time;
}

static void narrow_by_settings(reader *self)
{
    SCOPED(mr_buffer_free) mr_buffer key = {0};
    if (key_setting(self, SCAN_PROPERTY("row.start"), &key))
        scanner_start_at(&self->rows, bytes_of(&key), true);
    if (key_setting(self, SCAN_PROPERTY("row.stop"), &key))
        scanner_stop_at(&self->rows, bytes_of(&key), false);
    const int64_t start = time_setting(self, SCAN_PROPERTY("timerange.start"), 0);
    const int64_t end = time_setting(self, SCAN_PROPERTY("timerange.end"), INT64_MAX);
    if (end <= start)
        mr_fail(self->server.task, SCAN_PROPERTY("timerange.end") " must be after its start");
    message_add_number(&self->rows.request, SCANNER_START_TIME, (uint64_t)start);
    message_add_number(&self->rows.request, SCANNER_END_TIME, (uint64_t)end);
}

/* Only a key that is its own bytes sorts as HBase's rows do. */
static void narrow_by_condition(reader *self, const mr_condition *test)
{
    const column_mapping *mapping = &self->mapping;
    const mr_schema *type = mapping->table->children[mapping->keys[0]];
    if (mr_schema_find(mapping->task, mapping->table, test->column) != (int)mapping->keys[0] ||
        !test->count || mapping->form.escape ||
        !(type->id == MR_SCHEMA_STRING || (type->id == MR_SCHEMA_BINARY && !mapping->form.rules)))
        return;
    mr_value least = test->values[0];
    mr_value greatest = least;
    for (const mr_value *each = test->values; each < test->values + test->count; each++) {
        if (each->tag != type->type->tag)
            return;
        least = compare_bytes(*each, least) < 0 ? *each : least;
        greatest = compare_bytes(*each, greatest) > 0 ? *each : greatest;
    }
    const mr_comparison how = test->comparison;
    if (how == MR_EQUAL || how == MR_GREATER || how == MR_GREATER_OR_EQUAL)
        scanner_start_at(&self->rows, least, how != MR_GREATER);
    if (how == MR_EQUAL || how == MR_LESS || how == MR_LESS_OR_EQUAL)
        scanner_stop_at(&self->rows, greatest, how != MR_LESS);
}

static void *open_scan(mr_task *task, const mr_split *piece, const mr_scan *scan,
                       const mr_schema **columns)
{
    reader *self = open_reader(task, piece, *columns = scan->table);
    if (!self)
        return NULL;
    self->split = piece;
    self->capacity = size_clamp(MAX_BATCH_CELLS / (scan->table->count + 1), 8, MR_MAX_BATCH_ROWS);
    self->cells = mr_resize(NULL, self->capacity * scan->table->count + 1, sizeof *self->cells);
    self->row_keys = mr_resize(NULL, self->capacity, sizeof *self->row_keys);
    self->checks_rows = scan->checks_rows;
    mr_value range = mr_bytes(piece->detail, piece->detail_size);
    for (mr_value key; message_next(task, &range, SCANNER_START_ROW, &key);) {
        scanner_start_at(&self->rows, key, true);
        if (message_next(task, &range, SCANNER_STOP_ROW, &key))
            scanner_stop_at(&self->rows, key, false);
    }
    narrow_by_settings(self);
    for (size_t i = 0; i < scan->condition_count; i++)
        narrow_by_condition(self, &scan->conditions[i]);
    message_add_number(&self->rows.request, SCANNER_CACHING, CACHED_ROWS);
    message_add_number(&self->rows.request, SCANNER_CACHES_BLOCKS, false);
    if (!mr_failed(task))
        return self;
    close_reader(self);
    return NULL;
}

static void add_row(mr_task *task, reader *self, mr_value row, mr_rows *rows)
{
    const mr_value key = self->row_keys[rows->count] = message_field(task, row, ROW_KEY);
    cells_find(&self->mapping, row, self->row);
    const char *problem =
        self->checks_rows ? cells_parse_all(&self->mapping, self->row, &self->memory) : NULL;
    rows->offsets[rows->count] = self->count++;
    if (problem) {
        mr_bad_record(task, self->split, self->count - 1, mr_text(key.data, key.size), BAD_CELL,
                      (int)size_min(key.size, MAX_SHOWN_KEY), key.data, problem);
        return;
    }
    for (size_t i = 0; i < self->mapping.table->count; i++)
        self->cells[i * self->capacity + rows->count] = self->row[i];
    rows->count++;
}

static bool next_rows(mr_task *task, void *opened, mr_rows *rows)
{
    reader *self = opened;
    mr_value page;
    while (!rows->count && !mr_failed(task) &&
           scanner_next(&self->rows, size_min(rows->capacity, self->capacity), &page) &&
           page.size) {
        mr_arena_clear(&self->memory);
        /* Values may be read a little past their ends, which an arena allows. */
        page.data = memcpy(mr_arena_take(&self->memory, page.size), page.data, page.size);
        for (mr_value row; !mr_failed(task) && message_next(task, &page, CELL_SET_ROW, &row);)
            if (mr_check_record_size(task, row.size))
                add_row(task, self, row, rows);
    }
    return !mr_failed(task);
}

static bool read_column(mr_task *task, void *opened, size_t column, mr_selection rows,
                        mr_vector *vector)
{
    reader *self = opened;
    mr_value *cells = self->cells + column * self->capacity;
    *vector = (mr_vector){.values = cells};
    for (size_t i = 0; i < rows.count && !self->checks_rows; i++) {
        const size_t row = mr_selected(rows, i);
        const char *problem = cells_parse(&self->mapping, column, &cells[row], &self->memory);
        const mr_value key = self->row_keys[row];
        if (problem)
            return mr_fail(task, BAD_CELL, (int)size_min(key.size, MAX_SHOWN_KEY), key.data,
                           problem);
    }
    return !mr_failed(task);
}

static void *open_index(mr_task *task, const char *path)
{
    const mr_split whole = {path, .aside = true};
    return open_reader(task, &whole, table_schema(task, &whole));
}

static bool find(mr_task *task, void *opened, mr_value key, mr_value *value)
{
    reader *self = opened;
    SCOPED(mr_buffer_free) mr_buffer text = {0};
    if (key.tag != MR_TEXT && key.tag != MR_BYTES) {
        hive_text_append_scalar(task, key, &text);
        key = bytes_of(&text);
    }
    mr_value page;
    mr_value row;
    mr_arena_clear(&self->memory);
    if (!key.size || !scanner_find(&self->rows, key, &page) ||
        !message_next(task, &page, CELL_SET_ROW, &row))
        return false;
    cells_find(&self->mapping, row, self->row);
    const char *problem = cells_parse_all(&self->mapping, self->row, &self->memory);
    if (problem)
        return mr_fail(task, "%s", problem);
    *value = mr_row_make(self->mapping.table, self->row, self->mapping.table->count, &self->memory);
    return !mr_failed(task);
}

static const mr_property_doc properties[] = {
    {GATEWAY_PROPERTY, "none",
     "The REST gateway's HOST:PORT, for hbase:///TABLE and Hive's tables."},
    {MAPPING_PROPERTY, "by the columns' names", "Each column's place, as in :key,f:name,f:n#b,g:."},
    {"mrjob.input." MAPPING_PROPERTY, "none", "The same, but not for the output too."},
    {STORAGE_PROPERTY, "string", "With binary, numbers are stored as Java's bytes."},
    {SCAN_PROPERTY("row.start"), "none", "The first key to read."},
    {SCAN_PROPERTY("row.stop"), "none", "The first key not to read."},
    {SCAN_PROPERTY("timerange.start"), "0", "The earliest timestamp of a cell to read."},
    {SCAN_PROPERTY("timerange.end"), "none", "The first timestamp not to read."},
    HTTP_PROPERTIES,
    {0}};

MR_INPUT_FORMAT(.name = "hbase",
                .aliases = "hbase:", .summary = "an HBase table, through its REST gateway",
                .properties = properties, .owns_inputs = true, .describe = describe, .split = split,
                .table_schema = table_schema, .open_scan = open_scan, .next_rows = next_rows,
                .read_column = read_column, .close_scan = close_reader, .open_index = open_index,
                .find = find, .close_index = close_reader);
