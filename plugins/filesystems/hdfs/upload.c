/*
 * upload.c - streams a file to a DataNode under a hidden name, checks its size, and renames it.
 *
 * A broken stream leaves a short file. If the resend buffer still holds all of it, we delete it and
 * start again. Otherwise it stays as a segment, the rest goes to a new segment, and HDFS
 * concatenates them at the end. No name is written twice, so a request that the server runs late
 * can only lengthen a segment, which the final size check detects.
 */
#include "upload.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "namenode.h"

#include <inttypes.h>

enum {
    STEP = 1 << 20,
    MAX_LEASE_TRIES = 7 /* a few seconds: a dead DataNode's lease would last a minute */
};

typedef struct segment {
    struct segment *next;
    hdfs_uri at;
    bool wanted;
} segment;

struct upload {
    mr_task *task;
    const hdfs_uri *target;
    unsigned flags;
    char *resend_buffer; /* the last bytes written, as a ring */
    size_t capacity;
    uint64_t written;
    segment *segments;
    segment *current; /* the last one */
    uint64_t start;   /* the offset of `current` in the file */
    uint64_t sent;
    char *location; /* while `stream` is under way */
    request stream;
    bool in_place; /* it overwrites the target, and has no segments */
    bool appends;  /* also in place */
    int failures;  /* since a stream last made progress */
};

upload *upload_open(mr_task *task, const hdfs_uri *target, unsigned flags)
{
    upload *self = mr_alloc(sizeof *self);
    *self = (upload){.task = task, .target = target, .flags = flags};
    return self;
}

upload *upload_open_append(mr_task *task, const hdfs_uri *target)
{
    upload *self = upload_open(task, target, 0);
    self->in_place = self->appends = true;
    return self;
}

static bool add_segment(upload *self)
{
    hdfs_uri at;
    if (!uri_hidden(self->task, self->target, ".mrjob-upload-", &at))
        return false;
    segment *added = mr_alloc(sizeof *added);
    added->at = at;
    *(self->current ? &self->current->next : &self->segments) = added;
    self->current = added;
    return true;
}

static bool describe_creation(const upload *self, request *req)
{
    if (self->in_place)
        request_add(req, "overwrite", "true");
    if (!(self->flags & MR_SCRATCH))
        request_add(req, "createflag", "CREATE,SYNC_BLOCK");
    int64_t replication = mr_property_long(self->task, "dfs.replication", 0);
    uint64_t block_size = mr_property_size(self->task, "dfs.blocksize", 0);
    if (replication > 0)
        mr_buffer_printf(&req->query, "&replication=%" PRId64, replication);
    if (block_size)
        mr_buffer_printf(&req->query, "&blocksize=%" PRIu64, block_size);
    return add_permission(req, 0666, self->flags);
}

/* Asks the NameNode which DataNode is to take a new segment. */
static bool begin_stream(upload *self)
{
    if (!self->in_place && !add_segment(self))
        return false;
    const char *method = self->appends ? "POST" : "PUT";
    const char *operation = self->appends ? "APPEND" : "CREATE";
    SCOPED(request_end) request req;
    request_begin(&req, self->task, self->appends ? "append to" : "create",
                  self->in_place ? self->target : &self->current->at, method, operation);
    bool ok = (self->appends || describe_creation(self, &req)) && http_finish(&req.call);
    const char *location = ok ? http_header(&req.call, "Location") : NULL;
    if (location && req.call.status == 307) {
        self->location = mr_format("%s", location);
        self->sent = self->start;
        request_begin(&self->stream, self->task, "write", self->target, method, operation);
        self->stream.location = self->location;
        self->stream.call.streamed = true;
        self->stream.call.resumable = !self->appends;
    } else if (ok) {
        ok = request_bad_response(&req);
    }
    return ok;
}

static void end_stream(upload *self)
{
    if (self->location)
        request_end(&self->stream);
    free(self->location);
    self->location = NULL;
}

/* Truncating succeeds only once the DataNode has closed the file, and so makes its size final. */
static bool try_truncate(upload *self, uint64_t size, bool *fixed)
{
    SCOPED(request_end) request req;
    request_begin(&req, self->task, "write", &self->current->at, "POST", "TRUNCATE");
    mr_buffer_printf(&req.query, "&newlength=%" PRIu64, size);
    req.expected = "AlreadyBeingCreatedException RecoveryInProgressException";
    const json_t *done = request_json(&req, "boolean");
    *fixed = json_is_true(done);
    return done || req.refused;
}

