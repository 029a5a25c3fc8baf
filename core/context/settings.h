/* settings.h - the one table of the engine's properties: names, options, defaults and help. */
#ifndef CORE_SETTINGS_H
#define CORE_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

#define SETTING_JOB "mrjob.job"
#define SETTING_PLUGINS "mrjob.plugins" /* paths of .so files, one a line */
#define SETTING_INPUT_FORMAT "mapreduce.job.inputformat.class"
#define SETTING_OUTPUT_FORMAT "mapreduce.job.outputformat.class"
#define SETTING_PARTITIONER "mapreduce.job.partitioner.class"
#define SETTING_COMBINER "mapreduce.job.combine.class"
#define SETTING_COMPARATOR "mapreduce.job.output.key.comparator.class"
#define SETTING_DESCENDING "mrjob.sort.descending"
#define SETTING_FILTER "mrjob.filter" /* a job whose map runs on each record before the job's */
#define SETTING_REDUCERS "mapreduce.job.reduces"
#define SETTING_WORKERS "mrjob.workers"
#define SETTING_MEMORY "mrjob.memory"
/* What a query's own buffers may take of an attempt's memory. */
#define SETTING_JOB_MEMORY "mrjob.step.job.memory"
#define SETTING_WORKER_CORES "mrjob.worker.cores"
#define SETTING_NODE_TIMEOUT "mrjob.node.timeout"
#define SETTING_NODE_FAILURES "mapreduce.job.maxtaskfailures.per.tracker"
#define SETTING_SCRATCH "mrjob.scratch"
#define SETTING_SPLIT_SIZE "mapreduce.input.fileinputformat.split.maxsize"
#define SETTING_RUNNER "mrjob.runner"
/* As an INPUT, standard input; as the OUTPUT, standard output. */
#define STANDARD_STREAM "-"

