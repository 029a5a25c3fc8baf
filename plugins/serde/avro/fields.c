/* fields.c - reading one field or item of a value, without decoding the others. */
#include "value.h"

/* For a field with this index or higher, cache the offsets of the fields before it. */
enum { MIN_CACHED_FIELD = 8 };

/* Cached field offsets. Without them, reading every field of a wide record takes quadratic time.
 * They are valid for any record that begins with the bytes in `start`. */
typedef struct avro_field_cache {
    mr_buffer start;
    size_t known;
    uint32_t offsets[];
} avro_field_cache;

static mr_value read_nested(avro_cursor *in, const avro_node *node, const mr_type *type)
{
    const char *start = in->at;
    avro_skip(in, node);
    return in->problem ? mr_null() : mr_slice(type->tag, start, (size_t)(in->at - start));
}

/* Moves into a union's branch. NULL on failure. */
static const avro_node *read_branch(avro_cursor *in, const avro_node *node)
{
    size_t index;
    if (node->kind != AVRO_UNION)
        return node;
    return avro_read_index(in, node, &index) ? node->branches[index] : NULL;
}

mr_value avro_read_column(avro_cursor *in, const avro_node *node, char text[AVRO_TEXT_SIZE])
{
    const char *start = in->at;
    const avro_node *branch = read_branch(in, node);
    if (!branch || branch->kind == AVRO_NULL)
        return mr_null();
    if (branch != node && node->type) {
        in->at = start;
        return read_nested(in, node, node->type);
    }
    if (branch->logical)
        return avro_read_logical(in, branch, text);
    return branch->kind <= AVRO_FIXED ? avro_read_plain(in, branch->kind, branch)
                                      : read_nested(in, branch, branch->type);
}

/* A union gives its branch, a decimal its digits, and any other logical type what underlies it. */
static mr_value read_stored(avro_cursor *in, const avro_node *node, char *text)
{
    if (!(node = read_branch(in, node)))
        return mr_null();
    if (node->kind > AVRO_FIXED)
        return read_nested(in, node, node->item ? node->stored_type : node->type);
    mr_value raw = avro_read_plain(in, node->kind, node);
    return node->precision ? avro_decimal_text(in, raw, node, text) : raw;
}

/* Reads a field or item of `whole`. */
static mr_value read_member(avro_cursor *in, const avro_node *node, bool stored, mr_value whole)
{
    char text[AVRO_TEXT_SIZE];
    const char *start = in->at;
    mr_value value = stored ? read_stored(in, node, text) : avro_read_column(in, node, text);
    if (value.tag != MR_TEXT || value.data != text)
        return value;
    return mr_keep_field(whole, mr_bytes(start, (size_t)(in->at - start)), value);
}

int avro_find_field(mr_task *task, const mr_type *type, const char *name)
{
    const avro_node *node = type->state;
    if (type->shape != MR_SHAPE_RECORD)
        return type->field_count && strcmp(name, "value") == 0 ? 0 : -1;
    return string_map_find_number(
        node->kind == AVRO_UNION ? &node->member_names : &node->members.names, mr_string(name));
}

static void seek_cached_field(avro_cursor *in, avro_node *node, size_t field)
{
    if (!node->field_cache)
        node->field_cache = mr_alloc(sizeof(avro_field_cache) + node->count * sizeof(uint32_t));
    avro_field_cache *field_cache = node->field_cache;
    const char *record = in->at;
    size_t known = field_cache->known < field ? field_cache->known : field;
    size_t size = field_cache->offsets[known];
    if (size > (size_t)(in->end - record) ||
        (size && memcmp(record, field_cache->start.data, size) != 0))
        known = size = 0;
    in->at += size;
    if (known == field)
        return;
    for (; known < field; known++) {
        avro_skip_fields(in, &node->fields[known], 1);
        field_cache->offsets[known + 1] = (uint32_t)(in->at - record);
    }
    field_cache->start.size = size;
    mr_buffer_append(&field_cache->start, record + size, field_cache->offsets[field] - size);
    field_cache->known = in->problem ? 0 : field;
}

static mr_value duration_part(avro_cursor *in, size_t part)
{
    uint32_t number;
    avro_read_fixed(in, part * sizeof number);
    memcpy(&number, avro_read_fixed(in, sizeof number).data, sizeof number);
    return mr_long(number);
}

