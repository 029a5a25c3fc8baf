/* runs.h - decodes a stream of run-length encoded bits, bytes or integers. */
#ifndef ORC_RUNS_H
#define ORC_RUNS_H

#include "stream.h"

/* RUNS_NONE is for a stream whose bytes are read directly. */
typedef enum run_encoding { RUNS_NONE, RUNS_BITS, RUNS_BYTES, RUNS_V1, RUNS_V2 } run_encoding;

/* Starts zeroed, and keeps its memory from one runs_start to the next. */
typedef struct orc_runs {
    orc_stream in;
    run_encoding encoding;
    bool is_signed;
    int64_t *numbers; /* whole runs, of which those from `first` to `end` are unread */
    size_t first;
    size_t end;
    size_t capacity;
    uint64_t skipped; /* numbers still to be passed over */
} orc_runs;

void runs_start(orc_runs *runs, orc_file *file, orc_extent extent, run_encoding encoding,
                bool is_signed);
void runs_free(orc_runs *runs);

/* How many numbers a position in this stream takes in the row index. */
size_t runs_position_size(const orc_runs *runs);
/* Neither of these reads anything yet. */
void runs_seek(orc_runs *runs, const uint64_t *position);
void runs_skip(orc_runs *runs, uint64_t count);

/* Returns the next numbers, valid until the next peek or take, or NULL on failure. */
const int64_t *runs_peek(orc_runs *runs, size_t count);
/* Adds up the next lengths or bits without moving past them. */
bool runs_sum(orc_runs *runs, size_t count, uint64_t *sum);

/* Peeks, and moves past them. */
static inline const int64_t *runs_take(orc_runs *runs, size_t count)
{
    const int64_t *numbers = runs_peek(runs, count);
    runs->first += numbers ? count : 0;
    return numbers;
}

#endif
