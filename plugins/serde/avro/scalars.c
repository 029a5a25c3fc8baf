/* scalars.c - writes one scalar. The engine casts it to the node's type in a table. */
#include "base/scoped.h"
#include "base/utf8.h"
#include "common/text/uuid.h"
#include "value.h"

static const char other_value[] = "does not fit";

/* Whether the value is what the file stores for a logical type: a count, or a decimal's bytes. */
static bool is_stored_form(const avro_node *node, avro_origin from, mr_value value)
{
    int64_t count;
    bool in_json = is_json_source(from.source);
    if (from.is_default)
        return true;
    if (node->kind <= AVRO_LONG)
        return mr_is_integer(value) ||
               ((value.tag == MR_TEXT || value.tag == MR_BYTES) && mr_parse_long(value, &count));
    return (value.tag == MR_BYTES && !in_json) || node->logical == AVRO_DURATION;
}

static const mr_schema *stored_schema(mr_task *task, const avro_node *node)
{
    return mr_schema_simple(task, node->kind == AVRO_INT    ? MR_SCHEMA_INT
                                  : node->kind == AVRO_LONG ? MR_SCHEMA_BIGINT
                                                            : MR_SCHEMA_BINARY);
}

/* These take a value of the node's schema. They return NULL, or why it does not fit. */

static const char *put_stored(const avro_node *node, mr_value value, mr_buffer *out)
{
    int symbol;
    switch (node->kind) {
    case AVRO_BOOLEAN:
        mr_buffer_push(out, (char)value.integer);
        return NULL;
    case AVRO_FLOAT:
        append_float(out, (float)value.real);
        return NULL;
    case AVRO_DOUBLE:
        append_double(out, value.real);
        return NULL;
    case AVRO_BYTES:
    case AVRO_STRING:
        avro_write_bytes(out, value.data, value.size);
        return NULL;
    case AVRO_ENUM:
        symbol = string_map_find_number(&node->members.names, value);
        avro_write_long(out, symbol);
        return symbol < 0 ? other_value : NULL;
    case AVRO_FIXED:
        mr_buffer_append(out, value.data, value.size);
        return value.size == node->count ? NULL : other_value;
    default:
        avro_write_long(out, value.integer);
        return NULL;
    }
}

static const char *put_logical(const avro_node *node, mr_value value, mr_buffer *out)
{
    switch (node->logical) {
    case AVRO_DATE:
        return put_stored(node, value, out);
    case AVRO_TIMESTAMP:
    case AVRO_INSTANT:
        return avro_write_time(node, value, out);
    case AVRO_TIME:
        return avro_parse_time_of_day(value, &value) ? avro_write_time(node, value, out)
                                                     : other_value;
    case AVRO_DECIMAL:
        return avro_write_decimal(node, mr_decimal_digits(value), out) ? NULL : other_value;
    case AVRO_UUID:
        return uuid_parse(value, out) ? NULL : other_value;
    default:
        return avro_write_decimal_text(node, value, out) ? NULL : other_value;
    }
}

static const char *name_of(const avro_node *node)
{
    if (node->precision)
        return "the decimal";
    return node->logical ? avro_logical_name(node) : avro_node_name(node);
}

__attribute__((cold)) static bool fail_value(mr_task *task, const avro_node *node, mr_value value,
                                             const char *problem)
{
    const char *name = name_of(node);
    if (problem == other_value)
        return part_fail(task, value, NULL, name);
    SCOPED(mr_buffer_free) mr_buffer text = {0};
    mr_append_plain(task, value, &text);
    return mr_fail(task,
                   "%.*s %s as Avro's %s; choose another unit in the schema, or with "
                   "-D " AVRO_UNIT_PROPERTY "=nanos",
                   (int)text.size, text.data, problem, name);
}

bool avro_put_scalar(mr_task *task, const avro_node *node, avro_origin from, bool is_trial,
                     mr_value value, mr_buffer *out)
{
    if (node->kind == AVRO_NULL || mr_is_null(value))
        return (node->kind == AVRO_NULL && part_is_blank(value)) ||
               (!is_trial && part_fail(task, value, from.source, avro_node_name(node)));
    bool is_logical = node->logical && !is_stored_form(node, from, value);
    const mr_schema *schema =
        node->logical && !is_logical ? stored_schema(task, node) : node->schema;
    if (from.may_round && (node->kind == AVRO_FLOAT || node->kind == AVRO_DOUBLE))
        value = part_rounded(value, node->kind == AVRO_FLOAT);
    if (node->logical == AVRO_INSTANT && value.tag == MR_TAG_TIMESTAMP &&
        mr_property_bool(task, AVRO_UTC_PROPERTY, false))
        value.tag = MR_TAG_INSTANT;
    const char *problem = NULL;
    if (value.tag != schema->type->tag || value.tag == MR_BYTES)
        problem = part_cast(task, schema, from.source, &value);
    if (problem)
        return !is_trial && part_fail_cast(task, problem, name_of(node));
    if (node->kind == AVRO_STRING && !utf8_is_valid(value))
        return !is_trial && mr_check_utf8(task, value);
    problem = is_logical ? put_logical(node, value, out) : put_stored(node, value, out);
    return !problem || (!is_trial && fail_value(task, node, value, problem));
}
