/* output_files.c - puts an output's files where a committer wants them. */
#include "driver/commit/committer.h"
#include "io/files.h"
#include "io/filesystems.h"
#include "io/fork_pool.h"

typedef struct files_to_put {
    const destination *output;
    const output_file *files;
    const char *folder;
} files_to_put;

bool output_file_put(mr_task *task, const destination *output, const output_file *file,
                     const char *to)
{
    if (file->made.upload)
        return upload_complete(task, to, file->made.upload, file->made.size);
    SCOPED_FREE char *from = path_join(file->source, file->made.name);
    if (!file->is_copied && output->system->rename)
        return mr_path_rename(task, from, to, 0);
    SCOPED_FREE char *title = mr_format("copy-%td", file - destination_file(output, 0));
    mr_file *copy = journal_note(task, output->staging, title, to)
                        ? mr_file_create(task, to, output->system->rename ? 0 : MR_REPLACE)
                        : NULL;
    return file_finish(copy, copy && manifest_entry_copy(task, from, &file->made, copy));
}

static bool put_one(mr_task *task, void *context, size_t index)
{
    const files_to_put *self = context;
    SCOPED_FREE char *to = path_join(self->folder, self->files[index].name);
    return output_file_put(task, self->output, &self->files[index], to);
}

bool destination_put_files(const destination *self, const char *folder, size_t first, size_t end,
                           error *err)
{
    size_t processes = path_root_size(self->path) ? FORK_POOL_SIZE : 1;
    return first == end ||
           error_catch(err,
                       fork_pool_run(task_current(), processes, end - first, put_one,
                                     &(files_to_put){self, destination_file(self, first), folder}));
}

void add_folders_above(string_map *folders, const char *name)
{
    string_map_add(folders, "", 0);
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
        string_map_add(folders, name, (size_t)(slash - name));
}

void destination_list_parents(const destination *self, string_map *parents)
{
    for (const char *below = self->path; strcmp(below, self->anchor) != 0;) {
        SCOPED_FREE char *parent = path_parent(below);
        below = string_map_add(parents, parent, strlen(parent))->text;
    }
}
