/* types.c - Hive's rules for bringing two types together. */
#include "query/functions/table.h"

const mr_schema *simple_schema(query *q, mr_schema_id id)
{
    return mr_schema_simple(q->task, id);
}

bool is_whole(const mr_schema *schema)
{
    return schema->id >= MR_SCHEMA_TINYINT && schema->id <= MR_SCHEMA_BIGINT;
}

bool is_real(const mr_schema *schema)
{
    return schema->id == MR_SCHEMA_FLOAT || schema->id == MR_SCHEMA_DOUBLE;
}

bool is_number(const mr_schema *schema)
{
    return is_whole(schema) || is_real(schema) || schema->id == MR_SCHEMA_DECIMAL;
}

bool is_time(const mr_schema *schema)
{
    return schema->id >= MR_SCHEMA_DATE && schema->id <= MR_SCHEMA_INSTANT;
}

const mr_schema *as_decimal(query *q, const mr_schema *exact)
{
    static const int digits[] = {3, 5, 10, 19};
    return is_whole(exact) ? mr_schema_decimal(q->task, digits[exact->id - MR_SCHEMA_TINYINT], 0)
                           : exact;
}

const mr_schema *decimal_for(query *q, const expression *value)
{
    if (value->kind != EXPRESSION_LITERAL || !mr_is_integer(value->literal))
        return as_decimal(q, value->schema);
    int digits = 1;
    for (int64_t rest = value->literal.integer / 10; rest; rest /= 10)
        digits++;
    return mr_schema_decimal(q->task, digits, 0);
}

static const mr_schema *common_number(query *q, const mr_schema *a, const mr_schema *b)
{
    if (is_real(a) != is_real(b))
        return is_real(a) ? a : b;
    if (a->id != MR_SCHEMA_DECIMAL && b->id != MR_SCHEMA_DECIMAL)
        return a->id > b->id ? a : b;
    a = as_decimal(q, a);
    b = as_decimal(q, b);
    int whole = a->precision - a->scale > b->precision - b->scale ? a->precision - a->scale
                                                                  : b->precision - b->scale;
    int scale = a->scale > b->scale ? a->scale : b->scale;
    if (whole + scale > MR_MAX_PRECISION)
        scale = MR_MAX_PRECISION - whole;
    return mr_schema_decimal(q->task, whole + scale, scale);
}

typedef const mr_schema *schema_rule(query *q, const mr_schema *a, const mr_schema *b);

static const mr_schema *combine_parts(query *q, const mr_schema *a, const mr_schema *b,
                                      schema_rule *rule)
{
    if (a->id != b->id || a->count != b->count)
        return NULL;
    const mr_schema **parts = query_alloc(q, a->count * sizeof *parts);
    for (size_t i = 0; i < a->count; i++)
        if (!(parts[i] = rule(q, a->children[i], b->children[i])))
            return NULL;
    return a->id == MR_SCHEMA_ARRAY ? mr_schema_array(q->task, parts[0])
           : a->id == MR_SCHEMA_MAP ? mr_schema_map(q->task, parts[0], parts[1])
                                    : mr_schema_struct(q->task, a->names, parts, a->count);
}

const mr_schema *common_schema(query *q, const mr_schema *a, const mr_schema *b)
{
    if (a == b || a->id == MR_SCHEMA_VOID || b->id == MR_SCHEMA_VOID)
        return a->id == MR_SCHEMA_VOID ? b : a;
    if (a->id >= MR_SCHEMA_ARRAY || b->id >= MR_SCHEMA_ARRAY)
        return combine_parts(q, a, b, common_schema);
    if (is_number(a) && is_number(b))
        return common_number(q, a, b);
    if (is_time(a) && is_time(b))
        return a->id > b->id ? a : b;
    const mr_schema *other = a->id == MR_SCHEMA_STRING ? b : b->id == MR_SCHEMA_STRING ? a : NULL;
    return other && (is_number(other) || is_time(other)) ? simple_schema(q, MR_SCHEMA_STRING)
                                                         : NULL;
}

const mr_schema *with_places_of(query *q, const mr_schema *common, const mr_schema *own)
{
    if (common->id != own->id)
        return common;
    if (common->id >= MR_SCHEMA_ARRAY)
        return combine_parts(q, common, own, with_places_of);
    return own->scale > common->scale ? mr_schema_decimal(q->task, MR_MAX_PRECISION, own->scale)
                                      : common;
}

/* Text and a number are compared as doubles. Where a double would lose the number's digits, Hive
 * refuses; here they are compared as decimals. */
static const mr_schema *number_against_text(query *q, const mr_schema *number)
{
    enum { DOUBLE_DIGITS = 15, BIGINT_DIGITS = 19 };
    if (is_real(number) || (number = as_decimal(q, number))->precision <= DOUBLE_DIGITS)
        return simple_schema(q, MR_SCHEMA_DOUBLE);
    int whole = number->precision - number->scale;
    int scale = MR_MAX_PRECISION - (whole > BIGINT_DIGITS ? whole : BIGINT_DIGITS);
    return mr_schema_decimal(q->task, MR_MAX_PRECISION,
                             scale > number->scale ? scale : number->scale);
}

const mr_schema *comparison_schema(query *q, const mr_schema *a, const mr_schema *b)
{
    if ((a->id == MR_SCHEMA_BOOLEAN && is_number(b)) ||
        (b->id == MR_SCHEMA_BOOLEAN && is_number(a)))
        return simple_schema(q, MR_SCHEMA_DOUBLE);
    if (a->id != MR_SCHEMA_STRING && b->id != MR_SCHEMA_STRING)
        return common_schema(q, a, b);
    const mr_schema *other = a->id == MR_SCHEMA_STRING ? b : a;
    if (is_number(other))
        return number_against_text(q, other);
    return is_time(other) ? other : common_schema(q, a, b);
}

void cast_argument(query *q, expression *call, size_t index, const mr_schema *schema)
{
    const expression *value = argument_of(call, index);
    call->arguments.items[index] = (void *)make_cast(q, value->place, value, schema, false);
}

void refuse_arguments(query *q, const expression *call)
{
    const char *types = "";
    for (size_t i = 0; i < call->arguments.count && i < 8; i++) {
        const expression *each = argument_of(call, i);
        types = query_format(q, "%s%s%.100s", types, i ? ", " : "",
                             type_name(q, each->schema, each->subtype));
    }
    query_fail(q, call->place, "%s cannot take (%s%s); it is used as %s", call->function->name,
               types, call->arguments.count > 8 ? ", ..." : "", call->function->details->usage);
}

void expect_arguments(query *q, const expression *call, size_t min, size_t max)
{
    if (call->arguments.count < min || call->arguments.count > max)
        refuse_arguments(q, call);
}
