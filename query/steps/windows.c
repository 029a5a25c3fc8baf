/* windows.c - the code of windows: a shuffle of blocks, and a reducer that calls runtime/windows.h.
 */
#include "query/functions/table.h"
#include "query/steps/stream.h"

#include <inttypes.h>

/* They share their task's memory. */
enum { MAX_ADDED_WINDOWS = 3 };

typedef struct window_code {
    code *c;
    const char *name; /* of the sql_window */
    const window *over;
    list like; /* a row's first values: the columns that the calls use, after a RANGE's key */
    bool needs_peers;
} window_code;

/* Starts a static function, to which lines go until end_function. Gives its name. */
static const char *begin_function(code *c, const char *type, const char *stem,
                                  const char *parameters)
{
    const char *name = query_format(c->q, "%s_%s", c->job, code_name(c, stem));
    c->out = query_alloc(c->q, sizeof *c->out);
    line(c, "static %s %s(%s) {", type, name, parameters);
    return name;
}

/* The function goes after the statics that its lines declared. */
static void end_function(code *c)
{
    line(c, "}");
    list_add(c->q, &c->statics.parts, c->out);
    c->out = &c->body;
}

static list take_row(code *c, const char *row, list like)
{
    list values = declare_values(c, like);
    const char *at = code_name(c, "at");
    line(c, "const char *%s = sql_keyed_values(%s);", at, row);
    emit_take(c, at, like, values);
    bind_values(c, like, values);
    return values;
}

static const char *value_function(const window_code *self, const expression *value)
{
    code *c = self->c;
    const char *name = begin_function(c, "mr_value", "value", "const char *row");
    take_row(c, "row", self->like);
    line(c, "return %s;", emit_guarded(c, value));
    end_function(c);
    return name;
}

static void set_aggregate(const window_code *self, const expression *call, const char *name)
{
    code *c = self->c;
    aggregate_state state = state_of_aggregate(c, call);
    line_in(c, &c->setup, "%s.state_size = sizeof(%s);", name, state.type);
    line_in(c, &c->setup, "%s.keeps_values = %d;", name, state.keeps_values);
    line_in(c, &c->setup, "%s.add = %s;", name,
            begin_function(c, "void", "add", "void *state, const char *row"));
    take_row(c, "row", self->like);
    const char *typed = query_format(c->q, "((%s *)state)", state.type);
    emit_aggregate_add(c, call, typed);
    end_function(c);
    if (!call->over->frame.start.is_unbounded && !state.keeps_values) {
        line_in(c, &c->setup, "%s.merge = %s;", name,
                begin_function(c, "void", "merge", "void *state, void *other"));
        emit_aggregate_merge(c, call, typed, query_format(c->q, "((%s *)other)", state.type));
        end_function(c);
    }
    line_in(c, &c->setup, "%s.result_of = %s;", name,
            begin_function(c, "mr_value", "result", "void *state"));
    line(c, "return %s;", emit_aggregate_result(c, call, typed));
    end_function(c);
}

static bool needs_key(const expression *call)
{
    frame rows = call->over->frame;
    return rows.is_range && (rows.start.offset || rows.end.offset);
}

static void set_frame(window_code *self, const expression *call, const char *name)
{
    code *c = self->c;
    frame rows = call->over->frame;
    line_in(c, &c->setup, "%s.is_range = %d;", name, rows.is_range);
    line_in(c, &c->setup, "%s.start = (sql_bound){%d, %" PRId64 "};", name, rows.start.is_unbounded,
            rows.start.offset);
    line_in(c, &c->setup, "%s.end = (sql_bound){%d, %" PRId64 "};", name, rows.end.is_unbounded,
            rows.end.offset);
    self->needs_peers |= rows.is_range && !(rows.start.is_unbounded && rows.end.is_unbounded);
    if (!needs_key(call))
        return;
    const mr_schema *key = ((const sort_key *)self->over->order.items[0])->value->schema;
    if (!is_number(key) && (key->id < MR_SCHEMA_DATE || key->id > MR_SCHEMA_INSTANT))
        query_fail(c->q, call->place,
                   "a RANGE with an offset needs to be ordered by a number, date or timestamp, "
                   "but this is ordered by %.100s",
                   key->text);
}

