#include "worker/task_spec.h"

#include "io/paths.h"

#include <ctype.h>

static const char *const kind_names[TASK_KINDS] = {"map", "reduce", "sample"};

const char *task_kind_name(task_kind kind)
{
    return kind_names[kind];
}

char *attempt_path(const char *folder, attempt_id id, const char *suffix)
{
    return mr_format("%s/%c-%05u.%u%s", folder, kind_names[id.kind][0], id.number, id.attempt,
                     suffix);
}

/* Reads `mark` and the number after it. */
static bool take_number(const char **at, char mark, uint32_t *number)
{
    if (**at != mark || !isdigit((unsigned char)(*at)[1]))
        return false;
    char *end;
    unsigned long value = strtoul(*at + 1, &end, 10);
    *number = (uint32_t)value;
    *at = end;
    return value <= UINT32_MAX;
}

bool attempt_parse(const char *file, attempt_id *id, const char **suffix)
{
    id->kind = TASK_MAP;
    while (id->kind < TASK_KINDS && kind_names[id->kind][0] != file[0])
        id->kind++;
    *suffix = file + 1;
    return id->kind < TASK_KINDS && take_number(suffix, '-', &id->number) &&
           take_number(suffix, '.', &id->attempt);
}

static void task_spec_encode(const task_spec *self, mr_buffer *out)
{
    wire_put_number(out, self->id.kind);
    wire_put_number(out, self->id.number);
    wire_put_number(out, self->id.attempt);
    wire_put_number(out, self->key);
    wire_put_string(out, self->job_id);
    wire_put_string(out, self->directory);
    wire_put_string(out, self->scratch);
    wire_put_string(out, self->folder);
    wire_put_string(out, self->outputs);
    wire_put_string(out, self->tag);
    wire_put_string(out, self->local);
    wire_put_number(out, self->driver_heartbeat.run);
    wire_put_number(out, (uint64_t)self->driver_heartbeat.relay_ms);
    wire_put_number(out, (uint64_t)self->driver_heartbeat.timeout_ms);
    wire_put_number(out, (uint64_t)self->cores);
    wire_put_number(out, self->memory);
    wire_put_number(out, (uint64_t)self->heartbeat_ms);
    wire_put_number(out, self->has_cuts);
    wire_put_number(out, self->unbatched);
    wire_put_number(out, self->only_shuffles);
    wire_put_bytes(out, self->skips.at, wire_left(self->skips));
    wire_put_bytes(out, self->work.at, wire_left(self->work));
}

static bool task_spec_decode(task_spec *self, wire *in)
{
    self->id.kind = (task_kind)wire_number(in);
    self->id.number = (uint32_t)wire_number(in);
    self->id.attempt = (uint32_t)wire_number(in);
    self->key = wire_number(in);
    self->job_id = wire_string(in);
    self->directory = wire_string(in);
    self->scratch = wire_string(in);
    self->folder = wire_string(in);
    self->outputs = wire_string(in);
    self->tag = wire_string(in);
    self->local = wire_string(in);
    self->driver_heartbeat.run = wire_number(in);
    self->driver_heartbeat.relay_ms = (int64_t)wire_number(in);
    self->driver_heartbeat.timeout_ms = (int64_t)wire_number(in);
    self->cores = (int)wire_number(in);
    self->memory = wire_number(in);
    self->heartbeat_ms = (int)wire_number(in);
    self->has_cuts = wire_number(in);
    self->unbatched = wire_number(in);
    self->only_shuffles = wire_number(in);
    self->skips = wire_nested(in);
    self->work = wire_nested(in);
    return !in->broken && !wire_more(in) && self->id.kind < TASK_KINDS;
}

bool task_spec_save(mr_task *task, const task_spec *self, const char *path)
{
    mr_buffer bytes = {0};
    framed_record_begin(&bytes);
    task_spec_encode(self, &bytes);
    return framed_record_save(task, path, &bytes);
}

static mr_buffer passed_to_fork;

mr_buffer *task_spec_for_fork(void)
{
    return &passed_to_fork;
}

