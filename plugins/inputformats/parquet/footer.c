#include "footer.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "schema.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAGIC_SIZE = 4,
    TAIL_SIZE = 8,
    USUAL_FOOTER_SIZE = 64 << 10,
    MIN_KEPT_SIZE = 16 << 10,
    MAX_KEPT_SIZE = 3 << 20,      /* of all the footers that are kept */
    INDEX_READ_AHEAD = 128 << 10, /* the other columns' indexes follow */
    USUAL_HEADER_SIZE = 256,
    MAX_HEADER_SIZE = 16 << 20, /* old writers put whole values in a page's statistics */
    MEMORY_PER_BYTE = 32        /* what a valid struct may need when decoded */
};

bool fail_at(const parquet_file *file, uint64_t offset, const char *problem, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, problem);
    vsnprintf(text, sizeof text, problem, arguments);
    va_end(arguments);
    return mr_fail(file->task,
                   "the Parquet file is damaged at offset %" PRIu64
                   " (%s); restore it from its source",
                   offset, text);
}

bool fail_in_page(const parquet_file *file, uint64_t offset, const char *problem)
{
    if (problem == unknown_calendar)
        return mr_fail(file->task, "%s", problem);
    return fail_at(file, offset, "%s", problem);
}

bool fail_too_large(const parquet_file *file, uint64_t offset, const char *what, uint64_t size)
{
    return mr_fail(file->task,
                   "%s at offset %" PRIu64 " needs %" PRIu64 " bytes, beyond the limit of %zu; if "
                   "the file is not damaged, raise -D mrjob.record.limit=SIZE",
                   what, offset, size, file->limit);
}

static void append_field_name(const stored_field *field, mr_buffer *out)
{
    if (field->parent) {
        append_field_name(field->parent, out);
        mr_buffer_push(out, '.');
    }
    mr_buffer_append(out, field->element->name.data, field->element->name.size);
}

void append_leaf_name(const leaf_column *leaf, mr_buffer *out)
{
    append_field_name(leaf->field, out);
    *mr_buffer_reserve(out, 1) = '\0';
}

bool fail_in_leaf(const parquet_file *file, const leaf_column *leaf)
{
    SCOPED(mr_buffer_free) mr_buffer name = {0};
    append_leaf_name(leaf, &name);
    return mr_fail_context(file->task, "column %s", name.data);
}

static bool fail_encrypted(const parquet_file *file)
{
    return mr_fail(file->task, "this Parquet file is encrypted, which mrjob cannot read; have a "
                               "tool that holds its keys write it without encryption");
}

static thrift_reader reader_of(const parquet_file *file, thrift_bytes bytes, mr_arena *memory)
{
    size_t room = size_min(MEMORY_PER_BYTE * bytes.size, file->limit) + 4096;
    return (thrift_reader){
        .at = bytes.data, .end = bytes.data + bytes.size, .memory = memory, .room = room};
}

bool parquet_decode(const parquet_file *file, const thrift_struct *table, thrift_bytes bytes,
                    uint64_t offset, mr_arena *memory, void *object)
{
    thrift_reader reader = reader_of(file, bytes, memory);
    return thrift_read(&reader, table, object) ||
           fail_at(file, offset + (uint64_t)(reader.at - bytes.data), "%s", reader.problem);
}

bool parquet_load(parquet_file *file, const thrift_struct *table, int64_t offset, int64_t size,
                  range_window *window, mr_arena *memory, void *object)
{
    uint64_t start = (uint64_t)offset;
    if (start > file->footer_offset || (uint64_t)size > file->footer_offset - start)
        return fail_at(file, file->footer_offset, "a %s lies outside the file", table->name);
    if ((uint64_t)size > file->limit)
        return fail_too_large(file, start, "a page index", (uint64_t)size);
    uint64_t end = size_min(start + (uint64_t)size + INDEX_READ_AHEAD, file->footer_offset);
    const char *data = range_read(&file->ranges, window, start, (size_t)size, end);
    if (!data)
        return false;
    thrift_bytes kept = {memcpy(mr_arena_take(memory, (size_t)size), data, (size_t)size),
                         (size_t)size};
    return parquet_decode(file, table, kept, start, memory, object);
}

