/* loader.c - finds a plugin's table from the name or path that the user gave. */
#include "loader/registry.h"

#include "base/environment.h"
#include "base/nearest.h"
#include "context/settings.h"
#include "context/task_thread.h"
#include "loader/copies.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

const char *program_path(void)
{
    static char *path;
    if (!path && !(path = realpath("/proc/self/exe", NULL)))
        task_fatal("cannot find this program through /proc/self/exe: %s", strerror(errno));
    return path;
}

const char *loader_shipped_folder(void)
{
    static char *folder;
    if (!folder) {
        char *program = mr_format("%s", program_path());
        folder = mr_format("%s/" MR_PLUGIN_DIR, dirname(dirname(program)));
        free(program);
    }
    return folder;
}

bool loader_is_shipped(const char *path)
{
    size_t size = strlen(loader_shipped_folder());
    return strncmp(path, loader_shipped_folder(), size) == 0 && path[size] == '/';
}

bool loader_is_users(const char *path)
{
    return !mr_starts_with(mr_string(path), "/lib") &&
           !mr_starts_with(mr_string(path), "/usr/lib") && !loader_is_shipped(path);
}

const char *loader_folder_at(size_t index)
{
    static string_map folders;
    if (!folders.count) {
        mr_value rest = mr_string(environment_or("MRJOB_PLUGIN_PATH", ""));
        for (mr_value folder; mr_next_field(&rest, ':', &folder);)
            if (folder.size)
                string_map_add(&folders, folder.data, folder.size);
        string_map_add(&folders, loader_shipped_folder(), strlen(loader_shipped_folder()));
    }
    return index < folders.count ? folders.list[index].text : NULL;
}

/* The absolute path of a file in a folder, or NULL if there is none. */
static char *existing(const char *folder, const char *file, const char *extension)
{
    char *path = mr_format("%s/%s%s", folder, file, extension);
    char *absolute = realpath(path, NULL);
    if (!absolute)
        registry_expect_absent(path);
    free(path);
    return absolute;
}

/* The same for a folder of plugins, but faster: it resolves the folder only once. */
static char *existing_plugin(const char *folder, const char *file)
{
    static string_map real_folders;
    string_entry *known = string_map_add(&real_folders, folder, strlen(folder));
    if (!known->item)
        known->item = realpath(folder, NULL);
    char *path = known->item ? mr_format("%s/%s", (const char *)known->item, file) : NULL;
    struct stat found;
    if (path && !strchr(file, '/') && lstat(path, &found) == 0 && S_ISREG(found.st_mode))
        return path;
    free(path);
    return existing(folder, file, "");
}

static char *find_library(mr_task *task, const char *library)
{
    char *path = loader_has_library(library) ? mr_format("%s", library) : realpath(library, NULL);
    if (!path)
        registry_expect_absent(library);
    if (!path && strchr(library, '/')) {
        mr_fail(task, "cannot load %s: %s; check the path", library, strerror(errno));
        return NULL;
    }
    for (size_t i = 0; !path && loader_folder_at(i); i++)
        path = existing(loader_folder_at(i), library, "");
    if (!path)
        mr_fail(
            task,
            "cannot find %s in the current folder, on MRJOB_PLUGIN_PATH or in %s; give its path",
            library, loader_shipped_folder());
    return path;
}

static string_map named_libraries;

const string_map *loader_named_libraries(void)
{
    return &named_libraries;
}

static library_copy_fn *copy_library; /* or NULL */
static bool ignores_copies;

void copies_make_with(library_copy_fn *copy)
{
    copy_library = copy;
}

void copies_ignore(void)
{
    ignores_copies = true;
}

bool copies_are_ignored(void)
{
    return ignores_copies;
}

static const property *find_copy(const mr_task *task, const char *key)
{
    return copies_are_ignored() ? NULL : properties_find(&task->properties, key);
}

char *mr_library_path(mr_task *task, const char *library)
{
    char *key = mr_format(SETTING_LIBRARY_PREFIX "%s", library);
    const property *copy = find_copy(task, key);
    char *path = find_library(task, copy ? copy->value : library);
    if (!copy && copy_library)
        path = copy_library(task, path, key);
    free(key);
    string_entry *entry = path ? string_map_add(&named_libraries, library, strlen(library)) : NULL;
    if (entry && !entry->item)
        entry->item = mr_format("%s", path);
    return path;
}

