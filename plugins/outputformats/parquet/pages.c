/* pages.c - ends a leaf's pages, and decides whether they use its dictionary. */
#include "leaf.h"

enum { MAX_DICTIONARY_SIZE = 4 << 20, FIRST_BITS = 6, AHEAD = 16, CACHE_LINE = 64 };
enum { SAMPLES = 4096, SAMPLE_BITS = 14 };

static const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

static size_t count_of(const number_dictionary *self)
{
    return self->numbers.size / 8;
}

static inline size_t first_slot_of(const number_dictionary *self, int64_t number)
{
    return (uint64_t)number * golden_ratio >> (64 - self->bits);
}

static inline uint32_t *find_slot(const number_dictionary *self, int64_t number)
{
    const int64_t *numbers = (const int64_t *)(void *)self->numbers.data;
    size_t at = first_slot_of(self, number);
    while (self->slots[at] && numbers[self->slots[at] - 1] != number)
        at = (at + 1) & (((size_t)1 << self->bits) - 1);
    return &self->slots[at];
}

static void grow(number_dictionary *self)
{
    if (!self->bits)
        self->numbers = mr_heap_buffer(self->heap);
    mr_heap_free(self->slots);
    self->bits = self->bits ? self->bits + 1 : FIRST_BITS;
    self->slots = mr_heap_alloc(self->heap, sizeof *self->slots << self->bits);
    for (size_t i = 0; i < count_of(self); i++)
        *find_slot(self, ((const int64_t *)(void *)self->numbers.data)[i]) = (uint32_t)i + 1;
}

static inline uint32_t code_of(number_dictionary *self, int64_t number)
{
    if (MR_UNLIKELY(count_of(self) * 4 >= ((size_t)1 << self->bits) - 1))
        grow(self);
    uint32_t *slot = find_slot(self, number);
    if (!*slot) {
        mr_buffer_append(&self->numbers, &number, 8);
        *slot = (uint32_t)count_of(self);
    }
    return *slot - 1;
}

static void append_numbers(const leaf *self, const mr_buffer *from, mr_buffer *out)
{
    const int64_t *numbers = (const int64_t *)(void *)from->data;
    size_t count = from->size / 8;
    if (leaf_width(self) == 8) {
        mr_buffer_append(out, numbers, from->size);
        return;
    }
    size_t size = self->type == PARQUET_BOOLEAN ? (count + 7) / 8 : 4 * count;
    char *to = mr_buffer_reserve(out, size);
    out->size += size;
    if (self->type == PARQUET_BOOLEAN)
        memset(to, 0, size);
    for (size_t i = 0; i < count; i++) {
        if (self->type == PARQUET_BOOLEAN)
            to[i / 8] = (char)(to[i / 8] | numbers[i] << i % 8);
        else
            memcpy(to + 4 * i, &numbers[i], 4);
    }
}

static void append_word(const dictionary *words, size_t code, mr_buffer *out)
{
    const dictionary_entry *entry = &words->entries[code];
    mr_buffer_append(out, &entry->size, 4);
    mr_buffer_append(out, words->bytes.data + entry->offset, entry->size);
}

size_t leaf_dictionary(const leaf *self, mr_buffer *out)
{
    if (leaf_holds_numbers(self))
        append_numbers(self, &self->distinct.numbers, out);
    for (size_t i = 0; i < self->words.count; i++)
        append_word(&self->words, i, out);
    return self->words.count + count_of(&self->distinct);
}

size_t leaf_dictionary_size(const leaf *self)
{
    return self->words.bytes.size + 16 * self->words.count + 2 * self->distinct.numbers.size;
}

static void free_dictionaries(leaf *self)
{
    dictionary_free(&self->words);
    mr_heap_buffer_free(&self->distinct.numbers);
    mr_heap_free(self->distinct.slots);
    self->distinct = (number_dictionary){.heap = self->distinct.heap};
}

/* Estimates how many of the page's plain values repeat an earlier one. It errs upwards, as it
 * counts pairs of equal values, and strings that start alike. */
static size_t estimate_repeats(const leaf *self)
{
    const size_t gap = self->present / SAMPLES;
    if (gap < 2)
        return self->present;
    uint32_t seen[1 << SAMPLE_BITS] = {0};
    size_t repeats = 0;
    uint64_t random = golden_ratio;
    for (size_t i = 0, read = 0, at = 0; i < self->present;
         i += 1 + (random >> 33) % (2 * gap - 1)) {
        uint64_t hash = 0;
        mr_value text = {0};
        for (; self->bytes.size && read <= i; read++)
            text = leaf_next_string(self, &at);
        if (self->bytes.size) {
            const string_prefix prefix = prefix_of(text.data, text.size);
            hash = __builtin_bswap64(prefix.words[0] * golden_ratio) ^ prefix.words[1];
        } else {
            memcpy(&hash, self->numbers.data + 8 * i, sizeof hash);
        }
        hash = (hash ^ hash >> 32) * golden_ratio;
        uint32_t *slot = &seen[hash >> (64 - SAMPLE_BITS)];
        repeats += *slot == (uint32_t)(hash >> 18);
        *slot = (uint32_t)(hash >> 18);
        random = random * 6364136223846793005 + 1;
    }
    return repeats * gap * gap;
}

