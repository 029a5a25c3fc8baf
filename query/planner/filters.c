/* filters.c - moves conditions down a plan, towards the scans. */
#include "query/planner/passes.h"

/* A condition is not pushed through a project if it would grow past this size. */
enum { MAX_PUSHED_SIZE = 2000 };

/* Adds a condition's conjuncts. (a AND b) OR (a AND c) gives a, and b OR c. */
static void add_condition(query *q, list *conditions, const expression *condition)
{
    list all = conjuncts_of(q, condition ? fold_constants(q, condition) : NULL);
    EACH(const expression, each, all) {
        if (is_literal_truth(each, true))
            continue;
        if (!is_call_of(each, "or") || is_volatile(q, each) || needs_guard(q, each)) {
            list_add(q, conditions, each);
            continue;
        }
        list common = conjuncts_of(q, each->arguments.items[0]);
        EACH(const expression, branch, each->arguments) {
            list own = conjuncts_of(q, branch);
            list kept = {0};
            EACH(const expression, part, common)
                if (has_condition(q, own, part))
                    list_add(q, &kept, part);
            common = kept;
        }
        list branches = {0};
        EACH(const expression, branch, each->arguments) {
            list own = conjuncts_of(q, branch);
            list rest = {0};
            EACH(const expression, part, own)
                if (!has_condition(q, common, part))
                    list_add(q, &rest, part);
            if (rest.count)
                list_add(q, &branches, all_of(q, rest));
        }
        list_add_all(q, conditions, common);
        if (branches.count == each->arguments.count)
            list_add(q, conditions, make_call(q, each->place, "or", branches));
    }
}

/* What an OR implies about one side of a join, or NULL. */
static const expression *implied_condition(query *q, const expression *condition, column_set side)
{
    if (!is_call_of(condition, "or") || is_volatile(q, condition) || needs_guard(q, condition))
        return NULL;
    list branches = {0};
    EACH(const expression, branch, condition->arguments) {
        list own = conjuncts_of(q, branch);
        list parts = {0};
        EACH(const expression, part, own)
            if (uses_only(q, part, side))
                list_add(q, &parts, part);
        if (!parts.count)
            return NULL;
        list_add(q, &branches, all_of(q, parts));
    }
    return make_call(q, condition->place, "or", branches);
}

/* Whether the condition cannot be true if all of these columns are null. */
static bool rejects_nulls(const expression *condition, column_set columns)
{
    if (is_call_of(condition, "isnotnull") || is_call_of(condition, "istrue"))
        return is_null_without(condition->arguments.items[0], columns);
    bool is_or = is_call_of(condition, "or");
    if (!is_or && !is_call_of(condition, "and"))
        return is_null_without(condition, columns);
    EACH(const expression, each, condition->arguments)
        if (rejects_nulls(each, columns) != is_or)
            return !is_or;
    return is_or;
}

/* An outer join need not add the rows that a filter above it would drop. */
static void simplify_outer_join(relation *join, list conditions, const column_set sides[2])
{
    EACH(const expression, each, conditions) {
        if (rejects_nulls(each, sides[1]))
            join->join = join->join == JOIN_LEFT   ? JOIN_INNER
                         : join->join == JOIN_FULL ? JOIN_RIGHT
                                                   : join->join;
        if (rejects_nulls(each, sides[0]))
            join->join = join->join == JOIN_RIGHT  ? JOIN_INNER
                         : join->join == JOIN_FULL ? JOIN_LEFT
                                                   : join->join;
    }
}

/* The same for the outer joins below a join that gives no row for which `conditions` fail. */
static void simplify_joins_below(query *q, relation *rows, list conditions)
{
    if (rows->kind == RELATION_FILTER)
        simplify_joins_below(q, relation_input(rows, 0), conditions);
    if (rows->kind != RELATION_JOIN)
        return;
    if (rows->join != JOIN_INNER)
        simplify_outer_join(rows, conditions,
                            (column_set[]){column_set_of(q, relation_input(rows, 0)->columns),
                                           column_set_of(q, relation_input(rows, 1)->columns)});
    if (rows->join != JOIN_RIGHT && rows->join != JOIN_FULL)
        simplify_joins_below(q, relation_input(rows, 0), conditions);
    if (rows->join == JOIN_INNER || rows->join == JOIN_RIGHT)
        simplify_joins_below(q, relation_input(rows, 1), conditions);
}

static relation *push(query *q, relation *root, list conditions);

/* A left join's rows in which a key of the right is null are those that have no match. Gives NULL
 * if no condition asks for those. */
