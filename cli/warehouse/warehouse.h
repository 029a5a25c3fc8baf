/* warehouse.h - a session's catalogue: opening it, finding objects by name, and where they lie. */
#ifndef CLI_WAREHOUSE_WAREHOUSE_H
#define CLI_WAREHOUSE_WAREHOUSE_H

#include "cli/sql/session.h"
#include "cli/warehouse/catalog.h"
#include "cli/warehouse/files.h"

#define SETTING_WAREHOUSE "mrjob.sql.warehouse"
#define SETTING_JOURNAL "mrjob.sql.journal"

typedef struct warehouse {
    char *source; /* the folder or the metastore's URIs, as they were set */
    catalog *catalog;
    bool is_metastore;
    bool is_unsaved; /* nothing has been created yet, so the catalogue is in memory */
    char *root;      /* the folder, or the location of a metastore's default database */
    char *control;   /* the folder for our own files */
    catalog *temporary;
    char *temporary_folder;

    /* For the current statement. */
    const char *journal_state; /* NULL until the statement uses the catalogue */
    list blocked;              /* of parameter: a name whose change cannot be finished, and why */
    struct destination *lock;
    list listings;             /* see scans.c */
    string_map folder_owners;  /* likewise */
    const char *view_database; /* that of the view which is being bound, or NULL */
    list staging;              /* of paths */
    string_map known_folders;  /* that exist, or that the change will make */
} warehouse;

typedef struct table_name {
    position place;
    const char *database;
    const char *name;
} table_name;

/* Opens the catalogue if need be, and first finishes or undoes what killed statements have left. */
warehouse *warehouse_of(query *q);
/* Replaces a catalogue that is unsaved by its file. */
void warehouse_save(query *q, warehouse *self);
/* Releases what the statement holds. It does not fail. */
void warehouse_end_statement(query *q);
void warehouse_close(session *owner);

/* ASK(of, q, get_table, database, name) calls an operation of a catalogue. */
#define ASK(of, q, operation, ...) ((of)->operations->operation(of, q, __VA_ARGS__))
catalog *catalog_of(query *q, const catalog_table *of);

/* A property's trimmed value, or NULL if it is unset or empty. */
const char *warehouse_setting(query *q, const char *name);
const char *user_name(query *q);
const char *current_database(const query *q);
/* From "table" or "database.table". */
table_name table_name_of(query *q, position place, const char *string);
/* Refuses a new name that could not be a folder's. `what` is "table" or "database". */
void check_new_name(query *q, position place, const char *what, const char *name);

/* The first of each pair gives NULL where the second fails. A temporary table hides another. */
catalog_database *find_database(query *q, const char *name);
catalog_database *existing_database(query *q, position place, const char *name);
catalog_table *find_stored_table(query *q, table_name name);
catalog_table *existing_table(query *q, table_name name);
/* The temporary tables too. `type` may be NULL. */
list all_table_names(query *q, const char *database, const char *type);

/* The table as it is now. Fails if another statement has dropped or altered it. */
catalog_table *unchanged_table(query *q, position place, const catalog_table *of);

/* definitions.c */
bool is_view(const catalog_table *of);
/* Whether dropping it deletes its folder. */
bool owns_data(const catalog_table *of);
/* Refuses by name a transactional table, and whatever else we can neither read nor write. */
void check_supported(query *q, position place, const catalog_table *of);
/* Also refuses a view, and a table that has no files. `action` is such as "LOAD DATA". */
void check_has_files(query *q, position place, const catalog_table *of, const char *action);
const mr_schema *schema_of_column(query *q, position place, const catalog_column *of);
/* What the schema does not say of a char or varchar. */
subtype subtype_of_column(const catalog_column *of);
/* The stored columns, and then the partition keys. */
list all_columns(query *q, position place, const catalog_table *of);
/* A struct. */
const mr_schema *schema_of_columns(query *q, position place, list columns);
/* A struct as --schema spells it. */
const char *columns_text(query *q, const mr_schema *of);
/* Notes the time of a change. If it `changes_rows`, also removes the statistics, from which Hive
 * would answer a count. */
void touch_parameters(query *q, list *parameters, bool changes_rows);

/* locations.c */
const char *default_database_location(query *q, const char *name);
const char *default_table_location(query *q, position place, const catalog_table *of);
/* Refuses to delete what a folder holds if that is more than the data of `owner`, which may be
 * NULL. */
void check_own_folder(query *q, position place, const char *folder, const catalog_table *owner);

#endif
