#include "query/plan/expression.h"

const column *column_new(query *q, const char *name, const mr_schema *schema)
{
    return NEW(q, column, .id = q->columns++, .name = name, .schema = schema);
}

const column *column_like(query *q, const column *model)
{
    return NEW(q, column, q->columns++, model->name, model->schema, model->subtype);
}

definition *define(query *q, const char *name, const expression *value)
{
    column model = {.name = name, .schema = value->schema, .subtype = value->subtype};
    return NEW(q, definition, .column = column_like(q, &model), .value = value);
}

definition *pass_on(query *q, const column *kept)
{
    return NEW(q, definition, kept, expression_of_column(q, kept, (position){0}));
}

const expression *expression_new(query *q, const expression *model)
{
    expression *made = query_copy(q, model, sizeof *model);
    made->depth = made->size = 1;
    EACH(const expression, argument, made->arguments) {
        if (argument->depth >= made->depth)
            made->depth = argument->depth + 1;
        if ((made->size += argument->size) > MAX_QUERY_NODES)
            q->nodes = MAX_QUERY_NODES;
    }
    query_count_node(q, made->place, made->depth);
    return made;
}

const expression *expression_of_column(query *q, const column *of, position place)
{
    return expression_new(q, &(expression){.kind = EXPRESSION_COLUMN,
                                           .schema = of->schema,
                                           .subtype = of->subtype,
                                           .place = place,
                                           .column = of});
}

list column_values(query *q, list columns, position place)
{
    list values = {0};
    EACH(const column, each, columns)
        list_add(q, &values, expression_of_column(q, each, place));
    return values;
}

const expression *expression_of_literal(query *q, const mr_schema *schema, mr_value value,
                                        position place)
{
    if (!schema)
        query_fail_with_task(q, place);
    return expression_new(
        q, &(expression){
               .kind = EXPRESSION_LITERAL, .schema = schema, .place = place, .literal = value});
}

const expression *expression_of_value(query *q, mr_value value, position place)
{
    return expression_of_literal(q, mr_schema_simple(q->task, (mr_schema_id)value.tag), value,
                                 place);
}

bool is_call_of(const expression *self, const char *name)
{
    return self->kind == EXPRESSION_CALL && strcmp(self->function->name, name) == 0;
}

bool is_aggregate(const expression *self)
{
    return self->function && self->function->kind == FUNCTION_AGGREGATE && !self->over;
}

bool has_window(const expression *self)
{
    return self->over != NULL;
}

