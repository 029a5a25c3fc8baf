/* streaming.c - `mrjob streaming`, in place of `hadoop jar hadoop-streaming.jar`. */
#include "base/clock.h"
#include "cli/chain.h"
#include "cli/commands.h"
#include "cli/hadoop/job_paths.h"
#include "cli/hadoop/streaming_line.h"
#include "config/default_fs.h"
#include "context/secrets.h"
#include "context/settings.h"
#include "history/units.h"
#include "io/listing.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* Hadoop's exit statuses. */
enum {
    BAD_USAGE = 1,
    JOB_DID_FAIL = 1,
    NOT_FOUND = 2,
    BAD_SETTINGS = 3,
    NOT_LAUNCHED = 5,
    INTERRUPTED
};

/* A longer list of inputs would not fit a command's environment. */
enum { MAX_INPUT_LIST_SIZE = 64 << 10 };

static const char usage[] =
    "Usage: mrjob streaming -input PATH... -output DIR [options]\n"
    "       mrjob streaming dumptb PATH...     Print files as typed bytes\n"
    "       mrjob streaming loadtb FILE        Store typed bytes from standard input\n\n"
    "  -mapper, -combiner, -reducer COMMAND    Also a .so or .c; for -reducer, aggregate or NONE\n"
    "  -files A,B#alias   -file FILE...        Put files in each task's folder\n"
    "  -archives X.tgz#folder                  The same, unpacked\n"
    "  -numReduceTasks N                       0 runs maps only\n"
    "  -inputformat, -outputformat NAME        Hadoop's class, or one of mrjob's formats\n"
    "  -partitioner NAME                       Likewise\n"
    "  -inputreader StreamXmlRecordReader,begin=TEXT,end=TEXT\n"
    "  -io text|keyonlytext|rawbytes|typedbytes\n"
    "  -io json|fields                         A table's rows, as JSON Lines or with tabs\n"
    "  -columns 'id bigint, ...'               The output's columns, for those two\n"
    "  -key 'day date, ...'                    The columns that they are sorted on\n"
    "  -cmdenv NAME=value                      Set a variable for the commands\n"
    "  -D name=value   -conf FILE.xml          Set properties\n"
    "  -fs URI                                 Where paths without a scheme are\n"
    "  -lazyOutput   -background   -verbose\n\n"
    "Options may stand anywhere, and mrjob's own, such as --workers, work too.\n";

void streaming_usage(mr_buffer *out)
{
    mr_buffer_printf(out, "%s", usage);
}

/* Adds the files of one PATH[#alias] from -files or a similar option. PATH may be a glob. */
static bool add_cached(mr_task *task, string_map *items, const char *item)
{
    const char *mark = strrchr(item, '#');
    char *pattern = mr_copy(item, mark ? (size_t)(mark - item) : strlen(item));
    listing found = {0};
    if (listing_match(task, &found, pattern, false) && !found.count)
        mr_fail(task, "cannot ship %s: there is no such file", pattern);
    for (size_t i = 0; i < found.count; i++) {
        const char *path = found.files[i].path;
        char *entry = mr_format("%s%s", path + (strncmp(path, "./", 2) ? 0 : 2), mark ? mark : "");
        string_map_add(items, entry, strlen(entry));
        free(entry);
    }
    listing_free(&found);
    free(pattern);
    return task_ok(task);
}

/* Returns an exit status. The last option's paths are on fs.defaultFS, and the others' are local.
 */
static int set_cache(mr_task *task, const streaming_line *line, properties *step, const char *key,
                     const streaming_option options[], size_t option_count)
{
    string_map items = {0};
    int status = EXIT_DONE;
    for (size_t i = 0; i < option_count && !status; i++) {
        const words *paths = &line->values[options[i]];
        bool is_local = i + 1 < option_count;
        for (size_t j = 0; j < paths->count && !status; j++) {
            char *qualified = is_local ? NULL : default_fs_path(step, paths->list[j]);
            if (!add_cached(task, &items, qualified ? qualified : paths->list[j]))
                status = report_failure(task, is_local ? BAD_USAGE : NOT_FOUND);
            free(qualified);
        }
    }
    const property *present = properties_find(step, key);
    mr_buffer joined = {0};
    mr_buffer_printf(&joined, "%s", present ? present->value : "");
    for (size_t i = 0; i < items.count; i++)
        mr_buffer_printf(&joined, "%s%s", joined.size ? "," : "", items.list[i].text);
    if (items.count)
        properties_set(step, key, joined.data, FROM_ENGINE);
    mr_buffer_free(&joined);
    string_map_free(&items, NULL);
    return status;
}

static int resolve_properties(mr_task *task, streaming_line *line, properties *step)
{
    static const streaming_option files[] = {STREAM_FILES, STREAM_FILE, STREAM_CACHE_FILE};
    static const streaming_option archives[] = {STREAM_ARCHIVES, STREAM_CACHE_ARCHIVE};
    if (!config_add_site(task, &line->given) || !config_resolve(task, &line->given, step, 1))
        return report_failure(task, BAD_SETTINGS);
    properties_set(step, SETTING_OLD_PART_NAMES, "true", FROM_JOB);
    /* Paths are examined before the job starts, and a store needs its settings for that. */
    properties_copy(&task->properties, step);
    int status = set_cache(task, line, step, "mapreduce.job.cache.files", files, 3);
    return status ? status
                  : set_cache(task, line, step, "mapreduce.job.cache.archives", archives, 2);
}

