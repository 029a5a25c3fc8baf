/*
 * pruning.c - comparisons of partition values are decided here. A test that calls any other
 * function is run as a small query over the values, so each function is still written only once.
 */
#include "cli/warehouse/pruning.h"

#include "cli/warehouse/partitions.h"
#include "query/functions/table.h"
#include "query/planner/conditions.h"

/* Listing fewer partitions costs less than that query does. */
enum { MIN_PARTITIONS_TO_QUERY = 50 };

typedef struct evaluator {
    query *q;
    list keys;
    mr_value *values; /* of one partition */
    bool is_unsure;   /* part of the condition needs a query */
} evaluator;

static bool value_of(evaluator *self, const expression *of, mr_value *value);

/* For these, the SDK's exact cast gives what Hive's does, where it succeeds. */
static bool cast_value(evaluator *self, const expression *cast, mr_value *value)
{
    const expression *from = cast->arguments.items[0];
    const bool is_text = from->schema->id == MR_SCHEMA_STRING;
    const bool is_exact = is_number(from->schema) && !is_real(from->schema);
    const bool agrees = is_number(cast->schema) ? is_text || is_exact
                                                : is_text && cast->schema->id == MR_SCHEMA_DATE;
    return agrees && value_of(self, from, value) &&
           !mr_cast(self->q->task, cast->schema, value, &self->q->memory);
}

