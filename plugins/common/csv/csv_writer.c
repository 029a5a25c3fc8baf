#include "common/csv/csv_writer.h"

#include "base/bounds.h"
#include "base/number_text.h"
#include "common/csv/csv_row.h"
#include "common/csv/csv_text.h"

#ifdef __aarch64__
#include <arm_neon.h>
#endif

/* Quote every delimiter that a reader might try, so that it detects the right one. */
#define QUOTED_BYTES "\",;|\t\r\n\1"

static const bool may_start_formula[256] = {
    ['='] = true,  ['+'] = true,  ['-'] = true, ['@'] = true,
    ['\t'] = true, ['\r'] = true, ['\''] = true};

/* Whether any of the 16 bytes in two words needs quotes. */
static inline bool needs_quotes(uint64_t low, uint64_t high, char delimiter)
{
#ifdef __SSE2__
    __m128i bytes = _mm_set_epi64x((long long)high, (long long)low);
    __m128i found = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(delimiter));
#pragma GCC unroll 8
    for (size_t i = 0; i < sizeof QUOTED_BYTES - 1; i++)
        found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(QUOTED_BYTES[i])));
    return _mm_movemask_epi8(found) != 0;
#elif defined(__aarch64__)
    uint8x16_t bytes = vcombine_u8(vcreate_u8(low), vcreate_u8(high));
    uint8x16_t found = vceqq_u8(bytes, vdupq_n_u8((uint8_t)delimiter));
#pragma GCC unroll 8
    for (size_t i = 0; i < sizeof QUOTED_BYTES - 1; i++)
        found = vorrq_u8(found, vceqq_u8(bytes, vdupq_n_u8((uint8_t)QUOTED_BYTES[i])));
    return vmaxvq_u8(found) != 0;
#else
    const uint64_t words[] = {low, high};
    bool found = memchr(words, delimiter, sizeof words);
    for (size_t i = 0; i < sizeof QUOTED_BYTES - 1; i++)
        found = found || memchr(words, QUOTED_BYTES[i], sizeof words);
    return found;
#endif
}

/* Copies text that is not empty, unless it has a byte that needs quotes. Returns whether it has. */
MR_INLINE bool copy_unquoted(char *to, mr_value text, char delimiter)
{
    if (text.size <= 8) {
        uint64_t word = mr_load_bytes(text.data, text.size);
        memcpy(to, &word, 8);
        return needs_quotes(word, 0, delimiter);
    }
    bool found = false;
    /* The last step overlaps the one before. */
    for (size_t next = 0; next < text.size && !found; next += 16) {
        size_t first = next + 8 <= text.size ? next : text.size - 8;
        size_t second = next + 16 <= text.size ? next + 8 : text.size - 8;
        uint64_t low;
        uint64_t high;
        memcpy(&low, text.data + first, 8);
        memcpy(&high, text.data + second, 8);
        memcpy(to + first, &low, 8);
        memcpy(to + second, &high, 8);
        found = needs_quotes(low, high, delimiter);
    }
    return found;
}

/* Copies the text of a quoted cell, and returns where it ends. */
static char *copy_escaped(char *to, mr_value text, char escape)
{
    typedef char bytes16 __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint64_t words2 __attribute__((vector_size(16)));
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const size_t step = size_min((size_t)(end - at), sizeof(bytes16));
        if (step == sizeof(bytes16)) {
            const bytes16 bytes = *(bytes16 *)to = *(const bytes16 *)at;
            const words2 found = (words2)((bytes == '"') | (bytes == escape));
            if (!(found[0] | found[1])) {
                at += step;
                to += step;
                continue;
            }
        }
        for (const char *stop = at + step; at < stop; at++) {
            *to = escape;
            to += (*at == '"') | (*at == escape);
            *to++ = *at;
        }
    }
    return to;
}

