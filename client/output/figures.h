/* Values of the daemon's answers, spelled for people. Results live as long as the page, and are NULL where
 * the value is absent. */
#pragma once

#include <jansson.h>

#include "client/output/page.h"
#include "common/util/number.h"

/* Integers exactly; reals to three or four significant digits, and never with their whole part rounded. */
const char *figure_number(struct page *page, struct number number, bool has_unit);
/* A plain count or a dimensionless value. */
const char *figure_plain(struct page *page, const json_t *value);

/* A unit that suits the values of one row or column. */
struct scale {
    const char *unit; /* NULL for none */
    double factor;
};

/* Short times go to ms, us or ns; every other unit stays. */
struct scale figure_scale(const char *unit, double magnitude);
/* The same, and large sizes go to KiB, MiB and so on. */
struct scale figure_compact_scale(const char *unit, double magnitude);
const char *figure_scaled(struct page *page, const json_t *value, struct scale scale);
/* The value with its unit, as "15.60 s". */
const char *figure_quantity(struct page *page, const json_t *value, const char *unit);
/* "1.02 to 1.08", from a pair. */
const char *figure_range(struct page *page, const json_t *pair, struct scale scale);
/* A fraction, as "12.5%". */
const char *figure_percent(struct page *page, const json_t *fraction);
/* A ratio near 1 as "+5.2%", and a large one as "15.54x". */
const char *figure_change(struct page *page, const json_t *ratio);
const char *figure_change_range(struct page *page, const json_t *pair);

/* "2026-03-31 10:18", from ISO 8601. */
const char *figure_time(struct page *page, const char *iso_time);
/* A param or env value, as it was written. */
const char *figure_field(struct page *page, const json_t *value);
/* "nodes=16 input=large". */
const char *figure_fields(struct page *page, json_t *object);
/* The items of an array, joined. */
const char *figure_joined(struct page *page, const json_t *array, const char *separator);
/* The shape of an array of numbers in `width` characters; NULL where the terminal lacks block characters. */
const char *figure_sparkline(struct page *page, const json_t *values, size_t width);

/* Members of an object, which may be NULL. Texts are borrowed; a missing number is NaN. */
const char *member_text(const json_t *object, const char *key);
/* The same for a text that must be there, with "?" in place of NULL. */
NEVER_NULL const char *member_word(const json_t *object, const char *key);
double member_number(const json_t *object, const char *key);
bool member_true(const json_t *object, const char *key);
