/* selectivity.c - guesses what share of the rows passes a condition. */
#include "query/functions/table.h"
#include "query/planner/passes.h"

#include <math.h>

static const double UNKNOWN_SHARE = 0.4;
static const double UNKNOWN_EQUAL_SHARE = 0.05;
static const double UNKNOWN_RANGE_SHARE = 0.1;

/* The column that `value` is, perhaps as another type of number; otherwise NULL. */
static const expression *tested_column(const expression *value)
{
    const expression *from = is_call_of(value, "cast") ? value->arguments.items[0] : NULL;
    bool keeps_position = from && is_number(from->schema) && is_number(value->schema);
    value = keeps_position ? from : value;
    return value->column ? value : NULL;
}

static double share_equal(const estimates *known, const expression *value)
{
    const expression *tested = tested_column(value);
    column_estimate found = tested ? estimate_value(known, tested) : (column_estimate){0};
    bool is_known = found.values.distinct < found.table_rows || found.values.max > found.values.min;
    return found.values.distinct > 0 && is_known
               ? (1 - found.values.null_share) / found.values.distinct
               : UNKNOWN_EQUAL_SHARE;
}

/* The share of the rows that lie below a constant, or NaN. */
static double share_below(const estimates *known, const expression *value, const expression *bound)
{
    const expression *tested = tested_column(value);
    mr_column_statistics found =
        tested ? estimate_value(known, tested).values : (mr_column_statistics){0};
    double share = (mr_position(bound->literal) - found.min) / (found.max - found.min);
    return found.max > found.min && !isnan(share) ? fmin(fmax(share, 0), 1) : (double)NAN;
}

/* One end of a range. */
typedef struct bound {
    const expression *value; /* NULL if the test is none */
    const expression *limit;
    bool is_upper;
} bound;

static bound bound_of(query *q, const expression *test)
{
    bool is_less = is_call_of(test, "<") || is_call_of(test, "<=");
    if (!is_less && !is_call_of(test, ">") && !is_call_of(test, ">="))
        return (bound){0};
    bool is_swapped = is_constant(q, test->arguments.items[0]);
    const expression *limit = test->arguments.items[!is_swapped];
    return is_constant(q, limit)
               ? (bound){test->arguments.items[is_swapped], limit, is_less != is_swapped}
               : (bound){0};
}

/* Either limit may be NULL. */
static double share_within(const estimates *known, const expression *value, const expression *low,
                           const expression *high)
{
    double share =
        (high ? share_below(known, value, high) : 1) - (low ? share_below(known, value, low) : 0);
    if (isnan(share))
        return low && high ? UNKNOWN_RANGE_SHARE : UNKNOWN_SHARE;
    return fmin(fmax(share, 0) + share_equal(known, value), 1);
}

/* The column for which a test lists the values that pass, or NULL. */
static const column *listed_column(const expression *test)
{
    const column *found = NULL;
    if (is_call_of(test, "or")) {
        found = listed_column(test->arguments.items[0]);
        EACH(const expression, each, test->arguments)
            found = each == test->arguments.items[0] || listed_column(each) == found ? found : NULL;
    } else if (is_call_of(test, "in") || is_call_of(test, "=")) {
        const expression *tested = tested_column(test->arguments.items[0]);
        found = tested && !((const expression *)test->arguments.items[1])->column ? tested->column
                                                                                  : NULL;
    }
    return found;
}

/* The two ends of a range are not independent, so they count as one test. So do several lists of
 * one column's values. */
static double share_of_all(const estimates *known, list tests)
{
    double product = 1;
    column_set listed = {0};
    for (size_t i = 0; i < tests.count; i++) {
        const column *tested = listed_column(tests.items[i]);
        if (tested && column_set_has(listed, tested))
            continue;
        if (tested)
            column_set_add(known->q, &listed, tested);
        bound first = bound_of(known->q, tests.items[i]);
        bound second = first.value && i + 1 < tests.count ? bound_of(known->q, tests.items[i + 1])
                                                          : (bound){0};
        bool is_range = second.value && first.is_upper != second.is_upper &&
                        expressions_equal(known->q, first.value, second.value);
        product *= is_range
                       ? share_within(known, first.value, (first.is_upper ? second : first).limit,
                                      (first.is_upper ? first : second).limit)
                       : estimate_selectivity(known, tests.items[i]);
        i += is_range;
    }
    return product;
}

double estimate_selectivity(const estimates *known, const expression *condition)
{
    if (!condition)
        return 1;
    const list parts = condition->arguments;
    if (!parts.count)
        return UNKNOWN_SHARE;
    const expression *first = parts.items[0];
    bound end = bound_of(known->q, condition);
    if (end.value)
        return share_within(known, end.value, end.is_upper ? NULL : end.limit,
                            end.is_upper ? end.limit : NULL);
    if (is_call_of(condition, "between"))
        return share_within(known, first, parts.items[1], parts.items[2]);
    if (is_call_of(condition, "=") || is_call_of(condition, "<=>") || is_call_of(condition, "<>")) {
        double equal = share_equal(known, parts.items[is_constant(known->q, first)]);
        return is_call_of(condition, "<>") ? 1 - equal : equal;
    }
    if (is_call_of(condition, "in"))
        return fmin(share_equal(known, first) * (double)(parts.count - 1), 0.9);
    if (is_call_of(condition, "not"))
        return fmax(1 - estimate_selectivity(known, first), 0.1);
    if (is_call_of(condition, "and"))
        return share_of_all(known, conjuncts_of(known->q, condition));
    if (is_call_of(condition, "or")) {
        double none = 1;
        EACH(const expression, each, parts)
            none *= 1 - estimate_selectivity(known, each);
        return 1 - none;
    }
    if (is_call_of(condition, "like") || is_call_of(condition, "rlike") ||
        is_call_of(condition, "isnull"))
        return 0.1;
    return is_call_of(condition, "isnotnull") ? 0.9 : UNKNOWN_SHARE;
}
