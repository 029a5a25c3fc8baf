/* cells.h - between a table's row and the key and cells of an HBase row. */
#ifndef HBASE_CELLS_H
#define HBASE_CELLS_H

#include "mapping.h"

/* Finds each column's bytes in the gateway's Row message. Damage fails the task. */
void cells_find(const column_mapping *mapping, mr_value row, mr_value *values);
/* Replaces what cells_find gave for a column by its value. Returns NULL, or a problem that lasts as
 * long as `memory`. */
const char *cells_parse(const column_mapping *mapping, size_t column, mr_value *value,
                        mr_arena *memory);
/* The same for every column, up to the first problem. */
const char *cells_parse_all(const column_mapping *mapping, mr_value *values, mr_arena *memory);

typedef struct put_rules {
    int64_t timestamp;     /* negative for the server's time */
    int64_t max_cell_size; /* 0 for no limit */
} put_rules;

/* Appends one row to a CellSet. Fails the task for a row that HBase would refuse. */
bool cells_append(const column_mapping *mapping, put_rules rules, const mr_vector *columns,
                  size_t row, mr_buffer *out);

#endif
