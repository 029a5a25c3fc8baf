#include "reduce/process_state.h"

#include <dirent.h>

static size_t count_entries(const char *path)
{
    size_t count = 0;
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += *entry->d_name != '.';
    closedir(folder);
    return count;
}

size_t process_thread_count(void)
{
    return count_entries("/proc/self/task");
}

size_t process_descriptor_count(void)
{
    return count_entries("/proc/self/fd");
}
