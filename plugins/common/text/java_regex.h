/* java_regex.h - Java's regular expressions, run by PCRE2. Its users link that. */
#ifndef COMMON_JAVA_REGEX_H
#define COMMON_JAVA_REGEX_H

#include <mr.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { JAVA_REGEX_PROBLEM_SIZE = 200 };

/* With `is_whole`, it matches only all of a text. Returns NULL and sets `problem` for a bad one. */
pcre2_code *java_regex_compile(mr_value source, bool is_whole,
                               char problem[JAVA_REGEX_PROBLEM_SIZE]);

/* A pattern that a property holds. Starts zeroed. */
typedef struct java_regex {
    const char *property;
    pcre2_code *code;
    pcre2_match_data *match;
} java_regex;

bool java_regex_open(mr_task *task, java_regex *self, const char *property, bool is_whole);
bool java_regex_find(mr_task *task, const java_regex *self, mr_value text, size_t from);
void java_regex_close(java_regex *self);

#endif
