#include "client/output/page.h"

#include <stdio.h>
#include <unistd.h>

#include "common/util/text.h"

/* Longer lines of prose are hard to read, however wide the terminal. */
enum { PROSE_WIDTH = 110 };

struct page page_for_stdout(void)
{
    return (struct page){
        .width = terminal_width(STDOUT_FILENO),
        .colour = terminal_has_colour(STDOUT_FILENO),
        .unicode = terminal_has_unicode(),
    };
}

void page_print(struct page *page)
{
    fputs(buffer_text(&page->out), stdout);
    page_release(page);
}

void page_release(struct page *page)
{
    buffer_release(&page->out);
    arena_release(&page->arena);
}

const char *page_format(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(&page->arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *page_escape(struct page *page, const char *text)
{
    struct buffer printable = {0};
    text_add_printable(&printable, text);
    return buffer_keep(&printable, &page->arena);
}

void page_add_styled(struct page *page, enum style style, const char *text, size_t length)
{
    bool coloured = page->colour && length > 0 && style != STYLE_PLAIN;
    buffer_add(&page->out, coloured ? terminal_style_code(style) : "");
    buffer_append(&page->out, text, length);
    buffer_add(&page->out, coloured ? terminal_style_code(STYLE_PLAIN) : "");
}

void page_begin_block(struct page *page)
{
    if (page->needs_gap)
        buffer_add_char(&page->out, '\n');
    page->needs_gap = true;
}

static void add_prose(struct page *page, enum style style, const char *text, size_t indent)
{
    struct buffer lines = {0};
    size_t width = page->width > PROSE_WIDTH && page->width != UNLIMITED_WIDTH ? PROSE_WIDTH : page->width;
    terminal_add_wrapped(&lines, page_escape(page, text), indent, width);
    page_add_styled(page, style, lines.data, lines.length - 1);
    buffer_add_char(&page->out, '\n');
    buffer_release(&lines);
}

void page_heading(struct page *page, const char *text)
{
    page_begin_block(page);
    add_prose(page, STYLE_HEADING, text, 0);
    page->needs_gap = false;
}

void page_paragraph(struct page *page, enum style style, const char *text)
{
    if (!text)
        return;
    page_begin_block(page);
    add_prose(page, style, text, 0);
}

void page_footnote(struct page *page, const char *text)
{
    if (!text)
        return;
    page->needs_gap = false;
    page_paragraph(page, STYLE_QUIET, text);
}

void page_bullet(struct page *page, const char *text)
{
    if (!text)
        return;
    buffer_add(&page->out, "- ");
    add_prose(page, STYLE_PLAIN, text, 2);
    page->needs_gap = true;
}

void page_command(struct page *page, const char *text)
{
    buffer_printf(&page->out, "    %s\n", page_escape(page, text));
    page->needs_gap = true;
}

void page_print_line(const char *format, ...)
{
    struct page page = {0};
    va_list arguments;
    va_start(arguments, format);
    puts(page_escape(&page, arena_vformat(&page.arena, format, arguments)));
    va_end(arguments);
    page_release(&page);
}
