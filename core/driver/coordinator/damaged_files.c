#include "driver/coordinator/damaged_files.h"

#include "base/bounds.h"
#include "base/escape.h"
#include "context/machine.h"
#include "context/region.h"
#include "context/settings.h"
#include "io/fork_pool.h"
#include "table/discovery.h"
#include "table/scan.h"

#include <inttypes.h>
#include <stdio.h>

enum { FILES_AT_ONCE = 4096, MAX_CAUSE_SIZE = 512 };

typedef struct damage {
    char cause[MAX_CAUSE_SIZE]; /* "" for a sound file */
} damage;

/* Some files of one INPUT. They are copied, as a long listing cannot be shared with forks. */
typedef struct file_check {
    table *input;
    listing files;
    region damages;
} file_check;

/* A table's format decodes only the columns that are asked for. */
static void read_columns(mr_task *task, const record_file *file)
{
    table own;
    scan *rows = table_of_file(task, &own, file->format, &file->split)
                     ? scan_open(task, &own, &file->split)
                     : NULL;
    while (rows && scan_next(rows, MR_MAX_BATCH_ROWS)) {
        for (size_t i = 0; i < own.schema->count && task_ok(task); i++)
            mr_column_values(rows, i, rows->passed);
        mr_progress(task);
    }
    scan_close(rows);
    table_free(&own);
}

/* Only what is in the file counts as damage. A failure of its file system fails the job. */
static bool check_file(mr_task *task, void *context, size_t index)
{
    const file_check *self = context;
    const listed_file *listed = listing_at(&self->files, index);
    record_file file = {0};
    if (listed->size && table_open_file(task, self->input, &file, listed->path) &&
        (file.format = format_of_file(task, self->input->format, &file.split))) {
        if (is_table_format(file.format))
            read_columns(task, &file);
        else
            while (record_file_read(task, &file))
                continue;
    }
    const bool is_damaged = !task_ok(task) && !task->file_failed && !task->file_errno;
    if (is_damaged) {
        damage *found = (damage *)(void *)self->damages.data + index;
        task_name_file(task, listed->path);
        (void)snprintf(found->cause, sizeof found->cause, "%.*s", MAX_CAUSE_SIZE - 1,
                       task->message);
        task_recover(task);
    }
    record_file_close(&file);
    return task_ok(task);
}

typedef struct removal {
    listing sound;
    mr_buffer report; /* a line for each damaged file */
    uint64_t count;
    uint64_t limit;
    damage last;
} removal;

static void keep_sound_files(mr_task *task, removal *self, file_check *check)
{
    const size_t count = check->files.count;
    check->damages = region_map_shared(count * sizeof(damage));
    if (!check->input->format->owns_inputs)
        fork_pool_run(task, machine_usable().cores, count, check_file, check);
    for (size_t i = 0; i < count && task_ok(task); i++) {
        const listed_file *file = listing_at(&check->files, i);
        const damage *found = (const damage *)(void *)check->damages.data + i;
        if (!*found->cause) {
            listing_push_copy(&self->sound, file);
            continue;
        }
        self->last = *found;
        if (++self->count > self->limit)
            mr_fail(task,
                    "%s; that is one more damaged file than --skip-damaged-files=%" PRIu64
                    " allows",
                    found->cause, self->limit);
        escape_text(&self->report, file->path, strlen(file->path));
        mr_buffer_push(&self->report, '\t');
        escape_text(&self->report, found->cause, strlen(found->cause));
        mr_buffer_printf(&self->report, "\n");
    }
    region_unmap(&check->damages);
}

bool damaged_files_remove(mr_task *task, inputs *given, const step *job)
{
    removal self = {listing_like(&given->files),
                    .limit = (uint64_t)mr_property_long(task, SETTING_DAMAGED_LIMIT, 0)};
    if (!self.limit || !task_ok(task))
        return task_ok(task);
    for (input_group *group = given->groups; group < given->groups + given->group_count; group++) {
        const size_t first = self.sound.count;
        for (size_t at = group->first; at < group->end && task_ok(task); at += FILES_AT_ONCE) {
            file_check check = {.input = job->sources[group->source].input};
            for (size_t i = at; i < size_min(group->end, at + FILES_AT_ONCE); i++)
                listing_push_copy(&check.files, listing_at(&given->files, i));
            keep_sound_files(task, &self, &check);
            listing_free(&check.files);
        }
        group->first = first;
        group->end = self.sound.count;
    }
    listing_free(&given->files);
    given->files = self.sound;
    if (self.count && !inputs_size(given))
        mr_fail(task, "%s; no input file is sound, so check the input format", self.last.cause);
    if (self.count)
        properties_set(&task->properties, SETTING_DAMAGED_FILES, self.report.data, FROM_ENGINE);
    mr_buffer_free(&self.report);
    return task_ok(task);
}
