#include "spare_folders.h"

#include "base/scoped.h"
#include "tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Below MIN_ENTRIES, making a new folder is as fast as checking a spare one. */
enum { MIN_ENTRIES = 16, MAX_DEPTH = 100 };

typedef struct contents {
    uint64_t digest;
    size_t entries;
} contents;

static char *noted_path;
static char *path_in_pool; /* its name is the digest, a dash and our process id */
static contents taken_contents;

/* Links are left out, since they lead into the attempt's own view of the launch folder. */
/* NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH */
static void scan(int above, const char *name, bool removes_links, int depth, contents *found)
{
    int folder = openat(above, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat status;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (S_ISLNK(status.st_mode)) {
            found->digest += removes_links && unlinkat(folder, entry->d_name, 0) != 0;
            continue;
        }
        uint64_t facts[8] = {status.st_ino, status.st_mode, (uint64_t)depth};
        if (!S_ISDIR(status.st_mode)) {
            facts[3] = (uint64_t)status.st_size;
            memcpy(facts + 4, &status.st_mtim, sizeof status.st_mtim);
            memcpy(facts + 6, &status.st_ctim, sizeof status.st_ctim);
        } else if (depth < MAX_DEPTH) {
            scan(folder, entry->d_name, removes_links, depth + 1, found);
        }
        found->digest += XXH64(entry->d_name, strlen(entry->d_name), XXH64(facts, sizeof facts, 0));
        found->entries++;
    }
    if (listing)
        closedir(listing);
}

/* The folder is checked only now, since a process that its last command left may have written. */
bool spare_folder_take(mr_task *task, const char *pool, const char *path)
{
    SCOPED(words_free) words names = tree_names(pool);
    for (size_t i = 0; i < names.count; i++) {
        SCOPED_FREE char *spare = mr_format("%s/%s", pool, names.list[i]);
        if (rename(spare, path) != 0)
            continue;
        scan(AT_FDCWD, path, true, 0, &taken_contents);
        if (taken_contents.digest == strtoull(names.list[i], NULL, 16))
            return true;
        taken_contents = (contents){0};
        mr_path_remove(task, path);
    }
    return false;
}

void spare_folder_note(const char *pool, const char *path)
{
    contents found = taken_contents;
    if (!found.entries)
        scan(AT_FDCWD, path, false, 0, &found);
    if (found.entries < MIN_ENTRIES)
        return;
    mkdir(pool, S_IRWXU);
    noted_path = mr_format("%s", path);
    path_in_pool = mr_format("%s/%016" PRIx64 "-%d", pool, found.digest, (int)getpid());
}

void spare_folder_give(void)
{
    if (noted_path)
        (void)rename(noted_path, path_in_pool);
    free(noted_path);
    free(path_in_pool);
    noted_path = path_in_pool = NULL;
}
