/* pig_csv.c - the lines of CSVLoader and CSVExcelStorage. */
#include "query/runtime/pig.h"

mr_value pig_from_csv(const mr_schema *open, mr_value line, mr_value delimiter)
{
    const char *end = line.data + line.size;
    size_t max_cells = 1;
    for (const char *at = line.data; at < end; at++)
        max_cells += *at == *delimiter.data;
    mr_value *cells = sql_value_room(max_cells);
    size_t count = 0;
    char *start = mr_arena_take(&sql_scratch, line.size + 1);
    char *to = start;
    bool is_quoted = false;
    for (const char *at = line.data; at < end; at++) {
        if (*at == '"' && !(is_quoted && at + 1 < end && at[1] == '"')) {
            is_quoted = !is_quoted;
        } else if (*at == *delimiter.data && !is_quoted) {
            cells[count++] = pig_bytearray(mr_text(start, (size_t)(to - start)));
            start = to;
        } else {
            *to++ = *at;
            at += *at == '"';
        }
    }
    if (is_quoted)
        mr_count(sql_task, "csv", "OPEN_QUOTES", 1);
    cells[count++] = pig_bytearray(mr_text(start, (size_t)(to - start)));
    return sql_make(open, cells, count);
}

static void append_cell(mr_buffer *out, mr_value text, char delimiter)
{
    bool is_quoted = false;
    for (const char *at = text.data; at < text.data + text.size; at++)
        is_quoted |= *at == delimiter || *at == '"' || *at == '\n' || *at == '\r';
    mr_buffer_append(out, "\"", is_quoted);
    for (size_t i = 0; i < text.size; i++) {
        mr_buffer_append(out, "\"", text.data[i] == '"');
        mr_buffer_push(out, text.data[i]);
    }
    mr_buffer_append(out, "\"", is_quoted);
}

mr_value pig_to_csv(const mr_schema *schema, mr_value tuple, mr_value delimiter, bool ends_in_cr)
{
    static mr_buffer built;
    built.size = 0;
    pig_items parts = pig_items_of(tuple, schema);
    for (size_t i = 0; i < parts.count; i++) {
        mr_buffer_append(&built, delimiter.data, i > 0);
        if (parts.values[i].tag)
            append_cell(&built, pig_to_text(parts.values[i], schema->children[i % schema->count]),
                        *delimiter.data);
    }
    mr_buffer_append(&built, "\r", ends_in_cr);
    return sql_keep_text(&built);
}
