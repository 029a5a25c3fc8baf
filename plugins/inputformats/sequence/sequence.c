/* sequence.c - the input formats for SequenceFiles: typed, as text, as bytes, and MapFiles. */
#include "mapfile.h"

#include "common/files/input_format.h"
#include "common/sequence/sequence_column.h"
#include "common/sequence/sequence_reader.h"

#define KEY_TYPE "mrjob.input.key.type"
#define VALUE_TYPE "mrjob.input.value.type"

typedef enum view { AS_TYPED, AS_TEXT, AS_BYTES } view;

typedef struct sequence_input {
    sequence_reader reader;
    sequence_column columns[2];
    view view;
    uint64_t start;
    mr_buffer texts;
} sequence_input;

static void close_input(void *state)
{
    sequence_input *input = state;
    sequence_reader_close(&input->reader);
    mr_buffer_free(&input->texts);
    free(input);
}

static bool open_column(mr_task *task, sequence_input *input, const mr_split *split,
                        sequence_side side, const char *property)
{
    return sequence_column_from_header(task, &input->reader.header, side,
                                       mr_split_property(task, split, property),
                                       &input->columns[side]);
}

static sequence_input *open_file(mr_task *task, const mr_split *split, view as)
{
    sequence_input *input = mr_alloc(sizeof *input);
    input->view = as;
    if (sequence_reader_open(task, split->file, &input->reader) &&
        (as == AS_BYTES || (open_column(task, input, split, SEQUENCE_KEY, KEY_TYPE) &&
                            open_column(task, input, split, SEQUENCE_VALUE, VALUE_TYPE))))
        return input;
    close_input(input);
    return NULL;
}

static void *open_reader(mr_task *task, const mr_split *split, view as)
{
    sequence_input *input = open_file(task, split, as);
    if (!input)
        return NULL;
    if (!sequence_reader_take_split(&input->reader, split->start, split->start + split->length)) {
        close_input(input);
        return NULL;
    }
    input->start = input->reader.position;
    return input;
}

static void add_facts(const sequence_reader *reader, mr_description *description)
{
    const sequence_header *header = &reader->header;
    const char version[] = {(char)('0' + header->version), '\0'};
    description->add_fact(description, "version", version);
    description->add_fact(description, "key class", header->classes[SEQUENCE_KEY]);
    description->add_fact(description, "value class", header->classes[SEQUENCE_VALUE]);
    description->add_fact(description, "compression",
                          sequence_compression_name(header->compression));
    if (reader->codec)
        description->add_fact(description, "codec", reader->codec->name);
    for (size_t i = 0; i < header->metadata_count; i++) {
        char *name = mr_format("metadata.%s", header->metadata[i].name);
        description->add_fact(description, name, header->metadata[i].value);
        free(name);
    }
}

/* Hadoop's text for Avro data and protobuf messages is not useful, so they are shown as JSON. */
static bool shows_as_json(const mr_type *type)
{
    return strcmp(type->serde->name, "avro") == 0 || strcmp(type->serde->name, "protobuf") == 0;
}

static bool describe(mr_task *task, const mr_split *whole, mr_description *description, view as)
{
    description->key_type = mr_type_named(task, as == AS_BYTES ? "BytesWritable" : "Text");
    description->value_type = description->key_type;
    if (!whole->file)
        return description->key_type != NULL;
    sequence_input *input = open_file(task, whole, as);
    if (!input)
        return false;
    if (as == AS_TYPED) {
        description->key_type = input->columns[SEQUENCE_KEY].type;
        description->value_type = input->columns[SEQUENCE_VALUE].type;
        description->as_json =
            shows_as_json(description->key_type) || shows_as_json(description->value_type);
    }
    add_facts(&input->reader, description);
    close_input(input);
    return true;
}

/* Appends the text to `texts`. Its pointer stays NULL for now, because the buffer may move. */
static bool turn_into_text(mr_task *task, mr_value *value, mr_buffer *texts)
{
    if (value->tag == MR_TEXT)
        return true;
    size_t start = texts->size;
    bool ok = mr_append_text(task, *value, texts);
    *value = mr_text(NULL, texts->size - start);
    return ok;
}

