#include "layout.h"

#include "header.h"

#include "base/scoped.h"
#include "common/csv/hive_text.h"

/* Excel takes a first line such as `sep=;` as naming the delimiter. */
static bool take_separator_line(cursor *rows, char *delimiter)
{
    mr_value line = cursor_line(rows);
    if (line.size != strlen("sep=;") || strncasecmp(line.data, "sep=", 4) != 0 || !line.data[4] ||
        !strchr(",;\t|:", line.data[4]))
        return true;
    if (!*delimiter)
        *delimiter = line.data[4];
    return cursor_skip_line(rows);
}

/* Hive's files have no header. So if the user gave the delimiter and a header is expected, this is
 * CSV with an unusual delimiter. */
static bool is_hive_text(const cursor *rows, const settings *user)
{
    if (user->variant == HIVE_TEXT)
        return true;
    if (user->header == SET_TRUE)
        return false;
    if (user->delimiter)
        return user->delimiter == '\1' &&
               (user->header == SET_FALSE || user->columns || user->schema);
    mr_value line = cursor_line(rows);
    const char *found = memchr(line.data, '\1', line.size);
    const char *quote = found ? memrchr(line.data, '"', (size_t)(found - line.data)) : NULL;
    bool is_quoted = quote && (quote == line.data || strchr(",;\t|", quote[-1]));
    return found && !is_quoted;
}

/* Moves past the lines above the table, and sets the dialect, perhaps without a delimiter. */
static bool read_dialect(cursor *rows, const mr_split *split, layout *out)
{
    const settings *user = &out->user;
    char delimiter = user->delimiter;
    for (int64_t i = 0; i < user->skip_lines && rows->at < rows->input->size; i++)
        if (!cursor_skip_line(rows) || !cursor_fill(rows, 1))
            return false;
    out->is_hive = is_hive_text(rows, user);
    if (out->is_hive && !delimiter)
        delimiter = '\1';
    if (!out->is_hive && user->skip_lines <= 0 && !take_separator_line(rows, &delimiter))
        return false;
    rows->dialect = out->dialect = settings_dialect(rows->task, split, delimiter, out->is_hive);
    return !mr_failed(rows->task);
}

/* Reads the header, always trimmed, into the layout's names. */
static bool read_header(cursor *rows, const mr_split *split, const row_summary *row, layout *out)
{
    if (!sample_reread(rows, row))
        return false;
    mr_value text = mr_text(rows->input->data + row->at, rows->at - row->at);
    if (memchr(text.data, 0, text.size))
        return sample_fail(rows, split, row,
                           "the header holds a NUL byte, so this is not delimited text; name the "
                           "file's format with --input-format or its encoding with --encoding");
    for (size_t i = 0; i < rows->cells; i++) {
        rows->dialect.trim = false;
        size_t padded_size = cursor_cell(rows, i).size;
        rows->dialect.trim = true;
        mr_value name = cursor_cell(rows, i);
        out->dialect.trim |= name.size != padded_size && out->user.trim == NOT_SET;
        words_append(&out->names, mr_copy(name.data, name.size));
    }
    rows->dialect = out->dialect;
    out->data_start = cursor_offset(rows);
    return true;
}

/* Trailing columns without a name count only if some sampled row has a value in them. */
static void drop_unused_names(const sample *top, size_t header, words *names)
{
    size_t extent = 1;
    for (size_t i = header; i < top->count; i++)
        if (top->rows[i].extent > extent)
            extent = top->rows[i].extent;
    for (; names->count > extent; names->list[names->count] = NULL)
        free(names->list[--names->count]);
}

static bool is_partition_column(const mr_split *split, const char *name)
{
    SCOPED_FREE char *folder = mr_format("/%s=", name);
    return strcasestr(split->path, folder) != NULL;
}

/* Names the columns by their places. A schema may also list those that only folders hold. */
static void name_by_position(const mr_split *split, size_t cells, layout *out)
{
    const settings *user = &out->user;
    words_free(&out->names);
    mr_value rest = mr_string(user->columns ? user->columns : "");
    for (mr_value name; user->columns && mr_next_field(&rest, ',', &name);)
        words_append(&out->names, mr_copy(mr_trim(name).data, mr_trim(name).size));
    for (size_t i = 0; !user->columns && user->schema && i < user->schema->count; i++)
        if (cells >= user->schema->count || !is_partition_column(split, user->schema->names[i]))
            words_append(&out->names, mr_format("%s", user->schema->names[i]));
    for (size_t i = 0; !user->columns && !user->schema && i < cells; i++)
        words_append(&out->names, mr_format("column%zu", i + 1));
}

/* The sample has no rows: the file has only empty cells, or its first row has an error. */
static bool read_no_table(cursor *rows, const mr_split *split, const sample *top, layout *out)
{
    const settings *user = &out->user;
    if (user->header == SET_FALSE || (user->header == NOT_SET && (out->is_hive || user->columns))) {
        name_by_position(split, top->empty_cells, out);
        if (out->names.count)
            return true;
    }
    row_status status = ROW_BLANK;
    rows->keep = false;
    while (status == ROW_BLANK || (status == ROW_FILLED && row_is_empty(rows)))
        status = cursor_next(rows);
    if (status == ROW_FILLED)
        return mr_fail(rows->task, "more than 256 KB of blank rows precede the table; remove them");
    if (status == ROW_NONE) {
        name_by_position(split, user->schema ? top->empty_cells : 0, out);
        return true;
    }
    if (status == ROW_FAILED)
        return false;
    SCOPED_FREE char *problem = cursor_problem(rows, status);
    return sample_fail(rows, split, &(row_summary){.at = rows->at}, problem);
}

