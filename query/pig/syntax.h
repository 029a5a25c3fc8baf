/* syntax.h - a Pig script's statements, as they were written. */
#ifndef QUERY_PIG_SYNTAX_H
#define QUERY_PIG_SYNTAX_H

#include "base/string_map.h"
#include "query/pig/fields.h"
#include "query/pig/lexer.h"

typedef enum pig_term_kind {
    PIG_TERM_LITERAL,  /* field */
    PIG_TERM_NAME,     /* name, and the relation of that name if there is one */
    PIG_TERM_POSITION, /* number */
    PIG_TERM_RANGE,    /* its two ends, either of which may be NULL; * has neither */
    PIG_TERM_OPERATOR, /* name, such as "+", "?", "#" or "matches" */
    PIG_TERM_CALL,     /* name, and the DEFINE of that name if there is one */
    PIG_TERM_CAST,     /* field */
    PIG_TERM_PROJECT,  /* a tuple or bag, and then its fields */
    PIG_TERM_MAP       /* a map's constant: its keys and values in turn */
} pig_term_kind;

typedef struct pig_term {
    pig_term_kind kind;
    position place;
    int depth;
    const char *name;
    size_t number;
    const pig_field *field;
    list arguments; /* of pig_term */
    struct pig_statement *statement;
} pig_term;

/* What a DEFINE names, or a USING gives: a class with arguments, a C function, or a command. */
typedef struct pig_function {
    const char *name; /* NULL for a command */
    position place;
    list arguments; /* of strings */
    const char *c_file;
    const char *command;
    const struct pig_function *input; /* a command's formats, or NULL */
    const struct pig_function *output;
    const char *input_file; /* in place of stdin and stdout, or NULL */
    const char *output_file;
    list files; /* that it ships or caches, as PATH[#NAME] */
} pig_function;

/* Pig's name for an input that is an operator in parentheses. */
#define PIG_NO_ALIAS "1-1"

typedef struct pig_input {
    struct pig_statement *from;
    const pig_term *bag; /* in a nested block, in place of `from` */
    const char *name;
    list keys; /* of pig_term; none for ALL */
    bool is_inner;
} pig_input;

/* An item of GENERATE, a key of ORDER or RANK, or a CUBE(...) or ROLLUP(...) by its call. */
typedef struct pig_item {
    const pig_term *term;
    bool is_flattened;
    bool descending;
    list schema; /* of pig_field: its AS. A field with no type is void. */
} pig_item;

typedef enum pig_statement_kind {
    PIG_LOAD,
    PIG_FILTER,
    PIG_FOREACH,
    PIG_GROUP,
    PIG_JOIN,
    PIG_CROSS,
    PIG_UNION,
    PIG_DISTINCT,
    PIG_ORDER,
    PIG_LIMIT,
    PIG_RANK,
    PIG_SAMPLE,
    PIG_CUBE,
    PIG_STREAM,
    PIG_NATIVE, /* MAPREDUCE: `text` is the job, and `store` what it reads. The rest is as LOAD. */
    PIG_COPY,   /* B = A, or in a nested block `term` */
    /* These follow no equals sign. */
    PIG_STORE,
    PIG_ASSERT,
    PIG_DUMP,
    PIG_DESCRIBE,
    PIG_EXPLAIN,
    PIG_DEFINE,
    PIG_IMPORT,
    PIG_GRUNT /* a command, such as fs or set: `text` is its name, and `words` the rest */
} pig_statement_kind;

typedef struct pig_statement {
    pig_statement_kind kind;
    position place;
    int depth;
    const char *alias; /* that it defines, or NULL */
    list inputs;       /* of pig_input */
    const char *path;  /* or the message of ASSERT */
    const char *text;
    list words; /* of strings */
    const pig_function *function;
    list schema; /* of pig_field */
    const pig_term *term;
    list items;  /* of pig_item */
    list nested; /* of pig_statement */
    join_kind join;
    bool is_dense;
    bool is_on_schema;
    int parallel;
    struct pig_statement *store;

    const char *folder; /* what `cd` had made current, or NULL */

    /* The binder's. */
    const struct pig_rows *bound;
    int generation;
} pig_statement;

enum { PIG_MAX_SOURCES = 100 };

/* What a script has defined so far. Set `q`, and zero the rest. */
typedef struct pig_script {
    query *q;
    list sources; /* of pig_lexer: the texts being read, the innermost last */
    list ready;   /* of pig_statement: those of a SPLIT that have not been given yet, backwards */
    string_map aliases;
    string_map functions;
    string_map macros;
    list statements; /* the outermost ones of the current text, for pig_name_at */
    pig_statement *last;
    const char *folder; /* that `cd` made current, or NULL */
    int expansions;
    size_t expanded_bytes;
    const char *alias;       /* of the statement being read */
    const char *changed_key; /* the alias that the last statement defined, and what it was before */
    pig_statement *replaced;
} pig_script;

/* script.c */

/* Makes `written`, which must outlive the script, the next to be read. With a `place`, all its
 * statements count as being there. */
void pig_script_push(pig_script *self, const char *written, position place);
/* The next statement, with macros expanded, or NULL when all the texts have ended. */
pig_statement *pig_script_next(pig_script *self);
/* After a failure: drops the rest of the texts, and takes back the last statement's alias. */
void pig_script_recover(pig_script *self);
/* Whether the text ends outside any statement. */
bool pig_text_is_whole(const char *written);
/* "alias B" for a place in that statement, or NULL. */
const char *pig_name_at(pig_script *self, position place);
void pig_script_free(pig_script *self);

/* NULL if there is none. */
pig_statement *pig_find_alias(const pig_lexer *in, pig_token name);
void pig_set_alias(pig_lexer *in, pig_token name, pig_statement *made);

/* parse_term.c */

const pig_term *pig_parse_term(pig_lexer *in);
/* A term, * or a range. */
const pig_term *pig_parse_column(pig_lexer *in);
const pig_term *pig_term_new(query *q, const pig_term *model);
/* What follows AS: one field, or several in parentheses. */
list pig_parse_schema(pig_lexer *in);
/* A whole text of fields, as loaders take them. */
list pig_parse_schema_text(query *q, position place, const char *written);
/* A name with dots, such as a class's. */
const char *pig_parse_class(pig_lexer *in);

/* parse_statement.c */

/* An operator, after the equals sign if there is one. */
pig_statement *pig_parse_operator(pig_lexer *in);
/* STORE, DUMP and the like; NULL if none is next. */
pig_statement *pig_parse_action(pig_lexer *in);
/* What follows SPLIT. It defines the aliases, and gives their statements. */
list pig_parse_split(pig_lexer *in);
/* What follows DEFINE and a name. */
const pig_function *pig_parse_definition(pig_lexer *in);

/* macros.c */

/* What follows DEFINE and a name. It stops with the closing brace as the next token. */
void pig_parse_macro(pig_lexer *in, pig_token name);
bool pig_sees_macro(const pig_lexer *in);
/* Reads a call, and gives a lexer of its expansion. `results` are of pig_token. */
pig_lexer *pig_expand_macro(pig_lexer *in, list results);

#endif
