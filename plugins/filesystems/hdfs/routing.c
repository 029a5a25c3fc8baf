/*
 * routing.c - hdfs:// is WebHDFS, except on a machine with no cluster. There MRJOB_HDFS_ROOT may
 * name a folder that stands for hdfs:///, since tools that call `hadoop` insist on such paths.
 * viewfs:// is whatever its mount table says.
 */
#include "base/environment.h"
#include "base/scoped.h"
#include "base/words.h"
#include "common/files/delegation.h"
#include "http/reader.h"
#include "uri.h"
#include "viewfs.h"
#include "webhdfs.h"

#include <limits.h>
#include <strings.h>
#include <unistd.h>

#define ROOT_VARIABLE "MRJOB_HDFS_ROOT"

typedef struct route {
    const mr_filesystem *to;
    const char *path;
    bool is_stand_in;
    char local_path[PATH_MAX];
} route;

typedef struct routed_file {
    const mr_filesystem *system;
    void *handle;
} routed_file;

static bool is_set(mr_task *task, const char *name)
{
    return mr_trim(mr_string(mr_property(task, name, ""))).size;
}

static bool site_has_cluster(mr_task *task)
{
    mr_value root = mr_trim(mr_string(mr_property(task, "fs.defaultFS", "")));
    bool is_here = !root.size || mr_equals(root, "local") || mr_starts_with(root, "file:") ||
                   mr_starts_with(root, "hdfs:///") || mr_equals(root, "hdfs://");
    return !is_here || is_set(task, "dfs.nameservices") || is_set(task, "dfs.namenode.rpc-address");
}

/* A mistyped HADOOP_CONF_DIR must not send a cluster's data to the local folder. */
static bool site_was_read(mr_task *task, const char *uri)
{
    const char *site = environment_or("HADOOP_CONF_DIR", NULL);
    char *core = site ? mr_format("%s/core-site.xml", site) : NULL;
    bool ok = !core || access(core, R_OK) == 0 ||
              mr_fail(task,
                      "%s: cannot read %s; correct HADOOP_CONF_DIR, or unset it if there is "
                      "no cluster",
                      uri, core);
    free(core);
    return ok;
}

static bool route_to_folder(mr_task *task, const char *uri, const char *root, route *out)
{
    char *path = site_was_read(task, uri) ? uri_path(task, uri) : NULL;
    bool ok = path && (snprintf(out->local_path, PATH_MAX, "%s%s", root, path) < PATH_MAX ||
                       mr_fail(task, "the path %.200s... is too long", uri));
    free(path);
    out->path = out->local_path;
    out->is_stand_in = true;
    out->to = ok ? mr_plugin_load(task, MR_PLUGIN_FILESYSTEM, "file") : NULL;
    return out->to && out->to->make_folder(task, root, 0);
}

static bool is_view(const char *uri)
{
    return strncasecmp(uri, "viewfs:", 7) == 0;
}

static bool route_to_target(mr_task *task, const char *target, route *out)
{
    SCOPED_FREE char *scheme = mr_copy(target, strcspn(target, ":"));
    out->path = out->local_path;
    out->to = mr_plugin_load(task, MR_PLUGIN_FILESYSTEM, scheme);
    if (out->to && strcmp(scheme, "file") != 0 && !strstr(target, "://"))
        return mr_fail(task, "the mount table's target %s needs the form %s://", target, scheme);
    return out->to && (snprintf(out->local_path, PATH_MAX, "%s", target) < PATH_MAX ||
                       mr_fail(task, "the path %.200s... is too long", target));
}

static bool route_by_table(mr_task *task, const char *uri, route *out)
{
    SCOPED_FREE char *target = NULL;
    bool is_above;
    if (viewfs_resolve(task, uri, &target, &is_above) && target)
        return route_to_target(task, target, out);
    mr_fail(task, "%s lies under no mount point; choose a path that the mount table has", uri);
    return false;
}

