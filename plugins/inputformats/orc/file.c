#include "file.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "stream.h"

#include <inttypes.h>

enum {
    TAIL_GUESS = 16 << 10,
    DEFAULT_CHUNK_SIZE = 256 << 10,
    MAX_CHUNK_SIZE = 8 << 20,
    MAX_MESSAGE_SIZE = 128 << 20,
    MAX_UNPACKED_SIZE = 512 << 20
};

#define MAX_STRIPE_ROWS ((uint64_t)1 << 36)

typedef struct message_memory {
    mr_arena *arena;
    size_t left;
} message_memory;

bool orc_damaged(const orc_file *file, uint64_t offset, const char *cause)
{
    return mr_fail(file->task, "damaged ORC file at offset %" PRIu64 ": %s", offset, cause);
}

static void *take_memory(void *context, size_t size)
{
    message_memory *memory = context;
    if (size > memory->left)
        return NULL;
    memory->left -= size;
    return mr_arena_take(memory->arena, size);
}

static void keep_memory(void *context, void *pointer)
{
}

void *orc_try_unpack(ProtobufCBinaryData bytes, const ProtobufCMessageDescriptor *type,
                     mr_arena *memory)
{
    ProtobufCAllocator allocator = {take_memory, keep_memory,
                                    &(message_memory){memory, MAX_UNPACKED_SIZE}};
    return protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
}

void *orc_unpack(const orc_file *file, uint64_t offset, ProtobufCBinaryData bytes,
                 const ProtobufCMessageDescriptor *type, mr_arena *memory)
{
    void *message = orc_try_unpack(bytes, type, memory);
    if (!message)
        orc_damaged(file, offset, "its metadata is invalid, or takes over the limit of 512 MB");
    return message;
}

void *orc_read_message(orc_file *file, orc_extent extent, const ProtobufCMessageDescriptor *type,
                       mr_arena *memory)
{
    SCOPED(stream_free) orc_stream in = {0};
    stream_start(&in, file, extent);
    while (in.next < in.end) {
        if (!stream_append_chunk(&in))
            return NULL;
        if (in.bytes.size > MAX_MESSAGE_SIZE) {
            orc_damaged(file, extent.offset, "its metadata is larger than the limit of 128 MB");
            return NULL;
        }
    }
    ProtobufCBinaryData bytes = {in.bytes.size, (uint8_t *)in.bytes.data};
    return orc_unpack(file, extent.offset, bytes, type, memory);
}

static bool fail_not_orc(orc_file *file, range_window *window, uint64_t size)
{
    const char *start = size < ORC_MAGIC_SIZE
                            ? ""
                            : range_read(&file->ranges, window, 0, ORC_MAGIC_SIZE, ORC_MAGIC_SIZE);
    if (start && strncmp(start, ORC_MAGIC, ORC_MAGIC_SIZE) == 0)
        return orc_damaged(file, size, "it does not end with a postscript; it may be cut short");
    return mr_fail(file->task, "not an ORC file: offset 0 does not hold its magic number; "
                               "choose another --input-format");
}

static bool check_postscript(orc_file *file, OrcPostScript *script, uint64_t offset)
{
    if (script->n_version >= 2 && (script->version[0] || script->version[1] > 12))
        return mr_fail(file->task, "ORC version %u.%u: only 0.11 and 0.12 can be read",
                       script->version[0], script->version[1]);
    if (script->codec >= ORC_CODECS)
        return orc_damaged(file, offset, "its codec is unknown");
    if (!script->has_chunk_size)
        script->chunk_size = DEFAULT_CHUNK_SIZE;
    if (script->codec && script->chunk_size > MAX_CHUNK_SIZE)
        return orc_damaged(file, offset, "its chunks are larger than the limit of 8 MB");
    if (script->footer_size > offset || script->metadata_size > offset - script->footer_size)
        return orc_damaged(file, offset, "its footer is larger than the file");
    file->postscript = script;
    file->footer_extent = (orc_extent){offset - script->footer_size, script->footer_size};
    const block_format format = orc_codecs[script->codec].format;
    return block_codec_open(file->task, format == BLOCK_SNAPPY ? BLOCK_SNAPPY_READER : format,
                            &file->codec);
}

