/* bags.c - the operators of a nested block and the aggregate functions, on views and on values. */
#include "base/words.h"
#include "query/pig/scope.h"

static const pig_field *as_bag(query *q, position place, const pig_field *bag)
{
    if (pig_is(bag, MR_SCHEMA_BINARY))
        return pig_cast(q, place, bag, pig_bag_type(q, pig_tuple_type(q, (list){0})));
    if (!pig_is_bag(bag))
        query_fail(q, place, "expected a bag, such as one that GROUP gives, but this is a %.100s",
                   pig_type_text(q, bag));
    return bag;
}

static const pig_field *with_view(query *q, const pig_field *type, const pig_view *view)
{
    return NEW(q, pig_field, type->name, type->schema, type->parts, .view = view);
}

static pig_view *copy_view(query *q, const pig_field *bag)
{
    return query_copy(q, bag->view, sizeof *bag->view);
}

pig_cursor pig_open_bag(query *q, position place, const pig_field *bag)
{
    bag = as_bag(q, place, bag);
    if (bag->view)
        return (pig_cursor){q, place, with_view(q, bag, pig_plain_view(bag->view, place)),
                            .fields = bag->view->fields};
    const column *each = column_new(q, "tuple", pig_part(bag, 0)->schema);
    const pig_field *tuple =
        pig_with_value(q, pig_part(bag, 0), expression_of_column(q, each, place));
    return (pig_cursor){q, place, bag, pig_spread(q, place, tuple), each};
}

static const expression *for_each(pig_cursor at, const expression *condition,
                                  const expression *item)
{
    return pig_for_each(at.q, at.place, at.bag->value, at.each, condition, item);
}

const pig_field *pig_filter_bag(pig_cursor at, const expression *condition)
{
    query *q = at.q;
    if (at.each)
        return pig_with_value(q, at.bag,
                              for_each(at, condition, expression_of_column(q, at.each, at.place)));
    pig_view *view = copy_view(q, at.bag);
    view->condition = pig_both(q, view->condition, pig_for_rows(view->group, condition));
    return with_view(q, at.bag, view);
}

const pig_field *pig_map_bag(pig_cursor at, list fields, const char *tuple_name)
{
    query *q = at.q;
    const pig_field *tuple = pig_named(q, pig_tuple_of(q, at.place, fields), tuple_name);
    const pig_field *type = pig_named(q, pig_bag_type(q, tuple), at.bag->name);
    if (at.each)
        return pig_with_value(q, type, for_each(at, NULL, tuple->value));
    pig_view *view = copy_view(q, at.bag);
    view->fields =
        pig_spread(q, at.place, pig_with_value(q, tuple, pig_for_rows(view->group, tuple->value)));
    return with_view(q, type, view);
}

/* What pig_sort takes for each tuple. */
static const expression *with_keys(query *q, position place, const expression *tuple, list order)
{
    list values = LIST(q, tuple);
    EACH(const sort_key, key, order)
        list_add(q, &values, key->value);
    return make_call(q, place, "struct", values);
}

/* A string with an "a" or a "d" for each sort_key. */
static const expression *directions_of(query *q, position place, list order)
{
    char *directions = query_alloc(q, order.count + 1);
    for (size_t i = 0; i < order.count; i++)
        directions[i] = ((const sort_key *)order.items[i])->descending ? 'd' : 'a';
    return expression_of_value(q, mr_string(directions), place);
}

static const expression *sorted(query *q, const pig_field *type, const expression *keyed,
                                list order)
{
    return pig_call(q, keyed->place, "pig_sort($s, $0, $1, $r)", type->schema,
                    LIST(q, keyed, directions_of(q, keyed->place, order)));
}

const pig_field *pig_order_bag(pig_cursor at, list order)
{
    query *q = at.q;
    if (at.each) {
        const expression *keyed =
            with_keys(q, at.place, expression_of_column(q, at.each, at.place), order);
        return pig_with_value(q, at.bag, sorted(q, at.bag, for_each(at, NULL, keyed), order));
    }
    pig_view *view = copy_view(q, at.bag);
    view->order = (list){0};
    EACH(const sort_key, key, order)
        list_add(q, &view->order,
                 NEW(q, sort_key, pig_for_rows(view->group, key->value), key->descending,
                     key->nulls_first));
    list_add_all(q, &view->order, at.bag->view->order);
    return with_view(q, at.bag, view);
}

const pig_field *pig_limit_bag(pig_cursor at, const expression *count)
{
    query *q = at.q;
    if (!at.each)
        return with_view(q, at.bag, pig_limit_view(at.bag->view, at.place, count));
    return pig_with_value(q, at.bag,
                          pig_call(q, at.place, "pig_limit($s, $0, $1)", at.bag->schema,
                                   LIST(q, at.bag->value, count)));
}

const pig_field *pig_distinct_bag(query *q, position place, const pig_field *bag)
{
    bag = as_bag(q, place, bag);
    if (!bag->view)
        return pig_with_value(q, bag, pig_except(q, place, bag->value, NULL));
    pig_view *view = copy_view(q, bag);
    view->is_distinct = true;
    return with_view(q, bag, view);
}

