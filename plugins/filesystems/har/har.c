/*
 * har.c - Hadoop archives on any store, as a file system that only reads.
 *
 * har://SCHEME-AUTHORITY/PATH/NAME.har/FILE lies in SCHEME://AUTHORITY/PATH/NAME.har. With no
 * authority the archive is on fs.defaultFS. A path above any archive shows the store itself.
 */
#include "base/bounds.h"
#include "base/clock.h"
#include "base/scoped.h"
#include "index.h"

enum { CACHED_ARCHIVES = 4, RECHECK_MS = 2000 };

/* The files of a part are mostly read in a row, so it stays open between them. */
typedef struct part {
    mr_file *file;
    int users;
} part;

typedef struct archive {
    char *folder;
    har_index index;
    int64_t checked_ms;
    part *last_part;
} archive;

typedef struct member {
    part *part;
    uint64_t offset, size;
} member;

/* A URI, taken apart. */
typedef struct har_location {
    char *path;       /* on the store */
    archive *archive; /* NULL if it lies in none */
    const char *name; /* in the archive */
    har_entry entry;
} har_location;

static archive cached[CACHED_ARCHIVES];

static bool part_release(part *self)
{
    if (!self || --self->users)
        return true;
    bool ok = mr_file_close(self->file);
    free(self);
    return ok;
}

static bool archive_forget(archive *self)
{
    bool ok = part_release(self->last_part);
    har_index_free(&self->index);
    free(self->folder);
    *self = (archive){0};
    return ok;
}

/* A new string: the store's SCHEME://AUTHORITY, or nothing for the local disk. */
static char *store_root(mr_task *task, const char *uri)
{
    const char *authority = strstr(uri, "://") + 3;
    const int size = (int)strcspn(authority, "/");
    const int scheme_size = (int)strcspn(authority, "-/");
    if (!size) {
        mr_value site = mr_trim(mr_string(mr_property(task, "fs.defaultFS", "")));
        char *root = mr_copy(site.data, site.size);
        char *mark = strstr(root, "://");
        *(mark && strncmp(root, "file:", 5) != 0 ? strchrnul(mark + 3, '/') : root) = '\0';
        if (strncmp(root, "har:", 4) != 0)
            return root;
        free(root);
    } else if (scheme_size < size && strncmp(authority, "har-", 4) != 0) {
        const char *host = authority + scheme_size + 1;
        if (strncmp(authority, "file-", 5) == 0)
            return mr_copy("", 0);
        return mr_format("%.*s://%.*s", scheme_size, authority,
                         *host == ':' ? 0 : size - scheme_size - 1, host);
    }
    mr_fail(task, "%s names no store; write har://SCHEME-HOST/PATH, as in har://s3-BUCKET/logs.har",
            uri);
    return NULL;
}

static char *store_path(mr_task *task, const char *uri, size_t *root_size)
{
    SCOPED_FREE char *root = store_root(task, uri);
    if (!root)
        return NULL;
    *root_size = strlen(root);
    char *path = mr_alloc(*root_size + strlen(uri) + 1);
    char *const top = stpcpy(path, root);
    char *end = top;
    mr_value rest = mr_string(strchrnul(strstr(uri, "://") + 3, '/'));
    for (mr_value name; mr_next_field(&rest, '/', &name);) {
        if (mr_equals(name, "..")) {
            end = end > top ? memrchr(top, '/', (size_t)(end - top)) : top;
        } else if (name.size && !mr_equals(name, ".")) {
            *end++ = '/';
            end = mempcpy(end, name.data, name.size);
        }
    }
    if (end == top)
        *end++ = '/';
    *end = '\0';
    return path;
}

static bool index_is_current(mr_task *task, archive *self)
{
    mr_file_info now;
    self->checked_ms = clock_ms();
    return mr_path_stat(task, self->index.path, &now) &&
           now.identity == self->index.info.identity &&
           now.modified_ns == self->index.info.modified_ns;
}

