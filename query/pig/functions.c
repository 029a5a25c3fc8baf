/* functions.c - Pig's built-in functions of one row. Those of groups are in groups.c. */
#include "base/words.h"
#include "query/pig/binder.h"

#include <regex.h>
#include <strings.h>

#define PIGGYBANK "org.apache.pig.piggybank.evaluation."

typedef struct call {
    query *q;
    position place;
    const char *name;
    list arguments;   /* of pig_field */
    list constructor; /* of strings */
} call;

typedef struct builtin {
    const char *name;
    /* A letter for the type of the result, and then for each argument's; see type_of_letter. */
    const char *types;
    const char *c_call; /* as for pig_call */
    /* In place of c_call. With no `types`, it checks the arguments itself. */
    const pig_field *(*make)(const call *self);
} builtin;

static const pig_field *argument(const call *self, size_t index)
{
    return self->arguments.items[index];
}

static const pig_field *text_field(query *q, const char *name)
{
    return pig_named(q, pig_type(q, MR_SCHEMA_STRING), name);
}

static const pig_field *bag_of(query *q, const pig_field *only)
{
    return pig_bag_type(q, pig_tuple_type(q, LIST(q, only)));
}

static const pig_field *type_of_letter(query *q, char letter)
{
    static const mr_schema_id ids[] = {
        ['b'] = MR_SCHEMA_BOOLEAN, ['i'] = MR_SCHEMA_INT,    ['l'] = MR_SCHEMA_BIGINT,
        ['f'] = MR_SCHEMA_FLOAT,   ['d'] = MR_SCHEMA_DOUBLE, ['s'] = MR_SCHEMA_STRING,
        ['t'] = MR_SCHEMA_INSTANT, ['y'] = MR_SCHEMA_BINARY};
    const pig_field *open = pig_tuple_type(q, (list){0});
    return letter == 'T'   ? open
           : letter == 'B' ? pig_bag_type(q, open)
           : letter == 'M' ? bag_of(q, text_field(q, "match"))
                           : pig_type(q, ids[(int)letter]);
}

__attribute__((noreturn)) static void refuse(const call *self)
{
    list types = {0};
    EACH(const pig_field, each, self->arguments)
        list_add(self->q, &types, pig_type_text(self->q, each));
    query_fail(self->q, self->place, "%s cannot take (%.300s); see docs/pig-functions.md",
               self->name, query_join(self->q, types, ", "));
}

static void expect(const call *self, bool fits)
{
    if (!fits)
        refuse(self);
}

static const pig_field *run(const call *self, const pig_field *type, const char *c_call,
                            list values)
{
    const expression *made = pig_call(self->q, self->place, c_call, type->schema, values);
    return pig_with_value(self->q, pig_named(self->q, type, NULL), made);
}

static const expression *as(const call *self, size_t index, char letter)
{
    return pig_cast(self->q, self->place, argument(self, index), type_of_letter(self->q, letter))
        ->value;
}

static const expression *text_of(const call *self, const char *string)
{
    return expression_of_value(self->q, mr_string(string), self->place);
}

static bool constructor_says(const call *self, size_t index, bool usual)
{
    return index < self->constructor.count ? strcasecmp(self->constructor.items[index], "true") == 0
                                           : usual;
}

static const pig_field *make_abs(const call *self)
{
    expect(self, self->arguments.count == 1);
    const expression *value = argument(self, 0)->value;
    if (pig_is_bigdecimal(value->schema))
        return run(self, argument(self, 0), "pig_negate($0, true)", LIST(self->q, value));
    expect(self, is_number(value->schema) || value->schema->id == MR_SCHEMA_BINARY);
    value = is_number(value->schema) ? value : as(self, 0, 'd');
    return pig_field_of(
        self->q,
        pig_convert(self->q, self->place, CALL(self->q, self->place, "abs", value), value->schema));
}

