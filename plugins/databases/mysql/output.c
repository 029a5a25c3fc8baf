/* output.c - an attempt inserts its records into the job's staging table. LOAD DATA LOCAL is off on
 * many servers, and turns errors into warnings. */
#include "base/number_text.h"
#include "base/scoped.h"
#include "commit.h"

enum { TIME_DIGITS = 6 };

typedef struct target {
    const mr_schema *schema;
    int digits; /* of a time */
} target;

typedef struct writer {
    database db;
    columns wanted;
    target *targets;
    int64_t tag;
    mr_buffer statement;
    size_t head_size; /* of the statement, up to its first row */
    mr_buffer text;
    mr_arena memory;
} writer;

static bool close_writer(mr_task *task, void *state)
{
    writer *self = state;
    database_close(&self->db);
    free(self->wanted.list);
    free(self->targets);
    mr_buffer_free(&self->statement);
    mr_buffer_free(&self->text);
    mr_arena_free(&self->memory);
    free(self);
    return !mr_failed(task);
}

static void *open_writer(mr_task *task, const mr_output *output)
{
    writer *self = mr_alloc(sizeof *self);
    database *db = &self->db;
    self->tag = attempt_tag(mr_info(task)->number, mr_info(task)->attempt);
    columns_plan(task, DIALECT_MYSQL, output, &self->wanted);
    database_open_for_writing(task, db, output->path);
    database_run(db, "SET time_zone = '+00:00'");
    SCOPED_FREE char *staged = staging_table(task, DIALECT_MYSQL, output->path);
    MYSQL_RES *table = database_query(db, "SELECT * FROM %s LIMIT 0", staged);
    if (table && mysql_num_fields(table) != self->wanted.count + 1)
        mr_fail(task, "these records do not have the columns of the job's output");
    self->targets = mr_alloc((self->wanted.count + 1) * sizeof *self->targets);
    for (size_t i = 0; !mr_failed(task) && i < self->wanted.count; i++) {
        const MYSQL_FIELD *field = &mysql_fetch_fields(table)[i + 1];
        self->targets[i] =
            (target){schema_of_field(task, field),
                     field->decimals < TIME_DIGITS ? (int)field->decimals : TIME_DIGITS};
    }
    mysql_free_result(table);
    mr_buffer_printf(&self->statement, "INSERT INTO %s VALUES ", staged);
    self->head_size = self->statement.size;
    if (!mr_failed(task))
        return self;
    close_writer(task, self);
    return NULL;
}

static void append_text(mr_task *task, writer *self, bool is_binary, mr_value value, mr_buffer *out)
{
    if (!is_text_or_bytes(value)) {
        self->text.size = 0;
        mr_append_plain(task, value, &self->text);
        value = mr_text(self->text.data, self->text.size);
    }
    if (is_binary)
        mr_buffer_append(out, "_binary", strlen("_binary"));
    else
        mr_check_utf8(task, value);
    sql_append_string(DIALECT_MYSQL, value, out);
}

/* MySQL's BOOLEAN is a TINYINT. */
static mr_value as_number(mr_value value)
{
    if (value.tag == MR_TEXT && (mr_equals(value, "true") || mr_equals(value, "false")))
        return mr_byte(*value.data == 't');
    return value.tag == MR_BOOL ? mr_byte(value.integer) : value;
}

static void append_cell(mr_task *task, writer *self, target to, mr_value value, mr_buffer *out)
{
    const mr_schema_id id = to.schema->id;
    const bool is_text = id == MR_SCHEMA_STRING || id == MR_SCHEMA_BINARY;
    /* CSV has no other way to write a missing number or date. */
    if (mr_is_null(value) || (!is_text && is_text_or_bytes(value) && !value.size)) {
        mr_buffer_append(out, "NULL", strlen("NULL"));
        return;
    }
    if (is_text) {
        append_text(task, self, id == MR_SCHEMA_BINARY, value, out);
        return;
    }
    if (is_text_or_bytes(value))
        value = mr_trim(mr_text(value.data, value.size));
    value = as_number(value);
    if (!cast_exactly(
            task, id == MR_SCHEMA_BOOLEAN ? mr_schema_simple(task, MR_SCHEMA_TINYINT) : to.schema,
            to.digits, &value, &self->memory))
        return;
    if (mr_is_integer(value))
        append_long_text(out, value.integer);
    else /* a FLOAT's shortest digits may lie past its range */
        append_text(task, self, false,
                    mr_is_real(value) ? mr_double(value.real) : mr_without_zone(value), out);
}

static bool encode(mr_task *task, void *state, const mr_record *records, size_t count,
                   mr_buffer *out)
{
    writer *self = state;
    for (const mr_record *record = records; record < records + count; record++) {
        mr_arena_clear(&self->memory);
        mr_buffer_push(out, '(');
        append_long_text(out, self->tag);
        for (size_t i = 0; i < self->wanted.count; i++) {
            const column *each = &self->wanted.list[i];
            mr_buffer_push(out, ',');
            append_cell(task, self, self->targets[i], column_value(task, each, record), out);
            if (mr_failed(task))
                return mr_fail_context(task, "column \"%.*s\"", (int)each->name.size,
                                       each->name.data);
        }
        mr_buffer_append(out, "),", 2);
    }
    return true;
}

static bool append(mr_task *task, void *state, const char *data, size_t size)
{
    writer *self = state;
    self->statement.size = self->head_size;
    mr_buffer_append(&self->statement, data, size - 1);
    return database_send(&self->db, self->statement.data, self->statement.size) &&
           database_check_warnings(&self->db);
}

static const mr_property_doc properties[] = {STAGING_PROPERTIES("mysql"), {0}};

MR_OUTPUT_FORMAT(.name = "mysql", .aliases = "mariadb mysql: mariadb:",
                 .summary = "a MySQL or MariaDB table, all or nothing", .properties = properties,
                 .owns_output = true, .check = staging_check, .open = open_writer, .encode = encode,
                 .append = append, .close = close_writer, .begin = begin_job, .commit = commit_job,
                 .abort = abort_job);
