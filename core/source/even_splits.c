/* even_splits.c - cuts an input into splits of equal size, at any byte. */
#include "mr/input.h"

static void add_even_splits(const mr_split *whole, mr_splits *splits)
{
    uint64_t target = splits->target_size ? splits->target_size : 1;
    uint64_t count = whole->length ? (whole->length - 1) / target + 1 : 1;
    mr_split piece = *whole;
    for (uint64_t i = 0; i < count; i++) {
        piece.length = whole->length / count + (i < whole->length % count);
        splits->add(splits, &piece);
        piece.start += piece.length;
    }
}

void mr_split_evenly(const mr_split *whole, mr_splits *splits)
{
    uint64_t block = splits->block_size;
    mr_split part = *whole;
    for (uint64_t left = whole->length;; part.start += part.length) {
        uint64_t in_block = block ? block - part.start % block : left;
        part.length = in_block < left ? in_block : left;
        add_even_splits(&part, splits);
        left -= part.length;
        if (!left)
            break;
    }
}
