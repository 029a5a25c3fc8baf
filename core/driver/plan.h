/*
 * plan.h - a job as plain data: a graph of steps, the edges between them, and its outputs.
 *
 * A step is one MapReduce: maps, and perhaps a shuffle and reducers. It writes its parts and any
 * named outputs. Each of those may feed any number of edges, or be one of the job's outputs. The
 * plan borrows everything that it points to.
 */
#ifndef CORE_PLAN_H
#define CORE_PLAN_H

#include "context/error.h"

enum { MAX_STEPS = 500 };

typedef struct plan_input {
    const char *path; /* a file, folder or glob, "-", or a name that its format owns */
    uint32_t source;  /* which of the step's input formats and mappers reads it; see step_source */
} plan_input;

/* An edge's records are kept as SequenceFiles in scratch until their last reader has finished. */
typedef enum edge_kind {
    EDGE_FILE,     /* they go to a mapper, after the step's own inputs */
    EDGE_SHUFFLE,  /* they go to the reducers, as if the step's map had emitted them */
    EDGE_BROADCAST /* every task gets all of them, as a folder in its distributed cache */
} edge_kind;

typedef struct plan_edge {
    edge_kind kind;
    size_t from;       /* an index into the steps */
    const char *name;  /* a named output of that step, or NULL for its parts */
    size_t to;         /* a later step */
    uint32_t source;   /* for EDGE_FILE, as in plan_input; not 0 if the step has inputs too */
    const char *alias; /* for EDGE_BROADCAST: the folder's name in the cache */
    /* For EDGE_BROADCAST: no task holds it in memory, so max_broadcast_bytes does not count it. */
    bool is_streamed;
    uint64_t max_bytes; /* unless 0, such a broadcast's own limit; past it the plan is revised */
} plan_edge;

typedef struct plan_step {
    /* Complete, with SETTING_JOB. Settings for the whole job are read from the first step. */
    const properties *settings;
    const plan_input *inputs;
    size_t input_count;
    /* Unless 0, the step gets a reducer for each this many bytes of its input, up to the number
     * that it would otherwise have. */
    uint64_t bytes_per_reducer;
    /* Unless NULL, one of the edges into the step, which then runs only if that edge's size lies
     * from min_bytes to max_bytes. Steps with ranges that do not overlap are variants: ways to do
     * the same work, of which the real size picks one. Variants may share an output. A step that is
     * skipped writes nothing, so its edges and any output of its own are empty. */
    const plan_edge *condition;
    uint64_t min_bytes;
    uint64_t max_bytes;
    /* Unless 0, the most that all broadcasts into the step may hold. Past it the plan is revised.
     */
    uint64_t max_broadcast_bytes;
    /* It runs only our code, and its output needs no abort. So such steps share a coordinator, and
     * one process may run several of their attempts. It gets a broadcast of one file as that
     * file, and not as a folder. */
    bool shares_processes;
    bool is_dropped; /* by a revision; it will not be started */
} plan_step;

/* What becomes of a folder that exists. */
typedef enum output_mode {
    OUTPUT_AS_SET, /* as --append and --overwrite say */
    OUTPUT_NEW,    /* the job is refused */
    OUTPUT_OVERWRITE,
    OUTPUT_APPEND,
    OUTPUT_OVERWRITE_PARTITIONS /* the files of each partition that the job writes are replaced */
} output_mode;

/* Files that go to no edge and no output are kept too: beside their step's parts if those are an
 * output, and otherwise in the folder _step-N of the first output. All folders commit together. An
 * output that is no folder commits just before them, and cannot be taken back. */
typedef struct plan_output {
    size_t step;
    const char *name; /* a named output of that step, or NULL for its parts */
    const char *path; /* a folder to create; for parts also "-", or a name that the format owns */
    output_mode mode; /* for a folder; of outputs that share one, the first decides */
    /* For OUTPUT_OVERWRITE_PARTITIONS, unless NULL: a folder that is emptied even if the job writes
     * nothing there, such as "year=2024/", or "" for the whole table. It need not have _SUCCESS. */
    const char *cleared;
} plan_output;

typedef struct plan {
    const plan_step *steps;
    size_t step_count;
    const plan_edge *edges;
    size_t edge_count;
    const plan_output *outputs;
    size_t output_count;
    /* Needed for max_broadcast_bytes. It is given the edge of the largest broadcast. It
     * gives a plan in which the step that was to read it is dropped, and that has more steps and
     * edges after these. The outputs may move to the new steps. NULL if the task has failed. */
    const struct plan *(*revise)(void *context, const plan_edge *oversized);
    void *context;
} plan;

/* How many steps it and its revisions may have. */
static inline size_t plan_capacity(const plan *self)
{
    return self->revise ? MAX_STEPS : self->step_count;
}

/* Refuses a plan that breaks the rules above. */
bool plan_check(const plan *self, error *err);

/* "file", "shuffle" or "broadcast". */
const char *edge_kind_name(edge_kind kind);
/* Whether both edges carry the same files. */
bool edges_share_files(const plan_edge *a, const plan_edge *b);
/* The first edge, or the output, that takes a step's named output or (for NULL) its parts. NULL if
 * there is none. */
const plan_edge *plan_edge_from(const plan *self, size_t step, const char *name);
const plan_output *plan_output_from(const plan *self, size_t step, const char *name);
/* Whether any of the step's files are an output of the job. */
bool plan_has_output(const plan *self, size_t step);
/* Whether the steps form one line, as `--then` builds. */
bool plan_is_chain(const plan *self);
/* Whether an output is standard output. */
bool plan_prints(const plan *self);

#endif
