/* fields.c - field handles, the typed getters, and iterating over and building structured values.
 */
#include "base/bounds.h"
#include "base/powers_of_ten.h"
#include "context/task_thread.h"
#include "types/cast.h"
#include "types/field.h"
#include "types/number_parsing.h"
#include "types/types.h"

enum { MAX_LIST_BYTES = 400 };

/* No value carries this tag. */
static const uint32_t no_tag = UINT32_MAX;

viewed_batch viewed;
static mr_field *all_fields; /* the task owns every handle */

void fields_visit_names(void (*visit)(void *context, const char *name), void *context)
{
    for (const mr_field *field = all_fields; field; field = field->next)
        if (!field->outer)
            visit(context, field->name);
}

mr_field *mr_field_inside(mr_task *task, mr_field *outer, const char *field_name)
{
    mr_field *field = mr_alloc(sizeof *field);
    field->tag = field->view_tag = field->absent_tag = no_tag;
    field->outer = outer;
    field->name = mr_copy(field_name, strlen(field_name));
    field->next = all_fields;
    all_fields = field;
    return field;
}

mr_field *mr_field_named(mr_task *task, const char *field_name)
{
    return mr_field_inside(task, NULL, field_name);
}

static bool resolve_field(mr_task *task, mr_value record, mr_field *field)
{
    if (record.tag == field->absent_tag)
        return false;
    const mr_type *type = mr_type_of(task, record);
    if (!type)
        return false;
    if (!type->serde->get_field)
        return mr_fail(task,
                       "cannot read the field \"%.100s\" of a value of type %.100s, which has no "
                       "fields; for a table, give --input-format=csv or jsonl",
                       field->name, type->name);
    int number = mr_find_field(task, type, field->name);
    if (number < 0) {
        field->absent_tag = record.tag;
        return false;
    }
    field->tag = record.tag;
    field->view_tag = type == viewed.type && !field->outer ? record.tag : no_tag;
    field->number = number;
    field->type = type;
    field->numbers = is_delimited_text(type)
                         ? number_column_named(field->name, type->decimal_comma_likely)
                         : NULL;
    field->get[PARSED] = type->serde->get_stored ? type->serde->get_stored : type->serde->get_field;
    field->get[AS_WRITTEN] =
        type->serde->get_written ? type->serde->get_written : type->serde->get_field;
    return true;
}

static void list_name(mr_buffer *list, mr_value text)
{
    int size = (int)size_min(text.size, MAX_QUOTED_BYTES);
    mr_buffer_printf(list, "%s\"%.*s\"", list->size ? ", " : "", size, text.data);
}

static void fail_absent(mr_task *task, mr_value record, const mr_field *field)
{
    const mr_type *type = task_ok(task) ? mr_type_of(task, record) : NULL;
    if (!type)
        return;
    mr_buffer list = {0};
    if (type->shape == MR_SHAPE_MAP) {
        mr_items items = mr_items_of(record);
        for (mr_value key, value;
             list.size < MAX_LIST_BYTES && mr_next_entry(task, &items, &key, &value);)
            if (key.tag == MR_TEXT)
                list_name(&list, key);
    } else {
        for (size_t i = 0; i < type->field_count && list.size < MAX_LIST_BYTES; i++)
            list_name(&list, mr_string(type->fields[i].name));
    }
    mr_reject(
        task,
        "the record has no field \"%.100s\", only %s%s; correct the name, or ask mr_has first "
        "if it may be missing",
        field->name, list.size ? list.data : "an empty list",
        list.size < MAX_LIST_BYTES ? "" : " and perhaps more");
    mr_buffer_free(&list);
}

/* Recurses only as deep as the job nested its handles. */
/* NOLINTNEXTLINE(misc-no-recursion) */
mr_value field_look_up(mr_task *task, mr_value record, mr_field *field, field_form form,
                       bool required)
{
    if (!task_check_thread("mr_get"))
        return mr_null();
    if (field->outer) {
        record = field_look_up(task, record, field->outer, PARSED, required);
        if (mr_is_null(record))
            return mr_null();
    }
    mr_value value = mr_absent();
    if (record.tag == field->tag || resolve_field(task, record, field))
        value = field->get[form](task, field->type, record, field->number);
    if (!mr_is_absent(value))
        return value;
    if (required)
        fail_absent(task, record, field);
    return mr_null();
}

