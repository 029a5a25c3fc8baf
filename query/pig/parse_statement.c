/* parse_statement.c - Pig's operators and actions. */
#include "query/pig/syntax.h"

#include <strings.h>

typedef void operator_parser(pig_lexer *in, pig_statement *made, bool is_nested);

static pig_statement *parse_operator(pig_lexer *in, bool is_nested);

static __attribute__((noreturn)) void refuse_alias(const pig_lexer *in, pig_token name)
{
    list known = {0};
    const string_map *aliases = &in->script->aliases;
    for (size_t i = 0; i < aliases->count; i++)
        if (aliases->list[i].item)
            list_add(in->q, &known, strchr(aliases->list[i].text, ' ') + 1);
    query_fail_unknown(in->q, name.place, "alias", name.text, known);
}

static pig_input *parse_input(pig_lexer *in, pig_statement *made, bool is_nested)
{
    query *q = in->q;
    pig_input *input = query_alloc(q, sizeof *input);
    list_add(q, &made->inputs, input);
    if (is_nested) {
        input->bag = pig_parse_term(in);
        return input;
    }
    if (pig_accept(in, "(")) {
        input->from = pig_parse_operator(in);
        pig_expect(in, ")");
        input->name = PIG_NO_ALIAS;
    } else if (in->script->last &&
               (pig_accept(in, "@") || (made->kind >= PIG_DUMP && pig_sees(in, ";")))) {
        input->from = in->script->last;
        input->name = input->from->alias;
    } else {
        pig_token name = pig_take(in, PIG_WORD, "an alias");
        input->name = name.text;
        if (!(input->from = pig_find_alias(in, name)))
            refuse_alias(in, name);
    }
    if (input->from->depth >= made->depth)
        made->depth = input->from->depth + 1;
    query_count_node(q, made->place, made->depth);
    return input;
}

static list parse_strings(pig_lexer *in)
{
    list strings = {0};
    pig_expect(in, "(");
    if (!pig_sees(in, ")")) {
        do
            list_add(in->q, &strings, pig_take(in, PIG_STRING, "a string in quotes").text);
        while (pig_accept(in, ","));
    }
    pig_expect(in, ")");
    return strings;
}

static const pig_function *parse_class_call(pig_lexer *in)
{
    position place = in->next.place;
    const char *name = pig_parse_class(in);
    list arguments = pig_sees(in, "(") ? parse_strings(in) : (list){0};
    return NEW(in->q, pig_function, name, place, .arguments = arguments);
}

/* As in Pig, a name from DEFINE has the arguments given there, whatever follows it. */
static const pig_function *parse_function(pig_lexer *in)
{
    const pig_function *call = parse_class_call(in);
    const string_entry *defined =
        string_map_find(&in->script->functions, call->name, strlen(call->name));
    return defined ? ((const pig_statement *)defined->item)->function : call;
}

static const pig_function *parse_stream_format(pig_lexer *in, const char *stream, const char **file)
{
    pig_expect(in, "(");
    position place = in->next.place;
    *file =
        pig_accept(in, stream)
            ? NULL
            : pig_take(in, PIG_STRING, query_format(in->q, "%s or a file's name in quotes", stream))
                  .text;
    if (*file && (!**file || strpbrk(*file, "/'")))
        query_fail(in->q, place,
                   "each task has its own such file, so give a name with no folder or quote");
    const pig_function *format = pig_accept(in, "USING") ? parse_function(in) : NULL;
    if (pig_sees(in, ","))
        query_fail(in->q, in->next.place, "a command may have only one input and one output");
    pig_expect(in, ")");
    return format;
}

