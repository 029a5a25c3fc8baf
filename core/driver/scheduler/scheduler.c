#include "driver/scheduler/scheduler.h"

#include "context/machine.h"
#include "context/task_calls.h"
#include "driver/interrupt.h"
#include "driver/scheduler/launch.h"
#include "driver/scheduler/retry_policy.h"
#include "driver/scheduler/step_lifecycle.h"
#include "driver/scheduler/timeouts.h"

#include <inttypes.h>

typedef struct scheduler {
    job_state *job;
    pool *workers;
    reporter *report;
    hosts nodes;
    retry_policy retries;
    attempt_state *attempts; /* those that are running; there is room for one on each worker */
    size_t count;
    uint64_t charged;  /* the memory that they hold */
    uint64_t launched; /* all attempts so far */
    bool is_behind;    /* more attempts may be waiting to start */
} scheduler;

static bool is_active(const step_state *each)
{
    return each->status == STEP_SAMPLES || each->status == STEP_RUNS;
}

/* A phase's share is fixed when it starts, so that a retry does just what the first attempt did.
 * It leaves room for the open tasks of the other active steps. */
static void assign_share(const job_state *job, const step_state *of, phase *tasks)
{
    size_t count = tasks->count;
    for (const step_state *each = job->steps; each < job->steps + job->plan->step_count; each++) {
        const phase *other = &each->phases[step_due_phase(each)];
        count += each != of && is_active(each) ? other->count - other->closed : 0;
    }
    tasks->sharing = count;
    tasks->share = budget_share(&job->budget, count);
}

static bool has_room(const scheduler *self, const phase *tasks)
{
    const budget *all = &self->job->budget;
    return self->count < (size_t)all->workers &&
           self->charged + tasks->share.charged <= all->memory;
}

static bool is_same_task(const attempt_state *a, const attempt_state *b)
{
    return a->step == b->step && a->id.kind == b->id.kind && a->id.number == b->id.number;
}

/* The host on which the task already has an attempt, or NULL. */
static const char *host_of_rival(const scheduler *self, const attempt_state *next)
{
    for (size_t i = 0; attempt_task(next)->running && i < self->count; i++)
        if (is_same_task(&self->attempts[i], next))
            return self->attempts[i].host;
    return NULL;
}

static bool start_attempt(scheduler *self, step_state *of, task_kind kind, uint32_t number,
                          error *err)
{
    task_state *given = &of->phases[kind].tasks[number];
    if (given->next_attempt < pool_first_attempt(self->workers))
        given->next_attempt = pool_first_attempt(self->workers);
    attempt_state *next = &self->attempts[self->count];
    *next = (attempt_state){.step = of,
                            .id = {kind, number, given->next_attempt++},
                            .serial = self->launched,
                            .queued = self->job->runner->remote,
                            .unbatched = given->unbatched,
                            /* Taken first, since the new process may run before the driver does. */
                            .history.started_us = reporter_elapsed_us(self->report)};
    char *avoid = hosts_to_avoid(&self->nodes, given, host_of_rival(self, next));
    bool ok = launch_attempt(self->job, self->workers, next, avoid, err);
    free(avoid);
    if (!ok)
        return false;
    timeouts_start(next);
    self->count++;
    self->launched++;
    self->charged += of->phases[kind].share.charged;
    given->running++;
    of->running_attempts++;
    step_state_count(of, "TOTAL_LAUNCHED_%sS", kind, 1);
    reporter_attempt_started(self->report, next);
    return true;
}

/* Retries go first, so that a job that is bound to fail does so soon. */
static bool next_waiting(phase *tasks, uint32_t *number)
{
    do {
        if (tasks->retries.size) {
            tasks->retries.size -= sizeof *number;
            memcpy(number, tasks->retries.data + tasks->retries.size, sizeof *number);
        } else if (tasks->next < tasks->count) {
            *number = (uint32_t)tasks->next++;
        } else {
            return false;
        }
    } while (tasks->tasks[*number].status != TASK_OPEN || tasks->tasks[*number].running);
    return true;
}

/* How many milliseconds sooner a second attempt would finish, judging by the finished tasks. */
static double speculation_gain(const attempt_state *slow, int64_t now)
{
    const phase *tasks = attempt_phase(slow);
    const task_state *same = attempt_task(slow);
    if (!tasks->succeeded || same->speculated || same->status != TASK_OPEN || slow->unbatched ||
        slow->queued || now - slow->started_ms < slow->step->speculation_ms)
        return 0;
    double expected = (double)tasks->succeeded_ms / (double)tasks->succeeded;
    double mean_size = (double)tasks->succeeded_size / (double)tasks->succeeded + 1;
    if ((double)same->size > mean_size)
        expected *= (double)same->size / mean_size;
    double taken = (double)(now - slow->started_ms);
    double done = slow->heartbeat.done > 0.01 ? slow->heartbeat.done : 0.01;
    double left = taken * (1 - done) / done + (double)(now - slow->alive_ms);
    return taken > 2 * expected ? left - expected : 0;
}

static bool next_straggler(const scheduler *self, step_state *of, task_kind kind, uint32_t *number)
{
    phase *tasks = &of->phases[kind];
    int64_t now = clock_ms();
    double best = 0;
    for (size_t i = 0; tasks->speculates && i < self->count; i++) {
        const attempt_state *each = &self->attempts[i];
        double gain = attempt_phase(each) == tasks ? speculation_gain(each, now) : 0;
        if (gain > best) {
            best = gain;
            *number = each->id.number;
        }
    }
    if (best > 0) {
        tasks->tasks[*number].speculated = true;
        step_state_count(of, "SPECULATIVE_%sS", kind, 1);
    }
    return best > 0;
}

