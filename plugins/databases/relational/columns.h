/* columns.h - the columns that a job's keys and values become. */
#ifndef RELATIONAL_COLUMNS_H
#define RELATIONAL_COLUMNS_H

#include "common/schemas/kinds.h"
#include "selection.h"

typedef struct column {
    mr_value name;
    const mr_schema *schema; /* NULL if it varies */
    bool in_key;
    const mr_type *record; /* NULL where the key or value is itself the cell */
    int field;
} column;

typedef struct columns {
    column *list; /* the caller frees it */
    size_t count;
} columns;

bool columns_plan(mr_task *task, sql_dialect dialect, const mr_output *output, columns *self);
mr_value column_value(mr_task *task, const column *self, const mr_record *record);

/* Casts a value to its column's type. Fails the task if that would round it or change its time
 * zone, or if a time has more than `digits` places. */
bool cast_exactly(mr_task *task, const mr_schema *schema, int digits, mr_value *value,
                  mr_arena *memory);

static inline bool is_text_or_bytes(mr_value value)
{
    return value.tag == MR_TEXT || value.tag == MR_BYTES;
}

#endif
