/* A table whose layout has to be found out: separator, title, header, units and decimal marks. */
#pragma once

#include "client/import/table/cells.h"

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
/* A number, with or without a unit, a duration or a date. */
bool sheet_is_value(const char *cell);