/* `orders` lists the outcomes, of '<', '=' and '>', for which the result is true. */
static bool compare(evaluator *self, const expression *call, size_t other, const char *orders,
                    mr_value *result)
{
    const expression *left = call->arguments.items[0];
    const expression *right = call->arguments.items[other];
    mr_value a;
    mr_value b;
    if (left->schema != right->schema || !value_of(self, left, &a) || !value_of(self, right, &b))
        return false;
    *result = mr_null();
    if (!mr_is_null(a) && !mr_is_null(b)) {
        int order = mr_compare(self->q->task, a, b);
        *result = mr_bool(strchr(orders, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL);
    }
    return true;
}

/* AND and BETWEEN are decided by one false part, and OR and IN by one true part. */
static bool combine(evaluator *self, const expression *call, mr_value *result)
{
    const bool is_in = is_call_of(call, "in");
    const bool compares = is_in || is_call_of(call, "between");
    const bool deciding = is_in || is_call_of(call, "or");
    bool is_known = true;
    *result = mr_bool(!deciding);
    for (size_t i = compares; i < call->arguments.count; i++) {
        mr_value part;
        const char *orders = is_in ? "=" : i == 1 ? ">=" : "<=";
        if (compares ? !compare(self, call, i, orders, &part)
                     : !value_of(self, call->arguments.items[i], &part)) {
            is_known = false;
        } else if (mr_is_null(part)) {
            *result = part;
        } else if ((part.integer != 0) == deciding) {
            *result = part;
            return true;
        }
    }
    return is_known;
}

/* False if the partition's values do not decide it. */
static bool value_of(evaluator *self, const expression *of, mr_value *value)
{
    for (size_t i = 0; of->column && i < self->keys.count; i++) {
        *value = self->values[i];
        if (self->keys.items[i] == of->column)
            return true;
    }
    *value = of->literal;
    if (of->kind != EXPRESSION_CALL)
        return of->kind == EXPRESSION_LITERAL;
    const char *name = of->function->name;
    if (of->arguments.count == 2 && strlen(name) <= 2 && !name[strspn(name, "<=>")])
        return compare(self, of, 1, name, value);
    if (is_call_of(of, "and") || is_call_of(of, "or") || is_call_of(of, "in") ||
        is_call_of(of, "between"))
        return combine(self, of, value);
    if (is_call_of(of, "cast"))
        return cast_value(self, of, value);
    const bool negates = is_call_of(of, "not");
    if ((!negates && !is_call_of(of, "isnull") && !is_call_of(of, "isnotnull")) ||
        !value_of(self, of->arguments.items[0], value))
        return false;
    if (!negates)
        *value = mr_bool(mr_is_null(*value) == is_call_of(of, "isnull"));
    else if (!mr_is_null(*value))
        *value = mr_bool(!value->integer);
    return true;
}

/* False if a value is not of its key's type, which the scan then reports. */
static bool load_values(evaluator *self, const char *name)
{
    list texts = partition_values(self->q, name);
    for (size_t i = 0; i < self->keys.count; i++) {
        const mr_schema *type = ((const column *)self->keys.items[i])->schema;
        if (i >= texts.count || !partition_value(self->q, type, texts.items[i], &self->values[i]))
            return false;
        /* As in Hive, a string is never null here: it is the name that stands for null. */
        if (type->id == MR_SCHEMA_STRING)
            self->values[i] = mr_string(texts.items[i]);
    }
    return true;
}

static bool may_pass(evaluator *self, list tests, column_set keys)
{
    EACH(const expression, test, tests) {
        mr_value result;
        if (!value_of(self, test, &result))
            self->is_unsure = self->is_unsure || uses_only(self->q, test, keys);
        else if (mr_is_null(result) || !result.integer)
            return false;
    }
    return true;
}

/* The values to which the tests fix the first keys. */
static list leading_values(query *q, const catalog_table *of, list keys, list tests)
{
    list leading = {0};
    EACH(const column, key, keys) {
        const char *fixed = NULL;
        for (size_t i = 0; key->schema->id == MR_SCHEMA_STRING && i < 2 * tests.count; i++) {
            const expression *test = tests.items[i / 2];
            const expression *own = is_call_of(test, "=") ? test->arguments.items[i % 2] : NULL;
            const expression *other = own ? test->arguments.items[1 - i % 2] : NULL;
            if (own && own->column == key && other->kind == EXPRESSION_LITERAL &&
                other->literal.tag == MR_TEXT && other->literal.size)
                fixed = query_string(q, other->literal.data, other->literal.size);
        }
        if (!fixed)
            break;
        list_add(q, &leading, fixed);
    }
    return leading;
}

static list query_names(evaluator *self, list names, list tests)
{
    query *q = self->q;
    const position place = ((const expression *)tests.items[0])->place;
    const column *number = column_new(q, "number", mr_schema_simple(q->task, MR_SCHEMA_BIGINT));
    relation values = {RELATION_VALUES, place, .columns = columns_like(q, self->keys)};
    substitution renamed = substitution_of_columns(q, self->keys, values.columns);
    list_add(q, &values.columns, number);
    EACH(const char, name, names) {
        list *row = query_alloc(q, sizeof *row);
        if (!load_values(self, name))
            return names;
        EACH(const column, key, self->keys)
            list_add(q, row,
                     expression_of_literal(q, key->schema, self->values[row->count], place));
        list_add(q, row, expression_of_value(q, mr_long((int64_t)values.rows.count), place));
        list_add(q, &values.rows, row);
    }
    const expression *condition =
        expression_rewrite(q, all_of(q, tests), apply_substitution, &renamed);
    list lines = captured_lines(
        q->session, q,
        relation_keep(q, relation_filter(q, relation_new(q, &values), condition), LIST(q, number)));
    list kept = {0};
    EACH(const char, printed, lines)
        list_add(q, &kept, names.items[strtoul(printed, NULL, 10) % names.count]);
    return kept;
}

list pruned_names(query *q, const catalog_table *of, list keys, const expression *condition)
{
    const list tests = conjuncts_of(q, condition);
    const column_set key_set = column_set_of(q, keys);
    list names = ASK(catalog_of(q, of), q, partition_names, of, leading_values(q, of, keys, tests));
    list on_keys = {0};
    list only_on_keys = {0};
    EACH(const expression, test, tests) {
        if (!uses_any(q, test, key_set) || is_volatile(q, test))
            continue;
        list_add(q, &on_keys, test);
        if (uses_only(q, test, key_set))
            list_add(q, &only_on_keys, test);
    }
    evaluator self = {q, keys, query_alloc(q, keys.count * sizeof(mr_value)), false};
    list kept = {0};
    EACH(const char, name, names)
        if (!on_keys.count || !load_values(&self, name) || may_pass(&self, on_keys, key_set))
            list_add(q, &kept, name);
    const bool fits = kept.count * (keys.count + 1) < MAX_QUERY_NODES / 4;
    if (self.is_unsure && kept.count >= MIN_PARTITIONS_TO_QUERY && fits)
        kept = query_names(&self, kept, only_on_keys);
    return kept;
}
