#include "types/number_parsing.h"

#include "base/powers_of_ten.h"
#include "base/scoped.h"
#include "types/digits.h"

#include <ctype.h>
#include <math.h>

enum { MAX_NUMBER_BYTES = 400, GROUP_DIGITS = 3 };

static const char not_a_number[] =
    "is not a number; correct it, leaving out any unit or currency sign";
static const char bad_places[] = "cannot be read: the job must ask for 0 to 18 decimal places";
static const char too_large[] = "does not fit in 64 bits";
static const char too_many_places[] =
    "has more decimal places than the job keeps; round it in the input";
static const char not_whole[] = "is not a whole number";
static const char imprecise[] =
    "is too large to be exact as a floating-point number; store it as text or as an integer";
static const char ambiguous[] =
    "is ambiguous, since its separator may mark thousands or decimals; give the input's decimal "
    "mark with -D " SETTING_DECIMAL_MARK "=point or =comma";

static const char mixed_marks[] = "is in a column that " MIXED_MARKS;
static const char not_plain[] =
    "is not a number such as 1234.5; other spellings are read only from a column of delimited text "
    "that has no type, or a number's in --schema";

/* A number in C's spelling: an optional minus, digits, at most one point, an optional exponent. */
typedef struct number_text {
    char text[MAX_NUMBER_BYTES];
    size_t size;
    size_t digits_end;  /* where the exponent starts */
    bool assumed_point; /* it is like 1.200 */
    bool shows_comma;   /* it has a decimal comma, or points between thousands */
} number_text;

static char read_declared_mark(mr_task *task)
{
    const char *text = mr_property(task, SETTING_DECIMAL_MARK, "");
    if (strcmp(text, "point") == 0 || strcmp(text, ".") == 0)
        return '.';
    if (strcmp(text, "comma") == 0 || strcmp(text, ",") == 0)
        return ',';
    if (*text)
        mr_fail(task, SETTING_DECIMAL_MARK " is \"%.40s\"; set it to point or comma", text);
    return 0;
}

/* The decimal mark that the user gave, or 0. */
static inline char declared_mark(mr_task *task)
{
    static bool known;
    static char mark;
    if (MR_UNLIKELY(!known)) {
        mark = read_declared_mark(task);
        known = true;
    }
    return mark;
}

char mr_decimal_mark(mr_task *task)
{
    return declared_mark(task);
}

/* Counts the column, under its name in lower case, so that the driver can compare the tasks. */
static void note_once(mr_task *task, const mr_number_column *column, const char *group, bool *noted)
{
    if (*noted)
        return;
    *noted = true;
    if (!column->name)
        return;
    SCOPED_FREE char *name = mr_copy(column->name, strlen(column->name));
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    *counters_cell(&task->counters, group, name) = 1;
}

const char *column_with_both_marks(const counters *all)
{
    const counter *each;
    for (size_t i = 0; (each = counters_at(all, i)); i++)
        if (strcmp(each->group, ASSUMED_POINTS_GROUP) == 0 &&
            counters_value(all, DECIMAL_COMMAS_GROUP, each->name))
            return each->name;
    return NULL;
}

static bool skip_prefix(mr_value *text, const char *prefix)
{
    if (!mr_starts_with(*text, prefix))
        return false;
    *text = mr_text(text->data + strlen(prefix), text->size - strlen(prefix));
    return true;
}

/* Copies the text, replacing each Unicode sign or separator by its ASCII form. */
static bool to_ascii(mr_value text, number_text *out)
{
    text = mr_trim(text);
    out->size = 0;
    if (text.size > MAX_NUMBER_BYTES)
        return false;
    if (skip_prefix(&text, "-") || skip_prefix(&text, "\u2212"))
        out->text[out->size++] = '-';
    else
        skip_prefix(&text, "+");
    size_t first = out->size;
    while (text.size) {
        char next = *text.data;
        if ((signed char)next >= 0)
            text = mr_text(text.data + 1, text.size - 1);
        else if (skip_prefix(&text, "\u00a0") || skip_prefix(&text, "\u202f"))
            next = ' ';
        else if (skip_prefix(&text, "\u2019"))
            next = '\'';
        else
            return false;
        out->text[out->size++] = next;
    }
    size_t end = first;
    while (end < out->size && (out->text[end] | 0x20) != 'e')
        end++;
    out->digits_end = end;
    return end > first && out->text[first] != '-';
}

