#include "encode.h"

#include "base/bounds.h"
#include "base/varint.h"

#include <isa-l/crc.h>

enum { GROUP = 8, MAX_PACKED_VALUES = 63 * GROUP };

MR_INLINE uint32_t value_at(const char *values, size_t width, size_t index)
{
    uint32_t value = 0;
    memcpy(&value, values + width * index, width);
    return value;
}

/* The last group is filled with zeros. */
MR_INLINE void append_packed(const char *values, size_t width, size_t count, unsigned bits,
                             mr_buffer *out)
{
    size_t groups = (count + GROUP - 1) / GROUP;
    if (!groups)
        return;
    append_varint(out, groups << 1 | 1);
    char *to = mr_buffer_reserve(out, groups * bits + 8);
    char *end = to + groups * bits;
    uint64_t pending = 0;
    size_t i = 0;
    for (; width == 1 && i + GROUP <= count; i += GROUP, to += bits) {
        uint64_t word = load_64(values + i);
        word = (word & 0x00ff00ff00ff00ff) | (word >> 8 & 0x00ff00ff00ff00ff) << bits;
        word = (word & 0x0000ffff0000ffff) | (word >> 16 & 0x0000ffff0000ffff) << 2 * bits;
        word = (word & 0xffffffff) | (word >> 32) << 4 * bits;
        memcpy(to, &word, 8);
    }
    for (size_t held = 0; i < count; i++) {
        pending |= (uint64_t)value_at(values, width, i) << held;
        memcpy(to, &pending, 8);
        held += bits;
        to += held / 8;
        pending >>= held / 8 * 8;
        held %= 8;
    }
    memset(to, 0, (size_t)(end - to));
    *to = (char)pending;
    out->size += groups * bits;
}

/* Whether values that take over 8 bytes in all are the same. */
MR_INLINE bool are_equal(const char *values, size_t width, size_t count)
{
    const size_t last = (count - 1) * width - 8;
    uint64_t different = load_64(values + last) ^ load_64(values + last + width);
    for (size_t at = 0; at < last; at += 8)
        different |= load_64(values + at) ^ load_64(values + at + width);
    return !different;
}

/* Parquet's mixture of runs and bit-packed groups. Each value takes `width` bytes. */
MR_INLINE void append_runs(const char *values, size_t width, size_t count, unsigned bits,
                           mr_buffer *out)
{
    /* A shorter run would take more room than packing its values does. */
    const size_t least = size_max(GROUP + (width == 1), (32 + bits - 1) / bits);
    size_t start = 0;
    for (size_t at = 0; at < count;) {
        const char *here = values + at * width;
        const bool is_run = count - at >= least && are_equal(here, width, least);
        at = is_run ? at : size_min(at + GROUP, count);
        if (is_run || at == count || at - start == MAX_PACKED_VALUES) {
            append_packed(values + start * width, width, at - start, bits, out);
            start = at;
        }
        if (is_run) {
            size_t run = least;
            while (at + run + GROUP <= count &&
                   are_equal(here + (run - 1) * width, width, GROUP + 1))
                run += GROUP;
            while (at + run < count && value_at(here, width, run) == value_at(here, width, 0))
                run++;
            append_varint(out, run << 1);
            mr_buffer_append(out, &(uint32_t){value_at(here, width, 0)}, (bits + 7) / 8);
            start = at += run;
        }
    }
}

static void append_levels(char **data, size_t count, unsigned max_level, bool are_all_max,
                          mr_buffer *out)
{
    size_t start = out->size;
    mr_buffer_append(out, "size", 4);
    if (are_all_max) {
        append_varint(out, count << 1);
        mr_buffer_push(out, (char)max_level);
    } else if (max_level == 1) {
        append_runs(*data, 1, count, 1, out);
    } else {
        append_runs(*data, 1, count, 32 - (unsigned)__builtin_clz(max_level), out);
    }
    memcpy(out->data + start, &(uint32_t){(uint32_t)(out->size - start - 4)}, 4);
    *data += count;
}

thrift_bytes encode_page(const page_plan *plan, char **data, mr_buffer *out)
{
    const char *start = *data;
    out->size = 0;
    if (plan->column->max_repetition)
        append_levels(data, plan->count, plan->column->max_repetition, false, out);
    append_levels(data, plan->count, plan->column->max_definition, plan->present == plan->count,
                  out);
    char *values = *data;
    *data += plan->value_bytes;
    if (plan->code_bits >= 0) {
        mr_buffer_push(out, (char)plan->code_bits);
        append_runs(values, 4, plan->present, (unsigned)plan->code_bits, out);
    } else if (out->size <= (size_t)(values - start)) {
        return (thrift_bytes){memcpy(values - out->size, out->data, out->size),
                              out->size + plan->value_bytes};
    } else {
        mr_buffer_append(out, values, plan->value_bytes);
    }
    return (thrift_bytes){out->data, out->size};
}

bool pack_page(mr_task *task, block_codec *codec, parquet_page_header header, thrift_bytes body,
               mr_buffer *out, stored_page *stored)
{
    enum { MAX_HEADER_BYTES = 64 };
    size_t start = out->size;
    memset(mr_buffer_reserve(out, MAX_HEADER_BYTES), 0, MAX_HEADER_BYTES);
    out->size += MAX_HEADER_BYTES;
    if (!block_compress(task, codec, body.data, body.size, out))
        return false;
    size_t size = out->size - start - MAX_HEADER_BYTES;
    if (size_max(size, body.size) > INT32_MAX - MAX_HEADER_BYTES)
        return mr_fail(task, "one row makes a page of over 2 GB, which Parquet cannot hold");
    char *packed = out->data + start + MAX_HEADER_BYTES;
    header.uncompressed_page_size = (int32_t)body.size;
    header.compressed_page_size = (int32_t)size;
    header.crc =
        (thrift_optional){true, (int32_t)crc32_gzip_refl(0, (const unsigned char *)packed, size)};

    mr_buffer written = {0};
    thrift_write(&parquet_page_header_table, &header, &written);
    memcpy(packed - written.size, written.data, written.size);
    stored->offset = start + MAX_HEADER_BYTES - written.size;
    stored->size = (uint32_t)(written.size + size);
    stored->plain_size = (uint32_t)(written.size + body.size);
    mr_buffer_free(&written);
    return true;
}
