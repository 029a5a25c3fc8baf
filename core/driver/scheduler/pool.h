/* pool.h - the job's workers: its runner, and what a cluster's nodes need from the driver. */
#ifndef CORE_POOL_H
#define CORE_POOL_H

#include "driver/steps/job_state.h"

typedef struct pool pool;

/* Fills in job->budget, from this machine or from what the cluster offers. NULL on failure. */
pool *pool_create(job_state *job, error *err);
/* Opens the runner. */
bool pool_open(pool *self, error *err);

/* Whether attempts are forks of the driver. Any other runner may start them from command lines. */
bool pool_forks(const pool *self);
/* Whether a process that has run such an attempt may run another. It then holds up to this
 * share of a worker's memory, so the attempts get that much less. */
bool pool_reuses(const pool *self, const attempt_state *attempt);
enum { IDLE_MEMORY_SHARE = 8 };

/* Whether the attempt's process waits for another. */
bool pool_process_stays(const pool *self, const attempt_state *ended);

/* The runner's own calls. Only the first two can fail. */
bool pool_start(pool *self, const attempt_state *attempt, const mr_launch *launch, error *err);
bool pool_wait(pool *self, int milliseconds, mr_event *event, error *err);
void pool_kill(pool *self, const attempt_state *attempt);
void pool_signal(pool *self, const attempt_state *attempt, int number);

/* The number of every task's first attempt in this run. */
uint32_t pool_first_attempt(const pool *self);
/* On a cluster: how long a node may be silent, and on how many failures it is avoided. */
int64_t pool_node_timeout_ms(const pool *self);
int64_t pool_max_node_failures(const pool *self);
/* For the specs of a step's attempts. Zeroed unless they run on a cluster. */
heartbeat_settings pool_heartbeat_settings(const pool *self, const step_state *of);
/* Renews the driver's heartbeat if that is due, or if `stuck` has changed. */
void pool_renew_heartbeat(pool *self, const mr_buffer *stuck);

/* Ends all attempts. This and the next accept NULL, and a pool that was never opened. */
bool pool_close(pool *self, error *err);
/* Tells the cluster how the job ended, and frees the pool. `cause` is NULL after a success. */
void pool_finish(pool *self, const error *cause);

#endif
