/* once.c - an input of one empty record, for a map that makes its own data. */
#include "common/files/input_format.h"

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    description->key_type = description->value_type = mr_type_named(task, "NullWritable");
    return description->key_type != NULL;
}

static void *open_once(mr_task *task, const mr_split *whole)
{
    return mr_alloc(sizeof(bool));
}

static bool read_once(mr_task *task, void *reader, mr_batch *batch)
{
    bool *is_done = reader;
    if (!*is_done)
        batch->records[batch->count++] = (mr_record){mr_null(), mr_null()};
    *is_done = true;
    return true;
}

MR_INPUT_FORMAT(.name = "once", .summary = "one record of nulls for each INPUT, which is any word",
                .describe = describe, .split = keep_whole, .open = open_once, .read = read_once,
                .close = free, .owns_inputs = true);
