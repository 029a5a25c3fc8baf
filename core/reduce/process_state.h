/* process_state.h - counts this process's open descriptors and its threads. */
#ifndef CORE_PROCESS_STATE_H
#define CORE_PROCESS_STATE_H

#include <stddef.h>

/* Both return 0 if /proc cannot be read. */
size_t process_descriptor_count(void);
size_t process_thread_count(void);

#endif
