/* container.c - block headers, codec names, and the schemas that settings ask for. */
#include "container.h"
#include "common/files/format_settings.h"

#include <inttypes.h>

static const struct {
    const char *in_header;
    const char *plugin;
    const char *option; /* its name for --compress */
} codecs[] = {{"deflate", "avro-deflate", "deflate"},
              {"deflate", "avro-deflate", "gzip"},
              {"snappy", "avro-snappy", "snappy"},
              {"zstandard", "zstd", "zstd"},
              {"bzip2", "bzip2", "bzip2"},
              {"xz", "xz", "xz"}};

enum { CODEC_COUNT = sizeof codecs / sizeof *codecs, COUNTS_SIZE = 2 * VARINT_MAX };

bool avro_block_at(file_window *window, uint64_t offset, avro_block *block)
{
    uint64_t left = mr_file_size(window->file) - offset;
    size_t size = left < COUNTS_SIZE ? (size_t)left : COUNTS_SIZE;
    const char *counts = file_window_at(window, offset, size);
    if (!counts)
        return false;
    avro_cursor in = {.at = counts, .end = counts + size};
    block->records = (uint64_t)avro_read_long(&in);
    block->size = (uint64_t)avro_read_long(&in);
    block->start = offset + (uint64_t)(in.at - counts);
    if (size >= AVRO_MAGIC_SIZE && memcmp(counts, AVRO_MAGIC, AVRO_MAGIC_SIZE) == 0)
        return mr_fail(window->task, "another Avro file begins here; such files cannot be joined, "
                                     "so give each one as an input");
    if (in.problem || block->records > INT64_MAX || block->size > INT64_MAX)
        return mr_fail(window->task, "a block's counts are cut short or damaged");
    if (block->size + AVRO_SYNC_SIZE > left - (block->start - offset))
        return mr_fail(window->task,
                       "a block of %" PRIu64 " bytes runs past the end of the file, which is cut "
                       "short or damaged",
                       block->size);
    return true;
}

bool avro_codec_load(mr_task *task, const char *name, const mr_codec **codec)
{
    *codec = NULL;
    for (size_t i = 0; i < CODEC_COUNT; i++) {
        if (strcmp(name, codecs[i].in_header) == 0) {
            *codec = mr_plugin_load(task, MR_PLUGIN_CODEC, codecs[i].plugin);
            return *codec != NULL;
        }
    }
    return strcmp(name, "null") == 0 ||
           mr_fail(task,
                   "the Avro codec \"%.100s\" is none of null, deflate, snappy, zstandard, bzip2 "
                   "and xz",
                   name);
}

const char *avro_codec_name(const mr_codec *codec)
{
    for (size_t i = 0; i < CODEC_COUNT; i++)
        if (strcmp(codec->name, codecs[i].option) == 0 ||
            strcmp(codec->name, codecs[i].plugin) == 0)
            return codecs[i].in_header;
    return NULL;
}

const mr_type *avro_type_from_owned_text(mr_task *task, char *text)
{
    const mr_type *type = text ? avro_type_named(task, text) : NULL;
    free(text);
    return type;
}

static const mr_type *type_from(mr_task *task, const mr_split *split, const char *property)
{
    const char *schema = format_setting(task, split, property);
    const mr_type *type = schema ? avro_type_named(task, schema) : NULL;
    if (schema && !type)
        mr_fail_context(task, "%s", property);
    return type;
}

const mr_type *avro_type_from_settings(mr_task *task, avro_settings names, const mr_type *key,
                                       const mr_type *value)
{
    const mr_type *whole = type_from(task, names.split, names.whole);
    if (whole)
        return whole;
    const mr_type *set_key = type_from(task, names.split, names.key);
    const mr_type *set_value = key || !set_key ? type_from(task, names.split, names.value) : NULL;
    if (mr_failed(task) || (!set_key && !set_value))
        return NULL;
    if (!key)
        return set_key ? set_key : set_value;
    return avro_type_from_owned_text(
        task, avro_text_of_pair(task, set_key ? set_key : key, set_value ? set_value : value));
}
