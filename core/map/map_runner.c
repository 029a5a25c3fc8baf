#include "map/map_runner.h"

#include "base/bounds.h"
#include "context/machine.h"
#include "context/settings.h"
#include "context/task_calls.h"
#include "io/files.h"
#include "map/map_table.h"
#include "step/activity.h"
#include "table/rows.h"

#include <inttypes.h>

enum { BATCH = 512, RELEASE_STEP = 8 << 20 };

static void emit_to_mapper(mr_task *task, mr_value key, mr_value value)
{
    map_runner *self = task->sink;
    emitter filter = task_redirect(task, self->map_output);
    (self->mapper->map ? self->mapper->map : task->emit)(task, key, value);
    task_redirect(task, filter);
}

/* Points mr_emit at the mapper if a filter runs first, and otherwise at the map's output. */
static void connect_emit(map_runner *self)
{
    self->map_output = self->shuffle  ? collector_emitter(self->shuffle)
                       : self->direct ? writer_emitter(self->direct)
                                      : self->other;
    if (self->skips->limit)
        self->map_output = skipping_emitter(self->map_output);
    task_redirect(self->task,
                  self->step->filter ? (emitter){emit_to_mapper, self} : self->map_output);
}

static mr_map_fn *first_function(const map_runner *self)
{
    const mr_job *first = self->step->filter ? self->step->filter : self->mapper;
    return first->map ? first->map : self->task->emit;
}

static void map_guarded(mr_task *task, mr_map_fn *map, mr_record record)
{
    skipping_guard(task);
    map(task, record.key, record.value);
    const char *cause = skipping_end_call(task);
    if (cause)
        skipping_save(task, record, cause);
}

static void pause_between_calls(map_runner *self)
{
    const mr_batch *batch = self->task->place.batch;
    self->task->place.batch = NULL;
    collector_pause(self->shuffle);
    connect_emit(self);
    self->task->place.batch = batch;
}

/* People find a line more easily than an offset. A failed task cannot read files, so the failure is
 * cleared while the lines are counted and then restored. */
static void add_line_to_failure(const map_runner *self)
{
    mr_task *task = self->task;
    const task_place *place = &task->place;
    if (!place->format->line_at || task->file_failed || place->is_blameless)
        return;
    void (*on_fail)(mr_task *) = task->on_fail;
    task->on_fail = NULL;
    const task_cause cause = task_set_aside(task);
    uint64_t line = place->format->line_at(task, place->split, place->batch->offsets[place->index]);
    task_recover(task);
    task_fail_with(task, &cause);
    task->on_fail = on_fail;
    if (line)
        mr_fail_context(task, "line %" PRIu64, line);
}

/* Maps records [from, to) of the batch in task->place. */
static void map_records(map_runner *self, size_t from, size_t to)
{
    static const bool never = false;
    mr_task *task = self->task;
    const mr_record *records = task->place.batch->records;
    const bool *pause_requested = self->shuffle ? &self->shuffle->pause_requested : &never;
    const bool guards = self->skips->limit;
    mr_map_fn *map = first_function(self);
    for (size_t i = from; i < to; i++) {
        task->place.index = i;
        if (MR_UNLIKELY(guards))
            map_guarded(task, map, records[i]);
        else
            map(task, records[i].key, records[i].value);
        if (MR_UNLIKELY(*pause_requested || !task_ok(task))) {
            if (!task_ok(task)) {
                add_line_to_failure(self);
                return;
            }
            pause_between_calls(self);
            if (!task_ok(task))
                return;
            map = first_function(self);
        }
    }
}

static void map_batch(map_runner *self, const mr_batch *batch)
{
    mr_task *task = self->task;
    const skipping *skips = self->skips;
    const mr_record *first = batch->records;
    if (self->direct && !self->mapper->map && !self->step->filter && !skips->count &&
        first->key.tag == self->direct->types.key_tag &&
        first->value.tag == self->direct->types.value_tag && batch->count > 1 &&
        writer_try_batch(self->direct, batch->records, batch->count))
        return;
    for (size_t from = 0; from < batch->count && task_ok(task);) {
        size_t to = batch->count;
        if (self->skipped < skips->count)
            to = size_min(to, skips->ordinals[self->skipped] - task->place.ordinal);
        task->place.batch = batch;
        map_records(self, from, to);
        if (to < batch->count && task_ok(task)) {
            task->place.index = to;
            skipping_save(task, batch->records[to], NULL);
            self->skipped++;
        }
        task->place.batch = NULL;
        from = to + 1;
    }
}

