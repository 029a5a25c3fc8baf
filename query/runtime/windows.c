#include "query/runtime/windows.h"

#include "query/runtime/operators.h"

enum { ROWS_PER_CHECK = 256 };

void sql_window_load(sql_window *self, mr_values *blocks)
{
    for (mr_value block; mr_next(blocks, &block);)
        sql_gather_rows(&self->sorted, block.data + 1, block.size - 1);
}

void sql_window_start(sql_window *self)
{
    sql_sort_gathered(&self->sorted);
    self->next_partition = sql_next_sorted(&self->sorted);
    self->index = 0;
}

/* Reports progress from time to time. */
static bool goes_on(const sql_window *self)
{
    if (self->index % ROWS_PER_CHECK)
        return true;
    mr_progress(sql_task);
    return !mr_failed(sql_task);
}

static const char *next_to_rank(sql_window *self)
{
    const sql_runs *sorted = &self->sorted;
    const char *row = self->next_partition ? self->next_partition : sql_next_sorted(&self->sorted);
    self->next_partition = NULL;
    self->index = sorted->number - 1;
    self->peers_start = sorted->is_peer ? self->peers_start : self->index;
    self->dense_rank = self->index ? self->dense_rank + !sorted->is_peer : 1;
    if (row && goes_on(self))
        return row;
    sql_runs_clear(&self->sorted);
    return NULL;
}

const char *sql_window_next(sql_window *self)
{
    if (self->only_ranks)
        return next_to_rank(self);
    sql_rows *rows = &self->rows;
    if (++self->index >= rows->count && self->next_partition) {
        self->next_partition = sql_rows_load(rows, &self->sorted, self->next_partition);
        sql_cursor_rewind(&self->current);
        sql_cursor_rewind(&self->peers);
        self->index = self->peers_end = self->dense_rank = 0;
    }
    if (self->index >= rows->count || !goes_on(self)) {
        sql_rows_close(rows);
        sql_runs_clear(&self->sorted);
        return NULL;
    }
    if (self->index == self->peers_end && self->needs_peers) {
        self->peers_start = self->index;
        self->dense_rank++;
        for (const char *row; ++self->peers_end < rows->count &&
                              (row = sql_row_at(rows, &self->peers, self->peers_end)) &&
                              sql_follows_peer(row);)
            continue;
    }
    return self->row = sql_row_at(rows, &self->current, self->index);
}

static mr_value as_int(const sql_window_call *call, int64_t number)
{
    return number <= INT32_MAX ? mr_int((int32_t)number)
                               : sql_overflow(call->place, mr_null(), "the row's number", mr_null(),
                                              MR_INT, mr_int((int32_t)number));
}

mr_value sql_window_row_number(sql_window *self, sql_window_call *call)
{
    return as_int(call, self->index + 1);
}

mr_value sql_window_rank(sql_window *self, sql_window_call *call)
{
    return as_int(call, self->peers_start + 1);
}

mr_value sql_window_dense_rank(sql_window *self, sql_window_call *call)
{
    return as_int(call, self->dense_rank);
}

mr_value sql_window_percent_rank(sql_window *self, sql_window_call *call)
{
    return mr_double(self->peers_start ? (double)self->peers_start / (double)(self->rows.count - 1)
                                       : 0);
}

mr_value sql_window_cume_dist(sql_window *self, sql_window_call *call)
{
    return mr_double((double)self->peers_end / (double)self->rows.count);
}

/* The first buckets take the rows that are left over, one each. */
mr_value sql_window_ntile(sql_window *self, sql_window_call *call)
{
    int64_t size = self->rows.count / call->amount;
    int64_t larger = self->rows.count % call->amount;
    return as_int(call, self->index < larger * (size + 1) ? self->index / (size + 1) + 1
                                                          : (self->index - larger) / size + 1);
}

mr_value sql_keep_result(sql_window_call *call, mr_value result)
{
    mr_kind kind = mr_kind_of(result);
    if (kind == MR_TEXT || kind == MR_BYTES || kind == MR_ENCODED) {
        char *copy = mr_buffer_reserve(&call->result_bytes, result.size + SQL_PACKED_BYTES);
        result.data = result.size ? memcpy(copy, result.data, result.size) : copy;
    }
    return call->result = result;
}

static void begin_row(const sql_window *self, sql_window_call *call)
{
    if (self->index)
        return;
    sql_cursor *cursors[] = {&call->start.cursor, &call->end.cursor, &call->front, &call->middle,
                             &call->back};
    for (size_t i = 0; i < sizeof cursors / sizeof *cursors; i++)
        sql_cursor_rewind(cursors[i]);
    call->start.index = call->end.index = call->seen = 0;
    call->found = -1;
}

