#include "writer.h"

#include <strings.h>

enum {
    SYNC_INTERVAL = 102400,
    DEFAULT_BLOCK_SIZE = 1000000,
    MAX_BLOCK_SIZE = 64 << 20,
    /* Tiny records are mostly header, so a block also ends at this many times its size, counting
     * the headers. */
    FRAMED_BLOCK_FACTOR = 4
};

/* The parts of an output_block. split_into_sections overwrites the frames with the values. */
enum { FRAMES, KEY_LENGTHS, KEYS, VALUE_LENGTHS, VALUES = FRAMES };

void writer_set_types(mr_task *task, sequence_writer *writer, const mr_output *output)
{
    writer->columns[SEQUENCE_KEY] =
        sequence_column_to_header(task, &writer->header, SEQUENCE_KEY, output->key_type);
    writer->columns[SEQUENCE_VALUE] =
        sequence_column_to_header(task, &writer->header, SEQUENCE_VALUE, output->value_type);
}

void writer_set_codec(sequence_writer *writer, const mr_codec *codec, sequence_compression type)
{
    writer->codec = codec;
    writer->header.compression = type;
    writer->header.codec_class = mr_format("%s", codec->java_class);
    if (!writer->block_size)
        writer->block_size = DEFAULT_BLOCK_SIZE;
}

static bool configure_compression(mr_task *task, sequence_writer *writer, const mr_codec *codec)
{
    const char *name = mr_property(task, COMPRESSION_TYPE, "RECORD");
    sequence_compression type = SEQUENCE_NONE;
    while (strcasecmp(name, sequence_compression_name(type)) != 0) {
        if (type == SEQUENCE_BLOCK)
            return mr_fail(task, COMPRESSION_TYPE " is '%s'; give NONE, RECORD or BLOCK", name);
        type++;
    }
    if (type == SEQUENCE_NONE)
        return true;
    if (!codec->compress || !codec->java_class)
        return mr_fail(task,
                       "a SequenceFile cannot be compressed with %s; use zstd, gzip, deflate, "
                       "bzip2, snappy, lz4 or lzo",
                       codec->name);
    writer_set_codec(writer, codec, type);
    if (type == SEQUENCE_BLOCK)
        writer->block_size = mr_property_size(task, BLOCK_SIZE_PROPERTY, writer->block_size);
    if (writer->block_size < 1 || writer->block_size > MAX_BLOCK_SIZE)
        return mr_fail(task, BLOCK_SIZE_PROPERTY " must be from 1 to 64M");
    return !mr_failed(task);
}

bool writer_configure(mr_task *task, sequence_writer *writer, const mr_output *output)
{
    const char *name;
    const char *value;
    for (size_t i = 0; mr_property_at(task, i, &name, &value); i++) {
        if (!mr_starts_with(mr_string(name), METADATA_PREFIX))
            continue;
        mr_value entry = mr_string(name + strlen(METADATA_PREFIX));
        if (mr_starts_with(entry, "mrjob."))
            return mr_fail(task, "%s: metadata names that start with 'mrjob.' are reserved", name);
        sequence_header_add(&writer->header, entry, mr_string(mr_property(task, name, value)));
    }
    return !output->codec || configure_compression(task, writer, output->codec);
}

static bool fail_too_long(mr_task *task)
{
    return mr_fail(task, "a SequenceFile cannot hold a record or a block of 2 GB or more");
}

/* Fills in the lengths of the frame that starts at `start` and ends the buffer. */
static inline bool close_frame(mr_task *task, mr_buffer *out, size_t start, size_t key_size)
{
    size_t size = out->size - start - SEQUENCE_FRAME_SIZE;
    store_be64(out->data + start, (uint64_t)size << 32 | key_size);
    return MR_LIKELY(size <= INT32_MAX) || fail_too_long(task);
}

bool writer_encode(mr_task *task, void *state, const mr_record *records, size_t count,
                   mr_buffer *out)
{
    const sequence_writer *writer = state;
    const sequence_column keys = writer->columns[SEQUENCE_KEY];
    const sequence_column values = writer->columns[SEQUENCE_VALUE];
    for (size_t i = 0; i < count; i++) {
        size_t start = out->size;
        mr_buffer_reserve(out, SEQUENCE_FRAME_SIZE);
        out->size += SEQUENCE_FRAME_SIZE;
        if (!sequence_column_encode(task, &keys, records[i].key, out))
            return false;
        size_t key_size = out->size - start - SEQUENCE_FRAME_SIZE;
        if (!sequence_column_encode(task, &values, records[i].value, out) ||
            !close_frame(task, out, start, key_size))
            return false;
    }
    return true;
}

