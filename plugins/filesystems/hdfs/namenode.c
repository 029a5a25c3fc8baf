#include "namenode.h"

#include "base/scoped.h"
#include "base/string_map.h"

#include <pthread.h>

/* Returns a copy of an owner's or group's name that is never freed. Each name is copied once. */
static const char *interned(const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static string_map names;
    pthread_mutex_lock(&lock);
    const char *copy = string_map_add(&names, name, strlen(name))->text;
    pthread_mutex_unlock(&lock);
    return copy;
}

static bool describe(json_t *status, mr_file_info *info)
{
    const char *type;
    const char *permission;
    const char *owner;
    const char *group;
    json_int_t size;
    json_int_t modified_ms;
    json_int_t block_size;
    json_int_t identity = 0;
    int replication;
    if (json_unpack(status, "{s:s s:s s:s s:s s:I s:I s:I s:i s?I}", "type", &type, "permission",
                    &permission, "owner", &owner, "group", &group, "length", &size,
                    "modificationTime", &modified_ms, "blockSize", &block_size, "replication",
                    &replication, "fileId", &identity) != 0 ||
        size < 0)
        return false;
    *info = (mr_file_info){.kind = strcmp(type, "FILE") == 0        ? MR_FILE_REGULAR
                                   : strcmp(type, "DIRECTORY") == 0 ? MR_FILE_FOLDER
                                                                    : MR_FILE_OTHER,
                           .mode = (uint32_t)strtoul(permission, NULL, 8),
                           .size = (uint64_t)size,
                           .modified_ns = (int64_t)((uint64_t)modified_ms * 1000000),
                           .identity = (uint64_t)identity,
                           .owner_name = interned(owner),
                           .group_name = interned(group),
                           .block_size = (uint64_t)block_size,
                           .replication = (uint32_t)replication};
    return true;
}

bool namenode_stat(mr_task *task, const hdfs_uri *at, mr_file_info *info)
{
    SCOPED(request_end) request req;
    request_begin(&req, task, "examine", at, NULL, "GETFILESTATUS");
    req.expected = "FileNotFoundException ParentNotDirectoryException AccessControlException";
    *info = (mr_file_info){0};
    json_t *status = request_json(&req, "FileStatus");
    bool ok = status ? describe(status, info) || request_bad_response(&req) : req.refused;
    /* HDFS also throws AccessControlException for a path below a file, which is merely missing.
     * Only its message tells the two apart. */
    if (req.refused && strcmp(req.exception, "AccessControlException") == 0 &&
        !strstr(req.exception_text, "is not a directory"))
        ok = mr_fail(task, "cannot examine %s: %s", at->uri, req.exception_text);
    return ok;
}

typedef struct lister {
    mr_list_fn *visit;
    void *context;
    char *last; /* the name that the next page follows */
    bool more;
} lister;

static bool visit_page(request *req, json_t *statuses, json_int_t remaining, lister *self)
{
    mr_task *task = req->call.task;
    json_t *entries = json_object_get(statuses, "FileStatus");
    if (!json_is_array(entries) || (remaining && !json_array_size(entries)))
        return request_bad_response(req);
    const char *name = NULL;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *status = json_array_get(entries, i);
        mr_file_info info;
        name = json_string_value(json_object_get(status, "pathSuffix"));
        if (!name || strchr(name, '/') || strcmp(name, "..") == 0 || !describe(status, &info))
            return request_bad_response(req);
        if (!*name)
            return mr_fail(task, "cannot list %s: Not a directory", req->at->uri);
        if (!self->visit(task, self->context, name, &info))
            return !mr_failed(task);
    }
    self->more = remaining && name;
    if (self->more && self->last && strcmp(name, self->last) == 0)
        return request_bad_response(req);
    free(self->last);
    self->last = self->more ? mr_format("%s", name) : NULL;
    return true;
}

static bool list_page(mr_task *task, const hdfs_uri *at, lister *self)
{
    SCOPED(request_end) request req;
    request_begin(&req, task, "list", at, NULL, "LISTSTATUS_BATCH");
    if (self->last)
        request_add(&req, "startafter", self->last);
    else
        req.expected = "UnsupportedOperationException IllegalArgumentException";
    json_t *listing = request_json(&req, "DirectoryListing");
    self->more = req.refused;
    at->cluster->lists_whole = req.refused;
    if (!listing)
        return req.refused;
    json_t *statuses;
    json_int_t remaining;
    return json_unpack(listing, "{s:{s:o} s:I}", "partialListing", "FileStatuses", &statuses,
                       "remainingEntries", &remaining) == 0
               ? visit_page(&req, statuses, remaining, self)
               : request_bad_response(&req);
}

static bool list_whole(mr_task *task, const hdfs_uri *at, lister *self)
{
    SCOPED(request_end) request req;
    request_begin(&req, task, "list", at, NULL, "LISTSTATUS");
    json_t *statuses = request_json(&req, "FileStatuses");
    self->more = false;
    return statuses && visit_page(&req, statuses, 0, self);
}

