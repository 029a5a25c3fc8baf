/* input.h - input formats: cutting an input into splits, and reading a split's records. */
#ifndef MR_INPUT_H
#define MR_INPUT_H

#include "buffer.h"
#include "file.h"
#include "plugin.h"
#include "scan.h"

/* A piece of an input. Borrowed until the call returns or, for a reader, until it is closed. */
typedef struct mr_split {
    const char *path;
    /* The engine opens the file, lends it, and checks that it does not change. NULL for a format
     * that owns its inputs, and in the call to split. */
    mr_file *file;
    uint64_t file_size;
    uint64_t start;
    uint64_t length;
    const void *detail; /* the format's own bytes, carried from split to open */
    size_t detail_size;
    const char *hosts; /* preferred hosts, comma-separated, or NULL */
    bool alone;        /* it gets a map to itself; otherwise small splits share one */
    bool aside;        /* a side input (mr_reader): the job's input settings do not apply */
    /* This input's own settings, as "name=value" up to a NULL; see mr_split_property. May be NULL.
     */
    const char *const *options;
    struct mr_table *table; /* the engine's */
    uint64_t reserved[2];
} mr_split;

/* A property for reading this split, or NULL: the input's own or else, unless the split is `aside`,
 * the job's. */
MR_API const char *mr_split_property(mr_task *task, const mr_split *split, const char *name);

/* Where a format puts its splits. Valid during the call to split. */
typedef struct mr_splits {
    uint64_t target_size; /* the length to aim for */
    int workers;          /* how many maps can run at once */
    /* Copies a split, whose `file` is ignored. Add them in the order of their records. */
    void (*add)(struct mr_splits *splits, const mr_split *split);
    uint64_t total_size; /* of all the job's inputs; 0 if unknown */
    uint64_t block_size; /* unless 0, cuts are best made at multiples of this too */
    uint64_t reserved[4];
} mr_splits;

/* What a format reports about an input. Valid during the call to describe. */
typedef struct mr_description {
    const mr_type *key_type; /* the format sets both */
    const mr_type *value_type;
    /* Copies a fact for `mrjob inspect`, such as the codec or the schema. */
    void (*add_fact)(struct mr_description *description, const char *name, const char *value);
    /* A format that delegates the input to another format sets this to that format. */
    const struct mr_input_format *format;
    /* How the input is best shown to a person, as by `mrjob cat`. With neither, each record is a
     * line of key, tab and value. */
    bool as_json;     /* each record as a line of JSON */
    bool as_bytes;    /* the file's own bytes, decompressed */
    bool shows_facts; /* set by the engine; without it, leave out facts that are slow to find */
    uint64_t reserved[4];
} mr_description;

/* Records lent by a reader. The engine owns the arrays, which hold `capacity` entries. */
typedef struct mr_batch {
    mr_record *records; /* their bytes stay valid until the next call on the reader */
    uint64_t *offsets;  /* where each record, or its block, lies in the input; for messages */
    size_t capacity;
    size_t count;      /* 0 on entry; left at 0, it means that the split has ended */
    uint64_t consumed; /* bytes of the split read so far, for progress */
    uint64_t reserved[4];
} mr_batch;