static relation *as_anti_join(query *q, relation *join, list conditions, column_set right)
{
    bool wants_unmatched = false;
    EACH(const expression, each, conditions) {
        const column *tested = is_call_of(each, "isnull")
                                   ? ((const expression *)each->arguments.items[0])->column
                                   : NULL;
        wants_unmatched |= tested && column_set_has(right, tested) && join->condition &&
                           rejects_nulls(join->condition, column_set_of(q, LIST(q, tested)));
    }
    if (join->join != JOIN_LEFT || !wants_unmatched)
        return NULL;
    list results = {0};
    EACH(const column, each, join->columns) {
        definition *result = pass_on(q, each);
        if (column_set_has(right, each))
            result->value = expression_of_literal(q, each->schema, mr_null(), join->place);
        list_add(q, &results, result);
    }
    join->join = JOIN_ANTI;
    relation_refresh(q, join);
    return relation_project(q, join, results);
}

bool is_simple_test(query *q, const expression *test)
{
    static const char *const names[] = {"=", "<>", "<", "<=", ">", ">=", "in", "between"};
    bool is_simple = false;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        is_simple |= is_call_of(test, names[i]);
    EACH(const expression, each, test->arguments)
        is_simple = is_simple && (each->column || is_constant(q, each));
    return is_simple;
}

/* What the left's rows must pass, the right's keys must too. An inner join has its key filters. */
static void pass_across(query *q, list equalities, const column_set sides[2], list given[2])
{
    EACH(const expression, equality, equalities) {
        int left = is_call_of(equality, "=") ? left_operand(q, equality, sides) : -1;
        const expression *from = left < 0 ? NULL : equality->arguments.items[left];
        const expression *to = left < 0 ? NULL : equality->arguments.items[!left];
        if (!from || !from->column || !to->column)
            continue;
        substitution renamed = {0};
        substitute(q, &renamed, from->column, to);
        const column_set key = column_set_of(q, LIST(q, from->column));
        EACH(const expression, test, given[0])
            if (is_simple_test(q, test) && uses_only(q, test, key) && uses_any(q, test, key))
                list_add(q, &given[1], expression_rewrite(q, test, apply_substitution, &renamed));
    }
}

/* Gives a condition to each side that `may_take` it and has all its columns. Returns whether the
 * condition is then needed no more. */
static bool give_to_side(query *q, const expression *condition, const column_set sides[2],
                         const bool may_take[2], list given[2])
{
    /* Below the join it would meet rows that the join drops, and it may fail on those. */
    if (is_volatile(q, condition) || needs_guard(q, condition))
        return false;
    for (size_t i = 0; i < 2; i++)
        if (may_take[i] && uses_only(q, condition, sides[i])) {
            list_add(q, &given[i], condition);
            return true;
        }
    for (size_t i = 0; i < 2; i++) {
        const expression *implied = may_take[i] ? implied_condition(q, condition, sides[i]) : NULL;
        if (implied)
            add_condition(q, &given[i], implied);
    }
    return false;
}

/* An equality of two columns' values belongs in a join, even if it parses them. */
static bool may_join(query *q, const expression *condition)
{
    if (is_volatile(q, condition))
        return false;
    return !needs_guard(q, condition) ||
           (is_call_of(condition, "=") && !is_constant(q, condition->arguments.items[0]) &&
            !is_constant(q, condition->arguments.items[1]));
}

static relation *push_into_join(query *q, relation *join, list conditions)
{
    const column_set sides[2] = {column_set_of(q, relation_input(join, 0)->columns),
                                 column_set_of(q, relation_input(join, 1)->columns)};
    simplify_outer_join(join, conditions, sides);
    relation *unmatched = as_anti_join(q, join, conditions, sides[1]);
    if (unmatched)
        return push(q, unmatched, conditions);
    join_kind kind = join->join;
    const bool from_above[2] = {kind != JOIN_RIGHT && kind != JOIN_FULL,
                                kind == JOIN_INNER || kind == JOIN_RIGHT};
    const bool from_own[2] = {kind == JOIN_INNER || kind == JOIN_RIGHT || kind == JOIN_SEMI,
                              kind != JOIN_RIGHT && kind != JOIN_FULL};
    list given[2] = {{0}, {0}};
    list own = {0};
    list kept = {0};
    list above = {0};
    add_condition(q, &own, join->condition);
    if (kind == JOIN_INNER) {
        list_add_all(q, &own, conditions);
        conditions = own;
        own = (list){0};
    }
    EACH(const expression, each, own)
        if (!give_to_side(q, each, sides, from_own, given))
            list_add(q, &kept, each);
    EACH(const expression, each, conditions) {
        if (give_to_side(q, each, sides, from_above, given))
            continue;
        bool joins = kind == JOIN_INNER && may_join(q, each);
        list *place = joins ? &kept : &above;
        for (size_t i = 0; joins && i < 2; i++)
            if (relation_input(join, i)->kind == RELATION_JOIN && uses_only(q, each, sides[i]))
                place = &given[i];
        list_add(q, place, each);
    }
    if (kind != JOIN_INNER && from_own[1])
        pass_across(q, kept, sides, given);
    for (size_t i = 0; i < 2; i++) {
        if (from_own[i] && kept.count)
            simplify_joins_below(q, relation_input(join, i), kept);
        join->inputs.items[i] = push(q, join->inputs.items[i], given[i]);
    }
    join->condition = all_of(q, kept);
    return relation_filter(q, join, all_of(q, above));
}

