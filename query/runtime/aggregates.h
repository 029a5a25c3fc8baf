/* aggregates.h - the states of the aggregate functions; see functions/aggregates.c. */
#ifndef SQL_AGGREGATES_H
#define SQL_AGGREGATES_H

#include "query/runtime/groups.h"
#include "query/runtime/operators.h"

typedef int64_t sql_count;

MR_INLINE void sql_count_add(sql_count *self)
{
    ++*self;
}

MR_INLINE void sql_count_merge(sql_count *self, const sql_count *other)
{
    *self += *other;
}

MR_INLINE mr_value sql_count_result(const sql_count *self, const mr_value *place, uint32_t tag)
{
    return mr_long(*self);
}

typedef struct sql_real_sum {
    double sum;
    int64_t count;
} sql_real_sum, sql_real_average;

MR_INLINE void sql_real_sum_add(sql_real_sum *self, mr_value value)
{
    self->sum += value.real;
    self->count++;
}

MR_INLINE void sql_real_sum_merge(sql_real_sum *self, const sql_real_sum *other)
{
    self->sum += other->sum;
    self->count += other->count;
}

MR_INLINE mr_value sql_real_sum_result(const sql_real_sum *self, const mr_value *place,
                                       uint32_t tag)
{
    return self->count ? mr_double(self->sum) : mr_null();
}

#define sql_real_average_add sql_real_sum_add
#define sql_real_average_merge sql_real_sum_merge

MR_INLINE mr_value sql_real_average_result(const sql_real_sum *self, const mr_value *place,
                                           uint32_t tag)
{
    return self->count ? mr_double(self->sum / (double)self->count) : mr_null();
}

typedef mr_int128 sql_loose_int128 __attribute__((aligned(8)));

/* Of whole numbers or decimals. Only the final sum has to fit, so the order of the rows cannot
 * matter. */
typedef struct sql_exact_sum {
    sql_loose_int128 sum;
    int64_t recent; /* a part of the sum that is quicker to add to */
    int32_t wraps;  /* how often the sum has passed 2^127, less how often it has come back */
    uint32_t tag;   /* of the values, if there were any */
} sql_exact_sum;

void sql_add_digits(sql_exact_sum *self, mr_int128 digits);

MR_INLINE void sql_add_recent(sql_exact_sum *self, int64_t digits)
{
    int64_t sum;
    if (MR_UNLIKELY(__builtin_add_overflow(self->recent, digits, &sum)))
        sql_add_digits(self, digits);
    else
        self->recent = sum;
}

MR_INLINE void sql_exact_sum_add(sql_exact_sum *self, mr_value value)
{
    if (MR_LIKELY(mr_kind_of(value) != MR_ENCODED))
        sql_add_recent(self, value.integer);
    else
        sql_add_digits(self, mr_decimal_digits(value));
    self->tag = value.tag;
}

MR_INLINE void sql_exact_sum_merge(sql_exact_sum *self, const sql_exact_sum *other)
{
    if (MR_UNLIKELY(other->sum))
        sql_add_digits(self, other->sum);
    sql_add_recent(self, other->recent);
    self->wraps += other->wraps;
    self->tag = other->tag ? other->tag : self->tag;
}

mr_value sql_exact_sum_result(const sql_exact_sum *self, const mr_value *place, uint32_t tag);

typedef struct sql_exact_average {
    sql_exact_sum total;
    int64_t count;
} sql_exact_average;

MR_INLINE void sql_exact_average_add(sql_exact_average *self, mr_value value)
{
    sql_exact_sum_add(&self->total, value);
    self->count++;
}

MR_INLINE void sql_exact_average_merge(sql_exact_average *self, const sql_exact_average *other)
{
    sql_exact_sum_merge(&self->total, &other->total);
    self->count += other->count;
}

mr_value sql_exact_average_result(const sql_exact_average *self, const mr_value *place,
                                  uint32_t tag);

/* The sum of values that fit 64 bits, in half the room: twice the sum, plus 1 if there was any. */
typedef struct sql_long_sum {
    sql_loose_int128 doubled;
} sql_long_sum;

MR_INLINE void sql_long_sum_add(sql_long_sum *self, mr_value value)
{
    self->doubled = (self->doubled | 1) + (mr_int128)value.integer * 2;
}

MR_INLINE void sql_long_sum_merge(sql_long_sum *self, const sql_long_sum *other)
{
    self->doubled = (self->doubled | (other->doubled & 1)) + (other->doubled & ~(mr_int128)1);
}

