#include "common/csv/hive_text.h"

#include "base/scoped.h"
#include "base/string_map.h"
#include "common/csv/csv_text.h"
#include "common/files/format_settings.h"
#include "common/text/base64.h"
#include "common/time/time_zone.h"

#include <stdio.h>

enum { NAME_SIZE = 64, FEW_KEYS = 16 };

static const char too_deep[] = "the type is nested more deeply than Hive's text has separators for";

hive_text hive_text_form(char field, char collection, char map_key)
{
    hive_text form = {.null = mr_string("\\N")};
    const char given[] = {field, collection, map_key};
    size_t level = 0;
    /* Hive's default separators leave out the control characters that are common in text. */
    for (int byte = 1; byte < ' '; byte++)
        if (!strchr("\t\n\f\r\033", byte))
            form.separators[level++] = (char)byte;
    for (level = 0; level < sizeof given; level++)
        if (given[level])
            form.separators[level] = given[level];
    return form;
}

static const char *setting(mr_task *task, const mr_split *input, const char *name, char *whole)
{
    snprintf(whole, NAME_SIZE, "mrjob.%s.csv.%s", input ? "input" : "output", name);
    return format_setting(task, input, whole);
}

/* Hive takes any byte, so an octal code may give those that CSV cannot have. */
static void read_byte(mr_task *task, const mr_split *input, const char *name, char *byte)
{
    char whole[NAME_SIZE];
    const char *text = setting(task, input, name, whole);
    if (text && *text == '\\' && strlen(text) == 4 && strspn(text + 1, "01234567") == 3)
        *byte = (char)strtol(text + 1, NULL, 8);
    else if (text && strcmp(name, "escape") == 0)
        *byte = csv_escape_property(task, input, whole);
    else if (text)
        *byte = csv_byte_property(task, input, whole, *byte);
}

hive_text hive_text_settings(mr_task *task, const mr_split *input)
{
    char whole[NAME_SIZE];
    hive_text form = hive_text_form(0, 0, 0);
    read_byte(task, input, "delimiter", &form.separators[0]);
    read_byte(task, input, "collection.delimiter", &form.separators[1]);
    read_byte(task, input, "map.key.delimiter", &form.separators[2]);
    read_byte(task, input, "escape", &form.escape);
    const char *null = setting(task, input, "null", whole);
    form.null = null ? mr_string(null) : form.null;
    form.rules = input ? hive_rules_of(task, input)
                       : (hive_rules)mr_property_bool(task, "mrjob.output.as.hive", false);
    return form;
}

mr_value hive_text_unescape(char escape, mr_value text, mr_arena *memory)
{
    if (!escape || !memchr(text.data, escape, text.size))
        return text;
    char *plain = mr_arena_take(memory, text.size);
    size_t size = 0;
    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        if (byte == escape && at + 1 < text.size) {
            byte = text.data[++at];
            byte = (char)(byte == 'n' ? '\n' : byte == 'r' ? '\r' : byte);
        }
        plain[size++] = byte;
    }
    return mr_text(plain, size);
}

/* The levels that a nested type takes for itself. */
static size_t levels_of(const mr_schema *schema)
{
    return schema->id == MR_SCHEMA_MAP ? 2 : 1;
}

static const mr_schema *child_of(const mr_schema *schema, size_t part)
{
    return schema->children[part % schema->count];
}

static const char *describe(mr_value text, const char *phrase)
{
    static char message[400];
    snprintf(message, sizeof message, "\"%.*s\" %s", text.size < 60 ? (int)text.size : 60,
             text.data, phrase);
    return message;
}

typedef struct parser {
    mr_task *task;
    const hive_text *form;
    mr_arena *memory;
} parser;

mr_value hive_text_take(const hive_text *form, size_t level, mr_value *rest)
{
    if (!rest->data)
        return form->null;
    size_t at = 0;
    while (at < rest->size && rest->data[at] != form->separators[level])
        at += form->escape && rest->data[at] == form->escape && at + 1 < rest->size ? 2 : 1;
    mr_value part = mr_text(rest->data, at);
    *rest = at < rest->size ? mr_text(rest->data + at + 1, rest->size - at - 1) : mr_text(NULL, 0);
    return part;
}

