/* partitions.h - reading column=value folders, as Hive names them. */
#ifndef CORE_PARTITIONS_H
#define CORE_PARTITIONS_H

#include "table/table.h"

#define NULL_PARTITION "__HIVE_DEFAULT_PARTITION__"

/* Where the part of a file's path starts that may hold partition folders: at the INPUT that the
 * file was found by, or at the partition folders in which that INPUT ends. */
const char *partitions_start(const char *path, const char *input);
/* Gives the next column=value folder of a path, unescaped, and advances *path. The value is text or
 * a null. False after the last. */
bool partitions_next(const char **path, mr_value *column, mr_value *value, mr_arena *memory);
bool is_partition_folder(mr_value name);

/* A column's value in a file's path, or a null if the path has none. */
bool partitions_value(mr_task *task, const table *of, size_t column, const char *path,
                      mr_value *value, mr_arena *memory);
/* Whether a file's folders pass the table's conditions. False on failure too. */
bool partitions_pass(mr_task *task, table *of, const char *path);

#endif
