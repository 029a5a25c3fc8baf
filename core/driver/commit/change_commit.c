/*
 * change_commit.c - commits --append and --overwrite=partitions, on any file system.
 *
 * Under the table's lock (table_lock.h) the job saves a pending record (io/table_change.h) of what
 * it adds and removes. It puts its files in place, marks the record as committed, and only then
 * removes the old files. The next job undoes a pending change, and finishes a committed one.
 */
#include "driver/commit/change_files.h"
#include "driver/commit/table_layout.h"
#include "driver/commit/table_lock.h"
#include "driver/scratch/discard.h"

#include <stdio.h>

#define NEXT_CHANGE_FILE CHANGE_FILE ".new"

/* The committer that replaces such an output whole. */
static const committer *whole(const destination *self)
{
    return self->system->rename ? &rename_committer : &object_committer;
}

static bool load(const destination *self, table_change *change, error *err)
{
    return error_catch(err, table_change_load(task_current(), change, self->path));
}

static bool check_held(const destination *self, error *err)
{
    bool held;
    return table_lock_is_held(self, &held, err) &&
           (held || destination_fail_as_taken_over(self, err));
}

static bool save(const destination *self, table_change *change, change_state state, error *err)
{
    SCOPED(mr_buffer_free) mr_buffer bytes = {0};
    change->state = state;
    table_change_encode(change, &bytes);
    if (!self->system->rename)
        return check_held(self, err) &&
               fs_save(self->path, CHANGE_FILE, MR_REPLACE, bytes.data, bytes.size, err);
    SCOPED_FREE char *next = path_join(self->path, NEXT_CHANGE_FILE);
    SCOPED_FREE char *path = path_join(self->path, CHANGE_FILE);
    if (fs_save(next, NULL, MR_REPLACE, bytes.data, bytes.size, err) && check_held(self, err) &&
        fs_rename(next, path, MR_REPLACE, err))
        return fs_sync(self->path, err);
    fs_remove(next, NULL, NULL);
    return false;
}

static bool any_entry(const listed_file *entry, const void *context)
{
    return true;
}

static bool remove_all(const destination *self, const string_map *paths, error *err)
{
    SCOPED(listing_free) listing entries = {0};
    for (size_t i = 0; i < paths->count; i++)
        listing_append(&entries, paths->list[i].text, &(mr_file_info){0});
    return fs_remove_matching(self->path, &entries, any_entry, NULL, err);
}

/* Syncs the folders that hold these paths, except those among `gone`. */
static bool sync_above(const destination *self, const string_map *paths, const string_map *gone,
                       error *err)
{
    string_map above = {0};
    string_map kept = {0};
    string_map_add(&kept, "", 0);
    for (size_t i = 0; i < paths->count; i++)
        add_folders_above(&above, paths->list[i].text);
    for (const string_entry *each = above.list; each < above.list + above.count; each++)
        if (!gone || !string_map_find(gone, each->text, each->size))
            string_map_add(&kept, each->text, each->size);
    bool ok = fs_sync_folders(self->path, &kept, err);
    string_map_free(&above, NULL);
    string_map_free(&kept, NULL);
    return ok;
}

/* Another tool may have put files into a new folder since, so only empty ones go. */
static bool remove_empty_folders(const destination *self, const string_map *folders, error *err)
{
    for (size_t i = folders->count; self->system->rename && i--;) {
        SCOPED_FREE char *folder = path_join(self->path, folders->list[i].text);
        SCOPED(listing_free) listing entries = {0};
        bool exists;
        if (!fs_exists(folder, NULL, &exists, err) || (exists && !fs_list(folder, &entries, err)) ||
            !(entries.count ? fs_sync(folder, err) : fs_remove(folder, NULL, err)))
            return false;
    }
    return true;
}

static bool undo(const destination *self, table_change *change, error *err)
{
    return remove_all(self, &change->added, err) &&
           remove_empty_folders(self, &change->added_folders, err) &&
           sync_above(self, &change->added, &change->added_folders, err) &&
           save(self, change, CHANGE_UNDONE, err);
}

/* A folder that another tool has written gets no _SUCCESS, or --overwrite would take it for a
 * job's output. */
static bool finish(const destination *self, table_change *change, error *err)
{
    return remove_all(self, &change->removed, err) &&
           (!change->is_first || fs_save(self->path, SUCCESS_FILE, MR_REPLACE, "", 0, err)) &&
           ((!change->is_first && !change->removed.count) ||
            sync_above(self, &change->removed, NULL, err)) &&
           save(self, change, CHANGE_FINISHED, err);
}

/* Needs the lock. A dead job's joint commit is recovered only by the checks before a job's work,
 * because only those see all of its outputs.
 */
