/*
 * pipe_head.c - only the input format knows where records end. So it counts the records in the copy
 * whenever the copy has doubled in size or the pipe is idle. The wanted records are complete once
 * it finds one more.
 */
#include "driver/coordinator/pipe_head.h"

#include "io/record_file.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* A larger copy takes longer to count, so the pipe must be idle for longer before a recount. */
enum { CHUNK = 64 << 10, IDLE_MS = 20, BYTES_COUNTED_PER_MS = 128 << 10 };

typedef struct head {
    mr_task *task;
    const char *pipe_name;
    const mr_input_format *format;
    uint64_t wanted;
    FILE *copy;
    uint64_t size;
    uint64_t counted_size;
    uint64_t count;
    uint64_t advanced_size; /* when the count last grew */
} head;

static uint64_t count_records(const head *self)
{
    char *path = mr_format("/proc/self/fd/%d", fileno(self->copy));
    record_file *file = mr_alloc(sizeof *file);
    uint64_t count = 0;
    bool ok = record_file_open(self->task, file, path, self->format);
    file->split.path = self->pipe_name;
    ok = ok && record_file_describe(self->task, file, &(mr_description){0});
    while (ok && count <= self->wanted) {
        file->max_records = self->wanted + 1 - count;
        ok = record_file_read(self->task, file);
        count += file->batch.count;
    }
    record_file_close(file);
    free(file);
    free(path);
    return count;
}

/* A read failure usually means that the copy ends inside a record. If it persists for more bytes
 * than a record may have, the input is damaged; stop copying, and let the map report it. */
static bool has_enough(head *self)
{
    uint64_t count = count_records(self);
    bool failed = !task_ok(self->task);
    task_recover(self->task);
    if (count > self->count)
        self->advanced_size = self->size;
    self->count = count;
    self->counted_size = self->size;
    return count > self->wanted ||
           (failed && self->size - self->advanced_size > mr_record_limit(self->task));
}

static bool wait_for_bytes(const head *self, int fd)
{
    uint64_t idle_ms = IDLE_MS + self->size / BYTES_COUNTED_PER_MS;
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1,
                self->size > self->counted_size ? (int)idle_ms : -1) != 0;
}

/* Returns false at the pipe's end and on failure. */
static bool copy_chunk(head *self, int fd)
{
    char chunk[CHUNK];
    ssize_t got = read(fd, chunk, sizeof chunk);
    if (got < 0)
        return errno == EINTR || errno == EAGAIN ||
               mr_fail(self->task, "cannot read %s: %s", self->pipe_name, strerror(errno));
    self->size += (uint64_t)got;
    if (fwrite(chunk, 1, (size_t)got, self->copy) != (size_t)got || fflush(self->copy) != 0)
        return mr_fail(self->task, "cannot keep the start of %s in " P_tmpdir ": %s",
                       self->pipe_name, strerror(errno));
    return got > 0;
}

FILE *pipe_head(mr_task *task, int fd, const char *pipe_name, const mr_input_format *format,
                uint64_t records)
{
    head self = {task, pipe_name, format, records, .copy = tmpfile()};
    if (!self.copy) {
        mr_fail(task, "cannot create a file in " P_tmpdir ": %s", strerror(errno));
        return NULL;
    }
    for (bool more = true; more;) {
        bool is_idle = !wait_for_bytes(&self, fd);
        more = is_idle || copy_chunk(&self, fd);
        if (more && (is_idle || self.size > 2 * self.counted_size))
            more = !has_enough(&self);
    }
    if (task_ok(task)) {
        rewind(self.copy);
        return self.copy;
    }
    (void)fclose(self.copy);
    return NULL;
}
