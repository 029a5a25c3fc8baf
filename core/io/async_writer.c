#include "io/async_writer.h"

#include "base/bounds.h"
#include "io/filesystems.h"

/* So a writer that the disk keeps up with never touches its second buffer. */
static void reuse_written_buffer(async_writer *self)
{
    if (!self->is_written)
        return;
    char *unused = self->filling.data;
    self->filling.data = self->leaving.data;
    self->leaving.data = unused;
    self->is_written = false;
}

size_t async_writer_fill(async_writer *self, const char *data, size_t size)
{
    if (!self->memory.data) {
        size_t each = self->capacity + MR_WRITE_ALIGNMENT;
        self->memory = region_map(2 * each);
        self->filling.data = self->memory.data;
        self->leaving.data = self->memory.data + each;
    }
    if (!self->filling.size)
        reuse_written_buffer(self);
    size_t taken = size_min(size, self->capacity - self->filling.size);
    memcpy(self->filling.data + self->filling.size, data, taken);
    self->filling.size += taken;
    return taken;
}

static bool write_leaving(const async_writer *self, mr_task *task)
{
    const async_write *leaving = &self->leaving;
    return self->system->write_at(task, self->handle, leaving->offset, leaving->data,
                                  leaving->size);
}

static void *write_in_thread(void *argument)
{
    async_writer *self = argument;
    self->address(self->context, &self->leaving);
    self->write_failed = !write_leaving(self, NULL);
    self->is_written = !self->write_failed;
    return NULL;
}

/* The thread reports no failure, because the job's current record would be blamed. A failed write
 * is repeated here, which reports it. */
bool async_writer_wait(async_writer *self)
{
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    self->has_thread = false;
    bool written = !self->write_failed || write_leaving(self, self->task);
    self->write_failed = false;
    return system_outcome(self->task, self->system, written);
}

void async_writer_send(async_writer *self)
{
    self->is_written = false;
    char *emptied = self->leaving.data;
    self->leaving = self->filling;
    self->filling = (async_write){.data = emptied};
    self->has_thread = pthread_create(&self->thread, NULL, write_in_thread, self) == 0;
    if (!self->has_thread)
        write_in_thread(self);
}

bool async_writer_close(async_writer *self)
{
    bool written = async_writer_wait(self);
    region_unmap(&self->memory);
    return written;
}
