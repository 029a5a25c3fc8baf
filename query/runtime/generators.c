#include "query/runtime/generators.h"

#include "query/runtime/collections.h"

mr_value *sql_new_values(size_t count)
{
    return memset(sql_value_room(count), 0, count * sizeof(mr_value));
}

sql_generated sql_explode(mr_value collection, const mr_schema *schema)
{
    size_t count = collection.tag ? mr_row_count(schema, collection) : 0;
    mr_value *parts = sql_new_values(count);
    if (count)
        mr_row_parts(schema, collection, parts);
    return (sql_generated){parts, count};
}

sql_generated sql_posexplode(mr_value array, const mr_schema *schema)
{
    sql_generated items = sql_explode(array, schema);
    mr_value *values = sql_new_values(2 * items.count);
    for (size_t i = 0; i < items.count; i++) {
        values[2 * i] = mr_int((int32_t)i);
        values[2 * i + 1] = items.values[i];
    }
    return (sql_generated){values, 2 * items.count};
}

sql_generated sql_inline(mr_value array, const mr_schema *schema)
{
    sql_generated items = sql_explode(array, schema);
    const mr_schema *row = schema->children[0];
    mr_value *values = sql_new_values(row->count * items.count);
    for (size_t i = 0; i < items.count; i++)
        if (items.values[i].tag)
            mr_row_parts(row, items.values[i], values + i * row->count);
    return (sql_generated){values, row->count * items.count};
}

bool sql_generator_gather(sql_generator *self, sql_generated rows, bool is_last)
{
    enum { ENOUGH = 256 };
    if (rows.count)
        mr_buffer_append(&self->gathered, rows.values, rows.count * sizeof *rows.values);
    size_t count = self->gathered.size / sizeof *rows.values;
    if (count < ENOUGH && !is_last)
        return false;
    self->rest = (sql_generated){(const mr_value *)(void *)self->gathered.data, count};
    self->gathered.size = 0;
    return true;
}

static void swap_scratch(sql_generator *self)
{
    mr_arena other = self->scratch;
    const char *other_mark = self->scratch_mark;
    self->scratch = sql_scratch;
    self->scratch_mark = sql_scratch_mark;
    sql_scratch = other;
    sql_scratch_mark = other_mark;
}

void sql_generator_start(sql_generator *self, sql_generated rows, size_t width, bool is_outer)
{
    self->rest = rows.count || !is_outer ? rows : (sql_generated){sql_new_values(width), width};
    self->width = width;
    swap_scratch(self);
}

bool sql_generator_goes_on(sql_generator *self)
{
    if (!self->rest.count || mr_failed(sql_task)) {
        swap_scratch(self);
        return false;
    }
    sql_next_row();
    return true;
}
