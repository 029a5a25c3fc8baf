/* table.h - the one table of functions, which gives their types, their code and their help. */
#ifndef QUERY_FUNCTION_TABLE_H
#define QUERY_FUNCTION_TABLE_H

#include "query/functions/emit.h"
#include "query/functions/functions.h"

/* Casts the call's arguments and sets its schema, or fails. It may also replace the whole call. */
typedef void type_rule(query *q, expression *call);
/* As emit_value. */
typedef const char *code_rule(code *c, const expression *call);

typedef struct function_details {
    const char *usage; /* such as "substr(text, start[, length])" */
    const char *help;
    /* Unless there is a type rule: its forms, with " | " between. One is RESULT C_FUNCTION(TYPES),
     * as in "string sql_substr(string, int)". The first whose types the arguments have, or else can
     * take, is used. The C function takes and gives mr_values. With a ! after its name, it first
     * takes the place for sql_fail. With ... after the last type, it takes those values as an array
     * and a count. A strict function is not called with a null. */
    const char *forms;
    type_rule *types;
    code_rule *code;
    const char *header;  /* of query/runtime/, if runtime.h does not include it */
    const char *library; /* the linker's word for what that needs */
    const struct aggregate_rule *aggregate;
} function_details;

/* A versioned name needs no development package. */
#define PCRE2_LIBRARY "-l:libpcre2-8.so.0"

/* A row of a group of functions. A group ends with a NULL name. */
#define FUNCTION(function_name, its_kind, strict, ...)                                             \
    {                                                                                              \
        .name = (function_name), .kind = (its_kind), .is_strict = (strict),                        \
        .details = &(const function_details)                                                       \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define STRICT(name, ...) FUNCTION(name, FUNCTION_SCALAR, true, __VA_ARGS__)
#define TAKES_NULLS(name, ...) FUNCTION(name, FUNCTION_SCALAR, false, __VA_ARGS__)

typedef struct function_group {
    const char *title;
    const function *functions;
} function_group;

/* It ends with a NULL title. */
extern const function_group function_groups[];
extern const function arithmetic_functions[], comparison_functions[], conditional_functions[],
    cast_functions[], aggregate_functions[], window_functions[];
extern const function mathematical_functions[], string_functions[], date_functions[];
extern const function interval_functions[], mask_functions[];
extern const function statistical_functions[], table_functions[], time_functions[];
extern const function pattern_functions[], encoding_functions[], document_functions[],
    collection_functions[];

const function *function_named(const char *name);
/* One of ours or of the user's. Fails if there is none. */
const function *find_function(query *q, position place, const char *name);

/* types.c */

static inline const expression *argument_of(const expression *call, size_t index)
{
    return call->arguments.items[index];
}

const mr_schema *simple_schema(query *q, mr_schema_id id);
bool is_whole(const mr_schema *schema);
bool is_real(const mr_schema *schema);
bool is_number(const mr_schema *schema);
bool is_time(const mr_schema *schema);
/* The decimal that holds every value of an exact type. */
const mr_schema *as_decimal(query *q, const mr_schema *exact);
/* The same for a value. For a whole literal, it has no more digits than that. */
const mr_schema *decimal_for(query *q, const expression *value);
/* The type in which Hive compares two values, or NULL. */
const mr_schema *comparison_schema(query *q, const mr_schema *a, const mr_schema *b);
/* A common schema whose decimals, at any depth, give up whole digits to keep the places of `own`.
 */
const mr_schema *with_places_of(query *q, const mr_schema *common, const mr_schema *own);
void cast_argument(query *q, expression *call, size_t index, const mr_schema *schema);
/* Fails with the arguments' types and the function's usage. */
__attribute__((noreturn)) void refuse_arguments(query *q, const expression *call);
void expect_arguments(query *q, const expression *call, size_t min, size_t max);

/* comparisons.c */

/* Casts the first argument, and every `step`th from the second to before `end`, to one type. */
void cast_for_comparison(query *q, expression *call, size_t step, size_t end);
/* Casts all the arguments of greatest or least to the result's type, and sets that. */
void cast_for_extreme(query *q, expression *call);
/* A C condition for two values of this schema. Only "=" and "<>" take nulls. */
const char *compare_values(code *c, const mr_schema *schema, const char *a, const char *comparison,
                           const char *b);

/* subtypes.c */

const expression *with_subtype(query *q, const expression *value, subtype given);

/* intervals.c */

/* If a call of + or - takes or gives an interval, replaces it and returns true. */
bool add_interval_types(query *q, expression *call);
/* What year, month, day, hour, minute or second gives of an interval, or else NULL. */
const expression *interval_part(query *q, position place, const char *name,
                                const expression *interval);

/* generators.c */

/* Names the columns PREFIX0, PREFIX1 and so on. */
const mr_schema *numbered_columns(query *q, const char *prefix, list schemas);

/* forms.c */

type_rule types_by_forms;
code_rule code_by_forms;

/* emit.c */

/* Computes all the arguments. */
list emit_arguments(code *c, const expression *call);
/* Declares a value that is null if any of `values` is, and otherwise this C expression. */
MR_PRINTF(3, 4) const char *emit_strict(code *c, list values, const char *format, ...);
/* As emit_value, for what is computed only in some rows, and so must not fail in the others. */
const char *emit_guarded(code *c, const expression *value);

#endif