/* Whether these are plain digits, or digits in groups of three (or the Indian two, with commas). */
static bool is_integer_part(const char *text, size_t size)
{
    char separator = 0;
    size_t run = 0;
    for (size_t at = 0; at < size; at++) {
        if (is_digit(text[at])) {
            run++;
            continue;
        }
        bool first = run >= 1 && run <= GROUP_DIGITS && text[0] != '0' && text[at] &&
                     strchr(".,' ", text[at]);
        bool later =
            text[at] == separator && (run == GROUP_DIGITS || (run == 2 && separator == ','));
        if (separator ? !later : !first)
            return false;
        separator = text[at];
        run = 0;
    }
    return !separator || run == GROUP_DIGITS;
}

/* Sets *place to the index of the decimal mark, or to `size` if there is none. False if ambiguous.
 */
static bool find_mark(const char *text, size_t size, char declared, bool comma_likely,
                      size_t *place)
{
    size_t last = size;
    while (last && is_digit(text[last - 1]))
        last--;
    char mark = (char)(last ? text[last - 1] : 0);
    *place = size;
    if (declared ? mark != declared : (mark != '.' && mark != ','))
        return true;
    if (!declared && memchr(text, mark, last - 1))
        return true;
    *place = last - 1;
    return declared || (mark == '.' && !comma_likely) || !is_integer_part(text, size);
}

static const char *normalize_number(mr_value text, char declared, bool comma_likely,
                                    number_text *out)
{
    if (!to_ascii(text, out))
        return not_a_number;
    char *digits = out->text + (out->text[0] == '-');
    size_t size = out->digits_end - (size_t)(digits - out->text);
    size_t exponent_size = out->size - out->digits_end;
    size_t mark;
    if (!find_mark(digits, size, declared, comma_likely, &mark) && !exponent_size)
        return ambiguous;
    if (!is_integer_part(digits, mark) || (mark == 0 && size == 1) ||
        (declared && memchr(digits, declared, mark)))
        return not_a_number;
    bool has_point = mark < size && digits[mark] == '.';
    out->assumed_point = has_point && !declared && !exponent_size && is_integer_part(digits, size);
    out->shows_comma = !declared && !has_point && (mark < size || memchr(digits, '.', size));

    char *to = digits;
    for (size_t at = 0; at < size; at++)
        if (at == mark || is_digit(digits[at]))
            *to++ = (char)(at == mark ? '.' : digits[at]);
    memmove(to, digits + size, exponent_size);
    out->digits_end = (size_t)(to - out->text);
    out->size = out->digits_end + exponent_size;
    return NULL;
}

/* Without a column, only C's spelling is a number. */
static const char *read_in_column(mr_task *task, mr_number_column *column, mr_value text,
                                  number_text *out)
{
    if (!column) {
        double real;
        return mr_parse_double(text, &real) ? normalize_number(text, '.', false, out) : not_plain;
    }
    const char *problem = normalize_number(text, declared_mark(task), column->comma_likely, out);
    if (problem)
        return problem;
    if (out->assumed_point)
        note_once(task, column, ASSUMED_POINTS_GROUP, &column->assumed_point);
    if (out->shows_comma)
        note_once(task, column, DECIMAL_COMMAS_GROUP, &column->saw_comma);
    return column->assumed_point && column->saw_comma ? mixed_marks : NULL;
}

const char *mr_normalize_number(mr_task *task, mr_number_column *column, mr_value *text,
                                mr_arena *memory)
{
    number_text number;
    const char *problem = read_in_column(task, column, *text, &number);
    if (!problem)
        *text = mr_text(memcpy(mr_arena_take(memory, number.size), number.text, number.size),
                        number.size);
    return problem;
}

static bool read_exponent(const number_text *number, int64_t *exponent)
{
    *exponent = 0;
    if (number->size == number->digits_end)
        return true;
    mr_value text =
        mr_text(number->text + number->digits_end + 1, number->size - number->digits_end - 1);
    return mr_trim(text).size == text.size && mr_parse_long(text, exponent) &&
           mr_fits(*exponent, MR_SHORT);
}

