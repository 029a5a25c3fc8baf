/* nested.h - builds arrays, maps and structs from the levels and values of their leaves. */
#ifndef PARQUET_NESTED_H
#define PARQUET_NESTED_H

#include "leaf.h"

/* Working space, which all of a scan's columns share. Starts zeroed. */
typedef struct assembler {
    leaf_entries entries; /* one leaf's after another's */
    mr_buffer cursors;
    mr_buffer parts; /* a stack of the values of unfinished arrays, maps and structs */
    mr_arena memory; /* for what is copied into a whole value later */
} assembler;

/* As leaf_read. `leaves` are the open readers of the column's leaves. */
bool nested_read(assembler *self, const schema_node *column, chunk_reader *const *leaves,
                 int64_t base, mr_selection rows, leaf_output *out);
/* The same for the items of an array that has only a leaf below it; see mr_column_field. */
bool nested_read_items(assembler *self, const schema_node *column, chunk_reader *leaf, int64_t base,
                       mr_selection rows, leaf_output *out);
void assembler_free(assembler *self);

#endif
