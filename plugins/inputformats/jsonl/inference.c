#include "inference.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "common/schemas/kinds.h"

#include <stdio.h>

enum {
    HEAD_SIZE = 512 << 10,
    MAX_RESPELLED = 64,
    PROBES = 16,
    PROBE_SIZE = 16 << 10,
    /* Objects are maps if they have more names than this in all, and only a few in each. */
    MAX_SPARSE_FIELDS = 200,
    SPARSE_RATIO = 10
};

static const unsigned BOOLEANS = 1U << JSON_FALSE | 1U << JSON_TRUE;
static const unsigned NUMBERS = 1U << JSON_INTEGER | 1U << JSON_REAL;

static bool is_mixed(unsigned kinds)
{
    kinds &= ~(1U << JSON_NULL);
    return kinds & (kinds - 1) && kinds != BOOLEANS && kinds != NUMBERS;
}

/* In other text 12E3 and -0 may be codes, so they are given as 12E+3 and 0. */
static void infer_number(json_guess *self, mr_value text, const char *exponent)
{
    char spelled[MAX_RESPELLED];
    if (exponent && exponent[1] != '-' && exponent[1] != '+' && text.size + 1 < sizeof spelled) {
        const int before = (int)(exponent - text.data);
        (void)snprintf(spelled, sizeof spelled, "%.*se+%.*s", before, text.data,
                       (int)text.size - before - 1, exponent + 1);
        text = mr_string(spelled);
    }
    mr_infer_add(&self->numbers, mr_equals(text, "-0") ? mr_string("0") : text);
}

static void add_number(json_guess *self, mr_value text)
{
    const char *exponent = memchr(text.data, 'e', text.size);
    exponent = exponent ? exponent : memchr(text.data, 'E', text.size);
    infer_number(self, text, exponent);
    const size_t sign = *text.data == '-';
    const size_t point = mr_find_byte(text.data, text.size, '.');
    self->whole_digits = size_max(self->whole_digits, point - sign);
    self->places = size_max(self->places, point < text.size ? text.size - point - 1 : 0);
    self->has_exponent |= exponent != NULL;
}

static void add_string(json_guess *self, mr_value text)
{
    self->has_other_strings |= text.size < strlen("2024-03-01") || text.data[4] != '-';
    if (!self->has_other_strings)
        mr_infer_add(&self->times, text);
}

static json_guess *new_part(const json_guess *whole)
{
    json_guess *part = mr_alloc(sizeof *part);
    part->depth = whole->depth + 1;
    part->has_no_type = part->depth >= MR_MAX_NESTING;
    return part;
}

/* Past the limit on columns, all new names share one guess. They can only be a map's keys. */
static json_guess *member_named(json_guess *self, json_item name)
{
    string_entry *entry = string_map_find(&self->members, name.data, name.size);
    if (!entry)
        entry = self->members.count > MR_MAX_COLUMNS
                    ? &self->members.list[MR_MAX_COLUMNS]
                    : string_map_add(&self->members, name.data, name.size);
    if (!entry->item) {
        entry->item = new_part(self);
        self->has_no_type |= memchr(name.data, '\0', name.size) != NULL;
    }
    return entry->item;
}

/* NOLINTNEXTLINE(misc-no-recursion): the scanner limits the depth */
void json_guess_add(json_guess *self, json_item item)
{
    const char *at = item.data;
    const char *end = at + item.size;
    self->kinds |= 1U << item.kind;
    if (item.kind == JSON_STRING) {
        add_string(self, mr_text(item.data, item.size));
    } else if (1U << item.kind & NUMBERS) {
        add_number(self, mr_text(item.data, item.size));
    } else if (item.kind == JSON_ARRAY) {
        if (!self->items)
            self->items = new_part(self);
        for (json_item each; json_next(&at, end, &each);)
            json_guess_add(self->items, each);
    } else if (item.kind == JSON_OBJECT) {
        self->object_count++;
        for (json_item name, each; json_next(&at, end, &name) && json_next(&at, end, &each);
             self->member_count++)
            json_guess_add(member_named(self, name), each);
    }
}

typedef struct sample {
    mr_task *task;
    json_guess *guess;
    const mr_split *whole;
    json_layout layout;
    bool can_probe; /* other parts of the file can be read at once */
} sample;

static bool add_range(sample *self, uint64_t start, uint64_t size)
{
    const mr_source_range range = {start, start + size};
    mr_source *input = mr_source_open_range(self->task, self->whole, MR_SOURCE_TEXT, range);
    json_reader *reader = json_reader_open(self->task, self->whole, input, self->layout);
    if (!reader)
        return false;
    reader->is_quiet = start || mr_skips_bad_records(self->task, self->whole);
    SCOPED(mr_buffer_free) mr_buffer packed = {0};
    while (reader->offset < range.end && json_reader_fill(reader)) {
        while (json_reader_find(reader) && reader->offset < range.end) {
            packed.size = 0;
            if (json_reader_pack(reader, &packed))
                json_guess_add(self->guess, json_item_at(packed.data));
        }
    }
    self->can_probe &= input->seekable && (start || reader->expected == EXPECT_TOP);
    json_reader_close(reader);
    return !mr_failed(self->task);
}

