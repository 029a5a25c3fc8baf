#include "base/string_map.h"
#include "query/runtime/pig.h"

mr_value pig_bag_to_string(const mr_schema *bag, mr_value tuples, mr_value delimiter)
{
    static mr_buffer built;
    built.size = 0;
    const mr_schema *tuple = bag->children[0];
    pig_items all = pig_items_of(tuples, bag);
    for (size_t i = 0; i < all.count && sql_text_fits(built.size); i++) {
        pig_items fields = pig_items_of(all.values[i], tuple);
        for (size_t j = 0; j < fields.count; j++) {
            mr_buffer_append(&built, delimiter.data, built.size ? delimiter.size : 0);
            if (fields.values[j].tag)
                pig_append(&built, fields.values[j],
                           tuple->children[tuple->id == MR_SCHEMA_STRUCT ? j : 0]);
            else
                mr_buffer_printf(&built, "null");
        }
    }
    return sql_keep_text(&built);
}

mr_value pig_bag_to_tuple(const mr_schema *bag_of_open, mr_value tuples)
{
    pig_items all = pig_items_of(tuples, bag_of_open);
    return pig_splice(bag_of_open->children[0], all.values, all.count);
}

mr_value pig_inverse_map(const mr_schema *schema, mr_value map, const mr_schema *result)
{
    const mr_schema *bag = result->children[1];
    pig_items pairs = pig_items_of(map, schema);
    string_map keys = {0}; /* each item is a buffer of tuples */
    for (size_t i = 0; i < pairs.count; i += 2) {
        if (!pairs.values[i + 1].tag)
            continue;
        mr_value text = pig_to_text(pairs.values[i + 1], schema->children[1]);
        string_entry *entry = string_map_add(&keys, text.data, text.size);
        entry->item = entry->item ? entry->item : mr_alloc(sizeof(mr_buffer));
        mr_value tuple = sql_make(bag->children[0], &pairs.values[i], 1);
        mr_buffer_append(entry->item, &tuple, sizeof tuple);
    }
    for (size_t i = 0; i < keys.count; i++) {
        mr_buffer *tuples = keys.list[i].item;
        pairs.values[2 * i] = mr_text(keys.list[i].text, keys.list[i].size);
        pairs.values[2 * i + 1] =
            sql_make(bag, (mr_value *)(void *)tuples->data, tuples->size / sizeof(mr_value));
        mr_buffer_free(tuples);
    }
    mr_value made = sql_make(result, pairs.values, 2 * keys.count);
    string_map_free(&keys, free);
    return made;
}
