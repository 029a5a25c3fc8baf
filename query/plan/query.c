#include "query/plan/query.h"

#include "base/nearest.h"

#include <ctype.h>
#include <stdio.h>

char *query_format_list(query *q, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = mr_arena_take(&q->memory, size);
    (void)vsnprintf(text, size, format, arguments);
    return text;
}

char *query_format(query *q, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = query_format_list(q, format, arguments);
    va_end(arguments);
    return text;
}

void query_fail(query *q, position place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    q->failure = query_format_list(q, format, arguments);
    va_end(arguments);
    q->failure_place = place;
    longjmp(q->on_failure, 1);
}

void query_fail_with_task(query *q, position place)
{
    q->failure = NULL;
    q->failure_place = place;
    longjmp(q->on_failure, 1);
}

void query_fail_unknown(query *q, position place, const char *what, const char *name, list known)
{
    nearest search = {.wanted = name};
    EACH(const char, each, known)
        nearest_consider(&search, each);
    const char *advice = search.best ? query_format(q, "; did you mean %s?", search.best) : "";
    free(search.best);
    query_fail(q, place, "there is no %s named %.200s%s", what, name, advice);
}

void query_count_node(query *q, position place, int depth)
{
    if (depth > MAX_QUERY_DEPTH)
        query_fail(q, place, "the statement nests more than %d deep; split it into several",
                   MAX_QUERY_DEPTH);
    if (++q->nodes > MAX_QUERY_NODES)
        query_fail(q, place, "the statement has more than %d parts; split it into several",
                   MAX_QUERY_NODES);
}

void *query_alloc(query *q, size_t size)
{
    return memset(mr_arena_take(&q->memory, size), 0, size);
}

void *query_copy(query *q, const void *data, size_t size)
{
    return memcpy(mr_arena_take(&q->memory, size), data, size);
}

char *query_string(query *q, const char *data, size_t size)
{
    char *copy = query_alloc(q, size + 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *lower_case(query *q, const char *string)
{
    char *copy = query_string(q, string, strlen(string));
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

char *query_join(query *q, list strings, const char *between)
{
    size_t size = 1;
    EACH(const char, each, strings)
        size += strlen(each) + strlen(between);
    char *joined = query_alloc(q, size);
    char *end = joined;
    for (size_t i = 0; i < strings.count; i++)
        end = stpcpy(stpcpy(end, i ? between : ""), strings.items[i]);
    return joined;
}

void list_add(query *q, list *self, const void *item)
{
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 2;
        void **items = query_alloc(q, self->capacity * sizeof *items);
        if (self->count)
            memcpy(items, self->items, self->count * sizeof *items);
        self->items = items;
    }
    self->items[self->count++] = (void *)item;
}

void list_add_all(query *q, list *self, list more)
{
    for (size_t i = 0; i < more.count; i++)
        list_add(q, self, more.items[i]);
}

long list_index(list self, const void *item)
{
    for (size_t i = 0; i < self.count; i++)
        if (self.items[i] == item)
            return (long)i;
    return -1;
}

bool list_holds(list self, const void *item)
{
    return list_index(self, item) >= 0;
}

list list_from(query *q, const void *const *items, size_t count)
{
    return (list){query_copy(q, items, count * sizeof *items), count, count};
}
