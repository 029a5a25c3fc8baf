#include "encryption.h"

#include "base/environment.h"
#include "base/scoped.h"
#include "common/text/base64.h"

#include <jansson.h>
#include <openssl/evp.h>
#include <strings.h>

#define HEADER "x-amz-server-side-encryption"

enum { CUSTOMER_KEY_SIZE = 32, CUSTOMER_KEY_DIGITS = 44 };

static char *base64(const void *data, size_t size)
{
    mr_buffer text = {0};
    append_base64(&text, mr_bytes(data, size));
    mr_buffer_push(&text, '\0');
    return text.data;
}

char *base64_md5(const void *data, size_t size)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned digest_size = 0;
    EVP_Digest(size ? data : "", size, digest, &digest_size, EVP_md5(), NULL);
    return base64(digest, digest_size);
}

/* A new string, empty if neither name is set. A bucket's own setting wins under either name. */
static char *option(const s3_path *where, const char *name, const char *old_name)
{
    SCOPED_FREE char *own = mr_format("fs.s3a.bucket.%s.%s", where->bucket, name);
    SCOPED_FREE char *own_old = mr_format("fs.s3a.bucket.%s.%s", where->bucket, old_name);
    const char *value = s3_path_option(where, name);
    if (!value || (!*mr_property(where->task, own, "") && *mr_property(where->task, own_old, "")))
        value = s3_path_option(where, old_name);
    const mr_value trimmed = mr_trim(mr_string(value ? value : ""));
    return mr_copy(trimmed.data, trimmed.size);
}

static bool add_customer_key(const s3_path *where, bool copies, words *headers)
{
    const char *digits = environment_or(CUSTOMER_KEY_VARIABLE, "");
    unsigned char key[CUSTOMER_KEY_DIGITS];
    if (strlen(digits) != CUSTOMER_KEY_DIGITS ||
        EVP_DecodeBlock(key, (const unsigned char *)digits, CUSTOMER_KEY_DIGITS) < 0)
        return mr_fail(where->task,
                       "%s: SSE-C needs its key in the variable " CUSTOMER_KEY_VARIABLE
                       ", as 32 bytes in base64",
                       where->path);
    SCOPED_FREE char *digest = base64_md5(key, CUSTOMER_KEY_SIZE);
    for (int i = 0; i <= copies; i++) {
        const char *prefix = i ? "x-amz-copy-source-server-side-encryption" : HEADER;
        words_printf(headers, "%s-customer-algorithm: AES256", prefix);
        words_printf(headers, "%s-customer-key: %s", prefix, digits);
        words_printf(headers, "%s-customer-key-MD5: %s", prefix, digest);
    }
    return true;
}

/* The setting is NAME=VALUE,... and the header is a JSON object in base64. */
static bool add_context(const s3_path *where, words *headers)
{
    const char *given = s3_path_option(where, "encryption.context");
    if (!given)
        return true;
    json_t *context = json_object();
    bool ok = true;
    for (mr_value rest = mr_string(given), pair, name; ok && mr_next_field(&rest, ',', &pair);) {
        ok = memchr(pair.data, '=', pair.size) && mr_next_field(&pair, '=', &name);
        name = mr_trim(ok ? name : pair);
        pair = mr_trim(pair);
        SCOPED_FREE char *key = mr_copy(name.data, name.size);
        ok = ok && json_object_set_new(context, key, json_stringn(pair.data, pair.size)) == 0;
    }
    SCOPED_FREE char *text = ok ? json_dumps(context, JSON_COMPACT) : NULL;
    json_decref(context);
    if (!text)
        return mr_fail(where->task, "fs.s3a.encryption.context must be like team=a,project=b");
    SCOPED_FREE char *encoded = base64(text, strlen(text));
    words_printf(headers, HEADER "-context: %s", encoded);
    return true;
}

bool encryption_add_headers(const s3_path *where, bool creates, bool copies, words *headers)
{
    SCOPED_FREE char *method =
        option(where, "encryption.algorithm", "server-side-encryption-algorithm");
    if (strcasecmp(method, "SSE-C") == 0)
        return add_customer_key(where, copies, headers);
    const char *value = strcasecmp(method, "AES256") == 0     ? "AES256"
                        : strcasecmp(method, "SSE-KMS") == 0  ? "aws:kms"
                        : strcasecmp(method, "DSSE-KMS") == 0 ? "aws:kms:dsse"
                                                              : NULL;
    /* A read must fail too: what a client has encrypted would come back as it is stored. */
    if (!value)
        return !*method || mr_fail(where->task,
                                   "%s: fs.s3a.encryption.algorithm is %s, but only AES256, "
                                   "SSE-KMS, DSSE-KMS and SSE-C are supported",
                                   where->path, method);
    if (creates)
        words_printf(headers, HEADER ": %s", value);
    if (!creates || *value == 'A')
        return true;
    SCOPED_FREE char *key = option(where, "encryption.key", "server-side-encryption.key");
    if (*key)
        words_printf(headers, HEADER "-aws-kms-key-id: %s", key);
    return add_context(where, headers);
}
