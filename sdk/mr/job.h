/* job.h - declaring a job, emitting records and reading a key's values. */
#ifndef MR_JOB_H
#define MR_JOB_H

#include "outputs.h"
#include "plugin.h"
#include "scan.h"
#include "value.h"

/* The values of one key, in input order. Valid during one call; the fields are the engine's. */
typedef struct mr_values {
    const mr_value *next;
    const mr_value *end;
} mr_values;

/* The key and the value are borrowed for the call. */
typedef void mr_map_fn(mr_task *task, mr_value key, mr_value value);
/* The key is borrowed for the call. Values that are left unread are skipped. */
typedef void mr_reduce_fn(mr_task *task, mr_value key, mr_values *values);
typedef void mr_hook_fn(mr_task *task);
/* Negative, zero or positive as `a` sorts before, with or after `b`. Both are borrowed. */
typedef int mr_compare_fn(mr_task *task, mr_value a, mr_value b);
/* The reducer for a record, from 0 to reducers - 1. Both values are borrowed. */
typedef int mr_partition_fn(mr_task *task, mr_value key, mr_value value, int reducers);

/* Emits a copy of a record, from a map, combine or reduce function or their hooks. */
MR_API void mr_emit(mr_task *task, mr_value key, mr_value value);

/* Gives up the record that a map is working on, or a reducer's key with all its values. Return soon
 * afterwards. With --skip-bad-records the record is counted and saved with this cause, and all that
 * it emitted is dropped; changes to counters and to the job's variables stay. Otherwise the task
 * fails, as with mr_fail. Returns false. */
MR_API __attribute__((cold)) MR_PRINTF(2, 3) bool mr_reject(mr_task *task, const char *format, ...);

/* mr_next's slow path. */
MR_API bool mr_values_refill(mr_values *values);

/* Gives the next value, borrowed until the next mr_next, or returns false after the last. */
static inline bool mr_next(mr_values *values, mr_value *value)
{
    if (values->next == values->end && !mr_values_refill(values))
        return false;
    /* As two words, or gcc loads the size and the tag apart and then joins them again. */
    uint64_t words[2];
    memcpy(words, values->next++, sizeof words);
    memcpy(value, words, sizeof words);
    return true;
}

/* The full key of the value that mr_next gave last, borrowed as that value is. It differs from
 * the reduce function's key only when the job groups different keys together. */
MR_API mr_value mr_current_key(mr_values *values);

/* In a map, the file that the current record came from, borrowed for the call; otherwise NULL.
 * A job that calls it and has a map hook gets a map for each split, so its hooks may call it too.
 */
MR_API const char *mr_input_path(const mr_task *task);

/* In a map, the record that comes `distance` after the current one, borrowed for the call, or NULL
 * if it has not been read yet. For hints such as mr_lookup_expect; no result may depend on it. */
MR_API const mr_record *mr_input_ahead(const mr_task *task, size_t distance);
/* Sets whether a failure report names the current record or key, and returns the old setting. It
 * starts on. Turn it off while working on earlier records, such as a buffered batch or a child
 * process's output. */
MR_API bool mr_blame_record(mr_task *task, bool blames);

/* For a .configure hook: sets a property, unless the user has. Copies both strings. */
MR_API void mr_set_default(mr_task *task, const char *name, const char *value);

/* A job. Every field but the name is optional. */
typedef struct mr_job {
    MR_PLUGIN_FIELDS;

    mr_map_fn *map; /* without one, records pass unchanged; the same for reduce */
    /* Runs zero or more times on consecutive values of one key, and must emit that key. */
    mr_reduce_fn *combine;
    mr_reduce_fn *reduce;

    /* Once per attempt, before the first record and after the last. All four may emit. A cleanup
     * hook runs whenever its setup did, after a failure too. See also independent_keys. */
    mr_hook_fn *map_setup;
    mr_hook_fn *map_cleanup;
    mr_hook_fn *reduce_setup;
    mr_hook_fn *reduce_cleanup;

    /* Type names, such as "Text". The input types are only checked. The map's output defaults to
     * the input's types, and the job's output to the map's. A name such as "+total int, -note"
     * changes the columns of that default; see mr/edit.h. */
    const char *input_key_type;
    const char *input_value_type;
    const char *key_type;
    const char *value_type;
    const char *output_key_type;
    const char *output_value_type;

    /* The reducer keeps no state between keys, so several processes may each reduce a key range of
     * one partition. They are forked after reduce_setup. The reducer stays in one process if the
     * job has a reduce_cleanup, or if reduce_setup emits or leaves a file open or a thread running.
     */
    bool independent_keys;
    /* The combiner shares no state with the map, so it may run inside mr_emit. For a map that emits
     * in bursts, such as one that relays another process. */
    bool combine_in_emit;
    /* The number of reducers, or MR_MAP_ONLY. */
    int reducers;

    /* The job's own choice of plugins, by name. The user's options win. */
    const char *input_format;
    const char *output_format;
    const char *partitioner;
    const char *combiner;
    const char *comparator;

    bool descending; /* reverses the order of the keys */
    /* Secondary sort: partition and group on the first N fields of a record key. */
    int group_fields;
    mr_compare_fn *compare; /* a custom order; slower than a comparator's sort_key */
    mr_compare_fn *group;   /* neighbouring keys for which this gives 0 share a reduce call */
    mr_partition_fn *partition;

    const mr_named_output *outputs; /* see mr/outputs.h */
    bool lazy_output;               /* a part with no records gets no file */

    /* The job's own defaults: "name=value" strings, ending with NULL. */
    const char *const *defaults;
    /* Runs before anything else, in every process that loads the job, and may change a copy of this
     * table according to the job's properties. It must make the same changes each time, and strings
     * that it stores must outlive the task. */
    void (*configure)(mr_task *task, struct mr_job *job);

    /* Either of these makes the input a table, whatever its format. */

    /* Only rows that pass reach the map, as in "day >= '2024-03-01' and region in ('north', 'east')
     * and amount is not null". Partitions and parts of files that cannot pass are not read. */
    const char *where;
    mr_map_columns_fn *map_columns; /* in place of `map`; see mr/scan.h */
} mr_job;

#define MR_MAP_ONLY (-1)

/* Declares a job at file scope: MR_JOB(.name = "wordcount", .map = map, ...); */
#define MR_JOB(...) MR_DECLARE(MR_PLUGIN_JOB, mr_job, __VA_ARGS__)

#endif
