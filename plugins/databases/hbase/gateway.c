#include "gateway.h"

#include "messages.h"

#include "base/scoped.h"

#include <ctype.h>

#define SCHEME "hbase://"
#define DEFAULT_PORT ":8080"
#define PROTOBUF "application/x-protobuf"

static bool is_address(mr_value text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum((unsigned char)text.data[i]) && !strchr(".-_:[]", text.data[i]))
            return false;
    return text.size > 0;
}

bool gateway_open(gateway *self, mr_task *task, const char *path)
{
    *self = (gateway){task, .path = mr_format("%s", path)};
    const char *rest = mr_starts_with(mr_string(path), SCHEME) ? path + strlen(SCHEME) : "";
    const char *slash = strchr(rest, '/');
    if (!slash || strchr(".-", slash[1]) || strchr(slash + 1, '/'))
        return mr_fail(task, "name an HBase table as " SCHEME "GATEWAY:PORT/TABLE");
    const mr_value address = slash > rest ? mr_text(rest, (size_t)(slash - rest))
                                          : mr_string(mr_property(task, GATEWAY_PROPERTY, ""));
    if (!address.size)
        return mr_fail(
            task, "%s needs HBase's REST gateway; give -D " GATEWAY_PROPERTY "=HOST:PORT", path);
    if (!is_address(address))
        return mr_fail(task, "give HBase's REST gateway as HOST:PORT, with no user or password");
    const bool has_port =
        memchr(address.data, ':', address.size) && address.data[address.size - 1] != ']';
    mr_buffer url = {0};
    mr_buffer_printf(&url, "http://%.*s%s/", (int)address.size, address.data,
                     has_port ? "" : DEFAULT_PORT);
    http_encode(&url, slash + 1);
    self->url = url.data;
    self->table = mr_format("%s", slash + 1);
    return true;
}

void gateway_close(gateway *self)
{
    free(self->path);
    free(self->table);
    free(self->url);
}

void gateway_set_url(const gateway *self, http_call *call, const char *resource)
{
    SCOPED_FREE char *url = mr_format("%s/%s", self->url, resource);
    curl_easy_setopt(call->curl, CURLOPT_URL, url);
    http_add_header(call, "Accept: " PROTOBUF);
}

http_outcome gateway_explain(http_call *call, http_outcome outcome)
{
    if (outcome == HTTP_ACCEPT && call->status < 300)
        return outcome;
    const char *said = call->reply.size && *call->reply.data != '<' ? call->reply.data : "";
    const char *trace = strstr(said, "\n\tat ");
    const size_t size = trace ? (size_t)(trace - said) : strlen(said);
    return http_set_cause(call, outcome == HTTP_ACCEPT ? HTTP_FAIL : outcome,
                          "the gateway answered %ld %.*s", call->status,
                          (int)(size < 300 ? size : 300), said);
}

typedef struct target {
    const gateway *server;
    const char *resource;
} target;

static bool prepare(http_call *call)
{
    const target *wanted = call->context;
    gateway_set_url(wanted->server, call, wanted->resource);
    return true;
}

bool gateway_call(const gateway *self, const char *resource, http_call *call)
{
    call->task = self->task;
    call->path = self->path;
    call->body_type = PROTOBUF;
    call->prepare = prepare;
    call->classify = call->classify ? call->classify : gateway_explain;
    call->context = &(target){self, resource};
    const bool ok = http_finish(call);
    call->context = NULL;
    return ok;
}

static http_outcome accept_missing(http_call *call, http_outcome outcome)
{
    return call->status == 404 ? HTTP_ACCEPT : gateway_explain(call, outcome);
}

bool gateway_families(const gateway *self, string_map *families)
{
    SCOPED(http_end) http_call call = {.action = "describe", .classify = accept_missing};
    if (!gateway_call(self, "schema", &call) || call.status == 404)
        return !mr_failed(self->task);
    mr_value rest = bytes_of(&call.reply);
    for (mr_value family; message_next(self->task, &rest, TABLE_FAMILY, &family);) {
        const mr_value name = message_field(self->task, family, FAMILY_NAME);
        string_map_add(families, name.data, name.size);
    }
    return !mr_failed(self->task);
}

bool gateway_fail_missing(const gateway *self, const char *advice)
{
    return mr_fail(self->task, "HBase has no table %s; %s", self->table, advice);
}
