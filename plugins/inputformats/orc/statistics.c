#include "statistics.h"

#include "common/time/hybrid_calendar.h"

#include <math.h>

enum { MILLISECOND = 1000000 };

static mr_value integer_bound(mr_kind kind, bool known, int64_t number)
{
    return known && mr_fits(number, kind) ? mr_number(kind, number) : mr_null();
}

static mr_value real_bound(const orc_type *type, bool known, double number)
{
    if (!known || isnan(number))
        return mr_null();
    return type->kind == ORC_FLOAT ? mr_float((float)number) : mr_double(number);
}

/* Java replaces bytes that are not UTF-8 with U+FFFD, which spoils the order. */
static mr_value string_bound(bool exact, ProtobufCBinaryData whole, bool shortened,
                             ProtobufCBinaryData part)
{
    mr_value text = orc_text(exact ? whole : part);
    return (exact || shortened) && !memmem(text.data, text.size, "\xef\xbf\xbd", 3) ? text
                                                                                    : mr_null();
}

static mr_value decimal_bound(const mr_schema *schema, ProtobufCBinaryData text, mr_arena *memory)
{
    mr_decimal number;
    mr_int128 limit = mr_power_of_ten(schema->precision);
    if (!mr_decimal_parse(orc_text(text), &number) || !mr_decimal_rescale(&number, schema->scale) ||
        number.digits >= limit || number.digits <= -limit)
        return mr_null();
    return mr_decimal_value(number.digits, schema->precision, schema->scale, memory);
}

static mr_value date_bound(const orc_file *file, bool known, int32_t days)
{
    return known ? mr_date(file->hybrid_calendar ? (int32_t)days_from_hybrid(days) : days)
                 : mr_null();
}

static mr_value time_bound(const orc_file *file, const orc_type *type, bool known,
                           int64_t milliseconds, int32_t stored_nanoseconds)
{
    if (!known)
        return mr_null();
    int64_t seconds = floor_divide(milliseconds, 1000);
    uint32_t fraction = (uint32_t)((milliseconds % 1000 + 1000) % 1000 * MILLISECOND);
    if (stored_nanoseconds > 0 && stored_nanoseconds <= MILLISECOND)
        fraction += (uint32_t)stored_nanoseconds - 1;
    seconds = file->hybrid_calendar ? seconds_from_hybrid(seconds) : seconds;
    return (type->kind == ORC_INSTANT ? mr_instant : mr_timestamp)(seconds, fraction);
}

column_bounds statistics_bounds(const orc_file *file, const orc_type *type,
                                const OrcStatistics *stored, mr_arena *memory)
{
    mr_schema_id id = type->schema->id;
    const OrcIntegerRange *integers = stored->integers;
    const OrcRealRange *reals = stored->reals;
    const OrcStringRange *strings = stored->strings;
    const OrcDateRange *dates = stored->dates;
    const OrcTimeRange *times = stored->times;
    if (id == MR_SCHEMA_BOOLEAN && stored->values && stored->booleans && stored->booleans->n_trues)
        return (column_bounds){mr_bool(*stored->booleans->trues == stored->values),
                               mr_bool(*stored->booleans->trues > 0)};
    if (id >= MR_SCHEMA_TINYINT && id <= MR_SCHEMA_BIGINT && integers)
        return (column_bounds){integer_bound((mr_kind)id, integers->has_min, integers->min),
                               integer_bound((mr_kind)id, integers->has_max, integers->max)};
    if ((id == MR_SCHEMA_FLOAT || id == MR_SCHEMA_DOUBLE) && reals)
        return (column_bounds){real_bound(type, reals->has_min, reals->min),
                               real_bound(type, reals->has_max, reals->max)};
    if (id == MR_SCHEMA_STRING && strings)
        return (column_bounds){string_bound(strings->has_min, strings->min,
                                            strings->has_lower_bound, strings->lower_bound),
                               string_bound(strings->has_max, strings->max,
                                            strings->has_upper_bound, strings->upper_bound)};
    if (id == MR_SCHEMA_DECIMAL && stored->decimals)
        return (column_bounds){decimal_bound(type->schema, stored->decimals->min, memory),
                               decimal_bound(type->schema, stored->decimals->max, memory)};
    if (id == MR_SCHEMA_DATE && dates)
        return (column_bounds){date_bound(file, dates->has_min, dates->min),
                               date_bound(file, dates->has_max, dates->max)};
    if ((type->kind == ORC_TIMESTAMP || type->kind == ORC_INSTANT) && times)
        return (column_bounds){
            time_bound(file, type, times->has_min, times->min, times->min_nanoseconds),
            time_bound(file, type, times->has_max, times->max, times->max_nanoseconds)};
    return (column_bounds){mr_null(), mr_null()};
}

static bool are_bounds_true(const orc_file *file, const orc_type *type, const OrcStatistics *stored,
                            bool merged)
{
    uint32_t version = file->postscript->writer_version;
    switch (type->schema->id) {
    case MR_SCHEMA_FLOAT:
    case MR_SCHEMA_DOUBLE:
        /* Only the sum shows whether there is a NaN, which spoils both bounds. */
        if (!stored->reals || !stored->reals->has_sum || isnan(stored->reals->sum))
            return false;
        break;
    case MR_SCHEMA_STRING:
        /* At first, strings were compared as UTF-16. */
        return version >= VERSION_TRUE_MAXIMUMS;
    case MR_SCHEMA_DECIMAL:
        if (file->footer->writer == WRITER_JAVA && version == VERSION_TRUE_DECIMAL_RANGES - 1 &&
            type->schema->precision <= 18)
            return false;
        break;
    case MR_SCHEMA_TIMESTAMP:
    case MR_SCHEMA_INSTANT:
        return version >= VERSION_UTC_STATISTICS;
    default:
        break;
    }
    return version >= VERSION_TRUE_MAXIMUMS || !merged;
}

/* Writers drop parts of a millisecond, and round times before 1970 the wrong way. Some other than
 * these three apply their time zone. Two Julian days can also share one Gregorian date. */
static void widen_times(const orc_file *file, column_bounds *bounds)
{
    uint32_t writer = file->footer->writer;
    bool is_old = bounds->min.integer < (int64_t)FIRST_GREGORIAN_DAY * SECONDS_IN_DAY;
    int64_t margin =
        (writer <= WRITER_CPP || writer == WRITER_MRJOB) && !is_old ? 2 : 12 * SECONDS_IN_DAY;
    bounds->min.integer -= mr_is_null(bounds->min) ? 0 : margin;
    bounds->max.integer += mr_is_null(bounds->max) ? 0 : margin;
}

bool statistics_may_pass(const orc_file *file, const orc_type *type, ProtobufCBinaryData bytes,
                         bool merged, const mr_filter *filter, mr_arena *memory)
{
    const OrcStatistics *stored =
        orc_unpack(file, file->footer_extent.offset, bytes, &orc_statistics__descriptor, memory);
    if (!stored)
        return true;
    /* Old writers, and Trino, do not say whether there are nulls. */
    if ((stored->has_null || !stored->has_has_null) && mr_filter_passes(filter, mr_null()))
        return true;
    if (stored->has_values && !stored->values)
        return !stored->has_null;
    column_bounds bounds = {mr_null(), mr_null()};
    if (are_bounds_true(file, type, stored, merged))
        bounds = statistics_bounds(file, type, stored, memory);
    if (type->kind == ORC_TIMESTAMP || type->kind == ORC_INSTANT)
        widen_times(file, &bounds);
    return mr_filter_passes_range(filter, bounds.min, bounds.max);
}
