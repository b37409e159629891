#include "common/util/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 256, READ_BYTES = 65536 };

static size_t ceiling(const struct buffer *buffer)
{
    return buffer->limit ? buffer->limit : BUFFER_DEFAULT_LIMIT;
}

char *buffer_grow(struct buffer *buffer, size_t length)
{
    if (buffer->overflowed || buffer->length > ceiling(buffer) || length > ceiling(buffer) - buffer->length) {
        buffer->overflowed = true;
        return NULL;
    }
    size_t needed = buffer->length + length + 1;
    if (needed > buffer->capacity || !buffer->data) {
        size_t capacity = buffer->capacity ? buffer->capacity * 2 : FIRST_CAPACITY;
        if (capacity > ceiling(buffer))
            capacity = ceiling(buffer) + 1;
        buffer->capacity = capacity > needed ? capacity : needed;
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
        buffer->data[buffer->length] = '\0';
    }
    return buffer->data + buffer->length;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    char *room = buffer_reserve(buffer, length);
    if (!room || !length)
        return;
    memcpy(room, bytes, length);
    buffer_commit(buffer, length);
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_add_char(struct buffer *buffer, char character)
{
    char *room = buffer_reserve(buffer, 1);
    if (!room)
        return;
    *room = character;
    buffer_commit(buffer, 1);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    char first_try[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(first_try, sizeof first_try, format, arguments);
    char *room = length >= 0 ? buffer_reserve(buffer, (size_t)length) : NULL;
    if (room) {
        if ((size_t)length < sizeof first_try)
            memcpy(room, first_try, (size_t)length);
        else
            vsnprintf(room, (size_t)length + 1, format, again);
        buffer_commit(buffer, (size_t)length);
    }
    va_end(again);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
    buffer->overflowed = false;
    if (length < buffer->length) {
        buffer->length = length;
        buffer->data[length] = '\0';
    }
}

char *buffer_take(struct buffer *buffer)
{
    char *data = buffer->data ? buffer->data : memory_text("");
    *buffer = (struct buffer){.limit = buffer->limit};
    return data;
}

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){.limit = buffer->limit};
}

int buffer_read_descriptor(struct buffer *buffer, int descriptor, const char *path, struct error *error)
{
    char chunk[READ_BYTES];
    for (;;) {
        ssize_t got = read(descriptor, chunk, sizeof chunk);
        if (got == 0)
            return 0;
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
        buffer_append(buffer, chunk, (size_t)got);
        if (buffer->overflowed)
            return error_set(error, ERROR_TOO_LARGE, "%s is larger than the limit of %zu bytes", path,
                             ceiling(buffer));
    }
}

int buffer_read_file(struct buffer *buffer, const char *path, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM, "cannot open %s: %s", path,
                         strerror(errno));
    int status = buffer_read_descriptor(buffer, descriptor, path, error);
    close(descriptor);
    return status;
}
