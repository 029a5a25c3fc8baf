#include "leaf.h"

#include "base/bounds.h"
#include "codes.h"

enum {
    /* With fewer than one row selected in this many, rows are read one by one. */
    SPARSE = 48,
    SPARSE_CODES = 256,
    MAX_LEVELS_AT_ONCE = 1024
};

static const char bad_levels[] = "a page's levels are cut short or badly encoded";
static const char bad_code[] = "a code is not in the dictionary";

static bool skip_levels(chunk_reader *self, size_t count)
{
    uint32_t max = self->leaf->max_definition;
    size_t present = count;
    if (max && !rle_count(&self->definitions, count, max, &present))
        return page_check(self, bad_levels);
    self->left -= count;
    return page_check(self, values_skip(&self->values, present));
}

/* Which of some levels have a value. */
typedef struct presence {
    size_t count;
    uint64_t bits[MR_MAX_BATCH_ROWS / 64 + 1]; /* set only if some have none */
} presence;

/* Likewise sets `definitions`, unless the leaf has just one level and they are not wanted. */
static bool read_definitions(chunk_reader *self, size_t count, uint32_t *definitions,
                             bool are_wanted, presence *present)
{
    uint32_t max = self->leaf->max_definition;
    self->left -= count;
    present->count = count;
    if (!max || rle_skip_run(&self->definitions, count, max))
        return true;
    bool is_sound = true;
    if (max == 1 && !are_wanted && !self->definitions.high_first) {
        is_sound = rle_read_bits(&self->definitions, present->bits, count);
    } else {
        is_sound = rle_read(&self->definitions, definitions, count);
        memset(present->bits, 0, (count / 64 + 1) * sizeof *present->bits);
        for (size_t i = 0; is_sound && i < count; i++) {
            present->bits[i / 64] |= (uint64_t)(definitions[i] == max) << i % 64;
            is_sound = definitions[i] <= max;
        }
    }
    present->count = 0;
    for (size_t i = 0; is_sound && i <= count / 64; i++)
        present->count += count_bits(present->bits[i]);
    return page_check(self, is_sound ? NULL : bad_levels);
}

/* Moves the values of a page apart, and puts nulls between them. */
static void spread_values(const presence *present, mr_value *values, size_t count)
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    pair *pairs = (pair *)values;
    for (size_t left = present->count; count > left;) {
        count--;
        uint64_t has_value = present->bits[count / 64] >> count % 64 & 1;
        left -= has_value;
        pairs[count] = pairs[left] & (0 - has_value);
    }
}

/* Looks up the codes of `rows`, or without them of `count` rows from `first` on. */
static bool gather(const chunk_reader *self, size_t first, mr_selection rows, leaf_output *out)
{
    if (!self->dictionary) {
        out->has_codes = false;
        return page_check(self, convert_chosen(&self->leaf->type, self->dictionary_bytes.data,
                                               self->dictionary_size, out->codes, first, rows,
                                               out->values));
    }
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = rows.rows ? rows.rows[i] : first + i;
        out->values[row] = self->dictionary[out->codes[row]];
    }
    return true;
}

static bool read_codes(chunk_reader *self, size_t first, size_t count, mr_selection rows,
                       leaf_output *out, const presence *present)
{
    uint32_t *codes = out->codes + first;
    rle_reader before = self->values.runs;
    if (!rle_read_below(&self->values.runs, codes, present->count, self->dictionary_size))
        return page_check(self, rle_skip(&before, present->count) ? bad_code : values_run_out);
    if (present->count < count)
        codes_spread(codes, present->count, present->bits, count, (uint32_t)self->dictionary_size);
    if (!self->dictionary && !rows.rows && present->count == count) {
        out->has_codes = false;
        return page_check(self, convert_coded(&self->leaf->type, self->dictionary_bytes.data, codes,
                                              count, out->values + first));
    }
    return out->has_only_codes || gather(self, first, rows, out);
}

/* The page serves as a dictionary, so that only the selected numbers are converted. */
static bool read_chosen_numbers(chunk_reader *self, size_t first, size_t count, mr_selection rows,
                                leaf_output *out, const presence *present)
{
    const char *stored = self->values.at;
    if (!page_check(self, values_skip(&self->values, present->count)))
        return false;
    codes_count_up(out->codes + first, present->count);
    if (present->count < count)
        codes_spread(out->codes + first, present->count, present->bits, count,
                     (uint32_t)present->count);
    return page_check(self, convert_chosen(&self->leaf->type, stored, present->count, out->codes,
                                           first, rows, out->values));
}

