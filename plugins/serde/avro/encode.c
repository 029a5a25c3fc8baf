/* encode.c - writes a value of any type in an Avro schema, with its defaults, aliases and unions.
 */
#include "base/scoped.h"
#include "base/utf8.h"
#include "value.h"

/* How well a union's branch matches a value. An object scores higher for each matching member. */
enum { NO_FIT, FITS_AS_TEXT, FITS_PARSED, FITS_WIDENED, FITS_EXACTLY };

typedef struct encoder {
    mr_task *task;
    member_fit fit;
    mr_buffer *out;
    avro_origin from;
    int depth;
} encoder;

/* The fields of the records being encoded, as a stack of mr_value. */
static mr_buffer slots;

static bool encode(encoder *e, avro_node *node, mr_value value);

static int score_scalar(encoder *e, const avro_node *node, mr_value value)
{
    size_t start = e->out->size;
    bool fits =
        node->kind <= AVRO_FIXED && avro_put_scalar(e->task, node, e->from, true, value, e->out);
    e->out->size = start;
    if (!fits)
        return NO_FIT;
    bool in_json = is_json_source(e->from.source);
    bool is_number = in_json && value.tag == MR_BYTES;
    int64_t integer;
    if (is_number)
        value.tag = mr_parse_long(value, &integer) ? MR_LONG : MR_DOUBLE;
    if (value.tag == node->schema->type->tag && (node->kind <= AVRO_STRING || node->logical))
        return FITS_EXACTLY;
    if (value.tag == MR_TEXT)
        return node->kind == AVRO_ENUM || node->kind == AVRO_NULL ||
                       (in_json && node->schema->id == MR_SCHEMA_BINARY)
                   ? FITS_WIDENED
                   : FITS_PARSED;
    if (node->kind == AVRO_STRING || node->kind == AVRO_BOOLEAN)
        return FITS_AS_TEXT;
    bool is_real = node->kind == AVRO_FLOAT || node->kind == AVRO_DOUBLE;
    return is_real != mr_is_real(value) && !e->from.is_default ? FITS_PARSED : FITS_WIDENED;
}

static bool may_be_absent(const avro_field *field)
{
    return avro_has_default(field) || avro_is_nullable(field->node);
}

/* A record beats a map only if it has a field for every member. */
static int64_t score_record(encoder *e, const avro_node *node, const mr_type *type, mr_value value)
{
    size_t needed = 0;
    for (size_t i = 0; i < node->count; i++)
        needed += !may_be_absent(&node->fields[i]);
    int64_t matched = 0;
    bool all = true;
    mr_items items = mr_items_of(value);
    mr_value name;
    mr_value item;
    for (size_t i = 0; type->shape == MR_SHAPE_MAP ? mr_next_entry(e->task, &items, &name, &item)
                                                   : i < type->field_count;
         i++) {
        if (type->shape != MR_SHAPE_MAP)
            name = mr_string(type->fields[i].name);
        int slot = name.tag == MR_TEXT ? string_map_find_number(&node->members.names, name) : -1;
        all = all && slot >= 0;
        matched += slot >= 0;
        needed -= slot >= 0 && needed && !may_be_absent(&node->fields[slot]);
    }
    if (needed)
        return NO_FIT;
    return all ? INT64_MAX - (int64_t)node->count : FITS_PARSED + matched;
}

static int64_t score(encoder *e, const avro_node *node, const mr_type *type, mr_value value)
{
    if (!type)
        return score_scalar(e, node, value);
    bool is_map = type->shape == MR_SHAPE_MAP;
    bool is_record = type->shape == MR_SHAPE_RECORD;
    if (node->kind == AVRO_RECORD && (is_record || is_map))
        return score_record(e, node, type, value);
    if ((node->kind == AVRO_ARRAY && type->shape == MR_SHAPE_ARRAY) ||
        (node->kind == AVRO_MAP && is_map))
        return UINT32_MAX;
    bool is_object = node->kind == AVRO_MAP || node->logical == AVRO_DURATION;
    return is_object && (is_record || is_map) ? FITS_PARSED : NO_FIT;
}

/* A table holds a union as a struct with a field for each branch. Call this for each field. */
static bool put_member(encoder *e, avro_node *node, size_t start, size_t number, mr_value member)
{
    int branch = node->member_names.list[number].number;
    if (mr_is_null(member))
        return e->out->size > start || number + 1 < node->member_names.count ||
               encode(e, node, member);
    if (e->out->size > start)
        return mr_fail(e->task, "a union has values for two of its members");
    avro_write_long(e->out, branch);
    return encode(e, node->branches[branch], member);
}

