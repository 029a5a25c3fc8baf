#include "chunk.h"

#include "base/bounds.h"

#include <isa-l/crc.h>

/* parquet-mr before 1.2.9 left the dictionary page's header out of a chunk's size. */
enum { MAX_OVERRUN = 100 };
enum { MAX_DECODED_NUMBERS = 4096 };

bool chunk_open(chunk_reader *self)
{
    chunk_context *context = self->context;
    if (self->group == context->group)
        return true;
    size_t leaf = (size_t)(self->leaf - context->file.leaves);
    if (!parquet_chunk(&context->file, context->group, leaf, &context->group_memory, &self->chunk))
        return false;
    const parquet_column_metadata *data = self->chunk.meta_data;
    self->group = context->group;
    self->next_offset = chunk_start(data);
    self->end = self->next_offset + (uint64_t)data->total_compressed_size;
    self->levels_ahead = data->num_values;
    self->index = (parquet_offset_index){0};
    self->row = 0;
    self->left = self->values.previous.size = 0;
    self->has_dictionary = false;
    return true;
}

void chunk_close(chunk_reader *self)
{
    mr_heap_buffer_free(&self->window.bytes);
    mr_buffer_free(&self->values.previous);
    slot_free(&self->page_bytes);
    slot_free(&self->dictionary_bytes);
    slot_free(&self->dictionary_values);
    mr_arena_free(&self->dictionary_memory);
}

void chunk_context_close(chunk_context *context)
{
    for (size_t i = 0; i < BLOCK_FORMAT_COUNT; i++)
        block_codec_close(&context->codecs[i]);
    page_store_close(&context->store);
    mr_heap_buffer_free(&context->window.bytes);
    mr_arena_free(&context->group_memory);
    mr_arena_free(&context->header_memory);
    parquet_close(&context->file);
}

int64_t chunk_page_end(const chunk_reader *self, size_t page)
{
    return page + 1 < self->index.page_locations.count
               ? self->index.page_locations.items[page + 1].first_row_index
               : self->group->num_rows;
}

bool chunk_load_index(chunk_reader *self)
{
    chunk_context *context = self->context;
    int64_t offset = self->chunk.offset_index_offset.value;
    if (self->index.page_locations.items || !offset || !self->chunk.offset_index_length.value)
        return true;
    if (!parquet_load(&context->file, &parquet_offset_index_table, offset,
                      self->chunk.offset_index_length.value, &context->window,
                      &context->group_memory, &self->index))
        return false;
    uint64_t earliest = chunk_start(self->chunk.meta_data);
    for (size_t i = 0; i < self->index.page_locations.count; i++) {
        const parquet_page_location *page = &self->index.page_locations.items[i];
        if ((uint64_t)page->offset < earliest ||
            (uint64_t)page->offset >= self->end + MAX_OVERRUN || page->compressed_page_size <= 0 ||
            (i == 0 && page->first_row_index != 0) ||
            page->first_row_index > chunk_page_end(self, i))
            return fail_at(&context->file, (uint64_t)offset, "the page index is out of order");
        earliest = (uint64_t)page->offset + 1;
    }
    return true;
}

void chunk_jump(chunk_reader *self, int64_t row)
{
    const parquet_page_location *pages = self->index.page_locations.items;
    size_t low = 0;
    for (size_t high = self->index.page_locations.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (pages[middle].first_row_index <= row)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && (uint64_t)pages[low - 1].offset >= self->next_offset) {
        self->next_offset = (uint64_t)pages[low - 1].offset;
        self->row = pages[low - 1].first_row_index;
        self->left = 0;
    }
}

static range_window *window_of(chunk_reader *self)
{
    return self->context->file.ranges.remote ? &self->window : &self->context->window;
}

/* False if the header lacks the part that its type needs. Negative sizes become huge ones. */
static bool describe_page(const parquet_page_header *header, page_info *page)
{
    const parquet_data_page_header *v1 = header->data_page_header;
    const parquet_data_page_header_v2 *v2 = header->data_page_header_v2;
    page->stored_size = (size_t)header->compressed_page_size;
    page->size = (size_t)header->uncompressed_page_size;
    page->crc = header->crc;
    page->type = header->type;
    page->is_compressed = true;
    if (page->type == PARQUET_DATA_PAGE && v1) {
        page->count = (size_t)v1->num_values;
        page->encoding = v1->encoding;
        page->level_encoding[0] = v1->repetition_level_encoding;
        page->level_encoding[1] = v1->definition_level_encoding;
    } else if (page->type == PARQUET_DATA_PAGE_V2 && v2) {
        page->count = (size_t)v2->num_values;
        page->encoding = v2->encoding;
        page->level_size[0] = (uint32_t)v2->repetition_levels_byte_length;
        page->level_size[1] = (uint32_t)v2->definition_levels_byte_length;
        page->is_compressed = !v2->is_compressed.set || v2->is_compressed.value;
    } else if (page->type == PARQUET_DICTIONARY_PAGE && header->dictionary_page_header) {
        page->count = (size_t)header->dictionary_page_header->num_values;
        page->encoding = header->dictionary_page_header->encoding;
    } else {
        return page->type == PARQUET_INDEX_PAGE;
    }
    return true;
}

