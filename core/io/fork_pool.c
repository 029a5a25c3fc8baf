#include "io/fork_pool.h"

#include "base/bounds.h"
#include "base/child_process.h"
#include "context/region.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* Each child opens its own connection, which is not worth it for a single item. */
enum { MIN_ITEMS_PER_PROCESS = 2, POLL_MS = 50 };

/* In shared memory. */
typedef struct pool_state {
    atomic_size_t next;
    atomic_size_t heartbeats;
    atomic_bool stopped;
    bool has_failure;
    task_cause failure;
} pool_state;

static pool_state *child_pool;

static void do_items(mr_task *task, pool_state *shared, size_t count, fork_pool_fn *work,
                     void *context)
{
    for (size_t index; task_ok(task) && !shared->stopped && (index = shared->next++) < count;)
        if (!work(task, context, index))
            mr_fail(task, "item %zu of the work failed without saying why", index);
}

static void report_progress(mr_task *task)
{
    child_pool->heartbeats++;
}

static void report_failure(mr_task *task)
{
    if (atomic_exchange(&child_pool->stopped, true))
        return;
    child_pool->failure = task_get_cause(task);
    child_pool->has_failure = true;
}

static void set_up_child(mr_task *task, pool_state *shared)
{
    child_pool = shared;
    task->on_progress = report_progress;
    task->on_fatal = report_failure;
    task->on_fail = NULL;
}

/* Each child holds the other end of the pipe `alive`. Returns false if one was killed. */
static bool wait_for_children(mr_task *task, pool_state *shared, int alive, const pid_t *children,
                              size_t count)
{
    for (size_t seen = 0; poll(&(struct pollfd){alive, POLLIN, 0}, 1, POLL_MS) <= 0;) {
        if (seen != shared->heartbeats)
            mr_progress(task);
        seen = shared->heartbeats;
    }
    bool clean = true;
    for (size_t i = 0; i < count; i++)
        clean &= child_wait(children[i]) == 0;
    return clean;
}

bool fork_pool_run(mr_task *task, size_t size, size_t count, fork_pool_fn *work, void *context)
{
    size = size_min(size_min(size, FORK_POOL_SIZE), count / MIN_ITEMS_PER_PROCESS);
    int alive[2];
    if (size < 2 || pipe2(alive, O_CLOEXEC) != 0) {
        do_items(task, &(pool_state){0}, count, work, context);
        return task_ok(task);
    }
    region memory = region_map_shared(sizeof(pool_state));
    pool_state *shared = (pool_state *)memory.data;
    pid_t children[FORK_POOL_SIZE];
    size_t started = 0;
    for (pid_t pid; started + 1 < size && (pid = child_fork()) >= 0; children[started++] = pid) {
        if (pid)
            continue;
        set_up_child(task, shared);
        do_items(task, shared, count, work, context);
        if (!task_ok(task))
            report_failure(task);
        _exit(0);
    }
    close(alive[1]);
    do_items(task, shared, count, work, context);
    if (!task_ok(task))
        shared->stopped = true;
    bool clean = wait_for_children(task, shared, alive[0], children, started);
    close(alive[0]);
    if (task_ok(task) && shared->has_failure)
        task_fail_with(task, &shared->failure);
    else if (!clean)
        mr_fail(task, "a child process was killed during a file transfer; run the command again");
    region_unmap(&memory);
    return task_ok(task);
}
