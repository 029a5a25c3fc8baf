#include "request.h"

#include "base/environment.h"
#include "base/scoped.h"
#include "base/words.h"
#include "kerberos.h"

#include <inttypes.h>
#include <pwd.h>
#include <unistd.h>

enum { EXCLUDE_SECONDS = 300 };

/* A DataNode throws these when it cannot reach the NameNode or another DataNode. */
static const char datanode_network_errors[] =
    "IOException ConnectException ConnectTimeoutException SocketException SocketTimeoutException "
    "NoRouteToHostException EOFException ClosedChannelException BlockMissingException";

/* A NameNode sends these with status 403, and HttpFS with 500, which is otherwise tried again. */
static const char permanent_errors[] =
    "AccessControlException AuthorizationException FileAlreadyExistsException "
    "ParentNotDirectoryException PathIsNotEmptyDirectoryException DSQuotaExceededException "
    "NSQuotaExceededException AlreadyBeingCreatedException RecoveryInProgressException";

const char *user_name(void)
{
    static char *own;
    const char *given = environment_or("HADOOP_USER_NAME", NULL);
    if (given)
        return given;
    const struct passwd *user = own ? NULL : getpwuid(geteuid());
    if (user)
        own = mr_format("%s", user->pw_name);
    return own;
}

static void add_parameter(mr_buffer *query, const char *name, const char *value)
{
    mr_buffer_printf(query, "&%s=", name);
    http_encode(query, value);
}

static bool is_excluded(const failed_datanode *node)
{
    return *node->address && time(NULL) - node->since < EXCLUDE_SECONDS;
}

static void add_exclusions(const cluster *site, mr_buffer *url)
{
    const char *before = "&excludedatanodes=";
    for (size_t i = 0; i < MAX_EXCLUDED; i++) {
        if (is_excluded(&site->excluded[i])) {
            mr_buffer_printf(url, "%s", before);
            http_encode(url, site->excluded[i].address);
            before = ",";
        }
    }
}

static void exclude_host(cluster *site, const char *host)
{
    failed_datanode node = {.since = time(NULL)};
    if (!numeric_address(host, node.address))
        return;
    size_t at = 0;
    while (at < MAX_EXCLUDED - 1 && strcmp(site->excluded[at].address, node.address) != 0)
        at++;
    memmove(site->excluded + 1, site->excluded, at * sizeof node);
    site->excluded[0] = node;
}

static bool add_identity(const request *self, http_call *call, mr_buffer *url)
{
    cluster *site = self->at->cluster;
    if (!self->is_token_operation && !find_token(call->task, site))
        return false;
    if (site->token && !self->is_token_operation) {
        add_parameter(url, "delegation", site->token);
    } else if (site->kerberos) {
        curl_easy_setopt(call->curl, CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE);
        curl_easy_setopt(call->curl, CURLOPT_USERPWD, ":");
    } else if (user_name()) {
        add_parameter(url, "user.name", user_name());
    }
    return true;
}

static bool namenode_url(const request *self, http_call *call, mr_buffer *url)
{
    const cluster *site = self->at->cluster;
    SCOPED(mr_buffer_free) mr_buffer query = {0};
    mr_buffer_printf(&query, "%s", self->query.data);
    if (call->range_status)
        mr_buffer_printf(&query, "&offset=%" PRIu64 "&length=%zu", call->offset, call->length);
    if (call->range_status || mr_starts_with(mr_string(query.data), "op=CREATE"))
        add_exclusions(site, &query);
    /* Getting a token may show which NameNode is active. */
    bool ok = add_identity(self, call, &query);
    mr_buffer_printf(url, "%s://%s/webhdfs/v1", site->tls ? "https" : "http",
                     site->namenodes[site->active]);
    http_encode_path(url, self->at->path);
    mr_buffer_printf(url, "?%s", query.data);
    return ok;
}