bool loader_add(mr_task *task, const char *library)
{
    char *path = mr_library_path(task, library);
    bool opened = path && registry_open(task, path);
    free(path);
    return opened;
}

static const mr_plugin *loaded(mr_plugin_kind kind, const char *wanted)
{
    mr_plugin_kind its_kind;
    const mr_plugin *plugin;
    for (size_t i = 0; (plugin = loader_plugin_at(i, &its_kind)); i++)
        if (its_kind == kind && loader_is_named(plugin, wanted))
            return plugin;
    return NULL;
}

typedef struct index_search {
    mr_plugin_kind kind;
    const char *wanted;
    const char *folder;
    char *path;
} index_search;

static bool match_entry(void *context, const index_entry *entry)
{
    index_search *search = context;
    const mr_plugin listed = {.name = entry->name, .aliases = entry->detail};
    if (strcmp(entry->kind, loader_kind_name(search->kind)) == 0 &&
        loader_is_named(&listed, search->wanted))
        search->path = existing_plugin(search->folder, entry->library);
    return !search->path;
}

static const mr_plugin *search_folders(mr_task *task, mr_plugin_kind kind, const char *wanted)
{
    char *key = mr_format(SETTING_LIBRARY_PREFIX "%s %s", loader_kind_name(kind), wanted);
    const property *copy = find_copy(task, key);
    const mr_plugin *plugin =
        copy && registry_open(task, copy->value) ? loaded(kind, wanted) : NULL;
    for (size_t i = 0; !plugin && loader_folder_at(i); i++) {
        index_search search = {.kind = kind, .wanted = wanted, .folder = loader_folder_at(i)};
        index_visit(search.folder, match_entry, &search);
        if (!search.path && !strchr(wanted, '/'))
            search.path = existing(search.folder, wanted, ".so");
        char *path = copy_library ? copy_library(task, search.path, key) : search.path;
        if (path && registry_open(task, path))
            plugin = loaded(kind, wanted);
        free(path);
    }
    free(key);
    return plugin;
}

const void *mr_plugin_find(mr_task *task, mr_plugin_kind kind, const char *wanted)
{
    if (!task_check_thread("mr_plugin_find"))
        return NULL;
    /* Remember the misses: formats look up the extension of every file, and most name no plugin. */
    static string_map unknown[MR_PLUGIN_RUNNER + 1];
    const mr_plugin *plugin = loaded(kind, wanted);
    if (plugin || kind > MR_PLUGIN_RUNNER ||
        string_map_find(&unknown[kind], wanted, strlen(wanted)))
        return plugin;
    plugin = search_folders(task, kind, wanted);
    if (!plugin && task_ok(task))
        string_map_add(&unknown[kind], wanted, strlen(wanted));
    return plugin;
}

const void *loader_owner_of(mr_task *task, mr_plugin_kind kind, const char *uri)
{
    const size_t size = strcspn(uri, ":/");
    if (strncmp(uri + size, "://", 3) != 0)
        return NULL;
    char *scheme = mr_copy(uri, size + 1);
    const void *owner = mr_plugin_find(task, kind, scheme);
    free(scheme);
    return owner;
}

const mr_input_format *loader_input_format(mr_task *task, const mr_input_format *named,
                                           const char *path)
{
    const mr_input_format *owner =
        named && named->delegate ? loader_owner_of(task, MR_PLUGIN_INPUT_FORMAT, path) : NULL;
    return owner ? owner : named;
}

/* The one plugin of its kind in a library, or the one named `member`. */
static const mr_plugin *pick(mr_task *task, mr_plugin_kind kind, const char *path,
                             const char *member)
{
    const mr_plugin *picked = NULL;
    size_t matches = 0;
    mr_buffer choices = {0};
    mr_plugin_kind its_kind;
    const mr_plugin *plugin;
    for (size_t i = 0; (plugin = loader_plugin_at(i, &its_kind)); i++) {
        if (its_kind != kind || strcmp(loader_path_of(plugin), path) != 0)
            continue;
        mr_buffer_printf(&choices, "%s#%s", choices.size ? ", " : "", plugin->name);
        if (!member || loader_is_named(plugin, member)) {
            picked = plugin;
            matches++;
        }
    }
    if (!choices.size)
        mr_fail(task, "%s holds no %s; declare one with %s from mr.h", path, loader_kind_name(kind),
                kind == MR_PLUGIN_JOB ? "MR_JOB" : "its macro");
    else if (matches != 1)
        mr_fail(task, "%s holds %s %s%s%s; add one of these to its path: %s", path,
                matches ? "more than one" : "no", loader_kind_name(kind), member ? " named " : "",
                member ? member : "", choices.data);
    mr_buffer_free(&choices);
    return matches == 1 ? picked : NULL;
}

