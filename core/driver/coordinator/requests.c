#include "driver/coordinator/requests.h"

#include "base/bounds.h"
#include "cache/cache.h"
#include "context/settings.h"
#include "driver/coordinator/damaged_files.h"
#include "driver/coordinator/splits.h"
#include "driver/digest.h"
#include "io/dependencies.h"
#include "io/read_inputs.h"
#include "loader/copies.h"
#include "loader/loader.h"
#include "output/output_names.h"
#include "shuffle/shuffle_setup.h"
#include "table/column_writer.h"
#include "table/partition_by.h"
#include "worker/node/localize.h"
#include "worker/result.h"

typedef struct coordinator_state {
    const coordinator_job *job;
    step_edges edges;
    const char *folder;
    const char *local_folder;
    properties properties; /* the task has them during the step's requests */
    step step;
    inputs inputs;
    bool wants_sample;
} coordinator_state;

static char *cache_folder(const coordinator_state *self)
{
    return path_join(self->local_folder, "cache");
}

/* A partition's folder, whose values do not matter. */
static void put_partition_folder(mr_task *task, const char *columns, mr_buffer *out)
{
    words names = {0};
    mr_buffer folder = {0};
    if (columns)
        partition_by_names(task, columns, &names);
    for (size_t i = 0; i < names.count; i++)
        stem_add_column(task, &folder, &(mr_column){names.list[i], mr_long(0)});
    mr_buffer_push(&folder, '\0');
    wire_put_string(out, folder.data);
    mr_buffer_free(&folder);
    words_free(&names);
}

static void load(mr_task *task, coordinator_state *self, wire *in, mr_buffer *out)
{
    self->folder = mr_format("%s", wire_string(in));
    self->local_folder = mr_format("%s", wire_string(in));
    properties_copy(&task->properties, self->edges.plan->steps[self->edges.index].settings);
    edges_configure(task, &self->edges, self->folder);
    char *cache = cache_folder(self);
    /* On a cluster no private copies are needed: the bundle for the nodes holds them. */
    if (!self->job->is_remote)
        copies_start(self->local_folder);
    char *own_files = path_join(self->local_folder, "files");
    properties_set(&task->properties, SETTING_OWN_FILES, own_files, FROM_ENGINE);
    mr_path_remove(task, own_files);
    free(own_files);
    dependencies_pause(false);
    bool loaded = step_load_libraries(task);
    dependencies_pause(true);
    loaded = loaded && cache_prepare(task, cache);
    dependencies_pause(false);
    loaded = loaded && step_load(task, &self->step);
    dependencies_pause(true);
    free(cache);
    if (!loaded)
        return;
    const mr_output_format *format = self->step.output_format;
    task->info.reducers = self->step.reducers;
    wire_put_string(out, mr_property(task, SETTING_JOB_NAME, self->step.job.name));
    wire_put_number(out, format->owns_output || self->step.prints);
    wire_put_number(out, format->begin || format->commit || format->abort);
    wire_put_number(out, self->step.job.outputs != NULL);
    wire_put_string(out, format->name);
    put_partition_folder(task, self->step.partition_by, out);
}

/* A store may have several names, as with s3a:// or a NameNode's own address. */
static bool is_also_in(mr_task *task, const char *output, const char *path)
{
    char *other_name =
        mr_format("%.*s%s", (int)path_root_size(output), output, path + path_root_size(path));
    mr_file_info own;
    mr_file_info other;
    bool same = mr_path_stat(task, path, &own) && mr_path_stat(task, other_name, &other) &&
                own.kind == other.kind && own.identity == other.identity &&
                own.modified_ns == other.modified_ns;
    free(other_name);
    return same;
}

static bool check_outside(mr_task *task, const char *output, const char *path, const char *role)
{
    char *real = path_canonical(path);
    const char *folder = output + path_root_size(output);
    const char *rest = real + path_root_size(real);
    size_t size = strlen(folder);
    bool inside = (folder == output) == (rest == real) && strncmp(rest, folder, size) == 0 &&
                  (rest[size] == '/' || rest[size] == '\0') &&
                  (folder == output || is_also_in(task, output, real));
    free(real);
    return !inside || mr_fail(task,
                              "--overwrite would destroy %s %s, which is in the output; "
                              "choose another output",
                              role, path);
}

