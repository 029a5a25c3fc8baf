/*
 * shared_totals.c - computes in one pass the aggregates without keys that a query joins, if they
 * read the same tables. The conditions in which they differ become their calls' filters.
 */
#include "query/planner/passes.h"

enum { MAX_TOTALS = 32 };

/* An input of a tree of joins that is an aggregate with no keys, below any projects. */
typedef struct total {
    relation *top;
    relation *aggregate;
    relation *source; /* the aggregate's input, without its filter */
    list tests;       /* that filter's conditions */
    bool is_merged;
} total;

static bool is_cross_join(const relation *rows)
{
    return rows->kind == RELATION_JOIN && rows->join == JOIN_INNER && !rows->condition;
}

static void find_totals(query *q, relation *rows, list *found)
{
    if (is_cross_join(rows)) {
        EACH(relation, input, rows->inputs)
            find_totals(q, input, found);
        return;
    }
    relation *aggregate = rows;
    while (aggregate->kind == RELATION_PROJECT)
        aggregate = relation_input(aggregate, 0);
    if (aggregate->kind != RELATION_AGGREGATE || aggregate->keys.count || aggregate->set_count ||
        relation_is_volatile(q, aggregate) || found->count == MAX_TOTALS)
        return;
    relation *source = relation_input(aggregate, 0);
    const expression *condition = source->kind == RELATION_FILTER ? source->condition : NULL;
    if (!condition || !(is_volatile(q, condition) || needs_guard(q, condition)))
        list_add(q, found,
                 NEW(q, total, rows, aggregate, condition ? relation_input(source, 0) : source,
                     conjuncts_of(q, condition), false));
}

static list tests_outside(query *q, list tests, list others)
{
    list outside = {0};
    EACH(const expression, each, tests)
        if (!has_condition(q, others, each))
            list_add(q, &outside, each);
    return outside;
}

/* Such a test may be what joins two tables, and so cannot wait for the aggregate. */
static bool compares_columns(query *q, list tests)
{
    EACH(const expression, each, tests)
        if (is_call_of(each, "=") || is_call_of(each, "<=>"))
            if (!is_constant(q, each->arguments.items[0]) &&
                !is_constant(q, each->arguments.items[1]))
                return true;
    return false;
}

/* If `other` can share the pass of `first`, rewrites it in the columns of that. */
static bool adopt(query *q, const total *first, total *other)
{
    substitution renamed = {0};
    if (other->is_merged || !match_relations(q, first->source, other->source, &renamed))
        return false;
    list tests = expressions_rewrite(q, other->tests, apply_substitution, &renamed);
    if (compares_columns(q, tests_outside(q, tests, first->tests)) ||
        compares_columns(q, tests_outside(q, first->tests, tests)))
        return false;
    other->tests = tests;
    relation_rewrite(q, other->aggregate, apply_substitution, &renamed);
    return other->is_merged = true;
}

/* The one row of all the totals, in the columns of their aggregates. */
static relation *merge(query *q, list totals)
{
    const total *first = totals.items[0];
    list common = first->tests;
    EACH(const total, each, totals)
        common = tests_outside(q, common, tests_outside(q, common, each->tests));
    relation merged = {.kind = RELATION_AGGREGATE, .place = first->aggregate->place};
    list wanted = {0};
    bool wants_all = false;
    EACH(const total, each, totals) {
        const expression *own = all_of(q, tests_outside(q, each->tests, common));
        wants_all |= !own;
        if (own && !has_condition(q, wanted, own))
            list_add(q, &wanted, own);
        EACH(const definition, old, each->aggregate->definitions) {
            expression call = *old->value;
            if (own)
                call.filter = call.filter ? all_of(q, LIST(q, own, call.filter)) : own;
            list_add(q, &merged.definitions,
                     NEW(q, definition, old->column, expression_new(q, &call)));
        }
    }
    if (!wants_all)
        list_add(q, &common, make_call(q, merged.place, "or", wanted));
    merged.inputs = LIST(q, relation_filter(q, first->source, all_of(q, common)));
    return relation_new(q, &merged);
}

/* Computes the projects between a total's aggregate and `rows`, beside the columns of `below`. */
static relation *add_projects(query *q, const relation *rows, relation *below)
{
    if (rows->kind != RELATION_PROJECT)
        return below;
    below = add_projects(q, relation_input(rows, 0), below);
    relation *project = relation_keep(q, below, below->columns);
    EACH(const definition, each, rows->definitions)
        if (!list_holds(below->columns, each->column))
            list_add(q, &project->definitions, each);
    relation_refresh(q, project);
    return project;
}

/* Gives NULL if nothing is left. */
static relation *remove_totals(query *q, relation *rows, list totals)
{
    EACH(const total, each, totals)
        if (each->top == rows)
            return NULL;
    if (!is_cross_join(rows))
        return rows;
    relation *left = remove_totals(q, relation_input(rows, 0), totals);
    relation *right = remove_totals(q, relation_input(rows, 1), totals);
    return left && right ? relation_join(q, JOIN_INNER, left, right, NULL) : left ? left : right;
}

static relation *merge_among(query *q, relation *joined)
{
    const list columns = joined->columns;
    list all = {0};
    find_totals(q, joined, &all);
    relation *result = joined;
    for (size_t i = 0; i < all.count; i++) {
        const total *first = all.items[i];
        list group = LIST(q, first);
        for (size_t other = i + 1; !first->is_merged && other < all.count; other++)
            if (adopt(q, first, all.items[other]))
                list_add(q, &group, all.items[other]);
        if (group.count == 1)
            continue;
        relation *row = merge(q, group);
        EACH(const total, each, group)
            row = add_projects(q, each->top, row);
        relation *rest = remove_totals(q, result, group);
        result = rest ? relation_join(q, JOIN_INNER, rest, row, NULL) : row;
    }
    return result == joined ? joined : relation_keep(q, result, columns);
}

static relation *share_below(query *q, relation *root, bool is_inside_joins)
{
    for (size_t i = 0; i < root->inputs.count; i++)
        root->inputs.items[i] = share_below(q, root->inputs.items[i], is_cross_join(root));
    return is_cross_join(root) && !is_inside_joins ? merge_among(q, root) : root;
}

relation *share_totals(query *q, relation *root)
{
    return share_below(q, root, false);
}
