#include "skipping.h"

#include "base/scoped.h"
#include "bloom.h"
#include "statistics.h"

#include <math.h>

/* What is known of some rows. A count that is not known is negative. */
typedef struct summary {
    value_bounds bounds;
    int64_t rows;
    int64_t nulls;
    int64_t nans;
} summary;

static bool null_may_pass(const column_filter *column, int64_t nulls)
{
    return column->chunk->leaf->max_definition && nulls &&
           mr_filter_passes(column->filter, mr_null());
}

static bool may_pass(const column_filter *column, summary known)
{
    mr_schema_id id = column->chunk->leaf->type.schema->id;
    mr_value nan = id == MR_SCHEMA_FLOAT ? mr_float(NAN) : mr_double((double)NAN);
    if (null_may_pass(column, known.nulls))
        return true;
    if (known.nulls == known.rows && column->chunk->leaf->max_definition)
        return false;
    if ((id == MR_SCHEMA_FLOAT || id == MR_SCHEMA_DOUBLE) && known.nans &&
        mr_filter_passes(column->filter, nan))
        return true;
    return mr_filter_passes_range(column->filter, known.bounds.min, known.bounds.max);
}

static int64_t null_count(const chunk_reader *chunk)
{
    const parquet_statistics *statistics = chunk->chunk.meta_data->statistics;
    if (chunk->leaf->type.as == AS_NULL)
        return -1;
    return statistics && statistics->null_count.set ? statistics->null_count.value : -1;
}

/* The chunk must be open. */
static bool chunk_may_pass(const column_filter *column)
{
    const chunk_reader *chunk = column->chunk;
    chunk_context *context = chunk->context;
    const parquet_statistics *statistics = chunk->chunk.meta_data->statistics;
    summary known = {chunk_bounds(&context->file, chunk->leaf, statistics, &context->group_memory),
                     chunk->group->num_rows, null_count(chunk),
                     statistics && statistics->nan_count.set ? statistics->nan_count.value : -1};
    return may_pass(column, known);
}

static bool by_statistics(const column_filter *column, mr_buffer *ranges)
{
    if (!chunk_open(column->chunk))
        return false;
    if (!chunk_may_pass(column))
        ranges->size = 0;
    return true;
}

bool find_skipped_groups(const column_filter *column, bool *is_skipped)
{
    chunk_reader *chunk = column->chunk;
    chunk_context *context = chunk->context;
    for (size_t i = 0; i < context->file.metadata.row_groups.count; i++) {
        context->group = &context->file.metadata.row_groups.items[i];
        if (is_skipped[i] || !context->group->num_rows)
            continue;
        mr_arena_clear(&context->group_memory);
        if (!chunk_open(chunk))
            return fail_in_leaf(&context->file, chunk->leaf);
        is_skipped[i] = !chunk_may_pass(column);
    }
    chunk->group = context->group = NULL;
    return true;
}

static bool page_may_pass(const column_filter *column, const parquet_column_index *index,
                          size_t page)
{
    chunk_reader *chunk = column->chunk;
    size_t pages = index->null_pages.count;
    summary known = {.rows = chunk_page_end(chunk, page) -
                             chunk->index.page_locations.items[page].first_row_index,
                     .nulls =
                         index->null_counts.count == pages ? index->null_counts.items[page] : -1,
                     .nans = index->nan_counts.count == pages ? index->nan_counts.items[page] : -1};
    /* Some writers mark any page without bounds as all nulls, so only the count is believed. */
    if (index->null_pages.items[page] && known.nulls != known.rows)
        return true;
    mr_arena *memory = &chunk->context->header_memory;
    mr_arena_clear(memory);
    known.bounds = page_bounds(&chunk->context->file, chunk->leaf, index->min_values.items[page],
                               index->max_values.items[page], memory);
    return may_pass(column, known);
}

static void add_range(mr_buffer *ranges, row_range added)
{
    row_range *last = ranges->size ? (row_range *)(ranges->data + ranges->size) - 1 : NULL;
    if (last && last->end == added.start)
        last->end = added.end;
    else if (added.start < added.end)
        mr_buffer_append(ranges, &added, sizeof added);
}

