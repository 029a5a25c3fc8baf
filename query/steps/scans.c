/*
 * scans.c - streams that read a table or VALUES.
 *
 * A batch of a table is first narrowed by one loop for each test, which reads only that test's
 * columns. The main loop then reads the others for the rows that are left.
 */
#include "query/functions/table.h"
#include "query/runtime/batches.h"
#include "query/steps/stream.h"

static size_t items_of(size_t field)
{
    return field | (size_t)1 << SQL_FIELD_SHIFT;
}

/* Opens a loop over the batch's rows. Gives the bindings of the columns, and a place to load them.
 */
static list open_rows(code *c, const relation *scan, text **loads)
{
    *loads = code_gap(c, c->out);
    line(c, "for (size_t i = 0; i < rows.count; i++) {");
    line(c, "size_t row = mr_selected(rows, i);");
    line(c, "sql_next_row();");
    list bindings = {0};
    EACH(const column, each, scan->columns) {
        const size_t field = scan->fields[bindings.count];
        binding *bound = code_bind(c, each, query_format(c->q, "SQL_AT(column%zu, row)", field));
        if (each->schema->id == MR_SCHEMA_ARRAY && !(field >> SQL_FIELD_SHIFT))
            bound->items =
                NEW(c->q, binding,
                    .name = query_format(c->q, "SQL_AT(column%zu, row)", items_of(field)));
        list_add(c->q, &bindings, bound);
    }
    return bindings;
}

static void load_column(code *c, const binding *bound, size_t field, text *loads)
{
    if (bound && bound->is_used)
        line_in(c, loads, "SQL_LOAD_COLUMN(column%zu, batch, %zu, rows);", field, field);
}

static void load_columns(code *c, const relation *scan, list bindings, text *loads)
{
    for (size_t i = 0; i < bindings.count; i++) {
        const binding *bound = bindings.items[i];
        load_column(c, bound, scan->fields[i], loads);
        load_column(c, bound->items, items_of(scan->fields[i]), loads);
    }
}

stream *scan_stream(step_maker *maker, const relation *scan)
{
    stream *made = map_stream(maker, scan->table, NULL);
    code *c = made->c;
    made->scan = scan;
    made->scanned = substitution_of_columns(c->q, scan->columns, scan->columns);
    line_in(c, &c->setup, "if (!sql_check_table(%s)) return;",
            code_string(c, scan->table->schema->text));
    for (size_t i = 0; i < scan->columns.count; i++)
        line_in(c, &c->setup, "mr_input_want(task, %u);", (unsigned)scan->fields[i]);
    apply_key_filters(maker, made);
    made->tests = code_gap(c, &c->body);
    made->last_passes = code_gap(c, &c->body);
    made->bindings = open_rows(c, scan, &made->loads);
    made->row_start = code_gap(c, c->out);
    c->open_loops++;
    return made;
}

void load_scanned_columns(stream *self)
{
    load_columns(self->c, self->scan, self->bindings, self->loads);
}

void declare_passed(stream *self)
{
    if (!self->has_tests)
        line_in(self->c, self->start, "uint16_t passed[MR_MAX_BATCH_ROWS];");
    self->has_tests = true;
}

bool as_scanned(const stream *self, list *values)
{
    query *q = self->c->q;
    if (!self->scan)
        return false;
    *values = expressions_rewrite(q, *values, apply_substitution, (void *)&self->scanned);
    column_set own = column_set_of(q, self->scan->columns);
    EACH(const expression, each, *values)
        if (!uses_only(q, each, own) || is_volatile(q, each))
            return false;
    return true;
}

const char *memo_entry(stream *self, text *before, const char *memo, list values)
{
    code *c = self->c;
    column_uses uses = {0};
    if (!as_scanned(self, &values))
        return NULL;
    EACH(const expression, each, values)
        add_uses(c->q, &uses, each);
    if (!uses.columns.count || uses.columns.count > SQL_MAX_MEMO_COLUMNS)
        return NULL;
    const char *entries = code_name(c, "entries");
    list fields = {0};
    list terms = {0};
    for (size_t i = 0; i < self->scan->columns.count; i++) {
        if (!column_set_has(uses.seen, self->scan->columns.items[i]))
            continue;
        code_column(c, self->scan->columns.items[i]); /* so that it is loaded */
        const char *stride =
            terms.count ? query_format(c->q, " * %s.strides[%zu]", memo, terms.count) : "";
        list_add(c->q, &fields, query_format(c->q, "%zu", self->scan->fields[i]));
        list_add(c->q, &terms,
                 query_format(c->q, "column%zu.codes[row]%s", self->scan->fields[i], stride));
    }
    line_in(c, before, "uint32_t *%s = sql_recall(&%s, batch, rows, (const size_t[]){%s}, %zu);",
            entries, memo, query_join(c->q, fields, ", "), fields.count);
    const char *entry = code_name(c, "entry");
    line(c, "uint32_t *%s = %s ? &%s[%s] : &(uint32_t){0};", entry, entries, entries,
         query_join(c->q, terms, " + "));
    return entry;
}

