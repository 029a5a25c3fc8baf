/*
 * groups.c - GROUP, whose bags are made only if nothing else will do.
 *
 * A bag of a group is a view: a condition on the input's rows, their fields and their order. A
 * function of a view is an aggregate, so it runs in the maps too. LIMIT and DISTINCT number the
 * rows in windows, which spill, and FLATTEN passes the rows on.
 */
#include "query/pig/scope.h"

typedef struct pig_group {
    query *q;
    position place;
    relation *rows;
    list keys;       /* of definition: each of the group's columns, from one of the rows */
    list partition;  /* of expression: those of the rows that tell groups apart */
    list aggregates; /* of definition */
    const expression *condition;
    list input_order; /* of sort_key. The planner drops its window if nothing uses it. */
    bool is_reordered;
    column_set numbers;           /* of rows, from windows */
    const expression *first_rows; /* the condition of a LIMIT that leaves no group empty */
} pig_group;

const expression *pig_add_window(query *q, relation **plan, const expression *call, list partition,
                                 list order)
{
    expression windowed = *call;
    windowed.over =
        NEW(q, window, partition, order, {.start.is_unbounded = true, .end.is_unbounded = true});
    const definition *added = define(q, call->function->name, expression_new(q, &windowed));
    *plan = relation_new(q, &(relation){.kind = RELATION_WINDOW,
                                        .place = call->place,
                                        .inputs = LIST(q, *plan),
                                        .definitions = LIST(q, added)});
    return expression_of_column(q, added->column, call->place);
}

/* Whether rows that are sorted by keys that end with this one cannot tie. */
static bool breaks_ties(const pig_group *group, const expression *last)
{
    return last->column && column_set_has(group->numbers, last->column);
}

/* An order in which rows that tie stay as they came, even after a window has moved them. */
static list order_or_input(const pig_group *group, list order)
{
    const sort_key *last = order.count ? order.items[order.count - 1] : NULL;
    if (!group->is_reordered || (last && breaks_ties(group, last->value)))
        return order;
    list full = {0};
    list_add_all(group->q, &full, order);
    list_add_all(group->q, &full, group->input_order);
    return full;
}

static const expression *lower_column(query *q, void *context, const expression *found)
{
    pig_group *group = context;
    EACH(const definition, key, group->keys)
        if (key->column == found->column)
            return key->value;
    EACH(const definition, each, group->aggregates) {
        if (each->column != found->column)
            continue;
        list order =
            is_call_of(each->value, "collect_list") ? order_or_input(group, (list){0}) : (list){0};
        group->is_reordered |= each->value->distinct;
        return pig_add_window(q, &group->rows, each->value, group->partition, order);
    }
    return NULL;
}

const expression *pig_for_rows(pig_group *group, const expression *value)
{
    return expression_rewrite(group->q, value, lower_column, group);
}

const expression *pig_aggregate(const pig_view *view, const expression *call)
{
    query *q = view->group->q;
    expression filtered = *call;
    filtered.filter = view->condition;
    filtered.distinct = view->is_distinct;
    return expression_of_column(
        q, define_once(q, &view->group->aggregates, expression_new(q, &filtered)), call->place);
}

/* Keeps the first `count` of the view's rows that agree on `alike`. */
static pig_view *keep_first(const pig_view *view, position place, list alike,
                            const expression *count, const expression **number)
{
    pig_group *group = view->group;
    query *q = group->q;
    list partition = {0};
    list_add_all(q, &partition, group->partition);
    if (view->condition)
        list_add(q, &partition, view->condition);
    list_add_all(q, &partition, alike);
    *number = pig_add_window(q, &group->rows, make_call(q, place, "row_number", (list){0}),
                             partition, order_or_input(group, view->order));
    column_set_add(q, &group->numbers, (*number)->column);
    group->is_reordered = true;
    return NEW(q, pig_view, group, view->fields,
               pig_both(q, view->condition, CALL(q, place, "<=", *number, count)),
               .order = view->order);
}

const pig_view *pig_plain_view(const pig_view *view, position place)
{
    query *q = view->group->q;
    const expression *number;
    return view->is_distinct ? keep_first(view, place, pig_keys(q, pig_values(q, view->fields)),
                                          expression_of_value(q, mr_int(1), place), &number)
                             : view;
}

