#include "driver/scheduler/pool.h"

#include "base/bounds.h"
#include "base/words.h"
#include "context/settings.h"
#include "driver/interrupt.h"
#include "driver/scheduler/reused.h"
#include "io/paths.h"
#include "loader/loader.h"
#include "worker/log.h"
#include "worker/node/credentials.h"
#include "worker/node/driver_heartbeat.h"

#include <inttypes.h>

enum {
    DEFAULT_NODE_TIMEOUT_MS = 90000,
    DEFAULT_NODE_FAILURES = 3,
    BASE_HEARTBEAT_MS = 1000,
    HEARTBEAT_MS_PER_WORKER = 20, /* so that scratch gets at most about 50 heartbeats a second */
    HEARTBEATS_PER_TIMEOUT = 8,
    ATTEMPTS_PER_RUN = 100000,
    MANY_REDUCERS = 32,
    MIN_IDLE_MEMORY = 8 << 20,
    MAX_IDLE_MEMORY = 64 << 20
};

struct pool {
    job_state *job;
    mr_pool request;
    void *runner_state; /* NULL until the runner is open */
    uint64_t earlier_runs;
    reused_processes reused;

    /* The rest is for a cluster. */
    uint64_t run; /* from 1, once this run is recorded in scratch */
    int64_t node_timeout_ms;
    int64_t max_node_failures;
    mr_buffer environment;
    mr_buffer variables; /* pointers into `environment` */
    words outdated;      /* the earlier memory of those two, which a runner may still use */
    int64_t renew_at;    /* in seconds since 1970; 0 for never */
    const char *clean_command[5];
    int64_t renewed_ms;
    uint32_t stuck_checksum;
};

uint32_t pool_first_attempt(const pool *self)
{
    return (uint32_t)self->earlier_runs * ATTEMPTS_PER_RUN;
}

int64_t pool_node_timeout_ms(const pool *self)
{
    return self->node_timeout_ms;
}

int64_t pool_max_node_failures(const pool *self)
{
    return self->max_node_failures;
}

static int64_t at_most(int64_t value, int64_t limit)
{
    return value < limit ? value : limit;
}

heartbeat_settings pool_heartbeat_settings(const pool *self, const step_state *of)
{
    if (!self->run)
        return (heartbeat_settings){0};
    int64_t interval =
        BASE_HEARTBEAT_MS + (int64_t)self->job->budget.workers * HEARTBEAT_MS_PER_WORKER;
    interval = at_most(interval, self->node_timeout_ms / HEARTBEATS_PER_TIMEOUT);
    if (of->timeout_ms)
        interval = at_most(interval, of->timeout_ms / HEARTBEATS_PER_TIMEOUT);
    return (heartbeat_settings){self->run, interval > TICK_MS ? interval : TICK_MS,
                                2 * self->node_timeout_ms};
}

static void write_heartbeat(pool *self, uint64_t run, const mr_buffer *stuck)
{
    driver_heartbeat_renew(self->job->task, self->job->scratch.folder, run, stuck);
    self->renewed_ms = clock_ms();
}

void pool_renew_heartbeat(pool *self, const mr_buffer *stuck)
{
    uint32_t sum = stuck->size ? checksum(stuck->data, stuck->size) : 0;
    bool is_due = clock_ms() - self->renewed_ms >= self->node_timeout_ms / HEARTBEATS_PER_TIMEOUT;
    if (self->run && (is_due || sum != self->stuck_checksum))
        write_heartbeat(self, self->run, stuck);
    self->stuck_checksum = sum;
}

/* Each run on a cluster leaves such a file, which holds its budget.split_workers. */
static char *run_file(const pool *self, uint64_t run)
{
    return mr_format("%s/run-%" PRIu64, self->job->scratch.folder, run);
}

/* Attempts of an earlier run may still be alive on their nodes. So this run uses other attempt
 * numbers, and with them other file names. */
static bool count_earlier_runs(pool *self, error *err)
{
    bool ok = true;
    for (bool found = self->job->scratch.adopted; found; self->earlier_runs += found) {
        char *path = run_file(self, self->earlier_runs + 1);
        ok = fs_exists(path, NULL, &found, err);
        free(path);
    }
    return ok;
}

/* What a cluster offers changes by the minute, and with other splits no map could be reused. */
static void split_as_before(pool *self)
{
    char *path = run_file(self, self->earlier_runs);
    mr_buffer bytes = {0};
    wire in;
    if (error_catch(NULL, framed_record_load(self->job->task, path, &bytes, &in)))
        self->job->budget.split_workers = (int)wire_number(&in);
    mr_buffer_free(&bytes);
    free(path);
}