static bool find_route(mr_task *task, const char *uri, route *out)
{
    out->is_stand_in = false;
    if (is_view(uri))
        return route_by_table(task, uri, out);
    const char *root = environment_or(ROOT_VARIABLE, NULL);
    const char *rest = strstr(uri, "://") + 3;
    if (root && (!*rest || *rest == '/') && !site_has_cluster(task))
        return route_to_folder(task, uri, root, out);
    out->path = uri;
    out->to = mr_plugin_load(task, MR_PLUGIN_FILESYSTEM, "webhdfs");
    return out->to;
}

/* The engine commits to viewfs:// by renaming, so refuse a mount point on an object store. */
static bool find_route_to_write(mr_task *task, const char *uri, route *out)
{
    return find_route(task, uri, out) &&
           (out->to->rename ||
            mr_fail(task, "%s is on an object store; to write there, name it %s", uri, out->path));
}

static routed_file *wrap(const route *chosen, void *handle)
{
    routed_file *file = handle ? mr_alloc(sizeof *file) : NULL;
    if (file)
        *file = (routed_file){chosen->to, handle};
    return file;
}

static void *routed_open(mr_task *task, const char *uri, mr_file_info *info)
{
    route chosen;
    return find_route(task, uri, &chosen) ? wrap(&chosen, chosen.to->open(task, chosen.path, info))
                                          : NULL;
}

static void *routed_create(mr_task *task, const char *uri, unsigned flags)
{
    route chosen;
    return find_route_to_write(task, uri, &chosen)
               ? wrap(&chosen, chosen.to->create(task, chosen.path, flags))
               : NULL;
}

static bool routed_stat(mr_task *task, const char *uri, mr_file_info *info)
{
    route chosen;
    return find_route(task, uri, &chosen) && chosen.to->stat(task, chosen.path, info);
}

static bool routed_list(mr_task *task, const char *uri, mr_list_fn *visit, void *context)
{
    route chosen;
    return find_route(task, uri, &chosen) && chosen.to->list(task, chosen.path, visit, context);
}

static bool routed_make_folder(mr_task *task, const char *uri, unsigned flags)
{
    route chosen;
    return find_route_to_write(task, uri, &chosen) &&
           chosen.to->make_folder(task, chosen.path, flags);
}

static bool routed_remove(mr_task *task, const char *uri)
{
    route chosen;
    return find_route(task, uri, &chosen) && chosen.to->remove(task, chosen.path);
}

static bool routed_sync(mr_task *task, const char *uri)
{
    route chosen;
    return find_route(task, uri, &chosen) &&
           (!chosen.to->sync || chosen.to->sync(task, chosen.path));
}

static void *routed_append(mr_task *task, const char *uri)
{
    route chosen;
    return find_route_to_write(task, uri, &chosen) && chosen.to->append
               ? wrap(&chosen, chosen.to->append(task, chosen.path))
               : NULL;
}

static bool routed_change(mr_task *task, const char *uri, const mr_file_change *change)
{
    route chosen;
    if (!find_route(task, uri, &chosen))
        return false;
    /* A cluster's users are not this machine's, so the folder that stands for it keeps no owner. */
    mr_file_change kept = *change;
    if (chosen.is_stand_in)
        kept.owner = kept.group = NULL;
    return !chosen.to->change || chosen.to->change(task, chosen.path, &kept);
}

static bool routed_checksum(mr_task *task, const char *uri, mr_file_checksum *checksum)
{
    route chosen;
    return find_route(task, uri, &chosen) &&
           (!chosen.to->checksum || chosen.to->checksum(task, chosen.path, checksum));
}

static bool routed_space(mr_task *task, const char *uri, mr_disk_space *space)
{
    route chosen;
    return find_route(task, uri, &chosen) &&
           (!chosen.to->space || chosen.to->space(task, chosen.path, space));
}

static bool routed_trash_policy(mr_task *task, const char *uri, int64_t *minutes, mr_buffer *target)
{
    route chosen;
    if (!find_route(task, uri, &chosen))
        return false;
    if (is_view(uri))
        mr_buffer_printf(target, "%s", chosen.path);
    return !chosen.to->trash_policy || chosen.to->trash_policy(task, chosen.path, minutes, target);
}