const pig_view *pig_limit_view(const pig_view *view, position place, const expression *count)
{
    query *q = view->group->q;
    const expression *number;
    pig_view *kept = keep_first(view, place, (list){0}, pig_for_rows(view->group, count), &number);
    kept->order = pig_ascending(q, LIST(q, number));
    const expression *given = is_call_of(count, "cast") ? argument_of(count, 0) : count;
    if (!view->condition && is_whole(given->schema) && given->literal.tag &&
        given->literal.integer > 0)
        view->group->first_rows = kept->condition;
    return kept;
}

void pig_filter_groups(pig_group *group, const expression *condition)
{
    group->condition = pig_both(group->q, group->condition, condition);
}

static list add_keys(pig_group *group, list values)
{
    query *q = group->q;
    list own = {0};
    EACH(const expression, each, values) {
        const definition *key = define(q, "group", each);
        list_add(q, &group->keys, key);
        list_add(q, &own, expression_of_column(q, key->column, group->place));
    }
    return own;
}

list pig_join_to_groups(pig_group *group, relation *scalar)
{
    group->rows = relation_join(group->q, JOIN_SINGLE, group->rows, scalar, NULL);
    return add_keys(group, column_values(group->q, scalar->columns, scalar->place));
}

static void sort_each_group(pig_group *group, list order)
{
    query *q = group->q;
    list keys = pig_ascending(q, group->partition);
    list_add_all(q, &keys, order);
    group->rows = relation_new(q, &(relation){.kind = RELATION_DISTRIBUTE,
                                              .place = group->place,
                                              .inputs = LIST(q, group->rows),
                                              .partition = group->partition,
                                              .order = keys});
}

/* Whether the last window numbered the rows, in the order that is asked for. */
static bool is_in_order(const pig_group *group, list order)
{
    const sort_key *key = order.count == 1 ? order.items[0] : NULL;
    return key && !key->descending && group->rows->kind == RELATION_WINDOW &&
           key->value->column == ((const definition *)group->rows->definitions.items[0])->column;
}

static void end_in_rows(pig_rows *rows, pig_group *group, const pig_view *view)
{
    query *q = group->q;
    list values = expressions_rewrite(q, pig_values(q, rows->fields), lower_column, group);
    rows->fields = pig_with_values(q, rows->fields, values);
    rows->order = sort_keys_rewrite(q, rows->order, lower_column, group);
    const expression *condition = group->condition ? pig_for_rows(group, group->condition) : NULL;
    bool needs_sort = !is_in_order(group, view->order);
    group->rows = relation_filter(q, group->rows, pig_both(q, view->condition, condition));
    if (needs_sort)
        sort_each_group(group, order_or_input(group, view->order));
    rows->plan = group->rows;
}

/* If the aggregates take only each group's first rows, the others need not get as far. */
static void keep_aggregated_rows(pig_group *group)
{
    EACH(const definition, each, group->aggregates)
        if (!group->first_rows || each->value->filter != group->first_rows)
            return;
    group->rows = relation_filter(group->q, group->rows, group->first_rows);
}

void pig_end_group(pig_rows *rows, const pig_view *flattened)
{
    pig_group *group = rows->group;
    query *q = group->q;
    rows->group = NULL;
    if (flattened) {
        end_in_rows(rows, group, flattened);
        return;
    }
    keep_aggregated_rows(group);
    bool has_unsorted_bag = false;
    EACH(const definition, each, group->aggregates) {
        if (!is_call_of(each->value, "collect_list"))
            continue;
        const expression *item = argument_of(each->value, 0);
        has_unsorted_bag |= !is_call_of(item, "struct") ||
                            !breaks_ties(group, argument_of(item, item->arguments.count - 1));
    }
    if (has_unsorted_bag && group->is_reordered)
        sort_each_group(group, group->input_order);
    relation *groups = relation_new(q, &(relation){.kind = RELATION_AGGREGATE,
                                                   .place = group->place,
                                                   .inputs = LIST(q, group->rows),
                                                   .keys = group->keys,
                                                   .definitions = group->aggregates});
    rows->plan = relation_filter(q, groups, group->condition);
}

