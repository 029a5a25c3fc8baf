#include "request.h"

#include "credentials.h"
#include "encryption.h"
#include "signature.h"

#include "base/percent.h"
#include "base/scoped.h"
#include "base/words.h"

#define CLOCK_SKEW "this machine's clock is too far from the server's; correct the clock"
#define CLAIM_EXPIRED                                                                              \
    "this job's claim on the output has lapsed, as after a long suspension; run it again unless "  \
    "another job has taken over"

static const struct {
    const char *code;
    const char *cause;
} known_errors[] = {
    {"NoSuchKey", "there is no such file"},
    {"NoSuchBucket", "there is no such bucket; check its name and the endpoint"},
    {"NoSuchUpload", UPLOAD_GONE},
    {"InvalidAccessKeyId", "the server does not know the access key; check AWS_ACCESS_KEY_ID or "
                           "the profile, and the endpoint"},
    {"SignatureDoesNotMatch",
     "the secret key is wrong; check AWS_SECRET_ACCESS_KEY or the profile"},
    {"ExpiredToken", "the session token has expired; renew the credentials"},
    {"InvalidToken", "the session token is not valid; renew the credentials"},
    {"InvalidTokenId", "the session token is not valid; renew the credentials"},
    {"RequestTimeTooSkewed", CLOCK_SKEW},
    {"PreconditionFailed", "it changed while it was being read; run the job again"},
};

/* Retried whatever their status. All but the first two lines are what botocore or the AWS SDK for
 * Java retries. */
static const char transient_errors[] =
    "BadDigest ConditionalRequestConflict IncompleteBody InternalError OperationAborted "
    "ServiceUnavailable "
    "BandwidthLimitExceeded EC2ThrottledException LimitExceededException PriorRequestNotComplete "
    "ProvisionedThroughputExceededException RequestLimitExceeded RequestThrottled "
    "RequestThrottledException RequestTimeout RequestTimeoutException SlowDown ThrottledException "
    "Throttling ThrottlingException TooManyRequestsException TransactionInProgressException";

static bool is_method(const http_call *call, const char *method)
{
    return strcmp(call->method ? call->method : "GET", method) == 0;
}

/* Writes are signed with the time of the job's claim on its output. S3 accepts a signature for only
 * MR_CLAIM_SECONDS, so no write succeeds after the claim expires. Returns 0 for a read. */
static time_t claim_date(const http_call *call)
{
    return call->method && !is_method(call, "HEAD") ? mr_claim_time(call->task) : 0;
}

/* Set once a server demands Content-MD5 on every body, as a bucket with Object Lock does. */
static bool needs_every_checksum;

static bool has_parameter(const request *self, const char *name)
{
    return self->query.size && mr_starts_with(mr_string(self->query.data), name);
}

static bool needs_checksum(const request *self)
{
    if (!is_method(&self->call, "PUT") || self->copies)
        return has_parameter(self, "delete=");
    return self->where->always_sends_md5 || !self->has_own_checksum || needs_every_checksum;
}

static bool is_about_bucket(const request *self)
{
    return !*(self->key ? self->key : self->where->key);
}

static bool sign(signature *signing, const s3_path *where)
{
    s3_path signer = *where;
    credentials keys;
    if (where->renewer) {
        if (!credentials_get(where->task, where->renewer, &keys))
            return false;
        signer.access_key = keys.access_key;
        signer.secret_key = keys.secret_key;
        signer.token = *keys.token ? keys.token : NULL;
    }
    if (signer.access_key)
        signature_sign(signing, &signer, "UNSIGNED-PAYLOAD");
    return true;
}

static bool add_headers(http_call *call, const char *url)
{
    const request *self = call->context;
    time_t date = claim_date(call);
    signature signing = {.method = call->method ? call->method : "GET",
                         .url = url,
                         .date = date ? date : time(NULL)};
    for (size_t i = 0; i < sizeof self->headers / sizeof *self->headers; i++)
        if (self->headers[i])
            words_printf(&signing.headers, "%s", self->headers[i]);
    if (call->into)
        words_printf(&signing.headers, "Range: bytes=%llu-%llu", (unsigned long long)call->offset,
                     (unsigned long long)call->offset + call->length - 1);
    if (self->where->requester_pays)
        words_printf(&signing.headers, "x-amz-request-payer: requester");
    if (needs_checksum(self)) {
        SCOPED_FREE char *digest = base64_md5(call->body, call->body_size);
        words_printf(&signing.headers, "Content-MD5: %s", digest);
    }
    bool ok =
        (is_about_bucket(self) || is_method(call, "DELETE") ||
         encryption_add_headers(self->where, self->creates, self->copies, &signing.headers)) &&
        sign(&signing, self->where);
    for (size_t i = 0; i < signing.headers.count; i++)
        http_add_header(call, "%s", signing.headers.list[i]);
    words_free(&signing.headers);
    return ok;
}

static bool prepare(http_call *call)
{
    const request *self = call->context;
    const s3_path *where = self->where;
    mr_buffer url = {0};
    mr_buffer_printf(&url, "%s/", where->url);
    http_encode_path(&url, self->key ? self->key : where->key);
    if (self->query.size)
        mr_buffer_printf(&url, "?%s", self->query.data);
    curl_easy_setopt(call->curl, CURLOPT_URL, url.data);
    if (where->ca_bundle)
        curl_easy_setopt(call->curl, CURLOPT_CAINFO, where->ca_bundle);
    bool ok = add_headers(call, url.data);
    mr_buffer_free(&url);
    return ok;
}