static const pig_field *make_random(const call *self)
{
    list seed = {0};
    int64_t number;
    EACH(const char, each, self->constructor) {
        if (!mr_parse_long(mr_string(each), &number))
            query_fail(self->q, self->place, "the seed of RANDOM must be a whole number");
        list_add(self->q, &seed, expression_of_value(self->q, mr_long(number), self->place));
    }
    return pig_field_of(self->q, make_call(self->q, self->place, "rand", seed));
}

static const pig_field *make_concat(const call *self)
{
    char letter = 'y';
    EACH(const pig_field, each, self->arguments) {
        letter = pig_is(each, MR_SCHEMA_STRING) ? 's' : letter;
        expect(self, pig_is(each, MR_SCHEMA_STRING) || pig_is(each, MR_SCHEMA_BINARY) ||
                         pig_is(each, MR_SCHEMA_VOID));
    }
    list values = {0};
    while (values.count < self->arguments.count)
        list_add(self->q, &values, as(self, values.count, 's'));
    expect(self, values.count > 1);
    return pig_cast(self->q, self->place,
                    run(self, text_field(self->q, NULL), "sql_concat($*)", values),
                    type_of_letter(self->q, letter));
}

static const pig_field *make_sprintf(const call *self)
{
    query *q = self->q;
    list values = {0};
    EACH(const pig_field, each, self->arguments) {
        bool is_plain = pig_is_number(each->schema) || pig_is(each, MR_SCHEMA_BOOLEAN);
        list_add(q, &values,
                 is_plain && values.count
                     ? each->value
                     : run(self, text_field(q, NULL), "pig_to_text($0, $s)", LIST(q, each->value))
                           ->value);
    }
    expect(self, values.count > 0);
    return run(self, text_field(q, NULL), "pig_sprintf($p, $*)", values);
}

/* A DEFINE says whether the pattern must match all of the text. */
static const pig_field *make_extract(const call *self)
{
    query *q = self->q;
    list values = pig_values(q, self->arguments);
    bool gives_all = values.count == 2;
    if (constructor_says(self, 0, gives_all))
        values.items[1] = (void *)CALL(q, self->place, "concat", text_of(self, "\\A(?:"),
                                       values.items[1], text_of(self, ")\\z"));
    return gives_all
               ? run(self, type_of_letter(q, 'T'), "pig_pattern_groups($p, $r, $0, $1)", values)
               : run(self, text_field(q, NULL), "pig_pattern_group($p, $0, $1, $2)", values);
}

static const pig_field *make_size(const call *self)
{
    expect(self, self->arguments.count == 1);
    const pig_field *of = argument(self, 0);
    const char *c_call = pig_is(of, MR_SCHEMA_STRING)   ? "pig_length($0)"
                         : pig_is(of, MR_SCHEMA_BINARY) ? "mr_long($0.size)"
                         : pig_is_scalar(of->schema)    ? "mr_long(1)"
                         : pig_is(of, MR_SCHEMA_STRUCT)
                             ? "mr_long((int64_t)$s->count)"
                             : "mr_long(sql_collection_size($s, $0).integer)";
    return run(self, type_of_letter(self->q, 'l'), c_call, LIST(self->q, of->value));
}

static const pig_field *make_arity(const call *self)
{
    query *q = self->q;
    if (self->arguments.count == 1 && pig_is_open(argument(self, 0)))
        return run(self, type_of_letter(q, 'i'), "sql_collection_size($s, $0)",
                   pig_values(q, self->arguments));
    return pig_field_of(
        q, expression_of_value(q, mr_int((int32_t)self->arguments.count), self->place));
}

/* The argument as a map. A bytearray is read as one. */
static const pig_field *only_map(const call *self)
{
    expect(self, self->arguments.count == 1);
    const pig_field *given = argument(self, 0);
    expect(self, pig_is(given, MR_SCHEMA_MAP) || pig_is(given, MR_SCHEMA_BINARY));
    return pig_is(given, MR_SCHEMA_MAP)
               ? given
               : pig_cast(self->q, self->place, given, pig_map_type(self->q, given));
}

