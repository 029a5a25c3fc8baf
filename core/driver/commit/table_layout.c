#include "driver/commit/table_layout.h"

#include "io/record_file.h"
#include "output/output_names.h"

#include <strings.h>

/* The cost must not grow with the table, so only so many entries are looked at. */
enum { MAX_ENTRIES_IN_FOLDER = 200, MAX_FOLDERS = 200 };

/* What an entry tells about the table. Named outputs and other files may lie beside its parts. */
typedef enum evidence { NOTHING, EMPTY_FILE, OTHER_FILE, PARTITION, PART_FILE } evidence;

typedef struct sample {
    char *name; /* its path in the output, or NULL */
    evidence strength;
    mr_file_info info;
} sample;

static evidence evidence_of(const listed_file *entry)
{
    if (entry->kind == MR_FILE_FOLDER && strchr(entry->path, '='))
        return PARTITION;
    if (entry->kind != MR_FILE_FOLDER && !entry->size)
        return EMPTY_FILE;
    return mr_starts_with(mr_string(entry->path), "part-") ? PART_FILE : OTHER_FILE;
}

static bool collect(mr_task *task, void *context, const char *name, const mr_file_info *info)
{
    listing *entries = context;
    if (!name_is_hidden(name))
        listing_append(entries, name, info);
    return entries->count < MAX_ENTRIES_IN_FOLDER;
}

/* NOLINTNEXTLINE(misc-no-recursion): `folders_left` bounds it */
static void find_sample(const char *output, const char *below, int *folders_left, sample *best)
{
    SCOPED_FREE char *folder = *below ? path_join(output, below) : mr_format("%s", output);
    SCOPED(listing_free) listing entries = {0};
    if (--*folders_left < 0 || !mr_path_list(task_current(), folder, collect, &entries))
        return;
    listing_sort_from(&entries, 0);
    for (evidence wanted = PART_FILE; wanted > best->strength; wanted--) {
        for (size_t i = 0; i < entries.count && best->strength < OTHER_FILE; i++) {
            const listed_file *entry = &entries.files[i];
            if (evidence_of(entry) != wanted)
                continue;
            SCOPED_FREE char *name = path_join(below, entry->path);
            if (wanted == PARTITION)
                find_sample(output, name, folders_left, best);
            else if (wanted > best->strength) {
                free(best->name);
                *best = (sample){mr_format("%s", name), wanted,
                                 .info = {.kind = entry->kind, .size = entry->size}};
            }
        }
    }
}

/* A new string, such as "year,month". */
static char *columns_of(const char *name)
{
    mr_buffer columns = {0};
    mr_buffer_printf(&columns, "%s", "");
    for (const char *at = name; at < name + partition_folder_size(name); at = strchr(at, '/') + 1)
        mr_buffer_printf(&columns, "%s%.*s", at == name ? "" : ",", (int)strcspn(at, "="), at);
    return columns.data;
}

static bool refuse_columns(const destination *output, const char *found, const char *ours,
                           error *err)
{
    return error_set(err, ERROR_PATH,
                     "the output %s is %s%s, but this job's files are %s%s; %s%s, or choose "
                     "another output",
                     output->given, *found ? "partitioned by " : "not partitioned", found,
                     *ours ? "partitioned by " : "not", ours,
                     *found ? "give --partition-by=" : "leave out --partition-by", found);
}

static bool is_data(const output_file *file)
{
    return file->made.size && !name_is_hidden(file->name);
}

/* Before the work, only the user's spelling of the columns is known. After it, one of the job's
 * files with the same columns is enough, as named outputs have their own. */
static bool check_columns(const destination *output, const sample *old, error *err)
{
    SCOPED_FREE char *found = columns_of(old->name);
    const char *declared = output->layout.partitions;
    SCOPED_FREE char *ours = declared ? columns_of(declared) : NULL;
    if (ours && strcasecmp(ours, found) != 0)
        return refuse_columns(output, found, ours, err);
    bool fits = true;
    for (size_t i = 0; i < destination_file_count(output); i++) {
        if (!is_data(destination_file(output, i)))
            continue;
        free(ours);
        ours = columns_of(destination_file(output, i)->name);
        if ((fits = strcmp(ours, found) == 0))
            break;
    }
    return fits || refuse_columns(output, found, ours, err);
}

/* The format that the input format `auto` knows by its magic number, or NULL. */
static const char *format_by_content(mr_task *task, const char *path, uint64_t size)
{
    const mr_input_format *detector = mr_plugin_load(task, MR_PLUGIN_INPUT_FORMAT, "auto");
    const mr_split whole = {.path = path,
                            .file = detector ? mr_file_open(task, path) : NULL,
                            .file_size = size,
                            .length = size,
                            .aside = true};
    mr_description found = {.add_fact = ignore_fact};
    if (whole.file)
        detector->describe(task, &whole, &found);
    /* The format is known even if its reader refuses the file. */
    if (found.format)
        task_recover(task);
    mr_file_close(whole.file);
    return found.format && strcmp(found.format->name, "text") != 0 ? found.format->name : NULL;
}

/* The output format that the extension before any codec's names, or else "text". */
static const char *format_by_name(mr_task *task, const char *path)
{
    SCOPED_FREE char *name = mr_format("%s", basename(path));
    char *dot = strrchr(name, '.');
    if (dot && mr_plugin_find(task, MR_PLUGIN_CODEC, dot)) {
        *dot = '\0';
        dot = strrchr(name, '.');
    }
    const char *extension = !dot ? NULL : strcmp(dot, ".json") == 0 ? "jsonl" : dot + 1;
    const mr_output_format *format =
        extension ? mr_plugin_find(task, MR_PLUGIN_OUTPUT_FORMAT, extension) : NULL;
    return format ? format->name : "text";
}

static const output_file *first_part(const destination *output)
{
    for (size_t i = 0; i < destination_file_count(output); i++) {
        const output_file *file = destination_file(output, i);
        if (is_data(file) && (file->made.is_part || !output->layout.has_named_outputs))
            return file;
    }
    return NULL;
}

static bool check_format(const destination *output, const sample *old, error *err)
{
    mr_task *task = task_current();
    const char *ours = output->layout.format;
    if (!ours || old->info.kind != MR_FILE_REGULAR ||
        (old->strength != PART_FILE && output->layout.has_named_outputs))
        return true;
    SCOPED_FREE char *path = path_join(output->path, old->name);
    const char *found = format_by_content(task, path, old->info.size);
    /* A format's variants are named after it, as sequence-bytes is. */
    bool fits = found && mr_starts_with(mr_string(ours), found);
    if (!found && task_ok(task)) {
        found = format_by_name(task, path);
        const output_file *part = first_part(output);
        /* A SequenceFile has no extension. */
        fits = !mr_starts_with(mr_string(ours), "sequence") &&
               (!part || strcmp(format_by_name(task, part->name), found) == 0);
    }
    return error_catch(err, true) &&
           (fits || error_set(err, ERROR_PATH,
                              "the output %s holds %s files, but this job writes %s; give "
                              "--format=%s, or choose another output",
                              output->given, found, ours, found));
}

bool table_check_layout(const destination *output, bool *has_data, error *err)
{
    sample old = {0};
    find_sample(output->path, "", &(int){MAX_FOLDERS}, &old);
    *has_data = old.name != NULL;
    bool ok = error_catch(err, true) &&
              (old.strength < OTHER_FILE ||
               (check_columns(output, &old, err) && check_format(output, &old, err)));
    free(old.name);
    return ok;
}
