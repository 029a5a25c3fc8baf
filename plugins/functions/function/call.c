#include "call.h"
#include "base/scoped.h"

#include <dlfcn.h>
#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

/* libffi takes some 40 ns a call, so common signatures are called through typed pointers. */
#define DIRECT(name, parameters, ...)                                                              \
    static int64_t int_##name(void (*address)(void), const slot *a)                                \
    {                                                                                              \
        return ((int(*) parameters)address)(__VA_ARGS__);                                          \
    }                                                                                              \
    static int64_t long_##name(void (*address)(void), const slot *a)                               \
    {                                                                                              \
        return ((int64_t(*) parameters)address)(__VA_ARGS__);                                      \
    }                                                                                              \
    static int64_t bool_##name(void (*address)(void), const slot *a)                               \
    {                                                                                              \
        return ((bool(*) parameters)address)(__VA_ARGS__);                                         \
    }                                                                                              \
    static int64_t text_##name(void (*address)(void), const slot *a)                               \
    {                                                                                              \
        return (slot){.pointer = ((const char *(*)parameters)address)(__VA_ARGS__)}.integer;       \
    }

#define SIZED(at) a[at].pointer, (size_t)a[(at) + 1].integer

/* NOLINTBEGIN(bugprone-macro-parentheses) */
DIRECT(s, (const char *), a[0].pointer)
DIRECT(si, (const char *, int), a[0].pointer, (int)a[1].integer)
DIRECT(ss, (const char *, const char *), a[0].pointer, a[1].pointer)
DIRECT(pz, (const char *, size_t), SIZED(0))
DIRECT(pzi, (const char *, size_t, int), SIZED(0), (int)a[2].integer)
DIRECT(pzpz, (const char *, size_t, const char *, size_t), SIZED(0), SIZED(2))
DIRECT(li, (int64_t, int), a[0].integer, (int)a[1].integer)
DIRECT(ll, (int64_t, int64_t), a[0].integer, a[1].integer)
DIRECT(ii, (int, int), (int)a[0].integer, (int)a[1].integer)
DIRECT(d, (double), a[0].real)
DIRECT(dd, (double, double), a[0].real, a[1].real)
/* NOLINTEND(bugprone-macro-parentheses) */

#define ROW(name)                                                                                  \
    {                                                                                              \
#name, int_##name, long_##name, bool_##name, text_##name                                   \
    }

static direct_fn *direct_for(const signature *wanted)
{
    static const struct {
        const char *parameters;
        direct_fn *gives_int;
        direct_fn *gives_long;
        direct_fn *gives_bool;
        direct_fn *gives_text;
    } rows[] = {ROW(s),  ROW(si), ROW(ss), ROW(pz), ROW(pzi), ROW(pzpz),
                ROW(li), ROW(ll), ROW(ii), ROW(d),  ROW(dd)};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (strcmp(rows[i].parameters, wanted->parameters) != 0)
            continue;
        if (wanted->result == C_INT32)
            return rows[i].gives_int;
        if (wanted->result == C_INT64)
            return rows[i].gives_long;
        if (wanted->result == C_BOOL)
            return rows[i].gives_bool;
        return wanted->result == C_STRING ? rows[i].gives_text : NULL;
    }
    return NULL;
}

static ffi_type *ffi_type_for(c_type type)
{
    static ffi_type *const known[128] = {
        [C_VOID] = &ffi_type_void,     [C_BOOL] = &ffi_type_uint8,    [C_INT8] = &ffi_type_sint8,
        [C_UINT8] = &ffi_type_uint8,   [C_INT16] = &ffi_type_sint16,  [C_UINT16] = &ffi_type_uint16,
        [C_INT32] = &ffi_type_sint32,  [C_UINT32] = &ffi_type_uint32, [C_INT64] = &ffi_type_sint64,
        [C_UINT64] = &ffi_type_uint64, [C_SIZE] = &ffi_type_uint64,   [C_FLOAT] = &ffi_type_float,
        [C_DOUBLE] = &ffi_type_double};
    return known[type] ? known[type] : &ffi_type_pointer;
}

static bool prepare(mr_task *task, function *self)
{
    const char *parameters = self->signature.parameters;
    size_t count = strlen(parameters);
    for (size_t i = 0; i < count; i++) {
        c_type type = (c_type)parameters[i];
        self->types[i] = ffi_type_for(type);
        if (c_is_emit(type) && i + 1 < count)
            return mr_fail(task, "only the last parameter may be a callback");
        if (c_is_emit(type))
            self->emit = type;
        else if (type != C_SIZE)
            self->inputs++;
    }
    self->direct = direct_for(&self->signature);
    return ffi_prep_cif(&self->cif, FFI_DEFAULT_ABI, (unsigned)count,
                        ffi_type_for(self->signature.result), self->types) == FFI_OK ||
           mr_fail(task, "libffi cannot call a function of this signature");
}