/* Declares and sets up the call's sql_window_call, and gives its result. */
static const char *emit_window_call(window_code *self, const expression *call)
{
    code *c = self->c;
    const char *name = code_static(c, "sql_window_call", "call");
    const char *function_name = call->function->name;
    size_t count = call->arguments.count;
    bool takes_end = is_call_of(call, "first_value") || is_call_of(call, "last_value");
    if (call->ignores_nulls && !takes_end)
        query_fail(c->q, call->place, "only first_value and last_value take IGNORE NULLS");
    line_in(c, &c->setup, "%s.place = &%s;", name, code_place(c, call->place));
    if (call->function->kind == FUNCTION_AGGREGATE) {
        function_name = "aggregate";
        set_frame(self, call, name);
        set_aggregate(self, call, name);
    } else if (takes_end) {
        set_frame(self, call, name);
        line_in(c, &c->setup, "%s.ignores_nulls = %d;", name, call->ignores_nulls);
        line_in(c, &c->setup, "%s.value = %s;", name, value_function(self, argument_of(call, 0)));
    } else if (is_call_of(call, "ntile")) {
        line_in(c, &c->setup, "%s.amount = %" PRId64 ";", name,
                argument_of(call, 0)->literal.integer);
    } else if (count) {
        line_in(c, &c->setup, "%s.amount = %" PRId64 ";", name,
                count > 1 ? argument_of(call, 1)->literal.integer : 1);
        line_in(c, &c->setup, "%s.value = %s;", name, value_function(self, argument_of(call, 0)));
        if (count > 2)
            line_in(c, &c->setup, "%s.otherwise = %s;", name,
                    value_function(self, argument_of(call, 2)));
    } else {
        self->needs_peers |= !is_call_of(call, "row_number");
    }
    return code_value(c, "sql_window_%s(&%s, &%s)", function_name, self->name, name);
}

static void set_key(const window_code *self)
{
    code *c = self->c;
    const sort_key *key = self->over->order.items[0];
    line_in(c, &c->setup, "%s.descending = %d;", self->name, key->descending);
    line_in(c, &c->setup, "%s.nulls_first = %d;", self->name, key->nulls_first);
    line_in(c, &c->setup, "%s.key = %s;", self->name,
            begin_function(c, "mr_value", "key", "const char *row"));
    line(c, "return %s;", (char *)take_row(c, "row", self->like).items[0]);
    end_function(c);
}

/* A DISTINCT aggregate takes only the first row with each value. Another window, which is put above
 * `*input`, finds those, so that the values need not fit in memory. */
static const expression *lower_distinct(query *q, const expression *call, relation **input)
{
    if (!call->distinct || is_call_of(call, "min") || is_call_of(call, "max"))
        return call;
    position place = call->place;
    frame rows = call->over->frame;
    if (!rows.start.is_unbounded || (!rows.is_range && !rows.end.is_unbounded))
        query_fail(q, place,
                   "DISTINCT is supported over a whole partition, or a RANGE from UNBOUNDED "
                   "PRECEDING; use size(collect_set(...)) to count in other frames");
    window *over = NEW(q, window, .order = call->over->order);
    list_add_all(q, &over->partition, call->over->partition);
    list_add_all(q, &over->partition, call->arguments);
    if (call->filter)
        list_add(q, &over->partition, call->filter);
    expression number = *make_call(q, place, "row_number", (list){0});
    number.over = over;
    const definition *numbered = define(q, "row_number", expression_new(q, &number));
    *input = relation_new(q, &(relation){.kind = RELATION_WINDOW,
                                         .place = place,
                                         .inputs = LIST(q, *input),
                                         .definitions = LIST(q, numbered)});
    expression plain = *call;
    plain.distinct = false;
    plain.filter = CALL(q, place, "=", expression_of_column(q, numbered->column, place),
                        expression_of_value(q, mr_int(1), place));
    if (call->filter)
        plain.filter = CALL(q, place, "and", plain.filter, call->filter);
    return expression_new(q, &plain);
}

