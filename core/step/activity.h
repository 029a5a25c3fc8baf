/*
 * activity.h - reports progress while job code reads or emits, however slowly it does so.
 *
 * The loops over records call mr_progress only once a batch, because a clock costs too much for
 * each record. So a thread looks at their position twenty times a second.
 */
#ifndef CORE_ACTIVITY_H
#define CORE_ACTIVITY_H

#include "context/task.h"

/* Starts the thread, which calls the current task->on_progress until the process ends. Later calls
 * do nothing. Fork the range workers first. */
void activity_watch(mr_task *task);
/* Between attempts: the thread stays, and does nothing until the next activity_watch. */
void activity_pause(void);
/* Ends that thread, so that the process may fork. */
void activity_stop(void);
/* Counts each mr_next on `values` too. Pass NULL before freeing them. */
void activity_watch_values(const mr_values *values);

#endif
