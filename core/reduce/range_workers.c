/*
 * range_workers.c - worker N starts with piece N, and then takes the first that is still free. The
 * end of each piece tells the attempt which one its worker took next.
 *
 * A worker fills a slot of its ring with chunks and announces it on a socket; the attempt answers
 * with one byte when the slot is free again. The socket also tells either side that the other has
 * died.
 *
 * Forking many workers one after another would take longer than their work, so they come in groups,
 * whose leaders fork side by side.
 */
#include "reduce/range_workers.h"

#include "base/bounds.h"
#include "base/child_process.h"
#include "context/region.h"
#include "reduce/fork_group.h"
#include "reduce/process_state.h"
#include "shuffle/pair.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A socket must hold a message for every slot, so a larger ring has larger slots. */
enum { MAX_SLOTS = 128, MAX_GROUP_SIZE = 32, PROGRESS_CHECK_US = 50000 };

/* Internal channels. The caller's are 0 or more. */
enum { PIECE_DONE = -1, REPORT = -2, FAILED = -3 };

/* Chunks in a slot start at multiples of this header's size. */
typedef struct chunk_header {
    uint64_t size;
    int32_t channel;
    uint32_t continues; /* the chunk is larger than a slot, and more of it follows */
} chunk_header;

typedef struct range_worker {
    pid_t leader; /* in the first of a group; otherwise 0 */
    int socket;
    region ring;
    atomic_bool *made_progress; /* at the end of the ring */
    size_t used;                /* slots ever announced, or in the attempt ever read to the end */
    size_t freed;               /* in the worker: slots ever given back */
    size_t at;                  /* how far the current slot is filled or read */
    size_t end;                 /* in the attempt: the size of that slot, or 0 if there is none */
} range_worker;

typedef struct shared_state {
    atomic_size_t next_piece; /* the first that no worker has taken */
    atomic_bool closing;
} shared_state;

struct range_workers {
    mr_task *task;
    range_worker_work work;
    range_worker *list;
    size_t count;
    size_t group_size;
    size_t slots;
    size_t slot_size;
    size_t pieces;
    region shared;
    size_t piece;
    uint32_t *takers;  /* for each piece that we know to be taken, the worker's number */
    range_worker *own; /* in a worker */
    mr_buffer joined;
};

static shared_state *shared_of(const range_workers *self)
{
    return (shared_state *)(void *)self->shared.data;
}

static chunk_header *next_chunk(const range_workers *self, const range_worker *of)
{
    char *slot = of->ring.data + of->used % self->slots * self->slot_size;
    return (chunk_header *)(void *)(slot + of->at);
}

static size_t room_for(size_t size)
{
    return (size + 2 * sizeof(chunk_header) - 1) / sizeof(chunk_header) * sizeof(chunk_header);
}

void range_workers_flush(range_workers *self)
{
    range_worker *own = self->own;
    if (!own->at)
        return;
    if (!socket_send(own->socket, &own->at, sizeof own->at))
        _exit(1);
    own->used++;
    own->at = 0;
}

static void send_chunk(range_workers *self, int channel, const void *chunk, size_t size)
{
    range_worker *own = self->own;
    const char *data = chunk;
    do {
        if (own->at + room_for(size) > self->slot_size)
            range_workers_flush(self);
        if (own->used - own->freed == self->slots) {
            char answers[MAX_SLOTS];
            size_t count = socket_receive(own->socket, answers, sizeof answers, 0);
            if (!count)
                _exit(1);
            own->freed += count;
        }
        size_t part = size_min(size, self->slot_size - sizeof(chunk_header));
        chunk_header *header = next_chunk(self, own);
        *header = (chunk_header){part, channel, part < size};
        memcpy(header + 1, data, part);
        own->at += room_for(part);
        data += part;
        size -= part;
    } while (size);
}

void range_workers_send(range_workers *self, int channel, const char *data, size_t size)
{
    if (size)
        send_chunk(self, channel, data, size);
}

size_t range_workers_own_number(const range_workers *self)
{
    return (size_t)(self->own - self->list);
}

static range_workers *current; /* in a worker, for its hooks */

/* A worker that reads much and emits little must still be seen to be alive. */
static void note_progress(mr_task *task)
{
    atomic_store_explicit(current->own->made_progress, true, memory_order_relaxed);
}

