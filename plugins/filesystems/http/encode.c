/* encode.c - percent-encoding, in the one form that S3's signatures allow. */
#include "base/percent.h"
#include "http/http.h"

void http_encode(mr_buffer *out, const char *text)
{
    percent_encode(out, text, "-._~", PERCENT_PATH);
}

void http_encode_path(mr_buffer *out, const char *text)
{
    percent_encode(out, text, "-._~/", PERCENT_PATH);
}
