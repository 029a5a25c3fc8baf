/*
 * output.c - an HBase table as an output.
 *
 * HBase has no transaction, so an attempt only saves its puts in the job's scratch folder, in
 * batches that each follow their size. The commit sends the winners' batches in order. Of two puts
 * to one cell the later thus wins, in every run.
 */
#include "cells.h"
#include "messages.h"

#include "base/scoped.h"

#define CREATE_PROPERTY "hbase.create.table"
#define TIMESTAMP_PROPERTY "hbase.put.timestamp"
#define MAX_CELL_PROPERTY "hbase.client.keyvalue.maxsize"
#define FOLDER_PROPERTY "mrjob.hbase.puts.folder"
#define LAZY_PROPERTY "mrjob.output.lazy"

enum { BATCH_BYTES = 1 << 20, DEFAULT_MAX_CELL_SIZE = 10 << 20 };

typedef struct writer {
    column_mapping mapping;
    put_rules rules;
    mr_file *file;
    mr_buffer batch;
} writer;

static put_rules rules_of(mr_task *task)
{
    return (put_rules){mr_property_long(task, TIMESTAMP_PROPERTY, -1),
                       mr_property_long(task, MAX_CELL_PROPERTY, DEFAULT_MAX_CELL_SIZE)};
}

static char *puts_path(mr_task *task, size_t number, int attempt)
{
    return mr_format("%s/%zu-%d", mr_property(task, FOLDER_PROPERTY, ""), number, attempt);
}

static bool check(mr_task *task, const mr_output *output)
{
    SCOPED(gateway_close) gateway server;
    SCOPED(mapping_free) column_mapping mapping = {0};
    if (!gateway_open(&server, task, output->path))
        return false;
    if (output->codec)
        return mr_fail(task, "HBase compresses its own tables; leave out --compress");
    if (!output->table)
        return mr_fail(task, "HBase needs rows with named columns; emit mr_row, or use convert");
    if (!mapping_make(&mapping, task, output->table, NULL))
        return false;
    if (!mapping.form.rules && strcmp(mr_property(task, "mrjob.overwrite", "false"), "false") != 0)
        return mr_fail(task, "HBase cannot replace whole rows; leave out --overwrite");
    rules_of(task);
    if (mr_job_scratch(task)) {
        /* A plan may write several tables. */
        SCOPED(mr_buffer_free) mr_buffer folder = {0};
        mr_buffer_printf(&folder, "%s/hbase-", mr_job_scratch(task));
        http_encode_path(&folder, strstr(server.url, "//") + 2);
        mr_set_default(task, FOLDER_PROPERTY, folder.data);
        mr_set_default(task, LAZY_PROPERTY, "false");
    }
    return !mr_failed(task);
}

static bool create_table(const gateway *server, const column_mapping *mapping)
{
    SCOPED(mr_buffer_free) mr_buffer schema = {0};
    string_map named = {0};
    message_add(&schema, TABLE_NAME, mr_string(server->table));
    for (const cell_address *each = mapping->addresses;
         each < mapping->addresses + mapping->table->count; each++)
        if (each->kind != IN_KEY)
            string_map_add(&named, family_of(each).data, family_of(each).size);
    for (size_t i = 0; i < named.count; i++) {
        const size_t begun = message_begin(&schema, TABLE_FAMILY);
        message_add(&schema, FAMILY_NAME, mr_string(named.list[i].text));
        message_end(&schema, begun);
    }
    string_map_free(&named, NULL);
    /* Use POST: if another job has just created the table, PUT would drop its other families. */
    SCOPED(http_end)
    http_call call = {
        .method = "POST", .action = "create", .body = schema.data, .body_size = schema.size};
    return gateway_call(server, "schema", &call);
}

/* Checks the table. A missing one that may be made is made only if `creates`. */
static bool prepare_table(const gateway *server, const mr_schema *table, bool creates)
{
    mr_task *task = server->task;
    SCOPED(mapping_free) column_mapping mapping = {0};
    string_map families = {0};
    const bool may_create = mr_property_bool(task, CREATE_PROPERTY, false);
    bool ok = mapping_make(&mapping, task, table, NULL) && gateway_families(server, &families);
    if (ok && families.count)
        ok = mapping_check(&mapping, server, &families);
    else if (ok && !may_create)
        ok = gateway_fail_missing(server, "create it, or give -D " CREATE_PROPERTY "=true");
    else if (ok && creates && table->count)
        ok = create_table(server, &mapping);
    string_map_free(&families, NULL);
    return ok;
}

static bool begin(mr_task *task, const mr_output *output)
{
    SCOPED(gateway_close) gateway server;
    return gateway_open(&server, task, output->path) &&
           prepare_table(&server, output->table, false);
}

