#include "framing.h"

#include "common/writables/writable.h"

#include <stdio.h>
#include <strings.h>

enum { MAX_KEY_SIZE = 64 };

static const char *side_property(mr_task *task, const char *side, const char *rest,
                                 const char *fallback)
{
    char key[MAX_KEY_SIZE];
    snprintf(key, sizeof key, "stream.%s.%s", side, rest);
    return mr_property(task, key, fallback);
}

framing framing_of(mr_task *task, const char *side, const char *direction)
{
    static const char *const names[] = {"text",       "keyonlytext", "rawbytes",
                                        "typedbytes", "json",        "fields"};
    const char *wanted = side_property(task, side, direction, "text");
    for (framing how = AS_TEXT; how <= AS_FIELDS; how++)
        if (strcasecmp(wanted, names[how]) == 0)
            return how;
    mr_fail(task,
            "stream.%s.%s, which -io sets, is \"%.40s\"; give text, keyonlytext, rawbytes, "
            "typedbytes, json or fields",
            side, direction, wanted);
    return AS_TEXT;
}

const char *framing_key_type(framing how)
{
    if (how == AS_TYPED_BYTES)
        return TYPED_BYTES_TYPE;
    return how == AS_RAW_BYTES ? "BytesWritable" : "Text";
}

const char *framing_value_type(framing how)
{
    return how == AS_KEY_ONLY_TEXT ? "NullWritable" : framing_key_type(how);
}

void encoder_open(mr_task *task, encoder *self, const char *side, bool without_key)
{
    self->how = framing_of(task, side, "input");
    self->separator = mr_string(side_property(task, side, "input.field.separator", "\t"));
    self->without_key = without_key;
    self->typed_bytes = mr_type_named(task, TYPED_BYTES_TYPE);
}

/* Java's BytesWritable, and its subclass. */
static bool is_bytes(const encoder *self, mr_value value)
{
    return mr_kind_of(value) == MR_BYTES || value.tag == self->typed_bytes->tag;
}

static void append_text(mr_task *task, const encoder *self, mr_value value, mr_buffer *out)
{
    if (is_bytes(self, value))
        mr_buffer_append(out, value.data, value.size);
    else if (mr_is_null(value))
        mr_buffer_append(out, "(null)", strlen("(null)"));
    else
        mr_append_text(task, value, out);
}

/* A tab or a line break in a field would give the command other columns or rows. */
static void append_row(mr_task *task, mr_value row, mr_buffer *out)
{
    size_t at = out->size;
    size_t tabs = 0;
    size_t breaks = 0;
    mr_append_text(task, row, out);
    for (; at < out->size; at++) {
        tabs += out->data[at] == '\t';
        breaks += out->data[at] == '\n' || out->data[at] == '\r';
    }
    const mr_type *type = mr_type_of(task, row);
    if (breaks || (type && tabs && tabs >= type->field_count))
        mr_fail(task, "a field holds a tab or a line break, which would break the command's line; "
                      "use -io json");
}

static void append_raw(mr_task *task, const encoder *self, const mr_type *declared, mr_value value,
                       mr_buffer *out)
{
    size_t length_at = out->size;
    append_be32(out, 0);
    const mr_type *type = is_bytes(self, value) ? NULL : mr_type_of(task, value);
    if (type && declared && mr_is_integer(value) && declared->tag == type->tag)
        type = declared;
    if (type && type->serde->write)
        type->serde->write(task, type, value, out);
    else
        mr_buffer_append(out, value.data, value.size);
    store_be32(out->data + length_at, (uint32_t)(out->size - length_at - 4));
}

static void append_typed(mr_task *task, encoder *self, mr_value value, mr_buffer *out)
{
    if (!typed_append_scalar(value, out) &&
        mr_convert(task, self->typed_bytes, &value, &self->scratch))
        mr_buffer_append(out, value.data, value.size);
}

