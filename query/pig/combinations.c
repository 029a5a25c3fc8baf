/* combinations.c - the operators that bring rows together: JOIN, CROSS, UNION, GROUP and CUBE. */
#include "query/pig/scope.h"

#include <strings.h>

enum { MAX_CUBE_SETS = 4096 };

static pig_grouped *bind_input(pig_binder *binder, const pig_statement *user,
                               const pig_input *input)
{
    query *q = binder->q;
    pig_grouped *made = NEW(q, pig_grouped, pig_bind_values(binder, input->from), input->name, {0},
                            input->is_inner);
    pig_scope scope = pig_scope_of(binder, &made->rows);
    list keys = pig_bind_columns(&scope, input->keys);
    if (pig_has_spliced(keys))
        keys = LIST(q, pig_tuple_of(q, user->place, keys));
    EACH(const pig_field, key, keys) {
        if (pig_is_bag(key) || strstr(key->schema->text, "map<"))
            query_fail(q, user->place, "a bag or a map cannot be a key");
        list_add(q, &made->keys, pig_materialize(q, user->place, key));
    }
    if (!keys.count && user->kind == PIG_GROUP)
        list_add(q, &made->keys,
                 pig_field_of(q, expression_of_value(q, mr_string("all"), user->place)));
    return made;
}

/* Gives a list of pig_grouped, whose keys have been cast to common types. */
static list bind_inputs(pig_binder *binder, const pig_statement *user)
{
    query *q = binder->q;
    list inputs = {0};
    list types = {0};
    EACH(const pig_input, input, user->inputs) {
        EACH(const pig_grouped, earlier, inputs)
            if (user->kind != PIG_UNION && strcmp(earlier->name, input->name) == 0 &&
                strcmp(input->name, PIG_NO_ALIAS) != 0)
                query_fail(q, user->place,
                           "%s is here twice; copy it, as in B = FOREACH %s GENERATE *",
                           input->name, input->name);
        pig_grouped *made = bind_input(binder, user, input);
        if (!inputs.count)
            list_add_all(q, &types, made->keys);
        if (made->keys.count != types.count)
            query_fail(q, user->place, "each input needs the same number of keys");
        for (size_t i = 0; i < types.count; i++) {
            const pig_field *common = pig_common_type(q, types.items[i], made->keys.items[i]);
            if (!common)
                query_fail(q, user->place, "a key of type %.100s cannot match one of type %.100s",
                           pig_type_text(q, types.items[i]), pig_type_text(q, made->keys.items[i]));
            types.items[i] = (void *)common;
        }
        list_add(q, &inputs, made);
    }
    EACH(pig_grouped, each, inputs)
        for (size_t i = 0; i < types.count; i++)
            each->keys.items[i] =
                (void *)pig_cast(q, user->place, each->keys.items[i], types.items[i]);
    return inputs;
}

pig_rows pig_bind_group(pig_binder *binder, const pig_statement *group)
{
    return pig_group_rows(binder->q, group->place, bind_inputs(binder, group));
}

pig_rows pig_bind_join(pig_binder *binder, const pig_statement *join)
{
    query *q = binder->q;
    position place = join->place;
    list inputs = bind_inputs(binder, join);
    pig_rows joined = {.is_usual = true};
    list fields = {0};
    list keys = {0};
    EACH(const pig_grouped, each, inputs) {
        bool may_be_missing =
            join->join == JOIN_FULL || join->join == (joined.plan ? JOIN_LEFT : JOIN_RIGHT);
        if (each->rows.is_open && may_be_missing)
            query_fail(q, place, "an outer join needs a schema for %s; give one with AS",
                       each->name);
        list values = pig_values(q, each->rows.fields);
        EACH(const pig_field, key, each->keys)
            list_add(q, &values, pig_key(q, key->value));
        relation *plan = pig_define_all(q, each->rows.plan, &values);
        plan->place = place;
        list_add_all(
            q, &fields,
            pig_prefixed(q, each->name, pig_with_values(q, pig_row_fields(q, each->rows), values)));
        const expression *condition = NULL;
        for (size_t i = 0; i < each->keys.count; i++) {
            const expression *key = values.items[each->rows.fields.count + i];
            if (!joined.plan) {
                list_add(q, &keys, key);
                continue;
            }
            condition = pig_both(q, condition, CALL(q, place, "=", pig_at(keys, i), key));
            if (join->join != JOIN_INNER)
                keys.items[i] = (void *)CALL(q, place, "coalesce", keys.items[i], key);
        }
        joined.plan =
            joined.plan ? relation_join(q, join->join, joined.plan, plan, condition) : plan;
    }
    joined.order = pig_ascending(q, keys);
    pig_set_fields(q, place, &joined, fields);
    return joined;
}

