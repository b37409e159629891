/* Writes RFC 4180 CSV that is safe to open in a spreadsheet. */
#pragma once

#include "common/util/buffer.h"
#include "common/util/number.h"

/* Start with {.out = &buffer}. */
struct csv_writer {
    struct buffer *out;
    bool after_cell;
};

/* Text that a spreadsheet would run as a formula gets a leading apostrophe. NULL is an empty cell. */
void csv_text(struct csv_writer *writer, const char *text);
/* An absent number is an empty cell. */
void csv_number(struct csv_writer *writer, struct number number);
/* Anything but a string, a number or a boolean is an empty cell. */
void csv_json(struct csv_writer *writer, const json_t *value);
void csv_end_row(struct csv_writer *writer);
