/*
 * joins.c - chooses the order of inner joins.
 *
 * It takes a tree of them apart, and then always joins the two pieces that give the fewest bytes.
 */
#include "query/planner/passes.h"

#include <math.h>

/* More tables than this are joined in the order of the query, since choosing takes cubic time. */
enum { MAX_ORDERED_TABLES = 64 };
enum { WIDENING_COST = 3 };
static const double KEPT_SHARE = 0.95;

/* Values that the conditions make equal. Each comes from one table, and no two from the same. */
typedef struct equal_values {
    list values;                          /* of expression */
    uint64_t tables;                      /* a bit for each */
    uint8_t table_of[MAX_ORDERED_TABLES]; /* for each value */
} equal_values;

typedef struct piece {
    relation *rows;
    uint64_t tables;
} piece;

typedef struct join_graph {
    query *q;
    estimates *known;
    list tables;     /* of relation */
    list conditions; /* of expression: those that are not in `equal`, and not yet used */
    list equal;      /* of equal_values */
    column_set columns[MAX_ORDERED_TABLES];
} join_graph;

static bool is_inner_join(const relation *rows)
{
    return rows->kind == RELATION_JOIN && rows->join == JOIN_INNER;
}

static void take_apart(join_graph *self, relation *rows)
{
    if (!is_inner_join(rows)) {
        list_add(self->q, &self->tables, rows);
        return;
    }
    EACH(relation, input, rows->inputs)
        take_apart(self, input);
    list_add_all(self->q, &self->conditions, conjuncts_of(self->q, rows->condition));
}

static uint64_t tables_of(const join_graph *self, const expression *value)
{
    uint64_t used = 0;
    for (size_t i = 0; i < self->tables.count; i++)
        used |= (uint64_t)uses_any(self->q, value, self->columns[i]) << i;
    return used;
}

static equal_values *values_equal_to(join_graph *self, const expression *value)
{
    EACH(equal_values, group, self->equal)
        EACH(const expression, each, group->values)
            if (expressions_equal(self->q, each, value))
                return group;
    equal_values *group = NEW(self->q, equal_values, LIST(self->q, value), tables_of(self, value),
                              {(uint8_t)__builtin_ctzll(tables_of(self, value))});
    list_add(self->q, &self->equal, group);
    return group;
}

/* Returns whether `equal` now stands for the condition. */
static bool add_equality(join_graph *self, const expression *condition)
{
    if (!is_call_of(condition, "="))
        return false;
    EACH(const expression, side, condition->arguments)
        if (__builtin_popcountll(tables_of(self, side)) != 1)
            return false;
    equal_values *a = values_equal_to(self, condition->arguments.items[0]);
    equal_values *b = values_equal_to(self, condition->arguments.items[1]);
    if (a->tables & b->tables)
        return false;
    memcpy(a->table_of + a->values.count, b->table_of, b->values.count);
    list_add_all(self->q, &a->values, b->values);
    a->tables |= b->tables;
    *b = (equal_values){0};
    return true;
}

/* The group's value from the largest of these tables, whose scan gains most from a join's filter.
 */
static const expression *value_among(const join_graph *self, const equal_values *group,
                                     uint64_t tables)
{
    const expression *best = NULL;
    for (size_t i = 0; i < group->values.count; i++) {
        const expression *each = group->values.items[i];
        if (tables >> group->table_of[i] & 1 &&
            (!best || estimate_value(self->known, each).table_rows >
                          estimate_value(self->known, best).table_rows))
            best = each;
    }
    return best;
}

