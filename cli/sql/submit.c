/* submit.c - hands a query's steps to the driver as one plan. */
#include "base/words.h"
#include "cli/sql/printer.h"
#include "cli/sql/session.h"
#include "cli/warehouse/scans.h"
#include "context/settings.h"
#include "loader/loader.h"
#include "query/runtime/task.h"

#include <unistd.h>

#define INPUT_PREFIX "mrjob.input."

enum { BYTES_PER_REDUCER = 1 << 20 };

/* A step may read tables beside other steps' rows, so only its sources get the tables' settings.
 * The exceptions say which files to list, and that is done for a whole step. */
static void inherit(const properties *from, properties *out)
{
    const property *each;
    for (size_t i = 0; (each = properties_at(from, i)); i++) {
        if ((mr_starts_with(mr_string(each->name), INPUT_PREFIX) &&
             !is_listed(each->name, SETTING_NEW_FILES " " SETTING_IN_USE_SUFFIX)) ||
            strcmp(each->name, SETTING_INPUT_FORMAT) == 0)
            continue;
        properties_set(out, each->name, each->value, each->origin);
        properties_find(out, each->name)->read = each->read;
    }
}

static void set_table(session *self, query *q, const table *read, size_t source, properties *out)
{
    inherit(&self->settings[FOR_TABLES], out);
    list settings = read->format ? (list){0} : table_settings(self, q);
    EACH(const char, each, read->settings)
        list_add(q, &settings, query_format(q, "%s", each));
    if (read->format || given_setting(self, SETTING_INPUT_FORMAT))
        list_add(q, &settings, query_format(q, SETTING_AS_TABLE "=true"));
    EACH(char, each, settings) {
        if (!mr_starts_with(mr_string(each), INPUT_PREFIX))
            continue;
        const char *name = strsep(&each, "=") + strlen(INPUT_PREFIX);
        set_property(out, query_format(q, SETTING_SOURCE_PREFIX "%zu.%s", source, name), each);
    }
}

static bool prints(const session *self)
{
    return strcmp(self->output, STANDARD_STREAM) == 0;
}

static bool has_option(const session *self, const char *setting)
{
    for (size_t i = 0; i < self->given.count; i++)
        if (self->given.list[i].source == BY_OPTION &&
            strcmp(self->given.list[i].name, setting) == 0)
            return true;
    return false;
}

/* Standard output is one file, and the parts of some formats cannot be joined. */
static bool prints_one_part(const session *self, query *q)
{
    const char *name = given_setting(self, SETTING_OUTPUT_FORMAT);
    if (!name || !prints(self))
        return false;
    /* If there is no such format, the driver says so. */
    const mr_output_format *format = mr_plugin_load(q->task, MR_PLUGIN_OUTPUT_FORMAT, name);
    task_recover(q->task);
    return format && !format->parts_join;
}

static const planned_output *output_of(const planned_query *planned, const query_step *step)
{
    EACH(const planned_output, each, planned->outputs)
        if (each->query.step == step)
            return each;
    return NULL;
}

/* Whether the step writes the session's output. */
static bool writes_result(const planned_query *planned, const query_step *step)
{
    return !planned->outputs.count && step->index + 1 == planned->steps.count;
}

static const char *default_result_format(const session *self, query *q)
{
    if (prints(self))
        return PRINT_FORMAT;
    const char *named = output_format_by_extension(q->task, self->output);
    return named ? named : "csv";
}

