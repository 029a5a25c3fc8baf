#include "query/runtime/collections.h"

#include "query/runtime/generators.h"
#include "query/runtime/operators.h"
#include "query/runtime/strings.h"

typedef struct parts {
    mr_value *list;
    size_t count;
} parts;

static size_t count_of(const mr_schema *schema, mr_value whole)
{
    return whole.tag ? mr_row_count(schema, whole) : 0;
}

/* Those of `a` and then those of `b`. A null has none. */
static parts parts_of_both(const mr_schema *schema, mr_value a, mr_value b)
{
    size_t first = count_of(schema, a);
    parts all = {.count = first + count_of(schema, b)};
    all.list = sql_value_room(all.count);
    if (a.tag)
        mr_row_parts(schema, a, all.list);
    if (b.tag)
        mr_row_parts(schema, b, all.list + first);
    return all;
}

static parts parts_of(const mr_schema *schema, mr_value whole)
{
    return parts_of_both(schema, whole, mr_null());
}

/* A null is the least. */
static int compare(const void *left, const void *right)
{
    const mr_value *a = left;
    const mr_value *b = right;
    return a->tag && b->tag ? mr_compare(sql_task, *a, *b) : !b->tag - !a->tag;
}

static inline bool is_same(mr_value a, mr_value b)
{
    return b.tag == MR_TEXT ? sql_same_bytes(a, b) : !compare(&a, &b);
}

static int compare_then_by_place(const void *left, const void *right)
{
    const mr_value *a = *(mr_value *const *)left;
    const mr_value *b = *(mr_value *const *)right;
    int order = compare(a, b);
    return order ? order : (a > b) - (a < b);
}

/* Takes every `step`th part. For the first of each set of equal ones, it gives the index of the
 * last; for the others, SIZE_MAX. */
static size_t *find_repeats(parts all, size_t step)
{
    size_t count = all.count / step;
    mr_value **order = (mr_value **)(void *)mr_arena_take(&sql_scratch, count * sizeof *order);
    size_t *last = (size_t *)(void *)mr_arena_take(&sql_scratch, all.count * sizeof *last);
    for (size_t i = 0; i < count; i++)
        order[i] = all.list + i * step;
    qsort(order, count, sizeof *order, compare_then_by_place);
    for (size_t i = 0, first = 0; i < count; i++) {
        size_t index = (size_t)(order[i] - all.list);
        first = i && !compare(order[i - 1], order[i]) ? first : index;
        last[index] = SIZE_MAX;
        last[first] = index;
    }
    return last;
}

size_t sql_merge_repeated_keys(mr_value *list, size_t count)
{
    const size_t *last = find_repeats((parts){list, count}, 2);
    size_t kept = 0;
    for (size_t i = 0; i < count; i += 2) {
        if (last[i] != SIZE_MAX) {
            list[kept++] = list[i];
            list[kept++] = list[last[i] + 1];
        }
    }
    return kept;
}

mr_value sql_make_map(const mr_schema *schema, mr_value *list, size_t count)
{
    return sql_make(schema, list, sql_merge_repeated_keys(list, count));
}

mr_value sql_order_maps(const mr_schema *schema, mr_value value)
{
    if (schema->id < MR_SCHEMA_ARRAY || mr_is_null(value))
        return value;
    parts all = parts_of(schema, value);
    for (size_t i = 0; i < all.count; i++)
        all.list[i] = sql_order_maps(schema->children[i % schema->count], all.list[i]);
    if (schema->id == MR_SCHEMA_MAP)
        qsort(all.list, all.count / 2, 2 * sizeof *all.list, compare);
    return sql_make(schema, all.list, all.count);
}

mr_value sql_array_item(const mr_schema *schema, mr_value array, mr_value index)
{
    size_t at = (size_t)index.integer;
    return at < mr_row_count(schema, array) ? mr_row_part(schema, array, at) : mr_null();
}

mr_value sql_map_value(const mr_schema *schema, mr_value map, mr_value key)
{
    for (size_t i = mr_row_count(schema, map); i; i -= 2) {
        if (is_same(mr_row_part(schema, map, i - 2), key))
            return mr_row_part(schema, map, i - 1);
    }
    return mr_null();
}

mr_value sql_field_of_each(const mr_schema *schema, mr_value array, mr_value field,
                           const mr_schema *result)
{
    parts all = parts_of(schema, array);
    for (size_t i = 0; i < all.count; i++)
        if (all.list[i].tag)
            all.list[i] = sql_field_of(schema->children[0], all.list[i], field);
    return sql_make(result, all.list, all.count);
}

mr_value sql_collection_size(const mr_schema *schema, mr_value collection)
{
    return mr_int(collection.tag ? (int64_t)(mr_row_count(schema, collection) / schema->count)
                                 : -1);
}

mr_value sql_map_side(const mr_schema *schema, mr_value map, size_t side, const mr_schema *result)
{
    parts all = parts_of(schema, map);
    for (size_t i = 0; i < all.count / 2; i++)
        all.list[i] = all.list[2 * i + side];
    return sql_make(result, all.list, all.count / 2);
}

static bool holds(const mr_value *items, size_t count, mr_value item)
{
    for (size_t i = 0; item.tag && i < count; i++)
        if (is_same(items[i], item))
            return true;
    return false;
}

