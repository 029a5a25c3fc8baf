/*
 * key_codec.h - how a step's typed records become pairs and back, and how their keys are ordered.
 *
 * Numbers, text and bytes have built-in encodings that sort as the values do. Other keys use the
 * sort key that their SerDe or the comparator gives. If that cannot be decoded, the original key is
 * carried at the front of the value.
 */
#ifndef CORE_KEY_CODEC_H
#define CORE_KEY_CODEC_H

#include "shuffle/pair.h"
#include "step/step.h"

typedef enum key_form {
    KEY_BYTES,
    KEY_INTEGER,
    KEY_REAL,
    KEY_TIME,
    KEY_NULL,
    KEY_FROM_SERDE,
    KEY_CARRIED
} key_form;

typedef struct key_codec {
    mr_task *task;
    const mr_type *key_type;
    const mr_type *value_type;
    uint32_t key_tag;
    uint32_t value_tag;
    key_form keys;
    uint64_t flip;          /* all ones for descending order, to be xored into prefixes */
    mr_compare_fn *compare; /* set when bytes do not give the order */
    void (*sort_key)(mr_task *task, mr_value key, mr_buffer *out);
    mr_compare_fn *group;
    int group_fields;

    char key_word[16];
    char value_word[16];
    mr_buffer key_bytes;
    mr_buffer value_bytes;
    mr_buffer converted[2];
    mr_buffer compared[2];
} key_codec;

/* Keys are plain bytes in ascending order. */
void key_codec_of_bytes(key_codec *self, mr_task *task);
/* Only for accepting records and for record_get. */
void key_codec_of_types(key_codec *self, mr_task *task, const mr_type *key_type,
                        const mr_type *value_type);
bool key_codec_of_step(key_codec *self, mr_task *task, const step *of);
void key_codec_free(key_codec *self);

/* Whether keys compare as equal only when they are identical. */
static inline bool key_codec_is_exact(const key_codec *self)
{
    return !self->compare && self->keys != KEY_CARRIED;
}

static inline bool tag_has_data(uint32_t tag)
{
    return (uint8_t)tag >= MR_TEXT;
}

static inline bool tag_has_nanoseconds(uint32_t tag)
{
    return tag >= MR_TAG_TIMESTAMP;
}

/* An integer as a key: one byte for the sign and length, then the significant bytes. Short keys let
 * the sort finish on prefixes alone. */
typedef struct integer_key {
    uint8_t first;
    uint32_t size;
    uint64_t rest; /* padded with zeros */
} integer_key;

static inline integer_key integer_key_of(int64_t number)
{
    const uint64_t sign = (uint64_t)(number >> 63);
    const unsigned size = (unsigned)(71 - __builtin_clzll(((uint64_t)number ^ sign) | 1)) / 8;
    return (integer_key){(uint8_t)((0x80 + size) ^ sign), size + 1,
                         htobe64((uint64_t)number << (64 - 8 * size))};
}

enum { VALUE_WORD_SIZE = 12 };

/* Writes 8 bytes, and returns how many of them the number needs. */
static inline uint32_t number_encode(mr_value value, char *word)
{
    uint64_t bits = (uint64_t)value.integer;
    uint64_t little = htole64(bits);
    memcpy(word, &little, sizeof little);
    uint64_t magnitude = bits ^ (uint64_t)(value.integer >> 63);
    return value.tag == MR_NULL ? 0 : (uint32_t)(71 - __builtin_clzll(magnitude << 1 | 1)) / 8;
}

/* Any value as bytes. A number takes as few as it needs, written to the VALUE_WORD_SIZE bytes at
 * `word`. */
static inline const char *value_encode(mr_value value, char *word, uint32_t *size)
{
    if (tag_has_data(value.tag)) {
        *size = value.size;
        return value.size ? value.data : word;
    }
    *size = number_encode(value, word);
    if (MR_UNLIKELY(tag_has_nanoseconds(value.tag) && value.size)) {
        memcpy(word + sizeof value.integer, &value.size, sizeof value.size);
        *size = VALUE_WORD_SIZE;
    }
    return word;
}

