/*
 * folder.h - the user's history folder. Each job has a file named START-ID, so names sort by time.
 *
 * A driver holds a POSIX lock on its file while it runs. Forks do not inherit the lock, and the
 * kernel reports which process holds it, so we never have to trust a stored process id.
 */
#ifndef CORE_FOLDER_H
#define CORE_FOLDER_H

#include "context/task.h"

#include <dirent.h>
#include <sys/types.h>

enum { START_DIGITS = 17 };

/* Starts zeroed. */
typedef struct history_folder {
    char *path;
    int fd;
    struct dirent **files; /* newest first, once listed */
    size_t count;
} history_folder;

/* Opens the folder, creating it if asked. Returns false and sets errno if it is missing or belongs
 * to another user. */
bool history_folder_open(history_folder *self, bool create);
void history_folder_list(history_folder *self);
void history_folder_close(history_folder *self);

static inline const char *history_file_id(const char *file)
{
    return file + START_DIGITS + 1;
}

/* Whether a driver has locked the file. *pid is its process id, or less than 1 if it runs in
 * another pid namespace. */
bool history_file_is_locked(int fd, pid_t *pid);

#endif
