#include "staging.h"

#include "base/scoped.h"

#include <inttypes.h>

enum { FNV_PRIME = 16777619 };

/* A job may write several tables, so the name ends with a hash of the table's. */
char *staging_name(mr_task *task, const char *path)
{
    uint32_t hash = 0;
    for (const char *at = strchr(path, '#'); at && *at; at++)
        hash = (hash ^ (unsigned char)*at) * FNV_PRIME;
    return mr_format(STAGING_PREFIX "%s_%" PRIu32, mr_info(task)->job_id, hash);
}

char *staging_table(mr_task *task, sql_dialect dialect, const char *path)
{
    SCOPED_FREE char *name = staging_name(task, path);
    return quote_table(task, dialect, path, name);
}

int64_t attempt_tag(int64_t task_number, int attempt)
{
    return (int64_t)attempt << 32 | task_number;
}

bool staging_check(mr_task *task, const mr_output *output)
{
    return !output->codec || mr_fail(task, "a table cannot be compressed; leave out --compress");
}

bool staging_init(mr_task *task, sql_dialect dialect, const mr_output *output, staging *self)
{
    const bool updates = server_setting(task, dialect, NULL, "update.key") != NULL;
    *self =
        (staging){dialect,
                  .appends = server_flag(task, dialect, NULL, "append",
                                         mr_property_bool(task, "mrjob.append", false)) ||
                             updates,
                  .replaces = mr_property_bool(task, "mrjob.overwrite", false),
                  .inserts = !updates || server_flag(task, dialect, NULL, "update.inserts", false)};
    if (self->appends && self->replaces)
        return mr_fail(task, "give --overwrite or %s.%s, but not both", dialect_name(dialect),
                       updates ? "update.key" : "append");
    return columns_plan(task, dialect, output, &self->wanted);
}

/* Names match as fields do: exactly or, failing that, in any letter case. */
static mr_value name_in_table(mr_task *task, const staging *self, const words *table, mr_value name)
{
    int matches = 0;
    mr_value found = name;
    for (size_t i = 0; i < table->count; i++) {
        if (mr_equals(name, table->list[i]))
            return name;
        if (mr_names_match(name, mr_string(table->list[i]))) {
            found = mr_string(table->list[i]);
            matches++;
        }
    }
    if (matches != 1)
        mr_fail(task,
                "the table %s has no column \"%.*s\"; name its columns in order with "
                "-D %s.columns=A,B",
                self->table, (int)name.size, name.data, dialect_name(self->dialect));
    return found;
}

/* How many of the names in a list are `wanted` or, if that is a null, how many there are. */
static size_t count_listed(const char *list, mr_value wanted)
{
    size_t count = 0;
    for (mr_value rest = mr_string(list ? list : ""), name;
         list && mr_next_field(&rest, ',', &name);)
        count += mr_is_null(wanted) || mr_names_match(name, wanted);
    return count;
}

static void add_item(mr_buffer *list, const char *joint, const char *item)
{
    mr_buffer_printf(list, "%s%s", list->size ? joint : "", item);
}

bool staging_name_columns(mr_task *task, staging *self, const words *existing)
{
    const char *keys = server_setting(task, self->dialect, NULL, "update.key");
    self->creates = !existing;
    if (keys && self->creates)
        return mr_fail(task, "there is no table %s to update", self->table);
    size_t key_count = 0;
    for (size_t i = 0; i < self->wanted.count; i++) {
        mr_value name = self->wanted.list[i].name;
        SCOPED(mr_buffer_free) mr_buffer quoted = {0};
        quote_name(task, self->dialect, existing ? name_in_table(task, self, existing, name) : name,
                   &quoted);
        add_item(&self->names, ", ", quoted.data);
        SCOPED_FREE char *equal = mr_format("t.%s = s.%s", quoted.data, quoted.data);
        if (count_listed(keys, name)) {
            key_count++;
            add_item(&self->keys, ", ", quoted.data);
            add_item(&self->match, " AND ", equal);
        } else {
            /* PostgreSQL's SET does not accept a column that is qualified by its table. */
            add_item(&self->assignments, ", ",
                     equal + (self->dialect == DIALECT_POSTGRES ? strlen("t.") : 0));
        }
    }
    if (key_count != count_listed(keys, mr_null()))
        mr_fail(task, "the update key \"%s\" must name some of the columns %s, each once", keys,
                self->names.data);
    return !mr_failed(task);
}

