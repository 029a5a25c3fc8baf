/* lower.c - replaces what steps cannot run by unions, aggregates and windows. */
#include "query/planner/passes.h"

relation *add_row_numbers(query *q, relation *input, list partition, list order)
{
    expression call = *make_call(q, input->place, "row_number", (list){0});
    call.over = NEW(q, window, column_values(q, partition, input->place), order,
                    {.start.is_unbounded = true});
    list numbers = LIST(q, define(q, "row_number", expression_new(q, &call)));
    return relation_new(
        q, &(relation){.kind = RELATION_WINDOW, .inputs = LIST(q, input), .definitions = numbers});
}

/* Groups the rows of both sides, and looks at which sides each group came from. With ALL, equal
 * rows are numbered first, which makes them distinct. */
static relation *lower_set_operation(query *q, const relation *self)
{
    position place = self->place;
    relation both = {.kind = RELATION_UNION, .place = place};
    for (size_t i = 0; i < 2; i++) {
        relation *input = relation_input(self, i);
        if (self->keeps_duplicates)
            input = add_row_numbers(q, input, input->columns, (list){0});
        input = relation_keep(q, input, input->columns);
        list_add(q, &input->definitions,
                 define(q, "side", expression_of_value(q, mr_int((int)i), place)));
        relation_refresh(q, input);
        list_add(q, &both.inputs, input);
    }
    both.columns = columns_like(q, relation_input(&both, 0)->columns);
    relation *grouped = relation_distinct(q, relation_new(q, &both));
    const expression *side =
        ((const definition *)grouped->keys.items[--grouped->keys.count])->value;
    const expression *first = expression_of_column(
        q, define_once(q, &grouped->definitions, CALL(q, place, "min", side)), place);
    const expression *last = expression_of_column(
        q, define_once(q, &grouped->definitions, CALL(q, place, "max", side)), place);
    relation_refresh(q, grouped);
    const expression *test =
        self->kind == RELATION_INTERSECT
            ? CALL(q, place, "<>", first, last)
            : CALL(q, place, "=", last, expression_of_value(q, mr_int(0), place));
    list kept = list_from(q, (const void *const *)grouped->columns.items, self->columns.count);
    return relation_rename(q, relation_keep(q, relation_filter(q, grouped, test), kept),
                           self->columns);
}

/* Makes a DISTINCT aggregate's arguments keys of the first level, and returns the call over those.
 * Sets a bit in *own for each of them, by its place in the list. */
static expression over_distinct_keys(query *q, const expression *call, list *keys, uint64_t *own)
{
    expression outer = *call;
    outer.arguments = (list){0};
    outer.distinct = false;
    EACH(const expression, argument, call->arguments) {
        bool is_first = !outer.arguments.count;
        if (is_first && call->filter)
            argument = CALL(q, call->place, "when", call->filter, argument);
        if (is_first || !is_constant(q, argument)) {
            const column *key = define_once(q, keys, argument);
            for (size_t i = 0; i < keys->count && i < MAX_SET_KEYS; i++)
                *own |= (uint64_t)(((const definition *)keys->items[i])->column == key) << i;
            argument = expression_of_column(q, key, call->place);
        }
        list_add(q, &outer.arguments, argument);
    }
    outer.filter = NULL;
    return outer;
}

/* The number of the grouping set that has those of `count` keys whose bits are set in `own`. */
static uint64_t set_with(uint64_t own, size_t count)
{
    uint64_t left_out = 0;
    for (size_t i = 0; i < count; i++)
        left_out = left_out << 1 | (~own >> i & 1);
    return left_out;
}

/* Gives the first level a grouping set for each of the aggregate's own sets and each entry of
 * `owns`, and has each call of the second level take only the rows of its set. */
static void add_sets(query *q, relation *first, relation *second, const uint64_t *owns,
                     size_t added)
{
    position place = first->place;
    if (first->keys.count > MAX_SET_KEYS)
        query_fail(q, place,
                   "the keys and DISTINCT arguments of one GROUP BY may number at most %d",
                   MAX_SET_KEYS);
    first->mark = column_new(q, "set", mr_schema_simple(q->task, MR_SCHEMA_BIGINT));
    const expression *mark = expression_of_column(q, first->mark, place);
    const expression *low_bits = CALL(
        q, place, "&", mark, expression_of_value(q, mr_long((int64_t)set_with(0, added)), place));

    size_t own_count = second->set_count ? second->set_count : 1;
    uint64_t *sets = query_alloc(q, own_count * second->definitions.count * sizeof *sets);
    for (size_t i = 0; i < second->definitions.count; i++) {
        uint64_t low = set_with(owns[i], added);
        definition *each = second->definitions.items[i];
        expression call = *each->value;
        call.filter =
            CALL(q, place, "=", low_bits, expression_of_value(q, mr_long((int64_t)low), place));
        each->value = expression_new(q, &call);
        bool is_new = true;
        for (size_t j = 0; j < i; j++)
            is_new = is_new && owns[j] != owns[i];
        for (size_t j = 0; is_new && j < own_count; j++)
            sets[first->set_count++] = (second->set_count ? second->sets[j] << added : 0) | low;
    }
    first->sets = sets;
    if (second->mark) {
        const expression *shift = expression_of_value(q, mr_int((int)added), place);
        list_add(q, &second->keys,
                 NEW(q, definition, second->mark, CALL(q, place, "shiftright", mark, shift)));
    }
    second->mark = NULL;
    second->set_count = 0;
}

