/* footer.c - puts row groups in the file, and describes them in its indexes and its footer. */
#include "file.h"

#define TAKE(memory, type, count) ((type *)(void *)mr_arena_take(memory, (count) * sizeof(type)))
#define TEXT(string) ((thrift_bytes){string, sizeof(string) - 1})

static thrift_bytes keep_bytes(parquet_output *self, thrift_bytes bytes)
{
    return (thrift_bytes){memcpy(mr_arena_take(&self->memory, bytes.size), bytes.data, bytes.size),
                          bytes.size};
}

/* Readers disagree on whether NaN is in a range, so a chunk that has one gets no range. */
static parquet_statistics statistics_of(const leaf *column, const page_summary *pages, size_t count)
{
    parquet_statistics all = {.null_count = SET(0)};
    bool has_nan = false;
    for (const page_summary *page = pages; page < pages + count; page++) {
        all.null_count.value += page->nulls;
        has_nan |= page->has_nan;
        if (page->min.data &&
            (!all.min_value.data || compare_plain(column, page->min, all.min_value) < 0))
            all.min_value = page->min;
        if (page->max.data &&
            (!all.max_value.data || compare_plain(column, page->max, all.max_value) > 0))
            all.max_value = page->max;
    }
    if (!all.min_value.data || !all.max_value.data || has_nan)
        return (parquet_statistics){.null_count = all.null_count};
    all.is_min_value_exact = all.is_max_value_exact = SET(column->type != PARQUET_BYTE_ARRAY);
    return all;
}

static void add_column_index(parquet_output *self, const page_summary *pages, size_t count)
{
    bool *null_pages = TAKE(&self->group_memory, bool, count);
    thrift_bytes *bounds = TAKE(&self->group_memory, thrift_bytes, 2 * count);
    int64_t *null_counts = TAKE(&self->group_memory, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        null_pages[i] = pages[i].nulls == pages[i].values;
        bounds[i] = null_pages[i] ? TEXT("") : pages[i].min;
        bounds[count + i] = null_pages[i] ? TEXT("") : pages[i].max;
        null_counts[i] = pages[i].nulls;
    }
    const parquet_column_index index = {.null_pages = {null_pages, count},
                                        .min_values = {bounds, count},
                                        .max_values = {bounds + count, count},
                                        .null_counts = {null_counts, count}};
    thrift_write(&parquet_column_index_table, &index, &self->groups);
}

static bool write_dictionary(parquet_output *self, const leaf *column,
                             parquet_column_metadata *metadata)
{
    mr_buffer body = mr_heap_buffer(self->heap);
    mr_buffer packed = mr_heap_buffer(self->heap);
    stored_page stored = {0};
    const parquet_dictionary_page_header own = {(int32_t)leaf_dictionary(column, &body),
                                                PARQUET_PLAIN};
    const parquet_page_header header = {.type = PARQUET_DICTIONARY_PAGE,
                                        .dictionary_page_header = &own};
    bool ok = pack_page(self->task, &self->codec, header, (thrift_bytes){body.data, body.size},
                        &packed, &stored) &&
              mr_file_write(self->file, packed.data + stored.offset, stored.size);
    metadata->total_compressed_size = stored.size;
    metadata->total_uncompressed_size = stored.plain_size;
    mr_heap_buffer_free(&body);
    mr_heap_buffer_free(&packed);
    return ok;
}

static void set_encodings(parquet_output *self, parquet_column_metadata *metadata, size_t coded,
                          size_t pages)
{
    static const int32_t encodings[] = {PARQUET_PLAIN, PARQUET_RLE, PARQUET_RLE_DICTIONARY};
    metadata->encodings.items = encodings;
    metadata->encodings.count = coded ? 3 : 2;
    parquet_page_encoding_stats *counts = TAKE(&self->group_memory, parquet_page_encoding_stats, 3);
    metadata->encoding_stats.items = counts;
    if (coded) {
        *counts++ = (parquet_page_encoding_stats){PARQUET_DICTIONARY_PAGE, PARQUET_PLAIN, 1};
        *counts++ = (parquet_page_encoding_stats){PARQUET_DATA_PAGE, PARQUET_RLE_DICTIONARY,
                                                  (int32_t)coded};
    }
    if (coded < pages)
        *counts++ = (parquet_page_encoding_stats){PARQUET_DATA_PAGE, PARQUET_PLAIN,
                                                  (int32_t)(pages - coded)};
    metadata->encoding_stats.count = (size_t)(counts - metadata->encoding_stats.items);
}

