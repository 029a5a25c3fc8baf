/*
 * sliding.c - aggregates over a window's frames, by the two-stack method.
 *
 * A frame is split in two. Rows after the split are added to one state as they come. Each row
 * before it has the state of all the rows from itself to the split. A result merges one of those
 * with the first. When the frame's start passes the split, the split moves to the frame's end.
 * Nothing is ever subtracted, so min and max work too, and sums of doubles do not drift.
 *
 * To save memory, the rows before the split are in chunks, and only one chunk at a time has a state
 * for each row.
 */
#include "query/runtime/windows.h"

enum { CHUNK_ROWS = 1024 };
/* A call's three arenas for states that grow, by how long each is kept. */
enum { UNTIL_NEXT_SPLIT, FOR_CHUNK, FOR_RESULT };

static void clear_memory(sql_window_call *call, int which)
{
    sql_growing_groups = &call->memory[which];
    if (sql_growing_groups->used)
        mr_arena_clear(&sql_growing_groups->memory);
    sql_growing_groups->used = 0;
    sql_growing_groups->limit = sql_memory / 4;
}

static char *state_at(const sql_window_call *call, const mr_buffer *states, int64_t index)
{
    return states->data + (size_t)index * call->state_size;
}

static void clear_states(const sql_window_call *call, mr_buffer *states, int64_t count)
{
    size_t size = (size_t)count * call->state_size;
    memset(mr_buffer_reserve(states, size), 0, size);
}

static void add_row(const sql_window *self, const sql_window_call *call, sql_cursor *cursor,
                    int64_t index, void *state)
{
    const char *row = sql_row_at(&self->rows, cursor, index);
    sql_next_row();
    if (row)
        call->add(state, row);
}

/* Makes each state cover those after it too. */
static void merge_backwards(const sql_window_call *call, const mr_buffer *states, int64_t count)
{
    for (int64_t i = count - 1; i > 0; i--)
        call->merge(state_at(call, states, i - 1), state_at(call, states, i));
}

/* Leaves no rows on either side of the split. */
static void restart_at(sql_window_call *call, int64_t split)
{
    clear_memory(call, UNTIL_NEXT_SPLIT);
    clear_states(call, &call->states, 2);
    call->seen = call->split = split;
}

/* Chunk state N covers the rows from the end of chunk N to the split. */
static void move_split(const sql_window *self, sql_window_call *call, int64_t start, int64_t end)
{
    restart_at(call, end);
    call->chunks_start = call->chunk_end = start;
    int64_t count = (end - start) / CHUNK_ROWS + 1;
    clear_states(call, &call->chunk_states, count);
    for (int64_t i = start + CHUNK_ROWS; i < end; i++)
        add_row(self, call, &call->middle, i,
                state_at(call, &call->chunk_states, (i - start) / CHUNK_ROWS - 1));
    merge_backwards(call, &call->chunk_states, count);
}

/* The state of the rows from `start` to the split. */
static char *state_from(const sql_window *self, sql_window_call *call, int64_t start)
{
    int64_t chunk = (start - call->chunks_start) / CHUNK_ROWS;
    int64_t first = call->chunks_start + chunk * CHUNK_ROWS;
    if (start >= call->chunk_end) {
        int64_t count = call->split - first < CHUNK_ROWS ? call->split - first : CHUNK_ROWS;
        call->chunk_end = first + count;
        clear_memory(call, FOR_CHUNK);
        clear_states(call, &call->row_states, count);
        for (int64_t i = 0; i < count; i++)
            add_row(self, call, &call->front, first + i, state_at(call, &call->row_states, i));
        call->merge(state_at(call, &call->row_states, count - 1),
                    state_at(call, &call->chunk_states, chunk));
        merge_backwards(call, &call->row_states, count);
    }
    return state_at(call, &call->row_states, start - first);
}

mr_value sql_window_aggregate(sql_window *self, sql_window_call *call)
{
    sql_find_frame(self, call);
    int64_t start = call->start.index;
    int64_t end = call->end.index > start ? call->end.index : start;
    if (!self->index)
        restart_at(call, 0);
    else if (start == call->result_start && end == call->seen)
        return call->result;
    call->result_start = start;

    if (start > call->split && !call->keeps_values) {
        move_split(self, call, start, end);
    } else if (start > call->split) {
        restart_at(call, start);
        if (start < end && sql_row_at(&self->rows, &call->front, start)) {
            call->back.index = start;
            call->back.offset = call->front.offset;
        }
    }
    char *state = call->states.data;
    sql_growing_groups = &call->memory[UNTIL_NEXT_SPLIT];
    for (; call->seen < end; call->seen++)
        add_row(self, call, &call->back, call->seen, state);
    if (start < call->split) {
        char *before = state_from(self, call, start);
        char *both = memset(state_at(call, &call->states, 1), 0, call->state_size);
        clear_memory(call, FOR_RESULT);
        call->merge(both, before);
        call->merge(both, state);
        state = both;
    }
    return sql_keep_result(call, call->result_of(state));
}
