#include "webhdfs.h"

#include "base/scoped.h"
#include "common/files/delegation.h"
#include "http/reader.h"
#include "namenode.h"
#include "upload.h"

typedef struct hdfs_file {
    hdfs_uri at;
    upload *upload;
    http_reader *reader;
    request ranges;
    mr_file_info opened; /* MR_FILE_MISSING for a file that is known never to change */
    bool was_read;
} hdfs_file;

/* Caches a file's first bytes, which every split reads for a magic number or a byte-order mark. */
static _Thread_local struct {
    const cluster *cluster;
    mr_file_info of;
    size_t size;
    char bytes[64];
} last_head;

static bool has_last_head(const hdfs_file *file)
{
    return file->opened.identity && last_head.cluster == file->at.cluster &&
           last_head.of.identity == file->opened.identity &&
           last_head.of.modified_ns == file->opened.modified_ns;
}

static void note_head(const hdfs_file *file, const void *data, size_t size)
{
    if (size > sizeof last_head.bytes || (has_last_head(file) && size <= last_head.size))
        return;
    last_head.cluster = file->at.cluster;
    last_head.of = file->opened;
    last_head.size = size;
    memcpy(last_head.bytes, data, size);
}

static void file_free(hdfs_file *file)
{
    if (file->upload)
        upload_close(file->upload);
    if (file->reader) {
        http_reader_close(file->reader);
        request_end(&file->ranges);
    }
    uri_free(&file->at);
    free(file);
}

static bool examine(mr_task *task, hdfs_file *file, mr_file_info *info)
{
    if (!namenode_stat(task, &file->at, info))
        return false;
    file->opened = *info;
    return info->kind == MR_FILE_REGULAR ||
           mr_fail(task, "cannot open %s: %s", file->at.uri,
                   info->kind == MR_FILE_MISSING ? "No such file or directory" : "Is a directory");
}

static void *hdfs_open(mr_task *task, const char *uri, mr_file_info *info)
{
    hdfs_file *file = mr_alloc(sizeof *file);
    if (!uri_parse(task, uri, &file->at) ||
        (info->kind != MR_FILE_REGULAR && !examine(task, file, info))) {
        file_free(file);
        return NULL;
    }
    request_begin(&file->ranges, task, "read", &file->at, NULL, "OPEN");
    file->ranges.call.range_status = 200;
    file->reader = http_reader_open(&file->ranges.call, info->size);
    http_reader_stream(file->reader);
    if (has_last_head(file))
        http_reader_seed(file->reader, last_head.bytes, last_head.size);
    return file;
}

static void hdfs_expect(void *handle, uint64_t offset, uint64_t size)
{
    http_reader_expect(((hdfs_file *)handle)->reader, offset, size);
}

static int64_t hdfs_read(mr_task *task, void *handle, uint64_t offset, void *data, size_t size)
{
    hdfs_file *file = handle;
    int64_t got = http_reader_read(file->reader, offset, data, size);
    if (got > 0)
        __atomic_store_n(&file->was_read, true, __ATOMIC_RELAXED);
    if (got > 0 && !offset)
        note_head(file, data, (size_t)got);
    return got;
}

/* Ranges are requested by path, so they could come from different files if it was replaced. An
 * append is harmless, since it changes no range. */
static bool check_unchanged(mr_task *task, const hdfs_file *file)
{
    const mr_file_info *then = &file->opened;
    mr_file_info now;
    if (!file->was_read || then->kind == MR_FILE_MISSING || mr_failed(task))
        return true;
    if (!namenode_stat(task, &file->at, &now))
        return false;
    return (now.identity == then->identity &&
            (now.size > then->size ||
             (now.size == then->size && now.modified_ns == then->modified_ns))) ||
           mr_fail(task, "%s changed while it was read; try again once nothing writes to it",
                   file->at.uri);
}

static void *hdfs_create(mr_task *task, const char *uri, unsigned flags)
{
    hdfs_file *file = mr_alloc(sizeof *file);
    if (!uri_parse(task, uri, &file->at)) {
        file_free(file);
        return NULL;
    }
    file->upload = upload_open(task, &file->at, flags);
    return file;
}

static void *hdfs_append(mr_task *task, const char *uri)
{
    hdfs_file *file = mr_alloc(sizeof *file);
    if (!uri_parse(task, uri, &file->at)) {
        file_free(file);
        return NULL;
    }
    file->upload = upload_open_append(task, &file->at);
    return file;
}

static bool hdfs_write(mr_task *task, void *handle, const void *data, size_t size)
{
    return upload_write(((hdfs_file *)handle)->upload, data, size);
}

static bool hdfs_close(mr_task *task, void *handle)
{
    hdfs_file *file = handle;
    bool ok = file->upload ? upload_finish(file->upload) : check_unchanged(task, file);
    file_free(file);
    return ok;
}

static void hdfs_abandon(mr_task *task, void *handle)
{
    file_free(handle);
}

