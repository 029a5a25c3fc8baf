#include "driver/coordinator/coordinator.h"

#include "base/child_process.h"
#include "base/clock.h"
#include "driver/interrupt.h"
#include "worker/crash.h"
#include "worker/result.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FINISH_TIMEOUT_MS = 10000 };

typedef struct process {
    pid_t pid; /* 0 once it has ended */
    int socket;
    size_t handles;
} process;

struct coordinator {
    process *child;
    mr_buffer answer;
};

/* Stops waiting `grace_ms` after an interrupt, or never if that is negative. */
static bool receive_bytes(int socket, mr_buffer *into, size_t size, int grace_ms)
{
    for (int64_t deadline = INT64_MAX; into->size < size;) {
        if (deadline == INT64_MAX && grace_ms >= 0 && interrupt_arrived())
            deadline = clock_ms() + grace_ms;
        if (clock_ms() >= deadline)
            return false;
        if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, grace_ms < 0 ? -1 : TICK_MS) <= 0)
            continue;
        size_t wanted = size - into->size;
        size_t got = socket_receive(socket, mr_buffer_reserve(into, wanted), wanted, 0);
        if (!got)
            return false;
        into->size += got;
    }
    return true;
}

static bool receive(int socket, mr_buffer *bytes, wire *body, int grace_ms)
{
    bytes->size = 0;
    if (!receive_bytes(socket, bytes, FRAME_HEADER_SIZE, grace_ms) ||
        !receive_bytes(socket, bytes, framed_record_size(bytes->data), grace_ms))
        return false;
    wire in = wire_over(bytes->data, bytes->size);
    return framed_record_next(&in, body);
}

/* Ends the record, sends it and frees it. */
static bool send_record(int socket, mr_buffer *record)
{
    framed_record_end(record);
    bool sent = socket_send(socket, record->data, record->size);
    mr_buffer_free(record);
    return sent;
}

/* worker/crash.c ends backtraces at this function's name. */
static __attribute__((noinline)) _Noreturn void coordinator_serve(int socket, answer_fn *answer,
                                                                  void *context)
{
    mr_task *task = task_current();
    crash_watch(task, socket, false);
    mr_buffer bytes = {0};
    for (wire request; receive(socket, &bytes, &request, -1);) {
        mr_buffer reply = {0};
        framed_record_begin(&reply);
        wire_put_number(&reply, true);
        answer(task, context, &request, &reply);
        (void)fflush(NULL);
        if (!task_ok(task))
            crash_report(task);
        else if (!send_record(socket, &reply))
            break;
        mr_buffer_free(&reply);
        task_recover(task);
    }
    _exit(0);
}

/* A runner ends some of its helpers by closing their input, which a copy would keep open. */
static void release_runners_pipes(void)
{
    DIR *all = opendir("/proc/self/fd");
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        struct stat status;
        if (fd > STDERR_FILENO && fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) &&
            fcntl(fd, F_GETFD) == FD_CLOEXEC)
            dup3(nothing, fd, O_CLOEXEC);
    }
    close(nothing);
    if (all)
        closedir(all);
}

coordinator *coordinator_start(answer_fn *answer, void *context, bool runner_is_open, error *err)
{
    int socket;
    pid_t pid = child_fork_connected(&socket);
    if (pid < 0) {
        error_set(err, ERROR_INVALID, "cannot start a process: %s", strerror(errno));
        return NULL;
    }
    if (pid == 0) {
        /* Standard output is kept for the job's records or its JSON summary. */
        dup2(STDERR_FILENO, STDOUT_FILENO);
        if (runner_is_open)
            release_runners_pipes();
        coordinator_serve(socket, answer, context);
    }
    process *child = mr_alloc(sizeof *child);
    *child = (process){.pid = pid, .socket = socket};
    return coordinator_share(&(coordinator){.child = child});
}

coordinator *coordinator_share(const coordinator *other)
{
    coordinator *self = mr_alloc(sizeof *self);
    self->child = other->child;
    self->child->handles++;
    return self;
}

static int kill_child(process *self)
{
    int status = child_kill(self->pid);
    if (self->pid)
        close(self->socket);
    self->pid = 0;
    return status;
}

static bool fail_as_child_did(const failure *cause, error *err)
{
    mr_buffer text = {0};
    if (cause->signal)
        mr_buffer_printf(&text, "outside any task, the job or one of its plugins %s",
                         *cause->message ? "failed: " : "");
    failure_describe(cause, &text);
    mr_value frames = mr_string(cause->trace);
    for (mr_value frame; mr_next_field(&frames, '\n', &frame) && frame.size;)
        mr_buffer_printf(&text, "\n    in %.*s", (int)frame.size, frame.data);
    error_set(err, cause->of_machine ? ERROR_FILE : ERROR_INVALID, "%s", text.data);
    if (err)
        err->file_errno = cause->file_errno;
    mr_buffer_free(&text);
    return false;
}

static bool fail_as_ended(int status, error *err)
{
    if (WIFSIGNALED(status))
        return error_set(err, ERROR_INVALID,
                         "the job's coordinator was ended by a signal (%s); run it again",
                         strsignal(WTERMSIG(status)));
    return error_set(
        err, ERROR_INVALID,
        "the job's coordinator exited with status %d; a plugin must return, or call mr_fail",
        WEXITSTATUS(status));
}

bool coordinator_ask(coordinator *self, const mr_buffer *request, wire *answer, bool must_finish,
                     error *err)
{
    process *child = self->child;
    if (!child->pid)
        return error_set(err, ERROR_INVALID, "the job's coordinator has ended");
    int grace_ms = must_finish ? FINISH_TIMEOUT_MS : 0;
    mr_buffer record = {0};
    framed_record_begin(&record);
    mr_buffer_append(&record, request->data, request->size);
    if (!send_record(child->socket, &record) ||
        !receive(child->socket, &self->answer, answer, grace_ms)) {
        int status = kill_child(child);
        return not_interrupted(err) && fail_as_ended(status, err);
    }
    failure cause;
    if (failure_decode(&cause, answer))
        return true;
    if (cause.signal) {
        /* A second record repeats the failure, with a backtrace. */
        if (receive(child->socket, &self->answer, answer, grace_ms))
            failure_decode(&cause, answer);
        kill_child(child);
    }
    return fail_as_child_did(&cause, err);
}

void coordinator_drop_answer(coordinator *self)
{
    mr_buffer_free(&self->answer);
}

void coordinator_free(coordinator *self)
{
    if (!self)
        return;
    if (!--self->child->handles) {
        kill_child(self->child);
        free(self->child);
    }
    mr_buffer_free(&self->answer);
    free(self);
}
