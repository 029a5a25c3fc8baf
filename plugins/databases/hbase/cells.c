#include "cells.h"

#include "messages.h"

#include "base/scoped.h"
#include "common/writables/sort_key.h"

/* HBase counts this much for a cell beside its key, column and data. */
enum { CELL_OVERHEAD = 24, MAX_KEY_SIZE = INT16_MAX };

/* The size of a number as Java's Bytes.toBytes gives it, or 0 for another type. */
static size_t binary_width(const mr_schema *type)
{
    static const uint8_t widths[] = {0, 1, 1, 2, 4, 8, 4, 8};
    return type->id < sizeof widths ? widths[type->id] : 0;
}

static mr_value number_from_bytes(const mr_schema *type, mr_value bytes)
{
    uint64_t bits = 0 - (uint64_t)((uint8_t)*bytes.data >> 7);
    for (size_t i = 0; i < bytes.size; i++)
        bits = bits << 8 | (uint8_t)bytes.data[i];
    return type->id == MR_SCHEMA_BOOLEAN  ? mr_bool(bits != 0)
           : type->id == MR_SCHEMA_FLOAT  ? mr_float(load_float(&(uint32_t){(uint32_t)bits}))
           : type->id == MR_SCHEMA_DOUBLE ? mr_double(load_double(&bits))
                                          : mr_number((mr_kind)type->id, (int64_t)bits);
}

/* Only Hive's own tables have base64 and \N in their cells. */
static bool is_raw(const mapping *by, const mr_schema *type, bool is_binary)
{
    return type->id == MR_SCHEMA_BINARY ? is_binary || !by->form.rules
                                        : type->id == MR_SCHEMA_STRING && !by->form.rules;
}

static const char *decode(const mapping *by, const mr_schema *type, bool is_binary, mr_value *value,
                          mr_arena *memory)
{
    const size_t width = is_binary ? binary_width(type) : 0;
    if (width && value->size != width)
        return hive_excuse(by->task, by->form.rules,
                           "the cell's size is not that of the binary number", value);
    if (width)
        *value = number_from_bytes(type, *value);
    else
        value->tag =
            type->id == MR_SCHEMA_BINARY && is_raw(by, type, is_binary) ? MR_BYTES : MR_TEXT;
    return width || is_raw(by, type, is_binary)
               ? NULL
               : hive_text_parse(by->task, &by->form, type, value, memory);
}

static const char *in_column(const mapping *by, size_t column, const char *problem,
                             mr_arena *memory)
{
    if (!problem)
        return NULL;
    SCOPED_FREE char *whole = mr_format("column \"%s\": %s", by->table->names[column], problem);
    return memcpy(mr_arena_take(memory, strlen(whole) + 1), whole, strlen(whole) + 1);
}

static const char *read_family(const mapping *by, size_t column, mr_value row, mr_value *map,
                               mr_arena *memory)
{
    const place *where = &by->places[column];
    const mr_schema *type = by->table->children[column];
    const size_t prefix = strlen(where->column);
    SCOPED(mr_buffer_free) mr_buffer parts = {0};
    for (mr_value cell; message_next(by->task, &row, ROW_CELL, &cell);) {
        const mr_value name = message_field(by->task, cell, CELL_COLUMN);
        if (!mr_starts_with(name, where->column))
            continue;
        mr_value entry[] = {mr_bytes(name.data + prefix, name.size - prefix),
                            message_field(by->task, cell, CELL_DATA)};
        const char *problem =
            decode(by, type->children[0], where->has_binary_names, &entry[0], memory);
        if (problem ||
            (problem = decode(by, type->children[1], where->is_binary, &entry[1], memory)))
            return problem;
        if (!mr_is_null(entry[0]))
            mr_buffer_append(&parts, entry, sizeof entry);
        else if (!by->form.rules)
            return "a qualifier is not of the type of the map's keys";
    }
    *map = mr_row_make(type, (mr_value *)(void *)parts.data, parts.size / sizeof(mr_value), memory);
    return NULL;
}

void cells_find(const mapping *by, mr_value row, mr_value *values)
{
    for (size_t i = 0; i < by->table->count; i++)
        values[i] = by->places[i].kind == IN_FAMILY ? row : mr_null();
    values[by->keys[0]] = message_field(by->task, row, ROW_KEY);
    for (mr_value rest = row, cell; message_next(by->task, &rest, ROW_CELL, &cell);) {
        const int column =
            string_map_find_number(&by->numbers, message_field(by->task, cell, CELL_COLUMN));
        if (column >= 0 && by->places[column].kind == IN_CELL)
            values[column] = message_field(by->task, cell, CELL_DATA);
    }
}

const char *cells_parse(const mapping *by, size_t column, mr_value *value, mr_arena *memory)
{
    const place *where = &by->places[column];
    if (mr_is_null(*value))
        return NULL;
    const char *problem = where->kind == IN_FAMILY ? read_family(by, column, *value, value, memory)
                                                   : decode(by, by->table->children[column],
                                                            where->is_binary, value, memory);
    return in_column(by, column, problem, memory);
}

