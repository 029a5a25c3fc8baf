#include "infer.h"

#include "column.h"

#include "base/scoped.h"

/* A small file is read whole, and so is the start of one that cannot seek. */
enum { SAMPLES = 16, SAMPLE_SIZE = 32 << 10, WHOLE_SIZE = 1 << 20 };

typedef struct column_guess {
    mr_inference plain;
    /* The same values with a point for their decimal mark, and no other separator. */
    mr_inference local;
    mr_number_column numbers;
    bool is_not_local;
    bool is_surely_local;
} column_guess;

/* 1,5 could also be a list. Take it for a number only in a file with semicolons, or if it also has
 * a point. */
static bool proves_local(const cursor *rows, mr_value text)
{
    return memchr(text.data, ',', text.size) &&
           (rows->dialect.delimiter == ';' || memchr(text.data, '.', text.size));
}

static void add_cell(column_guess *self, cursor *rows, mr_value text)
{
    mr_infer_add(&self->plain, text);
    if (self->is_not_local)
        return;
    if (has_decimal_mark(text)) {
        self->is_surely_local |= proves_local(rows, text);
        self->is_not_local = *text.data == '+' || !is_numeric(text) ||
                             mr_normalize_number(rows->task, &self->numbers, &text, &rows->memory);
    }
    mr_infer_add(&self->local, text);
}

static const mr_schema *type_of(mr_task *task, const column_guess *self, const layout *table,
                                bool saw_all)
{
    const mr_schema *string = mr_schema_simple(task, MR_SCHEMA_STRING);
    const mr_schema *plain = mr_infer_schema(task, &self->plain);
    if (plain->id == MR_SCHEMA_VOID)
        return saw_all ? plain : string;
    if (table->is_hive || (plain != string && !is_number_schema(plain)))
        return plain;
    if (self->is_not_local)
        return string;
    return self->is_surely_local || mr_decimal_mark(task) ? mr_infer_schema(task, &self->local)
                                                          : plain;
}

/* Sets *saw_end if the range holds the file's last row. */
static bool read_sample(mr_task *task, const mr_split *whole, const layout *table,
                        mr_source_range range, column_guess *guesses, bool *saw_end)
{
    SCOPED_FREE row_batch *batch = mr_alloc(sizeof *batch);
    batch->split = whole;
    batch->table = table;
    batch->is_sample = true;
    dialect form = table->dialect;
    /* Rows are checked when they are read, so a sample need not search far for its start. */
    if (range.start)
        form.multiline_limit = SAMPLE_SIZE;
    bool ok =
        batch_start(batch, task, mr_source_open_range(task, whole, MR_SOURCE_TEXT, range), &form);
    cursor *rows = &batch->rows;
    while (ok && (ok = batch_next(batch, MR_MAX_BATCH_ROWS)) && batch->count) {
        for (size_t i = 0; i < table->columns; i++) {
            for (size_t row = 0; row < batch->count; row++) {
                mr_value cell = cell_value(&form, batch_cell(batch, row, i), &rows->memory);
                if (!mr_is_null(cell) && (cell.size || !table->quotes_all))
                    add_cell(&guesses[i], rows, cell);
            }
        }
    }
    *saw_end = ok && rows->input->ended && rows->at == rows->input->size;
    cursor_close(rows);
    return ok;
}

static bool read_samples(mr_task *task, const mr_split *whole, const layout *table,
                         column_guess *guesses, bool *saw_all)
{
    uint64_t start = table->data_start;
    bool is_spread = table->is_seekable && whole->file_size > start + WHOLE_SIZE;
    mr_source_range head = {0, start + (is_spread ? 4 * SAMPLE_SIZE : WHOLE_SIZE)};
    bool ok = read_sample(task, whole, table, head, guesses, saw_all);
    for (uint64_t i = 1; ok && is_spread && i <= SAMPLES; i++) {
        uint64_t end = whole->file_size - (whole->file_size - head.end) / SAMPLES * (SAMPLES - i);
        bool saw_end;
        ok = read_sample(task, whole, table, (mr_source_range){end - SAMPLE_SIZE, end}, guesses,
                         &saw_end);
    }
    return ok;
}

const mr_schema *schema_of_layout(mr_task *task, const layout *table, const mr_schema *const *types)
{
    const mr_schema *schema =
        mr_schema_struct(task, (const char *const *)table->names.list, types, table->columns);
    if (!schema)
        mr_fail_context(task, "the header, which -D " SETTING("columns") "=A,B,... and -D " SETTING(
                                  "header") "=true replace");
    return schema;
}

const mr_schema *infer_schema(mr_task *task, const mr_split *whole, variant asked)
{
    SCOPED(layout_free) layout table;
    if (!layout_read(task, whole, asked, &table))
        return NULL;
    csv_name_blank_columns(&table.names);
    SCOPED_FREE column_guess *guesses = mr_alloc((table.columns + 1) * sizeof *guesses);
    for (size_t i = 0; i < table.columns; i++)
        guesses[i].numbers = column_numbers(&table, i, NULL);
    bool saw_all = false;
    const mr_schema *usual = table.user.usual;
    if (table.columns && !usual && !read_samples(task, whole, &table, guesses, &saw_all))
        return NULL;
    SCOPED_FREE const mr_schema **types = mr_resize(NULL, table.columns + 1, sizeof(void *));
    for (size_t i = 0; i < table.columns; i++) {
        int index = usual ? mr_schema_find(task, usual, table.names.list[i]) : -1;
        types[i] =
            index >= 0 ? usual->children[index] : type_of(task, &guesses[i], &table, saw_all);
    }
    return schema_of_layout(task, &table, types);
}
