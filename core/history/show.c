#include "history/show.h"

#include "base/escape.h"
#include "base/scoped.h"
#include "base/string_map.h"
#include "context/secrets.h"
#include "history/graph.h"
#include "history/job_history.h"
#include "history/progress_bar.h"
#include "history/units.h"
#include "worker/log.h"

#include <inttypes.h>

enum {
    ID_WIDTH = 27,
    STATE_WIDTH = 11,
    START_WIDTH = 14,
    TIME_WIDTH = 11,
    MAX_LIVE_LOG_SIZE = 1 << 20
};

static void append_text(mr_buffer *out, const char *text)
{
    escape_text(out, text, strlen(text));
}

static void append_padded(mr_buffer *out, const char *text, size_t width)
{
    size_t start = out->size;
    append_text(out, text);
    size_t used = out->size - start;
    mr_buffer_printf(out, "%*s", used < width ? (int)(width - used) : 1, "");
}

static void append_state(const terminal *screen, mr_buffer *out, const char *state, size_t width)
{
    mr_buffer text = {0};
    append_padded(&text, state, width);
    terminal_paint(screen, out, ink_of_state(state), text.data);
    mr_buffer_free(&text);
}

void show_heading(const terminal *screen, mr_buffer *out)
{
    char *heading = mr_format("%-*s%-*s%-*s%*s  JOB AND OUTPUT", ID_WIDTH, "ID", STATE_WIDTH,
                              "STATE", START_WIDTH - 2, "STARTED", TIME_WIDTH + 1, "TIME");
    terminal_paint(screen, out, INK_DIM, heading);
    mr_buffer_push(out, '\n');
    free(heading);
}

void show_line(const job_history *job, const terminal *screen, mr_buffer *out)
{
    const job_row *row = job->job;
    append_padded(out, row->id, ID_WIDTH);
    append_state(screen, out, row->state, STATE_WIDTH);
    mr_buffer_printf(out, "%s %*s  ",
                     as_date((time_t)(row->started_us / 1000000), "%b %d %H:%M", false).text,
                     TIME_WIDTH, as_duration(row->elapsed_us).text);
    append_text(out, row->name);
    terminal_paint(screen, out, INK_DIM, " > ");
    append_text(out, row->output);
    size_t outputs = graph_output_count(job);
    if (outputs > 1)
        mr_buffer_printf(out, " and %zu more", outputs - 1);
    mr_buffer_push(out, '\n');
}

static void begin_fact(const terminal *screen, mr_buffer *out, const char *label)
{
    mr_buffer_printf(out, "\n  ");
    terminal_paint(screen, out, INK_DIM, label);
    mr_buffer_printf(out, "%*s", 10 - (int)strlen(label), "");
}

static void append_fact(const terminal *screen, mr_buffer *out, const char *label, const char *text)
{
    begin_fact(screen, out, label);
    append_text(out, text);
}

/* Appends "step 2", or "step 2's NAME" for a named output. */
static void append_source(mr_buffer *out, uint64_t number, const char *named_output)
{
    mr_buffer_printf(out, "step %" PRIu64 "%s", number, *named_output ? "'s " : "");
    append_text(out, named_output);
}

static void append_step_note(mr_buffer *out, uint64_t number, const char *named_output)
{
    mr_buffer_printf(out, " (");
    append_source(out, number, named_output);
    mr_buffer_push(out, ')');
}

static string_entry *tally_of(string_map *tallies, const given_row *given)
{
    SCOPED_FREE char *text = mr_format("%s=%s", given->name, given->value);
    return string_map_add(tallies, text, strlen(text));
}

/* A setting that all steps have is shown once. */
static void append_settings(const job_history *job, const terminal *screen, mr_buffer *out)
{
    string_map tallies = {0};
    const given_row *given;
    for (size_t i = 0; (given = history_row(job, ROW_SETTING, i)); i++)
        tally_of(&tallies, given)->number++;
    const char *label = "settings";
    for (size_t i = 0; (given = history_row(job, ROW_SETTING, i)); i++) {
        const string_entry *tally = tally_of(&tallies, given);
        const bool is_shared = (size_t)tally->number == history_count(job, ROW_STEP);
        if (is_shared && given->step > 1)
            continue;
        append_fact(screen, out, label, tally->text);
        label = "";
        if (!is_shared)
            append_step_note(out, given->step, "");
    }
    string_map_free(&tallies, NULL);
}

