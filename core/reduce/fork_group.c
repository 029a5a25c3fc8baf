#include "reduce/fork_group.h"

#include "base/child_process.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void end_as(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, WTERMSIG(status));
        prctl(PR_SET_DUMPABLE, 0);
        (void)signal(WTERMSIG(status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &only, NULL);
        kill(getpid(), WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

/* Returns only in the members. */
static size_t lead(fork_group group)
{
    struct sigaction before;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    for (size_t member = 0; member < group.count; member++) {
        pid_t child = child_fork();
        if (child < 0)
            _exit(GROUP_FORK_FAILED);
        if (child == 0) {
            sigaction(SIGCHLD, &before, NULL);
            return member;
        }
    }
    for (size_t i = 0; i < group.count; i++) {
        int status = child_wait(-1);
        if (!*group.may_end)
            end_as(status);
    }
    _exit(0);
}

/* wait() ignores a child that was cloned with no exit signal. But only fork() prepares the C
 * library for a new process, so such a clone can lead but not be a member. */
pid_t fork_group_start(fork_group group, size_t *member)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t parent = getpid();
    pid_t leader = group.hidden ? (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L) : fork();
    if (leader == 0) {
        if (!child_end_with(parent, SIGKILL))
            _exit(1);
        *member = lead(group);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return leader;
}
