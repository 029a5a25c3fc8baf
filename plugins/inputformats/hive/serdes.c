#include "serdes.h"

#include "common/files/format_settings.h"
#include "common/text/java_regex.h"

enum { MAX_STEPS = 1000000000, MAX_STACK_BYTES = 64 << 20 };

typedef const char *cut_fn(line_serde *self, mr_value line, mr_value *cells, mr_arena *memory);

struct line_serde {
    mr_task *task;
    cut_fn *cut;
    size_t columns;
    hive_text form;
    bool last_takes_rest;
    mr_value separator; /* of MultiDelimitSerDe */
    char quote;
    pcre2_code *pattern;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
};

static const char *cut_delimited(line_serde *self, mr_value line, mr_value *cells, mr_arena *memory)
{
    for (size_t i = 0; i < self->columns; i++)
        cells[i] = !line.data ? mr_null()
                   : self->last_takes_rest && i + 1 == self->columns
                       ? line
                       : hive_text_take(&self->form, 0, &line);
    return NULL;
}

static const char *cut_at_text(line_serde *self, mr_value line, mr_value *cells, mr_arena *memory)
{
    const mr_value mark = self->separator;
    const char *at = line.data;
    const char *end = at + line.size;
    for (size_t i = 0; i < self->columns; i++) {
        const char *stop = at ? memmem(at, (size_t)(end - at), mark.data, mark.size) : NULL;
        cells[i] = at ? mr_text(at, (size_t)((stop ? stop : end) - at)) : mr_null();
        at = stop ? stop + mark.size : NULL;
    }
    return NULL;
}

/* Whether opencsv takes the quote at `at` for text inside a cell. It counts characters. */
static bool is_inner_quote(mr_value line, size_t at, char separator)
{
    size_t characters = 0;
    for (size_t i = 0; i < at && characters < 3; i++)
        characters += (line.data[i] & 0xc0) != 0x80;
    return characters == 3 && line.data[at - 1] != separator && at + 1 < line.size &&
           line.data[at + 1] != separator;
}

/* As opencsv 2.3, which Hive gives one line at a time. An escape that escapes nothing is dropped.
 */
static const char *cut_csv(line_serde *self, mr_value line, mr_value *cells, mr_arena *memory)
{
    const char separator = self->form.separators[0];
    const char escape = self->form.escape;
    const char quote = self->quote;
    char *start = mr_arena_take(memory, line.size + 1);
    char *to = start;
    size_t count = 0;
    bool in_quotes = false;
    bool in_cell = false;
    for (size_t at = 0; at < line.size && count < self->columns; at++) {
        const char byte = line.data[at];
        if (MR_UNLIKELY(byte == escape || byte == quote)) {
            const bool may_escape = (in_quotes || in_cell) && at + 1 < line.size;
            const char *next = &line.data[at + 1];
            if (may_escape && (*next == quote || (byte == escape && *next == escape))) {
                *to++ = line.data[++at];
            } else if (byte != escape) {
                in_quotes = !in_quotes;
                if (!is_inner_quote(line, at, separator))
                    ;
                else if (to > start && !mr_trim(mr_text(start, (size_t)(to - start))).size)
                    to = start;
                else
                    *to++ = byte;
            }
            in_cell ^= byte != escape;
        } else if (byte == separator && !in_quotes) {
            cells[count++] = mr_text(start, (size_t)(to - start));
            start = to;
            in_cell = false;
        } else {
            *to++ = byte;
            in_cell = true;
        }
    }
    if (count < self->columns && line.size && !in_quotes)
        cells[count++] = mr_text(start, (size_t)(to - start));
    memset(cells + count, 0, (self->columns - count) * sizeof *cells);
    return in_quotes
               ? hive_null_if_lenient(self->task, self->form.rules,
                                      "a quote is not closed on its line, as OpenCSVSerde needs",
                                      &cells[count])
               : NULL;
}

