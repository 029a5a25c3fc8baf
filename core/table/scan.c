#include "table/scan.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "context/settings.h"
#include "table/filter.h"
#include "table/partitions.h"
#include "table/record_scan.h"

#include <inttypes.h>

/* The tag of a value that could not be cast, until its row is left out. */
enum { BAD_VALUE = MR_OBJECT };

uint64_t mr_new_dictionary_id(void)
{
    static _Atomic uint64_t last;
    return ++last;
}

/* For mr_scan.wanted, which is indexed by the stored columns. */
static bool *wanted_columns(mr_task *task, const table *of, mr_arena *memory)
{
    if (!of->wanted)
        return NULL;
    bool *wanted = (bool *)mr_arena_take(memory, of->stored->count);
    for (size_t i = 0, count = 0; i < of->schema->count; i++)
        if (of->origins[i] != IN_FOLDERS)
            wanted[count++] = of->wanted[i];
    for (size_t i = 0; i < table_condition_count(of); i++) {
        int column = mr_schema_find(task, of->stored, table_conditions(of)[i].column);
        if (column >= 0)
            wanted[column] = true;
    }
    return wanted;
}

/* A format must not pass over rows by a column of its file that the table ignores. */
static void keep_stored_conditions(scan *self)
{
    mr_scan *request = &self->request;
    mr_condition *kept = (mr_condition *)mr_arena_take(
        &self->constants, (request->condition_count + 1) * sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < request->condition_count; i++)
        if (mr_schema_find(self->task, self->of->stored, request->conditions[i].column) >= 0)
            kept[count++] = request->conditions[i];
    request->conditions = kept;
    request->condition_count = count;
}

static bool open_scanner(scan *self)
{
    mr_task *task = self->task;
    table *of = self->of;
    const mr_input_format *format = self->format = format_of_file(task, of->format, self->split);
    if (!format)
        return false;
    self->request = (mr_scan){.table = of->stored,
                              .wanted = wanted_columns(task, of, &self->constants),
                              .conditions = table_conditions(of),
                              .condition_count = table_condition_count(of),
                              .checks_rows = mr_skips_bad_records(task, self->split),
                              .memory = of->scan_memory,
                              .is_declared = of->is_declared,
                              .source = of};
    if (of->has_fixed_partitions)
        keep_stored_conditions(self);
    self->calls = table_scans(of, format) ? format : &record_scan;
    self->scanner = table_scans(of, format)
                        ? format->open_scan(task, self->split, &self->request, &self->in_file)
                        : record_scan_open(task, format, self->split, &self->in_file);
    return task_expect(task, self->scanner && self->in_file, format->name);
}

static void close_scanner(scan *self)
{
    if (self->scanner)
        self->calls->close_scan(self->scanner);
    self->scanner = NULL;
}

static bool match_columns(scan *self)
{
    mr_task *task = self->task;
    const table *of = self->of;
    for (size_t i = 0; i < self->in_file->count; i++) {
        const char *name = self->in_file->names[i];
        int column = mr_schema_find(task, of->schema, name);
        if (column >= 0 && of->has_fixed_partitions && of->origins[column] == IN_FOLDERS)
            continue;
        if (column >= 0 && self->columns[column].in_file < 0)
            self->columns[column].in_file = (int)i;
        else if (!of->is_declared || !table_flag(task, of, SETTING_DROP_COLUMNS))
            return mr_fail(
                task,
                "it has the column \"%.100s\" of type %.200s, which %s lacks; name all "
                "the columns with --schema, or leave out the others with -D " SETTING_DROP_COLUMNS
                "=true",
                name, self->in_file->children[i]->text, of->is_declared ? "--schema" : "the table");
    }
    for (size_t i = 0; i < of->schema->count; i++)
        if (self->columns[i].in_file < 0 && of->origins[i] != IN_FILES &&
            !partitions_value(task, of, i, self->split->path, &self->columns[i].constant,
                              &self->constants))
            return false;
    return task_ok(task);
}