/* It may read ahead as far as `likely_end`. */
static bool read_header(chunk_reader *self, uint64_t offset, uint64_t likely_end, page_info *page)
{
    chunk_context *context = self->context;
    parquet_file *file = &context->file;
    uint64_t end = size_min(self->end + MAX_OVERRUN, file->footer_offset);
    parquet_page_header header;
    *page = (page_info){.offset = offset, .body = offset};
    if (offset >= self->end)
        return fail_at(file, offset, "a column's pages end before its rows do");
    mr_arena_clear(&context->header_memory);
    if (!parquet_read_header(file, &parquet_page_header_table, window_of(self), &page->body, end,
                             likely_end, &context->header_memory, &header))
        return false;
    if (!describe_page(&header, page) || page->count > INT32_MAX || page->size > INT32_MAX ||
        page->level_size[0] + page->level_size[1] > size_min(page->size, page->stored_size))
        return fail_at(file, offset, "a page's header is impossible");
    return page->stored_size <= end - page->body ||
           fail_at(file, offset, "a page runs past the end of its column");
}

bool chunk_next_page(chunk_reader *self)
{
    page_info *page = &self->page;
    do {
        if (!read_header(self, self->next_offset, self->end, page))
            return false;
        self->next_offset = page->body + page->stored_size;
        /* Coming back for the dictionary would cost a store another request. */
        if (page->type == PARQUET_DICTIONARY_PAGE && self->context->file.ranges.remote &&
            !chunk_load_dictionary(self))
            return false;
    } while ((page->type != PARQUET_DATA_PAGE && page->type != PARQUET_DATA_PAGE_V2) ||
             !page->count);
    self->left = page->count;
    self->is_loaded = false;
    self->levels_ahead -= (int64_t)page->count;
    return self->levels_ahead >= 0 ||
           page_check(self, "a column's pages have more values than the footer says");
}

/* Parquet's LZ4 and LZO mean Hadoop's framing, but some writers left that out. A raw block starts
 * with a count of literals, which makes a far larger number than a page's size. */
static bool is_framed(const char *data, size_t stored_size, size_t size)
{
    return stored_size >= 8 && __builtin_bswap32(load_32(data)) <= size &&
           __builtin_bswap32(load_32(data + 4)) <= stored_size - 8;
}

block_format format_of_codec(int32_t codec)
{
    static const block_format formats[] = {
        BLOCK_NONE,   BLOCK_SNAPPY_READER, BLOCK_GZIP, BLOCK_LZO,
        BLOCK_BROTLI, BLOCK_LZ4,           BLOCK_ZSTD, BLOCK_LZ4};
    return codec >= 0 && codec <= PARQUET_LZ4_RAW ? formats[codec] : BLOCK_NONE;
}

static block_codec *codec_for(chunk_reader *self, const char *data, size_t stored_size, size_t size)
{
    mr_task *task = self->context->file.task;
    int32_t number = self->chunk.meta_data->codec;
    if (number < 0 || number > PARQUET_LZ4_RAW) {
        mr_fail(task, "its codec, number %d, is not one that mrjob knows", number);
        return NULL;
    }
    block_format format = format_of_codec(number);
    if ((number == PARQUET_LZ4 || number == PARQUET_LZO) && is_framed(data, stored_size, size))
        format = number == PARQUET_LZ4 ? BLOCK_HADOOP_LZ4 : BLOCK_HADOOP_LZO;
    block_codec *codec = &self->context->codecs[format];
    return codec->plugin || block_codec_open(task, format, codec) ? codec : NULL;
}

static bool decompress_page(chunk_reader *self, const page_info *page, const char *stored,
                            mr_buffer *out)
{
    /* Version 2 never compresses levels, and may have nothing after them. */
    size_t plain = page->is_compressed ? page->level_size[0] + page->level_size[1]
                                       : size_min(page->stored_size, page->size);
    mr_buffer_append(out, stored, plain);
    if (plain == page->stored_size || plain == page->size)
        return true;
    size_t stored_size = page->stored_size - plain;
    block_codec *codec = codec_for(self, stored + plain, stored_size, page->size - plain);
    return codec && block_decompress(self->context->file.task, codec, stored + plain, stored_size,
                                     page->size - plain, out);
}

static bool read_body(chunk_reader *self, const page_info *page, uint64_t likely_end,
                      page_slot *slot)
{
    chunk_context *context = self->context;
    parquet_file *file = &context->file;
    size_t larger = size_max(page->size, page->stored_size);
    if (larger > file->limit)
        return fail_too_large(file, page->offset, "a page", larger);
    const char *stored =
        range_read(&file->ranges, window_of(self), page->body, page->stored_size, likely_end);
    if (!stored)
        return false;
    if (page->crc.set && crc32_gzip_refl(0, (const unsigned char *)stored, page->stored_size) !=
                             (uint32_t)page->crc.value)
        return fail_at(file, page->offset, "a page's checksum is wrong");
    mr_buffer *bytes = slot_begin(&context->store, slot, page->size);
    if (!decompress_page(self, page, stored, bytes))
        return mr_fail_context(file->task, "the page at offset %" PRIu64, page->offset);
    if (bytes->size != page->size)
        return fail_at(file, page->offset, "a page is shorter than its header says");
    if (file->ranges.remote)
        range_window_trim(&file->ranges, &self->window, page->body + page->stored_size);
    ++*context->pages_read;
    return slot_commit(&context->store, slot);
}

