#include "query/runtime/strings.h"

#include "query/runtime/packed.h"

#include <strings.h>

enum { MAX_SHORT_PART = 64 };

bool sql_text_fits(uint64_t size)
{
    enum { SURELY_ALLOWED = 1024 };
    return size < SURELY_ALLOWED || mr_check_record_size(sql_task, size);
}

char *sql_text_room(uint64_t size)
{
    return sql_text_fits(size) ? mr_arena_take(&sql_scratch, size) : NULL;
}

static const char *end_of(mr_value text)
{
    return text.data + text.size;
}

static mr_value text_between(const char *start, const char *end)
{
    return mr_text(start, (size_t)(end - start));
}

static char *put(char *to, mr_value text)
{
    return sql_copy(to, text.data, text.size);
}

/* Quicker than memmem for a short part: it tests 16 places at once for the first and last bytes. */
static const char *find(mr_value text, mr_value part)
{
    if (part.size > text.size || !text.data)
        return NULL;
    if (!part.size || part.size > MAX_SHORT_PART)
        return memmem(text.data, text.size, part.data ? part.data : "", part.size);
    size_t places = text.size - part.size + 1;
    size_t width = places < 16 ? places : 16;
    for (const char *at = text.data, *last = at + places - width;;
         at = last - at > 16 ? at + 16 : last) {
        uint32_t marks = mr_mark_bytes(at, width, (unsigned char)part.data[0]) &
                         mr_mark_bytes(at + part.size - 1, width, (unsigned char)end_of(part)[-1]);
        for (marks &= (1U << width) - 1; marks; marks &= marks - 1)
            if (sql_same_data(at + __builtin_ctz(marks), part.data, part.size))
                return at + __builtin_ctz(marks);
        if (at == last)
            return NULL;
    }
}

bool sql_has_part(mr_value bytes, mr_value part)
{
    return find(bytes, part) != NULL;
}

bool sql_is_word(mr_value text, const char *word)
{
    return text.size == strlen(word) &&
           (!text.size || strncasecmp(text.data, word, text.size) == 0);
}

