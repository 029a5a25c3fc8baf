/* roles.c - a plain C function as a partitioner, a comparator, a filter or a mapper. */
#include "call.h"

static function partitioner;
static function comparator;
static function filter;
static function mapper;

static bool refuse(mr_task *task, const function *self, const char *expected)
{
    return mr_fail(task, "%s has the wrong signature: %s", self->text, expected);
}

/* Opens a function that must return an integer and take that many values. */
static bool open_integer_function(mr_task *task, function *self, const char *role,
                                  size_t min_inputs, size_t max_inputs, const char *expected)
{
    return function_open(task, self, role) &&
           ((c_is_integer(self->signature.result) && !self->emit && self->inputs >= min_inputs &&
             self->inputs <= max_inputs) ||
            refuse(task, self, expected));
}

static void partitioner_setup(mr_task *task, const mr_shuffle_info *info)
{
    const char *expected = "a partitioner takes the key, perhaps the value, then the number of "
                           "reducers, and returns an integer";
    const char *parameters = partitioner.signature.parameters;
    if (open_integer_function(task, &partitioner, "partitioner", 1, 3, expected) &&
        partitioner.inputs > 1 && !c_is_integer((c_type)parameters[strlen(parameters) - 1]))
        refuse(task, &partitioner, expected);
}

static int partition(mr_task *task, mr_value key, mr_value value, int reducers)
{
    const mr_value values[] = {key, partitioner.inputs == 3 ? value : mr_long(reducers),
                               mr_long(reducers)};
    int64_t part = function_call(task, &partitioner, values).integer;
    if (MR_LIKELY(part >= 0 && part < reducers))
        return (int)part;
    mr_fail(task, "%s returned %lld, but there are %d reducers; return 0 to %d or set --reducers",
            partitioner.text, (long long)part, reducers, reducers - 1);
    return 0;
}

static void comparator_setup(mr_task *task, const mr_shuffle_info *info)
{
    const char *expected = "a comparator takes two keys of one type and returns a signed integer, "
                           "as strcmp does";
    if (!open_integer_function(task, &comparator, "comparator", 2, 2, expected))
        return;
    const char *parameters = comparator.signature.parameters;
    size_t half = strlen(parameters) / 2;
    if (!strchr("bhil", (int)comparator.signature.result) ||
        strncmp(parameters, parameters + half, half) != 0)
        refuse(task, &comparator, expected);
}

static void prepare(mr_task *task, mr_value key, mr_buffer *out)
{
    function_prepare(task, &comparator, key, out);
}

static int compare(mr_task *task, mr_value a, mr_value b)
{
    return function_compare_prepared(&comparator, a, b);
}

/* A filter or a mapper with one input takes the value alone. */
static slot call_on_record(mr_task *task, function *self, mr_value key, mr_value value)
{
    const mr_value values[] = {key, value};
    return function_call(task, self, values + 2 - self->inputs);
}

static void filter_configure(mr_task *task, mr_job *job)
{
    open_integer_function(
        task, &filter, "filter", 1, 2,
        "a filter takes the value, or the key and the value, and returns an integer or "
        "a bool");
}

static void filter_map(mr_task *task, mr_value key, mr_value value)
{
    if (call_on_record(task, &filter, key, value).integer)
        mr_emit(task, key, value);
}

static mr_task *emitting_task;

static void emit(const char *key, mr_value value)
{
    mr_emit(emitting_task, key ? mr_string(key) : mr_null(), value);
}

static void emit_text(const char *key, const char *value)
{
    emit(key, value ? mr_string(value) : mr_null());
}

static void emit_long(const char *key, int64_t value)
{
    emit(key, mr_long(value));
}

static void emit_double(const char *key, double value)
{
    emit(key, mr_double(value));
}

static void map_by_callback(mr_task *task, mr_value key, mr_value value)
{
    emitting_task = task;
    call_on_record(task, &mapper, key, value);
}

static mr_value result_value(mr_task *task, slot result)
{
    switch (mapper.signature.result) {
    case C_STRING:
        return mr_string(result.pointer);
    case C_FLOAT:
        return mr_float(result.single);
    case C_DOUBLE:
        return mr_double(result.real);
    case C_BOOL:
        return mr_bool(result.integer != 0);
    default:
        if (mapper.signature.result == C_UINT64 && result.integer < 0)
            mr_fail(task, "%s returned %llu, which does not fit LongWritable", mapper.text,
                    (unsigned long long)result.integer);
        return mr_long(result.integer);
    }
}

static void map_by_result(mr_task *task, mr_value key, mr_value value)
{
    slot result = call_on_record(task, &mapper, key, value);
    if (mapper.signature.result == C_STRING && !result.pointer)
        return;
    if (mapper.inputs == 2)
        mr_emit(task, key, result_value(task, result));
    else
        mr_emit(task, result_value(task, result), mr_null());
}

static const char *writable_for(c_type type)
{
    if (type == C_STRING || type == C_EMIT_TEXT)
        return "Text";
    if (type == C_DOUBLE || type == C_EMIT_DOUBLE)
        return "DoubleWritable";
    if (type == C_FLOAT)
        return "FloatWritable";
    return type == C_BOOL ? "BooleanWritable" : "LongWritable";
}

static void mapper_configure(mr_task *task, mr_job *job)
{
    if (!function_open(task, &mapper, "job"))
        return;
    c_type result = mapper.signature.result;
    if (mapper.inputs < 1 || mapper.inputs > 2 || (result == C_VOID) != (mapper.emit != 0)) {
        refuse(task, &mapper,
               "a mapper takes the value, or the key and the value; it returns a result, or else "
               "is void and takes a callback last");
    } else if (mapper.emit) {
        mapper.emit_address = (void (*)(void))emit_text;
        if (mapper.emit == C_EMIT_LONG)
            mapper.emit_address = (void (*)(void))emit_long;
        if (mapper.emit == C_EMIT_DOUBLE)
            mapper.emit_address = (void (*)(void))emit_double;
        job->map = map_by_callback;
        job->key_type = "Text";
        job->value_type = writable_for(mapper.emit);
    } else if (mapper.inputs == 2) {
        job->value_type = writable_for(result);
    } else {
        job->key_type = writable_for(result);
        job->value_type = "NullWritable";
    }
}

#define SUMMARY "a plain C function, named as 'LIBRARY:SIGNATURE'"

MR_PARTITIONER(.name = "function", .summary = SUMMARY, .setup = partitioner_setup,
               .partition = partition);
MR_COMPARATOR(.name = "function", .summary = SUMMARY, .setup = comparator_setup, .prepare = prepare,
              .compare = compare);
MR_JOB(.name = "function-filter", .summary = SUMMARY, .configure = filter_configure,
       .map = filter_map);
MR_JOB(.name = "function", .summary = SUMMARY, .configure = mapper_configure, .map = map_by_result,
       .reducers = MR_MAP_ONLY);
