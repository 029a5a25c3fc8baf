#include "table/record_scan.h"

#include "base/bounds.h"
#include "io/record_file.h"

#include <inttypes.h>

enum { BATCH = 512 };

typedef struct scanner {
    const mr_input_format *format;
    void *reader;
    record_columns columns;
    mr_record records[BATCH];
} scanner;

mr_split whole_of(const mr_split *split)
{
    mr_split whole = *split;
    whole.start = whole.detail_size = 0;
    whole.length = split->file_size;
    whole.detail = NULL;
    return whole;
}

bool describe_types(mr_task *task, const mr_input_format *format, const mr_split *split,
                    mr_description *description)
{
    const mr_split whole = whole_of(split);
    *description = (mr_description){.add_fact = ignore_fact};
    return task_expect(task,
                       format->describe(task, &whole, description) && description->key_type &&
                           description->value_type,
                       format->name);
}

bool record_scan_layout(mr_task *task, const mr_input_format *format, const mr_split *split,
                        record_layout *layout)
{
    mr_description found;
    return describe_types(task, format, split, &found) &&
           (record_layout_of(task, found.key_type, found.value_type, layout) ||
            mr_fail(task,
                    "its records, of the types %.200s and %.200s, have no fixed columns, so it "
                    "cannot be read as a table",
                    found.key_type->name, found.value_type->name));
}

void *record_scan_open(mr_task *task, const mr_input_format *format, const mr_split *split,
                       const mr_schema **columns)
{
    record_layout layout;
    void *reader =
        record_scan_layout(task, format, split, &layout) ? format->open(task, split) : NULL;
    if (!reader)
        return NULL;
    scanner *self = mr_resize(NULL, 1, sizeof *self);
    self->format = format;
    self->reader = reader;
    self->columns = (record_columns){.layout = layout};
    *columns = layout.table;
    return self;
}

static bool next_rows(mr_task *task, void *state, mr_rows *rows)
{
    scanner *self = state;
    size_t max_rows = batch_capacity(self->columns.layout.table->count) - 1;
    mr_batch batch = {self->records, rows->offsets,
                      .capacity = size_min(size_min(rows->capacity, max_rows), BATCH)};
    if (!self->format->read(task, self->reader, &batch))
        return false;
    record_columns_clear(&self->columns);
    const char *problem =
        record_columns_add(task, &self->columns, self->records, batch.count, false);
    if (problem)
        return mr_fail(task, "offset %" PRIu64 ": %s", rows->offsets[self->columns.count], problem);
    record_columns_split(&self->columns);
    rows->count = batch.count;
    rows->consumed = batch.consumed;
    return true;
}

static bool read_column(mr_task *task, void *state, size_t column, mr_selection rows,
                        mr_vector *vector)
{
    vector->values = record_columns_at(&((scanner *)state)->columns, column);
    return true;
}

static void close_scan(void *state)
{
    scanner *self = state;
    self->format->close(self->reader);
    record_columns_free(&self->columns);
    free(self);
}

const mr_input_format record_scan = {
    .next_rows = next_rows, .read_column = read_column, .close_scan = close_scan};
