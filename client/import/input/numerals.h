/* Numbers as tools and people write them: with a decimal point or comma, grouped digits and units. */
#pragma once

#include "client/import/input/input.h"

/* What a text says under each decimal mark. 1,234 has two readings, 1,5 one, and 15 the same twice. */
struct numeral {
    struct number with_point, with_comma;
    const char *rest; /* what follows the number and any blanks, such as a unit */
};

/* Reads the number at the start of `text`; false if there is none. Plain spaces may group digits. */
bool numeral_scan(const char *text, struct numeral *numeral);
bool numeral_is_ambiguous(const struct numeral *numeral);
/* Whether all of the text is one number. */
bool numeral_is_plain(const char *text);
/* Empty, "n/a", "NaN", "[Not Supported]", "#DIV/0!" and the like. */
bool numeral_is_missing(const char *text);
/* Whether the text could be a unit: "GHz", "%", "MB/s". */
bool numeral_is_unit(const char *text);

/* Which marks a group of numbers has shown. Zero-initialise it. */
struct mark_votes {
    size_t point, comma;
};
void numeral_vote(struct mark_votes *votes, const char *text);
/* The mark of --decimal, else the only one that was seen, else `fallback` if none was, else 0. */
char numeral_decide(const struct input *input, const struct mark_votes *votes, char fallback);

/* Reads a cell, which may be missing (and so absent). `mark` is the decimal mark, '.' or ','; with 0, a
 * number such as 1,234 is refused. With `unit` NULL, nothing may follow the number; else it receives what
 * does, or "". Errors name `what`. */
int numeral_read(struct input *input, size_t line, const char *what, const char *text, char mark,
                 struct number *value, const char **unit);
/* The number, for cells where anything else is ignored; a point wins where there are two readings. */
struct number numeral_or_absent(const char *text);
/* Seconds from [D-][HH:]MM:SS[.fff] or 1m2.5s; absent if the text is anything else. */
struct number numeral_duration(const char *text);

/* In place of `unit`, where that is not wanted. */
#define ANY_UNIT (&(const char *){NULL})
/* Splits "Time [s]" or "Energy (Wh)" into a name and a unit, which is NULL if there is none. */
const char *numeral_split_unit(struct arena *arena, const char *heading, const char **unit);
/* The same, also for "time_ms" and "Energy J". */
const char *numeral_split_suffix(struct arena *arena, const char *heading, const char **unit);
/* A unit in the spelling that the vocabulary knows: "seconds" gives "s" and "MBytes" "MB". */
const char *numeral_unit(const char *unit);
