/* urls.c - the parts of a URL, as java.net.URL finds them. */
#include "query/runtime/collections.h"
#include "query/runtime/documents.h"
#include "query/runtime/patterns.h"
#include "query/runtime/strings.h"

enum { PROTOCOL, AUTHORITY, USERINFO, HOST, FILE_PART, PATH, QUERY, REF, PART_COUNT };

static const char *const NAMES[] = {"PROTOCOL", "AUTHORITY", "USERINFO", "HOST",
                                    "FILE",     "PATH",      "QUERY",    "REF"};

/* Ends *text before its first `mark`, and gives what followed that. Null if it has none. */
static mr_value cut(mr_value *text, char mark)
{
    const char *found = text->size ? memchr(text->data, mark, text->size) : NULL;
    if (!found)
        return mr_null();
    mr_value after = mr_text(found + 1, (size_t)(text->data + text->size - found - 1));
    text->size -= after.size + 1;
    return after;
}

/* Java refuses a protocol that it cannot open. */
static mr_value known_protocol(mr_value name)
{
    static const char *const known[] = {"http", "https", "ftp", "file", "mailto", "jar"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (sql_is_word(name, known[i]))
            return mr_string(known[i]);
    return mr_null();
}

static bool parse_authority(mr_value *parts)
{
    mr_value user = parts[AUTHORITY];
    mr_value host = cut(&user, '@');
    if (!host.tag)
        host = user;
    else if (memchr(host.data, '@', host.size))
        host.size = 0;
    else
        parts[USERINFO] = user;
    mr_value port;
    if (host.size && *host.data == '[') {
        mr_value rest = cut(&host, ']');
        port = cut(&rest, ':');
        if (!rest.tag || rest.size || !memchr(host.data, ':', host.size++))
            return false;
    } else {
        port = cut(&host, ':');
    }
    parts[HOST] = host;
    int64_t number;
    return !port.size || (mr_parse_long(port, &number) && number >= -1 && number <= INT32_MAX);
}

/* Returns false if it is no URL. */
static bool parse(mr_value text, mr_value *parts)
{
    while (text.size && (unsigned char)text.data[text.size - 1] <= ' ')
        text.size--;
    while (text.size && (unsigned char)*text.data <= ' ')
        text = mr_text(text.data + 1, text.size - 1);
    mr_value rest = cut(&text, ':');
    if (sql_is_word(text, "url")) {
        text = rest;
        rest = cut(&text, ':');
    }
    parts[PROTOCOL] = known_protocol(text);
    if (!rest.tag || !parts[PROTOCOL].tag)
        return false;
    parts[AUTHORITY] = parts[USERINFO] = mr_null();
    parts[HOST] = mr_string("");
    parts[REF] = cut(&rest, '#');
    const char *end = rest.data + rest.size;
    if (sql_is_word(text, "jar") && !memmem(rest.data, rest.size, "!/", 2))
        return false;
    parts[QUERY] = cut(&rest, '?');
    bool is_mail = *parts[PROTOCOL].data == 'm';
    if (is_mail)
        parts[REF] = mr_null();
    if (!is_mail && rest.size >= 2 && memcmp(rest.data, "//", 2) == 0 &&
        (rest.size < 4 || memcmp(rest.data, "////", 4) != 0)) {
        parts[AUTHORITY] = mr_text(rest.data + 2, rest.size - 2);
        cut(&parts[AUTHORITY], '/');
        size_t used = 2 + (size_t)parts[AUTHORITY].size;
        rest = mr_text(rest.data + used, rest.size - used);
        if (!parse_authority(parts))
            return false;
    }
    parts[PATH] = rest;
    parts[FILE_PART] = mr_text(rest.data, (size_t)(end - rest.data));
    return true;
}

/* Hive reads the key as a pattern. */
static mr_value value_of(mr_value query, mr_value key)
{
    if (query.tag && strpbrk(sql_c_string(key), "\\.[{()*+?^$|")) {
        mr_value place = mr_string("the key of a URL's query");
        mr_value source =
            sql_concat((mr_value[]){mr_string("(&|^)"), key, mr_string("=([^&]*)")}, 3);
        return source.tag && sql_is_true(sql_rlike(place, query, source))
                   ? sql_regexp_extract(place, query, source, mr_int(2))
                   : mr_null();
    }
    for (mr_value pair; query.tag && mr_next_field(&query, '&', &pair);)
        if (pair.size > key.size && pair.data[key.size] == '=' &&
            (!key.size || memcmp(pair.data, key.data, key.size) == 0))
            return mr_text(pair.data + key.size + 1, pair.size - key.size - 1);
    return mr_null();
}

mr_value sql_url_part(mr_value text, mr_value name)
{
    mr_value parts[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++)
        if (mr_equals(name, NAMES[i]) && parse(text, parts))
            return parts[i];
    return mr_null();
}

mr_value sql_url_parameter(mr_value text, mr_value name, mr_value key)
{
    return mr_equals(name, "QUERY") ? value_of(sql_url_part(text, name), key) : mr_null();
}

const mr_value *sql_parse_url_tuple(const mr_value *arguments, size_t count)
{
    mr_value parts[PART_COUNT];
    bool is_url = arguments[0].tag && parse(arguments[0], parts);
    mr_value *values = sql_value_room(count - 1);
    for (size_t i = 1; i < count; i++) {
        mr_value name = arguments[i];
        values[i - 1] = mr_null();
        if (!is_url || !name.tag)
            continue;
        mr_value key = cut(&name, ':');
        if (key.tag && mr_equals(name, "QUERY"))
            values[i - 1] = value_of(parts[QUERY], key);
        for (size_t j = 0; !key.tag && j < PART_COUNT; j++)
            if (mr_equals(name, NAMES[j]))
                values[i - 1] = parts[j];
    }
    return values;
}
