/* value.h - operations on Avro values. Those that take a type are the SerDe's callbacks. */
#ifndef AVRO_VALUE_H
#define AVRO_VALUE_H

#include "cursor.h"

enum { AVRO_TEXT_SIZE = 192 };
/* Messages name only the outer fields, so that a long path cannot push the cause out. */
enum { AVRO_NAMED_LEVELS = 8 };

/* columns.c */

/* Gives `type` its kind and fields, and everything inside it a type and a table's schema. */
void avro_define_types(mr_task *task, const avro_schema *schema, mr_type *type);
/* The columns of a file of this type. Anything but a record is one column, named "value". */
const mr_schema *avro_table_schema(mr_task *task, const mr_type *type);

/* fields.c */

/* Validates the value at the cursor and moves past it. A primitive is decoded; any other value
 * borrows its encoded bytes. */
MR_INLINE mr_value avro_read_typed(avro_cursor *in, const mr_type *type)
{
    const avro_node *node = type->state;
    const char *start = in->at;
    if (node->kind == AVRO_RECORD && !node->empty) {
        in->depth++;
        avro_skip_fields(in, node->fields, node->count);
        in->depth--;
    } else if (node->kind <= AVRO_STRING) {
        return avro_read_plain(in, node->kind, node);
    } else {
        avro_cursor copy = *in;
        avro_skip(&copy, node);
        *in = copy;
    }
    return mr_slice(type->tag, start, (size_t)(in->at - start));
}

int avro_find_field(mr_task *task, const mr_type *type, const char *name);
mr_value avro_get_field(mr_task *task, const mr_type *type, mr_value record, int field);
mr_value avro_get_stored(mr_task *task, const mr_type *type, mr_value record, int field);
bool avro_get_item(mr_task *task, const mr_type *type, mr_value whole, uint64_t cursor[2],
                   mr_value *item);

/* Reads a field or item as a table holds it, but leaves a nested value in Avro's bytes. Text that
 * is not in the data is written to `text`. */
mr_value avro_read_column(avro_cursor *in, const avro_node *node, char text[AVRO_TEXT_SIZE]);

/* logical.c */

/* The same for a node that has a logical type. */
mr_value avro_read_logical(avro_cursor *in, const avro_node *node, char text[AVRO_TEXT_SIZE]);
/* Appends a timestamp, instant or time of day. Returns NULL, or why the node cannot hold it. */
const char *avro_write_time(const avro_node *node, mr_value time, mr_buffer *out);
bool avro_parse_time_of_day(mr_value text, mr_value *time);

/* decimal.c */

/* The bytes of an AVRO_DECIMAL as a table's decimal, which may borrow them. */
mr_value avro_decimal_of(avro_cursor *in, mr_value raw, const avro_node *node);
/* The bytes of any kind of decimal as its digits. */
mr_value avro_decimal_text(avro_cursor *in, mr_value raw, const avro_node *node,
                           char text[AVRO_TEXT_SIZE]);
/* These return false if the node cannot hold the number exactly. */
bool avro_write_decimal(const avro_node *node, mr_int128 digits, mr_buffer *out);
bool avro_write_decimal_text(const avro_node *node, mr_value text, mr_buffer *out);

/* json.c */

bool avro_to_json(mr_task *task, const mr_type *type, mr_value value, mr_buffer *out);

/* order.c */

bool avro_sort_key(mr_task *task, const mr_type *type, mr_value value, mr_buffer *out);
size_t avro_sort_key_prefix(const mr_type *type, const char *data, size_t size, int fields);
int32_t avro_hash(mr_task *task, const mr_type *type, mr_value value);
int32_t avro_hash_prefix(mr_task *task, const mr_type *type, mr_value value, int fields);

/* resolve.c */

typedef struct avro_plan avro_plan;

/* The plan for reading data of one schema as another, or NULL on failure. `reader` owns the
 * plan. */
const avro_plan *avro_plan_for(mr_task *task, avro_node *writer, avro_node *reader);
/* Whether the plan leaves the bytes as they are. */
bool avro_plan_is_copy(const avro_plan *plan);
/* Appends the value at the cursor in the reader's schema. */
bool avro_resolve(mr_task *task, const avro_plan *plan, member_fit fit, avro_cursor *in,
                  mr_buffer *out);

/* scalars.c */

/* Where a value came from. */
typedef struct avro_origin {
    const mr_type *source; /* the type that it is a part of, or NULL */
    bool is_default;       /* it is a default in a schema, which spells a logical type as stored */
    bool may_round;        /* job code gave it, or a default */
} avro_origin;

/* Appends a value as a kind up to AVRO_FIXED. If it does not fit, the result is false and, unless
 * this is a trial, the task fails. */
bool avro_put_scalar(mr_task *task, const avro_node *node, avro_origin from, bool is_trial,
                     mr_value value, mr_buffer *out);

/* encode.c */

/* Appends a value of any type in this schema. */
bool avro_encode(mr_task *task, avro_node *node, member_fit fit, mr_value value, mr_buffer *out);
/* Whether the type is a row with this record's fields, in order. avro_encode_row then gives the
 * same as avro_encode, sooner. */
bool avro_matches_row(const avro_node *node, const mr_type *type);
bool avro_encode_row(mr_task *task, avro_node *node, member_fit fit, const mr_type *type,
                     mr_value row, mr_buffer *out);
bool avro_make(mr_task *task, const mr_type *type, const mr_value *parts, size_t count,
               mr_buffer *out);

static inline bool avro_has_default(const avro_field *field)
{
    return json_object_get(field->json, "default") != NULL;
}

/* Fills field->fallback from its default, unless that has been done. */
bool avro_prepare_default(mr_task *task, avro_field *field);

#endif
