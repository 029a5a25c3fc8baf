/* launch.h - starts one attempt, and deals with the files that it leaves. */
#ifndef CORE_LAUNCH_H
#define CORE_LAUNCH_H

#include "driver/scheduler/pool.h"

/* Starts the attempt, whose step, id and serial are set. `avoid` is as in mr_launch. */
bool launch_attempt(const job_state *job, pool *workers, const attempt_state *attempt,
                    const char *avoid, error *err);
/* As step_state_load_result, for an attempt that has just ended. */
bool launch_load_result(const attempt_state *ended, mr_buffer *bytes, result *made, failure *cause);
/* Saves a failed attempt's spec for `mrjob task --debug`, if it was passed in memory. */
void launch_save_spec(const job_state *job, const pool *workers, const attempt_state *failed);
/* Removes the files that only a failure report needs. */
void launch_clean_winner(const job_state *job, const pool *workers, const attempt_state *winner);
/* Removes all that an attempt wrote, except its spec and its log. */
void launch_clean_loser(const attempt_state *loser);

#endif