static bool continues(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Where `count` characters from `at` end. */
static const char *skip(const char *at, const char *end, int64_t count)
{
    for (; at < end && count > 0; count--)
        while (++at < end && continues(*at))
            continue;
    return at;
}

static mr_value first_character(const char *at, const char *end)
{
    return text_between(at, skip(at, end, 1));
}

/* How many of a word's bytes continue a character. */
static uint32_t count_continuing(uint64_t word)
{
    const uint64_t each = 0x0101010101010101;
    return (uint32_t)((word >> 7 & ~word >> 6 & each) * each >> 56);
}

mr_value sql_length(mr_value text)
{
    uint32_t count = text.size;
    if (text.size < 8)
        return mr_int(count ? count - count_continuing(mr_load_bytes(text.data, count)) : 0);
    size_t at = 0;
    for (; at + 8 < text.size; at += 8)
        count -= count_continuing(sql_load(text.data + at, 8));
    return mr_int(count -
                  count_continuing(sql_load(end_of(text) - 8, 8) >> 8 * (at + 8 - text.size)));
}

mr_value sql_concat(const mr_value *parts, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    char *start = sql_text_room(size);
    char *to = start;
    for (size_t i = 0; start && i < count; i++)
        to = put(to, parts[i]);
    return start ? mr_slice(parts->tag, start, size) : mr_null();
}

char *sql_c_string(mr_value text)
{
    char *copy = mr_arena_take(&sql_scratch, (size_t)text.size + 1);
    *put(copy, text) = '\0';
    return copy;
}

mr_value sql_keep_text(const mr_buffer *built)
{
    return sql_concat(&(mr_value){{built->data}, (uint32_t)built->size, MR_TEXT}, 1);
}

mr_value sql_concat_ws(const mr_value *parts, size_t count)
{
    static mr_buffer joined;
    joined.size = 0;
    for (size_t i = 1, added = 0; i < count; i++) {
        if (mr_is_null(parts[i]))
            continue;
        mr_buffer_append(&joined, parts->data, added++ ? parts->size : 0);
        const mr_schema *array =
            mr_kind_of(parts[i]) == MR_ENCODED ? mr_type_of(sql_task, parts[i])->schema : NULL;
        for (size_t j = 0, items = array ? mr_row_count(array, parts[i]) : 1; j < items; j++) {
            /* Hive spells out a null that is inside an array. */
            mr_value item = array ? mr_row_part(array, parts[i], j) : parts[i];
            item = mr_is_null(item) ? mr_string("null") : item;
            mr_buffer_append(&joined, parts->data, j ? parts->size : 0);
            mr_buffer_append(&joined, item.data, item.size);
        }
        if (!sql_text_fits(joined.size))
            return mr_null();
    }
    return sql_keep_text(&joined);
}

mr_value sql_substr(mr_value text, mr_value start, mr_value length)
{
    bool is_text = text.tag == MR_TEXT;
    int64_t before = start.integer > 0 ? start.integer - 1 : 0;
    if (start.integer < 0)
        before = (is_text ? sql_length(text).integer : text.size) + start.integer;
    if (before < 0 || before >= text.size || length.integer <= 0)
        return mr_slice(text.tag, "", 0);
    const char *first = is_text ? skip(text.data, end_of(text), before) : text.data + before;
    int64_t size = end_of(text) - first;
    if (length.integer < size)
        size = is_text ? skip(first, end_of(text), length.integer) - first : length.integer;
    return mr_slice(text.tag, first, (size_t)size);
}

/* From the end, Hive drops only the first character of the delimiter. */
mr_value sql_substring_index(mr_value text, mr_value delimiter, mr_value number)
{
    int64_t left = number.integer < 0 ? -number.integer : number.integer;
    if (!delimiter.size || !left)
        return mr_text("", 0);
    for (size_t i = 0; i + delimiter.size <= text.size; i++) {
        const char *at = number.integer > 0 ? text.data + i : end_of(text) - delimiter.size - i;
        if (memcmp(at, delimiter.data, delimiter.size) == 0 && !--left)
            return number.integer > 0 ? text_between(text.data, at)
                                      : text_between(skip(at, end_of(text), 1), end_of(text));
    }
    return text;
}

mr_value sql_ltrim(mr_value text, mr_value characters)
{
    for (mr_value first;
         text.size && find(characters, first = first_character(text.data, end_of(text)));)
        text = text_between(end_of(first), end_of(text));
    return text;
}

mr_value sql_rtrim(mr_value text, mr_value characters)
{
    while (text.size) {
        const char *last = end_of(text) - 1;
        while (last > text.data && continues(*last))
            last--;
        if (!find(characters, text_between(last, end_of(text))))
            break;
        text = text_between(text.data, last);
    }
    return text;
}

mr_value sql_repeat(mr_value text, mr_value times)
{
    uint64_t size = times.integer > 0 ? (uint64_t)times.integer * text.size : 0;
    char *start = sql_text_room(size);
    for (char *to = start; start && to < start + size;)
        to = put(to, text);
    return start ? mr_text(start, size) : mr_null();
}

mr_value sql_pad(mr_value text, mr_value length, mr_value padding, bool at_start)
{
    int64_t missing = length.integer - sql_length(text).integer;
    int64_t each = sql_length(padding).integer;
    if (length.integer < 0 || !each)
        return mr_null();
    if (missing <= 0)
        return sql_varchar(text, length);
    mr_value filler = sql_repeat(padding, mr_long(missing / each + 1));
    if (mr_is_null(filler))
        return filler;
    filler = sql_varchar(filler, mr_long(missing));
    return sql_concat((const mr_value[]){at_start ? filler : text, at_start ? text : filler}, 2);
}

mr_value sql_reverse(mr_value text)
{
    char *start = mr_arena_take(&sql_scratch, text.size);
    for (size_t at = 0; at < text.size;) {
        mr_value each = first_character(text.data + at, end_of(text));
        at += each.size;
        put(start + text.size - at, each);
    }
    return mr_text(start, text.size);
}

mr_value sql_locate(mr_value part, mr_value text, mr_value start)
{
    if (mr_is_null(part) || mr_is_null(text))
        return mr_null();
    if (mr_is_null(start) || start.integer < 1 || start.integer - 1 > sql_length(text).integer)
        return mr_int(0);
    if (!part.size)
        return mr_int(text.size > 0);
    const char *found =
        find(text_between(skip(text.data, end_of(text), start.integer - 1), end_of(text)), part);
    return mr_int(found ? sql_length(text_between(text.data, found)).integer + 1 : 0);
}

static void append(mr_buffer *built, mr_value text)
{
    put(mr_buffer_reserve(built, text.size), text);
    built->size += text.size;
}

mr_value sql_replace(mr_value text, mr_value old, mr_value replacement)
{
    static mr_buffer built;
    built.size = 0;
    const uint32_t size = text.size;
    /* An empty `old` is found before each character, and at the end. */
    for (const char *found; (found = old.size ? find(text, old) : text.size ? text.data : NULL);) {
        append(&built, text_between(text.data, found));
        append(&built, replacement);
        if (!sql_text_fits(built.size))
            return mr_null();
        mr_value passed = first_character(found + old.size, old.size ? found : end_of(text));
        append(&built, passed);
        text = text_between(end_of(passed), end_of(text));
    }
    if (old.size && text.size == size)
        return text;
    append(&built, old.size ? text : replacement);
    return sql_keep_text(&built);
}

mr_value sql_translate(mr_value text, mr_value from, mr_value to)
{
    static mr_buffer built;
    built.size = 0;
    for (size_t at = 0; at < text.size;) {
        mr_value each = first_character(text.data + at, end_of(text));
        at += each.size;
        mr_value place = sql_instr(from, each);
        each = place.integer ? sql_substr(to, place, mr_long(1)) : each;
        mr_buffer_append(&built, each.data, each.size);
    }
    return sql_keep_text(&built);
}

mr_value sql_find_in_set(mr_value text, mr_value list)
{
    int64_t place = 1;
    for (mr_value item; mr_next_field(&list, ',', &item); place++)
        if (item.size == text.size && (!text.size || find(item, text)))
            return mr_int(place);
    return mr_int(0);
}

/* A pattern with no wildcard but %, as the parts between those. */
typedef struct plain_pattern {
    char text[MAX_SHORT_PART];
    size_t size;
    mr_value parts[MAX_SHORT_PART + 1];
    size_t count; /* 0 if the pattern is not of this kind */
} plain_pattern;

static const plain_pattern *as_plain(mr_value pattern)
{
    static plain_pattern recent[8];
    plain_pattern *self = &recent[pattern.size % 8];
    if (!pattern.size || pattern.size > sizeof self->text)
        return NULL;
    if (self->size != pattern.size || !sql_same_data(self->text, pattern.data, pattern.size)) {
        mr_value rest = mr_text(memcpy(self->text, pattern.data, pattern.size), pattern.size);
        self->size = pattern.size;
        self->count = 0;
        bool is_plain = !memchr(rest.data, '_', rest.size) && !memchr(rest.data, '\\', rest.size);
        while (is_plain && mr_next_field(&rest, '%', &self->parts[self->count]))
            self->count++;
    }
    return self->count > 1 ? self : NULL;
}

mr_value sql_like(mr_value text, mr_value pattern)
{
    const plain_pattern *plain = as_plain(pattern);
    if (!plain || !text.size)
        return sql_like_with(text, pattern, mr_text("\\", 1));
    const mr_value *first = plain->parts;
    const mr_value *last = first + plain->count - 1;
    if (text.size < first->size + last->size ||
        !sql_same_data(text.data, first->data, first->size) ||
        !sql_same_data(end_of(text) - last->size, last->data, last->size))
        return mr_bool(false);
    const char *at = text.data + first->size;
    for (const mr_value *part = first + 1; part < last; at += part++->size)
        if (part->size && !(at = find(text_between(at, end_of(text) - last->size), *part)))
            return mr_bool(false);
    return mr_bool(true);
}

/* After a failure, it tries again one character further on from the last %. */
mr_value sql_like_with(mr_value text, mr_value pattern, mr_value escape)
{
    const char *at = text.data;
    const char *next = pattern.data;
    const char *retry_text = NULL;
    const char *retry_pattern = NULL;
    while (at < end_of(text) || next < end_of(pattern)) {
        bool has_pattern = next < end_of(pattern);
        bool is_escaped = next + 1 < end_of(pattern) && escape.size && *next == *escape.data &&
                          (next[1] == '%' || next[1] == '_' || (next[1] == *next && *next != '\\'));
        next += is_escaped;
        if (has_pattern && !is_escaped && *next == '%') {
            if (++next == end_of(pattern))
                break;
            retry_pattern = next;
            retry_text = at;
        } else if (has_pattern && at < end_of(text) &&
                   (*next == *at || (!is_escaped && *next == '_'))) {
            at = !is_escaped && *next == '_' ? skip(at, end_of(text), 1) : at + 1;
            next++;
        } else if (retry_pattern && retry_text < end_of(text)) {
            next = retry_pattern;
            retry_text = skip(retry_text, end_of(text), 1);
            bool is_plain = *next != '_' && *next != '%' && !(escape.size && *next == *escape.data);
            if (is_plain &&
                !(retry_text = memchr(retry_text, *next, (size_t)(end_of(text) - retry_text))))
                return mr_bool(false);
            at = retry_text;
        } else {
            return mr_bool(false);
        }
    }
    return mr_bool(true);
}
