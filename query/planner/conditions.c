#include "query/planner/conditions.h"

#include "query/functions/functions.h"

static void add_conjuncts(query *q, list *all, const expression *condition)
{
    if (!is_call_of(condition, "and")) {
        list_add(q, all, condition);
        return;
    }
    EACH(const expression, each, condition->arguments)
        add_conjuncts(q, all, each);
}

list conjuncts_of(query *q, const expression *condition)
{
    list all = {0};
    if (condition)
        add_conjuncts(q, &all, condition);
    return all;
}

const expression *all_of(query *q, list conditions)
{
    const expression *first = conditions.count ? conditions.items[0] : NULL;
    return conditions.count > 1 ? make_call(q, first->place, "and", conditions) : first;
}

bool has_condition(query *q, list conditions, const expression *wanted)
{
    EACH(const expression, each, conditions)
        if (expressions_equal(q, each, wanted))
            return true;
    return false;
}

static const expression *note_use(query *q, void *context, const expression *found)
{
    column_uses *uses = context;
    if (found->column && !column_set_has(uses->seen, found->column)) {
        column_set_add(q, &uses->seen, found->column);
        list_add(q, &uses->columns, found->column);
    }
    if (found->subquery)
        relation_rewrite_tree(q, found->subquery, note_use, uses);
    return NULL;
}

void add_uses(query *q, column_uses *uses, const expression *value)
{
    expression_rewrite(q, value, note_use, uses);
}

void add_uses_of_relation(query *q, column_uses *uses, relation *user)
{
    relation_rewrite(q, user, note_use, uses);
}

typedef struct membership {
    column_set set;
    bool found[2]; /* a column outside the set, and one in it */
} membership;

static const expression *note_membership(query *q, void *context, const expression *found)
{
    membership *self = context;
    if (found->column)
        self->found[column_set_has(self->set, found->column)] = true;
    if (found->subquery)
        relation_rewrite_tree(q, found->subquery, note_membership, self);
    return NULL;
}

bool uses_only(query *q, const expression *value, column_set allowed)
{
    membership state = {.set = allowed};
    expression_rewrite(q, value, note_membership, &state);
    return !state.found[false];
}

bool uses_any(query *q, const expression *value, column_set wanted)
{
    membership state = {.set = wanted};
    expression_rewrite(q, value, note_membership, &state);
    return state.found[true];
}

static const expression *note_volatile(query *q, void *found, const expression *part)
{
    *(bool *)found |= is_volatile(q, part);
    return part;
}

bool relation_is_volatile(query *q, relation *self)
{
    bool varies = false;
    relation_rewrite(q, self, note_volatile, &varies);
    return varies;
}

static bool is_cast_of_text(const expression *part)
{
    static const char *const readers[] = {
        "cast",           "unrounded_cast",   "hour", "minute", "second",
        "unix_timestamp", "to_unix_timestamp"};
    bool reads = false;
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
        reads |= is_call_of(part, readers[i]);
    const expression *from = reads ? part->arguments.items[0] : NULL;
    return from && from->schema->id == MR_SCHEMA_STRING && from->kind != EXPRESSION_LITERAL;
}

static bool fails_on_bad_rows(const expression *part)
{
    const expression *divisor = is_call_of(part, "div") ? part->arguments.items[1] : NULL;
    return divisor ? divisor->kind != EXPRESSION_LITERAL : is_cast_of_text(part);
}

bool needs_guard(query *q, const expression *value)
{
    return expression_find(q, value, fails_on_bad_rows) != NULL;
}

bool is_null_without(const expression *value, column_set columns)
{
    if (value->column)
        return column_set_has(columns, value->column);
    if (is_call_of(value, "in") || is_call_of(value, "between"))
        return is_null_without(value->arguments.items[0], columns);
    if (value->function && value->function->is_strict)
        EACH(const expression, argument, value->arguments)
            if (is_null_without(argument, columns))
                return true;
    return false;
}

int left_operand(query *q, const expression *test, const column_set sides[2])
{
    bool is_equality = (is_call_of(test, "=") || is_call_of(test, "<=>")) && !is_volatile(q, test);
    for (int left = 0; is_equality && left < 2; left++)
        if (uses_only(q, test->arguments.items[left], sides[0]) &&
            uses_only(q, test->arguments.items[!left], sides[1]))
            return left;
    return -1;
}

void substitute(query *q, substitution *self, const column *old, const expression *value)
{
    if (!self->by_id || (size_t)old->id >= self->count) {
        const expression **by_id = query_alloc(q, (size_t)q->columns * 2 * sizeof *by_id);
        if (self->by_id)
            memcpy(by_id, self->by_id, self->count * sizeof *by_id);
        *self = (substitution){by_id, (size_t)q->columns * 2};
    }
    self->by_id[old->id] = value;
}

substitution substitution_of_columns(query *q, list old, list columns)
{
    substitution made = {0};
    for (size_t i = 0; i < old.count; i++)
        substitute(q, &made, old.items[i],
                   expression_of_column(q, columns.items[i], (position){0}));
    return made;
}

substitution substitution_of_definitions(query *q, list definitions)
{
    substitution made = {0};
    EACH(const definition, each, definitions)
        substitute(q, &made, each->column, each->value);
    return made;
}

const expression *apply_substitution(query *q, void *context, const expression *found)
{
    const substitution *self = context;
    return found->column && (size_t)found->column->id < self->count ? self->by_id[found->column->id]
                                                                    : NULL;
}
