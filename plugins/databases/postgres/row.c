/*
 * row.c - the SerDe "postgres:OID/MODIFIER/NAME_SIZE/NAME,...".
 *
 * A row is one 32-bit word for each field, which says where its cell ends and whether it is null,
 * and then the cells. A cell stays in the server's text until the job asks for it.
 */
#include "row.h"
#include "base/hex.h"

#include <endian.h>

#define NULL_BIT 0x80000000U

/* A type's state has one for each field. */
typedef struct row_column {
    column_type type;
    const mr_schema *schema;
} row_column;

static const char PLAIN[] = "\\\b\f\n\r\t\v";
static const char ESCAPED[] = "\\bfnrtv";

const mr_type *row_type_of(mr_task *task, const PGresult *result)
{
    mr_buffer name = {0};
    mr_buffer_printf(&name, "postgres:");
    for (int i = 0; i < PQnfields(result); i++)
        mr_buffer_printf(&name, "%u/%d/%zu/%s,", PQftype(result, i), PQfmod(result, i),
                         strlen(PQfname(result, i)), PQfname(result, i));
    const mr_type *type = mr_type_named(task, name.data);
    mr_buffer_free(&name);
    return type;
}

static bool next_number(mr_value *rest, int64_t *number)
{
    mr_value text;
    return mr_next_field(rest, '/', &text) && mr_parse_long(text, number);
}

/* A query may repeat a name, which a table's schema cannot. */
static const mr_schema *schema_of_row(mr_task *task, const mr_type *type)
{
    const row_column *columns = type->state;
    const char **names = mr_alloc((type->field_count + 1) * sizeof *names);
    const mr_schema **schemas = mr_alloc((type->field_count + 1) * sizeof(mr_schema *));
    bool repeats = false;
    for (size_t i = 0; i < type->field_count; i++) {
        names[i] = type->fields[i].name;
        schemas[i] = columns[i].schema;
        for (size_t earlier = 0; earlier < i; earlier++)
            repeats |= strcmp(names[earlier], names[i]) == 0;
    }
    const mr_schema *schema =
        repeats ? NULL : mr_schema_struct(task, names, schemas, type->field_count);
    free((void *)names);
    free((void *)schemas);
    return schema;
}

static bool open_type(mr_task *task, mr_type *type, const char *argument)
{
    mr_value rest = mr_string(argument);
    size_t max_fields = rest.size / (sizeof "0/0/0/," - 1) + 1;
    mr_field_info *fields = mr_alloc(max_fields * sizeof *fields);
    row_column *columns = mr_alloc(max_fields * sizeof *columns);
    type->fields = fields;
    type->state = columns;
    type->shape = MR_SHAPE_RECORD;
    for (int64_t oid, modifier, size; rest.size; type->field_count++) {
        if (!next_number(&rest, &oid) || !next_number(&rest, &modifier) ||
            !next_number(&rest, &size) || size < 0 || size >= rest.size)
            return mr_fail(task, "postgres:%s does not describe a row", argument);
        column_type column = {(Oid)oid, (int)modifier};
        const mr_schema *schema = schema_of_column(task, column);
        *columns++ = (row_column){column, schema};
        *fields++ = (mr_field_info){.name = mr_copy(rest.data, (size_t)size),
                                    .kind = schema->type->kind,
                                    .nullable = true,
                                    .type = schema->id >= MR_SCHEMA_DECIMAL ? schema->type : NULL};
        rest = mr_text(rest.data + size + 1, rest.size - (size_t)size - 1);
    }
    type->schema = schema_of_row(task, type);
    return true;
}

bool is_row_type(const mr_type *type)
{
    return type->serde->open == open_type;
}

column_type row_column_type(const mr_type *type, int field)
{
    return ((const row_column *)type->state)[field].type;
}

/* The cell is \\x and pairs of digits. */
static char *put_bytea(char *to, mr_value cell)
{
    for (size_t at = 3; at + 1 < cell.size; at += 2)
        *to++ = (char)(hex_digit(cell.data[at]) * 16 + hex_digit(cell.data[at + 1]));
    return to;
}

char *put_unescaped(char *to, mr_value cell)
{
    for (const char *at = cell.data, *end = at + cell.size; at < end; at++) {
        const char *known = *at == '\\' && at + 1 < end ? strchr(ESCAPED, *++at) : NULL;
        *to++ = *(known ? &PLAIN[known - ESCAPED] : at);
    }
    return to;
}

