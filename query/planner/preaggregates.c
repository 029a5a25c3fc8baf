/*
 * preaggregates.c - aggregates a join's large side before the join.
 *
 * It pays if many of that side's rows have each key and most have a match, as when orders are
 * counted for each customer. A probe of a small side costs less than another step, unless each row
 * would then be tested for several calls.
 */
#include "query/functions/table.h"
#include "query/planner/passes.h"

enum { MIN_ROWS = 200000, MIN_OTHER_ROWS = 50000, MIN_ROWS_PER_GROUP = 6, MANY_TEXT_KEYS = 3 };
enum { MANY_FILTERS = 3, MIN_ROWS_PER_FILTERED_GROUP = 50 };

/* A column of the side, or arithmetic on such whose type has room for any result. So it cannot fail
 * on a row that the join would drop, and is null in one that the join makes up. */
static bool is_plain_value(const expression *value, column_set side)
{
    if (value->column)
        return column_set_has(side, value->column);
    bool has_column = false;
    EACH(const expression, each, value->arguments) {
        if (each->kind != EXPRESSION_LITERAL && !is_plain_value(each, side))
            return false;
        has_column |= each->kind != EXPRESSION_LITERAL;
    }
    return has_column && value->schema->id == MR_SCHEMA_DECIMAL && value->schema->precision <= 18 &&
           (is_call_of(value, "+") || is_call_of(value, "-") || is_call_of(value, "*") ||
            is_call_of(value, "/"));
}

/* These calls pass over nulls, so a CASE with no other result is a filter. */
static const expression *with_filter(query *q, const expression *call)
{
    const expression *choice = call->arguments.count == 1 ? argument_of(call, 0) : NULL;
    if (!choice || call->filter || !(is_call_of(choice, "when") || is_call_of(choice, "if")) ||
        choice->arguments.count > 3)
        return call;
    const expression *other = choice->arguments.count == 3 ? argument_of(choice, 2) : NULL;
    if (other && (other->kind != EXPRESSION_LITERAL || !mr_is_null(other->literal)))
        return call;
    expression filtered = *call;
    filtered.filter = argument_of(choice, 0);
    filtered.arguments = LIST(q, argument_of(choice, 1));
    return expression_new(q, &filtered);
}

/* A part of a sum of bigints could overflow where the whole does not. */
static bool can_be_split(query *q, const expression *call, column_set side)
{
    if (call->distinct || (call->filter && is_volatile(q, call->filter)))
        return false;
    EACH(const expression, argument, call->arguments)
        if (!is_plain_value(argument, side) ||
            ((is_call_of(call, "sum") || is_call_of(call, "avg")) &&
             (argument->schema->id == MR_SCHEMA_BIGINT || argument->schema->precision > 18)))
            return false;
    if (is_call_of(call, "avg"))
        return is_whole(((const expression *)call->arguments.items[0])->schema);
    return is_call_of(call, "count") || is_call_of(call, "sum") || is_call_of(call, "min") ||
           is_call_of(call, "max");
}

bool groups_exactly(const mr_schema *schema)
{
    return schema->id < MR_SCHEMA_ARRAY && schema->id != MR_SCHEMA_FLOAT &&
           schema->id != MR_SCHEMA_DOUBLE;
}

