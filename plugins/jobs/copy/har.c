/*
 * har.c - writes a Hadoop archive, in version 3 of its format.
 *
 * Each map puts its files end to end in part-N, and emits a line about each. The one reducer gets
 * the lines in the order of their names' hashes. It writes them to _index, and the hashes and
 * offsets of each 1,000 lines to _masterindex.
 */
#include "base/bounds.h"
#include "base/percent.h"
#include "base/scoped.h"
#include "base/utf8.h"
#include "common/text/java_utf.h"
#include "tree.h"
#include "work.h"

#include <inttypes.h>

#define PARENT "har.parent.path"
#define PART_SIZE "har.partfile.size"

enum { DEFAULT_PART_SIZE = 512 << 20, LINES_PER_BLOCK = 1000 };

/* As Java's URLEncoder. */
static void encode(mr_buffer *out, const char *text)
{
    percent_encode(out, text, "-_.*", PERCENT_FORM);
}

static struct {
    const char *parent;
    int64_t sources_seen;
    string_map names;
    string_map above; /* the folders above the sources; each item is a string_map of entries */
    work_list work;
} plan;

/* A folder's `extra` is its entries, as the index lists them. */
static void add_item(const char *path, const char *name, const mr_file_info *info,
                     const string_map *entries)
{
    SCOPED(mr_buffer_free) mr_buffer listed = {0};
    for (size_t i = 0; entries && i < entries->count; i++) {
        encode(&listed, entries->list[i].text);
        mr_buffer_printf(&listed, " ");
    }
    work_item item = work_item_for(path, name, info);
    item.extra = listed.data;
    work_add(&plan.work, &item);
}

static bool add_node(mr_task *task, void *context, const tree_node *node)
{
    SCOPED_FREE char *name = join_path(context, node->name);
    if (!utf8_is_valid(mr_string(name)))
        return mr_fail(task, "a name in an archive must be UTF-8; rename %s", node->path);
    /* One source may lie inside another. */
    if (string_map_add_number(&plan.names, name, 0))
        add_item(node->path, name, node->info, node->entries);
    return true;
}

static void note_folders_above(const char *name)
{
    for (const char *slash = name; slash && slash[1]; slash = strchr(slash + 1, '/')) {
        string_entry *folder =
            string_map_add(&plan.above, name, size_max((size_t)(slash - name), 1));
        if (!folder->item)
            folder->item = mr_alloc(sizeof(string_map));
        string_map_add(folder->item, slash + 1, strcspn(slash + 1, "/"));
    }
}

static bool add_folders_above(mr_task *task)
{
    for (size_t i = 0; i < plan.above.count; i++) {
        const string_entry *folder = &plan.above.list[i];
        SCOPED_FREE char *path = join_path(plan.parent, folder->text + 1);
        mr_file_info info;
        if (!mr_path_stat(task, path, &info))
            return false;
        if (string_map_add_number(&plan.names, folder->text, 0))
            add_item(path, folder->text, &info, folder->item);
    }
    return true;
}

static bool split(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    plan.parent = mr_property(task, PARENT, "");
    if (!*plan.parent || !mr_starts_with(mr_string(whole->path), plan.parent))
        return mr_fail(task, "start this job with `mrjob archive`");
    const char *below = whole->path + strlen(plan.parent);
    SCOPED_FREE char *name = mr_format("/%s", below + strspn(below, "/"));
    note_folders_above(name);
    if (!tree_walk(task, whole->path, add_node, name))
        return false;
    if (++plan.sources_seen < mr_property_long(task, SOURCE_COUNT, 1))
        return true;
    if (!add_folders_above(task))
        return false;
    const uint64_t part_size = size_max(mr_property_size(task, PART_SIZE, DEFAULT_PART_SIZE), 1);
    work_split(&plan.work, plan.work.weight / part_size + 1, whole, splits);
    return !mr_failed(task);
}

static mr_file *create_in_archive(mr_task *task, const char *name)
{
    SCOPED_FREE char *path = join_path(mr_info(task)->output_dir, name);
    return mr_file_create(task, path, MR_FINAL);
}

