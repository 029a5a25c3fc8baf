#include "query/sql/lexer.h"

#include "query/plan/java_escapes.h"

#include <ctype.h>
#include <strings.h>

enum { MAX_SHOWN_BYTES = 40 };

/* The words that would be misread as a column or as an alias without AS. Hive reserves more. */
static const char reserved_words[] =
    " all and anti as between by case cluster cross distinct distribute else end except exists "
    "false"
    " from full group having in inner insert intersect into is join lateral left like limit minus"
    " natural not null offset on or order outer qualify regexp right rlike select semi sort"
    " tablesample then true union using values when where window with ";

typedef struct lexer {
    query *q;
    sql_text *text;
    const char *start; /* of the statement */
    bool is_command;   /* it takes paths or free text, which may hold what starts a comment */
} lexer;

static void advance(lexer *self, size_t bytes)
{
    sql_text *text = self->text;
    for (; bytes; bytes--, text->next++) {
        if (*text->next == '\n')
            text->place = (position){text->place.line + 1, 1};
        else if ((*text->next & 0xc0) != 0x80)
            text->place.column++;
    }
    if (text->next - self->start > MAX_QUERY_BYTES)
        query_fail(self->q, text->place,
                   "a statement may have at most %d MB; put its data in a file",
                   MAX_QUERY_BYTES >> 20);
}

static void skip_blanks(lexer *self)
{
    for (;;) {
        const char *at = self->text->next;
        if (isspace((unsigned char)*at)) {
            advance(self, 1);
        } else if (at[0] == '-' && at[1] == '-' &&
                   (!self->is_command || isspace((unsigned char)at[-1]))) {
            advance(self, strcspn(at, self->is_command ? ";\r\n" : "\r\n"));
        } else if (at[0] == '/' && at[1] == '*' && !self->is_command) {
            const char *end = strstr(at + 2, "*/");
            if (!end)
                query_fail(self->q, self->text->place, "this comment has no end; add */");
            advance(self, (size_t)(end + 2 - at));
        } else {
            return;
        }
    }
}

/* Undoes the escape after a backslash, as Hive does, and moves both pointers past it. */
static void unescape(const char **from, char **to)
{
    static const char letters[] = "0bnrtZ";
    static const char meanings[] = "\0\b\n\r\t\032";
    const char *at = *from;
    if (unescape_unicode(from, to))
        return;
    if ((*at == '0' || *at == '1') && strspn(at, "01234567") >= 3) {
        *from += 3;
        *(*to)++ = (char)((at[0] - '0') << 6 | (at[1] - '0') << 3 | (at[2] - '0'));
    } else {
        const char *letter = strchr(letters, *at);
        if (*at == '%' || *at == '_')
            *(*to)++ = '\\'; /* for LIKE */
        *(*to)++ = *(letter ? &meanings[letter - letters] : at);
        ++*from;
    }
}

static void read_quoted(lexer *self, token *read)
{
    const char *start = self->text->next;
    char quote = *start;
    bool is_name = quote == '`';
    const char *end = start + 1;
    while (*end && (*end != quote || (is_name && end[1] == quote)))
        end += end[1] && *end == (is_name ? quote : '\\') ? 2 : 1;
    if (!*end)
        query_fail(self->q, read->place, "this %s has no end; add a %c",
                   is_name ? "name" : "string", quote);
    advance(self, (size_t)(end + 1 - start));

    char *text = query_alloc(self->q, (size_t)(end - start));
    char *to = text;
    for (const char *at = start + 1; at < end;) {
        char c = *at++;
        if (!is_name && c == '\\')
            unescape(&at, &to);
        else
            *to++ = c;
        at += is_name && c == quote;
    }
    read->kind = is_name ? TOKEN_BACKQUOTED : TOKEN_STRING;
    read->text = text;
    read->size = (size_t)(to - text);
}

static size_t word_length(const char *at)
{
    size_t size = 0;
    while (isalnum((unsigned char)at[size]) || at[size] == '_' || at[size] & 0x80)
        size++;
    return size;
}

/* 0 if it is a word that starts with digits, such as 30days. */
static size_t number_length(const char *at)
{
    static const char digits[] = "0123456789";
    size_t size = strspn(at, digits);
    if (at[size] == '.')
        size += 1 + strspn(at + size + 1, digits);
    if (tolower((unsigned char)at[size]) == 'e') {
        size_t sign = at[size + 1] == '+' || at[size + 1] == '-';
        size_t exponent = strspn(at + size + 1 + sign, digits);
        size += exponent ? 1 + sign + exponent : 0;
    }
    size_t suffix = word_length(at + size);
    bool has_type = suffix == 1 ? strchr("YSLDFysldf", at[size]) != NULL
                                : suffix == 2 && strncasecmp(at + size, "bd", 2) == 0;
    return suffix && !has_type ? 0 : size + suffix;
}

