#include "io/listing.h"

#include "base/scoped.h"
#include "context/error.h"
#include "context/settings.h"
#include "io/paths.h"
#include "io/table_change.h"

#include <fnmatch.h>

#define IGNORE_SUBFOLDERS "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"

enum { MAX_ALTERNATIVES = 100000, MAX_FOLDER_DEPTH = 256, MAX_PATTERN_SIZE = 16384 };
enum { FLUME_COUNTER_DIGITS = 13 };
enum { MAX_LISTINGS = 50 };

static change_view *view; /* during listing_at_one_time */

static bool collect(mr_task *task, void *context, const char *entry, const mr_file_info *info)
{
    listing_append(context, entry, info);
    return true;
}

bool listing_entries(mr_task *task, listing *self, const char *folder)
{
    size_t start = self->count;
    bool listed = mr_path_list(task, *folder ? folder : ".", collect, self);
    listing_sort_from(self, start);
    return listed;
}

bool listing_has(const listing *entries, const char *entry)
{
    for (size_t low = 0, high = entries->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(entry, listing_at(entries, middle)->path);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

static bool refuse_as_incomplete(mr_task *task, const char *folder)
{
    return mr_fail(task,
                   "%s is incomplete: the commit of the job that writes it is under way or was "
                   "cut short; wait for that job, or run it again",
                   *folder ? folder : ".");
}

/* Fails if a folder's `entries` show that its commit has not finished. */
static bool check_complete(mr_task *task, const listing *entries, const char *folder)
{
    return !listing_has(entries, FIRST_COMMIT_CLAIM) || listing_has(entries, SUCCESS_FILE) ||
           refuse_as_incomplete(task, folder);
}

/* check_complete for the folders above a path, which may be too large to list. It skips those that
 * are also above `checked`. */
static bool check_parents_complete(mr_task *task, const char *path, const char *checked)
{
    if (!*path || path_is_root(path))
        return task_ok(task);
    for (const char *slash = path + path_root_size(path);
         task_ok(task) && (slash = strchr(slash + 1, '/')) && slash[1];) {
        size_t size = (size_t)(slash - path);
        if (strncmp(path, checked, size + 1) == 0)
            continue;
        char *folder = mr_copy(path, size);
        if (path_is_seen_in(task, folder, FIRST_COMMIT_CLAIM) &&
            !path_is_seen_in(task, folder, SUCCESS_FILE))
            refuse_as_incomplete(task, folder);
        free(folder);
    }
    return task_ok(task);
}

bool listing_check_committed(mr_task *task, const char *path)
{
    char *inside = path_join(path, SUCCESS_FILE);
    change_view changes = {0};
    change_view_add_parents(&changes, inside);
    if (check_parents_complete(task, inside, "") && change_view_refresh(task, &changes) &&
        change_view_hides_within(&changes, path))
        refuse_as_incomplete(task, path);
    change_view_free(&changes);
    free(inside);
    return task_ok(task);
}

static bool append_if_present(mr_task *task, listing *self, const char *path)
{
    mr_file_info info;
    if (!mr_path_stat(task, path, &info))
        return false;
    if (info.kind != MR_FILE_MISSING)
        listing_append(self, path, &info);
    return true;
}

/* Appends the entries of `folder` that one component of a pattern matches. */
static bool match_in(mr_task *task, listing *found, const char *folder, const char *component,
                     bool hidden)
{
    if (!strpbrk(component, "*?[\\")) {
        char *path = path_join(folder, component);
        bool ok = append_if_present(task, found, path);
        free(path);
        return ok;
    }
    listing entries = listing_like(found);
    bool ok = listing_entries(task, &entries, folder) &&
              (hidden || check_complete(task, &entries, folder));
    for (size_t i = 0; i < entries.count; i++) {
        listed_file entry = *listing_at(&entries, i);
        if ((hidden || name_is_hidden(component) || !name_is_hidden(entry.path)) &&
            fnmatch(component, entry.path, 0) == 0) {
            entry.path = path_join(folder, entry.path);
            listing_push(found, entry);
        }
    }
    listing_free(&entries);
    return ok;
}

/* For a pattern without braces. */
static bool match_components(mr_task *task, listing *self, const char *pattern, bool hidden)
{
    size_t root_size = path_root_size(pattern);
    root_size += pattern[root_size] == '/';
    listing reached = listing_like(self);
    listing_push(&reached,
                 (listed_file){.path = mr_copy(pattern, root_size), .kind = MR_FILE_FOLDER});
    bool ok = true;
    mr_value rest = mr_string(pattern + root_size);
    for (mr_value field; ok && mr_next_field(&rest, '/', &field);) {
        char *component = mr_copy(field.data, field.size);
        listing next = listing_like(self);
        for (size_t i = 0; ok && i < reached.count; i++) {
            const listed_file *each = listing_at(&reached, i);
            if (each->kind == MR_FILE_FOLDER)
                ok = match_in(task, &next, each->path, component, hidden);
        }
        listing_free(&reached);
        reached = next;
        free(component);
    }
    for (size_t i = 0; i < reached.count; i++)
        listing_push_copy(self, listing_at(&reached, i));
    listing_free(&reached);
    return ok;
}

/* The first of `wanted` that is neither escaped nor inside braces, or NULL. */
static const char *find_outside_braces(const char *at, const char *wanted)
{
    for (int depth = 0; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (depth == 0 && strchr(wanted, *at))
            return at;
        else
            depth += (*at == '{') - (*at == '}' && depth > 0);
    }
    return NULL;
}

/* Adds the patterns that the first pair of braces expands to. Returns false if there is none. */
static bool expand_braces(string_map *patterns, const char *pattern)
{
    const char *open = find_outside_braces(pattern, "{");
    const char *close = open ? find_outside_braces(open + 1, "}") : NULL;
    for (const char *at = open; close && at != close;) {
        const char *end = find_outside_braces(at + 1, ",}");
        char *choice = mr_format("%.*s%.*s%s", (int)(open - pattern), pattern, (int)(end - at - 1),
                                 at + 1, close + 1);
        string_map_add(patterns, choice, strlen(choice));
        free(choice);
        at = end;
    }
    return close != NULL;
}

bool listing_match(mr_task *task, listing *self, const char *pattern, bool hidden)
{
    size_t start = self->count;
    if (!append_if_present(task, self, pattern))
        return false;
    if (self->count > start || !strpbrk(pattern, "*?[{\\"))
        return true;

    string_map patterns = {0};
    string_map_add(&patterns, pattern, strlen(pattern));
    bool ok = true;
    for (size_t i = 0; ok && i < patterns.count; i++) {
        const char *each = patterns.list[i].text;
        if (patterns.count > MAX_ALTERNATIVES || strlen(each) > MAX_PATTERN_SIZE)
            ok = mr_fail(task,
                         "the pattern %.200s expands to more than 100,000 paths or to a path over "
                         "16 KB; use * or a folder",
                         pattern);
        else if (!expand_braces(&patterns, each) && *each)
            ok = match_components(task, self, each, hidden);
    }
    string_map_free(&patterns, NULL);
    listing_sort_from(self, start);
    return ok;
}

/* The folders above the one being read. */
typedef struct ancestor {
    const struct ancestor *above;
    uint64_t identity;
    int depth;
} ancestor;

static bool may_descend(mr_task *task, const listed_file *folder, const ancestor *above)
{
    if (above && above->depth >= MAX_FOLDER_DEPTH)
        return mr_fail(task,
                       "%.500s is more than %d folders deep; give a deeper folder as the input",
                       folder->path, MAX_FOLDER_DEPTH);
    for (; above && folder->identity; above = above->above)
        if (above->identity == folder->identity)
            return mr_fail(task, "%s is a link to a folder that holds it; remove the link",
                           folder->path);
    return true;
}

/* Subfolders of an input are read, unless one of Hadoop's properties turns that off. */
static bool reads_subfolder(mr_task *task, const char *folder, bool is_data_set)
{
    const property *recursive = properties_find(&task->properties, SETTING_RECURSIVE);
    if (mr_property_bool(task, SETTING_RECURSIVE, false))
        return true;
    if (mr_property_bool(task, IGNORE_SUBFOLDERS, false))
        return false;
    return is_data_set || !recursive || recursive->origin == FROM_SITE ||
           mr_fail(task,
                   "%s is a folder, but " SETTING_RECURSIVE
                   " is false; set it to true, or set " IGNORE_SUBFOLDERS "=true",
                   folder);
}

/* If the folder has a record of a change, list it again after reading that record. */
static bool list_folder(mr_task *task, listing *entries, const char *folder, bool all)
{
    if (listing_entries(task, entries, folder) && !all &&
        change_view_add_folder(task, view, folder, listing_has(entries, CHANGE_FILE))) {
        const listing empty = listing_like(entries);
        listing_free(entries);
        *entries = empty;
        listing_entries(task, entries, folder);
    }
    return task_ok(task) && check_complete(task, entries, folder);
}

static bool is_codec_index(mr_task *task, const char *path)
{
    const char *dot = strrchr(path, '.');
    if (!dot || strcmp(dot, ".index") != 0)
        return false;
    SCOPED_FREE char *indexed = mr_copy(path, (size_t)(dot - path));
    const char *extension = strrchr(indexed, '.');
    const mr_codec *codec = extension ? mr_plugin_find(task, MR_PLUGIN_CODEC, extension) : NULL;
    return codec && codec->has_index_files && path_is_seen_in(task, "", indexed);
}

/* Flume puts a dot and a count of milliseconds since 1970 in each name. */
static bool has_flume_counter(const char *name)
{
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
        if (strspn(dot + 1, "0123456789") == FLUME_COUNTER_DIGITS)
            return true;
    return false;
}

bool name_is_in_use(const char *path, const char *suffix)
{
    const char *end = suffix ? suffix : IN_USE_SUFFIX;
    return *end && strlen(path) > strlen(end) &&
           strcmp(path + strlen(path) - strlen(end), end) == 0 &&
           (suffix || has_flume_counter(basename(path)));
}

/* Such a file may be renamed at any time, so it may already be missing. */
static bool passes_over(listing *self, const listed_file *entry)
{
    bool is_in_use =
        entry->kind != MR_FILE_FOLDER && name_is_in_use(entry->path, self->in_use_suffix);
    self->in_use_count += is_in_use;
    return is_in_use;
}

/* An archive's parts are its files end to end, so their records would run into each other. */
static bool check_not_archive(mr_task *task, const listing *entries, const char *folder)
{
    return !listing_has(entries, "_masterindex") || !listing_has(entries, "_index") ||
           mr_fail(task, "%s is a Hadoop archive; read its files as har:///PATH/NAME.har", folder);
}

/* NOLINTNEXTLINE(misc-no-recursion): may_descend bounds it */
static bool add_tree(mr_task *task, listing *self, const listed_file *top,
                     const mr_input_format *format, bool all, const ancestor *above)
{
    if (all ? top->kind != MR_FILE_REGULAR && top->kind != MR_FILE_FOLDER
            : change_view_hides(view, top->path) || is_codec_index(task, top->path))
        return true;
    if (top->kind == MR_FILE_MISSING)
        return mr_fail(task, "the input %s is a broken symbolic link; fix or remove it", top->path);
    if (top->kind == MR_FILE_OTHER && above)
        return mr_fail(task, "%s is a pipe, socket or device; move it, or name it as an input",
                       top->path);
    if (top->kind != MR_FILE_FOLDER) {
        listed_file file = *top;
        if (!all && file.kind == MR_FILE_REGULAR &&
            ((!above && path_is_descriptor(file.path)) ||
             path_misreports_size(task, file.path, file.size)))
            file.kind = MR_FILE_OTHER;
        listing_push_copy(self, &file);
        return all || task_ok(task);
    }

    const char *data = format && format->data_file ? format->data_file(task, top->path) : NULL;
    if (above && !all && !reads_subfolder(task, top->path, data != NULL))
        return task_ok(task);
    listing entries = listing_like(self);
    const ancestor here = {above, top->identity, above ? above->depth + 1 : 1};
    bool ok = task_ok(task) && may_descend(task, top, above) &&
              list_folder(task, &entries, top->path, all) &&
              (all || check_not_archive(task, &entries, top->path));
    for (size_t i = 0; ok && i < entries.count; i++) {
        listed_file entry = *listing_at(&entries, i);
        if (data ? strcmp(entry.path, data) != 0 : !all && name_is_hidden(entry.path))
            continue;
        if (!all && passes_over(self, &entry))
            continue;
        entry.path = path_join(top->path, entry.path);
        ok = add_tree(task, self, &entry, format, all, &here);
        free(entry.path);
    }
    listing_free(&entries);
    return ok;
}

/* A shell that expands a wildcard passes the commit's own files too. */
static bool is_marker(const listed_file *file)
{
    const char *name = basename(file->path);
    return file->kind == MR_FILE_REGULAR &&
           ((!file->size && strcmp(name, SUCCESS_FILE) == 0) || strcmp(name, CHANGE_FILE) == 0);
}

static bool add_input(mr_task *task, listing *self, const char *input,
                      const mr_input_format *format)
{
    listing matches = listing_like(self);
    bool ok = listing_match(task, &matches, input, false);
    if (ok && !matches.count)
        ok = mr_fail(task, "the input %s %s; check the path", input,
                     strpbrk(input, "*?[{") ? "matches no file" : "does not exist");
    for (size_t i = 0; ok && i < matches.count; i++) {
        const listed_file *match = listing_at(&matches, i);
        const char *previous = self->count ? listing_at(self, self->count - 1)->path : "";
        change_view_add_parents(view, match->path);
        if (!is_marker(match) && (strcmp(match->path, input) == 0 || !passes_over(self, match)))
            ok = check_parents_complete(task, match->path, previous) &&
                 add_tree(task, self, match, format, false, NULL);
    }
    listing_free(&matches);
    return ok;
}

bool listing_at_one_time(mr_task *task, bool (*list)(mr_task *task, void *context), void *context)
{
    change_view changes = {0};
    view = &changes;
    for (int tries = 1; task_ok(task); tries++) {
        /* A listing may also fail because a change removed a folder under it. */
        error failure;
        bool listed = error_catch(&failure, list(task, context));
        bool is_outdated = change_view_refresh(task, &changes);
        if (change_view_incomplete(&changes))
            refuse_as_incomplete(task, change_view_incomplete(&changes));
        if (!is_outdated && !listed && task_ok(task))
            error_throw(task, &failure);
        if (!is_outdated)
            break;
        if (tries == MAX_LISTINGS)
            mr_fail(task, "other jobs keep changing the input while it is listed; run this job "
                          "again, or name only the partitions that it needs");
    }
    view = NULL;
    change_view_free(&changes);
    return task_ok(task);
}

typedef struct one_input {
    const char *path;
    const mr_input_format *format;
    const listing *whole;
    listing files;
} one_input;

static bool list_one_input(mr_task *task, void *context)
{
    one_input *self = context;
    listing_free(&self->files);
    self->files = listing_like(self->whole);
    self->files.in_use_suffix = self->whole->in_use_suffix;
    return add_input(task, &self->files, self->path, self->format);
}

bool listing_add(mr_task *task, listing *self, const char *input, const mr_input_format *format)
{
    if (view)
        return add_input(task, self, input, format);
    one_input found = {input, format, .whole = self};
    bool ok = listing_at_one_time(task, list_one_input, &found);
    for (size_t i = 0; ok && i < found.files.count; i++)
        listing_push_copy(self, listing_at(&found.files, i));
    listing_free(&found.files);
    return ok;
}

bool listing_add_all(mr_task *task, listing *self, const char *path)
{
    listing top = {0};
    bool ok = append_if_present(task, &top, path) &&
              (!top.count || add_tree(task, self, top.files, NULL, true, NULL));
    listing_free(&top);
    return ok;
}
