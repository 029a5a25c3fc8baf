/* fork_group.h - forks several processes through one leader, which job code need not see. */
#ifndef CORE_FORK_GROUP_H
#define CORE_FORK_GROUP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* The exit status of a leader that could not fork. */
enum { GROUP_FORK_FAILED = 121 };

typedef struct fork_group {
    size_t count;
    /* The leader sends no SIGCHLD and is not seen by wait(). This needs a process with one thread.
     */
    bool hidden;
    const atomic_bool *may_end; /* in shared memory */
} fork_group;

/* Starts a leader, which forks the members. Returns the leader, for child_wait; or 0 in a member,
 * whose number from 0 is then in *member. All die with their parents. If a member ends before
 * *may_end is set, the leader ends in the same way. Otherwise it waits for them all. */
pid_t fork_group_start(fork_group group, size_t *member);

#endif
