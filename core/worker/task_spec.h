/*
 * task_spec.h - what the driver tells an attempt.
 *
 * A step has a scratch folder. Its file `settings` holds the properties that all attempts share;
 * each attempt's task spec and other files are there too, and differ only in their suffix.
 */
#ifndef CORE_TASK_SPEC_H
#define CORE_TASK_SPEC_H

#include "base/framed_record.h"
#include "context/task.h"
#include "map/map_task.h"
#include "shuffle/run_reader.h"
#include "step/step.h"

#define STEP_SETTINGS_FILE "settings"
#define CUTS_FILE "cuts"

#define SPEC_SUFFIX ".spec"
#define RESULT_SUFFIX ".result"
#define LOG_SUFFIX ".log"
#define HEARTBEAT_SUFFIX ".heartbeat"
#define DATA_SUFFIX ".data" /* a map's sorted runs */
#define WORK_SUFFIX ".work"

typedef enum task_kind { TASK_MAP, TASK_REDUCE, TASK_SAMPLE, TASK_KINDS } task_kind;

typedef struct attempt_id {
    task_kind kind;
    uint32_t number;
    uint32_t attempt;
} attempt_id;

/* "map", "reduce" or "sample". */
const char *task_kind_name(task_kind kind);
/* A new string, such as FOLDER/m-00003.0.log. */
char *attempt_path(const char *folder, attempt_id id, const char *suffix);
/* Whether a file name has such a stem; *suffix is then what follows it. */
bool attempt_parse(const char *file, attempt_id *id, const char **suffix);

/* How a node agent and its driver exchange heartbeats. All 0 on the driver's machine. */
typedef struct heartbeat_settings {
    uint64_t run;       /* differs each time that the job is resumed */
    int64_t relay_ms;   /* between two heartbeats */
    int64_t timeout_ms; /* with none from the driver for this long, the attempt ends */
} heartbeat_settings;

typedef struct task_spec {
    attempt_id id;
    uint64_t key; /* a hash of the code, options and inputs; the result repeats it */
    const char *job_id;
    const char *directory; /* the driver's current one */
    const char *scratch;   /* the job's folder */
    const char *folder;    /* the step's */
    const char *outputs;   /* holds each attempt's output_dir */
    const char *tag;       /* for name_in_output, if its files join an earlier job's; else NULL */
    /* A folder on its machine for the settings, its result, its heartbeat and its work. NULL until
     * a node agent has made one. */
    const char *local;
    heartbeat_settings driver_heartbeat;
    int cores;
    uint64_t memory;
    int heartbeat_ms;
    bool has_cuts;
    bool unbatched;
    bool only_shuffles; /* it is known to write no file of its own, so it gets no folder for them */
    wire skips;         /* numbers, ascending */
    wire work;          /* map inputs, or a reducer's segments */
} task_spec;

bool task_spec_save(mr_task *task, const task_spec *self, const char *path);
/* A fork needs no file: it inherits the spec that was last passed, if there is one. */
void task_spec_pass_to_fork(const task_spec *self);
/* Its bytes. */
mr_buffer *task_spec_for_fork(void);
bool task_spec_inherit(task_spec *self);
/* The spec borrows from `bytes`, which the caller frees. */
bool task_spec_load(mr_task *task, task_spec *self, const char *path, mr_buffer *bytes);

/* Adds the settings saved in a folder to the task's properties. */
bool step_settings_load(mr_task *task, const char *folder);
/* `settings` are encoded properties. */
bool step_settings_save(mr_task *task, const char *folder, const mr_buffer *settings);

void map_input_encode(const map_input *input, mr_buffer *out);
map_input map_input_decode(wire *in);

/* `attempt` is that of the map which wrote the segment. */
void segment_encode(const segment *piece, uint32_t attempt, mr_buffer *out);
segment segment_decode(wire *in, uint32_t *attempt);
/* A new array of `segment`, sorted by map, then by partition, then oldest first. */
mr_buffer segments_decode_sorted(wire in);

#endif
