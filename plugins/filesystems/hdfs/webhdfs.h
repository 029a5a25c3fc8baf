/* webhdfs.h - HDFS as a file system, over its REST interface. */
#ifndef HDFS_WEBHDFS_H
#define HDFS_WEBHDFS_H

#include <mr.h>

extern const mr_property_doc webhdfs_properties[];

/* attributes.c */
bool hdfs_change(mr_task *task, const char *uri, const mr_file_change *change);
bool hdfs_checksum(mr_task *task, const char *uri, mr_file_checksum *checksum);
bool hdfs_space(mr_task *task, const char *uri, mr_disk_space *space);
bool hdfs_trash_policy(mr_task *task, const char *uri, int64_t *minutes, mr_buffer *target);

#endif