/* The columns that are one value in each group of rows that `root` treats together. */
static column_set grouping_columns(query *q, const relation *root)
{
    column_set columns = {0};
    if (root->kind == RELATION_WINDOW) {
        const window *over = ((const definition *)root->definitions.items[0])->value->over;
        EACH(const expression, each, over->partition)
            if (each->column)
                column_set_add(q, &columns, each->column);
        return columns;
    }
    for (size_t i = 0; i < root->keys.count; i++) {
        bool is_in_all = true;
        for (size_t j = 0; j < root->set_count; j++)
            is_in_all = is_in_all && !(root->sets[j] >> (root->keys.count - 1 - i) & 1);
        if (is_in_all)
            column_set_add(q, &columns, root->columns.items[i]);
    }
    return columns;
}

/* For a relation with one input: the columns on which a condition may go below it. */
static column_set passable_columns(query *q, const relation *root)
{
    switch (root->kind) {
    case RELATION_AGGREGATE:
    case RELATION_WINDOW:
        return grouping_columns(q, root);
    case RELATION_GENERATE:
        return column_set_of(q, relation_input(root, 0)->columns);
    case RELATION_PROJECT:
    case RELATION_SORT:
    case RELATION_DISTRIBUTE:
        return column_set_of(q, root->columns);
    default:
        return (column_set){0};
    }
}

static bool gives_nothing(query *q, const relation *rows)
{
    list tests = rows->kind == RELATION_FILTER ? conjuncts_of(q, rows->condition) : (list){0};
    EACH(const expression, each, tests)
        if (is_literal_truth(each, false))
            return true;
    bool needs_first_input =
        rows->kind == RELATION_PROJECT || rows->kind == RELATION_FILTER ||
        rows->kind == RELATION_WINDOW ||
        (rows->kind == RELATION_AGGREGATE && rows->keys.count && !rows->set_count) ||
        (rows->kind == RELATION_JOIN && rows->join != JOIN_RIGHT && rows->join != JOIN_FULL);
    return needs_first_input && gives_nothing(q, relation_input(rows, 0));
}

static relation *drop_empty_inputs(query *q, relation *all)
{
    list kept = {0};
    EACH(const relation, input, all->inputs)
        if (!gives_nothing(q, input))
            list_add(q, &kept, input);
    all->inputs = kept.count ? kept : all->inputs;
    return kept.count > 1 ? all : relation_rename(q, relation_input(all, 0), all->columns);
}

static relation *push_into_union(query *q, relation *all, list conditions)
{
    for (size_t i = 0; i < all->inputs.count; i++) {
        substitution renamed =
            substitution_of_columns(q, all->columns, relation_input(all, i)->columns);
        all->inputs.items[i] =
            push(q, all->inputs.items[i],
                 expressions_rewrite(q, conditions, apply_substitution, &renamed));
    }
    return all;
}

/* Gives `root` with `conditions` applied. */
static relation *push(query *q, relation *root, list conditions)
{
    if (root->kind == RELATION_JOIN)
        return push_into_join(q, root, conditions);
    if (root->kind == RELATION_UNION)
        return drop_empty_inputs(q, push_into_union(q, root, conditions));
    if (root->kind == RELATION_OUTPUTS)
        return push_into_union(q, root, (list){0});
    list below = {0};
    if (root->kind == RELATION_FILTER) {
        add_condition(q, &below, root->condition);
        list_add_all(q, &below, conditions);
        return push(q, relation_input(root, 0), below);
    }
    if (!root->inputs.count)
        return relation_filter(q, root, all_of(q, conditions));

    list above = {0};
    column_set passable = passable_columns(q, root);
    substitution defined = substitution_of_definitions(
        q, root->kind == RELATION_PROJECT ? root->definitions : root->keys);
    EACH(const expression, each, conditions) {
        /* Once a condition stays, one after it that may fail must not overtake it. */
        bool passes = passable.count && uses_only(q, each, passable);
        const expression *moved =
            passes ? expression_rewrite(q, each, apply_substitution, &defined) : each;
        passes = passes && !is_volatile(q, moved) &&
                 (moved->size <= MAX_PUSHED_SIZE || moved->size == each->size) &&
                 !(above.count && needs_guard(q, moved));
        if (passes)
            add_condition(q, &below, moved);
        else
            list_add(q, &above, each);
    }
    root->inputs = LIST(q, push(q, relation_input(root, 0), below));
    return relation_filter(q, root, all_of(q, above));
}

relation *push_filters(query *q, relation *root)
{
    return push(q, root, (list){0});
}
