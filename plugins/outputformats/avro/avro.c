/* avro.c - writes Avro container files: values, keys, or KeyValuePair records of both. */
#include "marker.h"

#include "base/scoped.h"
#include "base/utf8.h"
#include "common/sequence/marked_file.h"

#include <assert.h>
#include <mr/pieces.h>

#define SCHEMA_PROPERTY "avro.output.schema"
#define KEY_PROPERTY "avro.schema.output.key"
#define VALUE_PROPERTY "avro.schema.output.value"
#define CODEC_PROPERTY "avro.output.codec"
#define BLOCK_PROPERTY "avro.mapred.sync.interval"
#define SEPARATOR_PROPERTY "mapreduce.output.textoutputformat.separator"
#define METADATA_PREFIX "avro.meta.text."

enum { DEFAULT_BLOCK_SIZE = 64000, MAX_BLOCK_SIZE = 64 << 20 };

/* How a key or a value is written. */
typedef struct column {
    avro_node *node;    /* NULL if it is left out */
    uint32_t copied;    /* the tag of values that need no conversion, or 0 */
    const mr_type *row; /* the job's type, if that is a row with just these fields */
} column;

typedef enum layout {
    AS_NEEDED,
    AS_PAIRS, /* even if the key or the value is null */
    AS_LINES  /* `bytes`, which hold what the text format would write */
} layout;

typedef struct avro_writer {
    marked_file out; /* must be first, for its piece calls */
    layout how;
    mr_value separator; /* for lines */
    column key;
    column value;
    member_fit fit;
    const mr_codec *codec;
    size_t block_size;
} avro_writer;

static bool plan_column(mr_task *task, column *self, const mr_type *type, avro_node *node)
{
    self->node = node;
    self->row = avro_matches_row(node, type) ? type : NULL;
    if (!avro_node_of(type))
        return true;
    const avro_plan *plan = avro_plan_for(task, type->state, node);
    if (plan && avro_plan_is_copy(plan) && type->kind == MR_ENCODED)
        self->copied = type->tag;
    return plan || mr_fail_context(task, "the output schema is not compatible with the job's");
}

/* Returns the schema of the file's records, or NULL. */
static const mr_type *plan_columns(mr_task *task, avro_writer *self, const mr_output *output)
{
    if (self->how == AS_LINES) {
        self->separator = mr_string(mr_property(task, SEPARATOR_PROPERTY, "\t"));
        return mr_type_named(task, AVRO_PREFIX "\"bytes\"");
    }
    const mr_type *key = output->key_type;
    const mr_type *value = output->value_type;
    bool pairs = self->how == AS_PAIRS || (key->kind != MR_NULL && value->kind != MR_NULL);
    bool key_alone = !pairs && key->kind != MR_NULL;
    const mr_type *alone = key_alone ? key : value;
    avro_settings names = {SCHEMA_PROPERTY, KEY_PROPERTY, VALUE_PROPERTY, NULL};
    const mr_type *type = avro_type_from_settings(task, names, pairs ? key : NULL, value);
    self->fit = type ? members_fit_given(task) : MEMBERS_KEEP_ALL;
    if (!type && !mr_failed(task))
        type = avro_type_from_owned_text(task, pairs ? avro_text_of_pair(task, key, value)
                                                     : avro_text_of_type(task, alone));
    if (!type)
        return NULL;
    avro_node *node = type->state;
    if (!pairs)
        return plan_column(task, key_alone ? &self->key : &self->value, alone, node) ? type : NULL;
    if (node->kind != AVRO_RECORD || node->count != 2) {
        mr_fail(task, "the job writes keys and values, so " SCHEMA_PROPERTY " must be a record of "
                      "two fields; or set " KEY_PROPERTY " and " VALUE_PROPERTY);
        return NULL;
    }
    bool ok = plan_column(task, &self->key, key, node->fields[0].node) &&
              plan_column(task, &self->value, value, node->fields[1].node);
    return ok ? type : NULL;
}

static void add_entry(mr_buffer *header, const char *name, const char *text)
{
    avro_write_bytes(header, name, strlen(name));
    avro_write_bytes(header, text, strlen(text));
}

static bool build_header(mr_task *task, const mr_type *type, const char *codec, mr_buffer *header)
{
    mr_buffer_append(header, AVRO_MAGIC, AVRO_MAGIC_SIZE);
    size_t room = varint_leave_room(header);
    add_entry(header, "avro.schema", type->name + strlen(AVRO_PREFIX));
    add_entry(header, "avro.codec", codec);
    int64_t count = 2;
    const char *name;
    const char *text;
    for (size_t i = 0; mr_property_at(task, i, &name, &text); i++) {
        if (!mr_starts_with(mr_string(name), METADATA_PREFIX))
            continue;
        if (mr_starts_with(mr_string(name), METADATA_PREFIX "avro."))
            return mr_fail(task, "%s: metadata names that start with avro. are reserved", name);
        add_entry(header, name + strlen(METADATA_PREFIX), mr_property(task, name, text));
        count++;
    }
    avro_end_items(header, room, count);
    return header->size + AVRO_SYNC_SIZE <= AVRO_HEADER_LIMIT ||
           mr_fail(task, "the Avro header exceeds the limit of %d bytes", AVRO_HEADER_LIMIT);
}

