/* A comparison while it is worked out; private to the compare_*.c files. */
#pragma once

#include "server/analysis/compare/contrast.h"
#include "server/analysis/setup.h"

struct metric_row {
    struct contrast contrast;
    const struct metric *metric; /* as B has it */
};

enum region_status { REGION_BOTH, REGION_APPEARED, REGION_VANISHED, REGION_MOVED };

struct region_row {
    enum region_status status;
    const struct region *in_a, *in_b; /* one may be NULL */
    const struct run *run_a, *run_b;  /* the runs that those belong to */
    struct contrast contrast;
    double mean_a, mean_b, self_a, self_b; /* NaN on a side that lacks the region */
    double self_difference, share;
    double imbalance_a, imbalance_b;
};

struct comparison {
    struct arena arena;
    struct side a, b;
    double threshold;
    json_t *answer, *warnings, *findings, *unpaired, *splits;
    struct setup setup;
    size_t tested;

    struct metric_row *metrics;
    size_t metric_count;
    const struct contrast *headline; /* NULL if the sides share no metric */

    struct probe region_probe;
    struct region_row *regions; /* by falling size of self_difference */
    size_t region_count;
    double regions_a, regions_b; /* the sums of self values */
    double region_difference;    /* what shares are of */

    const char *scaled_by; /* the param, if the sides differ only in how much of the machine they use */
    double scaled_a, scaled_b;
    double efficiency; /* 0 unless a time was scaled so */
};

/* NULL unless both sides have the metric. */
const struct contrast *comparison_find(const struct comparison *comparison, const char *name);
/* The first energy that both sides have, of the whole system if possible; or NULL. */
const struct contrast *comparison_energy(const struct comparison *comparison);
/* As B has it, else as A does. */
const struct region *comparison_region(const struct region_row *row);

/* The steps, in order. */
void compare_setup(struct comparison *comparison);
int compare_measure_regions(struct comparison *comparison, const char *metric, struct error *error);
void compare_put_regions(struct comparison *comparison);
void compare_explain(struct comparison *comparison);
void compare_summarise(struct comparison *comparison);