bool parquet_read_header(parquet_file *file, const thrift_struct *table, range_window *window,
                         uint64_t *offset, uint64_t end, uint64_t likely_end, mr_arena *memory,
                         void *object)
{
    size_t max_size = *offset < end ? size_min(end - *offset, MAX_HEADER_SIZE) : 0;
    size_t size = likely_end > *offset ? size_min(likely_end - *offset, max_size) : max_size;
    for (size = size_min(size, USUAL_HEADER_SIZE);; size = size_min(size * 16, max_size)) {
        const char *data = range_read(&file->ranges, window, *offset, size, likely_end);
        if (!data)
            return false;
        thrift_reader reader = reader_of(file, (thrift_bytes){data, size}, memory);
        if (thrift_read(&reader, table, object)) {
            *offset += (uint64_t)(reader.at - data);
            return true;
        }
        if (!reader.cut_short || size == max_size)
            return fail_at(file, *offset, "%s", reader.problem);
    }
}

uint64_t chunk_start(const parquet_column_metadata *chunk)
{
    int64_t dictionary = chunk->dictionary_page_offset.value;
    bool dictionary_first =
        dictionary > 0 && (dictionary < chunk->data_page_offset || !chunk->data_page_offset);
    return (uint64_t)(dictionary_first ? dictionary : chunk->data_page_offset);
}

bool parquet_chunk(const parquet_file *file, const parquet_row_group *group, size_t leaf,
                   mr_arena *memory, parquet_column_chunk *chunk)
{
    thrift_bytes bytes = group->columns.items[leaf];
    uint64_t offset = file->footer_offset + (uint64_t)(bytes.data - file->footer_bytes);
    if (!parquet_decode(file, &parquet_column_chunk_table, bytes, offset, memory, chunk))
        return false;
    if (chunk->crypto_metadata)
        return fail_encrypted(file);
    if (chunk->file_path.size)
        return mr_fail(file->task, "this Parquet file only summarises other files; read those");
    const parquet_column_metadata *data = chunk->meta_data;
    const leaf_column *column = &file->leaves[leaf];
    if (!data || data->type != (int32_t)column->type.physical)
        return fail_at(file, offset, "a column chunk does not match the schema");
    if (data->num_values < group->num_rows ||
        (!column->max_repetition && data->num_values != group->num_rows))
        return fail_at(file, offset, "a column has %" PRId64 " values for %" PRId64 " rows",
                       data->num_values, group->num_rows);
    uint64_t start = chunk_start(data);
    if (start > file->footer_offset ||
        (uint64_t)data->total_compressed_size > file->footer_offset - start)
        return fail_at(file, offset, "a column chunk lies outside the file");
    return true;
}

mr_value footer_value(const parquet_file *file, const char *key)
{
    for (size_t i = 0; i < file->metadata.key_value_metadata.count; i++) {
        const parquet_key_value *pair = &file->metadata.key_value_metadata.items[i];
        if (mr_equals(text_of(pair->key), key))
            return text_of(pair->value);
    }
    return mr_null();
}

static bool fail_no_footer(parquet_file *file, uint64_t size)
{
    const char *head = range_read(&file->ranges, &file->footer, 0, size_min(size, MAGIC_SIZE), 0);
    if (head && size >= MAGIC_SIZE && memcmp(head, PARQUET_MAGIC, MAGIC_SIZE) == 0)
        return mr_fail(file->task,
                       "the Parquet file ends at offset %" PRIu64 " with no footer, so it is cut "
                       "short or still being written; copy or write it again",
                       size);
    return mr_fail(file->task, "this is not a Parquet file; choose another --input-format");
}

typedef struct known_footer {
    thrift_bytes bytes;
    parquet_file_metadata metadata;
    struct known_footer *next;
} known_footer;

/* A query opens a file several times to plan, and its forks do so again. A large footer takes
 * milliseconds to decode, so the first few are kept. */
