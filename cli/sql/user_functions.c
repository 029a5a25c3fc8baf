/*
 * user_functions.c - CREATE TEMPORARY FUNCTION, which calls a plain C function.
 *
 * Its library goes in the distributed cache of every step, and so reaches a cluster's nodes.
 */
#include "base/signature.h"
#include "cli/compile/compile.h"
#include "cli/sql/session.h"
#include "context/settings.h"
#include "io/paths.h"

#include <dlfcn.h>

/* The name of a function's library in the cache. */
#define ALIAS "function-%zu.so"

typedef struct user_function {
    function function; /* first, so that a call leads back here */
    function_details details;
    signature signature;
    size_t number;
    char *prototype;
    char *forms;
    char *help;
    char *library;
} user_function;

typedef struct type_pair {
    c_type type;
    const char *in_c;
    const char *in_sql;
    const char *maker;   /* of an mr_value */
    const char *largest; /* if `in_sql` holds numbers that `in_c` cannot */
} type_pair;

static const type_pair *pair_for(int type)
{
    static const type_pair pairs[] = {
        {C_BOOL, "bool", "boolean", "mr_bool", NULL},
        {C_INT8, "int8_t", "tinyint", "mr_byte", NULL},
        {C_INT16, "int16_t", "smallint", "mr_short", NULL},
        {C_INT32, "int32_t", "int", "mr_int", NULL},
        {C_INT64, "int64_t", "bigint", "mr_long", NULL},
        {C_UINT8, "uint8_t", "smallint", "mr_short", "UINT8_MAX"},
        {C_UINT16, "uint16_t", "int", "mr_int", "UINT16_MAX"},
        {C_UINT32, "uint32_t", "bigint", "mr_long", "UINT32_MAX"},
        {C_UINT64, "uint64_t", "bigint", NULL, "INT64_MAX"},
        {C_FLOAT, "float", "float", "mr_float", NULL},
        {C_DOUBLE, "double", "double", "mr_double", NULL},
        {C_STRING, "const char *", "string", "sql_from_c_string", NULL},
        {C_OWN_STRING, "char *", "string", NULL, NULL},
        {C_POINTER, "const char *", "string", NULL, NULL},
        {C_OWN_POINTER, "char *", "string", NULL, NULL},
        {C_SIZE, "size_t", NULL, NULL, NULL}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if ((int)pairs[i].type == type)
            return &pairs[i];
    return NULL;
}

/* Adds to `checks` what must hold before the function is called. */
static const char *argument_code(code *c, const type_pair *pair, const char *value,
                                 const char *place, list *checks)
{
    query *q = c->q;
    if (pair->largest)
        list_add(q, checks,
                 query_format(q, "sql_check_unsigned(%s, %s, %s)", place, value, pair->largest));
    if (pair->type == C_STRING || pair->type == C_OWN_STRING)
        list_add(q, checks, query_format(q, "sql_check_no_nul(%s, %s)", place, value));
    if (pair->type == C_POINTER)
        return query_format(q, "%s.size ? %s.data : \"\"", value, value);
    if (pair->type == C_SIZE)
        return query_format(q, "%s.size", value);
    if (strcmp(pair->in_sql, "string") == 0)
        return query_format(q, "sql_c_string(%s)", value);
    return query_format(q, "%s.%s", value, c_is_integer(pair->type) ? "integer" : "real");
}

static const char *call_code(code *c, const expression *call)
{
    query *q = c->q;
    const user_function *self = (const user_function *)call->function;
    const char *address = code_static(c, "void *", "function");
    line_in(c, &c->setup, "if (!(%s = sql_user_function(\"" ALIAS "\", %s)))", address,
            self->number,
            code_string(c, query_string(q, self->signature.name.data, self->signature.name.size)));
    line_in(c, &c->setup, "    return;");

    const char *place = code_place(c, call->place);
    list values = emit_arguments(c, call);
    list checks = {0};
    EACH(const char, value, values)
        list_add(q, &checks, query_format(q, "%s.tag", value));
    list types = {0};
    list passed = {0};
    size_t used = 0;
    for (const char *type = self->signature.parameters; *type; type++) {
        used += *type != C_SIZE;
        list_add(q, &types, pair_for(*type)->in_c);
        list_add(q, &passed,
                 argument_code(c, pair_for(*type), values.items[used - 1], place, &checks));
    }
    const type_pair *result = pair_for((int)self->signature.result);
    return code_value(c, "%s ? %s((%s (*)(%s))%s)(%s)) : mr_null()", query_join(q, checks, " && "),
                      result->maker ? query_format(q, "%s(", result->maker)
                                    : query_format(q, "sql_from_unsigned(%s, ", place),
                      result->in_c, query_join(q, types, ", "), address,
                      query_join(q, passed, ", "));
}

static const char *forms_of(query *q, const token *prototype)
{
    signature parsed;
    if (!signature_parse(q->task, prototype->text, &parsed))
        query_fail_with_task(q, prototype->place);
    if (parsed.result == C_VOID)
        query_fail(q, prototype->place, "a function in a query must return a value");
    list types = {0};
    for (const char *type = parsed.parameters; *type; type++) {
        if (!pair_for(*type))
            query_fail(q, prototype->place, "a function in a query cannot take a callback");
        if (*type != C_SIZE)
            list_add(q, &types, pair_for(*type)->in_sql);
    }
    return query_format(q, "%s %.*s(%s)", pair_for((int)parsed.result)->in_sql,
                        (int)parsed.name.size, parsed.name.data, query_join(q, types, ", "));
}

/* Compiles the file if it is a source, and checks that it has the function. The caller frees the
 * library's path. */
static char *library_with(query *q, const token *file, const char *symbol)
{
    char *library = compile_if_source(q->task, file->text, "");
    library = library || mr_failed(q->task) ? library : path_canonical(file->text);
    void *handle = library ? dlopen(library, RTLD_NOW) : NULL;
    if (library && !handle)
        mr_fail(q->task, "cannot load %s; give a C source, or build it with cc -O2 -shared -fPIC",
                dlerror());
    if (handle && !dlsym(handle, symbol))
        mr_fail(q->task,
                "%s has no function named %s; it must not be static, and in C++ it needs "
                "extern \"C\"",
                file->text, symbol);
    if (handle)
        dlclose(handle);
    if (mr_failed(q->task)) {
        free(library);
        query_fail_with_task(q, file->place);
    }
    return library;
}

const function *find_user_function(query *q, const char *name)
{
    const string_entry *entry =
        string_map_find(&((session *)q->session)->functions, name, strlen(name));
    return entry ? entry->item : NULL;
}

void user_function_free(void *item)
{
    user_function *self = item;
    if (!self)
        return;
    free(self->prototype);
    free(self->forms);
    free(self->help);
    free(self->library);
    free(self);
}

int run_create_function(session *self, parser *p)
{
    query *q = p->q;
    position place = p->next->place;
    const char *name = lower_case(p->q, parse_name(p));
    if (function_named(name))
        query_fail(q, place, "%s is a built-in function; choose another name", name);
    parser_expect(p, "AS");
    const token *prototype = parse_string(p);
    if (!strchr(prototype->text, '(') || parser_sees(p, "USING JAR"))
        query_fail(q, prototype->place,
                   "Java classes are not supported; give a C prototype and its file, as in "
                   "AS 'double score(const char *, int)' USING 'score.c'");
    parser_expect(p, "USING");
    const token *file = parse_string(p);
    expect_end(p);
    define_user_function(self, q, name, prototype, file);
    return EXIT_DONE;
}

void define_user_function(session *self, query *q, const char *name, const token *prototype,
                          const token *file)
{
    const char *forms = forms_of(q, prototype);
    const char *usage = strchr(forms, ' ') + 1;
    char *library = library_with(q, file, query_string(q, usage, strcspn(usage, "(")));

    string_entry *entry = string_map_add(&self->functions, name, strlen(name));
    user_function_free(entry->item);
    user_function *made = entry->item = mr_alloc(sizeof *made);
    *made = (user_function){
        .function = {entry->text, FUNCTION_SCALAR, .is_strict = true, .details = &made->details},
        .number = (size_t)(entry - self->functions.list) + 1,
        .prototype = mr_format("%s", prototype->text),
        .forms = mr_format("%s", forms),
        .help = mr_format("A C function from %s.", file->text),
        .library = library};
    made->details = (function_details){
        made->prototype,  made->help, made->forms, .code = call_code, .header = "user_functions.h",
        .library = "-ldl"};
    signature_parse(q->task, made->prototype, &made->signature);
}

int run_drop_function(session *self, parser *p)
{
    bool may_be_missing = parser_accept(p, "IF EXISTS");
    position place = p->next->place;
    const char *name = lower_case(p->q, parse_name(p));
    expect_end(p);
    string_entry *entry = string_map_find(&self->functions, name, strlen(name));
    if (entry && entry->item) {
        user_function_free(entry->item);
        entry->item = NULL;
    } else if (!may_be_missing) {
        query_fail(p->q, place, "there is no temporary function named %s", name);
    }
    return EXIT_DONE;
}

void cache_user_functions(const session *self, query *q, properties *out)
{
    for (size_t i = 0; i < self->functions.count; i++) {
        const user_function *each = self->functions.list[i].item;
        const property *others = properties_find(out, SETTING_CACHE);
        if (each)
            set_property(out, SETTING_CACHE,
                         query_format(q, "%s%s%s#" ALIAS, others ? others->value : "",
                                      others ? "\n" : "", each->library, each->number));
    }
}
