/*
 * code.h - the C text of one map or reduce function, with its statics and hooks.
 *
 * Users' text never becomes C. Literals, names and types that hold names are parameters, which the
 * job reads from a property. So the same code also serves the same query with other literals.
 */
#ifndef QUERY_CODE_H
#define QUERY_CODE_H

#include "query/plan/expression.h"

/* Lines, among which more can be put later. */
typedef struct text {
    const char *line;
    list parts; /* of text */
} text;

typedef struct binding {
    const char *name; /* a C expression of type mr_value */
    bool is_used;
    struct binding *items; /* for a scan's array: the same as mr_column_field gives it */
} binding;

/* The values that a run of lines has computed for one row, outside any block of its own. */
typedef struct known_values {
    int depth;
    list expressions;
    list names;
} known_values;

typedef struct code {
    query *q;
    const char *job; /* also the start of each static's name */
    text statics;
    text setup; /* it may return if the task has failed */
    text body;
    text cleanup;
    text *out;          /* where `line` writes */
    list includes;      /* of header names, beyond runtime.h */
    list libraries;     /* of the linker's words */
    list parameters;    /* each as the property spells it */
    binding **bindings; /* by the columns' ids */
    size_t binding_count;
    int names;
    int open_loops;
    int guards;          /* how many conditions decide whether the current lines run */
    int depth;           /* of the blocks that `line` has opened */
    known_values *known; /* unless NULL, emit_value computes equal expressions once */
} code;

code *code_new(query *q, const char *job);

/* Adds one line. It is indented later, by the braces at the ends of lines. */
MR_PRINTF(2, 3) void line(code *c, const char *format, ...);
MR_PRINTF(3, 4) void line_in(code *c, text *where, const char *format, ...);
/* A place for lines that are known only later. */
text *code_gap(code *c, text *where);
/* Adds a line that ends with a brace, and that stays open for the rest of the row's work. From
 * there on, `continue` drops the row. */
MR_PRINTF(2, 3) void open_loop(code *c, const char *format, ...);
void close_loops(code *c);
/* Appends the indented lines. */
void text_render(const text *lines, mr_buffer *out, int *indent);

/* A new local name, such as hash3. */
const char *code_name(code *c, const char *stem);
/* Declares a static of this C type, and gives its name. */
const char *code_static(code *c, const char *type, const char *stem);
/* Declares an mr_value with this C expression, and gives its name. */
MR_PRINTF(2, 3) const char *code_value(code *c, const char *format, ...);
/* Has the job include a header of query/runtime/, and link with `library` unless that is NULL. */
void code_require(code *c, const char *header, const char *library);

binding *code_bind(code *c, const column *bound, const char *name);
/* Binds another column to the same value. */
void code_rename(code *c, const column *old, const column *bound);
const char *code_column(code *c, const column *used);
/* For sql_items_of, if the value is an array that need not be built. Otherwise NULL. */
const char *code_items(code *c, const expression *value);

/* These give C expressions. */

/* An mr_value: a scalar of this schema, or a null. A string has a NUL after it. */
const char *code_parameter(code *c, const mr_schema *schema, mr_value value);
const char *code_string(code *c, const char *string);
/* For sql_fail. */
const char *code_place(code *c, position place);
/* A const mr_schema *. */
const char *code_schema(code *c, const mr_schema *schema);
/* The tag of the schema's values; for a decimal, of those that are held in .integer. */
const char *code_tag(code *c, const mr_schema *schema);

/* The last word of the names in runtime/packed.h that serve this schema, such as "long". */
const char *packed_form(const mr_schema *schema);

#endif
