#include "worker/reuse.h"

#include "base/child_process.h"
#include "cache/cache.h"
#include "loader/plain_job.h"
#include "loader/statics.h"
#include "output/part_files.h"
#include "shuffle/task_stats.h"
#include "step/activity.h"
#include "types/number_parsing.h"
#include "worker/attempt.h"
#include "worker/task_spec.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_ATTEMPTS = 200 }; /* each may leave a descriptor or a mapping behind */
enum { MAX_DESCRIPTORS = 512 };

static int driver_socket;
static size_t own_slot;
static uint64_t memory_limit;
static char own_log[PATH_MAX];

void reuse_prepare(int socket, size_t slot, uint64_t max_idle_memory, const char *log_path)
{
    (void)snprintf(own_log, sizeof own_log, "%s", log_path);
    own_slot = slot;
    driver_socket = socket;
    memory_limit = max_idle_memory;
}

bool reuse_send(int socket, const char *log_path)
{
    const mr_buffer *spec = task_spec_for_fork();
    const size_t sizes[] = {strlen(log_path) + 1, spec->size};
    mr_buffer message = {0};
    mr_buffer_append(&message, sizes, sizeof sizes);
    mr_buffer_append(&message, log_path, sizes[0]);
    mr_buffer_append(&message, spec->data, spec->size);
    bool sent = socket_send(socket, message.data, message.size);
    mr_buffer_free(&message);
    return sent;
}

static bool receive_all(void *data, size_t size)
{
    for (size_t done = 0, got = 0; done < size; done += got)
        if (!(got = socket_receive(driver_socket, (char *)data + done, size - done, 0)))
            return false;
    return true;
}

/* Creating a file is much slower than renaming one. */
static bool move_log(const char *path)
{
    (void)rename(own_log, path);
    (void)snprintf(own_log, sizeof own_log, "%s", path);
    int log = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    return log >= 0 && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0 &&
           close(log) == 0;
}

static bool receive_attempt(void)
{
    size_t sizes[2];
    if (!receive_all(sizes, sizeof sizes))
        return false;
    mr_buffer *spec = task_spec_for_fork();
    spec->size = 0;
    char *log_path = mr_alloc(sizes[0]);
    bool ok =
        receive_all(log_path, sizes[0]) && receive_all(mr_buffer_reserve(spec, sizes[1]), sizes[1]);
    spec->size = sizes[1];
    ok = ok && move_log(log_path);
    free(log_path);
    return ok;
}

/* The pages of mapped files do not count, since they are shared. */
static bool is_small(void)
{
    char text[128] = "";
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    const char *resident = read(file, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;
    close(file);
    if (!resident || file >= MAX_DESCRIPTORS) /* it is the lowest free one */
        return false;
    char *shared;
    const size_t pages = strtoul(resident, &shared, 10);
    return (pages - strtoul(shared, NULL, 10)) * (size_t)getpagesize() <= memory_limit;
}

static bool shrink_to_fit(void)
{
    return is_small() || (malloc_trim(0) && is_small());
}

/* Types and plugins may still point into the properties and counters, so those are not freed. */
static bool forget_attempt(mr_task *task)
{
    activity_pause();
    part_files_forget();
    number_columns_forget();
    *own_task_stats() = (task_stats){0};
    task->properties = (properties){0};
    task->counters = (counters){0};
    return statics_restore();
}

/* The kernel wakes a process on its waker's core, and may leave two there for tens of milliseconds.
 * So each waits on a core of its own, and may move once it runs. */
static void wait_on_own_core(const cpu_set_t *allowed)
{
    size_t skipped = ((size_t)getppid() + own_slot) % (size_t)CPU_COUNT(allowed);
    size_t core = 0;
    while (!CPU_ISSET(core, allowed) || skipped--)
        core++;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(core, &own);
    sched_setaffinity(0, sizeof own, &own);
}

static int run_attempts(const char *const *argv, bool has_users_job)
{
    cpu_set_t allowed;
    const bool moves = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    if (moves)
        wait_on_own_core(&allowed);
    for (int count = 1;; count++) {
        if (moves)
            sched_setaffinity(0, sizeof allowed, &allowed);
        int status = attempt_main(argv);
        if (has_users_job && !plain_job_is_alone())
            return status;
        (void)fflush(NULL);
        if (status || count == MAX_ATTEMPTS || !shrink_to_fit() ||
            !forget_attempt(task_current()) || !socket_send(driver_socket, "", 1) ||
            kill(getppid(), SIGCHLD) != 0)
            _exit(status);
        cache_unmap_derived();
        if (moves)
            wait_on_own_core(&allowed);
        if (!receive_attempt())
            _exit(errno == ENOSPC || errno == EDQUOT ? ATTEMPT_NO_ROOM : 1);
    }
}

int reuse_main(const char *const *argv)
{
    statics_save();
    return run_attempts(argv, false);
}

int reuse_users_job_main(const char *const *argv)
{
    plain_job_watch();
    return run_attempts(argv, true);
}