/* KEYSET, VALUELIST and VALUESET. */
static const pig_field *make_map_side(const call *self)
{
    query *q = self->q;
    const pig_field *map = only_map(self);
    bool gives_keys = *self->name == 'K';
    const pig_field *type = gives_keys ? text_field(q, NULL) : pig_part(map, 0);
    const expression *items = pig_call(
        q, self->place, gives_keys ? "sql_map_keys($s, $0, $r)" : "sql_map_values($s, $0, $r)",
        mr_schema_array(q->task, type->schema), LIST(q, map->value));
    if (strcmp(self->name, "VALUESET") == 0)
        items = pig_except(q, self->place, items, NULL);
    const column *each = column_new(q, "item", type->schema);
    const pig_field *item = pig_with_value(q, type, expression_of_column(q, each, self->place));
    return pig_with_value(q, bag_of(q, type),
                          pig_for_each(q, self->place, items, each, NULL,
                                       pig_make_tuple(q, self->place, LIST(q, item))->value));
}

static const pig_field *make_inverse_map(const call *self)
{
    query *q = self->q;
    return run(self, pig_map_type(q, bag_of(q, text_field(q, NULL))), "pig_inverse_map($s, $0, $r)",
               LIST(q, only_map(self)->value));
}

static const pig_field *make_bag_to_string(const call *self)
{
    size_t count = self->arguments.count;
    expect(self, (count == 1 || count == 2) && pig_is_bag(argument(self, 0)));
    return run(self, text_field(self->q, NULL), "pig_bag_to_string($s, $0, $1)",
               LIST(self->q, argument(self, 0)->value,
                    count == 2 ? as(self, 1, 's') : text_of(self, "_")));
}

static const pig_field *make_bag_to_tuple(const call *self)
{
    expect(self, self->arguments.count == 1 && pig_is_bag(argument(self, 0)));
    return run(self, type_of_letter(self->q, 'T'), "pig_bag_to_tuple($s, $0)",
               LIST(self->q, as(self, 0, 'B')));
}

/* DIFF and SUBTRACT. DIFF takes any other value as a bag of itself. */
static const pig_field *make_difference(const call *self)
{
    query *q = self->q;
    expect(self, self->arguments.count == 2);
    const pig_field *type = pig_common_type(q, argument(self, 0), argument(self, 1));
    bool is_diff = *self->name == 'D';
    expect(self, type && (is_diff || pig_is_bag(type)));
    const pig_field *bag = pig_is_bag(type) ? type : bag_of(q, pig_named(q, type, NULL));
    list values = {0};
    EACH(const pig_field, each, self->arguments) {
        const pig_field *given = pig_cast(q, self->place, each, type);
        const expression *item =
            bag == type ? given->value : pig_make_tuple(q, self->place, LIST(q, given))->value;
        const char *c_call =
            bag == type ? "?($0.tag ? $0 : sql_make($r, &$0, 0))" : "?sql_make($r, $*)";
        list_add(q, &values, run(self, bag, c_call, LIST(q, item))->value);
    }
    const expression *only_first = pig_except(q, self->place, values.items[0], values.items[1]);
    if (!is_diff)
        return pig_with_value(q, pig_named(q, bag, NULL), only_first);
    return run(self, bag, "sql_array_concat($s, $0, $1)",
               LIST(q, only_first, pig_except(q, self->place, values.items[1], values.items[0])));
}

