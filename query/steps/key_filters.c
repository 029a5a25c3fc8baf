/* key_filters.c - lets the keys of a broadcast narrow the scans below the join's other side. */
#include "query/runtime/task.h"
#include "query/steps/stream.h"

typedef struct key_filter {
    const relation *scan;
    size_t field;
    const broadcast_table *keys;
    size_t number; /* which of its keys */
    const mr_schema *schema;
} key_filter;

const column *column_within(const expression *value)
{
    const expression *from = is_call_of(value, "cast") ? value->arguments.items[0] : NULL;
    bool widens = from && from->schema->id >= MR_SCHEMA_TINYINT &&
                  from->schema->id < value->schema->id && value->schema->id <= MR_SCHEMA_BIGINT;
    return (widens ? from : value)->column;
}

static const column *defined_from(list definitions, const column *defined)
{
    EACH(const definition, each, definitions)
        if (each->column == defined)
            return column_within(each->value);
    return NULL;
}

static bool partitions_by(const relation *windows, const column *key)
{
    const definition *first = windows->definitions.count ? windows->definitions.items[0] : NULL;
    if (first)
        EACH(const expression, each, first->value->over->partition)
            if (each->column == key)
                return true;
    return false;
}

void find_sources(query *q, const relation *rows, const column *key, list *found)
{
    long place = list_index(rows->columns, key);
    if (place < 0)
        return;
    switch (rows->kind) {
    case RELATION_SCAN:
        if (!(rows->fields[place] >> SQL_FIELD_SHIFT))
            list_add(q, found, NEW(q, column_source, rows, rows->fields[place], false));
        return;
    case RELATION_UNION:
        EACH(const relation, input, rows->inputs)
            find_sources(q, input, input->columns.items[place], found);
        return;
    case RELATION_JOIN:
        if (rows->join != JOIN_FULL && rows->join != JOIN_RIGHT)
            find_sources(q, relation_input(rows, 0), key, found);
        if (rows->join == JOIN_INNER || rows->join == JOIN_RIGHT)
            find_sources(q, relation_input(rows, 1), key, found);
        return;
    case RELATION_PROJECT:
        key = defined_from(rows->definitions, key);
        break;
    case RELATION_AGGREGATE:
        key = rows->set_count ? NULL : defined_from(rows->keys, key);
        break;
    case RELATION_WINDOW:
        key = partitions_by(rows, key) ? key : NULL;
        break;
    case RELATION_FILTER:
    case RELATION_GENERATE:
        break;
    default:
        return;
    }
    size_t first = found->count;
    find_sources(q, relation_input(rows, 0), key, found);
    for (size_t i = first; rows->kind == RELATION_AGGREGATE && i < found->count; i++)
        ((column_source *)found->items[i])->is_grouped = true;
}

void plan_key_filters(step_maker *maker, const broadcast_table *keys, const relation *rows,
                      list tested)
{
    query *q = maker->q;
    for (size_t i = 0; i < keys->number_count; i++) {
        const expression *key = tested.items[i];
        list sources = {0};
        find_sources(q, rows, column_within(key), &sources);
        EACH(const column_source, each, sources)
            list_add(q, &maker->key_filters,
                     NEW(q, key_filter, each->scan, each->field, keys, i, key->schema));
    }
}

static bool has_union(const relation *rows)
{
    bool found = rows->kind == RELATION_UNION;
    EACH(const relation, input, rows->inputs)
        found = found || has_union(input);
    return found;
}

/* A row whose key fails such a filter is dropped by a join, before this one or after it. */
void lend_key_filters(step_maker *maker, const relation *from, const expression *from_key,
                      const relation *to, const expression *to_key)
{
    query *q = maker->q;
    list lenders = {0};
    list borrowers = {0};
    find_sources(q, from, column_within(from_key), &lenders);
    find_sources(q, to, column_within(to_key), &borrowers);
    if (!lenders.count || has_union(from))
        return;
    const column_source *lender = lenders.items[0];
    EACH(const key_filter, each, maker->key_filters) {
        if (each->scan != lender->scan || each->field != lender->field ||
            each->schema != to_key->schema || !each->keys->is_selective)
            continue;
        EACH(const column_source, borrower, borrowers)
            list_add(q, &maker->key_filters,
                     NEW(q, key_filter, borrower->scan, borrower->field, each->keys, each->number,
                         each->schema));
    }
}

const char *open_table(stream *self, const broadcast_table *wanted, bool is_probed)
{
    code *c = self->c;
    opened_table *found = NULL;
    EACH(opened_table, each, self->tables)
        found = each->table == wanted ? each : found;
    if (!found) {
        found = NEW(c->q, opened_table, wanted, code_static(c, "sql_table", "table"),
                    code_gap(c, &c->setup), false);
        list_add(c->q, &self->tables, found);
    }
    found->is_probed |= is_probed;
    if (is_probed || !found->call->line)
        found->call->line = query_format(c->q, "if (!sql_table_open(&%s, \"%s\", %s, %s)) return;",
                                         found->name, wanted->step->job, wanted->numbers,
                                         is_probed ? wanted->use : "SQL_ONLY_FILTERS");
    return found->name;
}

void apply_key_filters(step_maker *maker, stream *self)
{
    code *c = self->c;
    const char *filters = NULL;
    EACH(const key_filter, each, maker->key_filters) {
        if (each->scan != self->scan)
            continue;
        filters = filters ? filters : code_static(c, "sql_key_filters", "filters");
        const char *keys = open_table(self, each->keys, false);
        line_in(c, &c->setup, "sql_add_key_filter(&%s, %zu, &%s.numbers[%zu], %s);", filters,
                each->field, keys, each->number, code_tag(c, each->schema));
    }
    if (!filters)
        return;
    self->input->has_conditions = true;
    declare_passed(self);
    line(c, "rows = sql_filter_by_keys(&%s, batch, rows, passed);", filters);
    line(c, "if (!rows.count) return;");
}
