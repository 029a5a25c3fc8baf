/*
 * A gateway's scanner moves on with each request, so a page whose answer was lost cannot be asked
 * for again. Each retry therefore makes a new scanner, from the last row that arrived.
 */
#include "scanner.h"

#include "messages.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "common/writables/sort_key.h"

enum { FIRST_PAGE_ROWS = 8, PAGE_BYTES = 2 << 20, MAX_KEY_SIZE = INT16_MAX };

/* With `is_after`, the key that follows it. */
static void set_key(mr_buffer *to, mr_value key, bool is_after)
{
    to->size = 0;
    mr_buffer_append(to, key.size ? key.data : "", key.size);
    mr_buffer_append(to, "", is_after);
    if (to->size <= MAX_KEY_SIZE)
        return;
    /* HBase refuses a longer bound, so take the next key that can exist. */
    to->size = MAX_KEY_SIZE;
    while (to->size > 1 && (uint8_t)to->data[to->size - 1] == UINT8_MAX)
        to->size--;
    if ((uint8_t)to->data[to->size - 1] < UINT8_MAX)
        to->data[to->size - 1] = (char)((uint8_t)to->data[to->size - 1] + 1);
    else
        to->size = MAX_KEY_SIZE + 1;
}

void scanner_start_at(scanner *self, mr_value key, bool is_included)
{
    if (compare_bytes(key, bytes_of(&self->start)) >= 0)
        set_key(&self->start, key, !is_included);
}

void scanner_stop_at(scanner *self, mr_value key, bool is_included)
{
    /* No key is empty, and an empty bound would mean none. */
    if (!self->stop.size || compare_bytes(key, bytes_of(&self->stop)) < 0)
        set_key(&self->stop, key, is_included || !key.size);
}

static http_outcome accept_any(http_call *call, http_outcome outcome)
{
    return HTTP_ACCEPT;
}

/* A failure only leaves a scanner behind on the gateway. */
static void release(scanner *self)
{
    SCOPED(http_end)
    http_call call = {
        .method = "DELETE", .action = "finish reading", .classify = accept_any, .resumable = true};
    if (self->resource && !mr_failed(self->server->task))
        gateway_call(self->server, self->resource, &call);
    free(self->resource);
    self->resource = NULL;
}

static bool create(scanner *self)
{
    SCOPED(mr_buffer_free) mr_buffer body = {0};
    message_add(&body, SCANNER_START_ROW, bytes_of(&self->start));
    message_add(&body, SCANNER_STOP_ROW, bytes_of(&self->stop));
    message_add_number(&body, SCANNER_VERSIONS, 1);
    mr_buffer_append(&body, self->request.data, self->request.size);
    SCOPED(http_end)
    http_call call = {
        .method = "POST", .action = "read", .body = body.data, .body_size = body.size};
    if (!gateway_call(self->server, "scanner", &call))
        return false;
    /* Only its last part is taken, since a gateway behind a proxy names its own host. */
    const char *location = http_header(&call, "Location");
    const char *id = location ? strrchr(location, '/') : NULL;
    if (!id)
        return mr_fail(call.task, "the gateway of %s gave no scanner", call.path);
    mr_buffer resource = {0};
    mr_buffer_printf(&resource, "scanner/");
    http_encode(&resource, id + 1);
    self->resource = resource.data;
    self->is_fresh = true;
    return true;
}

static bool prepare_page(http_call *call)
{
    scanner *self = call->context;
    if (call->tries)
        release(self);
    if (!self->resource && !create(self))
        return false;
    call->response_lost = false;
    /* With no limit on the cells, no row is cut. */
    SCOPED_FREE char *resource = mr_format("%s?n=%zu&c=%d", self->resource, self->rows, INT32_MAX);
    gateway_set_url(self->server, call, resource);
    return true;
}

static http_outcome classify_page(http_call *call, http_outcome outcome)
{
    /* libcurl itself asks again if a kept connection closes with no answer. */
    if (call->response_lost)
        return http_set_cause(call, HTTP_RETRY, "an answer was lost");
    if (call->status == 410)
        return http_set_cause(call, HTTP_FAIL, "the table is disabled");
    return gateway_explain(call, call->status == 404 ? HTTP_RETRY : outcome);
}

static bool fetch_page(scanner *self, mr_value *cell_set)
{
    *cell_set = mr_bytes("", 0);
    if (self->start.size > MAX_KEY_SIZE ||
        (self->stop.size && compare_bytes(bytes_of(&self->start), bytes_of(&self->stop)) >= 0))
        return self->is_fresh = true;
    if (self->stop.size > MAX_KEY_SIZE)
        self->stop.size = 0;
    http_end(&self->page);
    self->page =
        (http_call){self->server->task,      .action = "read",          .path = self->server->path,
                    .prepare = prepare_page, .classify = classify_page, .context = self};
    if (!http_finish(&self->page))
        return false;
    *cell_set = bytes_of(&self->page.reply);
    return true;
}

bool scanner_next(scanner *self, size_t max_rows, mr_value *cell_set)
{
    mr_task *task = self->server->task;
    self->rows = size_min(self->rows ? self->rows : FIRST_PAGE_ROWS, max_rows);
    self->is_fresh = false;
    if (!fetch_page(self, cell_set))
        return false;
    /* The gateway reports a region server's failure as the end, so a new scanner must agree. */
    if (!cell_set->size && !self->is_fresh) {
        release(self);
        if (!fetch_page(self, cell_set))
            return false;
    }
    size_t count = 0;
    mr_value rest = *cell_set;
    for (mr_value row; message_next(task, &rest, CELL_SET_ROW, &row); count++) {
        const mr_value key = message_field(task, row, ROW_KEY);
        if (count == self->rows || compare_bytes(key, bytes_of(&self->start)) < 0)
            return mr_fail(task, "the gateway gave rows that were not asked for");
        set_key(&self->start, key, true);
    }
    if (count)
        self->rows = size_clamp(count * PAGE_BYTES / cell_set->size, 1, 4 * count);
    return !mr_failed(task);
}

bool scanner_find(scanner *self, mr_value key, mr_value *cell_set)
{
    set_key(&self->start, key, false);
    set_key(&self->stop, key, true);
    self->rows = 1;
    const bool ok = fetch_page(self, cell_set);
    release(self);
    return ok;
}

void scanner_close(scanner *self)
{
    release(self);
    http_end(&self->page);
    mr_buffer_free(&self->start);
    mr_buffer_free(&self->stop);
    mr_buffer_free(&self->request);
}