static const char *scale_number(const number_text *number, int places, int64_t *out)
{
    int64_t power; /* the power of ten of the next digit in the result */
    if (!read_exponent(number, &power))
        return not_a_number;
    bool negative = number->text[0] == '-';
    const char *end = number->text + number->digits_end;
    const char *point = memchr(number->text, '.', number->digits_end);
    power += (point ? point : end) - (number->text + negative) + places;
    int64_t total = 0;
    for (const char *at = number->text + negative; at < end; at++) {
        if (at == point)
            continue;
        power--;
        int digit = negative ? '0' - *at : *at - '0';
        if (digit && power < 0)
            return places ? too_many_places : not_whole;
        if (digit && (power > MAX_DECIMAL_PLACES ||
                      __builtin_add_overflow(total, digit * powers_of_ten[power], &total)))
            return too_large;
    }
    *out = total;
    return NULL;
}

/* Adds the digits at `at` to a total, and returns where they end. */
static inline const char *add_digits(const char *at, const char *end, int64_t *total)
{
    for (; at < end && is_digit(*at); at++)
        *total = *total * 10 + (*at - '0');
    return at;
}

/* Whether a separator before `after` digits is the decimal mark, and tells the column nothing new.
 */
static inline bool is_known_mark(mr_task *task, const mr_number_column *column, char separator,
                                 int after)
{
    if (!column)
        return separator == '.';
    char declared = declared_mark(task);
    if (declared)
        return separator == declared;
    if (separator == '.')
        return after != GROUP_DIGITS || (column->assumed_point && !column->comma_likely);
    return separator == ',' && after != GROUP_DIGITS && column->saw_comma;
}

/* The fast path: a number too short to overflow, whose only separator must be a decimal mark. */
static inline __attribute__((always_inline)) bool read_short_decimal(mr_task *task,
                                                                     const mr_number_column *column,
                                                                     mr_value text, int places,
                                                                     int64_t *out)
{
    if (text.size == 0 || text.size > MAX_DECIMAL_PLACES)
        return false;
    bool negative = text.data[0] == '-';
    const char *end = text.data + text.size;
    int64_t total = 0;
    const char *mark = add_digits(text.data + negative, end, &total);
    if (mark == text.data + negative)
        return false;
    if (mark < end) {
        int after = (int)(end - mark) - 1;
        if (!is_known_mark(task, column, *mark, after) || after > places ||
            add_digits(mark + 1, end, &total) < end)
            return false;
        places -= after;
    }
    if (__builtin_mul_overflow(total, powers_of_ten[places], &total))
        return false;
    *out = negative ? -total : total;
    return true;
}

static const char *integer_to_decimal(int64_t number, int places, int64_t *out)
{
    int64_t scaled;
    if (__builtin_mul_overflow(number, powers_of_ten[places], &scaled))
        return too_large;
    *out = scaled;
    return NULL;
}

static inline const char *rescale_decimal(mr_value value, int places, int64_t *out)
{
    if (MR_LIKELY(mr_kind_of(value) == MR_LONG && mr_decimal_scale(value) <= places))
        return integer_to_decimal(value.integer, places - mr_decimal_scale(value), out);
    mr_decimal number = decimal_of(value);
    if (!mr_decimal_rescale(&number, places))
        return number.scale < places ? too_large : places ? too_many_places : not_whole;
    return number.digits == (int64_t)number.digits
               ? integer_to_decimal((int64_t)number.digits, 0, out)
               : too_large;
}

static bool rounds_to(mr_value real, int64_t units, double scale)
{
    double quotient = (double)units / scale;
    return real.tag == MR_FLOAT ? (float)quotient == (float)real.real : quotient == real.real;
}

/* A float or double is accepted if exactly one decimal with this many places rounds to it. */
static const char *real_to_decimal(mr_value real, int places, int64_t *out)
{
    if (!isfinite(real.real))
        return "is not a finite number";
    double scale = (double)powers_of_ten[places];
    double scaled = real.real * scale;
    if (fabs(scaled) >= 0x1p53)
        return imprecise;
    int64_t nearest = (int64_t)(scaled + copysign(0.5, scaled));
    if (fabs(scaled) < (real.tag == MR_FLOAT ? 1e6 : 1e15) && rounds_to(real, nearest, scale)) {
        *out = nearest;
        return NULL;
    }
    int matches = 0;
    int64_t match = 0;
    for (int64_t units = nearest - 2; units <= nearest + 2; units++) {
        if (rounds_to(real, units, scale)) {
            match = units;
            matches++;
        }
    }
    if (matches != 1)
        return matches ? imprecise : places ? too_many_places : not_whole;
    *out = match;
    return NULL;
}

