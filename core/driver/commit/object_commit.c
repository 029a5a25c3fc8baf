/*
 * object_commit.c - commits an output on an object store, which cannot rename.
 *
 * A folder with _SUCCESS holds the whole output of one job. Its files change only under a claim
 * (lease.h) in that folder, and claim 0 is there for as long as they do. So claim 0 without
 * _SUCCESS means a commit that is running or was killed. If it was replacing an earlier output, one
 * of the two outputs can still be recovered (undo.h).
 *
 * A suspended holder may wake with a request half sent. By the time another job may take over, the
 * store itself refuses that request (mr_claim_time). A condition on the ETag would not work,
 * because the rerun of a job writes the same bytes.
 */
#include "driver/commit/undo.h"

#include <stdio.h>

typedef struct object_commit {
    destination *output;
    listing entries; /* of the output, when it was last listed */
    claims others;
    bool has_success;
    bool replaces; /* the output was complete when the commit began */
    undo undo;
} object_commit;

static object_commit *fence(destination *output)
{
    destination_fence(output);
    return output->object;
}

static object_commit *begin(destination *output)
{
    object_commit *self = output->object = mr_alloc(sizeof *self);
    self->output = output;
    destination_begin_claim(output);
    return self;
}

static void forget_entries(object_commit *self)
{
    listing_free(&self->entries);
    claims_free(&self->others);
}

/* Marks our claim as given up, if it is still there. Returns `result`. */
static bool end(object_commit *self, bool result)
{
    destination_end_claim(self->output);
    forget_entries(self);
    string_map_free(&self->undo.entries, NULL);
    self->output->object = NULL;
    free(self);
    return result;
}

static bool list_output(object_commit *self, error *err)
{
    const char *path = self->output->path;
    forget_entries(self);
    if (!fs_list(path, &self->entries, err))
        return false;
    claims_read(&self->others, path, &self->entries, COMMIT_CLAIM, COMMIT_CLAIM_SECONDS,
                &self->output->claim);
    self->has_success = listing_has(&self->entries, SUCCESS_FILE);
    return true;
}

/* Lists the output, and fails unless this job may write it. */
static bool check_writable(object_commit *self, error *err)
{
    destination *output = self->output;
    if (!list_output(self, err))
        return false;
    output->exists = self->entries.count > (self->output->claim.path ? 1 : 0);
    if (self->others.live && (output->mode != OUTPUT_NEW || !self->has_success))
        return destination_refuse_as_busy(output, err);
    return !output->exists || (self->others.count && !self->has_success) ||
           destination_may_replace(output, self->has_success, err);
}

static bool check_idle(object_commit *self, error *err)
{
    return list_output(self, err) &&
           (!self->others.live || destination_refuse_as_busy(self->output, err));
}

static bool has_first_claim(const object_commit *self)
{
    return listing_has(&self->entries, FIRST_COMMIT_CLAIM);
}

/* Without claim 0, any other claims were left by a finished commit. The second check finds a job
 * that committed between the first check and our claim. */
static bool take_claim(object_commit *self, bool (*check)(object_commit *, error *), error *err)
{
    destination *output = self->output;
    return check(self, err) &&
           lease_take(&output->claim, output->path, COMMIT_CLAIM,
                      has_first_claim(self) ? self->others.next : 0, output->holder, err) &&
           (output->claim.path || destination_refuse_as_busy(output, err)) && check(self, err) &&
           (has_first_claim(self) || destination_refuse_as_busy(output, err));
}

static bool is_claim(const char *entry)
{
    return mr_starts_with(mr_string(entry), COMMIT_CLAIM) && strcmp(entry, UNDO_FOLDER) != 0;
}

/* Earlier claims stay, to show their holders that they are superseded. If we hold claim 0, any
 * other is a leftover that would seem to supersede ours. */
static bool must_stay(const object_commit *self, const char *entry)
{
    bool holds_first = strcmp(basename(self->output->claim.path), FIRST_COMMIT_CLAIM) == 0;
    return holds_first ? strcmp(entry, FIRST_COMMIT_CLAIM) == 0 : is_claim(entry);
}

static bool may_clear(const listed_file *entry, const void *self)
{
    return !must_stay(self, entry->path);
}

static bool is_stale_claim(const listed_file *entry, const void *self)
{
    return is_claim(entry->path) && !must_stay(self, entry->path);
}

