/* comparisons.c - the comparisons, and AND, OR and NOT. */
#include "query/functions/table.h"

/* A longer list after IN is sorted once and searched. */
enum { MAX_LISTED_TESTS = 8 };

/* Text that is rounded to this many places loses no more than a double would. */
enum { AMPLE_PLACES = 15 };

static void apply_cast(query *q, expression *call, size_t index, const char *name,
                       const mr_schema *schema)
{
    const expression *value = argument_of(call, index);
    call->arguments.items[index] =
        (void *)expression_new(q, &(expression){.kind = EXPRESSION_CALL,
                                                .schema = schema,
                                                .place = value->place,
                                                .function = function_named(name),
                                                .arguments = LIST(q, value)});
}

static void cast_comparable(query *q, expression *call, size_t index, const mr_schema *schema)
{
    const expression *value = argument_of(call, index);
    if (value->schema->id == MR_SCHEMA_STRING && value->kind != EXPRESSION_LITERAL &&
        schema->id == MR_SCHEMA_DECIMAL && schema->scale < AMPLE_PLACES)
        apply_cast(q, call, index, "unrounded_cast", schema);
    else
        cast_argument(q, call, index, schema);
    call->arguments.items[index] = (void *)make_comparable(q, argument_of(call, index));
}

static const mr_schema *compared_schema(query *q, const expression *call, size_t step, size_t end)
{
    const mr_schema *common = argument_of(call, 0)->schema;
    for (size_t i = 1; i < end; i += step) {
        const expression *each = argument_of(call, i);
        bool is_exact = common->id == MR_SCHEMA_DECIMAL && is_whole(each->schema);
        if (!(common =
                  comparison_schema(q, common, is_exact ? decimal_for(q, each) : each->schema)))
            refuse_arguments(q, call);
    }
    return common;
}

void cast_for_extreme(query *q, expression *call)
{
    call->schema = compared_schema(q, call, 1, call->arguments.count);
    for (size_t i = 0; i < call->arguments.count; i++)
        cast_comparable(q, call, i, call->schema);
}

/* A literal text that spells a decimal counts as one. */
static const mr_schema *spelled_schema(query *q, const expression *value)
{
    mr_decimal number;
    return value->literal.tag == MR_TEXT && mr_decimal_parse(mr_trim(value->literal), &number)
               ? mr_schema_decimal(q->task, MR_MAX_PRECISION, number.scale)
               : value->schema;
}

/* Brings a number that may not fit this decimal to it. Returns false for any other argument. */
static bool saturate_argument(query *q, expression *call, size_t index, const mr_schema *schema)
{
    const expression *value = argument_of(call, index);
    const mr_schema *own = decimal_for(q, value);
    if (own->precision - own->scale <= schema->precision - schema->scale)
        return false;
    apply_cast(q, call, index, "saturating_cast", schema);
    return true;
}

/* The common type of decimals may lack some of their places, and rounding would change the result.
 * So the places are kept, and a number that is then too large saturates. Only one side may, or two
 * large numbers would be equal. */
void cast_for_comparison(query *q, expression *call, size_t step, size_t end)
{
    const mr_schema *rounding = compared_schema(q, call, step, end);
    const mr_schema *common = with_places_of(q, rounding, spelled_schema(q, argument_of(call, 0)));
    for (size_t i = 1; i < end; i += step)
        common = with_places_of(q, common, spelled_schema(q, argument_of(call, i)));
    bool may_saturate = common->scale > rounding->scale && !saturate_argument(q, call, 0, common);
    cast_comparable(q, call, 0, common);
    for (size_t i = 1; i < end; i += step)
        if (!may_saturate || !saturate_argument(q, call, i, common))
            cast_comparable(q, call, i, common);
}

/* As in Hive, text is compared as text with the texts of a list, even if it also has numbers.
 * Gives the call as two, or NULL if its list is not mixed so. */
