/* input.c - Sqoop's delimited text as a table, whose columns --schema gives. */
#include "base/hex.h"
#include "common/time/time_zone.h"
#include "delimiters.h"

enum { LINES_AT_ONCE = 256, BATCH_BYTES = 256 << 10, BATCH_VALUES = 16 << 10 };

typedef enum field_state { FIELD_START, IN_PLAIN, IN_ENCLOSED, AFTER_ENCLOSED } field_state;

typedef struct reader {
    const mr_split *split;
    const mr_schema *table;
    delimiters marks;
    char terminator[2];
    mr_lines *lines;
    mr_record records[LINES_AT_ONCE];
    uint64_t offsets[LINES_AT_ONCE];
    mr_batch batch;
    size_t next;      /* in the batch */
    mr_buffer fields; /* the row's text without its marks */
    mr_buffer ends;   /* of size_t, one for each field */
    mr_value *values; /* `capacity` for each column */
    size_t capacity;
    mr_arena memory;
} reader;

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    return delimiters_read(task, whole, &(delimiters){0});
}

static const mr_schema *table_schema(mr_task *task, const mr_split *whole)
{
    mr_fail(task, "Sqoop's text does not name its columns; give --schema");
    return NULL;
}

/* Where a line end may be part of a value, only the file's start is known to begin a row. */
static bool split(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    delimiters marks;
    if (!delimiters_read(task, whole, &marks))
        return false;
    if (marks.escape == NO_CHARACTER && marks.enclose == NO_CHARACTER)
        return mr_source_split(task, whole, splits);
    splits->add(splits, whole);
    return true;
}

static void close_scan(void *state)
{
    reader *self = state;
    mr_lines_close(self->lines);
    mr_buffer_free(&self->fields);
    mr_buffer_free(&self->ends);
    mr_arena_free(&self->memory);
    free(self->values);
    free(self);
}

static void *open_scan(mr_task *task, const mr_split *part, const mr_scan *scan,
                       const mr_schema **columns)
{
    reader *self = mr_alloc(sizeof *self);
    self->split = part;
    *columns = self->table = scan->table;
    self->capacity = BATCH_VALUES / (self->table->count + 1) | 1;
    self->values = mr_resize(NULL, self->capacity * self->table->count + 1, sizeof *self->values);
    if (delimiters_read(task, part, &self->marks)) {
        *self->terminator = (char)self->marks.line;
        self->lines = mr_lines_open(task, mr_source_open(task, part, MR_SOURCE_TEXT),
                                    &(mr_line_options){.delimiter = self->terminator});
    }
    if (self->lines)
        return self;
    close_scan(self);
    return NULL;
}

static bool has_line(mr_task *task, reader *self)
{
    if (self->next < self->batch.count)
        return true;
    self->batch =
        (mr_batch){self->records, self->offsets, LINES_AT_ONCE, .consumed = self->batch.consumed};
    self->next = 0;
    return mr_lines_read(task, self->lines, &self->batch) && self->batch.count;
}

static void end_field(reader *self)
{
    mr_buffer_append(&self->ends, &self->fields.size, sizeof self->fields.size);
}

/* Adds a line to the row. Returns whether the row goes on past the line's end. */
static bool take_line(reader *self, mr_value line, field_state *at, const char **problem)
{
    const delimiters marks = self->marks;
    char *text = mr_buffer_reserve(&self->fields, (size_t)line.size + 1) - self->fields.size;
    bool is_escaped = false;
    for (size_t i = 0; i < line.size; i++) {
        const int byte = (unsigned char)line.data[i];
        if (is_escaped) {
            text[self->fields.size++] = (char)byte;
            is_escaped = false;
        } else if (byte == marks.field && *at != IN_ENCLOSED) {
            end_field(self);
            *at = FIELD_START;
        } else if (byte == marks.enclose && (*at == FIELD_START || *at == IN_ENCLOSED)) {
            *at = *at == FIELD_START ? IN_ENCLOSED : AFTER_ENCLOSED;
        } else if (byte != '\r' || i + 1 < line.size || marks.line != '\n' || *at == IN_ENCLOSED) {
            if (*at == AFTER_ENCLOSED)
                *problem = "text follows the character that closes a field";
            *at = *at == IN_ENCLOSED ? IN_ENCLOSED : IN_PLAIN;
            is_escaped = byte == marks.escape;
            text[self->fields.size] = (char)byte;
            self->fields.size += !is_escaped;
        }
    }
    if (!is_escaped && *at != IN_ENCLOSED)
        return false;
    text[self->fields.size++] = (char)marks.line;
    return true;
}

static const char *parse_hex(mr_value *cell, mr_arena *memory)
{
    char *bytes = mr_arena_take(memory, cell->size / 2);
    size_t size = 0;
    for (size_t at = 0; at < cell->size; at += sizeof "ff") {
        const char *digits = cell->data + at;
        if (at + 1 == cell->size || hex_digit(digits[0]) < 0 || hex_digit(digits[1]) < 0 ||
            (at + 2 < cell->size && digits[2] != ' '))
            return "expected bytes in hexadecimal, such as 61 ff";
        bytes[size++] = (char)(hex_digit(digits[0]) * 16 + hex_digit(digits[1]));
    }
    *cell = mr_bytes(bytes, size);
    return NULL;
}

