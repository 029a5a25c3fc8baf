/*
 * step.h - one step of a job, resolved from the task's properties into plugin tables and types.
 *
 * The coordinator calls step_load, describes the inputs, then calls step_resolve, which writes its
 * decisions back as properties. An attempt that is given those properties calls step_open and
 * arrives at the same step.
 */
#ifndef CORE_STEP_H
#define CORE_STEP_H

#include "context/settings.h"
#include "context/task.h"

/* Set by the coordinator: the number of maps, and the bytes of all the step's inputs. */
#define SETTING_MAP_COUNT "mrjob.step.maps"
#define SETTING_INPUT_SIZE "mrjob.step.input.size"
/* Set by step_resolve. */
#define SETTING_PARTITION_TYPES "mrjob.step.partition.types"
#define SETTING_VALUE_TYPE "mrjob.step.value.type"
#define SETTING_OUTPUT_VALUE_TYPE "mrjob.step.output.value.type"

/* Followed by a source's number: its table, if it is one, as table_encode gives it. */
#define SETTING_TABLE_PREFIX "mrjob.step.table."

/* Followed by a named output's name: its format. It is set if the output has its own place. */
#define SETTING_NAMED_FORMAT_PREFIX "mrjob.step.format."

/* A way of reading and mapping inputs. Source 0 is the step's own. Source N, from 1 up, exists if
 * mrjob.source.N.format or mrjob.source.N.mapper (a job, whose map and map hooks it uses) is set.
 * For its inputs, mrjob.source.N.X takes the place of any mrjob.input.X.
 */
typedef struct step_source {
    const mr_input_format *format;
    const mr_job *mapper;
    struct mr_table *input; /* see table/table.h */
} step_source;

typedef struct step_named_output {
    const char *name;
    bool has_own_place; /* it feeds an edge or is one of the job's outputs */
    const mr_output_format *format;
    const mr_type *key_type;
    const mr_type *value_type;
} step_named_output;

typedef struct step {
    mr_job job;
    step_source *sources;
    size_t source_count;
    const mr_job *filter; /* or NULL */
    const mr_output_format *output_format;
    const mr_codec *codec;       /* or NULL */
    const mr_codec *spill_codec; /* or NULL */
    /* The user's choice or else the job's; the callbacks are NULL where there is none. */
    mr_partitioner partitioner;
    mr_combiner combiner;
    mr_comparator comparator;
    bool descending;
    int reducers;
    bool readable;            /* people will read its output, so text replaces any binary format */
    const char *partition_by; /* the list of columns, or NULL */
    bool prints;              /* its files go to standard output */

    /* Set by step_resolve and step_open. */
    const mr_type *key_type;
    const mr_type *value_type;
    const mr_type *output_key_type;
    const mr_type *output_value_type;
    const mr_schema *output_table; /* as the user declared it, or NULL */
    step_named_output *outputs;
    size_t output_count;
} step;

/* Loads the libraries that --plugin names. step_load does this too. */
bool step_load_libraries(mr_task *task);
/* Loads the job and its plugins and applies the job's defaults. `self` must not move afterwards. */
bool step_load(mr_task *task, step *self);
/* Adds the conditions of a source's mapper to its table, once that has a schema. */
bool step_add_conditions(mr_task *task, const step_source *source);
/* Whether a mapper can read only a table. */
static inline bool mapper_needs_table(const mr_job *mapper)
{
    return mapper->where || mapper->map_columns;
}
/* Gives a source the format that owns the scheme of its input's URI. */
void step_adopt_format(mr_task *task, const step *self, size_t source,
                       const mr_input_format *owner);
/* Fails unless the step has this source. */
bool step_check_source(mr_task *task, const step *self, size_t source);
/* Checks an input's types against what its source's mapper declares. */
bool step_check_input(mr_task *task, const step *self, size_t source, const mr_type *key_type,
                      const mr_type *value_type);
/* Resolves the types, given the first input's, and asks the output format about them. */
bool step_resolve(mr_task *task, step *self, const mr_type *key_type, const mr_type *value_type);
bool step_open(mr_task *task, step *self);
void step_free(step *self);

/* Whether it must make just one part, because it prints a format whose parts cannot be joined. */
bool step_needs_one_part(const step *self);

/* The description of the step's output that its format's callbacks take. */
mr_output step_output(const step *self, const char *path);
mr_output step_named_description(const step *self, const step_named_output *named,
                                 const char *path);

#endif
