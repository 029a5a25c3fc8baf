#include "shuffle/key_codec.h"

#include <math.h>

#define SIGN_BIT ((uint64_t)1 << 63)

void key_codec_of_bytes(key_codec *self, mr_task *task)
{
    *self = (key_codec){.task = task, .key_tag = MR_BYTES, .value_tag = MR_BYTES};
}

void key_codec_of_types(key_codec *self, mr_task *task, const mr_type *key_type,
                        const mr_type *value_type)
{
    *self = (key_codec){.task = task,
                        .key_type = key_type,
                        .value_type = value_type,
                        .key_tag = key_type->tag,
                        .value_tag = value_type->tag};
}

static int compare_by_serde(mr_task *task, mr_value a, mr_value b)
{
    const mr_type *type = mr_type_of(task, a);
    return type->serde->compare(task, type, a, b);
}

static key_form natural_form(const mr_type *type)
{
    switch (type->kind) {
    case MR_NULL:
        return KEY_NULL;
    case MR_FLOAT:
    case MR_DOUBLE:
        return KEY_REAL;
    case MR_TEXT:
    case MR_BYTES:
        return KEY_BYTES;
    case MR_ENCODED:
        if (!type->serde->sort_key)
            return KEY_BYTES;
        return type->serde->from_sort_key ? KEY_FROM_SERDE : KEY_CARRIED;
    default:
        return tag_has_nanoseconds(type->tag) ? KEY_TIME : KEY_INTEGER;
    }
}

bool key_codec_of_step(key_codec *self, mr_task *task, const step *of)
{
    const mr_type *type = of->key_type;
    key_codec_of_types(self, task, type, of->value_type);
    self->keys = natural_form(type);
    self->flip = of->descending ? UINT64_MAX : 0;
    self->sort_key = of->comparator.sort_key;
    self->group = of->job.group;
    self->group_fields = of->job.group_fields;
    if (self->sort_key) {
        self->keys = KEY_CARRIED;
    } else if (of->comparator.prepare) {
        self->keys = KEY_CARRIED;
        self->sort_key = of->comparator.prepare;
        self->compare = of->comparator.compare;
    } else if (of->comparator.compare) {
        self->compare = of->comparator.compare;
        if (type->kind == MR_ENCODED && !(self->keys == KEY_FROM_SERDE && self->group_fields))
            self->keys = KEY_BYTES;
    } else if (type->kind == MR_ENCODED && !type->serde->sort_key && type->serde->compare) {
        self->compare = compare_by_serde;
    }

    if (!self->group_fields)
        return true;
    if (self->sort_key || self->keys < KEY_FROM_SERDE || !type->serde->sort_key_prefix)
        return mr_fail(task,
                       "the job groups on the first fields of its key, which %.200s in this order "
                       "does not allow; use a record type in its own order, or give .group",
                       type->name);
    return (self->group_fields > 0 && (size_t)self->group_fields <= type->field_count) ||
           mr_fail(task, "the job groups on %d fields, but its key has %zu; correct .group_fields",
                   self->group_fields, type->field_count);
}

void key_codec_free(key_codec *self)
{
    mr_buffer_free(&self->key_bytes);
    mr_buffer_free(&self->value_bytes);
    for (size_t i = 0; i < 2; i++) {
        mr_buffer_free(&self->converted[i]);
        mr_buffer_free(&self->compared[i]);
    }
}

void record_append(mr_buffer *out, mr_value key, mr_value value)
{
    char words[2][VALUE_WORD_SIZE];
    pair stored;
    stored.key = value_encode(key, words[0], &stored.key_size);
    stored.value = value_encode(value, words[1], &stored.value_size);
    pair_append(out, &stored);
}

const char *record_get(const key_codec *self, const char *at, mr_record *out)
{
    pair stored;
    at = pair_get_whole(at, &stored);
    *out = (mr_record){value_decode(self->key_tag, stored.key, stored.key_size),
                       value_decode(self->value_tag, stored.value, stored.value_size)};
    return at;
}

bool key_codec_convert(key_codec *self, mr_value *key, mr_value *value)
{
    mr_task *task = self->task;
    if (!task_ok(task))
        return false;
    if (!mr_convert(task, self->key_type, key, &self->converted[0]))
        return mr_fail_context(task, "emitting a key");
    return mr_convert(task, self->value_type, value, &self->converted[1]) ||
           mr_fail_context(task, "emitting a value");
}

static uint32_t encode_integer(int64_t number, char *out)
{
    const integer_key key = integer_key_of(number);
    out[0] = (char)key.first;
    memcpy(out + 1, &key.rest, sizeof key.rest);
    return key.size;
}

static int64_t decode_integer(const char *key, uint32_t size)
{
    uint64_t sign = (unsigned char)key[0] < 0x80 ? UINT64_MAX : 0;
    return (int64_t)(((be64toh(load_64(key + 1)) ^ sign) >> (72 - 8 * size)) ^ sign);
}

static uint32_t encode_time(mr_value key, char *out)
{
    uint32_t size = encode_integer(key.integer, out);
    uint32_t big = htobe32(key.size);
    memcpy(out + size, &big, sizeof big);
    return size + (uint32_t)sizeof big;
}