static inline mr_value get(mr_task *task, mr_value record, mr_field *field, field_form form)
{
    if (MR_UNLIKELY(record.tag != field->tag || field->outer || !is_task_thread))
        return field_look_up(task, record, field, form, true);
    mr_value value = field->get[form](task, field->type, record, field->number);
    if (MR_LIKELY(!mr_is_absent(value)))
        return value;
    fail_absent(task, record, field);
    return mr_null();
}

/* The common getters try this first, and do the rest in a function of its own, so that they need no
 * stack frame for a view. */
static inline const mr_value *peek(mr_value record, const mr_field *field)
{
    return record.tag == field->view_tag && is_task_thread ? viewed_value(record, field->number)
                                                           : NULL;
}

static __attribute__((noinline)) mr_value get_any(mr_task *task, mr_value record, mr_field *field)
{
    return get(task, record, field, PARSED);
}

mr_value mr_get(mr_task *task, mr_value record, mr_field *field)
{
    const mr_value *value = peek(record, field);
    return value ? *value : get_any(task, record, field);
}

/* For a getter that wants text or a number: a union, say, gives its branch and not a struct. */
static mr_value stored_if_nested(mr_task *task, mr_value record, mr_field *field, mr_value value)
{
    bool differs = encoded_type(value) && field->type->serde->get_stored;
    return differs ? field_look_up(task, record, field, PARSED, true) : value;
}

static bool is_empty(mr_value value)
{
    return mr_is_null(value) || (value.tag == MR_TEXT && mr_trim(value).size == 0);
}

bool mr_has(mr_task *task, mr_value record, mr_field *field)
{
    const mr_value *value = peek(record, field);
    return !is_empty(value ? *value : field_look_up(task, record, field, AS_WRITTEN, false));
}

bool mr_field_is_null(mr_task *task, mr_value record, mr_field *field)
{
    mr_value value = field_look_up(task, record, field, AS_WRITTEN, false);
    return mr_is_null(value) || is_empty_cell(value);
}

mr_value mr_empty_cell(void)
{
    static const char nothing[1];
    return mr_text(nothing, 0);
}

static mr_value as_text(mr_task *task, mr_value value, mr_buffer *text)
{
    if (value.tag == MR_BYTES)
        return mr_text(value.data, value.size);
    text->size = 0;
    mr_buffer_reserve(text, 0);
    if (!mr_is_null(value))
        mr_append_text(task, value, text);
    return mr_text(text->data, text->size);
}

static __attribute__((noinline)) mr_value keep_text(mr_task *task, mr_value record, mr_field *field,
                                                    mr_value value)
{
    static mr_buffer text;
    value = stored_if_nested(task, record, field, value);
    if (value.tag == MR_TEXT)
        return value;
    value = as_text(task, value, &text);
    if (value.data != text.data || !value.size)
        return value.size ? value : mr_text("", 0);
    /* A reducer may ask for its key's text once for each of any number of values. */
    mr_arena *arena = field_memory_for(task, &field->memory, record);
    mr_value last = field->last_text;
    if (last.size != value.size ||
        (uintptr_t)arena->next - (uintptr_t)last.data != ((last.size + 7U) & ~7U) ||
        memcmp(last.data, value.data, last.size) != 0)
        field->last_text = copy_to_arena(arena, MR_TEXT, &text);
    return field->last_text;
}

static __attribute__((noinline)) mr_value get_text(mr_task *task, mr_value record, mr_field *field)
{
    mr_value value = get(task, record, field, AS_WRITTEN);
    return MR_LIKELY(value.tag == MR_TEXT) ? value : keep_text(task, record, field, value);
}

mr_value mr_get_text(mr_task *task, mr_value record, mr_field *field)
{
    const mr_value *value = peek(record, field);
    return value && value->tag == MR_TEXT ? *value : get_text(task, record, field);
}

