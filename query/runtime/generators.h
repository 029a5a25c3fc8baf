/* generators.h - the rows that a table function gives for one row of its input. */
#ifndef SQL_GENERATORS_H
#define SQL_GENERATORS_H

#include "query/runtime/task.h"

/* The values of all the rows, one row after another. */
typedef struct sql_generated {
    const mr_value *values;
    size_t count;
} sql_generated;

/* From an array's value as mr_column_field gives it. */
MR_INLINE sql_generated sql_items_of(mr_value items)
{
    return (sql_generated){(const mr_value *)(const void *)items.data,
                           items.tag ? items.size / sizeof items : 0};
}

/* Room in sql_scratch for values, which start as nulls. */
mr_value *sql_new_values(size_t count);

sql_generated sql_explode(mr_value collection, const mr_schema *schema);
sql_generated sql_posexplode(mr_value array, const mr_schema *schema);
sql_generated sql_inline(mr_value array, const mr_schema *schema);

/* It starts zeroed. */
typedef struct sql_generator {
    sql_generated rest;
    size_t width;
    /* Swapped with sql_scratch, so that the input row's values outlast each generated row's. */
    mr_arena scratch;
    const char *scratch_mark;
    mr_buffer gathered; /* of mr_value */
} sql_generator;

/* Keeps the rows. Once there are enough, or after the last, sets `rest` to them all and returns
 * true. */
bool sql_generator_gather(sql_generator *self, sql_generated rows, bool is_last);

/* If `is_outer`, no rows become one of nulls. */
void sql_generator_start(sql_generator *self, sql_generated rows, size_t width, bool is_outer);
/* For sql_generator_next: clears the scratch, or after the last row gives it back. */
bool sql_generator_goes_on(sql_generator *self);

/* NULL after the last row. */
MR_INLINE const mr_value *sql_generator_next(sql_generator *self)
{
    if ((!self->rest.count || sql_scratch.next != sql_scratch_mark) && !sql_generator_goes_on(self))
        return NULL;
    self->rest.count -= self->width;
    self->rest.values += self->width;
    return self->rest.values - self->width;
}

#endif
