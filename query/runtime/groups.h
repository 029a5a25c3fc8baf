/*
 * groups.h - hash aggregation.
 *
 * A map aggregates into a table that fits the CPU's cache, and sends its groups on whenever it is
 * full. It goes unused for a while if it merges few rows, and grows if the same groups come again.
 * A reducer merges the groups of one partition at a time. A group is a record whose values are the
 * aggregates' states and then the packed keys.
 */
#ifndef SQL_GROUPS_H
#define SQL_GROUPS_H

#include "query/runtime/batches.h"

/* Where a group's states start. */
enum { SQL_STATES = 16, SQL_SPILL_WAYS = 16, SQL_SKETCH_SIZE = 256 };

/* The part of a state that grows, such as collect_list's values. It starts zeroed. */
typedef struct sql_bytes {
    char *data;
    uint32_t size;
    uint32_t capacity;
} sql_bytes;

/* Gives room for `extra` more bytes. Write there, then add what was written to .size. */
char *sql_bytes_reserve(sql_bytes *self, size_t extra);

typedef struct sql_groups {
    /* Set these before sql_groups_open. */
    size_t states_size;
    const size_t *growing; /* the offset of each sql_bytes among the states */
    size_t growing_count;

    /* A slot is 0, or half of a group's hash above its place: 1 more than its offset in words. */
    uint64_t *slots;
    int shift;
    size_t mask;
    sql_region slot_memory;
    sql_region groups; /* as they came */
    size_t size;
    size_t room;       /* up to this size, a group can be added without any other check */
    size_t free_slots; /* and only this many can */
    size_t count;
    mr_arena memory; /* for the parts that grow */
    size_t used;
    size_t limit;

    /* In a map. */
    sql_writer *out;
    sql_memo places; /* of groups, by the codes of their keys */
    /* Once the table misses the cache, each row becomes a group of its own among these records.
     * They are merged in batches, whose places in the table are loaded all at once. */
    bool defers;
    mr_buffer pending;
    /* If the table has found few rows of one group, this many records go past it. */
    size_t to_pass;
    int64_t rows; /* since it was last empty; adjacent rows of one group count as one */
    uint64_t last_hash;
    char *last_deferred;
    uint64_t sent;
    uint8_t sketch[SQL_SKETCH_SIZE]; /* HyperLogLog, of the groups that were sent */

    /* In a reducer: the groups that found no room, by some bits of their hashes. */
    sql_spill deferred[SQL_SPILL_WAYS];
    mr_buffer waiting; /* of sql_spill */
    sql_spill reading;
    mr_values *blocks;
    uint64_t pass;
} sql_groups;

/* `out` is NULL in a reducer. */
void sql_groups_open(sql_groups *self, sql_writer *out);
/* Lets a map's table hold this many at once, without first seeing that they repeat. */
void sql_expect_groups(sql_groups *self, int64_t count);
/* The table whose memory sql_bytes_reserve takes. Set it before changing a state that grows. */
extern sql_groups *sql_growing_groups;
void sql_groups_close(sql_groups *self);

MR_INLINE size_t sql_first_slot(const sql_groups *self, uint64_t hash)
{
    return hash >> self->shift;
}

MR_INLINE char *sql_group_in(const sql_groups *self, uint32_t place)
{
    return self->groups.data + (size_t)place * 8 - 8;
}

MR_INLINE uint32_t sql_place_of(const sql_groups *self, const char *group)
{
    return (uint32_t)((size_t)(group - self->groups.data) / 8 + 1);
}

/* The next group that may have this hash. Or NULL, and then *slot is free. */
MR_INLINE char *sql_next_group(const sql_groups *self, size_t *slot, uint64_t hash)
{
    for (uint64_t entry; (entry = self->slots[*slot]);) {
        *slot = (*slot + 1) & self->mask;
        if (!((entry ^ hash) >> 32))
            return sql_group_in(self, (uint32_t)entry);
    }
    return NULL;
}

/* Makes room for a group of this size, and gives its slot. A full table in a map is sent on. */
size_t sql_make_room(sql_groups *self, uint64_t hash, size_t size);

/* Adds a group with zeroed states, and room for keys of up to `key_size` bytes. Pack the keys, then
 * call sql_end_group. */
MR_INLINE char *sql_add_group(sql_groups *self, size_t slot, uint64_t hash, size_t states_size,
                              size_t key_size)
{
    size_t size = SQL_STATES + states_size + key_size;
    if (MR_UNLIKELY(self->size + size > self->room || !self->free_slots))
        slot = sql_make_room(self, hash, size);
    char *group = self->groups.data + self->size;
    self->slots[slot] = hash >> 32 << 32 | (self->size / 8 + 1);
    self->free_slots--;
    self->count++;
    memcpy(group, &hash, 8);
    memset(group + 8, 0, SQL_STATES - 8 + states_size);
    return group;
}