bool namenode_list(mr_task *task, const hdfs_uri *at, mr_list_fn *visit, void *context)
{
    lister self = {visit, context, NULL, true};
    bool ok = true;
    while (ok && self.more)
        ok = (at->cluster->lists_whole && !self.last ? list_whole : list_page)(task, at, &self);
    free(self.last);
    return ok;
}

static void visit_block(json_t *block, mr_block_fn *visit, void *context)
{
    json_int_t offset;
    json_int_t size;
    json_t *hosts;
    if (json_unpack(block, "{s:I s:I s:o}", "offset", &offset, "length", &size, "hosts", &hosts))
        return;
    SCOPED(mr_buffer_free) mr_buffer joined = {0};
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const char *host = json_string_value(json_array_get(hosts, i));
        mr_buffer_printf(&joined, "%s%s", i ? "," : "", host ? host : "");
    }
    visit(context, (uint64_t)offset, (uint64_t)size, joined.size ? joined.data : "");
}

bool namenode_locate(mr_task *task, const hdfs_uri *at, mr_block_fn *visit, void *context)
{
    SCOPED(request_end) request req;
    request_begin(&req, task, "find the blocks of", at, NULL, "GETFILEBLOCKLOCATIONS");
    req.expected = ANY_EXCEPTION; /* older servers and gateways do not know the operation */
    const json_t *found = request_json(&req, "BlockLocations");
    const json_t *blocks = json_object_get(found, "BlockLocation");
    for (size_t i = 0; i < json_array_size(blocks); i++)
        visit_block(json_array_get(blocks, i), visit, context);
    return found || req.refused;
}

/* Parses the form u=rwx,g=rx,o=, which lists the permissions that are allowed. */
static bool parse_symbolic_umask(mr_value text, unsigned *mask)
{
    *mask = 0777;
    for (mr_value clause; mr_next_field(&text, ',', &clause);) {
        unsigned who = 0;
        unsigned rights = 0;
        bool past_equals = false;
        for (size_t i = 0; i < clause.size; i++) {
            const char *letters = past_equals ? "rwx" : "ugoa=";
            const char *letter = strchr(letters, clause.data[i]);
            if (!letter)
                return false;
            if (past_equals)
                rights |= 0444U >> (letter - letters);
            else if (*letter == '=')
                past_equals = true;
            else
                who |= *letter == 'a' ? 0777U : 0700U >> 3 * (letter - letters);
        }
        if (!past_equals)
            return false;
        *mask &= ~((who ? who : 0777U) & rights);
    }
    return true;
}

static bool site_umask(mr_task *task, unsigned *mask)
{
    const char *text = mr_property(task, "fs.permissions.umask-mode", "022");
    mr_value trimmed = mr_trim(mr_string(text));
    char *end;
    *mask = (unsigned)strtoul(text, &end, 8);
    return (trimmed.size && end == trimmed.data + trimmed.size && *mask <= 0777) ||
           parse_symbolic_umask(trimmed, mask) ||
           mr_fail(task, "fs.permissions.umask-mode must be like 027 or u=rwx,g=rx,o=, not %s",
                   text);
}

bool add_permission(request *creation, unsigned mode, unsigned flags)
{
    unsigned mask = 077;
    if (!(flags & MR_SCRATCH) && !site_umask(creation->call.task, &mask))
        return false;
    mr_buffer_printf(&creation->query, "&permission=%o", mode & ~mask);
    /* If the parent folder has a default ACL, HDFS applies that instead of the umask. */
    if (!(flags & MR_SCRATCH))
        mr_buffer_printf(&creation->query, "&unmaskedpermission=%o", mode);
    return true;
}

bool namenode_make_folder(mr_task *task, const hdfs_uri *at, unsigned flags)
{
    SCOPED(request_end) request req;
    request_begin(&req, task, "create the folder", at, "PUT", "MKDIRS");
    const json_t *made = add_permission(&req, 0777, flags) ? request_json(&req, "boolean") : NULL;
    return made && (json_is_true(made) || request_bad_response(&req));
}

static bool is_same(const mr_file_info *a, const mr_file_info *b)
{
    return a->identity && a->identity == b->identity;
}

/* A NameNode honours the options and answers with no body. HttpFS ignores them and answers with a
 * boolean: it replaces nothing, and moves the source into a target that is a folder. */
typedef enum rename_answer {
    RENAME_FAILED,
    RENAME_DONE,
    RENAME_GATEWAY_TRUE,
    RENAME_GATEWAY_FALSE
} rename_answer;

