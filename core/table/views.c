#include "table/views.h"

#include "table/replay.h"
#include "table/rows.h"
#include "types/field.h"

/* A value of a view's type that job code makes is a real row and then this many zeros, so its size
 * tells it from a view. */
enum { PADDING = sizeof(uint64_t) + 1 };

static struct {
    table *of;       /* NULL outside a map that has views */
    bool is_stopped; /* the job keeps copies, so later batches are real rows */
    scan *from;
    bool has_batch;
    uint64_t next;  /* the number of the next batch's first row */
    size_t *loaded; /* the columns in viewed.values */
    size_t loaded_count;
    replay earlier;
} views;

static __attribute__((noinline)) mr_value get_slowly(mr_task *task, const mr_type *type,
                                                     mr_value view, size_t column)
{
    if (view.size != sizeof(uint64_t))
        return mr_row_part(type->schema,
                           mr_slice(type->schema->type->tag, view.data, view.size - PADDING),
                           column);
    size_t row = ((uintptr_t)view.data - (uintptr_t)viewed.numbers) / sizeof(uint64_t);
    if (row < MR_MAX_BATCH_ROWS && views.has_batch) {
        /* A bad value may be in any row of the batch. */
        const bool blamed = mr_blame_record(task, false);
        const mr_vector *vector = mr_column_values(views.from, column, views.from->passed);
        if (!vector) {
            task_name_file(task, views.from->split->path);
            return mr_null();
        }
        mr_blame_record(task, blamed);
        views.loaded[views.loaded_count++] = column;
        viewed.values[column] = vector->values;
        return vector->values[row];
    }
    /* It is the job's own copy, whose fields must last as long as the copy does. */
    uint64_t number;
    memcpy(&number, view.data, sizeof number);
    views.is_stopped = true;
    mr_value whole = replay_row(task, &views.earlier, views.has_batch ? views.from : NULL, number);
    return mr_is_null(whole) ? whole : mr_row_part(type->schema, whole, column);
}

static mr_value get_field(mr_task *task, const mr_type *type, mr_value view, int field)
{
    const mr_value *value = viewed_value(view, field);
    return value ? *value : get_slowly(task, type, view, (size_t)field);
}

/* The row lasts until the next call. */
static mr_value as_row(mr_task *task, const mr_type *type, mr_value view)
{
    static mr_buffer parts;
    static mr_arena memory;
    const size_t count = type->schema->count;
    mr_value *values = (mr_value *)(void *)mr_buffer_reserve(&parts, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = get_field(task, type, view, (int)i);
    mr_arena_clear(&memory);
    return mr_row_make(type->schema, values, count, &memory);
}

static int find_field(mr_task *task, const mr_type *type, const char *name)
{
    return mr_schema_find(task, type->schema, name);
}

static bool to_text(mr_task *task, const mr_type *type, mr_value view, mr_buffer *out)
{
    return mr_append_text(task, as_row(task, type, view), out);
}

static bool to_json(mr_task *task, const mr_type *type, mr_value view, mr_buffer *out)
{
    const mr_type *row = type->schema->type;
    return row->serde->to_json(task, row, as_row(task, type, view), out);
}

static bool write_row(mr_task *task, const mr_type *type, mr_value view, mr_buffer *out)
{
    const mr_type *row = type->schema->type;
    const mr_value whole = as_row(task, type, view);
    if (row->serde->write)
        return row->serde->write(task, row, whole, out);
    mr_buffer_append(out, whole.data, whole.size);
    return true;
}

static int32_t hash(mr_task *task, const mr_type *type, mr_value view)
{
    const mr_type *row = type->schema->type;
    return row->serde->hash(task, row, as_row(task, type, view));
}

static bool make(mr_task *task, const mr_type *type, const mr_value *parts, size_t count,
                 mr_buffer *out)
{
    const mr_type *row = type->schema->type;
    bool made = row->serde->make(task, row, parts, count, out);
    mr_buffer_append(out, (char[PADDING]){0}, PADDING);
    return made;
}

void views_start(mr_task *task, table *of)
{
    static mr_serde serde;
    mr_type model = *of->schema->type;
    serde = (mr_serde){.name = model.serde->name,
                       .kind = MR_ENCODED,
                       .write = write_row,
                       .hash = model.serde->hash ? hash : NULL,
                       .to_text = to_text,
                       .to_json = model.serde->to_json ? to_json : NULL,
                       .find_field = find_field,
                       .get_field = get_field,
                       .make = make};
    model.serde = &serde;
    model.java_class = NULL;
    model.schema = of->schema;
    views.of = views.earlier.of = of;
    viewed.type = mr_type_define(task, &model);
    viewed.values = mr_alloc((of->schema->count + 1) * sizeof(mr_value *));
    views.loaded = mr_alloc((of->schema->count + 1) * sizeof *views.loaded);
}

void views_end(void)
{
    free((void *)viewed.values);
    free(views.loaded);
    replay_free(&views.earlier);
    memset(&views, 0, sizeof views);
    viewed.values = NULL;
}

static void forget_batch(void)
{
    views.has_batch = false;
    while (views.loaded_count)
        viewed.values[views.loaded[--views.loaded_count]] = NULL;
}

bool views_begin_batch(scan *from)
{
    if (from->of != views.of)
        return false;
    forget_batch();
    if (views.is_stopped)
        return false;
    if (views.from != from)
        replay_add_split(&views.earlier, from->split);
    views.from = from;
    views.has_batch = true;
    views.next = replay_add_rows(&views.earlier, from->passed.count);
    return true;
}

void views_fill(size_t first, size_t count, mr_batch *batch)
{
    const scan *from = views.from;
    const mr_selection passed = from->passed;
    const uint64_t number = views.next + first;
    /* Whole values take one store each, where their fields would take three. */
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    const uint64_t size_and_tag = (uint64_t)viewed.type->tag << 32 | sizeof(uint64_t);
    pair *restrict records = (pair *)batch->records;
    uint64_t *restrict offsets = batch->offsets;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        size_t row = mr_selected(passed, first + i);
        viewed.numbers[row] = number + i;
        records[2 * i] = (pair){0, 0};
        records[2 * i + 1] = (pair){(uintptr_t)&viewed.numbers[row], size_and_tag};
        offsets[i] = scan_offset(from, row);
    }
    batch->count = count;
}

void views_leave(const scan *from)
{
    if (from != views.from)
        return;
    forget_batch();
    views.from = NULL;
}
