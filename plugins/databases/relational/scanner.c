#include "scanner.h"

#include "base/bounds.h"
#include "common/text/digits.h"

#include <inttypes.h>

enum { BATCH_BYTES = 256 << 10, BATCH_VALUES = 16 << 10 };

const mr_schema *scanned_type(mr_task *task, const mr_scan *scan, const char *name,
                              const mr_schema *type)
{
    int declared = scan && scan->is_declared ? mr_schema_find(task, scan->table, name) : -1;
    return declared >= 0 && scan->table->children[declared]->id == MR_SCHEMA_STRING &&
                   type->id >= MR_SCHEMA_DECIMAL
               ? scan->table->children[declared]
               : type;
}

const char *statement_of(mr_task *task, sql_dialect dialect, const mr_split *input)
{
    return input->aside ? server_setting(task, dialect, input, "statement") : NULL;
}

const mr_schema *statement_columns(mr_task *task, size_t count)
{
    mr_buffer text = {0};
    for (size_t i = 0; i == 0 || i < count; i++)
        mr_buffer_printf(&text, "%sc%zu string", i ? "," : "", i);
    const mr_schema *columns = mr_schema_of_columns(task, text.data);
    mr_buffer_free(&text);
    return columns;
}

bool scanner_next_rows(mr_task *task, void *state, mr_rows *rows)
{
    scanner *self = state;
    const size_t width = self->columns->count;
    if (!self->values) {
        /* An odd number keeps a row's values out of one set of the CPU cache. */
        self->capacity = BATCH_VALUES / (width + 1) | 1;
        self->values = mr_resize(NULL, self->capacity * width + 1, sizeof *self->values);
        self->cells = mr_resize(NULL, width + 1, sizeof *self->cells);
    }
    mr_arena_clear(&self->memory);
    self->first_row = self->rows;
    const uint64_t end = self->bytes + BATCH_BYTES;
    const size_t max_rows = size_min(rows->capacity, self->capacity);
    while (rows->count < max_rows && self->bytes < end && !self->ended) {
        self->ended = !self->next(task, self, self->cells);
        if (self->ended)
            break;
        for (size_t i = 0; i < width; i++)
            self->values[i * self->capacity + rows->count] = self->cells[i];
        rows->offsets[rows->count++] = self->rows++;
    }
    rows->consumed = self->bytes;
    return !mr_failed(task);
}

static bool parse_integer(const mr_schema *schema, mr_value *cell)
{
    short_number number;
    if (!read_short_number(*cell, false, &number))
        return false;
    int64_t whole = number.negative ? -number.digits : number.digits;
    if (!mr_fits(whole, (mr_kind)schema->id))
        return false;
    *cell = mr_number((mr_kind)schema->id, whole);
    return true;
}

/* A server's decimal always fits its column's precision. */
static bool parse_decimal(const mr_schema *schema, mr_value *cell)
{
    short_number number;
    if (!read_short_number(*cell, true, &number) || (int)number.places != schema->scale)
        return false;
    *cell = mr_long(number.negative ? -number.digits : number.digits);
    cell->tag = MR_TAG_DECIMAL(MR_LONG, schema->precision, schema->scale);
    return true;
}

static bool parse_date(mr_value *cell)
{
    int64_t days;
    if (cell->size != sizeof "2024-03-01" - 1 || !read_short_date(cell->data, &days))
        return false;
    *cell = mr_date((int32_t)days);
    return true;
}

bool scanner_read_column(mr_task *task, void *state, size_t column, mr_selection rows,
                         mr_vector *vector)
{
    scanner *self = state;
    const mr_schema *schema = self->columns->children[column];
    const mr_schema_id id = schema->id;
    const bool is_integer = id >= MR_SCHEMA_TINYINT && id <= MR_SCHEMA_BIGINT;
    mr_value *values = self->values + column * self->capacity;
    vector->values = values;
    for (size_t i = 0; i < rows.count && id != MR_SCHEMA_STRING; i++) {
        mr_value *cell = &values[mr_selected(rows, i)];
        if (mr_is_null(*cell) ||
            (is_integer                ? parse_integer(schema, cell)
             : id == MR_SCHEMA_DECIMAL ? parse_decimal(schema, cell)
                                       : id == MR_SCHEMA_DATE && parse_date(cell)))
            continue;
        const char *problem = self->parse(task, self, schema, cell);
        if (problem)
            return mr_fail(task,
                           "row %" PRIu64
                           " of a split: column \"%.100s\": %s; to keep its text, read the column "
                           "as a string, with --schema or Sqoop's --map-column-java",
                           self->first_row + mr_selected(rows, i) + 1, self->columns->names[column],
                           problem);
    }
    return true;
}

void scanner_close(void *state)
{
    scanner *self = state;
    self->close(self);
    mr_arena_free(&self->memory);
    free(self->values);
    free(self->cells);
    free(self);
}
