/* memory.c - the allocation and buffer functions of mr/buffer.h. */
#include "context/heap.h"
#include "context/task.h"

#include <stdarg.h>
#include <stdio.h>

static void *expect_memory(void *memory, size_t size)
{
    if (!memory)
        task_fatal("out of memory when asking for %zu bytes; free some or lower --memory", size);
    return memory;
}

void *mr_alloc(size_t size)
{
    return expect_memory(calloc(1, size ? size : 1), size);
}

void *mr_resize(void *memory, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return expect_memory(NULL, SIZE_MAX);
    mr_heap *heap = heap_of(memory);
    return heap ? heap_resize(heap, memory, total)
                : expect_memory(realloc(memory, total ? total : 1), total);
}

char *mr_copy(const void *data, size_t size)
{
    char *copy = mr_resize(NULL, size + 1, 1);
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

void mr_buffer_grow(mr_buffer *buffer, size_t extra)
{
    size_t needed;
    if (__builtin_add_overflow(buffer->size + 1, extra, &needed))
        expect_memory(NULL, SIZE_MAX);
    size_t capacity = buffer->capacity + buffer->capacity / 2 + 64;
    buffer->capacity = capacity > needed ? capacity : needed;
    buffer->data = mr_resize(buffer->data, buffer->capacity, 1);
}

static void append_formatted(mr_buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *end = mr_buffer_reserve(buffer, 0);
    size_t room = buffer->capacity - buffer->size;
    int length = vsnprintf(end, room, format, arguments);
    if (length < 0)
        task_fatal("cannot format the text \"%s\"", format);
    if ((size_t)length >= room)
        vsnprintf(mr_buffer_reserve(buffer, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
    buffer->size += (size_t)length;
}

void mr_buffer_printf(mr_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_formatted(buffer, format, arguments);
    va_end(arguments);
}

char *mr_format(const char *format, ...)
{
    mr_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    append_formatted(&text, format, arguments);
    va_end(arguments);
    return text.data;
}