static bool encode_members(encoder *e, avro_node *node, const mr_type *type, mr_value value)
{
    size_t start = e->out->size;
    for (size_t i = 0; i < type->field_count; i++)
        if (!put_member(e, node, start, i, type->serde->get_field(e->task, type, value, (int)i)))
            return false;
    return true;
}

static bool encode_union(encoder *e, avro_node *node, const mr_type *type, mr_value value)
{
    /* Fast path for the usual union, of null and one other type. */
    bool null_first = node->count == 2 && node->branches[0]->kind == AVRO_NULL;
    if (null_first || (node->count == 2 && node->branches[1]->kind == AVRO_NULL)) {
        avro_node *other = node->branches[null_first];
        bool takes_text =
            other->kind == AVRO_STRING || (other->kind == AVRO_BYTES && !other->logical);
        bool is_null = takes_text ? mr_is_null(value) : part_is_blank(value);
        avro_write_long(e->out, is_null != null_first);
        return is_null || encode(e, other, value);
    }
    if (type && node->type && type->schema && type->schema == node->schema &&
        type->shape == MR_SHAPE_RECORD)
        return encode_members(e, node, type, value);
    size_t best = 0;
    int64_t best_score = NO_FIT;
    for (size_t i = 0; i < node->count && !(e->from.is_default && best_score > FITS_PARSED); i++) {
        int64_t points = score(e, node->branches[i], type, value);
        if (points > best_score) {
            best = i;
            best_score = points;
        }
    }
    if (best_score == NO_FIT)
        return part_fail(e->task, value, e->from.source, "any branch of the union");
    avro_write_long(e->out, (int64_t)best);
    return encode(e, node->branches[best], value);
}

static bool convert_field(encoder *e, avro_field *field, mr_value value)
{
    bool absent = mr_is_absent(value);
    if (absent && avro_has_default(field)) {
        if (!avro_prepare_default(e->task, field))
            return mr_fail_context(e->task, "field %.100s", field->name);
        mr_buffer_append(e->out, field->fallback.data, field->fallback.size);
        return true;
    }
    if (absent && !may_be_absent(field))
        return mr_fail(e->task, "the field \"%.100s\" is missing and has no default", field->name);
    return encode(e, field->node, value) ||
           (e->depth <= AVRO_NAMED_LEVELS &&
            mr_fail_context(e->task, "field %.100s", field->column));
}

/* Appends a common value that needs no cast. Returns false for any other. */
MR_INLINE bool put_quickly(const avro_node *node, mr_value value, mr_buffer *out)
{
    avro_kind kind = node->kind;
    if ((kind == AVRO_LONG && value.tag == MR_LONG) || (kind == AVRO_INT && value.tag == MR_INT) ||
        (node->logical == AVRO_DATE && value.tag == MR_TAG_DATE))
        avro_write_long(out, value.integer);
    else if (kind == AVRO_STRING && value.tag == MR_TEXT && utf8_is_valid(value))
        avro_write_bytes(out, value.data, value.size);
    else if (kind == AVRO_DOUBLE && value.tag == MR_DOUBLE)
        append_double(out, value.real);
    else if (node->logical == AVRO_DECIMAL &&
             value.tag == MR_TAG_DECIMAL(MR_LONG, node->precision, node->scale))
        return avro_write_decimal(node, value.integer, out);
    else if ((node->logical == AVRO_TIMESTAMP && value.tag == MR_TAG_TIMESTAMP) ||
             (node->logical == AVRO_INSTANT && value.tag == MR_TAG_INSTANT))
        return !avro_write_time(node, value, out);
    else
        return false;
    return true;
}

MR_INLINE bool encode_field(encoder *e, avro_field *field, mr_value value)
{
    if (field->kind == AVRO_UNION && field->node->count == 2 &&
        field->node->branches[0]->kind == AVRO_NULL) {
        mr_buffer_push(e->out, (char)zigzag(1));
        if (put_quickly(field->node->branches[1], value, e->out))
            return true;
        e->out->size--;
    } else if (put_quickly(field->node, value, e->out)) {
        return true;
    }
    return convert_field(e, field, value);
}