/* A constant is tested at once. Returns false if it fails the test. */
static bool plan_tests(scan *self)
{
    table *of = self->of;
    self->tests = mr_alloc((table_condition_count(of) + 1) * sizeof *self->tests);
    for (size_t i = 0; i < table_condition_count(of); i++) {
        size_t column =
            (size_t)mr_schema_find(self->task, of->schema, table_conditions(of)[i].column);
        mr_filter *filter = filter_of(self->task, of, column, of->schema->children[column]);
        size_t at = 0;
        while (at < self->test_count && self->tests[at].column != column)
            at++;
        if (self->columns[column].in_file >= 0 && at == self->test_count && !of->hints.data[i])
            self->tests[self->test_count++] = (scan_test){column, filter};
        if (self->columns[column].in_file < 0 &&
            !mr_filter_passes(filter, self->columns[column].constant))
            return false;
    }
    return true;
}

static scan *create(mr_task *task, table *of, const mr_split *split)
{
    scan *self = mr_resize(NULL, 1, sizeof *self);
    memset(self, 0, offsetof(scan, kept));
    self->task = task;
    self->of = of;
    self->split = split;
    size_t width = of->wanted ? table_condition_count(of) : of->schema->count;
    for (size_t i = 0; of->wanted && i < of->schema->count; i++)
        width += of->wanted[i];
    /* Any other column may still be read, so the whole width counts too. */
    self->capacity = size_min(batch_capacity(width), 16 * batch_capacity(of->schema->count));
    self->columns = mr_alloc((of->schema->count + 1) * sizeof *self->columns);
    for (size_t i = 0; i < of->schema->count; i++)
        self->columns[i].in_file = -1;
    return self;
}

scan *scan_open(mr_task *task, table *of, const mr_split *split)
{
    scan *self = create(task, of, split);
    bool is_empty = split->file && !split->file_size;
    if (!is_empty && partitions_pass(task, of, split->path) && open_scanner(self) &&
        match_columns(self) && !plan_tests(self))
        close_scanner(self);
    if (task_ok(task))
        return self;
    scan_close(self);
    return NULL;
}

const mr_schema *scan_file_columns(mr_task *task, table *of, const mr_split *whole)
{
    scan *self = create(task, of, whole);
    const mr_schema *columns = open_scanner(self) && match_columns(self) ? self->in_file : NULL;
    scan_close(self);
    return columns;
}

void scan_close(scan *self)
{
    if (!self)
        return;
    close_scanner(self);
    for (size_t i = 0; i < self->of->schema->count; i++) {
        scan_column *column = &self->columns[i];
        for (size_t j = 0; column->fields && j < self->of->schema->children[i]->count; j++)
            free(column->fields[j].own);
        free(column->fields);
        free(column->own);
    }
    free(self->columns);
    free(self->tests);
    free(self->zeros);
    mr_arena_free(&self->constants);
    mr_arena_free(&self->cast_values);
    free(self);
}

static void fill_constant(scan *self, scan_column *column)
{
    if (!self->zeros)
        self->zeros = mr_alloc(self->capacity * sizeof *self->zeros);
    column->own = mr_resize(NULL, self->capacity, sizeof *column->own);
    for (size_t i = 0; i < self->capacity; i++)
        column->own[i] = column->constant;
    column->vector =
        (mr_vector){column->own, self->zeros, &column->constant, 1, mr_new_dictionary_id()};
}

/* Returns true if the row is left out instead, as a bad record. */
static bool refuse_value(scan *self, size_t number, size_t row, const char *problem)
{
    mr_task *task = self->task;
    const mr_input_format *format = self->format;
    const char *name = self->of->schema->names[number];
    SCOPED(mr_buffer_free) mr_buffer cause = {0};
    mr_buffer_printf(&cause, "column \"%.100s\": %s", name, problem);
    uint64_t offset = scan_offset(self, row);
    if (self->request.checks_rows)
        return mr_bad_record(task, self->split, offset, mr_null(), "%s", cause.data);
    if (!self->of->is_declared && infers_schema(format)) {
        mr_buffer_printf(&cause, "; the type was inferred, so ");
        mr_advise_schema(task, self->of->schema, name, mr_schema_simple(task, MR_SCHEMA_STRING),
                         &cause);
    }
    uint64_t line = format->line_at ? format->line_at(task, self->split, offset) : 0;
    bool counts_rows = numbers_rows(format);
    return mr_fail(task, "%s %" PRIu64 ": %s",
                   line          ? "line"
                   : counts_rows ? "row"
                                 : "offset",
                   line ? line : offset + counts_rows, cause.data);
}

