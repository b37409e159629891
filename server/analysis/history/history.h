/* A metric over time for each configuration, with its change points. */
#pragma once

#include <jansson.h>

#include "server/analysis/probe.h"

#define HISTORY_DEFAULT_THRESHOLD 0.01

struct history_point {
    int64_t id;
    int64_t time_us;
    bool has_started;
    struct number value;
};

struct history_request {
    struct probe probe;
    double threshold;
    /* Gives the env of the runs around a change. The analysis destroys the run; NULL if it is gone. */
    struct run *(*load)(void *context, int64_t id);
    void *context;
};

/* One entry of `series`. `example` is any run of the configuration, and `points` come oldest first. */
json_t *history_series(const struct history_request *request, const struct run *example,
                       const struct history_point *points, size_t count);
/* The whole answer. Consumes the array of series. */
json_t *history_answer(const struct probe *probe, json_t *series, bool truncated);
/* Appends a series' changes in the form that lists the changes of a whole archive. */
void history_collect_changes(json_t *changes, const struct probe *probe, const json_t *series);
/* The answer with the newest `limit` of those. Consumes the array. */
json_t *history_recent_changes(json_t *changes, size_t limit);
