/* copy_commands.c - `distcp` and `archive`: Hadoop's command lines for the jobs of those names. */
#include "base/scoped.h"
#include "base/words.h"
#include "cli/commands.h"
#include "cli/hadoop/hadoop_options.h"
#include "cli/run_line.h"
#include "config/default_fs.h"
#include "context/settings.h"
#include "io/listing.h"

#include <unistd.h>

typedef struct copy_line {
    run_line run;
    words operands;
    words sources; /* whole paths */
    const char *list_file, *archive_name, *parent;
    bool updates, overwrites, deletes;
} copy_line;

typedef bool option_fn(mr_task *task, arguments *args, copy_line *line);

static void copy_line_free(copy_line *self)
{
    run_line_free(&self->run);
    words_free(&self->operands);
    words_free(&self->sources);
}

static void set(copy_line *line, const char *key, const char *value)
{
    config_add(&line->run.given, key, value, BY_OPTION, 0);
}

/* Also gives the task its properties, which a store needs before the job starts. */
static bool parse(mr_task *task, char **argv, const char *job, option_fn *take, copy_line *line)
{
    static const char *const others[] = {"json", "quiet", NULL};
    run_line_parse(task, &line->run, (char *[]){(char *)job, NULL});
    for (arguments args = {.next = argv + 1}; task_ok(task);) {
        const char *word = arguments_operand(&args);
        if (word && !*word)
            mr_fail(task, "an argument is empty; is a shell variable unset?");
        else if (word)
            words_printf(&line->operands, "%s", word);
        else if (!*args.next)
            break;
        else if (arguments_flag(&args, "json"))
            line->run.request.options.json = true;
        else if (arguments_flag(&args, "quiet"))
            line->run.request.options.quiet = true;
        else if (take(task, &args, line) || hadoop_generic_option(task, &args, &line->run.given))
            continue;
        else if ((*args.next)[1] == '-')
            options_take(task, &args, &line->run.given, 0, others);
        else
            mr_fail(task, "%s is not supported; see mrjob %s --help", *args.next, argv[0]);
    }
    config copy = {0};
    for (size_t i = 0; i < line->run.given.count; i++) {
        const assignment *each = &line->run.given.list[i];
        config_add(&copy, each->name, each->value, each->source, 0);
    }
    bool ok = task_ok(task) && options_apply(task, &copy);
    config_free(&copy);
    return ok;
}

/* A new string: a URI or an absolute path, with no empty, . or .. component. */
static char *whole_path(mr_task *task, const char *given)
{
    SCOPED_FREE char *qualified = default_fs_path(&task->properties, given);
    const char *path = path_local(qualified);
    SCOPED_FREE char *here = *path == '/' || path_root_size(path) ? NULL : getcwd(NULL, 0);
    SCOPED_FREE char *joined = path_join(here ? here : "", path);
    const size_t root_size = path_root_size(joined);
    char *whole = mr_format("%.*s/", (int)root_size, joined);
    mr_value rest = mr_string(joined + root_size);
    for (mr_value field; mr_next_field(&rest, '/', &field);) {
        if (!field.size || mr_equals(field, "."))
            continue;
        SCOPED_FREE char *above = whole;
        SCOPED_FREE char *name =
            mr_equals(field, "..") ? path_canonical(above) : mr_copy(field.data, field.size);
        whole = mr_equals(field, "..") ? path_parent(name) : path_join(above, name);
    }
    return whole;
}

static bool add_sources(mr_task *task, copy_line *line, const char *given)
{
    SCOPED_FREE char *pattern = whole_path(task, given);
    SCOPED(listing_free) listing found = {0};
    if (!listing_match(task, &found, pattern, true))
        return false;
    for (size_t i = 0; i < found.count; i++)
        words_printf(&line->sources, "%s", found.files[i].path);
    return found.count || mr_fail(task, "the source %s does not exist; check the path", pattern);
}

static int run(mr_task *task, copy_line *line, const char *output)
{
    SCOPED_FREE char *count = mr_format("%zu", line->sources.count);
    set(line, "mrjob.copy.sources", count);
    for (size_t i = 0; i < line->sources.count; i++)
        run_line_add_path(&line->run, (operand){.path = line->sources.list[i]});
    if (!task_ok(task) || !run_line_resolve(task, &line->run, output))
        return report_failure(task, EXIT_REFUSED);
    return run_exit_status(chain_run(&line->run.request));
}

static void set_positive(mr_task *task, copy_line *line, const char *option, const char *key,
                         const char *value)
{
    int64_t number;
    if (!mr_parse_long(mr_string(value), &number) || number < 1)
        mr_fail(task, "-%s needs a whole number above 0, not %s", option, value);
    set(line, key, value);
}

