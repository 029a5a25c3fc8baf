/* subtypes.c - Hive's rules for char, varchar and the intervals, on top of those for schemas. */
#include "query/functions/table.h"

static bool is_one_of(query *q, const char *name, const char *names)
{
    return strstr(query_format(q, " %s ", names), query_format(q, " %s ", name));
}

const char *type_name(query *q, const mr_schema *schema, subtype of)
{
    static const char *const names[] = {NULL, "varchar", "char", "interval_year_month",
                                        "interval_day_time"};
    if (of.length)
        return query_format(q, "%s(%d)", names[of.kind], of.length);
    if (of.kind)
        return names[of.kind];
    return schema->id == MR_SCHEMA_INSTANT ? "timestamp with local time zone" : schema->text;
}

const expression *with_subtype(query *q, const expression *value, subtype given)
{
    if (!given.kind && !value->subtype.kind)
        return value;
    expression changed = *value;
    changed.subtype = given;
    return expression_new(q, &changed);
}

static const expression *plain(query *q, const expression *value)
{
    return with_subtype(q, value, (subtype){0});
}

const expression *make_subtype_cast(query *q, position place, const expression *value,
                                    subtype wanted)
{
    if (wanted.kind >= SUBTYPE_YEAR_MONTH)
        return value->subtype.kind == wanted.kind
                   ? value
                   : SQL_CALL(q, place, type_name(q, value->schema, wanted), value);
    if (is_interval(value))
        value = CALL(q, place, "interval_text", plain(q, value));
    if (!wanted.kind)
        return plain(q, value);
    value = make_cast(q, place, value, simple_schema(q, MR_SCHEMA_STRING), false);
    value = CALL(q, place, "varchar", value, expression_of_value(q, mr_long(wanted.length), place));
    return with_subtype(q, wanted.kind == SUBTYPE_CHAR ? CALL(q, place, "rtrim", value) : value,
                        wanted);
}

const expression *make_printable(query *q, const expression *value)
{
    position place = value->place;
    if (value->subtype.kind != SUBTYPE_CHAR)
        return make_subtype_cast(q, place, value, (subtype){0});
    return CALL(q, place, "rpad", value,
                expression_of_value(q, mr_int(value->subtype.length), place),
                expression_of_value(q, mr_string(" "), place));
}

subtype common_subtype(query *q, list values)
{
    const expression *first = NULL;
    subtype common = {0};
    bool differs = false;
    EACH(const expression, each, values) {
        if (each->schema->id == MR_SCHEMA_VOID)
            continue;
        first = first ? first : each;
        differs |= each->subtype.kind != first->subtype.kind;
        if (differs && (is_interval(first) || is_interval(each)))
            query_fail(q, each->place, "%.100s and %.100s have no common type; cast one",
                       type_name(q, first->schema, first->subtype),
                       type_name(q, each->schema, each->subtype));
        if (each->subtype.length >= common.length)
            common = each->subtype;
    }
    return differs ? (subtype){0} : common;
}

/* What a function does with one of its arguments. */
enum { IS_TESTED = 1, IS_COMPARED = 2, IS_GIVEN = 4 };

static int use_of(query *q, const char *name, size_t index, size_t count)
{
    bool is_last = index + 1 == count;
    if (is_one_of(q, name, "= <> < <= > >= <=> in between"))
        return IS_COMPARED;
    if (is_one_of(q, name, "coalesce nvl greatest least min max any_value"))
        return IS_GIVEN;
    if (is_one_of(q, name, "lag lead first_value last_value"))
        return index == 1 ? 0 : IS_GIVEN;
    if (is_one_of(q, name, "when if"))
        return index % 2 || is_last ? IS_GIVEN : 0;
    if (is_one_of(q, name, "case"))
        return !index || (index % 2 && !is_last) ? IS_COMPARED : IS_GIVEN;
    if (is_one_of(q, name, "nullif"))
        return IS_COMPARED | (index ? 0 : IS_GIVEN);
    if (is_one_of(q, name, "nvl2"))
        return index ? IS_GIVEN : IS_TESTED;
    return is_one_of(q, name, "isnull isnotnull count") ? IS_TESTED : 0;
}

/* A literal that is compared with a char counts as one. */
static const expression *trimmed_literal(query *q, const expression *value)
{
    mr_value literal = value->literal;
    if (value->kind != EXPRESSION_LITERAL || literal.tag != MR_TEXT)
        return value;
    while (literal.size && literal.data[literal.size - 1] == ' ')
        literal.size--;
    return expression_of_value(q, literal, value->place);
}

static subtype joined_subtype(list parts)
{
    subtype joined = {.kind = SUBTYPE_CHAR};
    EACH(const expression, each, parts) {
        joined.kind = each->subtype.kind < joined.kind ? each->subtype.kind : joined.kind;
        joined.length += each->subtype.length;
        if (!joined.kind || joined.length > MAX_VARCHAR_LENGTH)
            return (subtype){0};
    }
    return joined.kind == SUBTYPE_CHAR && joined.length > MAX_CHAR_LENGTH ? (subtype){0} : joined;
}

static const expression *plain_argument(query *q, const char *name, const expression *value)
{
    if (value->subtype.length &&
        is_one_of(q, name, "hash")) /* Hive's hash of these starts from 1 */
        return CALL(q, value->place, "concat",
                    expression_of_value(q, mr_string("\1"), value->place), value);
    if (is_one_of(q, name, "array map struct named_struct collect_list collect_set"))
        return make_printable(q, value);
    return plain(q, value);
}

const expression *make_sql_call(query *q, position place, const char *name, list arguments)
{
    const expression *special = NULL;
    EACH(const expression, each, arguments)
        special = each->subtype.kind && !(special && is_interval(special)) ? each : special;
    if (!special || is_one_of(q, name, "+ - typeof"))
        return make_call(q, place, name, arguments);
    const expression *part = arguments.count == 1 ? interval_part(q, place, name, special) : NULL;
    if (part)
        return part;

    bool keeps_type =
        is_one_of(q, name, is_interval(special) ? "negative positive" : "upper ucase lower lcase");
    list compared = {0};
    list given = {0};
    bool compares_char = false;
    for (size_t i = 0; i < arguments.count; i++) {
        const expression *each = arguments.items[i];
        int use = keeps_type ? IS_GIVEN : use_of(q, name, i, arguments.count);
        if (!use && is_interval(each))
            query_fail(q, each->place, "%s cannot take an interval here",
                       find_function(q, place, name)->name);
        if (use & IS_COMPARED)
            list_add(q, &compared, each);
        if (use & IS_GIVEN)
            list_add(q, &given, each);
        compares_char |= use & IS_COMPARED && each->subtype.kind == SUBTYPE_CHAR;
    }
    common_subtype(q, compared);
    subtype result =
        is_one_of(q, name, "concat") ? joined_subtype(arguments) : common_subtype(q, given);
    list passed = {0};
    EACH(const expression, each, arguments) {
        bool trims = compares_char && use_of(q, name, passed.count, arguments.count) == IS_COMPARED;
        list_add(q, &passed, plain_argument(q, name, trims ? trimmed_literal(q, each) : each));
    }
    return with_subtype(q, make_call(q, place, name, passed), result);
}
