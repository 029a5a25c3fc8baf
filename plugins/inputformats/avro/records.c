/*
 * records.c - reads the blocks of an Avro container file.
 *
 * A split owns each block whose preceding sync marker begins inside it, as in Hadoop. The marker
 * after every block is checked, so a damaged marker cannot make the next split skip records.
 */
#include "records.h"

#include "base/bounds.h"

#include <inttypes.h>

bool avro_records_open(mr_task *task, avro_records *self, const mr_split *split,
                       mr_description *description)
{
    self->split = split;
    /* Read ahead past the header only if this split's records follow it. */
    self->window = (file_window){.task = task, .file = split->file};
    self->window.limit = split->start || description ? 0 : split->length;
    return avro_header_read(&self->window, &self->header, description);
}

bool avro_records_resolve(mr_task *task, avro_records *self, const mr_type *wanted)
{
    const avro_plan *plan = avro_plan_for(task, self->header.type->state, wanted->state);
    self->plan = plan && !avro_plan_is_copy(plan) ? plan : NULL;
    return plan || mr_fail_context(task, "the reader schema is not compatible with the file's");
}

/* Leaves next_block at the end of the file if no marker begins in the split. */
static bool find_first_block(avro_records *self)
{
    uint64_t file_size = mr_file_size(self->window.file);
    self->next_block = self->header.size;
    if (self->split->start <= self->header.size - AVRO_SYNC_SIZE)
        return true;
    uint64_t stop = size_min(self->end + AVRO_SYNC_SIZE - 1, file_size);
    uint64_t marker = file_size - AVRO_SYNC_SIZE;
    bool ok = file_window_find(&self->window, mr_bytes(self->header.sync, AVRO_SYNC_SIZE),
                               self->split->start, stop, &marker);
    self->next_block = marker + AVRO_SYNC_SIZE;
    return ok;
}

bool avro_records_start(mr_task *task, avro_records *self)
{
    self->window.limit = self->end = self->split->start + self->split->length;
    self->skips = mr_skips_bad_records(task, self->split);
    if (self->header.codec)
        self->codec_state = self->header.codec->create(task);
    return !mr_failed(task) && find_first_block(self);
}

void avro_records_close(avro_records *self)
{
    if (self->codec_state)
        self->header.codec->destroy(self->codec_state);
    mr_buffer_free(&self->window.bytes);
    mr_buffer_free(&self->plain);
    mr_buffer_free(&self->copies);
    mr_buffer_free(&self->scratch);
}

static bool check_count(mr_task *task, const avro_records *self)
{
    const avro_node *node = self->header.type->state;
    uint64_t size = (uint64_t)(self->in.end - self->in.at);
    if (node->empty && self->left > AVRO_EMPTY_LIMIT)
        return mr_fail(task, "a block has more than the limit of %d records that take no bytes",
                       AVRO_EMPTY_LIMIT);
    if (!node->empty && self->left > size)
        return mr_fail(task, "a block of %" PRIu64 " bytes cannot hold its %" PRIu64 " records",
                       size, self->left);
    return self->left || !size || mr_fail(task, "a block holds more than its count of records");
}

static bool load_block(mr_task *task, avro_records *self)
{
    self->block = self->next_block;
    avro_block block;
    if (!avro_block_at(&self->window, self->block, &block) ||
        !mr_check_record_size(task, block.size))
        return false;
    const char *data = file_window_at(&self->window, block.start, block.size + AVRO_SYNC_SIZE);
    if (!data)
        return false;
    if (memcmp(data + block.size, self->header.sync, AVRO_SYNC_SIZE) != 0)
        return mr_fail(task, "a block is not followed by the sync marker, so the file is damaged");
    self->next_block = block.start + block.size + AVRO_SYNC_SIZE;
    self->left = block.records;
    if (self->header.codec && (block.size || block.records)) {
        self->plain.size = 0;
        mr_buffer_reserve(&self->plain, 0);
        if (!self->header.codec->decompress(task, self->codec_state, data, block.size,
                                            mr_record_limit(task), &self->plain))
            return false;
        data = self->plain.data;
        block.size = self->plain.size;
    }
    self->in = (avro_cursor){.at = data, .end = data + block.size};
    return check_count(task, self);
}

/* Nothing shows where the next record starts, so the rest of the block is bad too. */
static bool skip_rest_of_block(mr_task *task, avro_records *self, const char *start)
{
    mr_value rest = mr_bytes(start, (size_t)(self->in.end - start));
    bool ok =
        mr_bad_record(task, self->split, self->block, rest, "bad Avro data: %s", self->in.problem);
    for (; ok && self->left; self->left--)
        ok = mr_bad_record(task, self->split, self->block, mr_null(),
                           "it follows a damaged record in its Avro block");
    self->in = (avro_cursor){0};
    return ok;
}

/* Adds the next record to the copies and to *count, unless it is bad. */
static bool copy_if_good(mr_task *task, avro_records *self, size_t *count)
{
    const mr_type *type = self->header.type;
    const char *start = self->in.at;
    avro_skip(&self->in, type->state);
    if (self->in.problem)
        return skip_rest_of_block(task, self, start);
    mr_value record = mr_bytes(start, (size_t)(self->in.at - start));
    avro_cursor in = avro_cursor_on(record);
    size_t size = self->copies.size;
    self->scratch.size = 0;
    /* Printing checks the values of logical types. */
    bool ok = type->kind != MR_ENCODED || avro_to_json(task, type, record, &self->scratch);
    if (ok && self->plan)
        ok = avro_resolve(task, self->plan, MEMBERS_PROJECT, &in, &self->copies);
    else if (ok)
        mr_buffer_append(&self->copies, record.data, record.size);
    *count += ok;
    if (!ok)
        self->copies.size = size;
    return ok || mr_bad_record(task, self->split, self->block, record, "an Avro record");
}

static bool copy_records(mr_task *task, avro_records *self, size_t max_count, size_t *count)
{
    mr_buffer *out = &self->copies;
    out->size = 0;
    mr_buffer_reserve(out, 0);
    while (self->left && *count < max_count && out->size < AVRO_BATCH_BYTES) {
        self->in.empties = 0;
        self->left--;
        if (self->skips ? !copy_if_good(task, self, count)
                        : !avro_resolve(task, self->plan, MEMBERS_PROJECT, &self->in, out))
            return false;
        *count += !self->skips;
    }
    self->in_copies = (avro_cursor){.at = out->data, .end = out->data + out->size};
    return self->left || check_count(task, self);
}

avro_cursor *avro_records_next(mr_task *task, avro_records *self, size_t *count)
{
    size_t max_count = *count;
    for (*count = 0; !*count;) {
        if (self->left && !self->plan && !self->skips) {
            *count = (size_t)size_min(self->left, max_count);
            return &self->in;
        }
        if (!self->left && (self->next_block - AVRO_SYNC_SIZE >= self->end ||
                            self->next_block == mr_file_size(self->window.file)))
            break;
        if (self->left ? !copy_records(task, self, max_count, count) : !load_block(task, self))
            return NULL;
        mr_progress(task);
    }
    return &self->in_copies;
}

bool avro_records_done(mr_task *task, avro_records *self, const avro_cursor *in, size_t count)
{
    if (!avro_finish(task, in))
        return false;
    return in != &self->in || (self->left -= count) || check_count(task, self);
}

bool avro_records_fail(mr_task *task, const avro_records *self)
{
    return mr_fail_context(task, "offset %" PRIu64, self->block);
}

uint64_t avro_records_consumed(const avro_records *self)
{
    return self->end ? size_min(self->next_block, self->end) - self->split->start : 0;
}