/* The rows that joining two pieces gives, or a huge number if nothing relates them. */
static double rows_joined(const join_graph *self, const uint64_t *used, piece a, piece b)
{
    const estimates *known = self->known;
    double a_rows = a.rows->estimated_rows;
    double b_rows = b.rows->estimated_rows;
    key_estimate keys = {0};
    EACH(const equal_values, group, self->equal)
        if (group->tables & a.tables && group->tables & b.tables)
            estimate_key(&keys, estimate_value(known, value_among(self, group, a.tables)), a_rows,
                         estimate_value(known, value_among(self, group, b.tables)), b_rows);
    double share = 1;
    for (size_t i = 0; i < self->conditions.count; i++) {
        const expression *each = self->conditions.items[i];
        if (!each || used[i] & ~(a.tables | b.tables) || !(used[i] & a.tables) ||
            !(used[i] & b.tables))
            continue;
        if (!is_call_of(each, "<=>") && !is_call_of(each, "=")) {
            share *= estimate_selectivity(known, each);
            continue;
        }
        bool is_swapped = !(tables_of(self, each->arguments.items[0]) & a.tables);
        estimate_key(&keys, estimate_value(known, each->arguments.items[is_swapped]), a_rows,
                     estimate_value(known, each->arguments.items[!is_swapped]), b_rows);
    }
    return a_rows * b_rows * share * (keys.combinations > 0 ? 1 / estimate_keys(keys) : 1e40);
}

static piece join_pieces(join_graph *self, const uint64_t *used, piece a, piece b)
{
    query *q = self->q;
    if (a.rows->estimated_bytes < b.rows->estimated_bytes)
        return join_pieces(self, used, b, a);
    double rows =
        fmin(rows_joined(self, used, a, b), a.rows->estimated_rows * b.rows->estimated_rows);
    list tests = {0};
    EACH(const equal_values, group, self->equal) {
        const expression *left = value_among(self, group, a.tables);
        const expression *right = value_among(self, group, b.tables);
        if (left && right)
            list_add(q, &tests, CALL(q, left->place, "=", left, right));
    }
    for (size_t i = 0; i < self->conditions.count; i++)
        if (self->conditions.items[i] && !(used[i] & ~(a.tables | b.tables))) {
            list_add(q, &tests, self->conditions.items[i]);
            self->conditions.items[i] = NULL;
        }
    relation *joined = relation_join(q, JOIN_INNER, a.rows, b.rows, all_of(q, tests));
    estimate(self->known, joined);
    rows = fmin(fmax(rows, 1), 1e30);
    joined->estimated_bytes *= rows / joined->estimated_rows;
    joined->estimated_rows = rows;
    return (piece){joined, a.tables | b.tables};
}

static double width_of(piece of)
{
    return of.rows->estimated_bytes / of.rows->estimated_rows;
}

/* The bytes that it gives. A join that drops no rows only widens them, and so had better wait. */
static double join_cost(const join_graph *self, const uint64_t *used, piece a, piece b)
{
    double rows = rows_joined(self, used, a, b);
    bool drops_rows = rows < KEPT_SHARE * fmax(a.rows->estimated_rows, b.rows->estimated_rows);
    return rows * (width_of(a) + width_of(b)) * (drops_rows ? 1 : WIDENING_COST);
}

static relation *put_together(join_graph *self)
{
    piece pieces[MAX_ORDERED_TABLES] = {{0}};
    size_t count = self->tables.count;
    for (size_t i = 0; i < count; i++) {
        pieces[i] = (piece){self->tables.items[i], 1ULL << i};
        self->columns[i] = column_set_of(self->q, pieces[i].rows->columns);
    }
    list all = self->conditions;
    self->conditions = (list){0};
    uint64_t *used = query_alloc(self->q, all.count * sizeof *used);
    EACH(const expression, each, all)
        if (!add_equality(self, each)) {
            used[self->conditions.count] = tables_of(self, each);
            list_add(self->q, &self->conditions, each);
        }
    for (; count > 1; count--) {
        size_t best[2] = {0, 1};
        double fewest = INFINITY;
        for (size_t i = 0; i < count; i++)
            for (size_t j = i + 1; j < count; j++) {
                double bytes = join_cost(self, used, pieces[i], pieces[j]);
                if (bytes < fewest)
                    fewest = bytes, best[0] = i, best[1] = j;
            }
        pieces[best[0]] = join_pieces(self, used, pieces[best[0]], pieces[best[1]]);
        pieces[best[1]] = pieces[count - 1];
    }
    return pieces[0].rows;
}

