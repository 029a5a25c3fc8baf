#include "nested.h"

static const char bad_levels[] = "the levels of a nested column do not agree";

/* One leaf's place in the entries. */
typedef struct cursor {
    size_t at;
    size_t end;
} cursor;

typedef struct assembly {
    assembler *space;
    const leaf_entries *entries;
    cursor *cursors;
    size_t first_leaf;
    size_t limit;
    size_t too_large; /* the size of a value past that limit */
} assembly;

static bool assemble(assembly *self, const schema_node *node, mr_arena *memory, mr_value *value);

/* A null or an empty array has one entry in each leaf below it. */
static bool skip_entries(cursor *cursors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cursors[i].at++ == cursors[i].end)
            return false;
    return true;
}

MR_INLINE bool push_child(assembly *self, const schema_node *child, size_t *size)
{
    cursor *first = &self->cursors[child->first_leaf - self->first_leaf];
    mr_value value;
    if (first->at == first->end)
        return false;
    if (!child->count)
        value = self->entries->out.values[first->at++];
    else if (!assemble(self, child, &self->space->memory, &value))
        return false;
    *size += value.size * (mr_kind_of(value) >= MR_TEXT);
    mr_buffer_append(&self->space->parts, &value, sizeof value);
    return true;
}

/* For a node that is not a leaf, and whose first leaf has an entry left. */
static bool assemble(assembly *self, const schema_node *node, mr_arena *memory, mr_value *value)
{
    const leaf_entries *entries = self->entries;
    cursor *first = &self->cursors[node->first_leaf - self->first_leaf];
    uint32_t definition = entries->out.definitions[first->at];
    if (definition < node->defined || definition < node->filled) {
        *value =
            definition < node->defined ? mr_null() : mr_row_make(node->schema, value, 0, memory);
        return skip_entries(first, node->leaf_count);
    }
    mr_buffer *parts = &self->space->parts;
    size_t start = parts->size;
    size_t size = 0;
    do {
        for (size_t i = 0; i < node->count; i++)
            if (!push_child(self, &node->children[i], &size))
                return false;
    } while (node->repetition && first->at < first->end &&
             entries->repetitions[first->at] == node->repetition && size <= self->limit);
    if (size > self->limit) {
        self->too_large = size;
        return false;
    }
    *value = mr_row_make(node->schema, (const mr_value *)(parts->data + start),
                         (parts->size - start) / sizeof *value, memory);
    parts->size = start;
    return true;
}

/* Leaves of a damaged file may disagree on where rows start. */
static bool all_start_rows(const assembly *self, size_t leaf_count)
{
    for (const cursor *each = self->cursors; each < self->cursors + leaf_count; each++)
        if (each->at == each->end || self->entries->repetitions[each->at])
            return false;
    return true;
}

/* The usual array has a leaf for its items, which so lie together already. Gives each row's among
 * `items`, as mr_column_field does. */
static bool find_items(const leaf_entries *entries, const schema_node *node, const mr_value *items,
                       size_t count, mr_value *values)
{
    uint32_t starts[MR_MAX_BATCH_ROWS + 2];
    size_t found = 0;
    for (size_t i = 0; i < entries->count && found <= count; i++) {
        starts[found] = (uint32_t)i;
        found += !entries->repetitions[i];
    }
    if (found != count || starts[0])
        return false;
    starts[count] = (uint32_t)entries->count;
    bool agree = true;
    for (size_t i = 0; i < count; i++) {
        const uint32_t definition = entries->out.definitions[starts[i]];
        const size_t length = starts[i + 1] - starts[i] - (definition < node->filled);
        agree &= (definition >= node->filled) | !length;
        values[i] = definition < node->defined
                        ? mr_null()
                        : mr_bytes(items + starts[i], length * sizeof *items);
    }
    return agree;
}