static _Noreturn void report_and_exit(mr_task *task)
{
    /* Allocate nothing here: this also runs when memory has run out. */
    if (!task_ok(task)) {
        task_cause failure = task_get_cause(task);
        send_chunk(current, FAILED, &failure, sizeof failure);
    } else {
        mr_buffer report = {0};
        counters_encode(&task->counters, &report);
        const property *each;
        for (size_t i = 0; (each = properties_at(&task->properties, i)); i++)
            if (each->read)
                wire_put_string(&report, each->name);
        send_chunk(current, REPORT, report.data, report.size);
    }
    range_workers_flush(current);
    fflush(NULL);
    /* Closing with unread data would reset the connection while the attempt still reads. */
    for (char answer; socket_receive(current->own->socket, &answer, 1, 0);)
        continue;
    if (current->work.after && task_ok(task))
        current->work.after(current->work.context);
    /* Otherwise the attempt would free every ring's pages, one after another. */
    madvise(current->own->ring.data, current->own->ring.size, MADV_REMOVE);
    _exit(0);
}

static _Noreturn void run_worker(range_workers *self, size_t number, const range_worker_work *work)
{
    mr_task *task = self->task;
    current = self;
    self->own = &self->list[number];
    task->on_progress = note_progress;
    task->on_fatal = report_and_exit;
    work->begin(work->context, self);
    counter *each;
    for (size_t i = 0; (each = counters_at(&task->counters, i)); i++)
        each->value = 0;

    for (size_t piece = number; piece < self->pieces && task_ok(task);) {
        work->piece(work->context, piece);
        piece = atomic_fetch_add(&shared_of(self)->next_piece, 1);
        if (task_ok(task))
            send_chunk(self, PIECE_DONE, &piece, sizeof piece);
        range_workers_flush(self);
    }
    work->end(work->context);
    report_and_exit(task);
}

/* Returns the worker's end of its socket, or -1. */
static int add_worker(range_workers *self)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        mr_fail(self->task, "cannot connect to a range worker process: %s", strerror(errno));
        return -1;
    }
    range_worker *added = &self->list[self->count++];
    size_t ring_size = self->slots * self->slot_size + PAIR_SLACK;
    added->ring = region_map_shared(ring_size + sizeof(atomic_bool));
    added->made_progress = (atomic_bool *)(added->ring.data + ring_size);
    added->socket = sockets[0];
    const struct timeval interval = {.tv_usec = PROGRESS_CHECK_US};
    setsockopt(added->socket, SOL_SOCKET, SO_RCVTIMEO, &interval, sizeof interval);
    return sockets[1];
}

static void start_group(range_workers *self, size_t size)
{
    const size_t first = self->count;
    int sockets[MAX_GROUP_SIZE] = {0};
    for (size_t i = 0; i < size && task_ok(self->task); i++)
        sockets[i] = add_worker(self);
    const fork_group group = {size, self->work.hidden, &shared_of(self)->closing};
    size_t member = SIZE_MAX;
    if (task_ok(self->task) && (self->list[first].leader = fork_group_start(group, &member)) < 0)
        mr_fail(self->task, "cannot start a range worker process: %s; lower --workers",
                strerror(errno));
    for (size_t i = 0; first + i < self->count; i++)
        if (i != member)
            close(sockets[i]);
    if (member == SIZE_MAX)
        return;
    for (size_t i = 0; i < self->count; i++)
        close(self->list[i].socket);
    self->list[first + member].socket = sockets[member];
    run_worker(self, first + member, &self->work);
}

range_workers *range_workers_start(mr_task *task, size_t count, size_t ring_size, size_t pieces,
                                   const range_worker_work *work)
{
    range_workers *self = mr_alloc(sizeof *self);
    size_t slots = size_clamp(ring_size / RANGE_WORKER_SLOT_SIZE, 2, MAX_SLOTS);
    size_t slot_size = size_max(ring_size / slots, RANGE_WORKER_SLOT_SIZE);
    *self = (range_workers){.task = task,
                            .work = *work,
                            .list = mr_alloc(count * sizeof(range_worker)),
                            .slots = slots,
                            .slot_size = slot_size - slot_size % sizeof(chunk_header),
                            .pieces = pieces,
                            .shared = region_map_shared(sizeof(shared_state)),
                            .takers = mr_resize(NULL, pieces, sizeof *self->takers)};
    atomic_init(&shared_of(self)->next_piece, count);
    for (uint32_t i = 0; i < size_min(count, pieces); i++)
        self->takers[i] = i;
    self->work.hidden = work->hidden && process_thread_count() == 1;
    fflush(NULL);
    while (self->group_size * self->group_size < count && self->group_size < MAX_GROUP_SIZE)
        self->group_size++;
    while (self->count < count && task_ok(task))
        start_group(self, size_min(self->group_size, count - self->count));
    return self;
}

