#include "common/json/json_scan.h"

#include "base/hex.h"
#include "base/utf8.h"
#include "common/json/json.h"
#include "common/json/json_text.h"

/* An upper bound on the packed size. An item takes at least two bytes of text, counting its
 * separator. Only unclosed brackets take one, and the depth limit bounds their number. */
#define PACKED_BOUND(size) (3 * (size) + JSON_HEADER_SIZE * (size_t)(JSON_DEPTH_LIMIT + 2) + 64)

/* The byte at `end` is a control character, so only skip_blanks has to check for the end. */
typedef struct scanner {
    const char *at;
    const char *end;
    char *to;
    const char *problem;
} scanner;

MR_INLINE bool syntax_error(scanner *scan, const char *problem)
{
    scan->problem = problem;
    return false;
}

MR_INLINE void skip_blanks(scanner *scan)
{
    scan->at = json_skip_blanks(scan->at, scan->end);
}

/* The value of the \uXXXX at `text`, or -1. */
static int32_t read_code_unit(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        if (hex_digit(text[i]) < 0)
            return -1;
        unit = unit * 16 + hex_digit(text[i]);
    }
    return unit;
}

MR_INLINE bool scan_escape(scanner *scan)
{
    static const char unescaped[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    char byte = unescaped[(unsigned char)scan->at[1]];
    if (byte) {
        *scan->to++ = byte;
        scan->at += 2;
        return true;
    }
    int32_t code = read_code_unit(scan->at);
    if (code < 0)
        return syntax_error(scan, "this backslash starts no JSON escape; write it as two");
    scan->at += 6;
    int32_t low = code >> 10 == 0xd800 >> 10 ? read_code_unit(scan->at) : 0;
    if (low >= 0xdc00 && low <= 0xdfff) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        scan->at += 6;
    }
    if (json_is_escaped_byte((uint32_t)code))
        *scan->to++ = (char)(code & 0xff);
    else
        scan->to = utf8_put(scan->to, (uint32_t)code);
    return true;
}

MR_INLINE bool scan_string(scanner *scan)
{
    char *header = scan->to;
    scan->to += JSON_HEADER_SIZE;
    scan->at++;
    for (;;) {
        size_t plain = json_copy_plain(scan->to, scan->at, SIZE_MAX, false);
        scan->at += plain;
        scan->to += plain;
        if (MR_LIKELY(*scan->at == '"'))
            break;
        if (*scan->at != '\\')
            return syntax_error(scan, "a string holds a control character, which must be escaped");
        if (!scan_escape(scan))
            return false;
    }
    scan->at++;
    json_put_header(header, JSON_STRING, (size_t)(scan->to - header) - JSON_HEADER_SIZE);
    return true;
}

static const char *number_problem(const char *start)
{
    const char *first = start + (*start == '-');
    if (*first < '0' || *first > '9')
        return "expected a value: a string in double quotes, a finite number, true, false, null, "
               "an array or an object";
    return *first == '0' && first[1] >= '0' && first[1] <= '9'
               ? "a number starts with 0; drop the zero or make it a string"
               : "expected a digit";
}

MR_INLINE bool scan_number(scanner *scan)
{
    const char *start = scan->at;
    const json_kind kind = json_skip_number(&scan->at);
    if (MR_UNLIKELY(kind == JSON_NULL))
        return syntax_error(scan, number_problem(start));
    const size_t size = (size_t)(scan->at - start);
    json_put_header(scan->to, kind, size);
    scan->to += JSON_HEADER_SIZE;
    memcpy(scan->to, start, JSON_PADDING);
    if (MR_UNLIKELY(size > JSON_PADDING))
        memcpy(scan->to, start, size);
    scan->to += size;
    return true;
}

MR_INLINE bool scan_word(scanner *scan, const char *word, json_kind kind)
{
    if (memcmp(scan->at, word, strlen(word)) != 0)
        return false;
    json_put_header(scan->to, kind, 0);
    scan->to += JSON_HEADER_SIZE;
    scan->at += strlen(word);
    return true;
}

MR_INLINE bool scan_scalar(scanner *scan)
{
    if (*scan->at == '"')
        return scan_string(scan);
    if (*scan->at > '9' &&
        (scan_word(scan, "null", JSON_NULL) || scan_word(scan, "true", JSON_TRUE) ||
         scan_word(scan, "false", JSON_FALSE)))
        return true;
    return scan_number(scan);
}

/* Consumes `mark` and the blanks around it. Returns false if it is not next. */
MR_INLINE bool take(scanner *scan, char mark)
{
    if (MR_UNLIKELY(*scan->at != mark)) {
        skip_blanks(scan);
        if (*scan->at != mark)
            return false;
    }
    scan->at++;
    skip_blanks(scan);
    return true;
}

MR_INLINE bool scan_name(scanner *scan)
{
    if (MR_UNLIKELY(*scan->at != '"'))
        return syntax_error(scan,
                            "expected a name in double quotes (JSON allows no comma before a })");
    return scan_string(scan) && (take(scan, ':') || syntax_error(scan, "expected a colon"));
}

/* The arrays and objects that are open. */
typedef struct nesting {
    char **headers;
    size_t depth;
    bool in_object;
} nesting;

