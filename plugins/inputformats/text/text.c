/* text.c - each line is a record, keyed by its offset. */
#include "text.h"

#define IGNORE_NON_LZO "lzo.text.input.format.ignore.nonlzo"

bool text_options(mr_task *task, const mr_split *split, mr_line_options *options)
{
    *options = (mr_line_options){.delimiter = mr_split_property(task, split, TEXT_DELIMITER)};
    if (mr_split_property(task, split, TEXT_DROP_LENGTH))
        options->drop_length = mr_property_size(task, TEXT_DROP_LENGTH, 0);
    /* Hadoop's configuration files write "no limit" as the largest int. */
    if (options->drop_length >= INT32_MAX)
        options->drop_length = 0;
    return !mr_failed(task);
}

bool text_describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    mr_line_options options;
    description->key_type = mr_type_named(task, "LongWritable");
    description->value_type = mr_type_named(task, "Text");
    return text_options(task, whole, &options) &&
           mr_source_describe(task, whole, MR_SOURCE_TEXT, description);
}

void *text_open(mr_task *task, const mr_split *split)
{
    mr_line_options options;
    if (!text_options(task, split, &options))
        return NULL;
    return mr_lines_open(task, mr_source_open(task, split, MR_SOURCE_TEXT), &options);
}

/* Streaming gives each file its own map by default. Undo that, so that small files share a map. */
static bool describe_combined(mr_task *task, const mr_split *whole, mr_description *description)
{
    mr_set_default(task, "mrjob.splits.alone", "false");
    return text_describe(task, whole, description);
}

static bool split_if_lzo(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    const char *extension = strrchr(whole->path, '.');
    bool is_lzo = extension && strcmp(extension, ".lzo") == 0;
    if (mr_property_bool(task, IGNORE_NON_LZO, true) && !is_lzo)
        return !mr_failed(task);
    return mr_source_split(task, whole, splits);
}

static const mr_property_doc properties[] = {TEXT_PROPERTIES, {NULL, NULL, NULL}};
static const mr_property_doc lzo_properties[] = {
    TEXT_PROPERTIES,
    {IGNORE_NON_LZO, "true", "Leave out the files whose names do not end in `.lzo`."},
    {NULL, NULL, NULL}};

MR_INPUT_FORMAT(.name = "text",
                .aliases = "TextInputFormat org.apache.hadoop.mapreduce.lib.input.TextInputFormat "
                           "org.apache.hadoop.mapred.TextInputFormat",
                .summary = "lines of text, keyed by their offsets", .properties = properties,
                .describe = text_describe, .split = mr_source_split, .open = text_open,
                .read = mr_lines_read, .close = mr_lines_close, .line_at = mr_line_at);

MR_INPUT_FORMAT(
        .name = "combine-text",
        .aliases = "CombineTextInputFormat "
                   "org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat "
                   "org.apache.hadoop.mapred.lib.CombineTextInputFormat",
        .summary = "text; in Streaming, small files share a mapper, which also reads the offsets",
        .properties = properties, .describe = describe_combined, .split = mr_source_split,
        .open = text_open, .read = mr_lines_read, .close = mr_lines_close, .line_at = mr_line_at);

MR_INPUT_FORMAT(.name = "lzo-text",
                .aliases = "LzoTextInputFormat com.hadoop.mapreduce.LzoTextInputFormat "
                           "DeprecatedLzoTextInputFormat "
                           "com.hadoop.mapred.DeprecatedLzoTextInputFormat",
                .summary = "text, from `.lzo` files only; in Streaming, with the offsets",
                .properties = lzo_properties, .describe = text_describe, .split = split_if_lzo,
                .open = text_open, .read = mr_lines_read, .close = mr_lines_close,
                .line_at = mr_line_at);
