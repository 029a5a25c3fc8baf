/* distcp_plan.c - the coordinator's part: what to copy where, and the commit. */
#include "base/bounds.h"
#include "base/scoped.h"
#include "base/words.h"
#include "distcp.h"
#include "tree.h"

#include <inttypes.h>
#include <stdio.h>

enum { RANGE_UNIT = 8 << 20, DEFAULT_RANGE_SIZE = 256 << 20, MAX_RANGES = 10000 };

/* It lasts from the first split to the commit. */
static struct {
    const char *target;
    const mr_filesystem *system;
    mr_file_kind target_kind;
    char *work_folder;
    bool updates, overwrites;
    int64_t sources_seen;
    string_map present; /* the target's paths that were listed; each item is an mr_file_info */
    string_map wanted;  /* the paths that the sources go to; each number is an mr_file_kind */
    work_list work;
    work_list folders;
    work_list joined; /* an item's `extra` begins its pieces' paths, and `length` is their size */
} plan;

static char *parent_of(const char *path)
{
    return mr_copy(path, size_max((size_t)(strrchr(path, '/') - path), 1));
}

static char *piece_path(const work_item *file, uint64_t offset)
{
    return mr_format("%s%" PRIu64, file->extra, offset);
}

/* 0 to copy a file whole. Between two local paths, joining would cost more than ranges save. */
static uint64_t range_size(mr_task *task, const work_item *file)
{
    const bool is_local = *file->from == '/' && *file->to == '/';
    const uint64_t given = mr_property_size(task, RANGE_SIZE, is_local ? 0 : DEFAULT_RANGE_SIZE);
    uint64_t size = size_max(size_min(given, UINT64_C(4) << 30), file->length / MAX_RANGES + 1);
    size = (size + RANGE_UNIT - 1) / RANGE_UNIT * RANGE_UNIT;
    return given && plan.system->join && file->length >= 2 * size ? size : 0;
}

static void add_ranges(work_item file, uint64_t size)
{
    SCOPED_FREE char *stem = mr_format("%s/range-%zu-", plan.work_folder, plan.wanted.count);
    file.extra = stem;
    file.length = size;
    work_add(&plan.joined, &file);
    work_item range = file;
    range.action = COPY_RANGE;
    for (; range.offset < file.info.size; range.offset += size) {
        SCOPED_FREE char *piece = piece_path(&file, range.offset);
        range.extra = piece;
        range.length = size_min(size, file.info.size - range.offset);
        work_add(&plan.work, &range);
    }
}

static copy_action action_for(mr_task *task, const mr_file_info *source, const mr_file_info *old)
{
    if (!old || plan.overwrites || (plan.target_kind == MR_FILE_REGULAR && !plan.updates))
        return COPY_WHOLE;
    if (!plan.updates)
        return SKIP;
    if (old->size != source->size)
        return COPY_WHOLE;
    if (!mr_property_bool(task, SKIP_CHECKSUMS, false))
        return COPY_IF_DIFFERENT;
    /* Stores keep times to different precisions. */
    return old->modified_ns / 1000000000 >= source->modified_ns / 1000000000 ? SKIP : COPY_WHOLE;
}

static bool note_present(mr_task *task, const char *folder)
{
    string_map entries = {0};
    bool ok = folder_entries(task, folder, &entries);
    for (const string_entry *each = entries.list; each < entries.list + entries.count; each++) {
        SCOPED_FREE char *path = join_path(folder, each->text);
        string_entry *noted = string_map_add(&plan.present, path, strlen(path));
        free(noted->item);
        noted->item = each->item;
    }
    string_map_free(&entries, NULL);
    return ok;
}

static const char *kind_name(mr_file_kind kind)
{
    return kind == MR_FILE_FOLDER ? "a folder" : kind == MR_FILE_REGULAR ? "a file" : "neither";
}

