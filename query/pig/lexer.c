#include "query/pig/lexer.h"

#include "query/plan/java_escapes.h"

#include <ctype.h>
#include <strings.h>

const char *pig_quoted_end(const char *at)
{
    if (at[0] == '-' && at[1] == '-')
        return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*')
        return (at = strstr(at + 2, "*/")) ? at + 2 : NULL;
    char quote = *at;
    if (quote != '\'' && quote != '`')
        return at;
    for (at++; *at && *at != quote; at++)
        at += *at == '\\' && at[1];
    return *at ? at + 1 : NULL;
}

size_t pig_name_size(const char *at)
{
    size_t size = 0;
    while (isalpha((unsigned char)at[size]) || at[size] == '_' ||
           (size && isdigit((unsigned char)at[size])))
        size++;
    return size;
}

void pig_skip_to(pig_lexer *self, const char *end)
{
    for (; self->at < end && !self->is_expansion; self->at++) {
        if (*self->at == '\n')
            self->place = (position){self->place.line + 1, 1};
        else
            self->place.column += (*self->at & 0xc0) != 0x80;
    }
    self->at = end;
}

static const char *closed_end(const pig_lexer *self)
{
    const char *end = pig_quoted_end(self->at);
    if (!end)
        query_fail(self->q, self->place, "this %s is never closed",
                   *self->at == '/' ? "comment" : "quote");
    return end;
}

void pig_skip_blanks(pig_lexer *self)
{
    for (const char *start = NULL; start != self->at;) {
        start = self->at;
        pig_skip_to(self, start + strspn(start, " \t\r\n\f"));
        if (*self->at == '-' || *self->at == '/')
            pig_skip_to(self, closed_end(self));
    }
}

static const char *past_mark(const char *at, int *scope)
{
    char *end;
    long number = strtol(at + 1, &end, 10);
    *scope = (int)number;
    return end + (*end == *PIG_SCOPE_MARK);
}

/* Undoes the escape after a backslash, and moves both pointers past it. */
static void unescape(const pig_lexer *self, const char **from, char **to)
{
    static const char letters[] = "tnrbf\\'\"";
    static const char meanings[] = "\t\n\r\b\f\\'\"";
    if (unescape_unicode(from, to))
        return;
    const char *letter = strchr(letters, *(*from)++);
    if (!letter)
        query_fail(self->q, self->place,
                   "this string has an unknown escape; write \\\\ for a backslash");
    *(*to)++ = meanings[letter - letters];
}

static void copy_text(const pig_lexer *self, const char *at, const char *end, pig_token *token)
{
    char *text = query_alloc(self->q, (size_t)(end - at) + 1);
    token->text = text;
    while (at < end) {
        if (*at == *PIG_SCOPE_MARK && self->scope) {
            at = past_mark(at, &token->scope);
        } else if (*at == '\\' && token->kind == PIG_STRING) {
            at++;
            unescape(self, &at, &text);
        } else {
            *text++ = *at++;
        }
    }
    token->size = (size_t)(text - token->text);
}

static const char *word_end(const pig_lexer *self, const char *at)
{
    for (int scope;;) {
        if (isalnum((unsigned char)*at) || *at == '_')
            at++;
        else if (*at == *PIG_SCOPE_MARK && self->scope)
            at = past_mark(at, &scope);
        else if (at[0] == ':' && at[1] == ':' && pig_name_size(at + 2))
            at += 2;
        else
            return at;
    }
}

static const char *number_end(const char *at)
{
    static const char digits[] = "0123456789";
    at += strspn(at, digits);
    if (at[0] == '.' && at[1] != '.')
        at += 1 + strspn(at + 1, digits);
    if ((*at == 'e' || *at == 'E') && (at[1] == '-' || at[1] == '+'))
        at += 2;
    while (isalnum((unsigned char)*at))
        at++;
    return at;
}

static const char *token_end(const pig_lexer *self, pig_token_kind *kind)
{
    const char *at = self->at;
    *kind = !*at                                          ? PIG_END
            : pig_name_size(at)                           ? PIG_WORD
            : *at == '\''                                 ? PIG_STRING
            : *at == '`'                                  ? PIG_COMMAND
            : *at == '$' && isdigit((unsigned char)at[1]) ? PIG_POSITION
            : isdigit((unsigned char)at[*at == '.'])      ? PIG_NUMBER
                                                          : PIG_SYMBOL;
    switch (*kind) {
    case PIG_END:
        return at;
    case PIG_WORD:
        return word_end(self, at);
    case PIG_NUMBER:
        return number_end(at);
    case PIG_POSITION:
        return at + 1 + strspn(at + 1, "0123456789");
    case PIG_SYMBOL:
        if ((strchr("=!<>", *at) && at[1] == '=') || (*at == '.' && at[1] == '.') ||
            (*at == '=' && at[1] == '>'))
            return at + 2;
        do
            at++;
        while ((*at & 0xc0) == 0x80);
        return at;
    default:
        return closed_end(self);
    }
}

pig_token pig_advance(pig_lexer *self)
{
    pig_token taken = self->next;
    pig_skip_blanks(self);
    pig_token *next = &self->next;
    *next = (pig_token){.source = self->at, .place = self->place, .scope = self->scope};
    const char *end = token_end(self, &next->kind);
    bool is_quoted = next->kind == PIG_STRING || next->kind == PIG_COMMAND;
    copy_text(self, self->at + (is_quoted || next->kind == PIG_POSITION), end - is_quoted, next);
    pig_skip_to(self, end);
    return taken;
}

bool pig_sees(const pig_lexer *self, const char *text)
{
    return (self->next.kind == PIG_WORD || self->next.kind == PIG_SYMBOL) &&
           strcasecmp(self->next.text, text) == 0;
}

bool pig_second_is(const pig_lexer *self, const char *text)
{
    pig_lexer ahead = *self;
    pig_advance(&ahead);
    return pig_sees(&ahead, text);
}

bool pig_accept(pig_lexer *self, const char *text)
{
    if (!pig_sees(self, text))
        return false;
    pig_advance(self);
    return true;
}

void pig_refuse(const pig_lexer *self, const char *expected)
{
    if (self->next.kind == PIG_END)
        query_fail(self->q, self->next.place, "expected %s, but the script ends", expected);
    query_fail(self->q, self->next.place, "expected %s, but got %s%.40s%s", expected,
               self->next.kind == PIG_POSITION ? "\"$" : "\"", self->next.text, "\"");
}

void pig_expect(pig_lexer *self, const char *text)
{
    if (!pig_accept(self, text))
        pig_refuse(self,
                   isalpha((unsigned char)*text) ? text : query_format(self->q, "\"%s\"", text));
}

pig_token pig_take(pig_lexer *self, pig_token_kind kind, const char *expected)
{
    if (self->next.kind != kind)
        pig_refuse(self, expected);
    return pig_advance(self);
}