/* NULL, with no failure, if the folder is no archive. */
static archive *archive_in(mr_task *task, mr_value folder)
{
    static size_t loaded;
    for (archive *each = cached; each < cached + CACHED_ARCHIVES; each++) {
        if (!each->folder || !mr_equals(folder, each->folder))
            continue;
        if (clock_ms() - each->checked_ms < RECHECK_MS || index_is_current(task, each))
            return each;
        archive_forget(each);
    }
    SCOPED_FREE char *master = mr_format("%.*s/_masterindex", (int)folder.size, folder.data);
    mr_file_info info;
    archive *self = &cached[loaded % CACHED_ARCHIVES];
    if (!mr_path_stat(task, master, &info) || info.kind != MR_FILE_REGULAR || !archive_forget(self))
        return NULL;
    loaded++;
    self->folder = mr_copy(folder.data, folder.size);
    self->checked_ms = clock_ms();
    if (har_index_load(task, self->folder, &self->index))
        return self;
    archive_forget(self);
    return NULL;
}

static void location_free(har_location *self)
{
    free(self->path);
}

static bool locate(mr_task *task, const char *uri, har_location *out)
{
    size_t root_size;
    *out = (har_location){.path = store_path(task, uri, &root_size)};
    if (!out->path)
        return false;
    const bool had_failed = mr_failed(task);
    for (const char *at = out->path + root_size; !out->archive && (at = strstr(at, ".har"));) {
        at += strlen(".har");
        if (*at && *at != '/')
            continue;
        out->archive = archive_in(task, mr_text(out->path, (size_t)(at - out->path)));
        out->name = *at ? at : "/";
        if (!out->archive && mr_failed(task) && !had_failed)
            return false;
    }
    return !out->archive || har_index_find(task, &out->archive->index, out->name, &out->entry);
}

static bool har_stat(mr_task *task, const char *uri, mr_file_info *info)
{
    SCOPED(location_free) har_location at;
    if (!locate(task, uri, &at))
        return false;
    *info = at.entry.info;
    if (at.archive || !mr_path_stat(task, at.path, info))
        return at.archive;
    if (info->kind == MR_FILE_FOLDER && at.name && strcmp(at.name, "/") == 0)
        return mr_fail(task, "%s is not a Hadoop archive: it has no _masterindex", at.path);
    return true;
}

static bool har_list(mr_task *task, const char *uri, mr_list_fn *visit, void *context)
{
    SCOPED(location_free) har_location at;
    if (!locate(task, uri, &at) || !at.archive)
        return at.path && !mr_failed(task) && mr_path_list(task, at.path, visit, context);
    if (at.entry.info.kind != MR_FILE_FOLDER)
        return mr_fail(task, "cannot list %s: the archive has no such folder", uri);
    /* `visit` may open other archives, so the entries are taken out first. */
    const har_index *index = &at.archive->index;
    SCOPED(mr_buffer_free) mr_buffer name = {0};
    SCOPED(mr_buffer_free) mr_buffer names = {0};
    SCOPED(mr_buffer_free) mr_buffer infos = {0};
    mr_buffer_printf(&name, "%s/", at.name[1] ? at.name : "");
    const size_t start = name.size;
    for (har_entry child; har_next_child(task, index, &at.entry, &name); name.size = start) {
        if (!har_index_find(task, index, name.data, &child) || child.info.kind == MR_FILE_MISSING)
            return har_fail_damaged(task, index, name.data);
        mr_buffer_append(&names, name.data + start, name.size - start + 1);
        mr_buffer_append(&infos, &child.info, sizeof child.info);
    }
    const mr_file_info *info = (const void *)infos.data;
    for (size_t next = 0; next < names.size && !mr_failed(task); info++) {
        if (!visit(task, context, names.data + next, info))
            break;
        next += strlen(names.data + next) + 1;
    }
    return !mr_failed(task);
}

