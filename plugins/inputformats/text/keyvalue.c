/* keyvalue.c - each line is a key, a separator and a value. */
#include "text.h"

#define SEPARATOR "mapreduce.input.keyvaluelinerecordreader.key.value.separator"

typedef struct pair_reader {
    mr_lines *lines;
    const char *separator;
    uint32_t separator_size;
} pair_reader;

/* As in Hadoop, only the property's first character counts. */
static bool find_separator(mr_task *task, const mr_split *split, pair_reader *self)
{
    const char *given = mr_split_property(task, split, SEPARATOR);
    self->separator = given ? given : "\t";
    if (!*self->separator)
        return mr_fail(task, SEPARATOR " is empty; give the character between key and value");
    self->separator_size = 1;
    while ((self->separator[self->separator_size] & 0xc0) == 0x80)
        self->separator_size++;
    return true;
}

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    pair_reader unopened;
    if (!find_separator(task, whole, &unopened) || !text_describe(task, whole, description))
        return false;
    description->key_type = description->value_type;
    return true;
}

static void *open_pairs(mr_task *task, const mr_split *split)
{
    pair_reader *self = mr_alloc(sizeof *self);
    if (find_separator(task, split, self) && (self->lines = text_open(task, split)))
        return self;
    free(self);
    return NULL;
}

static inline uint64_t mark_16(const char *data, unsigned char byte)
{
    return mr_mark_bytes(data, 16, byte) & 0xffff;
}

/* Reads past the line into the window's padding, so it needs no bounds check. After the first 16
 * bytes it takes 64 per step, so that varying key lengths cause few mispredicted branches. */
static inline uint32_t find_byte(mr_value line, unsigned char byte)
{
    size_t at = 0;
    uint64_t marks = mark_16(line.data, byte);
    for (size_t next = 16; !marks && next < line.size; next += 64) {
        const char *data = line.data + next;
        marks = mark_16(data, byte) | mark_16(data + 16, byte) << 16 |
                mark_16(data + 32, byte) << 32 | mark_16(data + 48, byte) << 48;
        at = next;
    }
    at = marks ? at + (size_t)__builtin_ctzll(marks) : line.size;
    return at < line.size ? (uint32_t)at : line.size;
}

static uint32_t find_character(const pair_reader *self, mr_value line)
{
    const char *match = memmem(line.data, line.size, self->separator, self->separator_size);
    return match ? (uint32_t)(match - line.data) : line.size;
}

static bool read_pairs(mr_task *task, void *reader, mr_batch *batch)
{
    const pair_reader *self = reader;
    if (!mr_lines_read(task, self->lines, batch))
        return false;
    const uint32_t width = self->separator_size;
    const unsigned char byte = (unsigned char)*self->separator;
    const mr_record *end = batch->records + batch->count;
    for (mr_record *record = batch->records; record < end; record++) {
        mr_value line = record->value;
        uint32_t key_size = width == 1 ? find_byte(line, byte) : find_character(self, line);
        uint32_t taken = key_size < line.size ? key_size + width : key_size;
        record->key = mr_text(line.data, key_size);
        record->value = mr_text(line.data + taken, line.size - taken);
    }
    return true;
}

static void close_pairs(void *reader)
{
    pair_reader *self = reader;
    mr_lines_close(self->lines);
    free(self);
}

static const mr_property_doc properties[] = {
    {SEPARATOR, "tab", "The character between a line's key and its value."},
    TEXT_PROPERTIES,
    {NULL, NULL, NULL}};

MR_INPUT_FORMAT(.name = "keyvalue",
                .aliases = "KeyValueTextInputFormat "
                           "org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat "
                           "org.apache.hadoop.mapred.KeyValueTextInputFormat",
                .summary = "lines of text, split into key and value at the first tab",
                .properties = properties, .describe = describe, .split = mr_source_split,
                .open = open_pairs, .read = read_pairs, .close = close_pairs,
                .line_at = mr_line_at);