/* An input's fields, and then its keys of order if it was sorted. */
static list carried_values(query *q, const pig_grouped *input)
{
    list values = pig_values(q, input->rows.fields);
    EACH(const sort_key, key, input->rows.order)
        if (!input->rows.is_usual)
            list_add(q, &values, key->value);
    return values;
}

/* Each row has its keys, its input's number, and then every input's values or nulls for them. */
static relation *unite(query *q, position place, list inputs)
{
    list plans = {0};
    EACH(const pig_grouped, input, inputs) {
        list values = pig_values(q, input->keys);
        list_add(q, &values, expression_of_value(q, mr_int((int)plans.count), place));
        EACH(const pig_grouped, other, inputs) {
            list own = carried_values(q, other);
            EACH(const expression, each, own)
                list_add(q, &values, other == input ? each : pig_null(q, each->schema));
        }
        list_add(q, &plans, pig_define_all(q, input->rows.plan, &values));
    }
    return pig_union_of(q, place, plans);
}

/* Null keys of different inputs are different groups. */
static const expression *side_of_nulls(query *q, position place, list keys, const expression *side)
{
    list tests = {0};
    EACH(const expression, each, keys)
        list_add(q, &tests, CALL(q, place, "isnull", each));
    return CALL(q, place, "when", make_call(q, place, "or", tests), side);
}

/* Moves *values past those of this input. */
static pig_view *view_of(pig_group *group, const pig_grouped *input, void ***values)
{
    query *q = group->q;
    list fields = pig_row_fields(q, input->rows);
    pig_view *view =
        NEW(q, pig_view, group,
            .fields = pig_with_values(q, fields, (list){*values, .count = fields.count}));
    *values += fields.count;
    EACH(const sort_key, key, input->rows.order)
        if (!input->rows.is_usual)
            list_add(q, &view->order,
                     NEW(q, sort_key, *(*values)++, key->descending, key->nulls_first));
    return view;
}

pig_rows pig_group_rows(query *q, position place, list inputs)
{
    pig_group *group = NEW(q, pig_group, q, place, .rows = unite(q, place, inputs));
    list types = ((const pig_grouped *)inputs.items[0])->keys;
    list columns = column_values(q, group->rows->columns, place);
    const expression *side = columns.items[types.count];
    group->partition = list_from(q, (const void *const *)columns.items, types.count);
    for (size_t i = 0; i < types.count; i++)
        group->partition.items[i] = (void *)pig_key(q, columns.items[i]);
    if (inputs.count > 1)
        list_add(q, &group->partition, side_of_nulls(q, place, group->partition, side));
    list own = add_keys(group, group->partition);
    /* A group of 1.5 and 1.50 is named by the one with fewer places. */
    list shown = {0};
    for (size_t i = 0; i < types.count; i++)
        list_add(q, &shown,
                 group->partition.items[i] == columns.items[i]
                     ? pig_at(own, i)
                     : pig_aggregate(&(pig_view){.group = group},
                                     CALL(q, place, "min", columns.items[i])));
    const expression *number = make_call(q, place, "row_number", (list){0});
    group->input_order = pig_ascending(
        q, LIST(q, pig_add_window(q, &group->rows, number, group->partition, (list){0})));

    list keys = pig_with_values(q, types, shown);
    const pig_field *key = keys.count > 1 ? pig_tuple_of(q, place, keys) : keys.items[0];
    pig_rows rows = {.fields = LIST(q, pig_named(q, pig_with_value(q, key, key->value), "group")),
                     .order = pig_ascending(q, own),
                     .is_usual = true,
                     .group = group};
    void **values = columns.items + types.count + 1;
    EACH(const pig_grouped, input, inputs) {
        pig_view *view = view_of(group, input, &values);
        if (inputs.count > 1)
            view->condition =
                CALL(q, place, "=", side,
                     expression_of_value(q, mr_int((int)rows.fields.count - 1), place));
        const pig_field *type = pig_bag_type(q, pig_type_of_all(q, view->fields));
        list_add(q, &rows.fields,
                 NEW(q, pig_field, input->name, type->schema, type->parts, .view = view));
        if (input->is_inner)
            pig_filter_groups(group,
                              CALL(q, place, ">",
                                   pig_aggregate(view, make_call(q, place, "count", (list){0})),
                                   expression_of_value(q, mr_int(0), place)));
    }
    return rows;
}
