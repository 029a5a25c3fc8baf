#include "context/machine.h"

#include "base/bounds.h"
#include "context/settings.h"

#include <fcntl.h>
#include <mr.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* Reads up to two numbers from a small file. "max" and "-1" leave the variable unchanged. */
static void read_numbers(const char *folder, const char *file, uint64_t *first, uint64_t *second)
{
    char *path = mr_format("%s/%s", folder, file);
    FILE *stream = fopen(path, "re");
    free(path);
    if (!stream)
        return;
    char line[64];
    mr_value rest = mr_string(fgets(line, sizeof line, stream) ? line : "");
    uint64_t *targets[] = {first, second};
    mr_value word;
    for (size_t i = 0; i < 2 && targets[i] && mr_next_token(&rest, &word); i++) {
        int64_t number;
        if (mr_parse_long(word, &number) && number > 0)
            *targets[i] = (uint64_t)number;
    }
    (void)fclose(stream);
}

static void apply_cgroup(machine_limits *self, const char *folder, bool unified, bool cpu)
{
    uint64_t quota = 0;
    uint64_t period = 0;
    uint64_t hard = UINT64_MAX;
    uint64_t soft = UINT64_MAX;
    if (unified) {
        read_numbers(folder, "cpu.max", &quota, &period);
        read_numbers(folder, "memory.max", &hard, NULL);
        read_numbers(folder, "memory.high", &soft, NULL);
    } else if (cpu) {
        read_numbers(folder, "cpu.cfs_quota_us", &quota, NULL);
        read_numbers(folder, "cpu.cfs_period_us", &period, NULL);
    } else {
        read_numbers(folder, "memory.limit_in_bytes", &hard, NULL);
    }
    if (quota && period)
        self->cores = size_min(self->cores, (quota + period - 1) / period);
    self->memory = size_min(self->memory, size_min(hard, soft));
}

static bool has_controller(mr_value list, const char *wanted)
{
    for (mr_value each; mr_next_field(&list, ',', &each);)
        if (mr_equals(each, wanted))
            return true;
    return false;
}

/* A line is NUMBER:CONTROLLERS:GROUP. The limits of our cgroup's ancestors apply too. */
static void apply_hierarchy(machine_limits *self, mr_value line)
{
    mr_value number;
    mr_value controllers;
    mr_value group;
    if (!mr_next_field(&line, ':', &number) || !mr_next_field(&line, ':', &controllers) ||
        !mr_next_field(&line, '\n', &group))
        return;
    bool unified = controllers.size == 0;
    bool cpu = has_controller(controllers, "cpu");
    if (!unified && !cpu && !has_controller(controllers, "memory"))
        return;
    const char *mount = unified ? "" : cpu ? "/cpu" : "/memory";
    int size = group.size > 1 ? (int)group.size : 0;
    char *folder = mr_format("/sys/fs/cgroup%s%.*s", mount, size, group.data);
    const char *top = folder + strlen(folder) - size;
    for (char *slash = folder + strlen(folder); slash && slash >= top;
         slash = strrchr(folder, '/')) {
        *slash = '\0';
        apply_cgroup(self, folder, unified, cpu);
    }
    free(folder);
}

static machine_limits measure(void)
{
    machine_limits self = {(uint64_t)sysconf(_SC_NPROCESSORS_ONLN),
                           (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE)};
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        self.cores = (uint64_t)CPU_COUNT_S(sizeof allowed, allowed);
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0)
        self.memory = size_min(self.memory, space.rlim_cur);

    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (groups) {
        for (char line[4096]; fgets(line, sizeof line, groups);)
            apply_hierarchy(&self, mr_string(line));
        (void)fclose(groups);
    }
    return self;
}

machine_limits machine_usable(void)
{
    static machine_limits known;
    if (!known.cores)
        known = measure();
    return known;
}

uint64_t machine_job_memory(mr_task *task)
{
    /* The other half is for job code, and for the page cache, which the shuffle uses. */
    return mr_property_size(task, SETTING_MEMORY, machine_usable().memory / 2);
}

uint64_t machine_memory_kills(void)
{
    static const char label[] = "oom_kill ";
    uint64_t kills = 0;
    FILE *stream = fopen("/proc/vmstat", "re");
    if (!stream)
        return 0;
    for (char line[128]; fgets(line, sizeof line, stream);)
        if (strncmp(line, label, strlen(label)) == 0)
            kills = strtoull(line + strlen(label), NULL, 10);
    (void)fclose(stream);
    return kills;
}

const host_identity *this_host(void)
{
    static host_identity self;
    if (*self.name)
        return &self;
    gethostname(self.name, sizeof self.name - 1);
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        if (read(fd, self.boot_id, sizeof self.boot_id - 1) < 0)
            *self.boot_id = '\0';
        close(fd);
    }
    return &self;
}