static int reap(range_worker *of)
{
    int status = of->leader > 0 ? child_wait(of->leader) : 0;
    of->leader = 0;
    return status;
}

/* The attempt dies of the same signal as its worker, so the driver sees the same failure with or
 * without range workers. */
static bool worker_died(range_workers *self, range_worker *of)
{
    int status = reap(of - (size_t)(of - self->list) % self->group_size);
    if (WIFEXITED(status) && WEXITSTATUS(status) == GROUP_FORK_FAILED)
        return mr_fail(self->task, "cannot start a range worker process; lower --workers");
    if (!WIFSIGNALED(status))
        return mr_fail(self->task, "the job's code ended its process with status %d; use mr_fail",
                       WEXITSTATUS(status));
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return mr_fail(self->task, "a range worker process died: %s", strsignal(WTERMSIG(status)));
}

static void give_slot_back(range_worker *of)
{
    if (of->end) {
        socket_send(of->socket, "", 1);
        of->used++;
    }
    of->at = of->end = 0;
}

/* Returns false if the worker has died. */
static bool await_slot(range_workers *self, range_worker *of)
{
    give_slot_back(of);
    for (;;) {
        errno = 0;
        size_t size = socket_receive(of->socket, &of->end, sizeof of->end, MSG_WAITALL);
        if (size || errno != EAGAIN)
            return size == sizeof of->end;
        if (atomic_exchange(of->made_progress, false))
            mr_progress(self->task);
    }
}

static bool receive_from(range_workers *self, range_worker *of, range_worker_chunk *chunk)
{
    self->joined.size = 0;
    const chunk_header *got;
    do {
        if (of->at == of->end && !await_slot(self, of))
            return worker_died(self, of);
        got = next_chunk(self, of);
        of->at += room_for(got->size);
        *chunk = (range_worker_chunk){got->channel, (const char *)(got + 1), got->size};
        if (got->continues || self->joined.size) {
            mr_buffer_append(&self->joined, chunk->data, chunk->size);
            mr_buffer_reserve(&self->joined, PAIR_SLACK);
            *chunk = (range_worker_chunk){got->channel, self->joined.data, self->joined.size};
        }
        mr_progress(self->task);
    } while (got->continues);
    if (chunk->channel != FAILED)
        return true;
    return task_fail_with(self->task, (const task_cause *)(const void *)chunk->data);
}

bool range_workers_receive(range_workers *self, range_worker_chunk *chunk)
{
    while (self->piece < self->pieces && task_ok(self->task) &&
           receive_from(self, &self->list[self->takers[self->piece]], chunk)) {
        if (chunk->channel != PIECE_DONE)
            return true;
        size_t taken;
        memcpy(&taken, chunk->data, sizeof taken);
        if (taken < self->pieces)
            self->takers[taken] = self->takers[self->piece];
        /* The piece's end is the last chunk of its slot. */
        give_slot_back(&self->list[self->takers[self->piece]]);
        const progress_span span = self->work.progress;
        self->task->done = span.before + (1 - span.before - span.after) * (double)++self->piece /
                                             (double)self->pieces;
    }
    return false;
}

static void take_report(range_workers *self, range_worker *of)
{
    range_worker_chunk chunk = {0};
    if (!receive_from(self, of, &chunk))
        return;
    wire in = wire_over(chunk.data, chunk.size);
    const counter *overflowed = counters_merge(&self->task->counters, &in);
    if (overflowed)
        mr_fail(self->task, "the counter %s of %s overflows 64 bits", overflowed->name,
                overflowed->group);
    while (wire_more(&in))
        mr_property(self->task, wire_string(&in), NULL);
}

bool range_workers_close(range_workers *self)
{
    mr_task *task = self->task;
    for (size_t i = 0; i < self->count && task_ok(task); i++)
        take_report(self, &self->list[i]);
    shared_of(self)->closing = true;
    for (size_t i = 0; i < self->count; i++) {
        range_worker *each = &self->list[i];
        if (!task_ok(task) && each->leader > 0)
            kill(each->leader, SIGKILL);
        /* A process that the job forked may hold a copy of the socket. */
        shutdown(each->socket, SHUT_RDWR);
        close(each->socket);
    }
    for (size_t i = 0; i < self->count; i++)
        reap(&self->list[i]);
    for (size_t i = 0; i < self->count; i++)
        region_unmap(&self->list[i].ring);
    region_unmap(&self->shared);
    mr_buffer_free(&self->joined);
    free(self->takers);
    free(self->list);
    free(self);
    return task_ok(task);
}