static bool record_run(pool *self, error *err)
{
    char *path = run_file(self, self->earlier_runs + 1);
    mr_buffer record = {0};
    framed_record_begin(&record);
    wire_put_number(&record, (uint64_t)self->job->budget.split_workers);
    if (error_catch(err, framed_record_save(self->job->task, path, &record)))
        self->run = self->earlier_runs + 1;
    free(path);
    return self->run != 0;
}

static bool resolve_for_cluster(pool *self, error *err)
{
    mr_task *task = self->job->task;
    self->node_timeout_ms =
        at_most(mr_property_long(task, SETTING_NODE_TIMEOUT, DEFAULT_NODE_TIMEOUT_MS), INT32_MAX);
    self->max_node_failures = mr_property_long(task, SETTING_NODE_FAILURES, DEFAULT_NODE_FAILURES);
    return budget_resolve_remote(&self->job->budget, self->job->runner, err);
}

pool *pool_create(job_state *job, error *err)
{
    bool remote = job->runner->remote;
    pool *self = mr_alloc(sizeof *self);
    self->job = job;
    if (!count_earlier_runs(self, err) ||
        !(remote ? resolve_for_cluster(self, err) : budget_resolve(&job->budget, err))) {
        free(self);
        return NULL;
    }
    job->budget.split_workers = job->budget.workers;
    if (remote && self->earlier_runs && !properties_find(&job->task->properties, SETTING_WORKERS))
        split_as_before(self);
    return self;
}

static void add_pointer(mr_buffer *list, const char *pointer)
{
    mr_buffer_append(list, (const void *)&pointer, sizeof pointer);
}

static bool export_credentials(pool *self, error *err)
{
    const plan *graph = self->job->plan;
    mr_buffer paths = {0};
    add_pointer(&paths, self->job->scratch.folder);
    for (size_t i = 0; i < graph->output_count; i++)
        add_pointer(&paths, graph->outputs[i].path);
    for (const plan_step *each = graph->steps; each < graph->steps + graph->step_count; each++)
        for (size_t i = 0; i < each->input_count; i++)
            add_pointer(&paths, each->inputs[i].path);
    self->job->task->scratch_dir = self->job->scratch.folder;
    bool ok = credentials_export(self->job->task, (const char *const *)(void *)paths.data,
                                 paths.size / sizeof(char *), &self->environment);
    self->job->task->scratch_dir = NULL;
    mr_buffer_free(&paths);

    const char *variables = self->environment.data;
    self->renew_at = 0;
    for (size_t at = 0; at < self->environment.size; at += strlen(variables + at) + 1) {
        int64_t due;
        if (!mr_starts_with(mr_string(variables + at), MR_RENEW_AT "="))
            add_pointer(&self->variables, variables + at);
        else if (mr_parse_long(mr_string(variables + at + sizeof MR_RENEW_AT), &due) &&
                 (!self->renew_at || due < self->renew_at))
            self->renew_at = due;
    }
    add_pointer(&self->variables, NULL);
    return error_catch(err, ok);
}

static bool renew_credentials(pool *self, error *err)
{
    if (!self->renew_at || time(NULL) < self->renew_at)
        return true;
    words_append(&self->outdated, self->environment.data);
    words_append(&self->outdated, self->variables.data);
    self->environment = self->variables = (mr_buffer){0};
    bool ok = export_credentials(self, err);
    self->request.environment = (const char *const *)(void *)self->variables.data;
    return ok;
}

/* A job that asks for few slots gets through a queue sooner. One slot is added for speculation. */
static void limit_workers_to_tasks(job_state *job)
{
    size_t maps = job->steps[0].phases[TASK_MAP].count;
    size_t reducers = job->steps[0].phases[TASK_REDUCE].count;
    size_t tasks = maps > reducers ? maps : reducers;
    size_t used = tasks > 1 ? tasks + 1 : 1;
    if (job->plan->step_count == 1 && used < (size_t)job->budget.workers)
        job->budget.workers = (int)used;
}

static bool prepare_cluster(pool *self, error *err)
{
    job_state *job = self->job;
    limit_workers_to_tasks(job);
    if (!record_run(self, err) || !export_credentials(self, err))
        return false;
    const char *const clean[] = {program_path(), "task", "--tidy", job->scratch.job_id, NULL};
    memcpy((void *)self->clean_command, (const void *)clean, sizeof clean);
    self->request = (mr_pool){.cores = job->budget.slot.cores,
                              .memory = job->budget.slot.charged,
                              .program = program_path(),
                              .plugins = loader_shipped_folder(),
                              .environment = (const char *const *)(void *)self->variables.data,
                              .tidy = self->clean_command};
    write_heartbeat(self, self->run, &(mr_buffer){0});
    return true;
}

static bool check_runner(const pool *self, bool succeeded, error *err)
{
    return error_catch(err, task_expect(self->job->task, succeeded, self->job->runner->name));
}

