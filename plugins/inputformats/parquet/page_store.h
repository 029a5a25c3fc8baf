/*
 * page_store.h - holds each column's current page and dictionary.
 *
 * A table may have more columns than there is memory for pages. Those past the budget go to a
 * temporary file, which is mapped and leaves memory again after each use.
 */
#ifndef PARQUET_PAGE_STORE_H
#define PARQUET_PAGE_STORE_H

#include <mr/heap.h>

/* Starts with the first four fields set, and the rest zeroed. */
typedef struct page_store {
    mr_task *task;
    size_t room;   /* what is left of the budget */
    mr_heap *heap; /* for pages past it that are too small to map */
    mr_buffer overflow;
    bool has_file;
    int file;
    uint64_t file_size;
} page_store;

/* The place for one page after another. Starts zeroed. */
typedef struct page_slot {
    const char *data;
    mr_buffer bytes;
    size_t charged; /* to the budget */
    char *mapping;  /* once it has moved to the file */
    size_t mapping_size;
    uint64_t file_offset;
} page_slot;

/* Returns an empty buffer with room for `size` bytes and BLOCK_PADDING. Fill it, and commit. */
mr_buffer *slot_begin(page_store *store, page_slot *slot, size_t size);
/* Sets slot->data, which is padded too. */
bool slot_commit(page_store *store, page_slot *slot);
/* Gives back the memory that reading a mapped slot took. Its data stays readable. */
void slot_evict(const page_slot *slot);

void slot_free(page_slot *slot);
void page_store_close(page_store *store);

#endif
