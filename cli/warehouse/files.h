/* files.h - paths and files for statements. Results are in the statement's memory, and a failure
 * jumps out. */
#ifndef CLI_WAREHOUSE_FILES_H
#define CLI_WAREHOUSE_FILES_H

#include "context/error.h"
#include "io/listing.h"
#include "io/paths.h"
#include "query/plan/query.h"

/* Calls `work`, and gives the message with which it failed, or NULL. */
const char *failure_of(query *q, void (*work)(query *q, void *context), void *context);
/* Fails with the task's message, or with the error's, unless the call has succeeded. */
void must(query *q, bool succeeded);
void must_with(query *q, bool succeeded, const error *err);
/* Frees a new string, and gives a copy. */
char *adopted(query *q, char *string);

char *path_in(query *q, const char *folder, const char *name);
/* From the root, with no "." or ".." and no slash at the end. As in Hive, a path with no scheme is
 * on fs.defaultFS unless it `is_local`. */
const char *absolute_path(query *q, position place, const char *given, bool is_local);
/* As Hive shows a location: a local one starts with "file:". */
const char *shown_location(query *q, const char *location);

mr_file_kind kind_of_path(query *q, const char *path);
/* A folder's own entries as listed_files with whole paths; none if it is missing. */
list folder_entries(query *q, const char *folder, bool with_hidden);
/* The listed_files that a query on a file, folder or glob reads. */
list input_files(query *q, const char *path);
/* The same for a folder; none if it is missing. */
list data_files(query *q, const char *folder);
/* Whether one rename takes `from` to a path in `folder`, which may not exist yet. */
bool can_rename(query *q, const char *from, const char *folder);
/* Fails the task instead of jumping, so a child process may call it. */
bool copy_file(mr_task *task, const char *from, const char *to);

#endif
