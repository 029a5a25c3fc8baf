#include "query/runtime/task.h"

#include <stdarg.h>
#include <stdio.h>

enum { DEFAULT_MEMORY = 64 << 20, MAX_MESSAGE_BYTES = 1000 };

mr_task *sql_task;
bool sql_is_lenient;
const char *sql_zone;
size_t sql_memory;
mr_arena sql_scratch;
const char *sql_scratch_mark;
const char *sql_branch;

static mr_value unescape(mr_value text)
{
    char *plain = mr_arena_take(&sql_scratch, text.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '%' && i + 2 < text.size) {
            byte = (char)strtol((const char[]){text.data[i + 1], text.data[i + 2], 0}, NULL, 16);
            i += 2;
        }
        plain[size++] = byte;
    }
    plain[size] = '\0';
    return mr_text(plain, size);
}

/* An entry with no equals sign is a null. */
static mr_value read_parameter(mr_value entry)
{
    const char *equals = memchr(entry.data, '=', entry.size);
    if (!equals)
        return mr_null();
    const mr_schema *schema =
        sql_schema(unescape(mr_text(entry.data, (size_t)(equals - entry.data))));
    mr_value value = unescape(mr_text(equals + 1, (size_t)(entry.data + entry.size - equals - 1)));
    if (!schema || schema->id == MR_SCHEMA_STRING)
        return value;
    const char *problem = mr_cast(sql_task, schema, &value, &sql_scratch);
    if (problem)
        mr_fail(sql_task, "a parameter of the query: %s", problem);
    return value;
}

const mr_value *sql_start(mr_task *task, const char *job, size_t count)
{
    sql_task = task;
    sql_branch = NULL;
    sql_is_lenient = mr_property_bool(task, SQL_LENIENT, false);
    sql_zone = mr_property(task, SQL_ZONE, "UTC");
    if (strcmp(sql_zone, "UTC") == 0 || strcasecmp(sql_zone, "LOCAL") == 0)
        sql_zone = NULL;
    sql_memory = mr_property_size(task, SQL_MEMORY, DEFAULT_MEMORY);
    char *name = mr_format(SQL_PARAMETERS "%s", job);
    mr_value rest = mr_string(mr_property(task, name, ""));
    mr_value *parameters =
        (mr_value *)(void *)mr_arena_take(&sql_scratch, count * sizeof(mr_value));
    for (size_t i = 0; i < count && !mr_failed(task); i++) {
        mr_value entry;
        if (mr_next_field(&rest, ',', &entry) && entry.size)
            parameters[i] = read_parameter(entry);
        else
            mr_fail(task, "%s must have %zu parameters", name, count);
    }
    free(name);
    return mr_failed(task) ? NULL : parameters;
}

void sql_keep_constants(void)
{
    static mr_buffer kept;
    mr_buffer_append(&kept, &sql_scratch, sizeof sql_scratch);
    sql_scratch = (mr_arena){0};
    sql_scratch_mark = NULL;
}

static const mr_named_output *branch_outputs(mr_task *task, mr_value names)
{
    static mr_arena kept;
    size_t size = (names.size + 1) * sizeof(mr_named_output);
    mr_named_output *outputs = memset(mr_arena_take(&kept, size), 0, size);
    mr_named_output *next = outputs;
    for (mr_value name; mr_next_field(&names, ',', &name); next++) {
        size = sizeof SQL_KEY_TYPE "." + name.size;
        char *key = mr_arena_take(&kept, size);
        (void)snprintf(key, size, SQL_KEY_TYPE ".%.*s", (int)name.size, name.data);
        *next = (mr_named_output){.name = key + sizeof SQL_KEY_TYPE,
                                  .key_type = mr_property(task, key, "NullWritable"),
                                  .value_type = "BytesWritable"};
    }
    return outputs;
}

void sql_configure(mr_task *task, mr_job *job)
{
    const char *branches = mr_property(task, SQL_BRANCHES, NULL);
    if (branches)
        job->outputs = branch_outputs(task, mr_string(branches));
    job->key_type = mr_property(task, SQL_KEY_TYPE, job->key_type);
    job->output_value_type = mr_property(task, SQL_RESULT_TYPE, job->output_value_type);
    if (job->reducers != MR_MAP_ONLY) {
        job->output_key_type = mr_property(task, SQL_KEY_TYPE ".output", job->output_key_type);
        return;
    }
    job->output_key_type = job->key_type;
    job->value_type = job->output_value_type;
}

const mr_schema *sql_schema(mr_value text)
{
    return mr_schema_named(sql_task, text.data);
}

void sql_clear_scratch(void)
{
    mr_arena_clear(&sql_scratch);
    sql_scratch_mark = sql_scratch.next;
}

mr_value sql_fail(mr_value place, const char *format, ...)
{
    char message[MAX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    mr_fail(sql_task, "%s%s%s", place.tag ? place.data : "", place.tag ? ": " : "", message);
    return mr_null();
}

bool sql_check_table(mr_value schema_text)
{
    const mr_schema *found = mr_input_schema(sql_task);
    return found &&
           (found == sql_schema(schema_text) ||
            mr_fail(sql_task,
                    "the table's columns have changed since the query was planned; run it again"));
}

void sql_require(size_t column, mr_comparison comparison, const mr_value *values, size_t count)
{
    mr_input_require(sql_task, &(mr_condition){mr_input_schema(sql_task)->names[column], comparison,
                                               values, count});
}
