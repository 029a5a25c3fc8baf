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
static bool is_raw(const column_mapping *mapping, const mr_schema *type, bool is_binary)
{
    return type->id == MR_SCHEMA_BINARY ? is_binary || !mapping->form.rules
                                        : type->id == MR_SCHEMA_STRING && !mapping->form.rules;
}

static const char *decode(const column_mapping *mapping, const mr_schema *type, bool is_binary,
                          mr_value *value, mr_arena *memory)
{
    const size_t width = is_binary ? binary_width(type) : 0;
    if (width && value->size != width)
        return hive_null_if_lenient(mapping->task, mapping->form.rules,
                                    "the cell's size is not that of the binary number", value);
    if (width)
        *value = number_from_bytes(type, *value);
    else
        value->tag =
            type->id == MR_SCHEMA_BINARY && is_raw(mapping, type, is_binary) ? MR_BYTES : MR_TEXT;
    return width || is_raw(mapping, type, is_binary)
               ? NULL
               : hive_text_parse(mapping->task, &mapping->form, type, value, memory);
}

static const char *in_column(const column_mapping *mapping, size_t column, const char *problem,
                             mr_arena *memory)
{
    if (!problem)
        return NULL;
    SCOPED_FREE char *whole =
        mr_format("column \"%s\": %s", mapping->table->names[column], problem);
    return memcpy(mr_arena_take(memory, strlen(whole) + 1), whole, strlen(whole) + 1);
}

static const char *read_family(const column_mapping *mapping, size_t column, mr_value row,
                               mr_value *map, mr_arena *memory)
{
    const cell_address *where = &mapping->addresses[column];
    const mr_schema *type = mapping->table->children[column];
    const size_t prefix = strlen(where->column);
    SCOPED(mr_buffer_free) mr_buffer parts = {0};
    for (mr_value cell; message_next(mapping->task, &row, ROW_CELL, &cell);) {
        const mr_value name = message_field(mapping->task, cell, CELL_COLUMN);
        if (!mr_starts_with(name, where->column))
            continue;
        mr_value entry[] = {mr_bytes(name.data + prefix, name.size - prefix),
                            message_field(mapping->task, cell, CELL_DATA)};
        const char *problem =
            decode(mapping, type->children[0], where->has_binary_names, &entry[0], memory);
        if (problem ||
            (problem = decode(mapping, type->children[1], where->is_binary, &entry[1], memory)))
            return problem;
        if (!mr_is_null(entry[0]))
            mr_buffer_append(&parts, entry, sizeof entry);
        else if (!mapping->form.rules)
            return "a qualifier is not of the type of the map's keys";
    }
    *map = mr_row_make(type, (mr_value *)(void *)parts.data, parts.size / sizeof(mr_value), memory);
    return NULL;
}

void cells_find(const column_mapping *mapping, mr_value row, mr_value *values)
{
    for (size_t i = 0; i < mapping->table->count; i++)
        values[i] = mapping->addresses[i].kind == IN_FAMILY ? row : mr_null();
    values[mapping->keys[0]] = message_field(mapping->task, row, ROW_KEY);
    for (mr_value rest = row, cell; message_next(mapping->task, &rest, ROW_CELL, &cell);) {
        const int column = string_map_find_number(&mapping->numbers,
                                                  message_field(mapping->task, cell, CELL_COLUMN));
        if (column >= 0 && mapping->addresses[column].kind == IN_CELL)
            values[column] = message_field(mapping->task, cell, CELL_DATA);
    }
}

const char *cells_parse(const column_mapping *mapping, size_t column, mr_value *value,
                        mr_arena *memory)
{
    const cell_address *where = &mapping->addresses[column];
    if (mr_is_null(*value))
        return NULL;
    const char *problem =
        where->kind == IN_FAMILY
            ? read_family(mapping, column, *value, value, memory)
            : decode(mapping, mapping->table->children[column], where->is_binary, value, memory);
    return in_column(mapping, column, problem, memory);
}

const char *cells_parse_all(const column_mapping *mapping, mr_value *values, mr_arena *memory)
{
    const char *problem = NULL;
    for (size_t i = 0; !problem && i < mapping->table->count; i++)
        problem = cells_parse(mapping, i, &values[i], memory);
    return problem;
}

