/*
 * skipping.h - how an attempt leaves out bad records.
 *
 * A record that a reader cannot parse, or that job code rejects, is left out at once. After mr_fail
 * the job's state cannot be trusted: the attempt only goes on to find more suspects, and then
 * fails. The driver tells a later attempt to leave out those on which two attempts have failed.
 */
#ifndef CORE_SKIPPING_H
#define CORE_SKIPPING_H

#include "context/task.h"

/* The folder of an output that holds the records that were skipped. */
#define SKIPPED_FOLDER "_skipped"

enum {
    MAX_SUSPECTS = 2048,
    /* An attempt keeps this much of a record's output, or of a key's values, in case it is bad. */
    MAX_HELD_SIZE = 16 << 20
};

typedef struct skipping {
    /* Finish all work on a record before the next, so that task->place names the bad one. */
    bool unbatched;
    const uint64_t *ordinals; /* of the records or key groups to leave out, ascending */
    size_t count;
    uint64_t limit; /* as skipping_limit gives it */
} skipping;

/* How many bad records the properties allow in the whole job; 0 if this phase skips none. */
uint64_t skipping_limit(mr_task *task, bool reduces);
/* The bad records and keys that count against that limit. */
uint64_t skipping_counted(const counters *all);

/* Around an attempt's work. skipping_finish fails it if there are suspects. */
void skipping_start(const skipping *skips);
bool skipping_finish(mr_task *task);
/* The ordinals on which job code has called mr_fail. Safe in a signal handler. */
size_t skipping_suspects(const uint64_t **ordinals);
/* Whether the attempt failed because it alone met more bad records than the limit. */
bool skipping_is_over_limit(void);

/* Counts and saves a record that is left out, which task->place names. `cause` may be NULL. */
void skipping_save(mr_task *task, mr_record record, const char *cause);

/* Counts and lists the files that the coordinator found damaged. One map of a step does this. */
void skipping_save_files(mr_task *task);

/* Passes records to `output`, but holds them back during a guarded call. */
emitter skipping_emitter(emitter output);
/* During a guarded call, keeps a copy of the record to give to `output` afterwards. False if the
 * caller must write it now. */
bool skipping_hold(mr_task *task, emitter output, mr_record record);

/* Starts a guarded call of job code, for the record or key at task->place. */
void skipping_guard(mr_task *task);
/* Writes what was held, and ends the guard early. A later failure then fails the attempt. */
void skipping_release(mr_task *task);
/* Ends the call. Returns the cause if the record was rejected, and the caller must then save it.
 * The task is left failed only if it cannot go on. */
const char *skipping_end_call(mr_task *task);

#endif
