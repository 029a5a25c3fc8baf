/* mapping.h - where each of a table's columns lies in an HBase row. */
#ifndef HBASE_MAPPING_H
#define HBASE_MAPPING_H

#include "gateway.h"

#include "common/csv/hive_text.h"

#define MAPPING_PROPERTY "hbase.columns.mapping"
#define STORAGE_PROPERTY "hbase.table.default.storage.type"
#define ROW_KEY_PROPERTY "hbase.row.key"
#define FAMILY_PROPERTY "hbase.column.family"

typedef enum address_kind { IN_KEY, IN_CELL, IN_FAMILY } address_kind;

typedef struct cell_address {
    address_kind kind;
    char *column; /* "family:qualifier", or "family:" for a map of the whole family */
    bool is_binary;
    bool has_binary_names; /* a map's keys */
} cell_address;

typedef struct column_mapping {
    mr_task *task;
    const mr_schema *table;
    hive_text form;
    cell_address *addresses; /* one for each column */
    size_t *keys;            /* the columns in the row key; only an output has several */
    size_t key_count;
    string_map numbers; /* of the columns, by cell_address.column */
} column_mapping;

/* By an input's properties or, if `input` is NULL, the output's. Free it even after a failure. */
bool mapping_make(column_mapping *self, mr_task *task, const mr_schema *table,
                  const mr_split *input);
void mapping_free(column_mapping *self);

mr_value family_of(const cell_address *of);
/* Fails for a family that the table lacks, since the gateway would report it as empty. */
bool mapping_check(const column_mapping *self, const gateway *server, const string_map *families);

#endif
