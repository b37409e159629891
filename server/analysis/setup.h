/* What two groups of runs have in common, and what tells them apart, besides their measurements. */
#pragma once

#include <jansson.h>

#include "server/analysis/probe.h"

enum setup_kind { SETUP_FIELD, SETUP_PARAM, SETUP_ENV };

/* Appends {name, kind, a, b} to `differences` and {name, kind, value} to `same`, which may be NULL. */
void setup_compare(struct run_view a, struct run_view b, enum setup_kind kind, json_t *differences,
                   json_t *same);
/* Equal app, machine and params. */
bool setup_same_configuration(const struct run *a, const struct run *b);
/* Whether a param says how much of the machine is used, rather than what work is done. */
bool setup_is_layout(const char *param);
/* The params that count processors, most telling first; the list ends with NULL. */
extern const char *const setup_processor_params[];
