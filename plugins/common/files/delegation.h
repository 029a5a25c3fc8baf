/* delegation.h - the environment that a file system's `delegate` gives to remote attempts. */
#ifndef COMMON_DELEGATION_H
#define COMMON_DELEGATION_H

#include <mr.h>

static inline void add_variable(mr_buffer *environment, const char *name, const char *value)
{
    mr_buffer_printf(environment, "%s=%s", name, value);
    mr_buffer_push(environment, '\0');
}

#endif
