/*
 * committer.h - the inside of a destination, and the ways to commit one. Only for this folder.
 *
 * A job prepares all its outputs, then places all, then marks all with _SUCCESS, then releases all.
 *
 * The commit of several outputs is a joint one. Each output then carries the commit's id and keeps
 * its earlier contents until it is released. If a dead job's output has such an id and no _SUCCESS,
 * the next job first unmarks the other outputs with that id. Each is then rolled back on its own.
 */
#ifndef CORE_COMMITTER_H
#define CORE_COMMITTER_H

#include "base/scoped.h"
#include "context/region.h"
#include "driver/commit/destination.h"
#include "driver/scratch/fs.h"
#include "io/table_change.h"

/* How long another machine's claim on an output counts as live. By then an object store refuses the
 * holder's requests, even if the clocks differ. */
enum { COMMIT_CLAIM_SECONDS = MR_CLAIM_SECONDS + 5 * 60 };

typedef enum rollback_result {
    ROLLBACK_DONE,
    ROLLBACK_INCOMPLETE, /* the next job for this output must finish it */
    ROLLBACK_COMMITTED,  /* it was too late, so the commit was finished; never in a joint commit */
} rollback_result;

/* A dead job's joint commit that an output belongs to. */
typedef struct dead_commit {
    char *id; /* NULL if there is none */
    bool has_success;
} dead_commit;

typedef struct committer {
    /* Refuses an output of a joint commit whose job may still be running. */
    bool (*find_dead_commit)(destination *self, dead_commit *found, error *err);
    /* Removes _SUCCESS, if the output still belongs to that commit. */
    bool (*unmark_dead_commit)(destination *self, const char *id, error *err);
    /* Repairs what a killed commit left, sets `exists`, and refuses what may not be replaced. */
    bool (*check)(destination *self, error *err);
    bool (*stage)(destination *self, error *err);
    /* NULL where the uploads already go to their final paths. */
    bool (*assemble)(destination *self, error *err);

    /* Changes nothing that a reader of an earlier output sees. */
    bool (*prepare)(destination *self, error *err);
    bool (*place)(destination *self, error *err);
    /* Writes _SUCCESS or, if not `is_complete`, removes it again. */
    bool (*mark)(destination *self, bool is_complete, error *err);
    /* Once `prepare` has been called, one of these three ends the commit. */
    void (*release)(destination *self);
    rollback_result (*roll_back)(destination *self);
    /* Leaves the output as if this job had been killed. */
    void (*give_up)(destination *self);
} committer;

extern const committer rename_committer;
extern const committer object_committer;
extern const committer change_committer;

/* A file that will be in the output. */
typedef struct output_file {
    char *name;          /* its path there */
    const char *source;  /* the folder that holds it now, as made.name */
    manifest_entry made; /* borrowed */
    bool is_copied;      /* it is not in the staging folder */
} output_file;

struct destination {
    const char *given;
    char *path;   /* absolute */
    char *anchor; /* the nearest folder above it that exists */
    const mr_filesystem *system;
    const committer *committer;
    output_mode mode;
    const char *cleared; /* as in plan_output */
    output_layout layout;
    bool exists;
    bool is_resumed;
    char *staging_id;      /* see staging_id in scratch_gc.h */
    char *staging;         /* holds the attempts' folders; NULL until it is made */
    int disk;              /* from disk_open, for the staging folder; otherwise -1 */
    bool has_many_writers; /* a step with over MAX_SEPARATE_SYNCS reducers wrote to it */
    string_map sources;    /* of the files */
    mr_buffer files;       /* of output_file */
    string_map folders;    /* those that hold the files, "" included, once a committer needs them */
    const char *joint_id;  /* during a joint commit; otherwise NULL */

    /* For rename_committer. */
    char *assembled; /* the folder in `staging` that will be the output */
    char *backup;    /* the folder that holds an earlier output during an --overwrite */
    bool has_backup; /* that folder may exist */
    bool is_moving;  /* a joint commit has begun its renames */

    /* Between destination_begin_claim and destination_end_claim. */
    char *holder; /* the id in our claim */
    lease claim;
    region claim_time;

    struct object_commit *object; /* for object_committer, during the commit */

    /* For change_committer. */
    table_change change;
    mr_buffer inputs; /* see destination_add_inputs */
    bool is_locked;
    int lock_fd; /* on a local disk; otherwise -1 */
};

/* For an output that exists. */
bool destination_may_replace(const destination *self, bool has_success, error *err);
/* These three return false. */
bool destination_refuse_as_foreign(const destination *self, error *err);
bool destination_refuse_as_busy(const destination *self, error *err);
bool destination_fail_as_taken_over(const destination *self, error *err);

/* A new string that no other commit has. */
char *destination_commit_id(const destination *self);

/* output_files.c */

/* Renames, copies or completes one of the output's files. An upload goes only to its own path. */
bool output_file_put(mr_task *task, const destination *output, const output_file *file,
                     const char *to);
/* The same for the files from index `first` up to `end`, each under its name in `folder`. */
bool destination_put_files(const destination *self, const char *folder, size_t first, size_t end,
                           error *err);
/* Adds "" and the other folders in a relative path, outermost first. */
void add_folders_above(string_map *folders, const char *name);
/* From the output's parent up to the anchor. */
void destination_list_parents(const destination *self, string_map *parents);

/* output_claim.c */

/* Names the holder, and calls destination_fence. */
void destination_begin_claim(destination *self);
/* Makes the store refuse the requests that follow once this output's claim has expired; see
 * mr_claim_time. A job may hold several claims. */
void destination_fence(const destination *self);
/* Ends that, and returns `result`. */
bool destination_unfence(bool result);
/* Marks the claim as given up, if it is still there, and calls destination_unfence. */
void destination_end_claim(destination *self);
/* Removes what the holders of dead claims have staged. */
bool destination_unstage_dead(const destination *self, const claims *others, error *err);

static inline size_t destination_file_count(const destination *self)
{
    return self->files.size / sizeof(output_file);
}

static inline const output_file *destination_file(const destination *self, size_t index)
{
    return (const output_file *)self->files.data + index;
}

#endif
