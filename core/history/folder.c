#include "history/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    mkdir(path, 0700);
}

/* Under sudo, HOME may belong to another user, who could not use folders that root creates there.
 */
static bool is_ours(const char *path)
{
    struct stat found;
    return stat(path, &found) != 0 || found.st_uid == geteuid();
}

bool history_folder_open(history_folder *self, bool create)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    bool in_home = !state || *state != '/';
    self->fd = -1;
    errno = ENOENT;
    if (in_home && (!home || *home != '/'))
        return false;
    self->path =
        in_home ? mr_format("%s/.local/state/mrjob/jobs", home) : mr_format("%s/mrjob/jobs", state);
    self->fd = open(self->path, FOLDER_FLAGS);
    if (self->fd < 0 && errno == ENOENT && create && (!in_home || is_ours(home))) {
        make_folders(self->path);
        self->fd = open(self->path, FOLDER_FLAGS);
    }
    struct stat found;
    if (self->fd < 0 || fstat(self->fd, &found) != 0)
        return false;
    errno = EACCES;
    return found.st_uid == geteuid() &&
           (!create || !(found.st_mode & 077) || fchmod(self->fd, 0700) == 0);
}

static int is_job_file(const struct dirent *file)
{
    return strspn(file->d_name, "0123456789") == START_DIGITS && file->d_name[START_DIGITS] == '-';
}

static int newest_first(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*b)->d_name, (*a)->d_name);
}

static void free_files(history_folder *self)
{
    while (self->count)
        free(self->files[--self->count]);
    free((void *)self->files);
    self->files = NULL;
}

void history_folder_list(history_folder *self)
{
    free_files(self);
    int count = scandir(self->path, &self->files, is_job_file, newest_first);
    self->count = count < 0 ? 0 : (size_t)count;
}

void history_folder_close(history_folder *self)
{
    if (self->path && self->fd >= 0)
        close(self->fd);
    free_files(self);
    free(self->path);
    *self = (history_folder){0};
}

bool history_file_is_locked(int fd, pid_t *pid)
{
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    bool locked = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    *pid = locked ? lock.l_pid : 0;
    return locked;
}
