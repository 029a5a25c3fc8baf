/* inference.c - the definition of a table from the files at its location. */
#include "cli/warehouse/statements.h"
#include "cli/warehouse/storage.h"

static const char *format_of_name(query *q, const char *name)
{
    static const char *const formats[][2] = {{".parquet.", "PARQUET"},
                                             {".orc.", "ORC"},
                                             {".avro.", "AVRO"},
                                             {".jsonl.", "JSONFILE"},
                                             {".ndjson.", "JSONFILE"}};
    const char *dotted = query_format(q, "%s.", name);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strstr(dotted, formats[i][0]))
            return formats[i][1];
    return NULL;
}

void infer_table(query *q, position place, catalog_table *of, bool knows_format)
{
    const char *folder = of->storage.location;
    const list files = data_files(q, folder);
    if (!files.count)
        return;
    const char *first = ((const listed_file *)files.items[0])->path;
    const char *format = format_of_name(q, basename(first));
    if (!knows_format && format)
        storage_stored_as(q, place, format, &of->storage);
    /* Hive reads text by other rules than those by which its types would be inferred. */
    if (!strcasestr(of->storage.serde, "json") && (strstr(of->storage.input_format, ".mapred.") ||
                                                   strstr(of->storage.input_format, "RCFile")))
        query_fail(q, place,
                   "only Parquet, ORC, Avro and JSON lines name their columns; list the "
                   "columns of %s, and give its ROW FORMAT",
                   folder);
    mr_table_info info;
    if (!mr_table_describe(q->task, folder, "table", (const char *const[]){NULL}, &info))
        query_fail_with_task(q, place);
    list found = {0};
    for (size_t i = 0; i < info.schema->count; i++) {
        const mr_schema *own = info.schema->children[i];
        list_add(q, &found,
                 NEW(q, catalog_column, lower_case(q, info.schema->names[i]),
                     own->id == MR_SCHEMA_VOID ? "string" : own->text, NULL));
    }
    const list keys = of->partition_keys.count
                          ? (list){0}
                          : partition_keys_in(q, adopted(q, path_parent(first)) + strlen(folder));
    EACH(const char, key, keys)
        if (column_index(found, key) >= 0)
            list_add(q, &of->partition_keys, item_at(q, found, (size_t)column_index(found, key)));
    EACH(const catalog_column, each, found)
        if (column_index(of->partition_keys, each->name) < 0)
            list_add(q, &of->storage.columns, each);
}