static const char *parse_scalar(const parser *self, const mr_schema *schema, mr_value *value)
{
    mr_value text = *value = hive_text_unescape(self->form->escape, *value, self->memory);
    if (schema->id == MR_SCHEMA_STRING)
        return NULL;
    if (schema->id == MR_SCHEMA_BINARY) {
        SCOPED(mr_buffer_free) mr_buffer bytes = {0};
        mr_buffer_reserve(&bytes, 0);
        value->tag = MR_BYTES;
        if (!decode_base64(text, &bytes))
            return self->form->rules
                       ? NULL
                       : describe(text, "is not base64, as binary values in Hive's text are");
        *value = mr_bytes(memcpy(mr_arena_take(self->memory, bytes.size), bytes.data, bytes.size),
                          bytes.size);
        return NULL;
    }
    if (!text.size)
        *value = mr_null();
    else if (schema->id == MR_SCHEMA_INSTANT && time_zone_parse_instant(text, value))
        return NULL;
    if (!self->form->rules || !text.size)
        return mr_cast(self->task, schema, value, self->memory);
    return hive_null_if_lenient(self->task, self->form->rules,
                                hive_cell_parse(self->task, schema, value, self->memory), value);
}

/* Cuts a nested value's text into the texts of its parts. As in Hive, missing ones are null. */
static const char *cut_parts(const parser *self, const mr_schema *schema, size_t level,
                             mr_value text, mr_value **parts, size_t *count)
{
    bool is_struct = schema->id == MR_SCHEMA_STRUCT;
    size_t items = 0;
    for (mr_value rest = text; rest.data && text.size; items++)
        hive_text_take(self->form, level, &rest);
    if (is_struct && items > schema->count && !self->form->rules)
        return describe(text, "has more fields than its struct");
    *count = is_struct ? schema->count : items * levels_of(schema);
    *parts = (mr_value *)mr_arena_take(self->memory, *count * sizeof **parts);
    for (size_t i = 0; i < *count; i++) {
        mr_value part = hive_text_take(self->form, level, &text);
        if (schema->id == MR_SCHEMA_MAP) {
            (*parts)[i++] = hive_text_take(self->form, level + 1, &part);
            part = part.data ? part : self->form->null;
        }
        (*parts)[i] = part;
    }
    return NULL;
}

/* Hive passes over an entry whose key is null, or is one that came before. Gives the new count. */
static size_t drop_bad_keys(const parser *self, mr_value *parts, size_t count)
{
    string_map seen = {0};
    SCOPED(mr_buffer_free) mr_buffer key = {0};
    size_t kept = 0;
    for (size_t i = 0; i < count; i += 2) {
        bool is_new = !mr_is_null(parts[i]);
        if (is_new && count > (size_t)2 * FEW_KEYS) {
            key.size = 0;
            mr_row_append(&parts[i], 1, &key);
            string_map_add(&seen, key.data, key.size);
            is_new = seen.count > kept / 2;
        } else {
            for (size_t k = 0; is_new && k < kept; k += 2)
                is_new = mr_compare(self->task, parts[k], parts[i]) != 0;
        }
        parts[kept] = parts[i];
        parts[kept + 1] = parts[i + 1];
        kept += is_new ? 2 : 0;
    }
    string_map_free(&seen, NULL);
    return kept;
}

/* NOLINTNEXTLINE(misc-no-recursion): HIVE_TEXT_LEVELS bounds it */
static const char *parse(const parser *self, const mr_schema *schema, size_t level, mr_value *value)
{
    if (same_text(*value, self->form->null)) {
        *value = mr_null();
        return NULL;
    }
    if (schema->id < MR_SCHEMA_ARRAY)
        return parse_scalar(self, schema, value);
    size_t inner = level + levels_of(schema);
    if (inner > HIVE_TEXT_LEVELS)
        return too_deep;
    mr_value *parts = NULL;
    size_t count = 0;
    const char *problem = cut_parts(self, schema, level, *value, &parts, &count);
    for (size_t i = 0; !problem && i < count; i++) {
        problem = parse(self, child_of(schema, i), inner, &parts[i]);
        if (!problem && schema->id == MR_SCHEMA_MAP && i % 2 == 0 && mr_is_null(parts[i]) &&
            !self->form->rules)
            problem = describe(*value, "has a null key");
    }
    if (!problem && schema->id == MR_SCHEMA_MAP && self->form->rules)
        count = drop_bad_keys(self, parts, count);
    if (!problem)
        *value = mr_row_make(schema, parts, count, self->memory);
    return problem;
}

