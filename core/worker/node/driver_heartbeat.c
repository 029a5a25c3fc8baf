#include "worker/node/driver_heartbeat.h"

#include "io/paths.h"
#include "worker/task_heartbeat.h"

#define DRIVER_HEARTBEAT_FILE "heartbeat"

enum { MAX_MISSES = 3 };

void driver_heartbeat_add_stuck(mr_buffer *stuck, uint64_t key, attempt_id id)
{
    wire_put_number(stuck, key);
    wire_put_bytes(stuck, &id, sizeof id);
}

void driver_heartbeat_renew(mr_task *task, const char *scratch_folder, uint64_t run,
                            const mr_buffer *stuck)
{
    mr_buffer record = {0};
    framed_record_begin(&record);
    wire_put_number(&record, run);
    wire_put_number(&record, (uint64_t)clock_ms());
    wire_put_bytes(&record, stuck->data, stuck->size);
    char *path = path_join(scratch_folder, DRIVER_HEARTBEAT_FILE);
    if (!framed_record_save(task, path, &record))
        task_recover(task);
    free(path);
}

static driver_status interpret(driver_heartbeat_watch *self, wire in, const task_spec *spec)
{
    if (wire_number(&in) != spec->driver_heartbeat.run)
        return DRIVER_GONE;
    uint64_t beat = wire_number(&in);
    if (beat != self->beat)
        self->changed_ms = clock_ms();
    self->beat = beat;
    for (wire stuck = wire_nested(&in); wire_more(&stuck);) {
        uint64_t key = wire_number(&stuck);
        wire id = wire_nested(&stuck);
        if (key == spec->key && wire_left(id) == sizeof spec->id &&
            memcmp(id.at, &spec->id, sizeof spec->id) == 0)
            return DRIVER_WANTS_BACKTRACE;
    }
    return DRIVER_ALIVE;
}

driver_status driver_heartbeat_check(mr_task *task, driver_heartbeat_watch *self,
                                     const task_spec *spec)
{
    if (!self->changed_ms)
        self->changed_ms = clock_ms();
    char *path = path_join(spec->scratch, DRIVER_HEARTBEAT_FILE);
    mr_buffer bytes = {0};
    wire in;
    mr_file_info info;
    driver_status status = DRIVER_ALIVE;
    if (framed_record_load(task, path, &bytes, &in))
        status = interpret(self, in, spec);
    else if (mr_path_stat(task, path, &info) && info.kind == MR_FILE_MISSING)
        status = DRIVER_UNKNOWN;
    task_recover(task);
    mr_buffer_free(&bytes);
    free(path);
    self->misses = status == DRIVER_UNKNOWN ? self->misses + 1 : 0;
    bool expired = clock_ms() - self->changed_ms > spec->driver_heartbeat.timeout_ms;
    return expired || self->misses == MAX_MISSES ? DRIVER_GONE : status;
}