/* Reads `count` levels of the page into the places from `first` on. Only `rows` need get values. */
static bool read_values(chunk_reader *self, size_t first, size_t count, mr_selection rows,
                        leaf_output *out, presence *present)
{
    if (!read_definitions(self, count, out->definitions + first, out->wants_definitions, present))
        return false;
    if (values_are_codes(&self->values))
        return read_codes(self, first, count, rows, out, present);
    out->has_codes = false;
    if (self->values.encoding == PARQUET_PLAIN && is_plain_number(&self->leaf->type) &&
        (present->count < count || rows.count < count / 4))
        return read_chosen_numbers(self, first, count, rows, out, present);
    self->values.copied = 0;
    const char *problem =
        values_read(&self->values, out->values + first, present->count, out->memory);
    spread_values(present, out->values + first, count);
    out->copied += self->values.copied;
    return page_check(self, problem);
}

static bool is_mapped(const chunk_reader *self)
{
    return self->page_bytes.mapping || self->dictionary_bytes.mapping ||
           self->dictionary_values.mapping;
}

/* Copies the strings that were just read, if the bytes that they borrow are about to go. */
static void keep_strings(const chunk_reader *self, bool page_ends, size_t first, mr_selection rows,
                         leaf_output *out)
{
    if (self->leaf->type.as != AS_BYTES || out->has_only_codes ||
        !(is_mapped(self) || (page_ends && !values_are_codes(&self->values))))
        return;
    for (size_t i = 0; i < rows.count; i++) {
        mr_value *value = &out->values[rows.rows ? rows.rows[i] : first + i];
        if (!mr_is_null(*value))
            value->data = memcpy(mr_arena_take(out->memory, value->size), value->data, value->size);
        out->copied += value->size;
    }
}

static void evict(const chunk_reader *self)
{
    slot_evict(&self->page_bytes);
    slot_evict(&self->dictionary_bytes);
    slot_evict(&self->dictionary_values);
}

bool leaf_find_page(chunk_reader *self, int64_t row)
{
    while (row - self->row >= (int64_t)self->left) {
        self->row += (int64_t)self->left;
        chunk_jump(self, row);
        if (!chunk_next_page(self))
            return false;
    }
    return true;
}

static bool seek_flat(chunk_reader *self, int64_t row)
{
    if (!leaf_find_page(self, row) || (!self->is_loaded && !chunk_load_page(self)))
        return false;
    size_t skipped = (size_t)(row - self->row);
    self->row = row;
    return !skipped || skip_levels(self, skipped);
}

/* Reads rows of the current page. The reader is at `first`, which is the first of them. */
static bool read_in_page(chunk_reader *self, size_t first, mr_selection rows, leaf_output *out)
{
    size_t span = rows.rows ? rows.rows[rows.count - 1] + 1U - first : rows.count;
    presence present;
    self->row += (int64_t)span;
    if (!rows.rows || rows.count * (values_are_codes(&self->values) ? SPARSE_CODES : SPARSE) > span)
        return read_values(self, first, span, rows, out, &present);
    for (size_t i = 0, next = first; i < rows.count; next = rows.rows[i++] + 1U)
        if (!skip_levels(self, rows.rows[i] - next) ||
            !read_values(self, rows.rows[i], 1, (mr_selection){NULL, 1}, out, &present))
            return false;
    return true;
}

bool leaf_read(chunk_reader *self, int64_t base, mr_selection rows, leaf_output *out)
{
    out->has_only_codes = out->has_codes = rows.count > 0;
    for (size_t done = 0; done < rows.count;) {
        size_t first = mr_selected(rows, done);
        if (!seek_flat(self, base + (int64_t)first))
            return false;
        /* A writer may give up its dictionary at any page. */
        if (out->has_only_codes &&
            (!values_are_codes(&self->values) || !self->dictionary || is_mapped(self))) {
            out->has_only_codes = false;
            if (done)
                gather(self, 0, (mr_selection){rows.rows, done}, out);
        }
        mr_selection part = {rows.rows ? rows.rows + done : NULL,
                             size_min(rows.count - done, self->left)};
        while (part.rows && part.rows[part.count - 1] >= first + self->left)
            part.count--;
        if (!read_in_page(self, first, part, out))
            return false;
        done += part.count;
        keep_strings(self, done < rows.count, first, part, out);
    }
    out->has_codes = out->has_codes && !is_mapped(self);
    evict(self);
    return true;
}

