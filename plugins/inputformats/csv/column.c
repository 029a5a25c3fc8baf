#include "column.h"

#include "runs.h"

#include "common/text/digits.h"

#include "base/scoped.h"
#include "base/utf8.h"
#include "common/json/json_scan.h"

enum { MAX_EXACT_DIGITS = 15, THOUSANDS_PLACES = 3, ROWS_BETWEEN_RUNS = 32, SPARSE = 16 };

/* What the fast paths need, in a form that stays in registers. */
typedef struct limits {
    uint32_t tag;
    unsigned scale;
    int64_t max; /* of a number's digits */
    /* A bit for each count of places that needs the slow path, which judges decimal marks. */
    unsigned slow_places;
    point_place point; /* zero unless read_fixed_point suits the column */
} limits;

mr_number_column column_numbers(const layout *table, size_t index, const char *name)
{
    return (mr_number_column){.name = name,
                              .comma_likely = table->comma_likely && !table->shows_point[index]};
}

static limits limits_of(const column *self, mr_task *task)
{
    const mr_schema *schema = self->schema;
    limits out = {.tag = schema->type ? schema->type->tag : MR_NULL, .max = INT64_MAX};
    char mark = (char)(self->hive ? '.' : mr_decimal_mark(task));
    if (mark == ',')
        out.slow_places = ~1U;
    else if (!mark && !self->numbers.assumed_point)
        out.slow_places = 1U << THOUSANDS_PLACES;
    if (schema->id == MR_SCHEMA_DECIMAL) {
        out.tag = MR_TAG_DECIMAL(MR_LONG, schema->precision, schema->scale);
        out.scale = (unsigned)schema->scale;
        if (schema->precision <= MAX_SHORT_SCALE)
            out.max = powers_of_ten[schema->precision] - 1;
        if (out.scale - 1 < 6 && schema->precision >= 7 && !(out.slow_places >> out.scale & 1))
            out.point = (point_place){1ULL << 8 * (7 - out.scale), out.scale};
    } else if (schema->id == MR_SCHEMA_DOUBLE) {
        out.max = powers_of_ten[MAX_EXACT_DIGITS] - 1;
    } else if (schema->id >= MR_SCHEMA_TINYINT && schema->id < MR_SCHEMA_BIGINT) {
        out.max = (INT64_C(1) << ((8 << (schema->id - MR_SCHEMA_TINYINT)) - 1)) - 1;
    }
    return out;
}

/* Reads the usual spelling of a value. All integers have the id MR_SCHEMA_BIGINT here. */
MR_INLINE bool parse_quickly(mr_schema_id id, limits bounds, mr_value text, mr_value *value)
{
    short_number number;
    int64_t days;
    switch (id) {
    case MR_SCHEMA_BIGINT:
        if (!read_short_number(text, false, &number) || number.digits > bounds.max)
            return false;
        break;
    case MR_SCHEMA_DECIMAL:
        if (!read_short_number(text, true, &number) || bounds.slow_places >> number.places & 1 ||
            bounds.scale - number.places > MAX_SHORT_SCALE ||
            __builtin_mul_overflow(number.digits, powers_of_ten[bounds.scale - number.places],
                                   &number.digits) ||
            number.digits > bounds.max)
            return false;
        break;
    case MR_SCHEMA_DOUBLE:
        if (!read_short_number(text, true, &number) || bounds.slow_places >> number.places & 1 ||
            number.digits > bounds.max)
            return false;
        *value = mr_double((double)(number.negative ? -number.digits : number.digits) /
                           (double)powers_of_ten[number.places]);
        return true;
    case MR_SCHEMA_DATE:
        if (text.size != strlen("2024-03-01") || !read_short_date(text.data, &days))
            return false;
        *value = mr_date((int32_t)days);
        return true;
    default:
        return false;
    }
    *value =
        (mr_value){.integer = number.negative ? -number.digits : number.digits, .tag = bounds.tag};
    return true;
}

static mr_schema_id quick_id(const mr_schema *schema)
{
    return schema->id >= MR_SCHEMA_TINYINT && schema->id <= MR_SCHEMA_BIGINT ? MR_SCHEMA_BIGINT
                                                                             : schema->id;
}

static const char *keep_message(mr_arena *memory, char *message)
{
    size_t size = strlen(message) + 1;
    const char *kept = memcpy(mr_arena_take(memory, size), message, size);
    free(message);
    return kept;
}

static const char *describe_cell(cursor *rows, mr_value text, const char *phrase)
{
    return keep_message(&rows->memory,
                        mr_format("\"%.*s%s\" %s", text.size < 60 ? (int)text.size : 60, text.data,
                                  text.size > 60 ? "..." : "", phrase));
}