static bool routed_locate(mr_task *task, const char *uri, mr_block_fn *visit, void *context)
{
    route chosen;
    return find_route(task, uri, &chosen) &&
           (!chosen.to->locate || chosen.to->locate(task, chosen.path, visit, context));
}

static bool routed_rename(mr_task *task, const char *from, const char *to, unsigned flags)
{
    route source;
    route target;
    if (!find_route_to_write(task, from, &source) || !find_route(task, to, &target))
        return false;
    if (source.to != target.to)
        return mr_fail(task, "cannot rename %s to %s: they are on different file systems", from,
                       to);
    return source.to->rename(task, source.path, target.path, flags);
}

static bool routed_join(mr_task *task, const char *to, const char *const *pieces, size_t count,
                        uint64_t piece_size)
{
    route chosen;
    SCOPED(words_free) words routed = {0};
    for (size_t i = 0; i < count && find_route(task, pieces[i], &chosen); i++)
        words_printf(&routed, "%s", chosen.path);
    return routed.count == count && find_route_to_write(task, to, &chosen) && chosen.to->join &&
           chosen.to->join(task, chosen.path, (const char *const *)routed.list, count, piece_size);
}

static bool routed_delegate(mr_task *task, const char *root, mr_buffer *environment)
{
    route chosen;
    if (!find_route(task, root, &chosen))
        return false;
    if (chosen.to->delegate)
        return chosen.to->delegate(task, root, environment);
    add_variable(environment, ROOT_VARIABLE, getenv(ROOT_VARIABLE));
    return true;
}

static int64_t routed_read(mr_task *task, void *handle, uint64_t offset, void *data, size_t size)
{
    const routed_file *file = handle;
    return file->system->read(task, file->handle, offset, data, size);
}

static void routed_expect(void *handle, uint64_t offset, uint64_t size)
{
    const routed_file *file = handle;
    if (file->system->expect)
        file->system->expect(file->handle, offset, size);
}

static bool routed_write(mr_task *task, void *handle, const void *data, size_t size)
{
    const routed_file *file = handle;
    return file->system->write(task, file->handle, data, size);
}

static bool routed_close(mr_task *task, void *handle)
{
    const routed_file *file = handle;
    bool ok = file->system->close(task, file->handle);
    free(handle);
    return ok;
}

static void routed_abandon(mr_task *task, void *handle)
{
    const routed_file *file = handle;
    if (file->system->abandon)
        file->system->abandon(task, file->handle);
    else
        file->system->close(task, file->handle);
    free(handle);
}

MR_FILESYSTEM(.name = "hdfs", .summary = "HDFS, found through the site's XML files",
              .properties = webhdfs_properties, .open = routed_open, .create = routed_create,
              .read = routed_read, .write = routed_write, .close = routed_close,
              .stat = routed_stat, .list = routed_list, .make_folder = routed_make_folder,
              .rename = routed_rename, .remove = routed_remove, .sync = routed_sync,
              .expect = routed_expect, .abandon = routed_abandon, .locate = routed_locate,
              .memory = HTTP_READ_AHEAD, .delegate = routed_delegate, .append = routed_append,
              .change = routed_change, .checksum = routed_checksum, .space = routed_space,
              .join = routed_join, .trash_policy = routed_trash_policy);

/* The folders above mount points exist only in the table. */
static bool view_stat(mr_task *task, const char *uri, mr_file_info *info)
{
    SCOPED_FREE char *target = NULL;
    bool is_above;
    *info = (mr_file_info){0};
    if (!viewfs_resolve(task, uri, &target, &is_above) || (target && !routed_stat(task, uri, info)))
        return false;
    if (is_above && info->kind != MR_FILE_FOLDER)
        *info = (mr_file_info){.kind = MR_FILE_FOLDER, .mode = 0555};
    return true;
}

typedef struct view_lister {
    string_map mounted;
    mr_list_fn *visit;
    void *context;
} view_lister;

