#include "unpack.h"

#include "base/varint.h"
#include "block.h"

#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

/* What a tag says. A copy's offset is `offset` plus its last two bytes shifted right. */
typedef struct element {
    uint16_t length;
    uint16_t offset;
    uint16_t shift;
    uint16_t copied; /* 0 for a literal */
} element;

static element elements[256];

/* A literal counts as an empty copy from a little way back. A copy that is not quick gets the
 * offset 0, which fails the test of offsets. */
__attribute__((constructor)) static void fill_elements(void)
{
    for (unsigned tag = 0; tag < 256; tag++) {
        uint16_t length = (uint16_t)(tag / 4 + 1);
        uint16_t short_length = (uint16_t)(4 + tag / 4 % 8);
        const element kinds[] = {
            [LITERAL] = {length, 2 * QUICK_SIZE, 16, 0},
            [COPY_1] = {short_length, (uint16_t)(tag / 32 << 8), 8, short_length},
            [COPY_2] = {length, 0, length <= QUICK_SIZE ? 0 : 16, length},
            [COPY_4] = {length, 0, 16, length}};
        elements[tag] = kinds[tag % 4];
    }
}

static bool take_number(block *self, size_t size, size_t *number)
{
    if (size > (size_t)(self->in_end - self->in))
        return false;
    *number = mr_load_bytes((const char *)self->in, size);
    self->in += size;
    return true;
}

/* The source may overlap the destination, and then repeats. */
static void repeat(uint8_t *out, size_t offset, size_t length, size_t room)
{
    size_t done = 0;
    if (offset >= 16 && room >= length + 16) {
        for (; done < length; done += 16)
            memcpy(out + done, out + done - offset, 16);
    } else if (room >= length + 8) {
        static const uint8_t periods[] = {0, 8, 8, 9, 8, 10, 12, 14};
        size_t period = offset < 8 ? periods[offset] : offset;
        for (; done < period - offset; done++)
            out[done] = (out - offset)[done];
        for (; done < length; done += 8)
            memcpy(out + done, out + done - period, 8);
    }
    for (; done < length; done++)
        out[done] = (out - offset)[done];
}

bool unpack_element(block *self)
{
    unsigned tag = *self->in++;
    size_t room = (size_t)(self->out_end - self->out);
    size_t length = elements[tag].length;
    size_t number = 0;
    if (tag % 4 == LITERAL) {
        if (length > MAX_SHORT_LITERAL && !take_number(self, length - MAX_SHORT_LITERAL, &number))
            return false;
        length = length > MAX_SHORT_LITERAL ? number + 1 : length;
        if (length > room || length > (size_t)(self->in_end - self->in))
            return false;
        memcpy(self->out, self->in, length);
        self->in += length;
    } else {
        if (!take_number(self, tag % 4 == COPY_4 ? 4 : tag % 4, &number))
            return false;
        size_t offset = number + elements[tag].offset;
        if (length > room || !offset || offset > (size_t)(self->out - self->start))
            return false;
        repeat(self->out, offset, length, room);
    }
    self->out += length;
    return true;
}

/* What would start at each byte of a window if that were a tag: a literal, a copy, or a literal of
 * up to MAX_PAIRED bytes and the copy after it. Columns of numbers are made of such pairs. */
typedef struct window {
    uint8_t steps[WINDOW];
    uint8_t literal_sizes[WINDOW];
    uint8_t copy_tags[WINDOW];
} window;

MR_INLINE void parse_window(const uint8_t *in, size_t size, window *out)
{
    for (size_t i = 0; i < size; i += sizeof(bytes32)) {
        bytes32 tags = *(const bytes32 *)(in + i);
        bytes32 is_literal = (bytes32)((tags & 3) == LITERAL);
        bytes32 literal = ((tags >> 2) + 1) & is_literal;
        bytes32 copy = (tags & ~is_literal) | ((bytes32)(literal > QUICK_SIZE) & COPY_4);
#pragma GCC unroll 4
        for (uint8_t length = 1; length <= (uint8_t)MAX_PAIRED; length++)
            copy |= *(const bytes32 *)(in + i + 1 + length) & (bytes32)(literal == length);
        bytes32 kinds = copy & 3;
        *(bytes32 *)(out->steps + i) =
            literal - is_literal + kinds + 1 + (bytes32)(kinds == LITERAL);
        *(bytes32 *)(out->literal_sizes + i) = literal;
        *(bytes32 *)(out->copy_tags + i) = copy;
    }
}

