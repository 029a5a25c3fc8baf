/* selection.h - what an input reads: URI#[SCHEMA.]TABLE or a query, and which columns and rows. */
#ifndef RELATIONAL_SELECTION_H
#define RELATIONAL_SELECTION_H

#include "base/sql_quote.h"

#define SELECTION_PROPERTIES(server)                                                               \
    {server ".query", "none", "The SELECT to read, for an input that names no table."},            \
        {server ".input.columns", "all", "The columns to read, between commas."},                  \
    {                                                                                              \
        server ".where", "none", "A condition in the server's SQL that rows must pass."            \
    }

enum { MAX_SPLITS = 100000 };

/* The property SERVER.NAME of an input or, if that is NULL, of the job. NULL if it is not set. */
const char *server_setting(mr_task *task, sql_dialect dialect, const mr_split *input,
                           const char *name);
bool server_flag(mr_task *task, sql_dialect dialect, const mr_split *input, const char *name,
                 bool fallback);

/* Appends a quoted name, and fails the task for one that the server would not take whole. */
void quote_name(mr_task *task, sql_dialect dialect, mr_value name, mr_buffer *sql);
/* The quoted name of the path's table or, given `sibling`, of that table in the same schema. The
 * caller frees it. */
char *quote_table(mr_task *task, sql_dialect dialect, const char *path, const char *sibling);

/* The parts of SELECT `columns` FROM `source` WHERE `condition`. */
typedef struct selection {
    char *columns;
    char *source;
    char *condition;
} selection;

selection selection_of(mr_task *task, sql_dialect dialect, const mr_split *input);
void selection_free(selection *self);

/* SERVER.splits, which is checked. */
int64_t split_count(mr_task *task, sql_dialect dialect, const mr_split *whole, int64_t fallback);

#endif