/* Keeps what arrived of the current segment, if the resend buffer holds everything after it. */
static bool keep_segment(upload *self, uint64_t oldest)
{
    segment *broken = self->current;
    mr_file_info info = {0};
    for (int tries = 1; tries <= MAX_LEASE_TRIES && !broken->wanted; tries++) {
        if (!http_pause(self->task, tries) || !namenode_stat(self->task, &broken->at, &info))
            return false;
        uint64_t end = self->start + info.size;
        if (end >= oldest && end <= self->written &&
            !try_truncate(self, info.size, &broken->wanted))
            return false;
    }
    self->start += info.size;
    self->failures = 0;
    return broken->wanted;
}

/* Prepares to resend after the stream has broken. Returns false once the task has failed. */
static bool recover(upload *self)
{
    const char *resumable = http_cause(&self->stream.call);
    char *cause = resumable ? mr_format("%s", resumable) : NULL;
    end_stream(self);
    if (!cause)
        return false;
    uint64_t oldest = self->written - size_min(self->written, RESEND_BUFFER_SIZE);
    bool ok = self->start >= oldest ? http_pause(self->task, ++self->failures)
                                    : keep_segment(self, oldest);
    if (!ok)
        mr_fail(self->task, "cannot write %s: %s", self->target->uri, cause);
    free(cause);
    return ok;
}

static bool send_buffered(upload *self)
{
    while (self->sent < self->written) {
        size_t at = self->sent % RESEND_BUFFER_SIZE;
        size_t size = size_min(self->written - self->sent, RESEND_BUFFER_SIZE - at);
        if (!http_send(&self->stream.call, self->resend_buffer + at, size))
            return false;
        self->sent += size;
    }
    return true;
}

/* Sends everything written so far. With `last`, also waits until HDFS has stored it. */
static bool flush(upload *self, bool last)
{
    for (;;) {
        if (last && self->start && self->start == self->written) /* only the answer was lost */
            return true;
        if (!self->location && !begin_stream(self))
            return false;
        if (send_buffered(self) && (!last || http_finish(&self->stream.call)))
            break;
        if (!recover(self))
            return false;
    }
    if (self->current)
        self->current->wanted = last;
    return true;
}

static void buffer_for_resend(upload *self, const char *data, size_t size)
{
    size_t at = self->written % RESEND_BUFFER_SIZE;
    if (at + size > self->capacity) {
        self->capacity = size_min(2 * (at + size), RESEND_BUFFER_SIZE);
        self->resend_buffer = mr_resize(self->resend_buffer, 1, self->capacity);
    }
    memcpy(self->resend_buffer + at, data, size);
    self->written += size;
}

bool upload_write(upload *self, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t step = size_min(size - done, STEP - self->written % STEP);
        buffer_for_resend(self, (const char *)data + done, step);
        done += step;
        /* A small file is sent only when it is closed, so it holds no connection open. */
        if (self->written >= STEP && !flush(self, false))
            return false;
    }
    return true;
}

/* Appends the wanted segments after `first` to it. */
static bool join(upload *self, const segment *first)
{
    bool ok = true;
    for (const segment *each = first->next; ok && each; each = each->next)
        ok = !each->wanted || namenode_concat(self->task, &first->at, &each->at);
    return ok;
}

static void drop_segments(upload *self, bool wanted_too)
{
    for (segment **link = &self->segments; *link;) {
        segment *each = *link;
        if (each->wanted && !wanted_too) {
            link = &each->next;
            continue;
        }
        if (each->at.path)
            namenode_remove(self->task, &each->at);
        *link = each->next;
        uri_free(&each->at);
        free(each);
    }
    self->current = NULL;
}

/* For HttpFS, whose rename cannot replace. A heartbeat or claim file must never be missing, since
 * that means its job is over. A reader that finds it incomplete tries again later. */
static bool overwrite_in_place(upload *self)
{
    drop_segments(self, true);
    self->in_place = true;
    return flush(self, true);
}

bool upload_finish(upload *self)
{
    bool ok = flush(self, true);
    end_stream(self);
    if (!ok || self->appends)
        return ok;
    drop_segments(self, false);
    segment *whole = self->segments;
    mr_file_info info;
    if (!join(self, whole) || !namenode_stat(self->task, &whole->at, &info))
        return false;
    if (info.kind != MR_FILE_REGULAR || info.size != self->written)
        return mr_fail(self->task, "cannot write %s: HDFS holds %" PRIu64 " bytes of %" PRIu64,
                       self->target->uri, info.size, self->written);
    bool may_overwrite = self->flags & MR_SCRATCH && self->written <= RESEND_BUFFER_SIZE;
    bool cannot_replace = false;
    if (!namenode_rename(self->task, "create", &whole->at, &info, self->target, self->flags,
                         may_overwrite ? &cannot_replace : NULL))
        return false;
    if (cannot_replace)
        return overwrite_in_place(self);
    for (segment *each = whole; each; each = each->next)
        uri_free(&each->at);
    return true;
}

void upload_close(upload *self)
{
    end_stream(self);
    drop_segments(self, true);
    free(self->resend_buffer);
    free(self);
}
