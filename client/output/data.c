#include "client/output/data.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/output/report.h"
#include "common/util/json_writer.h"
#include "common/util/text.h"

static void print_to_terminal(const char *bytes, size_t length)
{
    static struct buffer line; /* a character may be split between two calls */
    report_progress_end();
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] != '\n') {
            buffer_add_char(&line, bytes[i]);
            continue;
        }
        if (line.length > 0 && line.data[line.length - 1] == '\r')
            buffer_truncate(&line, line.length - 1);
        struct buffer printable = {0};
        text_add_printable(&printable, buffer_text(&line));
        puts(buffer_text(&printable));
        buffer_release(&printable);
        buffer_release(&line);
    }
}

int data_print(const char *bytes, size_t length, struct error *error)
{
    static int to_terminal = -1;
    if (to_terminal < 0)
        to_terminal = isatty(STDOUT_FILENO);
    if (to_terminal) {
        print_to_terminal(bytes, length);
    } else if (length > 0 && fwrite(bytes, 1, length, stdout) != length) {
        clearerr(stdout);
        return error_set(error, ERROR_SYSTEM, "cannot write the output: %s", strerror(errno));
    }
    return 0;
}

int data_print_buffer(struct buffer *buffer, struct error *error)
{
    if (buffer->length > 0 && buffer->data[buffer->length - 1] != '\n')
        buffer_add_char(buffer, '\n');
    int result = buffer->overflowed ? error_set(error, ERROR_TOO_LARGE, "the output is larger than 1 GiB")
                                    : data_print(buffer->data, buffer->length, error);
    buffer_truncate(buffer, 0);
    return result;
}

int data_print_json(json_t *value, struct error *error)
{
    struct buffer text = {0};
    writer_tree(&(struct json_writer){.out = &text}, value);
    int result = data_print_buffer(&text, error);
    buffer_release(&text);
    return result;
}
