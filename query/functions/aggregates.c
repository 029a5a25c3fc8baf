/* aggregates.c - the code of any aggregate, and the everyday ones. */
#include "query/functions/aggregates.h"

enum { SUM_DIGITS = 10, AVERAGE_PLACES = 4 };

aggregate_state state_of_aggregate(code *c, const expression *call)
{
    code_require(c, call->function->details->header, NULL);
    return call->function->details->aggregate->state(call);
}

static void add_arguments(code *c, const expression *call, const char *state)
{
    list values = emit_arguments(c, call);
    const char *tests =
        values.count ? query_format(c->q, "if (%s.tag) ", query_join(c->q, values, ".tag && "))
                     : "";
    list passed = LIST(c->q, state);
    for (size_t i = 0; i < call->function->details->aggregate->added; i++)
        list_add(c->q, &passed, values.items[i]);
    line(c, "%s%s_add(%s);", tests, state_of_aggregate(c, call).type,
         query_join(c->q, passed, ", "));
}

void emit_aggregate_add(code *c, const expression *call, const char *state)
{
    const aggregate_rule *rule = call->function->details->aggregate;
    if (call->filter)
        line(c, "if (sql_is_true(%s)) {", emit_value(c, call->filter));
    c->guards += call->filter != NULL;
    (rule->add ? rule->add : add_arguments)(c, call, state);
    c->guards -= call->filter != NULL;
    if (call->filter)
        line(c, "}");
}

void emit_aggregate_merge(code *c, const expression *call, const char *state, const char *other)
{
    aggregate_state own = state_of_aggregate(c, call);
    const char *tag =
        own.grows && !own.keeps_values ? query_format(c->q, ", %s", code_tag(c, call->schema)) : "";
    line(c, "%s_merge(%s, %s%s);", own.type, state, other, tag);
}

const char *emit_aggregate_result(code *c, const expression *call, const char *state)
{
    const char *type = state_of_aggregate(c, call).type;
    const aggregate_rule *rule = call->function->details->aggregate;
    if (rule->result)
        return rule->result(c, call, state);
    return code_value(c, "%s_result(%s, &%s, %s)", type, state, code_place(c, call->place),
                      code_tag(c, call->schema));
}

void expect_summable(query *q, expression *call, size_t index)
{
    const mr_schema *from = argument_of(call, index)->schema;
    if (!is_number(from) && from->id != MR_SCHEMA_STRING && from->id != MR_SCHEMA_TIMESTAMP &&
        from->id != MR_SCHEMA_VOID)
        refuse_arguments(q, call);
    if (from->id == MR_SCHEMA_TIMESTAMP)
        cast_argument(q, call, index, mr_schema_decimal(q->task, 27, 9));
}

static void count_types(query *q, expression *call)
{
    call->schema = simple_schema(q, MR_SCHEMA_BIGINT);
}

static aggregate_state count_state(const expression *call)
{
    return (aggregate_state){.type = "sql_count"};
}

static void sum_types(query *q, expression *call)
{
    expect_arguments(q, call, 1, 1);
    const mr_schema *from = argument_of(call, 0)->schema;
    bool is_sum = is_call_of(call, "sum");
    expect_summable(q, call, 0);
    call->schema = simple_schema(q, is_whole(from) && is_sum ? MR_SCHEMA_BIGINT : MR_SCHEMA_DOUBLE);
    if (from->id != MR_SCHEMA_DECIMAL) {
        cast_argument(q, call, 0, is_whole(from) ? from : call->schema);
        return;
    }
    int precision = from->precision + (is_sum ? SUM_DIGITS : AVERAGE_PLACES);
    precision = precision < MR_MAX_PRECISION ? precision : MR_MAX_PRECISION;
    call->schema = mr_schema_decimal(q->task, precision,
                                     from->scale + (is_sum ? 0 : precision - from->precision));
}

static aggregate_state sum_state(const expression *call)
{
    bool is_real = argument_of(call, 0)->schema->id == MR_SCHEMA_DOUBLE;
    if (is_call_of(call, "sum"))
        return (aggregate_state){.type = is_real ? "sql_real_sum"
                                         : argument_of(call, 0)->schema->precision > 18
                                             ? "sql_exact_sum"
                                             : "sql_long_sum"};
    return (aggregate_state){.type = is_real ? "sql_real_average" : "sql_exact_average"};
}

