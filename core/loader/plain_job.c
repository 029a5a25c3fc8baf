#include "loader/plain_job.h"

#include "loader/dynamic_section.h"
#include "loader/statics.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static const char stateless_functions[] =
    " _ITM_deregisterTMCloneTable _ITM_registerTMCloneTable __cxa_finalize __gmon_start__"
    " __stack_chk_fail __stack_chk_guard __assert_fail abort __errno_location"
    " malloc calloc realloc free qsort bsearch"
    " bcmp memchr memcmp memcpy memmem memmove mempcpy memrchr memset __memcpy_chk __memset_chk"
    " strchr strcmp strcpy strcspn strlen strncmp strrchr strspn strstr strtod strtol strtoll"
    " __isoc23_strtol __isoc23_strtoll"
    " snprintf __snprintf_chk __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc"
    " ceil exp floor fmax fmin fmod log log10 log2 pow round sqrt ";

static bool is_plain;
static void *job_library;

static bool may_keep_state(const char *function)
{
    const size_t size = strlen(function);
    for (const char *at = stateless_functions + 1; size && (at = strstr(at, function)); at++)
        if (at[-1] == ' ' && at[size] == ' ')
            return false;
    return strncmp(function, "mr_", 3) != 0;
}

static bool imports_state(const struct link_map *library)
{
    static const ElfW(Sxword) lists[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    for (size_t list = 0; list < 2; list++) {
        const ElfW(Rela) *relocations = dynamic_table(library, lists[list][0]);
        for (size_t i = 0; i < dynamic_value(library, lists[list][1]) / sizeof *relocations; i++) {
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
            if (symbol != symbols && symbol->st_shndx == SHN_UNDEF &&
                may_keep_state(names + symbol->st_name))
                return true;
        }
    }
    return false;
}

void plain_job_watch(void)
{
    is_plain = true;
}

void plain_job_note(void *library, size_t jobs)
{
    if (!is_plain || library == job_library)
        return;
    const struct link_map *map = NULL;
    /* The compiler adds one constructor and one destructor, and each job has a constructor. */
    is_plain = !job_library && jobs && dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0 &&
               dynamic_value(map, DT_INIT_ARRAYSZ) <= (jobs + 1) * sizeof(void *) &&
               dynamic_value(map, DT_FINI_ARRAYSZ) <= sizeof(void *) && !imports_state(map) &&
               statics_save_small(map->l_name);
    job_library = library;
}

bool plain_job_is_alone(void)
{
    return is_plain && job_library;
}
