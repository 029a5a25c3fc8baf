/*
 * orc.c - the ORC output format: cuts the rows into row groups and stripes.
 *
 * Both end by the count and the plain size of their rows, never by what has been compressed so far.
 * So the file does not depend on the threads, the memory, or how the rows were grouped into calls.
 */
#include "base/bounds.h"
#include "base/scoped.h"
#include "common/files/row_sizes.h"
#include "stripe.h"

#include <inttypes.h>
#include <mr/pieces.h>

#define AS_TIMESTAMPS "mrjob.output.orc.utc.timestamps"

enum {
    STRIPE_SIZE = 128 << 20,
    MAX_DICTIONARIES_SIZE = 16 << 20,
    GROUP_SIZE = 2 << 20,     /* the first row group sets the rows of all, aiming at this size */
    MAX_GROUP_SIZE = 8 << 20, /* a larger one ends its stripe */
    MIN_GROUP_ROWS = 1000,
    MAX_GROUP_ROWS = 10000
};

typedef struct writer {
    orc_output out;
    const mr_output *output;
    compressor *groups; /* once the first one's size is known */
    size_t stripe_size; /* plain, of the ended row groups */
    size_t group_size;
    bool is_settled;
    uint64_t rows;
    bool writes_pieces; /* for another writer, which gets the notes */
    mr_buffer notes;    /* of stripes that the tail does not list yet */
} writer;

/* The codec's number in the postscript, or -1. */
static int codec_number(mr_task *task, const mr_output *output)
{
    const char *name = output->codec ? output->codec->name : "zstd";
    if (strcmp(name, "gzip") == 0 || strcmp(name, "deflate") == 0)
        name = "zlib";
    for (int i = 0; i < ORC_CODECS; i++)
        if (strcmp(name, orc_codecs[i].name) == 0 && orc_codecs[i].format != BLOCK_BROTLI)
            return i;
    mr_fail(task, "an ORC file cannot be compressed with %s; use zstd, snappy, deflate or lz4",
            name);
    return -1;
}

static bool check(mr_task *task, const mr_output *output)
{
    return codec_number(task, output) >= 0;
}

static bool take_group(mr_task *task, void *context, const output_block *block)
{
    orc_output *out = context;
    const column_group *groups = (const column_group *)block->plain[BLOCK_COLUMNS].data;
    uint64_t offset = spool_size(&out->streams);
    for (size_t i = 0; i < out->columns->width; i++)
        column_take_group(&out->columns[i], &groups[i], &offset, &out->stripe_memory);
    return spool_append(&out->streams, block->packed.data, block->packed.size);
}

static bool encode_group(mr_task *task, void *context, void *codec_state, output_block *block)
{
    const orc_output *out = context;
    block_codec codec = {.plugin = out->codec.plugin, .state = codec_state};
    return encode_row_group(task, codec, block);
}

static bool end_group(writer *self)
{
    orc_output *out = &self->out;
    if (!out->columns->counts.values)
        return true;
    compressor_options options = {.codec = out->codec.plugin,
                                  .cores = self->output->cores,
                                  .memory = self->output->memory / 2,
                                  .block_size = self->group_size,
                                  .heap = out->heap,
                                  .context = out,
                                  .pack = encode_group,
                                  .emit = take_group};
    if (!self->groups && !(self->groups = compressor_open(out->task, &options)))
        return false;
    for (size_t i = 0; i < out->columns->width; i++)
        column_end_group(&out->columns[i], compressor_block(self->groups));
    self->stripe_size += self->group_size;
    self->group_size = 0;
    return compressor_submit(self->groups);
}

static bool end_stripe(writer *self)
{
    bool ok = end_group(self) &&
              (!self->out.columns->groups ||
               (compressor_flush(self->groups) && write_stripe(&self->out, &self->notes)));
    if (self->notes.size && !self->writes_pieces) {
        list_stripes(&self->out, self->notes.data, self->notes.size);
        self->notes.size = 0;
    }
    self->stripe_size = 0;
    return ok;
}

/* Adding the rows again, one by one, shows which holds the value. */
static bool fail_value(writer *self, column *target, const char *name, const mr_value *values)
{
    const mr_value *bad;
    uint64_t row = self->rows + 1;
    for (; !(bad = column_add(target, values, 1, 1, NULL)); values++)
        row++;
    char text[MR_TIME_TEXT_SIZE];
    return mr_fail(self->out.task,
                   "row %" PRIu64 " of this part, column %s: ORC cannot hold the timestamp %.*s; "
                   "write Parquet, or make the column a string with --schema",
                   row, name, (int)mr_format_time(*bad, text), text);
}

static bool add_rows(writer *self, const mr_vector *columns, size_t first, size_t count)
{
    column *root = self->out.columns;
    column *target = root + 1;
    for (size_t i = 0; i < root->schema->count; i++, target += target->width) {
        mr_vector vector = vector_from(columns[i], first);
        if (column_add(target, vector.values, 1, count, &vector))
            return fail_value(self, target, root->schema->names[i], vector.values);
    }
    root->counts.values += count;
    self->rows += count;
    return true;
}

