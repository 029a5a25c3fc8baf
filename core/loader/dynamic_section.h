/* dynamic_section.h - reads the ELF dynamic section of a loaded library. */
#ifndef CORE_DYNAMIC_SECTION_H
#define CORE_DYNAMIC_SECTION_H

#include <link.h>

/* The number in the entry with this tag, or 0 if there is none. */
ElfW(Addr) dynamic_value(const struct link_map *library, ElfW(Sxword) tag);
/* The table that such an entry points to. */
const void *dynamic_table(const struct link_map *library, ElfW(Sxword) tag);

#endif