/* The last of the paths is the output. */
static plan_input *inputs_among(const words *paths, properties *step)
{
    plan_input *inputs = mr_alloc(paths->count * sizeof *inputs);
    mr_buffer list = {0};
    for (size_t i = 0; i + 1 < paths->count; i++) {
        inputs[i].path = paths->list[i];
        mr_buffer_printf(&list, "%s%s", i ? "," : "", inputs[i].path);
    }
    if (list.size <= MAX_INPUT_LIST_SIZE)
        properties_set(step, "mapreduce.input.fileinputformat.inputdir", list.data, FROM_JOB);
    mr_buffer_free(&list);
    return inputs;
}

static int run_now(mr_task *task, chain *request)
{
    static const int statuses[] = {[JOB_DONE] = EXIT_DONE,
                                   [JOB_FAILED] = JOB_DID_FAIL,
                                   [JOB_REFUSED] = BAD_SETTINGS,
                                   [JOB_REFUSED_PATHS] = NOT_LAUNCHED,
                                   [JOB_INTERRUPTED] = INTERRUPTED};
    job_outcome outcome = chain_run(request);
    char *output = secrets_masked(request->output);
    const int64_t now_ms = clock_ns(CLOCK_REALTIME) / 1000000;
    if (outcome == JOB_DONE && !request->options.quiet)
        fprintf(stderr, "%s,%03d INFO streaming.StreamJob: Output directory: %s\n",
                as_date(now_ms / 1000, "%F %T", false).text, (int)(now_ms % 1000), output);
    free(output);
    return statuses[outcome];
}

/* Check the paths before forking, so that the caller still gets these errors. */
static int run_in_background(mr_task *task, chain *request)
{
    mr_file_info output;
    if (mr_path_stat(task, request->output, &output) && output.kind != MR_FILE_MISSING)
        mr_fail(task, "the output %s already exists; remove it or name another", request->output);
    listing files = {0};
    for (size_t i = 0; i < request->input_count && task_ok(task); i++)
        listing_add(task, &files, request->inputs[i].path, NULL);
    listing_free(&files);
    pid_t job = task_ok(task) ? fork() : -1;
    if (job < 0) {
        mr_fail(task, "cannot start a process: %s", strerror(errno));
        if (request->options.json)
            driver_print_refusal(task->message);
        return report_failure(task, NOT_LAUNCHED);
    }
    if (job == 0) {
        setsid();
        return run_now(task, request);
    }
    fprintf(stderr, "Job is running in background, as process %d.\n", (int)job);
    return EXIT_DONE;
}

static int run(mr_task *task, const streaming_line *line, properties *step)
{
    words paths = {0};
    words_add(&paths, (const char *const *)line->values[STREAM_INPUT].list);
    words_printf(&paths, "%s", streaming_line_value(line, STREAM_OUTPUT));
    job_paths_qualify(task, step, &paths);
    plan_input *inputs = inputs_among(&paths, step);
    chain request = {.steps = step,
                     .step_count = 1,
                     .inputs = inputs,
                     .input_count = line->values[STREAM_INPUT].count,
                     .output = paths.list[paths.count - 1],
                     .options.json = line->json,
                     .options.quiet = line->quiet,
                     .options.hadoop_log = true};
    const property *each;
    for (size_t i = 0; line->verbose && (each = properties_at(step, i)); i++)
        if (each->origin != FROM_SITE && setting_named(each->name))
            fprintf(stderr, "STREAM: %s=%s\n", each->name, each->value);
    int status = line->background ? run_in_background(task, &request) : run_now(task, &request);
    free(inputs);
    words_free(&paths);
    return status;
}

static int stream_job(char **argv)
{
    mr_task *task = task_current();
    streaming_line line = {0};
    properties step = {0};
    int status = EXIT_DONE;
    if (!streaming_line_parse(task, &line, argv))
        status = report_failure(task, BAD_USAGE);
    else if (line.help)
        help_print(command_named("streaming"));
    else
        status = resolve_properties(task, &line, &step);
    if (status == EXIT_DONE && !line.help)
        status = run(task, &line, &step);
    else if (status != EXIT_DONE &&
             (arguments_mention(argv, "--json") || arguments_mention(argv, "-json")))
        driver_print_refusal(task->message);
    properties_free(&step);
    streaming_line_free(&line);
    return status;
}

int streaming_main(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "";
    int status;
    if (strcmp(first, "dumptb") == 0)
        status = dump_typed_bytes_main(argc - 1, argv + 1);
    else if (strcmp(first, "loadtb") == 0)
        status = load_typed_bytes_main(argc - 1, argv + 1);
    else
        status = stream_job(argv + (strcmp(first, "streamjob") == 0));
    if (status != EXIT_DONE)
        fputs("Streaming Command Failed!\n", stderr);
    return status;
}