/* COR and COV: a tuple for each pair of the bags. */
static const pig_field *make_covariances(const call *self)
{
    query *q = self->q;
    position place = self->place;
    list names = {0};
    list arrays = {0};
    EACH(const pig_field, bag, self->arguments) {
        expect(self, pig_is_bag(bag));
        size_t index = names.count;
        const char *name = index < self->constructor.count ? self->constructor.items[index]
                                                           : query_format(q, "var%zu", index);
        list_add(q, &names, pig_field_of(q, text_of(self, name)));
        const column *each = column_new(q, "item", pig_part(bag, 0)->schema);
        const pig_field *tuple =
            pig_with_value(q, pig_part(bag, 0), expression_of_column(q, each, place));
        const pig_field *number =
            pig_cast(q, place, pig_field_at(q, place, tuple, 0), type_of_letter(q, 'd'));
        list_add(q, &arrays, pig_for_each(q, place, bag->value, each, NULL, number->value));
    }
    expect(self, names.count > 1);
    const char *c_call =
        query_format(q, "pig_covariance($s, $0, $1, %d)", strcmp(self->name, "COR") == 0);
    list tuples = {0};
    for (size_t i = 0; i < names.count; i++)
        for (size_t j = i + 1; j < names.count; j++) {
            const pig_field *result = run(self, type_of_letter(q, 'd'), c_call,
                                          LIST(q, arrays.items[i], arrays.items[j]));
            list_add(q, &tuples,
                     pig_make_tuple(q, place, LIST(q, names.items[i], names.items[j], result)));
        }
    return run(self, pig_bag_type(q, tuples.items[0]), "?sql_make($r, $*)", pig_values(q, tuples));
}

static const pig_field *make_pluck(const call *self)
{
    query *q = self->q;
    const char *wanted = self->constructor.count ? self->constructor.items[0] : NULL;
    const char *whole = query_format(q, "^(%s)$", wanted ? wanted : "");
    regex_t pattern;
    /* The C library's patterns are Java's, apart from these. */
    if (!wanted || strpbrk(wanted, "\\{") ||
        regcomp(&pattern, whole, REG_EXTENDED | REG_NOSUB) != 0)
        query_fail(q, self->place,
                   "DEFINE PluckTuple with a prefix, or a pattern with no backslash or braces");
    list kept = {0};
    EACH(const pig_field, each, self->arguments) {
        const char *name = each->name ? each->name : "";
        if ((mr_starts_with(mr_string(name), wanted) || regexec(&pattern, name, 0, NULL, 0) == 0) ==
            constructor_says(self, 1, true))
            list_add(q, &kept, each);
    }
    regfree(&pattern);
    return pig_named(q, pig_make_tuple(q, self->place, kept), "plucked");
}

static const pig_field *make_unique_id(const call *self)
{
    return pig_named(self->q, run(self, text_field(self->q, NULL), "!pig_unique_id()", (list){0}),
                     "uniqueid");
}

static const pig_field *make_now(const call *self)
{
    const expression *now = make_call(self->q, self->place, "current_timestamp", (list){0});
    return run(self, type_of_letter(self->q, 't'), "pig_datetime(pig_millis($0), 0)",
               LIST(self->q, now));
}

/* A value has only its zone's offset. The zone's name is known while ToDate is in the expression.
 */
static const expression *zone_of(query *q, const expression *time)
{
    if (is_call_of(time, "pig_add_duration") ||
        (is_call_of(time, "pig_parse_time") && time->arguments.count == 3))
        return argument_of(time, 2);
    return pig_null(q, simple_schema(q, MR_SCHEMA_STRING));
}

/* AddDuration, SubtractDuration, and ToString with a pattern. */
static const pig_field *make_in_zone(const call *self)
{
    query *q = self->q;
    list values = pig_values(q, self->arguments);
    list_add(q, &values, zone_of(q, values.items[0]));
    if (*self->name == 'T')
        return run(self, text_field(q, NULL), "?pig_format_time($p, $0, $1, $2)", values);
    return run(
        self, type_of_letter(q, 't'),
        query_format(q, "?pig_add_duration($p, $0, $1, $2, %d)", *self->name == 'A' ? 1 : -1),
        values);
}

/* Piggybank holds a time as its ISO 8601 text. */
static const pig_field *make_iso(const call *self)
{
    const pig_field *time =
        run(self, type_of_letter(self->q, 't'),
            self->arguments.count == 1 ? "pig_datetime($0.integer, 0)"
                                       : "pig_parse_time($p, $0, $1, mr_null(), true)",
            pig_values(self->q, self->arguments));
    return pig_builtin(self->q, self->place, "ToString", LIST(self->q, time), (list){0});
}