void fail_conversion(mr_task *task, mr_value value, const mr_field *field, const char *problem)
{
    if (!task_ok(task))
        return;
    mr_buffer text = {0};
    mr_value shown = as_text(task, value, &text);
    if (field && value.tag == MR_TEXT && mr_names_match(value, mr_string(field->name)))
        problem = "is the field's own name; remove the repeated header";
    if (is_empty(value))
        mr_reject(task, "the value is %s; fill it in, or have the job check for that with mr_has",
                  mr_is_null(value) ? "null" : "empty");
    else
        mr_reject(task, "\"%.*s%s\" %s", (int)size_min(shown.size, MAX_QUOTED_BYTES), shown.data,
                  shown.size > MAX_QUOTED_BYTES ? "..." : "", problem);
    if (field)
        mr_fail_context(task, "field \"%.100s\"", field->name);
    mr_buffer_free(&text);
}

static inline mr_number_column *column_of(const mr_field *field)
{
    return field ? field->numbers : unnamed_column(false);
}

static inline int64_t to_decimal(mr_task *task, mr_value value, int places, const mr_field *field)
{
    int64_t number = 0;
    const char *problem = value_to_decimal(task, value, places, column_of(field), &number);
    if (MR_UNLIKELY(problem))
        fail_conversion(task, value, field, problem);
    return number;
}

MR_INLINE int64_t to_long(mr_task *task, mr_value value, const mr_field *field)
{
    int64_t number;
    if (value.tag == MR_TEXT && mr_parse_long(value, &number))
        return number;
    return mr_is_integer(value) || value.tag == MR_TAG_DATE ? value.integer
                                                            : to_decimal(task, value, 0, field);
}

static double to_double(mr_task *task, mr_value value, const mr_field *field)
{
    double number = 0;
    const char *problem = value_to_double(task, value, column_of(field), &number);
    if (MR_UNLIKELY(problem))
        fail_conversion(task, value, field, problem);
    return number;
}

static bool to_bool(mr_task *task, mr_value value, const mr_field *field)
{
    if (value.tag == MR_BOOL || !cast_to_boolean(&value))
        return value.integer != 0;
    fail_conversion(task, value, field, "is none of true, false, yes, no, 1 and 0");
    return false;
}

static __attribute__((noinline)) int64_t field_to_long(mr_task *task, mr_value value,
                                                       const mr_field *field)
{
    return to_long(task, value, field);
}

static __attribute__((noinline)) int64_t get_long(mr_task *task, mr_value record, mr_field *field)
{
    const mr_value value = get(task, record, field, PARSED);
    return mr_is_integer(value) ? value.integer : field_to_long(task, value, field);
}

int64_t mr_get_long(mr_task *task, mr_value record, mr_field *field)
{
    const mr_value *value = peek(record, field);
    return value && mr_is_integer(*value) ? value->integer : get_long(task, record, field);
}

double mr_get_double(mr_task *task, mr_value record, mr_field *field)
{
    const mr_value *value = peek(record, field);
    return value && mr_is_real(*value) ? value->real
                                       : to_double(task, get(task, record, field, PARSED), field);
}

bool mr_get_bool(mr_task *task, mr_value record, mr_field *field)
{
    return to_bool(task, get(task, record, field, PARSED), field);
}

static inline int64_t literal_as_decimal(mr_task *task, mr_value value, int places,
                                         const mr_field *field)
{
    int64_t number = 0;
    const char *problem = literal_to_decimal(mr_text(value.data, value.size), places, &number);
    if (MR_UNLIKELY(problem))
        fail_conversion(task, value, field, problem);
    return number;
}

static __attribute__((noinline)) int64_t get_decimal(mr_task *task, mr_value record,
                                                     mr_field *field, int places)
{
    mr_value value = get(task, record, field, AS_WRITTEN);
    if (value.tag != MR_BYTES || !field->type->serde->get_written)
        return to_decimal(task, stored_if_nested(task, record, field, value), places, field);
    return literal_as_decimal(task, value, places, field);
}

