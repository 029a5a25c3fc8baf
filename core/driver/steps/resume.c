#include "driver/steps/resume.h"

#include "driver/interrupt.h"
#include "io/dependencies.h"
#include "io/listing.h"

#define FINISHED_FILE "finished"

static void put_winners(const step_state *finished, mr_buffer *out)
{
    mr_buffer list = {0};
    for (task_kind kind = TASK_MAP; kind <= TASK_REDUCE; kind++) {
        const phase *tasks = &finished->phases[kind];
        for (size_t i = 0; i < tasks->count; i++) {
            if (tasks->tasks[i].status != TASK_DONE)
                continue;
            wire_put_number(&list, kind);
            wire_put_number(&list, i);
            wire_put_number(&list, tasks->tasks[i].winner);
        }
    }
    wire_put_bytes(out, list.data, list.size);
    mr_buffer_free(&list);
}

bool resume_save_step(job_state *job, const step_state *finished, error *err)
{
    mr_buffer record = {0};
    framed_record_begin(&record);
    wire_put_number(&record, job->digest);
    wire_put_number(&record, finished->key);
    wire_put_number(&record, (uint64_t)finished->reducers);
    wire_put_bytes(&record, finished->files.data, finished->files.size);
    put_winners(finished, &record);
    counters_encode(&finished->counters, &record);
    for (size_t i = 0; i < job->read.count; i++)
        wire_put_string(&record, job->read.list[i].text);
    char *path = path_join(finished->folder, FINISHED_FILE);
    bool saved = error_catch(err, framed_record_save(job->task, path, &record));
    free(path);
    return saved;
}

/* Loads an attempt's result, unless something that the attempt read has changed since. */
static bool load_valid_result(const step_state *of, attempt_id id, mr_buffer *bytes, result *made)
{
    failure cause;
    return !interrupt_arrived() &&
           step_state_load_result(of, of->folder, id, bytes, made, &cause) &&
           error_catch(NULL, dependencies_hold(task_current(), made->dependencies));
}

static bool winners_are_valid(job_state *job, step_state *finished, wire winners)
{
    bool valid = true;
    while (valid && wire_more(&winners)) {
        attempt_id id = {.kind = (task_kind)wire_number(&winners)};
        id.number = (uint32_t)wire_number(&winners);
        id.attempt = (uint32_t)wire_number(&winners);
        mr_buffer bytes = {0};
        result made;
        valid = load_valid_result(finished, id, &bytes, &made);
        if (valid)
            job_note_dependencies(job, finished, made.dependencies);
        mr_buffer_free(&bytes);
    }
    return valid;
}

static bool load_step(job_state *job, step_state *finished)
{
    char *path = path_join(finished->folder, FINISHED_FILE);
    mr_buffer bytes = {0};
    wire in;
    bool ok = error_catch(NULL, framed_record_load(job->task, path, &bytes, &in)) &&
              wire_number(&in) == job->digest;
    if (ok) {
        finished->key = wire_number(&in);
        finished->reducers = (int)wire_number(&in);
        wire files = wire_nested(&in);
        mr_buffer_append(&finished->files, files.at, wire_left(files));
        ok = winners_are_valid(job, finished, wire_nested(&in));
    }
    if (ok) {
        counters_merge(&finished->counters, &in);
        read_properties_merge(&job->read, in);
    }
    mr_buffer_free(&bytes);
    free(path);
    return ok;
}

/* On a store only the size is checked: the store checks its own bytes, and reading them is slow. */
static bool has_size(const char *path, uint64_t size)
{
    mr_file_info info;
    return mr_path_stat(task_current(), path, &info) && info.kind == MR_FILE_REGULAR &&
           info.size == size;
}

/* An unfinished upload is never intact, since it was aborted when its job ended. */
static bool is_intact(const step_state *of, const step_file *written)
{
    const manifest_entry *expected = &written->file;
    char *path = step_file_path(of, written);
    manifest_entry found;
    bool intact = !interrupt_arrived() && !expected->upload &&
                  (path_root_size(path)
                       ? has_size(path, expected->size)
                       : file_measure(task_current(), path, NULL, &found) &&
                             found.size == expected->size && found.checksum == expected->checksum);
    free(path);
    return error_catch(NULL, intact);
}

/* Checks the files of an edge from the step or, for NULL, those that go to no edge. */
static bool files_are_intact(const job_state *job, const step_state *of, const plan_edge *edge)
{
    step_file each;
    for (wire files = buffer_wire(&of->files); step_file_next(&files, &each);) {
        bool is_checked =
            edge ? step_file_is_in(of, &each, edge->name) : !job_file_feeds_edge(job, of, &each);
        if (is_checked && !is_intact(of, &each))
            return false;
    }
    return true;
}

/* A step must run again if a step that will run needs its files and they are gone. Then so must
 * all that was made from it, which may in turn need other files. */
static void reopen_steps_with_lost_edges(job_state *job)
{
    const plan *graph = job->plan;
    bool *is_checked = mr_alloc(graph->edge_count);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < graph->edge_count; i++) {
            step_state *from = &job->steps[graph->edges[i].from];
            step_state *to = &job->steps[graph->edges[i].to];
            if (from->status == to->status || (from->status == STEP_IS_DONE && is_checked[i]))
                continue;
            is_checked[i] = true;
            if (to->status == STEP_IS_DONE || !files_are_intact(job, from, &graph->edges[i])) {
                from->status = to->status = STEP_WAITS;
                changed = true;
            }
        }
    }
    free(is_checked);
}