/* A semi join with few rows on its right is a filter, so it goes to the one table that it tests. */
static bool sink_semi_join(join_graph *self, relation *semi)
{
    query *q = self->q;
    column_set right = column_set_of(q, relation_input(semi, 1)->columns);
    for (size_t i = 0; semi->condition && i < self->tables.count; i++) {
        relation *tested = self->tables.items[i];
        column_set both = column_set_of(
            q, relation_join(q, JOIN_INNER, tested, relation_input(semi, 1), NULL)->columns);
        if (!uses_only(q, semi->condition, both) || uses_only(q, semi->condition, right) ||
            needs_guard(q, semi->condition) ||
            relation_input(semi, 1)->estimated_rows > tested->estimated_rows / 2)
            continue;
        self->tables.items[i] =
            relation_join(q, JOIN_SEMI, tested, relation_input(semi, 1), semi->condition);
        estimate(self->known, self->tables.items[i]);
        return true;
    }
    return false;
}

static bool adds_scalar(const relation *rows)
{
    return rows->kind == RELATION_JOIN && rows->join == JOIN_SINGLE && !rows->condition;
}

static void refresh_scalars(query *q, relation *rows)
{
    if (adds_scalar(relation_input(rows, 0)))
        refresh_scalars(q, relation_input(rows, 0));
    relation_refresh(q, rows);
}

/* A filter that compares one table with uncorrelated subqueries goes to that table, with them. */
static relation *sink_scalars(query *q, relation *filter)
{
    relation *lowest = filter;
    list scalars = {0};
    while (adds_scalar(relation_input(lowest, 0))) {
        lowest = relation_input(lowest, 0);
        list_add_all(q, &scalars, relation_input(lowest, 1)->columns);
    }
    relation *joined = relation_input(lowest, 0);
    if (lowest == filter || !is_inner_join(joined) || is_volatile(q, filter->condition) ||
        needs_guard(q, filter->condition))
        return filter;
    for (size_t side = 0; side < 2; side++) {
        list columns = {0};
        list_add_all(q, &columns, scalars);
        list_add_all(q, &columns, relation_input(joined, side)->columns);
        if (!uses_only(q, filter->condition, column_set_of(q, columns)))
            continue;
        lowest->inputs.items[0] = relation_input(joined, side);
        refresh_scalars(q, filter);
        joined->inputs.items[side] = sink_scalars(q, filter);
        relation_refresh(q, joined);
        return joined;
    }
    return filter;
}

relation *order_joins(estimates *known, relation *root)
{
    join_graph graph = {.q = known->q, .known = known};
    if (root->kind == RELATION_FILTER)
        root = sink_scalars(known->q, root);
    bool is_semi = root->kind == RELATION_JOIN && root->join == JOIN_SEMI;
    take_apart(&graph, is_semi ? relation_input(root, 0) : root);
    bool has_choice = graph.tables.count > 1 && graph.tables.count <= MAX_ORDERED_TABLES;
    for (size_t i = 0; has_choice && i < graph.tables.count; i++)
        graph.tables.items[i] = order_joins(known, graph.tables.items[i]);
    if (has_choice && !is_semi)
        return put_together(&graph);

    for (size_t i = has_choice; i < root->inputs.count; i++)
        root->inputs.items[i] = order_joins(known, root->inputs.items[i]);
    if (has_choice) {
        if (sink_semi_join(&graph, root))
            return put_together(&graph);
        root->inputs.items[0] = put_together(&graph);
    }
    relation_refresh(known->q, root);
    estimate(known, root);
    return root;
}
