/* parquet.c - the input format for Parquet files. */
#include "base/scoped.h"
#include "facts.h"
#include "scanner.h"
#include "splits.h"
#include "survey.h"

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    SCOPED(parquet_close) parquet_file file = {0};
    return !whole->file || !description->shows_facts ||
           (parquet_open(task, whole->file, 0, &file) && add_facts(&file, description));
}

static const mr_schema *table_schema(mr_task *task, const mr_split *whole)
{
    SCOPED(parquet_close) parquet_file file = {0};
    return parquet_open(task, whole->file, 0, &file) ? file.root.schema : NULL;
}

static int64_t row_count(mr_task *task, const mr_split *whole)
{
    SCOPED(parquet_close) parquet_file file = {0};
    return parquet_open(task, whole->file, 0, &file) ? file.rows : -1;
}

static const mr_property_doc properties[] = {
    {CALENDAR_PROPERTY, "none",
     "hybrid or gregorian: the calendar of dates before 1582 in files from Hive before 3.1.2."},
    {BALANCE_PROPERTY, "false",
     "Share a file's row groups that may pass the conditions evenly among its maps. All maps must "
     "have the same conditions. Queries set it."},
    {NULL, NULL, NULL}};

MR_INPUT_FORMAT(.name = "parquet",
                .aliases = "MapredParquetInputFormat "
                           "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
                .summary = "Parquet files, as rows of which only the needed columns are read",
                .properties = properties, .describe = describe, .split = parquet_split,
                .table_schema = table_schema, .open_scan = scanner_open,
                .next_rows = scanner_next_rows, .read_column = scanner_read_column,
                .close_scan = scanner_close, .row_count = row_count,
                .statistics = parquet_statistics_of, .read_field = scanner_read_field);
