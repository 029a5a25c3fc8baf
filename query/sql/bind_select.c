/*
 * bind_select.c - one SELECT.
 *
 * Every clause is first bound over the columns of FROM. Then its group keys and aggregates, and
 * after those its windows, are replaced by the columns of the relations that compute them.
 */
#include "query/functions/functions.h"
#include "query/sql/scope.h"

/* The bound clauses that come after GROUP BY. */
typedef struct clauses {
    list items; /* of definition */
    const expression *generator;
    list generated; /* of column */
    const expression *having;
    const expression *qualify;
    list partition;
    list order;
} clauses;

static void rewrite_clauses(query *q, clauses *all, rewrite_fn *rewrite, void *context)
{
    EACH(definition, item, all->items)
        item->value = expression_rewrite(q, item->value, rewrite, context);
    const expression **singles[] = {&all->generator, &all->having, &all->qualify};
    for (size_t i = 0; i < sizeof singles / sizeof *singles; i++)
        if (*singles[i])
            *singles[i] = expression_rewrite(q, *singles[i], rewrite, context);
    all->partition = expressions_rewrite(q, all->partition, rewrite, context);
    all->order = sort_keys_rewrite(q, all->order, rewrite, context);
}

static void add_selected(scope *in, const term *syntax, const char *name, const expression *value)
{
    if (!name)
        name = query_format(in->q, "_c%zu", in->selected.count);
    list_add(in->q, &in->selected, NEW(in->q, selected, syntax, define(in->q, name, value)));
}

static void bind_item(scope *in, const select_item *item, clauses *all)
{
    query *q = in->q;
    const term *syntax = item->value;
    if (syntax->kind == TERM_STAR && !item->aliases.count) {
        list entries = bind_star(in, syntax);
        EACH(const scope_entry, entry, entries)
            add_selected(in, NULL, entry->name, entry->value);
        return;
    }
    in->generator = syntax;
    const expression *value = bind_term(in, syntax);
    if (item->aliases.count > 1 || (value->function && value->function->kind == FUNCTION_TABLE)) {
        if (all->generator)
            query_fail(q, syntax->place,
                       "SELECT may have one function that gives rows; put the "
                       "others in LATERAL VIEW");
        all->generator = value;
        all->generated = generated_columns(q, value, item->aliases);
        EACH(const column, each, all->generated)
            add_selected(in, NULL, each->name, expression_of_column(q, each, syntax->place));
        return;
    }
    if (value->selected_as)
        value = make_cast(q, syntax->place, value, value->selected_as, false);
    const char *name =
        syntax->kind == TERM_NAME || syntax->kind == TERM_FIELD ? syntax->text : NULL;
    /* A column keeps the spelling that its file gave it. */
    if (name && value->column && mr_names_match(mr_string(name), mr_string(value->column->name)))
        name = value->column->name;
    add_selected(in, syntax, item->aliases.count ? item->aliases.items[0] : name, value);
}

/* The place in the SELECT list, from 1, that a term such as 2 stands for; otherwise 0. */
static size_t position_in(const scope *in, const term *syntax, size_t count)
{
    if (syntax->kind != TERM_LITERAL || syntax->literal->literal.tag != MR_INT)
        return 0;
    int64_t number = syntax->literal->literal.integer;
    if (number < 1 || (size_t)number > count)
        query_fail(in->q, syntax->place, "%s names column %d, but the query selects %zu",
                   in->clause, (int)number, count);
    return (size_t)number;
}

/* The keys come before the SELECT list, which may ask grouping() about them. So a position or an
 * alias is found in the list as it was written. */
static const expression *bind_key(const scope *in, const select_syntax *select, const term *syntax)
{
    bool is_alias = syntax->kind == TERM_NAME && !scope_find(in, syntax->place, NULL, syntax->text);
    list written = {0};
    EACH(const select_item, item, select->items) {
        if (is_alias && item->aliases.count == 1 &&
            mr_names_match(mr_string(item->aliases.items[0]), mr_string(syntax->text)))
            return bind_term(in, item->value);
        if (item->value->kind == TERM_STAR && syntax->kind == TERM_LITERAL)
            query_fail(in->q, syntax->place, "GROUP BY cannot count the columns of *; name them");
        list_add(in->q, &written, item->value);
    }
    size_t number = position_in(in, syntax, written.count);
    return bind_term(in, number ? written.items[number - 1] : syntax);
}

