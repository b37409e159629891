/* Circular binary segmentation. Within a stretch, the window whose mean stands out most from the rest is
 * found: one that reaches an end (a step), or one inside (a regression that was later mended). It is accepted
 * if so large a mean would be improbable were the stretch's own values shuffled. That probability is bounded
 * from the values themselves (Chernoff), so skewed or two-humped noise raises no more alarms than normal
 * noise does, and no random numbers are needed. Values are first clipped at order statistics, which shuffling
 * leaves alone; that is what keeps outliers from either making or masking a change. */
#include "server/analysis/stats/changepoint.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "server/analysis/stats/stats.h"

/* The share clipped from each end in the second look at a stretch, which sees through many outliers. */
#define HEAVY_CLIP 0.15
/* The scan statistic (minus the log of a probability) that a window needs. Set by simulation, so that about
 * 2% of series of pure noise show a change, whatever their length. */
#define STEP_STATISTIC 4.3
#define STEP_STATISTIC_PER_LOG 0.35
#define INSIDE_STATISTIC 4.0
#define OUTLIER_REACHES 4
enum { NEWTON_STEPS = 12, MAX_DEPTH = 200 };

struct window {
    size_t first, end;
    double excess;         /* the sum of its standardised values */
    double scan_statistic; /* as it would be for normal noise */
};

/* Clips `clipped` values at each end, and standardises. False if nothing but one value is left. */
static bool standardise(const double *values, const double *sorted, size_t count, size_t clipped, double *out)
{
    double low = sorted[clipped], high = sorted[count - 1 - clipped];
    if (!(high > low))
        return false;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = (fmax(low, fmin(high, values[i])) - low) / (high - low);
        sum += out[i];
    }
    for (size_t i = 0; i < count; i++) {
        out[i] -= sum / (double)count;
        squares += out[i] * out[i];
    }
    double scale = sqrt((double)count / squares);
    for (size_t i = 0; i < count; i++)
        out[i] *= scale;
    return isfinite(scale);
}

static void consider_window(struct window *best, const double *sums, size_t count, size_t first, size_t end)
{
    double length = (double)(end - first), excess = sums[end] - sums[first];
    double scan_statistic = excess * excess / (2 * length * (1 - length / (double)count));
    if (scan_statistic > best->scan_statistic)
        *best = (struct window){first, end, excess, scan_statistic};
}

/* The window's statistic under the distribution of `z` itself: its length times the rate function at its
 * mean. */
static double empirical_statistic(const double *z, size_t count, const struct window *window)
{
    double length = (double)(window->end - window->first), excess = window->excess;
    if (2 * length > (double)count) {
        length = (double)count - length;
        excess = -excess;
    }
    double sign = excess < 0 ? -1 : 1, mean = fabs(excess) / length, top = 0, tilt = 0, rate = 0;
    for (size_t i = 0; i < count; i++)
        top = fmax(top, sign * z[i]);
    for (int step = 0; step < NEWTON_STEPS; step++) {
        double total = 0, first = 0, second = 0;
        for (size_t i = 0; i < count; i++) {
            double value = sign * z[i], weight = exp(tilt * (value - top));
            total += weight;
            first += weight * value;
            second += weight * value * value;
        }
        rate = fmax(rate, tilt * (mean - top) - log(total / (double)count));
        double tilted_mean = first / total, variance = second / total - tilted_mean * tilted_mean;
        if (fabs(mean - tilted_mean) < 1e-3 || variance < 1e-9)
            break;
        /* Undamped steps overshoot where a few values lie far out. */
        double limit = (tilt * top + 2) / top;
        tilt = fmax(0, tilt + fmax(-limit, fmin(limit, (mean - tilted_mean) / variance)));
    }
    return length * rate / (1 - length / (double)count);
}

/* How far the window passes what it needs; not positive if it is no change. */
static double margin(const double *z, size_t count, const struct window *window, double needed)
{
    if (window->scan_statistic <= needed)
        return 0;
    return fmin(window->scan_statistic, empirical_statistic(z, count, window)) - needed;
}

static void scan(const double *z, size_t count, struct window *found, double *found_margin)
{
    double *sums = memory_alloc(count + 1, sizeof *sums);
    for (size_t i = 0; i < count; i++)
        sums[i + 1] = sums[i] + z[i];
    struct window best[2] = {0};
    for (size_t end = CHANGEPOINT_MIN_SEGMENT; end + CHANGEPOINT_MIN_SEGMENT <= count; end++)
        consider_window(&best[0], sums, count, 0, end);
    for (size_t length = CHANGEPOINT_MIN_SEGMENT; length < count; length += 1 + length / 5)
        for (size_t at = CHANGEPOINT_MIN_SEGMENT; at + length + CHANGEPOINT_MIN_SEGMENT <= count; at++)
            consider_window(&best[1], sums, count, at, at + length);
    free(sums);
    double needed[2] = {STEP_STATISTIC + STEP_STATISTIC_PER_LOG * log((double)count),
                        INSIDE_STATISTIC + log((double)count)};
    for (size_t i = 0; i < COUNT_OF(best); i++) {
        double passed = margin(z, count, &best[i], needed[i]);
        if (passed > *found_margin) {
            *found = best[i];
            *found_margin = passed;
        }
    }
}

