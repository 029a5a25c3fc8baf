/* relations.c - gives each statement its plan, once, and has the operators that take one input. */
#include "query/pig/scope.h"

static pig_statement *input_of(const pig_statement *user)
{
    return ((const pig_input *)user->inputs.items[0])->from;
}

static void order_plan(query *q, pig_rows *rows, relation_kind kind, bool takes_usual)
{
    if (rows->order.count && !rows->is_sorted && (takes_usual || !rows->is_usual))
        rows->plan = relation_new(
            q, &(relation){.kind = kind, .inputs = LIST(q, rows->plan), .order = rows->order});
    rows->is_sorted = true;
}

void pig_sort_rows(query *q, pig_rows *rows, bool takes_usual)
{
    order_plan(q, rows, RELATION_SORT, takes_usual);
}

static void filter_rows(query *q, pig_rows *rows, const expression *condition)
{
    if (rows->group)
        pig_filter_groups(rows->group, condition);
    else
        rows->plan = relation_filter(q, rows->plan, condition);
}

static pig_rows bind_filter(pig_binder *self, const pig_statement *filter, pig_rows rows)
{
    query *q = self->q;
    pig_scope scope = pig_scope_of(self, &rows);
    const expression *condition =
        filter->kind == PIG_FILTER
            ? pig_bind_as(&scope, filter->term, MR_SCHEMA_BOOLEAN)
            : CALL(q, filter->place, "<", make_call(q, filter->place, "rand", (list){0}),
                   pig_bind_as(&scope, filter->term, MR_SCHEMA_DOUBLE));
    filter_rows(q, &rows, condition);
    return rows;
}

/* The fields go through a table function, so that no later filter can come before the test. */
static pig_rows bind_assert(pig_binder *self, const pig_statement *assertion, pig_rows rows)
{
    query *q = self->q;
    position place = assertion->place;
    pig_scope scope = pig_scope_of(self, &rows);
    list tested = LIST(q, pig_bind_as(&scope, assertion->term, MR_SCHEMA_BOOLEAN),
                       expression_of_value(q, mr_string(assertion->path), place));
    list values = LIST(q, expression_of_value(q, mr_int(1), place));
    list_add_all(q, &values, pig_values(q, rows.fields));
    list_add(q, &values,
             pig_call(q, place,
                      "?!sql_is_true($0) ? $0 : sql_fail($p, \"Assertion violated: %s\", $1.data)",
                      simple_schema(q, MR_SCHEMA_BOOLEAN), tested));
    values = pig_generate(q, &rows.plan, make_call(q, place, "stack", values));
    rows.fields = pig_with_values(q, rows.fields, values);
    return rows;
}

static pig_rows bind_distinct(query *q, position place, pig_rows rows)
{
    list values = pig_values(q, rows.fields);
    rows.plan = pig_define_all(q, rows.plan, &values);
    list keys = pig_keys(q, values);
    bool has_scales = false;
    EACH(const expression, each, values)
        has_scales |= pig_has_bigdecimal(each->schema);
    if (has_scales) {
        const expression *number =
            pig_add_window(q, &rows.plan, make_call(q, place, "row_number", (list){0}), keys,
                           pig_ascending(q, values));
        filter_rows(q, &rows,
                    CALL(q, place, "=", number, expression_of_value(q, mr_int(1), place)));
    } else {
        relation groups = {RELATION_AGGREGATE, place, .inputs = LIST(q, rows.plan)};
        for (size_t i = 0; i < values.count; i++) {
            const column *kept = define_once(q, &groups.keys, pig_at(keys, i));
            if (keys.items[i] != values.items[i])
                kept = define_once(q, &groups.definitions,
                                   CALL(q, place, "any_value", values.items[i]));
            values.items[i] = (void *)expression_of_column(q, kept, place);
        }
        rows.plan = relation_new(q, &groups);
    }
    rows.fields = pig_with_values(q, rows.fields, values);
    rows.order = pig_ascending(q, values);
    rows.is_usual = true;
    rows.is_sorted = false;
    return rows;
}

