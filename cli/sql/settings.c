/* settings.c - a session's properties, SET, and the budget that follows from them. */
#include "context/settings.h"
#include "base/bounds.h"
#include "base/environment.h"
#include "base/scoped.h"
#include "base/words.h"
#include "cli/sql/printer.h"
#include "cli/sql/session.h"
#include "cli/warehouse/partitions.h"
#include "cli/warehouse/warehouse.h"
#include "context/secrets.h"
#include "driver/budget.h"
#include "query/runtime/task.h"
#include "step/step.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#define BROADCAST_SIZE "mrjob.sql.broadcast.size"
#define READ_BY_PLANNING                                                                           \
    SETTING_WAREHOUSE " " SETTING_JOURNAL " " BROADCAST_SIZE " mrjob.hbase.gateway"

enum { MAX_BROADCAST_BYTES = 1 << 30 };

const char *given_setting(const session *self, const char *name)
{
    for (size_t i = 0; i < SETTINGS_USES; i++) {
        const property *found = properties_find(&self->settings[i], name);
        if (found && found->origin > FROM_SITE)
            return found->value;
    }
    return NULL;
}

bool wants_new_files(const session *self)
{
    const char *given = given_setting(self, SETTING_NEW_FILES);
    return given && strcasecmp(given, "false") != 0;
}

void set_property(properties *out, const char *name, const char *value)
{
    properties_set(out, name, value, FROM_QUERY);
    properties_find(out, name)->read = true;
}

/* These would change which rows a step sees, or their order. */
static bool check_engine_settings(const session *self)
{
    static const char *const refused[] = {SETTING_WHERE,       SETTING_FIRST,    SETTING_FILTER,
                                          SETTING_PARTITIONER, SETTING_COMBINER, SETTING_COMPARATOR,
                                          SETTING_DESCENDING,  SETTING_JOB};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        const char *option = setting_named(refused[i])->option;
        if (given_setting(self, refused[i]))
            return mr_fail(self->task, "%s%s does not apply to a query; say it in SQL",
                           option ? "--" : "", option ? option : refused[i]);
    }
    return true;
}

/* Hive's other settings only tune its own engine, but these change results. */
static bool check_hive_settings(const session *self)
{
    static const char *const fixed[][2] = {
        {"hive.default.nulls.last", "true"},
        {"hive.orderby.position.alias", "true"},
        {"hive.support.quoted.identifiers", "column"},
        {"hive.compat", "0.12"},
        {"hive.datetime.formatter", "DATETIME"},
        {"hive.datetime.formatter.resolver.style", "SMART"},
        {"hive.lazysimple.extended_boolean_literal", "false"},
        {"hive.transform.escape.input", "false"},
        {"hive.int.timestamp.conversion.in.seconds", "false"},
        {"hive.exec.default.partition.name", DEFAULT_PARTITION},
        {"hive.masking.algo", "sha256"},
    };
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++) {
        const char *value = given_setting(self, fixed[i][0]);
        if (value && strcasecmp(value, fixed[i][1]) != 0)
            return mr_fail(self->task, "%s=%s is not supported; only %s is", fixed[i][0], value,
                           fixed[i][1]);
    }
    return true;
}

bool add_hive_site(session *self)
{
    const char *folder = environment_or("HIVE_CONF_DIR", NULL);
    SCOPED_FREE char *path = folder ? mr_format("%s/hive-site.xml", folder) : NULL;
    return !path || (access(path, F_OK) != 0 && errno == ENOENT) ||
           config_add_file(self->task, &self->given, path, BY_SITE, 0);
}

