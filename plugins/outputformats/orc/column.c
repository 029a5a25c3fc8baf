#include "column.h"

#include "common/writables/writable.h"

enum { MAX_SHORT_PRECISION = 18 };

/* Java reads a timestamp as 64 bits of milliseconds. */
#define MAX_SECONDS (INT64_MAX / 1000 - 1)

static void add_columns(const mr_schema *schema, mr_heap *heap, mr_buffer *all)
{
    size_t start = all->size;
    column own = {.schema = schema,
                  .parts = mr_heap_buffer(heap),
                  .words.heap = heap,
                  .present.bytes = mr_heap_buffer(heap),
                  .booleans.bytes = mr_heap_buffer(heap),
                  .index = mr_heap_buffer(heap)};
    for (int i = 0; i < VALUE_LISTS; i++)
        own.lists[i] = mr_heap_buffer(heap);
    mr_buffer_append(all, &own, sizeof own);
    for (size_t i = 0; i < schema->count; i++)
        add_columns(schema->children[i], heap, all);
    column *added = (column *)(all->data + start);
    added->width = (all->size - start) / sizeof(column);
    column_start_stripe(added);
}

column *columns_create(const mr_schema *table, mr_heap *heap)
{
    mr_buffer all = mr_heap_buffer(heap);
    add_columns(table, heap, &all);
    return (column *)all.data;
}

void column_start_stripe(column *self)
{
    self->groups = 0;
    self->has_dictionary = self->schema->id == MR_SCHEMA_STRING;
    dictionary_free(&self->words);
    self->present.count = self->present.bytes.size = 0;
    self->booleans.count = self->booleans.bytes.size = 0;
    self->index.size = 0;
    summary_free(&self->stripe_summary);
}

void columns_free(column *root)
{
    for (column *self = root; self < root + root->width; self++) {
        column_start_stripe(self);
        for (int i = 0; i < VALUE_LISTS; i++)
            mr_heap_buffer_free(&self->lists[i]);
        mr_heap_buffer_free(&self->parts);
        mr_heap_buffer_free(&self->present.bytes);
        mr_heap_buffer_free(&self->booleans.bytes);
        mr_heap_buffer_free(&self->index);
        summary_free(&self->file_summary);
    }
    mr_heap_free(root);
}

/* Makes room for more bits, which are zeros. */
static uint8_t *reserve_bits(bit_list *bits, size_t count)
{
    size_t extra = count / 8 + 1;
    memset(mr_buffer_reserve(&bits->bytes, extra), 0, extra);
    return (uint8_t *)bits->bytes.data;
}

static void end_bits(bit_list *bits, uint64_t count)
{
    bits->count = count;
    bits->bytes.size = (count + 7) / 8;
}

MR_INLINE void set_bit(uint8_t *bytes, uint64_t at, bool bit)
{
    bytes[at / 8] |= (uint8_t)(bit << (7 - at % 8));
}

static void add_presence(bit_list *bits, const mr_value *values, size_t stride, size_t count,
                         bool has_nulls)
{
    uint8_t *bytes = reserve_bits(bits, count);
    uint64_t at = bits->count;
    uint64_t end = at + count;
    for (; at < end && at % 8; at++, values += stride)
        set_bit(bytes, at, !mr_is_null(*values));
    if (!has_nulls) {
        size_t whole = (end - at) / 8;
        memset(bytes + at / 8, 0xff, whole);
        at += 8 * whole;
    }
    for (; at + 8 <= end; at += 8) {
        unsigned byte = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++, values += stride)
            byte = byte * 2 + !mr_is_null(*values);
        bytes[at / 8] = (uint8_t)byte;
    }
    for (; at < end; at++, values += stride)
        set_bit(bytes, at, !mr_is_null(*values));
    end_bits(bits, end);
}

/* Each of these adds the values that are not null, and returns how many there were. */

static size_t add_booleans(column *self, const mr_value *values, size_t stride, size_t count)
{
    uint8_t *bytes = reserve_bits(&self->booleans, count);
    uint64_t first = self->booleans.count;
    size_t kept = 0;
    size_t trues = 0;
    for (size_t i = 0; i < count; i++, values += stride) {
        bool bit = !mr_is_null(*values) && values->integer;
        set_bit(bytes, first + kept, bit);
        trues += bit;
        kept += !mr_is_null(*values);
    }
    self->counts.sum += trues;
    end_bits(&self->booleans, first + kept);
    return kept;
}

