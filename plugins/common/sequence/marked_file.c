#include "common/sequence/marked_file.h"

#include "base/scoped.h"

static bool write_header(marked_file *self, const mr_buffer *first_block)
{
    const char *marker = self->sync + SEQUENCE_SYNC_SIZE - SEQUENCE_MARKER_SIZE;
    self->has_header = true;
    sequence_marker_derive(&self->header, first_block, self->sync);
    return mr_file_write(self->file, self->header.data, self->header.size) &&
           mr_file_write(self->file, marker, SEQUENCE_MARKER_SIZE);
}

bool marked_file_begin_block(marked_file *self, const mr_buffer *stored)
{
    if (!self->has_header && !write_header(self, stored))
        return false;
    self->marker_in_data |= sequence_marker_occurs(self->sync, stored);
    return true;
}

static bool end_block(marked_file *self)
{
    return !compressor_block(self->blocks)->records || compressor_submit(self->blocks);
}

bool marked_file_flush(marked_file *self)
{
    return end_block(self) && compressor_flush(self->blocks);
}

static bool finish(marked_file *self)
{
    return marked_file_flush(self) && (self->has_header || write_header(self, &self->header));
}

static bool replace_marker(mr_task *task, const marked_file *self, const char *path,
                           marker_copy_fn *copy)
{
    SCOPED_FREE char *copy_path = mr_format("%s.resync", path);
    mr_file *from = mr_file_open(task, path);
    mr_file *to = from ? mr_file_create(task, copy_path, 0) : NULL;
    bool ok = to && copy(task, from, to, &self->header);
    ok = mr_file_close(to) && ok;
    return mr_file_close(from) && ok && mr_path_rename(task, copy_path, path, MR_REPLACE);
}

bool marked_file_close(mr_task *task, marked_file *self, marker_copy_fn *copy)
{
    bool ok = !mr_failed(task) && (!self->blocks || finish(self));
    SCOPED_FREE char *path =
        self->marker_in_data ? mr_format("%s", mr_file_path(self->file)) : NULL;
    compressor_close(self->blocks);
    ok = mr_file_close(self->file) && ok && (!path || replace_marker(task, self, path, copy));
    mr_buffer_free(&self->header);
    return ok;
}

uint64_t marked_piece_size(uint64_t block_size)
{
    const uint64_t usual = 8 << 20;
    return block_size < usual / 8 ? usual : 8 * block_size;
}

mr_file *marked_file_of(void *writer)
{
    return ((marked_file *)writer)->file;
}

bool marked_file_end_piece(mr_task *task, void *writer, mr_buffer *summary)
{
    marked_file *self = writer;
    bool ok = summary ? marked_file_flush(self) : end_block(self);
    if (summary && self->has_header)
        mr_buffer_push(summary, (char)self->marker_in_data);
    return ok;
}

void marked_file_add_piece(void *writer, const char *summary, size_t size)
{
    marked_file *self = writer;
    self->has_header = true;
    self->marker_in_data |= *summary != 0;
}

bool marked_file_lacks_marker(void *writer)
{
    return !((marked_file *)writer)->has_header;
}
