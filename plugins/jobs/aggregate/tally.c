#include "tally.h"

/* The memory for texts and items together. Sorting them needs the same amount again. */
enum { MAX_TALLY_BYTES = 1 << 20 };

/* Surrogates put the characters past U+FFFF before those from U+E000, which start with EE or EF. */
static int rank(char byte)
{
    int code = (uint8_t)byte;
    return code == 0xee || code == 0xef ? code + 0x100 : code;
}

int compare_as_java(mr_value a, mr_value b)
{
    for (size_t i = 0; i < a.size && i < b.size; i++)
        if (a.data[i] != b.data[i])
            return rank(a.data[i]) - rank(b.data[i]);
    return (a.size > b.size) - (a.size < b.size);
}

static mr_value tally_text(const tally *self, const tally_item *item)
{
    return mr_text(self->texts.data + item->at, item->size);
}

static void add_count(mr_task *task, int64_t *total, int64_t count)
{
    if (__builtin_add_overflow(*total, count, total))
        mr_fail(task, "the count of an item overflows 64 bits");
}

static int compare_items(const void *a, const void *b, void *context)
{
    return compare_as_java(tally_text(context, a), tally_text(context, b));
}

/* Leaves each text once in `items`, in order. */
static void sort_items(tally *self)
{
    if (self->count < 2)
        return;
    qsort_r(self->items, self->count, sizeof *self->items, compare_items, self);
    size_t distinct = 1;
    for (size_t i = 1; i < self->count; i++) {
        tally_item *last = &self->items[distinct - 1];
        if (compare_items(last, &self->items[i], self) != 0)
            self->items[distinct++] = self->items[i];
        else
            add_count(self->task, &last->count, self->items[i].count);
    }
    mr_buffer kept = {0};
    for (size_t i = 0; i < distinct; i++) {
        mr_value text = tally_text(self, &self->items[i]);
        self->items[i].at = kept.size;
        mr_buffer_append(&kept, text.data, text.size);
    }
    mr_buffer_free(&self->texts);
    self->texts = kept;
    self->count = distinct;
}

static size_t memory_used(const tally *self)
{
    return self->texts.size + self->count * sizeof *self->items;
}

static void drain_items(tally *self, tally_visit_fn *visit, void *context)
{
    for (size_t i = 0; i < self->count; i++)
        visit(context, tally_text(self, &self->items[i]), self->items[i].count);
    self->count = self->texts.size = 0;
}

static run_reader pop_run(tally *self)
{
    self->runs.size -= sizeof(char *);
    return run_open(self->task, *(char **)(void *)(self->runs.data + self->runs.size));
}

static void merge_last_two_runs(tally *self, tally_visit_fn *visit, void *context)
{
    run_reader a = pop_run(self);
    run_reader b = pop_run(self);
    for (bool has_a = run_next(&a), has_b = run_next(&b); has_a || has_b;) {
        int order = !has_b ? -1 : !has_a ? 1 : compare_as_java(a.text, b.text);
        if (order == 0)
            add_count(self->task, &a.count, b.count);
        const run_reader *least = order <= 0 ? &a : &b;
        visit(context, least->text, least->count);
        if (order <= 0)
            has_a = run_next(&a);
        if (order >= 0)
            has_b = run_next(&b);
    }
    run_remove(&a);
    run_remove(&b);
}

/* Pushes a run that holds what `source` visits. */
static void write_run(tally *self, void (*source)(tally *, tally_visit_fn *, void *))
{
    mr_file *file;
    char *path = run_create(self->task, &file);
    source(self, run_append, file);
    mr_file_close(file);
    mr_buffer_append(&self->runs, (const void *)&path, sizeof path);
}

/* Runs are merged like carries in a binary counter, so each merge joins two of similar size. */
static void spill(tally *self)
{
    write_run(self, drain_items);
    for (uint64_t carry = self->spills++; carry & 1; carry >>= 1)
        write_run(self, merge_last_two_runs);
}

static void make_room(tally *self)
{
    sort_items(self);
    bool is_full = memory_used(self) > MAX_TALLY_BYTES / 2;
    if (is_full && self->allows_repeats) {
        drain_items(self, self->visit, self->context);
    } else if (is_full) {
        spill(self);
    } else if (self->capacity <= 2 * self->count) {
        self->capacity = 2 * self->count + 64;
        self->items = mr_resize(self->items, self->capacity, sizeof *self->items);
    }
}

void tally_add(tally *self, mr_value text, int64_t count)
{
    if (self->count == self->capacity || memory_used(self) > MAX_TALLY_BYTES)
        make_room(self);
    self->items[self->count++] = (tally_item){self->texts.size, text.size, count};
    mr_buffer_append(&self->texts, text.data, text.size);
}

void tally_finish(tally *self)
{
    sort_items(self);
    if (self->spills) {
        write_run(self, drain_items);
        while (self->runs.size > 2 * sizeof(char *))
            write_run(self, merge_last_two_runs);
        merge_last_two_runs(self, self->visit, self->context);
    } else {
        drain_items(self, self->visit, self->context);
    }
    mr_buffer_free(&self->runs);
    mr_buffer_free(&self->texts);
    free(self->items);
}
