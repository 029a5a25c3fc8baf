/* output_claim.c - what the committers that hold a claim (lease.h) on an output share. */
#include "driver/commit/committer.h"

#include <time.h>
#include <unistd.h>

void destination_begin_claim(destination *self)
{
    /* A repair comes before staging, and its claim needs an id too. */
    self->holder = self->staging_id ? mr_format("%s", self->staging_id)
                                    : mr_format("repair_%lld_%d", (long long)time(NULL), getpid());
    self->claim_time = region_map_shared(sizeof *task_current()->claim_time);
    destination_fence(self);
    *task_current()->claim_time = time(NULL);
}

void destination_fence(const destination *self)
{
    task_current()->claim_time = (void *)self->claim_time.data;
}

bool destination_unfence(bool result)
{
    task_current()->claim_time = NULL;
    return result;
}

void destination_end_claim(destination *self)
{
    lease_give_up(&self->claim);
    destination_unfence(true);
    region_unmap(&self->claim_time);
    free(self->holder);
    self->holder = NULL;
}

/* The dead jobs' scratch folders also lead to these files, but may be on another machine. */
bool destination_unstage_dead(const destination *self, const claims *others, error *err)
{
    const string_map *dead = &others->dead_holders;
    bool ok = true;
    for (size_t i = 0; ok && i < dead->count; i++) {
        SCOPED_FREE char *staging = staging_path(self->anchor, dead->list[i].text);
        if (strcmp(dead->list[i].text, self->holder) != 0)
            ok = fs_abort_uploads(staging, err) && fs_remove(staging, NULL, err);
    }
    return ok;
}
