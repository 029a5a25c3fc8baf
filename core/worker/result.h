/* result.h - what an attempt tells the driver. Without this record it has not succeeded. */
#ifndef CORE_RESULT_H
#define CORE_RESULT_H

#include "base/framed_record.h"
#include "skipping/skipping.h"

enum { RECORD_SHOWN = 200, TRACE_SIZE = 4096, INPUT_NAME_SIZE = 1024 };

/* It holds no pointers, so that a signal handler can fill it and processes can share it. */
typedef struct failure {
    char message[TASK_MESSAGE_SIZE]; /* "" if there was only a signal */
    int signal;                      /* or 0 */
    int lost_map;                    /* or -1 */
    int file_errno;                  /* of the file call that failed, or 0 */
    bool of_machine;                 /* files or memory failed, so no record is to blame */
    bool has_record;                 /* job code was processing one record or one key */
    bool is_over_skip_limit;
    uint64_t ordinal;
    uint64_t offset;
    uint64_t row;                      /* from 1, in a file that numbers its rows; otherwise 0 */
    char input[INPUT_NAME_SIZE];       /* "" outside a map */
    char record[RECORD_SHOWN * 5 + 8]; /* a key and a value, shortened and escaped */
    char status[sizeof(((mr_task *)0)->status)];
    char trace[TRACE_SIZE]; /* one frame a line */
    /* The ordinals on which job code called mr_fail, ascending. */
    uint64_t suspects[MAX_SUSPECTS];
    size_t suspect_count;
} failure;

/* Writes a whole failure record. Every result record starts with a flag for success. */
void failure_encode(const failure *self, mr_buffer *out);
/* Reads that flag, and the failure if there is one. Returns true for success. */
bool failure_decode(failure *self, wire *in);
/* Says in a phrase what happened, such as "crashed with SIGSEGV (Segmentation fault)". */
void failure_describe(const failure *self, mr_buffer *out);
/* Fills in the message for a process that left no record. `status` is as from waitpid, and `folder`
 * is where the record was to go. */
void failure_from_status(failure *self, int status, const char *folder);

/* What follows the flag in a successful attempt's record. It borrows from the encoded bytes. */
typedef struct result {
    uint64_t key; /* the task spec's */
    wire counters;
    wire read; /* the names of the properties that it read */
    wire files;
    wire segments;
    wire stats; /* see shuffle/task_stats.h */
    wire dependencies;
} result;

void result_encode(const result *self, mr_buffer *out);
bool result_decode(result *self, wire *in);

/* Appends the names of the user's properties that have been read. */
void read_properties_encode(const properties *all, mr_buffer *out);
void read_properties_merge(string_map *all, wire in);

#endif