/* Whether a number has a point that cannot separate thousands, and no comma. */
static bool has_sure_point(mr_task *task, mr_value text)
{
    const char *point = memchr(text.data, '.', text.size);
    size_t places = point ? (size_t)(text.data + text.size - point) - 1 : 0;
    return places > 7 && !memchr(point + 1, '.', places) && !memchr(text.data, ',', text.size) &&
           mr_decimal_mark(task) != ',';
}

/* Rewrites a number in C's spelling, if it has another that the column allows. */
static const char *normalize(column *self, cursor *rows, mr_value *value)
{
    mr_value cell = *value;
    bool has_mark = has_decimal_mark(cell);
    if (self->hive || has_sure_point(rows->task, cell) ||
        (self->is_inferred && (!has_mark || !is_numeric(cell) || *cell.data == '+')))
        return NULL;
    const char *problem = mr_normalize_number(rows->task, &self->numbers, value, &rows->memory);
    return problem && has_mark ? describe_cell(rows, cell, problem) : NULL;
}

/* Casts `value`, which is the cell in C's spelling, unless that would change it. */
static const char *cast_inferred(const column *self, cursor *rows, mr_value cell, mr_value *value)
{
    mr_task *task = rows->task;
    mr_value text = *value;
    if (!mr_cast_inferred(task, self->schema, value, &rows->memory))
        return NULL;
    mr_inference inference = {0};
    mr_infer_add(&inference, text);
    const mr_schema *wider = mr_schema_merge(task, self->schema, mr_infer_schema(task, &inference));
    SCOPED(mr_buffer_free) mr_buffer phrase = {0};
    mr_buffer_printf(&phrase, "does not fit %s, the type that a sample of the input suggested; ",
                     self->schema->text);
    mr_advise_schema(
        task, self->table, self->numbers.name,
        wider && wider != self->schema ? wider : mr_schema_simple(task, MR_SCHEMA_STRING), &phrase);
    return describe_cell(rows, cell, phrase.data);
}

static const char *parse_json(column *self, cursor *rows, mr_value *value)
{
    char *padded = memset(mr_arena_take(&rows->memory, value->size + (size_t)JSON_PADDING), 0,
                          value->size + (size_t)JSON_PADDING);
    SCOPED(mr_buffer_free) mr_buffer packed = {0};
    if (json_pack_padded(memcpy(padded, value->data, value->size), value->size, &packed).what)
        return describe_cell(rows, *value, "is not JSON, as a nested value in CSV must be");
    *value = mr_slice(self->json_tag,
                      memcpy(mr_arena_take(&rows->memory, packed.size), packed.data, packed.size),
                      packed.size);
    return NULL;
}

/* Casts the text of a cell whose column is not a string. */
static const char *cast_cell(column *self, row_batch *batch, mr_value *value)
{
    cursor *rows = &batch->rows;
    const mr_schema *schema = self->schema;
    const mr_value cell = *value;
    bool is_empty = self->is_inferred ? !cell.size && (self->hive || batch->table->quotes_all)
                                      : !mr_trim(cell).size;
    if (is_empty && schema->id != MR_SCHEMA_BINARY) {
        *value = mr_null();
        return NULL;
    }
    const char *problem = schema->id >= MR_SCHEMA_ARRAY           ? parse_json(self, rows, value)
                          : is_number_schema(schema) && cell.size ? normalize(self, rows, value)
                                                                  : NULL;
    if (problem)
        return problem;
    return self->is_inferred && schema->id < MR_SCHEMA_ARRAY
               ? cast_inferred(self, rows, cell, value)
               : mr_cast(rows->task, schema, value, &rows->memory);
}

static __attribute__((noinline)) const char *
parse_slowly(column *self, row_batch *batch, limits bounds, mr_value raw, mr_value *value)
{
    cursor *rows = &batch->rows;
    const mr_schema *schema = self->schema;
    mr_value text = *value = cell_value(&rows->dialect, raw, &rows->memory);
    if (mr_is_null(text) || (text.size && parse_quickly(quick_id(schema), bounds, text, value)))
        return NULL;
    if (!batch->is_ascii && !batch->table->rules && !utf8_is_valid(text))
        return "the text is not UTF-8; name the input's encoding, as in --encoding=windows-1252";
    if (schema->id == MR_SCHEMA_STRING)
        return NULL;
    if (!self->hive || self->is_inferred)
        return cast_cell(self, batch, value);
    *value = raw;
    return hive_text_parse(rows->task, self->hive, schema, value, &rows->memory);
}

MR_INLINE bool parse_cell(mr_schema_id id, limits bounds, const dialect *form, bool is_ascii,
                          mr_value raw, mr_value *value)
{
    if (id == MR_SCHEMA_STRING) {
        *value = raw;
        return cell_is_plain(form, raw) && (is_ascii || utf8_is_valid(raw));
    }
    if (id == MR_SCHEMA_TIMESTAMP)
        return raw.size - 1 < MR_TIME_TEXT_SIZE && cell_is_plain(form, raw) &&
               mr_parse_timestamp(raw, value) && value->tag == bounds.tag;
    if (id != MR_SCHEMA_DECIMAL)
        return parse_quickly(id, bounds, raw, value);
    *value = (mr_value){.tag = bounds.tag};
    return MR_LIKELY(bounds.point.scale && read_fixed_point(raw, bounds.point, &value->integer)) ||
           parse_quickly(id, bounds, raw, value);
}

