/* relation.h - the relational plan that a parser builds, the planner rewrites, and steps run. */
#ifndef QUERY_RELATION_H
#define QUERY_RELATION_H

#include "query/plan/buckets.h"

struct relation;

typedef struct table {
    const char *name;
    const char *path;
    const mr_schema *schema;
    uint64_t bytes;
    uint64_t rows; /* exact if the files declare it, and otherwise an estimate */
    /* Unless NULL, its input format, with settings ("name=value") in place of the session's. */
    const char *format;
    list settings;
    const subtype *subtypes; /* for each field, or NULL */
    bucketing buckets;
    list files; /* unless empty, the paths that are read in place of `path` */
    /* For a view: gives its rows. */
    struct relation *(*expand)(query *q, const struct table *self, position place);
    /* For a table that is not listed yet: gives what takes the place of a scan, with its columns.
     * It may leave out rows that fail `condition`, which may be NULL. */
    struct relation *(*narrow)(query *q, struct relation *scan, const expression *condition);
} table;

/* Each kind names the fields of `relation` that it uses, and then the columns that it gives. */
typedef enum relation_kind {
    /* table and fields: a column for each field. */
    RELATION_SCAN,
    /* rows: a column for each of a row's expressions. */
    RELATION_VALUES,
    /* shared: new columns for those of a relation that may be used in several places. */
    RELATION_SHARED,
    /* condition: the input's. */
    RELATION_FILTER,
    /* definitions: only theirs. A definition may pass on a column of the input as itself. */
    RELATION_PROJECT,
    /* join, the condition if any, and a mark: see join_kind. */
    RELATION_JOIN,
    /* keys, definitions of aggregates, and perhaps sets and a mark: theirs, in that order. */
    RELATION_AGGREGATE,
    /* definitions whose windows have one partition and order: the input's, then theirs. */
    RELATION_WINDOW,
    /* generator and is_outer: the input's, then those generated. */
    RELATION_GENERATE,
    /* script, whose input is the input's columns: those that it prints. */
    RELATION_TRANSFORM,
    /* Two or more inputs with the same schemas, matched by position: new columns. */
    RELATION_UNION, /* keeps all rows */
    RELATION_INTERSECT,
    RELATION_EXCEPT, /* these two have two inputs, and use keeps_duplicates */
    /* order: the input's. Only a project, filter or limit above it keeps the order. */
    RELATION_SORT,
    /* partition and order, as DISTRIBUTE BY and SORT BY: the input's. */
    RELATION_DISTRIBUTE,
    /* limit and offset: the input's. */
    RELATION_LIMIT,
    /* The results of several queries, as its inputs, each in its own order: no columns. */
    RELATION_OUTPUTS
} relation_kind;

/* The first four give the columns of both inputs, and the next two those of the left. */
typedef enum join_kind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,
    JOIN_ANTI,
    /* Only the planner makes these, from subqueries. */
    JOIN_SINGLE, /* as JOIN_LEFT, but a second match fails the query */
    JOIN_MARK    /* the left's columns, and the mark: whether the row has a match; never null */
} join_kind;

typedef struct shared_relation {
    const char *name;
    struct relation *root;
    /* The planner's. */
    int uses;
    int branches;    /* the uses that could share one pass over it */
    bool *needed;    /* for each column */
    bool is_counted; /* some use cares how often a row comes */
} shared_relation;

typedef struct script {
    const char *command;
    const char *input_delimiter;
    const char *output_delimiter;
    bool uses_shell;
    bool last_takes_rest; /* its last column gets the rest of the line, delimiters included */
} script;

/* A grouping set has a bit for each key. */
enum { MAX_SET_KEYS = 63 };

typedef struct relation {
    relation_kind kind;
    position place;
    int depth;
    list inputs;  /* of relation */
    list columns; /* of column: what it gives, in order */

    const table *table;
    const size_t *fields; /* for each column, its number in the table; see SQL_FIELD_SHIFT */
    list rows;            /* of list of expression */
    shared_relation *shared;
    const expression *condition;
    list definitions; /* of definition */
    join_kind join;
    const column *mark;
    list keys; /* of definition */
    /* Grouping sets. Each is a number with a 1 for each key that is left out, the first key's
     * highest. That key is null, and the mark is that number, as Hive's GROUPING__ID. A set with
     * no keys gives a row even if the input has none. */
    const uint64_t *sets;
    size_t set_count;
    const expression *generator; /* a call of a table function */
    bool is_outer;               /* a row that generates none gives one of nulls */
    script script;
    bool keeps_duplicates;
    list partition; /* of expression */
    list order;     /* of sort_key */
    int64_t limit;  /* INT64_MAX for none */
    int64_t offset;
    const definition *limited; /* of a window: no row is needed in which this is over `limit` */

    /* The planner's estimates. */
    double estimated_rows;
    double estimated_bytes;
    /* Unless 0, a bit for each key or value of the windows' partition that chooses a row's reducer,
     * the first one's lowest. Any of them give the same result. */
    uint64_t spread;
} relation;

static inline relation *relation_input(const relation *self, size_t index)
{
    return self->inputs.items[index];
}

/* Whether the rows of its inputs reach a join before any shuffle, given that for its own. */
static inline bool joins_its_input(const relation *self, bool is_joined)
{
    bool passes_rows = self->kind == RELATION_FILTER || self->kind == RELATION_PROJECT ||
                       self->kind == RELATION_GENERATE || self->kind == RELATION_UNION;
    return self->kind == RELATION_JOIN || (is_joined && passes_rows);
}

/* A copy of `model`. For the kinds whose columns follow from the other fields, it sets them. */
relation *relation_new(query *q, const relation *model);
/* Sets those columns again, after a change. */
void relation_refresh(query *q, relation *self);

/* Gives `input` itself if the condition is NULL. */
relation *relation_filter(query *q, relation *input, const expression *condition);
relation *relation_project(query *q, relation *input, list definitions);
/* Only these of the input's columns. */
relation *relation_keep(query *q, relation *input, list columns);
/* The input's columns as these, by position. */
relation *relation_rename(query *q, relation *input, list columns);
relation *relation_use(query *q, shared_relation *shared, position place);
relation *relation_join(query *q, join_kind join, relation *left, relation *right,
                        const expression *condition);
/* The distinct rows, in new columns. */
relation *relation_distinct(query *q, relation *input);
/* New columns with the names and schemas of these. */
list columns_like(query *q, list columns);

/* The size of the tables below it, without those of shared relations. */
uint64_t scanned_bytes(const relation *rows);
/* The estimated rows of its largest table. If it has lost few of those, it would filter out little.
 */
double unfiltered_rows(const relation *rows);

/* Rewrites the expressions of this one relation, in place. */
void relation_rewrite(query *q, relation *self, rewrite_fn *rewrite, void *context);
/* The same for its inputs too, but not for shared relations or subqueries. */
void relation_rewrite_tree(query *q, relation *self, rewrite_fn *rewrite, void *context);

#endif