/* The action in an IAM policy that allows a request. */
static const char *permission_for(const http_call *call)
{
    const request *self = call->context;
    const bool is_upload = has_parameter(self, "uploadId=");
    if (is_method(call, "DELETE") || has_parameter(self, "delete="))
        return is_upload ? "s3:AbortMultipartUpload" : "s3:DeleteObject";
    if (is_method(call, "PUT") || is_method(call, "POST"))
        return "s3:PutObject";
    if (is_about_bucket(self))
        return strstr(self->query.data, "uploads=") ? "s3:ListBucketMultipartUploads"
                                                    : "s3:ListBucket";
    return is_upload ? "s3:ListMultipartUploadParts" : "s3:GetObject";
}

static http_outcome explain(http_call *call, const element *error, http_outcome outcome)
{
    const s3_path *where = ((const request *)call->context)->where;
    const char *code = xml_text(error, "Code");
    const char *region = http_header(call, "x-amz-bucket-region");
    region = region ? region : xml_text(error, "Region");
    if ((call->status == 301 || call->status == 400) && *region &&
        strcmp(region, where->region) != 0)
        return http_set_cause(call, HTTP_FAIL,
                              "the bucket is in the region %s, not %s; set AWS_REGION or "
                              "fs.s3a.bucket.%s.endpoint.region",
                              region, where->region, where->bucket);
    /* A call may have been signed long before it was sent, so sign it again once. */
    bool is_stale = strcmp(code, "RequestTimeTooSkewed") == 0;
    if (is_stale && !call->tries)
        return http_set_cause(call, HTTP_RETRY, "%s", CLOCK_SKEW);
    if (is_stale && claim_date(call))
        return http_set_cause(call, HTTP_FAIL, "%s", CLAIM_EXPIRED);
    const char *message = xml_text(error, "Message");
    if (((const request *)call->context)->has_own_checksum && call->status == 400 &&
        strcasestr(message, "Content-MD5") && call->tries < 2) {
        needs_every_checksum = true;
        return HTTP_RETRY_NOW;
    }
    if (strcmp(code, "AccessDenied") == 0)
        return http_set_cause(call, outcome,
                              "access is denied; check the credentials, and that the policy allows "
                              "%s (AccessDenied)%s%s",
                              permission_for(call), strstr(message, "kms:") ? ": " : "",
                              strstr(message, "kms:") ? message : "");
    if (is_listed(code, transient_errors))
        outcome = HTTP_RETRY;
    for (size_t i = 0; i < sizeof known_errors / sizeof *known_errors; i++)
        if (strcmp(code, known_errors[i].code) == 0)
            return http_set_cause(call, outcome, "%s (%s)", known_errors[i].cause, code);
    return *code ? http_set_cause(call, outcome, "%s (%s)", message, code) : outcome;
}

static http_outcome classify(http_call *call, http_outcome default_outcome)
{
    request *self = call->context;
    bool succeeded = call->status / 100 == 2;
    if (is_method(call, "HEAD")) {
        self->refused = !succeeded;
        return default_outcome == HTTP_RETRY ? default_outcome : HTTP_ACCEPT;
    }
    if (succeeded && !self->answer)
        return HTTP_ACCEPT;
    xml_free(self->xml);
    self->xml = xml_parse(call->reply.data, call->reply.size);
    if (succeeded && xml_is(self->xml, self->answer))
        return HTTP_ACCEPT;
    if (succeeded && self->xml && !xml_is(self->xml, "Error"))
        return http_set_cause(call, HTTP_FAIL, "the answer is not S3's; check the endpoint");
    /* S3 sends 200 before it has done the work. A late failure then shows as an error in the body,
     * or as a body that is cut short. Like Amazon's clients, treat both as status 500. */
    call->response_lost |= succeeded;
    if (succeeded && !self->xml)
        return http_set_cause(call, HTTP_RETRY,
                              "the answer is cut short or is not S3's; check the endpoint");
    self->refused = is_listed(xml_text(self->xml, "Code"), self->tolerated);
    if (self->refused)
        return HTTP_ACCEPT;
    return explain(call, self->xml,
                   succeeded || default_outcome == HTTP_RETRY ? HTTP_RETRY : HTTP_FAIL);
}

void request_add(request *self, const char *parameter, const char *value)
{
    mr_buffer_printf(&self->query, "%s%s=", self->query.size ? "&" : "", parameter);
    http_encode(&self->query, value);
}

http_call *request_call(request *self, const void *body, size_t size)
{
    self->call = (http_call){.task = self->where->task,
                             .method = self->method,
                             .action = self->action,
                             .path = self->where->path,
                             .prepare = prepare,
                             .classify = classify,
                             .context = self,
                             .body = body,
                             .body_size = size,
                             .range_status = 206};
    return &self->call;
}

bool request_send(request *self)
{
    return http_finish(request_call(self, NULL, 0));
}

void request_end(request *self)
{
    http_end(&self->call);
    mr_buffer_free(&self->query);
    xml_free(self->xml);
    self->xml = NULL;
    self->refused = false;
}

char *request_decode(const element *page, const char *text)
{
    char *plain = mr_copy(text, strlen(text));
    if (strcmp(xml_text(page, "EncodingType"), "url") == 0)
        *percent_decode(plain, mr_string(text), PERCENT_FORM) = '\0';
    return plain;
}