#define REAL(name, c_function)                                                                     \
    {                                                                                              \
        (name), "dd", .c_call = "mr_double(" #c_function "($0.real))"                              \
    }
#define FORM(name, types, c)                                                                       \
    {                                                                                              \
        (name), (types), .c_call = (c)                                                             \
    }
#define REALS(name, c_function) FORM(name, "ddd", "mr_double(" #c_function "($0.real, $1.real))")
#define EXTREME(name, beats)                                                                       \
    FORM(name, "iii", "($0.integer " beats " $1.integer ? $0 : $1)"),                              \
        FORM(name, "lll", "($0.integer " beats " $1.integer ? $0 : $1)"),                          \
        FORM(name, "fff", "(isnan($0.real) || $0.real " beats " $1.real ? $0 : $1)"),              \
        FORM(name, "ddd", "(isnan($0.real) || $0.real " beats " $1.real ? $0 : $1)")
#define SPLIT(name, result)                                                                        \
    FORM(name, result "s", "pig_pattern_split($p, $r, $0, mr_string(\"\\\\s\"), mr_int(0))"),      \
        FORM(name, result "ss", "pig_pattern_split($p, $r, $0, $1, mr_int(0))"),                   \
        FORM(name, result "ssi", "pig_pattern_split($p, $r, $0, $1, $2)")

