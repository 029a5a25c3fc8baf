/* planner.c - runs the passes over a plan and its shared relations. */
#include "query/planner/planner.h"

#include "query/planner/passes.h"

enum { MIN_SURVEYED_BYTES = 1 << 20 };

typedef relation *pass(query *q, relation *root);

/* Lists shared relations, each after those that it uses, and counts their uses. */
static void find_shared(query *q, relation *root, list *found);

static const expression *find_in_subquery(query *q, void *found, const expression *part)
{
    if (part->subquery)
        find_shared(q, part->subquery, found);
    return NULL;
}

static void find_shared(query *q, relation *root, list *found)
{
    if (root->shared && !root->shared->uses++) {
        find_shared(q, root->shared->root, found);
        list_add(q, found, root->shared);
    }
    relation_rewrite(q, root, find_in_subquery, found);
    EACH(relation, input, root->inputs)
        find_shared(q, input, found);
}

/* `before` is the result of the last call, if any. */
static list list_shared(query *q, relation *root, list before)
{
    EACH(shared_relation, each, before)
        each->uses = 0;
    list found = {0};
    find_shared(q, root, &found);
    return found;
}

/* Whether computing it again is no dearer than storing it. */
static bool is_plain_scan(query *q, relation *rows)
{
    if (rows->kind == RELATION_PROJECT)
        return !relation_is_volatile(q, rows) && is_plain_scan(q, relation_input(rows, 0));
    return rows->kind == RELATION_SCAN || rows->kind == RELATION_SHARED;
}

static bool reads_table(const relation *rows)
{
    return rows->kind == RELATION_PROJECT ? reads_table(relation_input(rows, 0))
                                          : rows->kind == RELATION_SCAN;
}

/* A scan stays shared for those of its uses that can be branches, if it has several. */
static relation *inline_below(query *q, relation *root, bool is_joined)
{
    const shared_relation *shared = root->shared;
    bool is_branch = shared && !is_joined && shared->branches > 1 && reads_table(shared->root);
    if (shared && (shared->uses == 1 || (is_plain_scan(q, shared->root) && !is_branch)))
        return relation_rename(q, inline_below(q, copy_relation(q, shared->root), is_joined),
                               root->columns);
    for (size_t i = 0; i < root->inputs.count; i++)
        root->inputs.items[i] =
            inline_below(q, root->inputs.items[i], joins_its_input(root, is_joined));
    return root;
}

static relation *inline_shared(query *q, relation *root)
{
    return inline_below(q, root, false);
}

static void count_branches(relation *root, bool is_joined)
{
    if (root->shared)
        root->shared->branches += !is_joined;
    EACH(relation, input, root->inputs)
        count_branches(input, joins_its_input(root, is_joined));
}

/* Inlines all but the scans, so that it can be seen which of their uses can be branches. */
static list find_branches(query *q, relation *root, list shared)
{
    EACH(shared_relation, each, shared)
        each->branches = each->uses;
    EACH(shared_relation, each, shared)
        each->root = inline_shared(q, each->root);
    shared = list_shared(q, inline_shared(q, root), shared);
    EACH(shared_relation, each, shared)
        each->branches = 0;
    EACH(shared_relation, each, shared)
        count_branches(each->root, false);
    count_branches(root, false);
    return shared;
}

static relation *lower_unordered(query *q, relation *root)
{
    return lower(q, root, false);
}

static void run_on_shared(query *q, list shared, pass *run)
{
    EACH(shared_relation, each, shared)
        each->root = run(q, each->root);
}

/* Narrows each use of a shared relation to the columns that any of them needs. */
static void narrow_uses(query *q, relation *root)
{
    list columns = {0};
    for (size_t i = 0; root->shared && i < root->columns.count; i++)
        if (root->shared->needed[i])
            list_add(q, &columns, root->columns.items[i]);
    if (root->shared)
        root->columns = columns;
    EACH(relation, input, root->inputs)
        narrow_uses(q, input);
    relation_refresh(q, root);
}

static relation *prune_all(query *q, relation *root, list shared)
{
    EACH(shared_relation, each, shared)
        each->needed = query_alloc(q, each->root->columns.count * sizeof(bool));
    root = prune_columns(q, root, root->columns);
    for (size_t i = shared.count; i-- > 0;) {
        shared_relation *each = shared.items[i];
        list needed = {0};
        for (size_t j = 0; j < each->root->columns.count; j++)
            if (each->needed[j])
                list_add(q, &needed, each->root->columns.items[j]);
        each->root = prune_columns(q, each->root, needed);
    }
    EACH(shared_relation, each, shared)
        narrow_uses(q, each->root);
    narrow_uses(q, root);
    return root;
}

static bool has_choices(const relation *rows)
{
    bool found = rows->kind == RELATION_JOIN || rows->kind == RELATION_WINDOW || rows->set_count;
    EACH(const relation, input, rows->inputs)
        found = found || has_choices(input);
    return found;
}

/* A small query keeps its plan, and so its compiled code, whatever its literals are. */
static bool needs_statistics(const relation *root, list shared)
{
    bool chooses = has_choices(root);
    uint64_t bytes = scanned_bytes(root);
    EACH(const shared_relation, each, shared) {
        chooses = chooses || has_choices(each->root);
        bytes += scanned_bytes(each->root);
    }
    return chooses && bytes >= MIN_SURVEYED_BYTES;
}

static relation *plan_joins(estimates *known, relation *root, bool is_counted)
{
    return aggregate_before_joins(
        known, join_without_repeats(known, order_joins(known, root), is_counted));
}

relation *plan_query(query *q, relation *root)
{
    list shared = list_shared(q, root, (list){0});
    run_on_shared(q, shared, lower_unordered);
    run_on_shared(q, shared, join_subqueries);
    run_on_shared(q, shared, share_totals);
    root = share_totals(q, join_subqueries(q, lower(q, root, true)));

    shared = list_shared(q, root, shared);
    const bool has_branches = root->kind == RELATION_OUTPUTS && root->inputs.count > 1;
    if (has_branches)
        shared = find_branches(q, root, shared);
    else
        shared = list_shared(q, root = split_shared_unions(q, root, shared), shared);
    run_on_shared(q, shared, inline_shared);
    root = inline_shared(q, root);

    root = push_filters(q, root);
    shared = list_shared(q, root, shared);
    push_filters_into_shared(q, root, shared);
    root = prune_all(q, narrow_scans(q, root, shared), shared);
    if (!has_branches)
        root = share_aggregates(q, root);

    shared = list_shared(q, root, shared);
    size_t count = (size_t)q->columns;
    estimates known = {q, query_alloc(q, count * sizeof(column_estimate)), count,
                       .surveys = needs_statistics(root, shared)};
    find_kept_columns(&known, root);
    EACH(shared_relation, each, shared)
        find_kept_columns(&known, each->root);
    find_counted_uses(q, root, true);
    for (size_t i = shared.count; i-- > 0;) {
        const shared_relation *each = shared.items[i];
        find_counted_uses(q, each->root, each->is_counted);
    }
    EACH(shared_relation, each, shared)
        each->root = plan_joins(&known, each->root, each->is_counted);
    run_on_shared(q, shared, reduce_joins);
    root = reduce_joins(q, plan_joins(&known, root, true));
    share_scans(q, root);
    shared = list_shared(q, root, shared);
    run_on_shared(q, shared, scan_struct_fields);
    root = prune_all(q, scan_struct_fields(q, root), shared);
    EACH(shared_relation, each, shared)
        choose_spreads(&known, each->root);
    choose_spreads(&known, root);
    return root;
}
