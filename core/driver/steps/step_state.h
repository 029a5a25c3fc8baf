/* step_state.h - the driver's record of one step: its tasks, their attempts, files and counters. */
#ifndef CORE_STEP_STATE_H
#define CORE_STEP_STATE_H

#include "driver/budget.h"
#include "driver/coordinator/coordinator.h"
#include "worker/manifest.h"
#include "worker/result.h"
#include "worker/task_heartbeat.h"
#include "worker/task_spec.h"

typedef enum task_status { TASK_OPEN, TASK_DONE, TASK_GIVEN_UP } task_status;

typedef struct task_state {
    task_status status;
    uint32_t next_attempt;
    uint32_t winner;   /* the attempt whose output counts */
    uint32_t running;  /* how many of its attempts are running */
    uint32_t failures; /* since a record was last skipped */
    uint32_t losses;   /* attempts that were lost with their node */
    bool speculated;
    bool unbatched;       /* its attempts run one record at a time, to find a bad one */
    uint64_t won_at;      /* 1 + the job's launched attempts when it last succeeded; 0 if never */
    uint64_t size;        /* of its input, in bytes */
    uint64_t skip_count;  /* of the ordinals in `skips` */
    uint64_t bad_records; /* its part of job_state.bad_records */
    mr_buffer suspects;   /* the ordinals (uint64_t) on which the last attempt failed, ascending */
    mr_buffer failed_on;  /* hosts, each followed by a comma */
    mr_buffer skips;      /* as in task_spec */
    mr_buffer work;       /* as in task_spec */
    mr_buffer outcome;    /* the winner's counters and its manifest, each with its size in front */
} task_state;

/* The tasks of one kind in one step. */
typedef struct phase {
    task_state *tasks;
    size_t count;
    size_t closed;     /* done or given up */
    size_t next;       /* the first task that has never been started */
    mr_buffer retries; /* the numbers (uint32_t) of tasks to run again */
    size_t sharing;    /* the tasks, of any step, among which the budget was divided */
    share share;       /* zeroed until the first attempt is due */

    uint32_t max_attempts;
    size_t tolerated_percent; /* of the tasks, which may be given up */
    uint64_t max_skips;       /* in the whole job */
    bool speculates;

    size_t given_up;
    size_t given_up_alike; /* how many in a row had last_cause */
    uint64_t last_cause;
    size_t reused;    /* from an earlier run */
    size_t succeeded; /* in this run; their times and input sizes add up to the next two */
    int64_t succeeded_ms;
    uint64_t succeeded_size;
} phase;

typedef enum step_status { STEP_WAITS, STEP_SAMPLES, STEP_RUNS, STEP_IS_DONE } step_status;

typedef struct step_state {
    size_t index; /* in the plan; users see step_number */
    step_status status;
    coordinator *coordinator;
    mr_buffer settings; /* its properties, encoded, as the coordinator last gave them */
    char *name;
    char *folder; /* in scratch */
    /* Holds the attempts' specs, logs, heartbeats and results. It is `folder`, unless that is on a
     * store and the attempts run on this machine. */
    char *control_dir;
    const char *outputs; /* holds the attempts' output folders: `folder`, or a staging folder */
    const char *tag;     /* as in task_spec */
    char *format;        /* the name of its output format */
    char *partitions;    /* as in output_layout */
    bool has_named_outputs;
    bool has_no_folder; /* its parts are printed, or their format owns its output */
    bool has_job_hooks; /* its output format has begin, commit or abort */
    bool has_begun;     /* begin was called, so commit or abort must follow */
    bool is_split;
    int reducers;
    int64_t timeout_ms;
    int64_t speculation_ms;
    uint64_t key; /* a digest of its code, settings and inputs, which each result must repeat */
    phase phases[TASK_KINDS];
    size_t running_attempts;
    bool has_rerun_maps;
    const char *changed_file; /* one of which its tasks have read two versions, or NULL */

    counters counters;
    counters counters_seen; /* by any winner so far, so that a step with too many stops early */
    mr_buffer files;        /* once it is done: encoded step_files */
} step_state;

