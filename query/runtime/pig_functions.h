/* pig_functions.h - see pig/functions.c. No argument is null, unless it says so. */
#ifndef SQL_PIG_FUNCTIONS_H
#define SQL_PIG_FUNCTIONS_H

#include "query/runtime/dates.h"
#include "query/runtime/encodings.h"

/* pig_strings.c: sizes and places count UTF-16 units, as Java's do. */

mr_value pig_length(mr_value text);
mr_value pig_substring(mr_value text, mr_value start, mr_value end);
mr_value pig_index_of(mr_value text, mr_value part, mr_value start);
mr_value pig_last_index_of(mr_value text, mr_value part);
mr_value pig_has_end(mr_value text, mr_value part, bool is_start);
mr_value pig_equals_in_any_case(mr_value a, mr_value b);
/* Drops spaces and control characters. */
mr_value pig_trim(mr_value text);
mr_value pig_change_first(mr_value text, mr_value (*change)(mr_value text));
mr_value pig_unique_id(void);

/* pig_patterns.c */

/* `result` is an open tuple, or a bag. */
mr_value pig_pattern_split(mr_value place, const mr_schema *result, mr_value text, mr_value source,
                           mr_value limit);
mr_value pig_pattern_group(mr_value place, mr_value text, mr_value source, mr_value group);
mr_value pig_pattern_groups(mr_value place, const mr_schema *open, mr_value text, mr_value source);
mr_value pig_pattern_search(mr_value place, const mr_schema *bag, mr_value text, mr_value source);
#define pig_pattern_replace sql_regexp_replace

/* pig_numbers.c */

mr_value pig_round(mr_value real);
/* `mode` is the number of one of Java's RoundingModes. */
mr_value pig_round_to(mr_value place, mr_value real, mr_value places, mr_value mode);
/* Takes two arrays of doubles. A null among them gives a null. */
mr_value pig_covariance(const mr_schema *array, mr_value xs, mr_value ys, bool is_correlation);

/* pig_collections.c */

mr_value pig_bag_to_string(const mr_schema *bag, mr_value tuples, mr_value delimiter);
mr_value pig_bag_to_tuple(const mr_schema *bag_of_open, mr_value tuples);
mr_value pig_inverse_map(const mr_schema *schema, mr_value map, const mr_schema *result);

/* pig_times.c */

/* What the clock shows in the datetime's zone, as a timestamp. */
mr_value pig_clock(mr_value time);
/* The datetime of a clock's milliseconds in a zone. A null zone has the fixed `offset`. */
mr_value pig_time_in_zone(int64_t clock, mr_value zone, int offset);
/* A moment, with the offset that the zone has then. A null zone is UTC. */
mr_value pig_moment_in_zone(int64_t millis, mr_value zone);
mr_value pig_to_date(mr_value place, mr_value text);
mr_value pig_week_year(mr_value time);
int64_t pig_months_between(mr_value end, mr_value start);
/* The zone may be null, if it is not known by name. */
mr_value pig_add_duration(mr_value place, mr_value time, mr_value duration, mr_value zone,
                          int sign);

#define pig_day_of(time) mr_date_of(pig_clock(time))
#define pig_between(end, start, millis) mr_long((pig_millis(end) - pig_millis(start)) / (millis))

/* pig_time_patterns.c: by Joda's patterns. The zone may be null. */

mr_value pig_format_time(mr_value place, mr_value time, mr_value pattern, mr_value zone);
/* An offset in the text is kept, or else only says which moment is meant. */
mr_value pig_parse_time(mr_value place, mr_value text, mr_value pattern, mr_value zone,
                        bool keeps_offset);

/* pig_csv.c */

/* A quote opens or closes a quoted run anywhere in a cell, as in Piggybank. */
mr_value pig_from_csv(const mr_schema *open, mr_value line, mr_value delimiter);
mr_value pig_to_csv(const mr_schema *schema, mr_value tuple, mr_value delimiter, bool ends_in_cr);

/* pig_json.c: `named` is the tuple's schema with Pig's names. */

/* What does not fit is a null, and is counted. */
mr_value pig_from_json(const mr_schema *tuple, const mr_schema *named, mr_value line);
mr_value pig_to_json(const mr_schema *named, mr_value tuple);

#endif