typedef enum value_part { PART_WORD, PART_SIZE, PART_FLOAT, PART_DIGITS } value_part;

MR_INLINE size_t add_parts(mr_buffer *list, value_part part, const mr_value *values, size_t stride,
                           size_t count)
{
    const size_t size = part == PART_FLOAT ? 4 : part == PART_DIGITS ? 16 : 8;
    char *out = mr_buffer_reserve(list, count * size);
    size_t kept = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, values += stride) {
        mr_value value = *values;
        if (part == PART_FLOAT)
            memcpy(out + kept * size, &(float){(float)value.real}, size);
        else if (part != PART_DIGITS)
            memcpy(out + kept * size, &(int64_t){part == PART_SIZE ? value.size : value.integer},
                   size);
        else if (!mr_is_null(value))
            memcpy(out + kept * size, &(mr_int128){mr_decimal_digits(value)}, size);
        kept += !mr_is_null(value);
    }
    list->size += kept * size;
    return kept;
}

static void add_string(column *self, const char *data, size_t size)
{
    put_bytes(mr_buffer_reserve(&self->lists[BYTES], size), data, size);
    self->lists[BYTES].size += size;
    mr_buffer_append(&self->lists[EXTRAS], &(int64_t){(int64_t)size}, sizeof(int64_t));
}

static size_t add_strings(column *self, const mr_value *values, size_t stride, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += mr_is_null(values[i * stride]) ? 0 : values[i * stride].size;
    char *out = mr_buffer_reserve(&self->lists[BYTES], size);
    for (size_t i = 0; i < count; i++)
        if (!mr_is_null(values[i * stride]))
            out = put_bytes(out, values[i * stride].data, values[i * stride].size);
    self->lists[BYTES].size += size;
    self->counts.sum += size;
    return add_parts(&self->lists[EXTRAS], PART_SIZE, values, stride, count);
}

/* The encoder finds the bounds, so it gets a copy of each entry that the row group uses. */
static size_t add_codes(column *self, const mr_value *values, size_t stride, size_t count,
                        const mr_vector *vector)
{
    int64_t *codes = (int64_t *)mr_buffer_reserve(&self->lists[NUMBERS], count * sizeof *codes);
    size_t kept = dictionary_add(&self->words, values, stride, count, vector, codes);
    self->lists[NUMBERS].size += kept * sizeof *codes;
    const uint32_t group = self->groups + 1;
    size_t size = 0;
    for (size_t i = 0; i < kept; i++) {
        dictionary_entry *entry = &self->words.entries[codes[i]];
        size += entry->size;
        if (entry->group != group)
            add_string(self, self->words.bytes.data + entry->offset, entry->size);
        entry->group = group;
    }
    self->counts.sum += size;
    return kept;
}

/* Readers take a time in the last second of 1969 that has milliseconds for one in 1970. */
static const mr_value *find_bad_time(const mr_value *values, size_t stride, size_t count)
{
    for (size_t i = 0; i < count; i++, values += stride) {
        int64_t seconds = values->integer;
        if (MR_UNLIKELY(seconds > MAX_SECONDS || seconds < -MAX_SECONDS ||
                        (seconds == -1 && orc_second_is_shifted(seconds, values->size))) &&
            !mr_is_null(*values))
            return values;
    }
    return NULL;
}

static size_t add_nested(column *self, const mr_value *values, size_t stride, size_t count,
                         const mr_value **bad)
{
    const mr_schema *schema = self->schema;
    size_t kept = 0;
    self->parts.size = 0;
    mr_buffer_reserve(&self->parts, 0);
    for (size_t i = 0; i < count; i++, values += stride) {
        if (mr_is_null(*values))
            continue;
        size_t parts = mr_row_count(schema, *values);
        mr_row_parts(schema, *values,
                     (mr_value *)mr_buffer_reserve(&self->parts, parts * sizeof(mr_value)));
        self->parts.size += parts * sizeof(mr_value);
        int64_t entries = (int64_t)(schema->id == MR_SCHEMA_MAP ? parts / 2 : parts);
        if (schema->id != MR_SCHEMA_STRUCT)
            mr_buffer_append(&self->lists[NUMBERS], &entries, sizeof entries);
        kept++;
    }
    column *part = self + 1;
    for (size_t i = 0; i < schema->count && self->parts.size && !*bad; i++, part += part->width)
        *bad = column_add(part, (const mr_value *)self->parts.data + i, schema->count,
                          self->parts.size / sizeof(mr_value) / schema->count, NULL);
    return kept;
}

