#include "worker/node/node_dir.h"

#include "base/environment.h"
#include "context/machine.h"
#include "io/disks.h"
#include "io/listing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { STALE_SECONDS = 3600 };

static char *find_root(mr_task *task)
{
    const char *given = environment_or(MR_NODE_FOLDER, NULL);
    return given ? mr_format("%s", given) : private_root(task);
}

/* Includes the node's name, because several nodes may share the root. */
static char *folder_name(const char *job_id)
{
    return mr_format("node-%s-%s", this_host()->name, job_id);
}

char *node_dir_open(mr_task *task, const char *job_id)
{
    char *root = find_root(task);
    if (!root)
        return NULL;
    char *entry = folder_name(job_id);
    char *made = path_join(root, entry);
    char *folder = mr_path_make_folder(task, made, MR_SCRATCH) ? path_canonical(made) : NULL;
    free(made);
    free(entry);
    free(root);
    return folder;
}

void node_dir_touch(const char *folder)
{
    utimensat(AT_FDCWD, folder, NULL, 0);
}

bool node_dir_clean(mr_task *task, const char *job_id)
{
    char *root = find_root(task);
    char *own = folder_name(job_id);
    char *any = folder_name("job_");
    listing entries = {0};
    if (root)
        listing_entries(task, &entries, root);
    for (size_t i = 0; i < entries.count; i++) {
        const listed_file *each = &entries.files[i];
        bool stale = mr_starts_with(mr_string(each->path), any) &&
                     time(NULL) - each->modified_ns / 1000000000 > STALE_SECONDS;
        char *path = path_join(root, each->path);
        if (stale || strcmp(each->path, own) == 0)
            mr_path_remove(task, path);
        free(path);
    }
    listing_free(&entries);
    free(any);
    free(own);
    free(root);
    return task_ok(task);
}
