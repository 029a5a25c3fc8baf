/* records.c - the code that packs, unpacks, hashes and compares a row's values. */
#include "query/steps/stream.h"

static const mr_schema *schema_at(list like, size_t index)
{
    return ((const expression *)like.items[index])->schema;
}

static const char *form_at(list like, size_t index)
{
    return packed_form(schema_at(like, index));
}

/* The same in a record or a stored row. */
static const char *record_form_at(list like, size_t index)
{
    const char *form = form_at(like, index);
    return strcmp(form, "int") == 0 || strcmp(form, "long") == 0 ? "narrow" : form;
}

typedef const char *form_fn(list like, size_t index);

static void put_as(code *c, form_fn *form, const char *at, list like, list values)
{
    for (size_t i = 0; i < like.count; i++)
        line(c, "%s = sql_put_%s(%s, %s);", at, form(like, i), at, (char *)values.items[i]);
}

static void take_as(code *c, form_fn *form, const char *at, list like, list values)
{
    for (size_t i = 0; i < like.count; i++)
        line(c, "%s = sql_take_%s(&%s, %s);", (char *)values.items[i], form(like, i), at,
             code_tag(c, schema_at(like, i)));
}

list emit_values(code *c, list like)
{
    list values = {0};
    EACH(const expression, each, like)
        list_add(c->q, &values, emit_value(c, each));
    return values;
}

list expressions_for(query *q, list columns)
{
    list like = {0};
    EACH(const column, each, columns)
        list_add(q, &like, expression_of_column(q, each, (position){0}));
    return like;
}

void add_needed(query *q, list *like, list columns, column_set needed)
{
    column_set present = {0};
    EACH(const expression, each, *like)
        if (each->column)
            column_set_add(q, &present, each->column);
    EACH(const column, each, columns)
        if (column_set_has(needed, each) && !column_set_has(present, each))
            list_add(q, like, expression_of_column(q, each, (position){0}));
}

const char *emit_hash(code *c, list like, list values)
{
    const char *hash = code_name(c, "hash");
    line(c, "uint64_t %s = 0;", hash);
    for (size_t i = 0; i < like.count; i++)
        line(c, "%s = sql_hash_%s(%s, %s);", hash, form_at(like, i), hash, (char *)values.items[i]);
    return hash;
}

list spread_items(query *q, list all, uint64_t spread)
{
    list kept = {0};
    for (size_t i = 0; i < all.count && spread; i++, spread >>= 1)
        if (spread & 1)
            list_add(q, &kept, all.items[i]);
    return kept;
}

const char *emit_spread_hash(code *c, list like, list values, uint64_t spread)
{
    if (!spread)
        return emit_hash(c, like, values);
    const char *first =
        emit_hash(c, spread_items(c->q, like, spread), spread_items(c->q, values, spread));
    const char *hash = code_name(c, "hash");
    line(c, "uint64_t %s = %s;", hash, first);
    for (size_t i = 0; i < like.count; i++, spread >>= 1)
        if (!(spread & 1))
            line(c, "%s = sql_hash_%s(%s, %s);", hash, form_at(like, i), hash,
                 (char *)values.items[i]);
    line(c, "%s = sql_spread_as(%s, %s);", hash, hash, first);
    return hash;
}

const char *packed_size(code *c, list like, list values)
{
    const char *size = code_name(c, "size");
    line(c, "size_t %s = %zu * SQL_PACKED_BYTES;", size, like.count);
    for (size_t i = 0; i < like.count; i++)
        if (strcmp(form_at(like, i), "bytes") == 0 || strcmp(form_at(like, i), "nested") == 0)
            line(c, "%s += sql_size(%s);", size, (char *)values.items[i]);
    return size;
}

void emit_put(code *c, const char *at, list like, list values)
{
    put_as(c, form_at, at, like, values);
}

list declare_values(code *c, list like)
{
    list values = {0};
    while (values.count < like.count)
        list_add(c->q, &values, code_value(c, "mr_null()"));
    return values;
}

void emit_take(code *c, const char *at, list like, list values)
{
    take_as(c, form_at, at, like, values);
}

void put_record(code *c, const char *at, list like, list values)
{
    put_as(c, record_form_at, at, like, values);
}

void take_record(code *c, const char *at, list like, list values)
{
    take_as(c, record_form_at, at, like, values);
}

void bind_values(code *c, list like, list values)
{
    for (size_t i = 0; i < like.count; i++) {
        const expression *each = like.items[i];
        if (each->column)
            code_bind(c, each->column, values.items[i]);
    }
}

const char *same_values(code *c, list like, list a, list b)
{
    const char *same = code_name(c, "same");
    line(c, "bool %s = true;", same);
    for (size_t i = 0; i < like.count; i++)
        line(c, "%s = %s && sql_same_%s(%s, %s);", same, same, form_at(like, i), (char *)a.items[i],
             (char *)b.items[i]);
    return same;
}

const char *open_writer(code *c, size_t partitions, const char *side)
{
    const char *writer = code_static(c, "sql_writer", "writer");
    line_in(c, &c->setup, "sql_writer_open(&%s, %zu, %s);", writer, partitions, side);
    line_in(c, &c->cleanup, "sql_writer_close(&%s);", writer);
    return writer;
}

void emit_record(code *c, const char *writer, const char *hash, list like, list values)
{
    const char *at = code_name(c, "at");
    line(c, "char *%s = sql_begin_record(&%s, %s, %s);", at, writer, hash,
         packed_size(c, like, values));
    put_record(c, at, like, values);
    line(c, "sql_end_record(&%s, %s, %s);", writer, hash, at);
}

void emit_row(code *c, const char *writer, list like, list values)
{
    const char *at = code_name(c, "at");
    line(c, "char *%s = sql_begin_row(&%s, %s + 1);", at, writer, packed_size(c, like, values));
    put_record(c, at, like, values);
    if (!like.count)
        line(c, "*%s++ = 0;", at);
    line(c, "sql_end_row(&%s, %s);", writer, at);
}
