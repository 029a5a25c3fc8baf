/*
 * input.c - read a table or a query.
 *
 * MySQL cannot share a snapshot between sessions, and a lock would stop the table's writers. So an
 * input is one SELECT, unless the user lets each split have a snapshot of its own.
 */
#include "base/bounds.h"
#include "base/number_text.h"
#include "base/scoped.h"
#include "database.h"
#include "relational/scanner.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>

enum { DEFAULT_CONNECTIONS = 32, NANOSECOND_PLACES = 9 };

typedef struct reader {
    scanner scan;
    database db;
    char *select; /* until it has been sent */
    MYSQL_RES *result;
    bool nulls_zero_dates;
} reader;

/* Also lists the columns such that their text is exact: a FLOAT's own has six digits, and a
 * TIMESTAMP's is in the session's time zone. */
static const mr_schema *describe_columns(database *db, const selection *rows, const mr_scan *scan,
                                         mr_buffer *list)
{
    MYSQL_RES *none = database_query(db, "SELECT %s FROM %s WHERE %s LIMIT 0", rows->columns,
                                     rows->source, rows->condition);
    if (!none)
        return NULL;
    const size_t count = mysql_num_fields(none);
    const char **names = mr_alloc(count * sizeof *names);
    const mr_schema **types = mr_alloc(count * sizeof(mr_schema *));
    for (size_t i = 0; i < count; i++) {
        const MYSQL_FIELD *field = &mysql_fetch_fields(none)[i];
        names[i] = field->name;
        types[i] = scanned_type(db->task, scan, field->name, schema_of_field(db->task, field));
        const mr_schema_id id = types[i]->id;
        mr_buffer_printf(list, "%s%s(", i ? ", " : "",
                         id == MR_SCHEMA_INSTANT ? "UNIX_TIMESTAMP" : "");
        sql_append_name(DIALECT_MYSQL, mr_string(field->name), list);
        mr_buffer_printf(list, "%s)",
                         id == MR_SCHEMA_FLOAT     ? " + 0e0"
                         : id == MR_SCHEMA_BOOLEAN ? " + 0"
                                                   : "");
    }
    const mr_schema *columns = mr_schema_struct(db->task, names, types, count);
    free((void *)names);
    free((void *)types);
    mysql_free_result(none);
    return columns;
}

static const mr_schema *table_schema(mr_task *task, const mr_split *whole)
{
    SCOPED(database_close) database db;
    if (!database_open(task, &db, whole->path))
        return NULL;
    SCOPED(selection_free) selection rows = selection_of(task, DIALECT_MYSQL, whole);
    SCOPED(mr_buffer_free) mr_buffer list = {0};
    return describe_columns(&db, &rows, NULL, &list);
}

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    return true;
}

/* False unless the column's least and greatest values are different integers. */
static bool find_bounds(mr_task *task, const mr_split *whole, const char *column, int64_t bounds[2])
{
    SCOPED(database_close) database db;
    database_open(task, &db, whole->path);
    SCOPED(selection_free) selection rows = selection_of(task, DIALECT_MYSQL, whole);
    MYSQL_RES *result = database_query(&db, "SELECT MIN(%s), MAX(%s) FROM %s WHERE %s", column,
                                       column, rows.source, rows.condition);
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    const bool found = row && row[0] && IS_NUM(mysql_fetch_fields(result)->type) &&
                       mr_parse_long(mr_string(row[0]), &bounds[0]) &&
                       mr_parse_long(mr_string(row[1]), &bounds[1]);
    if (row && row[0] && !found)
        (void)fprintf(stderr, "mrjob: warning: %s is read in one split, since %s is no integer\n",
                      whole->path, column);
    mysql_free_result(result);
    return found && bounds[0] < bounds[1];
}

/* A split's detail is a condition. The first range also takes the nulls, and both ends are open. */
static bool split(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    const char *name = server_setting(task, DIALECT_MYSQL, whole, "split.column");
    const int64_t count =
        split_count(task, DIALECT_MYSQL, whole,
                    (int64_t)size_min((size_t)splits->workers, DEFAULT_CONNECTIONS));
    SCOPED(mr_buffer_free) mr_buffer column = {0};
    sql_append_name(DIALECT_MYSQL, mr_string(name ? name : ""), &column);
    int64_t bounds[2];
    if (!server_flag(task, DIALECT_MYSQL, whole, "relaxed.isolation", false) || !name ||
        count == 1 || !find_bounds(task, whole, column.data, bounds)) {
        splits->add(splits, whole);
        return !mr_failed(task);
    }
    const mr_int128 span = (mr_int128)bounds[1] - bounds[0] + 1;
    const int64_t parts = span < count ? (int64_t)span : count;
    for (int64_t i = 0; i < parts; i++) {
        SCOPED(mr_buffer_free) mr_buffer range = {0};
        if (i)
            mr_buffer_printf(&range, "%s >= %" PRId64, column.data,
                             (int64_t)(bounds[0] + span * i / parts));
        else
            mr_buffer_printf(&range, "%s IS NULL", column.data);
        if (i + 1 < parts)
            mr_buffer_printf(&range, " %s %s < %" PRId64, i ? "AND" : "OR", column.data,
                             (int64_t)(bounds[0] + span * (i + 1) / parts));
        mr_split part = *whole;
        part.detail = range.data;
        part.detail_size = range.size + 1;
        splits->add(splits, &part);
    }
    return true;
}

/* Freeing a result would otherwise read the rest of its rows. */
static void release(scanner *scan)
{
    reader *self = (reader *)scan;
    if (self->result && !scan->ended)
        shutdown(mysql_get_socket(self->db.connection), SHUT_RDWR);
    mysql_free_result(self->result);
    database_close(&self->db);
    free(self->select);
}

