/*
 * compressor.c - a ring of blocks, compressed in any order and emitted in the order of submission.
 *
 * Invariant: emitted <= claimed <= submitted < emitted + slot_count between calls, so the slot at
 * `submitted` is always free for the writer.
 */
#include "base/compressor.h"

#include <pthread.h>

typedef struct slot {
    output_block block;
    bool packed;
} slot;

typedef struct worker {
    compressor *owner;
    void *codec_state;
    pthread_t thread;
} worker;

struct compressor {
    mr_task *task;
    compressor_options options;
    slot *slots;
    size_t slot_count;
    worker *workers; /* workers[0] is the writer's own thread */
    size_t worker_count;
    size_t worker_limit;

    pthread_mutex_t lock;
    pthread_cond_t block_submitted;
    pthread_cond_t block_packed;
    uint64_t submitted;
    uint64_t claimed;
    uint64_t emitted;
    bool closing;
};

static slot *slot_at(const compressor *blocks, uint64_t number)
{
    return &blocks->slots[number % blocks->slot_count];
}

static bool pack(const worker *self, output_block *block)
{
    const compressor_options *options = &self->owner->options;
    mr_task *task = self->owner->task;
    if (options->pack)
        return options->pack(task, options->context, self->codec_state, block);
    const char *data = block->plain[0].data ? block->plain[0].data : "";
    return options->codec->compress(task, self->codec_state, data, block->plain[0].size,
                                    &block->packed);
}

/* Compresses the oldest unclaimed block. The lock is held on entry and on return. */
static void pack_next(const worker *self)
{
    compressor *blocks = self->owner;
    slot *next = slot_at(blocks, blocks->claimed++);
    pthread_mutex_unlock(&blocks->lock);
    if (!mr_failed(blocks->task) && !pack(self, &next->block))
        mr_fail(blocks->task, "the codec failed without saying why");
    pthread_mutex_lock(&blocks->lock);
    next->packed = true;
    pthread_cond_signal(&blocks->block_packed);
}

static void *work(void *argument)
{
    const worker *self = argument;
    compressor *blocks = self->owner;
    pthread_mutex_lock(&blocks->lock);
    while (!blocks->closing) {
        if (blocks->claimed < blocks->submitted)
            pack_next(self);
        else
            pthread_cond_wait(&blocks->block_submitted, &blocks->lock);
    }
    pthread_mutex_unlock(&blocks->lock);
    return NULL;
}

static void destroy_state(const compressor *blocks, void *state)
{
    if (state)
        blocks->options.codec->destroy(state);
}

static bool add_worker(compressor *blocks)
{
    const mr_codec *codec = blocks->options.codec;
    worker *added = &blocks->workers[blocks->worker_count];
    added->owner = blocks;
    if (codec && !(added->codec_state = codec->create(blocks->task)))
        return false;
    if (blocks->worker_count > 0 && pthread_create(&added->thread, NULL, work, added) != 0) {
        /* Carry on with the threads that did start. */
        destroy_state(blocks, added->codec_state);
        blocks->worker_limit = blocks->worker_count;
        return true;
    }
    blocks->worker_count++;
    return true;
}

compressor *compressor_open(mr_task *task, const compressor_options *options)
{
    /* Each worker needs memory for two blocks, before and after compression, and 4 MiB for its
     * codec's tables. */
    size_t affordable = options->memory / (4 * options->block_size + ((size_t)4 << 20));
    size_t workers = options->cores > 1 ? (size_t)options->cores : 1;
    if (workers > affordable)
        workers = affordable ? affordable : 1;

    compressor *blocks = mr_alloc(sizeof *blocks);
    blocks->task = task;
    blocks->options = *options;
    blocks->worker_limit = workers;
    blocks->workers = mr_alloc(workers * sizeof *blocks->workers);
    blocks->slot_count = workers > 1 ? 2 * workers + 1 : 1;
    blocks->slots = mr_alloc(blocks->slot_count * sizeof *blocks->slots);
    for (size_t i = 0; i < blocks->slot_count; i++) {
        for (size_t part = 0; part < BLOCK_PARTS; part++)
            blocks->slots[i].block.plain[part] = mr_heap_buffer(options->heap);
        blocks->slots[i].block.packed = mr_heap_buffer(options->heap);
    }
    pthread_mutex_init(&blocks->lock, NULL);
    pthread_cond_init(&blocks->block_submitted, NULL);
    pthread_cond_init(&blocks->block_packed, NULL);
    if (add_worker(blocks))
        return blocks;
    compressor_close(blocks);
    return NULL;
}

output_block *compressor_block(compressor *blocks)
{
    return &slot_at(blocks, blocks->submitted)->block;
}

static bool emit(compressor *blocks, output_block *block)
{
    bool ok = !mr_failed(blocks->task) &&
              blocks->options.emit(blocks->task, blocks->options.context, block);
    for (size_t part = 0; part < BLOCK_PARTS; part++)
        block->plain[part].size = 0;
    block->packed.size = 0;
    block->records = 0;
    return ok;
}

/* Emits finished blocks in order. Then compresses or waits until at most `allowed` blocks
 * remain. */
static bool drain(compressor *blocks, size_t allowed)
{
    bool ok = true;
    pthread_mutex_lock(&blocks->lock);
    while (blocks->emitted < blocks->submitted) {
        slot *oldest = slot_at(blocks, blocks->emitted);
        if (oldest->packed) {
            oldest->packed = false;
            blocks->emitted++;
            pthread_mutex_unlock(&blocks->lock);
            ok = emit(blocks, &oldest->block) && ok;
            pthread_mutex_lock(&blocks->lock);
        } else if (blocks->submitted - blocks->emitted <= allowed) {
            break;
        } else if (blocks->claimed < blocks->submitted) {
            pack_next(&blocks->workers[0]);
        } else {
            pthread_cond_wait(&blocks->block_packed, &blocks->lock);
        }
    }
    pthread_mutex_unlock(&blocks->lock);
    return ok && !mr_failed(blocks->task);
}

bool compressor_submit(compressor *blocks)
{
    if (blocks->submitted > 0 && blocks->worker_count < blocks->worker_limit && !add_worker(blocks))
        return false;
    pthread_mutex_lock(&blocks->lock);
    blocks->submitted++;
    pthread_cond_signal(&blocks->block_submitted);
    pthread_mutex_unlock(&blocks->lock);
    return drain(blocks, blocks->slot_count - 1);
}

bool compressor_flush(compressor *blocks)
{
    return drain(blocks, 0);
}

void compressor_close(compressor *blocks)
{
    if (!blocks)
        return;
    pthread_mutex_lock(&blocks->lock);
    blocks->closing = true;
    pthread_cond_broadcast(&blocks->block_submitted);
    pthread_mutex_unlock(&blocks->lock);
    for (size_t i = 0; i < blocks->worker_count; i++) {
        if (i > 0)
            pthread_join(blocks->workers[i].thread, NULL);
        destroy_state(blocks, blocks->workers[i].codec_state);
    }
    for (size_t i = 0; i < blocks->slot_count; i++) {
        for (size_t part = 0; part < BLOCK_PARTS; part++)
            mr_heap_buffer_free(&blocks->slots[i].block.plain[part]);
        mr_heap_buffer_free(&blocks->slots[i].block.packed);
    }
    pthread_cond_destroy(&blocks->block_packed);
    pthread_cond_destroy(&blocks->block_submitted);
    pthread_mutex_destroy(&blocks->lock);
    free(blocks->slots);
    free(blocks->workers);
    free(blocks);
}
