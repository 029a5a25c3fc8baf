/* machine.h - this machine's name, and what it lets a process use. */
#ifndef CORE_MACHINE_H
#define CORE_MACHINE_H

#include <mr/api.h>
#include <stdint.h>

enum { MAX_CPUS = 8192 };

typedef struct machine_limits {
    uint64_t cores;
    uint64_t memory;
} machine_limits;

/* What CPU affinity, resource limits and cgroups allow. Measured once; forks inherit it. */
machine_limits machine_usable(void);
/* --memory, or its default. */
uint64_t machine_job_memory(mr_task *task);
/* How many processes the kernel has killed for lack of memory since the machine started. */
uint64_t machine_memory_kills(void);

typedef struct host_identity {
    char name[65];
    char boot_id[37]; /* tells apart machines with the same name; "" if unreadable */
} host_identity;

const host_identity *this_host(void);

#endif