bool row_from_line(mr_task *task, const mr_type *type, mr_value line, mr_buffer *out)
{
    size_t head = type->field_count * sizeof(uint32_t);
    char *row = mr_buffer_reserve(out, head + line.size);
    char *to = row + head;
    bool has_escapes = memchr(line.data, '\\', line.size);
    for (size_t i = 0; i < type->field_count; i++) {
        mr_value cell;
        if (!mr_next_field(&line, '\t', &cell))
            return mr_fail(task, "the server sent a row with too few columns");
        uint32_t null = 0;
        if (!has_escapes)
            to = (char *)memcpy(to, cell.data, cell.size) + cell.size;
        else if (mr_equals(cell, "\\N"))
            null = NULL_BIT;
        else
            to = type->fields[i].kind == MR_BYTES ? put_bytea(to, cell) : put_unescaped(to, cell);
        uint32_t word = htole32((uint32_t)(to - row) | null);
        memcpy(row + i * sizeof word, &word, sizeof word);
    }
    out->size += (size_t)(to - row);
    return true;
}

static uint32_t word_at(mr_value row, int field)
{
    uint32_t word;
    memcpy(&word, row.data + (size_t)field * sizeof word, sizeof word);
    return le32toh(word);
}

mr_value row_cell(mr_task *task, const mr_type *type, mr_value row, int field)
{
    size_t head = type->field_count * sizeof(uint32_t);
    if (head <= row.size) {
        size_t start = field ? word_at(row, field - 1) & ~NULL_BIT : head;
        size_t end = word_at(row, field);
        if (end & NULL_BIT)
            return mr_null();
        if (start <= end && end <= row.size)
            return mr_slice(type->fields[field].kind == MR_BYTES ? MR_BYTES : MR_TEXT,
                            row.data + start, end - start);
    }
    mr_fail(task, "a row from PostgreSQL is damaged");
    return mr_null();
}

static mr_value get_field(mr_task *task, const mr_type *type, mr_value row, int field)
{
    static mr_arena memory;
    mr_value cell = row_cell(task, type, row, field);
    if (mr_is_null(cell) || type->fields[field].kind == MR_TEXT)
        return cell;
    mr_arena_clear(&memory);
    mr_value value =
        parse_value(task, ((const row_column *)type->state)[field].schema, cell, &memory);
    return mr_kind_of(value) == MR_ENCODED ? mr_keep_field(row, cell, value) : value;
}

/* A numeric, a time and an array stay as the server wrote them. */
static mr_value get_stored(mr_task *task, const mr_type *type, mr_value row, int field)
{
    return (type->fields[field].type ? row_cell : get_field)(task, type, row, field);
}

static char *put_hex(char *to, mr_value cell)
{
    *to++ = '\\';
    *to++ = '\\';
    *to++ = 'x';
    for (size_t i = 0; i < cell.size; i++)
        to = hex_put(to, (unsigned char)cell.data[i]);
    return to;
}

static char *put_escaped(char *to, mr_value cell)
{
    for (const char *at = cell.data; at < cell.data + cell.size; at++) {
        const char *known = *at == '\\' || (*at >= '\b' && *at <= '\r') ? strchr(PLAIN, *at) : NULL;
        if (known)
            *to++ = '\\';
        *to++ = *(known ? &ESCAPED[known - PLAIN] : at);
    }
    return to;
}

void append_cell(mr_value cell, bool as_bytea, mr_buffer *out)
{
    if (mr_is_null(cell)) {
        mr_buffer_append(out, "\\N", 2);
        return;
    }
    char *start = mr_buffer_reserve(out, 3 + 2 * (size_t)cell.size);
    out->size += (size_t)((as_bytea ? put_hex(start, cell) : put_escaped(start, cell)) - start);
}

/* As COPY writes it. */
static bool to_text(mr_task *task, const mr_type *type, mr_value row, mr_buffer *out)
{
    for (int i = 0; i < (int)type->field_count; i++) {
        if (i)
            mr_buffer_push(out, '\t');
        append_cell(row_cell(task, type, row, i), type->fields[i].kind == MR_BYTES, out);
    }
    return !mr_failed(task);
}

MR_SERDE(.name = "postgres", .summary = "a row that was read from PostgreSQL", .kind = MR_ENCODED,
         .open = open_type, .get_field = get_field, .get_stored = get_stored, .to_text = to_text);
