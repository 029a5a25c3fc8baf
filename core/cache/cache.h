/* cache.h - fills the distributed cache before a step's tasks start. */
#ifndef CORE_CACHE_H
#define CORE_CACHE_H

#include "context/task.h"

#define SETTING_CACHE_FOLDER "mrjob.cache.folder"

typedef enum cache_unpacking { UNPACK_NEVER, UNPACK_BY_NAME, UNPACK_IF_POSSIBLE } cache_unpacking;

typedef struct cache_item {
    const char *path;
    const char *alias;
    cache_unpacking unpacking;
} cache_item;

/* `item` is borrowed for the call. Return false to stop. */
typedef bool cache_visit_fn(mr_task *task, void *context, const cache_item *item);

/* Lists what the properties ask to be cached. */
bool cache_visit(mr_task *task, cache_visit_fn *visit, void *context);
/* Copies those items under a local folder, replacing what it held, and names it in the properties.
 * Does nothing if there are none. */
bool cache_prepare(mr_task *task, const char *folder);
/* After that: adds an empty folder to the cache, and copies a file into such a folder. */
bool cache_add_folder(mr_task *task, const char *folder, const char *alias);
bool cache_add_file(mr_task *task, const char *alias, const char *name, const char *path);
/* Fails unless `alias` is a plain file name. */
bool cache_check_alias(mr_task *task, const char *alias);

/* Has `derive` make the file at `path`, unless another task has. */
bool cache_derive_once(mr_task *task, const char *source, const char *path, mr_derive_fn *derive,
                       void *context);
/* Unmaps all that mr_cache_derive has given. */
void cache_unmap_derived(void);

#endif
