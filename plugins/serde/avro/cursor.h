/*
 * cursor.h - reading and writing Avro's binary encoding.
 *
 * Every read is checked. The cursor keeps its first error and moves to the end, where reads return
 * zeros and loops stop. So a caller checks for errors only once, with avro_finish.
 */
#ifndef AVRO_CURSOR_H
#define AVRO_CURSOR_H

#include "schema.h"

#include "base/varint.h"

/* The maximum nesting of records, arrays and maps, and the maximum number of parts of one value
 * that take no bytes. The value's size cannot bound that number. */
#define AVRO_DEPTH_LIMIT 1000
#define AVRO_EMPTY_LIMIT 1000000

typedef struct avro_cursor {
    const char *at;
    const char *end;
    const char *problem;
    uint32_t depth;
    uint32_t empties;
} avro_cursor;

MR_INLINE avro_cursor avro_cursor_on(mr_value value)
{
    return (avro_cursor){.at = value.data, .end = value.data + value.size};
}

MR_INLINE bool avro_stop(avro_cursor *in, const char *problem)
{
    if (!in->problem)
        in->problem = problem;
    in->at = in->end;
    return false;
}

/* Fails the task if the cursor has met a problem. */
MR_INLINE bool avro_finish(mr_task *task, const avro_cursor *in)
{
    return MR_LIKELY(!in->problem) || mr_fail(task, "bad Avro data: %s", in->problem);
}

MR_INLINE int64_t avro_read_long(avro_cursor *in)
{
    uint64_t bits;
    const char *next = varint_read(in->at, in->end, &bits);
    if (MR_UNLIKELY(!next))
        return avro_stop(in, "a number is cut short or exceeds 64 bits");
    in->at = next;
    return unzigzag(bits);
}

MR_INLINE int64_t avro_read_int(avro_cursor *in)
{
    int64_t number = avro_read_long(in);
    return MR_LIKELY(number == (int32_t)number) ? number : avro_stop(in, "an int exceeds 32 bits");
}

/* The next `size` bytes. After an error the result is empty, but points to eight zeros. */
MR_INLINE mr_value avro_read_fixed(avro_cursor *in, uint64_t size)
{
    static const char zeros[8];
    if (MR_UNLIKELY(size > (uint64_t)(in->end - in->at))) {
        avro_stop(in, "a length is negative or runs past the end of the data");
        return mr_bytes(zeros, 0);
    }
    in->at += size;
    return (mr_value){.data = in->at - size, .size = (uint32_t)size, .tag = MR_BYTES};
}

MR_INLINE mr_value avro_read_bytes(avro_cursor *in)
{
    return avro_read_fixed(in, (uint64_t)avro_read_long(in));
}

MR_INLINE bool avro_read_boolean(avro_cursor *in)
{
    uint8_t byte = (uint8_t)*avro_read_fixed(in, 1).data;
    return MR_LIKELY(byte <= 1) ? byte : avro_stop(in, "a boolean is neither 0 nor 1");
}

/* The number of a union's branch or an enum's symbol. */
MR_INLINE bool avro_read_index(avro_cursor *in, const avro_node *node, size_t *index)
{
    *index = (size_t)avro_read_long(in);
    if (MR_LIKELY(*index < node->count))
        return !in->problem;
    return avro_stop(in, node->kind == AVRO_ENUM ? "an enum's index is out of range"
                                                 : "a union's index is out of range");
}

/* A value of a kind up to AVRO_FIXED. An enum gives its symbol. */
MR_INLINE mr_value avro_read_plain(avro_cursor *in, avro_kind kind, const avro_node *node)
{
    size_t index;
    mr_value value;
    switch (kind) {
    case AVRO_BOOLEAN:
        return mr_bool(avro_read_boolean(in));
    case AVRO_INT:
        return mr_number(MR_INT, avro_read_int(in));
    case AVRO_LONG:
        return mr_long(avro_read_long(in));
    case AVRO_FLOAT:
        return mr_float(load_float(avro_read_fixed(in, sizeof(float)).data));
    case AVRO_DOUBLE:
        return mr_double(load_double(avro_read_fixed(in, sizeof(double)).data));
    case AVRO_BYTES:
        return avro_read_bytes(in);
    case AVRO_STRING:
        value = avro_read_bytes(in);
        value.tag = MR_TEXT;
        return value;
    case AVRO_ENUM:
        return avro_read_index(in, node, &index) ? node->symbols[index] : mr_text("", 0);
    case AVRO_FIXED:
        return avro_read_fixed(in, node->count);
    default:
        return mr_null();
    }
}

/* Enters a record, array or map, unless that exceeds a limit. Pair it with avro_leave. */
bool avro_enter(avro_cursor *in, const avro_node *node);

MR_INLINE void avro_leave(avro_cursor *in)
{
    in->depth--;
}

/* How many items the next block of an array or map holds; 0 at its end. */
uint64_t avro_read_block(avro_cursor *in, const avro_node *node);

/* Whether another item follows. `left` starts at 0. */
MR_INLINE bool avro_next_item(avro_cursor *in, const avro_node *node, uint64_t *left)
{
    if (!*left)
        *left = avro_read_block(in, node);
    if (!*left || in->problem)
        return false;
    --*left;
    return true;
}

/* Checks a value and moves past it. */
void avro_skip(avro_cursor *in, const avro_node *node);

/* The same, with the most common kinds inline. */
MR_INLINE void avro_skip_as(avro_cursor *in, avro_kind kind, const avro_node *node)
{
    if (kind == AVRO_LONG) {
        avro_read_long(in);
    } else if (kind == AVRO_STRING) {
        avro_read_bytes(in);
    } else if (kind == AVRO_INT) {
        avro_read_int(in);
    } else if (kind == AVRO_DOUBLE) {
        avro_read_fixed(in, sizeof(double));
    } else if (kind != AVRO_NULL) {
        /* Pass a copy, so that the caller's cursor can stay in registers. */
        avro_cursor copy = *in;
        avro_skip(&copy, node);
        *in = copy;
    }
}

/* The same for `count` consecutive fields. */
MR_INLINE void avro_skip_fields(avro_cursor *in, const avro_field *field, size_t count)
{
    for (const avro_field *last = field + count; field < last; field++) {
        avro_kind kind = field->kind;
        const avro_node *node = field->node;
        if (field->null_byte >= 0 && in->at < in->end && !((uint8_t)*in->at & ~2U)) {
            kind = *in->at == field->null_byte ? AVRO_NULL : field->inner_kind;
            node = node->branches[*in->at++ / 2];
        }
        avro_skip_as(in, kind, node);
    }
}

MR_INLINE void avro_write_long(mr_buffer *out, int64_t number)
{
    append_varint(out, zigzag(number));
}

MR_INLINE void avro_write_bytes(mr_buffer *out, const char *data, size_t size)
{
    avro_write_long(out, (int64_t)size);
    mr_buffer_append(out, data, size);
}

/* Ends an array or map that began with varint_leave_room, as a single block. */
static inline void avro_end_items(mr_buffer *out, size_t room, int64_t count)
{
    varint_fill_room(out, room, zigzag(count));
    if (count)
        mr_buffer_push(out, 0);
}

#endif