static bool check_cached_outside(mr_task *task, void *output, const cache_item *item)
{
    return check_outside(task, output, item->path, "the cached file");
}

static void check_overwrite(mr_task *task, const coordinator_state *self, const char *replaced)
{
    char *output = path_canonical(replaced);
    bool ok = check_outside(task, output, task->scratch_dir, "the scratch folder");
    const bool keeps_inputs = !mr_property_bool(task, SETTING_OVERWRITE_INPUT, false);
    for (size_t i = 0; ok && keeps_inputs && i < self->inputs.files.count; i++) {
        const listed_file *file = listing_at(&self->inputs.files, i);
        ok = file->kind == MR_FILE_MISSING || check_outside(task, output, file->path, "the input");
    }
    if (ok)
        cache_visit(task, check_cached_outside, output);
    free(output);
}

static void list(mr_task *task, coordinator_state *self, wire *in, mr_buffer *out)
{
    const plan_step *own = &self->edges.plan->steps[self->edges.index];
    self->inputs.files.spill_folder = self->job->local_scratch;
    self->inputs.step_index = self->edges.index;
    self->inputs.appended = wire_string(in);
    /* Subfolders are always listed. Reading the property prevents a "no effect" warning. */
    mr_property(task, SETTING_RECURSIVE, NULL);
    inputs_list(task, &self->inputs, &self->step, own->inputs, own->input_count, task->scratch_dir);
    while (task_ok(task) && wire_more(in))
        check_overwrite(task, self, wire_string(in));
    damaged_files_remove(task, &self->inputs, &self->step);
    wire_put_number(out, self->inputs.files.in_use_count);
    for (size_t i = 0; self->inputs.appended && i < self->inputs.files.count; i++)
        if (listing_at(&self->inputs.files, i)->kind == MR_FILE_REGULAR)
            read_input_encode(listing_at(&self->inputs.files, i), out);
    self->inputs.appended = NULL;
}

static void resolve(mr_task *task, coordinator_state *self, wire *in, mr_buffer *out)
{
    step *job = &self->step;
    uint64_t digest = self->inputs.digest;
    dependencies_pause(false);
    if (!edges_resolve(task, &self->edges, job, &self->inputs, in, out) ||
        (job->reducers && !shuffle_check(task, job, &self->wants_sample)) || !task_ok(task))
        return;
    wire dependencies = dependencies_finish();
    bool is_known = digest_dependencies(&digest, dependencies);
    /* A step that waits for others is bundled now, since its files may change before it starts. */
    if (!digest_step(task, &digest) ||
        (self->job->is_remote && edges_lead_in(&self->edges) && !localize_send(task, self->folder)))
        return;
    wire_put_number(out, (uint64_t)job->reducers);
    wire_put_number(out, digest);
    wire_put_number(out, is_known && !self->inputs.has_external);
    wire_put_bytes(out, dependencies.at, wire_left(dependencies));
    const char *library;
    for (size_t i = 0; (library = loader_library_at(i)); i++)
        if (loader_is_shipped(library))
            wire_put_string(out, library);
}

/* The driver starts and ends tasks one by one, and a query's tasks are short. So a step ends
 * soonest if their number grows with the square root of its input. */
static size_t useful_tasks(const coordinator_state *self)
{
    enum { MIN_TASKS = 8, BYTES_AS_SLOW_AS_A_START = 256 << 10 };
    const uint64_t size = inputs_size(&self->inputs);
    if (!size || !self->edges.plan->steps[self->edges.index].shares_processes)
        return SIZE_MAX;
    size_t count = MIN_TASKS;
    while (count * count < size / BYTES_AS_SLOW_AS_A_START)
        count++;
    return count;
}