static bool decode_footer(parquet_file *file, thrift_bytes footer)
{
    static known_footer *known;
    static mr_arena kept;
    static size_t kept_size;
    known_footer *found = known;
    while (found && (found->bytes.size != footer.size ||
                     memcmp(found->bytes.data, footer.data, footer.size) != 0))
        found = found->next;
    bool keeps = !found && footer.size >= MIN_KEPT_SIZE && footer.size <= MAX_KEPT_SIZE - kept_size;
    if (keeps) {
        kept_size += footer.size;
        footer.data = memcpy(mr_arena_take(&kept, footer.size), footer.data, footer.size);
    }
    file->footer_bytes = found ? found->bytes.data : footer.data;
    if (found)
        file->metadata = found->metadata;
    else if (!parquet_decode(file, &parquet_file_metadata_table, footer, file->footer_offset,
                             keeps ? &kept : &file->memory, &file->metadata))
        return false;
    if (keeps)
        known = memcpy(mr_arena_take(&kept, sizeof *known),
                       &(known_footer){footer, file->metadata, known}, sizeof *known);
    return true;
}

static bool read_footer(parquet_file *file)
{
    uint64_t size = mr_file_size(file->ranges.file);
    if (size < MAGIC_SIZE + TAIL_SIZE)
        return fail_no_footer(file, size);
    size_t guess = size_min(size, USUAL_FOOTER_SIZE);
    const char *tail = range_read(&file->ranges, &file->footer, size - guess, guess, size);
    if (!tail)
        return false;
    tail += guess - TAIL_SIZE;
    if (memcmp(tail + 4, "PARE", MAGIC_SIZE) == 0)
        return fail_encrypted(file);
    if (memcmp(tail + 4, PARQUET_MAGIC, MAGIC_SIZE) != 0)
        return fail_no_footer(file, size);
    thrift_bytes footer = {NULL, load_32(tail)};
    if (footer.size > size - MAGIC_SIZE - TAIL_SIZE)
        return fail_at(file, size - TAIL_SIZE, "the footer is larger than the file");
    file->footer_offset = size - TAIL_SIZE - footer.size;
    if (footer.size > file->limit)
        return fail_too_large(file, file->footer_offset, "the footer", footer.size);
    footer.data = range_read(&file->ranges, &file->footer, file->footer_offset, footer.size, 0);
    return footer.data && decode_footer(file, footer);
}

static bool check_row_groups(parquet_file *file)
{
    int64_t rows = 0;
    for (size_t i = 0; i < file->metadata.row_groups.count; i++) {
        const parquet_row_group *group = &file->metadata.row_groups.items[i];
        if (group->num_rows < 0 || __builtin_add_overflow(rows, group->num_rows, &rows))
            return fail_at(file, file->footer_offset, "a row group's number of rows is impossible");
        if (group->num_rows && group->columns.count != file->leaf_count)
            return fail_at(file, file->footer_offset, "a row group has %zu of %zu columns",
                           group->columns.count, file->leaf_count);
    }
    file->rows = rows;
    /* Some old writers leave the total at 0. */
    return rows == file->metadata.num_rows || !file->metadata.num_rows ||
           fail_at(file, file->footer_offset, "its row groups have %" PRId64 " of %" PRId64 " rows",
                   rows, file->metadata.num_rows);
}

bool parquet_open(mr_task *task, mr_file *source, size_t memory, parquet_file *file)
{
    *file =
        (parquet_file){.task = task,
                       .ranges = range_reader_open(task, source, memory),
                       .limit = mr_record_limit(task),
                       .heap = memory ? mr_heap_open(task, memory, mr_record_limit(task)) : NULL};
    file->footer.bytes = mr_heap_buffer(file->heap);
    file->memory = mr_heap_arena(file->heap);
    if (!read_footer(file))
        return false;
    if (file->metadata.encryption_algorithm)
        return fail_encrypted(file);
    return build_schema(file) && check_row_groups(file);
}

void parquet_close(parquet_file *file)
{
    range_reader_close(&file->ranges);
    mr_heap_buffer_free(&file->footer.bytes);
    mr_arena_free(&file->memory);
    mr_heap_close(file->heap);
}
