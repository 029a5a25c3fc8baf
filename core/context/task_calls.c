/* task_calls.c - the small calls that job code makes on its task. */
#include "context/task_calls.h"

#include "context/machine.h"
#include "context/settings.h"
#include "context/task_thread.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* A job may always have this many counters. */
enum { MIN_COUNTER_LIMIT = 1024 };

void mr_emit(mr_task *task, mr_value key, mr_value value)
{
    task_note_activity();
    if (task_check_thread("mr_emit"))
        task->emit(task, key, value);
}

void mr_set_state(mr_task *task, void *state)
{
    task->state = state;
}

void *mr_state(const mr_task *task)
{
    return task->state;
}

int64_t *mr_counter(mr_task *task, const char *group, const char *key)
{
    static _Thread_local int64_t unused;
    if (!task_check_thread("mr_counter"))
        return &unused;
    size_t before = task->counters.set.count;
    int64_t *cell = counters_cell(&task->counters, group, key);
    /* No single record causes this, so end the process instead of letting a record be skipped. */
    if (before >= MIN_COUNTER_LIMIT && task->counters.set.count > before &&
        !counters_check_limit(task, &task->counters))
        task_fatal("%s", task->message);
    return cell;
}

void mr_count(mr_task *task, const char *group, const char *key, int64_t amount)
{
    if (!task_check_thread("mr_count"))
        return;
    int64_t *cell = mr_counter(task, group, key);
    if (__builtin_add_overflow(*cell, amount, cell))
        mr_fail(task, "the counter %s of %s overflows 64 bits", key, group);
    mr_progress(task);
}

void mr_set_status(mr_task *task, const char *format, ...)
{
    if (!task_check_thread("mr_set_status"))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(task->status, sizeof task->status, format, arguments);
    va_end(arguments);
    mr_progress(task);
}

void mr_progress(mr_task *task)
{
    if (task->on_progress)
        task->on_progress(task);
}

const mr_task_info *mr_info(const mr_task *task)
{
    return &task->info;
}

/* An attempt gets NULL, because its scratch folder may exist only on its node. */
const char *mr_job_scratch(const mr_task *task)
{
    return task->info.phase == MR_PHASE_NONE ? task->scratch_dir : NULL;
}

int64_t mr_claim_time(const mr_task *task)
{
    return task->claim_time ? *task->claim_time : 0;
}

const mr_split *mr_input_split(const mr_task *task)
{
    return task->place.split;
}

const char *mr_split_property(mr_task *task, const mr_split *split, const char *name)
{
    size_t size = strlen(name);
    for (const char *const *each = split->options; each && *each; each++)
        if (strncmp(*each, name, size) == 0 && (*each)[size] == '=')
            return *each + size + 1;
    return split->aside ? NULL : mr_property(task, name, NULL);
}

static atomic_bool path_asked;

bool input_path_was_asked(void)
{
    return atomic_exchange(&path_asked, false);
}

const char *mr_input_path(const mr_task *task)
{
    atomic_store_explicit(&path_asked, true, memory_order_relaxed);
    return task->place.split ? task->place.split->path : NULL;
}

bool mr_blame_record(mr_task *task, bool blames)
{
    bool blamed = !task->place.is_blameless;
    task->place.is_blameless = !blames;
    return blamed;
}

const mr_record *mr_input_ahead(const mr_task *task, size_t distance)
{
    const task_place *place = &task->place;
    if (!place->batch || !place->may_look_ahead || distance >= place->batch->count - place->index)
        return NULL;
    return &place->batch->records[place->index + distance];
}

/* A counter takes a few hundred bytes in each process that holds it. */
enum { MEMORY_PER_COUNTER = 16 << 10 };

bool counters_check_limit(mr_task *task, const counters *all)
{
    int64_t limit = (int64_t)(machine_job_memory(task) / MEMORY_PER_COUNTER);
    /* A site file's value is sized for Hadoop's heap, so the property can only raise our limit. */
    int64_t raised = mr_property_long(task, SETTING_MAX_COUNTERS, 0);
    limit = raised > limit ? raised : limit;
    if (all->set.count <= MIN_COUNTER_LIMIT || (int64_t)all->set.count <= limit)
        return true;
    const counter *last = counters_at(all, all->set.count - 1);
    return mr_fail(task,
                   "the job has more than %" PRId64 " counters, such as %.100s of %.100s; emit "
                   "such counts as records, or raise --memory or -D " SETTING_MAX_COUNTERS,
                   limit, last->name, last->group);
}