static const mr_plugin *load_from_library(mr_task *task, mr_plugin_kind kind, const char *text)
{
    char *library = mr_copy(text, strlen(text));
    char *member = strrchr(library, '#');
    if (member && !strchr(member, '/') && access(library, F_OK) != 0)
        *member++ = '\0';
    else
        member = NULL;
    char *path = mr_library_path(task, library);
    const mr_plugin *plugin =
        path && registry_open(task, path) ? pick(task, kind, path, member) : NULL;
    free(path);
    free(library);
    return plugin;
}

/* The shipped plugins of one kind, for a message about a name that none of them has. */
typedef struct known_names {
    mr_plugin_kind kind;
    char *list;
    nearest similar;
} known_names;

static bool list_entry(void *context, const index_entry *entry)
{
    known_names *known = context;
    if (strcmp(entry->kind, loader_kind_name(known->kind)) == 0) {
        char *longer = mr_format("%s %s,", known->list, entry->name);
        free(known->list);
        known->list = longer;
        nearest_consider(&known->similar, entry->name);
    }
    return true;
}

/* A bare name is never looked up in the current folder, but new users often expect that. */
static void suggest_local_file(mr_task *task, mr_plugin_kind kind, const char *wanted,
                               const char *extension)
{
    char *path = mr_format("./%s%s", wanted, extension);
    if (access(path, F_OK) == 0)
        mr_fail(task, "there is no %s named \"%s\"; did you mean %s?", loader_kind_name(kind),
                wanted, path);
    free(path);
}

static const mr_plugin *load_by_name(mr_task *task, mr_plugin_kind kind, const char *wanted)
{
    const mr_plugin *plugin = mr_plugin_find(task, kind, wanted);
    if (!plugin) {
        if (strcmp(wanted, "jar") == 0 || fnmatch("*.jar", wanted, 0) == 0)
            mr_fail(task, "mrjob runs no Java; start a job in C with `mrjob new job NAME`, or run "
                          "scripts with `mrjob streaming`");
        suggest_local_file(task, kind, wanted, ".c");
        suggest_local_file(task, kind, wanted, ".so");
        known_names known = {kind, mr_copy("", 0), {.wanted = wanted}};
        index_visit(loader_shipped_folder(), list_entry, &known);
        if (known.similar.best)
            mr_fail(task, "there is no %s named \"%s\"; did you mean %s?", loader_kind_name(kind),
                    wanted, known.similar.best);
        else
            mr_fail(task, "there is no %s named \"%s\"; use%s%s the path of a .so",
                    loader_kind_name(kind), wanted, known.list, *known.list ? " or" : "");
        free(known.similar.best);
        free(known.list);
    }
    return plugin;
}

const void *loader_load_as(mr_task *task, mr_plugin_kind kind, const char *text, const char *role)
{
    const char *colon = strchr(text, ':');
    if (colon && strchr(colon, '(') && text[strlen(text) - 1] == ')') {
        char *key = mr_format("mrjob.function.%s", role ? role : loader_kind_name(kind));
        properties_set(&task->properties, key, text, FROM_ENGINE);
        free(key);
        char *adapter = mr_format("function%s%s", role ? "-" : "", role ? role : "");
        const mr_plugin *plugin = load_by_name(task, kind, adapter);
        free(adapter);
        return plugin;
    }
    const char *extension = strstr(text, ".so");
    bool is_library = strchr(text, '/') || (extension && strchr("#.", extension[3]));
    return is_library ? load_from_library(task, kind, text) : load_by_name(task, kind, text);
}

const void *mr_plugin_load(mr_task *task, mr_plugin_kind kind, const char *text)
{
    return task_check_thread("mr_plugin_load") ? loader_load_as(task, kind, text, NULL) : NULL;
}