/* An attempt that has been launched. */
typedef struct attempt_state {
    step_state *step;
    attempt_id id;
    uint64_t serial; /* its id for the runner: how many attempts were launched before it */
    int64_t started_ms;
    int64_t alive_ms;  /* when it last made progress */
    int64_t probed_ms; /* when it was found stuck and asked for a backtrace, or 0 */
    int64_t polled_ms; /* when its heartbeat was last read */
    int64_t heard_ms;  /* when its node agent last wrote that */
    bool lost;         /* its node failed, or stopped answering */
    task_heartbeat heartbeat;
    const char *host; /* lasts as long as the job; NULL on this machine, or while unknown */
    bool queued;      /* a remote runner has not started it yet, so no timeout applies */
    bool unbatched;
    bool unwanted; /* another attempt of its task has won */
    struct {
        uint64_t started_us;
        uint64_t row; /* its index in the history, if is_stored */
        bool is_stored;
        bool was_queued;
    } history;
} attempt_state;

/* A file that a winning attempt left in its output folder. */
typedef struct step_file {
    attempt_id writer;
    manifest_entry file;
} step_file;

static inline size_t step_number(const step_state *self)
{
    return self->index + 1;
}

static inline phase *attempt_phase(const attempt_state *self)
{
    return &self->step->phases[self->id.kind];
}

static inline task_state *attempt_task(const attempt_state *self)
{
    return &attempt_phase(self)->tasks[self->id.number];
}

static inline bool phase_is_open(const phase *self)
{
    return self->closed < self->count;
}

static inline wire buffer_wire(const mr_buffer *buffer)
{
    return wire_over(buffer->data, buffer->size);
}

/* The kind of task that writes the parts. */
static inline task_kind step_state_final_kind(const step_state *self)
{
    return self->reducers ? TASK_REDUCE : TASK_MAP;
}

/* Takes the next of step_state.files. Returns false after the last. */
bool step_file_next(wire *files, step_file *next);
/* A new string: where the file is. */
char *step_file_path(const step_state *self, const step_file *written);
/* Whether the file belongs to this named output of the step or, for NULL, is one of its parts. */
bool step_file_is_in(const step_state *self, const step_file *written, const char *name);

/* Sets up a phase's tasks from the coordinator's answer. With NULL, it sets up the reducers. */
void step_state_add_tasks(step_state *self, task_kind kind, wire *answer);
/* Reads the settings for timeouts, retries and skipping from the process's properties. */
bool step_state_read_policy(step_state *self, error *err);
/* Adds to one of Hadoop's job counters. `pattern` has %s for MAP or REDUCE. */
void step_state_count(step_state *self, const char *pattern, task_kind kind, int64_t amount);
/* Loads an attempt's result from `folder` into `bytes`, which the caller frees. Returns true for a
 * success, which fills `made`. Otherwise it fills `cause`, which is empty if there is no result. */
bool step_state_load_result(const step_state *self, const char *folder, attempt_id id,
                            mr_buffer *bytes, result *made, failure *cause);
/* Makes an attempt its task's winner. `launched` counts the job's attempts so far. */
void step_state_accept(step_state *self, attempt_id id, const result *made, uint64_t launched);
/* Queues a task to run again, even one that was done. */
void step_state_reopen(step_state *self, task_kind kind, uint32_t number);
bool step_state_is_winner(const step_state *self, attempt_id id);
/* Whether a finished task has left a file. */
bool step_state_has_files(const step_state *self);
/* The records in a named output or, for NULL, in the parts. */
int64_t step_state_records(const step_state *self, const char *name);
/* Adds up the winners' counters, gathers their files, and frees the tasks' own copies. */
bool step_state_collect(step_state *self, error *err);
void step_state_free(step_state *self);

/* Fails if a total overflows. */
bool add_all_counters(counters *all, const counters *more, error *err);

#endif
