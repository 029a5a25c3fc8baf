/* advice.c - the --schema to give when the one in use cannot hold a value. */
#include "base/escape.h"
#include "base/scoped.h"
#include "types/schema.h"

enum { MAX_ADVICE_SIZE = 900 };

void mr_advise_schema(mr_task *task, const mr_schema *table, const char *column,
                      const mr_schema *type, mr_buffer *out)
{
    const mr_schema *changed = schema_with_column(task, table, column, type);
    SCOPED(mr_buffer_free) mr_buffer columns = {0};
    if (changed)
        mr_schema_append_columns(changed, &columns);
    if (!changed || columns.size > MAX_ADVICE_SIZE) {
        mr_buffer_printf(out, "give a --schema in which \"%.100s\" is %.500s", column, type->text);
        return;
    }
    mr_buffer_printf(out, "give --schema=");
    escape_word(out, columns.data);
}