static void *open_library(mr_task *task, const char *library)
{
    /* A name with a version, such as libc.so.6, may be one of the system's. */
    bool is_soname = !strchr(library, '/') && strstr(library, ".so.") && access(library, F_OK) != 0;
    void *handle = is_soname ? dlopen(library, RTLD_NOW) : NULL;
    char *path = handle ? NULL : mr_library_path(task, library);
    if (path) {
        handle = dlopen(path, RTLD_NOW);
        if (!handle)
            mr_fail(task, "cannot load %s; build it with cc -O2 -shared -fPIC", dlerror());
    }
    free(path);
    return handle;
}

static bool find_symbol(mr_task *task, function *self, const char *colon)
{
    SCOPED_FREE char *library = mr_copy(self->text, (size_t)(colon - self->text));
    SCOPED_FREE char *name = mr_copy(self->signature.name.data, self->signature.name.size);
    void *handle = open_library(task, library);
    void *symbol = handle ? dlsym(handle, name) : NULL;
    if (handle && !symbol)
        mr_fail(task,
                "%s has no function named %s; it must not be static, and in C++ it needs "
                "extern \"C\"",
                library, name);
    memcpy((void *)&self->address, (void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

/* A wrong signature cannot be detected, so a crash report shows those in use. */
static void show_in_status(mr_task *task, const char *text)
{
    static mr_buffer status;
    if (!status.size || !strstr(status.data, text))
        mr_buffer_printf(&status, "%s%s", status.size ? " and " : "using ", text);
    mr_set_status(task, "%s", status.data);
}

bool function_open(mr_task *task, function *self, const char *role)
{
    SCOPED_FREE char *key = mr_format("mrjob.function.%s", role);
    const char *text = mr_property(task, key, "");
    const char *colon = strrchr(text, ':');
    if (!colon)
        return mr_fail(task,
                       "name the %s function with its library and signature, such as "
                       "'./lib.so:int f(const char *, int)'",
                       role);
    if (self->text && strcmp(self->text, text) != 0)
        return mr_fail(task,
                       "one step can use only one plain function as its %s, not both %s and %s",
                       role, self->text, text);
    show_in_status(task, text);
    if (self->text)
        return self->address != NULL;
    self->text = text;
    return signature_parse(task, colon + 1, &self->signature) && prepare(task, self) &&
           find_symbol(task, self, colon);
}

/* The value's text or bytes, with a NUL after them. */
static mr_value copy_text(mr_task *task, mr_value value, mr_buffer *copy)
{
    copy->size = 0;
    if (MR_LIKELY(value.tag == MR_TEXT || value.tag == MR_BYTES))
        mr_buffer_append(copy, value.data, value.size);
    else if (!mr_is_null(value))
        mr_append_text(task, value, copy);
    *mr_buffer_reserve(copy, 1) = '\0';
    return mr_text(copy->data, copy->size);
}

static bool fits(int64_t number, c_type type)
{
    if (type == C_INT64 || type == C_BOOL)
        return type == C_INT64 || number == 0 || number == 1;
    bool is_signed = type >= 'a';
    int bits = 8 * (int)ffi_type_for(type)->size - is_signed;
    return number < 0 ? is_signed && number >> bits == -1 : bits == 64 || number >> bits == 0;
}

static bool to_integer(mr_task *task, c_type type, mr_value value, slot *argument)
{
    bool is_ready = mr_is_integer(value) || value.tag == MR_BOOL;
    argument->integer = is_ready ? value.integer : mr_to_long(task, value);
    return (is_ready || !mr_failed(task)) &&
           (fits(argument->integer, type) ||
            mr_fail(task, "%" PRId64 " does not fit the parameter; declare a wider one",
                    argument->integer));
}

static bool convert(mr_task *task, c_type type, mr_value value, slot *argument, mr_buffer *copy)
{
    switch (type) {
    case C_POINTER:
    case C_OWN_POINTER:
        if (type == C_OWN_POINTER || (value.tag != MR_TEXT && value.tag != MR_BYTES))
            value = copy_text(task, value, copy);
        argument[0].pointer = value.data;
        argument[1].integer = value.size;
        return true;
    case C_STRING:
    case C_OWN_STRING:
        value = copy_text(task, value, copy);
        argument->pointer = value.data;
        return strlen(value.data) == value.size ||
               mr_fail(task, "the text holds a NUL byte, which would cut a C string short; take a "
                             "pointer and a size_t instead");
    case C_FLOAT: {
        double number = mr_to_double(task, value);
        argument->single = (float)number;
        if (isinf(argument->single) && !isinf(number))
            mr_fail(task, "%g does not fit a float; take a double instead", number);
        return !mr_failed(task);
    }
    case C_DOUBLE:
        argument->real = mr_to_double(task, value);
        return !mr_failed(task);
    default:
        return to_integer(task, type, value, argument);
    }
}

static bool has_size(c_type type)
{
    return type == C_POINTER || type == C_OWN_POINTER;
}

static bool is_pointer(c_type type)
{
    return has_size(type) || type == C_STRING || type == C_OWN_STRING;
}

/* `arguments` holds `count`, and has room for the callback. */
static inline slot invoke(function *self, slot *arguments, size_t count)
{
    if (self->direct)
        return (slot){.integer = self->direct(self->address, arguments)};

    if (self->emit)
        arguments[count++].callback = self->emit_address;
    /* On a little-endian machine a narrow integer starts where its slot does. */
    void *addresses[MAX_PARAMETERS];
    for (size_t i = 0; i < count; i++)
        addresses[i] = &arguments[i];
    slot result = {0};
    ffi_call(&self->cif, self->address, &result, addresses);
    return result;
}

static bool convert_at(mr_task *task, function *self, size_t at, mr_value value, slot *argument)
{
    c_type type = (c_type)self->signature.parameters[at];
    return MR_LIKELY(convert(task, type, value, argument, &self->copies[at])) ||
           mr_fail_context(task, "argument %zu of %s", at + 1, self->text);
}

slot function_call(mr_task *task, function *self, const mr_value *values)
{
    slot arguments[MAX_PARAMETERS];
    size_t at = 0;
    for (size_t i = 0; i < self->inputs; i++) {
        if (!convert_at(task, self, at, values[i], &arguments[at]))
            return (slot){0};
        at += 1U + has_size((c_type)self->signature.parameters[at]);
    }
    return invoke(self, arguments, at);
}

#define SIGN_BIT ((uint64_t)1 << 63)

/* Appends text with a NUL after it, or a number in bytes that sort roughly as the number does. The
 * sort is fastest when the function's order agrees with the order of the bytes. */
void function_prepare(mr_task *task, function *self, mr_value value, mr_buffer *out)
{
    c_type type = (c_type)self->signature.parameters[0];
    slot argument[2] = {0};
    if (!convert_at(task, self, 0, value, argument))
        return;
    if (is_pointer(type)) {
        size_t size = has_size(type) ? (size_t)argument[1].integer : self->copies[0].size;
        mr_buffer_append(out, argument->pointer, size);
        mr_buffer_push(out, '\0');
    } else {
        uint64_t bytes = htobe64((uint64_t)argument->integer ^ SIGN_BIT);
        mr_buffer_append(out, &bytes, sizeof bytes);
    }
}

MR_INLINE size_t unpack(c_type type, mr_value prepared, slot *argument, mr_buffer *copy)
{
    if (!is_pointer(type)) {
        uint64_t bytes;
        memcpy(&bytes, prepared.data, sizeof bytes);
        argument->integer = (int64_t)(be64toh(bytes) ^ SIGN_BIT);
        return 1;
    }
    if (type == C_OWN_POINTER || type == C_OWN_STRING) {
        copy->size = 0;
        mr_buffer_append(copy, prepared.data, prepared.size);
        prepared.data = copy->data;
    }
    argument[0].pointer = prepared.data;
    argument[1].integer = prepared.size - 1;
    return 1U + has_size(type);
}

__attribute__((noinline)) static slot call_any_prepared(function *self, mr_value a, mr_value b)
{
    slot arguments[MAX_PARAMETERS];
    c_type type = (c_type)self->signature.parameters[0];
    size_t count = unpack(type, a, arguments, &self->copies[0]);
    count += unpack(type, b, arguments + count, &self->copies[1]);
    return invoke(self, arguments, count);
}

int function_compare_prepared(function *self, mr_value a, mr_value b)
{
    /* A sort makes many calls for each key, so the signatures of strcmp's kind are tail calls. */
    if (self->direct == int_ss)
        return ((int (*)(const char *, const char *))self->address)(a.data, b.data);
    if (self->direct == int_pzpz)
        return ((int (*)(const char *, size_t, const char *, size_t))self->address)(
            a.data, a.size - 1, b.data, b.size - 1);
    int64_t order = call_any_prepared(self, a, b).integer;
    return (order > 0) - (order < 0);
}
