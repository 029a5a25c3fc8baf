/* types.c - maps an ORC file's tree of types to a schema. */
#include "file.h"

#include "base/scoped.h"

#include <stdio.h>

enum { MAX_UNION_MEMBERS = 256, OLD_DECIMAL_SCALE = 18, NAME_SIZE = 32 };

static void *take_list(orc_file *file, size_t count)
{
    return mr_arena_take(&file->memory, count * sizeof(void *));
}

static const char *numbered_name(orc_file *file, const char *prefix, size_t number)
{
    char *name = mr_arena_take(&file->memory, NAME_SIZE);
    snprintf(name, NAME_SIZE, "%s%zu", prefix, number);
    return name;
}

static const mr_schema *fail_type(const orc_file *file, const char *cause)
{
    orc_damaged(file, file->footer_extent.offset, cause);
    return NULL;
}

static const mr_schema *struct_schema(orc_file *file, const OrcType *stored,
                                      const mr_schema **fields)
{
    if (stored->n_names != stored->n_children)
        return fail_type(file, "a struct does not have one name for each field");
    const char **names = take_list(file, stored->n_names);
    for (size_t i = 0; i < stored->n_names; i++) {
        mr_value text = orc_text(stored->names[i]);
        if (memchr(text.data, 0, text.size))
            return fail_type(file, "a field's name holds a NUL");
        char *name = memcpy(mr_arena_take(&file->memory, text.size + 1), text.data, text.size);
        name[text.size] = 0;
        names[i] = name;
    }
    return mr_schema_struct(file->task, names, fields, stored->n_names);
}

/* A struct of the tag and every member, of which all but one are null. `fields` has room for the
 * tag before it. */
static const mr_schema *union_schema(orc_file *file, size_t count, const mr_schema **fields)
{
    if (!count || count > MAX_UNION_MEMBERS)
        return fail_type(file, "a union has no members, or more than 256");
    const char **names = take_list(file, count + 1);
    names[0] = "tag";
    fields[-1] = mr_schema_simple(file->task, MR_SCHEMA_INT);
    for (size_t i = 0; i < count; i++)
        names[i + 1] = numbered_name(file, "field", i);
    return mr_schema_struct(file->task, names, fields - 1, count + 1);
}

static bool has_attribute(const OrcType *stored, const char *name, const char *value)
{
    for (size_t i = 0; i < stored->n_attributes; i++)
        if (mr_equals(orc_text(stored->attributes[i]->name), name) &&
            mr_equals(orc_text(stored->attributes[i]->value), value))
            return true;
    return false;
}

static mr_schema_id simple_id(const orc_file *file, const OrcType *stored)
{
    /* Spark stores its timestamp_ntz as a bigint of microseconds. */
    if (stored->kind == ORC_LONG &&
        has_attribute(stored, "spark.sql.catalyst.type", "timestamp_ntz"))
        return MR_SCHEMA_TIMESTAMP;
    /* Another writer may have copied the attribute to a column that has values. */
    if (stored->kind == ORC_STRING && file->footer->writer == WRITER_MRJOB &&
        has_attribute(stored, VOID_ATTRIBUTE, VOID_VALUE))
        return MR_SCHEMA_VOID;
    return orc_schema_ids[stored->kind];
}

static const mr_schema *schema_of(orc_file *file, const OrcType *stored, const mr_schema **parts)
{
    mr_task *task = file->task;
    if (stored->kind == ORC_STRUCT)
        return struct_schema(file, stored, parts);
    if (stored->kind == ORC_UNION)
        return union_schema(file, stored->n_children, parts);
    if (stored->n_children != (stored->kind == ORC_MAP ? 2U : stored->kind == ORC_LIST))
        return fail_type(file, "a type has the wrong number of parts");
    switch (stored->kind) {
    case ORC_LIST:
        return mr_schema_array(task, parts[0]);
    case ORC_MAP:
        return mr_schema_map(task, parts[0], parts[1]);
    case ORC_DECIMAL:
        /* Before Hive 0.13 a decimal had no precision. */
        if (!stored->precision)
            return mr_schema_decimal(task, MR_MAX_PRECISION, OLD_DECIMAL_SCALE);
        if (stored->precision > MR_MAX_PRECISION || stored->scale > stored->precision)
            return fail_type(file, "a decimal has an impossible precision or scale");
        return mr_schema_decimal(task, (int)stored->precision, (int)stored->scale);
    default:
        return mr_schema_simple(task, simple_id(file, stored));
    }
}

static const mr_schema *read_type(orc_file *file, uint32_t number, int depth)
{
    if (number >= file->footer->n_types)
        return fail_type(file, "a column has no type");
    const OrcType *stored = file->footer->types[number];
    if (stored->kind >= ORC_KINDS)
        return fail_type(file, "a column's type is unknown");
    if (depth > MR_MAX_NESTING)
        return fail_type(file, "its types are nested deeper than the limit of 100");
    orc_type *type = &file->types[number];
    *type = (orc_type){stored->kind, NULL, stored->children, stored->n_children, number + 1};
    const mr_schema **parts = (const mr_schema **)take_list(file, type->count + 1) + 1;
    for (size_t i = 0; i < type->count; i++) {
        if (type->children[i] != type->end)
            return fail_type(file, "its types are not in order");
        parts[i] = read_type(file, type->end, depth + 1);
        if (!parts[i])
            return NULL;
        type->end = file->types[type->end].end;
    }
    type->schema = schema_of(file, stored, parts);
    return type->schema;
}

/* Such a file lists changes, and other files of its table may delete its rows. */
static bool is_transactional(const mr_schema *table)
{
    static const char *const names[] = {"operation", "originalTransaction", "bucket",
                                        "rowId",     "currentTransaction",  "row"};
    const size_t count = sizeof names / sizeof *names;
    for (size_t i = 0; i < count; i++)
        if (table->count != count || strcasecmp(table->names[i], names[i]) != 0)
            return false;
    return true;
}

bool orc_read_types(orc_file *file)
{
    static const uint32_t root = 0;
    file->types =
        (orc_type *)mr_arena_take(&file->memory, file->footer->n_types * sizeof *file->types);
    const mr_schema *schema = read_type(file, root, 0);
    if (!schema)
        return false;
    bool is_table = file->types->kind == ORC_STRUCT;
    file->columns = is_table ? file->types->children : &root;
    file->table =
        is_table ? schema : mr_schema_struct(file->task, (const char *[]){"_col0"}, &schema, 1);
    if (file->table && is_transactional(file->table))
        return mr_fail(file->task, "this ORC file is part of a transactional (ACID) Hive table, "
                                   "which cannot be read; have Hive copy it to an external table");
    return file->table != NULL;
}

const mr_schema *orc_name_columns(const orc_file *file, const mr_schema *wanted, bool by_position)
{
    const mr_schema *table = file->table;
    for (size_t i = 0; !by_position && i < table->count; i++) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "_col%zu", i);
        if (strcmp(table->names[i], name) != 0 || mr_schema_find(file->task, wanted, name) >= 0)
            return table;
    }
    const char **names = mr_alloc((table->count + 1) * sizeof *names);
    SCOPED_FREE char *spare = mr_alloc((table->count + 1) * NAME_SIZE);
    for (size_t i = 0; i < table->count; i++) {
        snprintf(spare + i * NAME_SIZE, NAME_SIZE, "_col%zu", i);
        names[i] = i < wanted->count ? wanted->names[i] : spare + i * NAME_SIZE;
    }
    table = mr_schema_struct(file->task, names, table->children, table->count);
    free((void *)names);
    return table;
}
