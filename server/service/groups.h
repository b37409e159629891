/* Runs grouped by configuration, with the statistics of one metric. */
#pragma once

#include "server/store/store.h"

/* A new reference to the answer; NULL after an error. */
json_t *groups_describe(struct store *store, const struct filter *filter, const char *metric, size_t limit,
                        struct error *error);
