#include "path.h"

#include "base/environment.h"
#include "base/scoped.h"
#include "common/files/delegation.h"
#include "profile.h"

#include <strings.h>

#define LOWER_CASE_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

/* What AWS's variables and files say. Any of it may be NULL. */
typedef struct account {
    profile profile;
    const char *access_key;
    const char *secret_key;
    const char *token;
    const char *process;
    const char *region;
    const char *endpoint;
    const char *ca_bundle;
} account;

static const char *either(const char *first, const char *second)
{
    return first && *first ? first : second;
}

static char *copy_or_null(const char *text)
{
    return text ? mr_copy(text, strlen(text)) : NULL;
}

static bool is_made_of(const char *text, const char *allowed)
{
    return *text && !text[strspn(text, allowed)];
}

static bool account_load(mr_task *task, account *out)
{
    *out = (account){0};
    if (!profile_load(task, &out->profile))
        return false;
    const profile *file = &out->profile;
    out->access_key = environment_or("AWS_ACCESS_KEY_ID", NULL);
    out->secret_key = environment_or("AWS_SECRET_ACCESS_KEY", NULL);
    if (out->access_key || out->secret_key) {
        out->token = environment_or("AWS_SESSION_TOKEN", NULL);
    } else if (!profile_value(file, "role_arn")) {
        out->access_key = profile_value(file, "aws_access_key_id");
        out->secret_key = profile_value(file, "aws_secret_access_key");
        out->token = profile_value(file, "aws_session_token");
        out->process = out->access_key ? NULL : profile_value(file, "credential_process");
    }
    out->region = environment_or(
        "AWS_REGION", environment_or("AWS_DEFAULT_REGION", profile_value(file, "region")));
    const char *endpoint =
        either(profile_value(file, "s3.endpoint_url"), profile_value(file, "endpoint_url"));
    out->endpoint =
        environment_or("AWS_ENDPOINT_URL_S3", environment_or("AWS_ENDPOINT_URL", endpoint));
    out->ca_bundle = environment_or("AWS_CA_BUNDLE", profile_value(file, "ca_bundle"));
    return true;
}

static char *option_name(const s3_path *self, const char *option)
{
    char *specific = mr_format("fs.s3a.bucket.%s.%s", self->bucket, option);
    if (*mr_property(self->task, specific, ""))
        return specific;
    free(specific);
    return mr_format("fs.s3a.%s", option);
}

const char *s3_path_option(const s3_path *self, const char *option)
{
    SCOPED_FREE char *key = option_name(self, option);
    return either(mr_property(self->task, key, NULL), NULL);
}

bool s3_path_option_is_on(const s3_path *self, const char *option, bool fallback)
{
    SCOPED_FREE char *key = option_name(self, option);
    return mr_property_bool(self->task, key, fallback);
}

