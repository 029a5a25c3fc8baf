#include "cells.h"

#include "base/bounds.h"
#include "common/csv/hive_text.h"
#include "common/text/digits.h"

#include <float.h>

enum { MAX_SHOWN = 60 };

static inline bool is_number(json_item item)
{
    return item.kind == JSON_INTEGER || item.kind == JSON_REAL;
}

/* The common cases, with no call. False leaves the item to json_cast. */
MR_INLINE bool cast_quickly(const mr_schema *schema, mr_schema_id id, json_item item,
                            mr_value *value)
{
    const mr_value text = mr_text(item.data, item.size);
    short_number number;
    int64_t integer;
    switch (id) {
    case MR_SCHEMA_STRING:
        *value = text;
        return item.kind == JSON_STRING;
    case MR_SCHEMA_INT:
    case MR_SCHEMA_BIGINT:
        if (item.kind != JSON_INTEGER || !read_short_number(text, false, &number))
            return false;
        *value = mr_number((mr_kind)id, number.negative ? -number.digits : number.digits);
        return mr_fits(value->integer, (mr_kind)id);
    case MR_SCHEMA_DOUBLE:
        if (!is_number(item) || !read_short_number(text, true, &number) ||
            number.digits >= powers_of_ten[DBL_DIG])
            return false;
        integer = number.negative ? -number.digits : number.digits;
        *value = mr_double((double)integer / (double)powers_of_ten[number.places]);
        return true;
    case MR_SCHEMA_DECIMAL: {
        const int precision = (int)size_min((size_t)schema->precision, MAX_SHORT_SCALE);
        if (!is_number(item) || !read_short_number(text, true, &number))
            return false;
        const int shift = schema->scale - (int)number.places;
        if (shift < 0 || shift > precision || number.digits >= powers_of_ten[precision - shift])
            return false;
        integer = number.digits * powers_of_ten[shift];
        *value = mr_long(number.negative ? -integer : integer);
        value->tag = MR_TAG_DECIMAL(MR_LONG, schema->precision, schema->scale);
        return true;
    }
    case MR_SCHEMA_DATE:
        if (item.kind != JSON_STRING || item.size != strlen("2024-03-01") ||
            !read_short_date(item.data, &integer))
            return false;
        *value = mr_date((int32_t)integer);
        return true;
    default:
        return false;
    }
}

static mr_value print(json_caster *self, json_item item)
{
    self->text.size = 0;
    json_print(self->task, item, &self->text);
    return mr_text(self->text.data, self->text.size);
}

/* Such as: the member "x" is not in struct<a:int>. */
static const char *explain(json_caster *self, const char *what, json_item item, const char *problem,
                           const mr_schema *schema)
{
    const mr_value text = print(self, item);
    size_t shown = size_min(text.size, MAX_SHOWN);
    while (shown < text.size && (text.data[shown] & 0xc0) == 0x80)
        shown++;
    self->problem.size = 0;
    mr_buffer_printf(&self->problem, "%s %.*s%s %s %.200s", what, (int)shown, text.data,
                     shown < text.size ? "..." : "", problem, schema->text);
    return self->problem.data;
}

static const char *misfit(json_caster *self, const mr_schema *schema, json_item item)
{
    if (schema->id == MR_SCHEMA_VOID)
        return explain(self, "the value", item, "follows only nulls, so it does not fit", schema);
    return explain(self, "the value", item, "does not fit", schema);
}

int json_find_field(json_caster *self, const mr_schema *schema, json_item name)
{
    if (memchr(name.data, '\0', name.size))
        return -1;
    self->text.size = 0;
    mr_buffer_append(&self->text, name.data, name.size);
    mr_buffer_push(&self->text, '\0');
    return mr_schema_find(self->task, schema, self->text.data);
}

static mr_value *take_parts(json_caster *self, size_t count)
{
    return (mr_value *)(void *)mr_arena_take(&self->memory, count * sizeof(mr_value));
}

/* NOLINTNEXTLINE(misc-no-recursion): a schema's depth is limited */
static const char *cast_struct(json_caster *self, const mr_schema *schema, json_item object,
                               mr_value *value)
{
    mr_value *parts = take_parts(self, schema->count);
    for (size_t i = 0; i < schema->count; i++)
        parts[i] = mr_absent();
    const char *at = object.data;
    const char *end = at + object.size;
    size_t next = 0;
    for (json_item name, item; json_next(&at, end, &name) && json_next(&at, end, &item); next++) {
        if (next == schema->count || !mr_equals(mr_text(name.data, name.size), schema->names[next]))
            next = (size_t)json_find_field(self, schema, name);
        if (next >= schema->count && self->rules) {
            next = schema->count - 1;
            continue;
        }
        if (next >= schema->count)
            return explain(self, "the member", name, "is not in", schema);
        if (!mr_is_absent(parts[next]))
            return explain(self, "the member", name, "comes twice in one", schema);
        const char *problem = json_cast(self, schema->children[next], item, &parts[next]);
        if (problem)
            return problem;
    }
    for (size_t i = 0; i < schema->count; i++)
        parts[i] = mr_is_null(parts[i]) ? mr_null() : parts[i];
    *value = mr_row_make(schema, parts, schema->count, &self->memory);
    return NULL;
}

