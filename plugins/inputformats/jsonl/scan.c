/*
 * One pass over an object's text checks it, and notes where each member's value lies. A column's
 * values are only converted if it is asked for. Members usually come in the same order in every
 * row, so each name is first compared with the one that followed last time.
 */
#include "scan.h"

#include "advice.h"
#include "cells.h"
#include "inference.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "common/files/format_settings.h"
#include "common/files/input_format.h"

#define DROP_COLUMNS "mrjob.input.drop.columns"

typedef struct column {
    /* Its name as JSON text, with the colon. The first 16 bytes are also here, with a mask. */
    uint64_t head[2];
    uint64_t mask[2];
    const char *name;
    size_t name_size;
    struct column *follower; /* the column whose member last came after this one's */
    json_item *items;
    size_t count; /* the rows of the batch that have an item */
    mr_value *values;
} column;

typedef enum row_problem { NOT_AN_OBJECT, UNKNOWN_MEMBER, REPEATED_MEMBER } row_problem;

typedef struct json_scan {
    json_reader *reader;
    const mr_schema *table;
    json_caster caster;
    bool checks_rows;
    bool drops_members;
    size_t capacity;
    size_t count;
    const uint64_t *offsets;
    /* The table's, then one that stands before the first member, and one for dropped members. */
    column *columns;
    json_item *items;
    mr_value *values;
    string_map numbers; /* the column that a member's name means */
    mr_arena names;
    mr_buffer packed;
    row_problem problem; /* of the last object, if that is valid JSON */
    json_item member;    /* the name and value at fault */
    json_item member_value;
} json_scan;

const mr_schema *json_table_schema(mr_task *task, const mr_split *whole, json_layout layout)
{
    SCOPED(json_guess_free) json_guess guess = {0};
    const char *lossy = NULL;
    if (!json_guess_sample(task, &guess, whole, layout))
        return NULL;
    if (guess.has_no_type) {
        mr_fail(task, "a member's name holds \\u0000, which no column's name may");
        return NULL;
    }
    const mr_schema *table = json_guess_table(task, &guess, &lossy);
    if (!table || !lossy)
        return table;
    SCOPED(mr_buffer_free) mr_buffer advice = {0};
    mr_advise_schema(task, table, lossy, table->children[mr_schema_find(task, table, lossy)],
                     &advice);
    mr_fail(task,
            "no one type holds all the values of the member \"%.100s\", as when some are numbers "
            "and some are strings; to read those as text, %s",
            lossy, advice.data);
    return NULL;
}

static void name_column(json_scan *self, column *named, const char *text, size_t size)
{
    named->name = memcpy(mr_arena_take(&self->names, size), text, size);
    named->name_size = size;
    memcpy(named->head, text, size_min(size, sizeof named->head));
    memset(named->mask, 0xff, size_min(size, sizeof named->mask));
}

void *json_open_scan(mr_task *task, const mr_split *split, const mr_scan *scan,
                     const mr_schema **columns, json_layout layout)
{
    json_reader *reader =
        json_reader_open(task, split, mr_source_open(task, split, MR_SOURCE_TEXT), layout);
    if (!reader)
        return NULL;
    const bool is_declared = scan->is_declared;
    json_scan *self = mr_alloc(sizeof *self);
    *self =
        (json_scan){reader, *columns = scan->table,
                    .caster = {task, mr_type_named(task, "json"), .is_declared = is_declared,
                               .rules = hive_rules_of(task, split)},
                    .checks_rows = scan->checks_rows,
                    .drops_members = format_flag(task, split, DROP_COLUMNS, false) && is_declared};
    const size_t count = self->table->count;
    self->columns = mr_alloc((count + 2) * sizeof *self->columns);
    for (size_t i = 0; i < count + 2; i++)
        self->columns[i].follower = &self->columns[count + 1];
    /* No text starts with these bytes, so the column of dropped members never matches. */
    memset(self->columns[count + 1].head, 0xff, sizeof self->columns->head);
    return self;
}

void json_close_scan(void *scanner)
{
    json_scan *self = scanner;
    json_reader_close(self->reader);
    json_caster_free(&self->caster);
    string_map_free(&self->numbers, NULL);
    mr_arena_free(&self->names);
    mr_buffer_free(&self->packed);
    free(self->columns);
    free(self->items);
    free(self->values);
    free(self);
}

/* Parses any value into the batch's memory. Returns where it ends, or NULL. */
static __attribute__((noinline)) const char *pack_value(json_scan *self, const char *at,
                                                        const char *end, json_item *item)
{
    mr_buffer *packed = &self->packed;
    packed->size = 0;
    const json_problem found = json_pack_first(at, (size_t)(end - at), packed);
    if (found.what)
        return NULL;
    *item = json_item_at(
        memcpy(mr_arena_take(&self->caster.memory, packed->size), packed->data, packed->size));
    return at + found.at;
}

