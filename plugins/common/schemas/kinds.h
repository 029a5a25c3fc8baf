/* kinds.h - groups of a schema's scalar types. */
#ifndef COMMON_KINDS_H
#define COMMON_KINDS_H

#include <mr.h>

static inline bool is_number_schema(const mr_schema *schema)
{
    return (schema->id >= MR_SCHEMA_TINYINT && schema->id <= MR_SCHEMA_DOUBLE) ||
           schema->id == MR_SCHEMA_DECIMAL;
}

/* A date, a timestamp or an instant. */
static inline bool is_time_schema(const mr_schema *schema)
{
    return schema->id >= MR_SCHEMA_DATE && schema->id <= MR_SCHEMA_INSTANT;
}

#endif