static pig_rows bind_limit(pig_binder *self, const pig_statement *limit, pig_rows rows)
{
    query *q = self->q;
    position place = limit->place;
    pig_scope scope = pig_scope_of(self, &rows);
    scope.fields = (list){0};
    const expression *count = pig_bind_as(&scope, limit->term, MR_SCHEMA_BIGINT);
    if (count->literal.tag && count->literal.integer >= 0) {
        pig_sort_rows(q, &rows, true);
        rows.plan = relation_new(q, &(relation){.kind = RELATION_LIMIT,
                                                .place = place,
                                                .inputs = LIST(q, rows.plan),
                                                .limit = count->literal.integer});
        return rows;
    }
    const expression *number = pig_add_window(
        q, &rows.plan, make_call(q, place, "row_number", (list){0}), (list){0}, rows.order);
    filter_rows(q, &rows, CALL(q, place, "<=", number, count));
    rows.is_sorted = true;
    return rows;
}

static pig_rows bind_order(pig_binder *self, const pig_statement *order, pig_rows rows)
{
    query *q = self->q;
    pig_scope scope = pig_scope_of(self, &rows);
    if (order->items.count)
        rows.order = pig_bind_order(&scope, order->items);
    rows.is_usual = false;
    rows.is_sorted = order->kind == PIG_RANK;
    if (order->kind == PIG_ORDER)
        return rows;
    const char *name = !order->items.count ? "row_number" : order->is_dense ? "dense_rank" : "rank";
    const expression *rank = pig_add_window(
        q, &rows.plan, make_call(q, order->place, name, (list){0}), (list){0}, rows.order);
    rank = pig_convert(q, order->place, rank, simple_schema(q, MR_SCHEMA_BIGINT));
    list fields = LIST(
        q,
        pig_named(q, pig_field_of(q, rank),
                  query_format(q, "rank_%s", ((const pig_input *)order->inputs.items[0])->name)));
    list_add_all(q, &fields, scope.fields);
    pig_set_fields(q, order->place, &rows, fields);
    rows.order = pig_ascending(q, LIST(q, rank));
    return rows;
}

static const char *stream_delimiter(query *q, const pig_function *format)
{
    if (!format)
        return "\t";
    const char *name = strrchr(format->name, '.') ? strrchr(format->name, '.') + 1 : format->name;
    if (strcmp(name, "PigStreaming") != 0 && strcmp(name, "PigStorage") != 0)
        query_fail(q, format->place, "%.100s is not supported for a command; use PigStreaming",
                   name);
    return format->arguments.count ? pig_delimiter(q, format->place, format->arguments.items[0])
                                   : "\t";
}

/* Tasks share their folder. So a command that names files runs in a new one, with links to the
 * others. */
static const char *shell_text(query *q, const pig_function *command)
{
    const char *in = command->input_file;
    const char *out = command->output_file;
    if (!in && !out)
        return command->command;
    return query_format(
        q,
        "run() (\n%s\n); own=$(mktemp -d) && trap 'rm -rf \"$own\"' EXIT && "
        "find \"$PWD/\" -mindepth 1 -maxdepth 1 -exec ln -s -t \"$own\" {} + && cd \"$own\" && "
        "rm -f './%s' './%s' && %srun%s",
        command->command, in ? in : out, out ? out : in,
        in ? query_format(q, "cat >'./%s' && ", in) : "",
        out ? query_format(q, " >&2 && cat './%s'", out) : "");
}

static pig_rows bind_stream(query *q, const pig_statement *stream, pig_rows rows)
{
    position place = stream->place;
    const pig_function *command = stream->function;
    /* The planner would drop a plain sort here. */
    order_plan(q, &rows, RELATION_DISTRIBUTE, false);
    list sent = LIST(q, pig_line_of(q, place, rows, stream_delimiter(q, command->input)));
    const column *line = column_new(q, "line", simple_schema(q, MR_SCHEMA_STRING));
    relation *plan =
        relation_new(q, &(relation){.kind = RELATION_TRANSFORM,
                                    .place = place,
                                    .inputs = LIST(q, pig_define_all(q, rows.plan, &sent)),
                                    .columns = LIST(q, line),
                                    .script = {shell_text(q, command), "\t", "\t",
                                               .uses_shell = true, .last_takes_rest = true}});
    /* The script runner reads the line \N as a null, as Hive does. In Pig it is plain text. */
    const expression *written = CALL(q, place, "coalesce", expression_of_column(q, line, place),
                                     expression_of_value(q, mr_string("\\N"), place));
    return pig_rows_of_lines(q, plan, written, stream_delimiter(q, command->output));
}

