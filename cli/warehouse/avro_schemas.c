/* avro_schemas.c - between a table's columns and the Avro schema that Hive gives them. */
#include "cli/warehouse/serdes.h"

#include <ctype.h>

#define ZONED " with local time zone"

static const char *given(const known_storage *self, const char *name)
{
    const char *value = storage_property(self, name, "none");
    return strcmp(value, "none") != 0 ? value : NULL;
}

const char *avro_declared_schema(const known_storage *self)
{
    const char *literal = given(self, "avro.schema.literal");
    const char *url = given(self, "avro.schema.url");
    if (!literal && !url)
        return NULL;
    mr_buffer file = {0};
    const bool ok = literal || mr_file_load(self->q->task, url, &file);
    const mr_value text =
        mr_trim(literal ? mr_string(literal) : mr_text(file.size ? file.data : "", file.size));
    const char *schema = query_string(self->q, text.data, text.size);
    mr_buffer_free(&file);
    if (!ok)
        query_fail_with_task(self->q, self->place);
    if (*schema != '{')
        storage_refuse(self, "has an Avro schema that is not a record");
    return schema;
}

list avro_columns(const known_storage *self, const char *schema)
{
    query *q = self->q;
    const mr_type *type = mr_type_named(q->task, query_format(q, "avro:%s", schema));
    if (!type)
        query_fail_with_task(q, self->place);
    const mr_schema *record = type->schema;
    if (!record || record->id != MR_SCHEMA_STRUCT)
        storage_refuse(self, "has an Avro schema that is not a record");
    list columns = {0};
    for (size_t i = 0; i < record->count; i++) {
        char *name = lower_case(q, record->names[i]);
        char *text = query_format(q, "%s", record->children[i]->text);
        /* Avro's instants are Hive's plain timestamps. */
        for (char *at = text; (at = strstr(at, ZONED));)
            memmove(at, at + strlen(ZONED), strlen(at + strlen(ZONED)) + 1);
        list_add(q, &columns, NEW(q, catalog_column, name, .type = text));
    }
    return columns;
}

typedef struct schema_writer {
    const known_storage *storage;
    int records;
    const char *declared; /* what is left of the columns' types, as Hive spells them */
} schema_writer;

/* A schema calls char and varchar strings, so each string's own type is taken from the text. */
static const char *next_string_type(schema_writer *self)
{
    for (const char *word = self->declared; *word; word = self->declared) {
        const size_t size = strcspn(word, "<>,:(");
        const mr_value name = mr_trim(mr_text(word, size));
        self->declared = word + size + (word[size] != '\0');
        if (word[size] == '(' && (mr_equals(name, "char") || mr_equals(name, "varchar")))
            return query_format(self->storage->q,
                                "{\"type\":\"string\",\"logicalType\":\"%.*s\",\"maxLength\":%ld}",
                                (int)name.size, name.data, strtol(self->declared, NULL, 10));
        if (word[size] != ':' && mr_equals(name, "string"))
            break;
    }
    return "\"string\"";
}

static const char *type_of(schema_writer *self, const mr_schema *schema);

/* NOLINTBEGIN(misc-no-recursion): a schema's depth is limited */

static const char *nullable(schema_writer *self, const mr_schema *schema)
{
    return schema->id ? query_format(self->storage->q, "[\"null\",%s]", type_of(self, schema))
                      : "\"null\"";
}

static const char *record_of(schema_writer *self, const mr_schema *schema, const char *title)
{
    query *q = self->storage->q;
    list fields = {0};
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->names[i];
        for (const char *at = name; *at; at++)
            if (*at != '_' && !(at == name ? isalpha : isalnum)((unsigned char)*at))
                storage_refuse(self->storage, "has the column %.100s, which Avro cannot name",
                               name);
        list_add(q, &fields,
                 query_format(q, "{\"name\":\"%s\",\"type\":%s,\"default\":null}", name,
                              nullable(self, schema->children[i])));
    }
    /* Avro matches inner records by name, and Hive numbers them as it finishes each. */
    return query_format(q, "{\"type\":\"record\",\"name\":\"%s\",\"fields\":[%s]}",
                        title ? title : query_format(q, "record_%d", self->records++),
                        query_join(q, fields, ","));
}

static const char *type_of(schema_writer *self, const mr_schema *schema)
{
    static const char *const plain[] = {"null", "boolean", "int",    "int",    "int",
                                        "long", "float",   "double", "string", "bytes"};
    query *q = self->storage->q;
    switch (schema->id) {
    case MR_SCHEMA_STRING:
        return next_string_type(self);
    case MR_SCHEMA_DECIMAL:
        return query_format(
            q, "{\"type\":\"bytes\",\"logicalType\":\"decimal\",\"precision\":%d,\"scale\":%d}",
            schema->precision, schema->scale);
    case MR_SCHEMA_DATE:
        return "{\"type\":\"int\",\"logicalType\":\"date\"}";
    case MR_SCHEMA_TIMESTAMP:
    case MR_SCHEMA_INSTANT:
        return "{\"type\":\"long\",\"logicalType\":\"timestamp-millis\"}";
    case MR_SCHEMA_ARRAY:
        return query_format(q, "{\"type\":\"array\",\"items\":%s}",
                            nullable(self, schema->children[0]));
    case MR_SCHEMA_MAP:
        if (schema->children[0]->id != MR_SCHEMA_STRING)
            storage_refuse(self->storage, "has a %.200s, but Avro's keys are strings",
                           schema->text);
        next_string_type(self);
        return query_format(q, "{\"type\":\"map\",\"values\":%s}",
                            nullable(self, schema->children[1]));
    case MR_SCHEMA_STRUCT:
        return record_of(self, schema, NULL);
    default:
        return query_format(q, "\"%s\"", plain[schema->id]);
    }
}

/* NOLINTEND(misc-no-recursion) */

const char *avro_schema_of(const known_storage *self, const mr_schema *columns)
{
    list types = {0};
    EACH(const catalog_column, each, self->of->storage.columns)
        list_add(self->q, &types, each->type);
    return record_of(&(schema_writer){self, .declared = query_join(self->q, types, ",")}, columns,
                     "baseRecord");
}
