#include "common/text/java_regex.h"

#include "base/scoped.h"
#include "common/text/java_pattern.h"

#include <stdio.h>

pcre2_code *java_regex_compile(mr_value source, bool is_whole,
                               char problem[JAVA_REGEX_PROBLEM_SIZE])
{
    SCOPED(mr_buffer_free) mr_buffer text = {0};
    mr_buffer_printf(&text, "(*LF)");
    const char *refusal = java_pattern_translate(source, &text);
    if (refusal) {
        snprintf(problem, JAVA_REGEX_PROBLEM_SIZE, "%s", refusal);
        return NULL;
    }
    uint32_t options =
        PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | (is_whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
    int error;
    size_t offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text.data, text.size, options, &error, &offset, NULL);
    if (!code)
        pcre2_get_error_message(error, (PCRE2_UCHAR *)problem, JAVA_REGEX_PROBLEM_SIZE);
    return code;
}

bool java_regex_open(mr_task *task, java_regex *self, const char *property, bool is_whole)
{
    const char *source = mr_property(task, property, NULL);
    char problem[JAVA_REGEX_PROBLEM_SIZE] = "it is not set";
    *self = (java_regex){.property = property};
    if (!source || !(self->code = java_regex_compile(mr_string(source), is_whole, problem)))
        return mr_fail(task, "%s cannot be used: %s", property, problem);
    pcre2_jit_compile(self->code, PCRE2_JIT_COMPLETE);
    self->match = pcre2_match_data_create_from_pattern(self->code, NULL);
    return self->match || mr_fail(task, "there is no memory for %s", property);
}

bool java_regex_find(mr_task *task, const java_regex *self, mr_value text, size_t from)
{
    PCRE2_SPTR data = (PCRE2_SPTR)(text.size ? text.data : "");
    int result = pcre2_match(self->code, data, text.size, from, 0, self->match, NULL);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) /* the interpreter keeps its stack on the heap */
        result = pcre2_match(self->code, data, text.size, from, PCRE2_NO_JIT, self->match, NULL);
    if (result < PCRE2_ERROR_NOMATCH)
        mr_fail(task, "%s backtracks too much on this record; simplify it", self->property);
    return result >= 0;
}

void java_regex_close(java_regex *self)
{
    pcre2_match_data_free(self->match);
    pcre2_code_free(self->code);
    *self = (java_regex){0};
}