#define SETTING_OUTPUT "mapreduce.output.fileoutputformat.outputdir"
#define SETTING_COMPRESS "mapreduce.output.fileoutputformat.compress"
#define SETTING_CODEC "mapreduce.output.fileoutputformat.compress.codec"
#define SETTING_SPILL_COMPRESS "mapreduce.map.output.compress"
#define SETTING_SPILL_CODEC "mapreduce.map.output.compress.codec"
#define SETTING_MERGE_FACTOR "mapreduce.task.io.sort.factor"
#define SETTING_RECORD_LIMIT "mrjob.record.limit"
#define SETTING_PIECE_SIZE "mrjob.output.piece.size"
#define SETTING_LAZY_OUTPUT "mrjob.output.lazy"
#define SETTING_OLD_PART_NAMES "mrjob.output.plain.names" /* part-00000 */
#define SETTING_CACHE "mrjob.cache"                       /* PATH[#alias], one a line */
#define SETTING_ENCODING "mrjob.input.encoding"
#define SETTING_SCHEMA "mrjob.input.schema"
#define SETTING_WHERE "mrjob.input.where"
#define SETTING_AS_TABLE "mrjob.input.table"
/* For a catalogue's table: how many of the declared columns, the last ones, come from folders. */
#define SETTING_PARTITION_COUNT "mrjob.input.partition.count"
/* Pairs of lines: a folder of files, and the column=value/ folders that it stands for. */
#define SETTING_PARTITION_FOLDERS "mrjob.input.partition.folders"
#define SETTING_DROP_COLUMNS "mrjob.input.drop.columns"
#define SETTING_OUTPUT_SCHEMA "mrjob.output.schema"
#define SETTING_TYPES "mrjob.types" /* record layouts, one a line */
#define SETTING_DECIMAL_MARK "mrjob.decimal.mark"
#define SETTING_RESUME "mrjob.resume"
#define SETTING_OVERWRITE "mrjob.overwrite"
#define OVERWRITE_PARTITIONS "partitions" /* its value beside true and false */
#define SETTING_OVERWRITE_INPUT "mrjob.overwrite.input"
#define SETTING_APPEND "mrjob.append"
#define SETTING_NEW_FILES "mrjob.input.new.files"
#define SETTING_IN_USE_SUFFIX "mrjob.input.in.use.suffix"
#define SETTING_PARTITION_BY "mrjob.output.partition.by"
#define SETTING_MAX_COUNTERS "mapreduce.job.counters.max"
#define SETTING_SKIP_LIMIT "mrjob.skip.limit"
#define SETTING_DAMAGED_LIMIT "mrjob.skip.files.limit"
/* A path, a tab and a cause on each line. */
#define SETTING_DAMAGED_FILES "mrjob.skip.files.found"
#define SETTING_MAP_SKIPPING "mapreduce.map.skip.maxrecords"
#define SETTING_REDUCE_SKIPPING "mapreduce.reduce.skip.maxgroups"
#define SETTING_MAP_ATTEMPTS "mapreduce.map.maxattempts"
#define SETTING_REDUCE_ATTEMPTS "mapreduce.reduce.maxattempts"
#define SETTING_MAP_TOLERATED "mapreduce.map.failures.maxpercent"
#define SETTING_REDUCE_TOLERATED "mapreduce.reduce.failures.maxpercent"
#define SETTING_TIMEOUT "mapreduce.task.timeout"
#define SETTING_MAP_SPECULATIVE "mapreduce.map.speculative"
#define SETTING_REDUCE_SPECULATIVE "mapreduce.reduce.speculative"
#define SETTING_SPECULATION_DELAY "mrjob.speculation.delay"
#define SETTING_KEEP_HOURS "mrjob.scratch.keep.hours"
#define SETTING_KEEP_SIZE "mrjob.scratch.keep.size"
#define SETTING_SPLIT_MIN "mapreduce.input.fileinputformat.split.minsize"
#define SETTING_MAPS "mapreduce.job.maps"
#define SETTING_SPLITS_ALONE "mrjob.splits.alone"
#define SETTING_JOB_NAME "mapreduce.job.name"
#define SETTING_RECURSIVE "mapreduce.input.fileinputformat.input.dir.recursive"
#define SETTING_DEFAULT_FS "fs.defaultFS"
#define SETTING_FIRST "mrjob.input.first"
#define SETTING_READABLE "mrjob.output.readable"
#define SETTING_COMBINE_PLAN "mrjob.combine.plan"
#define SETTING_SOURCE_PREFIX "mrjob.source."   /* then N.format or N.mapper; see step_source */
#define SETTING_LIBRARY_PREFIX "mrjob.library." /* then its name as given: where a node has it */

typedef enum setting_form {
    FORM_TEXT,     /* the default */
    FORM_SWITCH,   /* true or false; its option needs no value */
    FORM_COUNT,    /* 0 or more */
    FORM_POSITIVE, /* 1 or more */
    FORM_SIZE,
    FORM_PLUGIN /* a name or a library; a source file is compiled first */
} setting_form;

/* Which steps of a chain get the value. */
typedef enum setting_scope {
    BINDS_TO_ALL,  /* the default */
    BINDS_TO_STEP, /* the job named before it */
    BINDS_TO_FIRST,
    BINDS_TO_LAST
} setting_scope;

enum { OLD_NAMES_MAX = 2 };

typedef struct setting_row {
    const char *name;
    const char *old_names[OLD_NAMES_MAX];
    const char *option;   /* without its dashes; NULL if only -D sets it */
    const char *argument; /* what --help calls the option's value */
    setting_form form;
    setting_scope scope;
    bool repeats;        /* each use adds a line to the value */
    bool not_from_site;  /* the site's files cannot set it */
    const char *enables; /* a switch that the option turns on, or off for the value "none" */
    const char *default_text;
    const char *help;
} setting_row;

size_t setting_count(void);
/* The engine's properties, from index 0; NULL after the last. */
const setting_row *setting_at(size_t index);
/* The engine's property with this current or old name, or NULL. */
const setting_row *setting_named(const char *key);

/* old_names.c */

/* The list of setting_at, followed by rows that only give old names. */
const setting_row *setting_renamed_at(size_t index);
/* The current name of a property that Hadoop has renamed; otherwise `key` itself. */
const char *setting_current_name(const char *key);

#endif