const char *hive_text_parse(mr_task *task, const hive_text *form, const mr_schema *schema,
                            mr_value *value, mr_arena *memory)
{
    return parse(&(parser){task, form, memory}, schema, 1, value);
}

static bool needs_escape(const hive_text *form, size_t levels, char byte)
{
    return byte == '\n' || byte == '\r' || (form->escape && byte == form->escape) ||
           memchr(form->separators, byte, levels);
}

/* For a column's own text, which is nearly all of it. */
static bool has_special_byte(const hive_text *form, size_t start, mr_buffer *out)
{
    const char *text = mr_buffer_reserve(out, 16) - out->size;
    const unsigned char escape = form->escape ? (unsigned char)form->escape : '\n';
    for (size_t at = start; at < out->size; at += 16) {
        size_t size = out->size - at < 16 ? out->size - at : 16;
        uint32_t found = mr_mark_bytes(text + at, 16, (unsigned char)form->separators[0]) |
                         mr_mark_bytes(text + at, 16, escape) | mr_mark_bytes(text + at, 16, '\n') |
                         mr_mark_bytes(text + at, 16, '\r');
        if (found & ((1U << size) - 1))
            return true;
    }
    return false;
}

/* Escapes the text after `start`, in which the first `levels` separators have a meaning. */
static const char *escape_tail(const hive_text *form, size_t levels, size_t start, mr_buffer *out)
{
    size_t extra = 0;
    if (levels == 1 && !has_special_byte(form, start, out))
        return NULL;
    for (size_t at = start; at < out->size; at++)
        extra += needs_escape(form, levels, out->data[at]);
    if (!extra)
        return NULL;
    if (!form->escape)
        return "a value holds a delimiter or a line break; declare Hive's table as ESCAPED BY "
               "'\\\\' and, outside a query, give -D 'mrjob.output.csv.escape=\\'";
    char *from = mr_buffer_reserve(out, extra);
    out->size += extra;
    for (char *to = from + extra; to > from;) {
        char byte = *--from;
        *--to = (char)(byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte);
        if (needs_escape(form, levels, byte))
            *--to = form->escape;
    }
    return NULL;
}

void hive_text_append_scalar(mr_task *task, mr_value value, mr_buffer *out)
{
    size_t start = out->size;
    if (value.tag == MR_BYTES)
        append_base64(out, value);
    else if (!mr_append_plain(task, value, out))
        return;
    if (value.tag == MR_TAG_TIMESTAMP || value.tag == MR_TAG_INSTANT)
        *(char *)memchr(out->data + start, 'T', out->size - start) = ' ';
    if (value.tag == MR_TAG_INSTANT) {
        out->size--;
        mr_buffer_append(out, " UTC", 4);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): HIVE_TEXT_LEVELS bounds it */
static const char *append(mr_task *task, const hive_text *form, const mr_schema *schema,
                          size_t level, mr_value value, mr_buffer *out)
{
    if (mr_is_null(value)) {
        mr_buffer_append(out, form->null.data, form->null.size);
        return NULL;
    }
    size_t start = out->size;
    size_t count = schema->id < MR_SCHEMA_ARRAY ? 0 : mr_row_count(schema, value);
    size_t inner = level + levels_of(schema);
    const char *problem = count && inner > HIVE_TEXT_LEVELS ? too_deep : NULL;
    if (schema->id < MR_SCHEMA_ARRAY) {
        hive_text_append_scalar(task, value, out);
        problem = escape_tail(form, level, start, out);
    }
    for (size_t i = 0; !problem && i < count; i++) {
        if (i)
            mr_buffer_push(out, form->separators[level + (schema->id == MR_SCHEMA_MAP && i % 2)]);
        problem =
            append(task, form, child_of(schema, i), inner, mr_row_part(schema, value, i), out);
    }
    if (problem)
        return problem;
    mr_value text = mr_text(mr_buffer_reserve(out, 0) - (out->size - start), out->size - start);
    if (form->rules)
        return NULL;
    if (same_text(text, form->null))
        return "a value would read back as null; give another -D mrjob.output.csv.null, or "
               "another format";
    return count && !text.size && schema->id != MR_SCHEMA_STRUCT
               ? "an array of one empty value would read back as empty; give another format"
               : NULL;
}

const char *hive_text_append(mr_task *task, const hive_text *form, const mr_schema *schema,
                             mr_value value, mr_buffer *out)
{
    return append(task, form, schema, 1, value, out);
}
