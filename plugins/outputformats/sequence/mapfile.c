/*
 * mapfile.c - the `mapfile` output format. A part is a folder of two SequenceFiles: `data`, in key
 * order, and `index`, which holds some of the keys with their offsets in `data`.
 *
 * Each piece of `data` has its first key in the index, since it cannot know how many records come
 * before it.
 */
#include "base/scoped.h"
#include "writer.h"

#define INDEX_INTERVAL "io.map.index.interval"

/* Each lookup decompresses a block, so a MapFile has smaller blocks than a SequenceFile. */
enum { DATA_BLOCK_SIZE = 32 << 10 };

typedef struct mapfile_writer {
    sequence_writer data; /* must be first: writer_encode casts its state to this */
    sequence_writer index;
    char *index_path; /* NULL in a writer that only checks */
    mr_output index_output;
    mr_task *task;
    bool writes_pieces; /* for another writer, which has the index */
    mr_buffer entries;  /* of the index, as frames that are not yet written */
    bool has_last_key;
    mr_buffer last_key; /* as stored */
    mr_buffer scratch;
} mapfile_writer;

/* It is begun late, so that the writer of a piece never makes one. */
static bool start_index(mr_task *task, mapfile_writer *writer)
{
    const mr_codec *deflate = mr_plugin_load(task, MR_PLUGIN_CODEC, "deflate");
    if (!deflate)
        return false;
    writer_set_codec(&writer->index, deflate, SEQUENCE_BLOCK);
    return writer_start(task, &writer->index, writer->index_path, &writer->index_output);
}

static bool write_entries(mr_task *task, mapfile_writer *writer)
{
    const size_t size = writer->entries.size;
    writer->entries.size = 0;
    return !mr_failed(task) && (writer->index.out.file || start_index(task, writer)) &&
           writer_append(task, &writer->index, writer->entries.data, size);
}

static void append_entry(mr_buffer *frames, mr_value key, uint64_t offset)
{
    append_be32(frames, key.size + 8);
    append_be32(frames, key.size);
    mr_buffer_append(frames, key.data, key.size);
    append_be64(frames, offset);
}

static bool add_index_entry(mr_task *task, void *context, mr_value key, uint64_t offset)
{
    mapfile_writer *writer = context;
    append_entry(&writer->entries, key, offset);
    return writer->writes_pieces || write_entries(task, writer);
}

static bool close_writer(mr_task *task, void *state)
{
    mapfile_writer *writer = state;
    bool ok = writer_finish(task, &writer->data);
    ok = ok && (!writer->index_path || write_entries(task, writer));
    ok = writer_finish(task, &writer->index) && ok;
    free(writer->index_path);
    mr_buffer_free(&writer->entries);
    mr_buffer_free(&writer->last_key);
    mr_buffer_free(&writer->scratch);
    free(writer);
    return ok;
}

static bool configure(mr_task *task, mapfile_writer *writer, const mr_output *output)
{
    int64_t interval = mr_property_long(task, INDEX_INTERVAL, 128);
    if (interval < 1)
        return mr_fail(task, INDEX_INTERVAL " must be at least 1");
    writer->data.block_size = DATA_BLOCK_SIZE;
    writer->data.index = add_index_entry;
    writer->data.index_context = writer;
    writer->data.index_interval = (uint64_t)interval;
    writer_set_types(task, &writer->data, output);
    return writer_configure(task, &writer->data, output) && !mr_failed(task);
}

static bool check(mr_task *task, const mr_output *output)
{
    if (strcmp(output->path, "-") == 0)
        return mr_fail(task, "a MapFile is a folder, so it cannot go to standard output; name an "
                             "output folder, or use --format=sequence");
    mapfile_writer *writer = mr_alloc(sizeof *writer);
    bool ok = configure(task, writer, output);
    return close_writer(task, writer) && ok;
}

static bool describe_index(mr_task *task, mapfile_writer *writer, mr_output output)
{
    output.value_type = mr_type_named(task, "LongWritable");
    if (!output.value_type)
        return false;
    writer_set_types(task, &writer->index, &output);
    writer->index_path = mr_format("%s/index", output.path);
    writer->index_output = (mr_output){.cores = 1, .memory = output.memory};
    return true;
}

static void *open_writer(mr_task *task, const mr_output *output)
{
    mapfile_writer *writer = mr_alloc(sizeof *writer);
    SCOPED_FREE char *path = mr_format("%s/data", output->path);
    writer->task = task;
    if (configure(task, writer, output) && writer_start(task, &writer->data, path, output) &&
        describe_index(task, writer, *output))
        return writer;
    close_writer(task, writer);
    return NULL;
}

