#include "common/util/error.h"

#include <stdio.h>
#include <string.h>

#include "common/util/text.h"

/* Formats such as %.60s can cut a character in two, and a message must stay valid text. */
static void replace_invalid_bytes(char *message)
{
    size_t length = strlen(message);
    for (size_t at = 0; at < length;) {
        uint32_t character;
        size_t size = text_decode(message + at, length - at, &character);
        if (!size)
            message[at] = '?';
        at += size ? size : 1;
    }
}

void error_vformat(struct error *error, enum error_kind kind, const char *format, va_list arguments)
{
    char message[ERROR_MESSAGE_BYTES]; /* the old message may be one of the arguments */
    vsnprintf(message, sizeof message, format, arguments);
    replace_invalid_bytes(message);
    error->kind = kind;
    error->column = 0;
    error->code[0] = '\0';
    memcpy(error->message, message, strlen(message) + 1);
}

void error_format(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_vformat(error, kind, format, arguments);
    va_end(arguments);
}

void error_set_code(struct error *error, const char *code)
{
    snprintf(error->code, sizeof error->code, "%s", code ? code : "");
}

void error_add_context(struct error *error, const char *format, ...)
{
    char context[ERROR_MESSAGE_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    struct error before = *error;
    error_format(error, before.kind, "%s: %s", context, before.message);
    error->column = before.column;
    error_set_code(error, before.code);
}

int error_at_column(struct error *error, int column, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_vformat(error, ERROR_USAGE, format, arguments);
    va_end(arguments);
    error->column = column;
    return -1;
}

const unsigned error_http_statuses[ERROR_KIND_COUNT] = {
    [ERROR_NONE] = 500,         [ERROR_USAGE] = 400,       [ERROR_INVALID] = 400,   [ERROR_UNSUITABLE] = 422,
    [ERROR_UNAUTHORIZED] = 401, [ERROR_FORBIDDEN] = 403,   [ERROR_NOT_FOUND] = 404, [ERROR_CONFLICT] = 409,
    [ERROR_TOO_LARGE] = 413,    [ERROR_UNAVAILABLE] = 503, [ERROR_NO_SPACE] = 507,  [ERROR_SYSTEM] = 500};
