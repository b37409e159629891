#include "client/output/report.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/output/terminal.h"
#include "common/util/text.h"
#include "common/util/timestamp.h"

enum { PROGRESS_DELAY_US = 400000, PROGRESS_INTERVAL_US = 100000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool progress_shown;
static int64_t next_progress_us;

static void clear_progress(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

PRINTF_LIKE(2, 0) static void add_message(struct buffer *line, const char *format, va_list arguments)
{
    struct buffer raw = {0};
    buffer_vprintf(&raw, format, arguments);
    text_add_printable(line, buffer_text(&raw));
    buffer_release(&raw);
}

void report_message(const char *label, enum style style, const char *format, ...)
{
    struct buffer line = {0};
    bool colour = *label && terminal_has_colour(STDERR_FILENO);
    buffer_printf(&line, "perfvault: %s%s%s", colour ? terminal_style_code(style) : "", label,
                  colour ? terminal_style_code(STYLE_PLAIN) : "");
    va_list arguments;
    va_start(arguments, format);
    add_message(&line, format, arguments);
    va_end(arguments);
    buffer_add_char(&line, '\n');
    pthread_mutex_lock(&lock);
    clear_progress();
    fflush(stdout); /* keeps the order where both streams go to one log */
    fputs(buffer_text(&line), stderr);
    pthread_mutex_unlock(&lock);
    buffer_release(&line);
}

void report_caret(const char *text, int column)
{
    char *spaced = memory_text(text);
    size_t before = strlen(spaced);
    for (size_t at = 0; spaced[at]; at++) {
        if (strchr("\t\r\n", spaced[at]))
            spaced[at] = ' ';
        if (((unsigned char)spaced[at] & 0xC0) != 0x80 && --column == 0)
            before = at;
    }
    struct buffer line = {0};
    text_add_printable(&line, spaced);
    fprintf(stderr, "  %s\n", buffer_text(&line));
    spaced[before] = '\0';
    buffer_truncate(&line, 0);
    text_add_printable(&line, spaced);
    fprintf(stderr, "  %*s^\n", (int)terminal_text_width(buffer_text(&line), line.length), "");
    buffer_release(&line);
    free(spaced);
}

void report_progress(const char *format, ...)
{
    int64_t now_us = timestamp_monotonic_us();
    pthread_mutex_lock(&lock);
    if (next_progress_us == 0) {
        bool watched = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
        next_progress_us = watched ? now_us + PROGRESS_DELAY_US : INT64_MAX;
    }
    if (now_us >= next_progress_us) {
        struct buffer line = {0};
        va_list arguments;
        va_start(arguments, format);
        add_message(&line, format, arguments);
        va_end(arguments);
        size_t length = terminal_fit(buffer_text(&line), terminal_width(STDERR_FILENO) - 1);
        fprintf(stderr, "\r%.*s\033[K", (int)length, buffer_text(&line));
        buffer_release(&line);
        progress_shown = true;
        next_progress_us = now_us + PROGRESS_INTERVAL_US;
    }
    pthread_mutex_unlock(&lock);
}

void report_progress_end(void)
{
    pthread_mutex_lock(&lock);
    clear_progress();
    pthread_mutex_unlock(&lock);
}
