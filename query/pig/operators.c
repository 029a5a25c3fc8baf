/* operators.c - the type rules of Pig's arithmetic, comparisons and logic. */
#include "base/words.h"
#include "query/pig/scope.h"

#include <math.h>

/* Gives the values of the operands from `first` on, all of one type. */
static list bind_alike(const pig_scope *scope, const pig_term *term, size_t first,
                       const pig_field **type)
{
    query *q = scope->q;
    list fields = pig_bind_columns(
        scope, (list){term->arguments.items + first, .count = term->arguments.count - first});
    const pig_field *a = fields.items[0];
    const pig_field *b = fields.items[fields.count - 1];
    if (!(*type = pig_common_type(q, a, b)))
        query_fail(q, term->place, "%s cannot take a %.100s and a %.100s; cast one of them",
                   term->name, pig_type_text(q, a), pig_type_text(q, b));
    if (!is_listed(term->name, "? case"))
        *type = pig_known_type(q, *type);
    bool is_untyped = pig_is(*type, MR_SCHEMA_BINARY) || pig_is(*type, MR_SCHEMA_VOID);
    if (is_untyped && is_listed(term->name, "+ - * / % negative"))
        *type = pig_type(q, *term->name == '%' ? MR_SCHEMA_BIGINT : MR_SCHEMA_DOUBLE);
    list values = {0};
    EACH(const pig_field, each, fields)
        list_add(q, &values, pig_convert(q, term->place, each->value, (*type)->schema));
    return values;
}

static const expression *bind_arithmetic(const pig_scope *scope, const pig_term *term)
{
    query *q = scope->q;
    const pig_field *type;
    list values = bind_alike(scope, term, 0, &type);
    if (pig_is_bigdecimal(type->schema) && *term->name != '%')
        return pig_call(q, term->place,
                        values.count == 1
                            ? "pig_negate($0, false)"
                            : query_format(q, "pig_calculate($p, '%c', $0, $1)", *term->name),
                        type->schema, values);
    if (!is_number(type->schema) ||
        (*term->name == '%' && (pig_is(type, MR_SCHEMA_FLOAT) || pig_is(type, MR_SCHEMA_DOUBLE))))
        query_fail(q, term->place, "%s takes %snumbers, but this is a %.100s", term->name,
                   *term->name == '%' ? "whole " : "", pig_type_text(q, type));
    if (strchr("/%", *term->name))
        return pig_call(q, term->place,
                        query_format(q, "pig_divide($p, '%c', $0, $1)", *term->name), type->schema,
                        values);
    return make_call(q, term->place, term->name, values);
}

static const expression *bind_comparison(const pig_scope *scope, const pig_term *term)
{
    query *q = scope->q;
    const pig_field *type;
    list values = bind_alike(scope, term, 0, &type);
    bool is_equality = strchr("=!", *term->name);
    if (pig_is_bag(type) ||
        (!is_equality && (!pig_is_scalar(type->schema) || pig_is(type, MR_SCHEMA_BOOLEAN))))
        query_fail(q, term->place, "%s cannot compare values of type %.100s", term->name,
                   pig_type_text(q, type));
    /* Only two zeros compare otherwise than in SQL, and a scan can test a plain column early. */
    bool needs_keys = true;
    EACH(const expression, each, values)
        needs_keys &= !mr_is_real(each->literal) || fpclassify(each->literal.real) == FP_ZERO;
    for (size_t i = 0; needs_keys && i < values.count; i++)
        values.items[i] = (void *)(pig_is(type, MR_SCHEMA_INSTANT)
                                       ? pig_convert(q, term->place, values.items[i],
                                                     simple_schema(q, MR_SCHEMA_BIGINT))
                                       : pig_key(q, values.items[i]));
    return make_call(q, term->place,
                     !is_equality         ? term->name
                     : *term->name == '=' ? "="
                                          : "<>",
                     values);
}

static const expression *bind_logic(const pig_scope *scope, const pig_term *term)
{
    list values = {0};
    EACH(const pig_term, each, term->arguments)
        list_add(scope->q, &values, pig_bind_as(scope, each, MR_SCHEMA_BOOLEAN));
    return make_call(scope->q, term->place, term->name, values);
}

static const expression *bind_match(const pig_scope *scope, const pig_term *term)
{
    query *q = scope->q;
    position place = term->place;
    const expression *subject = pig_bind_as(scope, term->arguments.items[0], MR_SCHEMA_STRING);
    return CALL(q, place, "rlike", subject,
                CALL(q, place, "concat", expression_of_value(q, mr_string("\\A(?:"), place),
                     pig_bind_as(scope, term->arguments.items[1], MR_SCHEMA_STRING),
                     expression_of_value(q, mr_string(")\\z"), place)));
}

/* A null condition gives a null. */
static const pig_field *bind_choice(const pig_scope *scope, const pig_term *term)
{
    query *q = scope->q;
    position place = term->place;
    const expression *condition = pig_bind_as(scope, term->arguments.items[0], MR_SCHEMA_BOOLEAN);
    const pig_field *type;
    list values = bind_alike(scope, term, 1, &type);
    return pig_with_value(q, pig_named(q, type, NULL),
                          CALL(q, place, "case", condition,
                               expression_of_value(q, mr_bool(true), place), pig_at(values, 0),
                               expression_of_value(q, mr_bool(false), place), values.items[1]));
}

static const pig_field *bind_lookup(const pig_scope *scope, const pig_term *term)
{
    query *q = scope->q;
    list both = pig_bind_columns(scope, term->arguments);
    const pig_field *map = both.items[0];
    if (pig_is(map, MR_SCHEMA_BINARY))
        map = pig_cast(q, term->place, map, pig_map_type(q, map));
    if (!pig_is(map, MR_SCHEMA_MAP))
        query_fail(q, term->place, "# needs a map, but this is a %.100s", pig_type_text(q, map));
    const pig_field *key = pig_cast(q, term->place, both.items[1], pig_type(q, MR_SCHEMA_STRING));
    return pig_with_value(q, pig_part(map, 0),
                          CALL(q, term->place, "index", map->value, key->value));
}

const pig_field *pig_bind_operator(const pig_scope *scope, const pig_term *term)
{
    query *q = scope->q;
    const char *name = term->name;
    if (is_listed(name, "? case"))
        return bind_choice(scope, term);
    if (*name == '#')
        return bind_lookup(scope, term);
    if (is_listed(name, "isnull isnotnull"))
        return pig_field_of(q, make_call(q, term->place, name,
                                         pig_values(q, pig_bind_columns(scope, term->arguments))));
    return pig_field_of(q, (is_listed(name, "+ - * / % negative")     ? bind_arithmetic
                            : is_listed(name, "and or not isnottrue") ? bind_logic
                            : is_listed(name, "matches")              ? bind_match
                                                         : bind_comparison)(scope, term));
}