/* Whole amounts in a column of decimals. */
static size_t run_of_whole_decimals(cell_run run, limits bounds, mr_value *values)
{
    if (bounds.scale > MAX_SHORT_SCALE)
        return 0;
    const int64_t unit = powers_of_ten[bounds.scale];
    const size_t count = run_of_integers(run, bounds.max / unit, bounds.tag, values);
    for (size_t i = 0; i < count; i++)
        values[i].integer *= unit;
    return count;
}

/* Compiled once for each id that has a fast path. */
MR_INLINE const char *parse_rows(mr_schema_id id, column *self, row_batch *batch, mr_selection rows,
                                 mr_value *values, size_t *bad_row)
{
    const limits bounds = limits_of(self, batch->rows.task);
    const dialect form = batch->rows.dialect;
    const char *text = batch->rows.input->data;
    const uint32_t *marks = batch->rows.marks + self->index;
    const bool is_ascii = batch->is_ascii || batch->table->rules; /* Hive checks no text */
    const bool has_runs = !rows.rows && (id == MR_SCHEMA_BIGINT || id == MR_SCHEMA_DECIMAL ||
                                         (id == MR_SCHEMA_STRING && is_ascii));
    for (size_t i = 0, next_run = 0; i < rows.count; i++) {
        if (has_runs && i == next_run) {
            const cell_run run = {text, marks, batch->first_marks + i, rows.count - i};
            i += id == MR_SCHEMA_STRING ? run_of_strings(run, &batch->rows.dialect, values + i)
                 : id == MR_SCHEMA_DECIMAL
                     ? run_of_whole_decimals(run, bounds, values + i)
                     : run_of_integers(run, bounds.max, bounds.tag, values + i);
            if (i == rows.count)
                break;
            next_run = i + ROWS_BETWEEN_RUNS;
        }
        size_t row = mr_selected(rows, i);
        mr_value raw = raw_cell(text, marks + batch->first_marks[row], 0);
        if (MR_LIKELY(parse_cell(id, bounds, &form, is_ascii, raw, &values[row])))
            continue;
        const char *problem = parse_slowly(self, batch, bounds, raw, &values[row]);
        if (MR_UNLIKELY(problem)) {
            *bad_row = row;
            return keep_message(&batch->rows.memory,
                                mr_format("column \"%.100s\": %s", self->numbers.name, problem));
        }
        self->empty_nulls += !raw.size && mr_is_null(values[row]);
    }
    return NULL;
}

/* Makes every row null, and lists those whose cells are not empty. It has no branch to mispredict.
 */
static mr_selection filled_rows(const column *self, const row_batch *batch, mr_selection rows,
                                mr_value *values, uint16_t *filled)
{
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t row = mr_selected(rows, i);
        values[row] = mr_null();
        filled[count] = (uint16_t)row;
        count += batch_cell(batch, row, self->index).size != 0;
    }
    return (mr_selection){filled, count};
}

const char *column_parse(column *self, row_batch *batch, mr_selection rows, mr_value *values,
                         size_t *bad_row)
{
    uint16_t filled[MR_MAX_BATCH_ROWS];
    const size_t all = rows.count;
    if (self->empty_nulls > all / SPARSE)
        rows = filled_rows(self, batch, rows, values, filled);
    self->empty_nulls = all - rows.count;
    /* The fast paths would take a null such as -999 for a value. */
    mr_value null = batch->rows.dialect.null;
    switch (looks_like_data(null) ? MR_SCHEMA_VOID : quick_id(self->schema)) {
    case MR_SCHEMA_BIGINT:
        return parse_rows(MR_SCHEMA_BIGINT, self, batch, rows, values, bad_row);
    case MR_SCHEMA_DECIMAL:
        return parse_rows(MR_SCHEMA_DECIMAL, self, batch, rows, values, bad_row);
    case MR_SCHEMA_DOUBLE:
        return parse_rows(MR_SCHEMA_DOUBLE, self, batch, rows, values, bad_row);
    case MR_SCHEMA_DATE:
        return parse_rows(MR_SCHEMA_DATE, self, batch, rows, values, bad_row);
    case MR_SCHEMA_STRING:
        return parse_rows(MR_SCHEMA_STRING, self, batch, rows, values, bad_row);
    case MR_SCHEMA_TIMESTAMP:
    case MR_SCHEMA_INSTANT:
        return parse_rows(MR_SCHEMA_TIMESTAMP, self, batch, rows, values, bad_row);
    default:
        return parse_rows(MR_SCHEMA_VOID, self, batch, rows, values, bad_row);
    }
}
