/*
 * spreads.c - chooses the keys by which an aggregate or a window spreads its rows over reducers.
 *
 * If they are among the partition of a window above, then that window needs no shuffle of its own.
 * If most grouping sets have them, then the groups that make up a wider one come together.
 */
#include "query/planner/passes.h"

enum { MAX_KEYS = 64, MIN_VALUES = 256, FEW_ROWS = 100000, FEW_GROUPS = 25000 };

/* One column must have enough values, since several may depend on each other. */
static bool has_many_values(const estimates *known, const column *key)
{
    return estimate_distinct(known, &(expression){.column = key}) >= MIN_VALUES;
}

/* The bits of those of `keys` that are wanted, or 0 if they would leave reducers idle. */
static uint64_t choose_keys(const estimates *known, const relation *rows, list keys, list wanted)
{
    uint64_t spread = 0;
    bool suffices = relation_input(rows, 0)->estimated_rows <= FEW_ROWS ||
                    (rows->kind == RELATION_AGGREGATE && rows->estimated_rows <= FEW_GROUPS);
    for (size_t i = 0; i < keys.count && i < MAX_KEYS; i++) {
        if (!keys.items[i] || !list_holds(wanted, keys.items[i]))
            continue;
        spread |= (uint64_t)1 << i;
        suffices |= has_many_values(known, keys.items[i]);
    }
    return suffices || (size_t)__builtin_popcountll(spread) == keys.count ? spread : 0;
}

/* The first keys, which a rollup leaves out last. */
static uint64_t choose_for_sets(const estimates *known, const relation *aggregate)
{
    for (size_t i = 0; i + 1 < aggregate->keys.count; i++)
        if (has_many_values(known, aggregate->columns.items[i]))
            return ((uint64_t)2 << i) - 1;
    return 0;
}

/* Gives the columns by which it would have its input spread. */
static list spread_window(const estimates *known, relation *rows, list wanted)
{
    const definition *first = rows->definitions.items[0];
    list keys = {0};
    EACH(const expression, each, first->value->over->partition)
        list_add(known->q, &keys, each->column);
    rows->spread = choose_keys(known, rows, keys, wanted);
    list passed = {0};
    EACH(const column, each, keys)
        if (each && (!rows->spread || list_holds(wanted, each)))
            list_add(known->q, &passed, each);
    return passed;
}

static void spread_by(const estimates *known, relation *rows, list wanted)
{
    query *q = known->q;
    list passed = rows->kind == RELATION_FILTER ? wanted : (list){0};
    if (rows->kind == RELATION_WINDOW)
        passed = spread_window(known, rows, wanted);
    if (rows->kind == RELATION_AGGREGATE)
        rows->spread = rows->set_count
                           ? choose_for_sets(known, rows)
                           : choose_keys(known, rows, defined_columns(q, rows->keys), wanted);
    if (rows->kind == RELATION_PROJECT)
        EACH(const definition, each, rows->definitions)
            if (each->value->column && list_holds(wanted, each->column))
                list_add(q, &passed, each->value->column);
    EACH(relation, input, rows->inputs)
        spread_by(known, input, passed);
}

void choose_spreads(const estimates *known, relation *root)
{
    spread_by(known, root, (list){0});
}
