#include "query/runtime/scripts.h"

#include "query/runtime/strings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHUNK_SIZE = 64 << 10, KEPT_ERROR_BYTES = 500, MAX_SHOWN_BYTES = 60 };

/* As in Hive, there is no shell. A space outside quotes ends a word, and so do those quotes. */
static char **split_command(char *command)
{
    char **words = mr_alloc((strlen(command) + 1) * sizeof *words);
    size_t count = 0;
    char quote = '\0';
    for (char *at = command; *at; at++) {
        if (quote ? *at == quote : *at == ' ' || *at == '\'' || *at == '"') {
            quote = (char)(quote || *at == ' ' ? '\0' : *at);
            *at = '\0';
        } else if (at == command || !at[-1]) {
            words[count++] = at;
        }
    }
    return words;
}

/* It runs among the cached files, and one of those comes before a program on PATH. Returns 0 or an
 * errno. */
static int spawn(sql_script *self, char **words, const int *streams)
{
    const char *folder = mr_cache_folder(sql_task);
    char *cached = folder ? mr_format("%s/%s", folder, words[0]) : NULL;
    bool is_cached = cached && access(cached, F_OK) == 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (folder)
        posix_spawn_file_actions_addchdir_np(&actions, folder);

    /* The script may stop reading. That must not end us, but its own pipes work as usual. */
    (void)signal(SIGPIPE, SIG_IGN);
    sigset_t usual;
    sigemptyset(&usual);
    sigaddset(&usual, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &usual);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    int error = (is_cached ? posix_spawn : posix_spawnp)(&self->child, words[0], &actions,
                                                         &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free(cached);
    return error;
}

static void close_pipe(int *end)
{
    if (*end >= 0)
        close(*end);
    *end = -1;
}

static void start(sql_script *self)
{
    int streams[3];
    int error = 0;
    for (int i = 0; i < 3; i++) {
        int ends[2] = {-1, -1};
        if (pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[i == 0], F_SETFL, O_NONBLOCK) != 0)
            error = errno;
        self->pipes[i] = ends[i == 0];
        streams[i] = ends[i != 0];
    }
    char *command = mr_format("%s", self->command.data);
    char **words = self->uses_shell ? NULL : split_command(command);
    if (!error && !words)
        error = spawn(self, (char *[]){"bash", "-c", command, NULL}, streams);
    else if (!error)
        error = words[0] ? spawn(self, words, streams) : ENOENT;
    for (int i = 0; i < 3; i++)
        close_pipe(&streams[i]);
    if (error) {
        self->child = -1;
        sql_fail(self->place, "cannot run \"%.300s\": %s; %s", self->command.data, strerror(error),
                 error == ENOENT ? "ship a script with --cache=FILE"
                                 : "make it executable, or put its interpreter before it");
    }
    free(words);
    free(command);
}

/* Gives how many bytes were added. */
static size_t read_pipe(int *end, mr_buffer *into)
{
    ssize_t got = read(*end, mr_buffer_reserve(into, CHUNK_SIZE), CHUNK_SIZE);
    if (got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN))
        close_pipe(end);
    into->size += got > 0 ? (size_t)got : 0;
    return got > 0 ? (size_t)got : 0;
}

static void keep_last(mr_buffer *buffer, size_t size)
{
    if (size < buffer->size) {
        memmove(buffer->data, buffer->data + buffer->size - size, size);
        buffer->size = size;
    }
}

static void read_output(sql_script *self)
{
    mr_buffer *output = &self->output;
    size_t added = read_pipe(&self->pipes[STDOUT_FILENO], output);
    const char *end = memrchr(output->data + output->size - added, '\n', added);
    size_t whole = self->pipes[STDOUT_FILENO] < 0 ? output->size
                   : end                          ? (size_t)(end + 1 - output->data)
                                                  : 0;
    if (mr_check_record_size(sql_task, output->size) && whole)
        sql_emit(mr_null(), mr_bytes(output->data, whole));
    keep_last(output, output->size - whole);
}

static void read_errors(sql_script *self)
{
    size_t added = read_pipe(&self->pipes[STDERR_FILENO], &self->errors);
    (void)!write(STDERR_FILENO, self->errors.data + self->errors.size - added, added);
    keep_last(&self->errors, KEPT_ERROR_BYTES);
}

/* Writes the input and reads whatever comes meanwhile, so that neither side waits for the other.
 * After the last input it reads to the end. A script that stops reading gets no more. */
