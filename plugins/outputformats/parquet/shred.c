/* shred.c - takes values apart into leaves, with their definition and repetition levels. */
#include "base/put_bytes.h"
#include "base/utf8.h"
#include "common/time/hybrid_calendar.h"
#include "leaf.h"

enum { NANOSECONDS = 1000000000 };

static bool fail_time(mr_task *task, mr_value time)
{
    char text[MR_TIME_TEXT_SIZE];
    return mr_fail(task,
                   "the timestamp %.*s does not fit the file's unit; give -D "
                   "mrjob.output.parquet.timestamps=nanos (years 1678 to 2261) or =int96",
                   (int)mr_format_time(time, text), text);
}

static bool add_int96(mr_task *task, leaf *to, mr_value time)
{
    if (to->has_hives_times) {
        const int64_t hybrid = seconds_to_hybrid(time.integer);
        if (seconds_from_hybrid(hybrid) != time.integer)
            return mr_fail(task, "Hive's Parquet cannot hold a time from 5 to 14 October 1582");
        time.integer = hybrid;
    }
    int64_t day = time.integer / SECONDS_IN_DAY - (time.integer % SECONDS_IN_DAY < 0);
    int64_t of_day = (time.integer - day * SECONDS_IN_DAY) * NANOSECONDS + time.size;
    day += JULIAN_DAY_OF_1970;
    mr_buffer_append(&to->bytes, &of_day, 8);
    mr_buffer_append(&to->bytes, &day, 4);
    return (day >= 0 && day <= INT32_MAX) || fail_time(task, time);
}

static bool ticks_of(mr_task *task, const leaf *to, mr_value time, int64_t *ticks)
{
    uint32_t tick = (uint32_t)(NANOSECONDS / to->ticks_per_second);
    mr_int128 exact = (mr_int128)time.integer * to->ticks_per_second + time.size / tick;
    *ticks = (int64_t)exact;
    return (time.size % tick == 0 && exact == *ticks) || fail_time(task, time);
}

/* Each of these adds the values that are not null, and returns how many values it took. */

static size_t add_numbers(mr_task *task, leaf *to, const mr_value *values, size_t count)
{
    int64_t *start = (int64_t *)(void *)mr_buffer_reserve(&to->numbers, count * 8);
    int64_t *next = start;
    size_t i = 0;
    if (to->ticks_per_second) {
        while (i < count && (mr_is_null(values[i]) || ticks_of(task, to, values[i], next++)))
            i++;
    } else if (to->type == PARQUET_FLOAT) {
        for (; i < count; next += !mr_is_null(values[i++]))
            *next = 0, memcpy(next, &(float){(float)values[i].real}, 4);
    } else {
        for (; i < count; next += !mr_is_null(values[i++]))
            *next = values[i].integer;
    }
    to->numbers.size += (size_t)(next - start) * 8;
    return i;
}

static size_t add_fixed(mr_task *task, leaf *to, const mr_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (mr_is_null(values[i]))
            continue;
        if (to->type == PARQUET_INT96) {
            if (!add_int96(task, to, values[i]))
                return i;
            continue;
        }
        mr_uint128 digits = (mr_uint128)mr_decimal_digits(values[i]);
        const uint64_t halves[] = {__builtin_bswap64((uint64_t)(digits >> 64)),
                                   __builtin_bswap64((uint64_t)digits)};
        mr_buffer_append(&to->bytes, halves, sizeof halves);
    }
    return count;
}

static size_t check_text(mr_task *task, const mr_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i].tag == MR_TEXT &&
            utf8_ascii_size(values[i].data, values[i].size) < values[i].size &&
            !mr_check_utf8(task, values[i]))
            return i;
    return count;
}

static size_t add_strings(mr_task *task, leaf *to, const mr_vector *vector, size_t count)
{
    const mr_value *values = vector->values;
    if (to->use == DICTIONARY_USED) {
        const mr_buffer *words = &to->words.bytes;
        const size_t known = words->size;
        int64_t *codes = (int64_t *)(void *)mr_buffer_reserve(&to->numbers, count * 8);
        to->numbers.size += 8 * dictionary_add(&to->words, values, 1, count, vector, codes);
        const size_t added = words->size - known;
        return !added || utf8_ascii_size(words->data + known, added) == added
                   ? count
                   : check_text(task, values, count);
    }
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += mr_is_null(values[i]) ? 0 : 4 + (size_t)values[i].size;
    char *const start = mr_buffer_reserve(&to->bytes, size);
    char *at = start;
    for (const mr_value *each = values; each < values + count; each++)
        if (!mr_is_null(*each))
            at = put_bytes(mempcpy(at, &each->size, 4), each->data, each->size);
    to->bytes.size += size;
    return utf8_ascii_size(start, size) == size ? count : check_text(task, values, count);
}

