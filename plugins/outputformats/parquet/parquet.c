/*
 * parquet.c - the Parquet output format: cuts the rows into pages and row groups.
 *
 * All columns end a page at the same row. Pages and row groups end by the count and the plain size
 * of their rows, so the file does not depend on the threads, the memory or how the rows came in
 * calls.
 */
#include "base/bounds.h"
#include "base/compressor.h"
#include "base/scoped.h"
#include "common/files/row_sizes.h"
#include "file.h"

#include <inttypes.h>
#include <mr/pieces.h>

#define TIMESTAMPS "mrjob.output.parquet.timestamps"

enum {
    PAGE_ROWS = 32768,
    PAGES_SIZE = 4 << 20, /* of one page of each column */
    COLUMN_PAGE_SIZE = 256 << 10,
    MIN_PAGE_ROWS = 64, /* of numbers, however wide the table */
    GROUP_ROWS = 1 << 20,
    GROUP_SIZE = 128 << 20,
    MAX_DICTIONARIES_SIZE = 16 << 20
};

/* The parts of a block. */
enum { PLANS, DATA, BODY, STORED };

typedef struct writer {
    parquet_output out;
    const mr_output *output;
    compressor *blocks;
    size_t page_rows;
    size_t page_size;
    size_t group_size;
    uint64_t rows;
} writer;

static bool choose_codec(mr_task *task, const mr_output *output, parquet_codec *number,
                         block_format *format)
{
    static const struct {
        const char *name;
        parquet_codec number;
        block_format format;
    } codecs[] = {{"zstd", PARQUET_ZSTD, BLOCK_ZSTD},
                  {"snappy", PARQUET_SNAPPY, BLOCK_SNAPPY},
                  {"gzip", PARQUET_GZIP, BLOCK_GZIP},
                  {"deflate", PARQUET_GZIP, BLOCK_GZIP},
                  {"lz4", PARQUET_LZ4_RAW, BLOCK_LZ4}};
    const char *name = output->codec ? output->codec->name : "snappy";
    for (size_t i = 0; i < sizeof codecs / sizeof *codecs; i++) {
        *number = codecs[i].number;
        *format = codecs[i].format;
        if (strcmp(name, codecs[i].name) == 0)
            return true;
    }
    return mr_fail(
        task, "a Parquet file cannot be compressed with %s; use snappy, zstd, gzip or lz4", name);
}

static bool read_settings(parquet_output *out, const mr_output *output, block_format *format)
{
    const char *unit = mr_property(out->task, TIMESTAMPS, "micros");
    out->ticks_per_second = strcmp(unit, "micros") == 0  ? 1000000
                            : strcmp(unit, "nanos") == 0 ? 1000000000
                                                         : 0;
    out->has_hives_times = strcmp(unit, "hive") == 0;
    if (!out->ticks_per_second && !out->has_hives_times && strcmp(unit, "int96") != 0)
        return mr_fail(out->task, TIMESTAMPS " is \"%s\"; give micros, nanos, int96 or hive", unit);
    return choose_codec(out->task, output, &out->codec_number, format) &&
           (!output->table || describe_table(out, output->table));
}

static void free_output(parquet_output *out)
{
    for (size_t i = 0; i < leaf_count(out); i++)
        leaf_free(&leaves_of(out)[i]);
    mr_heap_buffer_free(&out->elements);
    mr_heap_buffer_free(&out->leaves);
    mr_heap_buffer_free(&out->groups);
    mr_arena_free(&out->memory);
    mr_arena_free(&out->group_memory);
    mr_heap_close(out->heap);
}

static bool check(mr_task *task, const mr_output *output)
{
    parquet_output out = {.task = task};
    block_format format;
    bool ok = read_settings(&out, output, &format);
    free_output(&out);
    return ok;
}

