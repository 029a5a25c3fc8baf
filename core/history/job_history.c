#include "history/job_history.h"

#include "context/machine.h"
#include "context/task.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Both limits are far above what history_writer writes. */
enum { MAX_FILE_SIZE = 32 << 20, MAX_ROWS = 1 << 20 };

typedef union any_row {
    uint64_t index;
    job_row job;
    input_row input;
    given_row given;
    step_row step;
    phase_row phase;
    attempt_row attempt;
    key_row key;
    counter_row counter;
    edge_row edge;
    output_row output;
} any_row;

static bool has_known_steps(const job_history *self, row_kind kind, const any_row *row)
{
    for (const row_field *each = row_layout_of(kind)->fields; each->name; each++) {
        if (!text_is(each->name, "step") && !text_is(each->name, "from") &&
            !text_is(each->name, "to"))
            continue;
        uint64_t step = *(const uint64_t *)(const void *)((const char *)row + each->offset);
        if (!step || step > history_count(self, ROW_STEP))
            return false;
    }
    return true;
}

static void add_row(job_history *self, row_kind kind, wire fields)
{
    const row_layout *layout = row_layout_of(kind);
    any_row row = {0};
    row_decode(kind, fields, &row);
    if (kind == ROW_INPUT && !row.input.step)
        row.input.step = 1;
    size_t count = history_count(self, kind);
    size_t index = layout->indexed ? row.index : count;
    if (!has_known_steps(self, kind, &row) || index > count || index >= MAX_ROWS)
        return;
    if (index == count)
        mr_buffer_append(&self->rows[kind], &row, layout->size);
    else
        memcpy(history_row(self, kind, index), &row, layout->size);
}

static void add_rows(job_history *self, wire in, bool steps)
{
    while (wire_more(&in)) {
        uint64_t kind = wire_number(&in);
        wire fields = wire_nested(&in);
        if (!in.broken && kind && kind < ROW_KINDS && (kind == ROW_STEP) == steps)
            add_row(self, (row_kind)kind, fields);
    }
}

/* A job without edge rows is a chain, unless an earlier step's part files are an output. */
static void add_chain_rows(job_history *self)
{
    size_t steps = history_count(self, ROW_STEP);
    if (steps && !history_count(self, ROW_OUTPUT))
        mr_buffer_append(&self->rows[ROW_OUTPUT], &(output_row){steps, "", self->job->output},
                         sizeof(output_row));
    if (history_count(self, ROW_EDGE))
        return;
    const output_row *output;
    for (size_t i = 0; (output = history_row(self, ROW_OUTPUT, i)); i++)
        if (output->step < steps && !*output->name)
            return;
    for (size_t to = 2; to <= steps; to++)
        mr_buffer_append(&self->rows[ROW_EDGE], &(edge_row){to - 1, to, "file", "", ""},
                         sizeof(edge_row));
}

bool history_is_from_this_boot(const job_history *self)
{
    return text_is(self->job->host, this_host()->name) &&
           text_is(self->job->boot_id, this_host()->boot_id);
}

/* A phase or an attempt that was stored as running has lasted until now, or until the job ended. */
static void extend_if_running(const job_row *job, const char **state, uint64_t started_us,
                              uint64_t *elapsed_us)
{
    if (!text_is(*state, STATE_RUNNING) || text_is(job->state, STATE_UNKNOWN))
        return;
    if (job->elapsed_us > started_us)
        *elapsed_us = job->elapsed_us - started_us;
    if (!text_is(job->state, STATE_RUNNING))
        *state = STATE_STOPPED;
}

static void infer_states(job_history *self, bool locked, struct timespec last_written)
{
    job_row *job = self->job;
    if (text_is(job->state, STATE_RUNNING)) {
        struct timespec last = last_written;
        if (locked)
            clock_gettime(CLOCK_REALTIME, &last);
        else
            job->state = text_is(job->host, this_host()->name) ? STATE_DIED : STATE_UNKNOWN;
        uint64_t last_us = (uint64_t)last.tv_sec * 1000000 + (uint64_t)last.tv_nsec / 1000;
        if (last_us > job->started_us + job->elapsed_us)
            job->elapsed_us = last_us - job->started_us;
    }
    attempt_row *attempt;
    for (size_t i = 0; (attempt = history_row(self, ROW_ATTEMPT, i)); i++)
        extend_if_running(job, &attempt->state, attempt->started_us, &attempt->elapsed_us);
    phase_row *phase;
    for (size_t i = 0; (phase = history_row(self, ROW_PHASE, i)); i++)
        extend_if_running(job, &phase->state, phase->started_us, &phase->elapsed_us);
}