static bool visit_unless_mounted(mr_task *task, void *context, const char *name,
                                 const mr_file_info *info)
{
    const view_lister *self = context;
    return string_map_find(&self->mounted, name, strlen(name)) ||
           self->visit(task, self->context, name, info);
}

static bool view_list(mr_task *task, const char *uri, mr_list_fn *visit, void *context)
{
    view_lister self = {.visit = visit, .context = context};
    SCOPED_FREE char *target = NULL;
    bool is_above = false;
    mr_file_info info = {0};
    bool more = viewfs_resolve(task, uri, &target, &is_above) &&
                viewfs_list_below(task, uri, &self.mounted);
    for (size_t i = 0; more && i < self.mounted.count; i++) {
        SCOPED_FREE char *path = mr_format("%s/%s", uri, self.mounted.list[i].text);
        more = view_stat(task, path, &info) &&
               (info.kind == MR_FILE_MISSING ||
                visit(task, context, self.mounted.list[i].text, &info));
    }
    if (more &&
        (!is_above || (target && routed_stat(task, uri, &info) && info.kind == MR_FILE_FOLDER)))
        routed_list(task, uri, visit_unless_mounted, &self);
    string_map_free(&self.mounted, NULL);
    return !mr_failed(task);
}

/* As in Hadoop, a mount point and the folders above it are the site's, and cannot be changed. */
static bool check_not_mount_point(mr_task *task, const char *uri)
{
    SCOPED_FREE char *parent = mr_format("%s/..", uri);
    SCOPED_FREE char *path = uri_path(task, uri);
    string_map mounted = {0};
    bool ok = path && viewfs_list_below(task, parent, &mounted) &&
              (string_map_find_number(&mounted, mr_string(strrchr(path, '/') + 1)) < 0 ||
               mr_fail(task, "cannot change %s: it is a mount point, or holds one", uri));
    string_map_free(&mounted, NULL);
    return ok;
}

static bool view_remove(mr_task *task, const char *uri)
{
    return check_not_mount_point(task, uri) && routed_remove(task, uri);
}

static bool view_rename(mr_task *task, const char *from, const char *to, unsigned flags)
{
    return check_not_mount_point(task, from) && check_not_mount_point(task, to) &&
           routed_rename(task, from, to, flags);
}

static bool view_trash_policy(mr_task *task, const char *uri, int64_t *minutes, mr_buffer *target)
{
    return check_not_mount_point(task, uri) && routed_trash_policy(task, uri, minutes, target);
}

static bool view_delegate(mr_task *task, const char *root, mr_buffer *environment)
{
    string_map targets = {0};
    string_map roots = {0};
    bool ok = viewfs_list_targets(task, root, &targets);
    for (size_t i = 0; ok && i < targets.count; i++) {
        char *target = targets.list[i].text;
        char *mark = strstr(target, "://");
        route chosen;
        if (mark)
            *strchrnul(mark + 3, '/') = '\0';
        ok = !mark || !string_map_add_number(&roots, target, 0) ||
             (route_to_target(task, target, &chosen) &&
              (!chosen.to->delegate || chosen.to->delegate(task, target, environment)));
    }
    string_map_free(&targets, NULL);
    string_map_free(&roots, NULL);
    return ok;
}

MR_FILESYSTEM(.name = "viewfs", .summary = "the file systems in a mount table of the site's files",
              .properties = webhdfs_properties, .open = routed_open, .create = routed_create,
              .read = routed_read, .write = routed_write, .close = routed_close, .stat = view_stat,
              .list = view_list, .make_folder = routed_make_folder, .rename = view_rename,
              .remove = view_remove, .sync = routed_sync, .expect = routed_expect,
              .abandon = routed_abandon, .locate = routed_locate, .memory = HTTP_READ_AHEAD,
              .delegate = view_delegate, .append = routed_append, .change = routed_change,
              .checksum = routed_checksum, .space = routed_space, .join = routed_join,
              .trash_policy = view_trash_policy);
