/* explain.c - a query's steps and its plan, as text. */
#include "cli/sql/session.h"
#include "history/units.h"

#include <ctype.h>
#include <inttypes.h>

enum { MAX_DETAIL_BYTES = 400 };

/* What follows a relation's kind on its line. */
typedef struct detail {
    query *q;
    mr_buffer text;
} detail;

#define say(self, ...) mr_buffer_printf(&(self)->text, __VA_ARGS__)

static void say_expression(detail *self, const expression *value, bool is_operand);

static bool is_full(const detail *self)
{
    return self->text.size > MAX_DETAIL_BYTES;
}

static void say_all(detail *self, list values, const char *between, bool are_operands)
{
    for (size_t i = 0; i < values.count && !is_full(self); i++) {
        say(self, "%s", i ? between : "");
        say_expression(self, values.items[i], are_operands);
    }
}

static void say_literal(detail *self, const expression *value)
{
    const char *quote =
        is_number(value->schema) || value->schema->id == MR_SCHEMA_BOOLEAN ? "" : "'";
    if (mr_is_null(value->literal)) {
        say(self, "null");
        return;
    }
    say(self, "%s", quote);
    mr_append_plain(self->q->task, value->literal, &self->text);
    say(self, "%s", quote);
}

static void say_call(detail *self, const expression *call, bool is_operand)
{
    const char *name = call->function->name;
    bool is_operator =
        !isalpha((unsigned char)*name) || is_call_of(call, "and") || is_call_of(call, "or");
    if (is_operator && call->arguments.count > 1) {
        say(self, "%s", is_operand ? "(" : "");
        say_all(self, call->arguments, query_format(self->q, " %s ", name), true);
        say(self, "%s", is_operand ? ")" : "");
        return;
    }
    say(self, "%s(%s", name, call->distinct ? "distinct " : "");
    say_all(self, call->arguments, ", ", false);
    if (is_call_of(call, "cast") || is_call_of(call, "try_cast"))
        say(self, " as %s", call->schema->text);
    say(self, ")");
}

static void say_expression(detail *self, const expression *value, bool is_operand)
{
    if (value->kind == EXPRESSION_COLUMN)
        say(self, "%s", value->column->name ? value->column->name : "?");
    else if (value->kind == EXPRESSION_LITERAL)
        say_literal(self, value);
    else if (value->kind == EXPRESSION_CALL)
        say_call(self, value, is_operand);
}

static void say_clause(detail *self, const char *before, list values)
{
    if (values.count)
        say(self, "%s", before);
    say_all(self, values, ", ", false);
}

static list values_of(query *q, list definitions)
{
    list values = {0};
    EACH(const definition, each, definitions)
        list_add(q, &values, each->value);
    return values;
}

static void say_details(detail *self, const relation *of)
{
    query *q = self->q;
    if (of->kind == RELATION_SCAN) {
        say(self, " %s", of->table->name);
        for (size_t i = 0; i < of->columns.count && !is_full(self); i++)
            say(self, "%s%s", i ? ", " : ": ", of->table->schema->names[of->fields[i]]);
    }
    if (of->kind == RELATION_SHARED && of->shared->name)
        say(self, " %s", of->shared->name);
    if (of->kind == RELATION_TRANSFORM)
        say(self, " using '%s'", of->script.command);
    if (of->kind == RELATION_LIMIT && of->limit != INT64_MAX)
        say(self, " %" PRId64, of->limit);
    if (of->kind == RELATION_LIMIT && of->offset)
        say(self, " offset %" PRId64, of->offset);
    if (of->condition)
        say_clause(self, of->kind == RELATION_JOIN ? " on " : " ", LIST(q, of->condition));
    if (of->generator)
        say_clause(self, " ", LIST(q, of->generator));
    say_clause(self, " ", values_of(q, of->definitions));
    say_clause(self, " by ", values_of(q, of->keys));
    say_clause(self, " by ", of->partition);
    for (size_t i = 0; i < of->order.count && !is_full(self); i++) {
        const sort_key *key = of->order.items[i];
        say(self, "%s", i ? ", " : of->kind == RELATION_SORT ? " by " : " sort by ");
        say_expression(self, key->value, false);
        say(self, "%s", key->descending ? " desc" : "");
    }
}