/* As Java orders them: -0.0 before 0.0, and one NaN after everything. */
static uint32_t encode_real(mr_value key, char *out)
{
    uint64_t bits = isnan(key.real) ? 0x7ff8000000000000U : (uint64_t)key.integer;
    uint64_t big = htobe64(bits & SIGN_BIT ? ~bits : bits | SIGN_BIT);
    memcpy(out, &big, sizeof big);
    return sizeof big;
}

static int64_t decode_real(const char *key)
{
    uint64_t bits = be64toh(load_64(key));
    return (int64_t)(bits & SIGN_BIT ? bits ^ SIGN_BIT : ~bits);
}

static void carry_key(key_codec *self, mr_value key, pair *out)
{
    uint32_t size;
    const char *bytes = value_encode(key, self->key_word, &size);
    self->value_bytes.size = 0;
    wire_put_bytes(&self->value_bytes, bytes, size);
    mr_buffer_append(&self->value_bytes, out->value, out->value_size);
    out->value = self->value_bytes.data;
    out->value_size = (uint32_t)self->value_bytes.size;
}

static bool encode_sort_key(key_codec *self, mr_value key, pair *out)
{
    const mr_serde *serde = self->key_type->serde;
    mr_buffer *bytes = &self->key_bytes;
    if (MR_UNLIKELY(mr_data_size(key) > self->task->record_limit))
        return mr_check_record_size(self->task, key.size);
    bytes->size = 0;
    if (self->sort_key)
        self->sort_key(self->task, key, bytes);
    else if (!serde->sort_key(self->task, self->key_type, key, bytes))
        return task_expect(self->task, false, serde->name);
    mr_buffer_reserve(bytes, PAIR_SLACK);
    out->key = bytes->data;
    out->key_size = (uint32_t)bytes->size;
    if (self->keys == KEY_CARRIED)
        carry_key(self, key, out);
    return task_ok(self->task);
}

bool key_codec_encode_key(key_codec *self, mr_value key, pair *out)
{
    out->key = self->key_word;
    switch (self->keys) {
    case KEY_INTEGER:
        out->key_size = encode_integer(key.integer, self->key_word);
        return true;
    case KEY_REAL:
        out->key_size = encode_real(key, self->key_word);
        return true;
    case KEY_TIME:
        out->key_size = encode_time(key, self->key_word);
        return true;
    case KEY_NULL:
        out->key_size = 0;
        return true;
    default:
        return encode_sort_key(self, key, out);
    }
}

mr_value key_codec_decode_key(const key_codec *self, const pair *from, mr_buffer *scratch)
{
    mr_value key = {.tag = self->key_tag};
    if (self->keys == KEY_INTEGER) {
        key.integer = decode_integer(from->key, from->key_size);
    } else if (self->keys == KEY_REAL) {
        key.integer = decode_real(from->key);
    } else if (self->keys == KEY_TIME) {
        uint32_t size = from->key_size - (uint32_t)sizeof key.size;
        key.integer = decode_integer(from->key, size);
        key.size = be32toh((uint32_t)mr_load_bytes(from->key + size, sizeof key.size));
    } else if (self->keys == KEY_CARRIED) {
        uint64_t size;
        const char *bytes = varint_get(from->value, &size);
        key = value_decode(self->key_tag, bytes, (uint32_t)size);
    } else if (self->keys == KEY_FROM_SERDE) {
        const mr_serde *serde = self->key_type->serde;
        scratch->size = 0;
        if (!serde->from_sort_key(self->task, self->key_type, from->key, from->key_size, scratch))
            task_expect(self->task, false, serde->name);
        mr_buffer_reserve(scratch, 0);
        key = mr_slice(self->key_tag, scratch->data, scratch->size);
    }
    return key;
}

static int call_on_keys(key_codec *self, mr_compare_fn *compare, const pair *a, const pair *b)
{
    return compare(self->task, key_codec_key(self, a, &self->compared[0]),
                   key_codec_key(self, b, &self->compared[1]));
}

int key_codec_compare(key_codec *self, const pair *a, const pair *b)
{
    const pair *first = self->flip ? b : a;
    const pair *second = self->flip ? a : b;
    if (self->compare && self->keys == KEY_CARRIED)
        return self->compare(self->task, mr_bytes(first->key, first->key_size),
                             mr_bytes(second->key, second->key_size));
    if (self->compare)
        return call_on_keys(self, self->compare, first, second);
    return compare_bytes(first->key, first->key_size, second->key, second->key_size);
}

size_t key_codec_group_size(const key_codec *self, const char *key, size_t size)
{
    if (!self->group_fields)
        return size;
    return self->key_type->serde->sort_key_prefix(self->key_type, key, size, self->group_fields);
}

bool key_codec_same_group(key_codec *self, const pair *a, const pair *b)
{
    if (self->group)
        return call_on_keys(self, self->group, a, b) == 0;
    if (!self->group_fields)
        return key_codec_compare(self, a, b) == 0;
    size_t size = key_codec_group_size(self, a->key, a->key_size);
    return b->key_size >= size && shared_bytes(a->key, b->key, size) == size;
}

bool key_codec_same_key(const key_codec *self, const pair *a, const pair *b)
{
    return compare_bytes(a->key, a->key_size, b->key, b->key_size) == 0 &&
           compare_bytes(a->value, key_codec_carried_size(self, a), b->value,
                         key_codec_carried_size(self, b)) == 0;
}