/* Files of one input may differ in their types, and the coordinator saw only the first. */
static bool check_types(const map_runner *self, const map_input *input, const mr_record *first)
{
    mr_task *task = self->task;
    if (!self->mapper->input_key_type && !self->mapper->input_value_type)
        return true;
    const mr_type *key_type = mr_type_of(task, first->key);
    const mr_type *value_type = mr_type_of(task, first->value);
    return key_type && value_type &&
           step_check_input(task, self->step, input->source, key_type, value_type);
}

static uint64_t size_of_records(const mr_batch *batch)
{
    uint64_t size = 0;
    for (size_t i = 0; i < batch->count; i++)
        size += record_data_size(batch->records[i].key, batch->records[i].value) + 8;
    return size;
}

/* The page cache cannot hold a large input beside the runs made from it. The runs will be read
 * again and the input will not, so the input's pages are released. */
static bool overflows_page_cache(mr_task *task)
{
    return mr_property_size(task, SETTING_INPUT_SIZE, 0) > machine_usable().memory / 3;
}

static void release_input(map_runner *self, const mr_split *split, uint64_t consumed)
{
    uint64_t end = (split->start + size_min(consumed, split->length)) / RELEASE_STEP * RELEASE_STEP;
    if (self->releases_input && split->file && end > self->released) {
        file_release(split->file, self->released, end - self->released);
        self->released = end;
    }
}

static void count_batch(map_runner *self, const map_input *input, size_t count, uint64_t consumed)
{
    mr_task *task = self->task;
    self->records += count;
    task->place.ordinal += count;
    task->done = (double)(self->bytes_read + size_min(consumed, input->split.length)) /
                 (double)(self->bytes_total + 1);
    mr_progress(task);
    release_input(self, task->place.split, consumed);
}

/* Whether a table's batches go to the job or to the output as they are, and not as records. */
static bool takes_columns(const map_runner *self, const table *input)
{
    return input && table_has_rows(input) &&
           (self->mapper->map_columns ||
            (self->direct && !self->mapper->map && !self->step->filter && !self->skips->limit &&
             writer_takes_table(self->direct, input->schema)));
}

/* As map_reader. */
static bool map_columns(map_runner *self, const map_input *input, scan *from)
{
    mr_task *task = self->task;
    const size_t guessed_row_size = 8 * from->of->schema->count + 8;
    for (uint64_t seen = 0; task_ok(task) && seen <= self->split_limit;) {
        if (self->records == self->max_records) {
            self->bytes_unread =
                input->split.length - size_min(from->rows.consumed, input->split.length);
            break;
        }
        if (!scan_next(from, self->max_records - self->records))
            break;
        if (self->mapper->map_columns)
            self->mapper->map_columns(task, from, from->passed);
        else
            writer_add_columns(self->direct, from);
        if (self->shuffle && self->shuffle->pause_requested && task_ok(task))
            pause_between_calls(self);
        count_batch(self, input, from->passed.count, from->rows.consumed);
        if (self->split_limit)
            seen += from->passed.count * guessed_row_size;
    }
    return task_ok(task) || task->file_failed;
}

/* Returns false if reading failed. A failure in the job's code returns true. */
static bool map_reader(map_runner *self, const map_input *input, const mr_input_format *format,
                       void *reader)
{
    mr_task *task = self->task;
    mr_record records[BATCH];
    uint64_t offsets[BATCH] = {0};
    mr_batch batch = {.records = records, .offsets = offsets, .capacity = BATCH};
    for (uint64_t seen = 0; task_ok(task) && seen <= self->split_limit;) {
        batch.count = 0;
        batch.capacity = size_min(BATCH, self->max_records - self->records);
        if (!batch.capacity) {
            self->bytes_unread =
                input->split.length - size_min(batch.consumed, input->split.length);
            break;
        }
        if (!task_expect(task, format->read(task, reader, &batch), format->name) ||
            (batch.count && !check_types(self, input, records)))
            return false;
        if (!batch.count)
            break;
        map_batch(self, &batch);
        count_batch(self, input, batch.count, batch.consumed);
        if (self->split_limit)
            seen += size_of_records(&batch);
    }
    return true;
}

static bool check_unchanged(mr_task *task, const map_input *input, const mr_file_info *now)
{
    return (now->size == input->split.file_size && now->modified_ns == input->modified_ns &&
            (!input->identity || now->identity == input->identity)) ||
           mr_fail(task,
                   "%s at offset %" PRIu64
                   ": the file changed while the job ran; run the job again "
                   "once nothing writes to it",
                   input->split.path, input->split.start);
}