static const char *kind_of(const relation *of)
{
    static const char *const kinds[] = {
        [RELATION_SCAN] = "scan",           [RELATION_VALUES] = "values",
        [RELATION_SHARED] = "stored",       [RELATION_FILTER] = "filter",
        [RELATION_PROJECT] = "select",      [RELATION_AGGREGATE] = "aggregate",
        [RELATION_WINDOW] = "window",       [RELATION_GENERATE] = "lateral view",
        [RELATION_TRANSFORM] = "transform", [RELATION_UNION] = "union all",
        [RELATION_INTERSECT] = "intersect", [RELATION_EXCEPT] = "except",
        [RELATION_SORT] = "sort",           [RELATION_DISTRIBUTE] = "distribute",
        [RELATION_LIMIT] = "limit",         [RELATION_OUTPUTS] = "outputs"};
    static const char *const joins[] = {[JOIN_INNER] = "join",
                                        [JOIN_LEFT] = "left join",
                                        [JOIN_RIGHT] = "right join",
                                        [JOIN_FULL] = "full join",
                                        [JOIN_SEMI] = "semi join",
                                        [JOIN_ANTI] = "anti join",
                                        [JOIN_SINGLE] = "scalar subquery join",
                                        [JOIN_MARK] = "exists join"};
    return of->kind == RELATION_JOIN ? joins[of->join] : kinds[of->kind];
}

static const char *describe(query *q, const relation *of, int depth)
{
    detail self = {.q = q};
    say(&self, "%s", kind_of(of));
    say_details(&self, of);
    say(&self, "%s", "");
    const double most = 1e18;
    uint64_t rows = (uint64_t)(of->estimated_rows < most ? of->estimated_rows + 0.5 : most);
    const char *line =
        query_format(q, "%*s%.*s%s  (about %s)", 2 * depth, "", MAX_DETAIL_BYTES, self.text.data,
                     is_full(&self) ? "..." : "", as_many(rows, "row").text);
    mr_buffer_free(&self.text);
    return line;
}

/* Whether a projection only passes columns on under the same names. EXPLAIN leaves those out. */
static bool only_passes_on(const relation *of)
{
    EACH(const definition, each, of->definitions) {
        const column *from = each->value->kind == EXPRESSION_COLUMN ? each->value->column : NULL;
        if (!from || !from->name || !each->column->name ||
            strcmp(from->name, each->column->name) != 0)
            return false;
    }
    return of->kind == RELATION_PROJECT;
}

/* A shared relation's own plan is shown at its first use. */
static void add_tree(query *q, const relation *root, int depth, list *shown, list *lines)
{
    while (only_passes_on(root))
        root = relation_input(root, 0);
    list_add(q, lines, describe(q, root, depth));
    EACH(const relation, input, root->inputs)
        add_tree(q, input, depth + 1, shown, lines);
    if (root->kind != RELATION_SHARED || list_holds(*shown, root->shared))
        return;
    list_add(q, shown, root->shared);
    add_tree(q, root->shared->root, depth + 1, shown, lines);
}

list explain_plan(query *q, const relation *root)
{
    list lines = LIST(q, "Plan");
    add_tree(q, root, 1, &(list){0}, &lines);
    return lines;
}

list explain_steps(query *q, list steps)
{
    static const char *const reducers[] = {[NO_REDUCERS] = "maps only",
                                           [ONE_REDUCER] = "one reducer",
                                           [MANY_REDUCERS] = "many reducers"};
    list lines = {0};
    EACH(const query_step, step, steps) {
        list_add(q, &lines,
                 query_format(q, "Step %zu: %s (%s)", step->index + 1, step->description,
                              reducers[step->reducers]));
        EACH(const step_input, input, step->inputs) {
            if (input->table)
                list_add(q, &lines,
                         query_format(q, "  maps %s (%s)", input->table->name,
                                      as_size(input->table->bytes).text));
            else if (input->from)
                list_add(q, &lines, query_format(q, "  maps step %zu", input->from->index + 1));
        }
        EACH(const query_step, earlier, step->shuffles)
            list_add(q, &lines, query_format(q, "  reduces step %zu", earlier->index + 1));
        EACH(const query_step, earlier, step->broadcasts)
            list_add(q, &lines,
                     query_format(
                         q,
                         earlier->max_bucketed_bytes ? "  joins with step %zu, bucket by bucket"
                         : list_holds(step->probed, earlier) ? "  joins with step %zu, in memory"
                                                             : "  filters by the keys of step %zu",
                         earlier->index + 1));
    }
    return lines;
}
