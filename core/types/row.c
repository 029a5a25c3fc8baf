/*
 * row.c - the bytes of a struct, array or map. SequenceFiles hold them, so they cannot change.
 *
 * The parts come first, and then a table with the offset at which each ends. An entry has one byte
 * if the whole value fits in 255 bytes, two if it fits in 65,535, and otherwise four. Numbers are
 * little-endian. Equal values have equal bytes.
 *
 *     null                          no bytes
 *     boolean, integer, date        as few bytes as hold it, from 1 to 8
 *     timestamp, instant            its seconds likewise; with nanoseconds, 8 bytes and then 4
 *     decimal                       its digits likewise; past 64 bits, 16 bytes, big-endian
 *     float, double                 8 bytes of a double, with only one NaN
 *     string, binary, nested value  its bytes and a zero
 */
#include "base/bounds.h"
#include "types/calendar.h"
#include "types/schema.h"
#include "types/types.h"

#include <math.h>

enum { TIME_SIZE = 12, WIDE_SIZE = 16, MAX_FIXED_SIZE = 16, MAX_ENTRY_SIZE = 4 };

static const int64_t canonical_nan = 0x7ff8000000000000;

static inline size_t integer_size(int64_t number)
{
    return (size_t)(71 - __builtin_clzll((uint64_t)(number ^ (number >> 63)) << 1 | 1)) / 8;
}

static inline char *put_integer(char *to, int64_t number)
{
    memcpy(to, &number, sizeof number);
    return to + integer_size(number);
}

static inline void copy_bytes(char *to, const char *from, size_t size)
{
    if (size > 16) {
        memcpy(to, from, size);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size) {
        uint64_t word = mr_load_bytes(from, size);
        memcpy(to, &word, sizeof word);
    }
}

static __attribute__((noinline)) char *put_wide_decimal(char *to, mr_int128 digits)
{
    if (digits == (int64_t)digits)
        return put_integer(to, (int64_t)digits);
    for (int i = 0; i < WIDE_SIZE; i++)
        *to++ = (char)((mr_uint128)digits >> (120 - 8 * i));
    return to;
}

/* It may write up to MAX_FIXED_SIZE bytes past the end that it returns. */
MR_INLINE char *put_part(char *to, mr_value part)
{
    mr_kind kind = mr_kind_of(part);
    if (kind <= MR_LONG) {
        char *end = put_integer(to, part.integer);
        if (part.tag >= MR_TAG_TIMESTAMP && part.size) {
            memcpy(to + 8, &part.size, sizeof part.size);
            return to + TIME_SIZE;
        }
        return kind == MR_NULL ? to : end;
    }
    if (kind <= MR_DOUBLE) {
        int64_t bits = isnan(part.real) ? canonical_nan : part.integer;
        memcpy(to, &bits, sizeof bits);
        return to + sizeof bits;
    }
    if (MR_UNLIKELY(mr_is_decimal(part)))
        return put_wide_decimal(to, mr_decimal_digits(part));
    copy_bytes(to, part.data, part.size);
    to[part.size] = '\0';
    return to + part.size + 1;
}

/* Room for the parts at their largest, and for a table of the widest entries after them. */
static inline size_t room_for(const mr_value *parts, size_t count)
{
    size_t room = count * (MAX_FIXED_SIZE + MAX_ENTRY_SIZE);
    for (size_t i = 0; i < count; i++)
        room += kind_has_data(mr_kind_of(parts[i])) ? parts[i].size : 0;
    return room;
}

/* Appends the table to parts of `size` bytes, from the widest entries. Returns the value's size. */
MR_INLINE size_t put_table(char *start, size_t size, const char *ends, size_t count)
{
    char *to = start + size;
    if (MR_LIKELY(size + count <= UINT8_MAX)) {
        for (size_t i = 0; i < count; i++)
            to[i] = ends[i * MAX_ENTRY_SIZE];
        return size + count;
    }
    if (size + 2 * count > UINT16_MAX) {
        memmove(to, ends, count * MAX_ENTRY_SIZE);
        return size + count * MAX_ENTRY_SIZE;
    }
    for (size_t i = 0; i < count; i++)
        memmove(to + 2 * i, ends + i * MAX_ENTRY_SIZE, 2);
    return size + 2 * count;
}

/* Returns the value's size. */
MR_INLINE size_t put_row(char *start, size_t room, const mr_value *parts, size_t count)
{
    char *ends = start + room - count * MAX_ENTRY_SIZE;
    char *to = start;
    for (size_t i = 0; i < count; i++) {
        to = put_part(to, parts[i]);
        uint32_t end = (uint32_t)(to - start);
        memcpy(ends + i * MAX_ENTRY_SIZE, &end, sizeof end);
    }
    return put_table(start, (size_t)(to - start), ends, count);
}

