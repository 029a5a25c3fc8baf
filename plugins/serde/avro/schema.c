/* schema.c - parses schema text, keeping the JSON for the attributes that others need. */
#include "schema.h"

#include "base/scoped.h"
#include "common/json/json.h"

typedef struct parser {
    mr_task *task;
    avro_schema *schema;
    string_map names; /* maps each full name to its node */
    size_t records;
} parser;

static const char *const kind_names[] = {"null",   "boolean", "int",    "long", "float",
                                         "double", "bytes",   "string", "enum", "fixed",
                                         "record", "array",   "map",    "union"};

static avro_node *parse(parser *p, json_t *json, const char *name_space);

const char *avro_kind_name(avro_kind kind)
{
    return kind_names[kind];
}

const char *avro_node_name(const avro_node *node)
{
    return node->name ? node->name : kind_names[node->kind];
}

static avro_kind kind_named(const char *name)
{
    avro_kind kind = AVRO_NULL;
    while (kind < AVRO_UNION && strcmp(name, kind_names[kind]) != 0)
        kind++;
    return strcmp(name, "error") == 0 ? AVRO_RECORD : kind;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static avro_node *add_node(parser *p, avro_kind kind, json_t *json)
{
    avro_node *node = mr_alloc(sizeof *node);
    *node = (avro_node){
        .kind = kind, .empty = kind == AVRO_NULL, .json = json, .next = p->schema->nodes};
    return p->schema->nodes = node;
}

static char *full_name(const char *name, const char *name_space)
{
    if (strchr(name, '.') || !*name_space)
        return mr_format("%s", name + (*name == '.'));
    return mr_format("%s.%s", name_space, name);
}

static avro_node *find_named(parser *p, const char *name, const char *name_space)
{
    SCOPED_FREE char *full = full_name(name, name_space);
    const string_entry *found = string_map_find(&p->names, full, strlen(full));
    if (found || (found = string_map_find(&p->names, name, strlen(name))))
        return found->item;
    mr_fail(p->task, "the type \"%.200s\" is not defined before it is used", name);
    return NULL;
}

static bool register_name(parser *p, avro_node *node, const char *name_space)
{
    const char *name = text_at(node->json, "name");
    const char *own_name_space = text_at(node->json, "namespace");
    node->name = full_name(name ? name : "", own_name_space ? own_name_space : name_space);
    if (!name) /* Polars names its rows "" */
        return mr_fail(p->task, "a %s has no \"name\"", kind_names[node->kind]);
    if (string_map_find(&p->names, node->name, strlen(node->name)))
        return mr_fail(p->task, "the type \"%.200s\" is defined twice", node->name);
    string_map_add(&p->names, node->name, strlen(node->name))->item = node;
    return true;
}

static json_t *list_of(parser *p, avro_node *node, const char *key)
{
    json_t *list = json_object_get(node->json, key);
    node->count = node->members.count = json_array_size(list);
    if (json_is_array(list))
        return list;
    mr_fail(p->task, "%.200s has no list of \"%s\"", node->name, key);
    return NULL;
}

static bool add_member(parser *p, avro_node *node, const char *name, size_t number)
{
    if (!name)
        return mr_fail(p->task, "member %zu of %.200s has no name", number + 1, node->name);
    return string_map_add_number(&node->members.names, name, (int)number) ||
           mr_fail(p->task, "%.200s has \"%.200s\" twice", node->name, name);
}

static bool parse_order(parser *p, avro_field *field)
{
    static const char *const orders[] = {"ascending", "descending", "ignore"};
    const char *order = text_at(field->json, "order");
    for (field->order = AVRO_ASCENDING; field->order <= AVRO_IGNORE; field->order++)
        if (!order || strcmp(order, orders[field->order]) == 0)
            return true;
    return mr_fail(p->task, "the order of field %.200s must be ascending, descending or ignore",
                   field->name);
}

const avro_node *avro_without_null(const avro_node *node)
{
    if (node->kind != AVRO_UNION)
        return node;
    int null = string_map_find_number(&node->members.names, mr_string("null"));
    return node->count == 1U + (null >= 0) ? node->branches[null == 0] : node;
}

bool avro_is_nullable(const avro_node *node)
{
    return node->kind == AVRO_NULL ||
           (node->kind == AVRO_UNION &&
            string_map_find_number(&node->members.names, mr_string("null")) >= 0);
}

static bool parse_field(parser *p, avro_node *record, size_t number, const char *name_space)
{
    avro_field *field = &record->fields[number];
    field->name = text_at(field->json, "name");
    if (!add_member(p, record, field->name, number) || !parse_order(p, field))
        return false;
    json_t *type = json_object_get(field->json, "type");
    if (!type)
        return mr_fail(p->task, "the field %.200s has no \"type\"", field->name);
    field->node = parse(p, type, name_space);
    if (!field->node)
        return false;
    field->kind = field->node->kind;
    const avro_node *inner = field->node->count == 2 ? avro_without_null(field->node) : field->node;
    field->null_byte = inner == field->node ? -1 : 2 * (field->node->branches[0] == inner);
    field->inner_kind = inner->kind;
    field->is_plain = inner->kind <= AVRO_STRING && !inner->logical;
    json_append_name(&field->label, field->name);
    return true;
}

/* Aliases are added last, so that a field's name wins over another field's alias. */
static void add_field_aliases(avro_node *record)
{
    for (size_t i = 0; i < record->count; i++) {
        avro_field *field = &record->fields[i];
        const char *column = text_at(field->json, AVRO_COLUMN_NAME);
        bool is_renamed = column && string_map_add_number(&record->members.names, column, (int)i);
        field->column = is_renamed ? column : field->name;
    }
    for (size_t i = 0; i < record->count; i++) {
        const json_t *aliases = json_object_get(record->fields[i].json, "aliases");
        for (size_t j = 0; j < json_array_size(aliases); j++) {
            const char *alias = json_string_value(json_array_get(aliases, j));
            if (alias)
                string_map_add_number(&record->members.names, alias, (int)i);
        }
    }
}

static bool parse_record(parser *p, avro_node *node)
{
    if (++p->records > AVRO_RECORD_TYPE_LIMIT)
        return mr_fail(p->task, "it defines more than the limit of %d records",
                       AVRO_RECORD_TYPE_LIMIT);
    const json_t *fields = list_of(p, node, "fields");
    node->fields = mr_alloc((node->count + 1) * sizeof *node->fields);
    const char *dot = strrchr(node->name, '.');
    SCOPED_FREE char *name_space = mr_copy(node->name, dot ? (size_t)(dot - node->name) : 0);
    bool ok = fields != NULL;
    bool empty = true;
    for (size_t i = 0; ok && i < node->count; i++) {
        node->fields[i].json = json_array_get(fields, i);
        ok = parse_field(p, node, i, name_space);
        empty = empty && ok && node->fields[i].node->empty;
    }
    node->empty = empty;
    add_field_aliases(node);
    return ok;
}

static bool parse_enum(parser *p, avro_node *node)
{
    const json_t *symbols = list_of(p, node, "symbols");
    node->symbols = mr_alloc((node->count + 1) * sizeof *node->symbols);
    for (size_t i = 0; i < node->count; i++) {
        const char *symbol = json_string_value(json_array_get(symbols, i));
        if (!add_member(p, node, symbol, i))
            return false;
        node->symbols[i] = mr_string(symbol);
    }
    return symbols != NULL;
}

static bool parse_fixed(parser *p, avro_node *node)
{
    const json_t *size = json_object_get(node->json, "size");
    json_int_t bytes = json_integer_value(size);
    if (!json_is_integer(size) || bytes < 0 || bytes > INT32_MAX)
        return mr_fail(p->task, "%.200s needs a \"size\" from 0 to %d", node->name, INT32_MAX);
    node->count = (size_t)bytes;
    node->empty = !bytes;
    return true;
}

static bool parse_item(parser *p, avro_node *node, const char *key, const char *name_space)
{
    json_t *item = json_object_get(node->json, key);
    if (!item)
        return mr_fail(p->task, "the %s has no \"%s\"", kind_names[node->kind], key);
    node->item = parse(p, item, name_space);
    return node->item != NULL;
}

static bool parse_union(parser *p, avro_node *node, const char *name_space)
{
    node->count = json_array_size(node->json);
    node->branches = mr_alloc((node->count + 1) * sizeof(avro_node *));
    for (size_t i = 0; i < node->count; i++) {
        const avro_node *branch = node->branches[i] =
            parse(p, json_array_get(node->json, i), name_space);
        if (!branch)
            return false;
        if (branch->kind == AVRO_UNION)
            return mr_fail(p->task, "a union cannot hold another union");
        if (!string_map_add_number(&node->members.names, avro_node_name(branch), (int)i))
            return mr_fail(p->task, "a union has %.200s twice", avro_node_name(branch));
    }
    return true;
}

static bool parse_body(parser *p, avro_node *node, const char *name_space)
{
    switch (node->kind) {
    case AVRO_RECORD:
        return register_name(p, node, name_space) && parse_record(p, node);
    case AVRO_ENUM:
        return register_name(p, node, name_space) && parse_enum(p, node);
    case AVRO_FIXED:
        return register_name(p, node, name_space) && parse_fixed(p, node);
    case AVRO_ARRAY:
        return parse_item(p, node, "items", name_space);
    case AVRO_MAP:
        return parse_item(p, node, "values", name_space);
    case AVRO_UNION:
        return parse_union(p, node, name_space);
    default:
        return true;
    }
}

/* The JSON parser's own limit on nesting bounds this recursion. */
static avro_node *parse(parser *p, json_t *json, const char *name_space)
{
    avro_kind kind = AVRO_UNION;
    if (!json_is_array(json)) {
        const char *name = json_is_string(json) ? json_string_value(json) : text_at(json, "type");
        if (!name) {
            mr_fail(p->task, "a type must be a name, a list, or an object with a \"type\" name");
            return NULL;
        }
        kind = kind_named(name);
        if (kind == AVRO_UNION || (json_is_string(json) && kind > AVRO_STRING))
            return find_named(p, name, name_space);
    }
    avro_node *node = add_node(p, kind, json);
    if (!parse_body(p, node, name_space))
        return NULL;
    avro_parse_logical(node);
    return node;
}

static void free_schema(avro_schema *schema)
{
    for (avro_node *node = schema->nodes, *next; node; node = next) {
        next = node->next;
        for (size_t i = 0; node->fields && i < node->count; i++)
            mr_buffer_free(&node->fields[i].label);
        members_free(&node->members);
        free(node->fields);
        free(node->branches);
        free(node->symbols);
        free(node->name);
        free(node);
    }
    json_decref(schema->json);
    *schema = (avro_schema){0};
}

/* Java's parser allows comments, and schema files often begin with a licence. Blanks take their
 * place, so that messages give the right line and column. */
static void blank_comments(char *text)
{
    for (char *at = text; *(at += strcspn(at, "\"/"));) {
        if (*at == '"') {
            for (at++; *at && *at != '"'; at++)
                at += *at == '\\' && at[1];
            at += *at != '\0';
            continue;
        }
        const char *end = at[1] == '/' ? at + strcspn(at, "\n") : NULL;
        if (at[1] == '*' && (end = strstr(at + 2, "*/")))
            end += 2;
        if (!end)
            return;
        for (; at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
}

bool avro_schema_parse(mr_task *task, char *text, avro_schema *schema)
{
    *schema = (avro_schema){0};
    if (strlen(text) > AVRO_SCHEMA_LIMIT)
        return mr_fail(task, "the Avro schema exceeds the limit of %d bytes", AVRO_SCHEMA_LIMIT);
    blank_comments(text);
    json_error_t error;
    schema->json = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (!schema->json)
        return mr_fail(task, "the Avro schema is not JSON: line %d, column %d: %s", error.line,
                       error.column, error.text);
    parser p = {.task = task, .schema = schema};
    schema->root = parse(&p, schema->json, "");
    string_map_free(&p.names, NULL);
    if (schema->root)
        return true;
    free_schema(schema);
    return mr_fail_context(task, "the Avro schema is not valid");
}

const mr_type *avro_type_named(mr_task *task, const char *schema)
{
    SCOPED_FREE char *name = mr_format(AVRO_PREFIX "%s", schema);
    return mr_type_named(task, name);
}

bool avro_is_pair(const avro_node *node)
{
    return node->kind == AVRO_RECORD && node->count == 2 &&
           (strcmp(node->name, "org.apache.avro.mapreduce.KeyValuePair") == 0 ||
            strcmp(node->name, "org.apache.avro.mapred.Pair") == 0) &&
           strcmp(node->fields[0].name, "key") == 0 && strcmp(node->fields[1].name, "value") == 0;
}