static bool read_file(mr_task *task, job_history *self, int fd)
{
    /* Check the lock before reading: if the file is unlocked now, its contents are final. */
    pid_t driver;
    bool locked = history_file_is_locked(fd, &driver);
    struct stat found;
    if (fstat(fd, &found) != 0 || !S_ISREG(found.st_mode) || found.st_size > MAX_FILE_SIZE)
        return mr_fail(task, "it is not a history file; remove it");
    size_t size = (size_t)found.st_size;
    ssize_t got = pread(fd, mr_buffer_reserve(&self->bytes, size), size, 0);
    if (got <= 0)
        return got < 0 && mr_fail(task, "%s", strerror(errno));
    if (!mr_starts_with(mr_text(self->bytes.data, (size_t)got), HISTORY_MARK))
        return mr_fail(task, "it is damaged; remove it");
    wire in =
        wire_over(self->bytes.data + strlen(HISTORY_MARK), (size_t)got - strlen(HISTORY_MARK));
    if (wire_number(&in) > HISTORY_VERSION)
        return mr_fail(task, "a newer mrjob wrote it; use that one");
    /* Steps come first, because a row may be stored before the step that it names. */
    add_rows(self, in, true);
    add_rows(self, in, false);
    self->job = history_row(self, ROW_JOB, 0);
    if (!self->job)
        return !locked && mr_fail(task, "it is damaged; remove it");
    self->fd = fd;
    add_chain_rows(self);
    infer_states(self, locked, found.st_mtim);
    return true;
}

bool history_load(mr_task *task, const history_folder *folder, const char *file, job_history *self)
{
    int fd = openat(folder->fd, file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && read_file(task, self, fd))
        return true;
    if (fd >= 0)
        close(fd);
    else if (errno != ENOENT)
        mr_fail(task, "%s", strerror(errno));
    history_free(self);
    return !task_ok(task) && mr_fail_context(task, "cannot read %s/%s", folder->path, file);
}

static bool abbreviates(const char *wanted, const char *id)
{
    size_t size = strlen(wanted);
    const char *digits = id + strcspn(id, "0123456789");
    return size <= strlen(id) &&
           (strncmp(id, wanted, size) == 0 || strncmp(digits, wanted, size) == 0 ||
            text_is(id + strlen(id) - size, wanted));
}

/* A resumed job has the id of the run before it, so one id may have several files. */
static const char *file_named(mr_task *task, const history_folder *folder, const char *wanted)
{
    const char *found = NULL;
    for (size_t i = 0; i < folder->count; i++) {
        const char *id = history_file_id(folder->files[i]->d_name);
        if (!abbreviates(wanted, id))
            continue;
        if (found && !text_is(history_file_id(found), id)) {
            mr_fail(task, "%s could be %s or %s; give more of the id", wanted,
                    history_file_id(found), id);
            return NULL;
        }
        found = found ? found : folder->files[i]->d_name;
    }
    return found;
}

bool history_open_listed(mr_task *task, history_folder *folder)
{
    if (history_folder_open(folder, false))
        history_folder_list(folder);
    else if (errno != ENOENT && errno != ENOTDIR)
        mr_fail(task, "cannot read the history in %s: %s; it must be a folder of your own",
                folder->path, strerror(errno));
    return task_ok(task);
}

bool history_find(mr_task *task, const history_folder *folder, const char *wanted,
                  job_history *self)
{
    if (wanted) {
        const char *file = file_named(task, folder, wanted);
        return (file && history_load(task, folder, file, self)) ||
               mr_fail(task, "there is no job %s; `mrjob history` lists them", wanted);
    }
    for (size_t i = 0; i < folder->count && task_ok(task); i++)
        if (history_load(task, folder, folder->files[i]->d_name, self))
            return true;
    return mr_fail(task, "the history has no jobs yet; run one first");
}

void history_free(job_history *self)
{
    if (self->job)
        close(self->fd);
    for (row_kind kind = ROW_JOB; kind < ROW_KINDS; kind++)
        mr_buffer_free(&self->rows[kind]);
    mr_buffer_free(&self->bytes);
    *self = (job_history){0};
}