/* `ends` has an entry for each field of each row. */
MR_INLINE void put_column(uint32_t usual_tag, const mr_value *column, size_t count, mr_value *rows,
                          uint32_t *restrict ends, size_t width)
{
    for (size_t i = 0; i < count; i++) {
        char *start = (char *)rows[i].data;
        char *to = start + rows[i].size;
        const mr_value part = column[i];
        to = MR_LIKELY(part.tag == usual_tag)
                 ? put_part(to, (mr_value){.data = part.data, .size = part.size, .tag = usual_tag})
                 : put_part(to, part);
        rows[i].size = ends[i * width] = (uint32_t)(to - start);
    }
}

void columns_to_rows(const mr_schema *schema, const mr_value *const *columns, size_t count,
                     mr_value *rows, mr_arena *memory)
{
    const size_t width = schema->count;
    const uint32_t *tags = full_schema_of(schema)->child_tags;
    size_t sizes[ROWS_AT_ONCE] = {0};
    for (size_t field = 0; field < width; field++)
        for (size_t i = 0; kind_has_data((mr_kind)(tags[field] & 0xff)) && i < count; i++)
            sizes[i] += mr_data_size(columns[field][i]);
    for (size_t i = 0; i < count; i++)
        rows[i] = mr_bytes(
            mr_arena_take(memory, sizes[i] + width * (MAX_FIXED_SIZE + MAX_ENTRY_SIZE)), 0);
    uint32_t *ends = (uint32_t *)(void *)mr_arena_take(memory, count * width * sizeof *ends);
    for (size_t field = 0; field < width; field++) {
        if (tags[field] == MR_TEXT)
            put_column(MR_TEXT, columns[field], count, rows, ends + field, width);
        else
            put_column(MR_LONG, columns[field], count, rows, ends + field, width);
    }
    for (size_t i = 0; i < count; i++)
        rows[i] = mr_slice(
            schema->type->tag, rows[i].data,
            put_table((char *)rows[i].data, rows[i].size, (const char *)(ends + i * width), width));
}

mr_value mr_row_make(const mr_schema *schema, const mr_value *parts, size_t count, mr_arena *memory)
{
    size_t room = room_for(parts, count);
    char *start = mr_arena_take(memory, room);
    size_t size = put_row(start, room, parts, count);
    memory->next = start + ((size + 7) & ~(size_t)7);
    return mr_slice(schema->type->tag, start, size);
}

void mr_row_append(const mr_value *parts, size_t count, mr_buffer *out)
{
    size_t room = room_for(parts, count);
    char *start = mr_buffer_reserve(out, room);
    out->size += put_row(start, room, parts, count);
}

static inline size_t entry_size(size_t row_size)
{
    return row_size <= UINT8_MAX ? 1 : row_size <= UINT16_MAX ? 2 : 4;
}

MR_INLINE size_t load_entry(const char *at, size_t width)
{
    uint16_t narrow;
    uint32_t wide;
    if (width == 1)
        return (unsigned char)*at;
    return width == 2 ? (memcpy(&narrow, at, 2), narrow) : (memcpy(&wide, at, 4), wide);
}

/* The table's last entry is also where the table starts. `whole` is not empty. */
MR_INLINE size_t table_offset(mr_value whole, size_t width)
{
    return load_entry(whole.data + whole.size - width, width);
}

MR_INLINE mr_value get_part(uint32_t tag, mr_value whole, size_t start, size_t end)
{
    const char *at = whole.data + start;
    size_t size = end - start;
    mr_value part = {.tag = tag};
    if (!size)
        return mr_null();
    if (kind_has_data(mr_kind_of(part)))
        return (mr_value){.data = at, .size = (uint32_t)size - 1, .tag = tag};
    if (size == WIDE_SIZE)
        return (mr_value){.data = at, .size = WIDE_SIZE, .tag = tag - MR_LONG + MR_ENCODED};
    if (size == TIME_SIZE) {
        memcpy(&part.size, at + 8, sizeof part.size);
        size = 8;
    }
    const unsigned unused = (unsigned)(64 - 8 * size);
    uint64_t word; /* with the number in its high bytes */
    if (start + size >= sizeof word)
        memcpy(&word, at + size - sizeof word, sizeof word);
    else
        word = (MR_LIKELY(start + sizeof word <= whole.size) ? mr_load_bytes(at, sizeof word)
                                                             : mr_load_bytes(at, size))
               << unused;
    part.integer = (int64_t)word >> unused;
    return part;
}

size_t mr_row_count(const mr_schema *schema, mr_value whole)
{
    if (schema->id == MR_SCHEMA_STRUCT)
        return schema->count;
    size_t width = entry_size(whole.size);
    return whole.size ? (whole.size - table_offset(whole, width)) >> (width / 2) : 0;
}

mr_value mr_row_part(const mr_schema *schema, mr_value whole, size_t index)
{
    const full_schema *full = full_schema_of(schema);
    size_t width = entry_size(whole.size);
    const char *entry = whole.data + table_offset(whole, width) + index * width;
    return get_part(full->child_tags[index & full->child_mask], whole,
                    index ? load_entry(entry - width, width) : 0, load_entry(entry, width));
}