/* Starts waiting tasks or else, if `speculates`, second attempts of slow ones. It stops after a
 * tick, since starting thousands takes a while and the running ones must still be watched. */
static bool fill_workers(scheduler *self, bool speculates, int64_t begun, error *err)
{
    const job_state *job = self->job;
    for (step_state *each = job->steps; each < job->steps + job->plan->step_count; each++) {
        task_kind kind = step_due_phase(each);
        phase *tasks = &each->phases[kind];
        if (!is_active(each) || !phase_is_open(tasks))
            continue;
        if (!tasks->share.cores)
            assign_share(job, each, tasks);
        for (uint32_t number = 0; !self->is_behind && has_room(self, tasks) &&
                                  (speculates ? next_straggler(self, each, kind, &number)
                                              : next_waiting(tasks, &number));) {
            if (!start_attempt(self, each, kind, number, err))
                return false;
            self->is_behind = clock_ms() - begun >= TICK_MS;
        }
    }
    return true;
}

static bool accept_winner(scheduler *self, const attempt_state *winner, result *made, error *err)
{
    step_state *of = winner->step;
    phase *tasks = attempt_phase(winner);
    job_accept_result(self->job, of, winner->id, made, self->launched);
    hosts_note_success(&self->nodes, attempt_task(winner), winner->host);
    tasks->succeeded++;
    tasks->succeeded_ms += clock_ms() - winner->started_ms;
    tasks->succeeded_size += attempt_task(winner)->size;
    for (attempt_state *rival = self->attempts; rival < self->attempts + self->count; rival++) {
        if (is_same_task(rival, winner)) {
            rival->unwanted = true;
            pool_kill(self->workers, rival);
        }
    }
    reporter_result(self->report, of, made);
    reporter_attempt_won(self->report, winner, made);
    launch_clean_winner(self->job, self->workers, winner);
    counters_merge(&of->counters_seen, &made->counters);
    if (tasks->max_skips && self->job->bad_records > tasks->max_skips)
        return error_set(err, ERROR_TASK,
                         "the tasks met %" PRIu64 " bad records or more, which is more than "
                         "--skip-bad-records=%" PRIu64 " allows; run without it to see the first",
                         self->job->bad_records, tasks->max_skips);
    return error_catch(err, counters_check_limit(self->job->task, &of->counters_seen)) &&
           (!of->changed_file ||
            error_set(err, ERROR_TASK,
                      "%s changed while the job ran, so its tasks did not all read the same; run "
                      "the job again once nothing writes to it",
                      of->changed_file));
}

static bool handle_exit(scheduler *self, const attempt_state *ended, const mr_event *end,
                        error *err)
{
    mr_buffer bytes = {0};
    result made;
    failure cause;
    bool ok = true;
    if (ended->unwanted) {
        step_state_count(ended->step, "NUM_KILLED_%sS", ended->id.kind, 1);
        reporter_attempt_killed(self->report, ended);
        launch_clean_loser(ended);
        /* The winner's output may have been lost while this attempt was being killed. */
        if (attempt_task(ended)->status == TASK_OPEN)
            step_state_reopen(ended->step, ended->id.kind, ended->id.number);
    } else if (launch_load_result(ended, &bytes, &made, &cause)) {
        ok = accept_winner(self, ended, &made, err);
    } else {
        launch_save_spec(self->job, self->workers, ended);
        ok = not_interrupted(err) && retry_after_failure(&self->retries, ended, &cause, end, err);
        launch_clean_loser(ended);
    }
    mr_buffer_free(&bytes);
    return ok;
}

static bool handle_event(scheduler *self, attempt_state *about, const mr_event *event, error *err)
{
    if (event->host)
        about->host = hosts_intern(&self->nodes, event->host);
    if (event->started && about->queued) {
        about->queued = false;
        timeouts_start(about);
    }
    if (!event->ended)
        return true;
    const attempt_state ended = *about;
    *about = self->attempts[--self->count];
    self->charged -= attempt_phase(&ended)->share.charged;
    attempt_task(&ended)->running--;
    return handle_exit(self, &ended, event, err) &&
           (--ended.step->running_attempts || steps_advance(self->job, self->report, err));
}

static bool await_event(scheduler *self, error *err)
{
    mr_event event = {0};
    if (!pool_wait(self->workers, self->is_behind ? 0 : TICK_MS, &event, err))
        return false;
    for (size_t i = 0; (event.started || event.ended) && i < self->count; i++)
        if (self->attempts[i].serial == event.id)
            return handle_event(self, &self->attempts[i], &event, err);
    return true;
}

bool scheduler_run(job_state *job, pool *workers, reporter *report, error *err)
{
    scheduler self = {
        .job = job,
        .workers = workers,
        .report = report,
        .nodes = {reporter_console(report), pool_max_node_failures(workers), .known = {0}},
        .retries = {job, report, pool_first_attempt(workers),
                    .memory_kills = machine_memory_kills()},
        .attempts = mr_resize(NULL, (size_t)job->budget.workers, sizeof(attempt_state))};
    bool ok = steps_advance(job, report, err);
    size_t cursor = 0;
    for (int64_t checked_ms = clock_ms(); ok && !steps_are_done(job);) {
        int64_t begun = clock_ms();
        self.is_behind = false;
        ok = not_interrupted(err) && fill_workers(&self, false, begun, err) &&
             fill_workers(&self, true, begun, err) && await_event(&self, err);
        if (ok && clock_ms() - checked_ms >= TICK_MS) {
            checked_ms = clock_ms();
            timeouts_check(job, workers, &self.nodes, self.attempts, self.count, &cursor);
            reporter_tick(report, self.attempts, self.count);
        }
    }
    free(self.attempts);
    hosts_free(&self.nodes);
    return ok;
}