/* Sets `numbers` to the codes of the page's plain strings. */
static void code_strings(leaf *self)
{
    mr_value texts[256];
    for (size_t at = 0, count; at < self->bytes.size; self->numbers.size += 8 * count) {
        for (count = 0; count < sizeof texts / sizeof *texts && at < self->bytes.size; count++)
            texts[count] = leaf_next_string(self, &at);
        dictionary_add(&self->words, texts, 1, count, NULL,
                       (int64_t *)(void *)mr_buffer_reserve(&self->numbers, 8 * count));
    }
}

static void prefetch_all(const char *data, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch(data + at);
}

static void code_numbers(number_dictionary *self, const int64_t *numbers, size_t count, char *codes)
{
    /* Other columns have evicted the table. If most of it is needed, it loads faster in order. */
    if (self->bits && sizeof *self->slots << self->bits <= count * CACHE_LINE / 2) {
        prefetch_all((const char *)self->slots, sizeof *self->slots << self->bits);
        prefetch_all(self->numbers.data, self->numbers.size);
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(codes + 4 * i, &(uint32_t){code_of(self, numbers[i])}, 4);
        if (i + 2 * (size_t)AHEAD < count) {
            __builtin_prefetch(&self->slots[first_slot_of(self, numbers[i + 2 * (size_t)AHEAD])]);
            const size_t code = self->slots[first_slot_of(self, numbers[i + AHEAD])];
            __builtin_prefetch(self->numbers.data + 8 * code - 4 * (size_t)(code != 0));
        }
    }
}

static int leave_plain(leaf *self)
{
    free_dictionaries(self);
    self->use = DICTIONARY_LEFT;
    return -1;
}

/* Appends the page's codes, and gives their width. If the values of the dictionary's first page
 * hardly repeat, it gives -1 and leaves them plain. */
static int append_codes(leaf *self, mr_buffer *data, bool is_last)
{
    const bool is_first = self->use == DICTIONARY_UNDECIDED;
    const bool is_words = self->type == PARQUET_BYTE_ARRAY;
    /* A few repeats promise more in the later pages. */
    const size_t least_repeats = is_first ? (self->present - 1) / (is_last ? 4 : 10) + 1 : 0;
    if (is_first && estimate_repeats(self) < least_repeats / 2)
        return leave_plain(self);
    if (is_first && is_words)
        code_strings(self);
    const int64_t *numbers = (const int64_t *)(void *)self->numbers.data;
    char *codes = mr_buffer_reserve(data, 4 * self->present);
    for (size_t i = 0; is_words && i < self->present; i++)
        memcpy(codes + 4 * i, &(uint32_t){(uint32_t)numbers[i]}, 4);
    if (!is_words)
        code_numbers(&self->distinct, numbers, self->present, codes);
    size_t distinct = self->words.count + count_of(&self->distinct);
    if (is_first && distinct + least_repeats > self->present)
        return leave_plain(self);
    data->size += 4 * self->present;
    self->bytes.size = 0;
    self->use =
        leaf_dictionary_size(self) > MAX_DICTIONARY_SIZE ? DICTIONARY_LEFT : DICTIONARY_USED;
    return distinct > 1 ? 64 - __builtin_clzll(distinct - 1) : 1;
}

page_plan leaf_end_page(leaf *self, int64_t first_row, bool is_last, mr_buffer *data,
                        mr_arena *memory)
{
    size_t count = self->definitions.size;
    page_summary summary = {.first_row = first_row,
                            .values = (int64_t)count,
                            .nulls = (int64_t)(count - self->present)};
    find_bounds(self, &summary, memory);
    mr_buffer_append(data, self->repetitions.data, self->repetitions.size);
    mr_buffer_append(data, self->definitions.data, count);

    size_t start = data->size;
    bool may_code = self->use != DICTIONARY_LEFT && self->present &&
                    self->type != PARQUET_BOOLEAN &&
                    (leaf_holds_numbers(self) || self->type == PARQUET_BYTE_ARRAY);
    int code_bits = may_code ? append_codes(self, data, is_last) : -1;
    summary.has_codes = code_bits >= 0;
    if (!summary.has_codes && leaf_holds_numbers(self))
        append_numbers(self, &self->numbers, data);
    mr_buffer_append(data, self->bytes.data, self->bytes.size);
    mr_buffer_append(&self->summaries, &summary, sizeof summary);

    page_plan plan = {self, (uint32_t)count, (uint32_t)(data->size - start),
                      (uint32_t)self->present, code_bits};
    self->definitions.size = self->repetitions.size = self->numbers.size = self->bytes.size =
        self->present = 0;
    return plan;
}

void leaf_clear(leaf *self)
{
    free_dictionaries(self);
    self->use = DICTIONARY_UNDECIDED;
    self->summaries.size = self->pages.size = 0;
}

void leaf_open(leaf *self, mr_heap *heap)
{
    self->words.heap = self->distinct.heap = heap;
    self->definitions = mr_heap_buffer(heap);
    self->repetitions = mr_heap_buffer(heap);
    self->numbers = mr_heap_buffer(heap);
    self->bytes = mr_heap_buffer(heap);
    self->parts = mr_heap_buffer(heap);
    self->summaries = mr_heap_buffer(heap);
    self->pages = mr_heap_buffer(heap);
}

void leaf_free(leaf *self)
{
    free_dictionaries(self);
    mr_buffer *buffers[] = {&self->definitions, &self->repetitions, &self->numbers, &self->bytes,
                            &self->parts,       &self->summaries,   &self->pages};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        mr_heap_buffer_free(buffers[i]);
}
