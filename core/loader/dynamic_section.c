#include "loader/dynamic_section.h"

#include "loader/loader.h"

#include <dlfcn.h>
#include <string.h>

ElfW(Addr) dynamic_value(const struct link_map *library, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = library->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_ptr : 0;
}

/* The dynamic linker relocates these addresses only if their section is writable. */
const void *dynamic_table(const struct link_map *library, ElfW(Sxword) tag)
{
    ElfW(Addr) address = dynamic_value(library, tag);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as integers */
    return (const void *)(address < library->l_addr ? address + library->l_addr : address);
}

bool library_imports(mr_hook_fn *function, const char *symbol)
{
    Dl_info found;
    struct link_map *library = NULL;
    return dladdr1(__extension__(void *) function, &found, (void **)&library, RTLD_DL_LINKMAP) &&
           memmem(dynamic_table(library, DT_STRTAB), dynamic_value(library, DT_STRSZ), symbol,
                  strlen(symbol) + 1) != NULL;
}
