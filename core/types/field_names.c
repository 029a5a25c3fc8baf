/* field_names.c - matching a name to a type's field. */
#include "base/utf8.h"
#include "types/digits.h"
#include "types/name_index.h"
#include "types/types.h"

#include <locale.h>
#include <wctype.h>

/* Copies the character at `from` in upper case, in any locale, unless that would change its size.
 * Returns the size. */
static size_t fold_character(const char *from, size_t available, char to[4])
{
    static locale_t unicode;
    size_t size = (unsigned char)*from < 0x80 ? 0 : utf8_multibyte_size(from, available);
    if (!size) {
        *to = (char)(*from >= 'a' && *from <= 'z' ? *from - 'a' + 'A' : *from);
        return 1;
    }
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode || utf8_put(to, towupper_l(utf8_code(from, size), unicode)) != to + size)
        memcpy(to, from, size);
    return size;
}

bool mr_names_match(mr_value a, mr_value b)
{
    a = mr_trim(a);
    b = mr_trim(b);
    if (a.size != b.size)
        return false;
    if (a.size == 0 || memcmp(a.data, b.data, a.size) == 0)
        return true;
    for (size_t at = 0, size; at < a.size; at += size) {
        char left[4];
        char right[4];
        size = fold_character(a.data + at, a.size - at, left);
        if (fold_character(b.data + at, b.size - at, right) != size ||
            memcmp(left, right, size) != 0)
            return false;
    }
    return true;
}

/* The same text for all names that match. It lasts until the next call. */
static mr_value fold_name(mr_value name, name_match match)
{
    static mr_buffer folded;
    if (match == MATCH_EXACT)
        return name;
    name = mr_trim(name);
    folded.size = 0;
    char *to = mr_buffer_reserve(&folded, name.size + 5);
    if (match == MATCH_IDENTIFIER && (!name.size || is_digit(*name.data)))
        *to++ = '_';
    for (size_t at = 0, size; at < name.size; at += size, to += size) {
        size = fold_character(name.data + at, name.size - at, to);
        if (match == MATCH_IDENTIFIER && (unsigned char)*to < 0x80 && !is_digit(*to) &&
            (*to < 'A' || *to > 'Z'))
            *to = '_';
    }
    return mr_text(folded.data, (size_t)(to - folded.data));
}

/* The first two fields with a name, each as its place plus one. */
typedef struct places {
    int first;
    int second;
} places;

typedef struct name_index {
    string_map names;
    mr_buffer found; /* of places, one for each name */
    size_t count;    /* of the fields that it has; a SerDe may add more to its type */
} name_index;

static const places *places_of(const mr_type *type, mr_value name, name_match match)
{
    type_caches *caches = caches_of(type);
    if (!caches->names)
        caches->names = mr_alloc((MATCH_IDENTIFIER + 1) * sizeof *caches->names);
    name_index *index = &caches->names[match];
    while (index->count < type->field_count) {
        mr_value key = fold_name(mr_string(type->fields[index->count++].name), match);
        size_t at = (size_t)(string_map_add(&index->names, key.data, key.size) - index->names.list);
        places *all = (places *)(void *)index->found.data;
        if (at == index->found.size / sizeof(places))
            mr_buffer_append(&index->found, &(places){.first = (int)index->count}, sizeof(places));
        else if (!all[at].second)
            all[at].second = (int)index->count;
    }
    name = fold_name(name, match);
    const string_entry *entry = string_map_find(&index->names, name.data, name.size);
    return entry ? (places *)(void *)index->found.data + (entry - index->names.list) : NULL;
}

int find_name(const mr_type *type, mr_value name, name_match loosest, int rivals[2])
{
    for (name_match match = MATCH_EXACT; match <= loosest; match++) {
        const places *found = places_of(type, name, match);
        if (!found)
            continue;
        if (found->second && rivals) {
            rivals[0] = found->first - 1;
            rivals[1] = found->second - 1;
        }
        return found->second ? -1 : found->first - 1;
    }
    return -1;
}

static int match_field(mr_task *task, const mr_type *type, const char *wanted)
{
    int rivals[2] = {0};
    int found = find_name(type, mr_string(wanted), MATCH_ANY_CASE, rivals);
    if (rivals[1])
        mr_fail(task, "fields %d and %d are both named \"%.100s\"; rename one of them",
                rivals[0] + 1, rivals[1] + 1, wanted);
    return found;
}

int mr_find_field(mr_task *task, const mr_type *type, const char *field_name)
{
    const mr_serde *serde = type->serde;
    if (!serde->get_field)
        return -1;
    if (!serde->find_field)
        return match_field(task, type, field_name);
    int found = serde->find_field(task, type, field_name);
    if (found >= 0 || !task_ok(task))
        return found;
    found = match_field(task, type, field_name);
    return found < 0 ? found : serde->find_field(task, type, type->fields[found].name);
}

int mr_schema_find(mr_task *task, const mr_schema *table, const char *name)
{
    return table ? match_field(task, table->type, name) : -1;
}
