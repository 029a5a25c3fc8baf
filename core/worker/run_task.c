#include "worker/run_task.h"

#include "base/bounds.h"
#include "context/settings.h"
#include "io/files.h"
#include "io/paths.h"
#include "reduce/reduce_task.h"
#include "worker/task_environment.h"

/* What is left beside a query's own buffers and the output's. */
static size_t memory_beside_outputs(mr_task *task, const task_spec *spec)
{
    const size_t for_job =
        size_min(mr_property_size(task, SETTING_JOB_MEMORY, 0), spec->memory / 3);
    return spec->memory - for_job - (task->is_short_of_memory ? 0 : BULK_WRITE_MEMORY);
}

/* Also subtracts the buffers for reading an input from a store, but leaves at least half. */
static size_t memory_beside_inputs(mr_task *task, const task_spec *spec, const mr_buffer *inputs)
{
    size_t buffers = 0;
    const map_input *input = (const void *)inputs->data;
    for (size_t left = inputs->size / sizeof *input; left && !buffers; left--, input++) {
        const mr_filesystem *store = path_store(task, input->split.path);
        buffers = store ? store->memory : 0;
    }
    size_t memory = memory_beside_outputs(task, spec);
    return memory - size_min(buffers, memory / 2);
}

static bool run_map(mr_task *task, const task_spec *spec, skipping skips, const char *data_path,
                    mr_buffer *encoded)
{
    mr_buffer inputs = {0};
    for (wire in = spec->work; wire_more(&in);) {
        map_input input = map_input_decode(&in);
        mr_buffer_append(&inputs, &input, sizeof input);
    }
    char *cuts_path = path_join(spec->folder, CUTS_FILE);
    bool samples = spec->id.kind == TASK_SAMPLE;
    const map_work work = {.inputs = (const void *)inputs.data,
                           .input_count = inputs.size / sizeof(map_input),
                           .memory = memory_beside_inputs(task, spec, &inputs),
                           .output_path = data_path,
                           .cuts_path = spec->has_cuts && !samples ? cuts_path : NULL,
                           .skipping = skips};
    mr_buffer made = {0};
    bool ok = samples ? sample_task_run(task, &work) : map_task_run(task, &work, &made);
    segment *segments = (void *)made.data;
    for (size_t i = 0; i < made.size / sizeof *segments; i++) {
        segments[i].file = spec->id.number;
        segment_encode(&segments[i], spec->id.attempt, encoded);
    }
    mr_buffer_free(&made);
    mr_buffer_free(&inputs);
    free(cuts_path);
    return ok;
}

typedef struct map_outputs {
    const char *folder;
    uint32_t *attempts; /* by map number: the attempt that wrote its segments */
} map_outputs;

static char *map_path(const void *context, uint32_t map)
{
    const map_outputs *outputs = context;
    return attempt_path(outputs->folder, (attempt_id){TASK_MAP, map, outputs->attempts[map]},
                        DATA_SUFFIX);
}

static bool run_reduce(mr_task *task, const task_spec *spec, skipping skips)
{
    /* The driver lists them in the order in which the maps finished. */
    mr_buffer segments = segments_decode_sorted(spec->work);
    size_t count = segment_count(&segments);
    size_t maps = count ? segment_list(&segments)[count - 1].file + (size_t)1 : 0;
    map_outputs outputs = {spec->folder, mr_alloc(maps * sizeof *outputs.attempts)};
    for (wire in = spec->work; wire_more(&in);) {
        uint32_t attempt;
        uint32_t map = segment_decode(&in, &attempt).file;
        outputs.attempts[map] = attempt;
    }
    const reduce_work work = {.segments = segment_list(&segments),
                              .segment_count = count,
                              .map_path = map_path,
                              .context = &outputs,
                              .memory = memory_beside_outputs(task, spec),
                              .skipping = skips};
    bool ok = reduce_task_run(task, &work);
    mr_buffer_free(&segments);
    free(outputs.attempts);
    return ok;
}

bool run_task(mr_task *task, const task_spec *spec, const char *data_path, mr_buffer *segments)
{
    task_environment_apply(task, spec->id.kind == TASK_REDUCE);
    task->is_short_of_memory = spec->memory < 12 * (uint64_t)BULK_WRITE_MEMORY;
    uint64_t *ordinals = mr_resize(NULL, wire_left(spec->skips), sizeof *ordinals);
    skipping skips = {.unbatched = spec->unbatched,
                      .ordinals = ordinals,
                      .limit = skipping_limit(task, spec->id.kind == TASK_REDUCE)};
    for (wire in = spec->skips; wire_more(&in);)
        ordinals[skips.count++] = wire_number(&in);
    skipping_start(&skips);
    if (spec->id.kind == TASK_MAP && spec->id.number == 0)
        skipping_save_files(task);
    bool ok = spec->id.kind == TASK_REDUCE ? run_reduce(task, spec, skips)
                                           : run_map(task, spec, skips, data_path, segments);
    free(ordinals);
    return skipping_finish(task) && ok;
}
