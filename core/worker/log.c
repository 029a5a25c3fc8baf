#include "worker/log.h"

#include "io/paths.h"

#include <stdio.h>
#include <sys/stat.h>

#define SPARE_FILE "spare"

static bool is_empty(const char *path)
{
    struct stat found;
    return !path_root_size(path) && stat(path, &found) == 0 && found.st_size == 0;
}

void log_leave_spare(const char *folder, attempt_id id)
{
    char *path = attempt_path(folder, id, LOG_SUFFIX);
    char *spare = path_join(folder, SPARE_FILE);
    if (is_empty(path))
        (void)rename(path, spare);
    free(spare);
    free(path);
}

void log_take_spare(const char *folder, const char *path)
{
    char *spare = path_join(folder, SPARE_FILE);
    (void)rename(spare, path);
    free(spare);
}

mr_file *log_open(mr_task *task, const char *folder, attempt_id id)
{
    char *path = attempt_path(folder, id, LOG_SUFFIX);
    mr_file *log = is_empty(path) ? NULL : mr_file_open(task, path);
    free(path);
    return log;
}

void log_close(mr_task *task, mr_file *log)
{
    mr_file_close(log);
    task_recover(task);
}

uint64_t log_load_end(mr_task *task, const char *folder, attempt_id id, size_t max_size,
                      mr_buffer *out)
{
    mr_file *log = log_open(task, folder, id);
    uint64_t size = log ? mr_file_size(log) : 0;
    size_t wanted = size < max_size ? (size_t)size : max_size;
    char *text = mr_buffer_reserve(out, wanted);
    int64_t count = wanted ? mr_file_read(log, size - wanted, text, wanted) : 0;
    log_close(task, log);
    out->size = count > 0 ? (size_t)count : 0;
    /* Drop a partial first line: it might hold a secret without the name by which we mask it. */
    const char *cut = size > wanted && out->size ? memchr(text, '\n', out->size - 1) : NULL;
    if (cut) {
        out->size -= (size_t)(cut + 1 - text);
        memmove(text, cut + 1, out->size);
    }
    return size;
}

mr_value log_last_lines(const mr_buffer *loaded, int count)
{
    size_t start = loaded->size;
    for (; start && count; count--) {
        const char *end_before = memrchr(loaded->data, '\n', start - 1);
        start = end_before ? (size_t)(end_before + 1 - loaded->data) : 0;
    }
    return mr_text(loaded->data + start, loaded->size - start);
}
