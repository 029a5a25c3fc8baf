#include "driver/report/reporter.h"

#include "context/secrets.h"
#include "driver/interrupt.h"
#include "driver/report/eta.h"
#include "driver/report/failure.h"
#include "driver/report/progress.h"
#include "driver/report/recording.h"
#include "history/history_writer.h"
#include "worker/log.h"

#include <time.h>

/* Room is left for reducers after any number of maps, and for failures after any number of both. */
enum { MAX_MAPS = 40000, MAX_ATTEMPTS = 50000, MAX_FAILURES = 1000 };
/* Once their logs have filled MAX_LOG_BYTES, winners keep none and failures only the last lines. */
enum {
    LAST_LINES = 2 << 10,
    LOG_OF_WINNER = 16 << 10,
    LOG_OF_FAILURE = 64 << 10,
    MAX_LOG_BYTES = 1 << 20
};
/* Once the names of input files fill this, only failed maps keep theirs. */
enum { MAX_INPUT_NAME_BYTES = 1 << 20 };
enum { STATUS_US = 1000000, MAX_TIMED_STATUS_ROWS = 1000 };

typedef struct step_report {
    eta eta; /* of its running phase */
    task_stats keys;
    phase_row stored; /* that phase, as the history last got it */
    bool has_counters_stored;
} step_report;

struct reporter {
    const job_state *job;
    console console;
    history_writer history;
    job_row row;
    progress progress;
    step_report *steps;
    uint64_t phase_count;
    uint64_t status_count;
    uint64_t attempt_count; /* of those stored */
    uint64_t failure_count;
    size_t winner_log_bytes;
    size_t failure_log_bytes;
    size_t input_name_bytes;
};

reporter *reporter_create(const job_state *job)
{
    const plan *graph = job->plan;
    reporter *self = mr_alloc(sizeof *self);
    self->job = self->console.job = job;
    self->steps = mr_alloc(plan_capacity(graph) * sizeof *self->steps);
    for (const plan_step *at = graph->steps; at < graph->steps + graph->step_count; at++) {
        const property *each;
        for (size_t i = 0; (each = properties_at(at->settings, i)); i++)
            secrets_learn(each->name, each->value);
        for (size_t i = 0; i < at->input_count; i++)
            secrets_learn(NULL, at->inputs[i].path);
    }
    for (size_t i = 0; i < graph->output_count; i++)
        secrets_learn(NULL, graph->outputs[i].path);
    return self;
}

console *reporter_console(reporter *self)
{
    return &self->console;
}

uint64_t reporter_elapsed_us(const reporter *self)
{
    return (uint64_t)(clock_ns(CLOCK_MONOTONIC) / 1000 - self->job->started_ms * 1000);
}

void reporter_job_started(reporter *self)
{
    if (self->job->options->unrecorded)
        return;
    self->row.elapsed_us = reporter_elapsed_us(self);
    self->row.started_us = (uint64_t)clock_ns(CLOCK_REALTIME) / 1000 - self->row.elapsed_us;
    record_job(&self->history, self->job, &self->row);
}

void reporter_plan_revised(reporter *self, const plan *old)
{
    if (!self->job->options->unrecorded)
        record_additions(&self->history, self->job, old);
}

void reporter_work_started(reporter *self)
{
    const job_state *job = self->job;
    if (job->options->hadoop_log) {
        console_notice(&self->console, "INFO", "Running job: %s", job->scratch.job_id);
        console_notice(&self->console, "INFO", " map 0%% reduce 0%%");
    }
    for (const step_state *each = job->steps; each < job->steps + job->plan->step_count; each++) {
        if (each->status != STEP_IS_DONE)
            continue;
        bool ran = job_condition_holds(job, each);
        if (ran)
            console_notice(&self->console, "INFO", "resuming after step %zu (%s)",
                           step_number(each), each->name);
        reporter_step_event(self, each, ran ? STEP_RESUMED : STEP_SKIPPED);
    }
    report_print(&self->console.notices);
}

void reporter_tasks_resumed(reporter *self, const step_state *of)
{
    const phase *maps = &of->phases[TASK_MAP];
    const phase *reducers = &of->phases[TASK_REDUCE];
    if (maps->reused || reducers->reused)
        console_notice(&self->console, "INFO",
                       "resuming %s: %zu of %zu maps and %zu of %zu reducers are done", of->name,
                       maps->reused, maps->count, reducers->reused, reducers->count);
    else if (self->job->plan->step_count == 1 || (of->index == 0 && plan_is_chain(self->job->plan)))
        console_notice(&self->console, "INFO",
                       "starting afresh: the earlier run finished nothing that is intact, or its "
                       "inputs, code or options were different");
    report_print(&self->console.notices);
}

