/* The configurations that are followed over time, each with its change points. */
#pragma once

#include "server/analysis/history/history.h"
#include "server/store/store.h"

/* Set the first group of members and zero the rest; release it whatever the outcome. */
struct histories {
    struct store *store;
    struct filter filter;
    double threshold;

    struct probe probe; /* of all the series; set by histories_of_metric */
    struct history_series **series;
    size_t count;
    bool truncated;

    struct arena memory;
    struct runs newest, searched, found; /* what the probe and the series borrow from */
};

/* `metric` is NULL for the headline, and `region` for the whole run. */
int histories_of_metric(struct histories *histories, const char *metric, const char *region,
                        size_t most_series, size_t most_points, struct error *error);
/* The latest runs of the most recent configurations, each by its own headline metric. */
int histories_of_recent_runs(struct histories *histories, struct error *error);
void histories_release(struct histories *histories);
