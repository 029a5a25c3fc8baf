/* collections.h - see functions/collections.c. `schema` is that of the first value. */
#ifndef SQL_COLLECTIONS_H
#define SQL_COLLECTIONS_H

#include "query/runtime/task.h"

/* Room that lasts as long as the row. */
MR_INLINE mr_value *sql_value_room(size_t count)
{
    return (mr_value *)(void *)mr_arena_take(&sql_scratch, count * sizeof(mr_value));
}

MR_INLINE mr_value sql_make(const mr_schema *schema, const mr_value *parts, size_t count)
{
    return mr_row_make(schema, parts, count, &sql_scratch);
}

/* Takes keys and values in turn. A key keeps its first place and its last value. Returns how many
 * parts are left. */
size_t sql_merge_repeated_keys(mr_value *list, size_t count);
/* Merges the repeated keys in `list`, which it changes. */
mr_value sql_make_map(const mr_schema *schema, mr_value *list, size_t count);

mr_value sql_order_maps(const mr_schema *schema, mr_value value);
mr_value sql_array_item(const mr_schema *schema, mr_value array, mr_value index);
mr_value sql_map_value(const mr_schema *schema, mr_value map, mr_value key);
#define sql_field_of(schema, row, field) mr_row_part(schema, row, (size_t)(field).integer)
mr_value sql_field_of_each(const mr_schema *schema, mr_value array, mr_value field,
                           const mr_schema *result);
mr_value sql_collection_size(const mr_schema *schema, mr_value collection);

mr_value sql_map_side(const mr_schema *schema, mr_value map, size_t side, const mr_schema *result);
#define sql_map_keys(schema, map, result) sql_map_side(schema, map, 0, result)
#define sql_map_values(schema, map, result) sql_map_side(schema, map, 1, result)

mr_value sql_array_contains(const mr_schema *schema, mr_value array, mr_value item);
/* These three take an array's value as mr_column_field gives it. */
mr_value sql_item_at(mr_value items, mr_value index);
mr_value sql_count_items(mr_value items);
mr_value sql_items_contain(mr_value items, mr_value item);
mr_value sql_sort_array(const mr_schema *schema, mr_value array);
/* Takes the array, 1 or -1 for the direction, and the fields' numbers. */
mr_value sql_sort_array_by(const mr_schema *schema, const mr_value *arguments, size_t count);
mr_value sql_array_extreme(const mr_schema *schema, mr_value array, int sign);
#define sql_array_min(schema, array) sql_array_extreme(schema, array, -1)
#define sql_array_max(schema, array) sql_array_extreme(schema, array, 1)

mr_value sql_array_union(const mr_schema *schema, mr_value a, mr_value b);
#define sql_array_distinct(schema, array) sql_array_union(schema, array, mr_null())
mr_value sql_array_concat(const mr_schema *schema, mr_value a, mr_value b);
/* `keys` has one for each item. Gives the first item with each key that is in `others`, or with
 * each that is not. */
mr_value sql_array_filter(const mr_schema *schema, mr_value array, const mr_schema *of_keys,
                          mr_value keys, mr_value others, bool in_others);
#define sql_array_intersect(schema, a, b) sql_array_filter(schema, a, schema, a, b, true)
#define sql_array_except(schema, a, b) sql_array_filter(schema, a, schema, a, b, false)

mr_value sql_array_remove(const mr_schema *schema, mr_value array, mr_value item);
mr_value sql_array_slice(mr_value place, const mr_schema *schema, mr_value array, mr_value start,
                         mr_value length);
mr_value sql_array_join(const mr_schema *schema, mr_value array, mr_value separator,
                        mr_value for_nulls);

#endif
