#include "client/output/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/util/number.h"
#include "common/util/text.h"

enum { MIN_WIDTH = 40, DEFAULT_WIDTH = 80, LONGEST_CHARACTER_BYTES = 4 };

size_t terminal_width(int descriptor)
{
    struct winsize size = {0};
    int64_t width =
        ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : DEFAULT_WIDTH;
    if (!number_parse_whole(getenv("COLUMNS"), 1, INT64_MAX, &width) && !isatty(descriptor))
        return UNLIMITED_WIDTH;
    return width < MIN_WIDTH ? MIN_WIDTH : (size_t)width;
}

bool terminal_has_colour(int descriptor)
{
    return isatty(descriptor) && !text_variable("NO_COLOR") && !text_equal(getenv("TERM"), "dumb");
}

bool terminal_has_unicode(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *locale = text_variable(variables[i]);
        if (locale)
            return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
    return false;
}

const char *terminal_style_code(enum style style)
{
    /* Cyan against red stays apart for the colour-blind, unlike green. */
    static const char *const codes[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_HEADING] = "\033[1m", [STYLE_QUIET] = "\033[2m",
        [STYLE_GOOD] = "\033[36m", [STYLE_BAD] = "\033[1;31m",  [STYLE_NOTICE] = "\033[33m",
    };
    return codes[style];
}

static size_t next_character(const char *text, size_t *width)
{
    uint32_t character = 0;
    size_t bytes = text_decode(text, strnlen(text, LONGEST_CHARACTER_BYTES), &character);
    *width = bytes ? text_character_width(character) : 1;
    return bytes ? bytes : 1;
}

size_t terminal_text_width(const char *text, size_t length)
{
    size_t total = 0;
    for (size_t at = 0, width = 0; at < length; total += width)
        at += next_character(text + at, &width);
    return total;
}

size_t terminal_fit(const char *text, size_t width)
{
    size_t at = 0;
    while (text[at]) {
        size_t needed = 0;
        size_t bytes = next_character(text + at, &needed);
        if (needed > width)
            break;
        width -= needed;
        at += bytes;
    }
    return at;
}

size_t terminal_fit_words(const char *text, size_t width)
{
    size_t length = terminal_fit(text, width);
    if (text[length] == '\0')
        return length;
    for (size_t at = length; at > strspn(text, " "); at--) {
        if (text[at] == ' ')
            return at;
    }
    size_t ignored = 0;
    return length ? length : next_character(text, &ignored);
}

void terminal_add_wrapped(struct buffer *out, const char *text, size_t indent, size_t width)
{
    for (;;) {
        size_t length = terminal_fit_words(text, width > indent ? width - indent : 1);
        buffer_append(out, text, length);
        buffer_add_char(out, '\n');
        text += length + strspn(text + length, " ");
        if (!*text)
            return;
        buffer_printf(out, "%*s", (int)indent, "");
    }
}
