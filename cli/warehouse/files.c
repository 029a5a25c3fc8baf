#include "cli/warehouse/files.h"

#include "cli/sql/session.h"
#include "config/default_fs.h"
#include "context/settings.h"
#include "io/files.h"
#include "io/filesystems.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool completes(query *q, void (*work)(query *, void *), void *context)
{
    if (setjmp(q->on_failure))
        return false;
    work(q, context);
    return true;
}

const char *failure_of(query *q, void (*work)(query *q, void *context), void *context)
{
    jmp_buf outer;
    memcpy(outer, q->on_failure, sizeof outer);
    bool is_done = completes(q, work, context);
    memcpy(q->on_failure, outer, sizeof outer);
    if (is_done)
        return NULL;
    const char *message = query_format(q, "%s", q->failure ? q->failure : q->task->message);
    task_recover(q->task);
    return message;
}

void must(query *q, bool succeeded)
{
    if (!succeeded)
        query_fail_with_task(q, (position){0});
}

void must_with(query *q, bool succeeded, const error *err)
{
    if (!succeeded)
        query_fail(q, (position){0}, "%s", err->message);
}

char *adopted(query *q, char *string)
{
    char *copy = query_string(q, string, strlen(string));
    free(string);
    return copy;
}

char *path_in(query *q, const char *folder, const char *name)
{
    return adopted(q, path_join(folder, name));
}

const char *absolute_path(query *q, position place, const char *given, bool is_local)
{
    for (const char *at = given; *at; at++)
        if ((unsigned char)*at < ' ')
            query_fail(q, place, "a path cannot hold a control character");
    if (!*given)
        query_fail(q, place, "the path is empty");
    const char *path =
        path_local(is_local ? given : adopted(q, default_fs_path(&q->task->properties, given)));
    if (*path != '/' && !path_root_size(path)) {
        char *here = getcwd(NULL, 0);
        if (!here)
            query_fail(q, place, "cannot find the current folder: %s", strerror(errno));
        path = path_in(q, adopted(q, here), path);
    }
    const size_t root_size = path_root_size(path);
    list parts = {0};
    for (mr_value rest = mr_string(path + root_size), part; mr_next_field(&rest, '/', &part);) {
        if (mr_equals(part, ".."))
            parts.count -= parts.count > 0;
        else if (part.size && !mr_equals(part, "."))
            list_add(q, &parts, query_string(q, part.data, part.size));
    }
    return query_format(q, "%.*s/%s", (int)root_size, path, query_join(q, parts, "/"));
}

const char *shown_location(query *q, const char *location)
{
    return location && *location == '/' ? query_format(q, "file:%s", location) : location;
}

mr_file_kind kind_of_path(query *q, const char *path)
{
    mr_file_info info;
    must(q, mr_path_stat(q->task, path, &info));
    return info.kind;
}

/* Frees the listing. Names are put in `folder`, unless that is NULL. */
static list take_listing(query *q, listing *found, const char *folder, bool with_hidden)
{
    list files = {0};
    for (size_t i = 0; i < found->count; i++) {
        if (!with_hidden && name_is_hidden(found->files[i].path))
            continue;
        listed_file *copy = query_copy(q, &found->files[i], sizeof *copy);
        copy->path = folder ? path_in(q, folder, copy->path) : query_format(q, "%s", copy->path);
        list_add(q, &files, copy);
    }
    listing_free(found);
    must(q, task_ok(q->task));
    return files;
}

list folder_entries(query *q, const char *folder, bool with_hidden)
{
    listing found = {0};
    if (path_is_on_object_store(q->task, folder) || kind_of_path(q, folder) != MR_FILE_MISSING)
        listing_entries(q->task, &found, folder);
    return take_listing(q, &found, folder, with_hidden);
}

list input_files(query *q, const char *path)
{
    listing found = {.in_use_suffix = given_setting(q->session, SETTING_IN_USE_SUFFIX)};
    if (!found.in_use_suffix && wants_new_files(q->session))
        found.in_use_suffix = IN_USE_SUFFIX;
    listing_add(q->task, &found, path, NULL);
    return take_listing(q, &found, NULL, true);
}

list data_files(query *q, const char *folder)
{
    return kind_of_path(q, folder) == MR_FILE_MISSING ? (list){0} : input_files(q, folder);
}

bool can_rename(query *q, const char *from, const char *folder)
{
    size_t size = path_root_size(from);
    if (size || path_root_size(folder))
        return size == path_root_size(folder) && strncmp(from, folder, size) == 0 &&
               !path_is_on_object_store(q->task, from);
    /* A link that is relative would lead elsewhere after a rename. */
    struct stat source;
    struct stat target;
    while (stat(folder, &target) != 0 && !path_is_root(folder))
        folder = adopted(q, path_parent(folder));
    return lstat(from, &source) == 0 && !S_ISLNK(source.st_mode) && source.st_dev == target.st_dev;
}

bool copy_file(mr_task *task, const char *from, const char *to)
{
    mr_file *source = mr_file_open(task, from);
    if (!source)
        return false;
    const uint64_t size = mr_file_size(source);
    const mr_filesystem *system = path_system(task, to);
    const size_t root_size = path_root_size(to);
    if (system && system->copy && strncmp(from, to, root_size + 1) == 0) {
        system_outcome(task, system, system->copy(task, from, to, size));
    } else {
        mr_file *copy = mr_file_create(task, to, 0);
        file_finish(copy, copy && file_copy_range(source, 0, size, copy));
    }
    return mr_file_close(source) && task_ok(task);
}