bool pool_forks(const pool *self)
{
    return !self->job->runner->remote && strcmp(self->job->runner->name, "local") == 0;
}

static uint64_t max_idle_memory(const pool *self)
{
    const budget *all = &self->job->budget;
    return size_min(all->memory / (uint64_t)all->workers / IDLE_MEMORY_SHARE, MAX_IDLE_MEMORY);
}

/* Only a job of one step: the process keeps the plugins that it has loaded. */
static bool is_one_of_many_reducers(const pool *self, const attempt_state *attempt)
{
    const step_state *of = attempt->step;
    return attempt->id.kind == TASK_REDUCE && of->reducers > MANY_REDUCERS &&
           self->job->plan->step_count == 1 && !of->has_no_folder && !of->has_job_hooks &&
           !path_root_size(of->outputs);
}

static bool has_only_our_code(const pool *self, const step_state *of)
{
    return self->job->plan->steps[of->index].shares_processes;
}

bool pool_reuses(const pool *self, const attempt_state *attempt)
{
    return (has_only_our_code(self, attempt->step) || is_one_of_many_reducers(self, attempt)) &&
           pool_forks(self) && !path_root_size(attempt->step->folder) &&
           max_idle_memory(self) >= MIN_IDLE_MEMORY;
}

bool pool_open(pool *self, error *err)
{
    const job_state *job = self->job;
    if (job->runner->remote && !prepare_cluster(self, err))
        return false;
    /* A process that waits to be reused holds a slot too. */
    self->request.slots = job->budget.workers * (pool_forks(self) ? 2 : 1);
    self->request.job_id = job->scratch.job_id;
    self->request.job_name = job->steps[0].name;
    self->request.scratch = job->scratch.folder;
    self->runner_state = job->runner->open(job->task, &self->request);
    return check_runner(self, self->runner_state != NULL, err);
}

bool pool_start(pool *self, const attempt_state *attempt, const mr_launch *launch, error *err)
{
    const job_state *job = self->job;
    self->reused.has_users_job = !has_only_our_code(self, attempt->step);
    /* A user's code may have damaged the memory of a process that it ran in, so retries get new
     * ones. */
    bool needs_new_process = self->reused.has_users_job && attempt->id.attempt;
    const bool reuses = pool_reuses(self, attempt) && !needs_new_process;
    if (reuses && reused_give(&self->reused, launch))
        return true;
    if (launch->log_path)
        log_take_spare(attempt->step->control_dir, launch->log_path);
    bool started = reuses ? reused_start(&self->reused, job->runner, self->runner_state, launch,
                                         (size_t)job->budget.workers, max_idle_memory(self))
                          : job->runner->start(job->task, self->runner_state, launch);
    return check_runner(self, started, err);
}

bool pool_process_stays(const pool *self, const attempt_state *ended)
{
    return reused_stays(&self->reused, ended->serial);
}

bool pool_wait(pool *self, int milliseconds, mr_event *event, error *err)
{
    const job_state *job = self->job;
    if (reused_poll(&self->reused, event))
        return true;
    bool ok = renew_credentials(self, err) &&
              check_runner(
                  self, job->runner->wait(job->task, self->runner_state, milliseconds, event), err);
    reused_translate(&self->reused, event);
    return ok;
}

void pool_kill(pool *self, const attempt_state *attempt)
{
    self->job->runner->kill(self->job->task, self->runner_state,
                            reused_mark_killed(&self->reused, attempt->serial));
    error_catch(NULL, true);
}

void pool_signal(pool *self, const attempt_state *attempt, int number)
{
    self->job->runner->signal(self->job->task, self->runner_state,
                              reused_mark_killed(&self->reused, attempt->serial), number);
    error_catch(NULL, true);
}

bool pool_close(pool *self, error *err)
{
    if (self && self->runner_state)
        self->job->runner->close(self->job->task, self->runner_state);
    bool closed = error_catch(err, true);
    if (self && self->run)
        write_heartbeat(self, 0, &(mr_buffer){0});
    return closed;
}

void pool_finish(pool *self, const error *cause)
{
    if (!self)
        return;
    const mr_runner *runner = self->job->runner;
    mr_ending failed = interrupt_arrived() ? MR_JOB_INTERRUPTED : MR_JOB_FAILED;
    if (self->runner_state && runner->finish)
        runner->finish(self->job->task, self->runner_state, cause ? failed : MR_JOB_SUCCEEDED,
                       cause ? cause->message : "");
    error_catch(NULL, true);
    reused_close(&self->reused);
    mr_buffer_free(&self->environment);
    mr_buffer_free(&self->variables);
    words_free(&self->outdated);
    free(self);
}