bool resume_steps(job_state *job, error *err)
{
    step_state *end = job->steps + job->plan->step_count;
    for (step_state *each = job->steps; each < end; each++) {
        const step_state before = *each;
        if (job_inputs_exist(job, each) && load_step(job, each) &&
            files_are_intact(job, each, NULL))
            each->status = STEP_IS_DONE;
        /* A step that was split before any work may yet have to run, with its own key. */
        if (each->is_split)
            each->key = before.key;
        if (each->is_split || each->status != STEP_IS_DONE)
            each->reducers = before.reducers;
    }
    reopen_steps_with_lost_edges(job);
    bool ok = not_interrupted(err);
    for (step_state *each = job->steps; ok && each < end; each++) {
        if (each->status == STEP_IS_DONE) {
            job->bad_records += skipping_counted(&each->counters);
            continue;
        }
        mr_buffer_free(&each->files);
        counters_free(&each->counters);
        ok = fs_remove(each->folder, FINISHED_FILE, err);
    }
    return ok;
}

static bool map_output_is_intact(const step_state *of, attempt_id id, wire segments)
{
    mr_buffer list = {0};
    uint64_t size = 0;
    while (wire_more(&segments)) {
        uint32_t attempt;
        segment piece = segment_decode(&segments, &attempt);
        mr_buffer_append(&list, &piece, sizeof piece);
        size += piece.size + piece.index_size;
    }
    char *path = attempt_path(of->folder, id, DATA_SUFFIX);
    bool intact =
        !list.size ||
        (path_root_size(path) ? has_size(path, size)
                              : segments_verify(task_current(), path, (const void *)list.data,
                                                list.size / sizeof(segment)));
    free(path);
    mr_buffer_free(&list);
    return error_catch(NULL, intact);
}

typedef struct task_resumer {
    job_state *job;
    step_state *step;
    resumed_fn *on_resumed;
    void *context;
    listing entries; /* of the step's folder */
} task_resumer;

/* Returns whether the result is valid, even if its files are damaged. */
static bool reuse_task(const task_resumer *self, attempt_id id)
{
    mr_buffer bytes = {0};
    result made = {0};
    bool valid = load_valid_result(self->step, id, &bytes, &made);
    bool intact = valid && map_output_is_intact(self->step, id, made.segments);
    for (wire in = made.files; intact && wire_more(&in);)
        intact = is_intact(self->step, &(step_file){id, manifest_entry_decode(&in)});
    if (intact) {
        phase *tasks = &self->step->phases[id.kind];
        job_accept_result(self->job, self->step, id, &made, 0);
        self->on_resumed(self->context, self->step, &made);
        tasks->tasks[id.number].next_attempt = id.attempt + 1;
        tasks->reused++;
    }
    mr_buffer_free(&bytes);
    return valid;
}

/* Returns whether every task of the kind has a valid result. */
static bool reuse_phase(const task_resumer *self, task_kind kind)
{
    const phase *tasks = &self->step->phases[kind];
    bool *valid = mr_alloc(tasks->count + 1);
    for (size_t i = 0; i < self->entries.count; i++) {
        attempt_id id;
        const char *suffix;
        if (attempt_parse(self->entries.files[i].path, &id, &suffix) && id.kind == kind &&
            strcmp(suffix, RESULT_SUFFIX) == 0 && id.number < tasks->count &&
            tasks->tasks[id.number].status == TASK_OPEN)
            valid[id.number] |= reuse_task(self, id);
    }
    bool all = !memchr(valid, false, tasks->count);
    free(valid);
    return all;
}

static bool remove_losers_in(const step_state *of, task_kind kind, const char *folder, error *err)
{
    listing entries = {0};
    bool ok = fs_list(folder, &entries, err);
    for (size_t i = 0; ok && i < entries.count; i++) {
        attempt_id id;
        const char *suffix;
        if (attempt_parse(entries.files[i].path, &id, &suffix) && id.kind == kind &&
            !step_state_is_winner(of, id))
            ok = fs_remove(folder, entries.files[i].path, err);
    }
    listing_free(&entries);
    return ok;
}

bool resume_remove_losers(const step_state *of, task_kind kind, error *err)
{
    return remove_losers_in(of, kind, of->folder, err) &&
           remove_losers_in(of, kind, of->outputs, err);
}

bool resume_tasks(job_state *job, step_state *current, resumed_fn *on_resumed, void *context,
                  error *err)
{
    task_resumer self = {job, current, on_resumed, context, .entries = {0}};
    bool ok = fs_list(current->folder, &self.entries, err);
    /* A reducer's result is valid only if the results of all maps are. */
    if (ok && reuse_phase(&self, TASK_MAP))
        reuse_phase(&self, TASK_REDUCE);
    listing_free(&self.entries);
    return ok && not_interrupted(err) && resume_remove_losers(current, TASK_REDUCE, err) &&
           resume_remove_losers(current, TASK_MAP, err);
}
