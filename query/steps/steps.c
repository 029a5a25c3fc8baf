/* steps.c - walks a plan from its scans to its result. */
#include "query/runtime/task.h"
#include "query/steps/stream.h"

typedef struct stored_relation {
    const shared_relation *shared;
    query_step *step;
} stored_relation;

column_set needed_below(query *q, relation *rows, column_set needed)
{
    column_uses uses = {0};
    if (needed.count)
        uses.seen = (column_set){query_copy(q, needed.words, needed.count * sizeof *needed.words),
                                 needed.count};
    add_uses_of_relation(q, &uses, rows);
    return uses.seen;
}

static query_step *store_shared(step_maker *maker, const shared_relation *shared)
{
    EACH(const stored_relation, each, maker->stored)
        if (each->shared == shared)
            return each->step;
    list columns = shared->root->columns;
    list streams = maker->has_branches && shared->branches
                       ? branch_streams(maker, shared, columns)
                       : streams_of(maker, shared->root, column_set_of(maker->q, columns));
    query_step *step = store_rows(maker, streams, columns);
    list_add(maker->q, &maker->stored, NEW(maker->q, stored_relation, shared, step));
    return step;
}

static void add_definitions(stream *self, list definitions, column_set needed)
{
    code *c = self->c;
    EACH(const definition, each, definitions) {
        const column *renamed = each->value->column;
        if (!column_set_has(needed, each->column) || renamed == each->column)
            continue;
        const expression *scanned = apply_substitution(c->q, &self->scanned, each->value);
        if (scanned)
            substitute(c->q, &self->scanned, each->column, scanned);
        for (size_t i = 0; i < self->spread.count; i++)
            if (self->spread.items[i] == renamed)
                self->spread.items[i] = (void *)each->column;
        if (renamed)
            code_rename(c, renamed, each->column);
        else
            code_bind(c, each->column, emit_value(c, each->value));
        self->has_state |= is_volatile(c->q, each->value);
    }
}

static list union_streams(step_maker *maker, const relation *all, column_set needed)
{
    query *q = maker->q;
    list streams = {0};
    EACH(relation, input, all->inputs)
        list_add_all(q, &streams,
                     streams_of(maker, relation_rename(q, input, all->columns), needed));
    return streams;
}

static list project_streams(step_maker *maker, const relation *project, column_set needed)
{
    column_uses uses = {0};
    EACH(const definition, each, project->definitions)
        if (column_set_has(needed, each->column))
            add_uses(maker->q, &uses, each->value);
    list streams = streams_of(maker, relation_input(project, 0), uses.seen);
    EACH(stream, each, streams)
        add_definitions(each, project->definitions, needed);
    return streams;
}

static list filter_streams(step_maker *maker, relation *filter, column_set needed)
{
    query *q = maker->q;
    limit_window(q, filter);
    list streams = streams_of(maker, relation_input(filter, 0), needed_below(q, filter, needed));
    list tests = conjuncts_of(q, filter->condition);
    EACH(stream, each, streams) {
        each->has_state |= is_volatile(q, filter->condition);
        if (relation_input(filter, 0)->kind == RELATION_SCAN)
            filter_scan(each, filter->condition);
        else
            EACH(const expression, test, tests)
                line(each->c, "if (!sql_is_true(%s)) continue;", emit_value(each->c, test));
    }
    return streams;
}

static list streams_by_kind(step_maker *maker, relation *rows, column_set needed)
{
    query *q = maker->q;
    switch (rows->kind) {
    case RELATION_SCAN:
        return LIST(q, scan_stream(maker, rows));
    case RELATION_VALUES:
        return LIST(q, values_stream(maker, rows, needed));
    case RELATION_SHARED:
        return LIST(q, read_stored(maker, store_shared(maker, rows->shared), rows->columns));
    case RELATION_FILTER:
        return filter_streams(maker, rows, needed);
    case RELATION_PROJECT:
        return project_streams(maker, rows, needed);
    case RELATION_JOIN:
        return join_streams(maker, rows, needed);
    case RELATION_AGGREGATE:
        return aggregate_streams(maker, rows, needed);
    case RELATION_WINDOW:
        return window_streams(maker, rows, needed);
    case RELATION_UNION:
        return union_streams(maker, rows, needed);
    case RELATION_SORT:
    case RELATION_DISTRIBUTE:
    case RELATION_LIMIT:
        return sort_streams(maker, rows, needed);
    case RELATION_GENERATE:
        return generate_streams(maker, rows, needed);
    case RELATION_TRANSFORM:
        return transform_streams(maker, rows, needed);
    default:
        query_fail(q, rows->place, "the plan still has a set operation; this is a fault in mrjob");
    }
}

