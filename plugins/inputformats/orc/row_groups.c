/*
 * row_groups.c - chooses the row groups that a scan reads.
 *
 * A stripe's row groups are taken to lie evenly over its bytes, and each belongs to the split in
 * which it starts. So a file can be cut at any byte without being opened, and several maps can
 * share one large stripe.
 */
#include "base/bounds.h"
#include "base/scoped.h"
#include "scanner.h"
#include "statistics.h"

#include <inttypes.h>

/* How many of a stripe's row groups start before a byte of the file. */
static uint64_t groups_before(const orc_file *file, const OrcStripeEntry *entry, uint64_t offset)
{
    uint64_t size = stripe_size(entry);
    uint64_t part = offset <= entry->offset ? 0 : size_min(offset - entry->offset, size);
    return (uint64_t)(((mr_uint128)part * stripe_group_count(file, entry) + size - 1) / size);
}

/* `all` holds the merged statistics of each column. */
static bool merged_may_pass(scanner *self, const ProtobufCBinaryData *all, size_t count)
{
    for (size_t i = 0; i < self->file.table->count; i++) {
        uint32_t number = self->file.columns[i];
        if (self->fields[i].filter && number < count &&
            !statistics_may_pass(&self->file, &self->file.types[number], all[number], true,
                                 self->fields[i].filter, &self->batch_memory))
            return false;
    }
    return true;
}

bool file_may_pass(scanner *self)
{
    return merged_may_pass(self, self->file.footer->statistics, self->file.footer->n_statistics);
}

static bool stripe_may_pass(scanner *self, size_t number)
{
    orc_file *file = &self->file;
    uint64_t size = file->postscript->metadata_size;
    orc_extent extent = {file->footer_extent.offset - size, size};
    if (!self->has_filters || file->footer->n_stripes == 1)
        return true;
    if (!self->stripe_statistics)
        self->stripe_statistics =
            orc_read_message(file, extent, &orc_list__descriptor, &file->memory);
    if (!self->stripe_statistics || self->stripe_statistics->n_items != file->footer->n_stripes)
        return true;
    mr_arena_clear(&self->batch_memory);
    const OrcList *all = orc_unpack(file, extent.offset, self->stripe_statistics->items[number],
                                    &orc_list__descriptor, &self->batch_memory);
    return !all || merged_may_pass(self, all->items, all->n_items);
}

/* The stream of Bloom filters that can test a field, or an empty one. */
static orc_extent bloom_stream(const scanner *self, const field *which)
{
    uint32_t number = number_of(self, which);
    const orc_extent *streams = self->stripe.columns[number].streams;
    orc_stream_kind kind = streams[STREAM_BLOOM_UTF8].size ? STREAM_BLOOM_UTF8 : STREAM_BLOOM;
    bool useful = which->filter && streams[kind].size &&
                  bloom_can_test(&self->file, &self->file.types[number], kind, which->filter);
    return useful ? streams[kind] : (orc_extent){0};
}

static bool group_may_pass(scanner *self, field *which, uint64_t group)
{
    orc_file *file = &self->file;
    uint32_t number = number_of(self, which);
    const OrcRowGroup *entry = stripe_row_group(&self->stripe, number, group);
    mr_arena_clear(&self->batch_memory);
    if (entry && !statistics_may_pass(file, &file->types[number], entry->statistics, false,
                                      which->filter, &self->batch_memory))
        return false;
    if (!which->blooms)
        which->blooms = orc_read_message(file, bloom_stream(self, which), &orc_list__descriptor,
                                         &self->stripe.memory);
    if (!which->blooms || which->blooms->n_items != stripe_group_count(file, self->stripe.entry))
        return true;
    /* Before its release, Hive 1.2 wrote Bloom filters in another layout. */
    const OrcBloomFilter *bloom = orc_try_unpack(
        which->blooms->items[group], &orc_bloom_filter__descriptor, &self->batch_memory);
    return !bloom || bloom_may_pass(bloom, which->filter);
}