static bool pack_records(mr_task *task, const mr_codec *codec, void *state, output_block *block)
{
    mr_buffer *out = &block->packed;
    const char *frame = block->plain[FRAMES].data;
    for (uint64_t i = 0; i < block->records; i++) {
        mr_value key = frame_key(frame);
        const char *value = key.data + key.size;
        size_t start = out->size;
        mr_buffer_append(out, frame, (size_t)(value - frame));
        frame = frame_end(frame);
        if (!codec->compress(task, state, value, (size_t)(frame - value), out) ||
            !close_frame(task, out, start, key.size))
            return false;
    }
    return true;
}

static void split_into_sections(output_block *block)
{
    mr_buffer *parts = block->plain;
    const char *frame = parts[FRAMES].data;
    char *values = parts[VALUES].data;
    for (uint64_t i = 0; i < block->records; i++) {
        mr_value key = frame_key(frame);
        const char *value = key.data + key.size;
        frame = frame_end(frame);
        append_vlong(&parts[KEY_LENGTHS], key.size);
        mr_buffer_append(&parts[KEYS], key.data, key.size);
        append_vlong(&parts[VALUE_LENGTHS], frame - value);
        memmove(values, value, (size_t)(frame - value));
        values += frame - value;
    }
    parts[VALUES].size = (size_t)(values - parts[VALUES].data);
}

/* The length comes first and its width varies. Guess the width, and move the data if it is
 * wrong. */
static bool append_section(mr_task *task, const mr_codec *codec, void *state,
                           const mr_buffer *section, mr_buffer *out)
{
    size_t start = out->size;
    append_vlong(out, (int64_t)section->size / 2);
    size_t guess = out->size - start;
    if (!codec->compress(task, state, section->data, section->size, out))
        return false;
    size_t size = out->size - start - guess;
    char length[VLONG_MAX_SIZE];
    size_t width = vlong_store(length, (int64_t)size);
    mr_buffer_reserve(out, VLONG_MAX_SIZE);
    if (width != guess)
        memmove(out->data + start + width, out->data + start + guess, size);
    memcpy(out->data + start, length, width);
    out->size = start + width + size;
    return size <= INT32_MAX || fail_too_long(task);
}

static bool pack_sections(mr_task *task, const mr_codec *codec, void *state, output_block *block)
{
    static const int order[] = {KEY_LENGTHS, KEYS, VALUE_LENGTHS, VALUES};
    split_into_sections(block);
    append_vlong(&block->packed, (int64_t)block->records);
    for (size_t i = 0; i < sizeof order / sizeof *order; i++)
        if (!append_section(task, codec, state, &block->plain[order[i]], &block->packed))
            return false;
    return true;
}

static bool pack(mr_task *task, void *context, void *codec_state, output_block *block)
{
    const sequence_writer *writer = context;
    if (writer->header.compression == SEQUENCE_RECORD)
        return pack_records(task, writer->codec, codec_state, block);
    return !writer->codec || pack_sections(task, writer->codec, codec_state, block);
}

static bool index_key(mr_task *task, sequence_writer *writer, uint64_t number, mr_value key,
                      uint64_t offset)
{
    if (number < writer->next_indexed)
        return true;
    writer->next_indexed = number + writer->index_interval;
    return writer->index(task, writer->index_context, key, offset);
}

/* With block compression a reader can start only at a sync mark; otherwise, at any record. */
static bool index_block(mr_task *task, sequence_writer *writer, const output_block *block,
                        const mr_buffer *stored)
{
    uint64_t offset = mr_file_size(writer->out.file);
    if (writer->header.compression == SEQUENCE_BLOCK) {
        const char *lengths = block->plain[KEY_LENGTHS].data;
        int64_t size = 0;
        return read_vlong(&lengths, lengths + block->plain[KEY_LENGTHS].size, &size) &&
               index_key(task, writer, writer->records,
                         mr_bytes(block->plain[KEYS].data, (size_t)size),
                         offset - SEQUENCE_SYNC_SIZE);
    }
    const char *frame = stored->data;
    for (uint64_t i = 0; i < block->records; i++, frame = frame_end(frame))
        if (!index_key(task, writer, writer->records + i, frame_key(frame),
                       offset + (uint64_t)(frame - stored->data)))
            return false;
    return true;
}

