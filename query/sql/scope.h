/* scope.h - the names that an expression may use, and the binder's parts that look them up. */
#ifndef QUERY_SCOPE_H
#define QUERY_SCOPE_H

#include "query/sql/syntax.h"

typedef struct scope_entry {
    const char *qualifier; /* its table's name, or NULL */
    const char *name;
    const expression *value;
    bool needs_table; /* a key of JOIN USING, which another entry stands for */
} scope_entry;

/* A query of a WITH clause. It is bound when it is first used. */
typedef struct with_entry {
    const named_query *syntax;
    struct with_entry *earlier;
    shared_relation *shared;
} with_entry;

/* A column of the SELECT list. */
typedef struct selected {
    const term *syntax; /* NULL if it came from * or a table function */
    definition *defined;
} selected;

/* What a name in a clause means if it is both selected and a column of FROM. */
typedef enum alias_rule {
    ALIASES_HIDDEN,
    ALIASES_LAST,        /* GROUP BY, and inside an aggregate or window */
    ALIASES_UNLESS_KEYS, /* HAVING, and QUALIFY after GROUP BY */
    ALIASES_FIRST        /* ORDER BY */
} alias_rule;

typedef struct scope {
    query *q;
    const struct scope *outer;
    with_entry *with;
    list entries;            /* of scope_entry */
    list windows;            /* of window_syntax */
    const char *empty_table; /* the table of FROM, if it has no columns */

    list selected; /* of selected */
    alias_rule aliases;
    bool is_after_select; /* the selected columns exist, so an alias need not be computed again */
    list keys;            /* of definition */
    const column *grouping_id;

    const char *clause; /* for messages */
    bool allows_aggregates;
    bool allows_windows;
    const term *generator; /* the one term that may call a table function */
} scope;

/* bind_term.c */
const expression *bind_term(const scope *in, const term *syntax);
/* NULL for NULL. */
const expression *bind_condition(const scope *in, const term *syntax);
/* The entries that * or t.* stands for. */
list bind_star(const scope *in, const term *star);
/* The entry with this name in this one scope, or NULL. `qualifier` may be NULL. */
const scope_entry *scope_find(const scope *in, position place, const char *qualifier,
                              const char *name);
/* The selected column with this name, or NULL. */
const selected *scope_find_selected(const scope *in, position place, const char *name);

/* bind_source.c */

/* Sets the scope's entries. */
relation *bind_source(scope *in, const source_syntax *syntax);
/* All the rows and columns of a table or view. */
relation *relation_of_table(query *q, const table *of, position place);
/* Binds what follows FROM once, and gives a source for several queries that share its rows. */
const source_syntax *share_source(query *q, with_entry *with, const source_syntax *syntax);
/* An entry for each column. Unless `names` is empty, it renames them. */
list entries_of(query *q, position place, const char *qualifier, list columns, list names);
/* Cuts the texts from a file or a script to their columns' char or varchar. */
relation *relation_fit_lengths(query *q, relation *rows);
/* New columns for what a table function gives. */
list generated_columns(query *q, const expression *generator, list names);
relation *relation_generate(query *q, relation *input, const expression *generator, list columns,
                            bool is_outer);

/* bind_select.c */

/* SELECT with its ORDER BY or the like, but not its LIMIT. */
relation *bind_select(scope *in, const query_syntax *syntax);
/* ORDER BY or the like over a relation's own columns. */
relation *bind_order(const scope *in, relation *input, const query_syntax *syntax);

/* bind_query.c */

/* Gives a query's plan. `outer` and `with` are NULL at the top. */
relation *bind_query(query *q, const scope *outer, with_entry *with, const query_syntax *syntax);
/* The rows as they leave the query: see make_printable. */
relation *relation_printable(query *q, relation *input);

#endif