const pig_function *pig_parse_definition(pig_lexer *in)
{
    pig_function *made = NEW(in->q, pig_function, .place = in->next.place);
    if (in->next.kind == PIG_WORD)
        return parse_class_call(in);
    if (in->next.kind == PIG_STRING) {
        made->name = pig_advance(in).text;
        pig_expect(in, "USING");
        made->c_file = pig_take(in, PIG_STRING, "a C file or library in quotes").text;
        return made;
    }
    made->command = pig_take(in, PIG_COMMAND, "a function, a C prototype or a `command`").text;
    for (;;) {
        if (pig_accept(in, "SHIP") || pig_accept(in, "CACHE")) {
            list_add_all(in->q, &made->files, parse_strings(in));
        } else if (pig_accept(in, "INPUT")) {
            made->input = parse_stream_format(in, "stdin", &made->input_file);
        } else if (pig_accept(in, "OUTPUT")) {
            made->output = parse_stream_format(in, "stdout", &made->output_file);
        } else if (pig_accept(in, "STDERR")) {
            /* Ignore the clause: a command's standard error always goes to the attempt's log. */
            while (in->next.kind != PIG_END && !pig_accept(in, ")"))
                pig_advance(in);
        } else {
            return made;
        }
    }
}

static void parse_location(pig_lexer *in, pig_statement *made)
{
    made->path = pig_take(in, PIG_STRING, "a path in quotes").text;
    made->folder = in->script->folder;
    if (pig_accept(in, "USING"))
        made->function = parse_function(in);
}

static void parse_load(pig_lexer *in, pig_statement *made, bool is_nested)
{
    parse_location(in, made);
    if (pig_accept(in, "AS"))
        made->schema = pig_parse_schema(in);
}

static void parse_store(pig_lexer *in, pig_statement *made, bool is_nested)
{
    parse_input(in, made, false);
    pig_expect(in, "INTO");
    parse_location(in, made);
}

static void parse_native(pig_lexer *in, pig_statement *made, bool is_nested)
{
    made->text = pig_take(in, PIG_STRING, "a job in quotes").text;
    if (mr_equals(mr_string(strrchr(made->text, '.') ? strrchr(made->text, '.') : ""), ".jar"))
        query_fail(in->q, made->place,
                   "%.200s is a Java job, which is not supported; give a job's .c or .so",
                   made->text);
    made->store = NEW(in->q, pig_statement, .kind = PIG_STORE, .place = in->next.place);
    pig_expect(in, "STORE");
    parse_store(in, made->store, false);
    made->depth = made->store->depth;
    pig_expect(in, "LOAD");
    parse_load(in, made, false);
    if (in->next.kind == PIG_COMMAND)
        list_add(in->q, &made->words, pig_advance(in).text);
}

static void parse_filter(pig_lexer *in, pig_statement *made, bool is_nested)
{
    parse_input(in, made, is_nested);
    pig_expect(in, "BY");
    made->term = pig_parse_term(in);
}

static void parse_assert(pig_lexer *in, pig_statement *made, bool is_nested)
{
    pig_token name = in->next;
    parse_filter(in, made, false);
    made->path = pig_accept(in, ",") ? pig_take(in, PIG_STRING, "a message in quotes").text : "";
    /* As in Pig, the rows are tested wherever the alias is used from here on. */
    if (name.kind == PIG_WORD)
        pig_set_alias(in, name, made);
}

static pig_statement *parse_assignment(pig_lexer *in)
{
    pig_token name = pig_take(in, PIG_WORD, "a name or GENERATE");
    pig_expect(in, "=");
    pig_statement *made = parse_operator(in, true);
    made->alias = name.text;
    pig_expect(in, ";");
    return made;
}