static rename_answer send_rename(mr_task *task, const char *action, const hdfs_uri *from,
                                 const mr_file_info *source, const hdfs_uri *to, unsigned flags)
{
    SCOPED(request_end) request req;
    request_begin(&req, task, action, from, "PUT", "RENAME");
    request_add(&req, "destination", to->path);
    request_add(&req, "renameoptions", flags & MR_REPLACE ? "OVERWRITE" : "NONE");
    req.expected = ANY_EXCEPTION;
    bool ok = http_finish(&req.call) &&
              (req.refused || req.call.status == 200 || request_bad_response(&req));
    rename_answer answer = !ok || req.refused                     ? RENAME_FAILED
                           : strstr(req.call.reply.data, "false") ? RENAME_GATEWAY_FALSE
                           : strstr(req.call.reply.data, "true")  ? RENAME_GATEWAY_TRUE
                                                                  : RENAME_DONE;
    mr_file_info target;
    if (ok && req.call.response_lost && (req.refused || answer == RENAME_GATEWAY_FALSE)) {
        if (!namenode_stat(task, to, &target))
            answer = RENAME_FAILED;
        else if (is_same(source, &target))
            answer = RENAME_DONE;
    }
    if (req.refused && answer == RENAME_FAILED)
        mr_fail(task, "cannot %s %s: %s", action, from->uri, req.exception_text);
    return answer;
}

static bool refuse_as_existing(mr_task *task, const char *action, const hdfs_uri *from,
                               const hdfs_uri *to)
{
    return mr_fail(task, "cannot %s %s: %s already exists", action, from->uri, to->path);
}

/* Moves the source back and fails if it went into a folder. */
static bool undo_move_into_folder(mr_task *task, const char *action, const hdfs_uri *from,
                                  const mr_file_info *source, const hdfs_uri *to)
{
    mr_file_info found;
    if (!namenode_stat(task, to, &found))
        return false;
    if (found.kind != MR_FILE_FOLDER || is_same(source, &found))
        return true;
    hdfs_uri inside = {to->cluster, to->uri, mr_format("%s%s", to->path, strrchr(from->path, '/'))};
    bool ok = namenode_stat(task, &inside, &found);
    if (ok && (source->kind == MR_FILE_REGULAR || is_same(source, &found))) {
        send_rename(task, action, &inside, source, from, 0);
        ok = refuse_as_existing(task, action, from, to);
    }
    free(inside.path);
    return ok;
}

static bool is_renamed(rename_answer answer)
{
    return answer == RENAME_DONE || answer == RENAME_GATEWAY_TRUE;
}

/* The old file is removed only once the new one has its name. */
static bool replace_in_steps(mr_task *task, const char *action, const hdfs_uri *from,
                             const mr_file_info *source, const hdfs_uri *to,
                             const mr_file_info *old)
{
    hdfs_uri aside;
    if (!uri_hidden(task, to, ".mrjob-replaced-", &aside))
        return false;
    bool moved = is_renamed(send_rename(task, action, to, old, &aside, 0));
    bool ok = moved && is_renamed(send_rename(task, action, from, source, to, 0));
    if (moved && !ok)
        send_rename(task, action, &aside, old, to, 0);
    ok = ok ? namenode_remove(task, &aside)
            : mr_fail(task, "cannot %s %s: the server did not replace %s", action, from->uri,
                      to->path);
    uri_free(&aside);
    return ok;
}

bool namenode_rename(mr_task *task, const char *action, const hdfs_uri *from,
                     const mr_file_info *source, const hdfs_uri *to, unsigned flags,
                     bool *cannot_replace)
{
    /* Check first, or HttpFS would briefly move the source folder into an existing target. */
    mr_file_info target = {0};
    if (source->kind == MR_FILE_FOLDER && !namenode_stat(task, to, &target))
        return false;
    if (target.kind != MR_FILE_MISSING && !(flags & MR_REPLACE))
        return refuse_as_existing(task, action, from, to);

    rename_answer answer = send_rename(task, action, from, source, to, flags);
    if (answer == RENAME_GATEWAY_TRUE)
        return undo_move_into_folder(task, action, from, source, to);
    if (answer != RENAME_GATEWAY_FALSE)
        return answer == RENAME_DONE;
    if (!namenode_stat(task, to, &target))
        return false;
    if (target.kind == MR_FILE_MISSING || source->kind == MR_FILE_MISSING)
        return mr_fail(task, "cannot %s %s: the server did not rename it to %s", action, from->uri,
                       to->path);
    if (!(flags & MR_REPLACE) || target.kind != MR_FILE_REGULAR || source->kind != MR_FILE_REGULAR)
        return refuse_as_existing(task, action, from, to);
    if (!cannot_replace)
        return replace_in_steps(task, action, from, source, to, &target);
    *cannot_replace = true;
    return true;
}

bool namenode_remove(mr_task *task, const hdfs_uri *at)
{
    if (strcmp(at->path, "/") == 0)
        return mr_fail(task, "cannot remove %s: it is the root", at->uri);
    SCOPED(request_end) request req;
    request_begin(&req, task, "remove", at, "DELETE", "DELETE");
    request_add(&req, "recursive", "true");
    return request_json(&req, "boolean") != NULL;
}

bool namenode_concat(mr_task *task, const hdfs_uri *whole, const hdfs_uri *piece)
{
    SCOPED(request_end) request req;
    request_begin(&req, task, "write", whole, "POST", "CONCAT");
    request_add(&req, "sources", piece->path);
    req.expected = "FileNotFoundException";
    return http_finish(&req.call);
}
