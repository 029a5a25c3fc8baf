/* parse_term.c - expressions, with Hive's precedence. Operators become calls. */
#include "query/sql/syntax.h"

/* From the loosest to the tightest. */
typedef enum level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_EQUAL,
    LEVEL_ORDER,
    LEVEL_BIT_OR,
    LEVEL_BIT_AND,
    LEVEL_CONCAT,
    LEVEL_ADD,
    LEVEL_MULTIPLY,
    LEVEL_BIT_XOR,
    LEVEL_UNARY
} level;

typedef struct operator_row {
    const char *words;
    const char *function;
    level level;
    bool is_negated;
} operator_row;

/* clang-format off */
static const operator_row operators[] = {
    {"OR", "or", LEVEL_OR, false}, {"AND", "and", LEVEL_AND, false},
    {"IS NULL", "isnull", LEVEL_IS, false}, {"IS NOT NULL", "isnotnull", LEVEL_IS, false},
    {"IS UNKNOWN", "isnull", LEVEL_IS, false}, {"IS NOT UNKNOWN", "isnotnull", LEVEL_IS, false},
    {"IS TRUE", "istrue", LEVEL_IS, false}, {"IS NOT TRUE", "isnottrue", LEVEL_IS, false},
    {"IS FALSE", "isfalse", LEVEL_IS, false}, {"IS NOT FALSE", "isnotfalse", LEVEL_IS, false},
    {"=", "=", LEVEL_EQUAL, false}, {"==", "=", LEVEL_EQUAL, false},
    {"<>", "<>", LEVEL_EQUAL, false}, {"!=", "<>", LEVEL_EQUAL, false},
    {"<=>", "<=>", LEVEL_EQUAL, false},
    {"IS NOT DISTINCT FROM", "<=>", LEVEL_EQUAL, false}, {"IS DISTINCT FROM", "<=>", LEVEL_EQUAL, true},
    {"<", "<", LEVEL_ORDER, false}, {"<=", "<=", LEVEL_ORDER, false},
    {">", ">", LEVEL_ORDER, false}, {">=", ">=", LEVEL_ORDER, false},
    {"LIKE", "like", LEVEL_ORDER, false}, {"NOT LIKE", "like", LEVEL_ORDER, true},
    {"RLIKE", "rlike", LEVEL_ORDER, false}, {"NOT RLIKE", "rlike", LEVEL_ORDER, true},
    {"REGEXP", "rlike", LEVEL_ORDER, false}, {"NOT REGEXP", "rlike", LEVEL_ORDER, true},
    {"IN", "in", LEVEL_ORDER, false}, {"NOT IN", "in", LEVEL_ORDER, true},
    {"BETWEEN", "between", LEVEL_ORDER, false}, {"NOT BETWEEN", "between", LEVEL_ORDER, true},
    {"|", "|", LEVEL_BIT_OR, false}, {"&", "&", LEVEL_BIT_AND, false},
    {"||", "concat", LEVEL_CONCAT, false},
    {"+", "+", LEVEL_ADD, false}, {"-", "-", LEVEL_ADD, false},
    {"*", "*", LEVEL_MULTIPLY, false}, {"/", "/", LEVEL_MULTIPLY, false},
    {"%", "%", LEVEL_MULTIPLY, false}, {"DIV", "div", LEVEL_MULTIPLY, false},
    {"^", "^", LEVEL_BIT_XOR, false}};
/* clang-format on */

static const term *parse_from_level(parser *p, level lowest);

static term *new_term(parser *p, term_kind kind, position place, const char *text, list arguments)
{
    term *made =
        NEW(p->q, term, .kind = kind, .place = place, .text = text, .arguments = arguments);
    EACH(const term, argument, arguments)
        if (argument->depth >= made->depth)
            made->depth = argument->depth + 1;
    query_count_node(p->q, place, made->depth);
    return made;
}

#define CALL_TERM(p, place, name, ...)                                                             \
    new_term(p, TERM_CALL, place, name, LIST((p)->q, __VA_ARGS__))

static const term *value_term(parser *p, mr_value value)
{
    position place = p->next->place;
    return NEW(p->q, term, .place = place, .literal = expression_of_value(p->q, value, place));
}