static const expression *split_mixed_list(query *q, const expression *call)
{
    const expression *tested = argument_of(call, 0);
    list texts = LIST(q, tested);
    list others = LIST(q, tested);
    bool has_number = false;
    for (size_t i = 1; tested->schema->id == MR_SCHEMA_STRING && i < call->arguments.count; i++) {
        const expression *item = argument_of(call, i);
        has_number |= is_number(item->schema);
        list_add(q, item->schema->id == MR_SCHEMA_STRING ? &texts : &others, item);
    }
    if (!has_number || texts.count == 1)
        return NULL;
    return CALL(q, call->place, "or", make_call(q, call->place, "in", texts),
                make_call(q, call->place, "in", others));
}

static void comparison_types(query *q, expression *call)
{
    size_t count = is_call_of(call, "between") ? 3 : 2;
    expect_arguments(q, call, count, is_call_of(call, "in") ? SIZE_MAX : count);
    const expression *split = is_call_of(call, "in") ? split_mixed_list(q, call) : NULL;
    if (split) {
        *call = *split;
        return;
    }
    cast_for_comparison(q, call, 1, call->arguments.count);
    call->schema = simple_schema(q, MR_SCHEMA_BOOLEAN);
}

const char *compare_values(code *c, const mr_schema *schema, const char *a, const char *comparison,
                           const char *b)
{
    const char *form = packed_form(schema);
    if (strcmp(comparison, "=") == 0 || strcmp(comparison, "<>") == 0)
        return query_format(c->q, "%ssql_same_%s(%s, %s)", *comparison == '=' ? "" : "!", form, a,
                            b);
    if (strcmp(form, "int") == 0 || strcmp(form, "long") == 0)
        return query_format(c->q, "%s.integer %s %s.integer", a, comparison, b);
    if (strcmp(form, "wide") == 0)
        return query_format(c->q, "mr_decimal_digits(%s) %s mr_decimal_digits(%s)", a, comparison,
                            b);
    return query_format(c->q, "mr_compare(sql_task, %s, %s) %s 0", a, b, comparison);
}

static const char *emit_comparison(code *c, const expression *call, const char *a,
                                   const char *comparison, const char *b)
{
    return emit_strict(c, LIST(c->q, a, b), "mr_bool(%s)",
                       compare_values(c, argument_of(call, 0)->schema, a, comparison, b));
}

static const char *comparison_code(code *c, const expression *call)
{
    list values = emit_arguments(c, call);
    if (!call->function->is_strict)
        return code_value(
            c, "mr_bool(%s)",
            compare_values(c, argument_of(call, 0)->schema, values.items[0], "=", values.items[1]));
    return emit_comparison(c, call, values.items[0], call->function->name, values.items[1]);
}

static const char *between_code(code *c, const expression *call)
{
    list values = emit_arguments(c, call);
    const char *above = emit_comparison(c, call, values.items[0], ">=", values.items[1]);
    return code_value(c, "sql_and(%s, %s)", above,
                      emit_comparison(c, call, values.items[0], "<=", values.items[2]));
}

static const char *in_code(code *c, const expression *call)
{
    const char *tested = emit_value(c, argument_of(call, 0));
    const char *result = code_value(c, "mr_bool(false)");
    list literals = {0};
    for (size_t i = 1; i < call->arguments.count; i++) {
        const expression *each = argument_of(call, i);
        if (call->arguments.count > MAX_LISTED_TESTS && !mr_is_null(each->literal))
            list_add(c->q, &literals, each);
        else
            line(c, "%s = sql_or(%s, %s);", result, result,
                 emit_comparison(c, call, tested, "=", emit_value(c, each)));
    }
    if (!literals.count)
        return result;
    size_t first = c->parameters.count;
    EACH(const expression, each, literals)
        code_parameter(c, each->schema, each->literal);
    const char *sorted = code_static(c, "const mr_value *", "list");
    line_in(c, &c->setup, "%s = sql_sorted(%s_parameters + %zu, %zu);", sorted, c->job, first,
            literals.count);
    return code_value(c, "sql_or(%s, sql_is_listed(%s, %s, %zu))", result, tested, sorted,
                      literals.count);
}

