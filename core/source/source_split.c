/*
 * source_split.c - splits a file into ranges of its plain bytes.
 *
 * A record's key is its offset in the plain bytes, however the file is split. A stream such as gzip
 * can only be decoded from its start, so a split must pass over the bytes before its range. That is
 * still faster than one map, because decoding is cheaper than mapping, and many splits share that
 * work (source_sharing.c). For a splittable codec, the plain size of each block is measured here.
 */
#include "base/bounds.h"
#include "context/settings.h"
#include "source/source_stream.h"

enum {
    MIN_SPLIT_FILE_SIZE = 1 << 20, /* one map finishes a smaller file as fast as two */
    SAMPLE_SIZE = 4 << 20,
    MAX_THREADS = 64, /* a cluster's workers are not all on the machine that plans */
    DISCARD_SIZE = 128 << 10,
    /* With fewer cores, measuring the blocks costs more than the extra maps save. */
    MIN_MEASURING_CORES = 4,
    MIN_SHARING_SPLITS = 4 /* with fewer, sharing is no faster than decoding again */
};

/* This file's share of the workers, by its share of the job's input. */
static uint64_t workers_for(const mr_split *whole, const mr_splits *splits)
{
    if (whole->file_size < MIN_SPLIT_FILE_SIZE || splits->workers < 2)
        return 1;
    uint64_t total = size_max(splits->total_size, whole->file_size);
    uint64_t workers = (uint64_t)(splits->workers * (double)whole->file_size / (double)total + 0.5);
    uint64_t worthwhile = 2 * whole->file_size / MIN_SPLIT_FILE_SIZE;
    return size_clamp(workers, 1, worthwhile);
}

static void add_split(const mr_split *whole, mr_splits *splits, const split_detail *detail,
                      uint64_t file_start, uint64_t file_end)
{
    mr_split split = *whole;
    split.start = file_start;
    split.length = file_end - file_start;
    split.detail = detail;
    split.detail_size = sizeof *detail;
    split.alone = true;
    splits->add(splits, &split);
}

/* Estimates the plain size from the start of the file. A poor estimate only makes the splits
 * uneven. The workers wait for this, so a small file gets a small sample. The sample ends where the
 * codec asks for more input, because until then its output lags behind what it has read. */
static bool estimate_plain_size(mr_source *input, uint64_t file_size, double *size)
{
    uint64_t wanted = size_min(file_size / 8, SAMPLE_SIZE);
    uint64_t consumed;
    do {
        consumed = mr_source_consumed(input);
        if (!mr_source_refill(input, input->size))
            return false;
    } while (!input->ended && (input->offset < wanted || (mr_source_consumed(input) == consumed &&
                                                          input->offset < SAMPLE_SIZE)));
    *size = input->ended ? (double)(input->offset + input->size)
                         : (double)input->offset * (double)file_size / (double)(consumed + 1);
    return true;
}

static bool split_stream(mr_task *task, mr_source *input, const mr_split *whole, mr_splits *splits,
                         uint64_t count)
{
    double plain_size = 0;
    if (count > 1 && !estimate_plain_size(input, whole->file_size, &plain_size))
        return false;
    const stream_cuts cuts = {count, (uint64_t)plain_size};
    split_detail detail = {0};
    if (count >= MIN_SHARING_SPLITS &&
        strcmp(mr_property(task, SETTING_RUNNER, "local"), "local") == 0)
        detail.cuts = cuts;
    uint64_t file_start = 0;
    for (uint64_t i = 1; i < count; i++) {
        detail.range.end = stream_cut(cuts, i);
        if (detail.range.end == detail.range.start)
            continue;
        uint64_t file_end = (uint64_t)(stream_cut_share(i, count) * (double)whole->file_size);
        add_split(whole, splits, &detail, file_start, file_end);
        detail.range.start = detail.range.end;
        file_start = file_end;
    }
    detail.range.end = UINT64_MAX;
    add_split(whole, splits, &detail, file_start, whole->file_size);
    return true;
}

static bool skip_blocks(mr_task *task, const mr_split *whole, const mr_codec *codec,
                        mr_buffer *boundaries)
{
    void *state = codec->create(task);
    block_boundary next = {0};
    uint64_t size;
    while (state && codec->skip_block(task, state, whole->file, &next.bit, &size) && size) {
        next.plain_offset += size;
        mr_buffer_append(boundaries, &next, sizeof next);
    }
    if (state)
        codec->destroy(state);
    return !mr_failed(task);
}