static bool clear(object_commit *self, error *err)
{
    const char *path = self->output->path;
    return (!self->has_success || fs_remove(path, SUCCESS_FILE, err)) &&
           fs_remove_matching(path, &self->entries, may_clear, self, err);
}

/* The file named `last`, unless that is NULL, appears after all the others. */
static bool complete_files(destination *output, const char *last, error *err)
{
    output_file *files = (void *)output->files.data;
    size_t count = destination_file_count(output);
    for (size_t i = 0; last && i < count; i++) {
        if (strcmp(files[i].name, last) == 0) {
            const output_file moved = files[i];
            files[i] = files[count - 1];
            files[count - 1] = moved;
        }
    }
    size_t others = count - (last != NULL);
    return destination_put_files(output, output->path, 0, others, err) &&
           destination_put_files(output, output->path, others, count, err);
}

static bool set_success(const object_commit *self, bool is_complete, error *err)
{
    const char *path = self->output->path;
    bool held;
    return lease_is_held(&self->output->claim, &held, err) &&
           (held || destination_fail_as_taken_over(self->output, err)) &&
           (is_complete ? fs_save(path, SUCCESS_FILE, MR_REPLACE, "", 0, err)
                        : fs_remove(path, SUCCESS_FILE, err));
}

/* Ours goes last, so that the folder always has a claim while it changes. */
static void remove_claims(object_commit *self, bool others_too)
{
    if (!self->output->claim.path)
        return;
    char *own = mr_format("%s", basename(self->output->claim.path));
    lease_drop(&self->output->claim);
    for (size_t i = 0; others_too && i < self->entries.count; i++) {
        const char *entry = self->entries.files[i].path;
        if (is_claim(entry) && strcmp(entry, own) != 0)
            fs_remove(self->output->path, entry, NULL);
    }
    fs_remove(self->output->path, own, NULL);
    free(own);
}

static bool was_killed_replacing(const object_commit *self)
{
    return !self->has_success && listing_has(&self->entries, UNDO_FOLDER);
}

static bool recover(object_commit *self, undo_result *result, error *err)
{
    bool ok = undo_recover(self->output->path, &self->entries, result, err) &&
              (*result == UNDO_NEITHER || set_success(self, true, err));
    if (!ok)
        *result = UNDO_NEITHER;
    self->has_success = *result != UNDO_NEITHER;
    return ok;
}

/* Takes the claim, and recovers the output from a dead job's --overwrite. */
static bool take_over(object_commit *self, error *err)
{
    undo_result result = UNDO_NEITHER;
    bool ok = take_claim(self, check_writable, err) &&
              destination_unstage_dead(self->output, &self->others, err) &&
              (!was_killed_replacing(self) || recover(self, &result, err));
    if (result != UNDO_NEITHER)
        (void)fprintf(
            stderr, "mrjob: an --overwrite of %s was cut short; %s\n", self->output->given,
            result == UNDO_RESTORED_OLD ? "restored the earlier output" : "finished its commit");
    ok = ok &&
         (!listing_has(&self->entries, UNDO_FOLDER) || undo_remove(self->output->path, true, err));
    /* A recovered output is like any other, and may need --overwrite. */
    ok = ok && (result == UNDO_NEITHER || check_writable(self, err));
    if (!ok)
        remove_claims(self, self->has_success && result != UNDO_NEITHER);
    return ok;
}

/* Whether files that the output would keep are those of a dead job's unfinished commit. */
static bool has_remains(const object_commit *self)
{
    return destination_keeps_files(self->output) && self->others.count && !self->has_success;
}

static bool repair(destination *output, error *err)
{
    object_commit *self = begin(output);
    bool ok = take_over(self, err) && (!has_remains(self) || clear(self, err));
    remove_claims(self, self->has_success || (ok && has_remains(self)));
    return end(self, ok);
}

static bool check(destination *output, error *err)
{
    mr_file_info info;
    if (!fs_stat(output->path, NULL, &info, err))
        return false;
    if (info.kind == MR_FILE_MISSING)
        return true;
    object_commit found = {.output = output};
    bool ok = (info.kind != MR_FILE_FOLDER || check_writable(&found, err)) &&
              (found.entries.count || destination_may_replace(output, false, err)) &&
              (!(was_killed_replacing(&found) || has_remains(&found)) || repair(output, err));
    forget_entries(&found);
    return ok;
}

