#include "worker/upload_outputs.h"

#include "base/scoped.h"
#include "context/settings.h"
#include "io/files.h"
#include "io/filesystems.h"
#include "io/paths.h"
#include "output/output_names.h"
#include "worker/manifest.h"
#include "worker/upload_journal.h"

#include <unistd.h>

enum { UPLOADS_AT_ONCE = 64, SPARE_MEMORY_SHARE = 8 };

/* A new string, the name of a journal entry, unique within the job. */
static char *record_title(const task_spec *spec, size_t number)
{
    char *suffix = mr_format("-%s-%zu", basename(spec->folder), number);
    char *path = attempt_path("", spec->id, suffix);
    char *title = mr_format("%s", path + 1);
    free(path);
    free(suffix);
    return title;
}

/* How many entries this attempt has in the scratch folder's journal. */
static size_t journal_entries;

/* The file that is uploaded as it is written. */
static struct {
    const task_spec *spec;
    pid_t process;
    char *name; /* NULL if there is none */
    mr_buffer id;
    bool found; /* among the attempt's files at its end */
} early;

static bool was_sent_early(const manifest_entry *file)
{
    bool same = early.name && strcmp(file->name, early.name) == 0;
    early.found |= same;
    return same;
}

/* Creates a file in the scratch folder, or in the staging folder of a store that can rename. */
static mr_file *create_journaled(mr_task *task, const task_spec *spec, const char *path,
                                 uint64_t size, unsigned flags)
{
    if (size > SINGLE_REQUEST_SIZE && path_is_on_object_store(task, path)) {
        char *title = record_title(spec, journal_entries++);
        journal_note(task, spec->scratch, title, path);
        free(title);
    }
    return task_ok(task) ? mr_file_create(task, path, flags | MR_REPLACE) : NULL;
}

/* Deletes our journal entries, so the driver need not check them when the job ends. */
static bool delete_journal_entries(mr_task *task, const task_spec *spec)
{
    while (journal_entries && task_ok(task)) {
        char *title = record_title(spec, --journal_entries);
        journal_forget(task, spec->scratch, title);
        free(title);
    }
    return task_ok(task);
}

/* Puts each partition's segments together, so that a reducer needs one request for each map. */
static bool copy_by_partition(mr_task *task, const task_spec *spec, mr_file *from, mr_file *to,
                              mr_buffer *segments)
{
    mr_buffer list = segments_decode_sorted(wire_over(segments->data, segments->size));
    size_t count = segment_count(&list);
    segments->size = 0;
    for (segment *piece = (void *)list.data; count-- && task_ok(task); piece++) {
        uint64_t offset = mr_file_size(to);
        file_copy_range(from, piece->offset, piece->size + piece->index_size, to);
        piece->offset = offset;
        segment_encode(piece, spec->id.attempt, segments);
    }
    mr_buffer_free(&list);
    return task_ok(task);
}

static bool upload_map_output(mr_task *task, const task_spec *spec, const char *data_path,
                              mr_buffer *segments)
{
    bool samples = spec->id.kind == TASK_SAMPLE;
    if (!samples && !segments->size)
        return true;
    char *path = attempt_path(spec->folder, spec->id, DATA_SUFFIX);
    mr_file *from = mr_file_open(task, data_path);
    mr_file *to = from ? create_journaled(task, spec, path, mr_file_size(from), MR_SCRATCH) : NULL;
    bool ok = file_finish(to, to && (samples ? file_copy_range(from, 0, mr_file_size(from), to)
                                             : copy_by_partition(task, spec, from, to, segments)));
    free(path);
    return mr_file_close(from) && ok && mr_path_remove(task, data_path);
}

/* Closes `to`, which may be NULL after a failure. */
static bool send_file(mr_task *task, const manifest_entry *file, mr_file *to)
{
    char *from = path_join(task->info.output_dir, file->name);
    bool ok = file_finish(to, to && task_ok(task) && manifest_entry_copy(task, from, file, to));
    free(from);
    return ok;
}

static bool stage_files(mr_task *task, const task_spec *spec, wire in)
{
    char *folder = attempt_path(spec->outputs, spec->id, "");
    while (wire_more(&in) && task_ok(task)) {
        const manifest_entry file = manifest_entry_decode(&in);
        char *path = path_join(folder, file.name);
        if (!was_sent_early(&file))
            send_file(task, &file, create_journaled(task, spec, path, file.size, 0));
        free(path);
    }
    free(folder);
    return task_ok(task);
}

typedef struct upload {
    manifest_entry file;
    char *path;
    mr_buffer *id; /* the store appends to it until `writer` is closed */
    mr_file *writer;
} upload;

static bool record_uploads(mr_task *task, const task_spec *spec, size_t number,
                           const upload *uploads, size_t count)
{
    mr_buffer record = {0};
    framed_record_begin(&record);
    for (const upload *each = uploads; each < uploads + count; each++)
        journal_put(&record, each->path, each->id->size ? each->id->data : NULL);
    char *title = record_title(spec, number);
    bool saved = journal_save(task, spec->outputs, title, &record);
    free(title);
    return saved;
}