list streams_of(step_maker *maker, relation *rows, column_set needed)
{
    bool is_joined = maker->is_joined;
    const relation *above = maker->current;
    maker->current = rows;
    maker->is_joined = joins_its_input(rows, is_joined);
    list streams = rows->kind == RELATION_SHARED && maker->has_branches && !is_joined
                       ? branch_streams(maker, rows->shared, rows->columns)
                       : streams_by_kind(maker, rows, needed);
    maker->is_joined = is_joined;
    maker->current = above;
    return streams;
}

static void write_result(stream *self, const void *context)
{
    const query_output *output = context;
    code *c = self->c;
    list values = emit_values(c, expressions_for(c->q, output->rows->columns));
    if (output->result->id == MR_SCHEMA_STRUCT)
        line(c,
             "mr_emit(task, mr_null(), mr_row_make(%s, (const mr_value[]){%s}, %zu, "
             "&sql_scratch));",
             code_schema(c, output->result), query_join(c->q, values, ", "), values.count);
    else
        line(c, "mr_emit(task, mr_null(), %s);", (char *)values.items[0]);
}

static void set_parameters(query *q, query_step *step, const code *c)
{
    mr_buffer all = {0};
    EACH(const char, each, c->parameters)
        mr_buffer_printf(&all, "%s%s", all.size ? "," : "", each);
    if (all.size)
        step_set(q, step, query_format(q, SQL_PARAMETERS "%s", c->job),
                 query_string(q, all.data, all.size));
    mr_buffer_free(&all);
}

static bool has_conditions(const query_step *step)
{
    EACH(const step_input, input, step->inputs)
        if (input->has_conditions)
            return true;
    return false;
}

static void add_in_order(query *q, list *steps, query_step *step)
{
    if (!step || step->index != SIZE_MAX)
        return;
    if (step->trunk) {
        add_in_order(q, steps, step->trunk);
        step->index = step->trunk->index;
        return;
    }
    EACH(const query_step, branch, step->branches)
        set_parameters(q, step, branch->reducer);
    EACH(query_step, earlier, step->broadcasts)
        add_in_order(q, steps, earlier);
    EACH(query_step, earlier, step->shuffles)
        add_in_order(q, steps, earlier);
    EACH(const step_input, input, step->inputs) {
        add_in_order(q, steps, input->from);
        set_parameters(q, step, input->mapper);
    }
    if (step->reducer)
        set_parameters(q, step, step->reducer);
    /* A user's function might give each map another constant to test for. */
    if (has_conditions(step) && !calls_users_code(q, step))
        step_set(q, step, SETTING_BALANCE, "true");
    step->index = steps->count;
    list_add(q, steps, step);
}

static void end_in_result(step_maker *maker, query_output *output)
{
    query *q = maker->q;
    list columns = output->rows->columns;
    maker->current = output->rows;
    list streams = streams_of(maker, output->rows, column_set_of(q, columns));
    /* An output has settings of its own, and so needs a step of its own. */
    const query_step *first = ((const stream *)streams.items[0])->step;
    if (streams.count == 1 && first && first->trunk)
        streams = LIST(q, read_stored(maker, store_rows(maker, streams, columns), columns));
    output->step = end_in_output(maker, streams, columns, write_result, output);
    step_set(q, output->step, SQL_RESULT_TYPE, output->result->type->name);
}

list make_output_steps(query *q, list outputs, step_limits *limits)
{
    step_maker maker = {.q = q, .limits = limits, .has_branches = outputs.count > 1};
    limits->rounds++;
    EACH(query_output, each, outputs)
        end_in_result(&maker, each);
    end_trunks(&maker);
    list steps = {0};
    EACH(const query_output, each, outputs)
        add_in_order(q, &steps, each->step);
    return steps;
}

list make_steps(query *q, relation *root, const mr_schema *result, step_limits *limits)
{
    return make_output_steps(q, LIST(q, NEW(q, query_output, root, result, NULL)), limits);
}