void leaf_entries_open(leaf_entries *entries, mr_heap *heap)
{
    entries->out.values = mr_heap_alloc(heap, 0);
    entries->out.codes = mr_heap_alloc(heap, 0);
    entries->out.definitions = mr_heap_alloc(heap, 0);
    entries->repetitions = mr_heap_alloc(heap, 0);
}

void leaf_entries_reserve(leaf_entries *entries, size_t extra)
{
    if (entries->count + extra <= entries->capacity)
        return;
    leaf_output *out = &entries->out;
    entries->capacity = size_max(entries->count + extra, entries->capacity * 3 / 2);
    size_t numbers = entries->capacity + RLE_SLACK;
    out->values = mr_resize(out->values, entries->capacity, sizeof *out->values);
    out->codes = mr_resize(out->codes, numbers, sizeof *out->codes);
    out->definitions = mr_resize(out->definitions, numbers, sizeof *out->definitions);
    entries->repetitions = mr_resize(entries->repetitions, numbers, sizeof *entries->repetitions);
}

void leaf_entries_free(leaf_entries *entries)
{
    mr_heap_free(entries->out.values);
    mr_heap_free(entries->out.codes);
    mr_heap_free(entries->out.definitions);
    mr_heap_free(entries->repetitions);
}

/* `repetitions` is NULL for a leaf that has none. */
static bool append_entries(chunk_reader *self, const uint32_t *repetitions, size_t count,
                           leaf_entries *entries)
{
    const parquet_file *file = &self->context->file;
    leaf_output *out = &entries->out;
    size_t first = entries->count;
    size_t size = (first + count) * sizeof(mr_value) + out->copied;
    presence present;
    mr_selection all = {NULL, count};
    if (size > file->limit)
        return fail_too_large(file, self->page.offset, "a batch of nested values", size);
    leaf_entries_reserve(entries, count);
    out->wants_definitions = true;
    if (!read_values(self, first, count, all, out, &present))
        return false;
    for (size_t i = 0; present.count == count && i < count; i++)
        out->definitions[first + i] = self->leaf->max_definition;
    if (repetitions)
        memcpy(entries->repetitions + first, repetitions, count * sizeof *repetitions);
    else
        memset(entries->repetitions + first, 0, count * sizeof *repetitions);
    entries->count += count;
    if (!self->left || is_mapped(self)) {
        mr_selection in_page = {NULL, entries->count - entries->page_start};
        keep_strings(self, true, entries->page_start, in_page, out);
        entries->page_start = entries->count;
    }
    return true;
}

/* Moves over whole rows of a repeated leaf, and appends their entries if there is a place for them.
 * A row ends where the next one starts, which without a page index may be pages later. */
static bool walk_rows(chunk_reader *self, size_t rows, leaf_entries *entries)
{
    uint32_t repetitions[MAX_LEVELS_AT_ONCE + RLE_SLACK];
    self->row += (int64_t)rows;
    for (bool is_first = true;; is_first = false) {
        if (!self->left && !rows && (self->index.page_locations.count || !self->levels_ahead))
            return true;
        if (!self->left && (!chunk_next_page(self) || !chunk_load_page(self)))
            return false;
        size_t step = size_min(self->left, rows < 100 ? 8 + 8 * rows : MAX_LEVELS_AT_ONCE);
        rle_reader ahead = self->repetitions;
        if (!rle_read(&ahead, repetitions, step) || (is_first && repetitions[0]))
            return page_check(self, bad_levels);
        size_t count = 0;
        for (; count < step && (rows || repetitions[count]); count++)
            rows -= !repetitions[count];
        rle_skip(&self->repetitions, count);
        if (entries ? !append_entries(self, repetitions, count, entries)
                    : !skip_levels(self, count))
            return false;
        if (count < step)
            return true;
    }
}

bool leaf_read_entries(chunk_reader *self, int64_t row, size_t count, leaf_entries *entries)
{
    bool ok = true;
    entries->page_start = entries->count;
    if (self->leaf->max_repetition) {
        chunk_jump(self, row);
        ok = (row == self->row || walk_rows(self, (size_t)(row - self->row), NULL)) &&
             walk_rows(self, count, entries);
    }
    for (size_t done = 0, step; ok && !self->leaf->max_repetition && done < count; done += step) {
        if (!seek_flat(self, row + (int64_t)done))
            return false;
        step = size_min(size_min(count - done, self->left), MAX_LEVELS_AT_ONCE);
        self->row += (int64_t)step;
        ok = append_entries(self, NULL, step, entries);
    }
    evict(self);
    return ok;
}