static const char *cast_as_hive(json_caster *self, const mr_schema *schema, json_item item,
                                mr_value *value)
{
    const hive_text form = {.null = {.size = UINT32_MAX}, .rules = self->rules};
    *value = mr_text(item.data, item.size);
    return hive_text_parse(self->task, &form, schema, value, &self->memory);
}

static const char *cast_text(json_caster *self, const mr_schema *schema, json_item item,
                             mr_value *value)
{
    if (self->rules && schema->id < MR_SCHEMA_ARRAY)
        return cast_as_hive(self, schema, item, value);
    *value = is_number(item) ? mr_bytes(item.data, item.size) : mr_text(item.data, item.size);
    return self->is_declared || is_number(item)
               ? mr_cast_part(self->task, schema, self->json, value, &self->memory)
               : mr_cast_inferred(self->task, schema, value, &self->memory);
}

/* A map's key is a name, which holds the text of its value. That of a nested value is JSON. */
static const char *cast_key(json_caster *self, const mr_schema *schema, json_item name,
                            mr_value *value)
{
    static mr_buffer parsed;
    if (schema->id < MR_SCHEMA_ARRAY ||
        mr_parse_json(self->task, mr_text(name.data, name.size), value, &parsed) ||
        mr_is_null(*value))
        return cast_text(self, schema, name, value);
    return mr_cast(self->task, schema, value, &self->memory);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *cast_collection(json_caster *self, const mr_schema *schema, json_item whole,
                                   mr_value *value)
{
    const char *end = whole.data + whole.size;
    json_item item;
    size_t count = 0;
    for (const char *at = whole.data; json_next(&at, end, &item);)
        count++;
    mr_value *parts = take_parts(self, count);
    const char *at = whole.data;
    for (size_t i = 0; json_next(&at, end, &item); i++) {
        const char *problem =
            schema->id == MR_SCHEMA_MAP && i % 2 == 0
                ? cast_key(self, schema->children[0], item, &parts[i])
                : json_cast(self, schema->children[schema->count - 1], item, &parts[i]);
        if (problem)
            return problem;
    }
    *value = mr_row_make(schema, parts, count, &self->memory);
    return NULL;
}

/* Whether writing a value of the schema gives an item of this kind again. */
static bool is_spelled_as(mr_schema_id id, json_item item)
{
    if (id == MR_SCHEMA_DECIMAL || (id >= MR_SCHEMA_TINYINT && id <= MR_SCHEMA_DOUBLE))
        return is_number(item);
    return id != MR_SCHEMA_BOOLEAN && item.kind == JSON_STRING;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
const char *json_cast(json_caster *self, const mr_schema *schema, json_item item, mr_value *value)
{
    const mr_schema_id id = schema->id;
    if (cast_quickly(schema, id, item, value))
        return NULL;
    *value = mr_null();
    if (item.kind == JSON_NULL)
        return NULL;
    if (id == MR_SCHEMA_BOOLEAN && item.kind <= JSON_TRUE) {
        *value = mr_bool(item.kind == JSON_TRUE);
        return NULL;
    }
    if (id == MR_SCHEMA_STRING && self->is_declared) {
        const mr_value text = print(self, item);
        *value = mr_text(memcpy(mr_arena_take(&self->memory, text.size), text.data, text.size),
                         text.size);
        return NULL;
    }
    if (id == MR_SCHEMA_STRUCT && item.kind == JSON_OBJECT)
        return cast_struct(self, schema, item, value);
    if (id == (item.kind == JSON_ARRAY ? MR_SCHEMA_ARRAY : MR_SCHEMA_MAP) &&
        item.kind >= JSON_ARRAY)
        return cast_collection(self, schema, item, value);
    const bool has_text = is_number(item) || item.kind == JSON_STRING;
    if (!has_text || id == MR_SCHEMA_VOID || id >= MR_SCHEMA_ARRAY ||
        !(self->is_declared || is_spelled_as(id, item)))
        return misfit(self, schema, item);
    return cast_text(self, schema, item, value);
}

MR_INLINE const char *cast_each(json_caster *self, const mr_schema *schema, mr_schema_id id,
                                const json_item *items, mr_selection rows, mr_value *values,
                                size_t *failed)
{
    for (size_t i = 0; i < rows.count; i++) {
        const size_t row = mr_selected(rows, i);
        if (MR_LIKELY(cast_quickly(schema, id, items[row], &values[row])))
            continue;
        const char *problem = json_cast(self, schema, items[row], &values[row]);
        *failed = row;
        if (problem)
            return problem;
    }
    return NULL;
}

/* Each case is a loop of its own, with no test of the type inside it. */
const char *json_cast_column(json_caster *self, const mr_schema *schema, const json_item *items,
                             mr_selection rows, mr_value *values, size_t *failed)
{
    switch (schema->id) {
    case MR_SCHEMA_STRING:
        return cast_each(self, schema, MR_SCHEMA_STRING, items, rows, values, failed);
    case MR_SCHEMA_BIGINT:
        return cast_each(self, schema, MR_SCHEMA_BIGINT, items, rows, values, failed);
    case MR_SCHEMA_DECIMAL:
        return cast_each(self, schema, MR_SCHEMA_DECIMAL, items, rows, values, failed);
    default:
        return cast_each(self, schema, schema->id, items, rows, values, failed);
    }
}

void json_caster_free(json_caster *self)
{
    mr_arena_free(&self->memory);
    mr_buffer_free(&self->text);
    mr_buffer_free(&self->problem);
}