static void keep_passing_pages(const column_filter *column, const parquet_column_index *index,
                               mr_buffer *ranges)
{
    const chunk_reader *chunk = column->chunk;
    SCOPED(mr_buffer_free) mr_buffer before = *ranges;
    const row_range *range = (const row_range *)before.data;
    const row_range *end = range + before.size / sizeof *range;
    *ranges = (mr_buffer){0};
    for (size_t page = 0; range < end;) {
        row_range both = {chunk->index.page_locations.items[page].first_row_index,
                          chunk_page_end(chunk, page)};
        bool range_ends = range->end <= both.end;
        both.start = both.start > range->start ? both.start : range->start;
        both.end = range_ends ? range->end : both.end;
        if (both.start < both.end && page_may_pass(column, index, page))
            add_range(ranges, both);
        range += range_ends;
        page += !range_ends;
    }
}

static bool by_page_index(const column_filter *column, mr_buffer *ranges)
{
    chunk_reader *chunk = column->chunk;
    chunk_context *context = chunk->context;
    int64_t offset = chunk->chunk.column_index_offset.value;
    int64_t size = chunk->chunk.column_index_length.value;
    parquet_column_index index;
    if (!offset || !size || chunk->leaf->type.as == AS_NULL)
        return true;
    if (!chunk_load_index(chunk))
        return false;
    size_t pages = chunk->index.page_locations.count;
    if (pages < 2)
        return true;
    if (!parquet_load(&context->file, &parquet_column_index_table, offset, size, &context->window,
                      &context->group_memory, &index))
        return false;
    if (index.null_pages.count != pages || index.min_values.count != pages ||
        index.max_values.count != pages)
        return fail_at(&context->file, (uint64_t)offset, "the page index lacks some pages");
    keep_passing_pages(column, &index, ranges);
    return true;
}

static bool by_bloom_filter(const column_filter *column, mr_buffer *ranges)
{
    const mr_value *values;
    size_t count;
    bool may_hold = true;
    bool ok = !mr_filter_values(column->filter, &values, &count) ||
              bloom_test(column->chunk, values, count, &may_hold);
    if (!may_hold)
        ranges->size = 0;
    return ok;
}

static bool is_dictionary_encoding(int32_t encoding)
{
    return encoding == PARQUET_PLAIN_DICTIONARY || encoding == PARQUET_RLE_DICTIONARY;
}

/* A writer changes to another encoding when its dictionary grows too large. */
static bool has_only_codes(const parquet_column_metadata *chunk)
{
    for (size_t i = 0; i < chunk->encoding_stats.count; i++) {
        const parquet_page_encoding_stats *pages = &chunk->encoding_stats.items[i];
        if (pages->page_type != PARQUET_DICTIONARY_PAGE && !is_dictionary_encoding(pages->encoding))
            return false;
    }
    bool has_codes = false;
    for (size_t i = 0; i < chunk->encodings.count; i++) {
        int32_t encoding = chunk->encodings.items[i];
        bool is_for_levels = encoding == PARQUET_RLE || encoding == PARQUET_BIT_PACKED;
        if (!chunk->encoding_stats.count && !is_for_levels && !is_dictionary_encoding(encoding))
            return false;
        has_codes = has_codes || is_dictionary_encoding(encoding);
    }
    return has_codes && chunk->type != PARQUET_BOOLEAN;
}

static bool by_dictionary(const column_filter *column, mr_buffer *ranges)
{
    chunk_reader *chunk = column->chunk;
    if (!has_only_codes(chunk->chunk.meta_data) || null_may_pass(column, null_count(chunk)))
        return true;
    if (!chunk_load_dictionary(chunk))
        return false;
    if (!chunk->has_dictionary)
        return true;
    const leaf_type *type = &chunk->leaf->type;
    for (size_t i = 0; i < chunk->dictionary_size; i++) {
        mr_value value = chunk->dictionary ? chunk->dictionary[i] : mr_null();
        if ((!chunk->dictionary &&
             convert_fixed(type, chunk->dictionary_bytes.data + i * type->width, 1, &value,
                           NULL)) ||
            mr_filter_passes(column->filter, value))
            return true;
    }
    ranges->size = 0;
    return true;
}

bool skip_rows(const column_filter *filters, size_t count, mr_buffer *ranges)
{
    /* The cheapest come first. */
    static bool (*const ways[])(const column_filter *, mr_buffer *) = {
        by_statistics, by_page_index, by_bloom_filter, by_dictionary};
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++)
        for (size_t i = 0; i < count && ranges->size; i++)
            if (!ways[way](&filters[i], ranges))
                return fail_in_leaf(&filters[i].chunk->context->file, filters[i].chunk->leaf);
    return true;
}
