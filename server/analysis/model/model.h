/* Models of runtime and power from hardware counters, as docs/analyses.md describes them. */
#pragma once

#include <jansson.h>

#include "common/run/run.h"

#define MODEL_DEFAULT_CUT 0.2

/* Texts are NULL, and numbers 0, where the user gave none. */
struct model_options {
    const char *target, *form, *holdout, *counter;
    double cut;
    double frequency_ghz;
    int64_t run;
    size_t cut_short_at; /* how many runs were taken, if older ones matched too; else 0 */
};

enum model_use {
    MODEL_FIT,
    MODEL_PREDICT,
    MODEL_BASELINE, /* only the start of the what-if */
};

/* The few numbers that models need of each run, so that the runs themselves need not be kept. */
struct model_data;

/* Borrows the options. */
NEVER_NULL struct model_data *model_data_create(const struct model_options *options);
void model_data_add(struct model_data *data, const struct run *run, enum model_use use);
void model_data_destroy(struct model_data *data);

json_t *model_analyse(struct model_data *data, struct error *error);
