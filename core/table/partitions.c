#include "table/partitions.h"

#include "base/percent.h"
#include "table/filter.h"

bool is_partition_folder(mr_value name)
{
    return name.size > 1 && name.data[0] != '=' && memchr(name.data, '=', name.size);
}

const char *partitions_start(const char *path, const char *input)
{
    size_t shared = 0;
    while (input[shared] && input[shared] == path[shared])
        shared++;
    const char *end = memrchr(path, '/', shared + (path[shared] == '/'));
    while (end) {
        const char *slash = memrchr(path, '/', (size_t)(end - path));
        const char *name = slash ? slash + 1 : path;
        if (name != end && !is_partition_folder(mr_text(name, (size_t)(end - name))))
            return end + 1;
        end = slash;
    }
    return path;
}

/* The result ends with a NUL. A % that starts no escape stands for itself, as in Hive. */
static mr_value unescape(const char *at, const char *end, mr_arena *memory)
{
    char *text = mr_arena_take(memory, (size_t)(end - at) + 1);
    char *text_end = percent_decode(text, mr_text(at, (size_t)(end - at)), PERCENT_PATH);
    *text_end = '\0';
    return mr_text(text, (size_t)(text_end - text));
}

bool partitions_next(const char **path, mr_value *column, mr_value *value, mr_arena *memory)
{
    for (const char *end; (end = strchr(*path, '/'));) {
        const char *name = *path;
        *path = end + 1;
        if (!is_partition_folder(mr_text(name, (size_t)(end - name))))
            continue;
        const char *equals = strchr(name, '=');
        *column = unescape(name, equals, memory);
        *value = unescape(equals + 1, end, memory);
        if (mr_equals(*value, NULL_PARTITION))
            *value = mr_null();
        return true;
    }
    return false;
}

bool partitions_value(mr_task *task, const table *of, size_t column, const char *path,
                      mr_value *value, mr_arena *memory)
{
    const char *name = of->schema->names[column];
    const string_entry *located =
        string_map_find(&of->located, path, (size_t)(basename(path) - path));
    if (located)
        path = located->item;
    *value = mr_null();
    for (mr_value found, text; partitions_next(&path, &found, &text, memory);)
        if (mr_names_match(found, mr_string(name)))
            *value = text;
    /* Hive's own tables give the name itself, if the column can hold it. */
    if (mr_is_null(*value) && of->has_fixed_partitions &&
        of->schema->children[column]->id == MR_SCHEMA_STRING)
        *value = mr_string(NULL_PARTITION);
    const char *problem = mr_cast(task, of->schema->children[column], value, memory);
    return !problem || mr_fail(task, "the folder of the column \"%s\": %s", name, problem);
}

bool partitions_pass(mr_task *task, table *of, const char *path)
{
    mr_arena memory = {0};
    bool passes = true;
    for (size_t i = 0; passes && i < table_condition_count(of); i++) {
        size_t column = (size_t)mr_schema_find(task, of->schema, table_conditions(of)[i].column);
        if (of->origins[column] != IN_FOLDERS)
            continue;
        const mr_filter *filter = filter_of(task, of, column, of->schema->children[column]);
        mr_value value;
        passes = filter && partitions_value(task, of, column, path, &value, &memory) &&
                 mr_filter_passes(filter, value);
    }
    mr_arena_free(&memory);
    return task_ok(task) ? passes : task_name_file(task, path);
}
