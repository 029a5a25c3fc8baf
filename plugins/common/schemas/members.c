#include "common/schemas/members.h"

#include "base/scoped.h"
#include "common/schemas/kinds.h"

#include <ctype.h>

enum { MAX_SHOWN_BYTES = 60 };

typedef struct member_field {
    int number;              /* for get_field */
    mr_number_column column; /* its name is NULL if the slot has no field */
} member_field;

/* Which field of one source type goes to each slot. */
typedef struct member_source {
    const mr_type *type;
    bool is_delimited;
    const char *null_cell; /* the data of a cell that stands for a null, or NULL */
    const char *unmatched; /* a field that has no slot, or NULL */
    const char *spare;     /* a slot that has no field, or NULL */
    mr_arena numbers;      /* the rewritten cells of one row */
    struct member_source *next;
    member_field slots[];
} member_source;

/* Whether the job reads its input as a table, as `mrjob convert` does. */
static bool reads_table(mr_task *task)
{
    return mr_property_bool(task, "mrjob.input.table", false);
}

member_fit members_fit_given(mr_task *task)
{
    if (mr_property_bool(task, DROP_COLUMNS_PROPERTY, false))
        return MEMBERS_PROJECT;
    return reads_table(task) ? MEMBERS_KEEP_ALL : MEMBERS_SELECT;
}

/* The same text for "Unit Price" and "unit_price". It lasts until the next call. */
static const char *fold(mr_value name)
{
    static mr_buffer folded;
    name = mr_trim(name);
    folded.size = 0;
    if (!name.size || isdigit((uint8_t)*name.data))
        mr_buffer_push(&folded, '_');
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = (uint8_t)name.data[i];
        mr_buffer_push(&folded, (char)(byte >= 0x80 || isalnum(byte) ? tolower(byte) : '_'));
    }
    mr_buffer_push(&folded, '\0');
    return folded.data;
}

static int slot_loosely(members *wanted, mr_value name)
{
    for (size_t i = wanted->folded.count ? SIZE_MAX : 0; i < wanted->names.count; i++) {
        const string_entry *entry = &wanted->names.list[i];
        string_map_add_number(&wanted->folded, fold(mr_text(entry->text, entry->size)),
                              entry->number);
    }
    return string_map_find_number(&wanted->folded, mr_string(fold(name)));
}

/* Exact names go first, so that a loose one cannot take another field's slot. Returns how many
 * fields matched. */
static size_t match_fields(mr_task *task, members *wanted, member_source *source)
{
    const mr_type *type = source->type;
    SCOPED_FREE char *matched = mr_alloc(type->field_count + 1);
    size_t matches = 0;
    for (int loosely = 0; loosely < 2; loosely++) {
        for (size_t i = 0; i < type->field_count; i++) {
            const char *name = type->fields[i].name;
            if (matched[i])
                continue;
            int slot = loosely ? slot_loosely(wanted, mr_string(name))
                               : string_map_find_number(&wanted->names, mr_string(name));
            if (slot >= 0 && !source->slots[slot].column.name) {
                source->slots[slot] =
                    (member_field){mr_find_field(task, type, name),
                                   {.name = name, .comma_likely = type->decimal_comma_likely}};
                matched[i] = true;
                matches++;
            } else if (loosely && !source->unmatched) {
                source->unmatched = name;
            }
        }
    }
    for (size_t i = 0; i < wanted->names.count && !source->spare; i++)
        if (!source->slots[wanted->names.list[i].number].column.name)
            source->spare = wanted->names.list[i].text;
    return matches;
}

static member_source *source_for(mr_task *task, members *wanted, const mr_type *type)
{
    for (member_source *source = wanted->sources; source; source = source->next)
        if (source->type == type)
            return source;
    member_source *source = mr_alloc(sizeof *source + wanted->count * sizeof(member_field));
    source->type = type;
    source->is_delimited = strcmp(type->serde->name, "csv") == 0;
    source->null_cell = source->is_delimited && reads_table(task) ? mr_empty_cell().data : NULL;
    if (!match_fields(task, wanted, source) && wanted->count && type->field_count &&
        type->shape != MR_SHAPE_MAP)
        mr_fail(task, "the schema has none of the fields of %.300s", type->name);
    if (mr_failed(task)) {
        free(source);
        return NULL;
    }
    source->next = wanted->sources;
    return wanted->sources = source;
}

bool members_fail_lost(mr_task *task, mr_value name)
{
    return mr_fail(task,
                   "the field \"%.*s\" would be lost, as the schema lacks it; give a schema that "
                   "has it, or drop it with -D " DROP_COLUMNS_PROPERTY "=true",
                   (int)(name.size < MAX_SHOWN_BYTES ? name.size : MAX_SHOWN_BYTES), name.data);
}