void step_properties(session *self, query *q, const planned_query *planned, const query_step *step,
                     properties *out)
{
    inherit(&self->settings[FOR_STEPS], out);
    for (size_t i = 0; i < step->inputs.count; i++) {
        const table *read = ((const step_input *)step->inputs.items[i])->table;
        if (read)
            set_table(self, q, read, i + 1, out);
    }
    const planned_output *output = output_of(planned, step);
    if (output)
        EACH(const char, each, output->settings)
            set_property(out, query_string(q, each, strcspn(each, "=")), strchr(each, '=') + 1);
    if (step->branches.count || step->max_bucketed_bytes)
        set_property(out, SETTING_OUTPUT_FORMAT, "null");
    bool is_last = writes_result(planned, step);
    if (is_last) {
        inherit(&self->settings[FOR_RESULT], out);
        if (!given_setting(self, SETTING_OUTPUT_FORMAT) &&
            !loader_owner_of(q->task, MR_PLUGIN_OUTPUT_FORMAT, self->output))
            set_property(out, SETTING_OUTPUT_FORMAT, default_result_format(self, q));
        /* Scripts and sites set the property for their files, and Hive still prints text. */
        if (prints(self) && !has_option(self, SETTING_COMPRESS))
            set_property(out, SETTING_COMPRESS, "false");
    }
    cache_user_functions(self, q, out);
    const char *name = given_setting(self, SETTING_JOB_NAME);
    set_property(out, SETTING_JOB_NAME,
                 name ? query_format(q, "%s: %s", name, step->description) : step->description);
    /* It does not change the result, so --resume may run on another machine. */
    uint64_t memory =
        planned->budget.table_bytes / (step->branches.count / 2 + step->added_windows + 1);
    properties_set_number(out, SQL_MEMORY, (int64_t)memory, FROM_ENGINE);
    properties_set_number(out, SETTING_JOB_MEMORY, (int64_t)planned->budget.table_bytes,
                          FROM_ENGINE);
    EACH(const step_setting, each, step->settings)
        set_property(out, each->name, each->value);
    int reducers = step->reducers != NO_REDUCERS;
    if (step->reducers == MANY_REDUCERS && !(is_last && prints_one_part(self, q)))
        reducers = output && output->reducers ? output->reducers : planned->budget.reducers;
    set_property(out, SETTING_REDUCERS, query_format(q, "%d", reducers));
}

/* A step that the driver has been given. */
typedef struct placed_step {
    const query_step *step;
    size_t index; /* in the driver's plan */
} placed_step;

/* The driver's plan, which grows if it is revised. */
typedef struct submission {
    session *owner;
    query *q;
    planned_query *planned;
    list placed;   /* of placed_step, by the indexes of planned->steps */
    list settings; /* of properties, for all the driver's steps */
    list edges;    /* of plan_edge */
    const plan *graph;
} submission;

static size_t index_of(const submission *self, const query_step *step)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a plan has a step. */
    return ((const placed_step *)self->placed.items[step->index])->index;
}

static void add_edge(submission *self, edge_kind kind, const query_step *from, const query_step *to,
                     size_t source)
{
    bool is_broadcast = kind == EDGE_BROADCAST;
    const char *output = from->trunk ? from->job : from->max_bucketed_bytes ? BUCKETS_OUTPUT : NULL;
    list_add(self->q, &self->edges,
             NEW(self->q, plan_edge, kind, index_of(self, from), output, index_of(self, to),
                 (uint32_t)source, is_broadcast ? from->job : NULL,
                 is_broadcast && !list_holds(to->probed, from), from->max_bucketed_bytes));
}

list input_paths(query *q, const table *of)
{
    return of && of->files.count ? of->files : LIST(q, of ? of->path : "once");
}

const char *input_format(const session *self, const table *of)
{
    return !of ? "once" : of->format ? of->format : table_format(self);
}

/* Names the step's jobs, and adds its inputs and edges. */
static void connect_step(submission *self, const query_step *from, const char *library,
                         plan_step *to, properties *settings)
{
    query *q = self->q;
    set_property(settings, SETTING_JOB, query_format(q, "%s#%s", library, from->job));
    size_t path_count = 0;
    EACH(const step_input, each, from->inputs)
        path_count += input_paths(q, each->table).count;
    plan_input *inputs = query_alloc(q, path_count * sizeof *inputs);
    to->inputs = inputs;
    to->settings = settings;
    for (size_t source = 1; source <= from->inputs.count; source++) {
        const step_input *input = from->inputs.items[source - 1];
        set_property(settings, query_format(q, SETTING_SOURCE_PREFIX "%zu.mapper", source),
                     query_format(q, "%s#%s", library, input->mapper->job));
        if (input->from) {
            add_edge(self, EDGE_FILE, input->from, from, source);
            continue;
        }
        set_property(settings, query_format(q, SETTING_SOURCE_PREFIX "%zu.format", source),
                     input_format(self->owner, input->table));
        list paths = input_paths(q, input->table);
        EACH(const char, path, paths)
            inputs[to->input_count++] = (plan_input){path, (uint32_t)source};
    }
    EACH(const query_step, earlier, from->shuffles)
        add_edge(self, EDGE_SHUFFLE, earlier, from, 0);
    EACH(const query_step, earlier, from->broadcasts)
        add_edge(self, EDGE_BROADCAST, earlier, from, 0);
}

