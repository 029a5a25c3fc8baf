#include "query/runtime/collected.h"

#include "query/runtime/collections.h"

#include <math.h>

enum { MIN_REPEATED_BYTES = 256, TIME_BYTES = 12 };

static bool has_nanoseconds(uint32_t tag)
{
    return tag == MR_TAG_TIMESTAMP || tag == MR_TAG_INSTANT;
}

void sql_collected_list_add(sql_collected_list *self, mr_value value)
{
    if (mr_is_real(value) && isnan(value.real))
        value.real = NAN; /* it has many bit patterns, which a set would tell apart */
    mr_int128 digits;
    mr_value bytes = value;
    mr_kind kind = mr_kind_of(value);
    if (mr_is_decimal(value)) {
        digits = mr_decimal_digits(value);
        bytes = mr_bytes((const char *)&digits, sizeof digits);
    } else if (kind != MR_TEXT && kind != MR_BYTES && kind != MR_ENCODED) {
        bytes = mr_bytes((const char *)&value, has_nanoseconds(value.tag) ? TIME_BYTES : 8);
    }
    char *start = sql_bytes_reserve(&self->items, SQL_PACKED_BYTES + (size_t)bytes.size);
    self->items.size += (uint32_t)(sql_put_bytes(start, bytes) - start);
    self->count++;
    self->tag = kind == MR_ENCODED ? 0 : value.tag;
}

void sql_collected_list_merge(sql_collected_list *self, const sql_collected_list *other)
{
    if (!other->count)
        return;
    memcpy(sql_bytes_reserve(&self->items, other->items.size), other->items.data,
           other->items.size);
    self->items.size += other->items.size;
    self->count += other->count;
    self->tag = other->tag;
}

static mr_value take_item(const char **at, const mr_schema *schema, uint32_t tag)
{
    mr_value bytes = sql_take_bytes(at, schema->id >= MR_SCHEMA_ARRAY ? schema->type->tag : tag);
    if (schema->id == MR_SCHEMA_DECIMAL) {
        mr_int128 digits;
        const char *start = *at - sizeof digits;
        memcpy(&digits, start, sizeof digits);
        return mr_decimal_value(digits, schema->precision, schema->scale, &sql_scratch);
    }
    if (schema->id >= MR_SCHEMA_ARRAY || tag == MR_TEXT || tag == MR_BYTES)
        return bytes;
    mr_value value = {.tag = tag};
    memcpy(&value, bytes.data, bytes.size);
    return value;
}

mr_value sql_collected_list_result(const sql_collected_list *self, const mr_schema *array)
{
    if (mr_failed(sql_task))
        return mr_null();
    mr_value *items = sql_value_room(self->count);
    const char *at = self->items.data;
    for (size_t i = 0; i < self->count; i++)
        items[i] = take_item(&at, array->children[0], self->tag);
    return mr_row_make(array, items, self->count, &sql_scratch);
}

static void drop_repeats(sql_collected_set *self)
{
    static mr_buffer table; /* of uint32_t: 1 more than a kept item's offset */
    if (self->items.size == self->distinct_size || mr_failed(sql_task))
        return;
    size_t slot_count = 4;
    while (slot_count < 2 * (size_t)self->count)
        slot_count *= 2;
    uint32_t *slots = memset(mr_buffer_reserve(&table, 4 * slot_count), 0, 4 * slot_count);
    char *items = self->items.data;
    uint32_t kept = 0;
    self->count = 0;
    for (const char *at = items; at < items + self->items.size;) {
        const char *start = at;
        uint64_t hash = sql_hash_bytes(0, sql_take_bytes(&at, MR_BYTES));
        size_t size = (size_t)(at - start);
        size_t slot = hash & (slot_count - 1);
        /* Items start with their lengths, so one that starts as this does is the same. */
        while (slots[slot] && memcmp(items + slots[slot] - 1, start, size) != 0)
            slot = (slot + 1) & (slot_count - 1);
        if (slots[slot])
            continue;
        slots[slot] = kept + 1;
        memmove(items + kept, start, size);
        kept += (uint32_t)size;
        self->count++;
    }
    self->items.size = self->distinct_size = kept;
}

/* Waiting until the items have doubled keeps the time linear. */
static void limit_repeats(sql_collected_set *self)
{
    if (self->items.size > 2 * (size_t)self->distinct_size + MIN_REPEATED_BYTES)
        drop_repeats(self);
}

void sql_collected_set_add(sql_collected_set *self, mr_value value)
{
    sql_collected_list_add(self, value);
    limit_repeats(self);
}

void sql_collected_set_merge(sql_collected_set *self, const sql_collected_set *other)
{
    sql_collected_list_merge(self, other);
    limit_repeats(self);
}

mr_value sql_collected_set_result(sql_collected_set *self, const mr_schema *array)
{
    drop_repeats(self);
    return sql_collected_list_result(self, array);
}
