/*
 * query.h - what every stage of compiling one statement shares: memory, lists and failure.
 *
 * All that a statement allocates is released with it, so a failure simply jumps back to its start.
 */
#ifndef QUERY_QUERY_H
#define QUERY_QUERY_H

#include <mr.h>
#include <setjmp.h>
#include <stdarg.h>

/* Stages recurse over the statement, so these bound their stack and their time. */
enum { MAX_QUERY_BYTES = 4 << 20, MAX_QUERY_DEPTH = 500, MAX_QUERY_NODES = 2000000 };

/* A place in the user's text, from 1. Line 0 stands for none. */
typedef struct position {
    int line;
    int column;
} position;

/* Pointers, in the statement's memory. A copy of a list shares its items: append to only one. */
typedef struct list {
    void **items;
    size_t count;
    size_t capacity;
} list;

typedef struct query {
    mr_task *task;
    mr_arena memory;
    int columns; /* how many have been made */
    int nodes;   /* likewise, expressions and relations */
    int binding_depth;
    mr_value now; /* current_timestamp, once it has been asked for */

    /* The session's tables. An unknown name fails, and may be a misspelling of one of `others`. */
    const struct table *(*find_table)(struct query *q, position place, const char *name,
                                      bool is_path, list others);
    /* Optional. A table's options, as for mr_table_describe, so that the planner can look at it. */
    const char *const *(*table_options)(struct query *q, const struct table *read,
                                        const char **format);
    /* The session's functions; NULL for an unknown name. */
    const struct function *(*find_user_function)(struct query *q, const char *name);
    /* Optional. What messages call the statement at a place, such as "alias B"; or NULL. */
    const char *(*name_at)(struct query *q, position place);
    void *session;
    const char *database; /* the current one, or NULL for the default */

    jmp_buf on_failure;
    const char *failure; /* NULL if the message is the task's */
    position failure_place;
} query;

/* Sets the failure and jumps to on_failure. */
__attribute__((noreturn, cold))
MR_PRINTF(3, 4) void query_fail(query *q, position place, const char *format, ...);
/* The same for a failed SDK call: the message is the task's. */
__attribute__((noreturn, cold)) void query_fail_with_task(query *q, position place);
/* Fails with "there is no WHAT named NAME", and suggests the nearest of `known`, a list of strings.
 */
__attribute__((noreturn, cold)) void query_fail_unknown(query *q, position place, const char *what,
                                                        const char *name, list known);
/* Counts a new node of this depth against the limits. */
void query_count_node(query *q, position place, int depth);

/* Zeroed memory. */
void *query_alloc(query *q, size_t size);
void *query_copy(query *q, const void *data, size_t size);
/* NEW(q, column, .name = "id") makes a struct with these fields. */
#define NEW(q, type, ...) ((type *)query_copy(q, &(type){__VA_ARGS__}, sizeof(type)))
/* A copy with a NUL after it. */
char *query_string(query *q, const char *data, size_t size);
MR_PRINTF(2, 3) char *query_format(query *q, const char *format, ...);
char *query_format_list(query *q, const char *format, va_list arguments);
/* A copy with ASCII letters in lower case. */
char *lower_case(query *q, const char *string);
/* A list of strings as one. */
char *query_join(query *q, list strings, const char *between);

void list_add(query *q, list *self, const void *item);
void list_add_all(query *q, list *self, list more);
bool list_holds(list self, const void *item);
/* -1 if it does not hold the item. */
long list_index(list self, const void *item);
list list_from(query *q, const void *const *items, size_t count);
/* LIST(q, a, b) makes a list of these items. */
#define LIST(q, ...)                                                                               \
    list_from(q, (const void *const[]){__VA_ARGS__},                                               \
              sizeof((const void *const[]){__VA_ARGS__}) / sizeof(void *))

/* EACH(column, each, columns) { ... } visits the items that a list has when the loop starts. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH(type, name, all)                                                                      \
    for (type * name, **name##_at = (type **)(all).items,                                          \
                      **name##_end = name##_at ? name##_at + (all).count : NULL;                   \
         name##_at != name##_end && (name = *name##_at, true); name##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