static size_t symbol_length(const char *at)
{
    static const char *const longer[] = {"<=>", "<=", ">=", "<>", "!=", "==", "||", "\\;"};
    for (size_t i = 0; i < sizeof longer / sizeof *longer; i++)
        if (strncmp(at, longer[i], strlen(longer[i])) == 0)
            return strlen(longer[i]);
    return 1;
}

static token read_token(lexer *self)
{
    skip_blanks(self);
    const char *at = self->text->next;
    token read = {.place = self->text->place, .source = at, .text = ""};
    if (*at == '\'' || *at == '"' || *at == '`') {
        read_quoted(self, &read);
        return read;
    }
    if (!*at || *at == ';') {
        advance(self, *at != 0);
        return read;
    }
    if (isdigit((unsigned char)at[*at == '.']) && (read.size = number_length(at)))
        read.kind = TOKEN_NUMBER;
    else if ((read.size = word_length(at)))
        read.kind = TOKEN_WORD;
    else
        read.kind = TOKEN_SYMBOL, read.size = symbol_length(at);
    advance(self, read.size);
    read.text = query_string(self->q, at, read.size);
    return read;
}

static bool starts_command(const token *first)
{
    static const char *const commands[] = {"SET", "ADD", "DELETE", "DFS", "SOURCE"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (first->kind == TOKEN_WORD && strcasecmp(first->text, commands[i]) == 0)
            return true;
    return false;
}

parser parser_open(query *q, sql_text *text)
{
    lexer self = {q, text, text->next, false};
    list read = {0};
    for (token_kind last = TOKEN_WORD; last != TOKEN_END;) {
        token next = read_token(&self);
        self.is_command |= !read.count && starts_command(&next);
        list_add(q, &read, query_copy(q, &next, sizeof next));
        last = next.kind;
    }
    token *tokens = query_alloc(q, read.count * sizeof *tokens);
    for (size_t i = 0; i < read.count; i++)
        tokens[i] = *(token *)read.items[i];
    return (parser){.q = q, .next = tokens};
}

/* How many tokens match `words`: all, or 0. */
static size_t matching_tokens(const parser *p, const char *words)
{
    for (const token *each = p->next;; each++) {
        size_t size = strcspn(words, " ");
        if ((each->kind != TOKEN_WORD && each->kind != TOKEN_SYMBOL) || each->size != size ||
            strncasecmp(each->text, words, size) != 0)
            return 0;
        if (!words[size])
            return (size_t)(each + 1 - p->next);
        words += size + 1;
    }
}

bool parser_sees(const parser *p, const char *words)
{
    return matching_tokens(p, words) > 0;
}

bool parser_accept(parser *p, const char *words)
{
    size_t count = matching_tokens(p, words);
    p->next += count;
    return count > 0;
}

void parser_expect(parser *p, const char *words)
{
    if (!parser_accept(p, words))
        parser_fail(p,
                    isalpha((unsigned char)*words) ? words : query_format(p->q, "\"%s\"", words));
}

void parser_fail(const parser *p, const char *what)
{
    if (p->next->kind == TOKEN_END)
        query_fail(p->q, p->next->place, "expected %s, but the statement ends here", what);
    query_fail(p->q, p->next->place, "expected %s, but found \"%.*s\"", what, MAX_SHOWN_BYTES,
               p->next->text);
}

void parser_refuse(const parser *p, const char *words)
{
    if (parser_sees(p, words))
        query_fail(p->q, p->next->place, "%s is not supported", words);
}

bool parser_sees_name(const parser *p)
{
    const token *next = p->next;
    if (next->kind != TOKEN_WORD)
        return next->kind == TOKEN_BACKQUOTED;
    for (const char *at = reserved_words; (at = strcasestr(at, next->text)); at++)
        if (at[-1] == ' ' && at[next->size] == ' ')
            return false;
    return true;
}

const char *parse_name(parser *p)
{
    if (!parser_sees_name(p))
        parser_fail(p,
                    p->next->kind == TOKEN_WORD ? "a name (a keyword needs backquotes)" : "a name");
    return p->next++->text;
}

const char *parse_any_name(parser *p)
{
    bool is_name = p->next->kind == TOKEN_WORD || *p->next->source == '"';
    return is_name ? p->next++->text : parse_name(p);
}

list parse_names(parser *p)
{
    list names = {0};
    do
        list_add(p->q, &names, parse_any_name(p));
    while (parser_accept(p, ","));
    return names;
}

const token *parse_string(parser *p)
{
    if (p->next->kind != TOKEN_STRING)
        parser_fail(p, "a string in quotes");
    return p->next++;
}

int64_t parse_count(parser *p)
{
    int64_t count;
    if (p->next->kind != TOKEN_NUMBER || !mr_parse_long(mr_string(p->next->text), &count))
        parser_fail(p, "a whole number");
    p->next++;
    return count;
}

void parser_enter(parser *p)
{
    query_count_node(p->q, p->next->place, ++p->depth);
}

void parser_leave(parser *p)
{
    p->depth--;
}
