/*
 * local.c - runs each attempt in a fork of the driver, as a process group of its own.
 *
 * Invariant: no process of an attempt outlives the driver. Each attempt holds the reading end of a
 * pipe whose writing end only the driver has, and has asked the kernel to send SIGKILL to its whole
 * group when that end closes. So it holds even when the driver dies of SIGKILL.
 */
#include "base/child_process.h"
#include <mr.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct child {
    uint64_t id;
    pid_t pid;
    int driver_pipe;
} child;

typedef struct local_runner {
    child *children;
    size_t count;
    sigset_t child_signal;
    sigset_t earlier_mask;
} local_runner;

static void *local_open(mr_task *task, const mr_pool *pool)
{
    local_runner *self = mr_alloc(sizeof *self);
    self->children = mr_resize(NULL, (size_t)pool->slots, sizeof *self->children);
    /* Our parent may have left SIGCHLD ignored, which would discard exit statuses. */
    (void)signal(SIGCHLD, SIG_DFL);
    sigemptyset(&self->child_signal);
    sigaddset(&self->child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &self->child_signal, &self->earlier_mask);
    return self;
}

static bool die_with_driver(int driver_pipe)
{
    struct pollfd hung_up = {.fd = driver_pipe};
    /* The programs that it starts inherit the pipe. child_fork covers code that closes it. */
    return setpgid(0, 0) == 0 && fcntl(driver_pipe, F_SETFD, 0) == 0 &&
           fcntl(driver_pipe, F_SETOWN, -getpid()) == 0 &&
           fcntl(driver_pipe, F_SETSIG, SIGKILL) == 0 &&
           fcntl(driver_pipe, F_SETFL, O_ASYNC) == 0 && poll(&hung_up, 1, 0) == 0;
}

static _Noreturn void become_attempt(const local_runner *self, const mr_launch *launch,
                                     const int driver_pipe[2], int log)
{
    for (size_t i = 0; i < self->count; i++)
        close(self->children[i].driver_pipe);
    close(driver_pipe[1]);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0 || nothing < 0 ||
        dup2(nothing, STDIN_FILENO) < 0 || !die_with_driver(driver_pipe[0])) {
        perror("cannot set up the attempt's process");
        _exit(127);
    }
    close(nothing);
    close(log);
    sigprocmask(SIG_SETMASK, &self->earlier_mask, NULL);
    exit(launch->run(launch->argv));
}

static bool local_start(mr_task *task, void *runner, const mr_launch *launch)
{
    local_runner *self = runner;
    const char *path = launch->log_path;
    int log = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600)
                   : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (log < 0)
        return mr_fail(task, "cannot create %s: %s", path ? path : "a log", strerror(errno));
    int driver_pipe[2] = {-1, -1};
    pid_t pid = pipe2(driver_pipe, O_CLOEXEC) == 0 ? child_fork() : -1;
    if (pid == 0)
        become_attempt(self, launch, driver_pipe, log);
    if (pid < 0) {
        mr_fail(task, "cannot start a process: %s; try fewer --workers", strerror(errno));
        close(driver_pipe[1]);
    } else {
        setpgid(pid, pid); /* as the child does, in case it is killed before it gets there */
        self->children[self->count++] = (child){launch->id, pid, driver_pipe[1]};
    }
    close(driver_pipe[0]);
    close(log);
    return pid > 0;
}

/* The group is killed before its leader is reaped, while its number cannot have been reused. */
static mr_event reap(local_runner *self, size_t index)
{
    child gone = self->children[index];
    mr_event exit = {.id = gone.id, .ended = true};
    kill(-gone.pid, SIGKILL);
    exit.status = child_kill(gone.pid);
    close(gone.driver_pipe);
    self->children[index] = self->children[--self->count];
    return exit;
}

static bool has_ended(idtype_t kind, pid_t pid)
{
    siginfo_t info = {0};
    return waitid(kind, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* The driver has other children too, so each of ours must be asked. */
static bool reap_any(local_runner *self, mr_event *exit)
{
    if (!has_ended(P_ALL, 0))
        return false;
    for (size_t i = 0; i < self->count; i++) {
        if (has_ended(P_PID, self->children[i].pid)) {
            *exit = reap(self, i);
            return true;
        }
    }
    return false;
}

static bool local_wait(mr_task *task, void *runner, int milliseconds, mr_event *exit)
{
    local_runner *self = runner;
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    *exit = (mr_event){0};
    if (!reap_any(self, exit) && sigtimedwait(&self->child_signal, NULL, &limit) > 0)
        reap_any(self, exit);
    return true;
}

static void local_kill(mr_task *task, void *runner, uint64_t id)
{
    const local_runner *self = runner;
    for (size_t i = 0; i < self->count; i++) {
        if (self->children[i].id == id) {
            kill(-self->children[i].pid, SIGKILL);
            kill(self->children[i].pid, SIGKILL);
        }
    }
}

static void local_signal(mr_task *task, void *runner, uint64_t id, int number)
{
    const local_runner *self = runner;
    for (size_t i = 0; i < self->count; i++)
        if (self->children[i].id == id)
            kill(self->children[i].pid, number);
}

static void local_close(mr_task *task, void *runner)
{
    local_runner *self = runner;
    for (size_t i = 0; i < self->count; i++)
        kill(self->children[i].pid, SIGKILL); /* so that they end side by side */
    while (self->count)
        reap(self, 0);
    sigprocmask(SIG_SETMASK, &self->earlier_mask, NULL);
    free(self->children);
    free(self);
}

MR_RUNNER(.name = "local", .summary = "processes on this machine", .open = local_open,
          .start = local_start, .wait = local_wait, .kill = local_kill, .close = local_close,
          .signal = local_signal);