static const pig_field *united_type(query *q, const pig_field *a, const pig_field *b)
{
    const pig_field *common = pig_common_type(q, a, b);
    common = common ? common : pig_named(q, pig_type(q, MR_SCHEMA_BINARY), a->name);
    return pig_is(common, MR_SCHEMA_BINARY) && !common->origin
               ? pig_untyped(q, common, LIST(q, a, b))
               : common;
}

/* A name with a prefix is the same field as that name alone. */
static long find_namesake(list fields, const char *name)
{
    for (size_t i = 0; i < fields.count; i++) {
        const char *own = ((const pig_field *)fields.items[i])->name;
        const char *longer = strlen(own) > strlen(name) ? own : name;
        const char *shorter = longer == own ? name : own;
        if (strcmp(own, name) == 0 ||
            (strrchr(longer, ':') && strcmp(strrchr(longer, ':') + 1, shorter) == 0))
            return (long)i;
    }
    return -1;
}

static list types_by_name(query *q, position place, list inputs)
{
    list types = {0};
    EACH(const pig_grouped, input, inputs)
        EACH(const pig_field, each, input->rows.fields) {
            if (!each->name || input->rows.is_open)
                query_fail(q, place, "UNION ONSCHEMA needs a name for every field of %s",
                           input->name);
            long index = find_namesake(types, each->name);
            if (index < 0) {
                list_add(q, &types, each);
                continue;
            }
            const pig_field *common = pig_common_type(q, types.items[index], each);
            if (!common)
                query_fail(q, place, "%.100s is a %.100s in one input and a %.100s in another",
                           each->name, pig_type_text(q, types.items[index]),
                           pig_type_text(q, each));
            types.items[index] =
                (void *)(strchr(common->name, ':') ? pig_named(q, common, each->name) : common);
        }
    return types;
}

/* None if the result has no schema. */
static list types_by_position(query *q, list inputs)
{
    list types = {0};
    list_add_all(q, &types, ((const pig_grouped *)pig_at(inputs, 0))->rows.fields);
    EACH(const pig_grouped, input, inputs) {
        if (input->rows.is_open || input->rows.fields.count != types.count)
            return (list){0};
        for (size_t i = 0; i < types.count; i++)
            types.items[i] = (void *)united_type(q, types.items[i], input->rows.fields.items[i]);
    }
    return types;
}

pig_rows pig_bind_union(pig_binder *binder, const pig_statement *all)
{
    query *q = binder->q;
    position place = all->place;
    list inputs = bind_inputs(binder, all);
    list types = all->is_on_schema ? types_by_name(q, place, inputs) : types_by_position(q, inputs);
    pig_rows united = {.is_open = !types.count};
    if (united.is_open) {
        const pig_field *open = NULL;
        EACH(const pig_grouped, input, inputs) {
            const pig_field *own = pig_open_type(q, pig_row_fields(q, input->rows));
            open = open ? pig_either_open_type(q, open, own) : own;
        }
        types = LIST(q, open);
    }
    list plans = {0};
    EACH(const pig_grouped, input, inputs) {
        list fields = united.is_open
                          ? LIST(q, pig_tuple_of(q, place, pig_row_fields(q, input->rows)))
                          : input->rows.fields;
        list values = {0};
        EACH(const pig_field, type, types) {
            long index = all->is_on_schema ? find_namesake(fields, type->name) : (long)values.count;
            list_add(q, &values,
                     index < 0
                         ? pig_null(q, type->schema)
                         : pig_convert(q, place, ((const pig_field *)fields.items[index])->value,
                                       type->schema));
        }
        list_add(q, &plans, pig_define_all(q, input->rows.plan, &values));
    }
    united.plan = pig_union_of(q, place, plans);
    united.fields = pig_with_values(q, types, column_values(q, united.plan->columns, place));
    return united;
}

