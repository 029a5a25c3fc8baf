#include "driver/scheduler/launch.h"

#include "driver/coordinator/split_list.h"
#include "driver/interrupt.h"
#include "loader/loader.h"
#include "worker/log.h"
#include "worker/node/node_agent.h"

/* A map that ran again has given its reducers two sets of segments. */
static void drop_lost_segments(const step_state *of, task_state *reducer)
{
    mr_buffer kept = {0};
    for (wire in = buffer_wire(&reducer->work); wire_more(&in);) {
        uint32_t attempt;
        segment piece = segment_decode(&in, &attempt);
        if (of->phases[TASK_MAP].tasks[piece.file].winner == attempt)
            segment_encode(&piece, attempt, &kept);
    }
    mr_buffer_free(&reducer->work);
    reducer->work = kept;
}

/* Saves the spec at `path` or, if that is NULL, leaves it in memory for the next fork. */
static bool write_spec(const job_state *job, const pool *workers, const attempt_state *attempt,
                       const char *path, error *err)
{
    const step_state *of = attempt->step;
    const attempt_id id = attempt->id;
    task_state *given = attempt_task(attempt);
    if (id.kind == TASK_REDUCE && of->has_rerun_maps)
        drop_lost_segments(of, given);
    mr_buffer loaded = {0};
    wire work = buffer_wire(&given->work);
    bool ok = id.kind != TASK_MAP || split_list_load(job->task, &work, &loaded);
    const phase *tasks = attempt_phase(attempt);
    const share own = id.kind == TASK_REDUCE ? budget_task_share(&job->budget, tasks->sharing,
                                                                 tasks->count - id.number - 1)
                                             : tasks->share;
    int64_t eighth = of->timeout_ms / 8;
    const task_spec spec = {
        .id = id,
        .key = of->key,
        .job_id = job->scratch.job_id,
        .directory = job->directory,
        .scratch = job->scratch.folder,
        .folder = of->folder,
        .outputs = id.kind == TASK_SAMPLE ? of->folder : of->outputs,
        .tag = of->tag,
        .local = job->runner->remote ? NULL : of->control_dir,
        .driver_heartbeat = pool_heartbeat_settings(workers, of),
        .cores = own.cores,
        .memory = own.memory - (pool_reuses(workers, attempt) ? own.memory / IDLE_MEMORY_SHARE : 0),
        .heartbeat_ms = of->timeout_ms && eighth < TICK_MS ? (int)eighth : TICK_MS,
        .has_cuts = of->phases[TASK_SAMPLE].count != 0,
        .unbatched = given->unbatched,
        .only_shuffles = pool_reuses(workers, attempt) && id.kind == TASK_MAP && of->reducers &&
                         !tasks->max_skips,
        .skips = buffer_wire(&given->skips),
        .work = work};
    if (ok && !path)
        task_spec_pass_to_fork(&spec);
    ok = ok && (!path || task_spec_save(job->task, &spec, path));
    mr_buffer_free(&loaded);
    return error_catch(err, ok);
}

void launch_save_spec(const job_state *job, const pool *workers, const attempt_state *failed)
{
    if (!pool_forks(workers))
        return;
    char *path = attempt_path(failed->step->control_dir, failed->id, SPEC_SUFFIX);
    write_spec(job, workers, failed, path, NULL);
    free(path);
}

bool launch_attempt(const job_state *job, pool *workers, const attempt_state *attempt,
                    const char *avoid, error *err)
{
    const char *folder = attempt->step->control_dir;
    bool remote = job->runner->remote;
    char *spec_path = attempt_path(folder, attempt->id, SPEC_SUFFIX);
    char *log_path = remote ? NULL : attempt_path(folder, attempt->id, LOG_SUFFIX);
    bool ok = write_spec(job, workers, attempt, pool_forks(workers) ? NULL : spec_path, err);

    const char *const here[] = {program_path(), "task", spec_path, NULL};
    const char *const on_node[] = {program_path(), "task", "--node-agent", spec_path, NULL};
    wire work = buffer_wire(&attempt_task(attempt)->work);
    const mr_launch launch = {
        .id = attempt->serial,
        .argv = remote ? on_node : here,
        .run = node_agent_main,
        .log_path = log_path,
        .hosts = attempt->id.kind == TASK_MAP ? map_input_decode(&work).split.hosts : NULL,
        .memory = attempt_phase(attempt)->share.charged,
        .cores = attempt_phase(attempt)->share.cores,
        .avoid = avoid};
    ok = ok && pool_start(workers, attempt, &launch, err);
    free(log_path);
    free(spec_path);
    return ok;
}

static bool has_own_control_dir(const step_state *of)
{
    return strcmp(of->control_dir, of->folder) != 0;
}

bool launch_load_result(const attempt_state *ended, mr_buffer *bytes, result *made, failure *cause)
{
    const step_state *of = ended->step;
    if (!step_state_load_result(of, of->control_dir, ended->id, bytes, made, cause))
        return false;
    /* Only --resume reads this copy, so the job can do without it. */
    if (has_own_control_dir(of)) {
        char *path = attempt_path(of->folder, ended->id, RESULT_SUFFIX);
        fs_save(path, NULL, MR_SCRATCH | MR_REPLACE, bytes->data, bytes->size, NULL);
        free(path);
    }
    return true;
}

static void remove_each(const char *folder, attempt_id id, const char *const *suffixes)
{
    for (; *suffixes; suffixes++) {
        char *path = attempt_path(folder, id, *suffixes);
        fs_remove(path, NULL, NULL);
        free(path);
    }
}

void launch_clean_winner(const job_state *job, const pool *workers, const attempt_state *winner)
{
    const char *folder = winner->step->control_dir;
    const bool stays = pool_process_stays(workers, winner); /* and takes its log along */
    if (!job->runner->remote && !stays)
        log_leave_spare(folder, winner->id);
    /* On a store each file would cost a request, so they stay until the folder is removed. */
    if (stays)
        remove_each(folder, winner->id, (const char *[]){HEARTBEAT_SUFFIX, NULL});
    else if (!path_root_size(folder))
        remove_each(folder, winner->id,
                    (const char *[]){SPEC_SUFFIX, LOG_SUFFIX, HEARTBEAT_SUFFIX, NULL});
}

void launch_clean_loser(const attempt_state *loser)
{
    const step_state *of = loser->step;
    remove_each(
        of->control_dir, loser->id,
        (const char *[]){RESULT_SUFFIX, DATA_SUFFIX, WORK_SUFFIX, HEARTBEAT_SUFFIX, "", NULL});
    if (has_own_control_dir(of))
        remove_each(of->folder, loser->id, (const char *[]){DATA_SUFFIX, NULL});
    remove_each(of->outputs, loser->id, (const char *[]){"", NULL});
}
