#include "server/analysis/history/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "server/analysis/stats/changepoint.h"
#include "server/analysis/stats/noise.h"
#include "server/analysis/stats/stats.h"

#define OUTLIER_STDDEVS 4.5
enum { RUNS_PER_OUTLIER = 5, ENV_LOOK_BACK = 2 };
_Static_assert(ENV_LOOK_BACK < (int)CHANGEPOINT_MIN_SEGMENT, "the earlier run lies within the level before");

static void find_levels(struct history_series *series, const double *all, double threshold)
{
    for (size_t i = 0; i < series->segments; i++) {
        const double *values = all + series->bounds[i];
        size_t count = series->bounds[i + 1] - series->bounds[i];
        double level = series->levels[i] = stats_median(values, count);
        double reach =
            fmax(OUTLIER_STDDEVS * stats_robust_stddev(values, count, level), threshold * fabs(level));
        size_t far = 0;
        for (size_t k = 0; k < count; k++)
            far += fabs(values[k] - level) > reach;
        /* So many that they are a second mode, or a coarse timer's other tick, are no outliers. */
        for (size_t k = 0; count >= NOISE_MIN_HISTORY && far * RUNS_PER_OUTLIER <= count && k < count; k++)
            series->outliers[series->bounds[i] + k] = fabs(values[k] - level) > reach;
    }
}

static double relative_noise(const struct history_series *series, const double *values)
{
    double squares = 0, degrees = -(double)series->segments;
    for (size_t i = 0, segment = 0; i < series->count; i++) {
        segment += i == series->bounds[segment + 1];
        if (!series->outliers[i]) {
            squares += pow(values[i] / series->levels[segment] - 1, 2);
            degrees++;
        }
    }
    return series->count >= NOISE_MIN_HISTORY && stats_all_positive(values, series->count)
               ? sqrt(squares / degrees)
               : NAN;
}

void history_find_changes(struct history_series *series, double threshold, struct arena *arena)
{
    const struct history_point *points = series->points;
    double *values = memory_alloc(series->count, sizeof *values);
    for (size_t i = 0; i < series->count; i++)
        values[i] = number_value(points[i].value);
    size_t *bounds = changepoint_find(values, series->count, threshold, &series->segments),
           segments = series->segments;
    series->bounds =
        memcpy(arena_alloc(arena, segments + 1, sizeof *bounds), bounds, (segments + 1) * sizeof *bounds);
    series->outliers = arena_alloc(arena, series->count, sizeof *series->outliers);
    series->levels = arena_alloc(arena, segments, sizeof *series->levels);
    series->changes = arena_alloc(arena, segments, sizeof *series->changes);
    find_levels(series, values, threshold);
    series->noise = relative_noise(series, values);
    for (size_t i = 1; i < segments; i++)
        series->changes[i - 1] =
            (struct history_change){series, i, points[bounds[i]].id, points[bounds[i] - 1].id,
                                    points[bounds[i] - 1 - ENV_LOOK_BACK].id};
    free(bounds);
    free(values);
}

static struct setup compare_env(struct run *a, struct run *b, struct arena *arena)
{
    struct setup setup = {0};
    if (a && b)
        setup_compare(&setup, arena, (struct run_view){&a, 1}, (struct run_view){&b, 1}, SETUP_ENV);
    return setup;
}

static const struct field *keep_field(const struct field *field, struct arena *arena)
{
    struct fields kept = {0};
    if (field)
        fields_set_copy(&kept, arena, field);
    return kept.items;
}

/* What held still until the change comes first: a job id differs every time, and explains nothing. */
void history_explain(struct history_change *change, struct run *earlier, struct run *before,
                     struct run *after, struct arena *arena)
{
    struct arena scratch = {0};
    struct setup_rows across = compare_env(before, after, &scratch).differences;
    struct setup lead_up = compare_env(earlier, before, &scratch);
    change->env.items = arena_alloc(arena, across.count, sizeof *change->env.items);
    for (int was_changing = 0; was_changing < 2; was_changing++)
        for (const struct setup_row *row = across.items; across.count && row < across.items + across.count;
             row++)
            if ((setup_difference(&lead_up, SETUP_ENV, row->name) != NULL) == was_changing)
                change->env.items[change->env.count++] =
                    (struct setup_row){arena_text(arena, row->name), SETUP_ENV, keep_field(row->a, arena),
                                       keep_field(row->b, arena)};
    arena_release(&scratch);
}
