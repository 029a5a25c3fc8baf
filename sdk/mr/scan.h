/*
 * scan.h - reading a table by columns.
 *
 * A scan moves through a split in batches of rows, and decodes a column of a batch only when it is
 * asked for. The engine first asks for the columns that conditions name, and then for the others,
 * only in the rows that passed. It shows the batches to ordinary jobs as rows.
 */
#ifndef MR_SCAN_H
#define MR_SCAN_H

#include "schema.h"

enum { MR_MAX_BATCH_ROWS = 2048 };

/* One column of a batch, indexed by row. */
typedef struct mr_vector {
    const mr_value *values; /* each a null, or of the column's schema */
    /* Optional: each value is dictionary[codes[row]], a null included. A format that gives codes
     * may leave `values` NULL. */
    const uint32_t *codes;
    const mr_value *dictionary;
    size_t dictionary_size;
    uint64_t dictionary_id; /* the column's next dictionary has another; see mr_new_dictionary_id */
} mr_vector;

/* A number that this process has not given before, and never 0. */
MR_API uint64_t mr_new_dictionary_id(void);

/* Some rows of a batch, in ascending order. */
typedef struct mr_selection {
    const uint16_t *rows; /* NULL for the first `count` */
    size_t count;
} mr_selection;

/* The row in this place of a selection. */
static inline size_t mr_selected(mr_selection rows, size_t index)
{
    return rows.rows ? rows.rows[index] : index;
}

typedef enum mr_comparison {
    MR_EQUAL, /* to any of the values */
    MR_NOT_EQUAL,
    MR_LESS,
    MR_LESS_OR_EQUAL,
    MR_GREATER,
    MR_GREATER_OR_EQUAL,
    MR_IS_NULL,
    MR_IS_NOT_NULL
} mr_comparison;

/* A test of one column, in the order of mr_compare. A null passes only MR_IS_NULL. */
typedef struct mr_condition {
    const char *column;
    mr_comparison comparison;
    const mr_value *values; /* of any types that can be compared with the column's */
    size_t count;
} mr_condition;

/* What a scan is for. It is borrowed until the scanner is closed. */
typedef struct mr_scan {
    /* The table's schema. A format whose files hold no types parses its columns as these. */
    const mr_schema *table;
    /* Which of the table's columns will probably be read, or NULL for all. Any other may be read
     * too. */
    const bool *wanted;
    /* A format may leave out rows that fail one of these. The engine tests the rest. */
    const mr_condition *conditions;
    size_t condition_count;
    /* Bad records are being skipped, so `next_rows` must find them all, in any column. */
    bool checks_rows;
    size_t memory;           /* what the scanner may hold */
    bool is_declared;        /* `table` is the user's --schema, and not what table_schema gave */
    struct mr_table *source; /* the engine's */
    uint64_t reserved[4];
} mr_scan;

/* A batch. The engine owns `offsets`, which holds `capacity` entries. */
typedef struct mr_rows {
    size_t capacity;
    size_t count;      /* 0 on entry; left at 0, it means that the split has ended */
    uint64_t *offsets; /* for messages: where each row starts or, in a binary file, its number */
    uint64_t consumed; /* bytes of the split read so far, for progress */
    bool counts_up; /* a format may set this and only the first offset, if each later is one more */
    uint64_t reserved[3];
} mr_rows;

/* For a failure's message: appends "give --schema='...'", with the table's columns and this one
 * changed or added. */
MR_API void mr_advise_schema(mr_task *task, const mr_schema *table, const char *column,
                             const mr_schema *type, mr_buffer *out);

/* For formats: what a scan's conditions demand of one column. */
typedef struct mr_filter mr_filter;

/* NULL if they demand nothing that can be tested on values of `schema`, which is the column's type
 * in this file. It lasts as long as the scan. */
MR_API const mr_filter *mr_scan_filter(mr_task *task, const mr_scan *scan, const char *column,
                                       const mr_schema *schema);