const term *parse_term(parser *p)
{
    return parse_from_level(p, LEVEL_OR);
}

list parse_terms(parser *p)
{
    list terms = {0};
    do
        list_add(p->q, &terms, parse_term(p));
    while (parser_accept(p, ","));
    return terms;
}

static list parse_terms_in_parentheses(parser *p)
{
    parser_expect(p, "(");
    list terms = parse_terms(p);
    parser_expect(p, ")");
    return terms;
}

static const term *parse_subquery(parser *p, term *made)
{
    parser_expect(p, "(");
    made->query = parse_query(p);
    parser_expect(p, ")");
    return made;
}

list parse_order(parser *p)
{
    list keys = {0};
    do {
        order_syntax *key = NEW(p->q, order_syntax, .value = parse_term(p));
        key->descending = !parser_accept(p, "ASC") && parser_accept(p, "DESC");
        /* Unless told, Hive 4 sorts a null as the greatest value. */
        key->nulls_first =
            parser_accept(p, "NULLS FIRST") || (!parser_accept(p, "NULLS LAST") && key->descending);
        list_add(p->q, &keys, key);
    } while (parser_accept(p, ","));
    return keys;
}

static frame_bound parse_bound(parser *p, const char *unbounded)
{
    if (parser_accept(p, unbounded))
        return (frame_bound){.is_unbounded = true};
    if (parser_accept(p, "CURRENT ROW"))
        return (frame_bound){0};
    int64_t amount = parse_count(p);
    if (parser_accept(p, "FOLLOWING"))
        return (frame_bound){.offset = amount};
    parser_expect(p, "PRECEDING");
    return (frame_bound){.offset = -amount};
}

static const frame *parse_frame(parser *p)
{
    position place = p->next->place;
    frame read = {.is_range = parser_accept(p, "RANGE")};
    if (!read.is_range && !parser_accept(p, "ROWS"))
        return NULL;
    bool has_end = parser_accept(p, "BETWEEN");
    read.start = parse_bound(p, "UNBOUNDED PRECEDING");
    if (has_end) {
        parser_expect(p, "AND");
        read.end = parse_bound(p, "UNBOUNDED FOLLOWING");
    }
    if (!read.start.is_unbounded && !read.end.is_unbounded && read.start.offset > read.end.offset)
        query_fail(p->q, place, "this frame starts after its end; swap its bounds");
    return query_copy(p->q, &read, sizeof read);
}

window_syntax *parse_window(parser *p)
{
    window_syntax *read = NEW(p->q, window_syntax, .place = p->next->place);
    if (!parser_accept(p, "(")) {
        read->base = parse_name(p);
        return read;
    }
    if (parser_sees_name(p) && !parser_sees(p, "PARTITION BY") && !parser_sees(p, "ROWS") &&
        !parser_sees(p, "RANGE"))
        read->base = parse_name(p);
    if (parser_accept(p, "PARTITION BY") || parser_accept(p, "DISTRIBUTE BY"))
        read->partition = parse_terms(p);
    if (parser_accept(p, "ORDER BY") || parser_accept(p, "SORT BY"))
        read->order = parse_order(p);
    read->frame = parse_frame(p);
    parser_expect(p, ")");
    return read;
}

static const term *parse_case(parser *p, position place)
{
    list arguments = {0};
    const char *name = parser_sees(p, "WHEN") ? "when" : "case";
    if (!parser_sees(p, "WHEN"))
        list_add(p->q, &arguments, parse_term(p));
    do {
        parser_expect(p, "WHEN");
        list_add(p->q, &arguments, parse_term(p));
        parser_expect(p, "THEN");
        list_add(p->q, &arguments, parse_term(p));
    } while (parser_sees(p, "WHEN"));
    if (parser_accept(p, "ELSE"))
        list_add(p->q, &arguments, parse_term(p));
    parser_expect(p, "END");
    return new_term(p, TERM_CALL, place, name, arguments);
}