static bool names_a_column(mr_task *task, const mr_schema *schema, const words *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (mr_schema_find(task, schema, names->list[i]) >= 0)
            return true;
    return false;
}

/* Names the columns in order from usual.schema, unless the header has one of those names in another
 * position. */
static void use_usual_names(mr_task *task, layout *out, bool has_header)
{
    const mr_schema *usual = out->user.usual;
    size_t count = out->names.count;
    if (has_header && count > usual->count)
        return;
    for (size_t i = 0; i < count; i++) {
        int index = mr_schema_find(task, usual, out->names.list[i]);
        if (index >= 0 && (size_t)index != i)
            return;
    }
    words_free(&out->names);
    for (size_t i = 0; i < count && i < usual->count; i++)
        words_append(&out->names, mr_format("%s", usual->names[i]));
}

static bool read_table(cursor *rows, const mr_split *split, const sample *top, layout *out)
{
    const settings *user = &out->user;
    size_t header = NO_HEADER;
    if (!header_find(rows, split, top, out, &header))
        return false;
    size_t first = header == NO_HEADER ? 0 : header;
    out->title_rows = first;
    out->padded_widths[0] = top->rows[first].cells;
    out->padded_widths[1] = top->rows[first + (first + 1 < top->count)].cells;
    if (header != NO_HEADER) {
        if (!read_header(rows, split, &top->rows[header], out))
            return false;
        drop_unused_names(top, header, &out->names);
    }
    if (header == NO_HEADER || user->columns ||
        (user->schema && !names_a_column(rows->task, user->schema, &out->names)))
        name_by_position(split, top->rows[first].cells, out);
    if (user->usual)
        use_usual_names(rows->task, out, header != NO_HEADER);
    return true;
}

/* Notes what the sampled rows show about quotes and decimal marks. */
static bool detect_quoting_and_marks(cursor *rows, const sample *top, layout *out)
{
    out->comma_likely = top->delimiter == ';' || top->has_decimal_comma;
    out->shows_point = mr_alloc(out->columns + 1);
    out->quotes_all = true;
    for (size_t i = out->title_rows; i < top->count; i++) {
        if (!sample_reread(rows, &top->rows[i]))
            return false;
        for (size_t k = 0; k < rows->cells && k < out->columns; k++) {
            out->quotes_all &= cell_is_quoted(&rows->dialect, cursor_raw_cell(rows, k));
            out->shows_point[k] |=
                out->comma_likely && shows_decimal_mark(cursor_cell(rows, k), '.');
        }
    }
    return true;
}

/* A Hive table declares its layout, so nothing is detected. The scan names the columns. */
static bool read_declared(mr_task *task, const mr_split *split, layout *out)
{
    const hive_text form = hive_text_settings(task, split);
    const char *columns = mr_split_property(task, split, "mrjob.input.schema");
    out->user.schema = columns ? mr_schema_of_columns(task, columns) : NULL;
    out->user.columns = mr_split_property(task, split, SETTING("columns"));
    if (!out->user.schema || !form.separators[0] || strchr("\r\n", form.separators[0]))
        return mr_fail(task, HIVE_RULES_PROPERTY " needs --schema, and a delimiter other than NUL "
                                                 "or a line break");
    out->is_hive = true;
    out->dialect = (dialect){.delimiter = form.separators[0],
                             .escape = form.escape,
                             .null = form.null,
                             .multiline_limit = SIZE_MAX,
                             .record_limit = mr_record_limit(task)};
    name_by_position(split, SIZE_MAX, out);
    out->columns = out->names.count;
    out->shows_point = mr_alloc(out->columns + 1);
    mr_source_range body;
    hive_body_of(task, split, &body);
    out->data_start = body.start;
    out->data_end = body.end;
    return !mr_failed(task);
}

bool layout_read(mr_task *task, const mr_split *split, variant asked, layout *out)
{
    *out = (layout){.data_end = UINT64_MAX};
    if (asked == HIVE_TEXT && (out->rules = hive_rules_of(task, split)))
        return read_declared(task, split, out);
    SCOPED(cursor_close) cursor rows = {.task = task};
    rows.input = mr_source_open_range(task, split, MR_SOURCE_TEXT, (mr_source_range){0, 0});
    if (!rows.input || !settings_read(task, split, asked, &out->user) ||
        !read_dialect(&rows, split, out))
        return false;
    out->data_start = cursor_offset(&rows);
    out->is_seekable = rows.input->seekable;
    rows.keep = true;
    sample top;
    if (!sample_take(&rows, &top))
        return false;
    out->dialect.delimiter = top.delimiter;
    if (top.count ? !read_table(&rows, split, &top, out) : !read_no_table(&rows, split, &top, out))
        return false;
    out->columns = out->names.count;
    if (!out->columns)
        out->data_start = UINT64_MAX;
    return detect_quoting_and_marks(&rows, &top, out);
}

void layout_free(layout *self)
{
    words_free(&self->names);
    free(self->shows_point);
}

bool layout_accepts(const layout *self, cursor *rows)
{
    if (self->rules)
        return true;
    if (rows->cells < self->columns)
        return self->user.short_rows;
    bool rest_is_empty = true;
    for (size_t i = self->columns; i < rows->cells; i++)
        rest_is_empty = rest_is_empty && !mr_trim(cursor_cell(rows, i)).size;
    return rest_is_empty &&
           (rows->cells == self->padded_widths[0] || rows->cells == self->padded_widths[1]);
}
