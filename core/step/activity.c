#include "step/activity.h"

#include "context/task_thread.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>

enum { INTERVAL_MS = 50, STACK_SIZE = 256 << 10 };

typedef struct position {
    uint64_t ordinal;
    size_t index;
    const mr_value *next_value;
} position;

static bool has_watcher;
static pthread_t watcher;
static sem_t stop;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the next two */
static void (*report_progress)(mr_task *task);           /* NULL during a pause */
static const mr_values *watched_values;

static position read_position(const mr_task *task)
{
    return (position){__atomic_load_n(&task->place.ordinal, __ATOMIC_RELAXED),
                      __atomic_load_n(&task->place.index, __ATOMIC_RELAXED),
                      watched_values ? __atomic_load_n(&watched_values->next, __ATOMIC_RELAXED)
                                     : NULL};
}

static bool wait_for_stop(void)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long ns = until.tv_nsec + INTERVAL_MS * 1000000L;
    until = (struct timespec){until.tv_sec + ns / 1000000000, ns % 1000000000};
    return sem_clockwait(&stop, CLOCK_MONOTONIC, &until) == 0;
}

static void *watch(void *task)
{
    for (position last = {0}; !wait_for_stop();) {
        pthread_mutex_lock(&lock);
        if (report_progress) {
            position now = read_position(task);
            if (atomic_exchange(&task_was_active, false) || now.ordinal != last.ordinal ||
                now.index != last.index || now.next_value != last.next_value)
                report_progress(task);
            last = now;
        }
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void set_reporter(void (*report)(mr_task *task))
{
    pthread_mutex_lock(&lock);
    report_progress = report;
    pthread_mutex_unlock(&lock);
}

void activity_watch(mr_task *task)
{
    if (report_progress || !task->on_progress)
        return;
    set_reporter(task->on_progress);
    if (has_watcher)
        return;
    pthread_attr_t options;
    pthread_attr_init(&options);
    pthread_attr_setstacksize(&options, STACK_SIZE);
    sem_init(&stop, 0, 0);
    /* Signals are for the thread that runs the job. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* Where no thread can be started, the task still reports progress after each batch. */
    has_watcher = pthread_create(&watcher, &options, watch, task) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&options);
}

void activity_pause(void)
{
    set_reporter(NULL);
}

void activity_stop(void)
{
    if (has_watcher && sem_post(&stop) == 0)
        pthread_join(watcher, NULL);
    has_watcher = false;
    report_progress = NULL;
}

void activity_watch_values(const mr_values *values)
{
    pthread_mutex_lock(&lock);
    watched_values = values;
    pthread_mutex_unlock(&lock);
}