static bool assemble_arrays(assembly *self, const schema_node *node, size_t count, mr_value *values,
                            leaf_output *out)
{
    const mr_value *items = self->entries->out.values;
    size_t size = 0;
    for (size_t i = 0; i < self->entries->count; i++)
        size += mr_kind_of(items[i]) >= MR_TEXT ? items[i].size : 0;
    if (size > self->limit || !find_items(self->entries, node, items, count, values))
        return false;
    for (mr_value *each = values; each < values + count; each++) {
        if (!mr_is_null(*each))
            *each = mr_row_make(node->schema, (const mr_value *)(const void *)each->data,
                                each->size / sizeof *items, out->memory);
        out->copied += each->size;
    }
    return true;
}

static bool read_run(assembler *space, const schema_node *column, chunk_reader *const *leaves,
                     int64_t row, size_t count, mr_value *values, leaf_output *out)
{
    const parquet_file *file = &leaves[0]->context->file;
    leaf_entries *entries = &space->entries;
    cursor *cursors =
        (cursor *)mr_buffer_reserve(&space->cursors, column->leaf_count * sizeof *cursors);
    entries->count = entries->out.copied = space->parts.size = 0;
    entries->out.memory = &space->memory;
    mr_arena_clear(&space->memory);
    for (size_t i = 0; i < column->leaf_count; i++) {
        cursors[i].at = entries->count;
        if (!leaf_read_entries(leaves[i], row, count, entries))
            return fail_in_leaf(file, leaves[i]->leaf);
        cursors[i].end = entries->count;
    }
    assembly self = {space, entries, cursors, column->first_leaf, file->limit, 0};
    /* If anything is amiss, the general way finds out what. */
    if (column->repetition == 1 && column->count == 1 && !column->children->count &&
        assemble_arrays(&self, column, count, values, out))
        return true;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = all_start_rows(&self, column->leaf_count) &&
             assemble(&self, column, out->memory, &values[i]);
        out->copied += ok ? values[i].size : 0;
    }
    for (size_t i = 0; i < column->leaf_count; i++)
        ok = ok && cursors[i].at == cursors[i].end;
    if (self.too_large)
        fail_too_large(file, leaves[0]->page.offset, "a nested value", self.too_large);
    else if (!ok)
        page_check(leaves[0], bad_levels);
    return ok || fail_in_leaf(file, leaves[0]->leaf);
}

bool nested_read(assembler *self, const schema_node *column, chunk_reader *const *leaves,
                 int64_t base, mr_selection rows, leaf_output *out)
{
    out->has_codes = false;
    for (size_t done = 0, run; done < rows.count; done += run) {
        size_t first = mr_selected(rows, done);
        for (run = 1; done + run < rows.count && mr_selected(rows, done + run) == first + run;)
            run++;
        if (!read_run(self, column, leaves, base + (int64_t)first, run, out->values + first, out))
            return false;
    }
    return true;
}

/* The items last only until the leaf is read again, so the rows between are read too. */
bool nested_read_items(assembler *self, const schema_node *column, chunk_reader *leaf, int64_t base,
                       mr_selection rows, leaf_output *out)
{
    out->has_codes = false;
    if (!rows.count)
        return true;
    const size_t first = mr_selected(rows, 0);
    const size_t count = mr_selected(rows, rows.count - 1) + 1 - first;
    leaf_entries *entries = &self->entries;
    entries->count = entries->out.copied = 0;
    entries->out.memory = out->memory;
    if (!leaf_read_entries(leaf, base + (int64_t)first, count, entries))
        return fail_in_leaf(&leaf->context->file, leaf->leaf);
    const size_t size = entries->count * sizeof(mr_value);
    const mr_value *items = memcpy(mr_arena_take(out->memory, size), entries->out.values, size);
    out->copied += size + entries->out.copied;
    return find_items(entries, column, items, count, out->values + first) ||
           page_check(leaf, bad_levels) || fail_in_leaf(&leaf->context->file, leaf->leaf);
}

void assembler_free(assembler *self)
{
    leaf_entries_free(&self->entries);
    mr_buffer_free(&self->cursors);
    mr_buffer_free(&self->parts);
    mr_arena_free(&self->memory);
}