void add_pass(stream *self, text *where, const char *condition, pass_fn *pass, const void *context)
{
    code *c = self->c;
    binding **bindings = c->bindings;
    size_t binding_count = c->binding_count;
    text *out = c->out;
    c->binding_count = 0;
    c->out = where;
    line(c, "%s{", condition ? query_format(c->q, "if (%s) ", condition) : "");
    text *before;
    list own = open_rows(c, self->scan, &before);
    text *loads = code_gap(c, before);
    text after = {0};
    pass(self, context, before, &after);
    line(c, "}");
    list_add_all(c->q, &where->parts, after.parts);
    line(c, "}");
    load_columns(c, self->scan, own, loads);
    c->bindings = bindings;
    c->binding_count = binding_count;
    c->out = out;
}

/* Makes a pass keep only the rows for which a C expression is 1. */
static void keep_rows(stream *self, const char *passes, text *before, text *after)
{
    code *c = self->c;
    declare_passed(self);
    line_in(c, before, "size_t count = 0;");
    line(c, "passed[count] = (uint16_t)row;");
    line(c, "count += %s;", passes);
    line_in(c, after, "rows = (mr_selection){passed, count};");
    line_in(c, after, "if (!count) return;");
}

static bool is_exact_number(const mr_schema *schema)
{
    return is_whole(schema) || schema->id == MR_SCHEMA_DECIMAL;
}

static int whole_digits(query *q, const mr_schema *exact)
{
    return as_decimal(q, exact)->precision - exact->scale;
}

/* The table's number for the column that `value` is, perhaps in a wider type; otherwise -1. */
static long field_of(const stream *self, const expression *value)
{
    const expression *from = is_call_of(value, "cast") ? value->arguments.items[0] : NULL;
    if (from && is_exact_number(from->schema) && is_exact_number(value->schema) &&
        value->schema->scale >= from->schema->scale &&
        whole_digits(self->c->q, value->schema) >= whole_digits(self->c->q, from->schema))
        value = from;
    for (size_t i = 0; value->schema->id < MR_SCHEMA_ARRAY && i < self->scan->columns.count; i++)
        if (self->scan->columns.items[i] == value->column &&
            !(self->scan->fields[i] >> SQL_FIELD_SHIFT))
            return (long)self->scan->fields[i];
    return -1;
}

/* Literals are read from the parameters, so a long list makes no more code. */
static void require(code *c, long field, const char *comparison, list operands)
{
    size_t first = c->parameters.count;
    EACH(const expression, each, operands)
        code_parameter(c, each->schema, each->literal);
    for (size_t i = 0; i < operands.count; i++)
        if (((const expression *)operands.items[i])->kind != EXPRESSION_LITERAL)
            line_in(c, &c->setup, "((mr_value *)%s_parameters)[%zu] = %s;", c->job, first + i,
                    emit_constant(c, operands.items[i]));
    line_in(c, &c->setup, "sql_require(%ld, %s, %s_parameters + %zu, %zu);", field, comparison,
            c->job, first, operands.count);
}

/* Hands a test of one column against constants to the scan, which can skip whole pages by it. */
static bool give_to_scan(stream *self, const expression *test)
{
    static const struct {
        const char *function;
        const char *comparisons[2]; /* with the column first, and with it second */
    } tests[] = {{"=", {"MR_EQUAL", "MR_EQUAL"}},
                 {"<>", {"MR_NOT_EQUAL", "MR_NOT_EQUAL"}},
                 {"<", {"MR_LESS", "MR_GREATER"}},
                 {"<=", {"MR_LESS_OR_EQUAL", "MR_GREATER_OR_EQUAL"}},
                 {">", {"MR_GREATER", "MR_LESS"}},
                 {">=", {"MR_GREATER_OR_EQUAL", "MR_LESS_OR_EQUAL"}},
                 {"in", {"MR_EQUAL"}},
                 {"between", {"MR_GREATER_OR_EQUAL"}},
                 {"isnull", {"MR_IS_NULL"}},
                 {"isnotnull", {"MR_IS_NOT_NULL"}}};
    query *q = self->c->q;
    if (!test->arguments.count)
        return false;
    size_t tested = test->arguments.count == 2 && is_constant(q, test->arguments.items[0]);
    const char *comparison = NULL;
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        if (is_call_of(test, tests[i].function))
            comparison = tests[i].comparisons[tested];
    long field = comparison ? field_of(self, test->arguments.items[tested]) : -1;
    list operands = {0};
    for (size_t i = 0; field >= 0 && i < test->arguments.count; i++) {
        if (i != tested && !is_constant(q, test->arguments.items[i]))
            return false;
        if (i != tested)
            list_add(q, &operands, test->arguments.items[i]);
    }
    if (field < 0)
        return false;
    if (is_call_of(test, "between")) {
        require(self->c, field, "MR_LESS_OR_EQUAL", LIST(q, test->arguments.items[2]));
        operands.count = 1;
    }
    require(self->c, field, comparison, operands);
    return self->input->has_conditions = true;
}

