/* java_escapes.h - the escape \uXXXX, which strings have in both HiveQL and Pig. */
#ifndef QUERY_JAVA_ESCAPES_H
#define QUERY_JAVA_ESCAPES_H

#include "base/hex.h"
#include "base/utf8.h"

/* The UTF-16 unit of a uXXXX at `at`, or -1. */
static inline long escaped_unit(const char *at)
{
    long unit = *at == 'u' ? 0 : -1;
    for (int i = 1; unit >= 0 && i <= 4; i++)
        unit = hex_digit(at[i]) < 0 ? -1 : unit << 4 | hex_digit(at[i]);
    return unit;
}

/* If such an escape follows a backslash at *from, writes it as UTF-8 and moves both pointers. As in
 * Java, two surrogates make one character, and one alone becomes a question mark. */
static inline bool unescape_unicode(const char **from, char **to)
{
    long code = escaped_unit(*from);
    if (code < 0)
        return false;
    *from += 5;
    long low = **from == '\\' ? escaped_unit(*from + 1) : -1;
    if (code >> 10 == 0x36 && low >> 10 == 0x37) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        *from += 6;
    }
    *to = utf8_put(*to, code >> 11 == 0x1b ? '?' : (uint32_t)code);
    return true;
}

#endif