MR_INLINE void get_parts(const full_schema *full, mr_value whole, size_t width,
                         mr_value *restrict parts)
{
    const uint32_t *tags = full->child_tags;
    size_t mask = full->child_mask;
    size_t start = 0;
    for (size_t i = 0, at = table_offset(whole, width); at < whole.size; i++, at += width) {
        size_t end = load_entry(whole.data + at, width);
        parts[i] = get_part(tags[i & mask], whole, start, end);
        start = end;
    }
}

void mr_row_parts(const mr_schema *schema, mr_value whole, mr_value *parts)
{
    if (whole.size > UINT16_MAX)
        get_parts(full_schema_of(schema), whole, 4, parts);
    else if (whole.size > UINT8_MAX)
        get_parts(full_schema_of(schema), whole, 2, parts);
    else if (whole.size)
        get_parts(full_schema_of(schema), whole, 1, parts);
}

MR_INLINE void get_column(const mr_schema *schema, size_t field, uint32_t tag, const mr_value *rows,
                          size_t count, mr_value *restrict column)
{
    const size_t from_end = schema->count - field;
    for (size_t i = 0; i < count; i++) {
        const mr_value row = rows[i];
        if (MR_UNLIKELY(row.size > UINT8_MAX || mr_is_null(row))) {
            column[i] = mr_is_null(row) ? mr_null() : mr_row_part(schema, row, field);
            continue;
        }
        const char *entry = row.data + row.size - from_end;
        column[i] = get_part(tag, row, field ? load_entry(entry - 1, 1) : 0, load_entry(entry, 1));
    }
}

void rows_to_columns(const mr_schema *schema, const mr_value *rows, size_t count, mr_value *columns,
                     size_t stride)
{
    const uint32_t *tags = full_schema_of(schema)->child_tags;
    for (size_t first = 0; first < count; first += ROWS_AT_ONCE) {
        const size_t step = size_min(count - first, ROWS_AT_ONCE);
        for (size_t field = 0; field < schema->count; field++) {
            mr_value *column = columns + field * stride + first;
            /* A constant tag lets the compiler drop the tests of it. */
            if (tags[field] == MR_TEXT)
                get_column(schema, field, MR_TEXT, rows + first, step, column);
            else
                get_column(schema, field, tags[field], rows + first, step, column);
        }
    }
}

static bool number_is_valid(const mr_schema *schema, mr_value number)
{
    switch (schema->id) {
    case MR_SCHEMA_VOID:
        return false;
    case MR_SCHEMA_BOOLEAN:
        return (uint64_t)number.integer <= 1;
    case MR_SCHEMA_FLOAT:
        return isnan(number.real) || (double)(float)number.real == number.real;
    case MR_SCHEMA_DOUBLE:
        return true;
    case MR_SCHEMA_DECIMAL:
        return decimal_fits(mr_decimal_digits(number), schema->precision);
    default:
        return mr_fits(number.integer, mr_kind_of(number)) && number.size < NANOSECONDS_IN_SECOND;
    }
}

/* NOLINTBEGIN(misc-no-recursion): schemas have a limited depth. */

static bool part_is_valid(const mr_schema *schema, uint32_t tag, mr_value whole, size_t start,
                          size_t end)
{
    size_t size = end - start;
    if (kind_has_data((mr_kind)(tag & 0xff)))
        return whole.data[end - 1] == '\0' &&
               (schema->id < MR_SCHEMA_ARRAY ||
                mr_row_is_valid(schema, get_part(tag, whole, start, end)));
    if (size > 8 && !(size == TIME_SIZE && tag >= MR_TAG_TIMESTAMP) &&
        !(size == WIDE_SIZE && schema->id == MR_SCHEMA_DECIMAL))
        return false;
    mr_value number = get_part(tag, whole, start, end);
    char again[2 * MAX_FIXED_SIZE]; /* GCC cannot tell that no string reaches put_part here */
    return number_is_valid(schema, number) && put_part(again, number) == again + size &&
           memcmp(again, whole.data + start, size) == 0;
}

bool mr_row_is_valid(const mr_schema *schema, mr_value whole)
{
    if (!whole.size)
        return schema->id != MR_SCHEMA_STRUCT || !schema->count;
    size_t width = entry_size(whole.size);
    size_t table = table_offset(whole, width);
    size_t count = table < whole.size ? (whole.size - table) / width : 0;
    if (!count || table + count * width != whole.size ||
        (width > 1 && entry_size(table + count * width / 2) < width) ||
        (schema->id == MR_SCHEMA_STRUCT ? count != schema->count : count % schema->count != 0))
        return false;
    const full_schema *full = full_schema_of(schema);
    for (size_t i = 0, start = 0, end; i < count; i++, start = end) {
        end = load_entry(whole.data + table + i * width, width);
        if (end < start || end > table ||
            (end > start &&
             !part_is_valid(schema_of_part(schema, i), full->child_tags[i & full->child_mask],
                            whole, start, end)))
            return false;
    }
    return true;
}

/* NOLINTEND(misc-no-recursion) */
