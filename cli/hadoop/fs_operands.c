/* fs_operands.c - expands the operands of `mrjob fs` to files, and prints errors about them. */
#include "cli/hadoop/fs_commands.h"

#include "base/environment.h"
#include "base/escape.h"
#include "base/scoped.h"
#include "cli/tools/tools.h"
#include "config/default_fs.h"
#include "context/secrets.h"
#include "context/settings.h"
#include "driver/interrupt.h"
#include "io/paths.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_SIZE = 1 << 20 };

const char *shell_flag_value(const shell *self, const char *flag)
{
    size_t size = strlen(flag);
    for (size_t i = 0; i < self->flags.count; i++) {
        const char *given = self->flags.list[i];
        if (strcspn(given, "=") == size && strncmp(given, flag, size) == 0)
            return given + size + (given[size] == '=');
    }
    return NULL;
}

bool shell_flag(const shell *self, const char *flag)
{
    return shell_flag_value(self, flag) != NULL;
}

void shell_misuse(shell *self, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fprintf(stderr, "-%s: ", self->name);
    (void)vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    self->misused = true;
}

const char *shell_printable(int fd, const char *text)
{
    static mr_buffer escaped;
    size_t size = strlen(text);
    escaped.size = 0;
    escape_text(&escaped, text, size);
    mr_buffer_push(&escaped, '\0');
    return escaped.size > size + 1 && isatty(fd) ? escaped.data : text;
}

bool shell_error(shell *self, const char *shown, const char *problem)
{
    (void)fflush(stdout);
    fprintf(stderr, "%s: `%s': %s\n", self->name, shell_printable(STDERR_FILENO, shown), problem);
    self->failed = true;
    return false;
}

bool shell_check(shell *self)
{
    if (task_ok(self->task))
        return true;
    (void)fflush(stdout);
    char *masked = secrets_masked(self->task->message);
    mr_buffer safe = {0};
    escape_lines(&safe, masked, strlen(masked));
    fprintf(stderr, "%s: %s\n", self->name, safe.data);
    mr_buffer_free(&safe);
    free(masked);
    task_recover(self->task);
    self->failed = true;
    return false;
}

/* `item` takes ownership of both strings. */
static bool describe(shell *self, char *path, char *shown, shell_item *item)
{
    *item = (shell_item){.path = path, .shown = shown};
    mr_path_stat(self->task, path, &item->info);
    return shell_check(self);
}

/* A cluster has /tmp, /user and the user's home. Create them in the stand-in folder on first use,
 * unless this command itself creates them. */
static void make_usual_folders(const shell *self, const char *full)
{
    mr_task *task = self->task;
    if (!getenv("MRJOB_HDFS_ROOT") ||
        strcmp(mr_property(task, SETTING_DEFAULT_FS, ""), "hdfs:///") != 0)
        return;
    SCOPED_FREE char *user = default_fs_user(&task->properties);
    SCOPED_FREE char *home = mr_format("hdfs:///user/%s", user);
    const char *const usual[] = {"hdfs:///tmp", "hdfs:///user", home};
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
        if (path_is_within(full, usual[i]) &&
            (strcmp(self->name, "mkdir") != 0 || strcmp(full, usual[i]) != 0))
            mr_path_make_folder(task, usual[i], 0);
}

/* Streaming commands write side files to this local folder with `hadoop fs`, so paths in it must
 * not go to fs.defaultFS. */
static bool is_in_task_output(const char *path)
{
    const char *folder = environment_or("mapreduce_task_output_dir", NULL);
    return folder && *folder == '/' && path_is_within(path, folder);
}

static char *qualified(const shell *self, const char *path, shell_filesystem filesystem)
{
    if (filesystem == ON_LOCAL_FS || is_in_task_output(path))
        return mr_format("%s", path);
    /* To a job, a bare dash is standard input. Here it is a name like any other. */
    char *full = default_fs_path(&self->task->properties, strcmp(path, "-") == 0 ? "./-" : path);
    make_usual_folders(self, full);
    return full;
}

bool shell_item_at(shell *self, const char *operand, shell_filesystem filesystem, shell_item *item)
{
    char *shown = path_trimmed(operand);
    return describe(self, qualified(self, shown, filesystem), shown, item);
}

shell_item shell_item_below(const shell_item *folder, const char *entry)
{
    return (shell_item){.path = path_join(folder->path, entry),
                        .shown =
                            path_join(strcmp(folder->shown, ".") == 0 ? "" : folder->shown, entry)};
}

bool shell_item_in(shell *self, const shell_item *folder, const char *entry, shell_item *item)
{
    const shell_item below = shell_item_below(folder, entry);
    return describe(self, below.path, below.shown, item);
}

void shell_item_free(shell_item *item)
{
    free(item->path);
    free(item->shown);
}

char *shell_item_name(const shell_item *item)
{
    const char *last = basename(item->path);
    char *real =
        strcmp(last, ".") == 0 || strcmp(last, "..") == 0 ? realpath(item->path, NULL) : NULL;
    char *result = mr_format("%s", real ? basename(real) : last);
    free(real);
    return result;
}

static shell_item *add_item(shell_items *items)
{
    if ((items->count & (items->count - 1)) == 0)
        items->list = mr_resize(items->list, 2 * items->count + 1, sizeof *items->list);
    return &items->list[items->count++];
}

void shell_items_free(shell_items *items)
{
    for (size_t i = 0; i < items->count; i++)
        shell_item_free(&items->list[i]);
    free(items->list);
}

