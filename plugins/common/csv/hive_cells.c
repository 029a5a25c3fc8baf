#include "common/csv/hive_cells.h"

#include "base/scoped.h"
#include "common/files/format_settings.h"
#include "common/time/hive_time.h"

#include <math.h>
#include <stdio.h>

enum { MAX_SKIPPED_LINES = 100000, FIRST_TAIL_BYTES = 16 << 10, LINES_AT_ONCE = 256 };

hive_rules hive_rules_of(mr_task *task, const mr_split *split)
{
    if (!format_flag(task, split, HIVE_RULES_PROPERTY, false))
        return HIVE_EXACT;
    return format_flag(task, split, HIVE_LENIENT_PROPERTY, false) ? HIVE_LENIENT : HIVE_STRICT;
}

const char *hive_null_if_lenient(mr_task *task, hive_rules rules, const char *problem,
                                 mr_value *value)
{
    static char advised[600];
    if (!problem || rules == HIVE_EXACT)
        return problem;
    if (rules == HIVE_LENIENT) {
        mr_count(task, "hive", "CELLS_READ_AS_NULL", 1);
        *value = mr_null();
        return NULL;
    }
    snprintf(advised, sizeof advised, "%.500s; SET mrjob.sql.lenient=true for Hive's result",
             problem);
    return advised;
}

/* The number of characters after a number's point if all are digits, and otherwise -1. */
static long count_places(mr_value text)
{
    size_t at = text.size;
    while (at && text.data[at - 1] >= '0' && text.data[at - 1] <= '9')
        at--;
    return at && text.data[at - 1] == '.' ? (long)(text.size - at) : -1;
}

static bool parse_integer(mr_kind kind, mr_value text, mr_value *value)
{
    int64_t number = 0;
    text.size -= (uint32_t)(count_places(text) + 1);
    *value = mr_number(kind, 0);
    return mr_parse_long(text, &number) && mr_fits(value->integer = number, kind);
}

static bool parse_decimal(const mr_schema *schema, mr_value text, mr_value *value, mr_arena *memory)
{
    mr_decimal number;
    long extra = count_places(text) - schema->scale;
    bool rounds_up = extra > 0 && text.data[text.size - extra] >= '5';
    bool is_negative = *text.data == '-';
    if (extra > 0)
        text.size -= (uint32_t)extra;
    if (mr_equals(text, ".") || mr_equals(text, "-."))
        text = mr_string("0");
    if (!mr_decimal_parse(text, &number))
        return false;
    for (; number.scale > schema->scale; number.scale--) {
        rounds_up = number.digits % 10 >= 5 || number.digits % 10 <= -5;
        number.digits /= 10;
    }
    if (!mr_decimal_rescale(&number, schema->scale))
        return false;
    number.digits += rounds_up ? 1 - 2 * is_negative : 0;
    *value = mr_decimal_value(number.digits, schema->precision, schema->scale, memory);
    return (is_negative ? -number.digits : number.digits) < mr_power_of_ten(schema->precision);
}

/* Java also reads 1.5f and 1d, but has only one spelling of NaN and of Infinity. */
static bool parse_real(mr_task *task, const mr_schema *schema, mr_value text, mr_value *value,
                       mr_arena *memory)
{
    size_t sign = *text.data == '-' || *text.data == '+';
    mr_value word = mr_text(text.data + sign, text.size - sign);
    bool is_word = word.size && *word.data > '9';
    if (is_word && !mr_equals(word, "NaN") && !mr_equals(word, "Infinity"))
        return false;
    text.size -= !is_word && memchr("dDfF", text.data[text.size - 1], 4) != NULL;
    double real;
    if (!mr_parse_double(text, &real))
        return false;
    *value = text;
    if (schema->id == MR_SCHEMA_DOUBLE || mr_cast(task, schema, value, memory))
        *value = schema->id == MR_SCHEMA_DOUBLE ? mr_double(real) : mr_float((float)real);
    return true;
}

static bool parse_time(const mr_schema *schema, mr_value text, mr_value *value)
{
    hive_time_parts found = hive_read_time(text, value);
    if (found != HIVE_NO_TIME && schema->id == MR_SCHEMA_DATE)
        *value = mr_date_of(*value);
    else if (found != HIVE_ONLY_DATE && found != HIVE_DATE_AND_CLOCK)
        return false;
    else if (schema->id == MR_SCHEMA_INSTANT)
        *value = mr_instant(value->integer, value->size);
    return true;
}

