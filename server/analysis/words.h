/* Pieces of the sentences in an answer. Figures are spelled by figure.h. */
#pragma once

#include "common/run/run.h"
#include "common/util/figure.h"

struct phrase words_value(double value, const char *unit);
/* The size of a fraction, without its sign. */
struct phrase words_percent(double fraction);
/* A param or env value; "none" for NULL. */
struct phrase words_field(const struct field *field);
/* The end of a region's path: "step > solve". */
struct phrase words_region(const struct region *region);

/* Appends what goes before item `position` of `count` in "a, b and c". */
void words_add_separator(struct buffer *out, size_t position, size_t count);
/* Appends "solver on Theta, nodes=16". */
void words_add_configuration(struct buffer *out, const struct run *run);
