#include "driver/report/recording.h"

#include "base/escape.h"
#include "context/machine.h"
#include "context/secrets.h"
#include "context/settings.h"
#include "driver/coordinator/split_list.h"

#include <unistd.h>

enum { MAX_INPUTS = 20, MAX_SETTINGS = 200, MAX_COUNTERS = 2000 };

static char *name_of(const job_state *job)
{
    mr_buffer text = {0};
    for (size_t i = 0; i < job->plan->step_count; i++)
        mr_buffer_printf(&text, "%s%s",
                         !i                         ? ""
                         : plan_is_chain(job->plan) ? " then "
                                                    : ", ",
                         job->steps[i].name);
    return text.data;
}

/* Any name may hold a secret, so only the engine's own properties keep their values. */
static void record_settings(history_writer *out, const properties *given, size_t number)
{
    const property *each;
    for (size_t i = 0, count = 0; count < MAX_SETTINGS && (each = properties_at(given, i)); i++) {
        if (each->origin != FROM_USER || strcmp(each->name, SETTING_JOB) == 0)
            continue;
        bool is_plain = setting_named(each->name) && !secret_named(each->name);
        const given_row row = {number, each->name, is_plain ? each->value : SECRET_MASK};
        count += history_writer_add(out, ROW_SETTING, &row, false);
    }
}

void record_step(history_writer *out, const step_state *current)
{
    const step_row row = {current->index, current->name, current->control_dir,
                          (uint64_t)current->reducers};
    history_writer_add(out, ROW_STEP, &row, true);
}

void record_additions(history_writer *out, const job_state *job, const plan *old)
{
    const plan *graph = job->plan;
    for (size_t at = old->step_count, count = 0; at < graph->step_count; at++)
        for (size_t i = 0; i < graph->steps[at].input_count && count++ < MAX_INPUTS; i++)
            history_writer_add(out, ROW_INPUT,
                               &(input_row){graph->steps[at].inputs[i].path, at + 1}, false);
    for (size_t i = old->edge_count; i < graph->edge_count; i++) {
        const plan_edge *edge = &graph->edges[i];
        const edge_row row = {edge->from + 1, edge->to + 1, edge_kind_name(edge->kind), edge->name,
                              edge->alias};
        history_writer_add(out, ROW_EDGE, &row, true);
    }
    for (const plan_output *each = graph->outputs; each < graph->outputs + graph->output_count;
         each++)
        if (each->step >= old->step_count)
            history_writer_add(out, ROW_OUTPUT,
                               &(output_row){each->step + 1, each->name, each->path}, true);
    for (size_t i = old->step_count; i < graph->step_count; i++) {
        record_step(out, &job->steps[i]);
        record_settings(out, graph->steps[i].settings, i + 1);
    }
    history_writer_flush(out);
}

void record_job(history_writer *out, const job_state *job, job_row *row)
{
    const plan *graph = job->plan;
    uint64_t input_count = 0;
    for (size_t i = 0; i < graph->step_count; i++)
        input_count += graph->steps[i].input_count;
    *row = (job_row){.id = job->scratch.job_id,
                     .name = name_of(job),
                     .state = STATE_RUNNING,
                     .started_us = row->started_us,
                     .elapsed_us = row->elapsed_us,
                     .host = this_host()->name,
                     .boot_id = this_host()->boot_id,
                     .pid = (uint64_t)getpid(),
                     .directory = job->directory,
                     .output = graph->outputs[0].path,
                     .runner = job->runner->name,
                     .workers = (uint64_t)job->budget.workers,
                     .memory = job->budget.memory,
                     .input_count = input_count};
    history_writer_open(out, row);
    record_additions(out, job, &(plan){0});
}

/* Until a step is collected, its winners hold their own counters. */
static void add_up(const step_state *current, counters *totals)
{
    const counter *own;
    for (size_t i = 0; (own = counters_at(&current->counters, i)); i++)
        *counters_cell(totals, own->group, own->name) = own->value;
    for (task_kind kind = TASK_MAP; kind <= TASK_REDUCE; kind++) {
        const phase *tasks = &current->phases[kind];
        for (size_t i = 0; i < tasks->count; i++) {
            wire outcome = buffer_wire(&tasks->tasks[i].outcome);
            wire counts = wire_nested(&outcome);
            if (tasks->tasks[i].status == TASK_DONE)
                counters_merge(totals, &counts);
        }
    }
}

void record_counters(history_writer *out, const step_state *current)
{
    counters totals = {0};
    add_up(current, &totals);
    size_t own_count = 0;
    const counter *each;
    for (size_t i = 0; (each = counters_at(&totals, i)); i++) {
        const counter_row row = {step_number(current), each->group, each->name, each->value};
        if (counter_is_builtin(each) || strcmp(each->group, NAMED_OUTPUTS_GROUP) == 0 ||
            own_count++ < MAX_COUNTERS)
            history_writer_add(out, ROW_COUNTER, &row, false);
        else
            out->omitted++;
    }
    counters_free(&totals);
}

void record_keys(history_writer *out, size_t number, const task_stats *ranked)
{
    for (const ranked_key *key = ranked->keys; key < ranked->keys + ranked->key_count; key++) {
        mr_buffer text = {0};
        escape_text(&text, key->text, key->size);
        mr_buffer_push(&text, '\0');
        history_writer_add(out, ROW_KEY, &(key_row){number, key->reducer, text.data, key->values},
                           false);
        mr_buffer_free(&text);
    }
}

void record_splits(attempt_row *row, wire splits)
{
    row->splits = split_list_count(splits);
    if (!row->splits)
        return;
    const mr_split split = map_input_decode(&splits).split;
    row->input = split.path;
    /* If the input is no file, the format defines these numbers, and they may not be bytes. */
    row->input_start = split.file_size ? split.start : 0;
    row->input_length = split.file_size ? split.length : 0;
}

int64_t named_output_records(const counters *all)
{
    uint64_t records = 0;
    const counter *each;
    for (size_t i = 0; (each = counters_at(all, i)); i++)
        if (strcmp(each->group, NAMED_OUTPUTS_GROUP) == 0)
            records += (uint64_t)each->value;
    return (int64_t)records;
}

void record_figures(attempt_row *row, const result *made)
{
    counters own = {0};
    wire in = made->counters;
    counters_merge(&own, &in);
    bool reduces = strcmp(row->kind, task_kind_name(TASK_REDUCE)) == 0;
    row->records_in = (uint64_t)counters_value(
        &own, TASK_GROUP, reduces ? "REDUCE_INPUT_RECORDS" : "MAP_INPUT_RECORDS");
    row->records_out = (uint64_t)counters_value(
        &own, TASK_GROUP, reduces ? "REDUCE_OUTPUT_RECORDS" : "MAP_OUTPUT_RECORDS");
    row->records_out += (uint64_t)named_output_records(&own);
    row->spilled_bytes =
        (uint64_t)counters_value(&own, TASK_GROUP, "MAP_OUTPUT_MATERIALIZED_BYTES");
    row->spills = task_stats_merge(&(task_stats){0}, made->stats);
    counters_free(&own);
}