static part *open_part(mr_task *task, archive *in, mr_value name)
{
    if (in->last_part && mr_equals(name, strrchr(mr_file_path(in->last_part->file), '/') + 1))
        return in->last_part;
    bool ok = part_release(in->last_part);
    in->last_part = NULL;
    SCOPED_FREE char *path = mr_format("%s/%.*s", in->folder, (int)name.size, name.data);
    mr_file *file = ok ? mr_file_open(task, path) : NULL;
    if (file && index_is_current(task, in))
        return in->last_part = (part *)(void *)mr_copy(&(part){file, 1}, sizeof(part));
    mr_file_close(file);
    mr_fail(task, "%s was replaced while it was read; run the job again", in->folder);
    return NULL;
}

static void *har_open(mr_task *task, const char *uri, mr_file_info *info)
{
    SCOPED(location_free) har_location at;
    if (!locate(task, uri, &at))
        return NULL;
    if (at.entry.info.kind != MR_FILE_REGULAR) {
        mr_fail(task, "cannot open %s: %s", uri,
                at.archive ? "the archive has no such file" : "it is not in a Hadoop archive");
        return NULL;
    }
    *info = at.entry.info;
    const member found = {open_part(task, at.archive, at.entry.part), at.entry.offset, info->size};
    if (!found.part)
        return NULL;
    if (found.offset + found.size > mr_file_size(found.part->file)) {
        mr_fail(task, "%s is cut short before the end of %s; restore the archive",
                mr_file_path(found.part->file), at.name);
        return NULL;
    }
    found.part->users++;
    return mr_copy(&found, sizeof found);
}

static int64_t har_read(mr_task *task, void *handle, uint64_t offset, void *data, size_t size)
{
    const member *self = handle;
    return offset >= self->size ? 0
                                : mr_file_read(self->part->file, self->offset + offset, data,
                                               size_min(size, self->size - offset));
}

/* Small files give no hint, so that a store reads ahead across them. */
static void har_expect(void *handle, uint64_t offset, uint64_t size)
{
    const member *self = handle;
    if (size >= 1 << 20 && offset < self->size)
        mr_file_expect(self->part->file, self->offset + offset,
                       size_min(size, self->size - offset));
}

static bool har_close(mr_task *task, void *handle)
{
    bool ok = part_release(((member *)handle)->part);
    free(handle);
    return ok;
}

static bool har_delegate(mr_task *task, const char *uri, mr_buffer *environment)
{
    SCOPED_FREE char *root = store_root(task, uri);
    if (!root || !*root)
        return root;
    SCOPED_FREE char *scheme = mr_copy(root, strcspn(root, ":"));
    const mr_filesystem *store = mr_plugin_load(task, MR_PLUGIN_FILESYSTEM, scheme);
    return store && (!store->delegate || store->delegate(task, root, environment));
}

static bool refuse_change(mr_task *task, const char *uri)
{
    return mr_fail(task, "cannot change %s: an archive is read-only; make another", uri);
}

static void *refuse_create(mr_task *task, const char *uri, unsigned flags)
{
    refuse_change(task, uri);
    return NULL;
}

static bool refuse_write(mr_task *task, void *handle, const void *data, size_t size)
{
    return false;
}

static bool refuse_folder(mr_task *task, const char *uri, unsigned flags)
{
    return refuse_change(task, uri);
}

static bool refuse_rename(mr_task *task, const char *from, const char *to, unsigned flags)
{
    return refuse_change(task, from);
}

static bool refuse_attributes(mr_task *task, const char *uri, const mr_file_change *change)
{
    return refuse_change(task, uri);
}

MR_FILESYSTEM(.name = "har", .summary = "the files in a Hadoop archive, on any store",
              .open = har_open, .read = har_read, .expect = har_expect, .close = har_close,
              .stat = har_stat, .list = har_list, .delegate = har_delegate, .create = refuse_create,
              .write = refuse_write, .make_folder = refuse_folder, .rename = refuse_rename,
              .remove = refuse_change, .change = refuse_attributes, .memory = 16 << 20);
