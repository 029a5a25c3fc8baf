/* cursor.c - validates and skips encoded values, and enforces the limits in cursor.h. */
#include "cursor.h"

#define TEXT_OF_(number) #number
#define TEXT_OF(number) TEXT_OF_(number)

static bool count_empties(avro_cursor *in, uint64_t count)
{
    if (count > AVRO_EMPTY_LIMIT - in->empties)
        return avro_stop(in, "a value has more than the limit of " TEXT_OF(
                                 AVRO_EMPTY_LIMIT) " parts that take no bytes");
    in->empties += (uint32_t)count;
    return true;
}

bool avro_enter(avro_cursor *in, const avro_node *node)
{
    if (in->problem || (node->empty && !count_empties(in, node->count)))
        return false;
    if (in->depth == AVRO_DEPTH_LIMIT)
        return avro_stop(
            in, "a value is nested deeper than the limit of " TEXT_OF(AVRO_DEPTH_LIMIT) " levels");
    in->depth++;
    return true;
}

uint64_t avro_read_block(avro_cursor *in, const avro_node *node)
{
    int64_t declared = avro_read_long(in);
    uint64_t count = declared < 0 ? 0 - (uint64_t)declared : (uint64_t)declared;
    uint64_t size = declared < 0 ? (uint64_t)avro_read_long(in) : 0;
    uint64_t available = (uint64_t)(in->end - in->at);
    bool empty = node->kind == AVRO_ARRAY && node->item->empty;
    if (size > available || (!empty && count > available))
        return avro_stop(in, "an array or map declares more than the data holds");
    return !empty || count_empties(in, count) ? count : 0;
}

static void skip_items(avro_cursor *in, const avro_node *node)
{
    if (node->kind == AVRO_ARRAY && node->item->kind == AVRO_NULL) {
        while (avro_read_block(in, node))
            continue;
        return;
    }
    for (uint64_t left = 0; avro_next_item(in, node, &left);) {
        if (node->kind == AVRO_MAP)
            avro_read_bytes(in);
        avro_skip_as(in, node->item->kind, node->item);
    }
}

void avro_skip(avro_cursor *in, const avro_node *node)
{
    if (node->kind == AVRO_UNION) {
        size_t index;
        if (!avro_read_index(in, node, &index))
            return;
        node = node->branches[index];
    }
    if (node->kind <= AVRO_FIXED) {
        avro_read_plain(in, node->kind, node);
    } else if (avro_enter(in, node)) {
        if (node->kind == AVRO_RECORD)
            avro_skip_fields(in, node->fields, node->count);
        else
            skip_items(in, node);
        avro_leave(in);
    }
}