static bool needs_distinct_values(const expression *call)
{
    return call->distinct && !is_call_of(call, "min") && !is_call_of(call, "max");
}

/* Two levels. The first also groups by the DISTINCT arguments, and computes the other aggregates.
 */
static relation *lower_distinct_aggregates(query *q, relation *self)
{
    bool has_distinct = false;
    EACH(definition, each, self->definitions) {
        expression call = *each->value;
        has_distinct |= call.distinct = needs_distinct_values(&call);
        each->value = expression_new(q, &call);
    }
    if (!has_distinct)
        return self;
    /* This makes a set with no keys give its row for an empty input. */
    if (self->set_count)
        define_once(q, &self->definitions, make_call(q, self->place, "count", (list){0}));

    relation first = {.kind = RELATION_AGGREGATE, .place = self->place, .inputs = self->inputs};
    EACH(definition, key, self->keys) {
        const definition *own = define(q, key->column->name, key->value);
        list_add(q, &first.keys, own);
        key->value = expression_of_column(q, own->column, self->place);
    }
    list added = {0};
    uint64_t *owns = query_alloc(q, self->definitions.count * sizeof *owns);
    bool needs_sets = false;
    for (size_t i = 0; i < self->definitions.count; i++) {
        definition *each = self->definitions.items[i];
        if (each->value->distinct) {
            expression call = over_distinct_keys(q, each->value, &added, &owns[i]);
            each->value = expression_new(q, &call);
        } else {
            const column *result = define_once(q, &first.definitions, each->value);
            each->value =
                CALL(q, self->place, "any_value", expression_of_column(q, result, self->place));
        }
        needs_sets |= owns[i] != owns[0] || added.count > MAX_SET_KEYS;
    }
    list_add_all(q, &first.keys, added);
    if (needs_sets)
        add_sets(q, &first, self, owns, added.count);
    list columns = self->columns;
    self->inputs = LIST(q, relation_new(q, &first));
    return relation_keep(q, relation_new(q, self), columns);
}

static const expression *lower_subquery(query *q, void *context, const expression *found)
{
    if (!found->subquery)
        return NULL;
    expression lowered = *expression_rewrite_parts(q, found, lower_subquery, NULL);
    lowered.subquery = lower(q, found->subquery, false);
    return expression_new(q, &lowered);
}

relation *lower(query *q, relation *root, bool keeps_order)
{
    bool only_orders = root->kind == RELATION_SORT ||
                       (root->kind == RELATION_LIMIT && root->limit && !root->offset);
    const relation *ordered = only_orders ? relation_input(root, 0) : NULL;
    if ((root->kind == RELATION_SORT && !keeps_order) || (ordered && has_one_row(ordered, true)))
        return lower(q, relation_input(root, 0), false);
    if (root->kind == RELATION_LIMIT && relation_input(root, 0)->kind == RELATION_PROJECT) {
        relation *below = relation_input(root, 0);
        root->inputs = below->inputs;
        relation_refresh(q, root);
        below->inputs = LIST(q, root);
        return lower(q, below, keeps_order);
    }
    bool passes_order = root->kind == RELATION_PROJECT || root->kind == RELATION_FILTER ||
                        root->kind == RELATION_TRANSFORM || root->kind == RELATION_OUTPUTS;
    bool needs_order = root->kind == RELATION_LIMIT || (keeps_order && passes_order);
    for (size_t i = 0; i < root->inputs.count; i++)
        root->inputs.items[i] = lower(q, root->inputs.items[i], needs_order);
    relation_rewrite(q, root, lower_subquery, NULL);
    order_grouped_maps(q, root);
    if (root->kind == RELATION_INTERSECT || root->kind == RELATION_EXCEPT)
        return lower_set_operation(q, root);
    return root->kind == RELATION_AGGREGATE ? lower_distinct_aggregates(q, root) : root;
}