void encoder_append_slowly(mr_task *task, encoder *self, mr_value key, mr_value value,
                           mr_buffer *out)
{
    switch (self->how) {
    case AS_TEXT:
        if (!self->without_key) {
            append_text(task, self, key, out);
            mr_buffer_append(out, self->separator.data, self->separator.size);
        }
        if (self->has_rows)
            append_row(task, value, out);
        else
            append_text(task, self, value, out);
        mr_buffer_push(out, '\n');
        break;
    case AS_KEY_ONLY_TEXT:
        append_text(task, self, key, out);
        mr_buffer_push(out, '\n');
        break;
    case AS_RAW_BYTES:
        append_raw(task, self, self->key_type, key, out);
        append_raw(task, self, self->value_type, value, out);
        break;
    case AS_TYPED_BYTES:
        append_typed(task, self, key, out);
        append_typed(task, self, value, out);
        break;
    case AS_JSON:
    case AS_FIELDS:
        rows_append(task, self->how == AS_JSON, value, out);
        mr_buffer_push(out, '\n');
        break;
    }
}

static const char *find_or_end(const char *at, const char *end, char wanted)
{
    const char *found = memchr(at, wanted, (size_t)(end - at));
    return found ? found : end;
}

size_t cut_lines(mr_task *task, line_splitter *self, const mr_buffer *bytes, bool last,
                 line_fn *take, void *context)
{
    if (!bytes->size)
        return 0;
    const char *end = bytes->data + bytes->size;
    const char *start = bytes->data + (self->after_cr && *bytes->data == '\n');
    self->after_cr = false;
    /* Remember the next CR and the next LF, so that no byte is searched twice. */
    const char *cr = find_or_end(start + self->searched, end, '\r');
    const char *lf = find_or_end(start + self->searched, end, '\n');
    for (const char *stop; (stop = cr < lf ? cr : lf) < end;) {
        take(task, context, mr_text(start, (size_t)(stop - start)));
        start = stop + 1;
        if (MR_UNLIKELY(stop == cr)) {
            self->after_cr = start == end;
            start += start == lf && lf < end;
            cr = find_or_end(start, end, '\r');
        }
        if (lf < start)
            lf = find_or_end(start, end, '\n');
    }
    if (last && start < end) {
        take(task, context, mr_text(start, (size_t)(end - start)));
        start = end;
    }
    self->searched = (size_t)(end - start);
    return (size_t)(start - bytes->data);
}

static mr_kind kind_to_emit(mr_task *task, const char *wanted, const char *natural)
{
    const mr_type *type =
        wanted && strcmp(wanted, natural) != 0 ? mr_type_named(task, wanted) : NULL;
    if (!type)
        return MR_TEXT;
    /* For typed bytes, any other kind just says to unwrap the value. */
    return type->kind == MR_TEXT || type->tag > MR_ENCODED ? MR_ENCODED : type->kind;
}

void decoder_open(mr_task *task, decoder *self, const char *side, const char *key_type,
                  const char *value_type, bool is_output)
{
    *self = (decoder){.how = framing_of(task, side, "output")};
    if (frames_rows(self->how)) {
        row_parser_open(task, &self->rows, self->how == AS_JSON, is_output);
        return;
    }
    self->separator = mr_string(side_property(task, side, "output.field.separator", "\t"));
    char key[MAX_KEY_SIZE];
    snprintf(key, sizeof key, "stream.num.%s.output.key.fields", side);
    self->key_fields = mr_property_long(task, key, 1);
    self->key_kind = kind_to_emit(task, key_type, framing_key_type(self->how));
    self->value_kind = kind_to_emit(task, value_type, framing_value_type(self->how));
    const mr_type *typed = mr_type_named(task, TYPED_BYTES_TYPE);
    self->typed_tag = typed ? typed->tag : 0;
}

static mr_value parse_text(mr_task *task, mr_value text, mr_kind kind)
{
    if (kind == MR_NULL && !text.size)
        return mr_null();
    if (kind == MR_BOOL)
        return mr_bool(mr_to_bool(task, text));
    if (kind >= MR_BYTE && kind <= MR_LONG)
        return mr_long(mr_to_long(task, text));
    if (kind == MR_FLOAT)
        return mr_float((float)mr_to_double(task, text));
    if (kind == MR_DOUBLE)
        return mr_double(mr_to_double(task, text));
    return kind == MR_BYTES ? mr_bytes(text.data, text.size) : text;
}