static bool emit(mr_task *task, void *context, const output_block *block)
{
    sequence_writer *writer = context;
    const mr_buffer *stored = writer->codec ? &block->packed : &block->plain[FRAMES];
    bool first = !writer->out.has_header;
    if (!marked_file_begin_block(&writer->out, stored))
        return false;
    if ((!first || writer->header.compression == SEQUENCE_BLOCK) &&
        !mr_file_write(writer->out.file, writer->out.sync, SEQUENCE_SYNC_SIZE))
        return false;
    if (writer->index && !index_block(task, writer, block, stored))
        return false;
    writer->records += block->records;
    return mr_file_write(writer->out.file, stored->data, stored->size);
}

bool writer_start(mr_task *task, sequence_writer *writer, const char *path, const mr_output *output)
{
    sequence_header_write(&writer->header, &writer->out.header);
    if (writer->out.header.size + SEQUENCE_MARKER_SIZE > SEQUENCE_HEADER_LIMIT ||
        writer->header.metadata_count > SEQUENCE_METADATA_LIMIT)
        return mr_fail(task, "a SequenceFile's metadata is limited to 65536 entries and 64 MB");
    if (writer->header.compression != SEQUENCE_BLOCK)
        writer->block_size = SYNC_INTERVAL;
    writer->out.file = mr_file_create(task, path, 0);
    if (!writer->out.file)
        return false;
    compressor_options options = {.codec = writer->codec,
                                  .cores = writer->codec ? output->cores : 1,
                                  .memory = output->memory,
                                  .block_size = 2 * writer->block_size,
                                  .context = writer,
                                  .pack = pack,
                                  .emit = emit};
    writer->out.blocks = compressor_open(task, &options);
    return writer->out.blocks != NULL;
}

/* Moves frames from *data into the block. Returns whether the block is full. */
static bool fill_block(const sequence_writer *writer, output_block *block, const char **data,
                       const char *end)
{
    /* Hadoop counts only keys and values for a compressed block, and otherwise the headers too. */
    const bool sections = writer->header.compression == SEQUENCE_BLOCK;
    const size_t uncounted = sections ? SEQUENCE_FRAME_SIZE : 0;
    const size_t limit = writer->block_size;
    const size_t before = block->plain[FRAMES].size;
    uint64_t records = block->records;
    const char *frame = *data;
    bool full = false;
    while (frame < end && !full) {
        frame = frame_end(frame);
        size_t framed = before + (size_t)(frame - *data);
        full = framed - ++records * uncounted >= limit || framed >= FRAMED_BLOCK_FACTOR * limit;
    }
    mr_buffer_append(&block->plain[FRAMES], *data, (size_t)(frame - *data));
    block->records = records;
    *data = frame;
    return full;
}

bool writer_append(mr_task *task, void *state, const char *data, size_t size)
{
    const sequence_writer *writer = state;
    for (const char *end = size ? data + size : data; data < end;)
        if (fill_block(writer, compressor_block(writer->out.blocks), &data, end) &&
            !compressor_submit(writer->out.blocks))
            return false;
    return true;
}

uint64_t writer_piece_size(mr_task *task, const mr_output *output)
{
    return marked_piece_size(output->codec ? mr_property_size(task, BLOCK_SIZE_PROPERTY, 0) : 0);
}

size_t frame_start(const char *data, size_t at)
{
    const char *frame = data;
    while (frame < data + at)
        frame = frame_end(frame);
    return (size_t)(frame - data);
}

const mr_piece_calls writer_pieces = {.size = writer_piece_size,
                                      .file = marked_file_of,
                                      .end = marked_file_end_piece,
                                      .add = marked_file_add_piece,
                                      .is_unsettled = marked_file_lacks_marker,
                                      .record_start = frame_start};

bool writer_finish(mr_task *task, sequence_writer *writer)
{
    bool ok = marked_file_close(task, &writer->out, sequence_marker_copy);
    sequence_header_free(&writer->header);
    return ok;
}