static bool hdfs_stat(mr_task *task, const char *uri, mr_file_info *info)
{
    SCOPED(uri_free) hdfs_uri at;
    return uri_parse(task, uri, &at) && namenode_stat(task, &at, info);
}

static bool hdfs_list(mr_task *task, const char *uri, mr_list_fn *visit, void *context)
{
    SCOPED(uri_free) hdfs_uri at;
    return uri_parse(task, uri, &at) && namenode_list(task, &at, visit, context);
}

static bool hdfs_locate(mr_task *task, const char *uri, mr_block_fn *visit, void *context)
{
    SCOPED(uri_free) hdfs_uri at;
    return uri_parse(task, uri, &at) && namenode_locate(task, &at, visit, context);
}

static bool hdfs_make_folder(mr_task *task, const char *uri, unsigned flags)
{
    SCOPED(uri_free) hdfs_uri at;
    return uri_parse(task, uri, &at) && namenode_make_folder(task, &at, flags);
}

static bool hdfs_remove(mr_task *task, const char *uri)
{
    SCOPED(uri_free) hdfs_uri at;
    return uri_parse(task, uri, &at) && namenode_remove(task, &at);
}

static bool share_namenode(const cluster *a, const cluster *b)
{
    for (size_t i = 0; i < a->namenode_count; i++)
        for (size_t j = 0; j < b->namenode_count; j++)
            if (strcmp(a->namenodes[i], b->namenodes[j]) == 0)
                return true;
    return false;
}

static bool hdfs_rename(mr_task *task, const char *from_uri, const char *to_uri, unsigned flags)
{
    SCOPED(uri_free) hdfs_uri from;
    SCOPED(uri_free) hdfs_uri to = {0};
    mr_file_info source;
    return uri_parse(task, from_uri, &from) && uri_parse(task, to_uri, &to) &&
           (share_namenode(from.cluster, to.cluster) ||
            mr_fail(task, "cannot rename %s to %s: they are on different clusters", from_uri,
                    to_uri)) &&
           namenode_stat(task, &from, &source) &&
           namenode_rename(task, "rename", &from, &source, &to, flags, NULL);
}

static bool hdfs_join(mr_task *task, const char *to, const char *const *pieces, size_t count,
                      uint64_t piece_size)
{
    SCOPED(uri_free) hdfs_uri whole;
    bool ok = uri_parse(task, pieces[0], &whole);
    for (size_t i = 1; ok && i < count; i++) {
        SCOPED(uri_free) hdfs_uri piece;
        ok = uri_parse(task, pieces[i], &piece) && namenode_concat(task, &whole, &piece);
    }
    mr_file_info info;
    return ok && namenode_stat(task, &whole, &info) &&
           (info.size > (count - 1) * piece_size ||
            mr_fail(task, "cannot write %s: a piece of it is missing", to)) &&
           hdfs_rename(task, pieces[0], to, MR_REPLACE);
}

static void pass_to_attempts(mr_buffer *environment, const cluster *site, const char *what,
                             const char *value)
{
    char *variable = cluster_variable(site, what);
    add_variable(environment, variable, value);
    free(variable);
}

static bool hdfs_delegate(mr_task *task, const char *root, mr_buffer *environment)
{
    SCOPED(uri_free) hdfs_uri at;
    mr_file_info top; /* the stat fetches a token if the cluster needs one */
    if (!uri_parse(task, root, &at) || !namenode_stat(task, &at, &top))
        return false;
    const cluster *site = at.cluster;
    pass_to_attempts(environment, site, "NAMENODE", site->namenodes[site->active]);
    if (site->token)
        pass_to_attempts(environment, site, "TOKEN", site->token);
    else if (user_name())
        add_variable(environment, "HADOOP_USER_NAME", user_name());
    return true;
}

const mr_property_doc webhdfs_properties[] = {
    {"dfs.replication", "the cluster's", "Copies of each block written to HDFS."},
    {"dfs.blocksize", "the cluster's", "The block size of files written to HDFS."},
    {"fs.permissions.umask-mode", "022", "The rights that new files and folders on HDFS lack."},
    HTTP_PROPERTIES,
    {0}};

MR_FILESYSTEM(.name = "webhdfs", .aliases = "swebhdfs", .summary = "HDFS, over its REST interface",
              .properties = webhdfs_properties, .open = hdfs_open, .create = hdfs_create,
              .read = hdfs_read, .write = hdfs_write, .close = hdfs_close, .stat = hdfs_stat,
              .list = hdfs_list, .make_folder = hdfs_make_folder, .rename = hdfs_rename,
              .remove = hdfs_remove, .expect = hdfs_expect, .abandon = hdfs_abandon,
              .locate = hdfs_locate, .memory = HTTP_READ_AHEAD, .delegate = hdfs_delegate,
              .append = hdfs_append, .change = hdfs_change, .checksum = hdfs_checksum,
              .space = hdfs_space, .join = hdfs_join, .trash_policy = hdfs_trash_policy);
