/* Messages on standard error. Each is made printable, since it may quote a file or a server. Any thread may
 * call these. */
#pragma once

#include "common/util/error.h"

void report_note(const char *format, ...) PRINTF_LIKE(1, 2);
void report_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void report_error(const char *format, ...) PRINTF_LIKE(1, 2);
/* Shows `text` with a caret under its character number `column`, from 1. */
void report_caret(const char *text, int column);
/* A line that the next one replaces; shown only on a terminal, and only once the work has taken a moment. */
void report_progress(const char *format, ...) PRINTF_LIKE(1, 2);
void report_progress_end(void);
