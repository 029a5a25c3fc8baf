/* emit.c - --emit-c: a query's steps as C files, and a script that runs them as ordinary jobs. */
#include "base/escape.h"
#include "base/words.h"
#include "cli/sql/session.h"
#include "cli/warehouse/warehouse.h"
#include "context/secrets.h"
#include "context/settings.h"
#include "io/paths.h"
#include "loader/loader.h"

#include <errno.h>
#include <sys/stat.h>

/* Continues a shell command on the next line. add_word adds a space after it. */
#define NEXT_LINE " \\\n   "

static void add_word(mr_buffer *out, const char *before, const char *word)
{
    mr_buffer_printf(out, "%s ", before);
    escape_word(out, word);
}

/* -D would replace ${name} in a value, so such a dollar sign comes from another property. */
static void add_definition(query *q, mr_buffer *out, const char *name, const char *value)
{
    if (strstr(value, "${"))
        add_word(out, NEXT_LINE " -D", "dollar=$");
    list parts = {0};
    for (const char *at; (at = strstr(value, "${")); value = at + 1)
        list_add(q, &parts, query_string(q, value, (size_t)(at - value)));
    list_add(q, &parts, value);
    add_word(out, NEXT_LINE " -D",
             query_format(q, "%s=%s", name, query_join(q, parts, "${dollar}")));
}

static void add_properties(session *self, query *q, const planned_query *planned,
                           const query_step *step, mr_buffer *out)
{
    properties all = {0};
    step_properties(self, q, planned, step, &all);
    const property *each;
    for (size_t i = 0; (each = properties_at(&all, i)); i++) {
        const setting_row *row = setting_named(each->name);
        char *rest = query_format(q, "%s", each->value);
        /* The user may edit a job, so that its maps no longer have the same conditions. */
        const bool is_wanted = each->origin > FROM_SITE && !secret_named(each->name) &&
                               !is_listed(each->name, SETTING_WAREHOUSE " " SETTING_BALANCE);
        for (const char *value;
             is_wanted && (value = strsep(&rest, row && row->repeats ? "\n" : ""));)
            add_definition(q, out, each->name, value);
    }
    properties_free(&all);
}

static void add_mapper(const query_step *step, const step_input *input, mr_buffer *out)
{
    mr_buffer_printf(out, " --mapper=\"$work/%s.so#%s\"", step->job, input->mapper->job);
}

static void add_inputs(session *self, query *q, const query_step *step, mr_buffer *out)
{
    EACH(const step_input, input, step->inputs) {
        if (input->from) {
            mr_buffer_printf(out, NEXT_LINE " \"$work/%s\" --read-as=sequence", input->from->job);
            add_mapper(step, input, out);
            continue;
        }
        list paths = input_paths(q, input->table);
        EACH(const char, each, paths) {
            char *path = input->table ? path_canonical(each) : mr_format("%s", each);
            add_word(out, NEXT_LINE, path);
            add_word(out, " --read-as", input_format(self, input->table));
            add_mapper(step, input, out);
            free(path);
        }
    }
    EACH(const query_step, earlier, step->shuffles)
        mr_buffer_printf(out, NEXT_LINE " \"$work/%s\" --read-as=sequence", earlier->job);
    EACH(const query_step, earlier, step->broadcasts)
        mr_buffer_printf(out, NEXT_LINE " --cache=\"$work/%s#%s\"", earlier->job, earlier->job);
}

static void emit_step(session *self, query *q, const planned_query *planned, const query_step *step,
                      mr_buffer *out)
{
    mr_buffer source = {0};
    list libraries = {0};
    mr_buffer_printf(&source,
                     "/* Step %zu of a query. run.sh gives it its literals and types. */\n",
                     step->index + 1);
    write_steps(q, LIST(q, step), &source, &libraries);
    mr_file_save(q->task, query_format(q, "%s/%s.c", self->emit_folder, step->job), MR_SCRATCH,
                 source.data, source.size);
    mr_buffer_free(&source);

    mr_buffer_printf(out, "\n# Step %zu: ", step->index + 1);
    escape_text(out, step->description, strlen(step->description));
    const char *from = query_format(q, "\"$here/%s.c\"", step->job);
    const char *to = query_format(q, "\"$work/%s.so\"", step->job);
    list command = compiler_words(q, from, to, libraries);
    for (size_t i = 0; i < command.count; i++) {
        const char *word = command.items[i];
        mr_buffer_push(out, i ? ' ' : '\n');
        if (word == from || word == to)
            mr_buffer_printf(out, "%s", word);
        else
            escape_word(out, word);
    }
    mr_buffer_printf(out, "\n\"$mrjob\" run --quiet \"$work/%s.so#%s\"", step->job, step->job);
    add_properties(self, q, planned, step, out);
    add_inputs(self, q, step, out);
    if (step->index + 1 < planned->steps.count)
        mr_buffer_printf(out, NEXT_LINE " --format=sequence \"$work/%s\"\n", step->job);
    else
        mr_buffer_printf(out, NEXT_LINE " \"$output\"\n");
}

int emit_query(session *self, query *q, const planned_query *planned)
{
    if (mkdir(self->emit_folder, ACCESSPERMS) != 0)
        query_fail(q, (position){0}, "cannot create %s: %s; --emit-c makes a folder for one query",
                   self->emit_folder, strerror(errno));
    mr_buffer out = {0};
    mr_buffer_printf(&out, "#!/bin/sh\n# Compiles the steps of a query and runs them. Usage: "
                           "run.sh [OUTPUT]\nset -e\nmrjob=");
    escape_word(&out, program_path());
    mr_buffer_printf(&out, "\noutput=");
    escape_word(&out, self->output);
    mr_buffer_printf(&out, "\noutput=${1:-$output}\nhere=$(dirname \"$0\")\nwork=$(mktemp -d)\n"
                           "trap 'rm -rf \"$work\"' EXIT\n");
    EACH(const query_step, step, planned->steps)
        emit_step(self, q, planned, step, &out);
    const char *path = query_format(q, "%s/run.sh", self->emit_folder);
    if (mr_file_save(q->task, path, MR_SCRATCH, out.data, out.size) &&
        chmod(path, S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH) != 0)
        mr_fail(q->task, "cannot make %s executable: %s", path, strerror(errno));
    mr_buffer_free(&out);
    return task_ok(q->task) ? EXIT_DONE : report_failure(q->task, EXIT_FAILED);
}