const char *cells_parse_all(const mapping *by, mr_value *values, mr_arena *memory)
{
    const char *problem = NULL;
    for (size_t i = 0; !problem && i < by->table->count; i++)
        problem = cells_parse(by, i, &values[i], memory);
    return problem;
}

static bool encode(const mapping *by, const mr_schema *type, bool is_binary, mr_value value,
                   mr_buffer *out)
{
    const size_t width = is_binary ? binary_width(type) : 0;
    const char *problem = NULL;
    uint32_t float_bits;
    if (width && type->id == MR_SCHEMA_FLOAT) {
        memcpy(&float_bits, &(float){mr_as_float(value)}, sizeof float_bits);
        append_be(out, float_bits, width);
    } else if (width) {
        append_be(out, (uint64_t)value.integer, width);
    } else if (is_raw(by, type, is_binary)) {
        mr_buffer_append(out, value.size ? value.data : "", value.size);
    } else if (type->id < MR_SCHEMA_ARRAY) {
        hive_text_append_scalar(by->task, value, out);
    } else {
        problem = hive_text_append(by->task, &by->form, type, value, out);
    }
    return problem ? mr_fail(by->task, "%s", problem) : !mr_failed(by->task);
}

/* Joins the key's columns with _, as Sqoop does. Returns the key's size, or 0 on failure. */
static size_t append_key(const mapping *by, const mr_vector *columns, size_t row, mr_buffer *out)
{
    const size_t begun = message_begin(out, ROW_KEY);
    for (size_t i = 0; i < by->key_count; i++) {
        const size_t column = by->keys[i];
        const mr_value value = columns[column].values[row];
        mr_buffer_append(out, "_", i > 0);
        if (mr_is_null(value))
            return mr_fail(by->task, "the column %s is null, but HBase needs it for the row's key",
                           by->table->names[column]);
        if (!encode(by, by->table->children[column], by->places[column].is_binary, value, out))
            return 0;
    }
    const size_t size = message_end(out, begun);
    if (!size || size > MAX_KEY_SIZE)
        return mr_fail(by->task, "a row's key has %zu bytes, but HBase takes 1 to %d", size,
                       MAX_KEY_SIZE);
    return size;
}

typedef struct put {
    const mapping *by;
    put_rules rules;
    size_t key_size;
    size_t cells;
    mr_buffer *out;
} put;

/* `name` is the map's key, for a cell of a family. A null makes no cell. */
static bool append_cell(put *self, size_t column, mr_value name, mr_value value)
{
    const mapping *by = self->by;
    const place *where = &by->places[column];
    const mr_schema *type = by->table->children[column];
    const bool is_entry = where->kind == IN_FAMILY;
    mr_buffer *out = self->out;
    if (mr_is_null(value))
        return true;
    const size_t cell = message_begin(out, ROW_CELL);
    size_t part = message_begin(out, CELL_COLUMN);
    mr_buffer_append(out, where->column, strlen(where->column));
    if (is_entry && !encode(by, type->children[0], where->has_binary_names, name, out))
        return false;
    size_t size = CELL_OVERHEAD + self->key_size + message_end(out, part);
    if (self->rules.timestamp >= 0)
        message_add_number(out, CELL_TIMESTAMP, (uint64_t)self->rules.timestamp);
    part = message_begin(out, CELL_DATA);
    if (!encode(by, is_entry ? type->children[1] : type, where->is_binary, value, out))
        return false;
    size += message_end(out, part);
    message_end(out, cell);
    self->cells++;
    return self->rules.max_cell_size <= 0 || size <= (uint64_t)self->rules.max_cell_size ||
           mr_fail(by->task,
                   "a cell has %zu bytes; raise hbase.client.keyvalue.maxsize here and in HBase",
                   size);
}

static bool append_column(put *self, size_t column, mr_value value)
{
    const mr_schema *type = self->by->table->children[column];
    const place_kind kind = self->by->places[column].kind;
    bool ok = kind != IN_CELL || append_cell(self, column, mr_null(), value);
    const size_t parts = kind == IN_FAMILY && !mr_is_null(value) ? mr_row_count(type, value) : 0;
    for (size_t i = 0; ok && i < parts; i += 2)
        ok =
            append_cell(self, column, mr_row_part(type, value, i), mr_row_part(type, value, i + 1));
    return ok || mr_fail_context(self->by->task, "column \"%s\"", self->by->table->names[column]);
}

bool cells_append(const mapping *by, put_rules rules, const mr_vector *columns, size_t row,
                  mr_buffer *out)
{
    const size_t begun = message_begin(out, CELL_SET_ROW);
    put self = {by, rules, append_key(by, columns, row, out), .out = out};
    bool ok = self.key_size > 0;
    for (size_t i = 0; ok && i < by->table->count; i++)
        ok = append_column(&self, i, columns[i].values[row]);
    message_end(out, begun);
    return ok &&
           (self.cells || mr_fail(by->task, "a row has a key and only nulls, which HBase "
                                            "cannot store; leave such rows out with --where"));
}