static void parse_foreach(pig_lexer *in, pig_statement *made, bool is_nested)
{
    parse_input(in, made, is_nested);
    bool has_block = pig_accept(in, "{");
    while (has_block && !pig_sees(in, "GENERATE"))
        list_add(in->q, &made->nested, parse_assignment(in));
    pig_expect(in, "GENERATE");
    do {
        pig_item *item = NEW(in->q, pig_item, .is_flattened = pig_accept(in, "FLATTEN"));
        if (item->is_flattened)
            pig_expect(in, "(");
        item->term = pig_parse_column(in);
        if (item->is_flattened)
            pig_expect(in, ")");
        if (pig_accept(in, "AS"))
            item->schema = pig_parse_schema(in);
        list_add(in->q, &made->items, item);
    } while (pig_accept(in, ","));
    if (!has_block)
        return;
    pig_accept(in, ";");
    /* The semicolon after a block may be left out, so the brace becomes one. */
    if (!pig_sees(in, "}"))
        pig_refuse(in, "\"}\"");
    if (pig_second_is(in, ";") || pig_second_is(in, ")") || pig_second_is(in, "PARALLEL"))
        pig_advance(in);
    else
        in->next.text = ";";
}

static list parse_keys(pig_lexer *in)
{
    bool has_parentheses = pig_sees(in, "(");
    const pig_term *key = pig_parse_column(in);
    bool is_list = has_parentheses && key->kind == PIG_TERM_CALL &&
                   strcmp(key->name, "TOTUPLE") == 0 && key->arguments.count > 0;
    return is_list ? key->arguments : LIST(in->q, key);
}

/* Each way to group or join gives the same rows, and the planner chooses its own. */
static void skip_method(pig_lexer *in)
{
    static const char *const methods[] = {"replicated",   "repl",   "skewed",    "merge",
                                          "merge-sparse", "bloom",  "collected", "regular",
                                          "hash",         "default"};
    if (pig_accept(in, "USING")) {
        pig_token method = pig_take(in, PIG_STRING, "a method in quotes, such as 'replicated'");
        list known =
            list_from(in->q, (const void *const *)methods, sizeof methods / sizeof *methods);
        bool is_known = false;
        EACH(const char, each, known)
            is_known |= strcasecmp(each, method.text) == 0;
        if (!is_known)
            query_fail_unknown(in->q, method.place, "method", method.text, known);
    }
}

static void parse_group(pig_lexer *in, pig_statement *made, bool is_nested)
{
    do {
        pig_input *input = parse_input(in, made, false);
        if (!pig_accept(in, "ALL")) {
            pig_expect(in, "BY");
            input->keys = parse_keys(in);
        }
        if (!(input->is_inner = pig_accept(in, "INNER")))
            pig_accept(in, "OUTER");
    } while (pig_accept(in, ","));
    skip_method(in);
}

static void parse_join(pig_lexer *in, pig_statement *made, bool is_nested)
{
    do {
        pig_input *input = parse_input(in, made, false);
        pig_expect(in, "BY");
        input->keys = parse_keys(in);
        if (made->inputs.count > 1)
            continue;
        made->join = pig_accept(in, "LEFT")    ? JOIN_LEFT
                     : pig_accept(in, "RIGHT") ? JOIN_RIGHT
                     : pig_accept(in, "FULL")  ? JOIN_FULL
                                               : JOIN_INNER;
        if (made->join != JOIN_INNER)
            pig_accept(in, "OUTER");
    } while (pig_accept(in, ","));
    if (made->inputs.count < 2 || (made->join != JOIN_INNER && made->inputs.count > 2))
        query_fail(in->q, made->place, "a join needs two inputs; only an inner one may have more");
    skip_method(in);
}

static void parse_several(pig_lexer *in, pig_statement *made, bool is_nested)
{
    made->is_on_schema = made->kind == PIG_UNION && pig_accept(in, "ONSCHEMA");
    do
        parse_input(in, made, is_nested);
    while (pig_accept(in, ","));
    if (made->inputs.count < 2)
        pig_refuse(in, "a comma and another alias");
}

static void parse_one(pig_lexer *in, pig_statement *made, bool is_nested)
{
    parse_input(in, made, is_nested);
}

