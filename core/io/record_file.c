#include "io/record_file.h"

bool record_files_list(mr_task *task, listing *files, const char *input,
                       const mr_input_format *format)
{
    mr_file_info info = {.kind = MR_FILE_REGULAR};
    /* No commit can be under way above a file in the job's own scratch. */
    bool is_own = !format->owns_inputs && task->scratch_dir &&
                  mr_starts_with(mr_string(input), task->scratch_dir) &&
                  mr_path_stat(task, input, &info) && info.kind == MR_FILE_REGULAR;
    if (!format->owns_inputs && !is_own)
        return listing_add(task, files, input, format);
    listing_append(files, input, &info);
    return true;
}

bool record_file_open(mr_task *task, record_file *self, const char *path,
                      const mr_input_format *format)
{
    self->format = format;
    self->split = (mr_split){.path = path ? path : ""};
    if (!path || format->owns_inputs)
        return true;
    self->split.file = mr_file_open(task, path);
    if (!self->split.file)
        return false;
    self->split.file_size = mr_file_size(self->split.file);
    self->split.length = self->split.file_size;
    return true;
}

static bool expect(mr_task *task, const record_file *self, bool succeeded)
{
    return task_expect(task, succeeded, self->format->name) ||
           mr_fail_context(task, "%s", self->split.path);
}

void ignore_fact(mr_description *description, const char *fact, const char *value)
{
}

bool record_file_describe(mr_task *task, record_file *self, mr_description *description)
{
    if (!description->add_fact)
        description->add_fact = ignore_fact;
    return expect(task, self,
                  self->format->describe(task, &self->split, description) &&
                      description->key_type && description->value_type);
}

static void *open_reader(mr_task *task, const record_file *self)
{
    if (self->split.file)
        mr_file_expect(self->split.file, self->split.start, self->split.length);
    return self->format->open(task, &self->split);
}

bool record_file_read(mr_task *task, record_file *self)
{
    self->batch = (mr_batch){
        .records = self->records, .offsets = self->offsets, .capacity = RECORD_FILE_BATCH};
    if (self->max_records && self->max_records < RECORD_FILE_BATCH)
        self->batch.capacity = self->max_records;
    if (!self->reader)
        self->reader = open_reader(task, self);
    if (!expect(task, self, self->reader && self->format->read(task, self->reader, &self->batch)))
        self->batch.count = 0;
    mr_progress(task);
    return self->batch.count > 0;
}

void record_file_close(record_file *self)
{
    if (self->reader)
        self->format->close(self->reader);
    mr_file_close(self->split.file);
    self->reader = NULL;
    self->split.file = NULL;
}