bool json_guess_sample(mr_task *task, json_guess *self, const mr_split *whole, json_layout layout)
{
    const uint64_t size = whole->file_size;
    const uint64_t head = size <= 2 * (uint64_t)HEAD_SIZE ? 2 * (uint64_t)HEAD_SIZE : HEAD_SIZE;
    sample taken = {task, self, whole, layout, .can_probe = size > head};
    bool ok = !size || add_range(&taken, 0, head);
    for (uint64_t i = 0; ok && taken.can_probe && i < PROBES; i++)
        ok = add_range(&taken, size - PROBE_SIZE - (size - head) / PROBES * (PROBES - 1 - i),
                       PROBE_SIZE);
    return ok;
}

/* In other text a very long number may be an id. In JSON it is known to be a number. */
static const mr_schema *number_schema(mr_task *task, const json_guess *self, bool *is_lossy)
{
    const mr_schema *found = mr_infer_schema(task, &self->numbers);
    if (!found || is_number_schema(found))
        return found;
    if (!self->has_exponent && self->whole_digits + self->places <= MR_MAX_PRECISION)
        return mr_schema_decimal(task, MR_MAX_PRECISION, (int)self->places);
    *is_lossy = true;
    return mr_schema_simple(task, MR_SCHEMA_STRING);
}

static const mr_schema *string_schema(mr_task *task, const json_guess *self)
{
    const mr_schema *found = self->has_other_strings ? NULL : mr_infer_schema(task, &self->times);
    return found && found->id >= MR_SCHEMA_DATE ? found : mr_schema_simple(task, MR_SCHEMA_STRING);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
const mr_schema *json_guess_table(mr_task *task, const json_guess *self, const char **lossy)
{
    const size_t count = self->members.count;
    const char **names = mr_resize(NULL, count, sizeof *names);
    const mr_schema **fields = mr_resize(NULL, count, sizeof(const mr_schema *));
    for (size_t i = 0; i < count && !mr_failed(task); i++) {
        bool is_lossy = false;
        names[i] = self->members.list[i].text;
        fields[i] = json_guess_schema(task, self->members.list[i].item, &is_lossy);
        if (is_lossy && !*lossy)
            *lossy = names[i];
    }
    const mr_schema *table = mr_failed(task) ? NULL : mr_schema_struct(task, names, fields, count);
    free((void *)names);
    free((void *)fields);
    return table;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const mr_schema *object_schema(mr_task *task, const json_guess *self, bool *is_lossy)
{
    const size_t count = self->members.count;
    const bool is_sparse =
        count > MAX_SPARSE_FIELDS && self->member_count * SPARSE_RATIO < count * self->object_count;
    const bool is_map = !count || is_sparse || count > MR_MAX_COLUMNS;
    const mr_schema *values = is_map ? mr_schema_simple(task, MR_SCHEMA_VOID) : NULL;
    unsigned kinds = 0;
    for (size_t i = 0; values && i < count; i++) {
        const json_guess *member = self->members.list[i].item;
        const mr_schema *next = json_guess_schema(task, member, is_lossy);
        kinds |= member->kinds;
        values = next ? mr_schema_merge(task, values, next) : NULL;
    }
    if (values && !is_mixed(kinds))
        return mr_schema_map(task, mr_schema_simple(task, MR_SCHEMA_STRING), values);
    if (count > MR_MAX_COLUMNS) {
        *is_lossy = true;
        return mr_schema_simple(task, MR_SCHEMA_STRING);
    }
    const char *lossy = NULL;
    const mr_schema *fields = json_guess_table(task, self, &lossy);
    *is_lossy |= lossy != NULL;
    return fields;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
const mr_schema *json_guess_schema(mr_task *task, const json_guess *self, bool *is_lossy)
{
    if (is_mixed(self->kinds) || self->has_no_type) {
        *is_lossy = true;
        return mr_schema_simple(task, MR_SCHEMA_STRING);
    }
    if (self->kinds & NUMBERS)
        return number_schema(task, self, is_lossy);
    if (self->kinds & 1U << JSON_STRING)
        return string_schema(task, self);
    if (self->kinds & 1U << JSON_ARRAY)
        return mr_schema_array(task, json_guess_schema(task, self->items, is_lossy));
    if (self->kinds & 1U << JSON_OBJECT)
        return object_schema(task, self, is_lossy);
    return mr_schema_simple(task, self->kinds & BOOLEANS ? MR_SCHEMA_BOOLEAN : MR_SCHEMA_VOID);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void free_part(void *part)
{
    if (part)
        json_guess_free(part);
    free(part);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void json_guess_free(json_guess *self)
{
    free_part(self->items);
    string_map_free(&self->members, free_part);
}
