#include "client/import/text/html.h"

#include <libxml/HTMLparser.h>
#include <string.h>

#include "client/import/text/words.h"

#define BLOCKS \
    "p|div|br|h1|h2|h3|h4|h5|h6|li|ul|ol|dt|dd|table|caption|title|pre|hr|section|header|footer|body"
#define UNSEEN "script|style|select|template|noscript"

/* The page is read as a stream of tags, so that it may be nested to any depth and may omit end tags. */
struct html_page {
    html_line_handler *handler;
    void *context;
    htmlParserCtxtPtr parser;
    struct buffer line;
    size_t line_number;
    size_t cells; /* begun in this row */
    bool in_cell;
    bool in_pre;
    bool unseen;
    bool space_pending;
};

bool html_detect(const char *text)
{
    text = word_skip_blanks(text + strspn(text, " \t\n"));
    static const char *const OPENINGS[] = {"<!doctype html", "<html", "<head", "<body", "<table", "<div",
                                           "<meta",          "<h1",   "<h2",   "<h3",   "<p>"};
    for (size_t i = 0; i < COUNT_OF(OPENINGS); i++) {
        if (word_after(text, OPENINGS[i]))
            return true;
    }
    return (word_after(text, "<!--") || word_after(text, "<?xml")) && strcasestr(text, "<html");
}

static void end_line(struct html_page *page)
{
    if (!word_is_blank(buffer_text(&page->line)))
        page->handler(page->context, buffer_text(&page->line), page->line_number);
    buffer_truncate(&page->line, 0);
    page->cells = 0;
    page->in_cell = false;
    page->space_pending = false;
}

static void add_character(struct html_page *page, char character)
{
    if (page->line.length == 0)
        page->line_number = (size_t)page->parser->input->line;
    buffer_add_char(&page->line, character);
}

static void break_text(struct html_page *page)
{
    if (page->in_cell)
        page->space_pending = true;
    else
        end_line(page);
}

/* Spans styled as blocks hold one fact each, and would run together. */
static bool is_styled_block(const xmlChar **attributes)
{
    for (size_t i = 0; attributes && attributes[i]; i += 2) {
        if (word_is((const char *)attributes[i], "style") && attributes[i + 1] &&
            strstr((const char *)attributes[i + 1], "inline-block"))
            return true;
    }
    return false;
}

static void open_tag(void *context, const xmlChar *tag, const xmlChar **attributes)
{
    struct html_page *page = context;
    const char *name = (const char *)tag;
    if (word_is_one_of(name, "td|th")) {
        if (page->cells++ > 0)
            add_character(page, '\t');
        page->in_cell = true;
        page->space_pending = false;
    } else if (word_is_one_of(name, "tr|table")) {
        end_line(page);
    } else if (word_is_one_of(name, UNSEEN)) {
        page->unseen = true;
    } else if (word_is_one_of(name, BLOCKS) || is_styled_block(attributes)) {
        break_text(page);
        page->in_pre = page->in_pre || word_is(name, "pre");
    }
}

static void close_tag(void *context, const xmlChar *tag)
{
    struct html_page *page = context;
    const char *name = (const char *)tag;
    if (word_is_one_of(name, "tr|table")) {
        end_line(page);
    } else if (word_is_one_of(name, UNSEEN)) {
        page->unseen = false;
    } else if (word_is_one_of(name, BLOCKS)) {
        break_text(page);
        page->in_pre = page->in_pre && !word_is(name, "pre");
    }
}

static void add_text(void *context, const xmlChar *text, int length)
{
    struct html_page *page = context;
    for (int i = 0; i < length && !page->unseen; i++) {
        char character = (char)text[i];
        if (page->in_pre && character == '\n') {
            end_line(page);
        } else if (!page->in_pre && strchr(" \t\n\r", character)) {
            page->space_pending = true;
        } else if (character) {
            if (page->space_pending && page->line.length > 0 &&
                page->line.data[page->line.length - 1] != '\t')
                add_character(page, ' ');
            page->space_pending = false;
            add_character(page, character);
        }
    }
}

bool html_ends_inside_table(const char *text)
{
    const char *last = NULL;
    for (const char *at = strchr(text, '<'); at; at = strchr(at + 1, '<')) {
        if (word_after(at, "<table"))
            last = at;
        else if (word_after(at, "</table") || word_after(at, "</body"))
            last = NULL;
    }
    return last != NULL;
}

void html_flatten(const char *text, size_t length, html_line_handler *handler, void *context)
{
    struct html_page page = {handler, context, htmlNewParserCtxt()};
    if (!page.parser)
        return;
    *page.parser->sax = (htmlSAXHandler){.startElement = open_tag,
                                         .endElement = close_tag,
                                         .characters = add_text,
                                         .ignorableWhitespace = add_text,
                                         .initialized = 1};
    page.parser->userData = &page;
    int options = HTML_PARSE_RECOVER | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_NONET |
                  HTML_PARSE_IGNORE_ENC;
    xmlFreeDoc(htmlCtxtReadMemory(page.parser, text, (int)length, NULL, "UTF-8", options));
    end_line(&page);
    htmlFreeParserCtxt(page.parser);
    buffer_release(&page.line);
}
