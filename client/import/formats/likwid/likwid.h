/* What the readers of LIKWID's tables and timelines share. */
#pragma once

#include "client/import/input/input.h"

/* The unit at the end of a derived metric's name, with or without brackets; NULL if there is none. */
const char *likwid_unit(struct run *run, const char *name);
/* A derived metric's value over all hardware threads. */
struct number likwid_combine(const struct numbers *values, const char *name, const char *unit);
/* Takes the processor's description from a line of the banner. */
void likwid_read_banner(struct input *input, struct run *run, const char *text);

bool likwid_timeline_detect(struct input *input);
int likwid_timeline_read(struct input *input);
