/* advice.c - tuning advice from a job's counters and attempts. Most jobs get none. */
#include "history/job_history.h"

#include "history/graph.h"
#include "history/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Thresholds. Below them, acting on the advice would gain nothing. */
enum {
    MANY_VALUES = 10000,
    MANY_RECORDS = 1000000,
    MANY_MAPS = 1000,
    LARGE_REDUCER = 1 << 20,
    LARGE_MAP = 64 << 20,
    SMALL_MAP = 1 << 20,
    SLOW_TASK_US = 3000000
};

/* Totals of a step's successful maps, or of its successful reducers. */
typedef struct attempt_totals {
    uint64_t count;
    uint64_t bytes;
    uint64_t time_us;
    const attempt_row *largest;
    const attempt_row *slowest;
} attempt_totals;

typedef struct review {
    const job_history *job;
    uint64_t step;
    attempt_totals maps;
    attempt_totals reducers;
    uint64_t failures;
    uint64_t failed_us;
    mr_buffer *out;
} review;

static MR_PRINTF(3, 4) void add_advice(const review *self, const char *remedy, const char *format,
                                       ...)
{
    char finding[2048] = "";
    if (history_count(self->job, ROW_STEP) > 1)
        (void)snprintf(finding, sizeof finding, "In step %" PRIu64 ", ", self->step);
    size_t used = strlen(finding);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(finding + used, sizeof finding - used, format, arguments);
    va_end(arguments);
    if (used)
        finding[used] = (char)tolower(finding[used]);
    wire_put_string(self->out, finding);
    wire_put_string(self->out, remedy);
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static uint64_t counted(const review *self, const char *key)
{
    return graph_step_counter(self->job, self->step, key);
}

static uint64_t output_records(const review *self)
{
    uint64_t records = counted(self, "REDUCE_OUTPUT_RECORDS");
    const counter_row *each;
    for (size_t i = 0; (each = history_row(self->job, ROW_COUNTER, i)); i++)
        if (each->step == self->step && text_is(each->group, NAMED_OUTPUTS_GROUP))
            records += (uint64_t)each->value;
    return records;
}

static void add_up(review *self)
{
    const attempt_row *each;
    for (size_t i = 0; (each = history_row(self->job, ROW_ATTEMPT, i)); i++) {
        if (each->step != self->step || text_is(each->kind, "sample"))
            continue;
        if (text_is(each->state, STATE_FAILED)) {
            self->failures++;
            self->failed_us += each->elapsed_us;
        } else if (text_is(each->state, STATE_SUCCEEDED)) {
            attempt_totals *same = text_is(each->kind, "map") ? &self->maps : &self->reducers;
            same->count++;
            same->bytes += each->bytes_in;
            same->time_us += each->elapsed_us;
            if (!same->largest || each->bytes_in > same->largest->bytes_in)
                same->largest = each;
            if (!same->slowest || each->elapsed_us > same->slowest->elapsed_us)
                same->slowest = each;
        }
    }
}

static bool finds_heavy_key(const review *self)
{
    const key_row *heaviest;
    size_t at = 0;
    while ((heaviest = history_row(self->job, ROW_KEY, at++)) && heaviest->step != self->step)
        continue;
    uint64_t values = counted(self, "REDUCE_INPUT_RECORDS");
    if (!heaviest || heaviest->values < MANY_VALUES || share(heaviest->values, values) < 0.25)
        return false;
    /* With a few keys of similar size, each holds a large share, but that is not skew. */
    const key_row *second = history_row(self->job, ROW_KEY, at);
    if (second && second->step == self->step && heaviest->values / 2 < second->values)
        return false;
    bool combined = counted(self, "COMBINE_INPUT_RECORDS") > 0;
    add_advice(
        self,
        combined ? "One key is reduced on one core. Split it into several, and join their results "
                   "in a second step."
                 : "One key is reduced on one core. Add a combiner, or split the key into several "
                   "and join their results in a second step.",
        "One key holds %.0f%% of the values%s: \"%s\".", 100 * share(heaviest->values, values),
        combined ? " that the combiner left" : "", heaviest->key);
    return true;
}

static bool finds_heavy_reducer(const review *self)
{
    const attempt_totals *all = &self->reducers;
    if (all->count < 2 || all->largest->bytes_in < LARGE_REDUCER)
        return false;
    double part = share(all->largest->bytes_in, all->bytes);
    if (part < 0.8 && part * (double)all->count < 3)
        return false;
    add_advice(
        self,
        "The step waits for it. Choose a partitioner or a key that spreads the records evenly.",
        "Reducer %" PRIu64 " gets %.0f%% of the bytes, though there are %s.", all->largest->task,
        100 * part, as_many(all->count, "reducer").text);
    return true;
}

static bool finds_unsplit_input(const review *self)
{
    const attempt_totals *all = &self->maps;
    if (!all->count || self->job->job->workers < 2 || all->largest->bytes_in < LARGE_MAP ||
        share(all->largest->bytes_in, all->bytes) < 0.8)
        return false;
    add_advice(self,
               "Only one worker can run that map. Lower --split-size or, if its format cannot be "
               "split, store the input as several files.",
               "One map reads %s of the %s of input.", as_size(all->largest->bytes_in).text,
               as_size(all->bytes).text);
    return true;
}

static void check_stragglers(const review *self, const attempt_totals *all)
{
    if (all->count < 4 || all->slowest->elapsed_us < SLOW_TASK_US)
        return;
    const attempt_row *slowest = all->slowest;
    uint64_t average_us = (all->time_us - slowest->elapsed_us) / (all->count - 1);
    /* A slow task matters only if it takes longer than one worker's share of the whole phase. */
    uint64_t workers = self->job->job->workers;
    if (slowest->elapsed_us > 5 * average_us &&
        share(slowest->elapsed_us * workers, all->time_us) > 1)
        add_advice(self, "Look for costly records in its input, or for a slow machine.",
                   "The slowest %s, number %" PRIu64 ", took %s; the others took %s on average.",
                   all == &self->maps ? "map" : "reducer", slowest->task,
                   as_duration(slowest->elapsed_us).text, as_duration(average_us).text);
}

static void check_map_sizes(const review *self)
{
    const attempt_totals *all = &self->maps;
    uint64_t maps = counted(self, "MAP_TASKS"); /* the history may not hold every attempt */
    if (all->count >= MANY_MAPS && all->bytes && all->bytes / all->count < SMALL_MAP &&
        all->time_us / all->count < SLOW_TASK_US / 10)
        add_advice(self, "Each map costs a process. Raise --split-size, or leave it unset.",
                   "%s read only %s each.",
                   as_many(maps > all->count ? maps : all->count, "map").text,
                   as_size(all->bytes / all->count).text);
}

static void check_combining(const review *self)
{
    uint64_t emitted = counted(self, "MAP_OUTPUT_RECORDS");
    uint64_t values = counted(self, "REDUCE_INPUT_RECORDS");
    uint64_t keys = counted(self, "REDUCE_INPUT_GROUPS");
    bool combined = counted(self, "COMBINE_INPUT_RECORDS") > 0;
    if (emitted < MANY_RECORDS || !keys)
        return;
    if (combined && share(values, emitted) > 0.95)
        add_advice(self, "A map rarely sees a key twice, so the job may be faster without it.",
                   "The combiner leaves %.0f%% of the records.", 100 * share(values, emitted));
    else if (!combined && values / keys >= 100 && output_records(self) <= keys)
        add_advice(
            self,
            "If the reducer sums, counts or takes an extreme, a combiner would avoid most of the "
            "shuffle.",
            "A key has %s values on average, and nothing combines them.",
            as_count(values / keys).text);
}

/* Each record is spilled once by its map, and counted once more as its reducer reads it. */
static void check_merging(const review *self)
{
    uint64_t values = counted(self, "REDUCE_INPUT_RECORDS");
    double extra = share(counted(self, "SPILLED_RECORDS"), values) - 2;
    if (values >= MANY_RECORDS && extra >= 0.5)
        add_advice(self,
                   "There were too many spills to merge at once. Raise --memory, or "
                   "mapreduce.task.io.sort.factor if it is set.",
                   "Merging wrote the shuffled records %.1f more times.", extra);
}

static void check_failures(const review *self)
{
    uint64_t given_up = counted(self, "GIVEN_UP_MAPS") + counted(self, "GIVEN_UP_REDUCES");
    uint64_t skipped =
        counted(self, "MAP_SKIPPED_RECORDS") + counted(self, "REDUCE_SKIPPED_RECORDS");
    if (given_up)
        add_advice(self, "failures.maxpercent allowed this. `mrjob logs --failed` shows the cause.",
                   "The output is incomplete: it lacks %s.", as_many(given_up, "failed task").text);
    if (skipped)
        add_advice(self, "The output's `_skipped` folders hold what was left out.",
                   "The job skipped %s.", as_many(skipped, "bad record").text);
    uint64_t failures = counted(self, "NUM_FAILED_MAPS") + counted(self, "NUM_FAILED_REDUCES");
    bool all_stored = failures <= self->failures;
    if ((failures || self->failures) && !given_up && !skipped)
        add_advice(
            self,
            "The job got past this, but the cause may return. `mrjob logs --failed` shows it.",
            "%s failed, which cost %s%s of work.",
            as_many(all_stored ? self->failures : failures, "attempt").text,
            all_stored ? "" : "at least ", as_duration(self->failed_us).text);
}

static void review_step(review *self)
{
    add_up(self);
    check_failures(self);
    /* A resumed job ran only some of its tasks, so their figures are not representative. */
    if (counted(self, "RESUMED_MAPS"))
        self->maps = (attempt_totals){0};
    if (counted(self, "RESUMED_REDUCES"))
        self->reducers = (attempt_totals){0};
    if (!finds_heavy_key(self) && !finds_heavy_reducer(self))
        check_stragglers(self, &self->reducers);
    if (!finds_unsplit_input(self))
        check_stragglers(self, &self->maps);
    check_map_sizes(self);
    check_combining(self);
    check_merging(self);
}

/* Only a job that succeeded gets advice, because partial figures would mislead. */
void advise(const job_history *job, mr_buffer *out)
{
    if (!text_is(job->job->state, STATE_SUCCEEDED))
        return;
    for (size_t i = 0; i < history_count(job, ROW_STEP); i++)
        review_step(&(review){.job = job, .step = i + 1, .out = out});
}