static bool is_text_column(const expression *part)
{
    return part->column && part->schema->id == MR_SCHEMA_STRING;
}

/* A test of text is slow, so it is made once for each of a dictionary's values. */
static void test_condition(stream *self, const void *condition, text *before, text *after)
{
    code *c = self->c;
    const char *entry =
        expression_find(c->q, condition, is_text_column)
            ? memo_entry(self, before, code_static(c, "sql_memo", "memo"), LIST(c->q, condition))
            : NULL;
    if (entry)
        line(c, "if (!*%s) {", entry);
    const char *passes = query_format(c->q, "sql_is_true(%s)", emit_value(c, condition));
    if (entry) {
        line(c, "*%s = 1 + %s;", entry, passes);
        line(c, "}");
    }
    keep_rows(self, entry ? query_format(c->q, "*%s - 1", entry) : passes, before, after);
}

void filter_scan(stream *self, const expression *condition)
{
    list tests = conjuncts_of(self->c->q, condition);
    EACH(const expression, test, tests)
        if (!give_to_scan(self, test))
            add_pass(self, self->tests, NULL, test_condition, test);
}

typedef struct join_test {
    const char *joined;
    const char *lookahead;
    list keys;
    bool is_by_number;
    bool drops;
} join_test;

static void test_join(stream *self, const void *context, text *before, text *after)
{
    code *c = self->c;
    const join_test *test = context;
    list keys = emit_values(c, test->keys);
    line(c, "%s.keys[row] = %s%s;", test->lookahead,
         test->is_by_number ? (char *)keys.items[0] : emit_hash(c, test->keys, keys),
         test->is_by_number ? ".integer" : "");
    if (test->drops)
        declare_passed(self);
    line_in(c, after, "rows = sql_expect_matches(&%s, &%s, rows, %s);", test->lookahead,
            test->joined, test->drops ? "passed" : "NULL");
    line_in(c, after, "if (!rows.count) return;");
}

void expect_matches(stream *self, const char *joined, const char *is_open, list keys,
                    bool is_by_number, bool drops)
{
    query *q = self->c->q;
    if (!self->tests || !keys.count || !as_scanned(self, &keys))
        return;
    /* Computing a key may fail, so an outer join's waits for whatever else drops rows. */
    const bool may_compute = drops || (self->tables.count == 1 && self->c->open_loops == 1);
    EACH(const expression, key, keys)
        if (needs_guard(q, key) || (!may_compute && !column_within(key)))
            return;
    const char *lookahead = code_static(self->c, "sql_lookahead", "ahead");
    line_in(self->c, self->last_passes, "%s.table = NULL;", lookahead);
    line_in(self->c, self->row_start, "sql_look_ahead(&%s, rows, i);", lookahead);
    const char *pays = query_format(q, "%s.needs_pass", joined);
    add_pass(self, self->last_passes, is_open ? query_format(q, "%s && %s", is_open, pays) : pays,
             test_join, &(join_test){joined, lookahead, keys, is_by_number, drops});
}

static const expression *cell(const relation *values, size_t row, size_t index)
{
    return ((const list *)values->rows.items[row])->items[index];
}

/* Literals are read from the parameters, so many rows make no more code. */
static const char *emit_cells(code *c, const relation *values, size_t index)
{
    size_t first = c->parameters.count;
    for (size_t row = 0; row < values->rows.count; row++) {
        const expression *each = cell(values, row, index);
        code_parameter(c, each->schema,
                       each->kind == EXPRESSION_LITERAL ? each->literal : mr_null());
    }
    const char *value = code_value(c, "%s_parameters[%zu + row]", c->job, first);
    for (size_t row = 0; row < values->rows.count; row++) {
        if (cell(values, row, index)->kind == EXPRESSION_LITERAL)
            continue;
        line(c, "if (row == %zu) {", row);
        line(c, "%s = %s;", value, emit_value(c, cell(values, row, index)));
        line(c, "}");
    }
    return value;
}

stream *values_stream(step_maker *maker, const relation *values, column_set needed)
{
    stream *made = map_stream(maker, NULL, NULL);
    code *c = made->c;
    open_loop(c, "for (size_t row = 0; row < %zu; row++) {", values->rows.count);
    line(c, "sql_next_row();");
    for (size_t i = 0; i < values->columns.count; i++)
        if (column_set_has(needed, values->columns.items[i]))
            code_bind(c, values->columns.items[i], emit_cells(c, values, i));
    return made;
}