static void set_text_pointer(mr_value *value, const char **at)
{
    if (!value->data) {
        value->data = *at;
        *at += value->size;
    }
}

static bool batch_into_text(mr_task *task, mr_batch *batch, mr_buffer *texts)
{
    texts->size = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (!turn_into_text(task, &batch->records[i].key, texts) ||
            !turn_into_text(task, &batch->records[i].value, texts))
            return false;
    mr_buffer_reserve(texts, 0);
    const char *at = texts->data;
    for (size_t i = 0; i < batch->count; i++) {
        set_text_pointer(&batch->records[i].key, &at);
        set_text_pointer(&batch->records[i].value, &at);
    }
    return true;
}

static bool read_batch(mr_task *task, void *state, mr_batch *batch)
{
    sequence_input *input = state;
    if (!sequence_reader_frame(&input->reader, batch) ||
        !sequence_reader_expand(&input->reader, batch))
        return false;
    batch->consumed = input->reader.position - input->start;
    if (input->view == AS_BYTES)
        return true;
    return sequence_column_decode(task, &input->columns[SEQUENCE_KEY], batch) &&
           sequence_column_decode(task, &input->columns[SEQUENCE_VALUE], batch) &&
           (input->view == AS_TYPED || batch_into_text(task, batch, &input->texts));
}

VIEW_CALLS(typed, AS_TYPED)
VIEW_CALLS(text, AS_TEXT)
VIEW_CALLS(bytes, AS_BYTES)

/* Streaming gives each file its own map by default. Undo that, so that small files share a map. */
static bool describe_combined(mr_task *task, const mr_split *whole, mr_description *description)
{
    mr_set_default(task, "mrjob.splits.alone", "false");
    return describe_typed(task, whole, description);
}

static const mr_property_doc properties[] = {
    {KEY_TYPE, "from the header", "The type to read a SequenceFile's keys as."},
    {VALUE_TYPE, "from the header", "The type to read a SequenceFile's values as."},
    {0}};

#define HADOOP_NAMES(class)                                                                        \
    class " org.apache.hadoop.mapred." class " org.apache.hadoop.mapreduce.lib.input." class
#define SHARED_CALLS .read = read_batch, .close = close_input, .data_file = mapfile_data_file

MR_INPUT_FORMAT(
        .name = "sequence",
        .aliases =
            "sequencefile org.apache.avro.mapreduce.AvroSequenceFileInputFormat " HADOOP_NAMES(
                "SequenceFileInputFormat"),
        .summary = "Hadoop's SequenceFile, with the types that its header names",
        .properties = properties, .describe = describe_typed, .open = open_typed, SHARED_CALLS);

MR_INPUT_FORMAT(.name = "combine-sequence",
                .aliases = "org.apache.hadoop.mapred.lib.CombineSequenceFileInputFormat "
                           "org.apache.hadoop.mapreduce.lib.input.CombineSequenceFileInputFormat",
                .summary = "sequence; in Streaming, small files share a mapper",
                .properties = properties, .describe = describe_combined, .open = open_typed,
                SHARED_CALLS);

MR_INPUT_FORMAT(.name = "sequence-text", .aliases = HADOOP_NAMES("SequenceFileAsTextInputFormat"),
                .summary = "a SequenceFile with each key and value turned into its text",
                .describe = describe_text, .open = open_text, SHARED_CALLS);

MR_INPUT_FORMAT(.name = "sequence-bytes",
                .aliases = HADOOP_NAMES("SequenceFileAsBinaryInputFormat"),
                .summary = "a SequenceFile with each key and value as its serialised bytes",
                .describe = describe_bytes, .open = open_bytes, SHARED_CALLS);

MR_INPUT_FORMAT(.name = "mapfile",
                .summary = "Hadoop's MapFile, in key order; job code can also look keys up in it",
                .describe = describe_typed, .open = open_typed, SHARED_CALLS,
                .open_index = mapfile_open_index, .find = mapfile_find,
                .close_index = mapfile_close_index);