/* A function's forms stand together. Among those that fit equally well, the first is used. */
static const builtin builtins[] = {
    {"ABS", .make = make_abs},
    REAL("ACOS", acos),
    REAL("ASIN", asin),
    REAL("ATAN", atan),
    REAL("CBRT", cbrt),
    REAL("CEIL", ceil),
    REAL("COS", cos),
    REAL("COSH", cosh),
    REAL("EXP", exp),
    REAL("FLOOR", floor),
    REAL("LOG", log),
    REAL("LOG10", log10),
    REAL("SIN", sin),
    REAL("SINH", sinh),
    REAL("SQRT", sqrt),
    REAL("TAN", tan),
    REAL("TANH", tanh),
    {"RANDOM", "d", .make = make_random},
    FORM("ROUND", "ld", "pig_round($0)"),
    FORM("ROUND", "if", "pig_round($0)"),
    FORM("ROUND_TO", "ddi", "pig_round_to($p, $0, $1, mr_int(6))"),
    FORM("ROUND_TO", "ffi", "pig_round_to($p, $0, $1, mr_int(6))"),
    FORM("ROUND_TO", "ddii", "pig_round_to($p, $0, $1, $2)"),
    FORM("ROUND_TO", "ffii", "pig_round_to($p, $0, $1, $2)"),

    {"CONCAT", .make = make_concat},
    FORM("ENDSWITH", "bss", "pig_has_end($0, $1, false)"),
    FORM("EqualsIgnoreCase", "bss", "pig_equals_in_any_case($0, $1)"),
    FORM("INDEXOF", "iss", "pig_index_of($0, $1, mr_int(0))"),
    FORM("INDEXOF", "issi", "pig_index_of($0, $1, $2)"),
    FORM("LAST_INDEX_OF", "iss", "pig_last_index_of($0, $1)"),
    FORM("LCFIRST", "ss", "pig_change_first($0, sql_lower)"),
    FORM("LOWER", "ss", "sql_lower($0)"),
    FORM("LTRIM", "ss", "sql_ltrim_spaces($0)"),
    {"REGEX_EXTRACT", "sssi", .make = make_extract},
    {"REGEX_EXTRACT_ALL", "Tss", .make = make_extract},
    FORM("REGEX_SEARCH", "Mss", "pig_pattern_search($p, $r, $0, $1)"),
    FORM("REPLACE", "ssss", "pig_pattern_replace($p, $0, $1, $2)"),
    FORM("RTRIM", "ss", "sql_rtrim_spaces($0)"),
    {"SPRINTF", .make = make_sprintf},
    FORM("STARTSWITH", "bss", "pig_has_end($0, $1, true)"),
    SPLIT("STRSPLIT", "T"),
    SPLIT("STRSPLITTOBAG", "B"),
    FORM("SUBSTRING", "ssii", "pig_substring($0, $1, $2)"),
    FORM("TRIM", "ss", "pig_trim($0)"),
    FORM("UCFIRST", "ss", "pig_change_first($0, sql_upper)"),
    {"UniqueID", "s", .make = make_unique_id},
    FORM("UPPER", "ss", "sql_upper($0)"),

    {"AddDuration", "tts", .make = make_in_zone},
    {"SubtractDuration", "tts", .make = make_in_zone},
    {"CurrentTime", "t", .make = make_now},
    FORM("GetYear", "it", "sql_year(pig_clock($0))"),
    FORM("GetMonth", "it", "sql_month(pig_clock($0))"),
    FORM("GetDay", "it", "sql_day(pig_clock($0))"),
    FORM("GetHour", "it", "sql_hour(pig_clock($0))"),
    FORM("GetMinute", "it", "sql_minute(pig_clock($0))"),
    FORM("GetSecond", "it", "sql_second(pig_clock($0))"),
    FORM("GetMilliSecond", "it", "mr_int($0.size / PIG_MILLISECOND)"),
    FORM("GetWeek", "it", "sql_week_of_year(pig_day_of($0))"),
    FORM("GetWeekYear", "it", "pig_week_year($0)"),
    FORM("YearsBetween", "ltt", "mr_long(pig_months_between($0, $1) / 12)"),
    FORM("MonthsBetween", "ltt", "mr_long(pig_months_between($0, $1))"),
    FORM("WeeksBetween", "ltt", "pig_between($0, $1, 604800000)"),
    FORM("DaysBetween", "ltt", "pig_between($0, $1, 86400000)"),
    FORM("HoursBetween", "ltt", "pig_between($0, $1, 3600000)"),
    FORM("MinutesBetween", "ltt", "pig_between($0, $1, 60000)"),
    FORM("SecondsBetween", "ltt", "pig_between($0, $1, 1000)"),
    FORM("MilliSecondsBetween", "ltt", "pig_between($0, $1, 1)"),
    FORM("ToDate", "ts", "pig_to_date($p, $0)"),
    FORM("ToDate", "tl", "pig_datetime($0.integer, 0)"),
    FORM("ToDate", "tss", "pig_parse_time($p, $0, $1, mr_null(), false)"),
    FORM("ToDate", "tsss", "pig_parse_time($p, $0, $1, $2, false)"),
    FORM("ToMilliSeconds", "lt", "mr_long(pig_millis($0))"),
    FORM("ToString", "st", "pig_to_text($0, $s)"),
    {"ToString", "sts", .make = make_in_zone},
    FORM("ToUnixTime", "lt", "mr_long(pig_millis($0) / 1000)"),

    {"ARITY", .make = make_arity},
    {"BagToString", .make = make_bag_to_string},
    {"BagToTuple", .make = make_bag_to_tuple},
    {"COR", .make = make_covariances},
    {"COV", .make = make_covariances},
    {"DIFF", .make = make_difference},
    {"INVERSEMAP", .make = make_inverse_map},
    {"KEYSET", .make = make_map_side},
    {"PluckTuple", .make = make_pluck},
    {"SIZE", .make = make_size},
    {"SUBTRACT", .make = make_difference},
    {"VALUELIST", .make = make_map_side},
    {"VALUESET", .make = make_map_side},

    /* Piggybank's, by the end of their packages. */
    REALS("math.ATAN2", atan2),
    REAL("math.EXPM1", expm1),
    REALS("math.HYPOT", hypot),
    REAL("math.LOG1P", log1p),
    EXTREME("math.MAX", ">"),
    EXTREME("math.MIN", "<"),
    REALS("math.POW", pow),
    REAL("math.RINT", rint),
    FORM("string.LENGTH", "is", "mr_int((int32_t)pig_length($0).integer)"),
    FORM("string.Reverse", "ss", "sql_reverse($0)"),
    {"convert.CustomFormatToISO", "sss", .make = make_iso},
    FORM("convert.ISOToUnix", "ls", "mr_long(pig_millis(pig_to_date($p, $0)))"),
    {"convert.UnixToISO", "sl", .make = make_iso},
    {0}};

