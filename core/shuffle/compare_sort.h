/* compare_sort.h - a stable sort for keys whose order only a comparison function knows. */
#ifndef CORE_COMPARE_SORT_H
#define CORE_COMPARE_SORT_H

#include "base/radix.h"
#include "shuffle/key_codec.h"

/* The entries must be sorted by their bytes, with `tag` 1 where a key repeats the one before. On
 * return `tag` means the same. Offsets must grow in order of arrival and be below 2 GB. No entry is
 * lost, even if the function is not a consistent order. */
void compare_sort(key_codec *order, const char *pairs, sort_entry *entries, sort_entry *spare,
                  size_t count);

#endif
