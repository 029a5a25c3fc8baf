/* requests.h - the requests that a step's coordinator answers, and its side of them. */
#ifndef CORE_REQUESTS_H
#define CORE_REQUESTS_H

#include "driver/coordinator/coordinator.h"
#include "driver/coordinator/edges.h"

/* A request is its step, its kind and then what it takes. Every answer starts with the step's
 * properties and the names of those that were read, each with its size in front. Edges go in the
 * plan's order. */
typedef enum request_kind {
    /* Takes the step's folder, and the same on this machine. Gives these fields of step_state:
     * name, has_no_folder, has_job_hooks, has_named_outputs, format and partitions. */
    REQUEST_LOAD,
    /* Takes the output that --new-files appends to, or NULL, and the paths of the outputs that will
     * be replaced. For --new-files, gives the number of files in use and the read_inputs entries.
     */
    REQUEST_LIST,
    /* Takes the names of the key and value types of each edge into the step. Gives the same for
     * each edge from it, with their size in front; the number of reducers; the step's digest;
     * whether that covers everything; its dependencies; and the shipped plugins that it uses. */
    REQUEST_RESOLVE,
    /* Takes the number of workers and, for each edge into the step, the path and name of each file
     * and then NULL. Gives the number of reducers, the maps and the sample tasks (see splits.h). */
    REQUEST_SPLIT,
    REQUEST_BEGIN,
    REQUEST_COMMIT, /* takes the winning attempt of each task */
    REQUEST_ABORT
} request_kind;

typedef struct coordinator_job {
    const plan *plan;
    const char *id;
    const char *scratch;             /* its folder */
    const char *local_scratch;       /* its folder on this machine */
    bool is_remote;                  /* attempts run on a cluster's nodes */
    struct coordinator_state *steps; /* starts as NULL */
} coordinator_job;

/* Its context is a coordinator_job. */
answer_fn answer_request;

#endif
