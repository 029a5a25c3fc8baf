/* column.h - parses one column of a batch as its type. */
#ifndef CSV_COLUMN_H
#define CSV_COLUMN_H

#include "batch.h"

#include "common/csv/hive_text.h"
#include "common/schemas/kinds.h"

typedef struct column {
    size_t index;
    const mr_schema *schema;
    const mr_schema *table; /* the scan's, for advice */
    bool is_inferred;       /* so a cell must not change, as 007 would if it became 7 */
    const hive_text *hive;  /* NULL for CSV */
    mr_number_column numbers;
    uint32_t json_tag;
    size_t empty_nulls; /* how many cells of the last batch were empty, and so null */
} column;

/* Sets values[row] for each selected row. Returns NULL or, with *bad_row set, the problem of the
 * first cell that does not parse. It lasts as long as the batch. */
const char *column_parse(column *self, row_batch *batch, mr_selection rows, mr_value *values,
                         size_t *bad_row);

/* The state in which a column's numbers are read. */
mr_number_column column_numbers(const layout *table, size_t index, const char *name);

static inline bool has_decimal_mark(mr_value text)
{
    return memchr(text.data, '.', text.size) || memchr(text.data, ',', text.size);
}

#endif
