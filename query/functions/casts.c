/* casts.c - CAST and TRY_CAST. */
#include "query/functions/table.h"

static bool has_cast(const mr_schema *from, const mr_schema *to)
{
    if (from == to || from->id == MR_SCHEMA_VOID)
        return true;
    if (from->id >= MR_SCHEMA_ARRAY || to->id >= MR_SCHEMA_ARRAY) {
        for (size_t i = 0; from->id == to->id && from->count == to->count; i++)
            if (i == from->count || !has_cast(from->children[i], to->children[i]))
                return i == from->count;
        return false;
    }
    if (from->id >= MR_SCHEMA_TIMESTAMP && to->id == MR_SCHEMA_DECIMAL)
        return true;
    bool from_number = is_number(from) || from->id == MR_SCHEMA_BOOLEAN;
    bool to_number = is_number(to) || to->id == MR_SCHEMA_BOOLEAN;
    return to->id != MR_SCHEMA_VOID &&
           (from->id == MR_SCHEMA_STRING || to->id == MR_SCHEMA_STRING ||
            (from_number && to_number) || (from->id >= MR_SCHEMA_DATE && to->id >= MR_SCHEMA_DATE));
}

/* Whether the SDK's exact cast, where it succeeds, gives what Hive's does. */
static bool folds(const mr_schema *from, const mr_schema *to)
{
    bool is_exact = is_whole(from) || from->id == MR_SCHEMA_DECIMAL;
    return (is_exact &&
            (is_whole(to) || to->id == MR_SCHEMA_DECIMAL || to->id == MR_SCHEMA_DOUBLE)) ||
           (from->id == MR_SCHEMA_STRING && to->id == MR_SCHEMA_DATE);
}

/* Hive 4 forbids casts between numbers and times, since their unit is in doubt. */
static const char *advice(const mr_schema *from, const mr_schema *to)
{
    return is_number(from) && is_time(to)   ? "; use from_unixtime(seconds)"
           : is_time(from) && is_number(to) ? "; use unix_timestamp(time)"
                                            : "";
}

const expression *make_cast(query *q, position place, const expression *value,
                            const mr_schema *schema, bool is_try)
{
    if (value->schema == schema)
        return value;
    if (!has_cast(value->schema, schema))
        query_fail(q, place, "there is no cast from %.100s to %.100s%s", value->schema->text,
                   schema->text, advice(value->schema, schema));
    mr_value folded = value->literal;
    if (value->kind == EXPRESSION_LITERAL &&
        (mr_is_null(folded) ||
         (folds(value->schema, schema) && !mr_cast(q->task, schema, &folded, &q->memory))))
        return expression_of_literal(q, schema, folded, place);
    return expression_new(q, &(expression){.kind = EXPRESSION_CALL,
                                           .schema = schema,
                                           .place = place,
                                           .function = function_named(is_try ? "try_cast" : "cast"),
                                           .arguments = LIST(q, value)});
}

static const char *cast_code(code *c, const expression *call)
{
    const mr_schema *from = argument_of(call, 0)->schema;
    const mr_schema *to = call->schema;
    list values = emit_arguments(c, call);
    const char *value = values.items[0];
    if (is_whole(from) && is_whole(to) && from->id < to->id)
        return emit_strict(c, values, "sql_tagged(%s, %s)", value, code_tag(c, to));
    if (is_whole(from) && to->id == MR_SCHEMA_DOUBLE)
        return emit_strict(c, values, "mr_double((double)%s.integer)", value);
    if (from->id == MR_SCHEMA_DATE && to->id == MR_SCHEMA_TIMESTAMP)
        return emit_strict(c, values, "mr_timestamp(%s.integer * 86400, 0)", value);
    if (from->id == MR_SCHEMA_TIMESTAMP && to->id == MR_SCHEMA_DATE)
        return emit_strict(c, values, "mr_date_of(%s)", value);
    const char *place = is_call_of(call, "try_cast")
                            ? "NULL"
                            : query_format(c->q, "&%s", code_place(c, call->place));
    if ((is_whole(from) || from->id == MR_SCHEMA_DECIMAL) && to->id == MR_SCHEMA_DECIMAL)
        return emit_strict(c, values, "sql_rescale(%s, %s, %d, %s)", place, value, from->scale,
                           code_tag(c, to));
    return emit_strict(c, values, "sql_cast%s(%s, %s, %s)",
                       is_call_of(call, "unrounded_cast") ? "_unrounded" : "", place, value,
                       code_schema(c, to));
}

static const char *saturating_code(code *c, const expression *call)
{
    list values = emit_arguments(c, call);
    return emit_strict(c, values, "sql_rescale_saturating(%s, %d, %s)", (char *)values.items[0],
                       argument_of(call, 0)->schema->scale, code_tag(c, call->schema));
}

static void refuse_call(query *q, expression *call)
{
    refuse_arguments(q, call);
}

static void typeof_types(query *q, expression *call)
{
    expect_arguments(q, call, 1, 1);
    const char *name = type_name(q, argument_of(call, 0)->schema, argument_of(call, 0)->subtype);
    *call = *expression_of_value(q, mr_string(name), call->place);
}

static void database_types(query *q, expression *call)
{
    expect_arguments(q, call, 0, 0);
    *call = *expression_of_value(q, mr_string(q->database ? q->database : "default"), call->place);
}

const function cast_functions[] = {
    STRICT("cast", "CAST(a AS type)",
           "a as another type. A value that does not fit fails the query.", .types = refuse_call,
           .code = cast_code),
    STRICT("try_cast", "TRY_CAST(a AS type)", "The same, but null for a value that does not fit.",
           .types = refuse_call, .code = cast_code),
    STRICT("saturating_cast", "a < b", NULL, .types = refuse_call, .code = saturating_code),
    STRICT("unrounded_cast", "a < b", NULL, .types = refuse_call, .code = cast_code),
    TAKES_NULLS("typeof", "typeof(a)", "The name of its type.", .types = typeof_types),
    TAKES_NULLS("current_database", "current_database()", "The database that USE chose.",
                .types = database_types),
    {0},
};