static bool needs_cast(const scan *self, size_t number)
{
    int in_file = self->columns[number].in_file;
    return in_file >= 0 && self->in_file->children[in_file] != self->of->schema->children[number];
}

static void look_up_codes(const scan *self, scan_column *column, mr_selection rows)
{
    const mr_value *dictionary = column->vector.dictionary;
    const uint32_t *codes = column->vector.codes;
    if (column->vector.values)
        return;
    if (!column->own)
        column->own = mr_resize(NULL, self->capacity, sizeof *column->own);
    mr_value *values = column->own;
    column->vector.values = values;
    EACH_SELECTED(row, rows, values[row] = dictionary[codes[row]])
}

static bool cast_column(scan *self, size_t number, mr_selection rows)
{
    scan_column *column = &self->columns[number];
    look_up_codes(self, column, rows);
    const mr_schema *to = self->of->schema->children[number];
    const mr_schema_id from = self->in_file->children[column->in_file]->id;
    const mr_value *values = column->vector.values;
    if (!column->own)
        column->own = mr_resize(NULL, self->capacity, sizeof *column->own);
    column->vector = (mr_vector){.values = column->own};
    bool widens = from >= MR_SCHEMA_TINYINT && from < to->id && to->id <= MR_SCHEMA_BIGINT;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = mr_selected(rows, i);
        mr_value *value = &column->own[row];
        *value = values[row];
        if (mr_is_null(*value))
            continue;
        if (widens) {
            value->tag = to->id;
            continue;
        }
        const char *problem = mr_cast(self->task, to, value, &self->cast_values);
        if (problem && !refuse_value(self, number, row, problem))
            return false;
        if (problem)
            value->tag = BAD_VALUE;
    }
    return true;
}

static bool load_column(scan *self, size_t number, mr_selection rows)
{
    scan_column *column = &self->columns[number];
    if (column->in_file < 0) {
        if (!column->own)
            fill_constant(self, column);
        return true;
    }
    column->vector = (mr_vector){0};
    if (!task_ok(self->task) ||
        !task_expect(self->task,
                     self->calls->read_column(self->task, self->scanner, (size_t)column->in_file,
                                              rows, &column->vector),
                     self->format->name))
        return false;
    return !needs_cast(self, number) || cast_column(self, number, rows);
}

const mr_vector *mr_column_codes(mr_columns *batch, size_t column, mr_selection rows)
{
    if (column >= batch->of->schema->count) {
        mr_fail(batch->task,
                "the table has no column %td, only %.500s; check what mr_schema_find "
                "gave",
                (ptrdiff_t)column, batch->of->schema->text);
        return NULL;
    }
    scan_column *found = &batch->columns[column];
    if (found->batch != batch->batch && !load_column(batch, column, rows))
        return NULL;
    found->batch = batch->batch;
    return &found->vector;
}

const mr_vector *mr_column_values(mr_columns *batch, size_t column, mr_selection rows)
{
    const mr_vector *vector = mr_column_codes(batch, column, rows);
    if (vector)
        look_up_codes(batch, &batch->columns[column], rows);
    return vector;
}

static mr_value items_of(scan *self, const mr_schema *schema, mr_value array)
{
    const size_t size = mr_row_count(schema, array) * sizeof array;
    if (size > UINT32_MAX) {
        mr_fail(self->task, "an array has more than %zu items", UINT32_MAX / sizeof array);
        return mr_null();
    }
    char *items = mr_arena_take(&self->cast_values, size);
    mr_row_parts(schema, array, (mr_value *)(void *)items);
    return mr_bytes(items, size);
}