static void end_phase(reporter *self, eta *running)
{
    if (!running->tasks)
        return;
    eta_stop(running, reporter_elapsed_us(self));
    history_writer_add(&self->history, ROW_PHASE, &running->row, false);
    progress_end_phase(&self->progress, self->job, &running->row);
}

static void end_step(reporter *self, const step_state *of)
{
    step_report *own = &self->steps[of->index];
    end_phase(self, &own->eta);
    if (own->has_counters_stored)
        return;
    own->has_counters_stored = true;
    record_counters(&self->history, of);
    record_keys(&self->history, step_number(of), &own->keys);
}

void reporter_step_event(reporter *self, const step_state *of, job_event_kind kind)
{
    const job_options *options = self->job->options;
    const phase_row *latest = &self->steps[of->index].eta.row;
    if (kind != STEP_PROGRESS && self->job->plan->steps[of->index].bytes_per_reducer)
        record_step(&self->history, of);
    if (kind == STEP_FINISHED || kind == STEP_RESUMED)
        end_step(self, of);
    if (options->on_event)
        options->on_event(options->context,
                          &(job_event){kind, self->job->scratch.job_id, of->index, of->reducers,
                                       latest->kind, (double)latest->done / ALL_DONE,
                                       &of->counters});
}

static attempt_row row_of(reporter *self, const attempt_state *attempt, const char *state)
{
    uint64_t started = attempt->history.started_us;
    /* On a cluster an attempt starts when it leaves the queue. */
    uint64_t left_queue = (uint64_t)(attempt->started_ms - self->job->started_ms) * 1000;
    if (self->job->runner->remote && left_queue > started)
        started = left_queue;
    const attempt_id id = attempt->id;
    const task_state *given = attempt_task(attempt);
    attempt_row row = {.index = attempt->history.row,
                       .step = step_number(attempt->step),
                       .kind = task_kind_name(id.kind),
                       .task = id.number,
                       .attempt = id.attempt,
                       .state = state,
                       .host = attempt->host,
                       .started_us = started,
                       .elapsed_us = reporter_elapsed_us(self) - started,
                       .bytes_in = given->size};
    if (id.kind == TASK_MAP &&
        (self->input_name_bytes < MAX_INPUT_NAME_BYTES || strcmp(state, STATE_FAILED) == 0)) {
        record_splits(&row, buffer_wire(&given->work));
        self->input_name_bytes += row.input ? strlen(row.input) : 0;
    }
    return row;
}

static void store_running(reporter *self, attempt_state *attempt)
{
    const attempt_row row = row_of(self, attempt, attempt->queued ? STATE_QUEUED : STATE_RUNNING);
    attempt->history.was_queued = attempt->queued;
    history_writer_add(&self->history, ROW_ATTEMPT, &row, true);
}

void reporter_attempt_started(reporter *self, attempt_state *started)
{
    task_kind kind = started->id.kind;
    eta *running = &self->steps[started->step->index].eta;
    if (running->tasks != attempt_phase(started)) {
        end_phase(self, running);
        eta_start(running, self->phase_count++, started->step, kind, started->history.started_us);
        history_writer_add(&self->history, ROW_PHASE, &running->row, false);
    }
    started->history.is_stored =
        history_writer_has_room(&self->history) &&
        self->attempt_count < (kind == TASK_REDUCE ? MAX_ATTEMPTS : MAX_MAPS);
    if (started->history.is_stored) {
        started->history.row = self->attempt_count++;
        store_running(self, started);
    }
    /* Remove old jobs' files now, while a short job's driver would only wait. */
    history_writer_trim(&self->history);
}

void reporter_result(reporter *self, const step_state *of, const result *made)
{
    task_stats_merge(&self->steps[of->index].keys, made->stats);
}

static void store_ended(reporter *self, const attempt_row *row, bool is_stored)
{
    if (is_stored)
        history_writer_add(&self->history, ROW_ATTEMPT, row, true);
    else
        self->history.omitted++;
}

/* Gives a row the end of its log, in `text`, which the caller frees. */
static void add_log(reporter *self, const attempt_state *attempt, attempt_row *row, size_t max_size,
                    mr_buffer *text)
{
    if (!self->history.file)
        return;
    row->log_size =
        log_load_end(self->job->task, attempt->step->control_dir, attempt->id, max_size, text);
    row->log_kept = text->size;
    row->log = buffer_wire(text);
}