mr_value sql_array_contains(const mr_schema *schema, mr_value array, mr_value item)
{
    /* An array holds its strings as they are. */
    if (item.tag == MR_TEXT && array.tag && item.size && !sql_has_part(array, item))
        return mr_bool(false);
    parts all = parts_of(schema, array);
    return mr_bool(holds(all.list, all.count, item));
}

mr_value sql_item_at(mr_value items, mr_value index)
{
    const sql_generated all = sql_items_of(items);
    return index.tag && (uint64_t)index.integer < all.count ? all.values[index.integer] : mr_null();
}

mr_value sql_count_items(mr_value items)
{
    return mr_int(items.tag ? (int32_t)sql_items_of(items).count : -1);
}

mr_value sql_items_contain(mr_value items, mr_value item)
{
    const sql_generated all = sql_items_of(items);
    return mr_bool(holds(all.values, all.count, item));
}

mr_value sql_sort_array(const mr_schema *schema, mr_value array)
{
    parts all = parts_of(schema, array);
    qsort(all.list, all.count, sizeof *all.list, compare);
    return sql_make(schema, all.list, all.count);
}

typedef struct field_order {
    const mr_schema *schema;
    const mr_value *arguments;
    size_t count;
} field_order;

/* Ties keep their order, which is that of their bytes in the array. */
static int compare_fields(const void *left, const void *right, void *context)
{
    const field_order *by = context;
    const mr_value *a = left;
    const mr_value *b = right;
    int order = (a->tag != 0) - (b->tag != 0);
    for (size_t i = 2; !order && a->tag && i < by->count; i++) {
        mr_value x = sql_field_of(by->schema, *a, by->arguments[i]);
        mr_value y = sql_field_of(by->schema, *b, by->arguments[i]);
        order = compare(&x, &y);
    }
    if (order || !a->tag)
        return ((order > 0) - (order < 0)) * (int)by->arguments[1].integer;
    return (a->data > b->data) - (a->data < b->data);
}

mr_value sql_sort_array_by(const mr_schema *schema, const mr_value *arguments, size_t count)
{
    parts all = parts_of(schema, arguments[0]);
    qsort_r(all.list, all.count, sizeof *all.list, compare_fields,
            &(field_order){schema->children[0], arguments, count});
    return sql_make(schema, all.list, all.count);
}

mr_value sql_array_extreme(const mr_schema *schema, mr_value array, int sign)
{
    parts all = parts_of(schema, array);
    mr_value best = mr_null();
    for (size_t i = 0; i < all.count; i++)
        if (all.list[i].tag && (!best.tag || sign * compare(&all.list[i], &best) > 0))
            best = all.list[i];
    return best;
}

mr_value sql_array_concat(const mr_schema *schema, mr_value a, mr_value b)
{
    parts all = parts_of_both(schema, a, b);
    return sql_make(schema, all.list, all.count);
}

mr_value sql_array_filter(const mr_schema *schema, mr_value array, const mr_schema *of_keys,
                          mr_value keys, mr_value others, bool in_others)
{
    const size_t *last = find_repeats(parts_of_both(of_keys, keys, others), 1);
    parts all = parts_of(schema, array);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++)
        if (last[i] != SIZE_MAX && (last[i] >= all.count) == in_others)
            all.list[kept++] = all.list[i];
    return sql_make(schema, all.list, kept);
}

mr_value sql_array_union(const mr_schema *schema, mr_value a, mr_value b)
{
    parts all = parts_of_both(schema, a, b);
    const size_t *last = find_repeats(all, 1);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++)
        if (last[i] != SIZE_MAX)
            all.list[kept++] = all.list[i];
    return sql_make(schema, all.list, kept);
}

mr_value sql_array_remove(const mr_schema *schema, mr_value array, mr_value item)
{
    parts all = parts_of(schema, array);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++)
        if (compare(&all.list[i], &item) != 0)
            all.list[kept++] = all.list[i];
    return sql_make(schema, all.list, kept);
}

mr_value sql_array_slice(mr_value place, const mr_schema *schema, mr_value array, mr_value start,
                         mr_value length)
{
    if (start.integer < 0 || length.integer < 0)
        return sql_fail(place, "array_slice cannot take a negative start or length");
    parts all = parts_of(schema, array);
    size_t first = (size_t)start.integer;
    size_t count = (size_t)length.integer;
    return first <= all.count && count <= all.count - first
               ? sql_make(schema, all.list + first, count)
               : sql_make(schema, all.list, 0);
}

/* Unlike a cast, this has small letters in a boolean and no zeros at a decimal's end. */
static mr_value joined_text(mr_value item)
{
    if (item.tag == MR_BOOL)
        return mr_string(item.integer ? "true" : "false");
    mr_value text = sql_to_string(item);
    return mr_is_decimal(item) && memchr(text.data, '.', text.size)
               ? sql_rtrim(sql_rtrim(text, mr_string("0")), mr_string("."))
               : text;
}

mr_value sql_array_join(const mr_schema *schema, mr_value array, mr_value separator,
                        mr_value for_nulls)
{
    size_t count = count_of(schema, array);
    if (!count || mr_is_null(separator))
        return mr_null();
    mr_value *list = sql_value_room(count + 1);
    list[0] = separator;
    mr_row_parts(schema, array, list + 1);
    for (size_t i = 1; i <= count; i++)
        list[i] = list[i].tag ? joined_text(list[i]) : for_nulls;
    return sql_concat_ws(list, count + 1);
}