static mr_value value_at(const sql_window *self, const sql_window_call *call, sql_cursor *cursor,
                         int64_t index)
{
    const char *row = sql_row_at(&self->rows, cursor, index);
    sql_next_row();
    return row ? call->value(row) : mr_null();
}

static mr_value value_nearby(const sql_window *self, sql_window_call *call, int64_t index)
{
    begin_row(self, call);
    if (index >= 0 && index < self->rows.count)
        return sql_keep_result(call, value_at(self, call, &call->front, index));
    return call->otherwise ? sql_keep_result(call, call->otherwise(self->row)) : mr_null();
}

mr_value sql_window_lag(sql_window *self, sql_window_call *call)
{
    return value_nearby(self, call, self->index - call->amount);
}

mr_value sql_window_lead(sql_window *self, sql_window_call *call)
{
    return value_nearby(self, call, self->index + call->amount);
}

#define SIGN_OF_DIFFERENCE(a, b) (((a) > (b)) - ((a) < (b)))

/* Compares `key` with `base` plus `offset`, which counts days for dates and seconds for times. */
static int compare_with_sum(mr_value key, mr_value base, int64_t offset)
{
    if (key.tag == MR_FLOAT || key.tag == MR_DOUBLE) {
        double sum = base.real + (double)offset;
        return isnan(key.real) || isnan(sum) ? !isnan(sum) - !isnan(key.real)
                                             : SIGN_OF_DIFFERENCE(key.real, sum);
    }
    if (mr_is_decimal(key)) {
        /* Only an unsigned number holds the distance between any two decimals. */
        int sign = offset < 0 ? -1 : 1;
        mr_int128 to = sign * mr_decimal_digits(key);
        mr_int128 from = sign * mr_decimal_digits(base);
        mr_uint128 reach;
        if (to < from || __builtin_mul_overflow((mr_uint128)mr_power_of_ten(sql_scale(key.tag)),
                                                (mr_uint128)llabs(offset), &reach))
            return -sign;
        return sign * SIGN_OF_DIFFERENCE((mr_uint128)to - (mr_uint128)from, reach);
    }
    int order = SIGN_OF_DIFFERENCE(key.integer, (mr_int128)base.integer + offset);
    bool has_nanoseconds = key.tag == MR_TAG_TIMESTAMP || key.tag == MR_TAG_INSTANT;
    return order || !has_nanoseconds ? order : SIGN_OF_DIFFERENCE(key.size, base.size);
}

/* The first row that lies at the bound or after it; for an end, the first that lies after it. */
static int64_t find_bound(const sql_window *self, bool is_range, sql_bound *bound, bool is_end)
{
    int64_t count = self->rows.count;
    if (bound->is_unbounded)
        return is_end ? count : 0;
    if (!is_range) {
        mr_int128 index = (mr_int128)self->index + bound->offset + is_end;
        return index < 0 ? 0 : index > count ? count : (int64_t)index;
    }
    mr_value base = bound->offset ? self->key(self->row) : mr_null();
    if (!base.tag)
        return is_end ? self->peers_end : self->peers_start;
    int direction = self->descending ? -1 : 1;
    int64_t index = bound->index;
    for (const char *row; index < count && (row = sql_row_at(&self->rows, &bound->cursor, index));
         index++) {
        mr_value key = self->key(row);
        int order = key.tag ? direction * compare_with_sum(key, base, direction * bound->offset)
                    : self->nulls_first ? -1
                                        : 1;
        if (order >= is_end)
            break;
    }
    return index;
}

void sql_find_frame(sql_window *self, sql_window_call *call)
{
    begin_row(self, call);
    call->start.index = find_bound(self, call->is_range, &call->start, false);
    call->end.index = find_bound(self, call->is_range, &call->end, true);
}

mr_value sql_window_first_value(sql_window *self, sql_window_call *call)
{
    sql_find_frame(self, call);
    if (call->found < call->start.index)
        call->found = call->start.index;
    for (; call->found < call->end.index; call->found++) {
        mr_value value = value_at(self, call, &call->front, call->found);
        if (value.tag || !call->ignores_nulls)
            return sql_keep_result(call, value);
    }
    return mr_null();
}

mr_value sql_window_last_value(sql_window *self, sql_window_call *call)
{
    sql_find_frame(self, call);
    for (; call->seen < call->end.index; call->seen++)
        if (!call->ignores_nulls || value_at(self, call, &call->back, call->seen).tag)
            call->found = call->seen;
    return call->found < call->start.index
               ? mr_null()
               : sql_keep_result(call, value_at(self, call, &call->front, call->found));
}
