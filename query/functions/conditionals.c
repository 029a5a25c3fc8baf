/* conditionals.c - CASE and its relatives, which compute only the argument that they give. */
#include "query/functions/table.h"

/* Except in coalesce, a whole literal beside a decimal counts with only its own digits. */
static const mr_schema *common_result(query *q, const expression *call, size_t first, size_t step,
                                      bool as_decimals)
{
    const mr_schema *common = simple_schema(q, MR_SCHEMA_VOID);
    size_t last = call->arguments.count - 1;
    for (size_t i = first; i < last + step; i += step) {
        const expression *each = argument_of(call, i < last ? i : last);
        if (!(common = common_schema(q, common, as_decimals ? decimal_for(q, each) : each->schema)))
            refuse_arguments(q, call);
    }
    return common;
}

/* The results are every `step`th argument from `first`, and the last. */
static void cast_results(query *q, expression *call, size_t first, size_t step)
{
    size_t last = call->arguments.count - 1;
    call->schema = common_result(q, call, first, step, false);
    if (call->schema->id == MR_SCHEMA_DECIMAL && step > 1)
        call->schema = common_result(q, call, first, step, true);
    for (size_t i = first; i < last; i += step)
        cast_argument(q, call, i, call->schema);
    cast_argument(q, call, last, call->schema);
}

static void when_types(query *q, expression *call)
{
    bool is_if = is_call_of(call, "if");
    expect_arguments(q, call, is_if ? 3 : 2, is_if ? 3 : SIZE_MAX);
    for (size_t i = 0; i + 1 < call->arguments.count; i += 2) {
        if (argument_of(call, i)->schema->id > MR_SCHEMA_BOOLEAN)
            refuse_arguments(q, call);
        cast_argument(q, call, i, simple_schema(q, MR_SCHEMA_BOOLEAN));
    }
    cast_results(q, call, 1, 2);
}

static void case_types(query *q, expression *call)
{
    expect_arguments(q, call, 3, SIZE_MAX);
    cast_for_comparison(q, call, 2, call->arguments.count - 1);
    cast_results(q, call, 2, 2);
}

static const char *case_code(code *c, const expression *call)
{
    size_t i = is_call_of(call, "case");
    const char *tested = i ? emit_value(c, argument_of(call, 0)) : NULL;
    const char *result = code_value(c, "mr_null()");
    line(c, "do {");
    for (; i + 1 < call->arguments.count; i += 2) {
        const char *test = emit_guarded(c, argument_of(call, i));
        if (tested)
            line(c, "if (%s.tag && %s) {", tested,
                 compare_values(c, argument_of(call, 0)->schema, tested, "=", test));
        else
            line(c, "if (sql_is_true(%s)) {", test);
        line(c, "%s = %s;", result, emit_guarded(c, argument_of(call, i + 1)));
        line(c, "break;");
        line(c, "}");
    }
    if (i < call->arguments.count)
        line(c, "%s = %s;", result, emit_guarded(c, argument_of(call, i)));
    line(c, "} while (false);");
    return result;
}

static void coalesce_types(query *q, expression *call)
{
    expect_arguments(q, call, 1, SIZE_MAX);
    cast_results(q, call, 0, 1);
}

static const char *coalesce_code(code *c, const expression *call)
{
    const char *result = code_value(c, "%s", emit_value(c, argument_of(call, 0)));
    for (size_t i = 1; i < call->arguments.count; i++) {
        line(c, "if (!%s.tag) {", result);
        line(c, "%s = %s;", result, emit_guarded(c, argument_of(call, i)));
        line(c, "}");
    }
    return result;
}

static void nullif_types(query *q, expression *call)
{
    expect_arguments(q, call, 2, 2);
    const expression *value = argument_of(call, 0);
    *call = *CALL(q, call->place, "if", make_call(q, call->place, "=", call->arguments),
                  expression_of_value(q, mr_null(), call->place), value);
}

static void nvl2_types(query *q, expression *call)
{
    expect_arguments(q, call, 3, 3);
    *call = *CALL(q, call->place, "if", CALL(q, call->place, "isnotnull", argument_of(call, 0)),
                  argument_of(call, 1), argument_of(call, 2));
}

const function conditional_functions[] = {
    TAKES_NULLS("when", "CASE WHEN a THEN b ... [ELSE c] END",
                "The result after the first true condition.", .types = when_types,
                .code = case_code),
    TAKES_NULLS("case", "CASE a WHEN b THEN c ... [ELSE d] END",
                "The result after the first value that equals a.", .types = case_types,
                .code = case_code),
    TAKES_NULLS("if", "if(condition, a, b)", "a if the condition is true, and otherwise b.",
                .types = when_types, .code = case_code),
    TAKES_NULLS("coalesce", "coalesce(a, b, ...)", "The first that is not null.",
                .types = coalesce_types, .code = coalesce_code),
    TAKES_NULLS("nvl", "nvl(a, b)", "The same as coalesce.", .types = coalesce_types,
                .code = coalesce_code),
    TAKES_NULLS("nullif", "nullif(a, b)", "Null if a equals b, and otherwise a.",
                .types = nullif_types),
    TAKES_NULLS("nvl2", "nvl2(a, b, c)", "c if a is null, and otherwise b.", .types = nvl2_types),
    TAKES_NULLS("assert_true", "assert_true(condition)",
                "Fails the query unless the condition is true. Gives a null.",
                .forms = "void sql_assert!(boolean)"),
    {0},
};