MR_INLINE mr_value sql_long_sum_result(const sql_long_sum *self, const mr_value *place,
                                       uint32_t tag)
{
    mr_int128 sum = self->doubled >> 1;
    if (MR_LIKELY(self->doubled & 1 && sum == (int64_t)sum))
        return tag == MR_LONG ? mr_long((int64_t)sum)
                              : sql_rescale(place, sql_tagged(mr_long((int64_t)sum), tag),
                                            sql_scale(tag), tag);
    return sql_exact_sum_result(&(sql_exact_sum){sum, 0, 0, self->doubled & 1 ? tag : 0}, place,
                                tag);
}

/* A state that is the result so far, for types that borrow no bytes. */
#define SQL_FOLD(name, next)                                                                       \
    typedef mr_value name;                                                                         \
    MR_INLINE void name##_add(mr_value *best, mr_value value)                                      \
    {                                                                                              \
        *best = best->tag ? (next) : value;                                                        \
    }                                                                                              \
    MR_INLINE void name##_merge(mr_value *best, const mr_value *other)                             \
    {                                                                                              \
        if (other->tag)                                                                            \
            name##_add(best, *other);                                                              \
    }                                                                                              \
    MR_INLINE mr_value name##_result(const mr_value *best, const mr_value *place, uint32_t tag)    \
    {                                                                                              \
        return *best;                                                                              \
    }

#define SQL_EXTREME(name, is_better) SQL_FOLD(name, (is_better) ? value : *best)
#define SQL_BITS(name, bits) SQL_FOLD(name, sql_tagged(mr_long(bits), value.tag))

SQL_EXTREME(sql_min_long, value.integer < best->integer)
SQL_EXTREME(sql_max_long, value.integer > best->integer)
SQL_EXTREME(sql_min_real, value.real < best->real || isnan(best->real))
SQL_EXTREME(sql_max_real, value.real > best->real || isnan(value.real))
SQL_EXTREME(sql_min_time, value.integer < best->integer + (value.size < best->size))
SQL_EXTREME(sql_max_time, value.integer > best->integer - (value.size > best->size))
SQL_BITS(sql_and_of_bits, value.integer & best->integer)
SQL_BITS(sql_or_of_bits, value.integer | best->integer)
SQL_BITS(sql_xor_of_bits, value.integer ^ best->integer)

/* The least or greatest of decimals that may be wide, as a sum of that one. */
#define SQL_WIDE_EXTREME(name, beats)                                                              \
    typedef sql_exact_sum name;                                                                    \
    MR_INLINE void name##_merge(sql_exact_sum *best, const sql_exact_sum *other)                   \
    {                                                                                              \
        if (other->tag && (!best->tag || other->sum beats best->sum))                              \
            *best = *other;                                                                        \
    }                                                                                              \
    MR_INLINE void name##_add(sql_exact_sum *best, mr_value value)                                 \
    {                                                                                              \
        name##_merge(best, &(sql_exact_sum){mr_decimal_digits(value), 0, 0, value.tag});           \
    }

SQL_WIDE_EXTREME(sql_min_wide, <)
SQL_WIDE_EXTREME(sql_max_wide, >)
#define sql_min_wide_result sql_exact_sum_result
#define sql_max_wide_result sql_exact_sum_result

/* The least or greatest value of the other types. A nested value's tag differs between processes,
 * so it is not kept.
 */
typedef struct sql_extreme_bytes {
    sql_bytes packed;
} sql_min_bytes, sql_max_bytes;

void sql_extreme_add(sql_min_bytes *self, mr_value value, int sign);
void sql_extreme_merge(sql_min_bytes *self, const sql_min_bytes *other, uint32_t tag, int sign);
mr_value sql_extreme_result(const sql_min_bytes *self, const mr_value *place, uint32_t tag);

#define sql_min_bytes_add(self, value) sql_extreme_add(self, value, -1)
#define sql_max_bytes_add(self, value) sql_extreme_add(self, value, 1)
#define sql_min_bytes_merge(self, other, tag) sql_extreme_merge(self, other, tag, -1)
#define sql_max_bytes_merge(self, other, tag) sql_extreme_merge(self, other, tag, 1)
#define sql_min_bytes_result sql_extreme_result
#define sql_max_bytes_result sql_extreme_result

#endif