/* Each element's place depends on the one before, and that chain sets the speed. With the window
 * parsed, one load and one add are left in it. No branch depends on the kind of an element. */
MR_INLINE bool unpack_window(block *self, size_t size)
{
    window parsed;
    const uint8_t *in = self->in;
    parse_window(in, size, &parsed);
    uint8_t *start = self->start;
    uint8_t *out = self->out;
    size_t at = 0;
    while (at < size) {
        const element *copy = &elements[parsed.copy_tags[at]];
        size_t next = at + parsed.steps[at];
        uint16_t last;
        memcpy(&last, in + next - 2, sizeof last);
        size_t offset = (size_t)copy->offset + ((uint32_t)last >> copy->shift);
        uint8_t *middle = out + parsed.literal_sizes[at];
        uint8_t *end = middle + copy->copied;
        if (MR_UNLIKELY(offset < (size_t)(end - out) || offset > (size_t)(middle - start))) {
            self->in = in + at;
            self->out = out;
            if (!unpack_element(self))
                return false;
            if (window_size(self) < size)
                return true;
            at = (size_t)(self->in - in);
            out = self->out;
            continue;
        }
        /* The load comes first, so that it can be served from the last pair's store. */
        const bytes32 copied = *(const bytes32 *)(middle - offset);
        *(bytes32 *)out = *(const bytes32 *)(in + at + 1);
        *(bytes32 *)middle = copied;
        out = end;
        at = next;
    }
    self->in = in + at;
    self->out = out;
    return true;
}

#ifdef __x86_64__
__attribute__((target("avx2,bmi2"))) static bool unpack_window_avx2(block *self, size_t size)
{
    return unpack_window(self, size);
}
#endif

/* A long match is written as a series of the longest copies, each of which a window would refuse.
 */
static bool unpack_long_copies(block *self)
{
    enum { LENGTH = 64, TAG = (LENGTH - 1) * 4 + COPY_2, SIZE = 3 };
    const uint8_t *in = self->in;
    uint8_t *out = self->out;
    for (; self->in_end - in > SIZE && *in == TAG && self->out_end - out >= LENGTH;
         in += SIZE, out += LENGTH) {
        const size_t offset = in[1] | (size_t)in[2] << 8;
        if (offset < 16 || offset > (size_t)(out - self->start))
            break;
#pragma GCC unroll 4
        for (size_t i = 0; i < LENGTH; i += 16)
            memcpy(out + i, out + i - offset, 16);
    }
    self->in = in;
    self->out = out;
    return unpack_element(self);
}

static bool unpack_some(block *self)
{
    size_t size = window_size(self);
    if (!size || (*self->in % 2 == 0 && *self->in / 4 >= QUICK_SIZE))
        return unpack_long_copies(self);
#ifdef __x86_64__
    if (size_min(size, self->max_window) >= LANES && self->out - self->start >= WINDOW &&
        CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512_VBMI))
        return unpack_pairs(self, size);
    self->max_window = LANES;
    if (CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI2))
        return unpack_window_avx2(self, size);
#endif
    return unpack_window(self, size);
}

size_t snappy_plain_bound(const char *data, size_t size)
{
    enum { MAX_RATIO = 22 };
    uint64_t plain;
    return varint_read(data, data + size, &plain) && plain / MAX_RATIO <= size ? plain : 0;
}

int64_t unpack_snappy(const char *data, size_t size, char *out, size_t room)
{
    uint64_t plain;
    const char *first = varint_read(data, data + size, &plain);
    if (!first || plain > room)
        return -1;
    block self = {(const uint8_t *)first, (const uint8_t *)data + size, (uint8_t *)out,
                  (uint8_t *)out,         (uint8_t *)out + plain,       WINDOW};
    while (self.in < self.in_end)
        if (!unpack_some(&self))
            return -1;
    return self.out == self.out_end ? (int64_t)plain : -1;
}