bool settings_resolve(session *self)
{
    mr_task *task = self->task;
    for (size_t i = 0; i < SETTINGS_USES; i++) {
        properties_free(&self->settings[i]);
        self->settings[i] = (properties){0};
    }
    if (!config_resolve(task, &self->given, self->settings, SETTINGS_USES) ||
        !check_engine_settings(self) || !check_hive_settings(self))
        return false;
    /* A script may tune many things that no step reads, so only our own names get a warning. */
    for (size_t use = 0; use < SETTINGS_USES; use++) {
        property *each;
        for (size_t i = 0; (each = properties_at(&self->settings[use], i)); i++) {
            secrets_learn(each->name, each->value);
            const bool is_planners = is_listed(each->name, READ_BY_PLANNING);
            each->read |= is_planners || !mr_starts_with(mr_string(each->name), "mrjob.");
            if (is_planners && each->origin == FROM_USER)
                each->origin = FROM_QUERY; /* so that `mrjob status` lists it for no step */
        }
    }
    /* Planning reads tables, perhaps from a store or with the user's plugins. */
    properties_retire(&task->properties);
    properties_copy(&task->properties, &self->settings[FOR_STEPS]);
    return step_load_libraries(task);
}

static int print_settings(const session *self, query *q, const char *name)
{
    list lines = {0};
    string_map seen = {0};
    for (size_t use = 0; use < SETTINGS_USES; use++) {
        const property *each;
        for (size_t i = 0; (each = properties_at(&self->settings[use], i)); i++) {
            bool is_wanted = name ? strcmp(each->name, setting_current_name(name)) == 0
                                  : each->origin > FROM_SITE;
            if (!is_wanted || string_map_find(&seen, each->name, strlen(each->name)))
                continue;
            string_map_add(&seen, each->name, strlen(each->name));
            list_add(q, &lines,
                     query_format(q, "%s=%s", name ? name : each->name,
                                  secret_named(each->name) ? SECRET_MASK : each->value));
        }
    }
    string_map_free(&seen, NULL);
    if (name && !lines.count)
        list_add(q, &lines, query_format(q, "%s is undefined", name));
    return print_lines(q, lines);
}

static void forget_after(config *given, size_t count)
{
    for (; given->count > count; given->count--) {
        free(given->list[given->count - 1].name);
        free(given->list[given->count - 1].value);
    }
}

void define_setting(session *self, query *q, position place, const char *name, const char *value)
{
    size_t before = self->given.count;
    if (options_define(q->task, &self->given, query_format(q, "%s=%s", name, value), FOR_STEPS) &&
        settings_resolve(self))
        return;
    const task_cause cause = task_set_aside(q->task);
    forget_after(&self->given, before);
    settings_resolve(self);
    query_fail(q, place, "%s", cause.text);
}

static int print_variable(const session *self, query *q, const char *name)
{
    const char *value = variable_value(self, q, name);
    return print_lines(
        q, LIST(q, value ? query_format(q, "%s=%s", name, secret_named(name) ? SECRET_MASK : value)
                         : query_format(q, "%s is undefined", name)));
}

int run_set(session *self, parser *p)
{
    query *q = p->q;
    const position place = p->next->place;
    char *typed = rest_of_command(p);
    const char *equals = strchr(typed, '=');
    if (!equals && (strchr(typed, ':') || variable_value(self, q, typed)))
        return print_variable(self, q, typed);
    if (!equals)
        return print_settings(self, q, *typed && strcmp(typed, "-v") != 0 ? typed : NULL);
    mr_value key = mr_trim(mr_text(typed, (size_t)(equals - typed)));
    const char *name = query_string(q, key.data, key.size);
    const char *value = equals + 1 + strspn(equals + 1, " \t\r\n");
    if (mr_starts_with(key, "hivevar:")) {
        if (!define_variable(self, query_format(q, "%s=%s", strchr(name, ':') + 1, value)))
            query_fail_with_task(q, place);
        return EXIT_DONE;
    }
    if (mr_starts_with(key, "hiveconf:") || mr_starts_with(key, "system:"))
        name = strchr(name, ':') + 1;
    if (!*name || strchr(name, ':'))
        query_fail(q, place, "expected SET name=value or SET hivevar:name=value");
    define_setting(self, q, place, name, hive_value(name, value));
    return EXIT_DONE;
}

