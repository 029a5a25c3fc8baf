/*
 * fuzz_parquet.c - Parquet files, whole, in splits and under a condition on the seeds' columns.
 *
 * Seeds: tests/fuzz/seeds/parquet
 */
#include "../support/read_pieces.h"
#include "target.h"

/* A few bytes can rightly hold millions of rows. */
enum { MAX_TEXT_SIZE = 1 << 18 };

/* The fuzzer counts coverage only in libraries that are loaded before it starts. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    static const char *const codecs[] = {
        "raw-snappy-reader", "zstd", "gzip", "lz4", "lzo", "brotli"};
    mr_task *task = task_current();
    mr_set_default(task, "mrjob.record.limit", "1M");
    mr_plugin_load(task, MR_PLUGIN_INPUT_FORMAT, "parquet");
    for (size_t i = 0; i < sizeof codecs / sizeof *codecs; i++)
        mr_plugin_load(task, MR_PLUGIN_CODEC, codecs[i]);
    return !task_ok(task);
}

static bool note_row(mr_task *task, mr_value row, mr_buffer *out)
{
    /* A map may have a null key, which has no text. */
    return mr_append_text(task, row, out) && out->size < MAX_TEXT_SIZE;
}

static void ignore_fact(mr_description *description, const char *name, const char *value)
{
}

static void describe(mr_task *task, mr_value bytes)
{
    const mr_input_format *format = mr_plugin_load(task, MR_PLUGIN_INPUT_FORMAT, "parquet");
    const char *path = file_holding(bytes.data, bytes.size);
    mr_split whole = {.path = path,
                      .file = mr_file_open(task, path),
                      .file_size = bytes.size,
                      .length = bytes.size};
    format->describe(task, &whole, &(mr_description){.add_fact = ignore_fact, .shows_facts = true});
    mr_file_close(whole.file);
}

static void read_under_condition(mr_task *task, mr_value bytes)
{
    const char *path = file_holding(bytes.data, bytes.size);
    const char *const options[] = {bytes.size % 2 ? "mrjob.input.where=id in (7, 40)"
                                                  : "mrjob.input.where=id > 20 and c0 is not null",
                                   NULL};
    mr_reader *reader = mr_reader_open_with(task, path, "parquet", options);
    mr_record record;
    for (int rows = 0; reader && rows < 1000 && mr_reader_next(reader, &record);)
        rows++;
    mr_reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    mr_task *task = task_current();
    mr_value bytes = mr_bytes(data, size);
    mr_buffer text = {0};
    if (read_pieces(task, "parquet", bytes, size + 1, note_row, &text)) {
        text.size = 0;
        read_pieces(task, "parquet", bytes, size / 3 + 1, note_row, &text);
    }
    task_recover(task);
    describe(task, bytes);
    task_recover(task);
    read_under_condition(task, bytes);
    task_recover(task);
    mr_buffer_free(&text);
    return 0;
}
