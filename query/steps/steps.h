/* steps.h - turns a plan into MapReduce steps, each an ordinary job in C. */
#ifndef QUERY_STEPS_H
#define QUERY_STEPS_H

#include "query/codegen/code.h"
#include "query/plan/relation.h"

#define BUCKETS_OUTPUT "buckets"

#define SETTING_BALANCE "mrjob.input.parquet.balance"

typedef struct step_setting {
    const char *name;
    const char *value;
} step_setting;

/* A mapper, and what it reads: a table, an earlier step's output, or else one empty record. */
typedef struct step_input {
    const table *table;
    struct query_step *from;
    code *mapper;
    bool has_conditions; /* by which its scan may skip rows */
} step_input;

typedef enum step_reducers { NO_REDUCERS, ONE_REDUCER, MANY_REDUCERS } step_reducers;

typedef struct query_step {
    const char *job;         /* also the alias of its output, if that is broadcast */
    const char *description; /* the part of the query that it does */
    size_t index;            /* in the list of steps, from 0 */
    list inputs;             /* of step_input */
    list shuffles;           /* of query_step: those whose output goes to its reducers */
    list broadcasts;         /* of query_step */
    list probed;             /* those of them that it holds in memory */
    step_reducers reducers;
    code *reducer;
    size_t added_windows; /* that it sorts after its own work */
    list job_fields;      /* of its MR_JOB, as C */
    list settings;        /* of step_setting */
    /* If its output is broadcast: the join's number in the query, from 1. Otherwise 0. */
    int join;
    /* Unless 0, what it broadcasts is its named output BUCKETS_OUTPUT, of at most this size. */
    uint64_t max_bucketed_bytes;
    /* A branch is no step of its own. Its `reducer` is a function that the code of its trunk calls
     * for each row, and its output is the trunk's named output `job`. */
    struct query_step *trunk;
    list branches; /* of query_step */
} query_step;

typedef struct step_limits {
    uint64_t broadcast_bytes; /* a join's side that is likely to be larger is shuffled */
    list oversized;           /* of int: the numbers of the joins whose sides proved larger */
    int reducers;             /* the most that a step may have */
    list names;               /* given so far; steps that are made again keep theirs */
    int rounds;               /* how often steps have been made */
    uint64_t bucket_bytes;    /* the same limit for one bucket of a side */
} step_limits;

/* The steps of a plan from plan_query, each after those that it needs. The last one writes the
 * result: null keys, and rows of `result`, a struct with the plan's columns. */
list make_steps(query *q, relation *root, const mr_schema *result, step_limits *limits);

typedef struct query_output {
    relation *rows;
    const mr_schema *result; /* as above, or the type of its only column, to write bare values */
    query_step *step;        /* the one whose parts it is */
} query_output;

/* The same for the inputs of a planned RELATION_OUTPUTS. Sets each query_output's step. */
list make_output_steps(query *q, list outputs, step_limits *limits);

/* Whether its own functions call a user's C function or script. */
bool calls_users_code(query *q, const query_step *step);
/* Appends the C file that holds these steps' jobs, and adds the words that it needs for linking. */
void write_steps(query *q, list steps, mr_buffer *source, list *libraries);

#endif