static bool is_checksum_file(const char *path)
{
    const char *entry = basename(path);
    return *entry == '.' && strlen(entry) > 5 && strcmp(entry + strlen(entry) - 4, ".crc") == 0;
}

void shell_expand(shell *self, const char *operand, shell_filesystem filesystem, bool optional,
                  shell_items *items)
{
    char *given = path_trimmed(operand);
    char *pattern = qualified(self, given, filesystem);
    /* A match is shown with the start that was typed, such as `hdfs:` or `.`, or with none. */
    size_t added = strlen(pattern);
    size_t typed = strlen(given);
    for (; added && typed && pattern[added - 1] == given[typed - 1]; added--)
        typed--;
    size_t before = items->count;
    listing found = {0};
    listing_match(self->task, &found, pattern, true);
    bool listed = shell_check(self);
    for (size_t i = 0; i < found.count; i++) {
        const char *path = found.files[i].path;
        if (is_checksum_file(path) && strcmp(path, pattern) != 0)
            continue;
        char *shown = strncmp(path, pattern, added) == 0
                          ? mr_format("%.*s%s", (int)typed, given, path + added)
                          : mr_format("%s", path);
        describe(self, mr_format("%s", path), shown, add_item(items));
    }
    if (listed && items->count == before && !optional)
        shell_error(self, operand, "No such file or directory");
    listing_free(&found);
    free(pattern);
    free(given);
}

typedef struct child_listing {
    const shell_item *folder;
    bool with_checksums;
    shell_items children;
} child_listing;

static bool add_child(mr_task *task, void *context, const char *entry, const mr_file_info *info)
{
    child_listing *self = context;
    if (self->with_checksums || !is_checksum_file(entry)) {
        shell_item *child = add_item(&self->children);
        *child = shell_item_below(self->folder, entry);
        child->info = *info;
    }
    return true;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const shell_item *)a)->path, ((const shell_item *)b)->path);
}

shell_items shell_children(shell *self, const shell_item *folder)
{
    child_listing found = {.folder = folder, .with_checksums = strcmp(self->name, "mv") == 0};
    mr_path_list(self->task, folder->path, add_child, &found);
    shell_check(self);
    if (found.children.count)
        qsort(found.children.list, found.children.count, sizeof(shell_item), by_path);
    return found.children;
}

bool shell_may_descend(shell *self, const shell_ancestors *ancestors)
{
    uint64_t identity = ancestors->folder->info.identity;
    for (const shell_ancestors *each = ancestors->outer; identity && each; each = each->outer)
        if (each->folder->info.identity == identity)
            return shell_error(self, ancestors->folder->shown, "Is a link to a folder above it");
    return true;
}

void shell_each(shell *self, size_t first, shell_item_fn *visit)
{
    shell_items items = {0};
    bool optional = shell_flag(self, "f") && strcmp(self->name, "rm") == 0;
    for (size_t i = first; i < self->count; i++)
        shell_expand(self, self->operands[i], ON_DEFAULT_FS, optional, &items);
    for (size_t i = 0; i < items.count; i++)
        visit(self, &items.list[i]);
    shell_items_free(&items);
}

/* As with `chmod -R`, a walk does not leave its folder through a link. */
static bool is_local_link(const shell_item *item)
{
    const char *path = path_local(item->path);
    struct stat status;
    return !path_root_size(path) && lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the folders, whose paths have a limit */
static void walk(shell *self, const shell_ancestors *ancestors, shell_item_fn *visit)
{
    visit(self, ancestors->folder);
    shell_check(self);
    if (!is_folder(ancestors->folder) || !shell_may_descend(self, ancestors))
        return;
    shell_items children = shell_children(self, ancestors->folder);
    for (size_t i = 0; i < children.count; i++)
        if (strcmp(self->name, "find") == 0 || !is_local_link(&children.list[i]))
            walk(self, &(shell_ancestors){&children.list[i], ancestors}, visit);
    shell_items_free(&children);
}

void shell_walk(shell *self, const shell_item *item, shell_item_fn *visit)
{
    walk(self, &(shell_ancestors){.folder = item}, visit);
}

static int64_t read_input(mr_task *task, char *data)
{
    /* Unlike read, this returns when a signal arrives. */
    while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1) < 0 && errno == EINTR)
        if (!interrupt_check(task))
            return -1;
    ssize_t size;
    while ((size = read(STDIN_FILENO, data, COPY_SIZE)) < 0 && errno == EINTR)
        continue;
    if (size < 0)
        mr_fail(task, "cannot read standard input: %s", strerror(errno));
    return size;
}

bool shell_copy_bytes(shell *self, const shell_item *item, mr_file *to)
{
    mr_task *task = self->task;
    bool is_input = item->info.kind == MR_FILE_OTHER && strcmp(item->path, "-") == 0;
    mr_file *from = is_input ? NULL : mr_file_open(task, item->path);
    char *data = mr_resize(NULL, COPY_SIZE, 1);
    bool going = task_ok(task);
    if (from)
        mr_file_expect(from, 0, mr_file_size(from));
    for (uint64_t offset = 0; going && interrupt_check(task);) {
        int64_t size = from ? mr_file_read(from, offset, data, COPY_SIZE) : read_input(task, data);
        if (size <= 0)
            break;
        going = to ? mr_file_write(to, data, (size_t)size) : tool_print(task, data, (size_t)size);
        offset += (uint64_t)size;
    }
    free(data);
    mr_file_close(from);
    return interrupt_check(task) && task_ok(task);
}
