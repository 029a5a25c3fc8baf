/* schema.h - what the engine needs of schemas beyond mr/schema.h. */
#ifndef CORE_SCHEMA_H
#define CORE_SCHEMA_H

#include <mr.h>

/* Every mr_schema is the start of one of these. */
typedef struct full_schema {
    mr_schema schema;
    int depth;
    /* Part i of a value belongs to child i & child_mask. */
    size_t child_mask;
    uint32_t *child_tags; /* a decimal's is that of the kind MR_LONG */
} full_schema;

static inline const full_schema *full_schema_of(const mr_schema *schema)
{
    return (const full_schema *)schema;
}

static inline const mr_schema *schema_of_part(const mr_schema *schema, size_t index)
{
    return schema->children[index & full_schema_of(schema)->child_mask];
}

/* So many rows stay in the CPU cache while they are worked on a column at a time. */
enum { ROWS_AT_ONCE = 128 };

/* Takes structs, or nulls, apart: field f of the ith goes to columns[f * stride + i]. */
void rows_to_columns(const mr_schema *schema, const mr_value *rows, size_t count, mr_value *columns,
                     size_t stride);
/* The reverse, for at most ROWS_AT_ONCE: the ith struct is made of each columns[f][i]. */
void columns_to_rows(const mr_schema *schema, const mr_value *const *columns, size_t count,
                     mr_value *rows, mr_arena *memory);

/* The word for a type, such as "bigint" or "array". */
const char *schema_word(mr_schema_id id);
/* Appends a field's name, in backquotes unless it is a plain word. */
void append_field_name(mr_buffer *out, const char *name);
/* Whether a type name is in Hive's notation, to judge by its first word. */
bool starts_as_schema(const char *text);
/* A struct with one column added at its end, given another type or, for NULL, removed. */
const mr_schema *schema_with_column(mr_task *task, const mr_schema *table, const char *name,
                                    const mr_schema *column);
/* The form of a map's type that takes any keys, which json:{...} does not. */
const mr_type *open_map_type(mr_task *task, const mr_type *type);
/* The schema of an MR_SCALAR_TAG; NULL for any other tag. */
const mr_schema *schema_of_scalar_tag(mr_task *task, uint32_t tag);

#endif