static bool configure(mr_task *task, avro_writer *self, const mr_output *output)
{
    const char *codec = mr_property(task, CODEC_PROPERTY, NULL);
    if (!codec)
        codec = output->codec ? avro_codec_name(output->codec) : "null";
    if (!codec)
        return mr_fail(task,
                       "Avro files cannot be compressed with %s; use deflate, snappy, zstd, "
                       "bzip2 or xz",
                       output->codec->name);
    self->block_size = mr_property_size(task, BLOCK_PROPERTY, DEFAULT_BLOCK_SIZE);
    if (self->block_size < 1 || self->block_size > MAX_BLOCK_SIZE)
        return mr_fail(task, BLOCK_PROPERTY " must be from 1 to 64M");
    const mr_type *type = plan_columns(task, self, output);
    return type && avro_codec_load(task, codec, &self->codec) &&
           build_header(task, type, codec, &self->out.header);
}

static bool check_writer(mr_task *task, const mr_output *output, layout how)
{
    avro_writer self = {.how = how};
    bool ok = configure(task, &self, output);
    mr_buffer_free(&self.out.header);
    return ok;
}

static inline bool encode_column(mr_task *task, const column *self, member_fit fit, mr_value value,
                                 mr_buffer *out)
{
    if (!self->node)
        return true;
    if (self->copied && value.tag == self->copied)
        mr_buffer_append(out, value.data, value.size);
    else if (value.tag == MR_TEXT && self->node->kind == AVRO_STRING && utf8_is_valid(value))
        avro_write_bytes(out, value.data, value.size);
    else if (value.tag == MR_LONG && self->node->kind == AVRO_LONG)
        avro_write_long(out, value.integer);
    else if (self->row && value.tag == self->row->tag)
        return avro_encode_row(task, self->node, fit, self->row, value, out);
    else
        return avro_encode(task, self->node, fit, value, out);
    return true;
}

/* Writes each record's size before it, so that append() can end blocks between records. */
static bool encode(mr_task *task, void *state, const mr_record *records, size_t count,
                   mr_buffer *out)
{
    const avro_writer *self = state;
    size_t limit = mr_record_limit(task);
    for (size_t i = 0; i < count; i++) {
        size_t room = varint_leave_room(out);
        if (!encode_column(task, &self->key, self->fit, records[i].key, out) ||
            !encode_column(task, &self->value, self->fit, records[i].value, out))
            return false;
        size_t size = out->size - room - 1;
        if (size > limit)
            return mr_check_record_size(task, size);
        varint_fill_room(out, room, size);
    }
    return true;
}

static bool encode_lines(mr_task *task, void *state, const mr_record *records, size_t count,
                         mr_buffer *out)
{
    const avro_writer *self = state;
    SCOPED(mr_buffer_free) mr_buffer line = {0};
    for (const mr_record *record = records; record < records + count; record++) {
        bool has_key = !mr_is_null(record->key);
        bool has_value = !mr_is_null(record->value);
        if (!has_key && !has_value)
            continue;
        line.size = 0;
        if ((has_key && !mr_append_text(task, record->key, &line)) ||
            (has_key && has_value && !mr_append_text(task, self->separator, &line)) ||
            (has_value && !mr_append_text(task, record->value, &line)) ||
            !mr_check_record_size(task, line.size))
            return false;
        size_t room = varint_leave_room(out);
        avro_write_bytes(out, line.data, line.size);
        varint_fill_room(out, room, out->size - room - 1);
    }
    return true;
}

static bool append(mr_task *task, void *state, const char *data, size_t size)
{
    const avro_writer *self = state;
    output_block *block = compressor_block(self->out.blocks);
    for (const char *end = size ? data + size : data; data < end;) {
        uint64_t length;
        data = varint_read(data, end, &length);
        assert(data);
        mr_buffer_append(block->plain, data, length);
        data += length;
        if (++block->records < AVRO_EMPTY_LIMIT && block->plain->size < self->block_size)
            continue;
        if (!compressor_submit(self->out.blocks))
            return false;
        block = compressor_block(self->out.blocks);
    }
    return true;
}

static bool pack(mr_task *task, void *context, void *codec_state, output_block *block)
{
    const avro_writer *self = context;
    return !self->codec || self->codec->compress(task, codec_state, block->plain->data,
                                                 block->plain->size, &block->packed);
}

static bool emit(mr_task *task, void *context, const output_block *block)
{
    avro_writer *self = context;
    const mr_buffer *stored = self->codec ? &block->packed : block->plain;
    if (!marked_file_begin_block(&self->out, stored))
        return false;
    char counts[2 * VARINT_MAX];
    char *end = varint_put(counts, zigzag((int64_t)block->records));
    end = varint_put(end, zigzag((int64_t)stored->size));
    return mr_file_write(self->out.file, counts, (size_t)(end - counts)) &&
           mr_file_write(self->out.file, stored->data, stored->size) &&
           mr_file_write(self->out.file, avro_marker_in(self->out.sync), AVRO_SYNC_SIZE);
}