static __attribute__((noinline)) const char *
text_to_decimal(mr_task *task, mr_number_column *column, mr_value text, int places, int64_t *out)
{
    if (read_short_decimal(task, column, mr_trim(text), places, out))
        return NULL;
    number_text number;
    const char *problem = read_in_column(task, column, text, &number);
    return problem ? problem : scale_number(&number, places, out);
}

const char *value_to_decimal(mr_task *task, mr_value value, int places, mr_number_column *column,
                             int64_t *out)
{
    if (MR_UNLIKELY(places < 0 || places > MAX_DECIMAL_PLACES))
        return bad_places;
    if (value.tag == MR_TEXT)
        return read_short_decimal(task, column, value, places, out)
                   ? NULL
                   : text_to_decimal(task, column, value, places, out);
    if (mr_is_decimal(value))
        return rescale_decimal(value, places, out);
    if (mr_is_integer(value))
        return integer_to_decimal(value.integer, places, out);
    return mr_is_real(value) ? real_to_decimal(value, places, out) : "is not a number";
}

static string_map named_columns[2];

void number_columns_forget(void)
{
    string_map_free(&named_columns[0], free);
    string_map_free(&named_columns[1], free);
}

mr_number_column *number_column_named(const char *name, bool comma_likely)
{
    string_entry *entry = string_map_add(&named_columns[comma_likely], name, strlen(name));
    if (!entry->item) {
        mr_number_column *column = entry->item = mr_alloc(sizeof *column);
        *column = (mr_number_column){.name = entry->text, .comma_likely = comma_likely};
    }
    return entry->item;
}

mr_number_column *unnamed_column(bool comma_likely)
{
    static mr_number_column columns[] = {{.name = ""}, {.name = "", .comma_likely = true}};
    return &columns[comma_likely];
}

const char *mr_parse_decimal(mr_task *task, mr_value value, int places, bool comma_likely,
                             int64_t *out)
{
    return value_to_decimal(task, value, places, unnamed_column(comma_likely), out);
}

/* Programs that print 17 digits write 29.9 as 29.899999999999999, which is the same double. */
static __attribute__((noinline)) const char *long_literal_to_decimal(mr_value text, int places,
                                                                     int64_t *out)
{
    number_text number;
    const char *problem = normalize_number(text, '.', false, &number);
    if (!problem)
        problem = scale_number(&number, places, out);
    double real;
    bool is_same_double = problem && mr_parse_double(text, &real) && real != 0 &&
                          !real_to_decimal(mr_double(real), places, out);
    return is_same_double ? NULL : problem;
}

const char *literal_to_decimal(mr_value text, int places, int64_t *out)
{
    if (MR_UNLIKELY(places < 0 || places > MAX_DECIMAL_PLACES))
        return bad_places;
    return read_short_decimal(NULL, NULL, text, places, out)
               ? NULL
               : long_literal_to_decimal(text, places, out);
}

const char *value_to_double(mr_task *task, mr_value value, mr_number_column *column, double *out)
{
    if (mr_is_real(value) || mr_is_integer(value)) {
        *out = mr_is_real(value) ? value.real : (double)value.integer;
        return NULL;
    }
    if (mr_is_decimal(value)) {
        *out = mr_decimal_to_double(decimal_of(value));
        return NULL;
    }
    if (value.tag != MR_TEXT)
        return "is not a number";
    mr_value text = mr_trim(value);
    const char *point = memchr(text.data, '.', text.size);
    bool plain =
        !point || is_known_mark(task, column, '.', (int)(text.data + text.size - point) - 1);
    if (plain && mr_parse_double(text, out))
        return NULL;
    number_text number;
    const char *problem = read_in_column(task, column, text, &number);
    if (problem)
        return problem;
    return mr_parse_double(mr_text(number.text, number.size), out) ? NULL : not_a_number;
}
