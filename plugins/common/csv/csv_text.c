#include "common/csv/csv_text.h"

#include "common/files/format_settings.h"

#include <ctype.h>

static mr_value skip_all(mr_value text, char byte)
{
    for (; text.size && *text.data == byte; text.size--)
        text.data++;
    return text;
}

static bool starts_with_any(mr_value text, const char *bytes)
{
    return text.size && *text.data && strchr(bytes, *text.data);
}

/* A function's name has a letter, and its bracket follows at once. */
static bool has_call(mr_value text)
{
    bool in_name = false;
    for (size_t at = 0; at < text.size; at++) {
        unsigned char byte = (unsigned char)text.data[at];
        if (byte == '(' && in_name)
            return true;
        in_name = isalpha(byte) || byte >= 0x80 ||
                  (in_name && (isdigit(byte) || byte == '.' || byte == '_'));
    }
    return false;
}

bool csv_is_formula(mr_value text)
{
    text = skip_all(text, '\'');
    return starts_with_any(text, "=") || (starts_with_any(text, "+-@\t\r") &&
                                          (memchr(text.data, '|', text.size) || has_call(text)));
}

/* Whether the text is only digits, separators and an exponent. After a minus sign, such text cannot
 * name a cell or a function. */
static bool is_unsigned_number(const char *data, size_t size)
{
    size_t at = 0;
    while (at < size && (isdigit((unsigned char)data[at]) || data[at] == '.' || data[at] == ','))
        at++;
    if (at == 0 || at == size)
        return at > 0;
    int64_t exponent;
    return (data[at] | 0x20) == 'e' && isdigit((unsigned char)data[at - 1]) &&
           mr_parse_long(mr_text(data + at + 1, size - at - 1), &exponent);
}

bool csv_starts_with_sign(mr_value text)
{
    text = skip_all(skip_all(text, '\''), ' ');
    return starts_with_any(text, "=+-@\t\r") &&
           (*text.data != '-' || !is_unsigned_number(text.data + 1, text.size - 1));
}

/* Whether the text ends with a digit and has no other bytes than digits and these. */
static bool is_digits_and(mr_value text, const char *others)
{
    for (size_t at = 0; at < text.size; at++)
        if (!isdigit((unsigned char)text.data[at]) &&
            !starts_with_any(mr_text(text.data + at, 1), others))
            return false;
    return text.size && isdigit((unsigned char)text.data[text.size - 1]);
}

bool is_numeric(mr_value cell)
{
    cell = mr_trim(cell);
    if (!cell.size || !isdigit((unsigned char)cell.data[cell.size - 1]))
        return false;
    /* The last five bytes are the UTF-8 of the non-breaking spaces U+00A0 and U+202F. */
    double number;
    return is_digits_and(skip_all(cell, '-'), ".,' \xc2\xa0\xe2\x80\xaf") ||
           mr_parse_double(cell, &number);
}

static bool is_address(mr_value cell)
{
    const char *at = memchr(cell.data, '@', cell.size);
    return !memchr(cell.data, ' ', cell.size) &&
           (mr_starts_with(cell, "http://") || mr_starts_with(cell, "https://") ||
            (at && at > cell.data && memchr(at, '.', (size_t)(cell.data + cell.size - at))));
}

bool looks_like_data(mr_value cell)
{
    cell = mr_trim(cell);
    mr_value time;
    if (!cell.size)
        return false;
    /* One dash makes a range, such as 18-24, which may well name a column. */
    const char *dash = memchr(cell.data, '-', cell.size);
    bool is_range = dash && dash == memrchr(cell.data, '-', cell.size);
    return is_numeric(cell) || (!is_range && is_digits_and(cell, "-/.: ")) ||
           mr_parse_timestamp(cell, &time) || is_address(cell);
}

void csv_name_blank_columns(words *names)
{
    for (size_t i = 0; i < names->count; i++) {
        if (mr_trim(mr_string(names->list[i])).size)
            continue;
        free(names->list[i]);
        names->list[i] = mr_format("column%zu", i + 1);
    }
}

char csv_byte_property(mr_task *task, const mr_split *input, const char *name, char fallback)
{
    const char *text = format_setting(task, input, name);
    if (!text)
        return fallback;
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        return '\t';
    long byte = strlen(text) == 1 ? (unsigned char)*text : 0;
    if (*text == '\\' && strlen(text) == 4 && strspn(text + 1, "01234567") == 3)
        byte = strtol(text + 1, NULL, 8);
    if (byte && byte < 0x80 && !isalnum((int)byte) && !strchr("\"'\r\n", (int)byte))
        return (char)byte;
    mr_fail(task,
            "%s is \"%.40s\"; give one punctuation mark other than a quote, tab, or an octal code "
            "such as \\001",
            name, text);
    return fallback;
}

char csv_escape_property(mr_task *task, const mr_split *input, const char *name)
{
    const char *text = format_setting(task, input, name);
    if (!text || strcmp(text, "none") == 0 || strcmp(text, "\"") == 0)
        return 0;
    return csv_byte_property(task, input, name, 0);
}