MR_INLINE size_t sql_padded(size_t size)
{
    return (size + 7) / 8 * 8;
}

MR_INLINE void sql_end_group(sql_groups *self, char *group, const char *end)
{
    enum { BYTES_OF_SLOTS = 32 };
    size_t size = (size_t)(end - group);
    memcpy(group + 8, &size, 4);
    self->size += sql_padded(size);
    self->used += size + BYTES_OF_SLOTS;
}

/* Starts to load the groups that have these hashes. */
void sql_expect_hashes(const sql_groups *self, const uint64_t *hashes, size_t count);

MR_INLINE void sql_count_row(sql_groups *self, uint64_t hash)
{
    self->rows += hash != self->last_hash;
    self->last_hash = hash;
}

/* The last pending record, if it has this hash. */
MR_INLINE char *sql_last_deferred(const sql_groups *self, uint64_t hash)
{
    return self->last_deferred && sql_record_hash(self->last_deferred) == hash ? self->last_deferred
                                                                               : NULL;
}

/* Adds a pending record, as sql_add_group does. `merge` merges those that there are. */
MR_INLINE char *sql_defer_group(sql_groups *self, uint64_t hash, size_t states_size,
                                size_t key_size, void (*merge)(void))
{
    enum { MAX_PENDING_BYTES = 8 << 10 };
    if (MR_UNLIKELY(self->pending.size > MAX_PENDING_BYTES))
        merge();
    char *group = mr_buffer_reserve(&self->pending, SQL_STATES + states_size + key_size + 8);
    memcpy(group, &hash, 8);
    memset(group + SQL_STATES, 0, states_size);
    return self->last_deferred = group;
}

MR_INLINE void sql_end_deferred(sql_groups *self, char *group, char *end)
{
    size_t size = (size_t)(end - group);
    uint64_t sizes = (uint64_t)size << 32 | sql_padded(size);
    memset(end, 0, 8);
    memcpy(group + 8, &sizes, 8);
    self->pending.size += sql_padded(size);
}

/* Gives the pending records that are to be merged. They last until the next is added. */
sql_records sql_take_pending(sql_groups *self);

/* Sends a map's groups on. */
void sql_send_groups(sql_groups *self);

/* For a map whose states grow: call it before each row. */
MR_INLINE void sql_limit_groups(sql_groups *self)
{
    if (MR_UNLIKELY(self->used > self->limit))
        sql_send_groups(self);
}

/* A reducer makes passes. In each, it merges all the blocks and then reads the groups. */
void sql_merge_start(sql_groups *self, mr_values *blocks);
bool sql_merge_block(sql_groups *self, mr_value *block);
/* Copies a record's states to `states`, which then borrow from it. */
void sql_load_states(const sql_groups *self, const char *record, void *states);
/* Adds a record as a group. If its states grow, they are zeroed and the group is given, for the
 * record to be merged into. If a reducer has no room, the record is kept for a later pass. */
char *sql_merge_new_group(sql_groups *self, size_t slot, const char *record);
/* Empties the table, and returns whether there is another pass. */
bool sql_merge_again(sql_groups *self);

/* Gives the group at an offset, and moves that to the next. NULL after the last. */
MR_INLINE char *sql_take_group(const sql_groups *self, size_t *offset)
{
    if (*offset == self->size)
        return NULL;
    char *group = self->groups.data + *offset;
    *offset += sql_padded(sql_record_size(group));
    return group;
}

/* A grouping set, in a tree whose root is the first. 0 also ends a list of children. */
typedef struct sql_set {
    int64_t mark;
    uint32_t first_child;
    uint32_t next_sibling;
} sql_set;

/* For a reducer that adds a group of each set for each of its own. */
void sql_leave_room_for_sets(sql_groups *self, size_t count);

/* The number of a group's set lies before its states. It starts as 0. */
MR_INLINE uint32_t sql_set_of(const char *group)
{
    return (uint32_t)sql_load(group + SQL_HEADER, 4);
}

MR_INLINE void sql_put_set(char *group, uint32_t set)
{
    memcpy(group + SQL_HEADER, &set, 4);
}

/* For a group whose states do not grow. */
void sql_send_group(sql_writer *out, const char *group);
/* Gives a copy, which stays in place while groups are added. It lasts until the next call. */
char *sql_hold_group(sql_groups *self, const char *group);

#endif
