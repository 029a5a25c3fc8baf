/* fixed.c - records of one length, keyed by offset. A split owns those that start in it. */
#include "common/files/input_format.h"

#define RECORD_LENGTH "fixedlengthinputformat.record.length"

typedef struct fixed_reader {
    mr_source *input;
    const mr_split *split;
    size_t length;
    uint64_t next; /* the offset of the next record */
} fixed_reader;

/* 0 on failure. */
static size_t record_length(mr_task *task)
{
    uint64_t length = mr_property_size(task, RECORD_LENGTH, 0);
    if (length == 0)
        mr_fail(task, "fixed-length input needs the length: pass -D " RECORD_LENGTH "=BYTES");
    return mr_check_record_size(task, length) ? (size_t)length : 0;
}

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    description->key_type = mr_type_named(task, "LongWritable");
    description->value_type = mr_type_named(task, "BytesWritable");
    return record_length(task) && mr_source_describe(task, whole, MR_SOURCE_BINARY, description);
}

static void *open_reader(mr_task *task, const mr_split *split)
{
    size_t length = record_length(task);
    fixed_reader *self =
        length ? source_reader_open(task, split, MR_SOURCE_BINARY, sizeof *self) : NULL;
    if (self) {
        self->split = split;
        self->length = length;
        self->next = (self->input->start + length - 1) / length * length;
    }
    return self;
}

static uint64_t window_end(const mr_source *input)
{
    return input->offset + input->size;
}

static bool read_records(mr_task *task, void *reader, mr_batch *batch)
{
    fixed_reader *self = reader;
    mr_source *input = self->input;
    if (self->next >= input->end)
        return true;
    while (self->next + self->length > window_end(input) && !input->ended) {
        uint64_t before = self->next - input->offset;
        if (!mr_source_refill(input, before < input->size ? (size_t)before : input->size))
            return false;
    }
    for (; batch->count < batch->capacity && self->next < input->end &&
           self->next + self->length <= window_end(input);
         self->next += self->length) {
        const char *record = input->data + (self->next - input->offset);
        batch->offsets[batch->count] = self->next;
        batch->records[batch->count++] =
            (mr_record){mr_long((int64_t)self->next), mr_bytes(record, self->length)};
    }
    batch->consumed = mr_source_consumed(input);
    if (batch->count || self->next >= window_end(input))
        return true;
    const uint64_t offset = self->next;
    const size_t left = (size_t)(window_end(input) - offset);
    self->next += self->length;
    return mr_bad_record(
        task, self->split, offset, mr_bytes(input->data + input->size - left, left),
        "the last record has %zu of its %zu bytes; the file is cut short, or " RECORD_LENGTH
        " is wrong",
        left, self->length);
}

static const mr_property_doc properties[] = {
    {RECORD_LENGTH, "required", "The length of a record in `fixed` input."},
    MR_SOURCE_CODEC_PROPERTY,
    {NULL, NULL, NULL}};

MR_INPUT_FORMAT(.name = "fixed",
                .aliases = "fixedlength FixedLengthInputFormat "
                           "org.apache.hadoop.mapreduce.lib.input.FixedLengthInputFormat "
                           "org.apache.hadoop.mapred.FixedLengthInputFormat",
                .summary = "binary records of one length, keyed by their offsets",
                .properties = properties, .describe = describe, .split = mr_source_split_binary,
                .open = open_reader, .read = read_records, .close = source_reader_close);