static bool save_batch(writer *self)
{
    const uint64_t size = self->batch.size;
    self->batch.size = 0;
    return !size || (mr_file_write(self->file, &size, sizeof size) &&
                     mr_file_write(self->file, self->batch.data, size));
}

static bool close_writer(mr_task *task, void *opened)
{
    writer *self = opened;
    bool ok = !mr_failed(task) && save_batch(self);
    if (ok)
        ok = mr_file_close(self->file);
    else
        mr_file_abandon(self->file);
    mapping_free(&self->mapping);
    mr_buffer_free(&self->batch);
    free(self);
    return ok;
}

static void *open_writer(mr_task *task, const mr_output *output)
{
    writer *self = mr_alloc(sizeof *self);
    SCOPED_FREE char *path = puts_path(task, (size_t)mr_info(task)->number, mr_info(task)->attempt);
    self->rules = rules_of(task);
    if (!mr_property(task, FOLDER_PROPERTY, NULL))
        mr_fail(task, "HBase can only be the output of a whole job");
    else if (mapping_make(&self->mapping, task, output->table, NULL) &&
             (self->file = mr_file_create(task, path, MR_REPLACE)))
        return self;
    close_writer(task, self);
    return NULL;
}

static bool write_columns(mr_task *task, void *opened, const mr_vector *columns, size_t rows)
{
    writer *self = opened;
    for (size_t i = 0; i < rows; i++)
        if (!cells_append(&self->mapping, self->rules, columns, i, &self->batch) ||
            (self->batch.size >= BATCH_BYTES && !save_batch(self)))
            return false;
    return true;
}

static bool load_batch(mr_task *task, mr_file *file, uint64_t *offset, mr_buffer *batch)
{
    uint64_t size = 0;
    const uint64_t start = *offset + sizeof size;
    batch->size = 0;
    if (mr_file_read(file, *offset, &size, sizeof size) != sizeof size ||
        size > mr_file_size(file) - start ||
        mr_file_read(file, start, mr_buffer_reserve(batch, size), size) != (int64_t)size)
        return mr_fail(task, "%s is cut short", mr_file_path(file));
    batch->size = size;
    *offset = start + size;
    return true;
}

static bool send_puts(const gateway *server, const char *path)
{
    mr_task *task = server->task;
    mr_file_info info;
    /* A lazy task with no rows makes no file. */
    if (mr_property_bool(task, LAZY_PROPERTY, false) &&
        (!mr_path_stat(task, path, &info) || info.kind == MR_FILE_MISSING))
        return !mr_failed(task);
    mr_file *file = mr_file_open(task, path);
    SCOPED(mr_buffer_free) mr_buffer batch = {0};
    bool ok = file != NULL;
    for (uint64_t offset = 0; ok && offset < mr_file_size(file);) {
        ok = load_batch(task, file, &offset, &batch);
        /* The row in the URL means nothing, since each in the body has its key. */
        SCOPED(http_end)
        http_call call = {
            .method = "PUT", .action = "write to", .body = batch.data, .body_size = batch.size};
        ok = ok && gateway_call(server, "puts", &call);
    }
    return mr_file_close(file) && ok;
}

static bool commit(mr_task *task, const mr_output *output, const int *attempts, size_t tasks)
{
    SCOPED(gateway_close) gateway server;
    if (!gateway_open(&server, task, output->path) || !prepare_table(&server, output->table, true))
        return false;
    for (size_t i = 0; i < tasks && output->table->count; i++) {
        SCOPED_FREE char *path = puts_path(task, i, attempts[i]);
        if (attempts[i] >= 0 && !send_puts(&server, path))
            return mr_fail_context(task, "HBase may have some of the rows, so run the job again");
    }
    return true;
}

static const mr_property_doc properties[] = {
    {GATEWAY_PROPERTY, "none", "As for the input format."},
    {MAPPING_PROPERTY, "by the columns' names", "As for the input format."},
    {STORAGE_PROPERTY, "string", "As for the input format."},
    {ROW_KEY_PROPERTY, "the first column", "With no mapping: the key's columns, between commas."},
    {FAMILY_PROPERTY, "none", "With no mapping: the family of all other columns."},
    {CREATE_PROPERTY, "false", "Create the table if it is missing."},
    {TIMESTAMP_PROPERTY, "the server's time", "The timestamp of every cell."},
    {MAX_CELL_PROPERTY, "10485760", "HBase's limit on a cell, checked before anything is sent."},
    HTTP_PROPERTIES,
    {0}};

MR_OUTPUT_FORMAT(.name = "hbase", .aliases = "hbase:",
                 .summary = "an HBase table, written when the job has succeeded",
                 .properties = properties, .owns_output = true, .check = check, .begin = begin,
                 .open = open_writer, .write_columns = write_columns, .close = close_writer,
                 .commit = commit);