static bool split_path(s3_path *self)
{
    const char *bucket = strstr(self->path, "://") + 3;
    size_t size = strcspn(bucket, "/");
    if (strcspn(bucket, ":@") < size)
        return mr_fail(self->task, "an S3 path is s3://BUCKET/KEY, with no credentials or port in "
                                   "it; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and "
                                   "AWS_ENDPOINT_URL for a server other than Amazon's");
    self->bucket = mr_copy(bucket, size);
    const char *key = bucket + size + strspn(bucket + size, "/");
    size = strlen(key);
    while (size && key[size - 1] == '/')
        size--;
    self->key = mr_copy(key, size);
    return (is_made_of(self->bucket, LOWER_CASE_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ.-_") &&
            *self->bucket != '.') ||
           mr_fail(self->task, "%s names no bucket; write s3://BUCKET/KEY", self->path);
}

static bool choose_credentials(s3_path *self, const account *from)
{
    if (strstr(either(s3_path_option(self, "aws.credentials.provider"), ""), "Anonymous") &&
        !strchr(s3_path_option(self, "aws.credentials.provider"), ','))
        return true;
    self->renewer = copy_or_null(environment_or(RENEWAL_FILE_VARIABLE, NULL) ? "" : from->process);
    if (self->renewer)
        return true;
    self->access_key = copy_or_null(from->access_key);
    self->secret_key = copy_or_null(from->secret_key);
    self->token = copy_or_null(from->token);
    if (self->access_key && self->secret_key)
        return true;
    if (self->access_key || self->secret_key)
        return mr_fail(self->task,
                       "%s: an access key and its secret go together, but %s is not set",
                       self->path,
                       self->access_key ? "AWS_SECRET_ACCESS_KEY (aws_secret_access_key)"
                                        : "AWS_ACCESS_KEY_ID (aws_access_key_id)");
    return mr_fail(self->task,
                   "%s: there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
                   "or put keys under [%s] in ~/.aws/credentials. Keys in Hadoop properties are "
                   "not used. For a role or SSO, use a second profile with `credential_process = "
                   "aws configure export-credentials --profile NAME`",
                   self->path, from->profile.name);
}

/* Amazon's hosts end in REGION.amazonaws.com, or in s3.amazonaws.com for the first region. */
static char *region_in(const char *host)
{
    const char *end = strstr(host, ".amazonaws.com");
    if (end && end - host > 5 && strncmp(end - 5, ".vpce", 5) == 0)
        end -= 5;
    const char *dot = end ? memrchr(host, '.', (size_t)(end - host)) : NULL;
    return dot && memchr(dot, '-', (size_t)(end - dot)) ? mr_copy(dot + 1, (size_t)(end - dot - 1))
                                                        : NULL;
}

static bool choose_region(s3_path *self, const account *from, const char *host)
{
    self->region = copy_or_null(s3_path_option(self, "endpoint.region"));
    if (!self->region && host)
        self->region = region_in(host);
    if (!self->region)
        self->region = copy_or_null(either(from->region, "us-east-1"));
    return is_made_of(self->region, LOWER_CASE_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_") ||
           mr_fail(self->task,
                   "%s: \"%s\" is not a region; set AWS_REGION to one such as eu-west-1",
                   self->path, self->region);
}

static bool choose_address(s3_path *self, const account *from)
{
    const char *host = either(s3_path_option(self, "endpoint"), from->endpoint);
    bool secure = s3_path_option_is_on(self, "connection.ssl.enabled", true);
    if (host && (strncasecmp(host, "http://", 7) == 0 || strncasecmp(host, "https://", 8) == 0)) {
        secure = host[4] != ':';
        host = strchr(host, ':') + 3;
    }
    if (host && (!*host || *host == '/' || strpbrk(host, "@?# ") || strstr(host, "://")))
        return mr_fail(self->task,
                       "%s: the endpoint must look like https://HOST[:PORT], with no "
                       "credentials in it",
                       self->path);
    if (!choose_region(self, from, host))
        return false;
    SCOPED_FREE char *server = host ? copy_or_null(host)
                                    : mr_format("s3.%s.amazonaws.com%s", self->region,
                                                strncmp(self->region, "cn-", 3) == 0 ? ".cn" : "");
    for (size_t size = strlen(server); server[size - 1] == '/'; size--)
        server[size - 1] = '\0';
    /* Amazon's wildcard certificates cover one label, so a bucket with dots cannot go in
     * the host. */
    bool fits_host =
        strstr(server, ".amazonaws.com") && is_made_of(self->bucket, LOWER_CASE_AND_DIGITS "-");
    const char *scheme = secure ? "https" : "http";
    self->url = s3_path_option_is_on(self, "path.style.access", !fits_host)
                    ? mr_format("%s://%s/%s", scheme, server, self->bucket)
                    : mr_format("%s://%s.%s", scheme, self->bucket, server);
    return true;
}

bool s3_path_resolve(mr_task *task, const char *path, s3_path *out)
{
    *out = (s3_path){.task = task, .path = copy_or_null(path)};
    account from = {0};
    bool ok = split_path(out) && account_load(task, &from) && choose_credentials(out, &from) &&
              choose_address(out, &from);
    out->ca_bundle =
        copy_or_null(either(mr_property(task, "mrjob.store.ca.bundle", NULL), from.ca_bundle));
    out->requester_pays = ok && s3_path_option_is_on(out, "requester.pays.enabled", false);
    out->always_sends_md5 = ok && s3_path_option_is_on(out, "request.md5.header", false);
    profile_free(&from.profile);
    return ok;
}

void s3_path_free(s3_path *self)
{
    char *strings[] = {self->path,      self->bucket,     self->key,        self->url,
                       self->region,    self->access_key, self->secret_key, self->token,
                       self->ca_bundle, self->renewer};
    for (size_t i = 0; i < sizeof strings / sizeof *strings; i++)
        free(strings[i]);
    *self = (s3_path){0};
}

bool s3_account_export(mr_task *task, mr_buffer *environment, char **process)
{
    account from;
    bool ok = account_load(task, &from);
    /* Empty values keep a node's own files and variables from mixing with these. */
    const char *const variables[][2] = {{"AWS_ACCESS_KEY_ID", from.access_key},
                                        {"AWS_SECRET_ACCESS_KEY", from.secret_key},
                                        {"AWS_SESSION_TOKEN", from.token},
                                        {"AWS_REGION", from.region},
                                        {"AWS_ENDPOINT_URL_S3", from.endpoint},
                                        {"AWS_CA_BUNDLE", from.ca_bundle},
                                        {CUSTOMER_KEY_VARIABLE, getenv(CUSTOMER_KEY_VARIABLE)},
                                        {"AWS_ENDPOINT_URL", NULL},
                                        {"AWS_DEFAULT_REGION", NULL},
                                        {"AWS_PROFILE", NULL},
                                        {"AWS_CONFIG_FILE", "/dev/null"},
                                        {"AWS_SHARED_CREDENTIALS_FILE", "/dev/null"}};
    *process = copy_or_null(from.process);
    for (size_t i = from.process ? 3 : 0; ok && i < sizeof variables / sizeof *variables; i++)
        add_variable(environment, variables[i][0], either(variables[i][1], ""));
    profile_free(&from.profile);
    return ok;
}