static void exchange(sql_script *self, bool is_last)
{
    if (!self->child && self->input.size && !mr_failed(sql_task))
        start(self);
    int *pipes = self->pipes;
    for (size_t sent = 0; self->child > 0 && !mr_failed(sql_task); mr_progress(sql_task)) {
        if (sent == self->input.size || pipes[0] < 0) {
            if (is_last)
                close_pipe(&pipes[0]);
            if (!is_last || (pipes[1] < 0 && pipes[2] < 0))
                break;
        }
        struct pollfd waits[] = {
            {pipes[0], POLLOUT, 0}, {pipes[1], POLLIN, 0}, {pipes[2], POLLIN, 0}};
        if (poll(waits, 3, -1) < 0 && errno != EINTR)
            sql_fail(self->place, "cannot wait for the script: %s", strerror(errno));
        if (waits[0].revents) {
            ssize_t written = write(pipes[0], self->input.data + sent, self->input.size - sent);
            if (written >= 0)
                sent += (size_t)written;
            else if (errno != EINTR && errno != EAGAIN)
                close_pipe(&pipes[0]);
        }
        if (waits[1].revents)
            read_output(self);
        if (waits[2].revents)
            read_errors(self);
    }
    self->input.size = 0;
}

void sql_script_send(sql_script *self, const mr_value *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i)
            mr_buffer_push(&self->input, *self->delimiter.data);
        if (!fields[i].tag)
            mr_buffer_append(&self->input, "\\N", 2);
        else if (fields[i].tag == MR_TEXT)
            mr_buffer_append(&self->input, fields[i].data, fields[i].size);
        else
            mr_append_plain(sql_task, fields[i], &self->input);
    }
    mr_buffer_push(&self->input, '\n');
    if (self->input.size >= CHUNK_SIZE)
        exchange(self, false);
}

void sql_script_close(sql_script *self)
{
    exchange(self, true);
    for (int i = 0; self->child && i < 3; i++)
        close_pipe(&self->pipes[i]);
    if (self->child > 0 && mr_failed(sql_task))
        kill(self->child, SIGKILL);
    int status = 0;
    while (self->child > 0 && waitpid(self->child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status && !mr_failed(sql_task)) {
        mr_value said =
            mr_trim(mr_text(self->errors.size ? self->errors.data : "", self->errors.size));
        sql_fail(self->place, "\"%.300s\" %s %d%s%.*s", self->command.data,
                 WIFEXITED(status) ? "exited with status" : "was ended by signal",
                 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), said.size ? ": " : "",
                 (int)said.size, said.data);
    }
    mr_buffer_free(&self->input);
    mr_buffer_free(&self->output);
    mr_buffer_free(&self->errors);
}

/* As in Hadoop, a line ends with LF, CR or both. */
static mr_value take_line(mr_value *lines)
{
    size_t size = 0;
    while (size < lines->size && lines->data[size] != '\n' && lines->data[size] != '\r')
        size++;
    mr_value line = mr_text(lines->data, size);
    size += size + 1 < lines->size && memcmp(lines->data + size, "\r\n", 2) == 0;
    size += size < lines->size;
    *lines = mr_text(lines->data + size, lines->size - size);
    return line;
}

bool sql_script_row(mr_value *lines, mr_value delimiter, bool last_takes_rest, mr_value *fields,
                    size_t count)
{
    if (!lines->size)
        return false;
    mr_value rest = take_line(lines);
    for (size_t i = 0; i < count; i++) {
        const char *end = rest.tag && !(last_takes_rest && i + 1 == count)
                              ? memchr(rest.data, *delimiter.data, rest.size)
                              : NULL;
        fields[i] = end ? mr_text(rest.data, (size_t)(end - rest.data)) : rest;
        rest = end ? mr_text(end + 1, rest.size - fields[i].size - 1) : mr_null();
        if (fields[i].size == 2 && memcmp(fields[i].data, "\\N", 2) == 0)
            fields[i] = mr_null();
    }
    return true;
}

mr_value sql_script_boolean(const mr_value *place, mr_value field)
{
    if (sql_is_word(field, "true"))
        return mr_bool(true);
    if (sql_is_word(field, "false"))
        return mr_bool(false);
    if (!field.size || sql_is_lenient)
        return mr_null();
    return sql_fail(*place, "the script printed \"%.*s\" for a boolean; print true or false",
                    field.size < MAX_SHOWN_BYTES ? (int)field.size : MAX_SHOWN_BYTES, field.data);
}