static bool fail_order(mr_task *task, mr_value previous, mr_value key)
{
    enum { SHOWN = 100 };
    mr_buffer texts[2] = {{0}};
    if (mr_append_text(task, key, &texts[0]) && mr_append_text(task, previous, &texts[1])) {
        mr_buffer_push(&texts[0], '\0');
        mr_buffer_push(&texts[1], '\0');
        mr_fail(task,
                "a MapFile needs its keys in ascending order, but '%.*s' follows '%.*s'; sort them "
                "with a reducer that keeps its keys, or use --format=sequence",
                SHOWN, texts[0].data, SHOWN, texts[1].data);
    }
    mr_buffer_free(&texts[0]);
    mr_buffer_free(&texts[1]);
    return false;
}

static bool check_order(mr_task *task, mapfile_writer *writer, const char *frame, const char *end)
{
    const sequence_column *keys = &writer->data.columns[SEQUENCE_KEY];
    mr_value stored = writer->has_last_key ? mr_bytes(writer->last_key.data, writer->last_key.size)
                                           : frame_key(frame);
    mr_value previous = stored;
    if (!sequence_column_decode_one(task, keys, &previous, 0))
        return false;
    for (; frame < end; frame = frame_end(frame)) {
        stored = frame_key(frame);
        mr_value key = stored;
        if (!sequence_column_decode_one(task, keys, &key, 0))
            return false;
        if (sequence_column_compare(task, keys, previous, key, &writer->scratch) > 0)
            return fail_order(task, previous, key);
        previous = key;
    }
    writer->has_last_key = true;
    writer->last_key.size = 0;
    mr_buffer_append(&writer->last_key, stored.data, stored.size);
    return !mr_failed(task);
}

static bool append(mr_task *task, void *state, const char *data, size_t size)
{
    mapfile_writer *writer = state;
    return !size || (check_order(task, writer, data, data + size) &&
                     writer_append(task, &writer->data, data, size));
}

/* Copies index entries, and adds `shift` to their offsets. */
static void shift_entries(const char *frame, const char *end, uint64_t shift, mr_buffer *out)
{
    for (; frame < end; frame = frame_end(frame))
        append_entry(out, frame_key(frame), load_be64(frame_end(frame) - 8) + shift);
}

static void start_piece(void *state, uint64_t rows)
{
    mapfile_writer *writer = state;
    writer->writes_pieces = true;
    writer->has_last_key = false;
}

/* A summary is that of `data`, an entry with the piece's last key, and the piece's entries. Their
 * offsets count from its end. */
static bool end_piece(mr_task *task, void *state, mr_buffer *summary)
{
    mapfile_writer *writer = state;
    mr_buffer *entries = &writer->entries;
    if (!marked_file_flush(&writer->data.out) || !marked_file_end_piece(task, state, summary))
        return false;
    writer->data.next_indexed = writer->data.records;
    if (entries->size) {
        append_entry(summary, mr_bytes(writer->last_key.data, writer->last_key.size), 0);
        shift_entries(entries->data, entries->data + entries->size,
                      0 - mr_file_size(writer->data.out.file), summary);
        entries->size = 0;
    }
    return true;
}

static void add_piece(void *state, const char *summary, size_t size)
{
    mapfile_writer *writer = state;
    mr_task *task = writer->task;
    marked_file_add_piece(state, summary, 1);
    if (size == 1)
        return;
    const char *last = summary + 1;
    const char *first = frame_end(last);
    shift_entries(first, summary + size, mr_file_size(writer->data.out.file), &writer->entries);
    if (check_order(task, writer, first, frame_end(first)) &&
        check_order(task, writer, last, first))
        write_entries(task, writer);
}

static const mr_piece_calls pieces = {.size = writer_piece_size,
                                      .file = marked_file_of,
                                      .end = end_piece,
                                      .add = add_piece,
                                      .start = start_piece,
                                      .is_unsettled = marked_file_lacks_marker,
                                      .record_start = frame_start};

static const mr_property_doc properties[] = {
    {INDEX_INTERVAL, "128", "How many records of a MapFile share one entry in its index."}, {0}};

MR_OUTPUT_FORMAT(.name = "mapfile",
                 .aliases = "org.apache.hadoop.mapred.MapFileOutputFormat "
                            "org.apache.hadoop.mapreduce.lib.output.MapFileOutputFormat",
                 .summary = "Hadoop's MapFile: a sorted SequenceFile with an index of its keys",
                 .properties = properties, .check = check, .open = open_writer,
                 .encode = writer_encode, .append = append, .close = close_writer, .binary = true,
                 .pieces = &pieces);