static bool find_dead_commit(destination *output, dead_commit *found, error *err)
{
    object_commit state = {.output = output};
    bool ok = undo_load_joint_id(output->path, &found->id, err) &&
              (!found->id || list_output(&state, err));
    found->has_success = state.has_success;
    ok = ok && (!state.others.live || destination_refuse_as_busy(output, err));
    forget_entries(&state);
    return ok;
}

static bool unmark_dead_commit(destination *output, const char *id, error *err)
{
    object_commit *self = begin(output);
    char *present = NULL;
    bool ok = take_claim(self, check_idle, err) &&
              undo_load_joint_id(output->path, &present, err) &&
              (!present || strcmp(present, id) != 0 || set_success(self, false, err));
    free(present);
    remove_claims(self, false);
    return end(self, ok);
}

/* A run that is being resumed may have left uploads. The empty file shows early that the store can
 * be written to. */
static bool stage(destination *output, error *err)
{
    return fs_abort_uploads(output->staging, err) &&
           fs_save(output->staging, "output", MR_SCRATCH | MR_REPLACE, "", 0, err);
}

static bool prepare(destination *output, error *err)
{
    object_commit *self = begin(output);
    if (!take_over(self, err))
        return destination_unfence(error_add_context(err, "while this job ran"));
    self->replaces = self->has_success;
    bool ok = self->replaces
                  ? fs_remove_matching(output->path, &self->entries, is_stale_claim, self, err) &&
                        undo_prepare(&self->undo, output, &self->entries, err)
                  : clear(self, err);
    return destination_unfence(
        ok && (!output->joint_id || undo_save_joint_id(output->path, output->joint_id, err)));
}

static bool place(destination *output, error *err)
{
    object_commit *self = fence(output);
    if (!self->replaces)
        return destination_unfence(complete_files(output, NULL, err));
    return destination_unfence(fs_remove(output->path, SUCCESS_FILE, err) &&
                               undo_remove_conflicts(&self->undo, &self->entries, err) &&
                               complete_files(output, self->undo.last, err) &&
                               undo_finish(&self->undo, &self->entries, err));
}

static bool mark(destination *output, bool is_complete, error *err)
{
    return destination_unfence(set_success(fence(output), is_complete, err));
}

/* For a folder that holds a complete output, or nothing. */
static void release(destination *output)
{
    object_commit *self = fence(output);
    if (self->replaces || output->joint_id)
        undo_remove(output->path, output->joint_id != NULL, NULL);
    remove_claims(self, true);
    end(self, true);
}

static void give_up(destination *output)
{
    object_commit *self = fence(output);
    bool held;
    /* A claim that is no longer ours must not be written again. */
    if (output->claim.path && lease_is_held(&output->claim, &held, NULL) && !held)
        lease_drop(&output->claim);
    end(self, false);
}

/* Leaves the earlier output, or nothing if there was none. If it cannot, the claim stays. */
static rollback_result roll_back(destination *output)
{
    object_commit *self = fence(output);
    bool held = false;
    bool ok = !output->claim.path || lease_is_held(&output->claim, &held, NULL);
    undo_result result = UNDO_NEITHER;
    /* Once an upload is aborted, a request that is still on its way cannot complete it. */
    if (held)
        ok = (!self->replaces || fs_abort_uploads(output->staging, NULL)) &&
             list_output(self, NULL) &&
             (self->replaces ? self->has_success || recover(self, &result, NULL)
                             : clear(self, NULL));
    bool is_incomplete = !ok && self->replaces;
    if (ok && held && (self->has_success || !self->replaces))
        release(output);
    else
        give_up(output);
    return result == UNDO_FINISHED_NEW ? ROLLBACK_COMMITTED
           : is_incomplete             ? ROLLBACK_INCOMPLETE
                                       : ROLLBACK_DONE;
}

const committer object_committer = {.find_dead_commit = find_dead_commit,
                                    .unmark_dead_commit = unmark_dead_commit,
                                    .check = check,
                                    .stage = stage,
                                    .prepare = prepare,
                                    .place = place,
                                    .mark = mark,
                                    .release = release,
                                    .roll_back = roll_back,
                                    .give_up = give_up};