static const term *parse_cast(parser *p, position place, bool is_try)
{
    const term *value = parse_term(p);
    parser_expect(p, "AS");
    term *cast = new_term(p, TERM_CAST, place, NULL, LIST(p->q, value));
    cast->is_try = is_try;
    if (parser_accept(p, "INTERVAL YEAR TO MONTH"))
        cast->subtype.kind = SUBTYPE_YEAR_MONTH;
    else if (parser_accept(p, "INTERVAL DAY TO SECOND"))
        cast->subtype.kind = SUBTYPE_DAY_TIME;
    else
        cast->schema = parse_column_type(p, &cast->subtype);
    parser_refuse(p, "FORMAT");
    parser_expect(p, ")");
    return cast;
}

/* int(x) and the like, which are casts. NULL if none is next. */
static const term *parse_conversion(parser *p)
{
    static const char *const types[] = {"BOOLEAN (", "TINYINT (", "SMALLINT (", "INT (",
                                        "BIGINT (",  "FLOAT (",   "DOUBLE (",   "STRING (",
                                        "BINARY (",  "DATE (",    "TIMESTAMP ("};
    const token *word = p->next;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (!parser_accept(p, types[i]))
            continue;
        term *cast = new_term(p, TERM_CAST, word->place, NULL, LIST(p->q, parse_term(p)));
        cast->schema = mr_schema_named(p->q->task, word->text);
        parser_expect(p, ")");
        return cast;
    }
    return NULL;
}

/* A unit of time, in the singular, or NULL. */
static const char *accept_unit(parser *p)
{
    static const char *const units[] = {"year", "quarter", "month",  "week",
                                        "day",  "hour",    "minute", "second"};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (parser_accept(p, units[i]) || parser_accept(p, query_format(p->q, "%ss", units[i])))
            return units[i];
    return NULL;
}

static const char *parse_unit(parser *p)
{
    const char *unit = accept_unit(p);
    if (!unit)
        parser_fail(p, "a unit of time, such as DAY");
    return unit;
}

static const term *parse_interval_unit(parser *p, position place, const term *amount)
{
    const char *unit = parse_unit(p);
    if (parser_accept(p, "TO"))
        unit = query_format(p->q, "%s to %s", unit, parse_unit(p));
    return CALL_TERM(p, place, "interval", amount, value_term(p, mr_string(unit)));
}

/* EXTRACT(YEAR FROM x) is year(x). */
static const term *parse_extract(parser *p, position place)
{
    const char *name = parser_accept(p, "DAYOFWEEK") ? "dayofweek" : parse_unit(p);
    parser_expect(p, "FROM");
    const term *time = parse_term(p);
    parser_expect(p, ")");
    return CALL_TERM(p, place, strcmp(name, "week") == 0 ? "weekofyear" : name, time);
}

/* TRIM([LEADING | TRAILING | BOTH] [characters] FROM text) */
static const term *parse_trim(parser *p, position place)
{
    const char *name = parser_accept(p, "LEADING")    ? "ltrim"
                       : parser_accept(p, "TRAILING") ? "rtrim"
                                                      : "trim";
    parser_accept(p, "BOTH");
    list before = parser_sees(p, "FROM") ? (list){0} : parse_terms(p);
    list arguments = {0};
    if (parser_accept(p, "FROM"))
        list_add(p->q, &arguments, parse_term(p));
    list_add_all(p->q, &arguments, before);
    parser_expect(p, ")");
    return new_term(p, TERM_CALL, place, name, arguments);
}

static void parse_null_treatment(parser *p, term *call)
{
    if (!parser_accept(p, "RESPECT NULLS") && parser_accept(p, "IGNORE NULLS"))
        call->ignores_nulls = true;
}