static void append_request(const job_history *job, const terminal *screen, mr_buffer *out)
{
    const job_row *row = job->job;
    time_t started = (time_t)(row->started_us / 1000000);
    append_fact(screen, out, "started", as_date(started, "%F %T on ", false).text);
    append_text(out, row->host);
    mr_buffer_printf(out, ", as process %" PRIu64, row->pid);
    append_fact(screen, out, "folder", row->directory);
    bool is_chain = graph_is_chain(job);
    const input_row *input;
    for (size_t i = 0; (input = history_row(job, ROW_INPUT, i)); i++) {
        append_fact(screen, out, i ? "" : "input", input->path);
        if (!is_chain)
            append_step_note(out, input->step, "");
    }
    if (row->input_count > history_count(job, ROW_INPUT))
        mr_buffer_printf(out, " and %s more",
                         as_count(row->input_count - history_count(job, ROW_INPUT)).text);
    const output_row *output;
    for (size_t i = 0; (output = history_row(job, ROW_OUTPUT, i)); i++) {
        append_fact(screen, out, i ? "" : "output", output->path);
        if (!is_chain)
            append_step_note(out, output->step, output->name);
    }
    append_fact(screen, out, "runner", row->runner);
    mr_buffer_printf(out, ", %s, %s", as_many(row->workers, "worker").text,
                     as_size(row->memory).text);
    append_settings(job, screen, out);
}

static void append_attempt_counts(const job_history *job, const terminal *screen, mr_buffer *out)
{
    static const char *const states[] = {STATE_QUEUED, STATE_RUNNING, STATE_SUCCEEDED,
                                         STATE_FAILED, STATE_KILLED,  STATE_STOPPED};
    const char *separator = "";
    for (size_t at = 0; at < sizeof states / sizeof *states; at++) {
        size_t count = 0;
        const attempt_row *each;
        for (size_t i = 0; (each = history_row(job, ROW_ATTEMPT, i)); i++)
            count += text_is(each->state, states[at]);
        if (count && !*separator)
            begin_fact(screen, out, "attempts");
        if (count)
            mr_buffer_printf(out, "%s%s %s", separator, as_count(count).text, states[at]);
        separator = count ? ", " : separator;
    }
    if (job->job->omitted)
        mr_buffer_printf(out, " (the history had no room for all)");
}

static void append_edges_into(const job_history *job, uint64_t number, mr_buffer *out)
{
    const edge_row *edge;
    for (size_t i = 0; (edge = history_row(job, ROW_EDGE, i)); i++) {
        if (edge->to != number)
            continue;
        mr_buffer_printf(out, "reads  ");
        append_source(out, edge->from, edge->output);
        mr_buffer_printf(out, " (");
        append_text(out, edge->kind);
        mr_buffer_printf(out, "%s", *edge->alias ? " as " : "");
        append_text(out, edge->alias);
        mr_buffer_printf(out, ")\n");
    }
}

/* Phases are stored in the order of their start, so those of different steps may alternate. */
static void append_steps(const job_history *job, const terminal *screen, mr_buffer *out)
{
    size_t steps = history_count(job, ROW_STEP);
    bool is_chain = graph_is_chain(job);
    if (steps > 1 || history_count(job, ROW_PHASE))
        mr_buffer_push(out, '\n');
    for (size_t number = 1; number <= steps; number++) {
        const step_row *row = history_row(job, ROW_STEP, number - 1);
        if (steps > 1)
            bar_append_title(number, steps, row->name, out);
        if (!is_chain)
            append_edges_into(job, number, out);
        size_t size_before = out->size;
        const phase_row *phase;
        for (size_t i = 0; (phase = history_row(job, ROW_PHASE, i)); i++) {
            if (phase->step == number) {
                bar_append(screen, phase, out);
                mr_buffer_push(out, '\n');
            }
        }
        if (steps > 1 && out->size == size_before)
            mr_buffer_printf(out, "%s\n", graph_step_state(job, number));
    }
}