/* The bytes need slack. */
static inline mr_value value_decode(uint32_t tag, const char *data, uint32_t size)
{
    if (tag_has_data(tag))
        return (mr_value){.data = data, .size = size, .tag = tag};
    if (MR_UNLIKELY(size == VALUE_WORD_SIZE))
        return (mr_value){.integer = (int64_t)le64toh(load_64(data)),
                          .size = (uint32_t)mr_load_bytes(data + 8, 4),
                          .tag = tag};
    unsigned unused = (64 - 8 * size) & 63;
    int64_t number = (int64_t)(le64toh(load_64(data)) << unused) >> unused;
    return (mr_value){.integer = size ? number : 0, .tag = tag};
}

static inline uint64_t record_data_size(mr_value key, mr_value value)
{
    return (uint64_t)mr_data_size(key) + mr_data_size(value);
}

/* Stores a record that need not be sorted, and reads one back, returning its end. */
void record_append(mr_buffer *out, mr_value key, mr_value value);
const char *record_get(const key_codec *self, const char *at, mr_record *out);

bool key_codec_convert(key_codec *self, mr_value *key, mr_value *value);
bool key_codec_encode_key(key_codec *self, mr_value key, pair *out);

/* Converts an emitted record to the step's types. It may then borrow from `self`. */
static inline bool key_codec_accept(key_codec *self, mr_value *key, mr_value *value)
{
    if (MR_LIKELY(key->tag == self->key_tag && value->tag == self->value_tag))
        return true;
    /* Copies keep the caller's values in registers on the usual path. */
    mr_value converted[2] = {*key, *value};
    bool accepted = key_codec_convert(self, &converted[0], &converted[1]);
    *key = converted[0];
    *value = converted[1];
    return accepted;
}

/* Encodes an accepted record. The pair borrows from it and from `self`, and has no slack. */
static inline bool key_codec_encode(key_codec *self, mr_value key, mr_value value, pair *out)
{
    out->same_key = false;
    out->value = value_encode(value, self->value_word, &out->value_size);
    if (self->keys != KEY_BYTES)
        return key_codec_encode_key(self, key, out);
    out->key = key.size ? key.data : self->key_word;
    out->key_size = key.size;
    return true;
}

mr_value key_codec_decode_key(const key_codec *self, const pair *from, mr_buffer *scratch);

/* A pair's key, borrowed from it or from `scratch`. */
static inline mr_value key_codec_key(const key_codec *self, const pair *from, mr_buffer *scratch)
{
    if (self->keys == KEY_BYTES)
        return (mr_value){.data = from->key, .size = from->key_size, .tag = self->key_tag};
    return key_codec_decode_key(self, from, scratch);
}

/* How many bytes at the front of a pair's value are its carried key. */
static inline uint32_t key_codec_carried_size(const key_codec *self, const pair *from)
{
    if (self->keys != KEY_CARRIED)
        return 0;
    uint64_t size;
    const char *key = varint_get(from->value, &size);
    return (uint32_t)((size_t)(key - from->value) + size);
}

static inline mr_value key_codec_value(const key_codec *self, const pair *from)
{
    uint32_t carried = key_codec_carried_size(self, from);
    return value_decode(self->value_tag, from->value + carried, from->value_size - carried);
}

/* Compares the keys of two pairs in the step's order. */
int key_codec_compare(key_codec *self, const pair *a, const pair *b);
/* Whether two neighbouring pairs belong to one reduce call. Both need slack. */
bool key_codec_same_group(key_codec *self, const pair *a, const pair *b);
/* Whether two pairs have identical keys, as the combiner needs. */
bool key_codec_same_key(const key_codec *self, const pair *a, const pair *b);
/* How many bytes of a key decide its group. */
size_t key_codec_group_size(const key_codec *self, const char *key, size_t size);

#endif
