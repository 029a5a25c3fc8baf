#include "stripe.h"

#include "base/scoped.h"
#include "runs.h"

enum { MAX_POSITIONS = 10, MAX_STREAMS = 5 };

typedef struct stream_layout {
    orc_stream_kind kind;
    bool has_runs;
} stream_layout;

static void *new_message(const ProtobufCMessageDescriptor *type, mr_arena *memory)
{
    void *message = mr_arena_take(memory, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

static void *new_list(size_t count, size_t size, mr_arena *memory)
{
    return mr_arena_take(memory, count * size);
}

/* Writes bytes that are not yet compressed, and gives their size in the file. */
static bool write_chunks(orc_output *out, const void *data, size_t size, uint64_t *written)
{
    SCOPED(mr_heap_buffer_free) mr_buffer chunks = mr_heap_buffer(out->heap);
    bool ok = append_chunks(out->task, &out->codec, data, size, &chunks);
    *written = chunks.size;
    return ok && (!chunks.size || mr_file_write(out->file, chunks.data, chunks.size));
}

static bool write_message(orc_output *out, const void *message, uint64_t *written)
{
    ProtobufCBinaryData bytes = pack_message(message, &out->stripe_memory);
    return write_chunks(out, bytes.data, bytes.len, written);
}

static uint64_t *list_stream(orc_output *out, OrcStripeFooter *footer, const column *source,
                             orc_stream_kind kind)
{
    OrcStreamEntry *entry = new_message(&orc_stream_entry__descriptor, &out->stripe_memory);
    entry->has_kind = entry->has_column = entry->has_size = true;
    entry->kind = kind;
    entry->column = (uint32_t)(source - out->columns);
    footer->streams[footer->n_streams++] = entry;
    return &entry->size;
}

/* The streams that a column has in the spool. Returns how many. */
static int layout_of(const column *source, stream_layout layout[2])
{
    mr_schema_id id = source->schema->id;
    bool is_text = id == MR_SCHEMA_VOID || id == MR_SCHEMA_STRING || id == MR_SCHEMA_BINARY;
    bool is_real = id == MR_SCHEMA_FLOAT || id == MR_SCHEMA_DOUBLE;
    bool is_decimal = id == MR_SCHEMA_DECIMAL;
    is_text = is_text && !source->has_dictionary;
    layout[0] = (stream_layout){id >= MR_SCHEMA_ARRAY ? STREAM_LENGTH : STREAM_DATA,
                                !is_text && !is_real && !is_decimal};
    layout[1] = (stream_layout){is_text ? STREAM_LENGTH : STREAM_SECONDARY, true};
    if (is_text || is_decimal || id == MR_SCHEMA_TIMESTAMP || id == MR_SCHEMA_INSTANT)
        return 2;
    return id != MR_SCHEMA_STRUCT && id != MR_SCHEMA_BOOLEAN;
}

/* Every row group starts a chunk and a run, so the offsets within those are 0. */
static void add_position(const orc_output *out, OrcRowGroup *group, uint64_t offset, bool has_runs)
{
    group->positions[group->n_positions++] = offset;
    for (int zeros = (out->codec.plugin != NULL) + has_runs; zeros; zeros--)
        group->positions[group->n_positions++] = 0;
}

/* Encodes a stream of bits, cut at the byte in which each row group starts. */
static bool encode_bits(orc_output *out, const column *source, int which, OrcRowIndex *index,
                        mr_buffer *encoded)
{
    const mr_buffer *bytes = which ? &source->booleans.bytes : &source->present.bytes;
    const index_entry *entries = (const index_entry *)source->index.data;
    SCOPED(mr_heap_buffer_free) mr_buffer runs = mr_heap_buffer(out->heap);
    for (size_t i = 0; i < index->n_groups; i++) {
        OrcRowGroup *group = index->groups[i];
        uint64_t bit = entries[i].bits_before[which];
        size_t end = i + 1 < index->n_groups ? entries[i + 1].bits_before[which] / 8 : bytes->size;
        add_position(out, group, encoded->size, true);
        group->positions[group->n_positions++] = bit % 8;
        runs.size = 0;
        if (end > bit / 8)
            append_byte_runs(bytes->data + bit / 8, end - bit / 8, &runs);
        if (!append_chunks(out->task, &out->codec, runs.data, runs.size, encoded))
            return false;
    }
    return true;
}

/* The index holds positions in the streams of bits, so it encodes those too. */
static bool write_index(orc_output *out, OrcStripeFooter *footer, const column *source,
                        mr_buffer bits[2])
{
    mr_arena *memory = &out->stripe_memory;
    const index_entry *entries = (const index_entry *)source->index.data;
    OrcRowIndex index = ORC_ROW_INDEX__INIT;
    index.n_groups = source->groups;
    index.groups = new_list(index.n_groups, sizeof(void *), memory);
    for (size_t i = 0; i < index.n_groups; i++) {
        OrcRowGroup *group = index.groups[i] = new_message(&orc_row_group__descriptor, memory);
        group->positions = new_list(MAX_POSITIONS, sizeof *group->positions, memory);
        group->has_statistics = true;
        group->statistics = entries[i].statistics;
    }
    bool is_boolean = source->schema->id == MR_SCHEMA_BOOLEAN;
    if ((source->stripe_summary.all.nulls && !encode_bits(out, source, 0, &index, &bits[0])) ||
        (is_boolean && !encode_bits(out, source, 1, &index, &bits[1])))
        return false;
    stream_layout layout[2];
    int count = layout_of(source, layout);
    for (int slot = 0; slot < count; slot++)
        for (size_t i = 0, offset = 0; i < index.n_groups; offset += entries[i++].sizes[slot])
            add_position(out, index.groups[i], offset, layout[slot].has_runs);
    return write_message(out, &index, list_stream(out, footer, source, STREAM_ROW_INDEX));
}

static bool write_bits(orc_output *out, OrcStripeFooter *footer, const column *source,
                       orc_stream_kind kind, const mr_buffer *bytes)
{
    *list_stream(out, footer, source, kind) = bytes->size;
    return !bytes->size || mr_file_write(out->file, bytes->data, bytes->size);
}

static bool write_spooled(orc_output *out, const column *source, int slot, uint64_t *written)
{
    const index_entry *entries = (const index_entry *)source->index.data;
    for (const index_entry *at = entries; at < entries + source->groups; at++) {
        *written += at->sizes[slot];
        if (!spool_copy(&out->streams, at->start + (slot ? at->sizes[0] : 0), at->sizes[slot],
                        out->file))
            return false;
    }
    return true;
}

static bool write_dictionary(orc_output *out, OrcStripeFooter *footer, const column *source)
{
    const dictionary *words = &source->words;
    int64_t *sizes = new_list(words->count, sizeof *sizes, &out->stripe_memory);
    for (size_t i = 0; i < words->count; i++)
        sizes[i] = words->entries[i].size;
    SCOPED(mr_heap_buffer_free) mr_buffer runs = mr_heap_buffer(out->heap);
    append_integer_runs(sizes, words->count, false, &runs);
    return write_chunks(out, runs.data, runs.size,
                        list_stream(out, footer, source, STREAM_LENGTH)) &&
           write_chunks(out, words->bytes.data, words->bytes.size,
                        list_stream(out, footer, source, STREAM_DICTIONARY));
}

static bool write_data(orc_output *out, OrcStripeFooter *footer, const column *source,
                       const mr_buffer bits[2])
{
    mr_schema_id id = source->schema->id;
    if ((bits[0].size && !write_bits(out, footer, source, STREAM_PRESENT, &bits[0])) ||
        (id == MR_SCHEMA_BOOLEAN && !write_bits(out, footer, source, STREAM_DATA, &bits[1])))
        return false;
    stream_layout layout[2];
    int count = layout_of(source, layout);
    for (int slot = 0; slot < count; slot++)
        if (!write_spooled(out, source, slot, list_stream(out, footer, source, layout[slot].kind)))
            return false;
    bool has_integers = id != MR_SCHEMA_BOOLEAN && id != MR_SCHEMA_TINYINT &&
                        id != MR_SCHEMA_FLOAT && id != MR_SCHEMA_DOUBLE && id != MR_SCHEMA_STRUCT;
    OrcEncoding *encoding = new_message(&orc_encoding__descriptor, &out->stripe_memory);
    encoding->has_kind = true;
    encoding->kind = (has_integers ? ENCODING_V2 : 0U) | source->has_dictionary;
    encoding->has_dictionary_size = source->has_dictionary;
    encoding->dictionary_size = (uint32_t)source->words.count;
    footer->encodings[footer->n_encodings++] = encoding;
    return !source->has_dictionary || write_dictionary(out, footer, source);
}

static bool write_streams(orc_output *out, OrcStripeEntry *entry)
{
    size_t count = out->columns->width;
    OrcStripeFooter footer = ORC_STRIPE_FOOTER__INIT;
    footer.streams = new_list(count * MAX_STREAMS, sizeof(void *), &out->stripe_memory);
    footer.encodings = new_list(count, sizeof(void *), &out->stripe_memory);
    footer.has_time_zone = true;
    footer.time_zone = message_bytes(mr_string("UTC"));
    mr_buffer *bits = mr_alloc(2 * count * sizeof *bits);
    for (size_t i = 0; i < 2 * count; i++)
        bits[i] = mr_heap_buffer(out->heap);
    bool ok = true;
    entry->offset = mr_file_size(out->file);
    for (size_t i = 0; ok && i < count; i++)
        ok = write_index(out, &footer, &out->columns[i], &bits[2 * i]);
    entry->index_size = mr_file_size(out->file) - entry->offset;
    for (size_t i = 0; i < count; i++) {
        ok = ok && write_data(out, &footer, &out->columns[i], &bits[2 * i]);
        mr_heap_buffer_free(&bits[2 * i]);
        mr_heap_buffer_free(&bits[2 * i + 1]);
    }
    free(bits);
    entry->data_size = mr_file_size(out->file) - entry->offset - entry->index_size;
    return ok && write_message(out, &footer, &entry->footer_size);
}

bool write_stripe(orc_output *out, mr_buffer *notes)
{
    OrcStripeEntry entry = {.rows = out->columns->stripe_summary.all.values};
    if (!write_streams(out, &entry))
        return false;
    mr_buffer_append(notes, &entry, sizeof entry);
    for (column *at = out->columns; at < out->columns + out->columns->width; at++) {
        const summary *stripe = &at->stripe_summary.all;
        mr_buffer_append(notes, stripe, sizeof *stripe);
        mr_buffer_append(notes, stripe->text_min.data, stripe->text_min.size);
        mr_buffer_append(notes, stripe->text_max.data, stripe->text_max.size);
        column_start_stripe(at);
    }
    mr_arena_clear(&out->stripe_memory);
    spool_clear(&out->streams);
    return true;
}

static const char *list_stripe(orc_output *out, const char *note)
{
    OrcStripeEntry *entry = (void *)mr_arena_take(&out->file_memory, sizeof *entry);
    memcpy(entry, note, sizeof *entry);
    note += sizeof *entry;
    entry->base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&orc_stripe_entry__descriptor);
    entry->has_offset = entry->has_index_size = entry->has_data_size = entry->has_footer_size =
        entry->has_rows = true;
    entry->offset = ORC_MAGIC_SIZE + out->stripes_size;
    out->stripes_size += entry->index_size + entry->data_size + entry->footer_size;
    mr_buffer_append(&out->stripes, (const void *)&entry, sizeof(void *));
    OrcList all = ORC_LIST__INIT;
    all.items = new_list(out->columns->width, sizeof *all.items, &out->stripe_memory);
    for (column *at = out->columns; at < out->columns + out->columns->width; at++) {
        summary stripe;
        memcpy(&stripe, note, sizeof stripe);
        stripe.text_min.data = note + sizeof stripe;
        stripe.text_max.data = stripe.text_min.data + stripe.text_min.size;
        note = stripe.text_max.data + stripe.text_max.size;
        all.items[all.n_items++] = summary_pack(&stripe, at->schema, &out->stripe_memory);
        summary_merge(&at->file_summary, &stripe);
    }
    ProtobufCBinaryData packed = pack_message(&all, &out->file_memory);
    mr_buffer_append(&out->stripe_statistics, &packed, sizeof packed);
    mr_arena_clear(&out->stripe_memory);
    return note;
}

void list_stripes(orc_output *out, const char *notes, size_t size)
{
    for (const char *note = notes; note < notes + size;)
        note = list_stripe(out, note);
}

static OrcType *type_of(orc_output *out, uint32_t number)
{
    mr_arena *memory = &out->stripe_memory;
    const column *source = &out->columns[number];
    const mr_schema *schema = source->schema;
    OrcType *type = new_message(&orc_type__descriptor, memory);
    type->has_kind = true;
    while (orc_schema_ids[type->kind] != (schema->id ? schema->id : MR_SCHEMA_STRING))
        type->kind++;
    if (schema->id == MR_SCHEMA_VOID) {
        OrcAttribute *mark = new_message(&orc_attribute__descriptor, memory);
        mark->has_name = mark->has_value = true;
        mark->name = message_bytes(mr_string(VOID_ATTRIBUTE));
        mark->value = message_bytes(mr_string(VOID_VALUE));
        type->attributes = new_list(1, sizeof(void *), memory);
        type->attributes[type->n_attributes++] = mark;
    }
    if (type->kind == ORC_INSTANT && out->instants_as_timestamps)
        type->kind = ORC_TIMESTAMP;
    type->has_precision = type->has_scale = schema->id == MR_SCHEMA_DECIMAL;
    type->precision = (uint32_t)schema->precision;
    type->scale = (uint32_t)schema->scale;
    type->children = new_list(schema->count, sizeof *type->children, memory);
    type->names = new_list(schema->count, sizeof *type->names, memory);
    for (const column *part = source + 1; part < source + source->width; part += part->width)
        type->children[type->n_children++] = number + (uint32_t)(part - source);
    for (; schema->id == MR_SCHEMA_STRUCT && type->n_names < schema->count; type->n_names++)
        type->names[type->n_names] = message_bytes(mr_string(schema->names[type->n_names]));
    return type;
}

static bool write_footer(orc_output *out, uint64_t content_size, uint64_t *written)
{
    mr_arena *memory = &out->stripe_memory;
    size_t count = out->columns->width;
    OrcFooter footer = ORC_FOOTER__INIT;
    footer.has_header_size = footer.has_content_size = footer.has_rows = footer.has_group_rows =
        footer.has_writer = footer.has_calendar = true;
    footer.header_size = ORC_MAGIC_SIZE;
    footer.content_size = content_size;
    footer.rows = out->columns->file_summary.all.values;
    footer.group_rows = out->group_rows;
    footer.writer = WRITER_MRJOB;
    footer.calendar = CALENDAR_GREGORIAN;
    footer.n_stripes = out->stripes.size / sizeof(void *);
    footer.stripes = (OrcStripeEntry **)out->stripes.data;
    footer.n_types = footer.n_statistics = count;
    footer.types = new_list(count, sizeof(void *), memory);
    footer.statistics = new_list(count, sizeof *footer.statistics, memory);
    for (uint32_t i = 0; i < count; i++) {
        const column *source = &out->columns[i];
        footer.types[i] = type_of(out, i);
        footer.statistics[i] = summary_pack(&source->file_summary.all, source->schema, memory);
    }
    return write_message(out, &footer, written);
}

bool write_tail(orc_output *out)
{
    OrcList metadata = ORC_LIST__INIT;
    metadata.items = (ProtobufCBinaryData *)out->stripe_statistics.data;
    metadata.n_items = out->stripe_statistics.size / sizeof *metadata.items;
    OrcPostScript script = ORC_POST_SCRIPT__INIT;
    script.has_footer_size = script.has_codec = script.has_chunk_size = script.has_metadata_size =
        script.has_writer_version = script.has_magic = true;
    script.codec = out->codec_number;
    script.chunk_size = CHUNK_SIZE;
    script.n_version = 2;
    script.version = (uint32_t[]){0, 12};
    script.writer_version = VERSION_UTC_STATISTICS;
    script.magic = message_bytes(mr_string(ORC_MAGIC));
    uint64_t content_size = mr_file_size(out->file);
    if (!write_message(out, &metadata, &script.metadata_size) ||
        !write_footer(out, content_size, &script.footer_size))
        return false;
    ProtobufCBinaryData bytes = pack_message(&script, &out->stripe_memory);
    return mr_file_write(out->file, bytes.data, bytes.len) &&
           mr_file_write(out->file, &(uint8_t){(uint8_t)bytes.len}, 1);
}