static mr_value adapt(mr_task *task, const decoder *self, mr_value value, mr_kind kind)
{
    if (kind == MR_TEXT)
        return value;
    if (self->how == AS_TYPED_BYTES) {
        typed_scalar(value.data, &value);
        return value;
    }
    return parse_text(task, mr_is_null(value) ? mr_string("") : mr_text(value.data, value.size),
                      kind);
}

static inline void emit(mr_task *task, decoder *self, mr_value key, mr_value value)
{
    self->records++;
    if (MR_UNLIKELY(self->key_kind != MR_TEXT || self->value_kind != MR_TEXT)) {
        key = adapt(task, self, key, self->key_kind);
        value = adapt(task, self, value, self->value_kind);
    }
    mr_emit(task, key, value);
}

static void emit_key(mr_task *task, void *context, mr_value line)
{
    emit(task, context, line, mr_null());
}

static void emit_row(mr_task *task, void *context, mr_value line)
{
    decoder *self = context;
    self->records += row_parser_emit(task, &self->rows, line);
}

/* The usual case: one key field, and a separator of one byte. */
static void emit_pair(mr_task *task, void *context, mr_value line)
{
    decoder *self = context;
    size_t at = mr_find_byte(line.data, line.size, (unsigned char)*self->separator.data);
    size_t after = at + (at < line.size);
    emit(task, self, mr_text(line.data, at), mr_text(line.data + after, line.size - after));
}

static void emit_fields(mr_task *task, void *context, mr_value line)
{
    decoder *self = context;
    const char *end = line.data + line.size;
    const char *key_end;
    const char *value = line.data;
    int64_t field = 0;
    do {
        key_end = memmem(value, (size_t)(end - value), self->separator.data, self->separator.size);
        value = key_end ? key_end + self->separator.size : end;
    } while (key_end && self->separator.size && ++field < self->key_fields);
    emit(task, self, mr_text(line.data, (size_t)((key_end ? key_end : end) - line.data)),
         mr_text(value, (size_t)(end - value)));
}

/* The size of the key or value that starts at `data`, or 0 if it is not whole yet. */
static size_t binary_size(mr_task *task, decoder *self, const char *data, size_t size)
{
    if (self->how == AS_TYPED_BYTES)
        return typed_scan_object(task, &self->scan, data, size);
    if (size < 4 || !mr_check_record_size(task, load_be32(data)))
        return 0;
    return load_be32(data) <= size - 4 ? load_be32(data) + 4 : 0;
}

static mr_value binary_value(const decoder *self, const char *data, size_t size)
{
    return self->how == AS_TYPED_BYTES ? mr_slice(self->typed_tag, data, size)
                                       : mr_bytes(data + 4, size - 4);
}

static size_t emit_binary(mr_task *task, decoder *self, const mr_buffer *bytes, bool last)
{
    size_t used = 0;
    while (used < bytes->size && !mr_failed(task)) {
        const char *key = bytes->data + used;
        size_t size = bytes->size - used;
        if (!self->key_size && !(self->key_size = binary_size(task, self, key, size)))
            break;
        size_t value_size = binary_size(task, self, key + self->key_size, size - self->key_size);
        if (!value_size)
            break;
        emit(task, self, binary_value(self, key, self->key_size),
             binary_value(self, key + self->key_size, value_size));
        used += self->key_size + value_size;
        self->key_size = 0;
    }
    if (last && used < bytes->size)
        mr_fail(task, "the output ends in the middle of a record; is it really %s?",
                self->how == AS_TYPED_BYTES ? "typedbytes" : "rawbytes");
    return used;
}

size_t decoder_emit(mr_task *task, decoder *self, const mr_buffer *bytes, bool last)
{
    if (self->how == AS_RAW_BYTES || self->how == AS_TYPED_BYTES)
        return emit_binary(task, self, bytes, last);
    if (frames_rows(self->how))
        return cut_lines(task, &self->lines, bytes, last, emit_row, self);
    if (self->how == AS_KEY_ONLY_TEXT)
        return cut_lines(task, &self->lines, bytes, last, emit_key, self);
    if (self->key_fields <= 1 && self->separator.size == 1)
        return cut_lines(task, &self->lines, bytes, last, emit_pair, self);
    return cut_lines(task, &self->lines, bytes, last, emit_fields, self);
}