static pig_rows with_schema(query *q, const pig_statement *source, pig_rows rows)
{
    list fields = pig_row_fields(q, rows);
    pig_set_fields(q, source->place, &rows, pig_declare(q, source->place, fields, source->schema));
    return rows;
}

static pig_rows bind_operator(pig_binder *self, const pig_statement *from)
{
    query *q = self->q;
    switch (from->kind) {
    case PIG_LOAD:
    case PIG_NATIVE:
        return with_schema(q, from, self->load(self, from));
    case PIG_FILTER:
    case PIG_SAMPLE:
        return bind_filter(
            self, from,
            (from->kind == PIG_FILTER ? pig_bind : pig_bind_values)(self, input_of(from)));
    case PIG_FOREACH:
        return pig_bind_foreach(self, from, pig_bind(self, input_of(from)));
    case PIG_GROUP:
        return pig_bind_group(self, from);
    case PIG_JOIN:
    case PIG_CROSS:
        return pig_bind_join(self, from);
    case PIG_UNION:
        return pig_bind_union(self, from);
    case PIG_DISTINCT:
        return bind_distinct(q, from->place, pig_bind_values(self, input_of(from)));
    case PIG_ORDER:
    case PIG_RANK:
        return bind_order(self, from, pig_bind_values(self, input_of(from)));
    case PIG_LIMIT:
        return bind_limit(self, from, pig_bind_values(self, input_of(from)));
    case PIG_CUBE:
        return pig_bind_cube(self, from, pig_bind_values(self, input_of(from)));
    case PIG_STREAM:
        return with_schema(q, from, bind_stream(q, from, pig_bind_values(self, input_of(from))));
    case PIG_ASSERT:
        return bind_assert(self, from, pig_bind_values(self, input_of(from)));
    default:
        return pig_bind(self, input_of(from));
    }
}

static bool has_view(list fields)
{
    EACH(const pig_field, each, fields)
        if (each->view)
            return true;
    return false;
}

/* Makes a plan whose columns are the fields and then the keys of the order. */
static relation *columns_for(query *q, const pig_rows *rows)
{
    list definitions = {0};
    EACH(const pig_field, each, rows->fields)
        list_add(q, &definitions,
                 define(q, each->name ? each->name : query_format(q, "$%zu", definitions.count),
                        each->value));
    EACH(const sort_key, key, rows->order)
        list_add(q, &definitions, define(q, "order", key->value));
    return relation_project(q, rows->plan, definitions);
}

static pig_rows use_again(query *q, const pig_statement *from)
{
    pig_rows rows = *from->bound;
    rows.plan = relation_use(q, rows.plan->shared, from->place);
    list values = column_values(q, rows.plan->columns, from->place);
    rows.fields = pig_with_values(q, rows.fields, values);
    rows.order = (list){0};
    EACH(const sort_key, key, from->bound->order)
        list_add(q, &rows.order,
                 NEW(q, sort_key, values.items[rows.fields.count + rows.order.count],
                     key->descending, key->nulls_first));
    return rows;
}

/* Rows with views are bound anew for each use, since each use adds its own work to the group. */
pig_rows pig_bind(pig_binder *self, pig_statement *from)
{
    query *q = self->q;
    if (from->bound && from->generation == self->generation)
        return use_again(q, from);
    query_count_node(q, from->place, ++q->binding_depth);
    pig_rows rows = bind_operator(self, from);
    q->binding_depth--;
    if (rows.group && has_view(rows.fields))
        return rows;
    if (rows.group)
        pig_end_group(&rows, NULL);
    shared_relation *shared = NEW(q, shared_relation, from->alias, .root = columns_for(q, &rows));
    rows.plan = relation_use(q, shared, from->place);
    from->bound = query_copy(q, &rows, sizeof rows);
    from->generation = self->generation;
    return use_again(q, from);
}

pig_rows pig_bind_values(pig_binder *self, pig_statement *from)
{
    query *q = self->q;
    pig_rows rows = pig_bind(self, from);
    if (!rows.group)
        return rows;
    list fields = {0};
    EACH(const pig_field, each, rows.fields)
        list_add(q, &fields, pig_materialize(q, from->place, each));
    rows.fields = fields;
    pig_end_group(&rows, NULL);
    return rows;
}
