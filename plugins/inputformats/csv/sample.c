#include "sample.h"

#include "base/scoped.h"

enum { SAMPLE_BYTES = 256 << 10 };

bool shows_decimal_mark(mr_value cell, char mark)
{
    cell = mr_trim(cell);
    const char *found = is_numeric(cell) ? memchr(cell.data, mark, cell.size) : NULL;
    if (!found)
        return false;
    size_t after = (size_t)(cell.data + cell.size - ++found);
    /* Before exactly three digits it could separate thousands. */
    return (after != 3 || *cell.data == '0') && !memchr(found, '.', after) &&
           !memchr(found, ',', after);
}

bool row_is_empty(const cursor *rows)
{
    for (size_t i = 0; i < rows->cells; i++)
        if (mr_trim(cursor_raw_cell(rows, i)).size)
            return false;
    return true;
}

static void summarise_row(cursor *rows, row_summary *row, sample *out)
{
    row->cells = rows->cells;
    row->starts_empty = !mr_trim(cursor_cell(rows, 0)).size;
    for (size_t i = 0; i < rows->cells; i++) {
        mr_value cell = mr_trim(cursor_cell(rows, i));
        if (!cell.size)
            continue;
        row->filled++;
        row->extent = i + 1;
        row->has_data |= looks_like_data(cell);
        row->is_prose |=
            (i && *cursor_raw_cell(rows, i).data == ' ') || cell.data[cell.size - 1] == ':';
        out->has_decimal_comma |= shows_decimal_mark(cell, ',');
    }
}

/* Sets *last to the end of the rows that it read. */
static bool read_rows(cursor *rows, char delimiter, sample *out, size_t *last)
{
    size_t start = rows->at;
    rows->dialect.delimiter = out->delimiter = delimiter;
    out->count = out->empty_cells = 0;
    out->has_decimal_comma = false;
    row_status status = ROW_FILLED;
    row_summary row = {0};
    while (status <= ROW_BLANK && out->count < SAMPLE_ROWS &&
           (rows->at - start < SAMPLE_BYTES || (out->count == 1 && status == ROW_FILLED))) {
        row.at = rows->at;
        status = cursor_next(rows);
        if (status <= ROW_BLANK && row_is_empty(rows)) {
            row.after_blank |= status == ROW_BLANK;
            row.after_empty = true;
            out->empty_cells = rows->cells;
        } else if (status <= ROW_BLANK) {
            summarise_row(rows, &row, out);
            out->rows[out->count++] = row;
            row = (row_summary){0};
        }
    }
    *last = status <= ROW_NONE ? rows->at : rows->input->size;
    rows->at = start;
    return status != ROW_FAILED;
}

typedef size_t measure_fn(const row_summary *row);

static size_t cells_of(const row_summary *row)
{
    return row->cells;
}

static size_t extent_of(const row_summary *row)
{
    return row->extent;
}

static size_t count_rows_with(const sample *self, size_t from, measure_fn *measure, size_t size)
{
    size_t count = 0;
    for (size_t i = from; i < self->count; i++)
        count += measure(&self->rows[i]) == size;
    return count;
}

/* The most common measure in the second half of the sample, which lies past any titles. */
static size_t most_common(const sample *self, measure_fn *measure)
{
    size_t best = 0;
    size_t best_count = 0;
    for (size_t i = self->count / 2; i < self->count; i++) {
        size_t size = measure(&self->rows[i]);
        size_t count = size == best ? 0 : count_rows_with(self, self->count / 2, measure, size);
        if (count > best_count || (count == best_count && size > best)) {
            best = size;
            best_count = count;
        }
    }
    return best;
}

/* Scores a delimiter; 0 if it does not split the rows. The criteria, most important first: the
 * table starts at the first row, more rows have the same width, the rows are wider. */
static uint64_t delimiter_score(const sample *self)
{
    size_t width = most_common(self, cells_of);
    if (width < 2)
        return self->count && self->rows[0].cells >= 2;
    bool from_top = self->rows[0].cells == width && self->rows[self->count > 1].cells == width;
    return (uint64_t)from_top << 48 | (uint64_t)count_rows_with(self, 0, cells_of, width) << 32 |
           width;
}

static const char *delimiter_name(char delimiter)
{
    return delimiter == ','   ? "commas"
           : delimiter == ';' ? "semicolons"
           : delimiter == '|' ? "bars"
                              : "tabs";
}

bool sample_take(cursor *rows, sample *out)
{
    size_t last;
    if (rows->dialect.delimiter)
        return read_rows(rows, rows->dialect.delimiter, out, &last);
    if (!read_rows(rows, ',', out, &last))
        return false;
    size_t span = last - rows->at;
    char tied = 0;
    for (const char *next = ";\t|"; *next; next++) {
        sample other;
        if (!memchr(rows->input->data + rows->at, *next, span))
            continue;
        if (!read_rows(rows, *next, &other, &last))
            return false;
        if (delimiter_score(&other) > delimiter_score(out)) {
            *out = other;
            tied = 0;
        } else if (delimiter_score(&other) && delimiter_score(&other) == delimiter_score(out)) {
            tied = *next;
        }
    }
    rows->dialect.delimiter = out->delimiter;
    return !tied || mr_fail(rows->task,
                            "%s and %s split the first rows equally well; name the delimiter with "
                            "-D mrjob.input.csv.delimiter",
                            delimiter_name(out->delimiter), delimiter_name(tied));
}

bool sample_reread(cursor *rows, const row_summary *row)
{
    rows->at = row->at;
    return cursor_next(rows) <= ROW_BLANK; /* it was read before, so only the source can fail */
}

bool sample_fail(const cursor *rows, const mr_split *split, const row_summary *row,
                 const char *problem)
{
    location_text location = describe_location(rows->task, split, rows->input->offset + row->at);
    return mr_fail(rows->task, "%s: %s", location.text, problem);
}

size_t sample_extent(const sample *self)
{
    return most_common(self, extent_of);
}
