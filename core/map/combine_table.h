/*
 * combine_table.h - groups a map's output by key in a hash table, to combine it before it is
 * sorted.
 *
 * The table sits in front of the sorter. For any key, the sorter's values are older than the
 * table's, and those are older than the queue's, so values stay in order.
 *
 * A full table keeps its keys and lets the others pass, for as long as that passes on fewer records
 * than starting again would.
 */
#ifndef CORE_COMBINE_TABLE_H
#define CORE_COMBINE_TABLE_H

#include "map/combine_queue.h"
#include "map/combine_values.h"

typedef struct combine_table {
    combine_queue queue;
    key_slots keys;
    combine_values values;
    uint64_t all_records; /* that have left the queue */
    uint64_t records;     /* since it was last emptied */
    uint64_t passed;      /* of those, how many found it full */
    bool gave_up;         /* keys have proved mostly distinct */
} combine_table;

/* `self` must not move afterwards. */
void combine_table_init(combine_table *self, combine_state *combine, sorter *out, size_t memory);
void combine_table_free(combine_table *self);

/* Moves the queued records into the table. Never call it inside the map function. */
void combine_table_process_queue(combine_table *self);
/* Sends the table and the queue to the sorter. `combine` must be false inside the map function. */
void combine_table_drain(combine_table *self, bool combine);

#endif