static bool find_window(const double *values, size_t count, struct window *found)
{
    if (count < 2 * CHANGEPOINT_MIN_SEGMENT)
        return false;
    double *sorted = stats_sorted(values, count), *z = memory_alloc(count, sizeof *z), found_margin = 0;
    size_t light = CHANGEPOINT_MIN_SEGMENT - 1, heavy = (size_t)(HEAVY_CLIP * (double)count);
    if (standardise(values, sorted, count, light, z))
        scan(z, count, found, &found_margin);
    if (heavy > light && standardise(values, sorted, count, heavy, z))
        scan(z, count, found, &found_margin);
    free(sorted);
    free(z);
    return found_margin > 0;
}

static void split(const double *values, size_t first, size_t end, int depth, size_t *bounds, size_t *segments)
{
    struct window window = {0};
    if (depth == MAX_DEPTH || !find_window(values + first, end - first, &window)) {
        bounds[++*segments] = end;
        return;
    }
    if (window.first)
        split(values, first, first + window.first, depth + 1, bounds, segments);
    split(values, first + window.first, first + window.end, depth + 1, bounds, segments);
    split(values, first + window.end, end, depth + 1, bounds, segments);
}

/* Moves bounds[1] to where the levels on its two sides fit best, with each point's pull limited, and
 * none from a point far from both. */
static void place(const double *values, size_t *bounds)
{
    double before = stats_median(values + bounds[0], bounds[1] - bounds[0]);
    double after = stats_median(values + bounds[1], bounds[2] - bounds[1]);
    double noise = fmax(stats_robust_stddev(values + bounds[0], bounds[1] - bounds[0], before),
                        stats_robust_stddev(values + bounds[1], bounds[2] - bounds[1], after));
    double middle = (before + after) / 2, reach = fmax(fabs(after - before) / 2, 2 * noise);
    double cost = 0, least = INFINITY;
    if (before == after)
        return;
    for (size_t at = bounds[0] + 1; at + CHANGEPOINT_MIN_SEGMENT <= bounds[2]; at++) {
        double offset = (values[at - 1] - middle) * (after > before ? 1 : -1);
        cost += fabs(offset) > OUTLIER_REACHES * reach ? 0 : fmax(-reach, fmin(reach, offset));
        if (at >= bounds[0] + CHANGEPOINT_MIN_SEGMENT && cost < least) {
            least = cost;
            bounds[1] = at;
        }
    }
}

/* How far the step at bounds[1] passes both the threshold and its own noise; below 1 it is no step. */
static double strength(const double *values, const size_t *bounds, double threshold)
{
    size_t left = bounds[1] - bounds[0], right = bounds[2] - bounds[1];
    double before = stats_median(values + bounds[0], left), after = stats_median(values + bounds[1], right);
    double noise = ((double)left * stats_robust_stddev(values + bounds[0], left, before) +
                    (double)right * stats_robust_stddev(values + bounds[1], right, after)) /
                   (double)(left + right);
    double needed =
        fmax(threshold * fabs(before), 3 * noise * sqrt(1.0 / (double)left + 1.0 / (double)right));
    return before == after ? 0 : fabs(after - before) / needed;
}

/* Joins segments, weakest step first, until every step that is left stands. */
static void join_weak(const double *values, double threshold, size_t *bounds, size_t *segments)
{
    double *strengths = memory_alloc(*segments + 1, sizeof *strengths);
    for (size_t i = 1; i < *segments; i++)
        strengths[i] = strength(values, bounds + i - 1, threshold);
    while (*segments > 1) {
        size_t weakest = 1;
        for (size_t i = 2; i < *segments; i++)
            if (strengths[i] < strengths[weakest])
                weakest = i;
        if (strengths[weakest] >= 1)
            break;
        memmove(bounds + weakest, bounds + weakest + 1, (*segments - weakest) * sizeof *bounds);
        memmove(strengths + weakest, strengths + weakest + 1, (*segments - weakest) * sizeof *strengths);
        --*segments;
        for (size_t i = weakest > 1 ? weakest - 1 : 1; i <= weakest && i < *segments; i++)
            strengths[i] = strength(values, bounds + i - 1, threshold);
    }
    free(strengths);
}

size_t *changepoint_find(const double *values, size_t count, double threshold, size_t *segments)
{
    size_t *bounds = memory_alloc(count / CHANGEPOINT_MIN_SEGMENT + 2, sizeof *bounds);
    *segments = 0;
    split(values, 0, count, 0, bounds, segments);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 1; i < *segments; i++)
            place(values, bounds + i - 1);
        join_weak(values, threshold, bounds, segments);
    }
    return bounds;
}
