/* paths.h - taking paths and URIs apart, and putting them together. */
#ifndef CORE_PATHS_H
#define CORE_PATHS_H

#include "context/task.h"

/* A new string: the path of `entry` in `folder`, which is "" for the current one. */
char *path_join(const char *folder, const char *entry);
/* A new string: the path without the slashes at its end, unless it is a root. */
char *path_trimmed(const char *path);
/* A new string: the parent of an absolute path, trimmed. The parent of a root is that root. */
char *path_parent(const char *path);
/* A new string: the nearest existing ancestor of an absolute path or, on an object store, its
 * parent. NULL on failure. */
char *path_anchor(mr_task *task, const char *path, mr_file_info *info);
/* The file system of a URI. NULL, with no failure, for any other path or an unknown scheme. */
const mr_filesystem *path_store(mr_task *task, const char *path);
bool path_is_root(const char *path);
/* Whether `path` is `folder` or lies below it, going by their text. */
bool path_is_within(const char *path, const char *folder);
/* The length of a URI's "scheme://authority"; 0 for a plain path. */
size_t path_root_size(const char *path);
/* Strips the scheme and authority from a file: URI. Any other path is returned as it is. */
const char *path_local(const char *path);
/* A new string: a local path made absolute and free of links, if it exists; otherwise as it is. */
char *path_canonical(const char *path);

/* Whether readers of a folder pass over this entry. */
static inline bool name_is_hidden(const char *entry)
{
    return entry[0] == '_' || entry[0] == '.';
}

/* An error counts as "no", because the user may lack access to a folder above an input. */
bool path_is_seen_in(mr_task *task, const char *folder, const char *entry);

/* A new string: a hidden path in the target's folder, to write to before a rename. */
char *temp_path_beside(const char *target);

/* Whether a path leads through one of this process's descriptors, as /dev/stdin does. In a task it
 * would name another file. */
bool path_is_descriptor(const char *path);
/* Whether a local file holds more or fewer bytes than it reports, as in /proc and /sys. */
bool path_misreports_size(mr_task *task, const char *path, uint64_t size);

#endif
