#include "skipping/skipping.h"

#include "base/escape.h"
#include "base/scoped.h"
#include "context/settings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* For Hadoop's switches, which turn skipping on and set no such limit. */
enum { DEFAULT_LIMIT = 100 };

/* The bytes of its key and value follow it. */
typedef struct held_record {
    emitter output;
    mr_record record;
} held_record;

static struct {
    uint64_t limit; /* 0 outside an attempt */
    uint64_t count; /* of bad records, with those that the driver named */
    bool is_over_limit;
    mr_file *saved; /* created with the first bad record */
    emitter output;
    mr_buffer held;
    task_cause rejection;
    task_cause first_suspect;
    uint64_t suspects[MAX_SUSPECTS];
    size_t suspect_count;
} state;

uint64_t skipping_limit(mr_task *task, bool reduces)
{
    const char *hadoop_switch = reduces ? SETTING_REDUCE_SKIPPING : SETTING_MAP_SKIPPING;
    int64_t fallback = mr_property_long(task, hadoop_switch, 0) > 0 ? DEFAULT_LIMIT : 0;
    return (uint64_t)mr_property_long(task, SETTING_SKIP_LIMIT, fallback);
}

uint64_t skipping_counted(const counters *all)
{
    return (uint64_t)(counters_value(all, TASK_GROUP, "MAP_SKIPPED_RECORDS") +
                      counters_value(all, TASK_GROUP, "REDUCE_SKIPPED_GROUPS"));
}

void skipping_start(const skipping *skips)
{
    memset(&state, 0, sizeof state); /* the process may have run another attempt */
    state.limit = skips->limit;
    state.count = skips->count;
}

/* Fails the task again without calling on_fail, which has noted where the failure was. */
static void fail_again(mr_task *task, const task_cause *cause)
{
    void (*on_fail)(mr_task *) = task->on_fail;
    task->on_fail = NULL;
    task_fail_with(task, cause);
    task->on_fail = on_fail;
}

bool skipping_finish(mr_task *task)
{
    if (state.suspect_count)
        fail_again(task, &state.first_suspect);
    mr_buffer_free(&state.held);
    return mr_file_close(state.saved) && task_ok(task);
}

size_t skipping_suspects(const uint64_t **ordinals)
{
    *ordinals = state.suspects;
    return state.suspect_count;
}

bool skipping_is_over_limit(void)
{
    return state.is_over_limit;
}

static void append_field(mr_task *task, mr_value value, mr_buffer *line)
{
    SCOPED(mr_buffer_free) mr_buffer text = {0};
    mr_append_text(task, value, &text);
    escape_text(line, text.data, text.size);
    mr_buffer_push(line, '\t');
}

/* One line a record: where it was, if in a map, then its key, its value and the cause. */
static void save(mr_task *task, const mr_split *split, uint64_t offset, mr_record record,
                 const char *cause)
{
    if (!state.saved) {
        SCOPED_FREE char *path = mr_format("%s/" SKIPPED_FOLDER "/%s-%05d", task->info.output_dir,
                                           split ? "map" : "reduce", task->info.number);
        state.saved = mr_file_create(task, path, 0);
    }
    SCOPED(mr_buffer_free) mr_buffer line = {0};
    if (split) {
        escape_text(&line, split->path, strlen(split->path));
        mr_buffer_printf(&line, ":%" PRIu64 "\t", offset);
    }
    append_field(task, record.key, &line);
    append_field(task, record.value, &line);
    if (cause)
        append_field(task, mr_string(cause), &line);
    line.data[line.size - 1] = '\n';
    if (state.saved)
        mr_file_write(state.saved, line.data, line.size);
    mr_count(task, TASK_GROUP, split ? "MAP_SKIPPED_RECORDS" : "REDUCE_SKIPPED_RECORDS", 1);
}

void skipping_save(mr_task *task, mr_record record, const char *cause)
{
    const task_place *place = &task->place;
    save(task, place->split, place->batch ? place->batch->offsets[place->index] : 0, record, cause);
}

void skipping_save_files(mr_task *task)
{
    const char *list = mr_property(task, SETTING_DAMAGED_FILES, NULL);
    if (!list)
        return;
    SCOPED_FREE char *path =
        mr_format("%s/" SKIPPED_FOLDER "/damaged-files", task->info.output_dir);
    mr_file_save(task, path, 0, list, strlen(list));
    for (const char *end = list; (end = strchr(end, '\n')); end++)
        task_count(task, "DAMAGED_FILES", 1);
}

