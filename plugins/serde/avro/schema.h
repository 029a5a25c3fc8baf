/* schema.h - a parsed Avro schema: a graph of nodes, with cycles only through records. */
#ifndef AVRO_SCHEMA_H
#define AVRO_SCHEMA_H

#include "common/schemas/members.h"

#include <jansson.h>

/* The name of an Avro type is this prefix and the schema. */
#define AVRO_PREFIX "avro:"

enum { AVRO_SCHEMA_LIMIT = 48 << 20, AVRO_RECORD_TYPE_LIMIT = 5000, AVRO_PRECISION_LIMIT = 150 };

typedef enum avro_kind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING, /* the last primitive */
    AVRO_ENUM,
    AVRO_FIXED,
    AVRO_RECORD,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION
} avro_kind;

/* A UUID that is a string needs none. From AVRO_TIME to AVRO_BIG_DECIMAL, a table holds text. */
typedef enum avro_logical {
    AVRO_PLAIN,
    AVRO_DATE,
    AVRO_TIMESTAMP,
    AVRO_INSTANT,
    AVRO_DECIMAL,
    AVRO_TIME,
    AVRO_UUID,
    AVRO_WIDE_DECIMAL, /* of more than MR_MAX_PRECISION digits */
    AVRO_BIG_DECIMAL,  /* each value has its own scale */
    AVRO_DURATION
} avro_logical;

enum { AVRO_DURATION_SIZE = 12 };

/* A field's attribute that holds its column's name, if Avro does not allow that name. */
#define AVRO_COLUMN_NAME "mrjob.name"

typedef enum avro_order { AVRO_ASCENDING, AVRO_DESCENDING, AVRO_IGNORE } avro_order;

typedef struct avro_node avro_node;

typedef struct avro_field {
    avro_node *node;
    avro_kind kind; /* a copy of node->kind, which saves a load when scanning */
    avro_order order;
    int null_byte;        /* of a union of null and one other type, the byte of its null; or -1 */
    avro_kind inner_kind; /* of that other type, or else `kind` */
    bool is_plain;        /* that is a number, a boolean or a string, with no logical type */
    const char *name;
    const char *column; /* its name in a table */
    json_t *json;
    mr_buffer label;    /* the name as JSON prints it, with its colon */
    mr_buffer fallback; /* the encoded default, once it has been needed */
    enum { AVRO_DEFAULT_UNUSED, AVRO_DEFAULT_BUSY, AVRO_DEFAULT_READY } default_state;
} avro_field;

struct avro_node {
    avro_kind kind;
    avro_logical logical;
    bool empty;    /* its values take no bytes */
    int precision; /* of a decimal; 0 for anything else */
    int scale;
    int per_second;  /* of a time or timestamp */
    mr_int128 limit; /* ten to the power of an AVRO_DECIMAL's precision */
    size_t count;    /* of fields, branches or symbols, or the size of a fixed */
    avro_field *fields;
    avro_node **branches;
    mr_value *symbols;
    avro_node *item; /* of an array or map */
    members members; /* the fields with their aliases, or the symbols */
    char *name;      /* in full; NULL unless it is a record, enum or fixed */
    json_t *json;    /* the definition */
    avro_node *next; /* in the list of all the schema's nodes */

    const mr_schema *schema; /* as a table holds it; NULL for a record that is too wide */
    bool has_own_json;       /* of the root: a table would hold a union as a struct, or some JSON */
    bool is_typed;           /* `schema` is made, or being made */
    /* The type of a record, array, map or duration, or of a union that a table holds as a struct.
     */
    const mr_type *type;
    const mr_type *stored_type; /* of an array or map whose items are given as get_stored does */
    string_map member_names;    /* that struct's fields, each with the number of its branch */
    struct avro_plan *plans;    /* resolution plans that have this node as reader */
    struct avro_field_cache *field_cache; /* cached field offsets; see fields.c */
    const avro_node *counterpart;         /* scratch for comparing schemas */
    const mr_type *avro_c;                /* its counterpart in avro-c, once it has been needed */
};

typedef struct avro_schema {
    avro_node *root;
    avro_node *nodes;
    json_t *json;
} avro_schema;

/* Blanks the text's comments, which other readers refuse. On failure nothing is left to free. */
bool avro_schema_parse(mr_task *task, char *text, avro_schema *schema);

const char *avro_kind_name(avro_kind kind);
/* The node's own name, or else its kind's. */
const char *avro_node_name(const avro_node *node);

/* The other branch of a union of null and one type, or the only branch; else the node itself. */
const avro_node *avro_without_null(const avro_node *node);

/* Whether it is null, or a union with null. */
bool avro_is_nullable(const avro_node *node);

/* Sets a primitive's or a fixed's logical type. As the specification asks, one that is unknown or
 * invalid is ignored. */
void avro_parse_logical(avro_node *node);
/* The logical type as the schema names it, or "". */
const char *avro_logical_name(const avro_node *node);

/* The schema of an Avro type; NULL for any other type, and for NULL. */
static inline avro_node *avro_node_of(const mr_type *type)
{
    return type && strcmp(type->serde->name, "avro") == 0 ? type->state : NULL;
}

/* The Avro type for a schema given as JSON text or as @FILE. */
const mr_type *avro_type_named(mr_task *task, const char *schema);
/* Whether it is the record in which Hadoop keeps a key and a value. */
bool avro_is_pair(const avro_node *node);

#define AVRO_UNIT_PROPERTY "avro.output.timestamp.unit"
#define AVRO_UTC_PROPERTY "avro.output.utc.timestamps"

/* These three return schema text, which the caller frees. */

/* A node as a self-contained schema. `bare` keeps only the attributes that affect the encoding. */
char *avro_text_of_node(const avro_node *node, bool bare);
/* A schema that can hold values of `type`; for an Avro type, its own text. NULL on failure. */
char *avro_text_of_type(mr_task *task, const mr_type *type);
/* The KeyValuePair record of two types. NULL on failure. */
char *avro_text_of_pair(mr_task *task, const mr_type *key, const mr_type *value);

#endif