/* Each set of `sets` with each way to leave out some of `count` more dimensions, as bits. */
static list add_sets(query *q, const pig_term *call, list sets, size_t first, size_t count)
{
    bool is_rollup = strcasecmp(call->name, "ROLLUP") == 0;
    if (first + count > 62 ||
        (double)(is_rollup ? count + 1 : 1ULL << count) * (double)sets.count > MAX_CUBE_SETS)
        query_fail(q, call->place, "a CUBE may have at most %d combinations of 62 dimensions",
                   MAX_CUBE_SETS);
    list more = {0};
    EACH(const expression, set, sets)
        for (int64_t i = 0; i < (is_rollup ? (int64_t)count + 1 : INT64_C(1) << count); i++) {
            int64_t left_out = is_rollup ? (INT64_C(1) << count) - (INT64_C(1) << i) : i;
            list_add(q, &more,
                     expression_of_value(q, mr_long(set->literal.integer | left_out << first),
                                         call->place));
        }
    return more;
}

/* A null stands for all values, so a dimension's own nulls are renamed. */
static const expression *without_nulls(query *q, position place, const expression *value)
{
    const mr_schema *schema = value->schema;
    if (pig_is_dimension(schema))
        return pig_call(q, place, "?$0.tag ? $0 : sql_make($r, (mr_value[]){mr_bool(true), $0}, 2)",
                        schema, LIST(q, value));
    if (schema->id == MR_SCHEMA_STRING || schema->id == MR_SCHEMA_BINARY)
        return CALL(
            q, place, "coalesce", value,
            pig_convert(q, place, expression_of_value(q, mr_string(PIG_UNKNOWN), place), schema));
    if (!pig_is_scalar(schema))
        return CALL(
            q, place, "coalesce", value,
            pig_call(q, place,
                     "!sql_fail($p, \"a dimension that is a tuple is null; give CUBE its fields\")",
                     schema, (list){0}));
    return pig_call(q, place, "?sql_make($r, (mr_value[]){mr_bool(!$0.tag), $0}, 2)",
                    mr_schema_named(q->task, query_format(q, PIG_DIMENSION "%s>", schema->text)),
                    LIST(q, value));
}

static const pig_field *dimension_in(query *q, position place, const pig_field *field,
                                     const expression *set, size_t index)
{
    const expression *bit =
        CALL(q, place, "&", set, expression_of_value(q, mr_long(INT64_C(1) << index), place));
    const expression *value =
        CALL(q, place, "when", CALL(q, place, "=", bit, expression_of_value(q, mr_long(0), place)),
             without_nulls(q, place, field->value));
    return NEW(q, pig_field, field->name, value->schema, field->parts, value,
               .hides_numbers = field->hides_numbers,
               .origin = pig_is(field, MR_SCHEMA_BINARY) ? NULL : field->origin);
}

pig_rows pig_bind_cube(pig_binder *binder, const pig_statement *cube, pig_rows rows)
{
    query *q = binder->q;
    position place = cube->place;
    if (rows.is_open)
        query_fail(q, place, "CUBE needs a schema; give one with AS");
    pig_scope scope = pig_scope_of(binder, &rows);
    list dimensions = {0};
    list sets = LIST(q, expression_of_value(q, mr_long(0), place));
    EACH(const pig_item, item, cube->items) {
        list own = pig_bind_columns(&scope, item->term->arguments);
        sets = add_sets(q, item->term, sets, dimensions.count, own.count);
        list_add_all(q, &dimensions, own);
    }
    const expression *set =
        pig_generate(q, &rows.plan, CALL(q, place, "explode", make_call(q, place, "array", sets)))
            .items[0];
    pig_grouped input = {{.plan = rows.plan}, .name = "cube"};
    EACH(const pig_field, each, dimensions)
        list_add(q, &input.keys,
                 dimension_in(q, place, pig_materialize(q, place, each), set, input.keys.count));
    list_add_all(q, &input.rows.fields, input.keys);
    EACH(const pig_field, field, rows.fields) {
        bool is_dimension = false;
        EACH(const pig_field, each, dimensions)
            is_dimension |= each == field;
        if (!is_dimension)
            list_add(q, &input.rows.fields, field);
    }
    return pig_group_rows(q, place, LIST(q, &input));
}
