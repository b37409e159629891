/* Speed-up, efficiency and scaling laws over a parameter study, as docs/analyses.md describes them. */
#pragma once

#include <jansson.h>

#include "server/analysis/probe.h"
#include "server/analysis/scaling/law.h"

struct scaling_options {
    struct texts by; /* empty to choose */
    struct texts ignore;
    const char *metric, *region; /* NULL for the headline, and for the whole run */
    bool weak;
    double at[LAW_MAX_PARAMETERS];
    size_t at_count;
    bool cut_short; /* older runs matched too, and the answer must say so */
};

json_t *scaling_analyse(struct run_view runs, const struct scaling_options *options, struct error *error);
