#include "client/import/table/cells.h"

#include <string.h>

#include "client/import/text/words.h"

/* A quote that is open for longer than this is a stray one. */
enum { MAX_LINES_IN_CELL = 200 };

/* The closing quote of the cell that opens at `text`, or NULL. */
static const char *closing_quote(const char *text)
{
    for (text++; (text = strchr(text, '"')); text += 2) {
        if (text[1] != '"')
            return text;
    }
    return NULL;
}

static const char *unquote(struct arena *arena, const char *open, const char *close)
{
    char *cell = word_trim_slice(arena, open + 1, (size_t)(close - open - 1));
    char *to = cell;
    for (const char *from = cell; *from; from += *from == '"' && from[1] == '"' ? 2 : 1)
        *to++ = *from;
    *to = '\0';
    return cell;
}

/* Sets `open` if a quoted cell is not closed. Quotes within a cell are part of its text. */
static struct texts split(struct arena *arena, const char *text, char separator, bool *open)
{
    struct texts cells = {0};
    *open = false;
    for (;; text++) {
        text += strspn(text, " ");
        const char *close = *text == '"' && !*open ? closing_quote(text) : NULL;
        const char *end = close ? close + 1 + strspn(close + 1, " ") : NULL;
        *open = *open || (*text == '"' && !close);
        if (end && (*end == separator || !*end)) {
            texts_borrow(&cells, arena, unquote(arena, text, close));
        } else {
            end = text + strcspn(text, (char[]){separator, '\0'});
            texts_borrow(&cells, arena, word_trim_slice(arena, text, (size_t)(end - text)));
        }
        text = end;
        if (!*text)
            return cells;
    }
}

static struct texts split_line(struct arena *arena, const char *text, char separator, bool *open)
{
    *open = false;
    if (separator == ' ')
        return words_split(arena, text, ' ');
    bool framed = separator == '|' && *word_skip_blanks(text) == '|';
    struct texts cells = split(arena, framed ? word_skip_blanks(text) + 1 : text, separator, open);
    if (framed && !*cells.items[cells.count - 1])
        cells.count--;
    return cells;
}

struct texts cells_split(struct arena *arena, const char *text, char separator)
{
    bool open;
    return split_line(arena, text, separator, &open);
}

char cells_separator(const char *text)
{
    for (const char *separator = "\t|;,"; *separator; separator++) {
        if (strchr(text, *separator))
            return *separator;
    }
    return ' ';
}

bool cells_is_rule(const char *text)
{
    return word_after(text, "```") ||
           (text[strspn(text, "-=+|: \t")] == '\0' &&
            (strstr(text, "--") || strstr(text, "==") || strstr(text, "|-") || strstr(text, "+-")));
}

struct texts cells_trimmed(struct texts cells)
{
    while (cells.count > 0 && !*cells.items[cells.count - 1])
        cells.count--;
    return cells;
}

/* Joins the lines of a row with a quoted line break, and moves `position` to its last one. */
static int split_long_row(struct input *input, size_t *position, char separator, struct texts *cells)
{
    struct buffer joined = {0};
    size_t first = *position;
    bool open = true;
    buffer_add(&joined, input->lines[first].text);
    while (open && *position + 1 < input->line_count && *position - first < MAX_LINES_IN_CELL) {
        const char *next = input->lines[++*position].text;
        buffer_printf(&joined, "\n%s", next);
        if (strchr(next, '"'))
            *cells = split_line(&input->arena, buffer_text(&joined), separator, &open);
    }
    buffer_release(&joined);
    if (open)
        return input_fail(input, input->lines[first].number,
                          "a quote is opened and never closed; the file may have been cut short");
    return 0;
}

int cells_read_rows(struct input *input, size_t first, char separator, struct rows *rows)
{
    *rows = (struct rows){0};
    for (size_t i = first; i < input->line_count; i++) {
        if (cells_is_rule(input->lines[i].text))
            continue;
        bool open;
        struct row row = {split_line(&input->arena, input->lines[i].text, separator, &open),
                          input->lines[i].number};
        if (open && split_long_row(input, &i, separator, &row.cells) < 0)
            return -1;
        if (cells_trimmed(row.cells).count == 0)
            continue;
        ARENA_APPEND(&input->arena, rows->items, rows->count, row);
    }
    return 0;
}

void cells_digest(struct digest *digest, const struct texts *cells)
{
    struct texts filled = cells_trimmed(*cells);
    for (size_t i = 0; i < filled.count; i++)
        digest_add(digest, *filled.items[i] ? filled.items[i] : "\x1f");
    digest_add(digest, "\x1e");
}

const char *cells_under(const struct texts *header, const struct row *row, const char *columns)
{
    return words_at(&row->cells, words_find(header, columns));
}