static bool parse(mr_task *task, const mr_schema *schema, mr_value *value, mr_arena *memory)
{
    const mr_value whole = *value;
    const mr_value text = mr_trim(whole);
    if (!text.size) {
        *value = mr_null();
        return true;
    }
    switch (schema->id) {
    case MR_SCHEMA_BOOLEAN:
        *value = mr_bool(whole.size == strlen("true"));
        return mr_names_match(whole, mr_string(value->integer ? "true" : "false"));
    case MR_SCHEMA_FLOAT:
    case MR_SCHEMA_DOUBLE:
        return parse_real(task, schema, text, value, memory);
    case MR_SCHEMA_DECIMAL:
        return parse_decimal(schema, text, value, memory);
    case MR_SCHEMA_INSTANT:
        return !mr_cast(task, schema, value, memory) || parse_time(schema, text, value);
    case MR_SCHEMA_DATE:
    case MR_SCHEMA_TIMESTAMP:
        return parse_time(schema, text, value);
    case MR_SCHEMA_VOID:
        return false;
    default:
        return parse_integer((mr_kind)schema->id, text, value);
    }
}

const char *hive_cell_parse(mr_task *task, const mr_schema *schema, mr_value *value,
                            mr_arena *memory)
{
    static char problem[200];
    const mr_value text = *value;
    if (schema->id == MR_SCHEMA_STRING || schema->id == MR_SCHEMA_BINARY)
        value->tag = schema->id;
    else if (!parse(task, schema, value, memory)) {
        snprintf(problem, sizeof problem, "\"%.*s\" is not a value of type %.100s",
                 text.size < 60 ? (int)text.size : 60, text.data, schema->text);
        return problem;
    }
    return NULL;
}

static bool read_count(mr_task *task, const mr_split *split, const char *name, size_t *count)
{
    const char *text = mr_split_property(task, split, name);
    int64_t number = 0;
    if (text && (!mr_parse_long(mr_string(text), &number) || (uint64_t)number > MAX_SKIPPED_LINES))
        return mr_fail(task, "%s is \"%.40s\"; give a number up to %d", name, text,
                       MAX_SKIPPED_LINES);
    *count = (size_t)number;
    return true;
}

/* Reads up to `max_count` of the lines that start after `from`, and counts them. The offset of line
 * i goes to starts[i % size]. */
static uint64_t find_line_starts(mr_task *task, const mr_split *split, uint64_t from,
                                 uint64_t max_count, uint64_t *starts, size_t size)
{
    const mr_source_range range = {from, UINT64_MAX};
    mr_lines *lines =
        mr_lines_open(task, mr_source_open_range(task, split, MR_SOURCE_TEXT, range), NULL);
    mr_record records[LINES_AT_ONCE];
    uint64_t offsets[LINES_AT_ONCE];
    uint64_t count = 0;
    for (bool more = lines != NULL; more && count < max_count; mr_progress(task)) {
        mr_batch batch = {.records = records, .offsets = offsets, .capacity = LINES_AT_ONCE};
        more = mr_lines_read(task, lines, &batch) && batch.count;
        for (size_t i = 0; more && i < batch.count && count < max_count; i++)
            starts[count++ % size] = offsets[i];
    }
    mr_lines_close(lines);
    return count;
}

/* A file that cannot seek is read once more, from its start. */
static uint64_t find_footer(mr_task *task, const mr_split *split, size_t lines)
{
    mr_source *probe = mr_source_open_range(task, split, MR_SOURCE_TEXT, (mr_source_range){0, 0});
    const uint64_t size = probe && probe->seekable ? split->file_size : 0;
    mr_source_close(probe);
    SCOPED_FREE uint64_t *starts = mr_resize(NULL, lines, sizeof *starts);
    for (uint64_t tail = FIRST_TAIL_BYTES; !mr_failed(task); tail *= 8) {
        uint64_t count =
            find_line_starts(task, split, tail < size ? size - tail : 0, UINT64_MAX, starts, lines);
        if (count >= lines || tail >= size)
            return count >= lines ? starts[count % lines] : 0;
    }
    return 0;
}

bool hive_body_of(mr_task *task, const mr_split *split, mr_source_range *body)
{
    size_t header = 0;
    size_t footer = 0;
    *body = (mr_source_range){0, UINT64_MAX};
    if (!read_count(task, split, HIVE_HEADER_PROPERTY, &header) ||
        !read_count(task, split, HIVE_FOOTER_PROPERTY, &footer))
        return false;
    if (header && find_line_starts(task, split, 0, header + 1, &body->start, 1) <= header)
        body->end = 0;
    else if (footer)
        body->end = find_footer(task, split, footer);
    return !mr_failed(task);
}
