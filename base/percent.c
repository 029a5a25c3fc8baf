#include "base/percent.h"

#include "base/hex.h"

void percent_encode(mr_buffer *out, const char *text, const char *plain, percent_style style)
{
    for (; *text; text++) {
        const char c = *text;
        if (((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c >= '0' && c <= '9') || strchr(plain, c))
            mr_buffer_push(out, c);
        else if (c == ' ' && style == PERCENT_FORM)
            mr_buffer_push(out, '+');
        else
            mr_buffer_printf(out, "%%%02X", (unsigned char)c);
    }
    *mr_buffer_reserve(out, 1) = '\0';
}

char *percent_decode(char *to, mr_value text, percent_style style)
{
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        if (*at == '%' && end - at > 2 && hex_digit(at[1]) >= 0 && hex_digit(at[2]) >= 0) {
            *to++ = (char)(hex_digit(at[1]) * 16 + hex_digit(at[2]));
            at += 2;
        } else {
            *to++ = (char)(*at == '+' && style == PERCENT_FORM ? ' ' : *at);
        }
    }
    return to;
}