/* The side's columns that are needed above it, or none if it should not be grouped by them. */
static list keys_for(const estimates *known, const relation *aggregate, const relation *join,
                     const relation *side)
{
    query *q = known->q;
    const column_set own = column_set_of(q, side->columns);
    if (!join->condition || is_volatile(q, join->condition) || side->estimated_rows < MIN_ROWS ||
        join->estimated_rows < side->estimated_rows / 2)
        return (list){0};
    column_uses uses = {0};
    int filters = 0;
    EACH(const definition, each, aggregate->definitions) {
        const expression *call = with_filter(q, each->value);
        if (!can_be_split(q, call, own))
            return (list){0};
        if (call->filter)
            add_uses(q, &uses, call->filter);
        filters += call->filter != NULL;
    }
    add_uses(q, &uses, join->condition);
    int text_keys = 0;
    EACH(const definition, key, aggregate->keys) {
        if (is_volatile(q, key->value))
            return (list){0};
        add_uses(q, &uses, key->value);
        text_keys += key->value->schema->id == MR_SCHEMA_STRING && !uses_any(q, key->value, own);
    }
    list keys = {0};
    double groups = 1;
    EACH(const column, each, uses.columns) {
        if (!column_set_has(own, each))
            continue;
        if (!groups_exactly(each->schema))
            return (list){0};
        definition *key = pass_on(q, each);
        groups *= estimate_distinct(known, key->value);
        list_add(q, &keys, key);
    }
    /* Finding a row's group by the other side's texts costs more than another aggregate. */
    const relation *other = relation_input(join, side == relation_input(join, 0));
    bool repeats = groups * MIN_ROWS_PER_GROUP <= side->estimated_rows;
    bool is_large = other->estimated_rows >= MIN_OTHER_ROWS;
    bool pays = text_keys >= MANY_TEXT_KEYS
                    ? repeats || (is_large && groups <= side->estimated_rows)
                    : repeats && is_large;
    pays |= filters >= MANY_FILTERS && groups * MIN_ROWS_PER_FILTERED_GROUP <= side->estimated_rows;
    return pays ? keys : (list){0};
}

/* Gives the result of a call with this filter, from a part that it adds to `partial` and a call
 * that it adds to `final`. The part is null in a row that an outer join has made up. */
static const expression *split_call(query *q, const expression *call, const expression *filter,
                                    list *partial, list *final)
{
    const position place = call->place;
    if (is_call_of(call, "avg")) {
        const expression *sum = make_call(q, place, "sum", call->arguments);
        const expression *count = make_call(q, place, "count", call->arguments);
        sum = make_cast(q, place, split_call(q, sum, filter, partial, final), call->schema, false);
        return CALL(q, place, "/", sum, split_call(q, count, filter, partial, final));
    }
    expression unfiltered = *call;
    unfiltered.filter = NULL;
    const expression *part =
        expression_of_column(q, define_once(q, partial, expression_new(q, &unfiltered)), place);
    bool counts = is_call_of(call, "count");
    if (counts && !call->arguments.count)
        part = CALL(q, place, "coalesce", part, expression_of_value(q, mr_long(1), place));
    expression of_parts = *CALL(q, place, counts ? "sum" : call->function->name, part);
    of_parts.filter = filter;
    const expression *whole =
        expression_of_column(q, define_once(q, final, expression_new(q, &of_parts)), place);
    if (counts)
        whole = CALL(q, place, "coalesce", whole, expression_of_value(q, mr_long(0), place));
    return make_cast(q, place, whole, call->schema, false);
}

static relation *split(estimates *known, relation *aggregate, relation *join, size_t side,
                       list keys)
{
    query *q = known->q;
    relation partial = {.kind = RELATION_AGGREGATE,
                        .place = aggregate->place,
                        .inputs = LIST(q, relation_input(join, side)),
                        .keys = keys};
    list results = {0};
    list final = {0};
    EACH(const column, each, aggregate->columns) {
        definition *result = pass_on(q, each);
        EACH(const definition, defined, aggregate->definitions) {
            if (defined->column != each)
                continue;
            const expression *call = with_filter(q, defined->value);
            result->value = split_call(q, call, call->filter, &partial.definitions, &final);
        }
        list_add(q, &results, result);
    }
    join->inputs.items[side] = relation_new(q, &partial);
    aggregate->definitions = final;
    relation *changed[] = {relation_input(join, side), join, aggregate};
    for (size_t i = 0; i < sizeof changed / sizeof *changed; i++) {
        relation_refresh(q, changed[i]);
        estimate(known, changed[i]);
    }
    relation *project = relation_project(q, aggregate, results);
    estimate(known, project);
    return project;
}

relation *aggregate_before_joins(estimates *known, relation *root)
{
    for (size_t i = 0; i < root->inputs.count; i++)
        root->inputs.items[i] = aggregate_before_joins(known, root->inputs.items[i]);
    relation *join = root->kind == RELATION_AGGREGATE ? relation_input(root, 0) : NULL;
    bool has_pairs = join && join->kind == RELATION_JOIN && join->join <= JOIN_FULL;
    for (size_t side = 0; has_pairs && side < 2; side++) {
        list keys = keys_for(known, root, join, relation_input(join, side));
        if (keys.count)
            return split(known, root, join, side, keys);
    }
    return root;
}
