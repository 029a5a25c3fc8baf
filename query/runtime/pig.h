/* pig.h - Pig's values: their casts, their text, and bags. No argument is null unless it says so.
 */
#ifndef SQL_PIG_H
#define SQL_PIG_H

#include "query/runtime/aggregates.h"
#include "query/runtime/collections.h"
#include "query/runtime/generators.h"
#include "query/runtime/groups.h"
#include "query/runtime/operators.h"
#include "query/runtime/patterns.h"
#include "query/runtime/pig_types.h"
#include "query/runtime/strings.h"

/* A datetime is an instant in whole milliseconds. Its zone's offset lies in the nanoseconds below
 * those, so datetimes still sort by their moments. */
enum { PIG_MILLISECOND = 1000000, PIG_ZONE_BIAS = 2000 };

MR_INLINE int64_t pig_millis(mr_value time)
{
    return time.integer * 1000 + time.size / PIG_MILLISECOND;
}

/* In minutes east of UTC. */
MR_INLINE int pig_zone(mr_value time)
{
    return time.size % PIG_MILLISECOND ? (int)(time.size % PIG_MILLISECOND) - PIG_ZONE_BIAS : 0;
}

MR_INLINE mr_value pig_datetime(int64_t millis, int zone)
{
    int64_t rest = (millis % 1000 + 1000) % 1000;
    return mr_instant((millis - rest) / 1000,
                      (uint32_t)(rest * PIG_MILLISECOND + (zone ? zone + PIG_ZONE_BIAS : 0)));
}

/* A long that sorts as Java sorts a float or double: -0.0 is below 0.0, and NaN is above all else
 * or, if `nan_is_least`, below it. */
MR_INLINE mr_value pig_real_key(mr_value real, bool nan_is_least)
{
    if (isnan(real.real))
        return mr_long(nan_is_least ? INT64_MIN : INT64_MAX);
    return mr_long(real.integer < 0 ? real.integer ^ INT64_MAX : real.integer);
}

/* The way back, to a value of this kind. */
MR_INLINE mr_value pig_real_of_key(mr_value key, mr_kind kind)
{
    mr_value real = mr_long(key.integer < 0 ? key.integer ^ INT64_MAX : key.integer);
    return sql_tagged(isnan(real.real) ? mr_double(NAN) : real, kind);
}

/* pig_casts.c */

/* Counts a value that Pig would warn of under this name, and gives a null. */
__attribute__((cold)) mr_value pig_warn(const char *warning);
/* Reads ISO 8601 as Joda does. Text with no offset is in UTC. */
bool pig_parse_datetime(mr_value text, mr_value *time);
/* Text that does not parse as a scalar of this kind is a null, and is counted. */
mr_value pig_parse(mr_value text, mr_schema_id id);
mr_value pig_cast(mr_value place, mr_value value, const mr_schema *from, const mr_schema *to);

#define pig_int(text) pig_parse(text, MR_SCHEMA_INT)
#define pig_long(text) pig_parse(text, MR_SCHEMA_BIGINT)
#define pig_double(text) pig_parse(text, MR_SCHEMA_DOUBLE)
#define pig_chararray(text) sql_tagged(text, MR_TEXT)
#define pig_bytearray(text) sql_tagged(text, MR_BYTES)

/* `operation` is / or %. Dividing by zero gives a null, which is counted. */
mr_value pig_divide(mr_value place, char operation, mr_value a, mr_value b);

/* pig_bigdecimals.c */

mr_value pig_parse_bigdecimal(mr_value place, mr_value text);
void pig_append_bigdecimal(mr_buffer *out, mr_value value);
/* From a boolean or any other number, and back. */
mr_value pig_bigdecimal_of(mr_value place, mr_value number);
mr_value pig_cast_bigdecimal(mr_value place, mr_value value, const mr_schema *to);
/* As a whole number or a decimal. The places that it lacks are rounded, or else dropped. */
mr_value pig_fit_bigdecimal(mr_value place, mr_value value, const mr_schema *to, bool rounds);
/* `operation` is one of + - * and /. */
mr_value pig_calculate(mr_value place, char operation, mr_value left, mr_value right);
mr_value pig_negate(mr_value value, bool only_if_negative);
/* These give keys, in which 1.5 equals 1.50 and a real is its pig_real_key. They are only for
 * comparing. */
