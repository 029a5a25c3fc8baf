#include "cli/warehouse/warehouse.h"

#include "base/environment.h"
#include "cli/warehouse/encoding.h"
#include "cli/warehouse/journal.h"
#include "cli/warehouse/staging.h"

#include <unistd.h>

/* No table or database can have this name. */
#define CONTROL_FOLDER ".mrjob"
#define CATALOG_FILE "catalog.sqlite"

/* A file system takes 255 bytes, and a database's folder ends in ".db". */
enum { MAX_NAME_SIZE = 250 };

const char *warehouse_setting(query *q, const char *name)
{
    const mr_value string = mr_trim(mr_string(mr_property(q->task, name, "")));
    return string.size ? query_string(q, string.data, string.size) : NULL;
}

static const char *default_folder(query *q)
{
    const char *data = environment_or("XDG_DATA_HOME", "");
    const char *home = environment_or("HOME", NULL);
    if (*data != '/' && !home)
        query_fail(q, (position){0}, "found no folder for the warehouse; give --warehouse");
    return path_in(q, *data == '/' ? data : path_in(q, home, ".local/share"), "mrjob/warehouse");
}

static void close_catalog(catalog **open)
{
    if (*open)
        (*open)->operations->close(*open);
    *open = NULL;
}

static void set_root(query *q, warehouse *self, const char *root)
{
    const char *control = self->is_metastore ? warehouse_setting(q, SETTING_JOURNAL) : NULL;
    control =
        control ? absolute_path(q, (position){0}, control, true) : path_in(q, root, CONTROL_FOLDER);
    free(self->root);
    free(self->control);
    self->root = mr_format("%s", root);
    self->control = mr_format("%s", control);
}

static void open_folder(query *q, warehouse *self, const char *folder)
{
    folder = absolute_path(q, (position){0}, folder, true);
    if (path_root_size(folder))
        query_fail(q, (position){0},
                   "--warehouse must be a local folder, since it holds the catalogue; put the "
                   "tables elsewhere with -D hive.metastore.warehouse.dir=%s",
                   folder);
    set_root(q, self, folder);
    const char *file = path_in(q, self->control, CATALOG_FILE);
    self->is_unsaved = kind_of_path(q, file) == MR_FILE_MISSING;
    self->catalog = sqlite_catalog_open(q, self->root, self->is_unsaved ? NULL : file);
}

static void open_metastore(query *q, warehouse *self, const char *uris)
{
    self->is_unsaved = false;
    self->catalog = metastore_catalog_open(q, uris);
    const catalog_database *first = ASK(self->catalog, q, get_database, "default");
    if (!first || !first->location)
        query_fail(q, (position){0}, "the metastore %s has no database named default", uris);
    set_root(q, self, first->location);
}

warehouse *warehouse_of(query *q)
{
    session *owner = q->session;
    if (!owner->warehouse)
        owner->warehouse = mr_alloc(sizeof *owner->warehouse);
    warehouse *self = owner->warehouse;
    if (self->journal_state)
        return self;
    /* --warehouse beats a metastore that only the site's files name. */
    const char *folder = warehouse_setting(q, SETTING_WAREHOUSE);
    const char *uris = folder && !given_setting(owner, "hive.metastore.uris")
                           ? NULL
                           : warehouse_setting(q, "hive.metastore.uris");
    const char *source = uris ? uris : folder ? folder : default_folder(q);
    if (!self->source || strcmp(source, self->source) != 0 || self->is_unsaved) {
        close_catalog(&self->catalog);
        free(self->source);
        self->source = NULL;
        self->is_metastore = uris != NULL;
        (uris ? open_metastore : open_folder)(q, self, source);
        self->source = mr_format("%s", source);
    }
    self->journal_state = "";
    journal_recover(q, self);
    return self;
}

void warehouse_save(query *q, warehouse *self)
{
    if (!self->is_unsaved)
        return;
    must(q, mr_path_make_folder(q->task, self->control, 0));
    catalog *saved = sqlite_catalog_open(q, self->root, path_in(q, self->control, CATALOG_FILE));
    close_catalog(&self->catalog);
    self->catalog = saved;
    self->is_unsaved = false;
}

void warehouse_end_statement(query *q)
{
    warehouse *self = ((session *)q->session)->warehouse;
    if (!self)
        return;
    journal_unlock(self);
    EACH(const char, folder, self->staging)
        staging_remove(self, folder);
    string_map_free(&self->known_folders, NULL);
    self->journal_state = NULL;
    self->view_database = NULL;
    string_map_free(&self->folder_owners, NULL);
    self->blocked = self->staging = self->listings = (list){0};
}

