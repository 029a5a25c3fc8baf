#include "reduce/bad_keys.h"

#include "skipping/skipping.h"

static bool (*plain_refill)(value_source *source);
/* The current group's records from earlier batches, which are saved if it is rejected. */
static mr_buffer earlier;

void bad_keys_skip(mr_task *task, groups *walk, const char *cause)
{
    mr_values *values = &walk->source.values;
    for (mr_value value; mr_next(values, &value);)
        skipping_save(task, (mr_record){mr_current_key(values), value}, cause);
    task_count(task, "REDUCE_SKIPPED_GROUPS", 1);
}

static bool keep_and_refill(value_source *source)
{
    groups *walk = (groups *)source;
    mr_task *task = walk->order->task;
    /* The plain refill would end the group, whose other values must be skipped too. */
    if (!task_ok(task))
        return false;
    if (task->place.is_guarded && walk->in_group && walk->group_end == walk->count) {
        for (size_t i = walk->group_start; i < walk->group_end; i++)
            pair_append(&earlier, &walk->pairs[i]);
        if (earlier.size > MAX_HELD_SIZE)
            skipping_release(task);
    }
    return plain_refill(source);
}

static void save_earlier(mr_task *task, const groups *walk, const char *cause)
{
    mr_buffer scratch = {0};
    for (size_t at = 0; at < earlier.size;) {
        pair next;
        at = (size_t)(pair_get_whole(earlier.data + at, &next) - earlier.data);
        const mr_record record = {key_codec_key(walk->order, &next, &scratch),
                                  key_codec_value(walk->order, &next)};
        skipping_save(task, record, cause);
    }
    mr_buffer_free(&scratch);
}

void bad_keys_reduce(mr_task *task, groups *walk, mr_reduce_fn *reduce)
{
    value_source *source = &walk->source;
    plain_refill = source->refill;
    source->refill = keep_and_refill;
    earlier.size = 0;
    skipping_guard(task);
    reduce(task, source->key, &source->values);
    source->refill = plain_refill;
    const char *cause = skipping_end_call(task);
    if (!cause)
        return;
    save_earlier(task, walk, cause);
    if (walk->in_group)
        source->values.next = walk->values + walk->group_start;
    bad_keys_skip(task, walk, cause);
}