static bool put_duration_part(encoder *e, mr_value value)
{
    const mr_schema *bigint = mr_schema_simple(e->task, MR_SCHEMA_BIGINT);
    if (part_cast(e->task, bigint, e->from.source, &value) || mr_is_null(value) ||
        value.integer != (uint32_t)value.integer)
        return part_fail(e->task, value, e->from.source, "a duration's count");
    mr_buffer_append(e->out, &(uint32_t){(uint32_t)value.integer}, sizeof(uint32_t));
    return true;
}

/* For a record or a duration. */
static bool encode_record(encoder *e, avro_node *node, const mr_type *type, mr_value value)
{
    size_t base = slots.size;
    bool ok = members_gather(e->task, &node->members, e->fit, type, value, &slots);
    for (size_t i = 0; ok && i < node->members.count; i++) {
        mr_value part = members_slot(&slots, base, i);
        ok = node->logical ? put_duration_part(e, part) : encode_field(e, &node->fields[i], part);
    }
    slots.size = base;
    return ok;
}

/* A map's keys are strings in Avro, so a key of another type becomes its text. */
static bool put_key(encoder *e, mr_value key)
{
    if (mr_is_null(key))
        return part_fail(e->task, key, NULL, "the key of an Avro map");
    const char *problem =
        key.tag == MR_TEXT
            ? NULL
            : part_cast(e->task, mr_schema_simple(e->task, MR_SCHEMA_STRING), NULL, &key);
    if (problem)
        return mr_fail(e->task, "%s, as the key of an Avro map must be", problem);
    avro_write_bytes(e->out, key.data, key.size);
    return mr_check_utf8(e->task, key);
}

static bool encode_items(encoder *e, const avro_node *node, const mr_type *type, mr_value value)
{
    size_t room = varint_leave_room(e->out);
    int64_t count = 0;
    mr_items items = mr_items_of(value);
    for (mr_value item; part_next(e->task, type, &items, &item); count++) {
        if (node->kind == AVRO_MAP &&
            !(put_key(e, item) && part_next(e->task, type, &items, &item)))
            break;
        if (!encode(e, node->item, item))
            return false;
    }
    avro_end_items(e->out, room, count);
    return !mr_failed(e->task);
}

static bool encode_nested(encoder e, avro_node *node, const mr_type *type, mr_value value)
{
    if (++e.depth > AVRO_DEPTH_LIMIT)
        return mr_fail(e.task, "a value is nested deeper than the limit of %d levels",
                       AVRO_DEPTH_LIMIT);
    e.from.source = type;
    return node->item ? encode_items(&e, node, type, value) : encode_record(&e, node, type, value);
}

static bool encode_json(encoder e, avro_node *node, mr_value value)
{
    SCOPED(mr_buffer_free) mr_buffer scratch = {0};
    return part_from_json(e.task, &value, &e.from.source, &scratch) && encode(&e, node, value);
}

static bool encode_unwrapped(encoder *e, avro_node *node, mr_value value)
{
    const mr_type *type = part_type(e->task, value);
    avro_node *written = avro_node_of(type);
    if (written == node) {
        mr_buffer_append(e->out, value.data, value.size);
        return true;
    }
    if (written) {
        const avro_plan *plan = avro_plan_for(e->task, written, node);
        avro_cursor in = avro_cursor_on(value);
        return plan && avro_resolve(e->task, plan, e->fit, &in, e->out);
    }
    if (node->kind == AVRO_UNION)
        return encode_union(e, node, type, value);
    bool is_json_text = part_holds_json(value);
    if (node->kind <= AVRO_FIXED && !(node->type && (type || is_json_text)))
        return avro_put_scalar(e->task, node, e->from, false, value, e->out);
    if (is_json_text)
        return encode_json(*e, node, value);
    if (!type || type->shape == MR_SHAPE_NONE ||
        (type->shape == MR_SHAPE_ARRAY) != (node->kind == AVRO_ARRAY))
        return part_fail(e->task, value, e->from.source, avro_node_name(node));
    return encode_nested(*e, node, type, value);
}

static bool encode(encoder *e, avro_node *node, mr_value value)
{
    const mr_type *source = e->from.source;
    bool ok = encode_unwrapped(e, node, part_unwrap(e->task, value, &e->from.source));
    e->from.source = source;
    return ok;
}

