/*
 * table_lock.h - lets one job at a time change an output that it does not replace.
 *
 * On a local disk the job locks the folder itself. Elsewhere it makes a claim (lease.h) in the
 * subfolder _locks, and withdraws if it then finds another live one there.
 */
#ifndef CORE_TABLE_LOCK_H
#define CORE_TABLE_LOCK_H

#include "driver/commit/committer.h"

/* Makes the folder if it is missing, and sets output->is_locked unless another job has the lock.
 * With `waits`, that is a failure once it has lasted half a minute. Whatever the result, it calls
 * destination_fence, and table_unlock must follow. */
bool table_lock(destination *output, bool waits, error *err);
bool table_lock_is_held(const destination *output, bool *held, error *err);
void table_unlock(destination *output);
/* Fails if another job has the lock. */
bool table_check_unlocked(const destination *output, error *err);

#endif
