/* The runs that a model is fitted to, and those that it predicts. */
#pragma once

#include "server/analysis/model/model.h"
#include "server/store/store.h"

/* Adds them to `data`, and sets options->cut_short_at. `predict` is a condition, or NULL. */
int model_runs_load(struct store *store, struct filter filter, const char *predict,
                    struct model_options *options, struct model_data *data, struct error *error);
