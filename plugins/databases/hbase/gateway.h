/* gateway.h - requests about one table to HBase's REST gateway. */
#ifndef HBASE_GATEWAY_H
#define HBASE_GATEWAY_H

#include "base/string_map.h"
#include "http/http.h"

#define GATEWAY_PROPERTY "mrjob.hbase.gateway"

typedef struct gateway {
    mr_task *task;
    char *path;  /* as the user wrote it */
    char *table; /* its name */
    char *url;   /* of the table */
} gateway;

/* Only reads the path. Close it even after a failure. */
bool gateway_open(gateway *self, mr_task *task, const char *path);
void gateway_close(gateway *self);

/* For `prepare`: sets the URL of a resource below the table. */
void gateway_set_url(const gateway *self, http_call *call, const char *resource);
/* For `classify`: adds the gateway's own words to the cause of a failure. */
http_outcome gateway_explain(http_call *call, http_outcome outcome);
/* Makes a call of which the method, action and any body are set. The caller ends it. */
bool gateway_call(const gateway *self, const char *resource, http_call *call);

/* Adds the names of the table's column families. None are added if there is no such table. */
bool gateway_families(const gateway *self, string_map *families);
bool gateway_fail_missing(const gateway *self, const char *advice);

#endif