static bool measure_blocks(mr_task *task, const mr_split *whole, const mr_codec *codec,
                           uint64_t threads, mr_buffer *boundaries)
{
    if (codec->skip_block)
        return skip_blocks(task, whole, codec, boundaries);
    split_detail all = {.range = {0, UINT64_MAX}, .threads = threads};
    byte_stream *stream = block_decoder_open(task, whole, codec, &all, boundaries);
    if (!stream)
        return false;
    char *discarded = mr_resize(NULL, DISCARD_SIZE, 1);
    int64_t got = 1;
    while (got > 0)
        got = stream->read(stream, discarded, DISCARD_SIZE);
    free(discarded);
    stream->close(stream);
    return got == 0;
}

/* A block goes to the split of the file in which it starts. */
static bool split_blocks(mr_task *task, const mr_split *whole, const mr_codec *codec,
                         mr_splits *splits, uint64_t split_size)
{
    mr_buffer measured = {0};
    int threads = splits->workers < MAX_THREADS ? splits->workers : MAX_THREADS;
    bool ok = measure_blocks(task, whole, codec, threads > 1 ? (uint64_t)threads : 1, &measured);
    split_detail detail = {.threads = 1};
    for (size_t at = 0; ok && at + sizeof(block_boundary) < measured.size;
         at += sizeof(block_boundary)) {
        block_boundary boundary;
        memcpy(&boundary, measured.data + at, sizeof boundary);
        if (boundary.bit / 8 / split_size == detail.resume.bit / 8 / split_size)
            continue;
        detail.range.end = boundary.plain_offset;
        add_split(whole, splits, &detail, detail.resume.bit / 8, boundary.bit / 8);
        detail.range.start = boundary.plain_offset;
        detail.resume = boundary;
    }
    detail.range.end = UINT64_MAX;
    if (ok)
        add_split(whole, splits, &detail, detail.resume.bit / 8, whole->file_size);
    mr_buffer_free(&measured);
    return ok;
}

static bool split_splittable(mr_task *task, const mr_split *whole, const mr_codec *codec,
                             mr_splits *splits, bool converted)
{
    uint64_t workers = workers_for(whole, splits);
    bool size_given = !codec->ignores_split_size && mr_property(task, SETTING_SPLIT_SIZE, NULL);
    if (!converted && size_given && whole->file_size > splits->target_size)
        return split_blocks(task, whole, codec, splits, splits->target_size);
    if (!converted && workers >= (codec->skip_block ? 2 : MIN_MEASURING_CORES))
        return split_blocks(task, whole, codec, splits, whole->file_size / workers + 1);
    split_detail all = {.range = {0, UINT64_MAX}, .threads = workers};
    add_split(whole, splits, &all, 0, whole->file_size);
    return true;
}

static bool split_opened(mr_task *task, const mr_split *whole, mr_source_kind kind,
                         const mr_codec *codec, mr_splits *splits)
{
    mr_source *input =
        mr_source_open_range(task, whole, kind, (mr_source_range){0, codec ? UINT64_MAX : 0});
    if (!input)
        return false;
    bool ok = true;
    if (input->seekable)
        mr_split_evenly(whole, splits);
    else if (codec && codec->next_block)
        ok = split_splittable(task, whole, codec, splits, input->encoding != NULL);
    else
        ok = split_stream(task, input, whole, splits, workers_for(whole, splits));
    mr_source_close(input);
    return ok;
}

static bool split_file(mr_task *task, const mr_split *whole, mr_source_kind kind, mr_splits *splits)
{
    const mr_codec *codec;
    if (!find_input_codec(task, whole, &codec))
        return false;
    bool by_size = !codec || (codec->next_block && !codec->ignores_split_size);
    if (workers_for(whole, splits) == 1 && !(by_size && whole->file_size > splits->target_size)) {
        splits->add(splits, whole);
        return true;
    }
    mr_split opened = *whole;
    opened.file = mr_file_open(task, whole->path);
    bool ok = opened.file && split_opened(task, &opened, kind, codec, splits);
    return mr_file_close(opened.file) && ok;
}

bool mr_source_split(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    return split_file(task, whole, MR_SOURCE_TEXT, splits);
}

bool mr_source_split_binary(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    return split_file(task, whole, MR_SOURCE_BINARY, splits);
}