typedef struct mr_input_format {
    MR_PLUGIN_FIELDS;
    /* Gives the types of a whole input, before any task starts. If a job has no input file at all,
     * `whole` is an empty one with a NULL file. */
    bool (*describe)(mr_task *task, const mr_split *whole, mr_description *description);
    /* Optional. Cuts a whole input so that each record is in exactly one split. Without it, a
     * file is cut at any byte. It is called for every file, so leave small ones unopened. */
    bool (*split)(mr_task *task, const mr_split *whole, mr_splits *splits);
    /* Returns a reader, which the engine closes. A whole file with no detail is always a valid
     * split, even if `split` would have cut it. */
    void *(*open)(mr_task *task, const mr_split *split);
    /* Fills a batch. On failure say what is wrong and at which offset; the engine adds the path. */
    bool (*read)(mr_task *task, void *reader, mr_batch *batch);
    void (*close)(void *reader);
    /* INPUT is not a path to list but a name that the format understands, such as a query. */
    bool owns_inputs;
    /* Optional. The file to read when a folder holds one data set, as a MapFile's does; NULL for
     * an ordinary folder. The result is static. */
    const char *(*data_file)(mr_task *task, const char *folder);

    /* Optional, all three or none: finding records by key, for mr_index. `path` is a data set or a
     * folder of them. */
    void *(*open_index)(mr_task *task, const char *path);
    /* Gives the first value of `key`, valid until the next call on the index. False if there is
     * none, which does not fail the task. */
    bool (*find)(mr_task *task, void *index, mr_value key, mr_value *value);
    void (*close_index)(void *index);

    /* Optional, for messages: the line number at a batch's offset, from 1; 0 if unknown. */
    uint64_t (*line_at)(mr_task *task, const mr_split *split, uint64_t offset);
    /* Optional, for failure reports of a text format whose values are structured: appends the
     * record at one of a batch's offsets as it stands in the file, without its line end. */
    bool (*text_at)(mr_task *task, const mr_split *split, uint64_t offset, mr_buffer *out);

    /* Optional, all or none: reading a table by columns; see mr/scan.h. A format that has these
     * needs no `open`, `read` or `close`, and its `describe` need set no types. */

    /* The struct that a whole file declares or, in text, that a sample of it suggests. */
    const mr_schema *(*table_schema)(mr_task *task, const mr_split *whole);
    /* Returns a scanner, which the engine closes, and sets *columns to a struct of this file's
     * columns. The engine matches those to the table's by name, and casts their values. */
    void *(*open_scan)(mr_task *task, const mr_split *split, const mr_scan *scan,
                       const mr_schema **columns);
    /* Moves to the next batch. */
    bool (*next_rows)(mr_task *task, void *scanner, mr_rows *rows);
    /* Decodes at least the selected rows of one of the file's columns. It is called at most once
     * for a column of a batch, and the vector lasts until the next batch. */
    bool (*read_column)(mr_task *task, void *scanner, size_t column, mr_selection rows,
                        mr_vector *vector);
    void (*close_scan)(void *scanner);
    /* Optional. How many rows a whole file declares, or -1 if it does not say. */
    int64_t (*row_count)(mr_task *task, const mr_split *whole);

    /* Optional, for a format that hands each file to another: that other, or NULL on failure. It
     * must be quick. A format that has this and no `open` reads all its files as one table. */
    const struct mr_input_format *(*delegate)(mr_task *task, const mr_split *split);

    /* Optional. Passes on the statistics of a whole file, or of a few of its parts that include the
     * first and the last. They only steer a query's plan. */
    bool (*statistics)(mr_task *task, const mr_split *whole, mr_statistics_fn *add, void *context);

    /* Optional. mr_column_field, of a struct or array of scalars. The whole may be read too. */
    bool (*read_field)(mr_task *task, void *scanner, size_t column, size_t field, mr_selection rows,
                       mr_vector *vector);
} mr_input_format;

#define MR_INPUT_FORMAT(...) MR_DECLARE(MR_PLUGIN_INPUT_FORMAT, mr_input_format, __VA_ARGS__)

/* Adds `whole` as splits of about the target size, cut at any byte. */
MR_API void mr_split_evenly(const mr_split *whole, mr_splits *splits);

/* Whether the user lets bad records of this split be skipped. */
MR_API bool mr_skips_bad_records(mr_task *task, const mr_split *split);
/* For a reader that cannot parse the record at `offset` but can go on after it. `text` is the
 * record as it stands in the file: text, bytes or a null. If the user allows it, the record is
 * counted and saved with the cause, and the result is true. Otherwise the task fails with the line,
 * for text, or the offset, and the cause. If parsing has just failed the task, that failure ends
 * the cause. */
MR_API MR_PRINTF(5, 6) bool mr_bad_record(mr_task *task, const mr_split *split, uint64_t offset,
                                          mr_value text, const char *cause, ...);

/* In a map, the split being read, borrowed for the call; otherwise NULL. Hooks may call it,
 * as they may mr_input_path. */
MR_API const mr_split *mr_input_split(const mr_task *task);

#endif