static bool recover(const destination *self, bool is_before_work, error *err)
{
    SCOPED(table_change_free) table_change dead = {0};
    if (!load(self, &dead, err))
        return false;
    if (!table_change_is_open(&dead))
        return true;
    if (dead.is_joint && !is_before_work)
        return error_set(err, ERROR_PATH,
                         "another job died in its commit to %s; run this one again with --resume",
                         self->given);
    bool undoes = dead.state == CHANGE_PENDING;
    if (!(undoes ? undo : finish)(self, &dead, err))
        return false;
    (void)fprintf(stderr, "mrjob: an earlier job's change to %s was cut short; %s\n", self->given,
                  undoes ? "removed its files" : "finished it");
    return true;
}

/* Returns `result`. */
static bool unlock(destination *self, bool result)
{
    table_unlock(self);
    return result;
}

static bool find_dead_commit(destination *self, dead_commit *found, error *err)
{
    SCOPED(table_change_free) table_change change = {0};
    if (!whole(self)->find_dead_commit(self, found, err) || !load(self, &change, err))
        return false;
    if (found->id || !change.is_joint || !table_change_is_open(&change))
        return true;
    bool ok = table_lock(self, true, err) && load(self, &change, err);
    if (ok && change.is_joint && table_change_is_open(&change))
        *found = (dead_commit){mr_format("%s", change.id), change.state == CHANGE_COMMITTED};
    return unlock(self, ok);
}

static bool unmark_dead_commit(destination *self, const char *id, error *err)
{
    SCOPED(table_change_free) table_change change = {0};
    if (!load(self, &change, err))
        return false;
    if (!change.id || strcmp(change.id, id) != 0)
        return whole(self)->unmark_dead_commit(self, id, err);
    return unlock(self, table_lock(self, true, err) && load(self, &change, err) &&
                            (change.state != CHANGE_COMMITTED || strcmp(change.id, id) != 0 ||
                             save(self, &change, CHANGE_PENDING, err)));
}

/* While another job has the lock, the checks wait until this job's commit. */
static bool check(destination *self, error *err)
{
    mr_file_info info;
    if (!whole(self)->check(self, err) || !fs_stat(self->path, NULL, &info, err))
        return false;
    if (info.kind == MR_FILE_MISSING)
        return true;
    if (info.kind != MR_FILE_FOLDER)
        return error_set(err, ERROR_PATH, "the output %s is not a folder; choose another name",
                         self->given);
    bool has_data;
    return unlock(self, table_lock(self, false, err) &&
                            (!self->is_locked || (recover(self, true, err) &&
                                                  table_check_layout(self, &has_data, err))));
}

/* A gateway such as HttpFS cannot replace a file in one step, so that is tried before any work. */
static bool stage(destination *self, error *err)
{
    if (!whole(self)->stage(self, err))
        return false;
    if (!self->system->rename || !path_root_size(self->path))
        return true;
    SCOPED_FREE char *from = path_join(self->staging, NEXT_CHANGE_FILE);
    SCOPED_FREE char *to = path_join(self->staging, CHANGE_FILE);
    return fs_save(from, NULL, MR_SCRATCH | MR_REPLACE, "", 0, err) &&
           fs_save(to, NULL, MR_SCRATCH | MR_REPLACE, "", 0, err) &&
           (fs_rename(from, to, MR_REPLACE, err) ||
            error_add_context(err, "adding to an output needs a rename that replaces a file"));
}

/* Copies files out of scratch now, so that the lock is held only for renames. */
static bool assemble(destination *self, error *err)
{
    output_file *files = (void *)self->files.data;
    for (size_t i = 0; self->system->rename && i < destination_file_count(self); i++) {
        if (!files[i].is_copied)
            continue;
        SCOPED_FREE char *copy = path_join(self->assembled, files[i].name);
        if (!error_catch(err, output_file_put(task_current(), self, &files[i], copy)))
            return false;
        files[i].source = self->assembled;
        files[i].made.name = files[i].name;
        files[i].is_copied = false;
    }
    return true;
}

/* A job that is resumed after its commit point must not add its files again. */
static bool find_own_files(const destination *self, bool *found, error *err)
{
    *found = false;
    for (size_t i = 0; self->is_resumed && !*found && i < destination_file_count(self); i++)
        if (!fs_exists(self->path, destination_file(self, i)->name, found, err))
            return false;
    return true;
}

static bool check_not_being_replaced(const destination *self, error *err)
{
    mr_file_info info;
    char holder[MAX_HOLDER_SIZE];
    bool has_success;
    if (!fs_stat(self->path, FIRST_COMMIT_CLAIM, &info, err))
        return false;
    return info.kind == MR_FILE_MISSING ||
           (fs_exists(self->path, SUCCESS_FILE, &has_success, err) &&
            ((has_success && !claim_is_live(self->path, FIRST_COMMIT_CLAIM, info.modified_ns,
                                            COMMIT_CLAIM_SECONDS, holder)) ||
             destination_refuse_as_busy(self, err)));
}

