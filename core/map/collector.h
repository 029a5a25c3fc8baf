/* collector.h - partitions, combines and sorts a map's output, and writes it as runs. */
#ifndef CORE_COLLECTOR_H
#define CORE_COLLECTOR_H

#include "map/combine_table.h"

typedef struct collector {
    combine_table table;
    /* Set when there is work to do before the next call to the map function. */
    bool pause_requested;
    bool uses_table;
    uint32_t key_tag;
    uint32_t value_tag;
    uint64_t key_word; /* each tag with a size of 0, as an mr_value holds them */
    uint64_t value_word;
    uint64_t unchecked_size; /* records up to this size need no closer look */
    size_t pause_room;       /* spill with the combiner once the sorter has less room */
    uint64_t records;        /* apart from those of an open table */
    uint64_t bytes;

    mr_task *task;
    const step *step;
    size_t memory;
    size_t sort_memory;
    key_codec *order;
    sorter sorted;
    combine_state combine;
    run_writer out;
} collector;

typedef struct collector_options {
    const char *path;
    mr_buffer *segments;
    size_t memory;
    bool unbatched;
} collector_options;

/* `self` must not move afterwards. */
void collector_init(collector *self, const step *of, key_codec *order,
                    const collector_options *options);
/* The emitter for the map's records. Get it again after each pause. */
emitter collector_emitter(collector *self);
/* Runs the combiner and spills as needed. Call it only between calls to the map function. */
void collector_pause(collector *self);
/* Spills what is left, updates the counters and frees the collector. Call it after a failure
 * too. */
bool collector_close(collector *self);

#endif
