#include "query/runtime/operators.h"

static int compare_values(const void *a, const void *b)
{
    return mr_compare(sql_task, *(const mr_value *)a, *(const mr_value *)b);
}

const mr_value *sql_sorted(const mr_value *values, size_t count)
{
    mr_value *sorted =
        memcpy(mr_arena_take(&sql_scratch, count * sizeof *values), values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_values);
    return sorted;
}

mr_value sql_is_listed(mr_value value, const mr_value *sorted, size_t count)
{
    return value.tag ? mr_bool(bsearch(&value, sorted, count, sizeof value, compare_values) != NULL)
                     : value;
}

mr_value sql_overflow(const mr_value *place, mr_value a, const char *operation, mr_value b,
                      uint32_t tag, mr_value lenient)
{
    if (!place || sql_is_lenient)
        return lenient;
    mr_value left = a.tag ? sql_to_string(a) : mr_string("");
    mr_value right = b.tag ? sql_to_string(b) : mr_string("");
    const mr_schema *schema =
        mr_schema_of_type(sql_task, mr_type_of(sql_task, sql_tagged(mr_null(), tag)));
    sql_fail(*place,
             "%.*s%s%.*s does not fit %s; cast to a wider type, or SET mrjob.sql.lenient=true for "
             "Hive's result",
             (int)left.size, left.data, operation, (int)right.size, right.data, schema->text);
    return lenient;
}

mr_value sql_whole_overflow(const mr_value *place, char operation, mr_value a, mr_value b,
                            int64_t wrapped)
{
    mr_kind kind = mr_kind_of(b);
    return sql_overflow(place, a, (const char[]){' ', operation, ' ', 0}, b, kind,
                        sql_wrapped(kind, wrapped));
}

mr_value sql_rescale_saturating(mr_value value, int scale, uint32_t tag)
{
    mr_value exact = sql_rescale(NULL, value, scale, tag);
    if (exact.tag)
        return exact;
    bool is_negative = mr_is_decimal(value) ? mr_decimal_digits(value) < 0 : value.integer < 0;
    mr_int128 beyond = mr_power_of_ten(sql_precision(tag));
    return mr_decimal_value(is_negative ? -beyond : beyond, sql_precision(tag), sql_scale(tag),
                            &sql_scratch);
}

mr_value sql_negative(const mr_value *place, mr_value a)
{
    if (mr_is_integer(a))
        return sql_whole_arithmetic(place, '-', mr_number(mr_kind_of(a), 0), a, mr_kind_of(a));
    if (mr_is_decimal(a))
        return mr_decimal_value(-mr_decimal_digits(a), sql_precision(a.tag), sql_scale(a.tag),
                                &sql_scratch);
    a.real = -a.real;
    return a;
}