static const char *cause_of_state(const job_row *row)
{
    if (text_is(row->state, STATE_DIED))
        return "Its driver recorded no end: it got SIGKILL, or the machine went down. "
               "Run it again with --resume to reuse what it finished.";
    if (text_is(row->state, STATE_UNKNOWN))
        return "It was started on another machine and has not recorded an end. Run `mrjob status` "
               "there.";
    return row->message;
}

void show_status(const job_history *job, const terminal *screen, mr_buffer *out)
{
    const job_row *row = job->job;
    append_text(out, row->id);
    append_fact(screen, out, "job", row->name);
    begin_fact(screen, out, "state");
    append_state(screen, out, row->state, 0);
    mr_buffer_printf(out, "%s %s", text_is(row->state, STATE_RUNNING) ? "for" : "after",
                     as_duration(row->elapsed_us).text);
    append_request(job, screen, out);
    append_attempt_counts(job, screen, out);
    mr_buffer_push(out, '\n');
    append_steps(job, screen, out);
    const char *cause = cause_of_state(row);
    if (*cause) {
        mr_buffer_push(out, '\n');
        escape_lines(out, cause, strlen(cause));
        mr_buffer_push(out, '\n');
    }
    mr_buffer advice = {0};
    advise(job, &advice);
    for (wire in = wire_over(advice.data, advice.size); wire_more(&in);) {
        const char *finding = wire_string(&in);
        mr_buffer_push(out, '\n');
        escape_lines(out, finding, strlen(finding));
        mr_buffer_printf(out, "\n  %s\n", wire_string(&in));
    }
    mr_buffer_free(&advice);
}

/* An attempt that never ended has no log in the history. Read it from the job's scratch folder, if
 * that still exists. */
static char *load_live_log(mr_task *task, const job_history *job, attempt_row *row)
{
    attempt_id id = {.number = (uint32_t)row->task, .attempt = (uint32_t)row->attempt};
    while (id.kind + 1 < TASK_KINDS && !text_is(task_kind_name(id.kind), row->kind))
        id.kind++;
    const step_row *owner = history_row(job, ROW_STEP, row->step - 1);
    mr_buffer text = {0};
    row->log_size = log_load_end(task, owner->folder, id, MAX_LIVE_LOG_SIZE, &text);
    size_t size;
    char *masked = secrets_masked_bytes(text.data, text.size, &size);
    row->log = wire_over(masked, size);
    row->log_kept = text.size;
    mr_buffer_free(&text);
    return masked;
}

static void append_attempt(const job_history *job, const attempt_row *row, bool for_terminal,
                           mr_buffer *out)
{
    mr_buffer_printf(out, "== ");
    if (history_count(job, ROW_STEP) > 1)
        mr_buffer_printf(out, "step %" PRIu64 ", ", row->step);
    append_text(out, row->kind);
    mr_buffer_printf(out, " %" PRIu64 ", attempt %" PRIu64 "%s", row->task, row->attempt,
                     *row->host ? " on " : "");
    append_text(out, row->host);
    mr_buffer_printf(out, ": ");
    append_text(out, row->state);
    mr_buffer_printf(out, "%s", *row->message ? ": " : "");
    escape_lines(out, row->message, strlen(row->message));
    mr_buffer_push(out, '\n');
    escape_lines(out, row->details, strlen(row->details));
    if (row->log_size > row->log_kept)
        mr_buffer_printf(out, "(%s of its log are left out)\n",
                         as_size(row->log_size - row->log_kept).text);
    if (for_terminal)
        escape_lines(out, row->log.at, wire_left(row->log));
    else
        mr_buffer_append(out, row->log.at, wire_left(row->log));
    if (out->data[out->size - 1] != '\n')
        mr_buffer_push(out, '\n');
}

void show_logs(mr_task *task, const job_history *job, bool only_failed, bool for_terminal,
               mr_buffer *out)
{
    const attempt_row *each;
    for (size_t i = 0; (each = history_row(job, ROW_ATTEMPT, i)); i++) {
        attempt_row row = *each;
        bool failed = text_is(row.state, STATE_FAILED);
        if (only_failed && !failed)
            continue;
        bool is_live = text_is(row.state, STATE_RUNNING) || text_is(row.state, STATE_STOPPED);
        char *live = is_live ? load_live_log(task, job, &row) : NULL;
        if (failed || row.log_size)
            append_attempt(job, &row, for_terminal, out);
        free(live);
    }
}