static bool sync_parents(const destination *self, error *err)
{
    string_map parents = {0};
    destination_list_parents(self, &parents);
    bool ok = true;
    for (size_t i = 0; ok && i < parents.count; i++)
        ok = fs_sync(parents.list[i].text, err);
    string_map_free(&parents, NULL);
    return ok;
}

static bool prepare(destination *self, error *err)
{
    table_change *change = &self->change;
    bool existed = true;
    bool has_data;
    bool is_done;
    bool ok = fs_exists(self->path, NULL, &existed, err);
    if (!table_lock(self, ok, ok ? err : NULL) || !ok || !check_not_being_replaced(self, err) ||
        !recover(self, false, err) || !table_check_layout(self, &has_data, err) ||
        !find_own_files(self, &is_done, err))
        return destination_unfence(false);
    if (is_done) {
        (void)fprintf(stderr, "mrjob: %s already has this job's files\n", self->given);
        return destination_unfence(fs_abort_uploads(self->staging, err));
    }
    change->id = self->joint_id ? mr_format("%s", self->joint_id) : destination_commit_id(self);
    change->is_joint = self->joint_id != NULL;
    change->is_first = !has_data;
    change->makes_folder = !has_data && !existed;
    return destination_unfence(change_list_files(self, err) &&
                               (has_data || sync_parents(self, err)) &&
                               save(self, change, CHANGE_PENDING, err));
}

static bool place(destination *self, error *err)
{
    const table_change *change = &self->change;
    if (!change->id)
        return true;
    destination_fence(self);
    return destination_unfence(
        fs_make_folders(self->path, &change->added_folders, err) &&
        destination_put_files(self, self->path, 0, destination_file_count(self), err) &&
        sync_above(self, &change->added, NULL, err));
}

static bool mark(destination *self, bool is_complete, error *err)
{
    destination_fence(self);
    return destination_unfence(
        !self->change.id ||
        save(self, &self->change, is_complete ? CHANGE_COMMITTED : CHANGE_PENDING, err));
}

static void release(destination *self)
{
    error err;
    destination_fence(self);
    if (self->change.id && !finish(self, &self->change, &err))
        (void)fprintf(stderr,
                      "mrjob: warning: the output is complete, but other tools may see replaced "
                      "files in %s until the next job for it: %s\n",
                      self->given, err.message);
    table_unlock(self);
}

static void give_up(destination *self)
{
    destination_fence(self);
    table_unlock(self);
}

static bool is_own_entry(const char *name)
{
    return strcmp(name, CHANGE_FILE) == 0 || strcmp(name, LOCKS_FOLDER) == 0;
}

/* A folder goes in one step, because another job may be waiting to write into it. */
static void remove_new_output(const destination *self)
{
    SCOPED(listing_free) listing entries = {0};
    bool is_empty = fs_list(self->path, &entries, NULL);
    for (size_t i = 0; i < entries.count; i++)
        is_empty &= is_own_entry(entries.files[i].path);
    SCOPED_FREE char *aside = path_join(self->staging, "undone");
    if (is_empty && !self->system->rename)
        fs_remove(self->path, CHANGE_FILE, NULL);
    else if (is_empty && fs_rename(self->path, aside, 0, NULL))
        discard_tree(aside);
}

/* A save that failed may still have taken effect, so this looks at the record in place. */
static bool take_back(destination *self)
{
    table_change *change = &self->change;
    SCOPED(table_change_free) table_change present = {0};
    bool held;
    /* Once an upload is aborted, a request that is still on its way cannot complete it. */
    if (!table_lock_is_held(self, &held, NULL) || !load(self, &present, NULL) ||
        (held && !fs_abort_uploads(self->staging, NULL)))
        return false;
    /* Either the job that took over repairs the output, or an --overwrite has replaced it. */
    if (!held)
        return present.id || remove_all(self, &change->added, NULL);
    bool is_saved = present.id && strcmp(present.id, change->id) == 0;
    if (is_saved &&
        ((present.state == CHANGE_COMMITTED && !save(self, change, CHANGE_PENDING, NULL)) ||
         !undo(self, change, NULL)))
        return false;
    if (change->makes_folder)
        remove_new_output(self);
    return true;
}

static rollback_result roll_back(destination *self)
{
    destination_fence(self);
    return unlock(self, !self->change.id || take_back(self)) ? ROLLBACK_DONE : ROLLBACK_INCOMPLETE;
}

const committer change_committer = {.find_dead_commit = find_dead_commit,
                                    .unmark_dead_commit = unmark_dead_commit,
                                    .check = check,
                                    .stage = stage,
                                    .assemble = assemble,
                                    .prepare = prepare,
                                    .place = place,
                                    .mark = mark,
                                    .release = release,
                                    .roll_back = roll_back,
                                    .give_up = give_up};