static bool decode_dictionary(chunk_reader *self, const page_info *page)
{
    chunk_context *context = self->context;
    const leaf_type *type = &self->leaf->type;
    size_t least_bits = type->physical == PARQUET_BOOLEAN ? 1 : type->width ? type->width * 8 : 32;
    if (page->count > page->size * 8 / least_bits ||
        (page->encoding != PARQUET_PLAIN && page->encoding != PARQUET_PLAIN_DICTIONARY))
        return fail_at(&context->file, page->offset, "a dictionary's header is impossible");
    self->dictionary = NULL;
    self->dictionary_size = page->count;
    self->has_dictionary = is_plain_number(type) && page->count > MAX_DECODED_NUMBERS;
    if (self->has_dictionary)
        return true;
    size_t size = (page->count + 1) * sizeof(mr_value);
    if (size > context->file.limit)
        return fail_too_large(&context->file, page->offset, "a dictionary", size);
    mr_buffer *bytes = slot_begin(&context->store, &self->dictionary_values, size);
    mr_value *values = (mr_value *)bytes->data;
    const char *data = self->dictionary_bytes.data;
    value_reader reader = {0};
    mr_arena_clear(&self->dictionary_memory);
    values_open(&reader, type, PARQUET_PLAIN, data, data + page->size);
    const char *problem = values_read(&reader, values, page->count, &self->dictionary_memory);
    if (problem)
        return fail_in_page(&context->file, page->offset, problem);
    values[page->count] = mr_null();
    bytes->size = size;
    if (!slot_commit(&context->store, &self->dictionary_values))
        return false;
    self->dictionary = (const mr_value *)self->dictionary_values.data;
    self->has_dictionary = true;
    self->dictionary_id = mr_new_dictionary_id();
    return true;
}

bool chunk_load_dictionary(chunk_reader *self)
{
    uint64_t start = chunk_start(self->chunk.meta_data);
    uint64_t first_page = (uint64_t)self->chunk.meta_data->data_page_offset;
    uint64_t likely_end = first_page > start ? first_page : self->end;
    page_info page;
    if (self->has_dictionary)
        return true;
    if (!read_header(self, start, likely_end, &page))
        return false;
    return page.type != PARQUET_DICTIONARY_PAGE ||
           (read_body(self, &page, likely_end, &self->dictionary_bytes) &&
            decode_dictionary(self, &page));
}

/* `which` is 0 for repetition levels and 1 for definition levels. Returns their end, or NULL. */
static const char *open_levels(const page_info *page, int which, uint32_t max, const char *at,
                               const char *end, rle_reader *levels)
{
    unsigned width = max ? 32 - (unsigned)__builtin_clz(max) : 0;
    size_t size = page->level_size[which];
    bool has_v1_levels = page->type == PARQUET_DATA_PAGE && max;
    if (has_v1_levels && page->level_encoding[which] == PARQUET_BIT_PACKED) {
        size = (page->count * width + 7) / 8;
        *levels = rle_packed(at, size_min(size, (size_t)(end - at)), width, true);
        return size <= (size_t)(end - at) ? at + size : NULL;
    }
    if (has_v1_levels) {
        if (page->level_encoding[which] != PARQUET_RLE || end - at < 4)
            return NULL;
        size = load_32(at);
        at += 4;
    }
    if (size > (size_t)(end - at))
        return NULL;
    *levels = (rle_reader){.at = at, .end = at + size, .width = width};
    return at + size;
}

bool chunk_load_page(chunk_reader *self)
{
    const page_info *page = &self->page;
    const leaf_column *leaf = self->leaf;
    if (!read_body(self, page, self->end, &self->page_bytes))
        return false;
    const char *at = self->page_bytes.data;
    const char *end = at + page->size;
    if (!(at = open_levels(page, 0, leaf->max_repetition, at, end, &self->repetitions)) ||
        !(at = open_levels(page, 1, leaf->max_definition, at, end, &self->definitions)))
        return page_check(self, "a page's levels run past its end");
    if (page->encoding < 0 || page->encoding > PARQUET_BYTE_STREAM_SPLIT)
        return mr_fail(self->context->file.task,
                       "the page at offset %" PRIu64 " has encoding number %d, which mrjob does "
                       "not know; write the file with older encodings",
                       page->offset, page->encoding);
    self->is_loaded = true;
    if (!page_check(self, values_open(&self->values, &leaf->type, page->encoding, at, end)))
        return false;
    return !values_are_codes(&self->values) ||
           (chunk_load_dictionary(self) &&
            page_check(self,
                       self->has_dictionary ? NULL : "a page needs a dictionary, and has none"));
}
