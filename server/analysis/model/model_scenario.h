/* What the models say of runs that were never made; private to the model files. */
#pragma once

#include "server/analysis/model/model_fit.h"

struct least_energy {
    const char *metric;
    double frequency_ghz; /* NaN if it is not known */
};

/* Whether the row lies outside the frequencies or inputs that the model was fitted to. */
bool model_extrapolates(const struct judged_model *judged, const struct model_row *row);
/* Sets `baseline`, `what_if`, `frequencies` and their companions. */
int model_put_scenarios(json_t *answer, json_t *warnings, struct model_data *data,
                        const struct judged_model *best, struct least_energy *least, struct error *error);
