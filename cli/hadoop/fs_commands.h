/* fs_commands.h - the commands of `mrjob fs`, which print what `hadoop fs` prints. */
#ifndef CLI_FS_COMMANDS_H
#define CLI_FS_COMMANDS_H

#include "base/words.h"
#include "context/task.h"

/* One command as it runs. A failure on one path is printed, and the others are still tried. */
typedef struct shell {
    mr_task *task;
    const char *name; /* without its dash */
    words flags;      /* each as NAME or NAME=value, without its dash */
    char **operands;
    size_t count;
    bool failed;
    bool misused; /* an operand is not what the command takes */
} shell;

typedef struct shell_item {
    char *path;
    char *shown; /* as the user would write it */
    mr_file_info info;
} shell_item;

static inline bool is_folder(const shell_item *item)
{
    return item->info.kind == MR_FILE_FOLDER;
}

static inline bool exists(const shell_item *item)
{
    return item->info.kind != MR_FILE_MISSING;
}

/* Starts zeroed. */
typedef struct shell_items {
    shell_item *list;
    size_t count;
} shell_items;

typedef enum shell_filesystem { ON_DEFAULT_FS, ON_LOCAL_FS } shell_filesystem;

bool shell_flag(const shell *self, const char *flag);
/* NULL if the flag was not given. */
const char *shell_flag_value(const shell *self, const char *flag);
/* Prints "-name: problem", for bad usage. */
MR_PRINTF(2, 3) void shell_misuse(shell *self, const char *format, ...);
/* Returns the text with control characters escaped if `fd` is a terminal, and otherwise unchanged.
 * Valid until the next call. */
const char *shell_printable(int fd, const char *text);
/* Prints "name: `shown': problem". Returns false. */
bool shell_error(shell *self, const char *shown, const char *problem);
/* Prints and clears the task's failure, if any. Returns true if there was none. */
bool shell_check(shell *self);

/* Describes a path, without glob expansion. It need not exist. Returns false if stat fails. */
bool shell_item_at(shell *self, const char *operand, shell_filesystem filesystem, shell_item *item);
bool shell_item_in(shell *self, const shell_item *folder, const char *entry, shell_item *item);
/* As shell_item_in, but assumes that the entry is missing and does not call stat. */
shell_item shell_item_below(const shell_item *folder, const char *entry);
void shell_item_free(shell_item *item);
/* The last part of its path, for the caller to free. */
char *shell_item_name(const shell_item *item);

/* Appends the matches of an operand, which may be a glob. No match is an error unless `optional`.
 */
void shell_expand(shell *self, const char *operand, shell_filesystem filesystem, bool optional,
                  shell_items *items);
/* A folder's entries by name, without Hadoop's checksum files unless they are being moved. */
shell_items shell_children(shell *self, const shell_item *folder);
void shell_items_free(shell_items *items);

/* The folders that a recursive walk is inside, to detect loops of symbolic links. */
typedef struct shell_ancestors {
    const shell_item *folder;
    const struct shell_ancestors *outer;
} shell_ancestors;

/* Prints an error and returns false if the innermost folder is also one of the outer ones. */
bool shell_may_descend(shell *self, const shell_ancestors *ancestors);

typedef void shell_item_fn(shell *self, const shell_item *item);
/* Calls `visit` for each match of each operand from `first` on. */
void shell_each(shell *self, size_t first, shell_item_fn *visit);
/* Calls `visit` for the item and for everything below it, each folder before its entries. */
void shell_walk(shell *self, const shell_item *item, shell_item_fn *visit);
/* Appends a file to `to`, or to standard output if that is NULL. A stream "-" is standard input. */
bool shell_copy_bytes(shell *self, const shell_item *item, mr_file *to);

/* These last until the next call. */
const char *shell_owner(const shell_item *item);
const char *shell_group(const shell_item *item);
/* Prints an error if the folder that would hold the item is missing. */
bool shell_has_parent(shell *self, const shell_item *item);
/* Renames or, on an object store, copies and removes. The target must not exist. */
void shell_move(shell *self, const shell_item *source, const shell_item *target);
/* Returns false if the item should be deleted instead: there is no trash, or it lies in it. */
bool shell_move_to_trash(shell *self, const shell_item *item);

shell_item_fn shell_ls, shell_du, shell_cat, shell_text, shell_head, shell_tail, shell_checksum,
    shell_rm, shell_rmdir;

typedef void shell_command_fn(shell *self);
shell_command_fn shell_stat, shell_test, shell_count, shell_df, shell_find;
shell_command_fn shell_put, shell_get, shell_cp, shell_mv, shell_move_from_local, shell_getmerge,
    shell_append, shell_mkdir, shell_touchz, shell_expunge;
shell_command_fn shell_chmod, shell_chown, shell_setrep, shell_touch;

#endif
