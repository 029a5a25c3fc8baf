/* scanner.h - the rows in a range of keys, in pages of whole rows, each row once. */
#ifndef HBASE_SCANNER_H
#define HBASE_SCANNER_H

#include "gateway.h"

/* Set the fields up to `request` and zero the rest. */
typedef struct scanner {
    const gateway *server;
    mr_buffer start;   /* the first key that is still to come */
    mr_buffer stop;    /* the first that is not wanted; empty for none */
    mr_buffer request; /* the other fields of the gateway's Scanner message */

    char *resource; /* of the gateway's scanner, while there is one */
    size_t rows;    /* how many to ask for */
    bool is_fresh;  /* it had given no rows before this page */
    http_call page;
} scanner;

/* Narrows the range. Unless `is_included`, the key itself lies outside it. */
void scanner_start_at(scanner *self, mr_value key, bool is_included);
void scanner_stop_at(scanner *self, mr_value key, bool is_included);

/* Gives a CellSet of up to `max_rows` rows, which lasts until the next call. It is empty at the
 * end. */
bool scanner_next(scanner *self, size_t max_rows, mr_value *cell_set);
/* For a range of one key, and ready for another afterwards. */
bool scanner_find(scanner *self, mr_value key, mr_value *cell_set);
void scanner_close(scanner *self);

#endif
