/* clauses.h - parses the parts that several statements share. */
#ifndef CLI_WAREHOUSE_CLAUSES_H
#define CLI_WAREHOUSE_CLAUSES_H

#include "cli/warehouse/warehouse.h"

/* In lower case. */
const char *parse_identifier(parser *p);
/* The contents of a string, which may hold no NUL. */
const char *parse_text(parser *p);
table_name parse_table_name(parser *p);
const char *parse_location(parser *p);
/* COMMENT 'text' if it is next, and otherwise NULL. */
const char *parse_comment(parser *p);
/* Sets each of ('name' = 'value', ...). */
void parse_properties(parser *p, list *parameters);
/* The partition_terms of PARTITION (...) if it is next. */
list parse_partition_clause(parser *p);
/* A name, a type and perhaps a comment. */
catalog_column *parse_column(parser *p);
/* In parentheses. */
list parse_columns(parser *p);
/* What follows CLUSTERED BY. */
void parse_buckets(parser *p, storage_descriptor *storage);
/* Passes SKEWED BY, if it is next. It only tunes Hive, so nothing of it is kept. */
bool accept_skew(parser *p, list columns);
/* What follows STORED AS. */
void parse_file_format(parser *p, storage_descriptor *storage);
/* ROW FORMAT and STORED AS or BY, each if it is next. */
void parse_storage(parser *p, catalog_table *of);

/* Refuses a name that is repeated, or that a column cannot have. */
void check_columns(query *q, position place, list columns);
const char *backquoted(query *q, const char *name);

#endif
