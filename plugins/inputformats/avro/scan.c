/*
 * scan.c - reads an Avro file by columns.
 *
 * One pass over a batch's records decodes the plain columns, since skipping them would cost as
 * much, and notes where the others are. Those are converted only if they are asked for.
 */
#include "scan.h"

#include "base/bounds.h"

/* A batch's values should stay in the CPU cache. */
enum { MAX_BATCH_VALUES = 32 << 10 };

typedef struct column {
    const avro_node *node;
    const avro_node *inner; /* without a null */
    avro_kind kind;         /* of that; AVRO_UNION if the first pass leaves it encoded */
    int null_byte;          /* the first byte of a null, or -1 */
    mr_value *values;
} column;

typedef struct scanner {
    avro_records records;
    const mr_schema *table;
    column *columns;
    mr_value *values;
    size_t capacity;
    mr_arena memory;
    mr_buffer parts; /* of the nested values being converted, as a stack of mr_value */
} scanner;

static const mr_type *open_records(mr_task *task, const mr_split *split, avro_records *records)
{
    if (!avro_records_open(task, records, split, NULL))
        return NULL;
    const char *own = mr_split_property(task, split, AVRO_SOURCE_SCHEMA_PROPERTY);
    const char *schema = own ? own : mr_split_property(task, split, AVRO_SCHEMA_PROPERTY);
    if (!schema)
        return records->header.type;
    const mr_type *wanted = avro_type_named(task, schema);
    return wanted && avro_records_resolve(task, records, wanted) ? wanted : NULL;
}

const mr_schema *avro_scan_schema(mr_task *task, const mr_split *whole)
{
    avro_records records = {0};
    mr_split header = *whole;
    header.length = 0;
    const mr_type *type = open_records(task, &header, &records);
    avro_records_close(&records);
    return type ? avro_table_schema(task, type) : NULL;
}

void avro_scan_close(void *state)
{
    scanner *self = state;
    avro_records_close(&self->records);
    mr_arena_free(&self->memory);
    mr_buffer_free(&self->parts);
    free(self->columns);
    free(self->values);
    free(self);
}

static column plan_column(const avro_node *node, mr_value *values)
{
    const avro_node *inner = node->count == 2 ? avro_without_null(node) : node;
    bool is_plain = inner->kind <= AVRO_FIXED && !inner->logical;
    int null_byte = inner == node ? -1 : (int)zigzag(node->branches[0] == inner);
    return (column){node, inner, is_plain ? inner->kind : AVRO_UNION, null_byte, values};
}

void *avro_scan_open(mr_task *task, const mr_split *split, const mr_scan *scan,
                     const mr_schema **columns)
{
    scanner *self = mr_alloc(sizeof *self);
    const mr_type *type = open_records(task, split, &self->records);
    *columns = self->table = type ? avro_table_schema(task, type) : NULL;
    if (!self->table || !avro_records_start(task, &self->records)) {
        avro_scan_close(self);
        return NULL;
    }
    mr_buffer_reserve(&self->parts, sizeof(mr_value));
    const avro_node *root = type->state;
    size_t count = self->table->count;
    /* An odd number keeps a row's values out of one set of the CPU cache. */
    self->capacity = size_clamp(MAX_BATCH_VALUES / (count + 1), 8, MR_MAX_BATCH_ROWS) | 1;
    self->values = mr_resize(NULL, self->capacity * count + 1, sizeof *self->values);
    self->columns = mr_resize(NULL, count + 1, sizeof *self->columns);
    for (size_t i = 0; i < count; i++)
        self->columns[i] = plan_column(root->kind == AVRO_RECORD ? root->fields[i].node : root,
                                       self->values + i * self->capacity);
    return self;
}

MR_INLINE mr_value read_cell(avro_cursor *in, const column *self)
{
    const char *start = in->at;
    if (self->null_byte >= 0) {
        int first = start < in->end ? (uint8_t)*start : UINT8_MAX;
        if (first == self->null_byte) {
            in->at++;
            return mr_null();
        }
        size_t index;
        if (MR_LIKELY(first == (self->null_byte ^ 2)))
            in->at++;
        else if (!avro_read_index(in, self->node, &index) ||
                 self->node->branches[index] != self->inner)
            return mr_null();
        start = in->at;
    }
    if (self->kind != AVRO_UNION)
        return avro_read_plain(in, self->kind, self->inner);
    if (self->inner->kind <= AVRO_LONG && self->inner->logical) {
        avro_read_long(in);
    } else {
        avro_cursor copy = *in; /* so that the caller's cursor can stay in registers */
        avro_skip(&copy, self->inner);
        *in = copy;
    }
    return (mr_value){.data = start, .size = (uint32_t)(in->at - start), .tag = MR_BYTES};
}