static size_t add_values(mr_task *task, leaf *to, const mr_vector *vector, size_t count)
{
    if (to->type == PARQUET_BYTE_ARRAY)
        return add_strings(task, to, vector, count);
    return (leaf_holds_numbers(to) ? add_numbers : add_fixed)(task, to, vector->values, count);
}

typedef struct levels {
    uint8_t definition;
    uint8_t repetition;
    uint8_t depth; /* how many repeated fields lie above */
} levels;

static void add_levels(leaf *to, levels at)
{
    mr_buffer_push(&to->definitions, (char)at.definition);
    if (to->max_repetition)
        mr_buffer_push(&to->repetitions, (char)at.repetition);
}

/* For a null or an empty collection. Returns the leaf after the schema's. */
static leaf *add_nothing(leaf *to, const mr_schema *schema, levels at)
{
    if (schema->id < MR_SCHEMA_ARRAY)
        add_levels(to++, at);
    for (size_t i = 0; schema->id >= MR_SCHEMA_ARRAY && i < schema->count; i++)
        to = add_nothing(to, schema->children[i], at);
    return to;
}

MR_INLINE leaf *add_part(leaf *to, mr_value value, levels at)
{
    add_levels(to, at);
    mr_buffer_append(&to->parts, &value, sizeof value);
    return to + 1;
}

/* Returns the leaf after the schema's, or NULL on failure. Schemas nest at most MR_MAX_NESTING
 * deep. */
static leaf *shred(mr_task *task, leaf *to, const mr_schema *schema, mr_value value, levels at,
                   bool is_key)
{
    if (mr_is_null(value) && is_key) {
        mr_fail(task, "Parquet cannot hold a map whose key is null; write ORC or JSON Lines");
        return NULL;
    }
    if (mr_is_null(value))
        return add_nothing(to, schema, at);
    at.definition += !is_key;
    if (schema->id < MR_SCHEMA_ARRAY)
        return add_part(to, value, at);
    size_t count = mr_row_count(schema, value);
    if (!count)
        return add_nothing(to, schema, at);
    if (schema->id != MR_SCHEMA_STRUCT)
        at.definition++, at.depth++;
    leaf *next = to;
    for (size_t i = 0, child = 0; next && i < count; i++, child++) {
        if (child == schema->count)
            child = 0, next = to, at.repetition = at.depth;
        next = shred(task, next, schema->children[child], mr_row_part(schema, value, i), at,
                     schema->id == MR_SCHEMA_MAP && !child);
    }
    return next;
}

/* How many rows follow the one that holds a part, given how many parts are that one or later. */
static size_t rows_after(const leaf *column, size_t parts)
{
    size_t rows = 0;
    for (size_t i = column->definitions.size; i--;) {
        if ((uint8_t)column->definitions.data[i] == column->max_definition && !--parts)
            break;
        rows += !column->max_repetition || !column->repetitions.data[i];
    }
    return rows;
}

static size_t shred_nested(mr_task *task, leaf **leaves, const mr_schema *schema,
                           const mr_value *values, size_t count)
{
    leaf *to = *leaves;
    for (size_t i = 0; i < count; i++)
        if (!(*leaves = shred(task, to, schema, values[i], (levels){0}, false)))
            return i;
    for (; to < *leaves; to++) {
        const mr_vector parts = {.values = (const mr_value *)(void *)to->parts.data};
        const size_t all = to->parts.size / sizeof(mr_value);
        const size_t added = all ? add_values(task, to, &parts, all) : 0;
        if (added < all)
            return count - 1 - rows_after(to, all - added);
        to->present += all;
        to->parts.size = 0;
    }
    return count;
}

size_t shred_column(mr_task *task, leaf **leaves, const mr_schema *schema, const mr_vector *vector,
                    size_t count)
{
    if (schema->id >= MR_SCHEMA_ARRAY)
        return shred_nested(task, leaves, schema, vector->values, count);
    leaf *to = *leaves;
    char *definitions = mr_buffer_reserve(&to->definitions, count);
    const mr_value *values = vector->values;
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        definitions[i] = (char)!mr_is_null(values[i]);
        present += !mr_is_null(values[i]);
    }
    to->definitions.size += count;
    to->present += present;
    ++*leaves;
    return add_values(task, to, vector, count);
}