static void set_bandwidth(mr_task *task, copy_line *line, const char *value)
{
    double megabytes;
    if (!mr_parse_double(mr_string(value), &megabytes) || !(megabytes > 0))
        mr_fail(task, "-bandwidth needs a number of megabytes above 0, not %s", value);
    set(line, "distcp.map.bandwidth.mb", value);
}

static bool take_preserve(mr_task *task, arguments *args, copy_line *line)
{
    const char *letters = *args->next + 2;
    if (strncmp(*args->next, "-p", 2) != 0)
        return false;
    args->next++;
    if (letters[strspn(letters, "rbugpct")])
        mr_fail(task, "-p%s is not supported; the letters are r, b, u, g, p, c and t", letters);
    set(line, "distcp.preserve.status", *letters ? letters : "rbugpct");
    return true;
}

static bool take_distcp_option(mr_task *task, arguments *args, copy_line *line)
{
    static const char *const tunings[] = {"strategy", "numListstatusThreads", "copybuffersize",
                                          "blocksperchunk"};
    const char *value;
    for (size_t i = 0; i < sizeof tunings / sizeof *tunings; i++)
        if (hadoop_value(task, args, tunings[i], &value))
            return true;
    if (hadoop_flag(args, "update"))
        line->updates = true;
    else if (hadoop_flag(args, "overwrite"))
        line->overwrites = true;
    else if (hadoop_flag(args, "delete"))
        line->deletes = true;
    else if (hadoop_flag(args, "skipcrccheck"))
        set(line, "distcp.skip.crc", "true");
    else if (hadoop_value(task, args, "m", &value))
        set_positive(task, line, "m", "distcp.max.maps", value);
    else if (hadoop_value(task, args, "bandwidth", &value))
        set_bandwidth(task, line, value);
    else
        return hadoop_value(task, args, "f", &line->list_file) || hadoop_flag(args, "direct") ||
               hadoop_flag(args, "useiterator") || take_preserve(task, args, line);
    return true;
}

static void add_listed_sources(mr_task *task, copy_line *line)
{
    SCOPED_FREE char *path = whole_path(task, line->list_file);
    SCOPED(mr_buffer_free) mr_buffer text = {0};
    if (!mr_file_load(task, path, &text))
        return;
    const char *mark = "\xef\xbb\xbf";
    char *rest = text.data + (strncmp(text.data, mark, 3) == 0 ? 3 : 0);
    if (strlen(text.data) != text.size)
        mr_fail(task, "%s is not UTF-8 text; save it as UTF-8, with one path on each line", path);
    for (const char *source; task_ok(task) && (source = strsep(&rest, "\r\n"));)
        if (*source)
            add_sources(task, line, source);
}

/* Ignores the paths' roots, because one store may have several names. */
static void check_outside(mr_task *task, const char *source, const char *target)
{
    SCOPED_FREE char *inner = path_canonical(source);
    SCOPED_FREE char *real_target = path_canonical(target);
    SCOPED_FREE char *outer = path_join(real_target, "");
    const size_t root_size = path_root_size(outer);
    const char *rest = inner + path_root_size(inner);
    SCOPED_FREE char *other_name = mr_format("%.*s%s", (int)root_size, outer, rest);
    mr_file_info own;
    mr_file_info other;
    if (mr_starts_with(mr_string(other_name), outer) && rest[1] &&
        mr_path_stat(task, inner, &own) && mr_path_stat(task, other_name, &other) &&
        own.kind == other.kind && own.identity == other.identity &&
        own.modified_ns == other.modified_ns &&
        (own.identity || strcmp(strchr(inner, ':'), strchr(other_name, ':')) == 0))
        mr_fail(task, "-delete would remove the source %s, which lies in the target", source);
}