static void same_types(query *q, expression *call)
{
    expect_arguments(q, call, 1, 1);
    call->schema = argument_of(call, 0)->schema;
}

static aggregate_state extreme_state(const expression *call)
{
    const char *form = packed_form(call->schema);
    bool is_max = is_call_of(call, "max");
    if (strcmp(form, "int") == 0 || strcmp(form, "long") == 0)
        return (aggregate_state){.type = is_max ? "sql_max_long" : "sql_min_long"};
    if (strcmp(form, "real") == 0)
        return (aggregate_state){.type = is_max ? "sql_max_real" : "sql_min_real"};
    if (strcmp(form, "time") == 0)
        return (aggregate_state){.type = is_max ? "sql_max_time" : "sql_min_time"};
    if (strcmp(form, "wide") == 0)
        return (aggregate_state){.type = is_max ? "sql_max_wide" : "sql_min_wide"};
    return (aggregate_state){.type = is_max ? "sql_max_bytes" : "sql_min_bytes", .grows = true};
}

static void logic_types(query *q, expression *call)
{
    same_types(q, call);
    if (call->schema->id > MR_SCHEMA_BOOLEAN)
        refuse_arguments(q, call);
    cast_argument(q, call, 0, simple_schema(q, MR_SCHEMA_BOOLEAN));
    *call =
        *make_call(q, call->place, is_call_of(call, "bool_or") ? "max" : "min", call->arguments);
}

static void bit_types(query *q, expression *call)
{
    same_types(q, call);
    if (!is_whole(call->schema) && call->schema->id != MR_SCHEMA_VOID)
        refuse_arguments(q, call);
}

static aggregate_state bit_state(const expression *call)
{
    return (aggregate_state){.type = is_call_of(call, "bit_and")  ? "sql_and_of_bits"
                                     : is_call_of(call, "bit_or") ? "sql_or_of_bits"
                                                                  : "sql_xor_of_bits"};
}

static void collect_types(query *q, expression *call)
{
    expect_arguments(q, call, 1, 1);
    call->schema = mr_schema_array(q->task, argument_of(call, 0)->schema);
}

static aggregate_state collect_state(const expression *call)
{
    const char *type = is_call_of(call, "collect_set") ? "sql_collected_set" : "sql_collected_list";
    return (aggregate_state){type, .grows = true, .keeps_values = true};
}

static const char *collect_result(code *c, const expression *call, const char *state)
{
    return code_value(c, "%s_result(%s, %s)", collect_state(call).type, state,
                      code_schema(c, call->schema));
}

#define OF_ONE(name, help, its_types, its_state)                                                   \
    AGGREGATE(name, name "(a)", help, "aggregates.h", its_types, its_state, 1, NULL)
#define LOGIC(name, help)                                                                          \
    FUNCTION(name, FUNCTION_AGGREGATE, false, name "(condition)", help, .types = logic_types)
#define COLLECT(name, help)                                                                        \
    AGGREGATE(name, name "(a)", help, "collected.h", collect_types, collect_state, 1,              \
              collect_result)

const function aggregate_functions[] = {
    AGGREGATE("count", "count(*), count([DISTINCT] a, ...)",
              "The number of rows, or of those with no null argument.", "aggregates.h", count_types,
              count_state, 0, NULL),
    OF_ONE("sum", "The sum.", sum_types, sum_state),
    OF_ONE("avg", "The mean.", sum_types, sum_state),
    OF_ONE("min", "The least value.", same_types, extreme_state),
    OF_ONE("max", "The greatest value.", same_types, extreme_state),
    OF_ONE("any_value", "One of the values that are not null.", same_types, extreme_state),
    LOGIC("bool_and", "Whether all that are not null are true."),
    LOGIC("bool_or", "Whether any is true."),
    OF_ONE("bit_and", "The bits that are set in all the values.", bit_types, bit_state),
    OF_ONE("bit_or", "The bits that are set in any value.", bit_types, bit_state),
    OF_ONE("bit_xor", "The bits that are set in an odd number of values.", bit_types, bit_state),
    COLLECT("collect_list", "An array of the values that are not null."),
    COLLECT("collect_set", "The same without repeats."),
    {0},
};
