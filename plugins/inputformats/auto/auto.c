/*
 * auto.c - the input formats that hand each file to another. Both know binary formats by their
 * magic numbers. `auto` takes any other file for lines of text, and `table` goes by its extension.
 */
#include "base/input_detection.h"
#include "common/files/input_format.h"

/* A file up to this size is one split whatever its format, so the planner need not open it. */
enum { SMALL_FILE = 256 * 1024 };

enum { HEAD_SIZE = 512 };

typedef const mr_input_format *choose_fn(mr_task *task, const mr_split *split);

typedef struct auto_reader {
    const mr_input_format *format;
    void *inner;
} auto_reader;

static const mr_input_format *load(mr_task *task, const char *name)
{
    static const mr_input_format *last;
    if (!last || strcmp(last->name, name) != 0)
        last = mr_plugin_load(task, MR_PLUGIN_INPUT_FORMAT, name);
    return last;
}

/* NULL for text. The fourth byte of SequenceFile's and Avro's magic numbers is a version, a control
 * character that text does not have. */
static const char *format_by_magic(mr_file *file)
{
    char head[HEAD_SIZE];
    int64_t size = file ? mr_file_read(file, 0, head, sizeof head) : 0;
    if (size < 4)
        return NULL;
    const char *columnar = columnar_format_of(file, head, (size_t)size);
    if (columnar)
        return columnar;
    if (sequence_is_magic(head))
        return "sequence";
    return memcmp(head, "Obj\1", 4) == 0 ? "avro" : NULL;
}

static const mr_input_format *format_of(mr_task *task, const mr_split *split)
{
    const char *name = format_by_magic(split->file);
    return mr_failed(task) ? NULL : load(task, name ? name : "text");
}

static const char *format_by_extension(mr_task *task, const char *path)
{
    static const char *const formats[][2] = {{".csv", "csv"},
                                             {".tsv", "tsv"},
                                             {".jsonl", "jsonl"},
                                             {".ndjson", "jsonl"},
                                             {".json", "json"}};
    const char *name = basename(path);
    const char *end = name + strlen(name);
    for (int tries = 0; tries < 2; tries++) { /* the last extension may be a codec's */
        const char *dot = memrchr(name, '.', (size_t)(end - name));
        for (size_t i = 0; dot && i < sizeof formats / sizeof *formats; i++)
            if (mr_names_match(mr_text(dot, (size_t)(end - dot)), mr_string(formats[i][0])))
                return formats[i][1];
        if (!dot || !mr_plugin_find(task, MR_PLUGIN_CODEC, dot))
            break;
        end = dot;
    }
    return NULL;
}

/* Hive's text files have no extension, and no header to name their columns. */
static const mr_input_format *table_format_of(mr_task *task, const mr_split *split)
{
    const char *name = format_by_magic(split->file);
    if (!name)
        name = format_by_extension(task, split->path);
    if (!name && (!split->file_size || mr_split_property(task, split, "mrjob.input.schema")))
        name = "csv";
    if (!name)
        mr_fail(task, "neither its first bytes nor its name say what kind of table this is; give "
                      "--input-format=csv, tsv or jsonl, or the columns of delimited text with "
                      "--schema");
    return name && !mr_failed(task) ? load(task, name) : NULL;
}

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    const mr_input_format *format = format_of(task, whole);
    if (!format)
        return false;
    description->format = format;
    description->as_bytes = strcmp(format->name, "text") == 0;
    return format->describe(task, whole, description);
}

static bool split_as(mr_task *task, choose_fn *choose, const mr_split *whole, mr_splits *splits)
{
    if (whole->length <= SMALL_FILE && whole->length <= splits->target_size)
        return keep_whole(task, whole, splits);
    mr_split opened = *whole;
    opened.file = mr_file_open(task, whole->path);
    const mr_input_format *format = opened.file ? choose(task, &opened) : NULL;
    if (!mr_file_close(opened.file) || !format)
        return false;
    if (format->split)
        return format->split(task, whole, splits);
    mr_split_evenly(whole, splits);
    return true;
}

static bool split(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    return split_as(task, format_of, whole, splits);
}

static bool split_table(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    return split_as(task, table_format_of, whole, splits);
}

static void *open_reader(mr_task *task, const mr_split *part)
{
    const mr_input_format *format = format_of(task, part);
    void *inner = format ? format->open(task, part) : NULL;
    if (!inner)
        return NULL;
    auto_reader *reader = mr_alloc(sizeof *reader);
    *reader = (auto_reader){.format = format, .inner = inner};
    return reader;
}

static bool read_batch(mr_task *task, void *state, mr_batch *batch)
{
    const auto_reader *reader = state;
    return reader->format->read(task, reader->inner, batch);
}

static void close_reader(void *state)
{
    auto_reader *reader = state;
    reader->format->close(reader->inner);
    free(reader);
}

static uint64_t line_at(mr_task *task, const mr_split *part, uint64_t offset)
{
    const mr_input_format *format = format_of(task, part);
    return format && format->line_at ? format->line_at(task, part, offset) : 0;
}

/* Check for a file named `index` first, so that most folders do not load the SequenceFile
 * plugin. */
static const char *data_file(mr_task *task, const char *folder)
{
    char *path = mr_format("%s/index", folder);
    mr_file_info info;
    bool has_index = mr_path_stat(task, path, &info) && info.kind == MR_FILE_REGULAR;
    free(path);
    const mr_input_format *sequence = has_index ? load(task, "sequence") : NULL;
    return sequence ? sequence->data_file(task, folder) : NULL;
}

MR_INPUT_FORMAT(
        .name = "auto", .aliases = "AutoInputFormat org.apache.hadoop.streaming.AutoInputFormat",
        .summary = "Parquet, ORC, RCFile, Avro or SequenceFile by magic number, otherwise text",
        .describe = describe, .split = split, .open = open_reader, .read = read_batch,
        .close = close_reader, .data_file = data_file, .line_at = line_at, .delegate = format_of);

MR_INPUT_FORMAT(.name = "table",
                .summary =
                    "typed rows from files of any table format, by magic number or extension",
                .describe = describe, .split = split_table, .data_file = data_file,
                .delegate = table_format_of);
