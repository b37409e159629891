/* What two groups of runs have in common, and what tells them apart, besides their measurements. */
#pragma once

#include "server/analysis/probe.h"

enum setup_kind { SETUP_FIELD, SETUP_PARAM, SETUP_ENV };

struct setup_row {
    const char *name;
    enum setup_kind kind;
    const struct field *a, *b; /* NULL where no run has it; a text that lists them where the runs disagree */
};

struct setup_rows {
    struct setup_row *items;
    size_t count;
};

/* Zero-initialise it. It borrows from the runs. */
struct setup {
    struct setup_rows differences, same;
};

/* Appends the rows of one kind. */
void setup_compare(struct setup *setup, struct arena *arena, struct run_view a, struct run_view b,
                   enum setup_kind kind);
/* NULL if the sides do not differ in it. */
const struct setup_row *setup_difference(const struct setup *setup, enum setup_kind kind, const char *name);
/* Equal app, machine and params. */
bool setup_same_configuration(const struct run *a, const struct run *b);