static bool write_chunk(parquet_output *self, const leaf *column, parquet_row_group *group)
{
    const page_summary *summaries = (const page_summary *)(void *)column->summaries.data;
    const stored_page *pages = (const stored_page *)(void *)column->pages.data;
    const size_t count = column->pages.size / sizeof *pages;
    const int64_t start = group->total_compressed_size.value;
    const parquet_statistics statistics = statistics_of(column, summaries, count);
    parquet_column_metadata metadata = {.type = (int32_t)column->type,
                                        .codec = (int32_t)self->codec_number,
                                        .path_in_schema = {column->path.items, column->path.count},
                                        .statistics = &statistics};
    size_t coded = 0;
    for (size_t i = 0; i < count; i++)
        coded += summaries[i].has_codes;
    set_encodings(self, &metadata, coded, count);
    metadata.dictionary_page_offset = (thrift_optional){coded > 0, start};
    if (coded && !write_dictionary(self, column, &metadata))
        return false;

    metadata.data_page_offset = start + metadata.total_compressed_size;
    parquet_page_location *locations = TAKE(&self->group_memory, parquet_page_location, count);
    for (size_t i = 0; i < count; i++) {
        locations[i] = (parquet_page_location){start + metadata.total_compressed_size,
                                               (int32_t)pages[i].size, summaries[i].first_row};
        if (!spool_copy(&self->pages, pages[i].offset, pages[i].size, self->file))
            return false;
        metadata.num_values += summaries[i].values;
        metadata.total_compressed_size += pages[i].size;
        metadata.total_uncompressed_size += pages[i].plain_size;
    }
    thrift_write(&parquet_column_chunk_table, &(parquet_column_chunk){.meta_data = &metadata},
                 &self->groups);
    thrift_write(&parquet_offset_index_table, &(parquet_offset_index){{locations, count}},
                 &self->groups);
    if (statistics.min_value.data)
        add_column_index(self, summaries, count);
    group->total_byte_size += metadata.total_uncompressed_size;
    group->total_compressed_size.value += metadata.total_compressed_size;
    return true;
}

bool write_row_group(parquet_output *self)
{
    parquet_row_group group = {.num_rows = self->group_rows, .total_compressed_size = SET(0)};
    const size_t group_at = self->groups.size;
    mr_buffer_append(&self->groups, &group, sizeof group);
    for (size_t i = 0; i < leaf_count(self); i++) {
        if (!write_chunk(self, &leaves_of(self)[i], &group))
            return false;
        leaf_clear(&leaves_of(self)[i]);
    }
    memcpy(self->groups.data + group_at, &group, sizeof group);
    spool_clear(&self->pages);
    mr_arena_clear(&self->group_memory);
    self->group_rows = 0;
    return true;
}

typedef struct footer_parts {
    mr_buffer groups; /* of parquet_row_group */
    mr_buffer chunks; /* of parquet_column_chunk, whose indexes' offsets count within these two */
    mr_buffer column_indexes;
    mr_buffer offset_indexes;
} footer_parts;

/* Reads what write_chunk noted, and adds the row group's offset. */
static void place_chunk(thrift_reader *noted, int64_t offset, footer_parts *parts)
{
    parquet_column_chunk chunk = {0};
    parquet_offset_index index = {0};
    thrift_read(noted, &parquet_column_chunk_table, &chunk);
    thrift_read(noted, &parquet_offset_index_table, &index);
    parquet_column_metadata *metadata = (parquet_column_metadata *)chunk.meta_data;
    metadata->data_page_offset += offset;
    metadata->dictionary_page_offset.value += offset;
    for (size_t i = 0; i < index.page_locations.count; i++)
        ((parquet_page_location *)index.page_locations.items)[i].offset += offset;
    const size_t start = parts->offset_indexes.size;
    thrift_write(&parquet_offset_index_table, &index, &parts->offset_indexes);
    chunk.offset_index_offset = SET(start);
    chunk.offset_index_length = SET(parts->offset_indexes.size - start);
    if (metadata->statistics->min_value.data) {
        const char *bytes = noted->at;
        thrift_skip(noted, THRIFT_STRUCT);
        chunk.column_index_offset = SET(parts->column_indexes.size);
        chunk.column_index_length = SET(noted->at - bytes);
        mr_buffer_append(&parts->column_indexes, bytes, (size_t)(noted->at - bytes));
    }
    mr_buffer_append(&parts->chunks, &chunk, sizeof chunk);
}

