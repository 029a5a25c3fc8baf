/*
 * fs_trash.c - Hadoop's trash. Where the NameNode or the client sets fs.trash.interval, -rm moves a
 * path to the same path below HOME/.Trash/Current. -expunge renames Current after the time, and
 * deletes the folders of that kind that are older than the interval.
 */
#include "cli/hadoop/fs_commands.h"

#include "base/environment.h"
#include "base/scoped.h"
#include "config/default_fs.h"
#include "history/units.h"
#include "io/filesystems.h"
#include "io/paths.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define CHECKPOINT_FORMAT "%y%m%d%H%M%S"

/* As in Hadoop, the server's interval wins. If the server does not report one and the client sets
 * none, use the trash, since that can be undone. `target` gets the path behind a mount point. */
static double interval_seconds(const shell *self, const char *path, mr_buffer *target)
{
    int64_t minutes;
    path_trash_policy(self->task, path, &minutes, target);
    if (minutes > 0)
        return 60 * (double)minutes;
    return 60 * mr_property_double(self->task, "fs.trash.interval", minutes ? INFINITY : 0);
}

/* The path from its root, without `.`, `..` or, on a local disk, links above its last part. */
static char *full_path(const char *given)
{
    const char *path = path_local(given);
    if (!path_root_size(path)) {
        SCOPED_FREE char *above = mr_format("%.*s.", (int)(basename(path) - path), path);
        SCOPED_FREE char *real = path_canonical(above);
        return path_join(real, basename(path));
    }
    return default_fs_without_dots(path);
}

/* The user's trash on the file system of a full path. */
static char *trash_for(const shell *self, const char *path)
{
    if (!path_root_size(path)) {
        SCOPED_FREE char *home = path_canonical(environment_or("HOME", "/"));
        return path_join(home, ".Trash");
    }
    SCOPED_FREE char *user = default_fs_user(&self->task->properties);
    return mr_format("%.*s/user/%s/.Trash", (int)path_root_size(path), path, user);
}

/* As in Hadoop, append the time to a name that is already in the trash. */
static char *free_place(mr_task *task, const char *trash, const char *path)
{
    mr_buffer place = {0};
    mr_buffer_printf(&place, "%s/Current", trash);
    mr_value rest = mr_string(path + path_root_size(path) + 1);
    for (mr_value part; mr_next_field(&rest, '/', &part);) {
        mr_buffer_printf(&place, "/%.*s", (int)part.size, part.data);
        bool is_last = !part.data[part.size];
        size_t size = place.size;
        mr_file_info info;
        for (int64_t ms = (int64_t)time(NULL) * 1000;
             mr_path_stat(task, place.data, &info) && info.kind != MR_FILE_MISSING &&
             (is_last || info.kind != MR_FILE_FOLDER);
             ms++) {
            place.size = size;
            mr_buffer_printf(&place, "%" PRId64, ms);
        }
    }
    return place.data;
}

bool shell_move_to_trash(shell *self, const shell_item *item)
{
    SCOPED(mr_buffer_free) mr_buffer target = {0};
    if (shell_flag(self, "skipTrash") || !(interval_seconds(self, item->path, &target) > 0) ||
        !task_ok(self->task))
        return !task_ok(self->task);
    /* A rename cannot leave a mount point, so the trash is on the file system behind it. */
    shell_item source = *item;
    source.path = target.size ? target.data : item->path;
    SCOPED_FREE char *path = full_path(source.path);
    SCOPED_FREE char *trash = trash_for(self, path);
    if (path_is_within(path, trash))
        return false;
    if (path_is_within(trash, path)) {
        shell_error(self, item->shown, "Contains the trash; add -skipTrash to delete it");
        return true;
    }
    SCOPED_FREE char *place = free_place(self->task, trash, path);
    SCOPED_FREE char *folder = path_parent(place);
    bool failed_before = self->failed;
    self->failed = false;
    if (task_ok(self->task) && mr_path_make_folder(self->task, trash, MR_SCRATCH) &&
        mr_path_make_folder(self->task, folder, 0))
        shell_move(self, &source, &(shell_item){.path = place, .shown = place});
    if (!shell_check(self) || self->failed) {
        shell_error(self, item->shown, "Failed to move to trash; add -skipTrash to delete it");
    } else {
        fprintf(stderr, "Moved: '%s' ", shell_printable(STDERR_FILENO, path));
        fprintf(stderr, "to trash at: %s\n", shell_printable(STDERR_FILENO, place));
    }
    self->failed |= failed_before;
    return true;
}

/* Returns -1 for a name that is not a checkpoint's. */
static time_t checkpoint_time(const char *name)
{
    struct tm parts = {.tm_isdst = -1};
    const char *end = strspn(name, "0123456789") == strlen("yyMMddHHmmss")
                          ? strptime(name, CHECKPOINT_FORMAT, &parts)
                          : NULL;
    return end && (!*end || *end == '-') ? mktime(&parts) : -1;
}

static void make_checkpoint(shell *self, const shell_item *trash, const shell_item *current)
{
    figure now = as_date(time(NULL), CHECKPOINT_FORMAT, false);
    bool taken = true;
    for (int i = 0; taken; i++) {
        shell_item target;
        figure name = i ? figure_of("%s-%d", now.text, i) : now;
        bool known = shell_item_in(self, trash, name.text, &target);
        taken = known && exists(&target);
        if (known && !taken)
            shell_move(self, current, &target);
        shell_item_free(&target);
    }
}

static void expunge(shell *self, const shell_item *trash)
{
    bool immediate = shell_flag(self, "immediate");
    SCOPED(mr_buffer_free) mr_buffer target = {0};
    double interval = interval_seconds(self, trash->path, &target);
    shell_items entries = shell_check(self) ? shell_children(self, trash) : (shell_items){0};
    for (const shell_item *each = entries.list; each && each < entries.list + entries.count;
         each++) {
        bool is_current = strcmp(basename(each->path), "Current") == 0;
        time_t made = checkpoint_time(basename(each->path));
        if (is_current && !immediate)
            make_checkpoint(self, trash, each);
        else if (is_current || (made >= 0 && (immediate || difftime(time(NULL), made) > interval)))
            mr_path_remove(self->task, each->path);
        shell_check(self);
    }
    shell_items_free(&entries);
}

void shell_expunge(shell *self)
{
    const char *named = shell_flag_value(self, "fs");
    SCOPED_FREE char *root = default_fs_path(&self->task->properties, named ? named : "/");
    SCOPED_FREE char *path = trash_for(self, path_local(root));
    shell_item trash;
    if (shell_item_at(self, path, ON_LOCAL_FS, &trash) && is_folder(&trash))
        expunge(self, &trash);
    shell_item_free(&trash);
}
