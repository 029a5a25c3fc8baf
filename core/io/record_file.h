/* record_file.h - the records of one whole file, read through an input format outside any map. */
#ifndef CORE_RECORD_FILE_H
#define CORE_RECORD_FILE_H

#include "io/listing.h"

enum { RECORD_FILE_BATCH = 256 };

/* Starts zeroed, and must not move while it is open. */
typedef struct record_file {
    const mr_input_format *format;
    mr_split split;
    uint64_t max_records; /* in the next batch; 0 for as many as it holds */
    void *reader;         /* opened by the first read */
    mr_batch batch;
    mr_record records[RECORD_FILE_BATCH];
    uint64_t offsets[RECORD_FILE_BATCH];
} record_file;

/* Appends an input's files or, for a format that owns its inputs, just the input's name. */
bool record_files_list(mr_task *task, listing *files, const char *input,
                       const mr_input_format *format);

/* Borrows `path`. With NULL there is no file, and only record_file_describe works. Failures name
 * the file. Call record_file_close even if this fails. */
bool record_file_open(mr_task *task, record_file *self, const char *path,
                      const mr_input_format *format);
/* An add_fact that drops the fact. */
void ignore_fact(mr_description *description, const char *fact, const char *value);
/* description->add_fact may be NULL. */
bool record_file_describe(mr_task *task, record_file *self, mr_description *description);
/* Fills self->batch. Returns false after the last record and on failure. */
bool record_file_read(mr_task *task, record_file *self);
void record_file_close(record_file *self);

#endif
