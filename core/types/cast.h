/* cast.h - what the casts of scalars and of nested values share. */
#ifndef CORE_CAST_H
#define CORE_CAST_H

#include "types/digits.h"

/* How a value's source spells what it holds as text. */
typedef enum spelling {
    SPELLED_AS_IS, /* its text is only ever a string, which becomes binary byte for byte */
    SPELLED_PLAIN, /* as mr_append_plain writes */
    SPELLED_JSON   /* an MR_BYTES is a number's text, and binary has a code point for each byte */
} spelling;

/* These return NULL, or a phrase to put between the value and the type, such as "does not fit". */

/* `value` is not null, and `schema` is not nested. */
const char *cast_scalar(mr_task *task, const mr_schema *schema, spelling spelled, mr_value *value,
                        mr_arena *memory);
const char *cast_to_boolean(mr_value *value);
/* The exact number that a number or its text stands for. */
const char *exact_number(mr_value value, mr_decimal *number);

/* The sentence that mr_cast returns for such a phrase. */
const char *describe_cast_problem(mr_task *task, mr_value value, const char *phrase,
                                  const mr_schema *schema);

/* For mr_convert, where the type's SerDe has no `convert`. */
bool converts_by_cast(mr_task *task, const mr_type *type, mr_value value);
bool convert_by_cast(mr_task *task, const mr_type *type, mr_value *value, mr_buffer *scratch);

#endif
