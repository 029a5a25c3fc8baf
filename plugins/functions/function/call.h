/* call.h - calling a plain C function with keys and values for arguments. */
#ifndef FUNCTION_CALL_H
#define FUNCTION_CALL_H

#include "base/signature.h"

#include <ffi.h>

/* An argument or a result. An integer of any width is held in .integer. */
typedef union slot {
    int64_t integer;
    float single;
    double real;
    const char *pointer;
    void (*callback)(void);
} slot;

typedef int64_t direct_fn(void (*address)(void), const slot *arguments);

/* Starts zeroed, and lasts as long as the process. */
typedef struct function {
    const char *text; /* LIBRARY:SIGNATURE */
    signature signature;
    size_t inputs; /* how many values it takes: a pointer with its size is one, `emit` is none */
    c_type emit;   /* its last parameter, if that is a callback */
    void (*emit_address)(void);
    void (*address)(void);
    direct_fn *direct; /* for a common signature; otherwise libffi makes the call */
    ffi_cif cif;
    ffi_type *types[MAX_PARAMETERS];
    mr_buffer copies[MAX_PARAMETERS];
} function;

/* Loads the function that the property mrjob.function.ROLE names. */
bool function_open(mr_task *task, function *self, const char *role);
/* Converts self->inputs values to the parameters' types and calls. If one does not convert, fails
 * the task and gives zero. */
slot function_call(mr_task *task, function *self, const mr_value *values);

/* For a comparator, which sees each key many times: convert each key once with function_prepare,
 * then compare two converted keys with function_compare_prepared. */
void function_prepare(mr_task *task, function *self, mr_value value, mr_buffer *out);
int function_compare_prepared(function *self, mr_value a, mr_value b);

#endif
