/* sorts.c - the code of ORDER BY, LIMIT, SORT BY and DISTRIBUTE BY, on the engine's own sort. */
#include "query/runtime/blocks.h"
#include "query/steps/stream.h"

enum { WINDOW_BLOCKS = 256 };

int order_flags(const sort_key *key)
{
    return (key->descending ? MR_DESCENDING : 0) | (key->nulls_first ? 0 : MR_NULLS_LAST);
}

const char *bigint_parameter(code *c, int64_t number)
{
    return code_parameter(c, mr_schema_simple(c->q->task, MR_SCHEMA_BIGINT), mr_long(number));
}

/* Ends the function once `count` rows have come this far. Gives the C name of their number. */
static const char *stop_after(stream *self, int64_t count)
{
    code *c = self->c;
    const char *seen = code_static(c, "int64_t", "seen");
    const char *wanted = bigint_parameter(c, count);
    line_in(c, self->start, "if (%s == %s.integer) return;", seen, wanted);
    line(c, "if (%s == %s.integer) return;", seen, wanted);
    line(c, "%s++;", seen);
    self->has_state = true;
    self->tests = NULL;
    return seen;
}

static const char *open_sorter(code *c, const sort_plan *self)
{
    const char *sorter = code_static(c, "sql_sorter", "sorter");
    line_in(c, &c->cleanup, "sql_sorter_close(&%s);", sorter);
    const char *out =
        self->ranking ? query_format(c->q, "&%s", open_writer(c, WINDOW_BLOCKS, "0")) : "NULL";
    line_in(c, &c->setup, "sql_sorter_open(&%s, %s, %s, %s.integer);", sorter, out,
            self->ranking ? self->ranking : "SQL_ROW_NUMBER", bigint_parameter(c, self->limit));
    return sorter;
}

/* Most rows lose to the best so far by their first value, before any key is made of them. */
static void drop_by_first(code *c, const sort_key *key, const char *value, const char *sorter)
{
    const char *form = packed_form(key->value->schema);
    if (strstr("wide nested", form))
        return;
    line_in(c, &c->setup, "%s.first_tag = %s;", sorter, code_tag(c, key->value->schema));
    line_in(c, &c->setup, "%s.first_order = %d;", sorter, order_flags(key));
    const char *sign = key->descending ? "<" : ">";
    const char *member = strcmp(form, "real") == 0 ? "real" : "integer";
    line(c, "if (%s.first.tag && %s.tag && %s) continue;", sorter, value,
         strcmp(form, "bytes") == 0
             ? query_format(c->q, "sql_compare_starts(%s, %s.first) %s 0", value, sorter, sign)
             : query_format(c->q, "%s.%s %s %s.first.%s", value, member, sign, sorter, member));
}

static void write_sorted(code *c, const sort_plan *self, const char *sorter)
{
    list partition = emit_values(c, self->partition);
    const sort_key *first = self->order.count ? self->order.items[0] : NULL;
    const char *first_value = self->order.count ? emit_value(c, first->value) : NULL;
    if (self->order.count && !partition.count && self->limit != INT64_MAX)
        drop_by_first(c, first, first_value, sorter);
    const char *hash = emit_spread_hash(c, self->partition, partition, self->spread);
    line(c, "sql_begin_keyed(&%s, %s);", sorter, hash);
    for (size_t i = 0; self->ranking && i < partition.count; i++)
        line(c, "sql_add_to_partition(&%s, %s);", sorter, (char *)partition.items[i]);
    for (size_t i = 0; i < self->order.count; i++) {
        const sort_key *key = self->order.items[i];
        line(c, "sql_append_key(%s.to, %s, %d);", sorter,
             i ? emit_value(c, key->value) : first_value, order_flags(key));
        if (self->limit != INT64_MAX && (!i || i + 1 == self->order.count))
            line(c, "if (%s.bound && sql_is_beyond_bound(&%s)) continue;", sorter, sorter);
    }
    list values = emit_values(c, self->like);
    const char *at = code_name(c, "at");
    line(c, "char *%s = sql_begin_values(&%s, %s + SQL_PACKED_BYTES);", at, sorter,
         packed_size(c, self->like, values));
    emit_put(c, at, self->like, values);
    if (!self->ranking && partition.count)
        line(c, "%s = sql_put_long(%s, mr_long((int64_t)%s));", at, at, hash);
    line(c, "sql_end_keyed(&%s, %s);", sorter, at);
}

void end_in_sort(query *q, list streams, query_step *step, sort_plan wanted)
{
    if (!wanted.ranking && wanted.partition.count)
        list_add(q, &step->job_fields, ".partition = sql_partition");
    EACH(stream, each, streams) {
        write_sorted(each->c, &wanted, open_sorter(each->c, &wanted));
        end_in_shuffle(q, each, step, wanted.ranking ? SQL_BLOCK_KEY : "BytesWritable");
    }
}

void gather_sorted(stream *rows, const char *runs, const sort_plan *wanted)
{
    code *c = rows->c;
    const char *sorter = code_static(c, "sql_sorter", "sorter");
    line_in(c, &c->setup, "sql_sorter_open(&%s, NULL, SQL_ROW_NUMBER, INT64_MAX);", sorter);
    line_in(c, &c->setup, "%s.window = &%s;", sorter, runs);
    write_sorted(c, wanted, sorter);
    close_loops(c);
    rows->step->added_windows++;
}

list sort_streams(step_maker *maker, relation *rows, column_set needed)
{
    query *q = maker->q;
    const relation *limit = rows->kind == RELATION_LIMIT ? rows : NULL;
    if (limit && relation_input(limit, 0)->kind == RELATION_SORT)
        rows = relation_input(limit, 0);
    sort_plan wanted = {.partition = rows->partition, .order = rows->order, .limit = INT64_MAX};
    if (limit && limit->limit < INT64_MAX - limit->offset)
        wanted.limit = limit->limit + limit->offset;
    add_needed(q, &wanted.like, rows->columns, needed);

    list inputs = streams_of(maker, relation_input(rows, 0), needed_below(q, rows, needed));
    if (rows == limit)
        EACH(stream, each, inputs)
            stop_after(each, wanted.limit);
    query_step *step = new_step(maker, rows->partition.count ? MANY_REDUCERS : ONE_REDUCER,
                                rows == limit ? "limit" : "sort", rows->place);
    end_in_sort(q, inputs, step, wanted);

    stream *sorted = reduce_stream(maker, step);
    code *c = sorted->c;
    open_loop(c, "for (mr_value value; mr_next(values, &value);) {");
    line(c, "sql_next_row();");
    if (limit)
        line(c, "if (%s <= %s.integer) continue;", stop_after(sorted, wanted.limit),
             bigint_parameter(c, limit->offset));
    line(c, "const char *at = value.data;");
    list values = declare_values(c, wanted.like);
    emit_take(c, "at", wanted.like, values);
    bind_values(c, wanted.like, values);
    return LIST(q, sorted);
}