/* As in Hive, variables, added files and the command line's settings stay. */
int run_reset(session *self, parser *p)
{
    query *q = p->q;
    const position place = p->next->place;
    const list names = words_of_command(p);
    EACH(const char, name, names)
        if (*name == '-')
            query_fail(q, place, "RESET %.40s is not supported", name);
    config *given = &self->given;
    size_t kept = self->given_at_start;
    for (size_t i = kept; i < given->count; i++) {
        const assignment each = given->list[i];
        const char *own = setting_current_name(each.name);
        bool is_reset = !names.count && strcmp(own, SETTING_CACHE) != 0;
        EACH(const char, name, names)
            is_reset |= strcmp(own, setting_current_name(name)) == 0;
        if (!is_reset) {
            given->list[i] = given->list[kept];
            given->list[kept++] = each;
        }
    }
    forget_after(given, kept);
    if (!settings_resolve(self))
        query_fail_with_task(q, place);
    return EXIT_DONE;
}

int run_add_file(session *self, parser *p)
{
    query *q = p->q;
    const position place = p->next->place;
    const list paths = words_of_command(p);
    if (!paths.count)
        parser_fail(p, "a path");
    EACH(const char, path, paths) {
        mr_file_info info;
        if (!mr_path_stat(q->task, query_string(q, path, strcspn(path, "#")), &info))
            query_fail_with_task(q, place);
        if (info.kind == MR_FILE_MISSING)
            query_fail(q, place, "%.500s does not exist; check the path", path);
        const char *added = given_setting(self, SETTING_CACHE);
        if (!added || !strstr(query_format(q, "\n%s\n", added), query_format(q, "\n%s\n", path)))
            define_setting(self, q, place, SETTING_CACHE, path);
    }
    return EXIT_DONE;
}

/* A jar often holds only a SerDe that is built in here. Any other class is refused where it is
 * named. */
int run_add_jar(session *self, parser *p)
{
    return EXIT_DONE;
}

const char *hive_value(const char *name, const char *value)
{
    bool is_reducers = strcmp(setting_current_name(name), SETTING_REDUCERS) == 0;
    return is_reducers && strcmp(value, "-1") == 0 ? "" : value;
}

static bool is_input_setting(const property *each)
{
    return mr_starts_with(mr_string(each->name), "mrjob.input.");
}

list table_settings(const session *self, query *q)
{
    list all = {0};
    const property *each;
    for (size_t i = 0; (each = properties_at(&self->settings[FOR_TABLES], i)); i++)
        if (is_input_setting(each) || !properties_find(&self->settings[FOR_STEPS], each->name))
            list_add(q, &all, query_format(q, "%s=%s", each->name, each->value));
    return all;
}

const char *table_format(const session *self)
{
    const char *given = given_setting(self, SETTING_INPUT_FORMAT);
    return given ? given : "table";
}

query_budget budget_of(session *self, query *q)
{
    mr_task *task = self->task;
    const mr_runner *runner =
        mr_plugin_load(task, MR_PLUGIN_RUNNER, mr_property(task, SETTING_RUNNER, "local"));
    if (!runner)
        query_fail_with_task(q, (position){0});
    /* Leave the warning about too many workers, and any query of the cluster, to the driver. */
    property *workers = properties_find(&task->properties, SETTING_WORKERS);
    if (workers)
        workers->origin = FROM_SITE;
    budget all = {0};
    error err;
    if (runner->remote ? !budget_resolve_remote(&all, &(mr_runner){0}, &err)
                       : !budget_resolve(&all, &err))
        query_fail(q, (position){0}, "%s", err.message);
    const share each = budget_share(&all, (size_t)all.workers);
    /* The attempts on one machine share a broadcast table. */
    uint64_t shared = runner->remote ? each.memory : all.memory;
    const char *reducers = given_setting(self, SETTING_REDUCERS);
    int64_t wanted = reducers ? mr_property_long(task, SETTING_REDUCERS, 0) : 0;
    int most = wanted > 0 ? (int)size_min((uint64_t)wanted, INT32_MAX) : all.workers;
    return (query_budget){most,
                          wanted > 0,
                          mr_property_size(task, SQL_MEMORY, each.memory / 3),
                          {.broadcast_bytes = mr_property_size(
                               task, BROADCAST_SIZE, size_min(shared / 4, MAX_BROADCAST_BYTES)),
                           .reducers = most,
                           /* On a cluster every node would fetch all the buckets. */
                           .bucket_bytes = runner->remote ? 0 : each.memory / 2}};
}