/* Other attempts and other jobs upload to the same paths, so the ids are recorded as soon as they
 * are known. An abort then affects only our uploads. */
static void begin_uploads(mr_task *task, const task_spec *spec, upload *uploads, size_t count)
{
    static size_t batches;
    size_t number = batches++;
    char *folder = path_trimmed(mr_property(task, SETTING_OUTPUT, ""));
    for (upload *each = uploads; each < uploads + count; each++) {
        SCOPED_FREE char *name = name_in_output(each->file.name, spec->tag);
        each->path = path_join(folder, name);
    }
    free(folder);
    record_uploads(task, spec, number, uploads, count);
    for (upload *each = uploads; each < uploads + count && task_ok(task); each++)
        each->writer = file_upload(task, each->path, each->file.size, each->id);
    if (task_ok(task))
        record_uploads(task, spec, number, uploads, count);
}

static const char *id_text(mr_buffer *id)
{
    *mr_buffer_reserve(id, 1) = '\0';
    return id->data;
}

static void upload_some(mr_task *task, const task_spec *spec, wire *in, mr_buffer *out)
{
    upload uploads[UPLOADS_AT_ONCE];
    mr_buffer ids[UPLOADS_AT_ONCE] = {0};
    size_t count = 0;
    while (count < UPLOADS_AT_ONCE && wire_more(in)) {
        manifest_entry file = manifest_entry_decode(in);
        if (!was_sent_early(&file)) {
            uploads[count] = (upload){.file = file, .id = &ids[count]};
            count++;
            continue;
        }
        file.upload = id_text(&early.id);
        manifest_entry_encode(&file, out);
    }
    if (count)
        begin_uploads(task, spec, uploads, count);
    for (upload *each = uploads; each < uploads + count; each++) {
        send_file(task, &each->file, each->writer);
        each->file.upload = id_text(each->id);
        manifest_entry_encode(&each->file, out);
        mr_buffer_free(each->id);
        free(each->path);
    }
}

static bool upload_files(mr_task *task, const task_spec *spec, mr_buffer *files)
{
    mr_buffer uploaded = {0};
    for (wire in = wire_over(files->data, files->size); wire_more(&in) && task_ok(task);)
        upload_some(task, spec, &in, &uploaded);
    mr_buffer_free(files);
    *files = uploaded;
    return task_ok(task);
}

static mr_file *open_early_upload(mr_task *task, const task_spec *spec)
{
    upload only = {.file = {.name = early.name, .size = UINT64_MAX}, .id = &early.id};
    if (path_is_on_object_store(task, spec->outputs)) {
        begin_uploads(task, spec, &only, 1);
    } else {
        char *folder = attempt_path(spec->outputs, spec->id, "");
        only.path = path_join(folder, early.name);
        only.writer = create_journaled(task, spec, only.path, only.file.size, 0);
        free(folder);
    }
    free(only.path);
    return only.writer;
}

static mr_file *start_early_upload(mr_task *task, const char *path, uint64_t size, uint32_t sum)
{
    if (early.name || getpid() != early.process || !task_ok(task))
        return NULL;
    early.name = mr_format("%s", path + strlen(task->info.output_dir) + 1);
    mr_file *to = open_early_upload(task, early.spec);
    const manifest_entry so_far = {.size = size, .checksum = sum};
    if (!to || !task_ok(task) || !manifest_entry_copy(task, path, &so_far, to)) {
        mr_file_abandon(to);
        return NULL;
    }
    manifest_note_sent(path);
    return to;
}

static bool is_final_step(const task_spec *spec)
{
    return strcmp(spec->outputs, spec->folder) != 0;
}

void upload_outputs_start(mr_task *task, const task_spec *spec)
{
    const mr_filesystem *store = is_final_step(spec) ? path_store(task, spec->outputs) : NULL;
    if (store && store->memory <= spec->memory / SPARE_MEMORY_SHARE) {
        early.spec = spec;
        early.process = getpid();
        task->on_large = start_early_upload;
    }
}

bool upload_outputs(mr_task *task, const task_spec *spec, const char *data_path,
                    mr_buffer *segments, mr_buffer *files)
{
    if (path_root_size(spec->folder) && !upload_map_output(task, spec, data_path, segments))
        return false;
    if (!path_root_size(spec->outputs))
        return delete_journal_entries(task, spec);
    bool ok = is_final_step(spec) && path_is_on_object_store(task, spec->outputs)
                  ? upload_files(task, spec, files)
                  : stage_files(task, spec, wire_over(files->data, files->size));
    if (ok && early.name && !early.found)
        return mr_fail(task, "%s was created as MR_FINAL, and then moved or removed", early.name);
    return ok && delete_journal_entries(task, spec) && mr_path_remove(task, task->info.output_dir);
}