/* The aggregate, with its keys and sets. */
static relation bind_group_by(scope *in, const select_syntax *select)
{
    query *q = in->q;
    in->clause = "GROUP BY";
    EACH(const term, key, select->group_keys)
        define_once(q, &in->keys, bind_key(in, select, key));
    relation grouped = {.kind = RELATION_AGGREGATE, .keys = in->keys};
    if (!select->grouping_sets.count)
        return grouped;
    if (in->keys.count > MAX_SET_KEYS)
        query_fail(q, select->group_place, "grouping sets may have at most %d keys", MAX_SET_KEYS);

    uint64_t *sets = query_alloc(q, select->grouping_sets.count * sizeof *sets);
    EACH(const list, set, select->grouping_sets) {
        uint64_t left_out = (1ULL << in->keys.count) - 1;
        EACH(const term, key, *set) {
            const definition *found = find_definition(q, in->keys, bind_key(in, select, key));
            for (size_t i = 0; i < in->keys.count; i++)
                if (in->keys.items[i] == found)
                    left_out &= ~(1ULL << (in->keys.count - 1 - i));
        }
        size_t same = 0;
        while (same < grouped.set_count && sets[same] != left_out)
            same++;
        if (same == grouped.set_count)
            sets[grouped.set_count++] = left_out;
        else if (!select->merges_sets)
            query_fail(q, select->group_place,
                       "this GROUP BY has one grouping set twice; list each once in GROUPING SETS");
    }
    grouped.sets = sets;
    grouped.mark = in->grouping_id =
        column_new(q, "grouping__id", mr_schema_simple(q->task, MR_SCHEMA_BIGINT));
    return grouped;
}

typedef struct grouping {
    list keys;
    column_set hidden; /* the columns that cannot be used after it */
    const char *remedy;
    list aggregates;
    bool is_in_subquery;
    /* Whose columns the aggregate that is being checked uses. */
    bool uses_own;
    bool uses_outer;
} grouping;

static const expression *note_columns(query *q, void *context, const expression *found)
{
    grouping *self = context;
    if (found->column)
        *(column_set_has(self->hidden, found->column) ? &self->uses_own : &self->uses_outer) = true;
    return found->subquery ? found : NULL;
}

static const expression *use_groups(query *q, void *context, const expression *found)
{
    grouping *self = context;
    const definition *key =
        found->kind == EXPRESSION_LITERAL ? NULL : find_definition(q, self->keys, found);
    if (key)
        return expression_of_column(q, key->column, found->place);
    if (is_aggregate(found) && !self->is_in_subquery) {
        self->uses_own = self->uses_outer = false;
        expression_rewrite(q, found, note_columns, self);
        if (self->uses_outer && !self->uses_own)
            query_fail(q, found->place,
                       "an aggregate of only an outer query's columns is not "
                       "supported; compute it in that query");
        return expression_of_column(q, define_once(q, &self->aggregates, found), found->place);
    }
    if (found->column && column_set_has(self->hidden, found->column))
        query_fail(q, found->place, "the column %s is not %s", found->column->name, self->remedy);
    if (found->subquery) {
        grouping inner = *self;
        inner.is_in_subquery = true;
        relation_rewrite_tree(q, found->subquery, use_groups, &inner);
    }
    return NULL;
}

static const expression *note_aggregates(query *q, void *context, const expression *found)
{
    *(bool *)context |= is_aggregate(found);
    return NULL;
}

static relation *aggregate(query *q, relation *input, relation *grouped, clauses *all)
{
    grouping state = {.keys = grouped->keys,
                      .hidden = column_set_of(q, input->columns),
                      .remedy = "in GROUP BY; add it there, or put it in an aggregate such as max"};
    rewrite_clauses(q, all, use_groups, &state);
    grouped->inputs = LIST(q, input);
    grouped->definitions = state.aggregates;
    return relation_new(q, grouped);
}

static const expression *use_windows(query *q, void *calls, const expression *found)
{
    return found->over ? expression_of_column(q, define_once(q, calls, found), found->place) : NULL;
}

/* A relation for each partition and order that the windows have. */
static relation *add_windows(query *q, relation *input, clauses *all)
{
    list calls = {0};
    rewrite_clauses(q, all, use_windows, &calls);
    while (calls.count) {
        const expression *first = ((const definition *)calls.items[0])->value;
        list alike = {0};
        list others = {0};
        EACH(const definition, each, calls) {
            const window *over = each->value->over;
            bool is_alike = expression_lists_equal(q, over->partition, first->over->partition) &&
                            sort_keys_equal(q, over->order, first->over->order);
            list_add(q, is_alike ? &alike : &others, each);
        }
        input = relation_new(q, &(relation){.kind = RELATION_WINDOW,
                                            .place = first->place,
                                            .inputs = LIST(q, input),
                                            .definitions = alike});
        calls = others;
    }
    return input;
}

static const expression *bind_sorted_value(const scope *in, const term *syntax)
{
    size_t number = position_in(in, syntax, in->selected.count);
    const selected *found = number ? in->selected.items[number - 1] : NULL;
    /* Sorting by a constant is useless, so take a string in double quotes for a selected column's
     * name if there is one. */
    if (syntax->kind == TERM_LITERAL && syntax->text)
        found = scope_find_selected(in, syntax->place, syntax->text);
    return found ? expression_of_column(in->q, found->defined->column, syntax->place)
                 : bind_term(in, syntax);
}

static void bind_sorting(scope *in, const query_syntax *syntax, clauses *all)
{
    query *q = in->q;
    in->clause = syntax->is_total ? "ORDER BY" : "SORT BY";
    in->aliases = ALIASES_FIRST;
    in->is_after_select = true;
    EACH(const term, key, syntax->partition)
        list_add(q, &all->partition, bind_sorted_value(in, key));
    EACH(const order_syntax, key, syntax->order)
        list_add(
            q, &all->order,
            NEW(q, sort_key, bind_sorted_value(in, key->value), key->descending, key->nulls_first));
}

