/* task_thread.h - the one thread that may use the task, and how it shows activity. */
#ifndef CORE_TASK_THREAD_H
#define CORE_TASK_THREAD_H

#include "context/task.h"

/* True in the thread that started the process, and in its forks. */
extern _Thread_local bool is_task_thread __attribute__((tls_model("initial-exec")));
/* Set by each emit, and cleared by the thread of step/activity.c. */
extern atomic_bool task_was_active __attribute__((visibility("hidden")));

/* Fails the task for a `call` from another thread. Returns false. */
__attribute__((cold)) bool task_refuse_thread(const char *call);

/* Guards an SDK call that changes state which the task's thread uses without a lock. */
static inline bool task_check_thread(const char *call)
{
    return MR_LIKELY(is_task_thread) || task_refuse_thread(call);
}

/* Unlike mr_progress, this is cheap enough to call for every record. */
static inline void task_note_activity(void)
{
    atomic_store_explicit(&task_was_active, true, memory_order_relaxed);
}

#endif