int distcp_main(int argc, char **argv)
{
    mr_task *task = task_current();
    SCOPED(copy_line_free) copy_line line = {0};
    if (parse(task, argv, "distcp", take_distcp_option, &line)) {
        if (line.list_file ? line.operands.count != 1 : line.operands.count < 2)
            mr_fail(task, "expected SOURCE... TARGET, or -f LIST TARGET; see mrjob distcp --help");
        else if (line.updates && line.overwrites)
            mr_fail(task, "give -update or -overwrite, but not both");
        else if (line.deletes && !line.updates && !line.overwrites)
            mr_fail(task, "-delete needs -update or -overwrite");
    }
    if (!task_ok(task))
        return report_failure(task, EXIT_REFUSED);
    SCOPED_FREE char *target = whole_path(task, line.operands.list[line.operands.count - 1]);
    if (line.list_file)
        add_listed_sources(task, &line);
    for (size_t i = 0; i + 1 < line.operands.count && task_ok(task); i++)
        add_sources(task, &line, line.operands.list[i]);
    if (!line.sources.count)
        mr_fail(task, "the list of sources is empty");
    for (size_t i = 0; line.deletes && i < line.sources.count && task_ok(task); i++)
        check_outside(task, line.sources.list[i], target);
    set(&line, "distcp.sync.folders", line.updates ? "true" : "false");
    set(&line, "distcp.copy.overwrite", line.overwrites ? "true" : "false");
    set(&line, "distcp.delete.missing.source", line.deletes ? "true" : "false");
    return run(task, &line, target);
}

void distcp_usage(mr_buffer *out)
{
    mr_buffer_printf(
        out, "%s",
        "Usage: mrjob distcp [options] SOURCE... TARGET\n\n"
        "  -update           Copy only files that are missing or differ\n"
        "  -overwrite        Copy every file, whether or not the target has it\n"
        "  -delete           With one of those, remove from the target what no source has\n"
        "  -p[rugpt]         Keep replication, user, group, permissions and time; by default all\n"
        "  -m N              Use at most N maps\n"
        "  -f LIST           Take the sources from a file, one on each line\n"
        "  -skipcrccheck     Compare lengths and times, and no checksums\n"
        "  -bandwidth MB     Let each map copy at most this much in a second\n"
        "Hadoop's -D, -conf and -fs, and the options of `mrjob run`, work too.\n");
}

static bool take_archive_option(mr_task *task, arguments *args, copy_line *line)
{
    const char *value;
    if (!hadoop_value(task, args, "r", &value))
        return hadoop_value(task, args, "archiveName", &line->archive_name) ||
               hadoop_value(task, args, "p", &line->parent);
    set_positive(task, line, "r", "dfs.replication", value);
    return true;
}

static bool is_archive_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ".har") == 0 && !strchr(name, '/');
}

int archive_main(int argc, char **argv)
{
    mr_task *task = task_current();
    SCOPED(copy_line_free) copy_line line = {0};
    if (parse(task, argv, "har", take_archive_option, &line)) {
        if (!line.archive_name || !line.parent || !line.operands.count)
            mr_fail(task, "expected -archiveName NAME.har -p PARENT [SOURCE...] FOLDER");
        else if (!is_archive_name(line.archive_name))
            mr_fail(task, "-archiveName needs a name like logs.har, not %s", line.archive_name);
    }
    if (!task_ok(task) || !line.parent)
        return report_failure(task, EXIT_REFUSED);
    SCOPED_FREE char *parent = whole_path(task, line.parent);
    SCOPED_FREE char *inside = path_join(parent, "");
    SCOPED_FREE char *folder = whole_path(task, line.operands.list[line.operands.count - 1]);
    SCOPED_FREE char *output = path_join(folder, line.archive_name);
    mr_file_info info;
    if (mr_path_stat(task, parent, &info) && info.kind != MR_FILE_FOLDER)
        mr_fail(task, "-p needs a folder, which %s is not", parent);
    if (line.operands.count == 1)
        words_printf(&line.sources, "%s", parent);
    for (size_t i = 0; i + 1 < line.operands.count && task_ok(task); i++) {
        const char *given = line.operands.list[i];
        SCOPED_FREE char *joined = path_join(line.parent, given);
        SCOPED_FREE char *source = whole_path(task, joined);
        if (*given == '/' || path_root_size(given) ||
            !(strcmp(source, parent) == 0 || mr_starts_with(mr_string(source), inside)))
            mr_fail(task, "the source %s must be a relative path inside %s", given, parent);
        else
            add_sources(task, &line, joined);
    }
    set(&line, "har.parent.path", parent);
    set(&line, SETTING_REDUCERS, "1");
    return run(task, &line, output);
}

void archive_usage(mr_buffer *out)
{
    mr_buffer_printf(
        out, "%s",
        "Usage: mrjob archive -archiveName NAME.har -p PARENT [SOURCE...] FOLDER\n\n"
        "  -archiveName NAME.har   The archive to make in FOLDER\n"
        "  -p PARENT               The folder that the sources and the archive's names are "
        "relative to\n"
        "  -r N                    The archive's replication on HDFS\n"
        "With no SOURCE, all of PARENT is archived. Read it as har:///FOLDER/NAME.har.\n"
        "Hadoop's -D, -conf and -fs, and the options of `mrjob run`, work too.\n");
}
