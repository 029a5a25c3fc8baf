#include "io/filesystems.h"

#include "context/task_thread.h"
#include "io/dependencies.h"
#include "io/paths.h"

static const mr_filesystem *local;

const mr_filesystem *path_system(mr_task *task, const char *path)
{
    if (!task_check_thread("a function of mr/file.h"))
        return NULL;
    if (!path_root_size(path)) {
        if (!local)
            local = mr_plugin_load(task, MR_PLUGIN_FILESYSTEM, "file");
        return local;
    }
    const mr_filesystem *system = path_store(task, path);
    if (!system)
        mr_fail(task, "%s: no file system is installed for %.*s://; use a local path or --plugin",
                path, (int)strcspn(path, ":"), path);
    return system;
}

bool system_outcome(mr_task *task, const mr_filesystem *system, bool succeeded)
{
    if (succeeded)
        return true;
    /* Only the local file system leaves the cause in errno. */
    if (system == local && !task_ok(task) && !task->file_failed)
        task->file_errno = task->errno_at_failure;
    task->file_failed = true;
    return task_expect(task, false, system->name);
}

bool mr_path_stat(mr_task *task, const char *path, mr_file_info *info)
{
    *info = (mr_file_info){0};
    const mr_filesystem *system = path_system(task, path);
    if (!system || !system_outcome(task, system, UNRECORDED(system->stat(task, path, info))))
        return false;
    dependency_add_described(DEPENDS_ON_STATUS, path, info);
    return true;
}

typedef struct visitor {
    mr_list_fn *visit;
    void *context;
    bool was_ignored;
} visitor;

/* The caller's function may be job code, whose reads must be recorded. */
static bool visit_as_caller(mr_task *task, void *context, const char *name,
                            const mr_file_info *info)
{
    const visitor *caller = context;
    dependencies_ignore(caller->was_ignored);
    bool goes_on = caller->visit(task, caller->context, name, info);
    dependencies_ignore(true);
    return goes_on;
}

bool mr_path_list(mr_task *task, const char *path, mr_list_fn *visit, void *context)
{
    const mr_filesystem *system = path_system(task, path);
    dependency_add(DEPENDS_ON_LISTING, path);
    visitor caller = {visit, context, dependencies_ignore(true)};
    bool listed = system && system->list(task, path, visit_as_caller, &caller);
    dependencies_ignore(caller.was_ignored);
    return system && system_outcome(task, system, listed);
}

bool mr_path_make_folder(mr_task *task, const char *path, unsigned flags)
{
    const mr_filesystem *system = path_system(task, path);
    if (system && !system->rename && (flags & MR_SCRATCH))
        return true;
    return system &&
           system_outcome(task, system, UNRECORDED(system->make_folder(task, path, flags)));
}

bool mr_path_rename(mr_task *task, const char *from, const char *to, unsigned flags)
{
    const mr_filesystem *system = path_system(task, from);
    if (system && system != path_system(task, to))
        return mr_fail(task, "cannot rename %s to %s, on another file system; copy it", from, to);
    if (system && !system->rename)
        return mr_fail(task, "cannot rename %s, which is on an object store; copy it", from);
    if (task->on_written && mr_starts_with(mr_string(to), task->info.output_dir))
        task->on_written(task, to, UINT64_MAX, 0); /* no file has that size, so it is read again */
    return system &&
           system_outcome(task, system, UNRECORDED(system->rename(task, from, to, flags)));
}

bool mr_path_remove(mr_task *task, const char *path)
{
    const mr_filesystem *system = path_system(task, path);
    return system && system_outcome(task, system, UNRECORDED(system->remove(task, path)));
}

bool mr_path_sync(mr_task *task, const char *path)
{
    const mr_filesystem *system = path_system(task, path);
    return system && (!system->sync || system_outcome(task, system, system->sync(task, path)));
}

bool mr_path_change(mr_task *task, const char *path, const mr_file_change *change)
{
    const mr_filesystem *system = path_system(task, path);
    return system && (!system->change ||
                      system_outcome(task, system, UNRECORDED(system->change(task, path, change))));
}

bool mr_path_checksum(mr_task *task, const char *path, mr_file_checksum *checksum)
{
    *checksum = (mr_file_checksum){0};
    const mr_filesystem *system = path_system(task, path);
    return system &&
           (!system->checksum ||
            system_outcome(task, system, UNRECORDED(system->checksum(task, path, checksum))));
}

bool mr_path_space(mr_task *task, const char *path, mr_disk_space *space)
{
    *space = (mr_disk_space){.capacity = INT64_MAX, .available = INT64_MAX};
    const mr_filesystem *system = path_system(task, path);
    return system && (!system->space ||
                      system_outcome(task, system, UNRECORDED(system->space(task, path, space))));
}

bool path_trash_policy(mr_task *task, const char *path, int64_t *minutes, mr_buffer *target)
{
    *minutes = 0;
    const mr_filesystem *system = path_system(task, path);
    return system &&
           (!system->trash_policy ||
            system_outcome(task, system, system->trash_policy(task, path, minutes, target)));
}

bool path_is_on_object_store(mr_task *task, const char *path)
{
    const mr_filesystem *system = path_system(task, path);
    return system && !system->rename;
}

bool upload_complete(mr_task *task, const char *path, const char *id, uint64_t size)
{
    const mr_filesystem *system = path_system(task, path);
    return system && system_outcome(task, system, system->complete_upload(task, path, id, size));
}

bool upload_abort(mr_task *task, const char *path, const char *id)
{
    const mr_filesystem *system = path_system(task, path);
    return system &&
           (!system->abort_upload ||
            system_outcome(task, system, UNRECORDED(system->abort_upload(task, path, id))));
}
