/* node_dir.h - a job's folder on a node's own disk, which its attempts there share. */
#ifndef CORE_NODE_DIR_H
#define CORE_NODE_DIR_H

#include "context/task.h"

/* Creates the folder if needed, and returns its path as a new string. */
char *node_dir_open(mr_task *task, const char *job_id);
/* Marks the folder as in use. */
void node_dir_touch(const char *folder);
/* Removes the job's folder, and any that a killed job left and nothing has used for an hour. */
bool node_dir_clean(mr_task *task, const char *job_id);

#endif