/* The last byte is the postscript's size. */
static bool read_postscript(orc_file *file, range_window *window, uint64_t file_size)
{
    if (file_size <= ORC_MAGIC_SIZE)
        return fail_not_orc(file, window, file_size);
    size_t size = size_min(file_size, TAIL_GUESS);
    range_reader_expect(&file->ranges, file_size - size, size);
    const char *tail = range_read(&file->ranges, window, file_size - size, size, file_size);
    if (!tail)
        return false;
    size_t length = (uint8_t)tail[size - 1];
    if (length >= size)
        return fail_not_orc(file, window, file_size);
    ProtobufCBinaryData bytes = {length, (uint8_t *)tail + size - 1 - length};
    OrcPostScript *script = orc_try_unpack(bytes, &orc_post_script__descriptor, &file->memory);
    if (!script || !script->has_footer_size)
        return fail_not_orc(file, window, file_size);
    /* The first releases wrote the magic number only at the start. */
    const char *magic = script->magic.len == ORC_MAGIC_SIZE
                            ? (const char *)script->magic.data
                            : range_read(&file->ranges, window, 0, ORC_MAGIC_SIZE, ORC_MAGIC_SIZE);
    if (!magic || memcmp(magic, ORC_MAGIC, ORC_MAGIC_SIZE) != 0)
        return fail_not_orc(file, window, file_size);
    return check_postscript(file, script, file_size - 1 - length);
}

static bool check_stripes(const orc_file *file)
{
    const OrcFooter *footer = file->footer;
    uint64_t limit = file->footer_extent.offset;
    uint64_t end = 0;
    uint64_t rows = 0;
    for (size_t i = 0; i < footer->n_stripes; i++) {
        const OrcStripeEntry *stripe = footer->stripes[i];
        bool fits = stripe->offset >= end && stripe->footer_size &&
                    (stripe->offset | stripe->index_size | stripe->data_size |
                     stripe->footer_size) < (uint64_t)1 << 60;
        end = stripe->offset + stripe->index_size + stripe->data_size + stripe->footer_size;
        if (!fits || end > limit)
            return orc_damaged(file, limit, "its stripes overlap or lie outside the file");
        if (stripe->rows > MAX_STRIPE_ROWS)
            return orc_damaged(file, limit, "a stripe has more rows than the limit of 2^36");
        rows += stripe->rows;
    }
    return rows == footer->rows || !footer->has_rows ||
           orc_damaged(file, limit, "its stripes' rows do not add up to its own");
}

bool orc_file_open(mr_task *task, const mr_split *split, size_t memory, orc_file *file)
{
    *file = (orc_file){.task = task, .ranges = range_reader_open(task, split->file, memory)};
    range_window window = {0};
    bool ok = read_postscript(file, &window, mr_file_size(split->file));
    mr_buffer_free(&window.bytes);
    if (ok)
        file->footer =
            orc_read_message(file, file->footer_extent, &orc_footer__descriptor, &file->memory);
    const OrcFooter *footer = file->footer;
    if (!footer)
        return false;
    if (footer->encryption.len)
        return mr_fail(task, "this ORC file has encrypted columns, which cannot be read; have "
                             "Hive or Spark write a copy without encryption");
    const char *zone = mr_split_property(task, split, "mrjob.input.time.zone");
    file->default_zone = zone ? zone : "UTC";
    file->hybrid_calendar =
        footer->calendar ? footer->calendar == CALENDAR_HYBRID
                         : footer->writer == WRITER_JAVA &&
                               !mr_property_bool(task, "orc.proleptic.gregorian.default", false);
    return check_stripes(file) && orc_read_types(file);
}

void orc_file_close(orc_file *file)
{
    range_reader_close(&file->ranges);
    block_codec_close(&file->codec);
    mr_buffer_free(&file->window.bytes);
    mr_buffer_free(&file->chunk);
    mr_arena_free(&file->memory);
    mr_heap_close(file->heap);
}
