/* reader.h - side inputs: reading other files from job code, in order or by key.
 * Every call accepts the NULL that a failed open gives, and then finds nothing. */
#ifndef MR_READER_H
#define MR_READER_H

#include "value.h"

typedef struct mr_reader mr_reader;

/* Opens a file, folder or glob, which is listed as a job's input is. `format` names an input
 * format; NULL means `auto`. The caller closes the reader. */
MR_API mr_reader *mr_reader_open(mr_task *task, const char *path, const char *format);
/* The same with settings for the format, since the job's own do not apply to a side input:
 * "name=value" strings up to a NULL, such as "mrjob.input.csv.delimiter=;". Copies them. */
MR_API mr_reader *mr_reader_open_with(mr_task *task, const char *path, const char *format,
                                      const char *const *options);
/* Gives the next record, borrowed until the next call on the reader. Returns false after the last
 * and on failure; mr_failed tells which. */
MR_API bool mr_reader_next(mr_reader *reader, mr_record *record);
/* The same for many records at once. Returns how many: 0 after the last and on failure. */
MR_API size_t mr_reader_batch(mr_reader *reader, const mr_record **records);
/* The types of the first file's records; NULL on failure. */
MR_API const mr_type *mr_reader_key_type(mr_reader *reader);
MR_API const mr_type *mr_reader_value_type(mr_reader *reader);
/* The file that the last record came from, borrowed until the reader is closed. */
MR_API const char *mr_reader_path(const mr_reader *reader);
MR_API void mr_reader_close(mr_reader *reader);

/* Indexed files, such as MapFiles, in which a key is found without reading the rest. */
typedef struct mr_index mr_index;

/* Opens one data set, or a job's output folder of them. `format` names an input format that can
 * find keys; NULL means `mapfile`. The caller closes the index. */
MR_API mr_index *mr_index_open(mr_task *task, const char *path, const char *format);
/* Gives the first value of `key`, borrowed until the next call on the index. Returns false if
 * there is none and on failure; mr_failed tells which. */
MR_API bool mr_index_find(mr_index *index, mr_value key, mr_value *value);
MR_API void mr_index_close(mr_index *index);

#endif
