#include "worker/node/shared_path_check.h"

#include "context/machine.h"
#include "io/paths.h"

#include <errno.h>
#include <unistd.h>

static bool is_local(const char *path)
{
    return !path_root_size(path_local(path));
}

bool shared_path_check(mr_task *task, const char *path, const char *role)
{
    return !is_local(path) || access(path_local(path), F_OK) == 0 ||
           mr_fail(task,
                   "the node %s cannot see %s %s (%s); keep it in a folder that all nodes share, "
                   "or on HDFS or S3",
                   this_host()->name, role, path, strerror(errno));
}

static bool check_inputs(mr_task *task, task_spec *spec, mr_buffer *work)
{
    for (wire in = spec->work; wire_more(&in) && task_ok(task);) {
        map_input input = map_input_decode(&in);
        mr_file_info info;
        /* An input that its format owns is not a file, and has no identity. */
        if (input.identity && is_local(input.split.path) &&
            shared_path_check(task, input.split.path, "the input") &&
            mr_path_stat(task, input.split.path, &info))
            input.identity = (info.identity & ~(uint64_t)UINT32_MAX) | (uint32_t)input.identity;
        map_input_encode(&input, work);
    }
    spec->work = wire_over(work->data, work->size);
    return task_ok(task);
}

bool shared_path_check_inputs(mr_task *task, task_spec *spec, mr_buffer *work)
{
    if (chdir(spec->directory) != 0)
        return mr_fail(task, "cannot enter %s: %s", spec->directory, strerror(errno));
    return spec->id.kind == TASK_REDUCE || check_inputs(task, spec, work);
}