static bool prepare(http_call *call)
{
    const request *self = call->context;
    mr_buffer url = {0};
    bool ok = self->location || namenode_url(self, call, &url);
    curl_easy_setopt(call->curl, CURLOPT_URL, self->location ? self->location : url.data);
    mr_buffer_free(&url);
    curl_easy_setopt(call->curl, CURLOPT_FOLLOWLOCATION,
                     (long)(call->range_status || self->follows_redirect));
    if (self->at->cluster->tls) /* refuse a redirect to plain HTTP */
#if LIBCURL_VERSION_NUM >= 0x075500
        curl_easy_setopt(call->curl, CURLOPT_PROTOCOLS_STR, "https");
#else
        curl_easy_setopt(call->curl, CURLOPT_PROTOCOLS, (long)CURLPROTO_HTTPS);
#endif
    if (call->method)
        http_add_header(
            call, "%s: mrjob",
            mr_property(call->task, "dfs.webhdfs.rest-csrf.custom-header", "X-XSRF-HEADER"));
    return ok;
}

static cluster *cluster_of_call(const http_call *call)
{
    return ((const request *)call->context)->at->cluster;
}

static bool reached_datanode(const http_call *call)
{
    long redirects = 0;
    curl_easy_getinfo(call->curl, CURLINFO_REDIRECT_COUNT, &redirects);
    return redirects || ((const request *)call->context)->location;
}

static const char *last_url(const http_call *call)
{
    char *url = NULL;
    curl_easy_getinfo(call->curl, CURLINFO_EFFECTIVE_URL, &url);
    return url && strstr(url, "://") ? url : "://";
}

/* Makes the next try go to a different server. */
static void avoid_server(http_call *call)
{
    cluster *site = cluster_of_call(call);
    const char *start = strstr(last_url(call), "://") + 3;
    SCOPED_FREE char *address = mr_copy(start, strcspn(start, "/"));
    if (reached_datanode(call)) {
        SCOPED_FREE char *host = host_of(address);
        exclude_host(site, host);
    } else if (strcmp(address, site->namenodes[site->active]) == 0) {
        site->active = (site->active + 1) % site->namenode_count;
    }
}

static void on_connection_failure(http_call *call)
{
    const cluster *site = cluster_of_call(call);
    curl_off_t connect_time = 0;
    curl_easy_getinfo(call->curl, CURLINFO_CONNECT_TIME_T, &connect_time);
    if (site->assumed && !connect_time && !reached_datanode(call))
        http_set_cause(
            call, HTTP_RETRY,
            "%s, where WebHDFS was assumed, cannot be reached; set HADOOP_CONF_DIR to the "
            "site's XML files, or write webhdfs://HOST:PORT with the NameNode's web port",
            site->namenodes[0]);
    avoid_server(call);
}

/* Tries the other NameNodes without a pause. If all are in standby, waits for the failover. */
static http_outcome try_next_namenode(http_call *call)
{
    cluster *site = cluster_of_call(call);
    avoid_server(call);
    return ++site->standby_answers % site->namenode_count ? HTTP_RETRY_NOW : HTTP_RETRY;
}

static http_outcome classify_unauthorized(http_call *call)
{
    cluster *site = cluster_of_call(call);
    if (!site->token && (!site->kerberos || !call->tries) && !reached_datanode(call)) {
        site->kerberos = true;
        return HTTP_RETRY_NOW;
    }
    return http_set_cause(call, HTTP_FAIL,
                          "the cluster wants Kerberos, but there is no valid ticket; run kinit, or "
                          "name a delegation token's file in HADOOP_TOKEN_FILE_LOCATION");
}

static bool is_from_standby(const char *exception, const char *message)
{
    return is_listed(exception, "StandbyException ObserverRetryOnActiveException") ||
           (is_listed(exception, "SecurityException InvalidToken") &&
            strstr(message, "StandbyException"));
}