static void map_split(map_runner *self, const map_input *input)
{
    mr_task *task = self->task;
    const step_source *source = &self->step->sources[input->source];
    const mr_input_format *format = task->place.format = source->format;
    self->released = input->split.start;
    mr_split split = input->split;
    mr_file_info info = {0};
    if (!format->owns_inputs)
        split.file = file_open(task, split.path, &info);
    if (task_ok(task) && (!split.file || check_unchanged(task, input, &info))) {
        task->place.split = &split;
        if (split.file)
            mr_file_expect(split.file, split.start, split.length);
        format = table_attach(task, source->input, &split);
        task->place.format = format ? format : source->format;
        void *reader = format ? format->open(task, &split) : NULL;
        if (!task_expect(task, reader != NULL, source->format->name) || !reader ||
            !(takes_columns(self, split.table) ? map_columns(self, input, rows_scan(reader))
                                               : map_reader(self, input, format, reader)))
            mr_fail_context(task, "%s", split.path);
        if (reader)
            format->close(reader);
        task->place.format = source->format;
        task->place.split = &input->split;
        if (split.file && task_ok(task) && mr_path_stat(task, split.path, &info))
            check_unchanged(task, input, &info);
    }
    mr_file_close(split.file);
    self->bytes_read += split.length - self->bytes_unread;
}

/* Returns whether the hook called mr_input_path. */
static bool run_hook(map_runner *self, const mr_job *owner, mr_hook_fn *hook)
{
    if (!hook)
        return false;
    if (owner == self->mapper)
        task_redirect(self->task, self->map_output);
    input_path_was_asked();
    hook(self->task);
    connect_emit(self);
    return input_path_was_asked();
}

/* Samples and trials read all files in one process, and their output is only an estimate. */
static bool is_trial(const map_runner *self)
{
    return self->split_limit || self->max_records != INT64_MAX;
}

static void refuse_several_files(const map_runner *self, const char *hook)
{
    mr_fail(self->task,
            "%s called mr_input_path, but this map reads several files; name an output folder and "
            "give -D " SETTING_SPLITS_ALONE "=true, or call it in the map function",
            hook);
}

static bool is_other_file(const map_input *input, const map_input *first)
{
    return strcmp(input->split.path, first->split.path) != 0;
}

/* Runs the setup hooks, maps inputs, and runs the cleanup hooks. Returns how many inputs it mapped.
 * If a setup hook called mr_input_path, a trial stops before the next file. */
static size_t map_between_hooks(map_runner *self, const map_input *inputs, size_t count)
{
    mr_task *task = self->task;
    const mr_job *mapper = self->mapper;
    task->place.split = count ? &inputs[0].split : NULL;
    bool asked = run_hook(self, mapper, mapper->map_setup);
    const mr_job *filter = task_ok(task) ? self->step->filter : NULL;
    if (filter)
        asked |= run_hook(self, filter, filter->map_setup);
    map_table_after_setup(self);

    size_t done = 0;
    bool several = false;
    for (; done < count && self->records < self->max_records && task_ok(task); done++) {
        several = several || is_other_file(&inputs[done], inputs);
        if (several && asked) {
            if (!is_trial(self))
                refuse_several_files(self, "map_setup");
            break;
        }
        map_split(self, &inputs[done]);
    }

    asked = filter && run_hook(self, filter, filter->map_cleanup);
    asked |= run_hook(self, mapper, mapper->map_cleanup);
    if (several && asked && !is_trial(self))
        refuse_several_files(self, "map_cleanup");
    return done;
}

bool map_runner_run(map_runner *self, const map_input *inputs, size_t count)
{
    mr_task *task = self->task;
    const mr_job *filter = self->step->filter;
    const mr_job *mapper = self->step->sources[count ? inputs[0].source : 0].mapper;
    self->mapper = mapper;
    self->max_records = (uint64_t)mr_property_long(task, SETTING_FIRST, INT64_MAX);
    /* With a combiner the runs are usually small enough to stay in the page cache. */
    self->releases_input =
        self->shuffle && !self->step->combiner.combine && overflows_page_cache(task);
    task->place.may_look_ahead = !filter && !self->skips->unbatched && !self->skips->count;
    connect_emit(self);
    activity_watch(task);
    if (!map_table_begin(self, count ? inputs : NULL))
        return false;

    for (size_t i = 0; i < count; i++)
        self->bytes_total += inputs[i].split.length;
    size_t done = 0;
    do
        done += map_between_hooks(self, inputs + done, count - done);
    while (done < count && self->records < self->max_records && task_ok(task));

    task_redirect(task, (emitter){task_refuse_emit, NULL});
    task->place.split = NULL;
    map_table_end();
    return task_ok(task);
}