/* Whether a value, or a null, passes. */
MR_API bool mr_filter_passes(const mr_filter *filter, mr_value value);
/* Whether any value from `min` to `max` may pass. A null stands for an unknown bound. */
MR_API bool mr_filter_passes_range(const mr_filter *filter, mr_value min, mr_value max);
/* For Bloom filters: true if only the listed values can pass. */
MR_API bool mr_filter_values(const mr_filter *filter, const mr_value **values, size_t *count);

/* For jobs: the batch that a .map_columns function is given. It is valid during the call. */
typedef struct mr_columns mr_columns;

/* `rows` are those that passed the job's conditions. */
typedef void mr_map_columns_fn(mr_task *task, mr_columns *batch, mr_selection rows);

/* The schema of the table that this map reads. Setup hooks may call it. */
MR_API const mr_schema *mr_input_schema(mr_task *task);
/* A column of the batch, by its number in that schema. Only the values in `rows` are set. If it is
 * asked for again, `rows` must be among those. NULL on failure. */
MR_API const mr_vector *mr_column_values(mr_columns *batch, size_t column, mr_selection rows);
/* The same, but quicker: a vector that has codes may have no `values`. */
MR_API const mr_vector *mr_column_codes(mr_columns *batch, size_t column, mr_selection rows);
/* As mr_column_codes, for one field of a struct column. It is null where the column is. Field 0 of
 * an array column has bytes that hold an mr_value for each item. */
MR_API const mr_vector *mr_column_field(mr_columns *batch, size_t column, size_t field,
                                        mr_selection rows);
/* As mr_column_values by name, giving only the values. An unknown name fails the task. */
MR_API const mr_value *mr_column_named(mr_columns *batch, const char *name, mr_selection rows);
/* For a map_setup hook: says that a column will be read, as mr_field_named does. */
MR_API void mr_input_want(mr_task *task, size_t column);
/* For a map_setup hook: the map gets only the rows that also pass this. Copies the condition. */
MR_API bool mr_input_require(mr_task *task, const mr_condition *condition);
/* The same, but rows that fail are left out only where a file's statistics make that cheap. */
MR_API bool mr_input_hint(mr_task *task, const mr_condition *condition);

/* What is known of a table without reading its rows. */
typedef struct mr_table_info {
    const mr_schema *schema;
    uint64_t files;
    uint64_t bytes;
    int64_t rows; /* -1 unless every file declares its number */
    uint64_t reserved[4];
} mr_table_info;

/* Lists a file, folder or glob, and reads its files' schemas. `format` is NULL for `table`, and
 * `options` are as for mr_reader_open_with. Partitions that mrjob.input.where rules out are not
 * counted. It works outside a job too. */
MR_API bool mr_table_describe(mr_task *task, const char *path, const char *format,
                              const char *const *options, mr_table_info *info);

/* Estimates for a planner. Each is 0 if it is unknown. */
typedef struct mr_column_statistics {
    double distinct;
    double null_share;
    double mean_size; /* of a string */
    double min;       /* these two for numbers, and for dates as days and timestamps as seconds */
    double max;
} mr_column_statistics;

/* A value on the scale of `min` and `max`; NaN for a null or another type. */
MR_API double mr_position(mr_value value);

/* As mr_table_describe, and gives statistics for each column, from the footers of a few files. They
 * lie in `memory`. NULL on failure. */
MR_API const mr_column_statistics *mr_table_survey(mr_task *task, const char *path,
                                                   const char *format, const char *const *options,
                                                   mr_table_info *info, mr_arena *memory);
/* Calls `visit` with a batch from each of about `batches` evenly spread places in a table. A format
 * that cannot start in the middle of a file gives fewer. */
MR_API bool mr_table_sample(mr_task *task, const char *path, const char *format,
                            const char *const *options, size_t batches,
                            void (*visit)(void *context, mr_columns *batch, mr_selection rows),
                            void *context);

/* For formats: what a footer says of one column in some of the rows. */
typedef struct mr_part_statistics {
    const char *column;
    uint64_t rows;
    uint64_t nulls;
    uint64_t distinct; /* this and the rest are 0 or null if unknown */
    double mean_size;
    mr_value min;
    mr_value max;
} mr_part_statistics;

typedef void mr_statistics_fn(void *context, const mr_part_statistics *part);

#endif