static void parse_order(pig_lexer *in, pig_statement *made, bool is_nested)
{
    parse_input(in, made, is_nested);
    if (made->kind == PIG_RANK && !pig_sees(in, "BY"))
        return;
    pig_expect(in, "BY");
    do {
        pig_item *key = NEW(in->q, pig_item, .term = pig_parse_column(in));
        if (!(key->descending = pig_accept(in, "DESC")))
            pig_accept(in, "ASC");
        list_add(in->q, &made->items, key);
    } while (pig_accept(in, ","));
    made->is_dense = made->kind == PIG_RANK && pig_accept(in, "DENSE");
}

static void parse_amount(pig_lexer *in, pig_statement *made, bool is_nested)
{
    /* In LIMIT a (b + 1), the alias and the parenthesis make no call. */
    if (is_nested && in->next.kind == PIG_WORD && pig_second_is(in, "(")) {
        pig_token name = pig_advance(in);
        const pig_term bag = {.kind = PIG_TERM_NAME, .place = name.place, .name = name.text};
        list_add(in->q, &made->inputs, NEW(in->q, pig_input, .bag = pig_term_new(in->q, &bag)));
    } else {
        parse_input(in, made, is_nested);
    }
    made->term = pig_parse_term(in);
}

static void parse_cube(pig_lexer *in, pig_statement *made, bool is_nested)
{
    parse_input(in, made, false);
    pig_expect(in, "BY");
    do {
        if (!(pig_sees(in, "CUBE") || pig_sees(in, "ROLLUP")) || !pig_second_is(in, "("))
            pig_refuse(in, "CUBE(...) or ROLLUP(...)");
        const pig_term *call = pig_parse_term(in);
        if (call->kind != PIG_TERM_CALL || !call->arguments.count)
            query_fail(in->q, call->place, "expected CUBE or ROLLUP with a list of fields");
        list_add(in->q, &made->items, NEW(in->q, pig_item, .term = call));
    } while (pig_accept(in, ","));
}

static void parse_stream(pig_lexer *in, pig_statement *made, bool is_nested)
{
    parse_input(in, made, false);
    pig_expect(in, "THROUGH");
    made->function = in->next.kind == PIG_COMMAND ? pig_parse_definition(in) : parse_function(in);
    if (!made->function->command)
        query_fail(in->q, made->place, "%.100s is no command; DEFINE it with one in backquotes",
                   made->function->name);
    if (pig_accept(in, "AS"))
        made->schema = pig_parse_schema(in);
}

static const struct {
    const char *word;
    pig_statement_kind kind;
    bool may_nest;
    operator_parser *parse;
} operators[] = {
    {"LOAD", PIG_LOAD, false, parse_load},         {"FILTER", PIG_FILTER, true, parse_filter},
    {"FOREACH", PIG_FOREACH, true, parse_foreach}, {"GROUP", PIG_GROUP, false, parse_group},
    {"COGROUP", PIG_GROUP, false, parse_group},    {"JOIN", PIG_JOIN, false, parse_join},
    {"CROSS", PIG_CROSS, true, parse_several},     {"UNION", PIG_UNION, false, parse_several},
    {"DISTINCT", PIG_DISTINCT, true, parse_one},   {"ORDER", PIG_ORDER, true, parse_order},
    {"LIMIT", PIG_LIMIT, true, parse_amount},      {"RANK", PIG_RANK, false, parse_order},
    {"SAMPLE", PIG_SAMPLE, false, parse_amount},   {"CUBE", PIG_CUBE, false, parse_cube},
    {"STREAM", PIG_STREAM, false, parse_stream},   {"MAPREDUCE", PIG_NATIVE, false, parse_native},
    {"NATIVE", PIG_NATIVE, false, parse_native},   {"STORE", PIG_STORE, false, parse_store},
    {"ASSERT", PIG_ASSERT, false, parse_assert},   {"DUMP", PIG_DUMP, false, parse_one},
    {"DESCRIBE", PIG_DESCRIBE, false, parse_one},  {"EXPLAIN", PIG_EXPLAIN, false, parse_one},
};

