/* What the readers of LIKWID's tables and timelines share. */
#pragma once

#include "client/import/input/input.h"

/* How a metric's values combine over hardware threads. */
enum likwid_combination { LIKWID_SUM, LIKWID_MAX, LIKWID_MEAN };

/* The unit at the end of a derived metric's name, with or without brackets; NULL if there is none. */
const char *likwid_unit(struct run *run, const char *name);
enum likwid_combination likwid_combination(const char *name, const char *unit);
struct number likwid_combine(const struct numbers *values, enum likwid_combination combination);
/* Takes the processor's description from a line of the banner. */
void likwid_read_banner(struct input *input, struct run *run, const char *text);

bool likwid_timeline_detect(struct input *input);
int likwid_timeline_read(struct input *input);