static relation *add_sorting(query *q, relation *input, const clauses *all, bool is_total)
{
    if (!all->order.count && !all->partition.count)
        return input;
    return relation_new(q, &(relation){.kind = is_total ? RELATION_SORT : RELATION_DISTRIBUTE,
                                       .inputs = LIST(q, input),
                                       .partition = all->partition,
                                       .order = all->order});
}

relation *bind_order(const scope *in, relation *input, const query_syntax *syntax)
{
    if (!syntax->order.count && !syntax->partition.count)
        return input;
    scope own = {.q = in->q, .outer = in->outer, .with = in->with};
    own.entries = entries_of(in->q, syntax->place, NULL, input->columns, (list){0});
    EACH(const column, each, input->columns)
        list_add(in->q, &own.selected, NEW(in->q, selected, NULL, pass_on(in->q, each)));
    clauses all = {0};
    bind_sorting(&own, syntax, &all);
    return add_sorting(in->q, input, &all, syntax->is_total);
}

static relation *keep_selected(query *q, relation *input, list items)
{
    return relation_keep(q, input, defined_columns(q, items));
}

/* After DISTINCT, rows can be sorted only by what is selected. */
static relation *add_distinct(query *q, relation *input, clauses *all)
{
    relation *distinct = relation_distinct(q, keep_selected(q, input, all->items));
    grouping state = {.hidden = column_set_of(q, input->columns),
                      .remedy = "selected, so SELECT DISTINCT cannot sort by it"};
    list_add_all(q, &state.keys, distinct->keys);
    for (size_t i = 0; i < all->items.count; i++)
        list_add(q, &state.keys,
                 NEW(q, definition, distinct->columns.items[i],
                     ((const definition *)all->items.items[i])->value));
    all->partition = expressions_rewrite(q, all->partition, use_groups, &state);
    all->order = sort_keys_rewrite(q, all->order, use_groups, &state);
    return distinct;
}

static clauses bind_clauses(scope *in, const query_syntax *syntax)
{
    const select_syntax *select = &syntax->select;
    clauses all = {0};
    in->windows = select->windows;
    in->allows_aggregates = in->allows_windows = true;
    in->clause = "SELECT";
    EACH(const select_item, item, select->items)
        bind_item(in, item, &all);
    in->generator = NULL;
    EACH(const selected, each, in->selected)
        list_add(in->q, &all.items, each->defined);

    scope having = *in;
    having.clause = "HAVING";
    having.aliases = ALIASES_UNLESS_KEYS;
    having.allows_windows = false;
    all.having = bind_condition(&having, select->having);

    in->clause = "QUALIFY";
    in->aliases = select->is_grouped ? ALIASES_UNLESS_KEYS : ALIASES_LAST;
    in->is_after_select = true;
    all.qualify = bind_condition(in, select->qualify);
    if (!select->script)
        bind_sorting(in, syntax, &all);
    return all;
}

relation *bind_select(scope *in, const query_syntax *syntax)
{
    query *q = in->q;
    const select_syntax *select = &syntax->select;
    relation *rows =
        select->from ? bind_source(in, select->from)
                     : relation_new(q, &(relation){.kind = RELATION_VALUES,
                                                   .place = syntax->place,
                                                   .rows = LIST(q, query_alloc(q, sizeof(list)))});
    in->clause = "WHERE";
    rows = relation_filter(q, rows, bind_condition(in, select->where));
    relation grouped = bind_group_by(in, select);
    clauses all = bind_clauses(in, syntax);

    bool is_grouped = select->is_grouped || select->having;
    rewrite_clauses(q, &all, note_aggregates, &is_grouped);
    if (is_grouped)
        rows = aggregate(q, rows, &grouped, &all);
    rows = add_windows(q, relation_filter(q, rows, all.having), &all);
    if (all.generator)
        rows = relation_generate(q, rows, all.generator, all.generated, false);

    /* QUALIFY and ORDER BY may use both the selected columns and those that they came from. */
    bool needs_both = all.qualify || all.order.count || all.partition.count;
    list computed = {0};
    list_add_all(q, &computed, all.items);
    if (needs_both)
        EACH(const column, each, rows->columns)
            list_add(q, &computed, pass_on(q, each));
    rows = relation_filter(q, relation_project(q, rows, computed), all.qualify);
    if (select->distinct)
        rows = add_distinct(q, rows, &all);
    rows = add_sorting(q, rows, &all, syntax->is_total);
    if (needs_both && !select->distinct)
        rows = keep_selected(q, rows, all.items);
    if (!select->script)
        return rows;
    rows = relation_new(q, &(relation){.kind = RELATION_TRANSFORM,
                                       .place = syntax->place,
                                       .inputs = LIST(q, relation_printable(q, rows)),
                                       .columns = columns_like(q, select->script_columns),
                                       .script = *select->script});
    return bind_order(in, relation_fit_lengths(q, rows), syntax);
}
