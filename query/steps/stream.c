/* stream.c - starting and ending streams, and the steps that they become. */
#include "query/steps/stream.h"

#include "query/runtime/task.h"

static const char *describe(query *q, const char *what, position place)
{
    return place.line ? query_format(q, "%s at line %d, column %d", what, place.line, place.column)
                      : what;
}

typedef struct given_name {
    const relation *owner;
    const char *stem;
    const char *name;
    int round; /* the last in which it was given */
} given_name;

/* When steps are made again, a relation gets the names that it had, so unchanged code is equal. */
static const char *new_name(step_maker *maker, const char *stem)
{
    step_limits *limits = maker->limits;
    int count = 0;
    EACH(given_name, each, limits->names) {
        if (strcmp(each->stem, stem) != 0)
            continue;
        count++;
        if (each->owner == maker->current && each->round != limits->rounds) {
            each->round = limits->rounds;
            return each->name;
        }
    }
    const char *name = query_format(maker->q, "%s%d", stem, count + 1);
    list_add(maker->q, &limits->names,
             NEW(maker->q, given_name, maker->current, stem, name, limits->rounds));
    return name;
}

query_step *new_step(step_maker *maker, step_reducers reducers, const char *what, position place)
{
    query *q = maker->q;
    return NEW(q, query_step, .job = new_name(maker, "step"),
               .description = describe(q, what, place), .index = SIZE_MAX, .reducers = reducers);
}

void step_set(query *q, query_step *self, const char *name, const char *value)
{
    list_add(q, &self->settings, NEW(q, step_setting, name, value));
}

static stream *new_stream(step_maker *maker, const char *phase)
{
    query *q = maker->q;
    code *c = code_new(q, new_name(maker, phase));
    return NEW(q, stream, .c = c, .start = code_gap(c, &c->body));
}

stream *map_stream(step_maker *maker, const table *from_table, query_step *from_step)
{
    stream *made = new_stream(maker, "map");
    made->input = NEW(maker->q, step_input, from_table, from_step, made->c, false);
    return made;
}

stream *reduce_stream(step_maker *maker, query_step *step)
{
    stream *made = new_stream(maker, "reduce");
    made->step = step;
    step->reducer = made->c;
    return made;
}

static void add_once(query *q, list *steps, const query_step *added)
{
    if (!list_holds(*steps, added))
        list_add(q, steps, added);
}

void end_stream(query *q, stream *self, query_step *step)
{
    close_loops(self->c);
    if (self->scan)
        load_scanned_columns(self);
    if (self->input)
        list_add(q, &step->inputs, self->input);
    else if (!self->has_state && !self->c->cleanup.parts.count)
        list_add(q, &step->job_fields, ".independent_keys = true");
    EACH(const opened_table, each, self->tables) {
        add_once(q, &step->broadcasts, each->table->step);
        if (each->is_probed)
            add_once(q, &step->probed, each->table->step);
    }
}

void end_in_shuffle(query *q, stream *self, query_step *to, const char *key_type)
{
    if (!to->inputs.count && !to->shuffles.count)
        step_set(q, to, SQL_KEY_TYPE, key_type);
    end_stream(q, self, self->step ? self->step : to);
    if (!self->step)
        return;
    step_set(q, self->step, SQL_KEY_TYPE ".output", key_type);
    list_add(q, &to->shuffles, self->step);
}

query_step *end_in_output(step_maker *maker, list streams, list columns, sink_fn *sink,
                          const void *context)
{
    const stream *first = streams.items[0];
    query_step *step = streams.count == 1 ? first->step : NULL;
    if (!step)
        step = new_step(maker, NO_REDUCERS,
                        streams.count > 1 ? "union"
                        : first->scan     ? "scan"
                                          : "select",
                        first->scan ? first->scan->place : (position){0});
    EACH(stream, each, streams) {
        if (each->step && each->step != step)
            each = read_stored(maker, store_rows(maker, LIST(maker->q, each), columns), columns);
        sink(each, context);
        end_stream(maker->q, each, step);
    }
    return step;
}

static void write_blocks(stream *self, const void *like)
{
    code *c = self->c;
    list values = emit_values(c, *(const list *)like);
    emit_row(c, open_writer(c, 0, "0"), *(const list *)like, values);
}

query_step *store_rows(step_maker *maker, list streams, list columns)
{
    list like = expressions_for(maker->q, columns);
    return end_in_output(maker, streams, columns, write_blocks, &like);
}

stream *read_stored(step_maker *maker, query_step *from, list columns)
{
    stream *made = map_stream(maker, NULL, from);
    code *c = made->c;
    line(c, "const char *end = value.data + value.size;");
    open_loop(c, "for (const char *at = value.data + 1 + SQL_HEADER; at != end;) {");
    line(c, "sql_next_row();");
    list like = expressions_for(maker->q, columns);
    list values = declare_values(c, like);
    take_record(c, "at", like, values);
    if (!like.count)
        line(c, "at++;");
    bind_values(c, like, values);
    return made;
}
