/* What the archive holds, and the upkeep of its names. Listing functions append to the array or object given.
 */
#pragma once

#include <jansson.h>

#include "server/store/store.h"

int catalog_apps(struct store *store, json_t *apps, struct error *error);
int catalog_machines(struct store *store, json_t *machines, struct error *error);
int catalog_metrics(struct store *store, json_t *metrics, struct error *error);
int catalog_cells(struct store *store, json_t *cells, struct error *error);
/* The sum of their runs. */
int64_t catalog_count_runs(json_t *cells);
/* Sets "params", "env" and "tags". */
int catalog_names(struct store *store, json_t *answer, struct error *error);
/* Sets "runs", "truncated" and "facets", and "total" where the tallies give it. */
int catalog_facets(struct store *store, const struct filter *filter, json_t *answer, struct error *error);

/* A part that is NULL stays as it is. */
struct name_change {
    bool is_machine;
    const char *name;
    const char *new_name;
    bool merge;
    const char *description; /* "" removes it */
    json_t *aliases;         /* an array of text */
};
int catalog_change(struct store *store, const struct name_change *change, struct error *error);

struct metric_definition {
    const char *name;
    const char *formula;
    const char *unit; /* NULL for none, like the rest */
    const char *better;
    const char *description;
};
int catalog_define(struct store *store, const struct metric_definition *definition, struct error *error);
int catalog_undefine(struct store *store, const char *name, struct error *error);