/* Gives the place that a message from sql_fail names, or none. */
static position place_in(const char *message)
{
    for (char *at = (char *)message; (at = strstr(at, "line "));) {
        position place = {.line = (int)strtol(at + strlen("line "), &at, 10)};
        if (mr_starts_with(mr_string(at), ", column "))
            place.column = (int)strtol(at + strlen(", column "), &at, 10);
        if (mr_starts_with(mr_string(at), " of the query"))
            return place;
    }
    return (position){0};
}

static bool capture_text(void *captured, const char *data, size_t size)
{
    mr_buffer_append(captured, data, size);
    return true;
}

static int run_plan(session *self, const plan *graph, const planned_query *planned)
{
    const char *header = given_setting(self, "hive.cli.print.header");
    bool prints_result = prints(self) && !planned->outputs.count;
    bool is_default = prints_result && !given_setting(self, SETTING_OUTPUT_FORMAT) &&
                      !given_setting(self, SETTING_CODEC);
    printer rows = {self->task, planned->result, isatty(STDOUT_FILENO),
                    .has_header = header && mr_names_match(mr_string(header), mr_string("true"))};
    job_options options = self->options;
    options.print = is_default ? printer_write : NULL;
    options.context = &rows;
    if (planned->captured)
        options = (job_options){.quiet = true,
                                .unrecorded = true,
                                .is_query = true,
                                .print = capture_text,
                                .context = planned->captured};
    error err = {0};
    job_outcome outcome = driver_run(graph, &options, &err);
    printer_close(&rows, is_default && outcome == JOB_DONE);
    if (outcome == JOB_DONE)
        return task_ok(self->task) ? EXIT_DONE : report_failure(self->task, EXIT_FAILED);
    show_place(self, place_in(err.message));
    return outcome == JOB_REFUSED || outcome == JOB_REFUSED_PATHS ? EXIT_REFUSED : EXIT_FAILED;
}

static void add_step(submission *self, const query_step *step, const char *library, plan_step *to)
{
    const planned_query *planned = self->planned;
    properties *settings = query_alloc(self->q, sizeof *settings);
    list_add(self->q, &self->settings, settings);
    step_properties(self->owner, self->q, planned, step, settings);
    if (writes_result(planned, step) && prints(self->owner) && isatty(STDOUT_FILENO))
        set_property(settings, SETTING_READABLE, "true");
    connect_step(self, step, library, to, settings);
    to->max_broadcast_bytes = step->probed.count ? planned->budget.limits.broadcast_bytes : 0;
    const planned_output *own = output_of(planned, step);
    bool is_last = writes_result(planned, step);
    bool has_plain_output =
        is_last ? prints(self->owner) && !given_setting(self->owner, SETTING_OUTPUT_FORMAT) : !own;
    to->shares_processes = has_plain_output && !step->branches.count &&
                           !properties_find(settings, SETTING_PLUGINS) && !loader_folder_at(1) &&
                           !calls_users_code(self->q, step);
    if (step->reducers == MANY_REDUCERS && !planned->budget.is_exact && !(own && own->reducers))
        to->bytes_per_reducer = BYTES_PER_REDUCER;
}

static const plan_output *list_outputs(const submission *self)
{
    const list wanted = self->planned->outputs;
    const list steps = self->planned->steps;
    plan_output *outputs = query_alloc(self->q, (wanted.count + 1) * sizeof *outputs);
    outputs[0] = (plan_output){.step = index_of(self, steps.items[steps.count - 1]),
                               .path = self->owner->output};
    for (size_t i = 0; i < wanted.count; i++) {
        const planned_output *each = wanted.items[i];
        outputs[i] = (plan_output){index_of(self, each->query.step), NULL, each->path, each->mode,
                                   each->cleared};
    }
    return outputs;
}

static bool reads_only_old_steps(const submission *self, const query_step *step)
{
    list earlier = {0};
    list_add_all(self->q, &earlier, step->shuffles);
    list_add_all(self->q, &earlier, step->broadcasts);
    EACH(const step_input, input, step->inputs)
        if (input->from)
            list_add(self->q, &earlier, input->from);
    EACH(const query_step, each, earlier)
        if (index_of(self, each) >= self->graph->step_count)
            return false;
    return true;
}