static bool fit_reducers_to_input(mr_task *task, coordinator_state *self)
{
    uint64_t each = self->edges.plan->steps[self->edges.index].bytes_per_reducer;
    if (!each || !self->step.reducers)
        return true;
    uint64_t size = inputs_size(&self->inputs);
    size_t most = size_min((size_t)self->step.reducers, useful_tasks(self));
    int count = (int)size_clamp(size / each + (size % each != 0), 1, most);
    task->info.reducers = self->step.reducers = count;
    properties_set_number(&task->properties, SETTING_REDUCERS, count, FROM_ENGINE);
    self->wants_sample = false;
    return shuffle_check(task, &self->step, &self->wants_sample);
}

static void split(mr_task *task, coordinator_state *self, wire *in, mr_buffer *out)
{
    int workers = (int)wire_number(in);
    char *cache = cache_folder(self);
    bool ok = edges_add_files(task, &self->edges, in, &self->inputs, cache) &&
              fit_reducers_to_input(task, self);
    free(cache);
    workers = (int)size_min((size_t)workers, useful_tasks(self));
    wire_put_number(out, (uint64_t)self->step.reducers);
    if (ok && splits_for_maps(task, &self->step, &self->inputs, workers, out)) {
        if (self->wants_sample && self->inputs.files.count)
            splits_for_sample(task, &self->step, &self->inputs, out);
        else
            wire_put_number(out, 0);
    }
    inputs_free(&self->inputs);
    if (!self->job->is_remote || !task_ok(task))
        return;
    if (!edges_lead_in(&self->edges))
        localize_send(task, self->folder);
    else if (edges_have_kind(&self->edges, EDGE_BROADCAST))
        localize_send_cache(task, self->folder);
}

static void commit(mr_task *task, const mr_output_format *format, const mr_output *output, wire *in)
{
    int *attempts = mr_resize(NULL, wire_left(*in), sizeof *attempts);
    size_t count = 0;
    while (wire_more(in))
        attempts[count++] = (int)wire_number(in);
    task_expect(task, format->commit(task, output, attempts, count), format->name);
    free(attempts);
}

static void call_format(mr_task *task, const coordinator_state *self, request_kind asked, wire *in)
{
    const mr_output_format *format = self->step.output_format;
    mr_output output = step_output(&self->step, mr_property(task, SETTING_OUTPUT, ""));
    output_set_table(task, format, &output);
    if (asked == REQUEST_BEGIN && format->begin)
        task_expect(task, format->begin(task, &output), format->name);
    else if (asked == REQUEST_COMMIT && format->commit)
        commit(task, format, &output, in);
    else if (asked == REQUEST_ABORT && format->abort)
        format->abort(task, &output);
}

static void start(mr_task *task, coordinator_job *job)
{
    task->info.job_id = job->id;
    task->scratch_dir = job->scratch;
    job->steps = mr_alloc(job->plan->step_count * sizeof *job->steps);
    dependencies_start((const char *[]){job->scratch, job->local_scratch, NULL});
    dependencies_pause(true);
}

void answer_request(mr_task *task, void *context, wire *in, mr_buffer *answer)
{
    coordinator_job *job = context;
    if (!job->steps)
        start(task, job);
    size_t index = wire_number(in);
    coordinator_state *self = &job->steps[index];
    self->job = job;
    self->edges.plan = job->plan;
    self->edges.index = index;
    task->properties = self->properties;
    task->info.reducers = self->step.reducers;
    mr_buffer body = {0};
    request_kind asked = (request_kind)wire_number(in);
    if (asked == REQUEST_LOAD)
        load(task, self, in, &body);
    else if (asked == REQUEST_LIST)
        list(task, self, in, &body);
    else if (asked == REQUEST_RESOLVE)
        resolve(task, self, in, &body);
    else if (asked == REQUEST_SPLIT)
        split(task, self, in, &body);
    else
        call_format(task, self, asked, in);

    self->properties = task->properties;
    mr_buffer part = {0};
    properties_encode(&task->properties, &part);
    wire_put_bytes(answer, part.data, part.size);
    part.size = 0;
    read_properties_encode(&task->properties, &part);
    wire_put_bytes(answer, part.data, part.size);
    mr_buffer_append(answer, body.data, body.size);
    mr_buffer_free(&part);
    mr_buffer_free(&body);
}