static bool count_bad_record(void)
{
    state.is_over_limit = state.count >= state.limit;
    state.count += !state.is_over_limit;
    return !state.is_over_limit;
}

/* False if files or memory failed. */
static bool may_be_the_record(const mr_task *task)
{
    return !task->file_failed && !task->file_errno && task->lost_map < 0;
}

bool mr_skips_bad_records(mr_task *task, const mr_split *split)
{
    return !split->aside && (state.limit || skipping_limit(task, false));
}

bool mr_bad_record(mr_task *task, const mr_split *split, uint64_t offset, mr_value text,
                   const char *cause, ...)
{
    if (!task_ok(task) && !may_be_the_record(task))
        return false;
    const task_cause earlier = task_set_aside(task);
    char why[TASK_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, cause);
    (void)vsnprintf(why, sizeof why, cause, arguments);
    va_end(arguments);
    SCOPED_FREE char *message = mr_format("%s%s%s", why, *earlier.text ? ": " : "", earlier.text);

    /* During planning, pass over the record without counting it, since a map will meet it again. */
    if (mr_skips_bad_records(task, split) && (!state.limit || count_bad_record())) {
        if (state.limit)
            save(task, split, offset, (mr_record){mr_text("", 0), text}, message);
        return task_ok(task);
    }
    uint64_t line = text.tag == MR_TEXT ? mr_line_at(task, split, offset) : 0;
    return mr_fail(task, "%s %" PRIu64 ": %s", line ? "line" : "offset", line ? line : offset,
                   message);
}

bool skipping_hold(mr_task *task, emitter output, mr_record record)
{
    if (!task->place.is_guarded)
        return false;
    if (!task_ok(task))
        return true;
    const size_t key_size = mr_data_size(record.key);
    const size_t value_size = mr_data_size(record.value);
    /* A C object cannot be copied. */
    if (state.held.size + key_size + value_size > MAX_HELD_SIZE ||
        mr_kind_of(record.key) == MR_OBJECT || mr_kind_of(record.value) == MR_OBJECT) {
        skipping_release(task);
        return false;
    }
    mr_buffer_append(&state.held, &(held_record){output, record}, sizeof(held_record));
    mr_buffer_append(&state.held, key_size ? record.key.data : "", key_size);
    mr_buffer_append(&state.held, value_size ? record.value.data : "", value_size);
    return true;
}

static void pass_on(mr_task *task, emitter output, mr_record record)
{
    emitter before = task_redirect(task, output);
    output.emit(task, record.key, record.value);
    task_redirect(task, before);
}

static void emit_or_hold(mr_task *task, mr_value key, mr_value value)
{
    if (!skipping_hold(task, state.output, (mr_record){key, value}))
        pass_on(task, state.output, (mr_record){key, value});
}

emitter skipping_emitter(emitter output)
{
    state.output = output;
    return (emitter){emit_or_hold, NULL};
}

void skipping_guard(mr_task *task)
{
    state.held.size = 0;
    task->place.is_guarded = true;
}

static size_t point_at(mr_value *value, const char *data)
{
    if (mr_kind_of(*value) >= MR_TEXT)
        value->data = data;
    return mr_data_size(*value);
}

void skipping_release(mr_task *task)
{
    task->place.is_guarded = false;
    for (size_t at = 0; at < state.held.size && task_ok(task);) {
        held_record next;
        memcpy(&next, state.held.data + at, sizeof next);
        at += sizeof next;
        at += point_at(&next.record.key, state.held.data + at);
        at += point_at(&next.record.value, state.held.data + at);
        pass_on(task, next.output, next.record);
    }
    state.held.size = 0;
}

const char *skipping_end_call(mr_task *task)
{
    if (task_ok(task) || !task->place.is_guarded) {
        skipping_release(task);
        return NULL;
    }
    task->place.is_guarded = false;
    const bool is_bad = may_be_the_record(task) && !task->place.is_blameless;
    if (is_bad && task->is_rejected && count_bad_record()) {
        state.rejection = task_set_aside(task);
        return state.rejection.text;
    }
    const bool goes_on = is_bad && !task->is_rejected && state.suspect_count < MAX_SUSPECTS &&
                         state.count + state.suspect_count < state.limit;
    if (task->on_fail && (!goes_on || !state.suspect_count))
        task->on_fail(task);
    if (!goes_on)
        return NULL;
    if (!state.suspect_count)
        state.first_suspect = task_get_cause(task);
    state.suspects[state.suspect_count++] =
        task->place.ordinal + (task->place.batch ? task->place.index : 0);
    task_recover(task);
    return NULL;
}
