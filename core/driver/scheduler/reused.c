#include "driver/scheduler/reused.h"

#include "base/child_process.h"
#include "context/task.h"
#include "worker/reuse.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct reused_process process;

static size_t find_free_slot(const reused_processes *self)
{
    bool is_taken[MAX_REUSED] = {0};
    for (size_t i = 0; i < self->count; i++)
        is_taken[self->list[i].slot] = true;
    size_t slot = 0;
    while (is_taken[slot])
        slot++;
    return slot;
}

bool reused_give(reused_processes *self, const mr_launch *launch)
{
    for (process *each = self->list; each < self->list + self->count; each++) {
        if (each->state == REUSED_WAITS && reuse_send(each->socket, launch->log_path)) {
            each->attempt = launch->id;
            each->state = REUSED_WORKS;
            return true;
        }
    }
    return false;
}

bool reused_start(reused_processes *self, const mr_runner *runner, void *runner_state,
                  const mr_launch *launch, size_t max_count, uint64_t max_idle_memory)
{
    int ends[2];
    if (self->count >= max_count || self->count == MAX_REUSED ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return runner->start(task_current(), runner_state, launch);
    mr_launch staying = *launch;
    staying.run = self->has_users_job ? reuse_users_job_main : reuse_main;
    size_t slot = find_free_slot(self);
    reuse_prepare(ends[1], slot, max_idle_memory, launch->log_path);
    bool started = runner->start(task_current(), runner_state, &staying);
    close(ends[1]);
    if (started)
        self->list[self->count++] = (process){launch->id, launch->id, ends[0], slot, REUSED_WORKS};
    else
        close(ends[0]);
    return started;
}

bool reused_poll(reused_processes *self, mr_event *event)
{
    struct pollfd sockets[MAX_REUSED];
    for (size_t i = 0; i < self->count; i++)
        sockets[i] = (struct pollfd){
            self->list[i].state == REUSED_WORKS ? self->list[i].socket : -1, POLLIN, 0};
    if (!self->count || poll(sockets, self->count, 0) <= 0)
        return false;
    for (size_t i = 0; i < self->count; i++) {
        process *each = &self->list[i];
        if (sockets[i].revents && socket_receive(each->socket, &(char){0}, 1, MSG_DONTWAIT)) {
            each->state = REUSED_WAITS;
            *event = (mr_event){.id = each->attempt, .ended = true};
            return true;
        }
    }
    return false;
}

bool reused_stays(const reused_processes *self, uint64_t attempt)
{
    for (const process *each = self->list; each < self->list + self->count; each++)
        if (each->attempt == attempt)
            return true;
    return false;
}

void reused_translate(reused_processes *self, mr_event *event)
{
    for (process *each = self->list; event->ended && each < self->list + self->count; each++) {
        if (each->id != event->id)
            continue;
        event->id = each->attempt;
        event->ended = each->state != REUSED_WAITS;
        close(each->socket);
        *each = self->list[--self->count];
        return;
    }
}

uint64_t reused_mark_killed(reused_processes *self, uint64_t attempt)
{
    for (process *each = self->list; each < self->list + self->count; each++) {
        if (each->attempt == attempt && each->state != REUSED_WAITS) {
            each->state = REUSED_KILLED;
            return each->id;
        }
    }
    return attempt;
}

void reused_close(reused_processes *self)
{
    while (self->count)
        close(self->list[--self->count].socket);
}
