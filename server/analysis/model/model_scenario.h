/* What the models say of runs that were never made; private to the model files. */
#pragma once

#include "server/analysis/model/model_fit.h"

/* Whether the row lies outside the frequencies or inputs that the model was fitted to. */
bool model_extrapolates(const struct judged_model *judged, const struct model_row *row);
/* Sets `baseline`, `what_if`, `frequencies` and their companions. `ranking` is that of `best`. */
int model_put_scenarios(json_t *answer, struct model_data *data, const struct judged_model *best,
                        const json_t *ranking, struct error *error);