static const term *parse_call(parser *p, position place, const char *name)
{
    bool distinct = !parser_accept(p, "ALL") && parser_accept(p, "DISTINCT");
    list arguments = {0};
    bool counts_rows = strcmp(name, "count") == 0 && !distinct && parser_accept(p, "*");
    if (strcmp(name, "position") == 0) {
        arguments = LIST(p->q, parse_from_level(p, LEVEL_BIT_OR));
        if (parser_accept(p, "IN") || parser_accept(p, ","))
            list_add_all(p->q, &arguments, parse_terms(p));
    } else if (!counts_rows && (!parser_sees(p, ")") || strcmp(name, "count") == 0)) {
        arguments = parse_terms(p);
    }
    if (strcmp(name, "floor") == 0 && parser_accept(p, "TO"))
        name = query_format(p->q, "floor_%s", parse_unit(p));
    if (strncmp(name, "substr", 6) == 0 && parser_accept(p, "FROM")) {
        list_add(p->q, &arguments, parse_term(p));
        if (parser_accept(p, "FOR"))
            list_add(p->q, &arguments, parse_term(p));
    }
    term *call = new_term(p, TERM_CALL, place, name, arguments);
    call->distinct = distinct;
    parse_null_treatment(p, call);
    parser_expect(p, ")");

    if (parser_accept(p, "WITHIN GROUP ( ORDER BY")) {
        list order = parse_order(p);
        if (order.count > 1 || strncmp(name, "percentile_", 11) != 0)
            query_fail(p->q, place,
                       "WITHIN GROUP is supported only for percentile_cont and "
                       "percentile_disc, with one sort key");
        const order_syntax *key = order.items[0];
        call->arguments = LIST(p->q, key->value);
        list_add_all(p->q, &call->arguments, arguments);
        call->descending = key->descending;
        parser_expect(p, ")");
    }
    if (parser_accept(p, "FILTER ( WHERE")) {
        call->filter = parse_term(p);
        parser_expect(p, ")");
    }
    parse_null_treatment(p, call);
    if (parser_accept(p, "OVER"))
        call->over = parse_window(p);
    return call;
}

static const term *parse_in_parentheses(parser *p, position place)
{
    if (parser_sees_query(p))
        return parse_subquery(p, new_term(p, TERM_SCALAR_QUERY, place, NULL, (list){0}));
    list terms = parse_terms_in_parentheses(p);
    return terms.count == 1 ? terms.items[0] : new_term(p, TERM_CALL, place, "struct", terms);
}

static const term *parse_primary(parser *p)
{
    position place = p->next->place;
    bool is_number = p->next->kind == TOKEN_NUMBER;
    const term *literal = parse_literal(p);
    if (literal) {
        /* Hive reads "+ 14 days" as an interval. Anywhere else, `days` would be an alias. */
        parser ahead = *p;
        bool is_added =
            is_number && p->next[-2].kind == TOKEN_SYMBOL && strchr("+-", *p->next[-2].text);
        return is_added && accept_unit(&ahead) ? parse_interval_unit(p, place, literal) : literal;
    }
    if (parser_sees(p, "("))
        return parse_in_parentheses(p, place);
    if (parser_accept(p, "*"))
        return new_term(p, TERM_STAR, place, NULL, (list){0});
    if (parser_accept(p, "CASE"))
        return parse_case(p, place);
    if (parser_accept(p, "EXISTS"))
        return parse_subquery(p, new_term(p, TERM_EXISTS, place, NULL, (list){0}));
    bool is_try = parser_accept(p, "TRY_CAST (");
    if (is_try || parser_accept(p, "CAST ("))
        return parse_cast(p, place, is_try);
    if (parser_accept(p, "EXTRACT ("))
        return parse_extract(p, place);
    if (parser_accept(p, "TRIM ("))
        return parse_trim(p, place);
    if (parser_sees(p, "INTERVAL") &&
        (p->next[1].kind == TOKEN_STRING || p->next[1].kind == TOKEN_NUMBER ||
         parser_sees(p, "INTERVAL ("))) {
        p->next++;
        literal = parse_literal(p);
        return parse_interval_unit(p, place, literal ? literal : parse_in_parentheses(p, place));
    }
    const term *conversion = parse_conversion(p);
    if (conversion)
        return conversion;
    const token *word = p->next;
    bool is_keyword_function = parser_sees(p, "LEFT (") || parser_sees(p, "RIGHT (") ||
                               parser_sees(p, "LIKE (") || parser_sees(p, "RLIKE (");
    if (!parser_sees_name(p) && !is_keyword_function)
        parser_fail(p, word->kind == TOKEN_WORD
                           ? "an expression (a column named like a keyword needs backquotes)"
                           : "an expression");
    bool needs_no_parentheses =
        parser_sees(p, "CURRENT_DATE") || parser_sees(p, "CURRENT_TIMESTAMP");
    p->next++;
    if (parser_accept(p, "("))
        return parse_call(p, place, lower_case(p->q, word->text));
    if (needs_no_parentheses)
        return new_term(p, TERM_CALL, place, lower_case(p->q, word->text), (list){0});
    return new_term(p, TERM_NAME, place, word->text, (list){0});
}