/* As a key, -0.0 sorts before 0.0, but they are one value here. Adding zero makes them so. */
static const expression *without_negative_zero(query *q, const expression *value)
{
    return strcmp(packed_form(value->schema), "real") == 0
               ? CALL(q, value->place, "+", value,
                      expression_of_value(q, mr_double(0), value->place))
               : value;
}

/* The sql_ranking of a call, or NULL. These functions never look at later rows. */
static const char *ranking_of(const expression *call)
{
    return is_call_of(call, "row_number")   ? "SQL_ROW_NUMBER"
           : is_call_of(call, "rank")       ? "SQL_RANK"
           : is_call_of(call, "dense_rank") ? "SQL_DENSE_RANK"
                                            : NULL;
}

static bool only_ranks(const relation *rows)
{
    EACH(const definition, each, rows->definitions)
        if (!ranking_of(each->value))
            return false;
    return true;
}

/* The most that a test lets a whole-number column be. */
static int64_t bound_of(const expression *test, const column *number)
{
    size_t count = test->arguments.count;
    for (size_t i = 0; i < 2 && count >= 2; i++) {
        bool is_between = !i && is_call_of(test, "between");
        bool is_less = is_call_of(test, i ? ">" : "<");
        if (column_within(argument_of(test, i)) != number ||
            !(is_between || is_less || is_call_of(test, "=") || is_call_of(test, i ? ">=" : "<=")))
            continue;
        const expression *bound = argument_of(test, is_between ? 2 : 1 - i);
        while (is_call_of(bound, "cast") && bound->schema->id == MR_SCHEMA_BIGINT)
            bound = argument_of(bound, 0);
        if (bound->kind == EXPRESSION_LITERAL && is_whole(bound->schema) && bound->literal.tag &&
            bound->literal.integer > 0)
            return bound->literal.integer - is_less;
    }
    return INT64_MAX;
}

void limit_window(query *q, const relation *filter)
{
    relation *rows = relation_input(filter, 0);
    if (rows->kind != RELATION_WINDOW || !only_ranks(rows))
        return;
    list tests = conjuncts_of(q, filter->condition);
    rows->limit = INT64_MAX;
    EACH(const definition, each, rows->definitions)
        EACH(const expression, test, tests)
            if (bound_of(test, each->column) < rows->limit) {
                rows->limit = bound_of(test, each->column);
                rows->limited = each;
            }
}

static sort_plan plan_sort(query *q, const relation *rows, const window *over)
{
    sort_plan wanted = {.limit = rows->limited ? rows->limit : INT64_MAX,
                        .ranking =
                            rows->limited ? ranking_of(rows->limited->value) : "SQL_ROW_NUMBER",
                        .spread = rows->spread};
    EACH(const expression, each, over->partition)
        list_add(q, &wanted.partition, without_negative_zero(q, each));
    EACH(const sort_key, key, over->order)
        list_add(q, &wanted.order,
                 NEW(q, sort_key, without_negative_zero(q, key->value), key->descending,
                     key->nulls_first));
    return wanted;
}

/* The first keys, as far as they can be read back from a row's key, and as far as that saves
 * packing a needed column. Takes their columns out of *columns. */
static list readable_keys(query *q, const sort_plan *wanted, list *columns, column_set needed)
{
    list keys = {0};
    EACH(const expression, each, wanted->partition)
        list_add(q, &keys, NEW(q, sort_key, each, .nulls_first = true));
    list_add_all(q, &keys, wanted->order);
    column_set read = {0};
    size_t count = 0;
    for (size_t i = 0; i < keys.count; i++) {
        const expression *value = ((const sort_key *)keys.items[i])->value;
        const char *form = packed_form(value->schema);
        if (!strstr(i < wanted->partition.count ? "int long time bytes" : "int long time", form))
            break;
        if (value->column && column_set_has(needed, value->column)) {
            column_set_add(q, &read, value->column);
            count = i + 1;
        }
    }
    list others = {0};
    EACH(const column, each, *columns)
        if (!column_set_has(read, each))
            list_add(q, &others, each);
    *columns = others;
    keys.count = count;
    return keys;
}