static bool is_stripe_full(const writer *self)
{
    size_t words = 0;
    for (size_t i = 0; i < self->out.columns->width; i++)
        words += dictionary_size(&self->out.columns[i].words);
    return self->stripe_size >= STRIPE_SIZE || words >= MAX_DICTIONARIES_SIZE;
}

/* Until the row groups' length is settled, out.group_rows is the next length to be considered. */
static bool reach_group_end(writer *self)
{
    if (!self->is_settled && self->group_size < GROUP_SIZE &&
        self->out.group_rows < MAX_GROUP_ROWS) {
        self->out.group_rows += MIN_GROUP_ROWS;
        return true;
    }
    self->is_settled = true;
    return end_group(self) && (!is_stripe_full(self) || end_stripe(self));
}

static bool write_columns(mr_task *task, void *state, const mr_vector *columns, size_t rows)
{
    writer *self = state;
    const column *root = self->out.columns;
    const size_t limit = MAX_GROUP_SIZE + root->schema->count * ROW_VALUE_SIZE * MIN_GROUP_ROWS;
    for (size_t first = 0, count; first < rows; first += count) {
        size_t room = limit - self->group_size;
        count = size_min(rows - first, self->out.group_rows - root->counts.values);
        size_t size = rows_to_fill(root->schema, columns, first, &count, room);
        bool overflows = size >= room;
        self->group_size += size;
        if (!add_rows(self, columns, first, count))
            return false;
        /* Only a stripe's last row group may be short. */
        if (overflows ? !end_stripe(self)
                      : root->counts.values == self->out.group_rows && !reach_group_end(self))
            return false;
    }
    return true;
}

static bool close_writer(mr_task *task, void *state)
{
    writer *self = state;
    orc_output *out = &self->out;
    bool ok = !mr_failed(task) && end_stripe(self) && write_tail(out);
    compressor_close(self->groups);
    ok = mr_file_close(out->file) && ok;
    block_codec_close(&out->codec);
    spool_close(&out->streams);
    columns_free(out->columns);
    mr_arena_free(&out->stripe_memory);
    mr_arena_free(&out->file_memory);
    mr_buffer_free(&self->notes);
    mr_buffer_free(&out->stripes);
    mr_buffer_free(&out->stripe_statistics);
    mr_heap_close(out->heap);
    free(self);
    return ok;
}

static void *open_writer(mr_task *task, const mr_output *output)
{
    int codec = codec_number(task, output);
    if (codec < 0)
        return NULL;
    writer *self = mr_alloc(sizeof *self);
    orc_output *out = &self->out;
    self->output = output;
    out->task = task;
    out->instants_as_timestamps = mr_property_bool(task, AS_TIMESTAMPS, false);
    out->codec_number = (uint32_t)codec;
    out->heap = table_writer_heap(task, output);
    out->stripe_memory = mr_heap_arena(out->heap);
    out->file_memory = mr_heap_arena(out->heap);
    out->columns = columns_create(output->table, out->heap);
    out->group_rows = MIN_GROUP_ROWS;
    out->streams = spool_open(task, output->memory / 8 * 3);
    SCOPED_FREE char *path = mr_format("%s.orc", output->path);
    if (block_codec_open(task, orc_codecs[codec].format, &out->codec) &&
        (out->file = mr_file_create(task, path, MR_FINAL)) &&
        mr_file_write(out->file, ORC_MAGIC, ORC_MAGIC_SIZE))
        return self;
    close_writer(task, self);
    return NULL;
}

static mr_file *file_of(void *state)
{
    return ((writer *)state)->out.file;
}

/* A summary has the row groups' length, and then the notes. */
static bool end_piece(mr_task *task, void *state, mr_buffer *described)
{
    writer *self = state;
    self->is_settled |= self->rows > 0;
    bool ok = end_stripe(self);
    if (described) {
        mr_buffer_append(described, &self->out.group_rows, sizeof self->out.group_rows);
        mr_buffer_append(described, self->notes.data, self->notes.size);
        self->notes.size = 0;
    }
    return ok;
}

static void add_piece(void *state, const char *described, size_t size)
{
    orc_output *out = &((writer *)state)->out;
    memcpy(&out->group_rows, described, sizeof out->group_rows);
    list_stripes(out, described + sizeof out->group_rows, size - sizeof out->group_rows);
}

static void start_piece(void *state, uint64_t rows)
{
    writer *self = state;
    self->writes_pieces = true;
    self->rows = rows;
}

static bool is_unsettled(void *state)
{
    return !((writer *)state)->is_settled;
}

static const mr_piece_calls pieces = {.size = table_piece_size,
                                      .file = file_of,
                                      .end = end_piece,
                                      .add = add_piece,
                                      .start = start_piece,
                                      .is_unsettled = is_unsettled};

static const mr_property_doc properties[] = {
    {AS_TIMESTAMPS, "false", "Write instants as plain timestamps in UTC, for Hive and Spark."},
    {0}};

MR_OUTPUT_FORMAT(.name = "orc",
                 .aliases = "OrcOutputFormat org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat "
                            "org.apache.orc.mapred.OrcOutputFormat",
                 .summary = "ORC files, with zstd unless --compress names another codec",
                 .properties = properties, .check = check, .open = open_writer,
                 .write_columns = write_columns, .close = close_writer, .binary = true,
                 .pieces = &pieces);
