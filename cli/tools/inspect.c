/* inspect.c - `mrjob inspect`. Files with the same description share one report. */
#include "base/escape.h"
#include "cli/tools/tools.h"

#include <inttypes.h>

/* The files of an input that share their facts. */
typedef struct group {
    const char *first_path;
    uint64_t files;
    uint64_t bytes;
    uint64_t records;
} group;

typedef struct inspection {
    mr_description description; /* first, so that add_fact can find the rest */
    mr_buffer facts;            /* names and values in turn, each ended by a NUL */
    string_map groups;          /* by their facts */
    record_file file;
} inspection;

typedef struct report {
    mr_task *task;
    const mr_output_format *json; /* or NULL */
    mr_buffer text;
} report;

static void append_fact(mr_buffer *facts, const char *fact, const char *value)
{
    mr_buffer_append(facts, fact, strlen(fact) + 1);
    mr_buffer_append(facts, value, strlen(value) + 1);
}

static void add_fact(mr_description *description, const char *fact, const char *value)
{
    append_fact(&((inspection *)description)->facts, fact, value);
}

static group *group_of_file(inspection *self)
{
    const mr_description *description = &self->description;
    mr_buffer all = {0};
    append_fact(&all, "format",
                (description->format ? description->format : self->file.format)->name);
    append_fact(&all, "key type", description->key_type->name);
    append_fact(&all, "value type", description->value_type->name);
    mr_buffer_append(&all, self->facts.data, self->facts.size);
    string_entry *entry = string_map_add(&self->groups, all.data, all.size);
    mr_buffer_free(&all);
    if (!entry->item) {
        entry->item = mr_alloc(sizeof(group));
        ((group *)entry->item)->first_path = self->file.split.path;
    }
    return entry->item;
}

/* Sizes and statistics differ from file to file, so they would give each a report of its own. */
static bool inspect_file(mr_task *task, inspection *self, bool is_alone)
{
    self->description = (mr_description){.add_fact = add_fact, .shows_facts = is_alone};
    self->facts.size = 0;
    if (!record_file_describe(task, &self->file, &self->description))
        return false;
    group *totals = group_of_file(self);
    totals->files++;
    totals->bytes += self->file.split.file_size;
    while (record_file_read(task, &self->file))
        totals->records += self->file.batch.count;
    return task_ok(task);
}

/* The format prints a value alone if its key is null. Drop the newline that it adds. */
static void append_json(report *out, mr_value value)
{
    if (out->json->encode(out->task, NULL, &(mr_record){mr_null(), value}, 1, &out->text))
        out->text.size--;
}

/* Escapes and indents a file's metadata, so that it cannot control the terminal or look like a line
 * of ours. */
static void append_visibly(mr_buffer *out, const char *text)
{
    for (size_t size;; text += size + 1) {
        size = strcspn(text, "\n");
        escape_lines(out, text, size);
        if (!text[size])
            return;
        mr_buffer_printf(out, "\n%14s", "");
    }
}

static void add_line(report *out, const char *fact, mr_value value)
{
    if (out->json) {
        mr_buffer_push(&out->text, out->text.size ? ',' : '{');
        append_json(out, mr_string(fact));
        mr_buffer_push(&out->text, ':');
        append_json(out, value);
        return;
    }
    size_t size = strlen(fact);
    append_visibly(&out->text, fact);
    mr_buffer_printf(&out->text, ":%*s", size < 13 ? (int)(13 - size) : 1, "");
    if (value.tag == MR_TEXT)
        append_visibly(&out->text, value.data);
    else
        mr_buffer_printf(&out->text, "%" PRId64, value.integer);
    mr_buffer_push(&out->text, '\n');
}

static bool print_group(report *out, const char *path, const string_entry *facts,
                        const group *totals)
{
    out->text.size = 0;
    add_line(out, "path", mr_string(path));
    for (const char *fact = facts->text; fact < facts->text + facts->size;) {
        mr_value value = mr_string(fact + strlen(fact) + 1);
        add_line(out, fact, value);
        fact = value.data + value.size + 1;
    }
    add_line(out, "files", mr_long((int64_t)totals->files));
    add_line(out, "bytes", mr_long((int64_t)totals->bytes));
    add_line(out, "records", mr_long((int64_t)totals->records));
    mr_buffer_printf(&out->text, "%s\n", out->json ? "}" : "");
    return tool_print(out->task, out->text.data, out->text.size);
}

static bool print_groups(mr_task *task, const tool_input *input, const string_map *groups,
                         bool json)
{
    report out = {.task = task};
    if (json)
        out.json = mr_plugin_load(task, MR_PLUGIN_OUTPUT_FORMAT, "printout-json");
    bool ok = task_ok(task);
    if (ok && !groups->count)
        ok = print_group(&out, input->name, &(string_entry){.text = ""}, &(group){0});
    for (size_t i = 0; ok && i < groups->count; i++) {
        const group *totals = groups->list[i].item;
        ok = print_group(&out, groups->count == 1 ? input->name : totals->first_path,
                         &groups->list[i], totals);
    }
    mr_buffer_free(&out.text);
    return ok;
}

bool inspect_input(mr_task *task, const tool_input *input, bool json)
{
    inspection *self = mr_alloc(sizeof *self);
    bool ok = true;
    for (size_t i = 0; ok && i < input->files.count; i++) {
        ok = table_open_file(task, input->as_table, &self->file, input->files.files[i].path) &&
             inspect_file(task, self, input->files.count == 1);
        record_file_close(&self->file);
    }
    ok = ok && print_groups(task, input, &self->groups, json);
    string_map_free(&self->groups, free);
    mr_buffer_free(&self->facts);
    free(self);
    return ok;
}