/* The earlier step that does the same work, or NULL. */
static const placed_step *find_same_step(const submission *self, list before,
                                         const query_step *step)
{
    query *q = self->q;
    EACH(const placed_step, each, before)
        if (strcmp(each->step->job, step->job) == 0 && reads_only_old_steps(self, step) &&
            strcmp(source_of_steps(q, LIST(q, each->step), &(list){0}),
                   source_of_steps(q, LIST(q, step), &(list){0})) == 0)
            return each;
    return NULL;
}

static const plan *revise(void *context, const plan_edge *oversized);

/* Makes the next plan: the steps of the last, and those of planned->steps that it lacks. */
static void extend_plan(submission *self)
{
    query *q = self->q;
    const size_t old_count = self->graph->step_count;
    const list before = self->placed;
    plan_step *all = query_alloc(q, (old_count + self->planned->steps.count) * sizeof *all);
    for (size_t i = 0; i < old_count; i++) {
        all[i] = self->graph->steps[i];
        all[i].is_dropped = true;
    }
    list added = {0};
    self->placed = (list){0};
    EACH(const query_step, each, self->planned->steps) {
        const placed_step *same = find_same_step(self, before, each);
        size_t index = same ? same->index : old_count + added.count;
        list_add(q, &self->placed, NEW(q, placed_step, each, index));
        all[index].is_dropped = false;
        if (!same)
            list_add(q, &added, each);
    }
    if (old_count + added.count > MAX_STEPS)
        query_fail(q, (position){0},
                   "the query needs %zu steps, and may have at most %d; split it into several",
                   old_count + added.count, MAX_STEPS);
    const char **libraries = compile_steps(self->owner, q, added);
    EACH(const query_step, each, added)
        add_step(self, each, libraries[each->index], &all[index_of(self, each)]);
    plan_edge *edges = query_alloc(q, self->edges.count * sizeof *edges);
    for (size_t i = 0; i < self->edges.count; i++)
        edges[i] = *(plan_edge *)self->edges.items[i];
    size_t outputs = self->planned->outputs.count;
    self->graph = NEW(q, plan, all, old_count + added.count, edges, self->edges.count,
                      list_outputs(self), outputs ? outputs : 1, revise, self);
}

/* The driver is running, so a failure must not jump past it. */
static bool try_to_extend(submission *self)
{
    query *q = self->q;
    if (setjmp(q->on_failure))
        return q->failure && mr_fail(q->task, "%s", q->failure);
    make_planned_steps(q, self->planned);
    extend_plan(self);
    return true;
}

static const plan *revise(void *context, const plan_edge *oversized)
{
    submission *self = context;
    query *q = self->q;
    EACH(const placed_step, reader, self->placed)
        EACH(const query_step, each, reader->step->broadcasts)
            if (strcmp(each->job, oversized->alias) == 0)
                list_add(q, &self->planned->budget.limits.oversized, &each->join);
    jmp_buf callers;
    memcpy(callers, q->on_failure, sizeof callers);
    bool ok = try_to_extend(self);
    memcpy(q->on_failure, callers, sizeof callers);
    return ok ? self->graph : NULL;
}

/* Refuses --new-files for a query with a second table, since a join would miss its old files. */
static void check_new_files(query *q, list steps)
{
    if (!wants_new_files(q->session))
        return;
    size_t in_first = 0;
    size_t in_all = 0;
    EACH(const query_step, step, steps) {
        EACH(const step_input, input, step->inputs) {
            in_first += input->table && !step->index;
            in_all += input->table != NULL;
        }
    }
    if (in_first != 1 || in_all != 1)
        query_fail(q, (position){0},
                   "--new-files needs a query that reads one table once; append its new rows to a "
                   "folder, and do the rest in another query");
}

void make_planned_steps(query *q, planned_query *planned)
{
    step_limits *limits = &planned->budget.limits;
    planned->steps = planned->root ? make_steps(q, planned->root, planned->result, limits)
                                   : make_output_steps(q, planned->outputs, limits);
    check_new_files(q, planned->steps);
}

int submit_query(session *self, query *q, planned_query *planned)
{
    submission made = {self, q, planned, .graph = &(const plan){0}};
    extend_plan(&made);
    int status = run_plan(self, made.graph, planned);
    EACH(properties, each, made.settings)
        properties_free(each);
    if (status == EXIT_DONE && !planned->captured)
        check_scanned_files(q);
    return status;
}