static bool start(reader *self, const char *sql)
{
    return database_send(&self->db, sql, strlen(sql)) &&
           (!mysql_field_count(self->db.connection) ||
            (self->result = mysql_use_result(self->db.connection)) || database_fail(&self->db));
}

static bool next_cells(mr_task *task, scanner *scan, mr_value *cells)
{
    reader *self = (reader *)scan;
    if (!self->result && !start(self, self->select))
        return false;
    MYSQL_ROW row = mysql_fetch_row(self->result);
    if (!row)
        return mysql_errno(self->db.connection) && database_fail(&self->db);
    const unsigned long *sizes = mysql_fetch_lengths(self->result);
    const uint64_t before = scan->bytes;
    for (size_t i = 0; i < scan->columns->count; i++)
        cells[i] = row[i] ? mr_text(scanner_keep(scan, row[i], sizes[i]), sizes[i]) : mr_null();
    return mr_check_record_size(task, scan->bytes - before);
}

static bool next_of_statement(mr_task *task, scanner *scan, mr_value *cells)
{
    reader *self = (reader *)scan;
    if (!self->result) {
        char *text = mr_arena_take(&scan->memory, NUMBER_TEXT_MAX);
        size_t size = number_text_unsigned(text, mysql_affected_rows(self->db.connection));
        *cells = scan->rows ? mr_text(text, size) : mr_null();
        return scan->rows < 2;
    }
    for (size_t i = 0; !scan->rows && i < scan->columns->count; i++)
        cells[i] = mr_string(mysql_fetch_fields(self->result)[i].name);
    return !scan->rows || next_cells(task, scan, cells);
}

static const char *parse_cell(mr_task *task, scanner *scan, const mr_schema *schema, mr_value *cell)
{
    const mr_schema_id id = schema->id;
    mr_decimal seconds = {0};
    const bool is_instant = id == MR_SCHEMA_INSTANT && mr_decimal_parse(*cell, &seconds) &&
                            mr_decimal_rescale(&seconds, NANOSECOND_PLACES);
    const mr_int128 second = mr_power_of_ten(NANOSECOND_PLACES);
    double real;
    if (is_instant ? !seconds.digits
                   : id >= MR_SCHEMA_DATE && mr_starts_with(*cell, "0000-00-00")) {
        *cell = mr_null();
        return ((reader *)scan)->nulls_zero_dates
                   ? NULL
                   : "0000-00-00 is no date; make it null with -D mysql.zero.dates.null=true";
    }
    if (is_instant)
        *cell = mr_instant((int64_t)(seconds.digits / second), (uint32_t)(seconds.digits % second));
    else if (id == MR_SCHEMA_BINARY)
        cell->tag = MR_BYTES;
    else if (id == MR_SCHEMA_BOOLEAN)
        *cell = mr_bool(mr_equals(*cell, "1"));
    else if (id == MR_SCHEMA_FLOAT && mr_parse_double(*cell, &real))
        *cell = mr_float((float)real);
    else
        return mr_cast(task, schema, cell, &scan->memory);
    return NULL;
}

static void prepare_select(reader *self, const mr_split *input, const mr_scan *scan)
{
    mr_task *task = self->db.task;
    SCOPED(selection_free) selection rows = selection_of(task, DIALECT_MYSQL, input);
    SCOPED(mr_buffer_free) mr_buffer list = {0};
    /* The transaction keeps the columns as they are described. */
    database_run(&self->db, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    database_run(&self->db, "START TRANSACTION READ ONLY");
    self->scan.columns = describe_columns(&self->db, &rows, scan, &list);
    self->nulls_zero_dates = server_flag(task, DIALECT_MYSQL, input, "zero.dates.null", false);
    if (self->scan.columns)
        self->select =
            mr_format("SELECT %s FROM %s WHERE %s AND (%s)", list.data, rows.source, rows.condition,
                      input->detail_size ? (const char *)input->detail : "true");
}

static void *open_scan(mr_task *task, const mr_split *input, const mr_scan *scan,
                       const mr_schema **columns)
{
    const char *statement = statement_of(task, DIALECT_MYSQL, input);
    reader *self = mr_alloc(sizeof *self);
    self->scan = (scanner){
        .next = statement ? next_of_statement : next_cells, .parse = parse_cell, .close = release};
    database_open(task, &self->db, input->path);
    if (!statement)
        prepare_select(self, input, scan);
    else if (start(self, statement))
        self->scan.columns = statement_columns(task, mysql_field_count(self->db.connection));
    *columns = self->scan.columns;
    if (!mr_failed(task))
        return self;
    scanner_close(self);
    return NULL;
}

static const mr_property_doc properties[] = {
    SELECTION_PROPERTIES("mysql"),
    {"mysql.relaxed.isolation", "false",
     "Read in several splits, though each then sees a snapshot of its own."},
    {"mysql.split.column", "none", "With relaxed isolation, the integer column to split by."},
    {"mysql.splits", "one for each worker, up to 32", "How many such splits to aim at."},
    {"mysql.zero.dates.null", "false", "Read 0000-00-00 as null, where otherwise it is an error."},
    {0}};

MR_INPUT_FORMAT(.name = "mysql", .aliases = "mariadb mysql: mariadb:",
                .summary = "a MySQL or MariaDB table or query, from one snapshot",
                .properties = properties, .owns_inputs = true, .describe = describe, .split = split,
                .table_schema = table_schema, .open_scan = open_scan,
                .next_rows = scanner_next_rows, .read_column = scanner_read_column,
                .close_scan = scanner_close);
