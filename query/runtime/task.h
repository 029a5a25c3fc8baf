/*
 * task.h - what a query's generated job keeps for its attempt.
 *
 * query/runtime/ is the library that generated jobs are linked with. It sees only the SDK.
 */
#ifndef SQL_TASK_H
#define SQL_TASK_H

#include <mr.h>

/* The properties through which a step gets what is not in its code. */
#define SQL_PARAMETERS "mrjob.sql.parameters." /* then a job's name; see sql_start */
#define SQL_KEY_TYPE "mrjob.sql.key.type"
#define SQL_RESULT_TYPE "mrjob.sql.result.type"
#define SQL_BRANCHES "mrjob.sql.branches" /* the named outputs, with commas between */
#define SQL_LENIENT "mrjob.sql.lenient"
#define SQL_ZONE "hive.local.time.zone"
#define SQL_MEMORY "mrjob.sql.memory"

/* A number for a field of a table's column has 1 more than the field's above these bits. */
enum { SQL_FIELD_SHIFT = 32 };

extern mr_task *sql_task;
/* An overflow or a failed cast gives Hive's result. */
extern bool sql_is_lenient;
/* The name of the session's time zone, or NULL for UTC. */
extern const char *sql_zone;
/* What each hash table or buffer of the attempt may hold. */
extern size_t sql_memory;
/* For the values that are computed from one row of the input. */
extern mr_arena sql_scratch;
extern const char *sql_scratch_mark;

/* The named output of the code that is running, or NULL for the step's parts. */
extern const char *sql_branch;

MR_INLINE void sql_emit(mr_value key, mr_value value)
{
    if (sql_branch)
        mr_write(sql_task, sql_branch, key, value);
    else
        mr_emit(sql_task, key, value);
}

/* Begins a setup hook, and gives the job's parameters: the query's literals, and anything else that
 * holds users' text. The property is a list of TYPE=TEXT with commas between, in percent escapes.
 */
const mr_value *sql_start(mr_task *task, const char *job, size_t count);
/* Ends a setup hook. What it computed lasts as long as the task. */
void sql_keep_constants(void);
/* A job's .configure hook: sets the types that have users' names in them. */
void sql_configure(mr_task *task, mr_job *job);
/* Unless that hook changes them, a step shuffles and writes blocks; see blocks.h. */
#define SQL_STEP_FIELDS                                                                            \
    .configure = sql_configure, .key_type = "NullWritable", .value_type = "BytesWritable",         \
    .output_key_type = "NullWritable", .output_value_type = "BytesWritable"
/* The schema that a parameter spells. */
const mr_schema *sql_schema(mr_value text);

void sql_clear_scratch(void);

/* Call it before each row of the input. */
MR_INLINE void sql_next_row(void)
{
    if (MR_UNLIKELY(sql_scratch.next != sql_scratch_mark))
        sql_clear_scratch();
}

/* Fails the attempt, and gives a null. `place` is the query's line and column, or a null. */
__attribute__((cold)) MR_PRINTF(2, 3) mr_value sql_fail(mr_value place, const char *format, ...);

MR_INLINE bool sql_is_true(mr_value condition)
{
    return (condition.tag != 0) & (condition.integer != 0);
}

/* Fails unless the map's table is the one that the query was planned for. */
bool sql_check_table(mr_value schema_text);
/* Has the scan keep only the rows whose column, by its number, passes this test. */
void sql_require(size_t column, mr_comparison comparison, const mr_value *values, size_t count);

#endif
