#include "table/rows.h"

#include "base/bounds.h"
#include "loader/loader.h"
#include "table/discovery.h"
#include "table/record_scan.h"
#include "table/views.h"

/* A batch of records ends at this size, so that it is still in the CPU cache when it is mapped. */
enum { BATCH_BYTES = 64 << 10 };

typedef struct reader {
    scan *from;
    size_t given; /* of the rows that passed */
    bool gives_views;
    row_builder rows;
    table own; /* if the split came with none */
} reader;

bool row_builder_load(row_builder *self, scan *from)
{
    size_t width = from->of->schema->count;
    if (!self->vectors) {
        self->vectors = mr_resize(NULL, width + 1, sizeof(mr_value *));
        self->parts = mr_resize(NULL, width + 1, sizeof *self->parts);
    }
    for (size_t i = 0; i < width; i++) {
        const mr_vector *vector = mr_column_values(from, i, from->passed);
        if (!vector)
            return false;
        self->vectors[i] = vector->values;
    }
    return true;
}

mr_value row_builder_make(row_builder *self, const mr_schema *schema, size_t row)
{
    for (size_t i = 0; i < schema->count; i++)
        self->parts[i] = self->vectors[i][row];
    return mr_row_make(schema, self->parts, schema->count, &self->memory);
}

void row_builder_free(row_builder *self)
{
    free((void *)self->vectors);
    free(self->parts);
    mr_arena_free(&self->memory);
    *self = (row_builder){0};
}

static void close_reader(void *state)
{
    reader *self = state;
    if (self->from)
        views_leave(self->from);
    scan_close(self->from);
    row_builder_free(&self->rows);
    table_free(&self->own);
    free(self);
}

/* `format` is used only if the split has no table. */
static void *open_reader(mr_task *task, const mr_input_format *format, const mr_split *split)
{
    reader *self = mr_alloc(sizeof *self);
    if (split->table || table_of_file(task, &self->own, format, split))
        self->from = scan_open(task, split->table ? split->table : &self->own, split);
    if (self->from)
        return self;
    close_reader(self);
    return NULL;
}

scan *rows_scan(void *opened)
{
    return ((reader *)opened)->from;
}

static bool read_batch(mr_task *task, void *state, mr_batch *batch)
{
    reader *self = state;
    scan *from = self->from;
    if (self->given == from->passed.count) {
        self->given = 0;
        /* A small capacity means that few records are wanted, and later ones may be bad. */
        if (!scan_next(from, batch->capacity < RECORD_FILE_BATCH ? batch->capacity : SIZE_MAX))
            return task_ok(task);
        self->gives_views = views_begin_batch(from);
        if (!self->gives_views && !row_builder_load(&self->rows, from))
            return false;
    }
    batch->consumed = from->rows.consumed;
    size_t count = size_min(batch->capacity, from->passed.count - self->given);
    if (self->gives_views) {
        views_fill(self->given, count, batch);
    } else {
        mr_arena_clear(&self->rows.memory);
        for (size_t bytes = 0; batch->count < count && bytes < BATCH_BYTES; batch->count++) {
            size_t row = mr_selected(from->passed, self->given + batch->count);
            mr_value value = row_builder_make(&self->rows, from->of->schema, row);
            batch->records[batch->count] = (mr_record){mr_null(), value};
            batch->offsets[batch->count] = scan_offset(from, row);
            bytes += value.size;
        }
    }
    self->given += batch->count;
    return task_ok(task);
}

static bool set_types(mr_task *task, const table *of, mr_description *description)
{
    mr_buffer columns = {0};
    mr_schema_append_columns(of->schema, &columns);
    mr_buffer_push(&columns, '\0');
    description->add_fact(description, "schema", columns.data);
    mr_buffer_free(&columns);
    description->key_type = mr_type_named(task, "NullWritable");
    description->value_type = of->schema->type;
    description->as_json = true;
    description->as_bytes = false;
    return task_ok(task);
}

typedef bool describe_fn(mr_task *task, const mr_split *whole, mr_description *description);

/* A plugin calls `describe` and `open` without saying which format it means, so each format that
 * reads only by columns gets a pair of functions of its own. */
/* clang-format off */
#define EACH_SLOT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
/* clang-format on */
enum { MAX_TABLE_FORMATS = 16 };

static struct {
    const mr_input_format *format;
    describe_fn *describe; /* as the plugin gave it */
} slots[MAX_TABLE_FORMATS];

/* Adds the facts that a file's own format knows. */
static bool describe_file(mr_task *task, const table *of, const mr_split *whole,
                          mr_description *description)
{
    if (whole->file ? !whole->file_size : !of->format->owns_inputs) {
        description->format = of->format;
        return true;
    }
    const mr_input_format *format = format_of_file(task, of->format, whole);
    if (!format)
        return false;
    describe_fn *describe = format->describe;
    for (size_t i = 0; i < MAX_TABLE_FORMATS; i++)
        if (slots[i].format == format)
            describe = slots[i].describe;
    description->format = format;
    /* Text may make no sense without the declared schema, which `describe` is not given. */
    return (of->is_declared && infers_schema(format)) || describe(task, whole, description);
}

static bool describe_rows(mr_task *task, const mr_input_format *format, const mr_split *whole,
                          mr_description *description)
{
    table own = {0};
    const table *of = whole->table ? whole->table : &own;
    bool ok = (whole->table || table_of_file(task, &own, format, whole)) &&
              describe_file(task, of, whole, description) && set_types(task, of, description);
    table_free(&own);
    return ok;
}

#define DEFINE_SLOT(n)                                                                             \
    static bool describe_##n(mr_task *task, const mr_split *whole, mr_description *description)    \
    {                                                                                              \
        return describe_rows(task, slots[n].format, whole, description);                           \
    }                                                                                              \
    static void *open_##n(mr_task *task, const mr_split *split)                                    \
    {                                                                                              \
        return open_reader(task, slots[n].format, split);                                          \
    }
EACH_SLOT(DEFINE_SLOT)

static bool complete_format(mr_input_format *format)
{
#define SLOT_CALLS(n) {describe_##n, open_##n},
    static const struct {
        describe_fn *describe;
        void *(*open)(mr_task *task, const mr_split *split);
    } calls[] = {EACH_SLOT(SLOT_CALLS)};
    static size_t count;
    if (count == MAX_TABLE_FORMATS)
        return mr_fail(task_current(), "a job can load only %d formats that read only by columns",
                       MAX_TABLE_FORMATS);
    slots[count].format = format;
    slots[count].describe = format->describe;
    format->describe = calls[count].describe;
    format->open = calls[count++].open;
    format->read = read_batch;
    format->close = close_reader;
    return true;
}

__attribute__((constructor(101))) static void register_with_loader(void)
{
    loader_complete_format = complete_format;
}

/* Any slot will do, since the split has a table. */
const mr_input_format table_rows = {.name = "table",
                                    .describe = describe_0,
                                    .split = table_split,
                                    .open = open_0,
                                    .read = read_batch,
                                    .close = close_reader,
                                    .line_at = table_line_at,
                                    .text_at = table_text_at};