static void logic_types(query *q, expression *call)
{
    bool is_unary = !is_call_of(call, "and") && !is_call_of(call, "or");
    expect_arguments(q, call, 1, is_unary ? 1 : SIZE_MAX);
    call->schema = simple_schema(q, MR_SCHEMA_BOOLEAN);
    for (size_t i = 0; i < call->arguments.count; i++) {
        const mr_schema *own = argument_of(call, i)->schema;
        if (own->id > MR_SCHEMA_BOOLEAN && !is_number(own))
            refuse_arguments(q, call);
        cast_argument(q, call, i, call->schema);
    }
    if (!is_unary && call->arguments.count == 1)
        *call = *argument_of(call, 0);
}

/* Once the result is known, the other arguments are not computed. */
static const char *logic_code(code *c, const expression *call)
{
    const char *result = code_value(c, "%s", emit_value(c, argument_of(call, 0)));
    for (size_t i = 1; i < call->arguments.count; i++) {
        line(c, "if (!%s.tag || %s%s.integer) {", result, is_call_of(call, "or") ? "!" : "",
             result);
        line(c, "%s = sql_%s(%s, %s);", result, call->function->name, result,
             emit_guarded(c, argument_of(call, i)));
        line(c, "}");
    }
    return result;
}

static void null_test_types(query *q, expression *call)
{
    expect_arguments(q, call, 1, 1);
    call->schema = simple_schema(q, MR_SCHEMA_BOOLEAN);
}

static const char *null_test_code(code *c, const expression *call)
{
    return code_value(c, "mr_bool(%s.tag %s MR_NULL)", emit_value(c, argument_of(call, 0)),
                      is_call_of(call, "isnull") ? "==" : "!=");
}

static const char *truth_test_code(code *c, const expression *call)
{
    const char *name = call->function->name;
    const char *value = emit_value(c, argument_of(call, 0));
    return code_value(c, "mr_bool(%s(%s.tag && %s%s.integer))", strstr(name, "not") ? "!" : "",
                      value, strstr(name, "false") ? "!" : "", value);
}

#define COMPARISON .types = comparison_types, .code = comparison_code
#define NULL_TEST .types = null_test_types, .code = null_test_code
#define TRUTH_TEST .types = logic_types, .code = truth_test_code

const function comparison_functions[] = {
    STRICT("=", "a = b", "Whether a equals b.", COMPARISON),
    STRICT("<>", "a <> b", "Whether a differs from b.", COMPARISON),
    STRICT("<", "a < b", "Whether a is less than b.", COMPARISON),
    STRICT("<=", "a <= b", "Whether a is at most b.", COMPARISON),
    STRICT(">", "a > b", "Whether a is greater than b.", COMPARISON),
    STRICT(">=", "a >= b", "Whether a is at least b.", COMPARISON),
    TAKES_NULLS("<=>", "a <=> b", "Whether a equals b, or both are null.", COMPARISON),
    TAKES_NULLS("between", "a BETWEEN low AND high", "Whether a lies from low to high.",
                .types = comparison_types, .code = between_code),
    TAKES_NULLS("in", "a IN (b, c, ...)", "Whether a equals one of the others.",
                .types = comparison_types, .code = in_code),
    TAKES_NULLS("and", "a AND b", "Whether both are true.", .types = logic_types,
                .code = logic_code),
    TAKES_NULLS("or", "a OR b", "Whether either is true.", .types = logic_types,
                .code = logic_code),
    STRICT("not", "NOT a", "Whether a is false.", .types = logic_types,
           .forms = "boolean sql_not(boolean)"),
    TAKES_NULLS("isnull", "a IS NULL", "Whether a is null.", NULL_TEST),
    TAKES_NULLS("isnotnull", "a IS NOT NULL", "Whether a is not null.", NULL_TEST),
    TAKES_NULLS("istrue", "a IS TRUE", "Whether a is true. Never null.", TRUTH_TEST),
    TAKES_NULLS("isnottrue", "a IS NOT TRUE", "Whether a is false or null.", TRUTH_TEST),
    TAKES_NULLS("isfalse", "a IS FALSE", "Whether a is false. Never null.", TRUTH_TEST),
    TAKES_NULLS("isnotfalse", "a IS NOT FALSE", "Whether a is true or null.", TRUTH_TEST),
    {0},
};