void csv_write_text(csv_writer *self, mr_value text, bool quoted, mr_buffer *out)
{
    char *to = mr_buffer_reserve(out, 2 * (size_t)text.size + 16);
    bool guarded = self->guard && text.size && may_start_formula[(unsigned char)*text.data] &&
                   csv_is_formula(text);
    if (guarded)
        mr_count(self->task, "csv", "FORMULAS_GUARDED", 1);
    quoted = quoted || !text.size || *text.data == ' ' || text.data[text.size - 1] == ' ' ||
             same_text(text, self->null) || copy_unquoted(to, text, self->delimiter);
    *to = '"';
    to += quoted;
    *to = '\'';
    to += guarded;
    to = quoted ? copy_escaped(to, text, self->escape) : mempcpy(to, text.data, text.size);
    *to = '"';
    to += quoted;
    *to++ = self->delimiter;
    out->size = (size_t)(to - out->data);
}

MR_INLINE void write_text(csv_writer *self, mr_value text, mr_buffer *out)
{
    char *to = mr_buffer_reserve(out, (size_t)text.size + 16);
    if (MR_UNLIKELY(!text.size || text.size == self->null.size || *text.data == ' ' ||
                    text.data[text.size - 1] == ' ' ||
                    (may_start_formula[(unsigned char)*text.data] && csv_is_formula(text)) ||
                    copy_unquoted(to, text, self->delimiter))) {
        csv_write_text(self, text, false, out);
        return;
    }
    to[text.size] = self->delimiter;
    out->size += text.size + 1U;
}

static inline void write_null(const csv_writer *self, mr_buffer *out)
{
    mr_buffer_append(out, self->null.data, self->null.size);
    mr_buffer_push(out, self->delimiter);
}

static __attribute__((noinline)) bool write_any(csv_writer *self, mr_value value, mr_buffer *out)
{
    self->scratch.size = 0;
    if (!mr_append_plain(self->task, value, &self->scratch))
        return false;
    write_text(self, mr_text(self->scratch.data, self->scratch.size), out);
    return true;
}

/* Whether numbers and times can be written as they are, since they never need quotes. */
static inline bool digits_are_safe(const csv_writer *self)
{
    return !self->null.size && self->delimiter != '-' && self->delimiter != '.' &&
           self->delimiter != ':' && self->delimiter != '+';
}

MR_INLINE bool write_value(csv_writer *self, bool safe, mr_value value, mr_buffer *out)
{
    if (value.tag == MR_TEXT) {
        write_text(self, value, out);
        return true;
    }
    if (mr_is_null(value)) {
        write_null(self, out);
        return true;
    }
    if (MR_UNLIKELY(!safe))
        return write_any(self, value, out);
    char *to = mr_buffer_reserve(out, NUMBER_TEXT_MAX + 1);
    size_t size;
    if (mr_is_integer(value))
        size = number_text_long(to, value.integer);
    else if (mr_is_decimal(value))
        size =
            mr_decimal_format((mr_decimal){mr_decimal_digits(value), mr_decimal_scale(value)}, to);
    else if (value.tag == MR_DOUBLE)
        size = number_text_double(to, value.real);
    else if (mr_is_time(value))
        size = mr_format_time(value, to);
    else
        return write_any(self, value, out);
    to[size] = self->delimiter;
    out->size += size + 1;
    return true;
}

bool csv_write_values(csv_writer *self, const mr_value *values, size_t count, mr_buffer *out)
{
    const bool safe = digits_are_safe(self);
    for (size_t i = 0; i < count; i++)
        if (!write_value(self, safe, values[i], out))
            return false;
    return true;
}

bool csv_write_vectors(csv_writer *self, const mr_vector *columns, size_t count, size_t row,
                       mr_buffer *out)
{
    const bool safe = digits_are_safe(self);
    for (size_t i = 0; i < count; i++)
        if (!write_value(self, safe, columns[i].values[row], out))
            return false;
    return true;
}

bool csv_write_row(csv_writer *self, const mr_type *type, mr_value row, mr_buffer *out)
{
    for (size_t i = 0; i < type->field_count; i++) {
        mr_value cell;
        if (!csv_row_cell(row, type->field_count, i, &cell))
            return csv_fail_damaged(self->task);
        if (cell.size || *cell.data == CSV_END_EMPTY_STRING)
            write_text(self, cell, out);
        else
            write_null(self, out);
    }
    return true;
}
