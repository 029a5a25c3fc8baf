#include "common/files/row_sizes.h"

#include "base/bounds.h"

static size_t size_of_rows(const mr_schema *table, const mr_vector *columns, size_t first,
                           size_t count)
{
    size_t size = count * table->count * ROW_VALUE_SIZE;
    for (size_t i = 0; i < table->count; i++) {
        mr_schema_id id = table->children[i]->id;
        if (id != MR_SCHEMA_STRING && id != MR_SCHEMA_BINARY && id < MR_SCHEMA_ARRAY)
            continue;
        const mr_value *values = columns[i].values + first;
#pragma GCC unroll 4
        for (size_t row = 0; row < count; row++)
            size += mr_is_null(values[row]) ? 0 : values[row].size;
    }
    return size;
}

size_t rows_to_fill(const mr_schema *table, const mr_vector *columns, size_t first, size_t *count,
                    size_t room)
{
    size_t size = size_of_rows(table, columns, first, *count);
    if (size >= room)
        for (size = *count = 0; size < room; ++*count)
            size += size_of_rows(table, columns, first + *count, 1);
    return size;
}

uint64_t table_piece_size(mr_task *task, const mr_output *output)
{
    enum { SIZE_PER_COLUMN = 4 << 20, MIN_SIZE = 16 << 20, MAX_SIZE = 64 << 20 };
    return size_clamp(output->table ? output->table->count * SIZE_PER_COLUMN : 0, MIN_SIZE,
                      MAX_SIZE);
}

mr_heap *table_writer_heap(mr_task *task, const mr_output *output)
{
    enum { ENOUGH = 192 << 20, FOR_EACH_COLUMN = 64 << 10 };
    return mr_heap_open(task, output->memory / 2,
                        ENOUGH + (output->table ? output->table->count : 0) * FOR_EACH_COLUMN);
}
