/* Numbers and names as they read in a sentence. */
#pragma once

#include <jansson.h>

#include "common/run/run.h"

/* Returned by value, so that several fit in one printf:  words_percent(x).text */
struct phrase {
    char text[200];
};

/* Three digits or so, with the unit if there is one: "15.6 s", "37.8 ns", "27,274 J", "2.39e+10". */
struct phrase words_value(double value, const char *unit);
/* The size of a fraction, without its sign: "5.2%", "31%". */
struct phrase words_percent(double fraction);
/* "15.5x". */
struct phrase words_times(double ratio);
/* A ratio as a change: "+5.2%", "-40%", and from twofold either way "15.5x" or "0.033x". */
struct phrase words_change(double ratio);
/* A name, shortened in the middle if it is very long. */
struct phrase words_name(const char *name);
/* The end of a region's path: "step > solve". */
struct phrase words_region(const struct region *region);
/* "s" unless the count is one. */
const char *words_plural(size_t count);

/* Appends what goes before item `position` of `count` in "a, b and c". */
void words_add_separator(struct buffer *out, size_t position, size_t count);
/* Appends a JSON string, number or boolean as plain text. */
void words_add_scalar(struct buffer *out, const json_t *value);
/* Appends "solver on Theta, nodes=16" for an object with app, machine and params. */
void words_add_configuration(struct buffer *out, const json_t *configuration);