static pig_statement *parse_known(pig_lexer *in, bool is_nested, bool is_action)
{
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        position place = in->next.place;
        if ((operators[i].kind >= PIG_STORE) != is_action ||
            (is_nested && !operators[i].may_nest) || !pig_accept(in, operators[i].word))
            continue;
        query_count_node(in->q, place, ++in->depth);
        pig_statement *made = NEW(in->q, pig_statement, .kind = operators[i].kind, .place = place);
        operators[i].parse(in, made, is_nested);
        in->depth--;
        return made;
    }
    return NULL;
}

static pig_statement *parse_operator(pig_lexer *in, bool is_nested)
{
    pig_statement *made = parse_known(in, is_nested, false);
    if (made)
        return made;
    made = NEW(in->q, pig_statement, .kind = PIG_COPY, .place = in->next.place);
    if (is_nested) {
        made->term = pig_parse_term(in);
    } else if (in->next.kind == PIG_WORD && pig_second_is(in, "(")) {
        query_fail_unknown(in->q, made->place, "macro", in->next.text, (list){0});
    } else if (in->next.kind == PIG_WORD && !pig_second_is(in, ";") &&
               !pig_find_alias(in, in->next)) {
        list known = {0};
        for (size_t i = 0; operators[i].kind < PIG_STORE; i++)
            list_add(in->q, &known, operators[i].word);
        query_fail_unknown(in->q, made->place, "operator", in->next.text, known);
    } else {
        parse_input(in, made, false);
    }
    return made;
}

pig_statement *pig_parse_operator(pig_lexer *in)
{
    pig_statement *made = parse_operator(in, false);
    if (pig_sees(in, "PARTITION"))
        query_fail(in->q, in->next.place,
                   "a Java partitioner is not supported; leave out PARTITION BY");
    if (pig_accept(in, "PARALLEL")) {
        pig_token count = pig_take(in, PIG_NUMBER, "a number of reducers");
        int64_t number;
        if (!mr_parse_long(mr_string(count.text), &number) || number > INT16_MAX)
            query_fail(in->q, count.place, "PARALLEL takes a whole number up to %d", INT16_MAX);
        made->parallel = (int)number;
    }
    return made;
}

pig_statement *pig_parse_action(pig_lexer *in)
{
    return parse_known(in, false, true);
}

static const pig_term *logic(query *q, position place, const char *name, list terms)
{
    return pig_term_new(
        q,
        &(pig_term){.kind = PIG_TERM_OPERATOR, .place = place, .name = name, .arguments = terms});
}

list pig_parse_split(pig_lexer *in)
{
    query *q = in->q;
    pig_statement model = {.kind = PIG_FILTER, .place = in->next.place};
    parse_input(in, &model, false);
    pig_expect(in, "INTO");
    list made = {0};
    list conditions = {0};
    pig_statement *otherwise = NULL;
    bool takes_nulls = false;
    do {
        pig_token name = pig_take(in, PIG_WORD, "an alias");
        pig_statement *branch = query_copy(q, &model, sizeof model);
        branch->place = name.place;
        if (!otherwise && pig_accept(in, "OTHERWISE")) {
            otherwise = branch;
            takes_nulls = pig_accept(in, "ALL");
        } else {
            pig_expect(in, "IF");
            list_add(q, &conditions, branch->term = pig_parse_term(in));
        }
        list_add(q, &made, branch);
        list_add(q, &made, query_copy(q, &name, sizeof name));
    } while (pig_accept(in, ","));
    if (!conditions.count)
        pig_refuse(in, "a comma and a branch with IF");
    if (otherwise)
        otherwise->term = logic(q, otherwise->place, takes_nulls ? "isnottrue" : "not",
                                LIST(q, logic(q, otherwise->place, "or", conditions)));
    list branches = {0};
    for (size_t i = 0; i < made.count; i += 2) {
        pig_set_alias(in, *(const pig_token *)made.items[i + 1], made.items[i]);
        list_add(q, &branches, made.items[i]);
    }
    return branches;
}