/* Returns where the value ends, or NULL. Numbers and most strings stay where they lie. */
MR_INLINE const char *take_value(json_scan *self, const char *at, const char *end, json_item *item)
{
    if (*at == '"') {
        const size_t size = json_pass_plain(NULL, at + 1, SIZE_MAX, false, false);
        *item = (json_item){at + 1, (uint32_t)size, JSON_STRING};
        return MR_LIKELY(at[size + 1] == '"') ? at + size + 2 : pack_value(self, at, end, item);
    }
    if (*at <= '9') {
        const char *start = at;
        const json_kind kind = json_skip_number(&at);
        *item = (json_item){start, (uint32_t)(at - start), kind};
        return MR_LIKELY(kind != JSON_NULL) ? at : NULL;
    }
    const bool is_null = memcmp(at, "null", 4) == 0;
    if (is_null || memcmp(at, "true", 4) == 0) {
        *item = (json_item){at, 0, is_null ? JSON_NULL : JSON_TRUE};
        return at + 4;
    }
    *item = (json_item){at, 0, JSON_FALSE};
    return memcmp(at, "false", 5) == 0 ? at + 5 : pack_value(self, at, end, item);
}

static column *column_named(json_scan *self, json_item name, const char *text, size_t size)
{
    const string_entry *known = string_map_find(&self->numbers, name.data, name.size);
    const int number = known ? known->number : json_find_field(&self->caster, self->table, name);
    if (number < 0)
        return self->drops_members ? &self->columns[self->table->count + 1] : NULL;
    column *found = &self->columns[number];
    if (!found->name) {
        string_map_add(&self->numbers, name.data, name.size)->number = number;
        name_column(self, found, text, size);
    }
    return found;
}

/* Moves *at past a name and its colon. Returns the name's column, or NULL. */
static __attribute__((noinline)) column *look_up(json_scan *self, const char **at, const char *end)
{
    const char *start = *at;
    const char *stop = *start == '"' ? take_value(self, start, end, &self->member) : NULL;
    if (!stop || *(stop = json_skip_blanks(stop, end)) != ':')
        return NULL;
    *at = stop + 1;
    column *found = column_named(self, self->member, start, (size_t)(*at - start));
    if (!found) {
        self->problem = UNKNOWN_MEMBER;
        take_value(self, json_skip_blanks(*at, end), end, &self->member_value);
    }
    return found;
}

MR_INLINE bool starts_with_name(const char *at, const char *end, const column *expected)
{
    uint64_t words[2];
    memcpy(words, at, sizeof words);
    return !(((words[0] & expected->mask[0]) ^ expected->head[0]) |
             ((words[1] & expected->mask[1]) ^ expected->head[1])) &&
           (MR_LIKELY(expected->name_size <= sizeof words) ||
            (expected->name_size <= (size_t)(end - at) &&
             memcmp(at, expected->name, expected->name_size) == 0));
}

static void fill_with_nulls(column *short_one, size_t count)
{
    while (short_one->count < count)
        short_one->items[short_one->count++] = (json_item){"", 0, JSON_NULL};
}

/* For a column that lacks earlier rows, or has this one already. */
static __attribute__((noinline)) bool prepare_column(json_scan *self, column *next)
{
    if (next == &self->columns[self->table->count + 1])
        next->count = self->count;
    fill_with_nulls(next, self->count);
    if (next->count == self->count)
        return true;
    const char *name = self->table->names[next - self->columns];
    self->problem = REPEATED_MEMBER;
    self->member = (json_item){name, (uint32_t)strlen(name), JSON_STRING};
    return false;
}

/* Adds an object's members to the columns. Returns where it ends, or NULL. */
MR_INLINE const char *take_object(json_scan *self, const char *at, const char *end)
{
    const size_t row = self->count;
    column *last = &self->columns[self->table->count];
    if (MR_UNLIKELY(*at != '{') && *(at = json_skip_blanks(at, end)) != '{')
        return NULL;
    at = json_skip_blanks(at + 1, end);
    if (MR_UNLIKELY(*at == '}'))
        return at + 1;
    for (;;) {
        column *next = last->follower;
        if (MR_LIKELY(starts_with_name(at, end, next))) {
            at += next->name_size;
        } else {
            const char *after = at;
            if (!(next = look_up(self, &after, end)))
                return NULL;
            last->follower = next;
            at = after;
        }
        if (MR_UNLIKELY(next->count != row) && !prepare_column(self, next))
            return NULL;
        next->count = row + 1;
        if (!(at = take_value(self, json_skip_blanks(at, end), end, &next->items[row])))
            return NULL;
        if (*at != ',' && *(at = json_skip_blanks(at, end)) != ',')
            return *at == '}' ? at + 1 : NULL;
        at = json_skip_blanks(at + 1, end);
        last = next;
    }
}

static void forget_row(json_scan *self)
{
    for (size_t i = 0; i < self->table->count; i++)
        self->columns[i].count = size_min(self->columns[i].count, self->count);
}

static void append_advice(json_scan *self, const char *name, json_item item, mr_buffer *out)
{
    if (self->checks_rows)
        return;
    mr_buffer_printf(out, "; ");
    advise_wider_schema(self->caster.task, self->table, name, item, out);
}

