/* runs.h - tight loops for the commonest cells. Each stops at or just before the first row that
 * needs a closer look, and returns how many rows it did. */
#ifndef CSV_RUNS_H
#define CSV_RUNS_H

#include "dialect.h"

/* One column's cells in consecutive rows. */
typedef struct cell_run {
    const char *text;
    const uint32_t *marks; /* moved on by the column's number */
    const uint32_t *first_marks;
    size_t count;
} cell_run;

/* Strings for which cell_is_plain holds. Their UTF-8 is not checked. */
size_t run_of_strings(cell_run run, const dialect *form, mr_value *values);
/* Integers up to `max`, with no sign and no needless zero. */
size_t run_of_integers(cell_run run, int64_t max, uint32_t tag, mr_value *values);

#endif
