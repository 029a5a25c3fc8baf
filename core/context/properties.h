/* properties.h - a job's properties, each with its origin and whether anything has read it. */
#ifndef CORE_PROPERTIES_H
#define CORE_PROPERTIES_H

#include "base/string_map.h"
#include "base/wire.h"

#include <mr/value.h>

/* A later origin overrides an earlier one. */
typedef enum property_origin {
    FROM_SITE,  /* the machine's configuration files */
    FROM_JOB,   /* the job's own defaults */
    FROM_USER,  /* given for this job; a warning says if nothing reads it */
    FROM_QUERY, /* worked out from a query's text; not shown to the user */
    FROM_FINAL, /* marked final in a configuration file */
    FROM_ENGINE
} property_origin;

typedef struct property {
    const char *name;
    char *value;
    property_origin origin;
    bool read;
    struct property *replaced; /* earlier values, kept because callers may still hold them */
} property;

/* Starts zeroed. Old names are stored and found under their current ones. */
typedef struct properties {
    string_map set;
    property *retired; /* chained through `replaced` */
} properties;

/* Returns false, changing nothing, if the current value's origin overrides `origin`. */
bool properties_set(properties *all, const char *key, const char *value, property_origin origin);
void properties_set_number(properties *all, const char *key, int64_t value, property_origin origin);
/* Neither marks the property as read. */
property *properties_find(const properties *all, const char *key);
property *properties_at(const properties *all, size_t index); /* NULL past the last */

/* What a property belongs to, judged by its name's prefix. */
typedef enum property_family {
    FAMILY_JOB,    /* the job's own */
    FAMILY_ENGINE, /* mrjob's, MapReduce's, Streaming's or a stock class's */
    FAMILY_CLUSTER /* describes a cluster and not a job */
} property_family;

property_family property_family_of(const char *key);
/* `prefixes` ends with NULL. */
bool property_has_prefix(const char *key, const char *const *prefixes);

/* Gets the next word of a value that could be a file name. */
bool property_next_word(const char **at, mr_value *word);

/* Adds all of `from` to `all`. */
void properties_copy(properties *all, const properties *from);
void properties_encode(const properties *all, mr_buffer *out);
/* Adds to `all`. */
void properties_decode(properties *all, wire *in);
/* Empties the set, but keeps the values that callers may still hold. */
void properties_retire(properties *all);
void properties_free(properties *all);

#endif