static bool pack_pages(mr_task *task, void *context, void *codec_state, output_block *block)
{
    const parquet_output *out = context;
    block_codec codec = {.plugin = out->codec.plugin, .state = codec_state};
    const page_plan *plans = (const page_plan *)(void *)block->plain[PLANS].data;
    char *data = block->plain[DATA].data;
    for (size_t i = 0; i < leaf_count(out); i++) {
        const thrift_bytes body = encode_page(&plans[i], &data, &block->plain[BODY]);
        const parquet_data_page_header own = {(int32_t)plans[i].count,
                                              plans[i].code_bits < 0 ? PARQUET_PLAIN
                                                                     : PARQUET_RLE_DICTIONARY,
                                              PARQUET_RLE, PARQUET_RLE};
        stored_page stored;
        if (!pack_page(task, &codec,
                       (parquet_page_header){.type = PARQUET_DATA_PAGE, .data_page_header = &own},
                       body, &block->packed, &stored))
            return false;
        mr_buffer_append(&block->plain[STORED], &stored, sizeof stored);
    }
    return true;
}

static bool store_pages(mr_task *task, void *context, const output_block *block)
{
    parquet_output *out = context;
    for (size_t i = 0; i < leaf_count(out); i++) {
        stored_page stored = ((const stored_page *)(void *)block->plain[STORED].data)[i];
        stored.offset += spool_size(&out->pages);
        mr_buffer_append(&leaves_of(out)[i].pages, &stored, sizeof stored);
    }
    return spool_append(&out->pages, block->packed.data, block->packed.size);
}

static bool end_pages(writer *self, bool is_last)
{
    parquet_output *out = &self->out;
    if (!self->page_rows)
        return true;
    output_block *block = compressor_block(self->blocks);
    for (size_t i = 0; i < leaf_count(out); i++) {
        page_plan plan = leaf_end_page(&leaves_of(out)[i], out->group_rows, is_last,
                                       &block->plain[DATA], &out->group_memory);
        mr_buffer_append(&block->plain[PLANS], &plan, sizeof plan);
    }
    out->group_rows += (int64_t)self->page_rows;
    self->group_size += self->page_size;
    self->page_rows = self->page_size = 0;
    return compressor_submit(self->blocks);
}

static bool is_group_full(const writer *self)
{
    size_t dictionaries = 0;
    for (size_t i = 0; i < leaf_count(&self->out); i++)
        dictionaries += leaf_dictionary_size(&leaves_of(&self->out)[i]);
    return self->out.group_rows >= GROUP_ROWS || self->group_size >= GROUP_SIZE ||
           dictionaries >= MAX_DICTIONARIES_SIZE;
}

static bool end_group(writer *self)
{
    self->group_size = 0;
    return !self->out.group_rows || (compressor_flush(self->blocks) && write_row_group(&self->out));
}

static bool add_rows(writer *self, const mr_vector *columns, size_t first, size_t count)
{
    const mr_schema *table = self->output->table;
    leaf *leaves = leaves_of(&self->out);
    for (size_t i = 0; i < table->count; i++) {
        mr_vector vector = vector_from(columns[i], first);
        size_t added = shred_column(self->out.task, &leaves, table->children[i], &vector, count);
        if (added < count)
            return mr_fail_context(self->out.task, "row %" PRIu64 " of this part, column %s",
                                   self->rows + added + 1, table->names[i]);
    }
    self->page_rows += count;
    self->rows += count;
    return true;
}

/* Pages that stay in the CPU's cache are quicker to copy and compress. A row group's first are
 * larger, since they decide on the dictionaries. */
static size_t pages_limit(const writer *self)
{
    const size_t columns = self->output->table->count;
    return (self->out.group_rows ? size_min(columns * COLUMN_PAGE_SIZE, PAGES_SIZE) : PAGES_SIZE) +
           columns * ROW_VALUE_SIZE * MIN_PAGE_ROWS;
}