static const char *cut_by_pattern(line_serde *self, mr_value line, mr_value *cells,
                                  mr_arena *memory)
{
    int result = pcre2_match(self->pattern, (PCRE2_SPTR)line.data, line.size, 0, 0, self->match,
                             self->limits);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        return "input.regex takes too long on this line; simplify it";
    const size_t *bounds = pcre2_get_ovector_pointer(self->match) + 2;
    for (size_t i = 0; i < self->columns; i++, bounds += 2)
        cells[i] = (int)i + 1 >= result || bounds[0] == PCRE2_UNSET
                       ? mr_null()
                       : mr_text(line.data + bounds[0], bounds[1] - bounds[0]);
    return result < 0 ? hive_null_if_lenient(self->task, self->form.rules,
                                             "the line does not match input.regex", cells)
                      : NULL;
}

static bool compile(line_serde *self, const char *source)
{
    char problem[JAVA_REGEX_PROBLEM_SIZE];
    self->pattern = java_regex_compile(mr_string(source), true, problem);
    if (!self->pattern)
        return mr_fail(self->task, "input.regex cannot be used: %s", problem);
    self->match = pcre2_match_data_create_from_pattern(self->pattern, NULL);
    self->limits = pcre2_match_context_create(NULL);
    if (!self->match || !self->limits)
        return mr_fail(self->task, "there is no memory for input.regex");
    pcre2_jit_compile(self->pattern, PCRE2_JIT_COMPLETE);
    pcre2_set_match_limit(self->limits, MAX_STEPS);
    self->stack = pcre2_jit_stack_create(1, MAX_STACK_BYTES, NULL);
    pcre2_jit_stack_assign(self->limits, NULL, self->stack);
    size_t groups = pcre2_get_ovector_count(self->match) - 1;
    return groups == self->columns ||
           mr_fail(self->task, "input.regex has %zu groups, but the table has %zu columns", groups,
                   self->columns);
}

line_serde *serde_open(mr_task *task, const mr_split *split, size_t columns)
{
    line_serde *self = mr_alloc(sizeof *self);
    *self = (line_serde){task, cut_delimited, columns, .form = hive_text_settings(task, split)};
    const char *pattern = mr_split_property(task, split, SETTING("regex"));
    const char *quote = mr_split_property(task, split, SETTING("quote"));
    const char *separator = mr_split_property(task, split, SETTING("separator"));
    self->last_takes_rest = format_flag(task, split, SETTING("last.takes.rest"), false);
    if (pattern) {
        self->cut = cut_by_pattern;
        compile(self, pattern);
    } else if (quote) {
        self->cut = cut_csv;
        self->quote = *quote;
    } else if (separator && *separator) {
        self->cut = cut_at_text;
        self->separator = mr_string(separator);
    }
    if (!mr_failed(task))
        return self;
    serde_close(self);
    return NULL;
}

void serde_close(line_serde *self)
{
    if (!self)
        return;
    pcre2_jit_stack_free(self->stack);
    pcre2_match_context_free(self->limits);
    pcre2_match_data_free(self->match);
    pcre2_code_free(self->pattern);
    free(self);
}

const char *serde_cut(line_serde *self, mr_value line, mr_value *cells, mr_arena *memory)
{
    return self->cut(self, mr_text(line.size ? line.data : "", line.size), cells, memory);
}

const char *serde_parse(line_serde *self, const mr_schema *schema, mr_value *cell, mr_arena *memory)
{
    if (mr_is_null(*cell))
        return NULL;
    if (self->cut == cut_delimited || self->cut == cut_at_text)
        return hive_text_parse(self->task, &self->form, schema, cell, memory);
    if (schema->id >= MR_SCHEMA_ARRAY)
        return "this SerDe reads no nested types";
    /* RegexSerDe calls Java's Boolean.valueOf. */
    if (schema->id == MR_SCHEMA_BOOLEAN) {
        *cell = mr_bool(mr_names_match(*cell, mr_string("true")));
        return NULL;
    }
    return hive_null_if_lenient(self->task, self->form.rules,
                                hive_cell_parse(self->task, schema, cell, memory), cell);
}
