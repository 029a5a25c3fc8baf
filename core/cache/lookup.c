/* lookup.c - key lookups over cached files, each built once and then shared. */
#include "cache/cache.h"
#include "cache/lookup_file.h"
#include "context/task_thread.h"
#include "shuffle/values.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { EXPECTED = MR_LOOK_AHEAD / 2 };

struct mr_lookup {
    value_source found;
    mr_task *task;
    lookup_file file;
    const mr_type *key_type; /* NULL if it is empty */
    uint32_t value_tag;
    uint64_t next; /* the offsets of the current key's records; 0 once they are used up */
    uint64_t last;
    mr_value value;
    mr_buffer converted;
    uint64_t expected[EXPECTED]; /* hashes whose slots are being prefetched */
    size_t oldest;
};

static bool next_value(value_source *source)
{
    mr_lookup *self = (mr_lookup *)source;
    if (!self->next)
        return false;
    pair stored = lookup_pair(&self->file, self->next);
    self->value = value_decode(self->value_tag, stored.value, stored.value_size);
    source->values = (mr_values){&self->value, &self->value + 1};
    self->next = self->next == self->last ? 0 : lookup_link(&self->file, self->next);
    return true;
}

static inline bool encode_key(mr_lookup *self, mr_value key, char *word, pair *out)
{
    if (!self || !self->key_type || !task_check_thread("mr_lookup_find"))
        return false;
    if (MR_UNLIKELY(key.tag != self->key_type->tag)) {
        if (!task_ok(self->task))
            return false;
        if (!mr_convert(self->task, self->key_type, &key, &self->converted)) {
            mr_fail_context(self->task, "looking up a key");
            return false;
        }
    }
    out->key = value_encode(lookup_key(key), word, &out->key_size);
    return true;
}

mr_values *mr_lookup_find(mr_lookup *table, mr_value key)
{
    static mr_lookup none = {.found.refill = next_value};
    char word[VALUE_WORD_SIZE];
    pair wanted;
    if (!encode_key(table, key, word, &wanted))
        return &none.found.values;
    table->last = *lookup_slot(&table->file, &wanted, lookup_hash(&wanted)) & OFFSET_MASK;
    uint64_t first = table->last ? lookup_link(&table->file, table->last) : 0;
    table->next = first ? first : table->last;
    table->found.key = key;
    table->found.values = (mr_values){0};
    next_value(&table->found);
    return &table->found.values;
}

/* Two steps: this key's slot is prefetched now, and its record in a later call, once the slot is
 * cached. */
void mr_lookup_expect(mr_lookup *table, mr_value key)
{
    char word[VALUE_WORD_SIZE];
    pair wanted;
    if (!encode_key(table, key, word, &wanted))
        return;
    const lookup_file *file = &table->file;
    uint64_t earlier = table->expected[table->oldest];
    uint64_t hash = table->expected[table->oldest] = lookup_hash(&wanted);
    table->oldest = table->oldest + 1 == EXPECTED ? 0 : table->oldest + 1;
    __builtin_prefetch(lookup_home(file, hash));
    __builtin_prefetch(lookup_home(file, hash) + 2);
    const char *record =
        file->mapped.data +
        (*lookup_candidate(file, lookup_home(file, earlier), earlier) & OFFSET_MASK);
    __builtin_prefetch(record);
    __builtin_prefetch(record + 48);
}

/* The path is the same in every process, wherever the job's library was loaded. */
static char *table_path(mr_task *task, const char *item, const lookup_source *source)
{
    void *address;
    memcpy(&address, &source->map, sizeof address);
    Dl_info library = {.dli_fname = ""};
    if (source->map)
        dladdr(address, &library);
    mr_buffer identity = {0};
    mr_buffer_printf(&identity, "%s\n%s\n%s\n%" PRIuPTR, item, source->format, library.dli_fname,
                     (uintptr_t)address - (uintptr_t)library.dli_fbase);
    for (const char *const *option = source->options; option && *option; option++)
        mr_buffer_append(&identity, *option, strlen(*option) + 1);
    uint64_t hash = lookup_hash(&(pair){.key = identity.data, .key_size = (uint32_t)identity.size});
    mr_buffer_free(&identity);
    return mr_format("%s-lookup-%016" PRIx64, mr_cache_folder(task), hash);
}

/* Codecs and tables of text are known by extension, which an alias such as #right hides. So this
 * links the file in `*source` under its original extension, and puts that path there. */
static bool restore_extension(mr_task *task, void *source, const cache_item *item)
{
    char **path = source;
    const char *extension = strchr(basename(item->path), '.');
    if (strcmp(item->alias, basename(*path)) != 0 || strchr(item->alias, '.') || !extension)
        return true;
    char *named = mr_format("%s-%s%s", mr_cache_folder(task), item->alias, extension);
    bool is_linked = link(*path, named) == 0 || errno == EEXIST;
    free(is_linked ? *path : named);
    if (is_linked)
        *path = named;
    return false;
}

static bool build_table(mr_task *task, void *context, const char *item_path, const char *path)
{
    lookup_source source = *(lookup_source *)context;
    char *named = mr_format("%s", item_path);
    bool is_named = cache_visit(task, restore_extension, &named);
    source.path = named;
    bool is_built = is_named && lookup_file_build(task, path, &source);
    free(named);
    return is_built;
}

static void read_types(mr_lookup *self)
{
    if (self->file.slot_count == 1)
        return;
    wire in = wire_over(self->file.mapped.data, self->file.mapped.size);
    self->key_type = mr_type_named(self->task, wire_string(&in));
    const mr_type *value_type = mr_type_named(self->task, wire_string(&in));
    self->value_tag = value_type ? value_type->tag : MR_NULL;
}

mr_lookup *mr_cache_lookup(mr_task *task, const char *item, const char *format, mr_map_fn *map)
{
    return mr_cache_lookup_with(task, item, format, NULL, map);
}

mr_lookup *mr_cache_lookup_with(mr_task *task, const char *item, const char *format,
                                const char *const *options, mr_map_fn *map)
{
    static mr_buffer opened; /* of mr_lookup *, which the task owns */
    const lookup_source source = {mr_cache_path(task, item), format ? format : "keyvalue", options,
                                  map};
    if (!source.path)
        return NULL;
    mr_lookup *self = mr_alloc(sizeof *self);
    mr_buffer_append(&opened, &self, sizeof(mr_lookup *));
    self->task = task;
    self->found.refill = next_value;

    char *path = table_path(task, item, &source);
    cache_derive_once(task, source.path, path, build_table, (void *)&source);
    if (task_ok(task) && lookup_file_map(task, &self->file, path, false))
        read_types(self);
    free(path);
    return task_ok(task) ? self : NULL;
}