void task_spec_pass_to_fork(const task_spec *self)
{
    passed_to_fork.size = 0;
    task_spec_encode(self, &passed_to_fork);
}

bool task_spec_inherit(task_spec *self)
{
    wire in = wire_over(passed_to_fork.data, passed_to_fork.size);
    return passed_to_fork.size && task_spec_decode(self, &in);
}

bool task_spec_load(mr_task *task, task_spec *self, const char *path, mr_buffer *bytes)
{
    wire in;
    return framed_record_load(task, path, bytes, &in) &&
           (task_spec_decode(self, &in) ||
            mr_fail(task,
                    "%s is not a task spec; give the " SPEC_SUFFIX " file that the report names",
                    path));
}

bool step_settings_load(mr_task *task, const char *folder)
{
    char *path = path_join(folder, STEP_SETTINGS_FILE);
    mr_buffer bytes = {0};
    wire in;
    bool loaded = framed_record_load(task, path, &bytes, &in);
    if (loaded)
        properties_decode(&task->properties, &in);
    mr_buffer_free(&bytes);
    free(path);
    return loaded;
}

bool step_settings_save(mr_task *task, const char *folder, const mr_buffer *settings)
{
    mr_buffer record = {0};
    framed_record_begin(&record);
    mr_buffer_append(&record, settings->data, settings->size);
    char *path = path_join(folder, STEP_SETTINGS_FILE);
    bool saved = framed_record_save(task, path, &record);
    free(path);
    return saved;
}

void map_input_encode(const map_input *input, mr_buffer *out)
{
    const mr_split *split = &input->split;
    wire_put_string(out, split->path);
    wire_put_number(out, split->file_size);
    wire_put_number(out, split->start);
    wire_put_number(out, split->length);
    wire_put_bytes(out, split->detail, split->detail_size);
    wire_put_string(out, split->hosts);
    wire_put_number(out, split->alone);
    wire_put_number(out, input->source);
    wire_put_number(out, (uint64_t)input->modified_ns);
    wire_put_number(out, input->identity);
}

map_input map_input_decode(wire *in)
{
    map_input input = {0};
    mr_split *split = &input.split;
    split->path = wire_string(in);
    split->file_size = wire_number(in);
    split->start = wire_number(in);
    split->length = wire_number(in);
    const char *detail = wire_bytes(in, &split->detail_size);
    split->detail = split->detail_size ? detail : NULL;
    split->hosts = wire_string(in);
    split->alone = wire_number(in);
    input.source = (uint32_t)wire_number(in);
    input.modified_ns = (int64_t)wire_number(in);
    input.identity = wire_number(in);
    return input;
}

void segment_encode(const segment *piece, uint32_t attempt, mr_buffer *out)
{
    wire_put_number(out, piece->file);
    wire_put_number(out, attempt);
    wire_put_number(out, piece->partition);
    wire_put_number(out, piece->offset);
    wire_put_number(out, piece->size);
    wire_put_number(out, piece->saved);
    wire_put_number(out, piece->index_size);
    wire_put_number(out, piece->records);
    wire_put_number(out, piece->largest_block);
}

segment segment_decode(wire *in, uint32_t *attempt)
{
    segment piece = {0};
    piece.file = (uint32_t)wire_number(in);
    *attempt = (uint32_t)wire_number(in);
    piece.partition = (uint32_t)wire_number(in);
    piece.offset = wire_number(in);
    piece.size = wire_number(in);
    piece.saved = wire_number(in);
    piece.index_size = wire_number(in);
    piece.records = wire_number(in);
    piece.largest_block = wire_number(in);
    return piece;
}

static int compare_segments(const void *left, const void *right)
{
    const segment *a = left;
    const segment *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    if (a->partition != b->partition)
        return a->partition < b->partition ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

mr_buffer segments_decode_sorted(wire in)
{
    mr_buffer list = {0};
    for (uint32_t attempt; wire_more(&in);) {
        const segment piece = segment_decode(&in, &attempt);
        mr_buffer_append(&list, &piece, sizeof piece);
    }
    if (list.size)
        qsort(list.data, segment_count(&list), sizeof(segment), compare_segments);
    return list;
}
