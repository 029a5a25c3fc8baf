/* plans.c - small pieces of plans. */
#include "query/pig/scope.h"

relation *pig_define_all(query *q, relation *plan, list *values)
{
    list definitions = {0};
    EACH(const expression, each, *values)
        list_add(q, &definitions, define(q, each->column ? each->column->name : "value", each));
    plan = relation_project(q, plan, definitions);
    *values = column_values(q, plan->columns, plan->place);
    return plan;
}

list pig_with_values(query *q, list fields, list values)
{
    list made = {0};
    EACH(const pig_field, each, fields) {
        pig_field *copy = query_copy(q, each, sizeof *each);
        copy->value = values.items[made.count];
        list_add(q, &made, copy);
    }
    return made;
}

list pig_generate(query *q, relation **plan, const expression *call)
{
    list columns = {0};
    for (size_t i = 0; i < call->schema->count; i++)
        list_add(q, &columns, column_new(q, "item", call->schema->children[i]));
    *plan = relation_new(q, &(relation){.kind = RELATION_GENERATE,
                                        .place = call->place,
                                        .inputs = LIST(q, *plan),
                                        .columns = columns,
                                        .generator = call});
    return column_values(q, columns, call->place);
}

list pig_ascending(query *q, list values)
{
    list order = {0};
    EACH(const expression, each, values)
        if (!strstr(each->schema->text, "map<"))
            list_add(q, &order, NEW(q, sort_key, each, .nulls_first = true));
    return order;
}

relation *pig_union_of(query *q, position place, list plans)
{
    if (plans.count == 1)
        return plans.items[0];
    return relation_new(
        q, &(relation){.kind = RELATION_UNION,
                       .place = place,
                       .inputs = plans,
                       .columns = columns_like(q, ((const relation *)plans.items[0])->columns)});
}
