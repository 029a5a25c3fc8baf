#include "common/files/spool.h"

#include "base/bounds.h"
#include "base/scoped.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { COPY_STEP = 64 << 10 };

static bool fail_scratch(const spool *self, const char *action)
{
    return mr_fail(self->task, "%s a scratch file in %s: %s", action, mr_info(self->task)->work_dir,
                   strerror(errno));
}

static bool create_file(spool *self)
{
    const char *folder = mr_info(self->task)->work_dir;
    if (!mr_path_make_folder(self->task, folder, MR_SCRATCH))
        return false;
    SCOPED_FREE char *path = mr_format("%s/spool-XXXXXX", folder);
    self->descriptor = mkostemp(path, O_CLOEXEC);
    return (self->descriptor >= 0 && unlink(path) == 0) || fail_scratch(self, "creating");
}

static bool spill(spool *self, const char *data, size_t size)
{
    for (const char *end = data + size; data < end;) {
        ssize_t done = pwrite(self->descriptor, data, (size_t)(end - data), (off_t)self->spilled);
        if (done < 0 && errno != EINTR)
            return fail_scratch(self, "writing");
        data += done > 0 ? done : 0;
        self->spilled += done > 0 ? (uint64_t)done : 0;
    }
    return true;
}

bool spool_append(spool *self, const char *data, size_t size)
{
    if (!size || self->bytes.size + size <= self->memory || !mr_info(self->task)->work_dir) {
        mr_buffer_append(&self->bytes, data, size);
        return true;
    }
    bool ok = (self->descriptor >= 0 || create_file(self)) &&
              (!self->bytes.size || spill(self, self->bytes.data, self->bytes.size));
    self->bytes.size = 0;
    return ok && spill(self, data, size);
}

bool spool_copy(spool *self, uint64_t offset, uint64_t size, mr_file *out)
{
    uint64_t end = offset + size;
    while (offset < size_min(end, self->spilled)) {
        char bytes[COPY_STEP];
        size_t step = size_min(size_min(end, self->spilled) - offset, sizeof bytes);
        ssize_t got = pread(self->descriptor, bytes, step, (off_t)offset);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return fail_scratch(self, "reading");
        if (!mr_file_write(out, bytes, (size_t)got))
            return false;
        offset += (uint64_t)got;
    }
    return offset == end ||
           mr_file_write(out, self->bytes.data + (offset - self->spilled), end - offset);
}

void spool_close(spool *self)
{
    if (self->descriptor >= 0)
        close(self->descriptor);
    mr_buffer_free(&self->bytes);
}
