/* hot_keys.c - the code that spreads a shuffled join's commonest keys over the reducers. */
#include "query/runtime/hot_keys.h"

#include "base/bounds.h"
#include "query/planner/samples.h"
#include "query/steps/stream.h"

enum { MIN_SALTS = 8, SALTS_PER_REDUCER = 4, MAX_KEY_BYTES = 256 };
/* Sampling takes longer than one reducer would for the hot keys of a smaller side. */
enum { MIN_SAMPLED_BYTES = 32 << 20 };

typedef struct hot_key {
    const mr_value *values;
    const char *side;
} hot_key;

/* Whether a parameter keeps its values exactly. */
static bool can_be_hot(const expression *key)
{
    mr_schema_id id = key->schema->id;
    return (id >= MR_SCHEMA_BOOLEAN && id <= MR_SCHEMA_BIGINT) || id == MR_SCHEMA_STRING ||
           id == MR_SCHEMA_DECIMAL || id == MR_SCHEMA_DATE || id == MR_SCHEMA_TIMESTAMP;
}

/* The scan's field for each key, or NULL unless all come from it. */
static const size_t *fields_in(query *q, const relation *scan, const relation *rows, list keys)
{
    size_t *fields = query_alloc(q, keys.count * sizeof *fields);
    size_t count = 0;
    EACH(const expression, key, keys) {
        list sources = {0};
        find_sources(q, rows, column_within(key), &sources);
        EACH(const column_source, each, sources)
            if (each->scan == scan && !each->is_grouped && can_be_hot(key))
                fields[count++] = each->field;
    }
    return count == keys.count ? fields : NULL;
}

static bool is_short(const mr_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i].tag == MR_TEXT && values[i].size > MAX_KEY_BYTES)
            return false;
    return true;
}

void find_hot_keys(step_maker *maker, hot_keys *self, const relation *rows, list keys,
                   const char *side)
{
    query *q = maker->q;
    list sources = {0};
    const uint64_t least = size_min(maker->limits->broadcast_bytes, MIN_SAMPLED_BYTES);
    if (keys.count && maker->limits->reducers > 1 && rows->estimated_bytes > (double)least)
        find_sources(q, rows, column_within(keys.items[0]), &sources);
    self->like = keys;
    self->salts = (int)size_clamp((size_t)maker->limits->reducers * SALTS_PER_REDUCER, MIN_SALTS,
                                  SQL_MAX_SALTS);
    EACH(const column_source, source, sources) {
        const size_t *fields = fields_in(q, source->scan, rows, keys);
        list common = fields ? common_values(q, source->scan->table, fields, keys.count,
                                             SQL_MAX_HOT_KEYS - self->found.count)
                             : (list){0};
        EACH(const mr_value, values, common)
            if (is_short(values, keys.count))
                list_add(q, &self->found, NEW(q, hot_key, values, side));
    }
}

/* Gives the name of an sql_hot_keys. */
static const char *declare_keys(code *c, const hot_keys *self)
{
    const char *name = code_static(c, "sql_hot_keys", "hot");
    text *out = c->out;
    c->out = &c->setup;
    EACH(const hot_key, key, self->found) {
        list values = {0};
        size_t first = c->parameters.count;
        EACH(const expression, each, self->like)
            list_add(c->q, &values, code_parameter(c, each->schema, key->values[values.count]));
        line(c, "sql_add_hot_key(&%s, %s, %s_parameters + %zu, %s);", name,
             emit_hash(c, self->like, values), c->job, first, key->side);
    }
    c->out = out;
    return name;
}

void emit_salted_record(code *c, const hot_keys *self, const char *side, const char *writer,
                        const char *hash, list like, list values)
{
    if (!self->found.count) {
        emit_record(c, writer, hash, like, values);
        return;
    }
    const char *keys = declare_keys(c, self);
    list hot_values = {0};
    while (hot_values.count < self->like.count)
        list_add(c->q, &hot_values, query_format(c->q, "hot->values[%zu]", hot_values.count));
    line(c, "{");
    line(c, "sql_hot_key *hot = sql_find_hot_key(&%s, %s);", keys, hash);
    line(c, "uint64_t salt = 0;");
    line(c, "uint64_t last_salt = hot && hot->side != %s ? %d : 0;", side, self->salts - 1);
    line(c, "if (hot && hot->side == %s) {", side);
    line(c, "if (%s) salt = last_salt = hot->turns++ %% %d;",
         same_values(c, self->like, values, hot_values), self->salts);
    line(c, "}");
    line(c, "for (; salt <= last_salt; salt++) {");
    emit_record(c, writer, query_format(c->q, "sql_salted(%s, salt)", hash), like, values);
    line(c, "}");
    line(c, "}");
}

const char *is_copy(code *c, const hot_keys *self, const char *side, const char *record, list keys)
{
    return query_format(c->q, "sql_is_copy(&%s, %s, %s, %s)", declare_keys(c, self), side,
                        emit_hash(c, self->like, keys), record);
}