const mr_value *column_add(column *self, const mr_value *values, size_t stride, size_t count,
                           const mr_vector *vector)
{
    mr_buffer *lists = self->lists;
    const mr_value *bad = NULL;
    size_t kept;
    switch (self->schema->id) {
    case MR_SCHEMA_BOOLEAN:
        kept = add_booleans(self, values, stride, count);
        break;
    case MR_SCHEMA_FLOAT:
        kept = add_parts(&lists[BYTES], PART_FLOAT, values, stride, count);
        break;
    case MR_SCHEMA_STRING:
    case MR_SCHEMA_BINARY:
        kept = self->has_dictionary ? add_codes(self, values, stride, count, vector)
                                    : add_strings(self, values, stride, count);
        break;
    case MR_SCHEMA_ARRAY:
    case MR_SCHEMA_MAP:
    case MR_SCHEMA_STRUCT:
        kept = add_nested(self, values, stride, count, &bad);
        break;
    default:
        kept = self->schema->precision > MAX_SHORT_PRECISION
                   ? add_parts(&lists[BYTES], PART_DIGITS, values, stride, count)
                   : add_parts(&lists[self->schema->id == MR_SCHEMA_DOUBLE ? BYTES : NUMBERS],
                               PART_WORD, values, stride, count);
    }
    if (self->schema->id == MR_SCHEMA_TIMESTAMP || self->schema->id == MR_SCHEMA_INSTANT) {
        add_parts(&lists[EXTRAS], PART_SIZE, values, stride, count);
        bad = find_bad_time(values, stride, count);
    }
    add_presence(&self->present, values, stride, count, kept < count);
    self->counts.values += kept;
    self->counts.nulls += count - kept;
    return bad;
}

static void drop_dictionary(column *self)
{
    const int64_t *codes = (const int64_t *)self->lists[NUMBERS].data;
    self->lists[NUMBERS].size = self->lists[EXTRAS].size = self->lists[BYTES].size = 0;
    for (size_t i = 0; i < self->counts.values; i++) {
        const dictionary_entry *entry = &self->words.entries[codes[i]];
        add_string(self, self->words.bytes.data + entry->offset, entry->size);
    }
    dictionary_free(&self->words);
    self->has_dictionary = false;
}

void column_end_group(column *self, output_block *block)
{
    /* A stripe keeps its dictionary if over a tenth of the first row group's strings are repeats.
     */
    if (self->has_dictionary && !self->groups && self->words.count * 10 >= self->counts.values * 9)
        drop_dictionary(self);
    column_group group = {
        .schema = self->schema, .has_dictionary = self->has_dictionary, .statistics = self->counts};
    mr_buffer *out = &block->plain[BLOCK_LISTS];
    for (int i = 0; i < VALUE_LISTS; i++) {
        size_t size = group.list_sizes[i] = self->lists[i].size;
        put_bytes(mr_buffer_reserve(out, padded_size(size)), self->lists[i].data, size);
        out->size += padded_size(size);
        self->lists[i].size = 0;
    }
    mr_buffer_append(&block->plain[BLOCK_COLUMNS], &group, sizeof group);
    self->counts = (summary){0};
    self->groups++;
}

void column_take_group(column *self, const column_group *group, uint64_t *offset,
                       mr_arena *stripe_memory)
{
    const summary *before = &self->stripe_summary.all;
    index_entry entry = {{before->values + before->nulls, before->values},
                         *offset,
                         {group->stream_sizes[0], group->stream_sizes[1]},
                         summary_pack(&group->statistics, self->schema, stripe_memory)};
    mr_buffer_append(&self->index, &entry, sizeof entry);
    summary_merge(&self->stripe_summary, &group->statistics);
    *offset += entry.sizes[0] + entry.sizes[1];
}