static bool add_node(mr_task *task, void *context, const tree_node *node)
{
    SCOPED_FREE char *to = join_path(context, node->name);
    const mr_file_kind kind = node->info->kind;
    const string_entry *found = string_map_find(&plan.present, to, strlen(to));
    const mr_file_info *old = found ? found->item : NULL;
    if (old && old->kind != kind)
        return mr_fail(task, "%s is %s, but %s is %s; remove that first", node->path,
                       kind_name(kind), to, kind_name(old->kind));
    if (!string_map_add_number(&plan.wanted, to, (int)kind))
        return (kind == MR_FILE_FOLDER &&
                string_map_find_number(&plan.wanted, mr_string(to)) == (int)kind) ||
               mr_fail(task, "%s and another source would both be copied to %s", node->path, to);
    work_item item = work_item_for(node->path, to, node->info);
    item.extra = plan.work_folder;
    if (kind == MR_FILE_FOLDER) {
        item.action = MAKE_FOLDER;
        if (!old && !node->entries->count)
            work_add(&plan.work, &item);
        /* As in Hadoop, a target that only receives a folder's contents keeps its attributes. */
        if (node->parent || !(plan.updates || plan.overwrites))
            work_add(&plan.folders, &item);
        return !old || strcmp(to, plan.target) == 0 || note_present(task, to);
    }
    item.action = action_for(task, node->info, old);
    item.length = item.action == SKIP ? 0 : item.length;
    const uint64_t size = item.action == COPY_WHOLE ? range_size(task, &item) : 0;
    if (size)
        add_ranges(item, size);
    else
        work_add(&plan.work, &item);
    return !mr_failed(task);
}

static bool examine_target(mr_task *task, bool becomes_file)
{
    mr_file_info info;
    if (!mr_path_stat(task, plan.target, &info))
        return false;
    plan.target_kind = info.kind;
    if (info.kind != MR_FILE_MISSING)
        string_map_add(&plan.present, plan.target, strlen(plan.target))->item =
            mr_copy(&info, sizeof info);
    if (info.kind == MR_FILE_FOLDER && !note_present(task, plan.target))
        return false;
    SCOPED_FREE char *folder = becomes_file && info.kind != MR_FILE_FOLDER
                                   ? parent_of(plan.target)
                                   : mr_format("%s", plan.target);
    SCOPED_FREE char *name = mr_format(".distcp.tmp.%s", mr_info(task)->job_id);
    plan.work_folder = join_path(folder, name);
    if (plan.system->check_access && !plan.system->check_access(task, plan.work_folder))
        return false;
    return becomes_file || info.kind == MR_FILE_MISSING || info.kind == MR_FILE_FOLDER ||
           mr_fail(task, "%s is a file, so only one file can be copied to it", plan.target);
}

static bool split(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    const int64_t sources = mr_property_long(task, SOURCE_COUNT, 0);
    mr_file_info info;
    if (!sources)
        return mr_fail(task, "start this job with `mrjob distcp`");
    plan.target = mr_property(task, "mapreduce.output.fileoutputformat.outputdir", "");
    plan.system = system_of(task, plan.target);
    plan.updates = mr_property_bool(task, UPDATE, false);
    plan.overwrites = mr_property_bool(task, OVERWRITE, false);
    if (!plan.system || !mr_path_stat(task, whole->path, &info) ||
        (!plan.sources_seen++ &&
         !examine_target(task, sources == 1 && info.kind == MR_FILE_REGULAR)))
        return false;
    /* Hadoop's rule: with -update or -overwrite, a folder's contents go to the target itself. */
    const bool keeps_name = (sources > 1 || plan.target_kind == MR_FILE_FOLDER) &&
                            (info.kind != MR_FILE_FOLDER || !(plan.updates || plan.overwrites));
    const char *name = strrchr(whole->path, '/') + 1;
    SCOPED_FREE char *top = join_path(plan.target, keeps_name ? name : "");
    if (!tree_walk(task, whole->path, add_node, top))
        return false;
    if (plan.sources_seen == sources) {
        const uint64_t default_maps = size_min(plan.work.weight / RANGE_UNIT + 1,
                                               size_max(20, 4 * (uint64_t)splits->workers));
        work_split(&plan.work, (uint64_t)mr_property_long(task, MAX_MAPS, (int64_t)default_maps),
                   whole, splits);
    }
    return !mr_failed(task);
}

static bool join_ranges(mr_task *task, const work_item *file)
{
    SCOPED(words_free) words pieces = {0};
    for (uint64_t offset = 0; offset < file->info.size; offset += file->length)
        words_append(&pieces, piece_path(file, offset));
    SCOPED_FREE char *folder = parent_of(file->to);
    mr_file_info info;
    if (!check_unchanged(task, file) || !remove_crc_file(task, file->to) ||
        (plan.system->rename && !mr_path_make_folder(task, folder, 0)))
        return false;
    if (!plan.system->join(task, file->to, (const char *const *)pieces.list, pieces.count,
                           file->length))
        return mr_fail_context(task, "joining the ranges of %s, which -D " RANGE_SIZE "=0 avoids",
                               file->to);
    return mr_path_stat(task, file->to, &info) &&
           (info.size == file->info.size ||
            mr_fail(task, "%s has %" PRIu64 " bytes instead of %" PRIu64, file->to, info.size,
                    file->info.size)) &&
           preserve(task, file, file->to);
}

