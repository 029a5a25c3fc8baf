/* percent.h - bytes as %XX, as in URLs. */
#ifndef BASE_PERCENT_H
#define BASE_PERCENT_H

#include <mr.h>

/* In a query or a form, + stands for a space. */
typedef enum percent_style { PERCENT_PATH, PERCENT_FORM } percent_style;

/* Appends `text` and an uncounted NUL. Only ASCII letters, digits and the bytes in `plain` stay. */
void percent_encode(mr_buffer *out, const char *text, const char *plain, percent_style style);
/* Returns the end of the result, and adds no NUL. `to` may be text.data. A % that starts no escape
 * stands for itself. */
char *percent_decode(char *to, mr_value text, percent_style style);

#endif