/* How many widenings the arguments need to fit a form, or -1 if they cannot. */
static int distance_to(const call *self, const builtin *form)
{
    static const char widening[] = {MR_SCHEMA_INT, MR_SCHEMA_BIGINT, MR_SCHEMA_FLOAT,
                                    MR_SCHEMA_DOUBLE};
    if (strlen(form->types) != self->arguments.count + 1)
        return -1;
    int distance = 0;
    for (size_t i = 0; i < self->arguments.count; i++) {
        mr_schema_id given = argument(self, i)->schema->id;
        mr_schema_id wanted = type_of_letter(self->q, form->types[i + 1])->schema->id;
        const char *from = memchr(widening, (int)given, sizeof widening);
        const char *to = memchr(widening, (int)wanted, sizeof widening);
        if (from && to && from < to)
            distance += (int)(to - from);
        else if (given != wanted && given != MR_SCHEMA_BINARY && given != MR_SCHEMA_VOID)
            return -1;
    }
    return distance;
}

/* The table's name for a class. Many of Piggybank's are built-in ones. */
static const char *table_name(const char *name)
{
    static const char *const same[][2] = {{"string.LASTINDEXOF", "LAST_INDEX_OF"},
                                          {"string.LcFirst", "LCFIRST"},
                                          {"string.UcFirst", "UCFIRST"},
                                          {"string.Trim", "TRIM"},
                                          {"string.RegexExtract", "REGEX_EXTRACT"},
                                          {"string.RegexExtractAll", "REGEX_EXTRACT_ALL"},
                                          {"string.Split", "STRSPLIT"}};
    if (!mr_starts_with(mr_string(name), PIGGYBANK))
        return name;
    name += strlen(PIGGYBANK);
    name += mr_starts_with(mr_string(name), "datetime.") ? strlen("datetime.") : 0;
    for (size_t i = 0; i < sizeof same / sizeof *same; i++)
        if (strcmp(name, same[i][0]) == 0)
            return same[i][1];
    bool is_built_in =
        is_listed(name, "math.ABS math.ACOS math.ASIN math.ATAN math.CBRT math.CEIL math.COS "
                        "math.COSH math.EXP math.FLOOR math.LOG math.LOG10 math.RANDOM math.ROUND "
                        "math.SIN math.SINH math.SQRT math.TAN math.TANH string.INDEXOF "
                        "string.LOWER string.REPLACE string.SUBSTRING string.UPPER");
    return is_built_in ? strchr(name, '.') + 1 : name;
}

const pig_field *pig_builtin(query *q, position place, const char *name, list arguments,
                             list constructor)
{
    name = table_name(name);
    call self = {q, place, name, arguments, constructor};
    const builtin *form = builtins;
    while (form->name && strcmp(form->name, name) != 0)
        form++;
    if (!form->name || !form->types)
        return form->name ? form->make(&self) : NULL;
    const builtin *best = NULL;
    for (int least = INT32_MAX; form->name && strcmp(form->name, name) == 0; form++) {
        int distance = distance_to(&self, form);
        if (distance >= 0 && distance < least) {
            least = distance;
            best = form;
        }
    }
    if (!best)
        refuse(&self);
    self.arguments = (list){0};
    EACH(const pig_field, each, arguments)
        list_add(
            q, &self.arguments,
            pig_cast(q, place, each, type_of_letter(q, best->types[self.arguments.count + 1])));
    return best->make ? best->make(&self)
                      : run(&self, type_of_letter(q, *best->types), best->c_call,
                            pig_values(q, self.arguments));
}

list pig_builtin_names(query *q)
{
    list names = {0};
    for (const builtin *each = builtins; each->name; each++)
        if (!strchr(each->name, '.'))
            list_add(q, &names, each->name);
    return names;
}