MR_INLINE bool open_container(scanner *scan, nesting *open)
{
    if (MR_UNLIKELY(open->depth == JSON_DEPTH_LIMIT))
        return syntax_error(scan, "arrays and objects nest more than 512 deep, which is the limit");
    open->in_object = *scan->at++ == '{';
    open->headers[open->depth++] = scan->to;
    *scan->to = open->in_object ? JSON_OBJECT : JSON_ARRAY;
    scan->to += JSON_HEADER_SIZE;
    skip_blanks(scan);
    return true;
}

MR_INLINE char closing_mark(const nesting *open)
{
    return open->in_object ? '}' : ']';
}

/* After a value, closes arrays and objects until a comma follows or none is open. */
MR_INLINE bool close_containers(scanner *scan, nesting *open)
{
    while (open->depth && !take(scan, ',')) {
        if (MR_UNLIKELY(*scan->at != closing_mark(open)))
            return syntax_error(scan, open->in_object ? "expected a comma or }"
                                                      : "expected a comma or ]");
        scan->at++;
        char *header = open->headers[--open->depth];
        json_put_header(header, (json_kind)*header, (size_t)(scan->to - header) - JSON_HEADER_SIZE);
        open->in_object = open->depth && *open->headers[open->depth - 1] == JSON_OBJECT;
    }
    return true;
}

MR_INLINE bool scan_value(scanner *scan)
{
    char *headers[JSON_DEPTH_LIMIT];
    nesting open = {.headers = headers};
    skip_blanks(scan);
    do {
        if (open.in_object && !scan_name(scan))
            return false;
        if (*scan->at == '{' || *scan->at == '[') {
            if (!open_container(scan, &open))
                return false;
            if (*scan->at != closing_mark(&open))
                continue;
        } else if (!scan_scalar(scan)) {
            return false;
        }
        if (!close_containers(scan, &open))
            return false;
    } while (open.depth);
    return true;
}

json_problem json_pack_first(const char *text, size_t size, mr_buffer *out)
{
    if (MR_UNLIKELY(size > UINT32_MAX / 4))
        return (json_problem){"the value is longer than 1 GB, which is the limit", 0};
    scanner scan = {text, text + size, mr_buffer_reserve(out, PACKED_BOUND(size)), NULL};
    if (MR_LIKELY(scan_value(&scan)))
        out->size = (size_t)(scan.to - out->data);
    else if (scan.at >= scan.end)
        return (json_problem){"the value is cut short", size};
    return (json_problem){scan.problem, (size_t)(scan.at - text)};
}

json_problem json_pack_padded(const char *text, size_t size, mr_buffer *out)
{
    const size_t start = out->size;
    json_problem found = json_pack_first(text, size, out);
    if (MR_LIKELY(found.at == size) || found.what)
        return found;
    found.at = (size_t)(json_skip_blanks(text + found.at, text + size) - text);
    if (found.at < size) {
        found.what = "more text follows the value; remove it";
        out->size = start;
    }
    return found;
}

json_problem json_pack_copy(const char *text, size_t size, mr_buffer *out)
{
    char small[1024];
    char *padded = size + JSON_PADDING <= sizeof small ? small : mr_alloc(size + JSON_PADDING);
    if (size)
        memcpy(padded, text, size);
    memset(padded + size, 0, JSON_PADDING);
    json_problem problem = json_pack_padded(padded, size, out);
    if (padded != small)
        free(padded);
    return problem;
}

bool json_pack_text(mr_task *task, const char *text, size_t size, mr_buffer *out)
{
    json_problem problem = json_pack_copy(text, size, out);
    return !problem.what || mr_fail(task, "JSON byte %zu: %s", problem.at + 1, problem.what);
}

static bool print_item(json_item item, int depth, mr_buffer *out);

/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited */
static bool print_container(json_item whole, int depth, mr_buffer *out)
{
    bool is_object = whole.kind == JSON_OBJECT;
    const char *at = whole.data;
    const char *end = at + whole.size;
    size_t count = 0;
    mr_buffer_push(out, is_object ? '{' : '[');
    for (json_item item; json_next(&at, end, &item); count++) {
        if (count)
            mr_buffer_push(out, is_object && count % 2 ? ':' : ',');
        if (!print_item(item, depth + 1, out))
            return false;
    }
    mr_buffer_push(out, is_object ? '}' : ']');
    return at == end && !(is_object && count % 2);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool print_item(json_item item, int depth, mr_buffer *out)
{
    static const char *const words[] = {"null", "false", "true"};
    if (item.kind >= JSON_ARRAY)
        return depth < JSON_DEPTH_LIMIT && print_container(item, depth, out);
    if (item.kind == JSON_STRING)
        json_append_string(out, item.data, item.size);
    else if (item.kind >= JSON_INTEGER)
        mr_buffer_append(out, item.data, item.size);
    else
        mr_buffer_append(out, words[item.kind], strlen(words[item.kind]));
    return true;
}

bool json_print(mr_task *task, json_item item, mr_buffer *out)
{
    return print_item(item, 0, out) ||
           mr_fail(task, "a JSON value is damaged, or nests more than %d deep", JSON_DEPTH_LIMIT);
}
