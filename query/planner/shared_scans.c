/*
 * shared_scans.c - reads a large table once for two joins that both keep few of its rows.
 *
 * If the keys of the second join come from those of the first, then the rows with the first's keys
 * serve both. A subquery that refers to its outer query's own table has this form.
 */
#include "query/planner/passes.h"

enum { MIN_TABLE_ROWS = 500000, MIN_ROWS_PER_KEPT_ROW = 20 };

/* A scan, perhaps filtered, of which a join keeps the rows whose field is among some keys. */
typedef struct narrowed_scan {
    relation *join;
    relation *scan;
    size_t field;
    const column *own_key;
    const column *key; /* of the join's right side */
    bool reads_all;    /* nothing else could let the scan skip a part of the table */
} narrowed_scan;

static long place_of(const relation *rows, const column *wanted)
{
    return list_index(rows->columns, wanted);
}

static bool drops_unmatched(const relation *rows)
{
    return rows->kind == RELATION_JOIN && (rows->join == JOIN_INNER || rows->join == JOIN_SEMI);
}

static const column *copied_column(list definitions, const column *defined)
{
    EACH(const definition, each, definitions)
        if (each->column == defined)
            return each->value->column;
    return NULL;
}

static void add_if_scanned(query *q, narrowed_scan model, list *found)
{
    const column *own = model.own_key;
    relation *rows = relation_input(model.join, 0);
    for (; rows->kind == RELATION_FILTER || rows->kind == RELATION_PROJECT;
         rows = relation_input(rows, 0)) {
        if (rows->kind == RELATION_PROJECT)
            own = copied_column(rows->definitions, own);
        else
            model.reads_all = false;
    }
    if (rows->kind != RELATION_SCAN || rows->estimated_rows < MIN_TABLE_ROWS ||
        place_of(rows, own) < 0 || place_of(relation_input(model.join, 1), model.key) < 0)
        return;
    model.scan = rows;
    model.field = rows->fields[place_of(rows, own)];
    list_add(q, found, query_copy(q, &model, sizeof model));
}

static void add_if_narrowed(query *q, relation *join, bool is_narrowed_above, list *found)
{
    list tests = conjuncts_of(q, join->condition);
    narrowed_scan model = {join, .reads_all = tests.count == 1 && !is_narrowed_above};
    EACH(const expression, test, tests) {
        for (size_t i = 0; i < 2 && is_call_of(test, "="); i++) {
            model.own_key = ((const expression *)test->arguments.items[i])->column;
            model.key = ((const expression *)test->arguments.items[!i])->column;
            add_if_scanned(q, model, found);
        }
    }
}

static void find_narrowed(query *q, relation *rows, bool is_narrowed_above, list *found,
                          list *visited)
{
    if (rows->shared && !list_holds(*visited, rows->shared)) {
        list_add(q, visited, rows->shared);
        find_narrowed(q, rows->shared->root, false, found, visited);
    }
    if (drops_unmatched(rows))
        add_if_narrowed(q, rows, is_narrowed_above, found);
    for (size_t i = 0; i < rows->inputs.count; i++)
        find_narrowed(q, relation_input(rows, i),
                      i == 0 && (is_narrowed_above || drops_unmatched(rows)), found, visited);
}

/* Whether each value of a column is null or among the keys that narrow `first`. */
static bool is_among_keys(const relation *rows, const column *value, const narrowed_scan *first)
{
    const relation *keys = relation_input(first->join, 1);
    const long place = place_of(rows, value);
    if (place < 0)
        return false;
    if (rows == first->join && (value == first->key || value == first->own_key))
        return true;
    switch (rows->kind) {
    case RELATION_SHARED:
        return (rows->shared == keys->shared && place == place_of(keys, first->key)) ||
               is_among_keys(rows->shared->root, rows->shared->root->columns.items[place], first);
    case RELATION_PROJECT:
        return is_among_keys(relation_input(rows, 0), copied_column(rows->definitions, value),
                             first);
    case RELATION_AGGREGATE:
        return is_among_keys(relation_input(rows, 0), copied_column(rows->keys, value), first);
    case RELATION_FILTER:
        return is_among_keys(relation_input(rows, 0), value, first);
    case RELATION_JOIN:
        return is_among_keys(relation_input(rows, 0), value, first) ||
               is_among_keys(relation_input(rows, 1), value, first);
    default:
        return false;
    }
}