const expression *pig_collect(query *q, position place, const pig_field *bag)
{
    const pig_view *view = pig_plain_view(bag->view, place);
    const expression *tuple = pig_tuple_of(q, place, view->fields)->value;
    if (!view->order.count)
        return pig_aggregate(view, CALL(q, place, "collect_list", tuple));
    const expression *keyed = with_keys(q, place, tuple, view->order);
    return sorted(q, bag, pig_aggregate(view, CALL(q, place, "collect_list", keyed)), view->order);
}

/* The first field, in the type in which the function works. */
static const expression *folded_value(pig_cursor at, const char *name)
{
    query *q = at.q;
    const pig_field *first = pig_nth(q, at.place, at.fields, 0);
    if (mr_starts_with(mr_string(name), "COUNT"))
        return first->value;
    first = pig_known(q, at.place, first);
    bool is_sum = is_listed(name, "SUM AVG");
    const mr_schema *schema = first->schema;
    if (pig_is(first, MR_SCHEMA_BINARY) || (is_sum && pig_is(first, MR_SCHEMA_FLOAT)))
        schema = simple_schema(q, MR_SCHEMA_DOUBLE);
    else if (is_sum && is_whole(schema))
        schema = simple_schema(q, MR_SCHEMA_BIGINT);
    if (at.fields.count > 1 || !pig_is_scalar(schema) || schema->id == MR_SCHEMA_BOOLEAN ||
        (is_sum && !pig_is_number(schema)))
        query_fail(q, at.place, "%s cannot take %.200s; give it one field of %s, as in %s(A.x)",
                   name, pig_type_text(q, at.bag), is_sum ? "numbers" : "numbers, text or times",
                   name);
    return pig_convert(q, at.place, first->value, schema);
}

static const expression *fold_value(pig_cursor at, const char *name, const expression *item)
{
    query *q = at.q;
    position place = at.place;
    const expression *items =
        item ? for_each(at, CALL(q, place, "isnotnull", item), item) : at.bag->value;
    if (is_listed(name, "MIN MAX"))
        return CALL(q, place, name[1] == 'I' ? "array_min" : "array_max", items);
    if (*name == 'C' || !item)
        return pig_call(q, place, "mr_long((int64_t)mr_row_count($s, $0))",
                        simple_schema(q, MR_SCHEMA_BIGINT), LIST(q, items));
    if (pig_is_bigdecimal(item->schema))
        return pig_call(q, place, query_format(q, "pig_total_of($p, $s, $0, %d)", *name == 'A'),
                        item->schema, LIST(q, items));
    const expression *sum = pig_call(q, place, "pig_sum($p, $s, $0)", item->schema, LIST(q, items));
    return *name == 'S' ? sum : CALL(q, place, "/", sum, CALL(q, place, "size", items));
}

const pig_field *pig_fold_bag(query *q, position place, const char *name, const pig_field *bag)
{
    bool counts_all = strcmp(name, "COUNT_STAR") == 0;
    /* An aggregate drops the repeats of one field faster than a window does. */
    bool is_one_field = bag->view && bag->view->fields.count == 1 &&
                        !pig_has_spliced(bag->view->fields) &&
                        (!pig_is(bag->view->fields.items[0], MR_SCHEMA_BINARY) || *name == 'C');
    pig_cursor at = is_one_field && !counts_all
                        ? (pig_cursor){q, place, bag, .fields = bag->view->fields}
                        : pig_open_bag(q, place, bag);
    const expression *item = counts_all ? NULL : folded_value(at, name);
    /* As in Java, a NaN wins both MIN and MAX. */
    const expression *given = item;
    const bool is_keyed = item && *name == 'M' && is_real(item->schema);
    if (is_keyed)
        item = pig_call(q, place, query_format(q, "pig_real_key($0, %d)", name[1] == 'I'),
                        simple_schema(q, MR_SCHEMA_BIGINT), LIST(q, item));
    else if (item && *name == 'C' && at.bag->view && at.bag->view->is_distinct)
        item = pig_key(q, item);
    const char *aggregate = *name == 'C'     ? "count"
                            : *name == 'S'   ? "sum"
                            : *name == 'A'   ? "avg"
                            : name[1] == 'I' ? "min"
                                             : "max";
    bool is_total = item && pig_is_bigdecimal(item->schema) && is_listed(name, "SUM AVG");
    const expression *result =
        at.each
            ? fold_value(at, name, item)
            : pig_aggregate(at.bag->view, is_total ? pig_total_call(q, place, item, *name == 'A')
                                                   : make_call(q, place, aggregate,
                                                               item ? LIST(q, item) : (list){0}));
    if (is_keyed)
        result = pig_call(q, place, "pig_real_of_key($0, (mr_kind)$r->id)", given->schema,
                          LIST(q, result));
    if (*name == 'A' && !is_total)
        result = pig_convert(q, place, result, simple_schema(q, MR_SCHEMA_DOUBLE));
    const mr_schema *origin = *name != 'A' && pig_is_bigdecimal(result->schema)
                                  ? pig_nth(q, place, at.fields, 0)->origin
                                  : NULL;
    if (origin && is_total)
        origin = mr_schema_decimal(q->task, MR_MAX_PRECISION, origin->scale);
    return NEW(q, pig_field, .schema = result->schema, .value = result, .origin = origin);
}
