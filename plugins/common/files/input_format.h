/* input_format.h - small helpers that several input formats share. */
#ifndef COMMON_INPUT_FORMAT_H
#define COMMON_INPUT_FORMAT_H

#include <mr.h>

#include <inttypes.h>
#include <stdio.h>

/* A format's `split`, for a file that can only be read from its start. */
static inline bool keep_whole(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    splits->add(splits, whole);
    return true;
}

/* Allocates a reader of `size` bytes, whose first member must be an `mr_source *`, and opens that
 * source. NULL on failure. */
static inline void *source_reader_open(mr_task *task, const mr_split *split, mr_source_kind kind,
                                       size_t size)
{
    mr_source *input = mr_source_open(task, split, kind);
    if (!input)
        return NULL;
    mr_source **reader = mr_alloc(size);
    *reader = input;
    return reader;
}

static inline void source_reader_close(void *reader)
{
    mr_source_close(*(mr_source **)reader);
    free(reader);
}

/* For formats that differ only in the last argument, `as`, of their file's describe() and
 * open_reader(). Defines the callbacks describe_SUFFIX and open_SUFFIX. */
#define VIEW_CALLS(suffix, as)                                                                     \
    static bool describe_##suffix(mr_task *task, const mr_split *whole,                            \
                                  mr_description *description)                                     \
    {                                                                                              \
        return describe(task, whole, description, as);                                             \
    }                                                                                              \
    static void *open_##suffix(mr_task *task, const mr_split *split)                               \
    {                                                                                              \
        return open_reader(task, split, as);                                                       \
    }

/* Finishes a batch whose values were appended to a buffer. The buffer may move while it fills, so
 * until then each record holds only its value's size. This points each value into `data`, and sets
 * each key to a NullWritable. */
static inline void set_batch_values(mr_batch *batch, uint32_t tag, const char *data)
{
    for (mr_record *record = batch->records, *end = record + batch->count; record < end; record++) {
        record->key = mr_null();
        record->value = mr_slice(tag, data, record->value.size);
        data += record->value.size;
    }
}

typedef struct location_text {
    char text[32];
} location_text;

/* "line 12", or "offset 1234" if finding the line is too slow. Call it before failing the task. */
static inline location_text describe_location(mr_task *task, const mr_split *split, uint64_t offset)
{
    location_text location;
    uint64_t line = mr_line_at(task, split, offset);
    snprintf(location.text, sizeof location.text, "%s %" PRIu64, line ? "line" : "offset",
             line ? line : offset);
    return location;
}

#endif