static bool write_columns(mr_task *task, void *state, const mr_vector *columns, size_t rows)
{
    writer *self = state;
    const mr_schema *table = self->output->table;
    for (size_t first = 0, count; first < rows; first += count) {
        const size_t limit = pages_limit(self);
        count = size_min(rows - first, PAGE_ROWS - self->page_rows);
        self->page_size += rows_to_fill(table, columns, first, &count, limit - self->page_size);
        if (!add_rows(self, columns, first, count))
            return false;
        bool is_full = self->page_size >= limit || self->page_rows == PAGE_ROWS;
        if (is_full && !(end_pages(self, false) && (!is_group_full(self) || end_group(self))))
            return false;
    }
    return true;
}

static bool close_writer(mr_task *task, void *state)
{
    writer *self = state;
    parquet_output *out = &self->out;
    bool ok = !mr_failed(task) && end_pages(self, true) && end_group(self) && write_footer(out);
    compressor_close(self->blocks);
    ok = mr_file_close(out->file) && ok;
    block_codec_close(&out->codec);
    spool_close(&out->pages);
    free_output(out);
    free(self);
    return ok;
}

static void *open_writer(mr_task *task, const mr_output *output)
{
    writer *self = mr_alloc(sizeof *self);
    parquet_output *out = &self->out;
    self->output = output;
    out->task = task;
    out->heap = table_writer_heap(task, output);
    out->elements = mr_heap_buffer(out->heap);
    out->leaves = mr_heap_buffer(out->heap);
    out->groups = mr_heap_buffer(out->heap);
    out->memory = mr_heap_arena(out->heap);
    out->group_memory = mr_heap_arena(out->heap);
    out->pages = spool_open(task, output->memory / 8 * 3);
    block_format format = BLOCK_NONE;
    SCOPED_FREE char *path = mr_format("%s.parquet", output->path);
    if (read_settings(out, output, &format) && block_codec_open(task, format, &out->codec) &&
        (self->blocks = compressor_open(task, &(compressor_options){.codec = out->codec.plugin,
                                                                    .cores = output->cores,
                                                                    .memory = output->memory / 2,
                                                                    .block_size = PAGES_SIZE,
                                                                    .heap = out->heap,
                                                                    .context = out,
                                                                    .pack = pack_pages,
                                                                    .emit = store_pages})) &&
        (out->file = mr_file_create(task, path, MR_FINAL)) &&
        mr_file_write(out->file, PARQUET_MAGIC, 4))
        return self;
    close_writer(task, self);
    return NULL;
}

static mr_file *file_of(void *state)
{
    return ((writer *)state)->out.file;
}

static bool end_piece(mr_task *task, void *state, mr_buffer *summary)
{
    writer *self = state;
    mr_buffer *groups = &self->out.groups;
    bool ok = end_pages(self, true) && end_group(self);
    if (summary) {
        mr_buffer_append(summary, groups->data, groups->size);
        groups->size = 0;
    }
    return ok;
}

static void add_piece(void *state, const char *summary, size_t size)
{
    mr_buffer_append(&((writer *)state)->out.groups, summary, size);
}

static void start_piece(void *state, uint64_t rows)
{
    ((writer *)state)->rows = rows;
}

static const mr_piece_calls pieces = {.size = table_piece_size,
                                      .file = file_of,
                                      .end = end_piece,
                                      .add = add_piece,
                                      .start = start_piece};

static const mr_property_doc properties[] = {
    {TIMESTAMPS, "micros", "How Parquet output stores timestamps: micros, nanos, int96 or hive."},
    {0}};

MR_OUTPUT_FORMAT(.name = "parquet",
                 .aliases = "ParquetOutputFormat org.apache.parquet.hadoop.ParquetOutputFormat "
                            "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
                 .summary = "Parquet files, with Snappy unless --compress names another codec",
                 .properties = properties, .check = check, .open = open_writer,
                 .write_columns = write_columns, .close = close_writer, .binary = true,
                 .pieces = &pieces);