static uint64_t piece_size(mr_task *task, const mr_output *output)
{
    return marked_piece_size(mr_property_size(task, BLOCK_PROPERTY, 0));
}

static size_t record_start(const char *data, size_t at)
{
    const char *record = data;
    for (uint64_t length; record < data + at; record += length)
        record = varint_get(record, &length);
    return (size_t)(record - data);
}

static const mr_piece_calls pieces = {.size = piece_size,
                                      .file = marked_file_of,
                                      .end = marked_file_end_piece,
                                      .add = marked_file_add_piece,
                                      .is_unsettled = marked_file_lacks_marker,
                                      .record_start = record_start};

static bool close_writer(mr_task *task, void *state)
{
    avro_writer *self = state;
    bool ok = marked_file_close(task, &self->out, avro_marker_copy);
    free(self);
    return ok;
}

static void *open_writer(mr_task *task, const mr_output *output, layout how)
{
    avro_writer *self = mr_alloc(sizeof *self);
    self->how = how;
    if (configure(task, self, output)) {
        SCOPED_FREE char *path = mr_format("%s.avro", output->path);
        self->out.file = mr_file_create(task, path, 0);
    }
    compressor_options options = {.codec = self->codec,
                                  .cores = self->codec ? output->cores : 1,
                                  .memory = output->memory,
                                  .block_size = self->block_size,
                                  .context = self,
                                  .pack = pack,
                                  .emit = emit};
    self->out.blocks = self->out.file ? compressor_open(task, &options) : NULL;
    if (self->out.blocks)
        return self;
    close_writer(task, self);
    return NULL;
}

static bool check_plain(mr_task *task, const mr_output *output)
{
    return check_writer(task, output, AS_NEEDED);
}

static void *open_plain(mr_task *task, const mr_output *output)
{
    return open_writer(task, output, AS_NEEDED);
}

static bool check_pairs(mr_task *task, const mr_output *output)
{
    return check_writer(task, output, AS_PAIRS);
}

static void *open_pairs(mr_task *task, const mr_output *output)
{
    return open_writer(task, output, AS_PAIRS);
}

static bool check_lines(mr_task *task, const mr_output *output)
{
    return check_writer(task, output, AS_LINES);
}

static void *open_lines(mr_task *task, const mr_output *output)
{
    return open_writer(task, output, AS_LINES);
}

/* Avro records keep their own schema. A given one needs no types from a sample of text. */
static bool keeps_type(mr_task *task, const mr_type *type)
{
    const avro_node *node = avro_node_of(type);
    return mr_property(task, SCHEMA_PROPERTY, NULL) ? !node : node != NULL;
}

static const mr_property_doc properties[] = {
    {SCHEMA_PROPERTY, "from the job's types", "The schema of the Avro records: JSON, or @FILE."},
    {KEY_PROPERTY, "from the job's types", "The same for the keys of pairs, or for plain records."},
    {VALUE_PROPERTY, "from the job's types", "The same for the values of pairs."},
    {AVRO_UNIT_PROPERTY, "micros",
     "millis, micros or nanos, for timestamps where no schema is given."},
    {AVRO_UTC_PROPERTY, "false", "Write a plain timestamp to an instant's field, as UTC."},
    {CODEC_PROPERTY, "from --compress", "null, deflate, snappy, zstandard, bzip2 or xz."},
    {BLOCK_PROPERTY, "64000", "The uncompressed size of an Avro block."},
    {METADATA_PREFIX "NAME", "", "Entries for the header of an Avro file."},
    {0}};

MR_OUTPUT_FORMAT(.name = "avro",
                 .aliases = "org.apache.avro.mapreduce.AvroKeyOutputFormat "
                            "org.apache.avro.mapred.AvroOutputFormat",
                 .summary = "Avro container files", .properties = properties, .check = check_plain,
                 .open = open_plain, .encode = encode, .append = append, .close = close_writer,
                 .binary = true, .pieces = &pieces, .keeps_type = keeps_type);

MR_OUTPUT_FORMAT(
        .name = "avro-pairs", .aliases = "org.apache.avro.mapreduce.AvroKeyValueOutputFormat",
        .summary = "Avro container files of pairs, even where the key or the value is null",
        .check = check_pairs, .open = open_pairs, .encode = encode, .append = append,
        .close = close_writer, .binary = true, .pieces = &pieces);

MR_OUTPUT_FORMAT(.name = "avro-text", .aliases = "org.apache.avro.mapred.AvroTextOutputFormat",
                 .summary = "Avro container files of bytes: the key, a tab and the value",
                 .check = check_lines, .open = open_lines, .encode = encode_lines, .append = append,
                 .close = close_writer, .binary = true, .pieces = &pieces);