__attribute__((noinline)) static mr_value get_any_field(mr_task *task, const mr_type *type,
                                                        mr_value record, size_t field, bool stored)
{
    avro_node *node = type->state;
    avro_cursor in = avro_cursor_on(record);
    mr_value value = mr_null();
    if (node->kind == AVRO_RECORD) {
        if (field >= MIN_CACHED_FIELD)
            seek_cached_field(&in, node, field);
        else
            avro_skip_fields(&in, node->fields, field);
        value = read_member(&in, node->fields[field].node, stored, record);
    } else if (type->shape != MR_SHAPE_RECORD) {
        value = read_member(&in, node, stored, record);
    } else if (node->kind != AVRO_UNION) {
        value = duration_part(&in, field);
    } else if (read_branch(&in, node) == node->branches[field]) {
        value = read_member(&in, node->branches[field], stored, record);
    }
    return avro_finish(task, &in) ? value : mr_null();
}

/* Reads a number, a boolean or a string with no cursor. Returns its end, or NULL for any other kind
 * and for what is rare or damaged. */
MR_INLINE const char *read_quickly(const char *at, const char *end, avro_kind kind, mr_value *value)
{
    uint64_t bits;
    if (kind == AVRO_LONG || kind == AVRO_INT) {
        at = varint_read_word(at, end, &bits);
        *value = mr_number(kind == AVRO_LONG ? MR_LONG : MR_INT, unzigzag(bits));
        return kind == AVRO_LONG || bits <= UINT32_MAX ? at : NULL;
    }
    if (kind == AVRO_STRING || kind == AVRO_BYTES) {
        at = varint_read_word(at, end, &bits);
        if (!at || bits & 1 || bits / 2 > (uint64_t)(end - at))
            return NULL;
        *value = (mr_value){.data = at,
                            .size = (uint32_t)(bits / 2),
                            .tag = kind == AVRO_STRING ? MR_TEXT : MR_BYTES};
        return at + bits / 2;
    }
    if (kind == AVRO_DOUBLE && (size_t)(end - at) >= sizeof(double)) {
        *value = mr_double(load_double(at));
        return at + sizeof(double);
    }
    if (kind == AVRO_FLOAT && (size_t)(end - at) >= sizeof(float)) {
        *value = mr_float(load_float(at));
        return at + sizeof(float);
    }
    if (kind != AVRO_BOOLEAN || at == end || (uint8_t)*at > 1)
        return NULL;
    *value = mr_bool(*at);
    return at + 1;
}

/* As read_quickly, for a field that may be nullable. */
MR_INLINE const char *read_field_quickly(const char *at, const char *end, const avro_field *field,
                                         mr_value *value)
{
    if (field->null_byte < 0)
        return read_quickly(at, end, field->inner_kind, value);
    if (at == end || (uint8_t)*at & ~2U)
        return NULL;
    *value = mr_null();
    return *at == field->null_byte ? at + 1 : read_quickly(at + 1, end, field->inner_kind, value);
}

MR_INLINE mr_value get_field(mr_task *task, const mr_type *type, mr_value record, int field,
                             bool stored)
{
    const avro_node *node = type->state;
    if (node->kind == AVRO_RECORD && field < MIN_CACHED_FIELD && node->fields[field].is_plain) {
        const char *at = record.data;
        const char *end = at + record.size;
        const avro_field *wanted = &node->fields[field];
        mr_value value;
        for (const avro_field *each = node->fields; at && each != wanted; each++)
            at = read_field_quickly(at, end, each, &value);
        if (MR_LIKELY(at && read_field_quickly(at, end, wanted, &value)))
            return value;
    }
    return get_any_field(task, type, record, (size_t)field, stored);
}

mr_value avro_get_field(mr_task *task, const mr_type *type, mr_value record, int field)
{
    return get_field(task, type, record, field, false);
}

mr_value avro_get_stored(mr_task *task, const mr_type *type, mr_value record, int field)
{
    return get_field(task, type, record, field, true);
}

/* cursor[0] is twice the offset, plus one between a map's key and its value. cursor[1] counts the
 * items left in the block. */
bool avro_get_item(mr_task *task, const mr_type *type, mr_value whole, uint64_t cursor[2],
                   mr_value *item)
{
    const avro_node *node = type->state;
    if (!node->item)
        return mr_fail(task, "%.200s is not an array or a map", type->name);
    avro_cursor in = avro_cursor_on(whole);
    in.at += cursor[0] / 2;
    bool after_key = cursor[0] % 2;
    if (!after_key && !avro_next_item(&in, node, &cursor[1])) {
        avro_finish(task, &in);
        return false;
    }
    bool is_key = node->kind == AVRO_MAP && !after_key;
    *item = is_key ? avro_read_plain(&in, AVRO_STRING, NULL)
                   : read_member(&in, node->item, type == node->stored_type, whole);
    cursor[0] = 2 * (uint64_t)(in.at - whole.data) + is_key;
    return avro_finish(task, &in);
}
