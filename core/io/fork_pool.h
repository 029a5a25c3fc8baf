/* fork_pool.h - runs many small items of work, such as requests to a store, in parallel, in child
 * processes. */
#ifndef CORE_FORK_POOL_H
#define CORE_FORK_POOL_H

#include "context/task.h"

/* Enough to hide a store's latency, and few enough that a thousand attempts do not swamp it. */
enum { FORK_POOL_SIZE = 8 };

/* It may run in a child process, so its changes to memory may be lost. */
typedef bool fork_pool_fn(mr_task *task, void *context, size_t index);

/* Does items 0 to `count` - 1 in at most `size` processes, this one included. The first failure
 * stops the others and becomes the task's failure. */
bool fork_pool_run(mr_task *task, size_t size, size_t count, fork_pool_fn *work, void *context);

#endif
