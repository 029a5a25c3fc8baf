#include "facts.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "base/utf8.h"
#include "common/json/json.h"
#include "statistics.h"

enum { MAX_LISTED_GROUPS = 20, MAX_SHOWN_BYTES = 40 };

/* One leaf, over all the row groups. */
typedef struct leaf_totals {
    uint64_t stored_size;
    uint64_t size;
    uint64_t nulls;
    uint32_t codecs; /* a bit for each */
    uint32_t encodings;
    value_bounds bounds;
    bool lacks_nulls;
    bool lacks_bounds;
    bool has_index;
    bool has_bloom_filter;
} leaf_totals;

static void widen_bounds(mr_task *task, value_bounds added, leaf_totals *totals)
{
    value_bounds *bounds = &totals->bounds;
    totals->lacks_bounds = totals->lacks_bounds || mr_is_null(added.min) || mr_is_null(added.max);
    if (totals->lacks_bounds)
        return;
    if (mr_is_null(bounds->min) || mr_compare(task, added.min, bounds->min) < 0)
        bounds->min = added.min;
    if (mr_is_null(bounds->max) || mr_compare(task, added.max, bounds->max) > 0)
        bounds->max = added.max;
}

static bool add_chunk(const parquet_file *file, const parquet_row_group *group, size_t leaf,
                      mr_arena *memory, leaf_totals *totals)
{
    parquet_column_chunk chunk;
    if (!parquet_chunk(file, group, leaf, memory, &chunk))
        return false;
    const parquet_column_metadata *data = chunk.meta_data;
    thrift_optional nulls = data->statistics ? data->statistics->null_count : (thrift_optional){0};
    totals->stored_size += (uint64_t)data->total_compressed_size;
    totals->size += (uint64_t)data->total_uncompressed_size;
    totals->codecs |= 1U << size_min((size_t)data->codec, 31);
    for (size_t i = 0; i < data->encodings.count; i++)
        totals->encodings |= 1U << size_min((size_t)data->encodings.items[i], 31);
    totals->nulls += (uint64_t)nulls.value;
    totals->lacks_nulls = totals->lacks_nulls || !nulls.set;
    totals->has_index = totals->has_index || chunk.column_index_offset.set;
    totals->has_bloom_filter = totals->has_bloom_filter || data->bloom_filter_offset.set;
    if (nulls.value != data->num_values)
        widen_bounds(file->task, chunk_bounds(file, &file->leaves[leaf], data->statistics, memory),
                     totals);
    return true;
}

static void append_names(uint32_t bits, const char *const *names, size_t count, mr_buffer *out)
{
    const char *separator = "; ";
    for (size_t i = 0; i < 32; i++) {
        if (!(bits >> i & 1))
            continue;
        mr_buffer_printf(out, "%s%s", separator, i < count && names[i] ? names[i] : "unknown");
        separator = ", ";
    }
}

static void append_bound(mr_task *task, const char *name, mr_value bound, mr_buffer *out)
{
    bool is_string = bound.tag == MR_TEXT || bound.tag == MR_BYTES;
    bool is_long = is_string && bound.size > MAX_SHOWN_BYTES;
    mr_buffer_printf(out, "%s", name);
    if (is_long)
        bound.size = bound.tag == MR_BYTES
                         ? MAX_SHOWN_BYTES
                         : (uint32_t)utf8_cut_size(bound.data, bound.size, MAX_SHOWN_BYTES);
    if (is_string)
        json_append_value(task, bound, out);
    else
        mr_append_plain(task, bound, out);
    mr_buffer_printf(out, "%s", is_long ? "..." : "");
}

static void append_totals(mr_task *task, const leaf_totals *totals, mr_buffer *out)
{
    static const char *const codecs[] = {"uncompressed", "snappy", "gzip", "lzo",
                                         "brotli",       "lz4",    "zstd", "lz4_raw"};
    static const char *const encodings[] = {"plain",
                                            NULL,
                                            "plain_dictionary",
                                            "rle",
                                            "bit_packed",
                                            "delta_binary_packed",
                                            "delta_length_byte_array",
                                            "delta_byte_array",
                                            "rle_dictionary",
                                            "byte_stream_split"};
    mr_buffer_printf(out, "%" PRIu64 " bytes, %" PRIu64 " uncompressed", totals->stored_size,
                     totals->size);
    append_names(totals->codecs, codecs, sizeof codecs / sizeof *codecs, out);
    append_names(totals->encodings, encodings, sizeof encodings / sizeof *encodings, out);
    if (!totals->lacks_nulls)
        mr_buffer_printf(out, "; nulls %" PRIu64, totals->nulls);
    if (!totals->lacks_bounds && !mr_is_null(totals->bounds.min)) {
        append_bound(task, "; min ", totals->bounds.min, out);
        append_bound(task, ", max ", totals->bounds.max, out);
    }
    mr_buffer_printf(out, "%s%s", totals->has_index ? "; page index" : "",
                     totals->has_bloom_filter ? "; Bloom filter" : "");
}

static bool add_leaf(const parquet_file *file, size_t leaf, mr_description *description)
{
    SCOPED(mr_arena_free) mr_arena memory = {0};
    SCOPED(mr_buffer_free) mr_buffer name = {0};
    SCOPED(mr_buffer_free) mr_buffer text = {0};
    leaf_totals totals = {0};
    for (size_t i = 0; i < file->metadata.row_groups.count; i++) {
        const parquet_row_group *group = &file->metadata.row_groups.items[i];
        if (group->num_rows && !add_chunk(file, group, leaf, &memory, &totals))
            return fail_in_leaf(file, &file->leaves[leaf]);
    }
    mr_buffer_printf(&name, "column ");
    append_leaf_name(&file->leaves[leaf], &name);
    append_totals(file->task, &totals, &text);
    description->add_fact(description, name.data, text.data);
    return true;
}

static void add_owned(mr_description *description, const char *name, char *text)
{
    description->add_fact(description, name, text);
    free(text);
}

bool add_facts(const parquet_file *file, mr_description *description)
{
    const parquet_file_metadata *metadata = &file->metadata;
    if (metadata->created_by.size)
        add_owned(description, "written by",
                  mr_copy(metadata->created_by.data, metadata->created_by.size));
    add_owned(description, "row groups", mr_format("%zu", metadata->row_groups.count));
    for (size_t i = 0; i < size_min(metadata->row_groups.count, MAX_LISTED_GROUPS); i++) {
        const parquet_row_group *group = &metadata->row_groups.items[i];
        SCOPED_FREE char *name = mr_format("row group %zu", i);
        add_owned(description, name,
                  mr_format("%" PRId64 " rows, %" PRId64 " bytes uncompressed", group->num_rows,
                            group->total_byte_size));
    }
    for (size_t leaf = 0; leaf < file->leaf_count; leaf++)
        if (!add_leaf(file, leaf, description))
            return false;
    return true;
}