mr_value pig_bigdecimal_key(mr_value value);
mr_value pig_nested_key(const mr_schema *schema, mr_value value, const mr_schema *key);
/* As sql_printf. The values may be null, and any struct among them is a bigdecimal. */
mr_value pig_sprintf(mr_value place, mr_value *values, size_t count);

/* The state of SUM and AVG; see pig/totals.c. */
typedef struct pig_total {
    sql_loose_int128 digits;
    int64_t count;
    int32_t scale;
    bool is_too_long;
} pig_total;

void pig_total_add(pig_total *self, mr_value value);
void pig_total_merge(pig_total *self, const pig_total *other);
mr_value pig_total_result(const pig_total *self, mr_value place, bool averages);
/* The same for an array with no nulls. */
mr_value pig_total_of(mr_value place, const mr_schema *array, mr_value numbers, bool averages);

/* pig_text.c */

/* The two that enclose a tuple, bag or map. */
const char *pig_brackets(const mr_schema *schema);
/* Appends any value as PigStorage writes it. A null is empty. */
void pig_append(mr_buffer *out, mr_value value, const mr_schema *schema);
/* The parts of a tuple, with the first byte of `delimiter` between them. */
mr_value pig_line(const mr_schema *schema, mr_value tuple, mr_value delimiter);
/* The same for scalars, which may be null. The delimiter comes first. */
mr_value pig_join_cells(const mr_value *values, size_t count);
mr_value pig_to_text(mr_value value, const mr_schema *schema);
/* A line's fields as an open tuple. An empty one is a null. */
mr_value pig_split(const mr_schema *open, mr_value line, mr_value delimiter);
/* The path of the file being read, or only its name. */
mr_value pig_input_file(bool is_whole_path);
/* TOKENIZE, as a bag and as rows. For the rows, a null text gives one null. */
mr_value pig_tokenize(const mr_schema *bag, mr_value text, mr_value delimiters);
sql_generated pig_tokens(mr_value text, mr_value delimiters);

/* pig_bags.c */

/* Bytes that sort as one field of an open tuple does. It may be null, and the tuple's last fields
 * had the types of the struct `last`. As in Pig, values of different types sort by their types. */
mr_value pig_cell_key(mr_value place, const mr_schema *open, mr_value tuple, mr_value index,
                      const mr_schema *last);

/* The parts of a tuple, bag or map, which the caller may change. A null has none. */
typedef struct pig_items {
    mr_value *values;
    size_t count;
} pig_items;

pig_items pig_items_of(mr_value whole, const mr_schema *schema);
#define pig_tuple sql_make
/* An open tuple of bytearrays and nulls, and of the fields of the open tuples among them. */
mr_value pig_splice(const mr_schema *open, const mr_value *values, size_t count);
/* The fields of an open tuple from `first` on. */
mr_value pig_slice(const mr_schema *open, mr_value tuple, mr_value first);
/* Takes an array of structs, each a tuple and then its keys. Gives the tuples, in a stable order.
 * `directions` has an "a" or "d" for each key. */
mr_value pig_sort(const mr_schema *keyed, mr_value array, mr_value directions,
                  const mr_schema *bag);
mr_value pig_limit(const mr_schema *bag, mr_value tuples, mr_value count);
/* The sum of an array of longs, doubles or bigintegers; null if all are. */
mr_value pig_sum(mr_value place, const mr_schema *array, mr_value numbers);
/* A bag of each tuple of `a` followed by each of `b`. */
mr_value pig_cross(const mr_schema *bag, mr_value a, const mr_schema *of_a, mr_value b,
                   const mr_schema *of_b);
/* The tuples of all the bags that are the only fields of `nested`'s tuples. */
mr_value pig_join_bags(const mr_schema *bag, const mr_schema *nested, mr_value bags);
/* The rows of pig_flatten, as a bag. */
mr_value pig_flattened(const mr_schema *bag, const mr_schema *schema, mr_value whole);
/* The rows of FLATTEN for a bag or map, which gives one of nulls if it is null. */
sql_generated pig_flatten(const mr_schema *schema, mr_value whole, size_t width);

#include "query/runtime/pig_functions.h"

#endif