bool avro_scan_next(mr_task *task, void *state, mr_rows *rows)
{
    scanner *self = state;
    size_t count = size_min(rows->capacity, self->capacity);
    avro_cursor *from = avro_records_next(task, &self->records, &count);
    if (!from)
        return avro_records_fail(task, &self->records);
    mr_arena_clear(&self->memory);
    avro_cursor in = *from;
    const column *last = self->columns + self->table->count;
    for (size_t row = 0; row < count; row++) {
        in.empties = 0;
        for (const column *each = self->columns; each < last; each++)
            each->values[row] = read_cell(&in, each);
        rows->offsets[row] = self->records.block;
    }
    *from = in;
    if (!avro_records_done(task, &self->records, from, count))
        return avro_records_fail(task, &self->records);
    rows->count = count;
    rows->consumed = avro_records_consumed(&self->records);
    return true;
}

/* For any node. What the table holds as another type is cast. */
static bool convert_any(mr_task *task, scanner *self, avro_cursor *in, const avro_node *node,
                        const mr_schema *schema, mr_value *out)
{
    char text[AVRO_TEXT_SIZE];
    *out = node->logical ? avro_read_logical(in, node, text) : avro_read_column(in, node, text);
    if (!avro_finish(task, in))
        return false;
    if (out->tag == MR_TEXT && out->data == text)
        out->data = memcpy(mr_arena_take(&self->memory, out->size), text, out->size);
    if (out->tag == schema->type->tag || node->logical == AVRO_DECIMAL)
        return true;
    const char *problem = mr_cast(task, schema, out, &self->memory);
    return !problem || mr_fail(task, "%s", problem);
}

/* NOLINTBEGIN(misc-no-recursion): a table's schema has a limited depth. */

static bool convert_nested(mr_task *task, scanner *self, avro_cursor *in, const avro_node *node,
                           mr_value *out);

/* The first pass has checked the encoding. */
MR_INLINE bool convert(mr_task *task, scanner *self, avro_cursor *in, const avro_node *node,
                       const mr_schema *schema, mr_value *out)
{
    size_t index;
    if (node->kind == AVRO_UNION && !node->type && avro_read_index(in, node, &index))
        node = node->branches[index];
    if (node->kind == AVRO_NULL ||
        (node->schema == schema && node->kind <= AVRO_FIXED && !node->logical)) {
        *out = avro_read_plain(in, node->kind, node);
        return true;
    }
    return node->schema == schema && (node->kind == AVRO_RECORD || node->item)
               ? convert_nested(task, self, in, node, out)
               : convert_any(task, self, in, node, schema, out);
}

MR_INLINE void push_part(scanner *self, mr_value part)
{
    memcpy(mr_buffer_reserve(&self->parts, sizeof part), &part, sizeof part);
    self->parts.size += sizeof part;
}

/* A record, array or map that the table holds in the same shape. */
static bool convert_nested(mr_task *task, scanner *self, avro_cursor *in, const avro_node *node,
                           mr_value *out)
{
    const mr_schema *schema = node->schema;
    const size_t base = self->parts.size;
    mr_value part;
    for (size_t i = 0; node->kind == AVRO_RECORD && i < node->count; i++) {
        if (!convert(task, self, in, node->fields[i].node, schema->children[i], &part))
            return mr_fail_context(task, "field \"%.100s\"", schema->names[i]);
        push_part(self, part);
    }
    for (uint64_t left = 0; node->item && avro_next_item(in, node, &left);) {
        if (node->kind == AVRO_MAP)
            push_part(self, avro_read_plain(in, AVRO_STRING, node));
        if (!convert(task, self, in, node->item, schema->children[schema->count - 1], &part))
            return false;
        push_part(self, part);
    }
    const mr_value *parts = (const mr_value *)(void *)(self->parts.data + base);
    *out = mr_row_make(schema, parts, (self->parts.size - base) / sizeof part, &self->memory);
    self->parts.size = base;
    return true;
}

/* NOLINTEND(misc-no-recursion) */

static bool convert_cell(mr_task *task, scanner *self, size_t index, mr_value *cell)
{
    avro_cursor in = avro_cursor_on(*cell);
    self->parts.size = 0;
    return convert(task, self, &in, self->columns[index].inner, self->table->children[index], cell);
}

bool avro_scan_column(mr_task *task, void *state, size_t index, mr_selection rows,
                      mr_vector *vector)
{
    scanner *self = state;
    mr_value *values = self->columns[index].values;
    vector->values = values;
    for (size_t i = 0; self->columns[index].kind == AVRO_UNION && i < rows.count; i++) {
        mr_value *cell = &values[mr_selected(rows, i)];
        if (!mr_is_null(*cell) && !convert_cell(task, self, index, cell)) {
            mr_fail_context(task, "column \"%.100s\"", self->table->names[index]);
            return avro_records_fail(task, &self->records);
        }
    }
    return true;
}