void staging_refuse_rows(mr_task *task, const staging *self)
{
    mr_fail(task,
            "the table %s already has rows; choose another, or give --overwrite or -D "
            "%s.append=true",
            self->table, dialect_name(self->dialect));
}

void staging_refuse_cascade(mr_task *task, const staging *self)
{
    mr_fail(task,
            "the table %s has a foreign key through which --overwrite would change another table; "
            "empty it yourself",
            self->table);
}

/* Takes over `sql`. */
static bool run_new(run_fn *run, char *sql, char **cell)
{
    bool ok = run(sql, cell);
    free(sql);
    return ok;
}

/* Of two rows with one key the server would take either. A null key matches no row. */
static bool update(mr_task *task, const staging *self, run_fn *run)
{
    SCOPED_FREE char *repeated = NULL;
    const char *keys = self->keys.data;
    run_new(run,
            mr_format("SELECT concat_ws(', ', %s) FROM %s WHERE (%s) = (%s) GROUP BY %s"
                      " HAVING count(*) > 1 LIMIT 1",
                      keys, self->staging, keys, keys, keys),
            &repeated);
    if (repeated)
        return mr_fail(task, "several rows have the update key %.200s; keep one row for each key",
                       repeated);
    return !self->assignments.size ||
           run_new(run,
                   self->dialect == DIALECT_MYSQL
                       ? mr_format("UPDATE %s AS t JOIN %s AS s ON %s SET %s", self->table,
                                   self->staging, self->match.data, self->assignments.data)
                       : mr_format("UPDATE %s AS t SET %s FROM %s AS s WHERE %s", self->table,
                                   self->assignments.data, self->staging, self->match.data),
                   NULL);
}

bool staging_move(mr_task *task, const staging *self, const int *attempts, size_t tasks,
                  run_fn *run)
{
    SCOPED(mr_buffer_free) mr_buffer won = {0};
    mr_buffer_printf(&won, TAG_COLUMN " IN (-1");
    for (size_t i = 0; i < tasks; i++)
        if (attempts[i] >= 0)
            mr_buffer_printf(&won, ",%" PRId64, attempt_tag((int64_t)i, attempts[i]));
    mr_buffer_printf(&won, ")");
    const char *names = self->names.data;
    if (self->creates)
        return run_new(run,
                       mr_format("CREATE TABLE %s AS SELECT %s FROM %s WHERE %s", self->table,
                                 names, self->staging, won.data),
                       NULL);
    /* Old rows go by DELETE: TRUNCATE would block readers, this job's own among them, and show
     * older snapshots an empty table. */
    if (self->replaces)
        run_new(run, mr_format("DELETE FROM %s", self->table), NULL);
    if (self->keys.size) {
        run_new(run, mr_format("DELETE FROM %s WHERE NOT (%s)", self->staging, won.data), NULL);
        update(task, self, run);
        mr_buffer_printf(&won, " AND NOT EXISTS (SELECT 1 FROM %s AS t WHERE %s)", self->table,
                         self->match.data);
    }
    if (self->inserts)
        run_new(run,
                mr_format("INSERT INTO %s (%s) %s SELECT %s FROM %s AS s WHERE %s", self->table,
                          names, self->dialect == DIALECT_MYSQL ? "" : "OVERRIDING SYSTEM VALUE",
                          names, self->staging, won.data),
                NULL);
    return !mr_failed(task);
}

void staging_report_doubt(mr_task *task, const staging *self)
{
    mr_fail_context(task, "%s has either all the rows or none, so look before running again",
                    self->table);
}
