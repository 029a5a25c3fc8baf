/* named_outputs.c - a buffer's name is the file's stem, a NUL and the output's number. */
#include "output/named_outputs.h"
#include "context/task_thread.h"
#include "skipping/skipping.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "output/file_buffers.h"
#include "output/output_names.h"
#include "output/part_files.h"
#include "output/record_writer.h"

enum { MAX_MEMORY = 64 << 20, CHUNK_SIZE = 128 << 10 };

static struct {
    const step *of; /* NULL outside an attempt */
    size_t memory;
    key_codec *types; /* one for each output */
    file_buffers buffers;
    mr_buffer stem;
    mr_buffer body;
    void (*send_chunk)(void *context, const char *chunk, size_t size);
    void *send_context;
    mr_buffer chunk;
} state;

static void add_stored(writer *out, mr_value chunk)
{
    for (const char *at = chunk.data; at < chunk.data + chunk.size;) {
        mr_record record;
        at = record_get(&out->types, at, &record);
        writer_add_batch(out, &record, 1);
    }
}

static const step_named_output *output_of(mr_value file)
{
    uint64_t number;
    varint_get(file.data + strlen(file.data) + 1, &number);
    return &state.of->outputs[number];
}

static void note_file(void *task, mr_value file)
{
    SCOPED_FREE char *path = part_path(task, file.data);
    named_files_add(task, path, output_of(file)->name);
}

static void write_file(void *task, mr_value file, size_t memory, int cores)
{
    const step_named_output *named = output_of(file);
    SCOPED_FREE char *path = part_path(task, file.data);
    note_file(task, file);
    mr_output output = step_named_description(state.of, named, path);
    output.memory = memory;
    output.cores = cores;
    writer out;
    writer_init(&out, task, named->format, &output, false);
    for (mr_value chunk; file_buffers_next_chunk(&state.buffers, &chunk);)
        add_stored(&out, chunk);
    writer_close(&out);
    mr_count(task, NAMED_OUTPUTS_GROUP, named->name, (int64_t)out.records);
}

size_t named_outputs_begin(mr_task *task, const step *of, size_t memory)
{
    if (!of->output_count)
        return 0;
    state.of = of;
    state.memory = size_min(memory / 4, MAX_MEMORY);
    state.types = mr_alloc(of->output_count * sizeof *state.types);
    for (size_t i = 0; i < of->output_count; i++)
        key_codec_of_types(&state.types[i], task, of->outputs[i].key_type,
                           of->outputs[i].value_type);
    file_buffers_init(&state.buffers, task, of, FOR_NAMED_OUTPUTS,
                      (file_consumer){write_file, note_file, task}, state.memory);
    return state.memory;
}

file_buffers *named_outputs_buffers(void)
{
    return state.of ? &state.buffers : NULL;
}

void named_outputs_redirect(void (*send_chunk)(void *context, const char *chunk, size_t size),
                            void *context)
{
    state.send_chunk = send_chunk;
    state.send_context = context;
}

void named_outputs_flush(void)
{
    state.send_chunk(state.send_context, state.chunk.data, state.chunk.size);
    state.chunk.size = 0;
}

static void keep(const pair *added)
{
    file_buffers *buffers = &state.buffers;
    file_buffers_append(buffers, file_buffers_find(buffers, added->key, added->key_size),
                        added->value, added->value_size);
    if (file_buffers_are_full(buffers))
        file_buffers_spill(buffers);
}

void named_outputs_take(const char *chunk, size_t size)
{
    pair each;
    for (const char *at = chunk; at < chunk + size;) {
        at = pair_get_whole(at, &each);
        keep(&each);
    }
}

static void add_encoded(mr_task *task, mr_value stem, mr_value body)
{
    pair added = {stem.data, body.data, stem.size, .value_size = body.size};
    if (!state.send_chunk) {
        keep(&added);
        return;
    }
    pair_append(&state.chunk, &added);
    if (state.chunk.size >= CHUNK_SIZE)
        named_outputs_flush();
}

/* Adds a record to the file whose stem is in state.stem. */
static void add(mr_task *task, const char *output, mr_value key, mr_value value)
{
    task_note_activity();
    size_t number = 0;
    size_t count = state.of ? state.of->output_count : 0;
    while (number < count && strcmp(state.of->outputs[number].name, output) != 0)
        number++;
    if (number == count)
        mr_fail(task, "the job has no output named \"%s\"; list it in .outputs", output);
    if (!task_ok(task) || !key_codec_accept(&state.types[number], &key, &value) ||
        !mr_check_record_size(task, record_data_size(key, value)))
        return;

    mr_buffer_push(&state.stem, '\0');
    wire_put_number(&state.stem, number);
    state.body.size = 0;
    record_append(&state.body, key, value);
    const mr_record encoded = {mr_bytes(state.stem.data, state.stem.size),
                               mr_bytes(state.body.data, state.body.size)};
    if (!skipping_hold(task, (emitter){add_encoded, NULL}, encoded))
        add_encoded(task, encoded.key, encoded.value);
}

void mr_write(mr_task *task, const char *output, mr_value key, mr_value value)
{
    mr_write_by(task, output, NULL, 0, key, value);
}

void mr_write_to(mr_task *task, const char *output, mr_value path, mr_value key, mr_value value)
{
    if (!task_check_thread("mr_write_to"))
        return;
    state.stem.size = 0;
    if (stem_add_path(task, &state.stem, mr_expect_text(path)))
        add(task, output, key, value);
}

void mr_write_by(mr_task *task, const char *output, const mr_column *columns, size_t count,
                 mr_value key, mr_value value)
{
    if (!task_check_thread("mr_write"))
        return;
    state.stem.size = 0;
    for (size_t i = 0; i < count; i++)
        stem_add_column(task, &state.stem, &columns[i]);
    if (stem_add_path(task, &state.stem, mr_string(output)))
        add(task, output, key, value);
}

void named_outputs_end(void)
{
    if (state.of) {
        file_buffers_write_all(&state.buffers, 0, 1);
        file_buffers_free(&state.buffers);
        for (size_t i = 0; i < state.of->output_count; i++)
            key_codec_free(&state.types[i]);
    }
    free(state.types);
    mr_buffer_free(&state.stem);
    mr_buffer_free(&state.body);
    memset(&state, 0, sizeof state);
}