int64_t mr_get_decimal(mr_task *task, mr_value record, mr_field *field, int places)
{
    const mr_value *known = peek(record, field);
    int64_t number;
    if (!known || (unsigned)places > 18)
        return get_decimal(task, record, field, places);
    if (mr_is_integer(*known) &&
        !__builtin_mul_overflow(known->integer, powers_of_ten[places], &number))
        return number;
    if (mr_is_decimal(*known) && mr_kind_of(*known) == MR_LONG &&
        mr_decimal_scale(*known) == places)
        return known->integer;
    return get_decimal(task, record, field, places);
}

/* Replaces a value that wraps a number's digits, as a `json:number` does, with them as text. */
static bool unwrap_number(mr_task *task, mr_value *value)
{
    const mr_type *type = encoded_type(*value);
    const mr_value inner =
        type && type->serde->unwrap ? type->serde->unwrap(task, type, *value) : mr_null();
    if (inner.tag == MR_BYTES)
        *value = mr_text(inner.data, inner.size);
    return inner.tag == MR_BYTES;
}

int64_t mr_to_long(mr_task *task, mr_value value)
{
    return mr_kind_of(value) > MR_BYTES ? mr_to_decimal(task, value, 0)
                                        : to_long(task, value, NULL);
}

double mr_to_double(mr_task *task, mr_value value)
{
    double number;
    return unwrap_number(task, &value) && mr_parse_double(value, &number)
               ? number
               : to_double(task, value, NULL);
}

bool mr_to_bool(mr_task *task, mr_value value)
{
    return to_bool(task, value, NULL);
}

int64_t mr_to_decimal(mr_task *task, mr_value value, int places)
{
    return unwrap_number(task, &value) ? literal_as_decimal(task, value, places, NULL)
                                       : to_decimal(task, value, places, NULL);
}

/* For a value that is not a collection. A null counts as an empty one. Returns false. */
static __attribute__((cold, noinline)) bool fail_unless_null(mr_task *task, const mr_items *items)
{
    const mr_type *type = mr_is_null(items->whole) ? NULL : mr_type_of(task, items->whole);
    return type &&
           mr_fail(task, "a value of type %.200s is not an array or a map, so it has no items",
                   type->name);
}

bool mr_next_item(mr_task *task, mr_items *items, mr_value *item)
{
    if (!task_check_thread("mr_next_item"))
        return false;
    const mr_type *type = encoded_type(items->whole);
    if (MR_UNLIKELY(!type || !type->serde->next_item))
        return fail_unless_null(task, items);
    return type->serde->next_item(task, type, items->whole, items->cursor, item);
}

static __attribute__((noinline)) bool next_two_items(mr_task *task, mr_items *items, mr_value *key,
                                                     mr_value *value)
{
    if (!mr_next_item(task, items, key))
        return false;
    return encoded_type(items->whole)->shape == MR_SHAPE_MAP
               ? mr_next_item(task, items, value)
               : mr_fail(task, "the value is not a map; walk it with mr_next_item");
}

bool mr_next_entry(mr_task *task, mr_items *items, mr_value *key, mr_value *value)
{
    if (!task_check_thread("mr_next_entry"))
        return false;
    const mr_type *type = encoded_type(items->whole);
    if (type && type->serde->next_entry)
        return type->serde->next_entry(task, items->whole, items->cursor, key, value);
    return next_two_items(task, items, key, value);
}

mr_value mr_make(mr_task *task, const mr_type *type, const mr_value *parts, size_t count,
                 mr_buffer *scratch)
{
    if (!task_check_thread("mr_make"))
        return mr_null();
    if (!type)
        return mr_null(); /* mr_type_named has said why */
    scratch->size = 0;
    mr_buffer_reserve(scratch, 0);
    if (!type->serde->make)
        mr_fail(task, "a value of type %.200s cannot be made from parts", type->name);
    else if (type->serde->make(task, type, parts, count, scratch))
        return mr_slice(type->tag, scratch->data, scratch->size);
    task_expect(task, false, type->serde->name);
    return mr_null();
}