static double share_kept(const narrowed_scan *self)
{
    return self->join->estimated_rows / relation_input(self->join, 0)->estimated_rows;
}

static bool can_share(const narrowed_scan *first, const narrowed_scan *second)
{
    return first->scan != second->scan && first->scan->table == second->scan->table &&
           first->field == second->field && (first->reads_all || second->reads_all) &&
           share_kept(first) * MIN_ROWS_PER_KEPT_ROW <= 1 &&
           is_among_keys(relation_input(second->join, 1), second->key, first);
}

static size_t place_of_field(const relation *scan, size_t field)
{
    size_t place = 0;
    while (place < scan->columns.count && scan->fields[place] != field)
        place++;
    return place;
}

/* A scan of the fields of both, in new columns. */
static relation *scan_of_both(query *q, const relation *first, const relation *second)
{
    relation *both = copy_relation(q, first);
    size_t *fields = query_alloc(q, first->table->schema->count * sizeof *fields);
    both->fields = memcpy(fields, first->fields, first->columns.count * sizeof *fields);
    list columns = columns_like(q, second->columns);
    for (size_t i = 0; i < columns.count; i++) {
        if (place_of_field(both, second->fields[i]) < both->columns.count)
            continue;
        fields[both->columns.count] = second->fields[i];
        list_add(q, &both->columns, columns.items[i]);
    }
    both->estimated_bytes += second->estimated_bytes;
    return both;
}

static void take_estimates(relation *to, const relation *from, double share)
{
    to->estimated_rows = from->estimated_rows * share;
    to->estimated_bytes = from->estimated_bytes * share;
}

static void read_shared(query *q, const narrowed_scan *reader, shared_relation *shared,
                        const relation *both, double share)
{
    relation *scan = reader->scan;
    relation *use = relation_use(q, shared, scan->place);
    list columns = {0};
    for (size_t i = 0; i < scan->columns.count; i++)
        list_add(q, &columns, use->columns.items[place_of_field(both, scan->fields[i])]);
    relation *renamed = relation_rename(q, relation_keep(q, use, columns), scan->columns);
    take_estimates(use, both, share);
    take_estimates(relation_input(renamed, 0), scan, share);
    take_estimates(renamed, scan, 1);
    *scan = *renamed;
    for (relation *rows = reader->join; rows != scan;) {
        rows = relation_input(rows, 0);
        take_estimates(rows, rows, share);
    }
}

static void share_scan(query *q, const narrowed_scan *first, const narrowed_scan *second)
{
    relation *join = first->join;
    const double share = share_kept(first);
    relation *both = scan_of_both(q, first->scan, second->scan);
    const relation *original = relation_input(join, 1);
    relation *keys = relation_input(join, 1);
    relation *copy = duplicate(q, &keys);
    take_estimates(keys, original, 1);
    take_estimates(copy, original, 1);
    join->inputs.items[1] = keys;
    const column *own = both->columns.items[place_of_field(both, first->field)];
    const column *key = copy->columns.items[place_of(keys, first->key)];
    relation *kept =
        relation_join(q, JOIN_SEMI, both, copy,
                      CALL(q, join->place, "=", expression_of_column(q, own, join->place),
                           expression_of_column(q, key, join->place)));
    take_estimates(kept, both, share);
    shared_relation *shared = NEW(q, shared_relation, .name = "rows", .root = kept);
    read_shared(q, first, shared, both, share);
    read_shared(q, second, shared, both, share);
    if (join->join == JOIN_SEMI && conjuncts_of(q, join->condition).count == 1)
        *join = *relation_input(join, 0);
}

static bool share_a_scan(query *q, relation *root)
{
    list found = {0};
    find_narrowed(q, root, false, &found, &(list){0});
    EACH(const narrowed_scan, first, found) {
        EACH(const narrowed_scan, second, found) {
            if (can_share(first, second)) {
                share_scan(q, first, second);
                return true;
            }
        }
    }
    return false;
}

void share_scans(query *q, relation *root)
{
    for (bool has_changed = true; has_changed;)
        has_changed = share_a_scan(q, root);
}
