/* What the terminal can do, and text measured in its columns. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/util/buffer.h"

/* The width of a pipe: nothing is wrapped or cut there, so that grep finds whole lines. */
#define UNLIMITED_WIDTH (SIZE_MAX / 2)

/* Colour only repeats what the words say. */
enum style { STYLE_PLAIN, STYLE_HEADING, STYLE_QUIET, STYLE_GOOD, STYLE_BAD, STYLE_NOTICE };

size_t terminal_width(int descriptor);
bool terminal_has_colour(int descriptor);
/* Whether the locale promises that block characters will show. */
bool terminal_has_unicode(void);
/* The escape sequence that begins a style; STYLE_PLAIN ends one. */
const char *terminal_style_code(enum style style);

/* These take printable UTF-8. */
size_t terminal_text_width(const char *text, size_t length);
/* The bytes of the longest start of `text` that fits `width` columns. */
size_t terminal_fit(const char *text, size_t width);
/* The same, ending at a space where there is one, and never empty unless the text is. */
size_t terminal_fit_words(const char *text, size_t width);
/* Appends a paragraph whose first line already stands at column `indent`. */
void terminal_add_wrapped(struct buffer *out, const char *text, size_t indent, size_t width);
