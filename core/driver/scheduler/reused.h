/* reused.h - the driver's side of worker/reuse.h. The runner knows a process by its first attempt.
 */
#ifndef CORE_REUSED_H
#define CORE_REUSED_H

#include <mr.h>

enum { MAX_REUSED = 256 }; /* each takes a descriptor */

/* Starts zeroed. */
typedef struct reused_processes {
    struct reused_process {
        uint64_t id;      /* the runner's */
        uint64_t attempt; /* the one that it runs, or ran last */
        int socket;
        size_t slot;
        enum { REUSED_WORKS, REUSED_WAITS, REUSED_KILLED } state;
    } list[MAX_REUSED];
    size_t count;
    bool has_users_job;
} reused_processes;

/* Gives the attempt to a process that waits, if there is one. */
bool reused_give(reused_processes *self, const mr_launch *launch);
/* Starts a process that may stay. It keeps at most `max_count` of them. */
bool reused_start(reused_processes *self, const mr_runner *runner, void *runner_state,
                  const mr_launch *launch, size_t max_count, uint64_t max_idle_memory);
/* Whether an attempt has ended in a process that stays. */
bool reused_poll(reused_processes *self, mr_event *event);
/* Whether the process of an attempt that has ended waits for another. */
bool reused_stays(const reused_processes *self, uint64_t attempt);
/* Makes the runner's event one about the process's present attempt, or clears it. */
void reused_translate(reused_processes *self, mr_event *event);
/* The runner's id for an attempt that is about to be killed. */
uint64_t reused_mark_killed(reused_processes *self, uint64_t attempt);
void reused_close(reused_processes *self);

#endif