static bool load_field(scan *self, size_t number, size_t field, mr_selection rows)
{
    const mr_schema *schema = self->of->schema->children[number];
    const bool is_array = schema->id == MR_SCHEMA_ARRAY;
    const scan_column *column = &self->columns[number];
    scan_column *part = &column->fields[field];
    part->vector = (mr_vector){0};
    if (column->in_file >= 0 && self->calls->read_field && column->batch != self->batch &&
        !needs_cast(self, number) && !(is_array && schema->children[0]->id >= MR_SCHEMA_ARRAY))
        return task_ok(self->task) &&
               task_expect(self->task,
                           self->calls->read_field(self->task, self->scanner,
                                                   (size_t)column->in_file, field, rows,
                                                   &part->vector),
                           self->format->name);
    const mr_vector *whole = mr_column_values(self, number, rows);
    if (!whole)
        return false;
    if (!part->own)
        part->own = mr_resize(NULL, self->capacity, sizeof *part->own);
    part->vector.values = part->own;
    for (size_t i = 0; i < rows.count; i++) {
        mr_value value = whole->values[mr_selected(rows, i)];
        part->own[mr_selected(rows, i)] = mr_is_null(value) ? value
                                          : is_array        ? items_of(self, schema, value)
                                                            : mr_row_part(schema, value, field);
    }
    return task_ok(self->task);
}

const mr_vector *mr_column_field(mr_columns *batch, size_t column, size_t field, mr_selection rows)
{
    const mr_schema *all = batch->of->schema;
    const mr_schema *whole = column < all->count ? all->children[column] : NULL;
    if (!whole || (whole->id != MR_SCHEMA_STRUCT && whole->id != MR_SCHEMA_ARRAY) ||
        field >= whole->count) {
        mr_fail(batch->task, "the table has no struct %td with a field %td, only %.500s",
                (ptrdiff_t)column, (ptrdiff_t)field, all->text);
        return NULL;
    }
    scan_column *found = &batch->columns[column];
    if (!found->fields)
        found->fields = mr_alloc(whole->count * sizeof *found->fields);
    if (found->fields[field].batch != batch->batch && !load_field(batch, column, field, rows))
        return NULL;
    found->fields[field].batch = batch->batch;
    return &found->fields[field].vector;
}

const mr_value *mr_column_named(mr_columns *batch, const char *name, mr_selection rows)
{
    int column = mr_schema_find(batch->task, batch->of->schema, name);
    if (column < 0)
        mr_fail(batch->task, "the table has no column \"%.100s\", only %.500s", name,
                batch->of->schema->text);
    const mr_vector *vector = column < 0 ? NULL : mr_column_values(batch, (size_t)column, rows);
    return vector ? vector->values : NULL;
}

static bool drop_bad_values(scan *self, size_t column)
{
    if (!self->request.checks_rows || !self->passed.count || !needs_cast(self, column))
        return true;
    const mr_vector *vector = mr_column_values(self, column, self->passed);
    if (!vector)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < self->passed.count; i++) {
        size_t row = mr_selected(self->passed, i);
        self->kept[count] = (uint16_t)row;
        count += vector->values[row].tag != BAD_VALUE;
    }
    self->passed = (mr_selection){self->kept, count};
    return true;
}

/* Which rows are bad must not depend on the columns that the job reads. Nor may it depend on what
 * a format skips by its statistics, so only the rows that passed the tests are checked. */
static bool drop_bad_rows(scan *self)
{
    for (size_t column = 0; self->request.checks_rows && column < self->of->schema->count; column++)
        if (!drop_bad_values(self, column))
            return false;
    return true;
}

static bool apply_tests(scan *self)
{
    for (size_t i = 0; i < self->test_count && self->passed.count; i++) {
        if (!drop_bad_values(self, self->tests[i].column))
            return false;
        const mr_vector *vector = mr_column_codes(self, self->tests[i].column, self->passed);
        if (!vector)
            return false;
        size_t count = filter_select(self->tests[i].filter, vector, self->passed, self->kept);
        if (count < self->passed.count)
            self->passed = (mr_selection){self->kept, count};
    }
    return true;
}

bool scan_next(scan *self, size_t max_rows)
{
    mr_task *task = self->task;
    self->passed = (mr_selection){0};
    while (self->scanner && task_ok(task)) {
        self->batch++;
        mr_arena_clear(&self->cast_values);
        self->rows = (mr_rows){.capacity = size_min(max_rows, self->capacity),
                               .offsets = self->offsets,
                               .consumed = self->rows.consumed};
        if (!task_expect(task, self->calls->next_rows(task, self->scanner, &self->rows),
                         self->format->name) ||
            !self->rows.count)
            return false;
        self->passed = (mr_selection){NULL, self->rows.count};
        if (!apply_tests(self) || !drop_bad_rows(self))
            return false;
        if (self->passed.count)
            return true;
        mr_progress(task);
    }
    return false;
}
