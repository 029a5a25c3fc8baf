#include "query/runtime/joins.h"

static bool has_bit(const mr_buffer *bits, size_t index)
{
    return index / 8 < bits->size && bits->data[index / 8] >> index % 8 & 1;
}

static void set_bit(mr_buffer *bits, size_t index)
{
    while (index / 8 >= bits->size)
        mr_buffer_push(bits, 0);
    bits->data[index / 8] = (char)(bits->data[index / 8] | 1 << index % 8);
}

/* Half of the memory is for the portion, and half for its table. */
static bool is_portion_full(const sql_join *self)
{
    return self->portion.size > sql_memory / 2;
}

static void add_to_portion(sql_join *self, mr_value block)
{
    mr_buffer_append(&self->portion, block.data + 1, block.size - 1);
}

static void build_portion(sql_join *self)
{
    mr_buffer_reserve(&self->portion, 0);
    const sql_records records = {self->portion.data, self->portion.data + self->portion.size};
    self->lone_right = sql_table_build(&self->table, records, &self->memory);
    self->portion.size = self->right_matches.size = 0;
    self->left_number = 0;
    self->left_records = (sql_records){0};
    self->state = SQL_NEEDS_LEFT;
}

void sql_join_start(sql_join *self, mr_values *blocks, unsigned gives)
{
    self->gives = gives;
    self->blocks = blocks;
    self->first_left = mr_null();
    self->left_matches.size = 0;
    for (mr_value block; mr_is_null(self->first_left) && mr_next(blocks, &block);) {
        if (*block.data == SQL_LEFT)
            self->first_left = block;
        else if (is_portion_full(self))
            sql_spill_block(&self->more_right, block);
        else
            add_to_portion(self, block);
    }
    sql_spill_rewind(&self->more_right);
    self->is_first_portion = true;
    self->is_last_portion = !self->more_right.file;
    build_portion(self);
}

static bool next_portion(sql_join *self)
{
    if (self->is_last_portion || mr_failed(sql_task)) {
        sql_spill_close(&self->more_right);
        sql_spill_close(&self->all_left);
        return false;
    }
    for (mr_value block; !is_portion_full(self) && sql_spill_next(&self->more_right, &block);)
        add_to_portion(self, block);
    self->is_first_portion = false;
    self->is_last_portion = !is_portion_full(self);
    sql_spill_rewind(&self->all_left);
    build_portion(self);
    return true;
}

static void expect_matches(const sql_table *table, sql_records records)
{
    static sql_lookahead ahead;
    mr_selection rows = {0};
    for (const char *record;
         rows.count < MR_MAX_BATCH_ROWS && (record = sql_next_record(&records));)
        ahead.keys[rows.count++] = sql_record_hash(record);
    sql_expect_matches(&ahead, table, rows, NULL);
    for (size_t i = 0; i < rows.count; i++)
        sql_look_ahead(&ahead, rows, i);
}

static bool next_left_block(sql_join *self)
{
    mr_value block = self->first_left;
    self->first_left = mr_null();
    if (!self->is_first_portion ? !sql_spill_next(&self->all_left, &block)
                                : mr_is_null(block) && !mr_next(self->blocks, &block))
        return false;
    if (self->is_first_portion && !self->is_last_portion)
        sql_spill_block(&self->all_left, block);
    self->left_records = sql_records_of(block);
    if (self->table.is_large)
        expect_matches(&self->table, self->left_records);
    return !mr_failed(sql_task);
}

static void next_left(sql_join *self)
{
    const char *record = sql_next_record(&self->left_records);
    if (!record) {
        self->state = next_left_block(self) ? SQL_NEEDS_LEFT : SQL_GIVING_RIGHT;
        return;
    }
    self->left = record + SQL_HEADER;
    self->has_match = has_bit(&self->left_matches, self->left_number++);
    self->probe = sql_probe_for(&self->table, sql_record_hash(record));
    self->state = SQL_PROBING;
}

static size_t right_number(const sql_join *self)
{
    return (size_t)(self->right - self->table.records) / SQL_HEADER;
}

static bool next_lone_right(sql_join *self)
{
    self->left = NULL;
    for (const char *record;
         self->gives & SQL_UNMATCHED_RIGHT && (record = sql_next_record(&self->lone_right));) {
        self->right = record + SQL_HEADER;
        if (!has_bit(&self->right_matches, right_number(self)))
            return true;
    }
    self->state = SQL_NEEDS_PORTION;
    return false;
}

bool sql_join_next(sql_join *self)
{
    for (;;) {
        if (self->state == SQL_NEEDS_LEFT) {
            next_left(self);
        } else if (self->state == SQL_PROBING) {
            bool is_decided = self->has_match && self->gives & SQL_FIRST_MATCH;
            if ((self->right = is_decided ? NULL : sql_next_match(&self->probe)))
                return true;
            self->state = SQL_NEEDS_LEFT;
            if (self->is_last_portion &&
                self->gives & (self->has_match ? SQL_MATCHED_LEFT : SQL_UNMATCHED_LEFT))
                return true;
        } else if (self->state == SQL_GIVING_RIGHT) {
            if (next_lone_right(self))
                return true;
        } else if (!next_portion(self)) {
            return false;
        }
    }
}

void sql_join_matched(sql_join *self)
{
    self->has_match = true;
    if (!self->is_last_portion)
        set_bit(&self->left_matches, self->left_number - 1);
    if (self->gives & SQL_UNMATCHED_RIGHT)
        set_bit(&self->right_matches, right_number(self));
}
