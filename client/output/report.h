/* Messages on standard error. Each is made printable, since it may quote a file or a server. Any thread may
 * call these. */
#pragma once

#include "client/output/terminal.h"
#include "common/util/error.h"

#define report_note(...) report_message("", STYLE_PLAIN, __VA_ARGS__)
#define report_warning(...) report_message("warning: ", STYLE_NOTICE, __VA_ARGS__)
#define report_error(...) report_message("error: ", STYLE_BAD, __VA_ARGS__)
void report_message(const char *label, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
/* Shows `text` with a caret under its character number `column`, from 1. */
void report_caret(const char *text, int column);
/* A line that the next one replaces; shown only on a terminal, and only once the work has taken a moment. */
void report_progress(const char *format, ...) PRINTF_LIKE(1, 2);
void report_progress_end(void);
