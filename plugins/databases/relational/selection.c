#include "selection.h"

#include "base/scoped.h"
#include "common/files/format_settings.h"

enum { MAX_POSTGRES_NAME_BYTES = 63 };

const char *server_setting(mr_task *task, sql_dialect dialect, const mr_split *input,
                           const char *name)
{
    SCOPED_FREE char *whole = mr_format("%s.%s", dialect_name(dialect), name);
    return format_setting(task, input, whole);
}

bool server_flag(mr_task *task, sql_dialect dialect, const mr_split *input, const char *name,
                 bool fallback)
{
    SCOPED_FREE char *whole = mr_format("%s.%s", dialect_name(dialect), name);
    return format_flag(task, input, whole, fallback);
}

void quote_name(mr_task *task, sql_dialect dialect, mr_value name, mr_buffer *sql)
{
    /* PostgreSQL would cut a longer name short, and might then mean another table. */
    if (dialect == DIALECT_POSTGRES && (!name.size || name.size > MAX_POSTGRES_NAME_BYTES))
        mr_fail(task, "\"%.*s\" cannot be a name in PostgreSQL, which takes 1 to %d bytes",
                (int)name.size, name.data, MAX_POSTGRES_NAME_BYTES);
    sql_append_name(dialect, name, sql);
}

char *quote_table(mr_task *task, sql_dialect dialect, const char *path, const char *sibling)
{
    const char *mark = strchr(path, '#');
    if (!mark)
        mr_fail(task, "name a table after the URI, as in %s:///shop#orders",
                dialect == DIALECT_MYSQL ? "mysql" : "postgresql");
    const char *table = mark ? mark + 1 : "";
    const char *dot = strchr(table, '.');
    mr_buffer sql = {0};
    if (dot == table) {
        table++;
    } else if (dot) {
        quote_name(task, dialect, mr_text(table, (size_t)(dot - table)), &sql);
        mr_buffer_push(&sql, '.');
        table = dot + 1;
    }
    quote_name(task, dialect, mr_string(sibling ? sibling : table), &sql);
    return sql.data;
}

static char *source_of(mr_task *task, sql_dialect dialect, const mr_split *input)
{
    if (strchr(input->path, '#'))
        return quote_table(task, dialect, input->path, NULL);
    const char *query = server_setting(task, dialect, input, "query");
    if (!query && !(query = server_setting(task, dialect, NULL, "query")))
        return quote_table(task, dialect, input->path, NULL);
    size_t size = strlen(query);
    while (size && strchr("; \t\r\n", query[size - 1]))
        size--;
    return mr_format("(%.*s\n) AS query", (int)size, query);
}

selection selection_of(mr_task *task, sql_dialect dialect, const mr_split *input)
{
    const char *list = server_setting(task, dialect, input, "input.columns");
    const char *where = server_setting(task, dialect, input, "where");
    mr_buffer columns = {0};
    mr_buffer_printf(&columns, "%s", list ? "" : "*");
    for (mr_value rest = mr_string(list ? list : ""), name;
         list && mr_next_field(&rest, ',', &name);) {
        mr_buffer_printf(&columns, "%s", columns.size ? ", " : "");
        quote_name(task, dialect, mr_trim(name), &columns);
    }
    return (selection){columns.data, source_of(task, dialect, input),
                       mr_format("(%s\n)", where ? where : "true")};
}

void selection_free(selection *self)
{
    free(self->columns);
    free(self->source);
    free(self->condition);
}

int64_t split_count(mr_task *task, sql_dialect dialect, const mr_split *whole, int64_t fallback)
{
    const char *text = server_setting(task, dialect, whole, "splits");
    int64_t count = fallback;
    if (text && (!mr_parse_long(mr_string(text), &count) || count < 1 || count > MAX_SPLITS))
        mr_fail(task, "%s.splits must be from 1 to %d", dialect_name(dialect), MAX_SPLITS);
    return mr_failed(task) ? 1 : count;
}