static bool delete_missing(mr_task *task)
{
    size_t count = 0;
    for (size_t i = 0; i < plan.present.count && !mr_failed(task); i++) {
        const string_entry *each = &plan.present.list[i];
        if (strcmp(each->text, plan.target) != 0 &&
            !string_map_find(&plan.wanted, each->text, each->size))
            count += remove_crc_file(task, each->text) && mr_path_remove(task, each->text);
    }
    if (count)
        (void)fprintf(stderr, "mrjob: files and folders deleted from the target: %zu\n", count);
    return !mr_failed(task);
}

/* A killed attempt may have left an upload to an object store, which is billed. */
static void abort_uploads(mr_task *task)
{
    work_item item;
    for (wire in = wire_over(plan.work.items.data, plan.work.items.size);
         plan.system->abort_upload && work_next(&in, &item);)
        if (item.length >= 5 << 20 &&
            !plan.system->abort_upload(task, item.action == COPY_RANGE ? item.extra : item.to,
                                       NULL))
            return;
}

/* Inner folders go first, since an outer one may lose the right to be entered. The sync makes the
 * maps' renames durable. */
static bool finish_folders(mr_task *task)
{
    SCOPED(mr_buffer_free) mr_buffer list = {0};
    work_item item;
    for (wire in = wire_over(plan.folders.items.data, plan.folders.items.size);
         work_next(&in, &item);)
        mr_buffer_append(&list, &item, sizeof item);
    for (size_t i = list.size / sizeof item; i-- && !mr_failed(task);) {
        const work_item *folder = (const work_item *)(const void *)list.data + i;
        if (mr_path_sync(task, folder->to))
            preserve(task, folder, folder->to);
    }
    SCOPED_FREE char *top = parent_of(plan.work_folder);
    return !mr_failed(task) && mr_path_sync(task, top);
}

static bool commit(mr_task *task, const mr_output *output, const int *attempts, size_t tasks)
{
    work_item file;
    for (wire in = wire_over(plan.joined.items.data, plan.joined.items.size);
         work_next(&in, &file);)
        if (!join_ranges(task, &file))
            return false;
    bool was_retried = false;
    for (size_t i = 0; i < tasks; i++)
        was_retried |= attempts[i] > 0;
    if (was_retried)
        abort_uploads(task);
    return !mr_failed(task) && mr_path_remove(task, plan.work_folder) &&
           (!mr_property_bool(task, DELETE, false) || delete_missing(task)) && finish_folders(task);
}

static void abort_copy(mr_task *task, const mr_output *output)
{
    abort_uploads(task);
    mr_path_remove(task, plan.work_folder);
}

static void *open_target(mr_task *task, const mr_output *output)
{
    return &plan;
}

static bool write_nothing(mr_task *task, void *writer, const mr_record *records, size_t count)
{
    return true;
}

static bool close_target(mr_task *task, void *writer)
{
    return true;
}

MR_INPUT_FORMAT(.name = "distcp-sources", .summary = "the files that distcp copies",
                .owns_inputs = true, .describe = work_describe, .split = split, .open = work_open,
                .read = work_read, .close = free);

MR_OUTPUT_FORMAT(.name = "distcp-target", .summary = "where distcp copies to", .owns_output = true,
                 .open = open_target, .write = write_nothing, .close = close_target,
                 .commit = commit, .abort = abort_copy);

static const mr_property_doc properties[] = {
    {RANGE_SIZE, "256M; 0 between local paths",
     "A file of at least twice this size is copied in ranges. 0 copies every file whole."},
    {0}};

static const char *const defaults[] = {"mapreduce.map.speculative=false", NULL};

MR_JOB(.name = "distcp", .summary = "the job behind `mrjob distcp`", .properties = properties,
       .input_format = "distcp-sources", .output_format = "distcp-target", .map = distcp_map,
       .reducers = MR_MAP_ONLY, .defaults = defaults);