static void add_range(scanner *self, uint64_t first, uint64_t end)
{
    if (first < end)
        mr_buffer_append(&self->ranges, &(group_range){first, end}, sizeof(group_range));
}

static void choose_groups(scanner *self, uint64_t first, uint64_t end)
{
    bool tests = false;
    for (const field *at = self->fields; at < self->fields + self->file.table->count; at++)
        tests |= at->filter && stripe_row_group(&self->stripe, number_of(self, at), first);
    for (uint64_t group = first; tests && group < end && !mr_failed(self->file.task); group++) {
        bool passes = true;
        for (size_t i = 0; passes && i < self->file.table->count; i++)
            passes = !self->fields[i].filter || group_may_pass(self, &self->fields[i], group);
        if (!passes) {
            add_range(self, first, group);
            first = group + 1;
        }
    }
    add_range(self, first, end);
}

/* On a store, the indexes of the wanted columns are fetched together, and then their data. */
static void expect_indexes(scanner *self)
{
    range_reader *ranges = &self->file.ranges;
    range_reader_clear(ranges);
    for (size_t i = 0; i < self->file.table->count; i++) {
        uint32_t number = self->file.columns[i];
        orc_extent blooms = bloom_stream(self, &self->fields[i]);
        range_reader_expect(ranges, blooms.offset, blooms.size);
        for (uint32_t end = self->file.types[number].end; self->fields[i].wanted && number < end;) {
            orc_extent index = self->stripe.columns[number++].streams[STREAM_ROW_INDEX];
            range_reader_expect(ranges, index.offset, index.size);
        }
    }
}

static void expect_data(scanner *self)
{
    const group_range *ranges = (const group_range *)self->ranges.data;
    size_t count = self->ranges.size / sizeof *ranges;
    /* The first pass reads the indexes, after which nothing more could be listed. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < self->file.table->count; i++)
            for (size_t j = 0; self->fields[i].wanted && j < count; j++)
                if (start_field(self, &self->fields[i]))
                    column_expect(self->fields[i].column, ranges[j].first, ranges[j].end);
        if (pass == 0)
            range_reader_clear(&self->file.ranges);
    }
}

/* The format lets a whole row be null, and its columns then have no value for it. */
static bool check_no_null_rows(scanner *self)
{
    orc_extent extent = self->stripe.columns->streams[STREAM_PRESENT];
    if (self->file.types->kind != ORC_STRUCT || !extent.size)
        return true;
    SCOPED(runs_free) orc_runs flags = {0};
    runs_start(&flags, &self->file, extent, RUNS_BITS, false);
    for (uint64_t left = self->stripe.entry->rows, step, present; left; left -= step) {
        step = size_min(left, MR_MAX_BATCH_ROWS);
        if (!runs_sum(&flags, step, &present))
            return false;
        if (present != step)
            return mr_fail(self->file.task,
                           "the stripe at offset %" PRIu64
                           " has whole rows that are null, which a table cannot hold",
                           self->stripe.entry->offset);
        runs_skip(&flags, step);
    }
    return true;
}

bool open_next_stripe(scanner *self)
{
    orc_file *file = &self->file;
    size_t number = self->next_stripe++;
    const OrcStripeEntry *entry = file->footer->stripes[number];
    self->rows_before += number ? file->footer->stripes[number - 1]->rows : 0;
    self->ranges.size = self->next_range = 0;
    uint64_t first = groups_before(file, entry, self->split->start);
    uint64_t end = groups_before(file, entry, self->split->start + self->split->length);
    if (first == end || !stripe_may_pass(self, number))
        return true;
    if (!stripe_open(&self->stripe, file, entry) || !check_no_null_rows(self))
        return false;
    for (size_t i = 0; i < file->table->count; i++) {
        self->fields[i].started = false;
        self->fields[i].blooms = NULL;
    }
    if (file->ranges.remote)
        expect_indexes(self);
    choose_groups(self, first, end);
    if (file->ranges.remote)
        expect_data(self);
    return !mr_failed(file->task);
}