/* A cell such as 1.234,50 follows its column's rule. NaN and Infinity are left to the cast. */
static void normalize_cell(mr_task *task, member_source *source, member_field *field,
                           mr_value *cell)
{
    mr_value text = mr_trim(*cell);
    if (!text.size || isalpha((uint8_t)text.data[text.size - 1]))
        return;
    const char *problem = mr_normalize_number(task, &field->column, cell, &source->numbers);
    if (problem)
        mr_fail(task, "field %.100s: \"%.*s\" %s", field->column.name,
                (int)(text.size < MAX_SHOWN_BYTES ? text.size : MAX_SHOWN_BYTES), text.data,
                problem);
}

/* Whether a slot wants what the source's file stores, such as a timestamp's count or its message.
 */
static bool wants_stored(const mr_schema *slot, mr_value value)
{
    bool is_nested = mr_kind_of(value) == MR_ENCODED && !mr_is_decimal(value);
    return is_nested != (slot->id >= MR_SCHEMA_ARRAY) ||
           (mr_is_time(value) && is_number_schema(slot));
}

static void gather_fields(mr_task *task, const members *wanted, member_source *source,
                          mr_value whole, mr_value *slots)
{
    const mr_type *type = source->type;
    const mr_serde *serde = type->serde;
    if (source->is_delimited)
        mr_arena_clear(&source->numbers);
    for (size_t i = 0; i < wanted->count; i++) {
        member_field *field = &source->slots[i];
        const mr_schema *slot = wanted->schemas[i];
        if (!field->column.name || field->number < 0)
            continue;
        slots[i] = (serde->get_written ? serde->get_written : serde->get_field)(task, type, whole,
                                                                                field->number);
        if (source->null_cell && slots[i].data == source->null_cell)
            slots[i] = mr_null();
        else if (slot && source->is_delimited && slots[i].tag == MR_TEXT && is_number_schema(slot))
            normalize_cell(task, source, field, &slots[i]);
        else if (slot && serde->get_stored && wants_stored(slot, slots[i]))
            slots[i] = serde->get_stored(task, type, whole, field->number);
    }
}

static void gather_entries(mr_task *task, members *wanted, member_fit fit, const mr_type *type,
                           mr_value whole, mr_value *slots)
{
    mr_items items = mr_items_of(whole);
    for (mr_value key, item;
         part_next(task, type, &items, &key) && part_next(task, type, &items, &item);) {
        if (key.tag != MR_TEXT) {
            part_fail(task, key, type, "the name of a field");
            return;
        }
        int slot = string_map_find_number(&wanted->names, key);
        if (slot < 0 && (slot = slot_loosely(wanted, key)) >= 0 && !mr_is_absent(slots[slot]))
            slot = -1;
        if (fit == MEMBERS_KEEP_ALL && (slot < 0 || !mr_is_absent(slots[slot])))
            members_fail_lost(task, key);
        else if (slot >= 0)
            slots[slot] = item;
    }
}

bool members_gather(mr_task *task, members *wanted, member_fit fit, const mr_type *type,
                    mr_value whole, mr_buffer *slots)
{
    mr_value *values = (mr_value *)mr_buffer_reserve(slots, wanted->count * sizeof *values);
    slots->size += wanted->count * sizeof *values;
    for (size_t i = 0; i < wanted->count; i++)
        values[i] = mr_absent();
    member_source *source = source_for(task, wanted, type);
    if (!source)
        return false;
    if (source->unmatched && source->spare && fit == MEMBERS_SELECT)
        return mr_fail(task,
                       "the field \"%.100s\" would be lost, while nothing fills the schema's "
                       "\"%.100s\"; correct the name, or go on with -D " DROP_COLUMNS_PROPERTY
                       "=true",
                       source->unmatched, source->spare);
    if (type->shape == MR_SHAPE_MAP)
        gather_entries(task, wanted, fit, type, whole, values);
    else if (source->unmatched && fit == MEMBERS_KEEP_ALL)
        members_fail_lost(task, mr_string(source->unmatched));
    else
        gather_fields(task, wanted, source, whole, values);
    return !mr_failed(task);
}

void members_free(members *wanted)
{
    string_map_free(&wanted->names, NULL);
    string_map_free(&wanted->folded, NULL);
    free((void *)wanted->schemas);
    for (member_source *source = wanted->sources, *next; source; source = next) {
        next = source->next;
        mr_arena_free(&source->numbers);
        free(source);
    }
}