static const term *parse_unary(parser *p)
{
    static const operator_row prefixes[] = {{"NOT", "not", LEVEL_NOT, false},
                                            {"!", "not", LEVEL_NOT, false},
                                            {"-", "negative", LEVEL_UNARY, false},
                                            {"+", "positive", LEVEL_UNARY, false},
                                            {"~", "~", LEVEL_UNARY, false}};
    position place = p->next->place;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (parser_accept(p, prefixes[i].words))
            return CALL_TERM(p, place, prefixes[i].function,
                             parse_from_level(p, prefixes[i].level));

    const term *read = parse_primary(p);
    for (;;) {
        position after = p->next->place;
        if (parser_accept(p, "[")) {
            read = CALL_TERM(p, after, "index", read, parse_term(p));
            parser_expect(p, "]");
        } else if (read->kind == TERM_NAME && parser_accept(p, ". *")) {
            return new_term(p, TERM_STAR, place, read->text, (list){0});
        } else if (parser_accept(p, ".")) {
            read = new_term(p, TERM_FIELD, place, parse_any_name(p), LIST(p->q, read));
        } else {
            return read;
        }
    }
}

/* x LIKE ANY (a, b) and x > ALL (query). NULL if neither follows. */
static const term *parse_quantified(parser *p, const operator_row *found, position place,
                                    const term *left)
{
    bool is_all = parser_sees(p, "ALL (");
    if (!is_all && !parser_sees(p, "ANY (") && !parser_sees(p, "SOME ("))
        return NULL;
    p->next++;
    if (strcmp(found->function, "like") != 0)
        return parse_subquery(
            p, new_term(p, is_all ? TERM_ALL : TERM_ANY, place, found->function, LIST(p->q, left)));
    list patterns = parse_terms_in_parentheses(p);
    list tests = {0};
    EACH(const term, pattern, patterns) {
        const term *test = CALL_TERM(p, place, "like", left, pattern);
        /* In Hive, a NULL in the list decides the result. */
        if (pattern->literal && mr_is_null(pattern->literal->literal))
            return test;
        list_add(p->q, &tests, test);
    }
    return new_term(p, TERM_CALL, place, is_all ? "and" : "or", tests);
}

/* What follows an operator. */
static const term *parse_operands(parser *p, const operator_row *found, position place,
                                  const term *left)
{
    const term *quantified = found->level == LEVEL_EQUAL || found->level == LEVEL_ORDER
                                 ? parse_quantified(p, found, place, left)
                                 : NULL;
    if (quantified)
        return quantified;
    list arguments = LIST(p->q, left);
    if (strcmp(found->function, "in") == 0) {
        if (parser_sees_query(p))
            return parse_subquery(p, new_term(p, TERM_ANY, place, "=", arguments));
        list_add_all(p->q, &arguments, parse_terms_in_parentheses(p));
    } else if (found->level != LEVEL_IS) {
        /* A chain of ANDs or ORs is one call, so that its length is no nesting. */
        do
            list_add(p->q, &arguments, parse_from_level(p, found->level + 1));
        while (found->level <= LEVEL_AND && parser_accept(p, found->words));
    }
    if (strcmp(found->function, "between") == 0) {
        parser_expect(p, "AND");
        list_add(p->q, &arguments, parse_from_level(p, found->level + 1));
    }
    if (strcmp(found->function, "like") == 0 && parser_accept(p, "ESCAPE"))
        list_add(p->q, &arguments, parse_primary(p));
    return new_term(p, TERM_CALL, place, found->function, arguments);
}

static const operator_row *accept_operator(parser *p, level lowest)
{
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        if (operators[i].level >= lowest && parser_accept(p, operators[i].words))
            return &operators[i];
    return NULL;
}

static const term *parse_from_level(parser *p, level lowest)
{
    parser_enter(p);
    const term *read = parse_unary(p);
    for (;;) {
        position place = p->next->place;
        const operator_row *found = accept_operator(p, lowest);
        if (!found)
            break;
        read = parse_operands(p, found, place, read);
        if (found->is_negated)
            read = CALL_TERM(p, place, "not", read);
    }
    parser_leave(p);
    return read;
}
