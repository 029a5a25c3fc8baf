#include "header.h"

#include "base/scoped.h"

enum { MAX_TITLES = 20 };

#define GIVE_LINES "; give the number of lines above the header with -D " SETTING("skip.lines") "=N"
#define GIVE_HEADER "; give -D " SETTING("header") "=true if it names the columns, and otherwise "

static bool has_data_below(const sample *top, size_t index)
{
    for (size_t i = index + 1; i < top->count; i++)
        if (top->rows[i].has_data)
            return true;
    return false;
}

/* A header with too few cells also looks like a title. So the row chosen instead must differ from
 * the data, or be set apart from the rows above it. */
static bool is_clearly_header(const sample *top, size_t index)
{
    const row_summary *row = &top->rows[index];
    return !row->has_data && (has_data_below(top, index) || row->after_empty ||
                              (row[-1].filled == 1 && row->extent >= 3 && index + 1 < top->count));
}

/* The first row of full width if that is clearly a header, or else 0. */
static size_t skip_titles(const sample *top)
{
    size_t extent = sample_extent(top);
    for (size_t i = 0; i < top->count && i <= MAX_TITLES; i++)
        if (top->rows[i].extent >= extent)
            return i && is_clearly_header(top, i) ? i : 0;
    return 0;
}

/* Whether a row above the header could itself be a header that leaves some columns unnamed. */
static bool may_be_header(const row_summary *title)
{
    return !title->has_data && !title->is_prose && !title[1].after_blank &&
           (title->filled >= 2 || title->cells == 2);
}

static bool check_titles(cursor *rows, const mr_split *split, const sample *top, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (may_be_header(&top->rows[i]))
            return sample_fail(rows, split, &top->rows[i],
                               "this may be a title, or a header that leaves some columns "
                               "unnamed" GIVE_LINES);
    const row_summary *row = &top->rows[index];
    if (row->extent == 1 && row->cells > 1 && sample_extent(top) > 1)
        return sample_fail(rows, split, row,
                           "this may be a title, or a header that names one column" GIVE_LINES);
    /* A nameless first column is common, and holds row labels. */
    bool has_gaps = row->filled + row->starts_empty < row->extent;
    if (has_gaps && index + 2 < top->count && row[1].filled >= row->extent && !row[1].has_data &&
        row[2].has_data)
        return sample_fail(rows, split, row,
                           "this may be the header, or a row of group names above it" GIVE_LINES);
    return true;
}

/* What the rows below the header show about one of its cells. */
typedef struct column_evidence {
    mr_value name;
    size_t repeats;
    size_t quoted_data;
} column_evidence;

/* Why the row may be data after all, or NULL. Quotes mark a number as a name, unless the numbers
 * below it have them too. */
static const char *reason_to_be_data(cursor *rows, const sample *top, size_t index)
{
    size_t count = top->rows[index].cells;
    SCOPED_FREE column_evidence *columns = mr_alloc(count * sizeof *columns);
    for (size_t i = index; i < top->count && sample_reread(rows, &top->rows[i]); i++) {
        for (size_t k = 0; k < count && k < rows->cells; k++) {
            mr_value cell = mr_trim(cursor_cell(rows, k));
            bool quoted = cell_is_quoted(&rows->dialect, cursor_raw_cell(rows, k));
            if (i == index && !quoted && looks_like_data(cell))
                return is_numeric(cell) ? "holds a number" : "holds a date, a time or an address";
            if (i == index)
                columns[k].name = cell;
            columns[k].repeats += cell.size && same_text(cell, columns[k].name);
            columns[k].quoted_data += quoted && looks_like_data(cell);
        }
    }
    size_t sampled = top->count - index;
    for (size_t k = 0; k < count; k++) {
        if (sampled > 1 && columns[k].quoted_data == sampled)
            return "is like the rows below it";
        if (columns[k].repeats > 2 && !has_data_below(top, index))
            return "holds a value that its column repeats";
    }
    return NULL;
}

/* The first row in which most cells that hold anything are names from the schema. */
static size_t find_named_row(cursor *rows, const sample *top, const mr_schema *schema, size_t limit)
{
    for (size_t i = 0; i < top->count && i <= limit && sample_reread(rows, &top->rows[i]); i++) {
        size_t found = 0;
        for (size_t k = 0; k < rows->cells; k++) {
            mr_value cell = cursor_cell(rows, k);
            SCOPED_FREE char *name = mr_copy(cell.data, cell.size);
            found += mr_schema_find(rows->task, schema, name) >= 0;
        }
        /* Below the first row, a title or a cell of data might happen to be one of the names. */
        if (i == 0 ? found && (2 * found > rows->cells || !top->rows[0].has_data)
                   : found == schema->count && top->rows[i].extent > top->rows[0].extent)
            return i;
    }
    return NO_HEADER;
}

/* Whether the first row is data, judging by the schema's columns that are not text. */
static bool fits_schema(cursor *rows, const sample *top, const mr_schema *schema)
{
    bool fits = false;
    if (!sample_reread(rows, top->rows))
        return false;
    for (size_t k = 0; k < rows->cells && k < schema->count; k++) {
        mr_value cell = cell_value(&rows->dialect, cursor_raw_cell(rows, k), &rows->memory);
        const mr_schema *type = schema->children[k];
        fits |= type->id != MR_SCHEMA_STRING && (mr_is_null(cell) || looks_like_data(cell) ||
                                                 !mr_cast(rows->task, type, &cell, &rows->memory));
    }
    return fits;
}

/* Whether the first row has data, or starts with something like order_001. */
static bool starts_with_data(cursor *rows, const sample *top)
{
    mr_value first = sample_reread(rows, top->rows) ? cursor_cell(rows, 0) : mr_string("");
    for (uint32_t i = 0; i < first.size; i++)
        if (first.data[i] >= '0' && first.data[i] <= '9')
            return true;
    return top->rows[0].has_data;
}

bool header_find(cursor *rows, const mr_split *split, const sample *top, const layout *table,
                 size_t *index)
{
    const settings *user = &table->user;
    bool may_have_titles = user->skip_lines < 0 && !table->is_hive;
    *index = NO_HEADER;
    if (user->header == SET_FALSE || (user->header == NOT_SET && (user->columns || table->is_hive)))
        return true;
    if (user->schema) {
        *index = find_named_row(rows, top, user->schema, may_have_titles ? MAX_TITLES : 0);
        if (*index != NO_HEADER)
            return true;
    }
    if (user->schema && user->header == NOT_SET)
        return fits_schema(rows, top, user->schema) ||
               sample_fail(rows, split, top->rows,
                           "the first row has none of the schema's names, and may be data or a "
                           "header" GIVE_HEADER "-D " SETTING("header") "=false");
    *index = may_have_titles ? skip_titles(top) : 0;
    if (user->usual && user->header == NOT_SET && *index == 0 && starts_with_data(rows, top)) {
        *index = NO_HEADER;
        return true;
    }
    if (may_have_titles && !check_titles(rows, split, top, *index))
        return false;
    const char *reason = user->header == NOT_SET ? reason_to_be_data(rows, top, *index) : NULL;
    if (!reason)
        return !mr_failed(rows->task);
    SCOPED_FREE char *problem =
        mr_format("the first row %s, so it may be data and not a header" GIVE_HEADER
                  "name them with -D " SETTING("columns") "=A,B,...",
                  reason);
    return sample_fail(rows, split, &top->rows[*index], problem);
}
