/*
 * fields.h - Pig's types, as the plan holds them, and the calls that make and convert values.
 *
 *     bytearray  binary          tuple                    struct<f0, f1, ...>
 *     datetime   instant         tuple with no schema     array<binary>, here called open
 *     map        map<string, T>  bag                      an array of either kind of tuple
 *
 * runtime/pig_types.h has the two scalars that are structs.
 * Pig's names may be missing, repeated or differ only in case, so they are kept beside the schema.
 */
#ifndef QUERY_PIG_FIELDS_H
#define QUERY_PIG_FIELDS_H

#include "query/functions/table.h"
#include "query/plan/relation.h"
#include "query/runtime/pig_types.h"

/* A type and a name, and perhaps a value. It never changes once it is made. */
typedef struct pig_field {
    const char *name; /* or NULL */
    const mr_schema *schema;
    list parts; /* of pig_field: a tuple's fields, a bag's tuple, or a map's value */
    const expression *value;
    const struct pig_view *view; /* in place of a value, for a bag of a group; see groups.c */
    bool is_spliced;             /* an open tuple that stands for all of its fields */
    bool hides_numbers; /* a bytearray or open tuple into which numbers may have gone, as text */
    /* The type that every value had before, if that is known: for a bigdecimal its column's, and
     * for a bytearray any scalar. */
    const mr_schema *origin;
    const struct pig_layout *layout; /* of an open tuple, or the one that a bytearray is from */
} pig_field;

/* fields.c */

/* An item that the list must have. */
static inline void *pig_at(list all, size_t index)
{
    if (!all.items || index >= all.count)
        abort();
    return all.items[index];
}

static inline const pig_field *pig_part(const pig_field *whole, size_t index)
{
    return pig_at(whole->parts, index);
}

static inline bool pig_is(const pig_field *field, mr_schema_id id)
{
    return field->schema->id == id && (id != MR_SCHEMA_STRUCT || !pig_is_scalar(field->schema));
}

static inline bool pig_is_number(const mr_schema *schema)
{
    return is_number(schema) || pig_is_bigdecimal(schema);
}

bool pig_is_open(const pig_field *field);
bool pig_is_tuple(const pig_field *field);
bool pig_is_bag(const pig_field *field);

const pig_field *pig_type(query *q, mr_schema_id id);
const pig_field *pig_bigdecimal_type(query *q);
/* For a dimension of a CUBE, the type that it had, with no value. Any other field stays as it is.
 */
const pig_field *pig_known_type(query *q, const pig_field *field);
/* With no fields, it is open. */
const pig_field *pig_tuple_type(query *q, list fields);
const pig_field *pig_bag_type(query *q, const pig_field *tuple);
const pig_field *pig_map_type(query *q, const pig_field *value);
const pig_field *pig_named(query *q, const pig_field *field, const char *name);
const pig_field *pig_with_value(query *q, const pig_field *type, const expression *value);
/* For a scalar. */
const pig_field *pig_field_of(query *q, const expression *value);
/* The type to which Pig brings both, or NULL. It has the names of `a`. */
const pig_field *pig_common_type(query *q, const pig_field *a, const pig_field *b);

/* As DESCRIBE spells one field, or several. */
const char *pig_describe(query *q, const pig_field *field);
const char *pig_describe_all(query *q, list fields);
const char *pig_type_text(query *q, const pig_field *field);

/* The type that Pig gives to a table's column. */
const pig_field *pig_type_of_column(query *q, const char *name, const mr_schema *schema);
/* The schema of a column that stores this type. */
const mr_schema *pig_column_schema(query *q, position place, const pig_field *type);

/* calls.c */

/* A call of the runtime. In `c_call`, $0 to $9 stand for arguments, $* for all of them as an array
 * and a count, $p for the place, $s and $t for the first two arguments' schemas and $r for the
 * result's. The result is null if an argument is, unless `c_call` starts with a question mark. With
 * an exclamation mark there, it is volatile. */
const expression *pig_call(query *q, position place, const char *c_call, const mr_schema *result,
                           list arguments);
/* The same for a table function, whose C gives an sql_generated of these fields. */
const expression *pig_generator(query *q, position place, const char *c_call, list fields,
                                list arguments);
/* An array of `item`, computed with `each` as every item of `bag` for which `condition` holds. */
const expression *pig_for_each(query *q, position place, const expression *bag, const column *each,
                               const expression *condition, const expression *item);

/* Any conversion that the runtime has. */
const expression *pig_convert(query *q, position place, const expression *value,
                              const mr_schema *schema);
/* Fails unless Pig has the cast. The result keeps the name of `from`, which must have a value. */
const pig_field *pig_cast(query *q, position place, const pig_field *from, const pig_field *type);

/* The field, as a value of its pig_known_type. */
const pig_field *pig_known(query *q, position place, const pig_field *field);
/* What to compare in place of a value, so that 1.5 equals the bigdecimal 1.50, and -0.0 is below
 * 0.0 as in Java. */
const expression *pig_key(query *q, const expression *value);
list pig_keys(query *q, list values);
/* The distinct items of an array that `others`, which may be NULL, does not have. */
const expression *pig_except(query *q, position place, const expression *array,
                             const expression *others);

const pig_field *pig_make_tuple(query *q, position place, list fields);
/* One open tuple from fields, with the items of each that `is_spliced` in its place. */
const pig_field *pig_make_open(query *q, position place, list fields, const bool *is_spliced);
/* A field of a tuple that has a value. An open one has any number. */
const pig_field *pig_field_at(query *q, position place, const pig_field *tuple, size_t index);
/* All the fields of a tuple that has a value, unless it is open. */
list pig_fields_of(query *q, position place, const pig_field *tuple);
list pig_values(query *q, list fields);
const expression *pig_null(query *q, const mr_schema *schema);
/* The AND of two conditions, either of which may be NULL. */
const expression *pig_both(query *q, const expression *a, const expression *b);

#endif