static void take_keys(code *c, list keys)
{
    const char *at = code_name(c, "at");
    if (keys.count)
        line(c, "const char *%s = sql_keyed_at(row).key;", at);
    EACH(const sort_key, key, keys) {
        const char *tag = code_tag(c, key->value->schema);
        const char *value =
            strcmp(packed_form(key->value->schema), "bytes") == 0
                ? code_value(c, "sql_take_bytes(&%s, %s)", at, tag)
                : code_value(c, "sql_take_key(&%s, %s, %d)", at, tag, order_flags(key));
        if (key->value->column)
            code_bind(c, key->value->column, value);
    }
}

/* Then the window needs no shuffle of its own. */
static bool has_whole_partitions(const stream *rows, const window *over)
{
    EACH(const column, spread, rows->spread) {
        bool is_in_partition = false;
        EACH(const expression, each, over->partition)
            is_in_partition |= each->column == spread;
        if (!is_in_partition)
            return false;
    }
    return rows->spread.count && rows->step->added_windows < MAX_ADDED_WINDOWS;
}

list window_streams(step_maker *maker, relation *rows, column_set needed)
{
    query *q = maker->q;
    relation *input = relation_input(rows, 0);
    relation lowered = *rows;
    lowered.definitions = (list){0};
    column_uses used = {0};
    bool has_key = false;
    EACH(const definition, each, rows->definitions) {
        expression call = *lower_distinct(q, each->value, &input);
        list_add(q, &lowered.definitions,
                 NEW(q, definition, each->column, expression_new(q, &call)));
        has_key |= needs_key(&call) && call.over->order.count;
        call.over = NULL;
        add_uses(q, &used, &call);
    }
    const expression *first = ((const definition *)rows->definitions.items[0])->value;
    window_code self = {.over = first->over};
    if (has_key)
        list_add(q, &self.like, ((const sort_key *)self.over->order.items[0])->value);
    add_needed(q, &self.like, input->columns, used.seen);
    sort_plan wanted = plan_sort(q, rows, self.over);
    list columns = input->columns;
    list keys = readable_keys(q, &wanted, &columns, needed);
    list_add_all(q, &wanted.like, self.like);
    add_needed(q, &wanted.like, columns, needed);

    list inputs = streams_of(maker, input, needed_below(q, &lowered, needed));
    stream *sorted = inputs.items[0];
    const bool stays = inputs.count == 1 && has_whole_partitions(sorted, self.over);
    if (!stays) {
        query_step *step = new_step(maker, wanted.partition.count ? MANY_REDUCERS : ONE_REDUCER,
                                    "window", first->place);
        end_in_sort(q, inputs, step, wanted);
        sorted = reduce_stream(maker, step);
        list spread = spread_items(q, self.over->partition, rows->spread);
        EACH(const expression, each, spread)
            list_add(q, &sorted->spread, each->column);
    }
    code *c = self.c = sorted->c;
    code_require(c, "windows.h", NULL);
    self.name = code_static(c, "sql_window", "window");
    line_in(c, &c->setup, "%s.sorted.ranking = %s;", self.name, wanted.ranking);
    line_in(c, &c->setup, "%s.sorted.limit = %s.integer;", self.name,
            bigint_parameter(c, wanted.limit));
    if (stays)
        gather_sorted(sorted, query_format(q, "%s.sorted", self.name), &wanted);
    else
        line(c, "sql_window_load(&%s, values);", self.name);
    line(c, "sql_window_start(&%s);", self.name);
    open_loop(c, "for (const char *row; (row = sql_window_next(&%s));) {", self.name);
    line(c, "sql_next_row();");
    EACH(const definition, each, lowered.definitions)
        code_bind(c, each->column, emit_window_call(&self, each->value));
    line_in(c, &c->setup, "%s.needs_peers = %d;", self.name, self.needs_peers);
    line_in(c, &c->setup, "%s.only_ranks = %d;", self.name, only_ranks(rows));
    if (has_key)
        set_key(&self);
    take_row(c, "row", wanted.like);
    take_keys(c, keys);
    return LIST(q, sorted);
}
