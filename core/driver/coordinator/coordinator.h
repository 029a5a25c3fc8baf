/*
 * coordinator.h - a step's child process, which runs the user's code outside tasks: loading it,
 * splitting inputs, and job-level hooks. A crash there fails a request and spares the driver.
 */
#ifndef CORE_COORDINATOR_H
#define CORE_COORDINATOR_H

#include "base/wire.h"
#include "context/error.h"

typedef struct coordinator coordinator;

/* Runs in the child, once for each request. It reports a failure by failing the task. */
typedef void answer_fn(mr_task *task, void *context, wire *request, mr_buffer *answer);

/* The child has a copy of the task, and of `context`, as they are now. Returns NULL on failure. */
coordinator *coordinator_start(answer_fn *answer, void *context, bool runner_is_open, error *err);
/* Another handle on the same child, with answers of its own. */
coordinator *coordinator_share(const coordinator *other);
/* `answer` lasts until the next call. An interrupt kills the child at once or, if it `must_finish`,
 * after 10 seconds. */
bool coordinator_ask(coordinator *self, const mr_buffer *request, wire *answer, bool must_finish,
                     error *err);
/* Frees the last answer, which may be large. */
void coordinator_drop_answer(coordinator *self);
/* Kills the child if it has no other handle. Accepts NULL. */
void coordinator_free(coordinator *self);

#endif
