#include "work.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/scoped.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#define INPUT_COUNTERS "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter"

/* Opening a file takes about as long as copying this many bytes. */
enum { ITEM_WEIGHT = 32 << 10 };

/* Files mostly have the owner of the one before. */
typedef struct last_name {
    uint32_t id;
    char text[256];
} last_name;

static const char *name_of(uint32_t id, bool is_group)
{
    static last_name both[2];
    last_name *last = &both[is_group];
    if (*last->text && last->id == id)
        return last->text;
    const struct group *group = is_group ? getgrgid(id) : NULL;
    const struct passwd *user = is_group ? NULL : getpwuid(id);
    if (group || user)
        snprintf(last->text, sizeof last->text, "%s", group ? group->gr_name : user->pw_name);
    else
        snprintf(last->text, sizeof last->text, "%u", id);
    last->id = id;
    return last->text;
}

work_item work_item_for(const char *from, const char *to, const mr_file_info *info)
{
    work_item item = {.from = from, .to = to, .info = *info};
    item.length = item.info.size = info->kind == MR_FILE_REGULAR ? info->size : 0;
    if (!info->owner_name) {
        item.info.owner_name = name_of(info->owner, false);
        item.info.group_name = name_of(info->group, true);
    }
    return item;
}

void work_add(work_list *self, const work_item *item)
{
    const mr_file_info *info = &item->info;
    const char *const strings[] = {item->from, item->to, item->extra, info->owner_name,
                                   info->group_name};
    const uint64_t numbers[] = {
        item->action, item->offset,      item->length, info->kind,
        info->mode,   info->replication, info->size,   (uint64_t)info->modified_ns};
    for (size_t i = 0; i < sizeof strings / sizeof *strings; i++)
        wire_put_string(&self->items, strings[i]);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        wire_put_number(&self->items, numbers[i]);
    self->weight += item->length + ITEM_WEIGHT;
}

bool work_next(wire *items, work_item *item)
{
    if (!wire_more(items))
        return false;
    *item = (work_item){.from = wire_string(items)};
    item->to = wire_string(items);
    item->extra = wire_string(items);
    item->info.owner_name = wire_string(items);
    item->info.group_name = wire_string(items);
    item->action = (unsigned)wire_number(items);
    item->offset = wire_number(items);
    item->length = wire_number(items);
    item->info.kind = (mr_file_kind)wire_number(items);
    item->info.mode = (uint32_t)wire_number(items);
    item->info.replication = (uint32_t)wire_number(items);
    item->info.size = wire_number(items);
    item->info.modified_ns = (int64_t)wire_number(items);
    return !items->broken;
}

/* Cuts the total weight into equal shares. An item goes to the share that holds its midpoint. */
void work_split(const work_list *self, uint64_t count, const mr_split *whole, mr_splits *splits)
{
    const uint64_t share = self->weight / size_max(count, 1) + 1;
    mr_split split = *whole;
    split.path = ""; /* its items may come from any source, so a failure must not blame one */
    split.start = split.length = 0;
    split.detail = self->items.data;
    uint64_t current = 0;
    wire items = wire_over(self->items.data, self->items.size);
    for (bool more = true; more;) {
        const char *start = items.at;
        work_item item = {0};
        more = work_next(&items, &item);
        const uint64_t weight = item.length + ITEM_WEIGHT;
        const uint64_t next = (split.start + split.length + weight / 2) / share;
        if (split.length && (!more || next != current)) {
            split.detail_size = (size_t)(start - (const char *)split.detail);
            splits->add(splits, &split);
            split.start += split.length;
            split.length = 0;
            split.detail = start;
        }
        split.length += weight;
        current = next;
    }
}

bool work_describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    description->key_type = mr_type_named(task, "NullWritable");
    description->value_type = mr_type_named(task, "BytesWritable");
    return !mr_failed(task);
}

typedef struct work_reader {
    wire items;
    uint64_t done;
} work_reader;

void *work_open(mr_task *task, const mr_split *split)
{
    return mr_copy(&(work_reader){wire_over(split->detail, split->detail_size), 0},
                   sizeof(work_reader));
}

/* One item in a batch, so that progress moves with each file. */
bool work_read(mr_task *task, void *reader, mr_batch *batch)
{
    work_reader *self = reader;
    const char *start = self->items.at;
    work_item item;
    batch->consumed = self->done;
    if (!work_next(&self->items, &item))
        return true;
    batch->offsets[0] = self->done;
    batch->records[batch->count++] =
        (mr_record){mr_null(), mr_bytes(start, (size_t)(self->items.at - start))};
    self->done += item.length + ITEM_WEIGHT;
    /* The engine counts a split's whole length as read. */
    mr_count(task, INPUT_COUNTERS, "BYTES_READ", -ITEM_WEIGHT);
    return true;
}

work_item work_item_of(mr_value record)
{
    wire bytes = wire_over(record.data, record.size);
    work_item item = {0};
    work_next(&bytes, &item);
    return item;
}

static bool fail_as_changed(mr_task *task, const char *path)
{
    return mr_fail(task, "%s changed while it was copied; try again once nothing writes to it",
                   path);
}

static void keep_to_rate(uint64_t rate, size_t size, int64_t started_ms)
{
    int64_t early_ms = rate ? started_ms + (int64_t)(size * 1000 / rate) - clock_ms() : 0;
    if (early_ms > 0)
        usleep((useconds_t)early_ms * 1000);
}

bool read_range(mr_task *task, const char *path, uint64_t size, const work_item *range,
                mr_file *copy, uint64_t rate, uint32_t *sum)
{
    mr_file *file = mr_file_open(task, path);
    bool ok = file && (mr_file_size(file) == size || fail_as_changed(task, path));
    SCOPED_FREE char *chunk = mr_resize(NULL, size_min(range->length, CHUNK_SIZE), 1);
    if (ok)
        mr_file_expect(file, range->offset, range->length);
    *sum = 0;
    for (uint64_t done = 0; ok && done < range->length; done += CHUNK_SIZE) {
        const int64_t started_ms = clock_ms();
        const size_t wanted = size_min(range->length - done, CHUNK_SIZE);
        ok = (mr_file_read(file, range->offset + done, chunk, wanted) == (int64_t)wanted ||
              fail_as_changed(task, path)) &&
             (!copy || mr_file_write(copy, chunk, wanted));
        *sum = ok ? checksum_extend(*sum, chunk, wanted) : 0;
        keep_to_rate(rate, wanted, started_ms);
        mr_progress(task);
    }
    return mr_file_close(file) && ok;
}

bool check_unchanged(mr_task *task, const work_item *item)
{
    mr_file_info now;
    return mr_path_stat(task, item->from, &now) &&
           ((now.size == item->info.size && now.modified_ns == item->info.modified_ns) ||
            fail_as_changed(task, item->from));
}