void reporter_attempt_won(reporter *self, const attempt_state *winner, const result *made)
{
    attempt_row row = row_of(self, winner, STATE_SUCCEEDED);
    eta_add_winner(&self->steps[winner->step->index].eta, winner->id);
    record_figures(&row, made);
    mr_buffer log = {0};
    row.log_size = winner->id.kind == TASK_SAMPLE ? 0 : report_log(winner);
    if (row.log_size && winner->history.is_stored && self->winner_log_bytes < MAX_LOG_BYTES)
        add_log(self, winner, &row, LOG_OF_WINNER, &log);
    self->winner_log_bytes += log.size;
    store_ended(self, &row, winner->history.is_stored);
    mr_buffer_free(&log);
}

void reporter_attempt_failed(reporter *self, const attempt_state *failed, const failure *cause)
{
    attempt_row row = row_of(self, failed, STATE_FAILED);
    mr_buffer message = {0};
    mr_buffer details = {0};
    mr_buffer log = {0};
    bool is_stored = failed->history.is_stored;
    if (self->failure_count++ < MAX_FAILURES && history_writer_has_room(&self->history)) {
        if (!is_stored)
            row.index = self->attempt_count++;
        is_stored = true;
        report_describe(failed, cause, &message, &details);
        row.message = message.data;
        row.details = details.data;
        add_log(self, failed, &row,
                self->failure_log_bytes < MAX_LOG_BYTES ? LOG_OF_FAILURE : LAST_LINES, &log);
        self->failure_log_bytes += log.size;
    }
    store_ended(self, &row, is_stored);
    mr_buffer_free(&message);
    mr_buffer_free(&details);
    mr_buffer_free(&log);
}

void reporter_attempt_killed(reporter *self, const attempt_state *killed)
{
    const attempt_row row = row_of(self, killed, STATE_KILLED);
    store_ended(self, &row, killed->history.is_stored);
}

/* Each second at first. In a long job only each percent, so that these rows stay few. */
static bool status_is_due(const reporter *self, const step_report *own)
{
    const phase_row *latest = &own->eta.row;
    if (!own->stored.kind || latest->index != own->stored.index)
        return true;
    return latest->elapsed_us - own->stored.elapsed_us >= STATUS_US &&
           (self->status_count < MAX_TIMED_STATUS_ROWS ||
            latest->done * 100 / ALL_DONE != own->stored.done * 100 / ALL_DONE);
}

void reporter_tick(reporter *self, attempt_state *attempts, size_t count)
{
    for (attempt_state *each = attempts; each < attempts + count; each++)
        if (each->history.was_queued && !each->queued)
            store_running(self, each);
    const phase_row *oldest = NULL;
    for (size_t i = 0; i < self->job->plan->step_count; i++) {
        step_report *own = &self->steps[i];
        if (!own->eta.tasks)
            continue;
        eta_measure(&own->eta, attempts, count, reporter_elapsed_us(self));
        if (!oldest || own->eta.row.index < oldest->index)
            oldest = &own->eta.row;
        if (status_is_due(self, own)) {
            own->stored = own->eta.row;
            self->status_count++;
            history_writer_add(&self->history, ROW_PHASE, &own->stored, false);
        }
        reporter_step_event(self, &self->job->steps[i], STEP_PROGRESS);
    }
    if (oldest)
        progress_update(&self->progress, &self->console, oldest);
    history_writer_flush(&self->history);
}

const char *reporter_job_ended(reporter *self, const error *cause)
{
    for (size_t i = 0; i < self->job->plan->step_count; i++)
        if (self->steps[i].eta.row.kind)
            end_step(self, &self->job->steps[i]);
    self->row.state = !cause ? STATE_SUCCEEDED : interrupt_arrived() ? STATE_KILLED : STATE_FAILED;
    self->row.message = cause ? cause->message : "";
    self->row.elapsed_us = reporter_elapsed_us(self);
    self->row.omitted = self->history.omitted;
    history_writer_add(&self->history, ROW_JOB, &self->row, true);
    history_writer_flush(&self->history);
    return self->row.state;
}

int reporter_history_errno(const reporter *self)
{
    return self->history.error;
}

void reporter_free(reporter *self)
{
    history_writer_close(&self->history);
    mr_buffer_free(&self->progress.above);
    mr_buffer_free(&self->console.notices);
    mr_buffer_free(&self->console.details);
    free((void *)self->row.name);
    free(self->steps);
    free(self);
}