static void describe_misfit(json_scan *self, size_t number, size_t row, const char *problem,
                            mr_buffer *out)
{
    const char *name = self->table->names[number];
    mr_buffer_printf(out, "column \"%.100s\": %s", name, problem);
    append_advice(self, name, self->columns[number].items[row], out);
}

static void describe_problem(json_scan *self, mr_buffer *out)
{
    if (self->problem == NOT_AN_OBJECT) {
        mr_buffer_printf(out, "a table's row must be a JSON object%s",
                         self->reader->lines && *self->packed.data == JSON_ARRAY
                             ? "; for a row from each item of an array, give --input-format=json"
                             : "");
        return;
    }
    SCOPED_FREE char *name = mr_copy(self->member.data, self->member.size);
    mr_buffer_printf(out, "the member \"%.100s\" ", name);
    if (self->problem == REPEATED_MEMBER) {
        mr_buffer_printf(out, "comes twice, so one value would be lost");
        return;
    }
    mr_buffer_printf(out, "is not among the table's columns");
    append_advice(self, name, self->member_value, out);
    if (self->caster.is_declared)
        mr_buffer_printf(out, ", or leave it out with -D " DROP_COLUMNS "=true");
}

static void reject(json_scan *self, const char *start, const char *cause)
{
    json_reader *reader = self->reader;
    forget_row(self);
    mr_bad_record(reader->task, reader->split, reader->offset,
                  mr_text(start, (size_t)(reader->at - start)), "%s", cause);
}

/* The full parser finds what is wrong with text that is not JSON, or that it is not all here yet.
 */
static __attribute__((noinline)) void drop_value(json_scan *self)
{
    const char *start = self->reader->at;
    forget_row(self);
    self->packed.size = 0;
    if (!mr_failed(self->caster.task) && json_reader_pack(self->reader, &self->packed)) {
        SCOPED(mr_buffer_free) mr_buffer cause = {0};
        describe_problem(self, &cause);
        reject(self, start, cause.data);
    }
    self->problem = NOT_AN_OBJECT;
}

/* Converts the row's values now, so that the row can be left out if one does not fit. */
static bool check_row(json_scan *self, const char *start)
{
    const size_t row = self->count;
    for (size_t i = 0; i < self->table->count; i++) {
        column *each = &self->columns[i];
        each->values[row] = mr_null();
        const char *problem = each->count > row ? json_cast(&self->caster, self->table->children[i],
                                                            each->items[row], &each->values[row])
                                                : NULL;
        if (problem) {
            SCOPED(mr_buffer_free) mr_buffer cause = {0};
            describe_misfit(self, i, row, problem, &cause);
            reject(self, start, cause.data);
            return false;
        }
    }
    return true;
}

static void start_batch(json_scan *self, size_t capacity)
{
    const size_t count = self->table->count + 2;
    if (capacity > self->capacity) {
        /* An odd number keeps a row's items out of one set of the CPU cache. */
        self->capacity = capacity | 1;
        self->items = mr_resize(self->items, count * self->capacity, sizeof *self->items);
        self->values = mr_resize(self->values, count * self->capacity, sizeof *self->values);
    }
    for (size_t i = 0; i < count; i++) {
        self->columns[i].items = self->items + i * self->capacity;
        self->columns[i].values = self->values + i * self->capacity;
        self->columns[i].count = 0;
    }
    self->count = 0;
}

bool json_next_rows(mr_task *task, void *scanner, mr_rows *rows)
{
    json_scan *self = scanner;
    json_reader *reader = self->reader;
    start_batch(self, rows->capacity);
    self->offsets = rows->offsets;
    while (!self->count && json_reader_fill(reader)) {
        mr_arena_clear(&self->caster.memory);
        while (self->count < rows->capacity && json_reader_find(reader)) {
            const char *start = reader->at;
            const char *stop = take_object(self, start, reader->end);
            if (MR_LIKELY(stop && json_reader_accept(reader, stop))) {
                if (MR_LIKELY(!self->checks_rows) || check_row(self, start)) {
                    rows->offsets[self->count++] = reader->offset;
                    continue;
                }
            } else {
                drop_value(self);
            }
            if (mr_failed(task))
                return false;
        }
    }
    rows->count = self->count;
    rows->consumed = mr_source_consumed(reader->input);
    return !mr_failed(task);
}

bool json_read_column(mr_task *task, void *scanner, size_t number, mr_selection rows,
                      mr_vector *vector)
{
    json_scan *self = scanner;
    column *wanted = &self->columns[number];
    *vector = (mr_vector){.values = wanted->values};
    if (self->checks_rows)
        return true;
    fill_with_nulls(wanted, self->count);
    size_t row = 0;
    const char *problem = json_cast_column(&self->caster, self->table->children[number],
                                           wanted->items, rows, wanted->values, &row);
    if (!problem)
        return true;
    SCOPED(mr_buffer_free) mr_buffer cause = {0};
    describe_misfit(self, number, row, problem, &cause);
    return mr_fail(task, "%s, %s",
                   describe_location(task, self->reader->split, self->offsets[row]).text,
                   cause.data);
}