bool avro_encode(mr_task *task, avro_node *node, member_fit fit, mr_value value, mr_buffer *out)
{
    encoder e = {.task = task, .fit = fit, .out = out};
    e.from.may_round = mr_kind_of(value) < MR_TEXT;
    return encode(&e, node, value);
}

bool avro_matches_row(const avro_node *node, const mr_type *type)
{
    bool matches = node->kind == AVRO_RECORD && strcmp(type->serde->name, "row") == 0 &&
                   type->shape == MR_SHAPE_RECORD && type->field_count == node->count;
    for (size_t i = 0; matches && i < node->count; i++)
        matches = strcmp(type->fields[i].name, node->fields[i].name) == 0;
    return matches && node->count;
}

bool avro_encode_row(mr_task *task, avro_node *node, member_fit fit, const mr_type *type,
                     mr_value row, mr_buffer *out)
{
    encoder e = {.task = task, .fit = fit, .out = out, .from.source = type, .depth = 1};
    const size_t base = slots.size;
    const size_t size = node->count * sizeof(mr_value);
    mr_row_parts(type->schema, row, (mr_value *)(void *)mr_buffer_reserve(&slots, size));
    slots.size += size;
    bool ok = true;
    for (size_t i = 0; ok && i < node->count; i++)
        ok = encode_field(&e, &node->fields[i], members_slot(&slots, base, i));
    slots.size = base;
    return ok;
}

__attribute__((noinline)) static bool make_any(mr_task *task, const mr_type *type,
                                               const mr_value *parts, size_t count, size_t done,
                                               mr_buffer *out)
{
    avro_node *node = type->state;
    encoder e = {.task = task, .out = out, .from.may_round = true, .depth = 1};
    size_t step = node->kind == AVRO_MAP ? 2 : 1;
    if (node->item ? count % step != 0 : count != type->field_count || type->kind != MR_ENCODED)
        return mr_fail(task, "%zu parts do not make an Avro %.200s", count, avro_node_name(node));
    if (type->shape == MR_SHAPE_NONE)
        return encode(&e, node, parts[0]);
    size_t room = node->item ? varint_leave_room(out) : out->size;
    for (size_t i = done; i < count; i += step) {
        bool ok;
        if (node->item)
            ok =
                (step == 1 || put_key(&e, parts[i])) && encode(&e, node->item, parts[i + step - 1]);
        else if (node->kind == AVRO_RECORD)
            ok = encode_field(&e, &node->fields[i], parts[i]);
        else
            ok = node->logical ? put_duration_part(&e, parts[i])
                               : put_member(&e, node, room, i, parts[i]);
        if (!ok)
            return false;
    }
    if (node->item)
        avro_end_items(out, room, (int64_t)(count / step));
    return true;
}

bool avro_make(mr_task *task, const mr_type *type, const mr_value *parts, size_t count,
               mr_buffer *out)
{
    const avro_node *node = type->state;
    size_t done = 0;
    /* Fast path: the leading longs, which are all of a record of totals, while there is room. */
    if (node->kind == AVRO_RECORD && count == node->count &&
        out->capacity - out->size > count * VARINT_MAX) {
        const avro_field *fields = node->fields;
        char *to = out->data + out->size;
        for (; done < count && fields[done].kind == AVRO_LONG && parts[done].tag == MR_LONG; done++)
            to = varint_put_word(to, zigzag(parts[done].integer));
        out->size = (size_t)(to - out->data);
        if (done == count)
            return true;
    }
    return make_any(task, type, parts, count, done, out);
}

bool avro_prepare_default(mr_task *task, avro_field *field)
{
    if (field->default_state == AVRO_DEFAULT_BUSY)
        return mr_fail(task, "its default refers to itself");
    if (field->default_state == AVRO_DEFAULT_READY)
        return true;
    field->default_state = AVRO_DEFAULT_BUSY;
    field->fallback.size = 0;
    char *text = json_dumps(json_object_get(field->json, "default"), JSON_ENCODE_ANY);
    encoder e = {task, MEMBERS_PROJECT, &field->fallback,
                 .from = {.is_default = true, .may_round = true}};
    bool ok = encode_json(e, field->node, mr_string(text)) &&
              mr_check_record_size(task, field->fallback.size);
    free(text);
    field->default_state = ok ? AVRO_DEFAULT_READY : AVRO_DEFAULT_UNUSED;
    return ok || mr_fail_context(task, "the default");
}
