/* Tables in text: delimited, boxed, Markdown, or lined up with blanks. */
#pragma once

#include "client/import/input.h"

struct row {
    struct texts cells; /* trimmed and unquoted */
    size_t line;
};

struct rows {
    struct row *items;
    size_t count;
};

/* Splits one line. `separator` is ' ' for runs of blanks; with '|', bars at both ends are a frame. */
struct texts cells_split(struct arena *arena, const char *text, char separator);
/* A tab, '|', ';' or ',' if the line has one, in that order; else ' '. For a line that is known to be a
 * header. */
char cells_separator(const char *text);
/* A line of dashes, bars and the like, or a Markdown fence. */
bool cells_is_rule(const char *text);
/* A number, with or without a unit, a duration or a date. */
bool cell_is_value(const char *cell);
/* Whether every cell is empty. */
bool cells_are_blank(const struct texts *cells);
/* Drops the empty cells at the end. */
void cells_trim(struct texts *cells);
/* All rows from the line at position `first` on, but for blank ones and rules. A quoted cell may span lines.
 */
int cells_read_rows(struct input *input, size_t first, char separator, struct rows *rows);
void cells_digest(struct digest *digest, const struct texts *cells);

/* A table whose layout has to be found out. */
struct sheet {
    char separator;
    size_t first;       /* the position of its first line, below any title */
    bool has_header;    /* whether that line names the columns */
    struct texts names; /* from there or from --columns; else empty */
    size_t header_line;
    struct rows rows; /* the data */
};

/* Looks at the top of the input for rows of equal width with numbers or dates in them. */
bool sheet_find(struct input *input, struct sheet *sheet);
/* Reads the rows of a sheet that was found. A row of units is joined to the names, as "Time [s]". */
int sheet_read(struct input *input, struct sheet *sheet);
/* The decimal mark of each column: by its own numbers, else by the others', else by the separator's custom.
 * It is 0 where that does not settle it. */
NEVER_NULL char *sheet_marks(struct input *input, const struct sheet *sheet, size_t width);
/* The role that --column gave to a column, by its name with or without a unit or by its number; or NULL. */
const char *sheet_given_role(struct input *input, const struct sheet *sheet, size_t column);
/* Refuses a --column that matches none. */
int sheet_check_roles(struct input *input, const struct sheet *sheet, size_t width);
