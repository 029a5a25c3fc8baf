/*
 * rows.h - the rows that describe a job in the history, and their stored form.
 *
 * A job's file holds HISTORY_MARK, the format's version, and then rows, which are only appended.
 * A row is its kind, its size and its fields. New kinds and new fields go at the end of their
 * lists. A reader skips those that it does not know, takes missing fields as empty, and stops at a
 * truncated row. A row with an `index` replaces the earlier row of its kind with that index.
 *
 * Times are microseconds since the job's start. An `index` counts from 0, and steps from 1.
 */
#ifndef CORE_ROWS_H
#define CORE_ROWS_H

#include "base/wire.h"

#define HISTORY_MARK "mrjob history\n"

enum { HISTORY_VERSION = 1, ALL_DONE = 10000 };

#define STATE_QUEUED "queued" /* an attempt, on a cluster */
#define STATE_RUNNING "running"
#define STATE_SUCCEEDED "succeeded"
#define STATE_FAILED "failed"
#define STATE_KILLED "killed"
/* These are never stored: the reader infers them. */
#define STATE_DIED "died"       /* a job whose driver is gone and recorded no end */
#define STATE_UNKNOWN "unknown" /* the same on another host, whose locks we may not see */
#define STATE_STOPPED "stopped" /* an attempt or a phase that was running when the job ended */
#define STATE_WAITING "waiting" /* a step that has yet to start */
#define STATE_NOT_STARTED "not started" /* the same, once the job has ended */
#define STATE_SKIPPED "skipped"         /* a variant of a step that was not chosen */
#define STATE_REUSED "reused"           /* a step that an earlier run finished */

typedef enum row_kind {
    ROW_JOB = 1,
    ROW_INPUT,
    ROW_SETTING,
    ROW_STEP,
    ROW_PHASE,
    ROW_ATTEMPT,
    ROW_KEY,
    ROW_COUNTER,
    ROW_EDGE,
    ROW_OUTPUT,
    ROW_KINDS
} row_kind;

typedef struct job_row {
    uint64_t index; /* always 0 */
    const char *id;
    const char *name;
    const char *state;
    const char *message;
    uint64_t started_us; /* since 1970 */
    uint64_t elapsed_us;
    const char *host;
    const char *boot_id;
    uint64_t pid;
    const char *directory;
    const char *output;
    const char *runner;
    uint64_t workers;
    uint64_t memory;
    uint64_t input_count;
    uint64_t omitted; /* rows left out because the file was full */
} job_row;

typedef struct input_row {
    const char *path;
    uint64_t step; /* release 0.1.0 stored none, which is read as step 1 */
} input_row;

typedef struct given_row {
    uint64_t step;
    const char *name;
    const char *value;
} given_row;

typedef struct step_row {
    uint64_t index;
    const char *name;
    const char *folder; /* holds the logs of its running attempts */
    uint64_t reducers;
} step_row;

typedef struct phase_row {
    uint64_t index;
    uint64_t step;
    const char *kind;
    const char *state;
    uint64_t started_us;
    uint64_t elapsed_us;
    uint64_t tasks;
    uint64_t tasks_done;
    uint64_t bytes_done; /* in this run */
    uint64_t done;       /* out of ALL_DONE */
    uint64_t left_us;    /* 0 if there is no estimate yet */
} phase_row;

typedef struct attempt_row {
    uint64_t index;
    uint64_t step;
    const char *kind;
    uint64_t task;
    uint64_t attempt;
    const char *state;
    const char *host;
    uint64_t started_us;
    uint64_t elapsed_us;
    uint64_t bytes_in;
    uint64_t records_in;
    uint64_t records_out;
    uint64_t spills;
    uint64_t spilled_bytes;
    const char *message;
    const char *details;
    uint64_t log_size; /* of the whole log */
    uint64_t log_kept;
    wire log;          /* the last log_kept bytes */
    uint64_t splits;   /* how many a map reads; 0 if not stored */
    const char *input; /* the path of the first split */
    uint64_t input_start;
    uint64_t input_length; /* in bytes; 0 if the input is not a file */
} attempt_row;

typedef struct key_row {
    uint64_t step;
    uint64_t reducer;
    const char *key; /* shortened and escaped */
    uint64_t values;
} key_row;

typedef struct counter_row {
    uint64_t step;
    const char *group;
    const char *name;
    int64_t value;
} counter_row;

/* Step `to` reads what step `from` writes. Release 0.1.0 stored no edges or outputs:
 * its jobs are chains, and the reader adds those rows. */
typedef struct edge_row {
    uint64_t from;
    uint64_t to;
    const char *kind;   /* "file", "shuffle" or "broadcast" */
    const char *output; /* a named output of `from`, or "" for its part files */
    const char *alias;  /* of a broadcast, or "" */
} edge_row;

typedef struct output_row {
    uint64_t step;
    const char *name; /* a named output, or "" for the step's part files */
    const char *path;
} output_row;

typedef enum stored_form { FIELD_NUMBER, FIELD_SIGNED, FIELD_TEXT, FIELD_BYTES } stored_form;

typedef struct row_field {
    const char *name;
    stored_form form;
    size_t offset;
} row_field;

typedef struct row_layout {
    const char *plural;
    size_t size;
    bool indexed;
    const row_field *fields; /* ends with one that has no name */
} row_layout;

const row_layout *row_layout_of(row_kind kind);

/* Appends a row, with secrets masked and overlong text cut. NULL text is stored as "". */
void row_encode(row_kind kind, const void *row, mr_buffer *out);
/* Fills a row, whose text points into `fields`. Missing text is "", never NULL. */
void row_decode(row_kind kind, wire fields, void *row);

#endif
