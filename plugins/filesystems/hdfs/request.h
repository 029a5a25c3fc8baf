/* request.h - one WebHDFS operation: its authentication, choice of server and error handling. */
#ifndef HDFS_REQUEST_H
#define HDFS_REQUEST_H

#include "http/http.h"
#include "uri.h"

#include <jansson.h>

/* For `expected`, when a retry may fail only because the first try succeeded. */
#define ANY_EXCEPTION "*"

/* It must not move until request_end. Copies of `call` may run side by side, to read ranges. */
typedef struct request {
    http_call call;
    const hdfs_uri *at;
    mr_buffer query;
    const char *location;    /* the URL of a DataNode, to call instead of the NameNode */
    bool follows_redirect;   /* to a DataNode; a read always does */
    bool is_token_operation; /* so it must authenticate without the token */
    /* Exceptions that the caller handles, separated by spaces. They do not fail the task. */
    const char *expected;

    bool refused;         /* the server threw an expected exception */
    char *exception;      /* its class, without the package */
    char *exception_text; /* its message and class, to show */
    json_t *answer;       /* the response that request_json parsed */
} request;

/* A failure will read "cannot ACTION URI: CAUSE". `at` is borrowed. */
void request_begin(request *self, mr_task *task, const char *action, const hdfs_uri *at,
                   const char *method, const char *operation);
void request_add(request *self, const char *name, const char *value);
/* Sends the request and returns this member of the response. NULL if it was refused or failed. */
json_t *request_json(request *self, const char *member);
/* Fails the task because the answer is not what WebHDFS would give. */
bool request_bad_response(request *self);
void request_end(request *self);

/* The user name to send to a cluster without security. NULL if the user has no name. */
const char *user_name(void);

#endif