static void open_part(mr_task *task)
{
    SCOPED_FREE char *name = mr_format("part-%d", mr_info(task)->number);
    mr_set_state(task, create_in_archive(task, name));
    mr_blame_record(task, false);
}

static void close_part(mr_task *task)
{
    mr_file_close(mr_state(task));
}

/* They are encoded twice. */
static void append_attributes(mr_buffer *line, const mr_file_info *info)
{
    SCOPED(mr_buffer_free) mr_buffer text = {0};
    mr_buffer_printf(&text, "%" PRId64 " %u ", info->modified_ns / 1000000, info->mode & 01777U);
    encode(&text, info->owner_name);
    mr_buffer_push(&text, ' ');
    encode(&text, info->group_name);
    encode(line, text.data);
}

static void map(mr_task *task, mr_value key, mr_value value)
{
    const work_item item = work_item_of(value);
    mr_file *part = mr_state(task);
    SCOPED(mr_buffer_free) mr_buffer line = {0};
    encode(&line, item.to);
    if (item.info.kind == MR_FILE_FOLDER) {
        mr_buffer_printf(&line, " dir ");
        append_attributes(&line, &item.info);
        mr_buffer_printf(&line, " 0 0 %s\n", item.extra ? item.extra : "");
    } else {
        mr_buffer_printf(&line, " file part-%d %" PRIu64 " %" PRIu64 " ", mr_info(task)->number,
                         mr_file_size(part), item.length);
        append_attributes(&line, &item.info);
        mr_buffer_printf(&line, " \n");
        if (!read_range(task, item.from, item.length, &item, part, 0, &(uint32_t){0}) ||
            !check_unchanged(task, &item))
            return;
    }
    mr_emit(task, mr_long(java_string_hash(mr_string(item.to)) & INT32_MAX),
            mr_text(line.data, line.size));
}

static struct {
    mr_file *lines;
    mr_buffer master;
    uint64_t count;
    int64_t first_hash, last_hash;
    uint64_t block_start;
} indexes;

static void open_index(mr_task *task)
{
    indexes.lines = create_in_archive(task, "_index");
    mr_buffer_printf(&indexes.master, "3 \n");
}

static void end_block(void)
{
    const uint64_t end = mr_file_size(indexes.lines);
    mr_buffer_printf(&indexes.master, "%" PRId64 " %" PRId64 " %" PRIu64 " %" PRIu64 " \n",
                     indexes.first_hash, indexes.last_hash, indexes.block_start, end);
    indexes.first_hash = indexes.last_hash;
    indexes.block_start = end;
}

static void reduce(mr_task *task, mr_value hash, mr_values *lines)
{
    indexes.last_hash = mr_as_long(hash);
    for (mr_value line;
         mr_next(lines, &line) && mr_file_write(indexes.lines, line.data, line.size);)
        if (++indexes.count % LINES_PER_BLOCK == 0)
            end_block();
}

static void close_index(mr_task *task)
{
    if (indexes.count % LINES_PER_BLOCK)
        end_block();
    SCOPED_FREE char *path = join_path(mr_info(task)->output_dir, "_masterindex");
    if (mr_file_close(indexes.lines) && !mr_failed(task))
        mr_file_save(task, path, 0, indexes.master.data, indexes.master.size);
    mr_buffer_free(&indexes.master);
}

MR_INPUT_FORMAT(.name = "har-sources", .summary = "the files that go into a Hadoop archive",
                .owns_inputs = true, .describe = work_describe, .split = split, .open = work_open,
                .read = work_read, .close = free);

static const mr_property_doc properties[] = {
    {PART_SIZE, "512M", "About how much a map puts in its part, counting 32K more for each file."},
    {0}};

MR_JOB(.name = "har", .summary = "the job behind `mrjob archive`", .properties = properties,
       .input_format = "har-sources", .output_format = "null", .map_setup = open_part, .map = map,
       .map_cleanup = close_part, .reduce_setup = open_index, .reduce = reduce,
       .reduce_cleanup = close_index, .key_type = "IntWritable", .value_type = "Text",
       .reducers = 1);
