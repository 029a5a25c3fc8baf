/* typedbytes.c - files of keys and values in typed bytes, as `mrjob streaming dumptb` writes them.
 */
#include "common/files/input_format.h"
#include "common/writables/typed_bytes.h"

#include <inttypes.h>

typedef struct typed_reader {
    mr_source *input;
    const mr_split *split;
    uint32_t tag;
    size_t used;
    size_t key_size; /* of the record at `used`, once it is known */
    typed_scan scan;
} typed_reader;

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    description->key_type = description->value_type = mr_type_named(task, TYPED_BYTES_TYPE);
    return description->key_type && mr_source_describe(task, whole, MR_SOURCE_BINARY, description);
}

static void *open_reader(mr_task *task, const mr_split *split)
{
    const mr_type *type = mr_type_named(task, TYPED_BYTES_TYPE);
    typed_reader *self =
        type ? source_reader_open(task, split, MR_SOURCE_BINARY, sizeof *self) : NULL;
    if (self) {
        self->split = split;
        self->tag = type->tag;
    }
    return self;
}

static bool take_record(mr_task *task, typed_reader *self, mr_batch *batch)
{
    const char *data = self->input->data + self->used;
    size_t size = self->input->size - self->used;
    if (!self->key_size && !(self->key_size = typed_scan_object(task, &self->scan, data, size)))
        return false;
    const char *value = data + self->key_size;
    size_t value_size = typed_scan_object(task, &self->scan, value, size - self->key_size);
    if (!value_size)
        return false;
    batch->offsets[batch->count] = self->input->offset + self->used;
    batch->records[batch->count++] = (mr_record){mr_slice(self->tag, data, self->key_size),
                                                 mr_slice(self->tag, value, value_size)};
    self->used += self->key_size + value_size;
    self->key_size = 0;
    return true;
}

static bool drop_last_record(mr_task *task, typed_reader *self)
{
    const mr_source *input = self->input;
    const size_t start = self->used;
    self->used = input->size;
    self->key_size = 0;
    typed_scan_reset(&self->scan);
    return mr_bad_record(task, self->split, input->offset + start,
                         mr_bytes(input->data + start, input->size - start),
                         "the typed bytes end in the middle of a record");
}

static bool read_batch(mr_task *task, void *reader, mr_batch *batch)
{
    typed_reader *self = reader;
    mr_source *input = self->input;
    while (batch->count < batch->capacity && !mr_failed(task)) {
        if (take_record(task, self, batch) || mr_failed(task))
            continue;
        size_t pending = input->size - self->used;
        if (batch->count || (input->ended && !pending))
            break;
        if (input->ended)
            return drop_last_record(task, self);
        if (mr_check_record_size(task, pending) && mr_source_refill(input, self->used))
            self->used = 0;
    }
    batch->consumed = mr_source_consumed(input);
    return !mr_failed(task) || mr_fail_context(task, "offset %" PRIu64, input->offset + self->used);
}

/* Nothing marks where a record starts, so a file cannot be split. */
MR_INPUT_FORMAT(.name = "typedbytes", .summary = "keys and values in Streaming's typed bytes",
                .describe = describe, .split = keep_whole, .open = open_reader, .read = read_batch,
                .close = source_reader_close);