static void place_groups(parquet_output *self, footer_parts *parts)
{
    const char *start = mr_buffer_reserve(&self->groups, 0) - self->groups.size;
    thrift_reader noted = {start, start + self->groups.size, &self->memory, SIZE_MAX,
                           .protocol = THRIFT_COMPACT};
    for (int64_t offset = sizeof PARQUET_MAGIC - 1; noted.at < noted.end;) {
        parquet_row_group group;
        memcpy(&group, noted.at, sizeof group);
        noted.at += sizeof group;
        group.file_offset = SET(offset);
        for (size_t i = 0; i < leaf_count(self); i++)
            place_chunk(&noted, offset, parts);
        offset += group.total_compressed_size.value;
        mr_buffer_append(&parts->groups, &group, sizeof group);
    }
}

/* Gives the row groups their chunks, now that the indexes' places are known. Returns the rows. */
static int64_t complete_groups(parquet_output *self, footer_parts *parts)
{
    int64_t indexes = (int64_t)mr_file_size(self->file);
    parquet_row_group *groups = (parquet_row_group *)(void *)parts->groups.data;
    parquet_column_chunk *chunk = (parquet_column_chunk *)(void *)parts->chunks.data;
    mr_buffer encoded = {0};
    int64_t rows = 0;
    for (size_t i = 0; i < parts->groups.size / sizeof *groups; i++) {
        thrift_bytes *columns = TAKE(&self->memory, thrift_bytes, leaf_count(self));
        for (size_t j = 0; j < leaf_count(self); j++, chunk++) {
            chunk->column_index_offset.value += indexes;
            chunk->offset_index_offset.value += indexes + (int64_t)parts->column_indexes.size;
            encoded.size = 0;
            thrift_write(&parquet_column_chunk_table, chunk, &encoded);
            columns[j] = keep_bytes(self, (thrift_bytes){encoded.data, encoded.size});
        }
        groups[i].columns.items = columns;
        groups[i].columns.count = leaf_count(self);
        rows += groups[i].num_rows;
    }
    mr_buffer_free(&encoded);
    return rows;
}

/* Hive takes dates before 1582 for Julian ones unless it is told. Returns the number of marks. */
static size_t mark_for_hive(const parquet_output *self, parquet_key_value marks[2])
{
    const parquet_schema_element *all = (const void *)self->elements.data;
    bool has_dates = false;
    for (size_t i = 0; i < self->elements.size / sizeof *all; i++)
        has_dates |= all[i].converted_type.value == PARQUET_DATE;
    marks[0] = (parquet_key_value){TEXT("writer.date.proleptic"), TEXT("true")};
    marks[has_dates] = (parquet_key_value){TEXT("writer.time.zone"), TEXT("UTC")};
    return (size_t)has_dates + self->has_hives_times;
}

bool write_footer(parquet_output *self)
{
    footer_parts parts = {mr_heap_buffer(self->heap), mr_heap_buffer(self->heap),
                          mr_heap_buffer(self->heap), mr_heap_buffer(self->heap)};
    place_groups(self, &parts);
    parquet_key_value marks[2];
    const size_t mark_count = mark_for_hive(self, marks);
    parquet_column_order *orders = TAKE(&self->memory, parquet_column_order, leaf_count(self));
    for (size_t i = 0; i < leaf_count(self); i++)
        orders[i] = (parquet_column_order){.type_order = true};
    const parquet_file_metadata metadata = {
        .version = 1,
        .schema = {(const void *)self->elements.data,
                   self->elements.size / sizeof(parquet_schema_element)},
        .num_rows = complete_groups(self, &parts),
        .row_groups = {(const void *)parts.groups.data,
                       parts.groups.size / sizeof(parquet_row_group)},
        .key_value_metadata = {mark_count ? marks : NULL, mark_count},
        /* Java's readers ignore the statistics of strings unless they can parse this. */
        .created_by = TEXT("mrjob version " MR_VERSION " (build 0)"),
        .column_orders = {orders, leaf_count(self)}};
    mr_buffer *tail = &parts.offset_indexes;
    size_t start = tail->size;
    thrift_write(&parquet_file_metadata_table, &metadata, tail);
    mr_buffer_append(tail, &(uint32_t){(uint32_t)(tail->size - start)}, 4);
    mr_buffer_append(tail, PARQUET_MAGIC, 4);
    bool ok = mr_file_write(self->file, parts.column_indexes.data, parts.column_indexes.size) &&
              mr_file_write(self->file, tail->data, tail->size);
    mr_heap_buffer_free(&parts.groups);
    mr_heap_buffer_free(&parts.chunks);
    mr_heap_buffer_free(&parts.column_indexes);
    mr_heap_buffer_free(tail);
    return ok;
}