static http_outcome classify_exception(http_call *call, http_outcome default_outcome,
                                       const char *exception, const char *message)
{
    request *self = call->context;
    const char *stack = strstr(message, "\n\tat ");
    int size = (int)(stack ? (size_t)(stack - message) : strlen(message));
    if (is_listed(exception, permanent_errors))
        default_outcome = HTTP_FAIL;
    http_set_cause(call, default_outcome, "%.*s (%s)", size, message, exception);
    if (is_from_standby(exception, message))
        return reached_datanode(call) ? HTTP_RETRY : try_next_namenode(call);
    if (is_listed(exception, "RetriableException SafeModeException"))
        return HTTP_RETRY;
    if (reached_datanode(call) && is_listed(exception, datanode_network_errors)) {
        avoid_server(call);
        return HTTP_RETRY;
    }
    if (strcmp(exception, "IOException") == 0 && !reached_datanode(call) &&
        strstr(strchrnul(last_url(call), '?'), "&excludedatanodes=")) {
        /* Every remaining DataNode was excluded, so allow them all again. */
        memset(self->at->cluster->excluded, 0, sizeof self->at->cluster->excluded);
        return HTTP_RETRY_NOW;
    }
    if (default_outcome == HTTP_FAIL &&
        (is_listed(exception, self->expected) || is_listed(ANY_EXCEPTION, self->expected))) {
        self->refused = true;
        self->exception = mr_format("%s", exception);
        self->exception_text = mr_format("%.*s (%s)", size, message, exception);
        return HTTP_ACCEPT;
    }
    return default_outcome;
}

static http_outcome classify(http_call *call, http_outcome default_outcome)
{
    if (call->status < 400) {
        cluster_of_call(call)->standby_answers = 0;
        return default_outcome;
    }
    json_t *reply = json_loadb(call->reply.data, call->reply.size, 0, NULL);
    const json_t *remote = json_object_get(reply, "RemoteException");
    const char *exception = json_string_value(json_object_get(remote, "exception"));
    const char *message = json_string_value(json_object_get(remote, "message"));
    http_outcome outcome = default_outcome;
    if (exception)
        outcome =
            classify_exception(call, default_outcome, exception, message ? message : "refused");
    else if (call->status == 401)
        outcome = classify_unauthorized(call);
    else if (default_outcome == HTTP_RETRY)
        avoid_server(call);
    else
        http_set_cause(call, default_outcome,
                       "%s answered with HTTP status %ld; is that the web port of a NameNode?",
                       last_url(call), call->status);
    json_decref(reply);
    return outcome;
}

void request_begin(request *self, mr_task *task, const char *action, const hdfs_uri *at,
                   const char *method, const char *operation)
{
    *self = (request){.at = at,
                      .call = {.task = task,
                               .method = method,
                               .action = action,
                               .path = at->uri,
                               .prepare = prepare,
                               .classify = classify,
                               .on_no_response = on_connection_failure,
                               .context = self}};
    mr_buffer_printf(&self->query, "op=%s", operation);
}

void request_add(request *self, const char *name, const char *value)
{
    add_parameter(&self->query, name, value);
}

bool request_bad_response(request *self)
{
    const cluster *site = self->at->cluster;
    return mr_fail(self->call.task,
                   "cannot %s %s: %s does not answer as WebHDFS does; is that the web port of a "
                   "NameNode?",
                   self->call.action, self->at->uri, site->namenodes[site->active]);
}

json_t *request_json(request *self, const char *member)
{
    if (!http_finish(&self->call) || self->refused)
        return NULL;
    self->answer = json_loadb(self->call.reply.data, self->call.reply.size, JSON_ALLOW_NUL, NULL);
    json_t *found = json_object_get(self->answer, member);
    if (!found)
        request_bad_response(self);
    return found;
}

void request_end(request *self)
{
    http_end(&self->call);
    mr_buffer_free(&self->query);
    json_decref(self->answer);
    free(self->exception);
    free(self->exception_text);
    *self = (request){0};
}