bool expression_lists_equal(query *q, list a, list b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!expressions_equal(q, a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

bool sort_keys_equal(query *q, list a, list b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++) {
        const sort_key *left = a.items[i];
        const sort_key *right = b.items[i];
        if (left->descending != right->descending || left->nulls_first != right->nulls_first ||
            !expressions_equal(q, left->value, right->value))
            return false;
    }
    return a.count == b.count;
}

static bool bounds_equal(frame_bound a, frame_bound b)
{
    return a.is_unbounded == b.is_unbounded && a.offset == b.offset;
}

static bool windows_equal(query *q, const window *a, const window *b)
{
    return a == b ||
           (a && b && expression_lists_equal(q, a->partition, b->partition) &&
            sort_keys_equal(q, a->order, b->order) && a->frame.is_range == b->frame.is_range &&
            bounds_equal(a->frame.start, b->frame.start) &&
            bounds_equal(a->frame.end, b->frame.end));
}

static bool literals_equal(query *q, mr_value a, mr_value b)
{
    if (mr_is_null(a) || mr_is_null(b))
        return a.tag == b.tag;
    /* By their bits, since 0.0 and -0.0 compare as equal but print differently. */
    return mr_is_real(a) ? a.integer == b.integer : mr_compare(q->task, a, b) == 0;
}

bool expressions_equal(query *q, const expression *a, const expression *b)
{
    if (a == b)
        return true;
    if (!a || !b || a->kind != b->kind || a->schema != b->schema)
        return false;
    if (a->kind == EXPRESSION_LITERAL)
        return literals_equal(q, a->literal, b->literal);
    return a->column == b->column && a->function == b->function && a->subquery == b->subquery &&
           a->distinct == b->distinct && a->ignores_nulls == b->ignores_nulls &&
           a->descending == b->descending && expressions_equal(q, a->filter, b->filter) &&
           windows_equal(q, a->over, b->over) &&
           expression_lists_equal(q, a->arguments, b->arguments);
}

const definition *find_definition(query *q, list definitions, const expression *value)
{
    EACH(const definition, each, definitions)
        if (expressions_equal(q, each->value, value))
            return each;
    return NULL;
}

const column *define_once(query *q, list *definitions, const expression *value)
{
    const definition *found = find_definition(q, *definitions, value);
    if (!found) {
        const char *name = value->column     ? value->column->name
                           : value->function ? value->function->name
                                             : "value";
        found = define(q, name, value);
        list_add(q, definitions, found);
    }
    return found->column;
}

list defined_columns(query *q, list definitions)
{
    list columns = {0};
    EACH(const definition, each, definitions)
        list_add(q, &columns, each->column);
    return columns;
}

/* Sets an item of *changed, which starts as `original` and is copied on the first change. */
static void replace_item(query *q, list original, list *changed, size_t index, const void *item)
{
    if (changed->items == original.items)
        *changed = list_from(q, (const void *const *)original.items, original.count);
    changed->items[index] = (void *)item;
}

list expressions_rewrite(query *q, list all, rewrite_fn *rewrite, void *context)
{
    list changed = all;
    for (size_t i = 0; i < all.count; i++) {
        const expression *after = expression_rewrite(q, all.items[i], rewrite, context);
        if (after != all.items[i])
            replace_item(q, all, &changed, i, after);
    }
    return changed;
}

list sort_keys_rewrite(query *q, list keys, rewrite_fn *rewrite, void *context)
{
    list changed = keys;
    for (size_t i = 0; i < keys.count; i++) {
        const sort_key *key = keys.items[i];
        const expression *after = expression_rewrite(q, key->value, rewrite, context);
        if (after != key->value)
            replace_item(q, keys, &changed, i,
                         NEW(q, sort_key, after, key->descending, key->nulls_first));
    }
    return changed;
}

const expression *expression_rewrite_parts(query *q, const expression *self, rewrite_fn *rewrite,
                                           void *context)
{
    expression changed = *self; /* NOLINT(clang-analyzer-core.NullDereference) */
    changed.arguments = expressions_rewrite(q, self->arguments, rewrite, context);
    if (self->filter)
        changed.filter = expression_rewrite(q, self->filter, rewrite, context);
    if (self->over) {
        list partition = expressions_rewrite(q, self->over->partition, rewrite, context);
        list order = sort_keys_rewrite(q, self->over->order, rewrite, context);
        if (partition.items != self->over->partition.items ||
            order.items != self->over->order.items)
            changed.over = NEW(q, window, partition, order, self->over->frame);
    }
    bool is_same = changed.arguments.items == self->arguments.items &&
                   changed.filter == self->filter && changed.over == self->over;
    return is_same ? self : expression_new(q, &changed);
}

const expression *expression_rewrite(query *q, const expression *self, rewrite_fn *rewrite,
                                     void *context)
{
    const expression *replacement = rewrite(q, context, self);
    return replacement ? replacement : expression_rewrite_parts(q, self, rewrite, context);
}

typedef struct search {
    bool (*test)(const expression *part);
    const expression *found;
} search;

static const expression *look(query *q, void *context, const expression *part)
{
    search *self = context;
    if (!self->found && self->test(part))
        self->found = part;
    return self->found ? part : expression_rewrite_parts(q, part, look, self);
}

const expression *expression_find(query *q, const expression *self,
                                  bool (*test)(const expression *part))
{
    search state = {test, NULL};
    look(q, &state, self);
    return state.found;
}

static bool varies(const expression *part)
{
    return part->column || part->subquery ||
           (part->function &&
            (part->function->is_volatile || part->function->kind != FUNCTION_SCALAR));
}

bool is_constant(query *q, const expression *value)
{
    return !expression_find(q, value, varies);
}

static bool is_volatile_call(const expression *part)
{
    return part->function && part->function->is_volatile;
}

bool is_volatile(query *q, const expression *value)
{
    return expression_find(q, value, is_volatile_call) != NULL;
}

void column_set_add(query *q, column_set *self, const column *added)
{
    size_t word = (size_t)added->id / 64;
    if (word >= self->count) {
        size_t count = 2 * word + 1;
        uint64_t *words = query_alloc(q, count * sizeof *words);
        if (self->count)
            memcpy(words, self->words, self->count * sizeof *words);
        *self = (column_set){words, count};
    }
    self->words[word] |= 1ULL << added->id % 64;
}

column_set column_set_of(query *q, list columns)
{
    column_set set = {0};
    EACH(const column, each, columns)
        column_set_add(q, &set, each);
    return set;
}

bool column_set_has(column_set self, const column *wanted)
{
    size_t word = (size_t)wanted->id / 64;
    return word < self.count && self.words[word] >> wanted->id % 64 & 1;
}