/* Sqoop reads these as booleans, and writes MySQL's TINYINT(1) as one. */
static bool parse_boolean(const mr_schema *type, mr_value *cell)
{
    static const char *const words[] = {"false", "true", "0",   "1",   "f",
                                        "t",     "no",   "yes", "off", "on"};
    const size_t count = type->id == MR_SCHEMA_BOOLEAN ? sizeof words / sizeof *words : 2;
    for (size_t i = 0; i < count; i++) {
        if (mr_names_match(*cell, mr_string(words[i]))) {
            *cell = mr_number((mr_kind)type->id, (int64_t)(i % 2));
            return true;
        }
    }
    return false;
}

static const char *parse_cell(mr_task *task, reader *self, const mr_schema *type, mr_value *cell)
{
    const mr_schema_id id = type->id;
    const mr_value null = id == MR_SCHEMA_STRING ? self->marks.null_string : self->marks.null_other;
    if (mr_equals(*cell, null.data) ||
        (!cell->size && id != MR_SCHEMA_STRING && id != MR_SCHEMA_BINARY)) {
        *cell = mr_null();
        return NULL;
    }
    if (id == MR_SCHEMA_STRING ||
        ((id == MR_SCHEMA_BOOLEAN || id == MR_SCHEMA_TINYINT) && parse_boolean(type, cell)))
        return NULL;
    if (id == MR_SCHEMA_BINARY)
        return parse_hex(cell, &self->memory);
    mr_value time;
    if (id == MR_SCHEMA_INSTANT && mr_parse_timestamp(*cell, &time))
        *cell =
            time.tag == MR_TAG_INSTANT ? time : mr_instant(local_to_utc(time.integer), time.size);
    else if (id == MR_SCHEMA_INSTANT && time_zone_parse_instant(*cell, &time))
        *cell = time;
    return mr_cast(task, type, cell, &self->memory);
}

/* Leaves the row out, or fails the task, if it is bad. */
static bool read_row(mr_task *task, reader *self, mr_rows *rows)
{
    const uint64_t offset = self->offsets[self->next];
    const char *problem = NULL;
    field_state at = FIELD_START;
    mr_value line;
    self->fields.size = self->ends.size = 0;
    while (take_line(self, line = self->records[self->next++].value, &at, &problem))
        if (!mr_check_record_size(task, self->fields.size) || !has_line(task, self))
            return mr_failed(task) ? false
                                   : mr_bad_record(task, self->split, offset, mr_null(),
                                                   "the file ends inside a field");
    if (!line.size && !self->fields.size && self->table->count > 1)
        return true; /* a blank line */
    end_field(self);
    const size_t *ends = (const size_t *)(void *)self->ends.data;
    const size_t count = self->ends.size / sizeof *ends;
    if (problem)
        return mr_bad_record(task, self->split, offset, line, "%s", problem);
    if (count != self->table->count)
        return mr_bad_record(
            task, self->split, offset, line,
            "it has %zu fields for %zu columns; check --columns and the delimiters", count,
            self->table->count);
    const char *text = memcpy(mr_arena_take(&self->memory, self->fields.size), self->fields.data,
                              self->fields.size);
    for (size_t i = 0, start = 0; i < count; start = ends[i++]) {
        mr_value *cell = &self->values[i * self->capacity + rows->count];
        *cell = mr_text(text + start, ends[i] - start);
        if ((problem = parse_cell(task, self, self->table->children[i], cell)))
            return mr_bad_record(task, self->split, offset, line, "column \"%.100s\": %s",
                                 self->table->names[i], problem);
    }
    rows->offsets[rows->count++] = offset;
    return true;
}

static bool next_rows(mr_task *task, void *state, mr_rows *rows)
{
    reader *self = state;
    for (size_t bytes = 0; rows->count < rows->capacity && rows->count < self->capacity &&
                           (bytes < BATCH_BYTES || !rows->count) && has_line(task, self);
         bytes += self->fields.size) {
        if (!rows->count)
            mr_arena_clear(&self->memory);
        if (!read_row(task, self, rows))
            return false;
    }
    rows->consumed = self->batch.consumed;
    return !mr_failed(task);
}

static bool read_column(mr_task *task, void *state, size_t column, mr_selection rows,
                        mr_vector *vector)
{
    const reader *self = state;
    vector->values = self->values + column * self->capacity;
    return true;
}

static const mr_property_doc properties[] = {DELIMITER_PROPERTIES, MR_SOURCE_PROPERTIES, {0}};

MR_INPUT_FORMAT(.name = "sqoop", .summary = "Sqoop's delimited text, with the columns of --schema",
                .properties = properties, .describe = describe, .split = split,
                .line_at = mr_line_at, .table_schema = table_schema, .open_scan = open_scan,
                .next_rows = next_rows, .read_column = read_column, .close_scan = close_scan);
