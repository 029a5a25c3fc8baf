#include "io/paths.h"

#include "io/dependencies.h"
#include "io/filesystems.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

char *path_join(const char *folder, const char *entry)
{
    size_t size = strlen(folder);
    return mr_format("%s%s%s", folder, size && folder[size - 1] != '/' ? "/" : "", entry);
}

size_t path_root_size(const char *path)
{
    size_t size = 0;
    while (isalnum((unsigned char)path[size]))
        size++;
    if (!size || strncmp(path + size, "://", 3) != 0)
        return 0;
    return size + 3 + strcspn(path + size + 3, "/");
}

bool path_is_within(const char *path, const char *folder)
{
    size_t size = folder ? strlen(folder) : 0;
    return size && strncmp(path, folder, size) == 0 &&
           (!path[size] || path[size] == '/' || folder[size - 1] == '/');
}

bool path_is_root(const char *path)
{
    const char *rest = path + path_root_size(path);
    return !rest[strspn(rest, "/")];
}

char *path_trimmed(const char *path)
{
    size_t size = strlen(path);
    while (!path_is_root(path) && path[size - 1] == '/')
        size--;
    return mr_copy(path, size);
}

char *path_parent(const char *path)
{
    char *above = path_trimmed(path);
    char *slash = path_is_root(above) ? NULL : strrchr(above, '/');
    if (slash)
        slash[1] = '\0';
    char *parent = path_trimmed(above);
    free(above);
    return parent;
}

const mr_filesystem *path_store(mr_task *task, const char *path)
{
    if (!path_root_size(path))
        return NULL;
    char *scheme = mr_copy(path, strcspn(path, ":"));
    const mr_filesystem *store = UNRECORDED(mr_plugin_find(task, MR_PLUGIN_FILESYSTEM, scheme));
    free(scheme);
    return store;
}

char *path_anchor(mr_task *task, const char *path, mr_file_info *info)
{
    char *anchor = path_parent(path);
    while (mr_path_stat(task, anchor, info)) {
        if (info->kind == MR_FILE_MISSING && path_is_on_object_store(task, anchor))
            info->kind = MR_FILE_FOLDER;
        if (info->kind != MR_FILE_MISSING || path_is_root(anchor))
            return anchor;
        char *above = path_parent(anchor);
        free(anchor);
        anchor = above;
    }
    free(anchor);
    return NULL;
}

const char *path_local(const char *path)
{
    if (strncasecmp(path, "file:/", strlen("file:/")) != 0)
        return path;
    return path + (path_root_size(path) ? path_root_size(path) : strlen("file:"));
}

char *path_canonical(const char *path)
{
    path = path_local(path);
    char *real = path_root_size(path) ? NULL : realpath(path, NULL);
    if (!real && errno == ENOMEM)
        task_fatal("out of memory while resolving %s", path);
    return real ? real : mr_copy(path, strlen(path));
}

bool path_is_seen_in(mr_task *task, const char *folder, const char *entry)
{
    char *path = path_join(folder, entry);
    mr_file_info info;
    bool seen = mr_path_stat(task, path, &info) && info.kind != MR_FILE_MISSING;
    task_recover(task);
    free(path);
    return seen;
}

/* A process id is not unique among the containers and machines that share a folder. */
char *temp_path_beside(const char *target)
{
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) < 0)
        random = (uint64_t)getpid();
    return mr_format("%.*s._COPYING_.%016" PRIx64, (int)(basename(target) - target), target,
                     random);
}
