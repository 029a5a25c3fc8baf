/*
 * reuse.h - one process for several attempts in turn.
 *
 * A fork, its page faults and its exit cost more than a small attempt's work. But job code must
 * find nothing of an earlier attempt. So this is only for a query's library and for a plain job
 * (loader/plain_job.h), whose statics are put back after each attempt.
 */
#ifndef CORE_REUSE_H
#define CORE_REUSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For the next fork: its end of a socket, a number that no other such process has, the most
 * memory that it may hold between attempts, and its first log. It renames that for each attempt. */
void reuse_prepare(int socket, size_t slot, uint64_t max_idle_memory, const char *log_path);
/* In that fork, in place of attempt_main. After a success it may stay: it then sends a byte, and
 * SIGCHLD to wake the driver. */
int reuse_main(const char *const *argv);
/* The same for the attempts of one step of a user's job, if that proves to be plain. */
int reuse_users_job_main(const char *const *argv);
/* Gives a process that has stayed the spec from task_spec_pass_to_fork. */
bool reuse_send(int socket, const char *log_path);

#endif