static bool encode(const column_mapping *mapping, const mr_schema *type, bool is_binary,
                   mr_value value, mr_buffer *out)
{
    const size_t width = is_binary ? binary_width(type) : 0;
    const char *problem = NULL;
    uint32_t float_bits;
    if (width && type->id == MR_SCHEMA_FLOAT) {
        memcpy(&float_bits, &(float){mr_as_float(value)}, sizeof float_bits);
        append_be(out, float_bits, width);
    } else if (width) {
        append_be(out, (uint64_t)value.integer, width);
    } else if (is_raw(mapping, type, is_binary)) {
        mr_buffer_append(out, value.size ? value.data : "", value.size);
    } else if (type->id < MR_SCHEMA_ARRAY) {
        hive_text_append_scalar(mapping->task, value, out);
    } else {
        problem = hive_text_append(mapping->task, &mapping->form, type, value, out);
    }
    return problem ? mr_fail(mapping->task, "%s", problem) : !mr_failed(mapping->task);
}

/* Joins the key's columns with _, as Sqoop does. Returns the key's size, or 0 on failure. */
static size_t append_key(const column_mapping *mapping, const mr_vector *columns, size_t row,
                         mr_buffer *out)
{
    const size_t begun = message_begin(out, ROW_KEY);
    for (size_t i = 0; i < mapping->key_count; i++) {
        const size_t column = mapping->keys[i];
        const mr_value value = columns[column].values[row];
        mr_buffer_append(out, "_", i > 0);
        if (mr_is_null(value))
            return mr_fail(mapping->task,
                           "the column %s is null, but HBase needs it for the row's key",
                           mapping->table->names[column]);
        if (!encode(mapping, mapping->table->children[column], mapping->addresses[column].is_binary,
                    value, out))
            return 0;
    }
    const size_t size = message_end(out, begun);
    if (!size || size > MAX_KEY_SIZE)
        return mr_fail(mapping->task, "a row's key has %zu bytes, but HBase takes 1 to %d", size,
                       MAX_KEY_SIZE);
    return size;
}

typedef struct put {
    const column_mapping *mapping;
    put_rules rules;
    size_t key_size;
    size_t cells;
    mr_buffer *out;
} put;

/* `name` is the map's key, for a cell of a family. A null makes no cell. */
static bool append_cell(put *self, size_t column, mr_value name, mr_value value)
{
    const column_mapping *mapping = self->mapping;
    const cell_address *where = &mapping->addresses[column];
    const mr_schema *type = mapping->table->children[column];
    const bool is_entry = where->kind == IN_FAMILY;
    mr_buffer *out = self->out;
    if (mr_is_null(value))
        return true;
    const size_t cell = message_begin(out, ROW_CELL);
    size_t part = message_begin(out, CELL_COLUMN);
    mr_buffer_append(out, where->column, strlen(where->column));
    if (is_entry && !encode(mapping, type->children[0], where->has_binary_names, name, out))
        return false;
    size_t size = CELL_OVERHEAD + self->key_size + message_end(out, part);
    if (self->rules.timestamp >= 0)
        message_add_number(out, CELL_TIMESTAMP, (uint64_t)self->rules.timestamp);
    part = message_begin(out, CELL_DATA);
    if (!encode(mapping, is_entry ? type->children[1] : type, where->is_binary, value, out))
        return false;
    size += message_end(out, part);
    message_end(out, cell);
    self->cells++;
    return self->rules.max_cell_size <= 0 || size <= (uint64_t)self->rules.max_cell_size ||
           mr_fail(mapping->task,
                   "a cell has %zu bytes; raise hbase.client.keyvalue.maxsize here and in HBase",
                   size);
}

static bool append_column(put *self, size_t column, mr_value value)
{
    const mr_schema *type = self->mapping->table->children[column];
    const address_kind kind = self->mapping->addresses[column].kind;
    bool ok = kind != IN_CELL || append_cell(self, column, mr_null(), value);
    const size_t parts = kind == IN_FAMILY && !mr_is_null(value) ? mr_row_count(type, value) : 0;
    for (size_t i = 0; ok && i < parts; i += 2)
        ok =
            append_cell(self, column, mr_row_part(type, value, i), mr_row_part(type, value, i + 1));
    return ok || mr_fail_context(self->mapping->task, "column \"%s\"",
                                 self->mapping->table->names[column]);
}

bool cells_append(const column_mapping *mapping, put_rules rules, const mr_vector *columns,
                  size_t row, mr_buffer *out)
{
    const size_t begun = message_begin(out, CELL_SET_ROW);
    put self = {mapping, rules, append_key(mapping, columns, row, out), .out = out};
    bool ok = self.key_size > 0;
    for (size_t i = 0; ok && i < mapping->table->count; i++)
        ok = append_column(&self, i, columns[i].values[row]);
    message_end(out, begun);
    return ok &&
           (self.cells || mr_fail(mapping->task, "a row has a key and only nulls, which HBase "
                                                 "cannot store; leave such rows out with --where"));
}