void warehouse_close(session *owner)
{
    warehouse *self = owner->warehouse;
    if (!self)
        return;
    if (self->temporary_folder)
        staging_remove(self, self->temporary_folder);
    close_catalog(&self->catalog);
    close_catalog(&self->temporary);
    free(self->temporary_folder);
    free(self->source);
    free(self->root);
    free(self->control);
    free(self);
    owner->warehouse = NULL;
}

catalog *catalog_of(query *q, const catalog_table *of)
{
    warehouse *self = warehouse_of(q);
    if (of->is_temporary && !self->temporary)
        self->temporary = sqlite_catalog_open(q, "/", NULL);
    return of->is_temporary ? self->temporary : self->catalog;
}

const char *current_database(const query *q)
{
    const session *owner = q->session;
    const char *name = owner->warehouse ? owner->warehouse->view_database : NULL;
    name = name ? name : owner->database;
    return name ? name : "default";
}

table_name table_name_of(query *q, position place, const char *string)
{
    char *name = lower_case(q, string);
    const char *database = strchr(name, '.') ? strsep(&name, ".") : current_database(q);
    return (table_name){place, query_format(q, "%s", database), name};
}

void check_new_name(query *q, position place, const char *what, const char *name)
{
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (!size || name[size] || size > MAX_NAME_SIZE)
        query_fail(q, place,
                   "\"%.100s\" cannot name a %s; use up to %d letters, digits and underscores",
                   name, what, MAX_NAME_SIZE);
}

static void check_unblocked(query *q, const warehouse *self, const char *name)
{
    const char *cause = parameter_value(self->blocked, name);
    if (cause)
        query_fail(q, (position){0},
                   "an earlier statement's change to %s was cut short, and cannot be repaired "
                   "now: %s",
                   name, cause);
}

catalog_database *find_database(query *q, const char *name)
{
    warehouse *self = warehouse_of(q);
    check_unblocked(q, self, name);
    return ASK(self->catalog, q, get_database, name);
}

catalog_database *existing_database(query *q, position place, const char *name)
{
    catalog_database *found = find_database(q, name);
    if (!found) {
        catalog *all = warehouse_of(q)->catalog;
        query_fail_unknown(q, place, "database", name, all->operations->database_names(all, q));
    }
    return found;
}

catalog_table *find_stored_table(query *q, table_name name)
{
    warehouse *self = warehouse_of(q);
    check_unblocked(q, self, query_format(q, "%s.%s", name.database, name.name));
    catalog_table *found =
        self->temporary ? ASK(self->temporary, q, get_table, name.database, name.name) : NULL;
    return found ? found : ASK(self->catalog, q, get_table, name.database, name.name);
}

catalog_table *existing_table(query *q, table_name name)
{
    catalog_table *found = find_stored_table(q, name);
    if (found)
        return found;
    existing_database(q, name.place, name.database);
    query_fail_unknown(q, name.place, "table", name.name, all_table_names(q, name.database, NULL));
}

list all_table_names(query *q, const char *database, const char *type)
{
    warehouse *self = warehouse_of(q);
    list all = ASK(self->catalog, q, table_names, database, type);
    if (!self->temporary)
        return all;
    list temporary = ASK(self->temporary, q, table_names, database, type);
    EACH(const char, name, temporary)
        if (!ASK(self->catalog, q, get_table, database, name))
            list_add(q, &all, name);
    sort_names(all);
    return all;
}

static mr_value layout_of(query *q, const catalog_table *of)
{
    catalog_table fixed = *of;
    fixed.parameters = (list){0};
    fixed.owner = NULL;
    encoder bytes = {q, .root = NULL};
    encode_table(&bytes, &fixed);
    return encoder_finish(&bytes);
}

catalog_table *unchanged_table(query *q, position place, const catalog_table *of)
{
    catalog_table *now = find_stored_table(q, (table_name){place, of->database, of->name});
    const mr_value before = layout_of(q, of);
    const mr_value after = now ? layout_of(q, now) : mr_string("");
    if (before.size != after.size || memcmp(before.data, after.data, before.size) != 0)
        query_fail(q, place, "another statement has just dropped or altered %s; run this one again",
                   table_full_name(q, of));
    return now;
}

const char *user_name(query *q)
{
    const char *name = environment_or("HADOOP_USER_NAME", NULL);
    return name ? name : adopted(q, expand_references(&q->task->properties, "${user.name}"));
}
