#include "query/codegen/code.h"

#include <ctype.h>
#include <stdarg.h>

#define FORMATTED(c, format, result)                                                               \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    const char *result = query_format_list((c)->q, format, arguments); /* NOLINT */                \
    va_end(arguments)

code *code_new(query *q, const char *job)
{
    code *c = NEW(q, code, .q = q, .job = job);
    c->out = &c->body;
    return c;
}

text *code_gap(code *c, text *where)
{
    text *gap = query_alloc(c->q, sizeof *gap);
    list_add(c->q, &where->parts, gap);
    return gap;
}

static bool opens_block(const char *own)
{
    return *own && own[strlen(own) - 1] == '{';
}

void line(code *c, const char *format, ...)
{
    FORMATTED(c, format, formatted);
    code_gap(c, c->out)->line = formatted;
    c->depth += opens_block(formatted) - (*formatted == '}');
}

void line_in(code *c, text *where, const char *format, ...)
{
    FORMATTED(c, format, formatted);
    code_gap(c, where)->line = formatted;
}

void open_loop(code *c, const char *format, ...)
{
    FORMATTED(c, format, formatted);
    line(c, "%s", formatted);
    c->open_loops++;
}

void close_loops(code *c)
{
    for (; c->open_loops; c->open_loops--)
        line(c, "}");
}

void text_render(const text *lines, mr_buffer *out, int *indent)
{
    const char *own = lines->line;
    if (own) {
        *indent -= *own == '}';
        mr_buffer_printf(out, "%*s%s\n", *own ? 4 * *indent : 0, "", own);
        *indent += opens_block(own);
    }
    EACH(const text, part, lines->parts)
        text_render(part, out, indent);
}

const char *code_name(code *c, const char *stem)
{
    return query_format(c->q, "%s%d", stem, ++c->names);
}

const char *code_static(code *c, const char *type, const char *stem)
{
    const char *name = query_format(c->q, "%s_%s", c->job, code_name(c, stem));
    line_in(c, &c->statics, "static %s%s%s;", type, type[strlen(type) - 1] == '*' ? "" : " ", name);
    return name;
}

const char *code_value(code *c, const char *format, ...)
{
    FORMATTED(c, format, formatted);
    const char *name = code_name(c, "v");
    line(c, "mr_value %s = %s;", name, formatted);
    return name;
}

static void add_once(query *q, list *strings, const char *added)
{
    EACH(const char, each, *strings)
        if (strcmp(each, added) == 0)
            return;
    list_add(q, strings, added);
}

void code_require(code *c, const char *header, const char *library)
{
    add_once(c->q, &c->includes, header);
    if (library)
        add_once(c->q, &c->libraries, library);
}

binding *code_bind(code *c, const column *bound, const char *name)
{
    if ((size_t)bound->id >= c->binding_count) {
        size_t count = 2 * (size_t)bound->id + 1;
        binding **bindings = query_alloc(c->q, count * sizeof *bindings);
        if (c->binding_count)
            memcpy(bindings, c->bindings, c->binding_count * sizeof *bindings);
        c->bindings = bindings;
        c->binding_count = count;
    }
    return c->bindings[bound->id] = NEW(c->q, binding, .name = name);
}

static binding *binding_of(code *c, const column *used)
{
    binding *found = (size_t)used->id < c->binding_count ? c->bindings[used->id] : NULL;
    if (!found)
        query_fail(c->q, (position){0}, "the plan lost the column %s; this is a fault in mrjob",
                   used->name);
    return found;
}

void code_rename(code *c, const column *old, const column *bound)
{
    binding *found = binding_of(c, old);
    code_bind(c, bound, NULL);
    c->bindings[bound->id] = found;
}

static const char *use(binding *used)
{
    used->is_used = true;
    return used->name;
}

const char *code_column(code *c, const column *used)
{
    return use(binding_of(c, used));
}

const char *code_items(code *c, const expression *value)
{
    binding *items = value->column ? binding_of(c, value->column)->items : NULL;
    return items ? use(items) : NULL;
}

static void append_escaped(mr_buffer *out, const char *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)data[i];
        if (isalnum(c) || (c && strchr("-_.:()<>", c)))
            mr_buffer_push(out, (char)c);
        else
            mr_buffer_printf(out, "%%%02x", c);
    }
}

const char *code_parameter(code *c, const mr_schema *schema, mr_value value)
{
    mr_buffer entry = {0};
    mr_buffer plain = {0};
    append_escaped(&entry, schema->text, strlen(schema->text));
    if (!mr_is_null(value)) {
        if (value.tag == MR_TEXT)
            mr_buffer_append(&plain, value.data, value.size);
        else
            mr_append_plain(c->q->task, value, &plain);
        mr_buffer_push(&entry, '=');
        append_escaped(&entry, plain.data, plain.size);
    }
    list_add(c->q, &c->parameters, query_string(c->q, entry.data, entry.size));
    mr_buffer_free(&entry);
    mr_buffer_free(&plain);
    return query_format(c->q, "%s_parameters[%zu]", c->job, c->parameters.count - 1);
}

const char *code_string(code *c, const char *string)
{
    return code_parameter(c, mr_schema_simple(c->q->task, MR_SCHEMA_STRING), mr_string(string));
}

const char *code_place(code *c, position place)
{
    const char *name = c->q->name_at ? c->q->name_at(c->q, place) : NULL;
    return code_string(c, place.line ? query_format(c->q, "%s%sline %d, column %d of the query",
                                                    name ? name : "", name ? ", " : "", place.line,
                                                    place.column)
                                     : "the query");
}

const char *code_schema(code *c, const mr_schema *schema)
{
    const char *name = code_static(c, "const mr_schema *", "schema");
    line_in(c, &c->setup, "%s = sql_schema(%s);", name, code_string(c, schema->text));
    return name;
}

const char *code_tag(code *c, const mr_schema *schema)
{
    static const char *const tags[] = {
        "MR_NULL", "MR_BOOL",     "MR_BYTE",          "MR_SHORT",      "MR_INT",
        "MR_LONG", "MR_FLOAT",    "MR_DOUBLE",        "MR_TEXT",       "MR_BYTES",
        NULL,      "MR_TAG_DATE", "MR_TAG_TIMESTAMP", "MR_TAG_INSTANT"};
    if (schema->id == MR_SCHEMA_DECIMAL)
        return query_format(c->q, "MR_TAG_DECIMAL(MR_LONG, %d, %d)", schema->precision,
                            schema->scale);
    if (schema->id < MR_SCHEMA_ARRAY)
        return tags[schema->id];
    return query_format(c->q, "%s->type->tag", code_schema(c, schema));
}

const char *packed_form(const mr_schema *schema)
{
    static const char *const forms[] = {"int",  "int",   "int",   "int",  "int", "long", "real",
                                        "real", "bytes", "bytes", "long", "int", "time", "time"};
    return schema->id >= MR_SCHEMA_ARRAY ? "nested"
           : schema->precision > 18      ? "wide"
                                         : forms[schema->id];
}
